package decimal

import "math/bits"

// wide is an unsigned 256-bit integer, least significant word first. It holds
// the exact product of two decimals.
type wide [4]uint64

// magnitude returns the distance of x from zero.
func magnitude(x Int128) wide {
	x = x.Abs()
	return wide{x.Lo, uint64(x.Hi)}
}

// signed returns w with a sign, and whether it has at most MaxPrecision digits.
func (w wide) signed(negative bool) (Int128, bool) {
	x := Int128{w[0], int64(w[1])}
	fits := w[2]|w[3] == 0 && x.Hi >= 0 && x.Less(Pow10[MaxPrecision])
	if negative {
		x = x.Neg()
	}
	return x, fits
}

// times returns w * y for y >= 0, and whether that fitted.
func (w wide) times(y Int128) (wide, bool) {
	var product [6]uint64
	for j, factor := range [2]uint64{y.Lo, uint64(y.Hi)} {
		if factor == 0 {
			continue
		}
		var carry uint64
		for i, word := range w {
			hi, lo := bits.Mul64(word, factor)
			lo, first := bits.Add64(lo, carry, 0)
			lo, second := bits.Add64(lo, product[i+j], 0)
			product[i+j], carry = lo, hi+first+second
		}
		product[4+j] = carry
	}
	return wide(product[:4]), product[4]|product[5] == 0
}

// timesPow10 returns w * 10^digits, and whether that fitted.
func (w wide) timesPow10(digits int) (wide, bool) {
	fits := true
	for ; digits > 0 && fits; digits -= MaxPrecision {
		w, fits = w.times(Pow10[min(digits, MaxPrecision)])
	}
	return w, fits
}

func (w wide) plus(y wide) (sum wide) {
	var carry uint64
	for i := range w {
		sum[i], carry = bits.Add64(w[i], y[i], carry)
	}
	return sum
}

// minus returns w - y, wrapped, and whether y was the larger.
func (w wide) minus(y wide) (difference wide, wrapped bool) {
	var borrow uint64
	for i := range w {
		difference[i], borrow = bits.Sub64(w[i], y[i], borrow)
	}
	return difference, borrow != 0
}

func (w wide) bitLen() int {
	for i := len(w) - 1; i > 0; i-- {
		if w[i] != 0 {
			return 64*i + bits.Len64(w[i])
		}
	}
	return bits.Len64(w[0])
}

func (w wide) shiftLeft(n int) (shifted wide) {
	words, rest := n/64, uint(n%64)
	for i := words; i < len(w); i++ {
		shifted[i] = w[i-words] << rest
		if i > words {
			shifted[i] |= w[i-words-1] >> (64 - rest)
		}
	}
	return shifted
}

// divide returns the quotient and remainder of w by y, whose two words are
// taken as unsigned and are not both zero.
func (w wide) divide(y Int128) (quotient, remainder wide) {
	if y.Hi == 0 {
		var rest uint64
		for i := (w.bitLen() - 1) / 64; i >= 0; i-- {
			quotient[i], rest = bits.Div64(rest, w[i], y.Lo)
		}
		return quotient, wide{rest}
	}
	// Schoolbook division, with both sides shifted until the divisor's top bit is set.
	shift := uint(bits.LeadingZeros64(uint64(y.Hi)))
	d1, d0 := uint64(y.Hi)<<shift|y.Lo>>(64-shift), y.Lo<<shift
	shifted := w.shiftLeft(int(shift))
	r1, r0 := w[3]>>(64-shift), shifted[3]
	for i := 2; i >= 0; i-- {
		quotient[i], r1, r0 = divideStep(r1, r0, shifted[i], d1, d0)
	}
	return quotient, wide{r0>>shift | r1<<(64-shift), r1 >> shift}
}

// divideStep divides three words by two whose top bit is set, given that the
// quotient fits in one. The guess from the top words is at most two too large.
func divideStep(n2, n1, n0, d1, d0 uint64) (q, r1, r0 uint64) {
	q = 1<<64 - 1
	if n2 < d1 {
		q, _ = bits.Div64(n2, n1, d1)
	}
	carried, p0 := bits.Mul64(q, d0)
	p2, p1 := bits.Mul64(q, d1)
	p1, carry := bits.Add64(p1, carried, 0)
	r0, borrow := bits.Sub64(n0, p0, 0)
	r1, borrow = bits.Sub64(n1, p1, borrow)
	r2, _ := bits.Sub64(n2, p2+carry, borrow)
	for r2 != 0 {
		q--
		r0, carry = bits.Add64(r0, d0, 0)
		r1, carry = bits.Add64(r1, d1, carry)
		r2 += carry
	}
	return q, r1, r0
}

// divideRounded is divide with a half rounded up.
func (w wide) divideRounded(y Int128) wide {
	quotient, remainder := w.divide(y)
	if _, belowHalf := remainder.plus(remainder).minus(wide{y.Lo, uint64(y.Hi)}); belowHalf {
		return quotient
	}
	return quotient.plus(wide{1})
}

// shifted returns w * 10^digits with a half rounded up, and whether that fitted.
func (w wide) shifted(digits int) (wide, bool) {
	if digits >= 0 {
		return w.timesPow10(digits)
	}
	// Only the first dropped digit decides the rounding, so later ones may be cut off first.
	for ; digits < -MaxPrecision; digits += MaxPrecision {
		if w, _ = w.divide(Pow10[MaxPrecision]); w == (wide{}) {
			return w, true
		}
	}
	return w.divideRounded(Pow10[-digits]), true
}

package decimal

import (
	"math"
	"math/bits"
)

// The functions here round a half away from zero, as Spark's HALF_UP does. Their
// second result says that the first has at most MaxPrecision digits; check a
// narrower type with Fits.

// maxDigits64 is the largest power of ten that an int64 holds.
const maxDigits64 = 18

// Mul64 returns the exact product.
func Mul64(x, y int64) Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return Int128{lo, int64(hi) - x>>63&y - y>>63&x}
}

// DivideRounded64 returns x / y for y > 0.
func DivideRounded64(x, y int64) int64 {
	sign := x >> 63
	quotient := (uint64(x^sign-sign) + uint64(y)/2) / uint64(y)
	return int64(quotient) ^ sign - sign
}

// Rescale returns x with another scale, which may be negative.
func Rescale(x Int128, fromScale, toScale int) (Int128, bool) {
	switch shift := toScale - fromScale; {
	case shift == 0:
		return x, x.Fits(MaxPrecision)
	case !x.Fits64() && shift < 0 && shift >= -maxDigits64 && x.Fits(MaxPrecision):
		return roundedQuotient(x.Abs(), Pow10[-shift].Lo, x.Hi < 0), true
	case !x.Fits64() || shift > maxDigits64 || shift < -maxDigits64:
		return finish(magnitude(x), shift, x.Hi < 0)
	case shift > 0:
		return Mul64(int64(x.Lo), int64(Pow10[shift].Lo)), true
	default:
		return From64(DivideRounded64(int64(x.Lo), int64(Pow10[-shift].Lo))), true
	}
}

func finish(size wide, shift int, negative bool) (Int128, bool) {
	size, fitted := size.shifted(shift)
	x, fits := size.signed(negative)
	return x, fitted && fits
}

// MultiplyRounded returns x * y / 10^drop.
func MultiplyRounded(x, y Int128, drop int) (Int128, bool) {
	if x.Fits64() && y.Fits64() {
		return Rescale(Mul64(int64(x.Lo), int64(y.Lo)), drop, 0)
	}
	if x.Abs().bitLen()+y.Abs().bitLen() < 127 {
		return Rescale(x.Mul(y), drop, 0)
	}
	product, _ := magnitude(x).times(y.Abs())
	return finish(product, -drop, x.Hi^y.Hi < 0)
}

// DivideRounded returns x * 10^shift / y, for y other than zero.
func DivideRounded(x, y Int128, shift int) (Int128, bool) {
	negative, divisor := x.Hi^y.Hi < 0, y.Abs()
	if shift < 0 {
		quotient, _ := magnitude(x).divide(divisor)
		return finish(quotient, shift, negative)
	}
	if size := x.Abs(); x.Fits64() && divisor.Hi == 0 && shift <= maxDigits64 {
		hi, lo := bits.Mul64(size.Lo, Pow10[shift].Lo)
		return roundedQuotient(Int128{lo, int64(hi)}, divisor.Lo, negative), true
	} else if divisor.Hi == 0 && shift <= MaxPrecision && size.bitLen()+Pow10[shift].bitLen() < 127 {
		return roundedQuotient(size.Mul(Pow10[shift]), divisor.Lo, negative), true
	}
	dividend, fitted := magnitude(x).timesPow10(shift)
	quotient, fits := dividend.divideRounded(divisor).signed(negative)
	return quotient, fitted && fits
}

// roundedQuotient divides a size of at most MaxPrecision digits, and gives it a sign.
func roundedQuotient(size Int128, divisor uint64, negative bool) Int128 {
	quotient, _ := size.Add(Int128{Lo: divisor / 2}).divideByWord(divisor)
	if negative {
		return quotient.Neg()
	}
	return quotient
}

// divideByWord divides x, which is not negative.
func (x Int128) divideByWord(divisor uint64) (quotient Int128, rest uint64) {
	if rest = uint64(x.Hi); rest >= divisor {
		quotient.Hi, rest = int64(rest/divisor), rest%divisor
	}
	quotient.Lo, rest = bits.Div64(rest, x.Lo, divisor)
	return quotient, rest
}

// bitLen returns the number of bits in x, which is not negative.
func (x Int128) bitLen() int {
	if x.Hi != 0 {
		return 64 + bits.Len64(uint64(x.Hi))
	}
	return bits.Len64(x.Lo)
}

// align returns the sizes of x and y at the larger of their scales.
func align(x Int128, xScale int, y Int128, yScale int) (a, b wide) {
	a, _ = magnitude(x).timesPow10(yScale - xScale)
	b, _ = magnitude(y).timesPow10(xScale - yScale)
	return a, b
}

// alignsWithin reports whether x * 10^shift is certain to leave room for a sum.
func alignsWithin(x Int128, shift int) bool { return x.Abs().bitLen()+Pow10[shift].bitLen() < 126 }

// AddRounded returns x + y at the given scale.
func AddRounded(x Int128, xScale int, y Int128, yScale, scale int) (Int128, bool) {
	if common := max(xScale, yScale); alignsWithin(x, common-xScale) && alignsWithin(y, common-yScale) {
		return Rescale(x.Mul(Pow10[common-xScale]).Add(y.Mul(Pow10[common-yScale])), common, scale)
	}
	a, b := align(x, xScale, y, yScale)
	shift := scale - max(xScale, yScale)
	if x.Hi^y.Hi >= 0 {
		return finish(a.plus(b), shift, x.Hi < 0)
	}
	difference, wrapped := a.minus(b)
	if wrapped {
		difference, _ = b.minus(a)
	}
	return finish(difference, shift, x.Hi < 0 != wrapped)
}

// DivideWhole returns x / y cut towards zero, and what remains, which has the
// sign of x and the larger of the two scales. Y is not zero. The last result
// is about the quotient, whose low 128 bits are right in any case.
func DivideWhole(x Int128, xScale int, y Int128, yScale int) (quotient, remainder Int128, fits bool) {
	if common := max(xScale, yScale); alignsWithin(x, common-xScale) && alignsWithin(y, common-yScale) {
		if a, b := x.Abs().Mul(Pow10[common-xScale]), y.Abs().Mul(Pow10[common-yScale]); b.Hi == 0 {
			if quotient, remainder.Lo = a.divideByWord(b.Lo); x.Hi^y.Hi < 0 {
				quotient = quotient.Neg()
			}
			if x.Hi < 0 {
				remainder = remainder.Neg()
			}
			return quotient, remainder, true
		}
	}
	a, b := align(x, xScale, y, yScale)
	if b[2]|b[3] != 0 {
		return Int128{}, x, true
	}
	q, r := a.divide(Int128{b[0], int64(b[1])})
	quotient, fits = q.signed(x.Hi^y.Hi < 0)
	remainder, _ = r.signed(x.Hi < 0)
	return quotient, remainder, fits
}

// ToFloat64 returns the double nearest to x / 10^scale.
func ToFloat64(x Int128, scale int) float64 {
	// Both sides are exact as doubles, so the division rounds once.
	if small := int64(x.Lo); x.Fits64() && uint64(small+1<<53) <= 1<<54 && scale <= 22 {
		return float64(small) / math.Pow10(scale)
	}
	return nearest(x, scale, func(n int64) float64 { return float64(n) })
}

// ToFloat32 returns the float nearest to x / 10^scale.
func ToFloat32(x Int128, scale int) float32 {
	return float32(nearest(x, scale, func(n int64) float64 { return float64(float32(n)) }))
}

// nearest divides to 62 or 63 bits, and sets the last if anything was lost, so
// that round sees which side of a tie the value is on.
func nearest(x Int128, scale int, round func(int64) float64) float64 {
	size, divisor := magnitude(x), magnitude(Pow10[scale])
	shift := divisor.bitLen() + 62 - size.bitLen()
	divisor = divisor.shiftLeft(max(-shift, 0))
	quotient, remainder := size.shiftLeft(max(shift, 0)).divide(Int128{divisor[0], int64(divisor[1])})
	if remainder != (wide{}) {
		quotient[0] |= 1
	}
	return math.Copysign(math.Ldexp(round(int64(quotient[0])), -shift), float64(x.Hi))
}

// Package elementary computes powers and circular functions whose results
// nearly always have the bits of Java's. Package math often differs in the last
// place, which shows when a result is printed.
package elementary

import "math"

// pair is a number with twice a double's precision: the sum of its two parts.
type pair struct{ high, low float64 }

// sum returns a + b exactly.
func sum(a, b float64) pair {
	high := a + b
	ofB := high - a
	return pair{high, (a - (high - ofB)) + (b - ofB)}
}

// product returns a * b exactly.
func product(a, b float64) pair {
	high := float64(a * b)
	return pair{high, math.FMA(a, b, -high)}
}

func (a pair) plus(b pair) pair {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a pair) times(b pair) pair {
	p := product(a.high, b.high)
	return sum(p.high, p.low+a.high*b.low+a.low*b.high)
}

func (a pair) over(b pair) pair {
	quotient := a.high / b.high
	return sum(quotient, (math.FMA(-quotient, b.high, a.high)+a.low-quotient*b.low)/b.high)
}

// series sums the terms x^n / n! from n = first on, in steps, each with the sign of the one before times sign.
func series(x pair, first, step int, sign float64) (total pair) {
	term := pair{1, 0}
	for n := range 48 {
		if n >= first && (n-first)%step == 0 {
			total = total.plus(term)
			term = pair{term.high * sign, term.low * sign}
		}
		term = term.times(x).over(pair{float64(n + 1), 0})
	}
	return total
}

// nearestWhole rounds a number that is below 2^51 in size, and also returns it as an integer.
func nearestWhole(x float64) (float64, int64) {
	const shift = 0x1.8p52
	shifted := x + shift
	return shifted - shift, int64(math.Float64bits(shifted) - math.Float64bits(shift))
}

package elementary

import "math"

const (
	// quarter is the number of table entries in a right angle.
	quarter = 64

	// The angle between two entries, in three parts.
	arc       = math.Pi / 2 / quarter
	arcHigh   = 0x1.921fb544p-6 // few enough bits that its product with a count of entries is exact
	arcMiddle = 0x1.0b4611a6p-40
	arcLow    = arc - arcHigh - arcMiddle

	largestAngle = 1 << 14
)

// sines holds those of the multiples of arc.
var sines = func() (table [4 * quarter]pair) {
	step := sum(arcHigh, arcMiddle).plus(pair{arcLow, 0})
	for i := 1; i <= quarter; i++ {
		sine := series(step.times(pair{float64(i), 0}), 1, 2, -1)
		opposite := pair{-sine.high, -sine.low}
		table[i], table[2*quarter-i], table[2*quarter+i], table[4*quarter-i] = sine, sine, opposite, opposite
	}
	return table
}()

// angle is a multiple of arc and a small rest, with what the rest's sine and cosine have beyond their first terms.
type angle struct {
	arcs                 int64
	rest                 float64
	sineTail, cosineTail float64
}

func reduce(x float64) angle {
	count, arcs := nearestWhole(x * (1 / arc))
	rest := sum(x-count*arcHigh, -count*arcMiddle)
	r, low := rest.high, rest.low-count*arcLow
	square := r * r
	return angle{arcs, r, low + r*square*(-1./6+square*(1./120-square*(1./5040))), square*(-1./2+square*(1./24-square*(1./720))) - r*low}
}

// sine returns that of the angle after it is turned by some entries more.
func (a angle) sine(turn int64) pair {
	sine, cosine := &sines[(a.arcs+turn)&(4*quarter-1)], &sines[(a.arcs+turn+quarter)&(4*quarter-1)]
	slope := product(cosine.high, a.rest)
	total := sum(sine.high, slope.high)
	return pair{total.high, total.low + slope.low + sine.low + cosine.low*a.rest + cosine.high*a.sineTail + sine.high*a.cosineTail}
}

func reducible(x float64) bool { return math.Abs(x) < largestAngle && x != 0 }

// Sin returns the sine of an angle in radians.
func Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	result := reduce(x).sine(0)
	return result.high + result.low
}

// Cos returns the cosine of an angle in radians.
func Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	result := reduce(x).sine(quarter)
	return result.high + result.low
}

// Tan returns the tangent of an angle in radians.
func Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	a := reduce(x)
	sine, cosine := a.sine(0), a.sine(quarter)
	return sum(sine.high, sine.low).over(sum(cosine.high, cosine.low)).high
}

// refinedAtan2 is Atan2 for any point, and slower.
func refinedAtan2(y, x float64) float64 {
	guess := math.Atan2(y, x)
	if size := math.Abs(x) + math.Abs(y); !reducible(guess) || !(size > 1e-100 && size < 1e100) {
		return guess
	}
	return guess + towards(guess, y, x)
}

// towards returns what a close guess lacks of the angle of (x, y), by one step of Newton's method.
func towards(guess, y, x float64) float64 {
	a := reduce(guess)
	sine, cosine := a.sine(0), a.sine(quarter)
	left, right := product(y, cosine.high), product(x, sine.high)
	return (left.high - right.high + (left.low - right.low) + (y*cosine.low - x*sine.low)) / (x*cosine.high + y*sine.high)
}

const slopes = 64

// slopeAngles holds the inverse tangents of the multiples of 1/slopes up to 1.
var slopeAngles = func() (table [slopes + 1]pair) {
	for i := 1; i <= slopes; i++ {
		guess := math.Atan(float64(i) / slopes)
		table[i] = sum(guess, towards(guess, float64(i), slopes))
	}
	return table
}()

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	rise, run := math.Abs(y), math.Abs(x)
	steep := rise > run
	if steep {
		rise, run = run, rise
	}
	if rise == 0 {
		return math.Atan2(y, x) // on an axis, the nearest double to a multiple of a quarter turn
	}
	if !(rise > 1e-100 && run < 1e100) {
		return refinedAtan2(y, x)
	}
	// The angle from the nearer axis is that of the nearest slope in the table, and that of t, which is small.
	nearest, i := nearestWhole(rise / run * slopes)
	along, across := product(run, nearest/slopes), product(rise, nearest/slopes)
	divisor := sum(run, across.high)
	t := sum(rise-along.high, -along.low).over(pair{divisor.high, divisor.low + across.low})
	square, total := t.high*t.high, sum(slopeAngles[i].high, t.high)
	tail := t.high * square * (-1./3 + square*(1./5+square*(-1./7+square*(1./9))))
	if total.low += slopeAngles[i].low + t.low + tail; steep {
		total = restOf(2, total)
	}
	if x < 0 {
		total = restOf(4, total)
	}
	return math.Copysign(total.high+total.low, y)
}

// restOf returns what an angle lacks of so many eighths of a turn.
func restOf(eighths float64, angle pair) pair {
	eighth := slopeAngles[slopes]
	return sum(eighths*eighth.high, -angle.high).plus(pair{eighths*eighth.low - angle.low, 0})
}

// Asin returns the inverse sine.
func Asin(x float64) float64 { return refined(math.Asin(x), x, 0) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return refined(math.Acos(x), x, quarter) }

// refined improves an angle whose sine, after it is turned, is nearly x.
func refined(guess, x float64, turn int64) float64 {
	if !reducible(guess) || math.Abs(x) == 1 {
		return guess
	}
	a := reduce(guess)
	value, slope := a.sine(turn), a.sine(turn+quarter)
	return guess + (x-value.high-value.low)/(slope.high+slope.low)
}

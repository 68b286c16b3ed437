package elementary

import "math"

const (
	// steps is the number of table entries for each doubling.
	steps = 128

	ln2High = 0x1.62e42fefp-1 // few enough bits that its product with a count of steps is exact
	ln2Low  = math.Ln2 - ln2High
)

// powersOfTwo holds 2^(i/steps).
var powersOfTwo = func() (table [steps]pair) {
	step := sum(ln2High/steps, ln2Low/steps)
	for i := range table {
		table[i] = series(step.times(pair{float64(i), 0}), 0, 1, 1)
	}
	return table
}()

// logarithms holds, for numbers from 0.75 to 1.5, a near reciprocal and minus its logarithm.
var logarithms = func() (table [steps*3/4 + 1]struct {
	reciprocal float64
	log        pair
}) {
	for i := range table {
		reciprocal := steps / float64(i+steps*3/4)
		guess := -math.Log(reciprocal)
		excess := series(pair{guess, 0}, 0, 1, 1).times(pair{reciprocal, 0}).plus(pair{-1, 0}) // one step of Newton's method
		table[i].reciprocal, table[i].log = reciprocal, sum(guess, -excess.high)
	}
	return table
}()

// log returns the logarithm of a positive normal number, to about 68 bits.
func log(x float64) pair {
	bits := math.Float64bits(x)
	exponent := int64(bits-math.Float64bits(0.75)) >> 52
	fraction := math.Float64frombits(bits - uint64(exponent)<<52)
	entry := &logarithms[int(fraction*steps+0.5)-steps*3/4]
	scaled := product(fraction, entry.reciprocal)
	r := scaled.high - 1
	square := product(r, r)
	tail := r * square.high * (1./3 - r*(1./4) + square.high*(1./5-r*(1./6)+square.high*(1./7-r*(1./8)+square.high*(1./9))))
	a := sum(float64(exponent)*ln2High, entry.log.high)
	b := sum(a.high, r)
	c := sum(b.high, -0.5*square.high)
	return sum(c.high, a.low+b.low+c.low+float64(exponent)*ln2Low+entry.log.low+scaled.low*(1-r)-0.5*square.low+tail)
}

// exp returns e to a power that is below 700 in size.
func exp(x pair) float64 {
	count, n := nearestWhole(x.high * (steps / math.Ln2))
	r := x.high - count*(ln2High/steps) - count*(ln2Low/steps) + x.low
	square, entry := r*r, &powersOfTwo[n&(steps-1)]
	growth := r + square*(1./2+r*(1./6)+square*(1./24+r*(1./120)+square*(1./720)))
	return (entry.high + (entry.low + entry.high*growth)) * math.Float64frombits(uint64(n>>7+1023)<<52)
}

const largestExponent = 700

// Exp returns e to the power x.
func Exp(x float64) float64 {
	if math.Abs(x) < largestExponent {
		return exp(pair{x, 0})
	}
	return math.Exp(x)
}

// Pow returns x to the power y, with Java's special cases.
func Pow(x, y float64) float64 {
	size := math.Abs(x)
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN() // where Go says 1
	case size >= 0x1p-1022 && size <= math.MaxFloat64 && (x > 0 || y == math.Trunc(y)):
		logarithm := log(size)
		if power := product(y, logarithm.high); math.Abs(power.high) < largestExponent {
			result := exp(pair{power.high, power.low + y*logarithm.low})
			if x < 0 && math.Mod(y, 2) != 0 {
				return -result
			}
			return result
		}
	}
	return math.Pow(x, y)
}

// Hypot returns the length of the vector (x, y).
func Hypot(x, y float64) float64 {
	square := product(x, x).plus(product(y, y))
	if !(square.high > 1e-280 && square.high < 1e300) {
		return math.Hypot(x, y)
	}
	root := math.Sqrt(square.high)
	return root + (math.FMA(-root, root, square.high)+square.low)/(2*root)
}

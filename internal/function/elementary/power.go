package elementary

import "math"

const (
	// steps is the number of table entries for each doubling.
	steps = 128

	ln2High = 0x1.62e42feep-1 // few enough bits that its product with an exponent is exact
	ln2Low  = math.Ln2 - ln2High
)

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

// bend returns r - r * (e^r + 1) / (e^r - 1) + 2, for r up to half of ln 2 in size.
// Java's StrictMath is specified to the last bit, and so are these coefficients and the order of the roundings.
func bend(r float64) float64 {
	square, total := r*r, 0.0
	for _, coefficient := range [...]float64{4.13813679705723846039e-08, -1.65339022054652515390e-06,
		6.61375632143793436117e-05, -2.77777777770155933842e-03, 1.66666666666666019037e-01} {
		total = float64(square * (coefficient + total))
	}
	return r - total
}

func powerOfTwo(n int64) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

const largestExponent = 700

// Exp returns e to the power x.
func Exp(x float64) float64 {
	if size := math.Abs(x); !(size < largestExponent) || size < 0x1p-28 {
		return math.Exp(x)
	}
	doublings, n := nearestWhole(x * math.Log2E)
	high, low := x-doublings*ln2High, float64(doublings*ln2Low)
	r := high - low
	c := bend(r)
	return (1 - ((low - r*c/(2-c)) - high)) * powerOfTwo(n)
}

// expOfPair is Exp for a power that is known to more than a double's precision.
func expOfPair(x pair) float64 {
	doublings, n := nearestWhole(x.high * math.Log2E)
	r := sum(x.high-doublings*ln2High, x.low-doublings*ln2Low)
	c := bend(r.high)
	return (1 - (r.high*c/(c-2) - (r.low + float64(r.high*r.low)) - r.high)) * powerOfTwo(n)
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	if !(size < largestHyperbolic) {
		return math.Copysign(Cosh(x), x)
	}
	t := math.Expm1(size)
	if size < 1 {
		return math.Copysign(0.5*(2*t-t*t/(t+1)), x)
	}
	return math.Copysign(0.5*(t+t/(t+1)), x)
}

// largestHyperbolic is where e^-x no longer shows beside e^x.
const largestHyperbolic = 22

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	switch size := math.Abs(x); {
	case size < math.Ln2/2:
		t := math.Expm1(size)
		return 1 + t*t/(2*(1+t))
	case size < largestExponent:
		t := Exp(size)
		return 0.5*t + 0.5/t
	default:
		t := Exp(size / 2)
		return 0.5 * t * t
	}
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	size := min(math.Abs(x), largestHyperbolic)
	if size < 1 {
		t := math.Expm1(-2 * size)
		return math.Copysign(t/(t+2), x)
	}
	return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
}

// Pow returns x to the power y, with Java's special cases.
func Pow(x, y float64) float64 {
	size := math.Abs(x)
	switch {
	case y == 2:
		return x * x
	case y == -1, y == 0.5 && x > 0, y == 1:
	case math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN() // where Go says 1
	case size >= 0x1p-1022 && size <= math.MaxFloat64 && (x > 0 || y == math.Trunc(y)):
		logarithm := log(size)
		if power := product(y, logarithm.high); math.Abs(power.high) < largestExponent {
			result := expOfPair(pair{power.high, power.low + y*logarithm.low})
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

package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function/elementary"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	for _, f := range []struct {
		name, returns string
		of            func(float64) float64
		example       Example
	}{
		{"sqrt", "the square root of a number", math.Sqrt, Example{"sqrt(4)", "2.0"}},
		{"cbrt", "the cube root of a number", math.Cbrt, Example{"cbrt(27)", "3.0"}},
		{"exp", "e to a power", elementary.Exp, Example{"exp(0)", "1.0"}},
		{"expm1", "e to a power, less one", math.Expm1, Example{"expm1(0)", "0.0"}},
		{"rint", "the nearest whole number, as a DOUBLE; a half goes to the even one", math.RoundToEven, Example{"rint(2.5)", "2.0"}},
		{"sin", "the sine of an angle in radians", elementary.Sin, Example{"sin(0)", "0.0"}},
		{"cos", "the cosine of an angle in radians", elementary.Cos, Example{"cos(0)", "1.0"}},
		{"tan", "the tangent of an angle in radians", elementary.Tan, Example{"tan(0)", "0.0"}},
		{"cot", "the cotangent of an angle in radians", func(x float64) float64 { return 1 / elementary.Tan(x) }, Example{"cot(0)", "Infinity"}},
		{"sec", "the secant of an angle in radians", func(x float64) float64 { return 1 / elementary.Cos(x) }, Example{"sec(0)", "1.0"}},
		{"csc", "the cosecant of an angle in radians", func(x float64) float64 { return 1 / elementary.Sin(x) }, Example{"csc(0)", "Infinity"}},
		{"asin", "the inverse sine, in radians", elementary.Asin, Example{"asin(2)", "NaN"}},
		{"acos", "the inverse cosine, in radians", elementary.Acos, Example{"acos(1)", "0.0"}},
		{"atan", "the inverse tangent, in radians", elementary.Atan, Example{"atan(0)", "0.0"}},
		{"sinh", "the hyperbolic sine", elementary.Sinh, Example{"sinh(0)", "0.0"}},
		{"cosh", "the hyperbolic cosine", elementary.Cosh, Example{"cosh(0)", "1.0"}},
		{"tanh", "the hyperbolic tangent", elementary.Tanh, Example{"tanh(0)", "0.0"}},
		{"asinh", "the inverse hyperbolic sine", asinh, Example{"asinh(0)", "0.0"}},
		{"acosh", "the inverse hyperbolic cosine", acosh, Example{"acosh(1)", "0.0"}},
		{"atanh", "the inverse hyperbolic tangent", func(x float64) float64 { return 0.5 * (math.Log1p(x) - math.Log1p(-x)) }, Example{"atanh(2)", "NaN"}},
		{"degrees", "an angle in radians as degrees", func(x float64) float64 { return x * (180 / math.Pi) }, Example{"degrees(pi())", "180.0"}},
		{"radians", "an angle in degrees as radians", func(x float64) float64 { return x * (math.Pi / 180) }, Example{"radians(180)", "3.141592653589793"}},
	} {
		define(f.name, "Returns "+f.returns+".", returns(types.Double, DoubleParam).orNull().batch(func(r *runner) {
			out := r.Out.Values[float64]()
			for i, x := range r.Args[0].Values[float64]()[:len(out)] {
				out[i] = f.of(x)
			}
		}), f.example)
	}

	const orNull = ", or NULL where there is none."
	define("ln", "Returns the natural logarithm"+orNull, logarithm(0, math.Log), Example{"ln(1)", "0.0"}, Example{"ln(0)", "NULL"})
	define("log2", "Returns the logarithm to base 2"+orNull,
		logarithm(0, func(x float64) float64 { return math.Log(x) / math.Ln2 }), Example{"log2(8)", "3.0"})
	define("log10", "Returns the logarithm to base 10"+orNull, logarithm(0, log10), Example{"log10(1000)", "3.0"})
	define("log1p", "Returns the natural logarithm of one more than a number"+orNull, logarithm(-1, math.Log1p), Example{"log1p(0)", "0.0"})
	define("log", "Returns the logarithm of the last argument to the base of the first, or the natural one"+orNull, bindLog, Example{"log(2, 8)", "3.0"})

	ofTwo := returns(types.Double, DoubleParam, DoubleParam)
	define("pow power", "Returns a number to a power.", ofTwo.binary(func(_ *runner, x, y float64) float64 { return elementary.Pow(x, y) }), Example{"pow(2, 3)", "8.0"})
	define("atan2", "Returns the angle, in radians, of the point whose y and x are given.",
		ofTwo.binary(func(_ *runner, y, x float64) float64 { return elementary.Atan2(y+0, x+0) }), Example{"atan2(0, 0)", "0.0"})
	define("hypot", "Returns the length of the vector whose two parts are given.",
		ofTwo.binary(func(_ *runner, x, y float64) float64 { return elementary.Hypot(x, y) }), Example{"hypot(3, 4)", "5.0"})
	define("pi", "Returns the ratio of a circle's circumference to its diameter.", mathConstant(math.Pi), Example{"pi()", "3.141592653589793"})
	define("e", "Returns the base of the natural logarithm.", mathConstant(math.E), Example{"e()", "2.718281828459045"})
	define("factorial", "Returns the factorial of an integer from 0 to 20, and NULL for others.",
		returns(types.Long, IntParam).orNull().unary(factorial), Example{"factorial(5)", "120"})

	floating := Parameter{types.Double, types.Float}
	define("isnan", "Returns whether a value is NaN. It is false for NULL.", returns(types.Boolean, floating).onNulls().batch(func(r *runner) {
		out := r.Out.Values[bool]()
		for i, x := range r.operand[float64](0).values {
			out[i] = math.IsNaN(x) && !r.Args[0].IsNull(i)
		}
	}), Example{"isnan(double('NaN'))", "true"})
	define("nanvl", "Returns the first argument unless it is NaN, and then the second.",
		returnsFirst(floating, floating).onNulls().resolving(resolveNanvl).batch(nanvl), Example{"nanvl(double('NaN'), 1)", "1.0"})

	bucketed := Parameter{types.Double, types.YearMonth, types.DayTime}
	define("width_bucket", "Returns which of so many equal buckets between two bounds a value falls in: 0 before the first, and one more after the last.",
		returns(types.Long, bucketed, bucketed, bucketed, LongParam).orNull().resolving(resolveWidthBucket).batch(widthBuckets),
		Example{"width_bucket(5.3, 0.2, 10.6, 5)", "3"})
}

// largestSquared is below the numbers whose square overflows.
const largestSquared = 1e150

// asinh and acosh use Spark's formulas, which round differently from Go's.
func asinh(x float64) float64 {
	if math.Abs(x) > largestSquared {
		return math.Asinh(x)
	}
	return math.Log(x + math.Sqrt(float64(x*x)+1))
}

func acosh(x float64) float64 {
	if x > largestSquared {
		return math.Acosh(x)
	}
	return math.Log(x + math.Sqrt(float64(x*x)-1))
}

func mathConstant(x float64) binder {
	return returns(types.Double).rows(func(r *runner, row int) { r.Out.Values[float64]()[row] = x })
}

func logarithm(asymptote float64, log func(float64) float64) binder {
	return returns(types.Double, DoubleParam).orNull().unary(func(r *runner, x float64) float64 {
		if x <= asymptote {
			return r.null[float64]()
		}
		return log(x)
	})
}

func bindLog(r *Request) (*Scalar, error) {
	if len(r.Args) == 1 {
		return logarithm(0, math.Log)(r)
	}
	return returns(types.Double, DoubleParam, DoubleParam).orNull().binary(func(r *runner, base, x float64) float64 {
		if base <= 0 || x <= 0 {
			return r.null[float64]()
		}
		return math.Log(x) / math.Log(base)
	})(r)
}

// log10 is exact for powers of ten, which math.Log10 is not. It adds the share
// of the binary exponent in two parts, of which the larger has no rounding error.
func log10(x float64) float64 {
	const high = 0x1.34413509f6p-2
	const low = math.Ln2/math.Ln10 - high
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	n := float64(exponent)
	return float64(n*low) + float64(math.Log10E*math.Log(fraction)) + n*high
}

func factorial(r *runner, n int32) int64 {
	if n < 0 || n > 20 {
		return r.null[int64]()
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= int64(n)
	}
	return product
}

func resolveNanvl(r *Request, bound *Scalar) error {
	if bound.Args[1].Kind == types.DoubleKind && r.kindOf(1) != types.NullKind {
		bound.Result = types.Double
	}
	bound.Args, bound.Nullable = []types.Type{bound.Result, bound.Result}, r.Args[0].Nullable || r.Args[1].Nullable
	return nil
}

func nanvl(r *runner) {
	values := [2]operand[float64]{r.operand[float64](0), r.operand[float64](1)}
	r.produce(func(row int) float64 {
		side := 0
		if math.IsNaN(values[0].at(row)) && !r.Args[0].IsNull(row) {
			side = 1
		}
		if r.Args[side].IsNull(row) {
			return r.null[float64]()
		}
		return values[side].at(row)
	})
}

func resolveWidthBucket(r *Request, bound *Scalar) error {
	for i := 1; i < 3; i++ {
		if bound.Args[i].Kind != bound.Args[0].Kind && r.kindOf(i) != types.NullKind && r.kindOf(0) != types.NullKind {
			return sqlerr.ArgumentTypesDiffer.New("The bounds of `width_bucket` must be of the same kind as its value.")
		}
	}
	return nil
}

func widthBuckets(r *runner) {
	var values [3][]float64
	for i := range values {
		values[i] = r.spare[float64](i, r.Rows)
		convertFrom(values[i], r.Args[i])
	}
	counts := r.Args[3].Values[int64]()
	r.produce(func(row int) int64 {
		x, first, last, buckets := values[0][row], values[1][row], values[2][row], counts[row]
		if buckets <= 0 || buckets == math.MaxInt64 || math.IsNaN(x) || first == last || math.IsNaN(first*0+last*0) {
			return r.null[int64]()
		}
		if first > last {
			x, first, last = -x, -first, -last
		}
		switch {
		case x < first:
			return 0
		case x >= last:
			return buckets + 1
		}
		return saturate(float64(buckets)*(x-first)/(last-first), math.MaxInt64) + 1
	})
}

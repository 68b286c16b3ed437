package function

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var (
	numberOrInterval = append(slices.Clone(NumericParam), types.YearMonth, types.DayTime)
	signedParam      = append(slices.Clone(numberOrInterval), types.Calendar)
)

func init() {
	define(Negative, "Returns a number or interval with the opposite sign.", bindSignChange(signedParam, false), Example{"negative(1)", "-1"})
	define("abs", "Returns the distance of a number or interval from zero.", bindSignChange(numberOrInterval, true), Example{"abs(-7)", "7"})
	define("positive", "Returns a number or interval unchanged.", returnsFirst(signedParam).batch(sameValues.run), Example{"positive(1)", "1"})
	define("signum sign", "Returns -1.0, 0.0 or 1.0 as a number or interval is below, at or above zero.",
		returns(types.Double, Parameter{types.Double, types.YearMonth, types.DayTime}).batch(signum), Example{"signum(40)", "1.0"})
}

func signum(r *runner) {
	if r.Args[0].Type.Kind != types.DoubleKind {
		r.unary(func(_ *runner, x int64) float64 { return float64(min(max(x, -1), 1)) })
		return
	}
	r.unary(func(_ *runner, x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	})
}

// bindSignChange binds negation or, if onlyNegatives, abs.
func bindSignChange(accepted Parameter, onlyNegatives bool) binder {
	return returnsFirst(accepted).resolving(func(r *Request, bound *Scalar) error {
		t := bound.Result
		bound.MayFail = isANSIInterval(t) || r.Settings.ANSI && (t.Integral() || t.Kind == types.CalendarKind)
		return nil
	}).batch(func(r *runner) {
		switch r.Out.Layout {
		case types.Int8Layout:
			changeIntegerSigns[int8](r, onlyNegatives)
		case types.Int16Layout:
			changeIntegerSigns[int16](r, onlyNegatives)
		case types.Int32Layout:
			changeIntegerSigns[int32](r, onlyNegatives)
		case types.Int64Layout:
			changeIntegerSigns[int64](r, onlyNegatives)
		case types.Float32Layout:
			changeSignBits[uint32](r, 1<<31, onlyNegatives)
		case types.Float64Layout:
			changeSignBits[uint64](r, 1<<63, onlyNegatives)
		case types.Int128Layout:
			out := r.Out.Values[decimal.Int128]()
			for i, x := range r.Args[0].Values[decimal.Int128]() {
				if out[i] = x; x.Hi < 0 || !onlyNegatives {
					out[i] = x.Neg()
				}
			}
		default:
			r.unary(func(r *runner, x types.CalendarInterval) types.CalendarInterval {
				negated, fits := addCalendarIntervals(types.CalendarInterval{}, x, -1)
				if !fits && r.settings.ANSI {
					failToNegate(r)
				}
				return negated
			})
		}
	})
}

func changeSignBits[T uint32 | uint64](r *runner, sign T, onlyNegatives bool) {
	out, set := r.Out.Values[T](), T(0)
	if onlyNegatives {
		set = sign
	}
	for i, x := range r.Args[0].Values[T]()[:len(out)] {
		out[i] = (x | set) ^ sign
	}
}

func changeIntegerSigns[T simd.Integer](r *runner, onlyNegatives bool) {
	out, always := r.Out.Values[T](), T(-1)
	if onlyNegatives {
		always = 0
	}
	values := r.Args[0].Values[T]()[:len(out)]
	var wrapped T // only the lowest value is negative both before and after
	for i, x := range values {
		flip := T(int64(x)>>63) | always
		out[i] = x ^ flip - flip
		wrapped |= x & out[i]
	}
	if wrapped < 0 && (r.settings.ANSI || isANSIInterval(r.Out.Type)) {
		r.eachRow(func(r *runner, i int) {
			if values[i] == lowest[T]() {
				failToNegate(r)
			}
		})
	}
}

func failToNegate(r *runner) {
	class := sqlerr.ArithmeticOverflow
	if isANSIInterval(r.Out.Type) {
		class = sqlerr.IntervalNegationOverflow
	}
	r.fail[bool](class, "The opposite of %s does not fit in %s.", r.shown(0), r.Out.Type.SQL())
}

package function

import (
	"math"
	"slices"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The names of the arithmetic operators that no rewrite needs to know.
const (
	integralDivide  = "div"
	positiveModulus = "pmod"
)

func init() {
	for _, operator := range []struct {
		name, aliases, tryName, doc string
		example, tryExample         Example
	}{
		{Add, "", "try_add", "the sum of two numbers or intervals, or a date or timestamp moved on",
			Example{"1 + 2", "3"}, Example{"try_add(2147483647, 1)", "NULL"}},
		{Subtract, "", "try_subtract", "the difference of two numbers, intervals, dates or timestamps, or a date or timestamp moved back",
			Example{"2 - 1.5", "0.5"}, Example{"try_subtract(-2147483648, 1)", "NULL"}},
		{Multiply, "", "try_multiply", "the product of two numbers, or of an interval and a number",
			Example{"2 * 3", "6"}, Example{"try_multiply(65536, 65536)", "NULL"}},
		{Divide, "", "try_divide", "a number or interval divided by a number, with the fraction",
			Example{"3 / 2", "1.5"}, Example{"try_divide(1, 0)", "NULL"}},
		{Remainder, " mod", "try_mod", "what a division leaves, with the sign of the dividend",
			Example{"-7 % 3", "-1"}, Example{"try_mod(1, 0)", "NULL"}},
	} {
		define(operator.name+operator.aliases, "Returns "+operator.doc+".", bindArithmetic(operator.name, false), operator.example)
		define(operator.tryName, "Returns "+operator.doc+", or NULL where `"+operator.name+"` would fail.",
			bindArithmetic(operator.name, true), operator.tryExample)
	}
	define(integralDivide, "Returns the whole part of a division, as a BIGINT.", bindArithmetic(integralDivide, false), Example{"7 div 2", "3"})
	define(positiveModulus, "Returns what a division leaves, made positive by adding the divisor.",
		bindArithmetic(positiveModulus, false), Example{"pmod(-7, 3)", "2"})
}

// arithmetic is a call of a binary operator that is being bound.
type arithmetic struct {
	*Request
	operator string
	try      bool
}

func bindArithmetic(operator string, try bool) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(2, 2); err != nil {
			return nil, err
		}
		a := arithmetic{r, operator, try}
		bound, err := a.bind()
		if err != nil || !try {
			return bound, err
		}
		args := slices.Clone(bound.Args)
		for i, arg := range r.Args {
			if arg.Type.Kind == types.StringKind {
				args[i] = arg.Type
			}
		}
		if slices.EqualFunc(args, bound.Args, types.Type.Equal) {
			return bound, nil
		}
		return r.withCasts(bound, args, bound.Result, true)
	}
}

// checked says that overflow is noticed, and does not wrap.
func (a arithmetic) checked() bool { return a.try || a.Settings.ANSI }

func (a arithmetic) divides() bool {
	return a.operator != Add && a.operator != Subtract && a.operator != Multiply
}

// mayDivideByZero is false for a divisor that is a number other than zero.
func (a arithmetic) mayDivideByZero() bool {
	switch divisor := a.Args[1].Value.(type) {
	case int8, int16, int32, int64:
		return integerOf(divisor) == 0
	case float64:
		return divisor == 0
	case decimal.Int128:
		return divisor == decimal.Int128{}
	}
	return true
}

// integerOf returns an integral Value as an int64, and 0 for NULL.
func integerOf(value vector.Value) int64 {
	switch x := value.(type) {
	case int8:
		return int64(x)
	case int16:
		return int64(x)
	case int32:
		return int64(x)
	case int64:
		return x
	}
	return 0
}

// finish binds a body that rejects rows, if rejects says that it can.
func (a arithmetic) finish(result types.Type, rejects bool, body func(*runner), args ...types.Type) *Scalar {
	s := signature{result: result, ansi: rejects, lenient: a.try, nullable: a.try || a.divides()}
	return s.bindOn(a.Request, body, args...)
}

func (a arithmetic) bind() (*Scalar, error) {
	if bound, err := a.bindTemporal(); bound != nil || err != nil {
		return bound, err
	}
	ofNulls := types.Double
	if a.operator == integralDivide {
		ofNulls = types.Long
	}
	t, err := a.operandType(ofNulls)
	switch {
	case err != nil:
		return nil, err
	case t.Kind == types.DecimalKind:
		return a.bindDecimal(), nil
	case isANSIInterval(t) && a.operator == integralDivide:
		return a.bindIntegralDivide(t), nil
	case isDuration(t) && a.operator == Divide, a.operator == Divide && isDatetime(t) && isDatetime(a.Args[0].Type) && isDatetime(a.Args[1].Type) && a.kindOf(0) != a.kindOf(1):
		return nil, a.operandsDiffer()
	case !t.Numeric():
		return nil, a.wrongOperands(t)
	case a.operator == integralDivide && t.Integral():
		return a.bindIntegralDivide(types.Long), nil
	case a.operator == integralDivide && (a.Args[0].Type.Integral() || a.Args[1].Type.Integral()):
		return nil, a.operandsDiffer()
	case a.operator == integralDivide:
		return nil, a.wrongOperands(t)
	case a.operator == Divide:
		bound := a.finish(types.Double, a.mayDivideByZero(), floatBody[float64](Divide), types.Double, types.Double)
		if t.Integral() && (a.kindOf(0) == types.StringKind || a.kindOf(1) == types.StringKind) {
			return a.withCasts(bound, []types.Type{t, t}, types.Double, a.try) // beside an integer, a string must be one too
		}
		return bound, nil
	}
	rejects := t.Integral() && a.checked()
	if a.divides() {
		rejects = a.mayDivideByZero()
	}
	return a.finish(t, rejects, a.machineBody(t), t, t), nil
}

func (a arithmetic) machineBody(t types.Type) func(*runner) {
	switch t.Layout() {
	case types.Int8Layout:
		return integerBody[int8](a.operator, a.checked(), sqlerr.SmallIntegerOverflow)
	case types.Int16Layout:
		return integerBody[int16](a.operator, a.checked(), sqlerr.SmallIntegerOverflow)
	case types.Int32Layout:
		return integerBody[int32](a.operator, a.checked(), sqlerr.ArithmeticOverflow)
	case types.Int64Layout:
		return integerBody[int64](a.operator, a.checked(), sqlerr.ArithmeticOverflow)
	case types.Float32Layout:
		return floatBody[float32](a.operator)
	default:
		return floatBody[float64](a.operator)
	}
}

func machineValues[T any](r *runner) (out, a, b []T) {
	out = r.Out.Values[T]()
	return out, r.Args[0].Values[T]()[:len(out)], r.Args[1].Values[T]()[:len(out)]
}

func floatBody[T simd.Float](operator string) func(*runner) {
	loop := map[string]func(out, a, b []T){
		Add: simd.AddFloats[T], Subtract: simd.SubtractFloats[T], Multiply: simd.MultiplyFloats[T], Divide: simd.DivideFloats[T],
	}[operator]
	return func(r *runner) {
		out, a, b := machineValues[T](r)
		if loop != nil {
			if loop(out, a, b); operator == Divide {
				rejectZeros(r, b, sqlerr.DivideByZero)
			}
			return
		}
		for i := range out {
			rest := T(math.Mod(float64(a[i]), float64(b[i])))
			if rest < 0 && operator == positiveModulus {
				rest = T(math.Mod(float64(rest+b[i]), float64(b[i])))
			}
			out[i] = rest
		}
		rejectZeros(r, b, sqlerr.RemainderByZero)
	}
}

func integerBody[T simd.Integer](operator string, checked bool, overflow *sqlerr.Class) func(*runner) {
	loop := map[string]func(out, a, b []T) bool{Add: simd.Add[T], Subtract: simd.Subtract[T], Multiply: simd.Multiply[T]}[operator]
	if loop == nil {
		return func(r *runner) { integerRemainder[T](r, operator == positiveModulus) }
	}
	return func(r *runner) {
		out, a, b := machineValues[T](r)
		if !loop(out, a, b) || !checked {
			return
		}
		// The overflow may have been under a NULL.
		r.eachRow(func(r *runner, i int) {
			if loop(out[i:i+1], a[i:], b[i:]) {
				r.overflowed[T](overflow, operator)
			}
		})
	}
}

func (r *runner) overflowed[R any](class *sqlerr.Class, operator string) R {
	if r.lenient {
		return r.null[R]()
	}
	return r.fail[R](class, "%s %s %s does not fit in %s. Cast to a wider type, or use a try_ function to get NULL.",
		r.shown(0), operator, r.shown(1), r.Out.Type.SQL())
}

func (r *runner) dividedByZero[R any](class *sqlerr.Class) R {
	if r.lenient {
		return r.null[R]()
	}
	return r.fail[R](class, "%s was divided by zero. Use try_divide or try_mod to get NULL.", r.shown(0))
}

// rejectZeros rejects the rows, other than NULL ones, whose divisor is zero.
func rejectZeros[T simd.Number](r *runner, divisors []T, class *sqlerr.Class) {
	zeros := r.flags()
	simd.InRange(zeros, divisors, 0, 0, false)
	if nulls := r.Out.Nulls(); nulls != nil {
		simd.AndNot(zeros, zeros, nulls)
	}
	switch {
	case simd.Count(zeros) == 0:
	case r.lenient:
		addNulls(r.Out, zeros)
	default:
		r.row = slices.Index(zeros, true)
		r.dividedByZero[T](class)
	}
}

// nonZero returns a divisor that is safe on a row that will be NULL or rejected.
func nonZero[T simd.Integer](x T) T { return x | T(vector.Bit(x == 0)) }

func integerRemainder[T simd.Integer](r *runner, positive bool) {
	out, a, b := machineValues[T](r)
	for i := range out {
		out[i] = a[i] % nonZero(b[i])
	}
	for i := 0; positive && i < len(out); i++ {
		if out[i] < 0 && unsafe.Sizeof(out[i]) < 4 { // Java adds these as INTs
			out[i] = T((int32(out[i]) + int32(b[i])) % int32(b[i]))
		} else if out[i] < 0 {
			out[i] = (out[i] + b[i]) % b[i]
		}
	}
	rejectZeros(r, b, sqlerr.RemainderByZero)
}

func (a arithmetic) bindIntegralDivide(t types.Type) *Scalar {
	rejects := a.mayDivideByZero() || a.Settings.ANSI && integerOf(a.Args[1].Value) == -1
	return a.finish(types.Long, rejects, func(r *runner) {
		out := r.Out.Values[int64]()
		x, y := r.operand[int64](0).values[:len(out)], r.operand[int64](1).values[:len(out)]
		var wrapped int64
		for i := range out {
			out[i] = x[i] / nonZero(y[i])
			wrapped |= out[i] & x[i] & y[i] // negative from two negatives
		}
		if rejectZeros(r, y, sqlerr.DivideByZero); wrapped < 0 && r.err == nil && a.Settings.ANSI {
			r.eachRow(func(r *runner, i int) {
				if out[i]&x[i]&y[i] < 0 {
					r.overflowed[int64](sqlerr.ArithmeticOverflow, integralDivide)
				}
			})
		}
	}, t, t)
}

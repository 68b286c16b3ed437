package function

import (
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// leastAdjustedScale is the fraction that a result keeps when it has too many digits.
const leastAdjustedScale = 6

// adjusted returns the decimal type for a result of so many digits, giving up
// fraction to keep the whole part if they are more than a decimal has.
func adjusted(precision, scale int) types.Type {
	if excess := precision - decimal.MaxPrecision; excess > 0 {
		return types.Decimal(decimal.MaxPrecision, max(scale-excess, min(scale, leastAdjustedScale)))
	}
	return types.Decimal(precision, scale)
}

// decimalOperand returns the type of one side, which stays as narrow as it can
// be. As in Spark, a literal other than a TINYINT counts with the digits that it has.
func (a arithmetic) decimalOperand(side int) types.Type {
	switch arg := a.Args[side]; {
	case arg.Type.Kind == types.NullKind:
		return a.Args[1-side].Type
	case arg.Value != nil && arg.Type.Integral() && arg.Type.Kind != types.ByteKind:
		return types.Decimal(len(strings.TrimPrefix(strconv.FormatInt(integerOf(arg.Value), 10), "-")), 0)
	default:
		return DecimalFor(arg.Type)
	}
}

// decimalResult is adjusted, unless the session would rather overflow than lose fraction.
func (a arithmetic) decimalResult(precision, scale int, x, y types.Type) types.Type {
	const most = decimal.MaxPrecision
	if !a.Settings.KeepDecimalScale {
		return adjusted(precision, scale)
	}
	if a.operator == Divide {
		whole := min(x.Precision-x.Scale+y.Scale, most)
		if scale = min(scale, most); whole+scale > most {
			scale -= (whole+scale-most)/2 + 1
		}
	}
	return types.Decimal(min(precision, most), min(scale, most))
}

func (a arithmetic) bindDecimal() *Scalar {
	x, y := a.decimalOperand(0), a.decimalOperand(1)
	xWhole, yWhole, scale := x.Precision-x.Scale, y.Precision-y.Scale, max(x.Scale, y.Scale)
	var precision int
	var body func(*runner)
	switch a.operator {
	case Add, Subtract:
		precision, body = max(xWhole, yWhole)+scale+1, func(r *runner) { addDecimals(r, a.operator) }
		// A constant is brought to the result's scale once, and not in every row.
		if precision <= types.MaxShortPrecision && a.Args[0].Constant {
			x = types.Decimal(xWhole+scale, scale)
		} else if precision <= types.MaxShortPrecision && a.Args[1].Constant {
			y = types.Decimal(yWhole+scale, scale)
		}
	case Multiply:
		precision, scale, body = x.Precision+y.Precision+1, x.Scale+y.Scale, multiplyDecimals
	case Divide:
		scale = max(leastAdjustedScale, x.Scale+y.Precision+1)
		precision, body = xWhole+y.Scale+scale, divideDecimals
	case integralDivide:
		return a.finish(types.Long, a.mayDivideByZero() || xWhole+y.Scale > decimal.MaxPrecision, divideDecimalsWhole, x, y)
	default:
		precision, body = min(xWhole, yWhole)+scale, func(r *runner) { decimalRemainder(r, a.operator) }
	}
	rejects := precision > decimal.MaxPrecision || a.divides() && a.mayDivideByZero() || a.operator == positiveModulus && xWhole < yWhole
	bound := a.finish(a.decimalResult(precision, scale, x, y), rejects, body, x, y)
	bound.Nullable = true
	return bound
}

// wideLoops computes 128-bit results from values that fit in 64 bits, whatever
// their types allow, and reports whether they all did. Such results cannot overflow.
type wideLoops interface {
	multiply(c *Call) bool
	add(c *Call, xFactor, yFactor int64) bool
}

type loopsOver[X, Y simd.Unscaled] struct{}

func wideLoopsFor(c *Call) wideLoops {
	switch xWide, yWide := c.Args[0].Layout == types.Int128Layout, c.Args[1].Layout == types.Int128Layout; {
	case xWide && yWide:
		return loopsOver[decimal.Int128, decimal.Int128]{}
	case xWide:
		return loopsOver[decimal.Int128, int64]{}
	case yWide:
		return loopsOver[int64, decimal.Int128]{}
	}
	return loopsOver[int64, int64]{}
}

func (loopsOver[X, Y]) multiply(c *Call) bool {
	return simd.MultiplyWide(c.Out.Values[decimal.Int128](), c.Args[0].Values[X](), c.Args[1].Values[Y]())
}

func (loopsOver[X, Y]) add(c *Call, xFactor, yFactor int64) bool {
	return simd.AddWide(c.Out.Values[decimal.Int128](), c.Args[0].Values[X](), xFactor, c.Args[1].Values[Y](), yFactor)
}

func (r *runner) decimalScales() (x, y, out int) {
	return r.Args[0].Type.Scale, r.Args[1].Type.Scale, r.Out.Type.Scale
}

func (r *runner) decimalResult(x decimal.Int128, fits bool, operator string) decimal.Int128 {
	if !fits || !x.Fits(r.Out.Type.Precision) {
		return r.overflowed[decimal.Int128](sqlerr.NumericValueOutOfRange, operator)
	}
	return x
}

func addDecimals(r *runner, operator string) {
	xScale, yScale, scale := r.decimalScales()
	if scale == max(xScale, yScale) && scale-min(xScale, yScale) <= types.MaxShortPrecision {
		xFactor, yFactor := to10(scale-xScale), to10(scale-yScale)
		if operator == Subtract {
			yFactor = -yFactor
		}
		if r.Out.Layout == types.Int64Layout {
			addShortDecimals(r, xFactor, yFactor)
			return
		}
		if wideLoopsFor(r.Call).add(r.Call, xFactor, yFactor) {
			return
		}
	}
	r.pairs(func(x, y decimal.Int128) decimal.Int128 {
		if operator == Subtract {
			y = y.Neg()
		}
		sum, fits := decimal.AddRounded(x, xScale, y, yScale, scale)
		return r.decimalResult(sum, fits, operator)
	})
}

func addShortDecimals(r *runner, xFactor, yFactor int64) {
	switch out, x, y := machineValues[int64](r); {
	case xFactor == 1 && yFactor == 1:
		simd.Add(out, x, y)
	case xFactor == 1 && yFactor == -1:
		simd.Subtract(out, x, y)
	default:
		for i := range out {
			out[i] = x[i]*xFactor + y[i]*yFactor
		}
	}
}

func multiplyDecimals(r *runner) {
	xScale, yScale, scale := r.decimalScales()
	if r.Out.Layout == types.Int64Layout {
		simd.Multiply(machineValues[int64](r))
		return
	}
	if scale == xScale+yScale && wideLoopsFor(r.Call).multiply(r.Call) {
		return
	}
	r.pairs(func(x, y decimal.Int128) decimal.Int128 {
		product, fits := decimal.MultiplyRounded(x, y, xScale+yScale-scale)
		return r.decimalResult(product, fits, Multiply)
	})
}

func divideDecimals(r *runner) {
	xScale, yScale, scale := r.decimalScales()
	r.pairs(func(x, y decimal.Int128) decimal.Int128 {
		if y == (decimal.Int128{}) {
			return r.dividedByZero[decimal.Int128](sqlerr.DivideByZero)
		}
		quotient, fits := decimal.DivideRounded(x, y, scale-xScale+yScale)
		return r.decimalResult(quotient, fits, Divide)
	})
}

func divideDecimalsWhole(r *runner) {
	xScale, yScale, _ := r.decimalScales()
	r.pairs(func(x, y decimal.Int128) int64 {
		if y == (decimal.Int128{}) {
			return r.dividedByZero[int64](sqlerr.DivideByZero)
		}
		quotient, _, fits := decimal.DivideWhole(x, xScale, y, yScale)
		if !fits {
			return r.overflowed[int64](sqlerr.NumericValueOutOfRange, integralDivide)
		}
		return int64(quotient.Lo) // Spark lets this wrap, even under ANSI
	})
}

func decimalRemainder(r *runner, operator string) {
	xScale, yScale, scale := r.decimalScales()
	r.pairs(func(x, y decimal.Int128) decimal.Int128 {
		if y == (decimal.Int128{}) {
			return r.dividedByZero[decimal.Int128](sqlerr.RemainderByZero)
		}
		_, rest, _ := decimal.DivideWhole(x, xScale, y, yScale)
		fits := true
		if operator == positiveModulus && rest.Hi < 0 && y.Hi >= 0 {
			rest, fits = decimal.AddRounded(rest, scale, y, yScale, scale)
		}
		return r.decimalResult(rest, fits, operator)
	})
}

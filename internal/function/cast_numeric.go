package function

import (
	"encoding/binary"
	"math"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// numeric casts between numbers and Booleans.
func (c caster) numeric() conversion {
	switch from, to := c.from, c.to; {
	case to.Kind == types.BooleanKind && from.Floating():
		return total(func(_ *runner, x float64) bool { return x != 0 })
	case to.Kind == types.BooleanKind:
		return total(func(_ *runner, x decimal.Int128) bool { return x != decimal.Int128{} })
	case to.Kind == types.DecimalKind && from.Floating():
		how := partial(doubleToDecimal)
		how.nulls = true
		return how
	case to.Kind == types.DecimalKind:
		return c.exactToDecimal()
	case from.Kind == types.DecimalKind:
		return c.fromDecimal()
	case from.Floating() && to.Integral():
		return c.floatingToIntegral()
	case to.Integral() && to.Kind < from.Kind && c.ansi:
		return conversion{run: narrowInteger, rejects: true}
	}
	return conversion{run: convertMachine}
}

func convertMachine(r *runner) {
	switch in := r.Args[0]; r.Out.Layout {
	case types.Int8Layout:
		convertFrom(r.Out.Values[int8](), in)
	case types.Int16Layout:
		convertFrom(r.Out.Values[int16](), in)
	case types.Int32Layout:
		convertFrom(r.Out.Values[int32](), in)
	case types.Int64Layout:
		convertFrom(r.Out.Values[int64](), in)
	case types.Float32Layout:
		convertFrom(r.Out.Values[float32](), in)
	default:
		convertFrom(r.Out.Values[float64](), in)
	}
}

// largestOf returns the largest value of a type that is stored as an integer.
func largestOf(t types.Type) int64 { return 1<<(8*t.Layout().Width()-1) - 1 }

// allWithin reports whether every value, NULL or not, lies from low to high.
func allWithin(values []int64, low, high int64) bool {
	outside := 0
	for _, x := range values {
		outside |= vector.Bit(uint64(x-low) > uint64(high-low))
	}
	return outside == 0
}

// fitInteger returns x if the result type holds it, and otherwise rejects the row.
func fitInteger(r *runner, x int64) int64 {
	if unused := 64 - 8*r.Out.Layout.Width(); x<<unused>>unused != x {
		return r.tooLarge[int64](sqlerr.CastOverflow)
	}
	return x
}

func narrowInteger(r *runner) {
	if values, largest := r.operand[int64](0).values, largestOf(r.Out.Type); allWithin(values, ^largest, largest) {
		convertTo(r.Out, values)
	} else {
		r.unary(fitInteger)
	}
}

// saturate converts as Java does: towards zero, to the nearest bound, and NaN to 0.
func saturate(x float64, largest int64) int64 {
	switch {
	case x >= float64(largest):
		return largest
	case x <= float64(^largest):
		return ^largest
	case math.IsNaN(x):
		return 0
	}
	return int64(x)
}

func fitDouble(r *runner, x float64, largest int64) int64 {
	if whole := math.Trunc(x); whole <= float64(largest) && whole >= float64(^largest) {
		return saturate(x, largest)
	}
	return r.tooLarge[int64](sqlerr.CastOverflow)
}

func (c caster) floatingToIntegral() conversion {
	largest := largestOf(c.to)
	each := func(_ *runner, x float64) int64 { return saturate(x, max(largest, math.MaxInt32)) }
	if c.ansi {
		each = func(r *runner, x float64) int64 { return fitDouble(r, x, largest) }
	}
	return conversion{rejects: c.ansi, run: func(r *runner) {
		values, inside := r.operand[float64](0).values, 1
		for _, x := range values {
			inside &= vector.Bit(math.Abs(x) < float64(largest))
		}
		if inside == 1 {
			convertTo(r.Out, values)
		} else {
			r.unary(each)
		}
	}}
}

func doubleToDecimal(r *runner, x float64) decimal.Int128 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return r.null[decimal.Int128]()
	}
	// What is rounded is the printed digits. Away from a tie, that is plain rounding.
	to := &r.Out.Type
	if to.Scale <= types.MaxShortPrecision {
		scaled := x * float64(to10(to.Scale))
		if nearest := math.RoundToEven(scaled); math.Abs(scaled) < 1e13 && math.Abs(scaled-nearest) < 0.49 {
			return fitDecimal(r, decimal.From64(int64(nearest)), true)
		}
	}
	var buffer [32]byte
	value, outcome := text.ParseDecimal(text.AppendDouble(buffer[:0], x), to.Precision, to.Scale)
	return fitDecimal(r, value, outcome == text.Valid)
}

// to10 returns ten to a power of at most 18.
func to10(power int) int64 { return int64(decimal.Pow10[power].Lo) }

func fitDecimal(r *runner, x decimal.Int128, valid bool) decimal.Int128 {
	if !valid || !x.Fits(r.Out.Type.Precision) {
		return r.tooLarge[decimal.Int128](sqlerr.NumericValueOutOfRange)
	}
	return x
}

func rescaleTo(r *runner, x decimal.Int128, scale int) decimal.Int128 {
	x, ok := decimal.Rescale(x, scale, r.Out.Type.Scale)
	return fitDecimal(r, x, ok)
}

// exactToDecimal casts a Boolean, an integer or a decimal.
func (c caster) exactToDecimal() conversion {
	from, to := types.Decimal(1, 0), c.to
	if c.from.Numeric() {
		from = DecimalFor(c.from)
	}
	shift := to.Scale - from.Scale
	safe := from.Precision+shift+vector.Bit(shift < 0) <= to.Precision // rounding can add a digit
	how := total(func(r *runner, x decimal.Int128) decimal.Int128 { return rescaleTo(r, x, from.Scale) })
	how.rejects = !safe
	slow := how.run
	switch {
	case safe && shift == 0 && c.from.Layout() == to.Layout():
		return sameValues
	case c.from.Layout() == types.Int128Layout || shift < 0 || shift > types.MaxShortPrecision:
	case to.Layout() == types.Int64Layout:
		factor, largest := to10(shift), to10(to.Precision-shift)-1
		how.run = func(r *runner) {
			values := r.operand[int64](0).values
			if !safe && !allWithin(values, -largest, largest) {
				slow(r)
				return
			}
			out := r.Out.Values[int64]()[:len(values)]
			for i, x := range values {
				out[i] = x * factor
			}
		}
	case safe:
		factor := to10(shift)
		how.run = func(r *runner) {
			out := r.Out.Values[decimal.Int128]()
			for i, x := range r.operand[int64](0).values {
				out[i] = decimal.Mul64(x, factor)
			}
		}
	}
	return how
}

// wholePart drops the digits after the point.
func wholePart(x decimal.Int128, scale int) decimal.Int128 {
	if x.Fits64() && scale <= types.MaxShortPrecision {
		return decimal.From64(int64(x.Lo) / to10(scale))
	}
	whole, _, _ := decimal.DivideWhole(x, scale, decimal.From64(1), 0)
	return whole
}

func (c caster) fromDecimal() conversion {
	scale := c.from.Scale
	switch {
	case c.to.Kind == types.FloatKind:
		return total(func(_ *runner, x decimal.Int128) float32 { return decimal.ToFloat32(x, scale) })
	case c.to.Kind == types.DoubleKind && c.from.Precision <= 15: // both terms of the division are exact
		return conversion{run: func(r *runner) {
			out, divisor := r.Out.Values[float64](), float64(to10(scale))
			for i, x := range r.Args[0].Values[int64]() {
				out[i] = float64(x) / divisor
			}
		}}
	case c.to.Kind == types.DoubleKind:
		return total(func(_ *runner, x decimal.Int128) float64 { return decimal.ToFloat64(x, scale) })
	case !c.ansi || decimal.Pow10[c.from.Precision-scale].Less(decimal.From64(largestOf(c.to))):
		return total(func(_ *runner, x decimal.Int128) int64 { return int64(wholePart(x, scale).Lo) })
	}
	return partial(func(r *runner, x decimal.Int128) int64 { return fitWide(r, wholePart(x, scale), true) })
}

func fitWide(r *runner, x decimal.Int128, valid bool) int64 {
	if !valid || !x.Fits64() {
		return r.tooLarge[int64](sqlerr.CastOverflow)
	}
	return fitInteger(r, int64(x.Lo))
}

func bigEndianBytes(r *runner, x int64) string {
	return r.built(binary.BigEndian.AppendUint64(r.scratch(), uint64(x)))[8-r.Args[0].Layout.Width():]
}

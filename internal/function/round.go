package function

import (
	"bytes"
	"math"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// rounding is a way to drop digits.
type rounding uint8

const (
	halfUp rounding = iota
	halfEven
	towardsFloor
	towardsCeiling
)

func init() {
	define("round", "Rounds a number to so many digits after the point, 0 unless given. A half goes away from zero.",
		bindRound(halfUp), Example{"round(2.5)", "3"}, Example{"round(0.575D, 2)", "0.58"})
	define("bround", "Rounds a number to so many digits after the point, 0 unless given. A half goes to the even digit.",
		bindRound(halfEven), Example{"bround(2.5)", "2"})
	define("floor", "Rounds a number down, to a whole number or to so many digits after the point.",
		bindDirected(towardsFloor, math.Floor), Example{"floor(-0.1)", "-1"}, Example{"floor(3.1411, 3)", "3.141"})
	define("ceil ceiling", "Rounds a number up, to a whole number or to so many digits after the point.",
		bindDirected(towardsCeiling, math.Ceil), Example{"ceil(-0.1)", "0"}, Example{"ceil(3.1411, 3)", "3.142"})
}

// farthestDigits is past the last digit of any number, on both sides of the point.
const farthestDigits = 400

// keptDigits returns the digits after the point that a call asks for.
func (r *Request) keptDigits() int {
	if len(r.Args) < 2 {
		return 0
	}
	return int(min(max(integerOf(r.Args[1].Value), -farthestDigits), farthestDigits))
}

func bindRound(mode rounding) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(1, 2); err != nil {
			return nil, err
		}
		t, err := r.Coerce(0, NumericParam)
		if err != nil {
			return nil, err
		}
		args := []types.Type{t}
		if len(r.Args) == 2 {
			if _, err := r.Coerce(1, IntParam); err != nil {
				return nil, err
			}
			if err := r.CheckConstant(1); err != nil {
				return nil, err
			}
			if r.Args[1].Value, err = r.constantAs[int32](1, types.Int); err != nil {
				return nil, err
			}
			args = append(args, types.Int)
		}
		return mode.bind(r, args), nil
	}
}

func bindDirected(mode rounding, whole func(float64) float64) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(1, 2); err != nil {
			return nil, err
		}
		if len(r.Args) == 2 {
			if r.Args[1].Value == nil || r.kindOf(1) != types.IntKind {
				return nil, sqlerr.NonFoldableScale.New("The scale of `%s` must be a constant INT.", r.Name)
			}
			t, err := r.Coerce(0, Parameter{{Kind: types.DecimalKind}})
			if err != nil {
				return nil, err
			}
			return mode.bind(r, []types.Type{t, types.Int}), nil
		}
		s := returns(types.Long).orNull()
		switch t := r.Args[0].Type; {
		case t.Integral():
			return s.bindOn(r, sameValues.run, types.Long), nil
		case t.Kind == types.DecimalKind && t.Scale == 0:
			return returns(t).orNull().bindOn(r, sameValues.run, t), nil
		case t.Kind == types.DecimalKind:
			return mode.bind(r, []types.Type{t}), nil
		}
		t, err := r.Coerce(0, DoubleParam)
		return s.bindOn(r, func(r *runner) {
			r.unary(func(_ *runner, x float64) int64 { return saturate(whole(x), math.MaxInt64) })
		}, t), err
	}
}

func (mode rounding) bind(r *Request, args []types.Type) *Scalar {
	t, digits := args[0], r.keptDigits()
	s := returns(t).orNull()
	switch {
	case t.Floating():
		return s.bindOn(r, func(r *runner) {
			rounded := r.spare[float64](1, r.Rows)
			for i, x := range r.operand[float64](0).values {
				rounded[i] = mode.roundDouble(x, digits)
			}
			convertTo(r.Out, rounded)
		}, args...)
	case t.Integral() && digits >= 0:
		return s.bindOn(r, sameValues.run, args...)
	case t.Integral():
		s.fails = r.Settings.ANSI
		return s.bindOn(r, func(r *runner) {
			r.unary(func(r *runner, x int64) int64 {
				rounded, _ := decimal.Rescale(mode.drop(decimal.From64(x), -digits), digits, 0)
				value, largest := int64(rounded.Lo), largestOf(t)
				if r.settings.ANSI && (!rounded.Fits64() || value > largest || value < ^largest) {
					return r.fail[int64](sqlerr.ArithmeticOverflow, "%d, rounded, does not fit in %s.", x, t.SQL())
				}
				return value
			})
		}, args...)
	}
	digits = min(digits, t.Scale)
	scale := max(digits, 0)
	precision := max(t.Precision-t.Scale+1+scale, 1-digits)
	s.result, s.fails = types.Decimal(min(precision, decimal.MaxPrecision), scale), precision > decimal.MaxPrecision
	if digits >= 0 && t.Layout() == types.Int64Layout && s.result.Layout() == types.Int64Layout {
		return s.bindOn(r, func(r *runner) { mode.divide(r.Out.Values[int64](), r.operand[int64](0).values, to10(t.Scale-digits)) }, args...)
	}
	return s.bindOn(r, func(r *runner) {
		r.unary(func(r *runner, x decimal.Int128) decimal.Int128 {
			rounded, fits := decimal.Rescale(mode.drop(x, t.Scale-digits), digits, scale)
			if !fits {
				return r.fail[decimal.Int128](sqlerr.RoundedOutOfRange, "%s, rounded, does not fit in %s.", r.shown(0), r.Out.Type.SQL())
			}
			return rounded
		})
	}, args...)
}

// divide is drop for a column of short decimals, by a power of ten.
func (mode rounding) divide(out, values []int64, unit int64) {
	// Added to a magnitude, this makes truncating it round. Each sign has its own.
	nudge := [...][2]int64{halfUp: {unit / 2, unit / 2}, halfEven: {unit / 2, unit / 2}, towardsFloor: {0, unit - 1}, towardsCeiling: {unit - 1, 0}}[mode]
	for i, x := range values {
		sign := x >> 63
		size := uint64((x ^ sign) - sign + nudge[sign&1])
		kept := size / uint64(unit)
		if mode == halfEven && unit > 1 && kept*uint64(unit) == size {
			kept &^= 1
		}
		out[i] = (int64(kept) ^ sign) - sign
	}
}

// drop returns x without its last digits.
func (mode rounding) drop(x decimal.Int128, digits int) decimal.Int128 {
	kept, dropped, pastHalf := decimal.Int128{}, x, -1
	switch {
	case digits <= types.MaxShortPrecision && x.Fits64():
		unit := to10(digits)
		kept, dropped = decimal.From64(int64(x.Lo)/unit), decimal.From64(int64(x.Lo)%unit)
	case digits <= decimal.MaxPrecision:
		kept, dropped, _ = decimal.DivideWhole(x, digits, decimal.From64(1), 0)
	}
	if dropped == (decimal.Int128{}) {
		return kept
	}
	if size := dropped.Abs(); digits <= decimal.MaxPrecision {
		pastHalf = size.Compare(decimal.Pow10[digits].Sub(size))
	}
	var away bool
	switch mode {
	case halfUp:
		away = pastHalf >= 0
	case halfEven:
		away = pastHalf+int(kept.Lo&1) > 0
	default:
		away = x.Hi < 0 == (mode == towardsFloor)
	}
	return kept.Add(decimal.From64(int64(vector.Bit(away)) * (x.Hi>>63 | 1)))
}

// roundDouble rounds the digits that x prints as, which only matters next to a half.
func (mode rounding) roundDouble(x float64, digits int) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	if digits >= 0 && digits <= types.MaxShortPrecision {
		unit := float64(to10(digits))
		scaled := float64(x * unit)
		if nearest := math.RoundToEven(scaled); math.Abs(scaled) < 1e13 && math.Abs(scaled-nearest) < 0.49 {
			return nearest/unit + 0 // never a negative zero
		}
	}
	var buffer [48]byte
	mantissa, exponent, _ := bytes.Cut(text.AppendDouble(buffer[:0], math.Abs(x)), []byte("E"))
	var unscaled, power int64
	if len(exponent) > 0 {
		power, _ = text.ParseInt(exponent)
	}
	scale := len(mantissa) - 1 - bytes.IndexByte(mantissa, '.') - int(power)
	for _, c := range mantissa {
		if c != '.' {
			unscaled = unscaled*10 + int64(c-'0')
		}
	}
	if scale <= digits {
		return x + 0
	}
	printed := strconv.AppendUint(buffer[:0], mode.drop(decimal.From64(unscaled), scale-digits).Lo, 10)
	rounded, _ := text.ParseDouble(strconv.AppendInt(append(printed, 'e'), int64(-digits), 10))
	return math.Copysign(rounded, x) + 0
}

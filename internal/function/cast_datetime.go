package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// datetime casts to or from a date or timestamp.
func (c caster) datetime() conversion {
	switch from, to := c.from, c.to; {
	case from.Kind == types.DateKind && isDatetime(to):
		return c.failing(partial(midnightOf))
	case isDatetime(from) && to.Kind == types.DateKind:
		return conversion{run: func(r *runner) {
			days := r.Out.Values[int32]()
			for i, local := range r.wallClock(0) {
				days[i] = int32(civil.FloorDiv(local, civil.Day))
			}
		}}
	case from.Kind == types.TimestampKind && to.Kind == types.TimestampNTZKind:
		return conversion{run: func(r *runner) { copy(r.Out.Values[int64](), r.wallClock(0)) }}
	case from.Kind == types.TimestampNTZKind && to.Kind == types.TimestampKind:
		return total(func(r *runner, local int64) int64 { return r.zone.Instant(local) })
	case from.Kind == types.TimestampKind:
		return c.fromTimestamp()
	case to.Kind == types.TimestampKind:
		return c.toTimestamp()
	case from.Kind == types.DateKind && !c.ansi && (to.Numeric() || to.Kind == types.BooleanKind):
		return alwaysNull
	}
	return conversion{}
}

// wallClock returns a flat timestamp argument, of either kind, in local time.
func (r *runner) wallClock(arg int) []int64 {
	v := r.Args[arg]
	instants := v.Values[int64]()
	if v.Type.Kind == types.TimestampNTZKind || r.zone.Fixed() && r.zone.Offset(0) == 0 {
		return instants
	}
	locals := r.spare[int64](arg, len(instants))
	if v.Nulls() == nil {
		r.zone.ToLocal(locals, instants)
		return locals
	}
	for i, null := range v.Nulls() {
		if !null {
			locals[i] = r.zone.Local(instants[i])
		}
	}
	return locals
}

// timestampAt returns a wall-clock time as a value of the result's kind of timestamp.
func (r *runner) timestampAt(days int32, clock int64) (int64, bool) {
	if r.Out.Type.Kind == types.TimestampNTZKind {
		return civil.Join(days, clock)
	}
	return r.zone.Join(days, clock)
}

func midnightOf(r *runner, days int32) int64 {
	midnight, ok := r.timestampAt(days, 0)
	if !ok {
		return r.tooLarge[int64](sqlerr.ArithmeticOverflow)
	}
	return midnight
}

func (c caster) fromTimestamp() conversion {
	seconds := func(_ *runner, micros int64) float64 { return float64(micros) / civil.Second }
	switch to := c.to; {
	case to.Kind == types.BooleanKind && !c.ansi:
		return total(func(_ *runner, micros int64) bool { return micros != 0 })
	case to.Integral():
		how := total(func(r *runner, micros int64) int64 { return fitInteger(r, civil.FloorDiv(micros, civil.Second)) })
		how.rejects = to.Kind != types.LongKind
		return how
	case to.Floating():
		return total(seconds)
	case to.Kind == types.DecimalKind:
		return partial(func(r *runner, micros int64) decimal.Int128 { return doubleToDecimal(r, seconds(r, micros)) })
	}
	return conversion{}
}

// fromTime casts a time of day to its seconds.
func (c caster) fromTime() conversion {
	const nanosecondDigits = 9
	switch {
	case c.to.Integral():
		return partial(func(r *runner, x int64) int64 { return fitInteger(r, x/to10(nanosecondDigits)) })
	case c.to.Kind == types.DecimalKind:
		return partial(func(r *runner, x decimal.Int128) decimal.Int128 { return rescaleTo(r, x, nanosecondDigits) })
	}
	return conversion{}
}

func (c caster) toTimestamp() conversion {
	switch from := c.from; {
	case from.Kind == types.BooleanKind && !c.ansi:
		return conversion{run: convertMachine}
	case from.Integral():
		return total(func(_ *runner, seconds int64) int64 {
			micros := decimal.Mul64(seconds, civil.Second)
			if !micros.Fits64() {
				return math.MaxInt64 ^ seconds>>63
			}
			return int64(micros.Lo)
		})
	case from.Floating():
		return partial(func(r *runner, seconds float64) int64 {
			switch {
			case math.IsNaN(seconds) || math.IsInf(seconds, 0):
				return r.invalid[int64](sqlerr.CastInvalidDateTime)
			case c.ansi:
				return fitDouble(r, seconds*civil.Second, math.MaxInt64)
			}
			return saturate(seconds*civil.Second, math.MaxInt64)
		})
	case from.Kind == types.DecimalKind:
		return total(func(_ *runner, seconds decimal.Int128) int64 {
			if from.Scale < 6 {
				return int64(seconds.Lo) * to10(6-from.Scale)
			}
			return int64(wholePart(seconds, from.Scale-6).Lo)
		})
	}
	return conversion{}
}

// interval casts to or from a year-month or day-time interval. A number counts
// the interval's finest unit.
func (c caster) interval() conversion {
	from, to := c.from, c.to
	fromUnit, toUnit := text.UnitSize(from.To), text.UnitSize(to.To)
	switch {
	case from.Kind == to.Kind && (to.To >= from.To):
		return sameValues
	case from.Kind == to.Kind:
		return total(func(_ *runner, x int64) int64 { return x - x%toUnit })
	case to.Integral():
		return c.failing(partial(func(r *runner, x int64) int64 { return fitInteger(r, x/fromUnit) }))
	case to.Kind == types.DecimalKind:
		scale := 6 * vector.Bit(from.To == types.Second)
		fromUnit /= to10(scale)
		return c.failing(partial(func(r *runner, x int64) decimal.Int128 { return rescaleTo(r, decimal.From64(x/fromUnit), scale) }))
	case from.Integral() || from.Kind == types.DecimalKind:
		return c.failing(partial(func(r *runner, x decimal.Int128) int64 {
			x, ok := decimal.MultiplyRounded(x, decimal.From64(toUnit), from.Scale)
			return fitWide(r, x, ok)
		}))
	}
	return conversion{}
}

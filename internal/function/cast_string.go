package function

import (
	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func (c caster) toString() conversion {
	if c.from.Integral() {
		return total(func(r *runner, x int64) string { return r.built(text.AppendInt(r.scratch(), x)) })
	}
	return conversion{run: func(r *runner) {
		printer := text.Printer{Zone: r.zone, Scientific: !c.ansi, Bracketed: c.settings.BracketedNestedStrings}
		r.produce(func(row int) string { return r.built(printer.Append(r.scratch(), r.Args[0], row)) })
	}}
}

// parsing makes a conversion of a parser.
func parsing[R any](class *sqlerr.Class, parse func([]byte) (R, bool)) conversion {
	return partial(func(r *runner, s string) R {
		value, ok := parse(bytesOf(s))
		if !ok {
			return r.invalid[R](class)
		}
		return value
	})
}

func (c caster) fromString() conversion {
	switch to := c.to; to.Kind {
	case types.BooleanKind:
		return parsing(sqlerr.CastInvalidBoolean, text.ParseBool)
	case types.ByteKind, types.ShortKind, types.IntKind, types.LongKind:
		parse, largest := text.ParseIntTruncating, largestOf(to)
		if c.ansi {
			parse = text.ParseInt
		}
		return parsing(sqlerr.CastInvalidNumber, func(b []byte) (int64, bool) {
			x, ok := parse(b)
			return x, ok && x <= largest && x >= ^largest
		})
	case types.FloatKind:
		return parsing(sqlerr.CastInvalidNumber, text.ParseFloat)
	case types.DoubleKind:
		return parsing(sqlerr.CastInvalidNumber, text.ParseDouble)
	case types.DecimalKind:
		return partial(stringToDecimal)
	case types.DateKind:
		return parsing(sqlerr.CastInvalidDateTime, text.ParseDate)
	case types.TimestampNTZKind:
		return parsing(sqlerr.CastInvalidDateTime, text.ParseTimestampNTZ)
	case types.TimestampKind:
		return partial(func(r *runner, s string) int64 {
			instant, ok := text.ParseTimestamp(bytesOf(s), r.zone)
			if !ok {
				return r.invalid[int64](sqlerr.CastInvalidDateTime)
			}
			return instant
		})
	case types.YearMonthKind, types.DayTimeKind:
		return c.failing(partial(stringToInterval))
	case types.CalendarKind:
		return conversion{nulls: true, run: total(stringToCalendarInterval).run}
	default:
		return conversion{}
	}
}

func stringToDecimal(r *runner, s string) decimal.Int128 {
	switch x, outcome := text.ParseDecimal(bytesOf(s), r.Out.Type.Precision, r.Out.Type.Scale); outcome {
	case text.Valid:
		return x
	case text.TooLarge:
		return r.tooLarge[decimal.Int128](sqlerr.NumericValueOutOfRange)
	case text.TooManyDigits:
		return r.tooLarge[decimal.Int128](sqlerr.CastTooManyDigits)
	default:
		return r.invalid[decimal.Int128](sqlerr.CastInvalidNumber)
	}
}

func stringToInterval(r *runner, s string) int64 {
	switch x, outcome := text.ParseInterval(bytesOf(s), r.Out.Type); outcome {
	case text.Valid:
		return x
	case text.Malformed:
		if r.Out.Type.Kind == types.DayTimeKind {
			return r.invalid[int64](sqlerr.CastInvalidDayTime)
		}
		return r.invalid[int64](sqlerr.CastInvalidInterval)
	default:
		return r.tooLarge[int64](sqlerr.CastIntervalRange)
	}
}

func stringToCalendarInterval(r *runner, s string) types.CalendarInterval {
	x, outcome := text.ParseCalendarInterval(bytesOf(s))
	if outcome != text.Valid {
		return r.null[types.CalendarInterval]()
	}
	return x
}

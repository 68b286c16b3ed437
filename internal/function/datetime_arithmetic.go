package function

import (
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

func init() {
	addingDays := returns(types.Date, DateParam, IntParam).resolving(func(r *Request, _ *Scalar) error {
		if kind := r.kindOf(1); kind >= types.LongKind && kind <= types.DoubleKind {
			return r.WrongType(1, "INT, SMALLINT or TINYINT")
		}
		if r.kindOf(1) != types.StringKind || r.Settings.ANSI {
			return nil
		}
		if !r.Args[1].Constant {
			return r.WrongType(1, "INT, SMALLINT or TINYINT")
		}
		if days, given := r.constantString(1); given {
			if x, ok := text.ParseInt(bytesOf(days)); !ok || x != int64(int32(x)) {
				return sqlerr.DaysNotAnInteger.New("The days of `%s` must be an integer, not '%s'.", r.Name, days)
			}
		}
		return nil
	})
	define("date_add dateadd", "Returns the date that is some days later.",
		addingDays.binary(func(_ *runner, date, days int32) int32 { return date + days }), Example{"date_add('2016-07-30', 2)", "2016-08-01"})
	define("date_sub", "Returns the date that is some days earlier.",
		addingDays.binary(func(_ *runner, date, days int32) int32 { return date - days }), Example{"date_sub('2016-07-30', 1)", "2016-07-29"})
	define("datediff date_diff", "Returns the days from the second date to the first.",
		returns(types.Int, DateParam, DateParam).binary(func(_ *runner, end, start int32) int32 { return end - start }),
		Example{"datediff('2009-07-31', '2009-07-30')", "1"})
	define("add_months", "Returns the date that is some months later, or that month's last day if it is too short.",
		returns(types.Date, DateParam, IntParam).orError().binary(func(r *runner, date, months int32) int32 {
			later, ok := civil.AddMonths(date, months)
			if !ok {
				return r.fail[int32](sqlerr.ArithmeticOverflow, "Adding %d months takes a date out of range.", months)
			}
			return later
		}), Example{"add_months('2016-08-31', 1)", "2016-09-30"})
	define("last_day", "Returns the last day of a date's month.",
		returns(types.Date, DateParam).unary(func(_ *runner, date int32) int32 {
			year, month, day := civil.Date(date)
			return date + int32(civil.MonthLength(year, month)-day)
		}), Example{"last_day('2024-02-12')", "2024-02-29"})
	define("next_day", "Returns the first later date that falls on the named day of the week.",
		returns(types.Date, DateParam, StringParam).orRejects().binary(nextDay), Example{"next_day('2015-01-14', 'TU')", "2015-01-20"})
	define("months_between", "Returns the months from the second timestamp to the first, taking 31 days as one, to 8 digits unless told otherwise.",
		returns(types.Double, TimestampParam, TimestampParam, BooleanParam).optional(true).ternary(monthsBetween),
		Example{"months_between('1997-02-28 10:30:00', '1996-10-30')", "3.94959677"})
	define("trunc", "Returns the first day of a date's year, quarter, month or week, and NULL for another unit.",
		returns(types.Date, DateParam, StringParam).orNull().binary(func(r *runner, date int32, name string) int32 {
			unit := r.unitNamed(name, truncationUnits)
			if unit.months == 0 && unit.days < 7 {
				return r.null[int32]()
			}
			return unit.firstDay(date)
		}), Example{"trunc('2019-08-04', 'week')", "2019-07-29"}, Example{"trunc('2019-08-04', 'quarter')", "2019-07-01"})
	define("date_trunc", "Returns the start of the unit, from a microsecond to a year, that a timestamp lies in.",
		returns(types.Timestamp, StringParam, TimestampParam).orNull().binary(truncateTimestamp),
		Example{"date_trunc('HOUR', '2015-03-05T09:32:05.359')", "2015-03-05 09:00:00"})
	define("timestampadd", "Adds a number of units to a timestamp.",
		returnsOf(func(args []types.Type) types.Type { return args[2] }, StringParam, LongParam, AnyTimestampParam).orError().ternary(timestampAdd),
		Example{"timestampadd(MONTH, 1, TIMESTAMP '2022-01-31 08:00:00')", "2022-02-28 08:00:00"})
	define("timestampdiff", "Returns the whole units from the first timestamp to the second.",
		returns(types.Long, StringParam, TimestampParam, TimestampParam).orError().ternary(timestampDiff),
		Example{"timestampdiff(MONTH, TIMESTAMP '2022-01-31 08:00:00', TIMESTAMP '2022-03-31 07:00:00')", "1"})
}

func nextDay(r *runner, date int32, name string) int32 {
	for weekday, full := range text.DayNames {
		if (len(name) == 2 || len(name) == 3 || len(name) == len(full)) && strings.EqualFold(name, full[:len(name)]) {
			return date + 1 + int32((weekday+6-civil.Weekday(date))%7)
		}
	}
	return r.reject[int32](sqlerr.IllegalDayOfWeek, "'%s' is not a day of the week.", name)
}

func monthsBetween(r *runner, end, start int64, round bool) float64 {
	place := func(instant int64) (months, day int, last bool, seconds int64) {
		date, _ := r.zone.Split(instant)
		year, month, day := civil.Date(date)
		midnight, _ := r.zone.Join(date, 0)
		return year*12 + month, day, day == civil.MonthLength(year, month), (instant - midnight) / civil.Second
	}
	endMonths, endDay, endIsLast, endSeconds := place(end)
	startMonths, startDay, startIsLast, startSeconds := place(start)
	months := float64(endMonths - startMonths)
	if endDay == startDay || endIsLast && startIsLast {
		return months
	}
	months += float64(int64(endDay-startDay)*86400+endSeconds-startSeconds) / (31 * 86400)
	if round {
		return math.Floor(float64(months*1e8)+0.5) / 1e8
	}
	return months
}

// timeUnit has one field set, or none if its name was not known.
type timeUnit struct{ months, days, micros int64 }

var (
	countingUnits = map[string]timeUnit{
		"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1}, "WEEK": {days: 7}, "DAY": {days: 1}, "DAYOFYEAR": {days: 1},
		"HOUR": {micros: civil.Hour}, "MINUTE": {micros: civil.Minute}, "SECOND": {micros: civil.Second},
		"MILLISECOND": {micros: civil.Millisecond}, "MICROSECOND": {micros: 1},
	}
	truncationUnits = map[string]string{"YYYY": "YEAR", "YY": "YEAR", "MM": "MONTH", "MON": "MONTH", "DD": "DAY", "DAYOFYEAR": ""}
)

// memo keeps what was made from a string argument, which is nearly always the same in every row.
type memo[T any] struct {
	filled bool
	source string
	value  T
	err    error
}

func (m *memo[T]) get(source string, derive func(string) (T, error)) (T, error) {
	if !m.filled || m.source != source {
		m.filled, m.source = true, strings.Clone(source)
		m.value, m.err = derive(m.source)
	}
	return m.value, m.err
}

func (r *runner) unitNamed(name string, synonyms map[string]string) timeUnit {
	unit, _ := r.state[memo[timeUnit]]().get(name, func(name string) (timeUnit, error) {
		name = strings.ToUpper(name)
		if usual, ok := synonyms[name]; ok {
			name = usual
		}
		return countingUnits[name], nil
	})
	return unit
}

// firstDay returns the start of the week, or run of months, that holds a date.
func (u timeUnit) firstDay(date int32) int32 {
	if u.months == 0 {
		return date - int32(civil.Weekday(date))
	}
	year, month, _ := civil.Date(date)
	return int32(civil.Days(year, month-(month-1)%int(u.months), 1))
}

func truncateTimestamp(r *runner, name string, instant int64) int64 {
	unit := r.unitNamed(name, truncationUnits)
	switch {
	case unit == timeUnit{}:
		return r.null[int64]()
	case unit.months > 0 || unit.days > 1:
		date, _ := r.zone.Split(instant)
		return r.zone.Instant(int64(unit.firstDay(date)) * civil.Day)
	}
	offset := r.zone.Offset(instant)
	local := instant + offset
	return r.zone.InstantNear(local-civil.FloorMod(local, unit.micros+unit.days*civil.Day), offset)
}

func unknownUnit(r *runner, name string) int64 {
	return r.fail[int64](sqlerr.InvalidParameter, "'%s' is not a unit of time.", name)
}

func timestampAdd(r *runner, name string, count, instant int64) int64 {
	unit := r.unitNamed(name, nil)
	if unit == (timeUnit{}) {
		return unknownUnit(r, name)
	}
	offset := int64(0)
	if r.Out.Type.Kind == types.TimestampKind {
		offset = r.zone.Offset(instant)
	}
	// Days and months move the wall clock, while shorter units pass in real time.
	amount := decimal.Mul64(count, unit.months+unit.days+unit.micros)
	steps, micros := int64(amount.Lo), int64(0)
	if unit.micros > 0 {
		steps, micros = 0, steps
	}
	date, clock := civil.Split(instant + offset)
	moved, ok := date+int32(steps), int64(date+int32(steps)) == int64(date)+steps
	if unit.months > 0 {
		moved, ok = civil.AddMonths(date, int32(steps))
	}
	result, fits := civil.Join(moved, clock)
	if r.Out.Type.Kind == types.TimestampKind {
		result = r.zone.InstantNear(result, offset)
	}
	if sum := decimal.From64(result).Add(decimal.From64(micros)); ok && fits && sum.Fits64() && amount.Fits64() && steps == int64(int32(steps)) {
		return result + micros
	}
	return r.fail[int64](sqlerr.DatetimeOutOfRange, "Adding %d of the unit %s to %s overflows.", count, name, r.shown(2))
}

func timestampDiff(r *runner, name string, start, end int64) int64 {
	unit := r.unitNamed(name, nil)
	start, end = r.zone.Local(start), r.zone.Local(end)
	switch {
	case unit == timeUnit{}:
		return unknownUnit(r, name)
	case unit.months == 0:
		return (end - start) / (unit.micros + unit.days*civil.Day)
	}
	from, fromClock := civil.Split(start)
	to, toClock := civil.Split(end)
	to += int32(vector.Bit(to < from && toClock > fromClock) - vector.Bit(to > from && toClock < fromClock))
	rank := func(date int32) int64 {
		year, month, day := civil.Date(date)
		return int64((year*12+month)*32 + day)
	}
	return (rank(to) - rank(from)) / 32 / unit.months
}

package function

import (
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

func init() {
	defineClockReadings()
	defineEpochConversions()
	defineZoneConversions()
	defineConstructors()
}

// constantOf binds a function without arguments.
func constantOf(t types.Type, value vector.Value) binder {
	return returns(t).rows(func(r *runner, row int) { r.Out.Set(row, value) })
}

func defineClockReadings() {
	reading := func(t types.Type, of func(now int64, zone *civil.Zone) vector.Value) binder {
		return func(r *Request) (*Scalar, error) {
			return constantOf(t, of(r.Settings.Now.UnixMicro(), civil.NewZone(r.Settings.TimeZone)))(r)
		}
	}
	define("current_timestamp now", "Returns the time at which the query began.",
		reading(types.Timestamp, func(now int64, _ *civil.Zone) vector.Value { return now }), Example{"now() = current_timestamp()", "true"})
	define("localtimestamp", "Returns the wall-clock time at which the query began.",
		reading(types.TimestampNTZ, func(now int64, zone *civil.Zone) vector.Value { return zone.Local(now) }),
		Example{"localtimestamp() = CAST(now() AS TIMESTAMP_NTZ)", "true"})
	define("current_date curdate", "Returns the date on which the query began.",
		reading(types.Date, func(now int64, zone *civil.Zone) vector.Value { date, _ := zone.Split(now); return date }),
		Example{"current_date() = date(now())", "true"})
	define("current_time", "Returns the time of day at which the query began.", bindCurrentTime,
		Example{"typeof(current_time())", "time(6)"})
	define("current_timezone", "Returns the session's time zone.",
		reading(types.String, func(_ int64, zone *civil.Zone) vector.Value { return zone.Location().String() }), Example{"current_timezone()", "UTC"})
}

func bindCurrentTime(r *Request) (*Scalar, error) {
	if len(r.Args) > 0 {
		return nil, errTimeType
	}
	_, clock := civil.NewZone(r.Settings.TimeZone).Split(r.Settings.Now.UnixMicro())
	return constantOf(types.Time, clock*1000)(r)
}

// exactly refuses the implicit casts of an argument, except that of NULL.
func exactly(arg int, wanted string, accepts func(types.Type) bool) func(*Request, *Scalar) error {
	return func(r *Request, _ *Scalar) error {
		if r.kindOf(arg) != types.NullKind && !accepts(r.Args[arg].Type) {
			return r.WrongType(arg, wanted)
		}
		return nil
	}
}

func defineEpochConversions() {
	for _, unit := range []struct {
		name, example string
		size          int64
	}{{"seconds", "2", civil.Second}, {"millis", "2000", civil.Millisecond}, {"micros", "2000000", 1}} {
		define("unix_"+unit.name, "Returns the whole "+unit.name+" since 1970 of a timestamp.",
			returns(types.Long, TimestampParam).withoutCasts().unary(func(_ *runner, x int64) int64 { return civil.FloorDiv(x, unit.size) }),
			Example{"unix_" + unit.name + "(TIMESTAMP '1970-01-01 00:00:02Z')", unit.example})
		bind := returns(types.Timestamp, LongParam).resolving(exactly(0, "an integer", types.Type.Integral)).orError().
			unary(func(r *runner, x int64) int64 { return r.checkedMicros(decimal.Mul64(x, unit.size), true) })
		if unit.size == civil.Second {
			bind = bindTimestampSeconds
		}
		define("timestamp_"+unit.name, "Returns the timestamp that is some "+unit.name+" after 1970.", bind,
			Example{"timestamp_" + unit.name + "(" + unit.example + ")", "1970-01-01 00:00:02"})
	}
	define("unix_date", "Returns the days since 1970 of a date.",
		returns(types.Int, DateParam).withoutCasts().batch(sameValues.run),
		Example{"unix_date(DATE '1970-01-02')", "1"})
	define("date_from_unix_date", "Returns the date that is some days after 1970-01-01.",
		returns(types.Date, IntParam).batch(sameValues.run), Example{"date_from_unix_date(1)", "1970-01-02"})
}

func (r *runner) checkedMicros(x decimal.Int128, valid bool) int64 {
	if !valid || !x.Fits64() {
		return r.fail[int64](sqlerr.DatetimeOutOfRange, "%s is not a whole number of microseconds that a TIMESTAMP can hold.", r.shown(0))
	}
	return int64(x.Lo)
}

var bindTimestampSeconds = returns(types.Timestamp, NumericParam).resolving(exactly(0, "a number", types.Type.Numeric)).orError().orNull().
	batch(func(r *runner) {
		from := r.Args[0].Type
		if from.Floating() {
			r.unary(func(r *runner, seconds float64) int64 {
				if math.IsNaN(seconds) || math.IsInf(seconds, 0) {
					return r.null[int64]()
				}
				return saturate(seconds*civil.Second, math.MaxInt64)
			})
			return
		}
		r.unary(func(r *runner, seconds decimal.Int128) int64 {
			micros, ok := decimal.Rescale(seconds, from.Scale, 6)
			back, _ := decimal.Rescale(micros, 6, from.Scale)
			return r.checkedMicros(micros, ok && back == seconds)
		})
	})

// zoneNamed returns the zone of an id; slot tells apart the two that a function may take.
func (r *runner) zoneNamed(slot int, id string) *civil.Zone {
	zone, err := r.state[[2]memo[*civil.Zone]]()[slot].get(id, func(id string) (*civil.Zone, error) {
		location, ok := civil.LoadLocation(id)
		if !ok {
			return r.zone, sqlerr.InvalidTimeZone.New("'%s' is not a time zone. Give a region such as Europe/Paris, or an offset such as +01:00.", id)
		}
		return civil.NewZone(location), nil
	})
	if err != nil {
		r.raise[bool](err)
	}
	return zone
}

func defineZoneConversions() {
	shifting := returns(types.Timestamp, TimestampParam, StringParam).orError()
	define("from_utc_timestamp", "Shifts a timestamp by a zone's offset from UTC.",
		shifting.binary(func(r *runner, instant int64, id string) int64 { return r.zoneNamed(0, id).Local(instant) }),
		Example{"from_utc_timestamp('2016-08-31', 'Asia/Seoul')", "2016-08-31 09:00:00"})
	define("to_utc_timestamp", "Shifts a timestamp back by a zone's offset from UTC.",
		shifting.binary(func(r *runner, local int64, id string) int64 { return r.zoneNamed(0, id).Instant(local) }),
		Example{"to_utc_timestamp('2016-08-31', 'Asia/Seoul')", "2016-08-30 15:00:00"})
	define("convert_timezone", "Turns a wall-clock time in one zone, by default the session's, into that of another.", func(r *Request) (*Scalar, error) {
		if len(r.Args) == 2 {
			return returns(types.TimestampNTZ, StringParam, Parameter{types.TimestampNTZ}).orError().
				binary(func(r *runner, to string, local int64) int64 { return r.zoneNamed(1, to).Local(r.zone.Instant(local)) })(r)
		}
		return returns(types.TimestampNTZ, StringParam, StringParam, Parameter{types.TimestampNTZ}).orError().
			ternary(func(r *runner, from, to string, local int64) int64 {
				return r.zoneNamed(1, to).Local(r.zoneNamed(0, from).Instant(local))
			})(r)
	}, Example{"convert_timezone('Europe/Brussels', 'America/Los_Angeles', TIMESTAMP_NTZ '2021-12-06 00:00:00')", "2021-12-05 15:00:00"})
}

func defineConstructors() {
	define("make_date", "Makes a date of a year, month and day.",
		returns(types.Date, IntParam, IntParam, IntParam).orRejects().ternary(makeDate), Example{"make_date(2013, 7, 15)", "2013-07-15"})
	for _, prefix := range []string{"", "try_"} {
		try, ending := prefix != "", "."
		if try {
			ending = ", or NULL if they are out of range."
		}
		define(prefix+"make_timestamp", "Makes a TIMESTAMP of the fields from year to second, or of a date and perhaps a time, and then perhaps a zone"+ending,
			func(r *Request) (*Scalar, error) {
				if len(r.Args) <= 3 {
					return makingTimestamp(types.Timestamp, try, 1)(r)
				}
				return makingTimestamp(types.TimestampOf(r.Settings.WallClockTimestamps), try, 1)(r)
			},
			Example{prefix + "make_timestamp(2014, 12, 28, 6, 30, 45.887, 'CET')", "2014-12-28 05:30:45.887"},
			Example{prefix + "make_timestamp(DATE '2014-12-28', TIME '06:30:45')", "2014-12-28 06:30:45"})
		define(prefix+"make_timestamp_ltz", "Is "+prefix+"make_timestamp, whatever spark.sql.timestampType says.",
			makingTimestamp(types.Timestamp, try, 2), Example{prefix + "make_timestamp_ltz(2014, 12, 28, 6, 30, 45)", "2014-12-28 06:30:45"})
		define(prefix+"make_timestamp_ntz", "Makes a timestamp without a zone of the fields from year to second"+ending,
			makingTimestamp(types.TimestampNTZ, try, 2), Example{prefix + "make_timestamp_ntz(2019, 6, 30, 23, 59, 60)", "2019-07-01 00:00:00"})
		define(prefix+"make_interval", "Makes an interval of years, months, weeks, days, hours, minutes and seconds"+ending,
			returns(types.Calendar, IntParam, IntParam, IntParam, IntParam, IntParam, IntParam, intervalSecondsParam).
				optional(make([]vector.Value, 7)...).orRejects().trying(try).rows(makeCalendarInterval),
			Example{prefix + "make_interval(100, 11, 1, 1, 12, 30, 1.001)", "100 years 11 months 8 days 12 hours 30 minutes 1.001 seconds"})
	}
	define("make_ym_interval", "Makes an interval of years and months.",
		returns(types.YearMonth, IntParam, IntParam).optional(nil, nil).orError().rows(func(r *runner, row int) {
			r.setInterval(row, r.weighted(row, 0, 12, 1))
		}), Example{"make_ym_interval(1, 2)", "INTERVAL '1-2' YEAR TO MONTH"})
	define("make_dt_interval", "Makes an interval of days, hours, minutes and seconds.",
		returns(types.DayTime, IntParam, IntParam, IntParam, intervalSecondsParam).optional(nil, nil, nil, nil).orError().rows(func(r *runner, row int) {
			r.setInterval(row, r.weighted(row, 0, civil.Day, civil.Hour, civil.Minute, 1))
		}), Example{"make_dt_interval(1, 12, 30, 1.001)", "INTERVAL '1 12:30:01.001' DAY TO SECOND"})
}

var intervalSecondsParam = Parameter{types.Decimal(18, 6)}

func makeDate(r *runner, year, month, day int32) int32 {
	date, ok := civil.ValidDays(int(year), int(month), int(day))
	if !ok {
		return r.reject[int32](sqlerr.DatetimeFieldRange, "There is no date with year %d, month %d and day %d.", year, month, day)
	}
	return date
}

// makingTimestamp binds either form of call. The one that starts with a date has at least fewest arguments.
func makingTimestamp(result types.Type, try bool, fewest int) binder {
	return func(r *Request) (*Scalar, error) {
		s, body := returns(result, IntParam, IntParam, IntParam, IntParam, IntParam, Parameter{types.Decimal(16, 6)}), makeTimestamp
		if len(r.Args) >= fewest && len(r.Args) <= 3 {
			s, body = returns(result, DateParam, Parameter{types.Time}).optional(nil).withoutCasts(), joinDateAndTime
		}
		if !strings.HasSuffix(r.Name, "_ntz") {
			s.params, s.defaults, s.fails = append(s.params, StringParam), append(s.defaults, nil), true
		}
		return s.orRejects().trying(try).rows(body)(r)
	}
}

// timestampIn sets a row to a wall-clock time in the zone that the call may have as the given argument.
func (r *runner) timestampIn(zoneArg, row int, date int32, clock int64) (fits bool) {
	out, zone := r.Out.Values[int64](), r.zone
	if len(r.Args) > zoneArg {
		zone = r.zoneNamed(0, r.stringAt(zoneArg, row))
	}
	if out[row], fits = civil.Join(date, clock); r.Out.Type.Kind == types.TimestampKind {
		out[row], fits = zone.Join(date, clock)
	}
	return fits
}

func joinDateAndTime(r *runner, row int) {
	if !r.timestampIn(2, row, int32(r.intAt(0, row)), r.intOr(1, row, 0)/1000) {
		r.tooLarge[bool](sqlerr.ArithmeticOverflow)
	}
}

func makeTimestamp(r *runner, row int) {
	date := makeDate(r, int32(r.intAt(0, row)), int32(r.intAt(1, row)), int32(r.intAt(2, row)))
	hour, minute, micros := r.intAt(3, row), r.intAt(4, row), r.intAt(5, row)
	switch fits := r.timestampIn(6, row, date, hour*civil.Hour+minute*civil.Minute+micros); {
	case r.stopped:
	case micros > civil.Minute && micros < civil.Minute+civil.Second:
		r.reject[bool](sqlerr.InvalidSecondOfLeap, "Second 60 cannot have a fraction.")
	case uint64(hour) > 23 || uint64(minute) > 59 || uint64(micros) > civil.Minute || !fits:
		r.reject[bool](sqlerr.DatetimeFieldRange, "There is no timestamp with hour %d, minute %d and second %s on that date.", hour, minute, r.shown(5))
	}
}

// weighted sums the arguments from first on, as far as the call has them, each times its weight.
func (r *runner) weighted(row, first int, weights ...int64) (sum decimal.Int128) {
	for i, weight := range weights {
		if first+i < len(r.Args) {
			sum = sum.Add(decimal.Mul64(r.intAt(first+i, row), weight))
		}
	}
	return sum
}

func fits32(x decimal.Int128) bool { return x == decimal.From64(int64(int32(x.Lo))) }

func (r *runner) setInterval(row int, x decimal.Int128) {
	switch {
	case r.Out.Type.Kind == types.YearMonthKind && fits32(x):
		r.Out.Values[int32]()[row] = int32(x.Lo)
	case r.Out.Type.Kind == types.DayTimeKind && x.Fits64():
		r.Out.Values[int64]()[row] = int64(x.Lo)
	default:
		r.fail[bool](sqlerr.IntervalOutOfRange, "The interval does not fit %s.", r.Out.Type.SQL())
	}
}

func makeCalendarInterval(r *runner, row int) {
	months, days, micros := r.weighted(row, 0, 12, 1), r.weighted(row, 2, 7, 1), r.weighted(row, 4, civil.Hour, civil.Minute, 1)
	if !fits32(months) || !fits32(days) || !micros.Fits64() {
		r.reject[bool](sqlerr.ArithmeticOverflow, "The interval is too long. Use `try_make_interval` to get NULL instead.")
	}
	r.Out.Values[types.CalendarInterval]()[row] = types.CalendarInterval{Months: int32(months.Lo), Days: int32(days.Lo), Microseconds: int64(micros.Lo)}
}

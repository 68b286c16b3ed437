package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// dateField is a field that extract knows, with the function of its own that it may have.
type dateField struct {
	spellings, functions string
	doc, example         string // the example is the field of 2021-01-03
	of                   func(days int32) int
}

var dateFields = []dateField{
	{"YEAR Y YEARS YR YRS", "year", "year", "2021", func(d int32) int { y, _, _ := civil.Date(d); return y }},
	{"QUARTER QTR", "quarter", "quarter, from 1 to 4,", "1", func(d int32) int { _, m, _ := civil.Date(d); return (m + 2) / 3 }},
	{"MONTH MON MONS MONTHS", "month", "month", "1", func(d int32) int { _, m, _ := civil.Date(d); return m }},
	{"DAY D DAYS", "day dayofmonth", "day of the month", "3", func(d int32) int { _, _, day := civil.Date(d); return day }},
	{"WEEK W WEEKS", "weekofyear", "ISO week", "53", func(d int32) int { _, w := civil.ISOWeek(d); return w }},
	{"DOY", "dayofyear", "day of the year", "3", civil.DayOfYear},
	{"DAYOFWEEK DOW", "dayofweek", "day of the week, with 1 for Sunday,", "1", func(d int32) int { return (civil.Weekday(d)+1)%7 + 1 }},
	{"", "weekday", "day of the week, with 0 for Monday,", "6", civil.Weekday},
	{spellings: "DAYOFWEEK_ISO DOW_ISO", of: func(d int32) int { return civil.Weekday(d) + 1 }},
	{spellings: "YEAROFWEEK", of: func(d int32) int { y, _ := civil.ISOWeek(d); return y }},
}

var unitSpellings = [...]string{
	types.Year: dateFields[0].spellings, types.Month: dateFields[2].spellings, types.Day: dateFields[3].spellings,
	types.Hour: "HOUR H HOURS HR HRS", types.Minute: "MINUTE M MIN MINS MINUTES", types.Second: "SECOND S SEC SECONDS SECS",
}

// unitCycles holds how many of a unit make the next larger one.
var unitCycles = [...]int64{types.Year: 1 << 62, types.Month: 12, types.Day: 1 << 62, types.Hour: 24, types.Minute: 60, types.Second: 60}

var secondsType = types.Decimal(8, 6)

func init() {
	for _, field := range dateFields {
		if field.functions != "" {
			define(field.functions, "Returns the "+field.doc+" of a date.", returns(types.Int, DateParam).batch(field.run),
				Example{strings.Fields(field.functions)[0] + "(DATE '2021-01-03')", field.example})
		}
	}
	for unit, want := range map[types.IntervalUnit]string{types.Hour: "12", types.Minute: "58", types.Second: "59"} {
		define(unit.String(), "Returns the "+unit.String()+" of a timestamp.",
			returns(types.Int, AnyTimestampParam).batch(clockField(unit)), Example{unit.String() + "('2009-07-30 12:58:59.7')", want})
	}
	define("extract date_part datepart", "Returns a field of a date, timestamp or interval.", bindExtract,
		Example{"extract(YEAR FROM DATE '2019-08-12')", "2019"},
		Example{"date_part('seconds', TIMESTAMP '2019-10-01 00:00:01.000001')", "1.000001"},
		Example{"date_part('hour', INTERVAL '5 04:03' DAY TO MINUTE)", "4"})
	define("dayname", "Returns the three-letter name of a date's day of the week.",
		returns(types.String, DateParam).unary(func(_ *runner, days int32) string { return text.DayNames[civil.Weekday(days)][:3] }),
		Example{"dayname(DATE '2008-02-20')", "Wed"})
	define("monthname", "Returns the three-letter name of a date's month.",
		returns(types.String, DateParam).unary(func(_ *runner, days int32) string {
			_, month, _ := civil.Date(days)
			return text.MonthNames[month-1][:3]
		}), Example{"monthname(DATE '2008-02-20')", "Feb"})
}

// The days from 1900 to 2079 have their fields looked up, which beats computing them.
const (
	firstTabledDay = -25567
	tabledDays     = 1 << 16
)

// run computes the field of the last argument.
func (f dateField) run(r *runner) {
	in, out := r.Args[len(r.Args)-1].Values[int32](), r.Out.Values[int32]()
	known := r.state[[]int16]() // one more than the field, or 0
	if *known == nil && len(in) >= 512 {
		*known = r.account.Zeroed[int16](tabledDays)
	}
	table := *known
	for i, days := range in {
		slot := uint(int(days) - firstTabledDay)
		if slot >= uint(len(table)) {
			out[i] = int32(f.of(days))
			continue
		}
		if table[slot] == 0 {
			table[slot] = int16(f.of(days)) + 1
		}
		out[i] = int32(table[slot]) - 1
	}
}

// clockField computes a field of the last argument. Seconds keep their fraction if the result is a decimal.
func clockField(unit types.IntervalUnit) func(*runner) {
	return func(r *runner) {
		locals := r.wallClock(len(r.Args) - 1)
		if r.Out.Type.Kind == types.DecimalKind {
			r.produce(func(i int) int64 { return civil.FloorMod(locals[i], civil.Minute) })
			return
		}
		out := r.Out.Values[int32]()
		for i, local := range locals {
			switch seconds := int32(civil.FloorMod(local, civil.Day) / civil.Second); unit {
			case types.Hour:
				out[i] = seconds / 3600
			case types.Minute:
				out[i] = seconds / 60 % 60
			default:
				out[i] = seconds % 60
			}
		}
	}
}

func spelledAs(spellings, name string) bool { return slices.Contains(strings.Fields(spellings), name) }

func bindExtract(r *Request) (*Scalar, error) {
	if err := r.CheckCount(2, 2); err != nil {
		return nil, err
	}
	if !r.Args[0].Constant || r.kindOf(0) != types.StringKind && r.kindOf(0) != types.NullKind {
		return nil, sqlerr.NonFoldableScale.New("The field of `%s` must be a constant string.", r.Name)
	}
	if r.Args[0].Value == nil {
		return returns(types.Double, AnyParam, AnyParam).orNull().batch(alwaysNull.run)(r)
	}
	name, _ := r.constantString(0)
	if s, body := extraction(strings.ToUpper(name), r.Args[1].Type); body != nil {
		s.takesConstant = true
		return s.batch(body)(r)
	}
	return nil, sqlerr.InvalidExtractField.New("A value of type %s has no field `%s`.", r.Args[1].Type.SQL(), name)
}

func extraction(name string, source types.Type) (signature, func(*runner)) {
	index := slices.IndexFunc(unitSpellings[:], func(spellings string) bool { return spelledAs(spellings, name) })
	unit, result := types.IntervalUnit(index), types.Int
	if unit == types.Second {
		result = secondsType
	}
	if isANSIInterval(source) || source.Kind == types.CalendarKind {
		if index < 0 || isANSIInterval(source) && (unit < source.From || unit > source.To) {
			return signature{}, nil
		}
		if unit == types.Month || unit == types.Hour || unit == types.Minute {
			result = types.Byte
		}
		return returns(result, StringParam, AnyParam), intervalField(unit)
	}
	for _, field := range dateFields {
		if spelledAs(field.spellings, name) {
			return returns(types.Int, StringParam, DateParam), field.run
		}
	}
	if index < 0 {
		return signature{}, nil
	}
	return returns(result, StringParam, AnyTimestampParam), clockField(unit)
}

func intervalField(unit types.IntervalUnit) func(*runner) {
	size := text.UnitSize(unit)
	of := func(x int64) int64 {
		if unit == types.Second {
			return x % civil.Minute
		}
		return x / size % unitCycles[unit]
	}
	return func(r *runner) {
		if r.Args[1].Type.Kind != types.CalendarKind {
			values := r.operand[int64](1)
			r.produce(func(i int) int64 { return of(values.at(i)) })
			return
		}
		values := r.operand[types.CalendarInterval](1)
		r.produce(func(i int) int64 {
			x := values.at(i)
			if unit <= types.Month {
				return of(int64(x.Months))
			}
			return of(x.Microseconds) + int64(x.Days)*int64(vector.Bit(unit == types.Day))
		})
	}
}

package text

import (
	"bytes"
	"math"
	"math/bits"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// intervalUnits holds, for each unit, its size in months or microseconds and
// the character that precedes it when it is not the first.
var intervalUnits = [...]struct {
	size      uint64
	separator byte
	keyword   string
}{
	types.Year: {12, 0, "YEAR"}, types.Month: {1, '-', "MONTH"},
	types.Day: {civil.Day, 0, "DAY"}, types.Hour: {civil.Hour, ' ', "HOUR"},
	types.Minute: {civil.Minute, ':', "MINUTE"}, types.Second: {civil.Second, ':', "SECOND"},
}

// UnitSize returns the months in a year or month, or the microseconds in a finer unit.
func UnitSize(unit types.IntervalUnit) int64 { return int64(intervalUnits[unit].size) }

// AppendInterval appends the months or microseconds of a year-month or
// day-time interval as its literal: INTERVAL '1 02:03' DAY TO MINUTE.
func AppendInterval(dst []byte, value int64, t types.Type) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(value)
	if value < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	for unit := t.From; unit <= t.To; unit++ {
		if unit != t.From {
			dst = append(dst, intervalUnits[unit].separator)
		}
		width := 1
		if unit > types.Day {
			width = 2
		}
		dst = appendPadded(dst, rest/intervalUnits[unit].size, width)
		rest %= intervalUnits[unit].size
	}
	if t.To == types.Second {
		dst = appendFraction(dst, rest)
	}
	dst = append(append(dst, "' "...), intervalUnits[t.From].keyword...)
	if t.To != t.From {
		dst = append(append(dst, " TO "...), intervalUnits[t.To].keyword...)
	}
	return dst
}

// ParseInterval returns the months or microseconds of an interval of type t,
// written as its literal or as what that has in quotes.
func ParseInterval(b []byte, t types.Type) (int64, Outcome) {
	b = Trim(b)
	flip := false
	if len(b) > 8 && isOneOf(b[:8], "interval") && blank(b[8]) {
		b, flip = cutSign(Trim(b[8:]))
		quoted, opened := bytes.CutPrefix(b, []byte("'"))
		body, units, closed := bytes.Cut(quoted, []byte("'"))
		if !opened || !closed || !strings.EqualFold("interval "+strings.Join(strings.Fields(Borrow(units)), " "), t.String()) {
			return 0, Malformed
		}
		b = body
	}
	b, negative := cutSign(b)
	s := scanner{rest: b}
	over, size := bits.Mul64(uint64(s.number(1, 18)), intervalUnits[t.From].size)
	over |= size >> 63 & (size >> 62) // so that adding the finer units cannot wrap
	for unit := t.From + 1; unit <= t.To; unit++ {
		s.expect(intervalUnits[unit].separator)
		part := uint64(s.number(1, 2)) * intervalUnits[unit].size
		if size += part; part >= intervalUnits[unit-1].size {
			over = 1
		}
	}
	if t.To == types.Second && s.accept('.') {
		micros, digits := s.fraction()
		size, s.failed = size+uint64(micros), s.failed || digits < 1 || digits > 9
	}
	limit, value := uint64(math.MaxInt64), int64(size)
	if t.Kind == types.YearMonthKind {
		limit = math.MaxInt32
	}
	if negative != flip {
		limit, value = limit+1, -value
	}
	switch {
	case s.failed || !s.done():
		return 0, Malformed
	case over != 0 || size > limit:
		return 0, TooLarge
	}
	return value, Valid
}

// AppendCalendarInterval appends an interval in words: 1 years 2 days 3.5 seconds.
func AppendCalendarInterval(dst []byte, x types.CalendarInterval) []byte {
	if x == (types.CalendarInterval{}) {
		return append(dst, "0 seconds"...)
	}
	counts := [...]int64{int64(x.Months / 12), int64(x.Months % 12), int64(x.Days),
		x.Microseconds / civil.Hour, x.Microseconds % civil.Hour / civil.Minute}
	for unit, count := range counts {
		if count != 0 {
			dst = append(append(append(AppendInt(dst, count), ' '), types.IntervalUnit(unit).String()...), "s "...)
		}
	}
	micros := x.Microseconds % civil.Minute
	if micros == 0 {
		return dst[:len(dst)-1]
	}
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	return append(appendFraction(AppendInt(dst, micros/civil.Second), uint64(micros%civil.Second)), " seconds"...)
}

var calendarUnits = map[string]struct{ months, days, micros int64 }{
	"year": {months: 12}, "month": {months: 1}, "week": {days: 7}, "day": {days: 1},
	"hour": {micros: civil.Hour}, "minute": {micros: civil.Minute}, "second": {micros: civil.Second},
	"millisecond": {micros: civil.Millisecond}, "microsecond": {micros: 1},
}

// ParseCalendarInterval accepts numbers with units, such as "interval 1 year -2.5 seconds".
func ParseCalendarInterval(b []byte) (x types.CalendarInterval, outcome Outcome) {
	words := bytes.Fields(bytes.ToLower(Trim(b)))
	if len(words) > 0 && string(words[0]) == "interval" {
		words = words[1:]
	}
	if len(words) == 0 {
		return x, Malformed
	}
	var months, days int64
	for ; len(words) > 0; words = words[2:] {
		number, negative := cutSign(words[0])
		if len(number) == 0 && len(words) > 1 {
			words = words[1:]
			number = words[0]
		}
		if len(words) < 2 {
			return x, Malformed
		}
		unit, known := calendarUnits[string(bytes.TrimSuffix(words[1], []byte("s")))]
		whole, fraction, pointed := bytes.Cut(number, []byte("."))
		s := scanner{rest: fraction}
		micros, digits := s.fraction()
		if !known || !s.done() || len(whole)+digits == 0 || digits > 9 || pointed && unit.micros != civil.Second ||
			len(bytes.TrimLeft(whole, "0123456789")) > 0 {
			return x, Malformed
		}
		count, fits := ParseInt(whole)
		if !fits && len(whole) > 0 || unit.micros == 0 && count > 1<<31 || unit.micros > 0 && count > (math.MaxInt64-micros)/unit.micros {
			return x, TooLarge
		}
		if negative {
			count, micros = -count, -micros
		}
		micros += count * unit.micros
		months, days = months+count*unit.months, days+count*unit.days
		sum := x.Microseconds + micros
		if months != int64(int32(months)) || days != int64(int32(days)) || (sum > x.Microseconds) != (micros > 0) {
			return x, TooLarge
		}
		x = types.CalendarInterval{Months: int32(months), Days: int32(days), Microseconds: sum}
	}
	return x, Valid
}

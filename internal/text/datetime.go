package text

import (
	"bytes"
	"time"

	"github.com/carbidesql/carbide/internal/text/civil"
)

// ParseDate accepts [+-]yyyy[-m[-d]]. After a whole date, a space or T and
// anything may follow.
func ParseDate(b []byte) (days int32, ok bool) {
	s := scanner{rest: Trim(b)}
	days, whole := s.date(7)
	return days, !s.failed && (s.done() || whole && (s.accept(' ') || s.accept('T')))
}

func (s *scanner) date(yearDigits int) (days int32, whole bool) {
	var negative bool
	s.rest, negative = cutSign(s.rest)
	year, month, day := s.number(4, yearDigits), 1, 1
	if negative {
		year = -year
	}
	if s.accept('-') {
		month = s.number(1, 2)
		if whole = s.accept('-'); whole {
			day = s.number(1, 2)
		}
	}
	days, ok := civil.ValidDays(year, month, day)
	s.failed = s.failed || !ok
	return days, whole
}

// Moment is a timestamp as it was written.
type Moment struct {
	Days     int32
	Clock    int64          // microseconds since midnight
	Zone     *time.Location // nil unless the text names one
	TimeOnly bool           // the text has no date, and Days is 0
	// legacy means that a time which the clocks skip is not valid, and that no zone has local mean time.
	legacy bool
}

// ParseMoment accepts a date, then perhaps a space or T and h[:m[:s[.fraction][zone]]],
// or such a time alone.
func ParseMoment(b []byte) (m Moment, ok bool) {
	s := scanner{rest: Trim(b)}
	m.TimeOnly = s.accept('T') || len(s.rest) > 2 && (s.rest[1] == ':' || s.rest[2] == ':')
	if !m.TimeOnly {
		var whole bool
		if m.Days, whole = s.date(6); !whole || !s.accept(' ') && !s.accept('T') {
			return m, !s.failed && s.done()
		}
	}
	hour, minute, second := s.number(1, 2), 0, 0
	if s.accept(':') {
		minute = s.number(1, 2)
		if s.accept(':') {
			second = s.number(1, 2)
			if s.accept('.') {
				m.Clock, _ = s.fraction()
			}
			if !s.done() && !s.failed {
				if m.Zone, ok = civil.LoadLocation(Borrow(Trim(s.rest))); ok {
					s.rest = nil
				}
			}
		}
	}
	m.Clock += int64(hour*3600+minute*60+second) * civil.Second
	return m, !s.failed && s.done() && hour < 24 && minute < 60 && second < 60
}

// Instant places the moment in its own zone, or else in the given one. A time
// alone is today's. It reports whether the result fits.
func (m Moment) Instant(zone *civil.Zone) (int64, bool) {
	session := zone
	if m.Zone != nil && m.Zone != zone.Location() {
		zone = civil.NewZone(m.Zone)
	}
	if m.TimeOnly {
		m.Days, _ = zone.Split(time.Now().UnixMicro())
	}
	instant, fits := zone.Join(m.Days, m.Clock)
	if m.legacy {
		_, clock := zone.Split(instant)
		if fits = fits && clock == m.Clock; zone != session {
			instant += int64(legacyOffset(instant, session))*civil.Second - session.Offset(instant)
		}
	}
	return instant, fits
}

// ParseTime accepts h:m[:s[.fraction]], perhaps with AM or PM, and returns the microseconds since midnight.
func ParseTime(b []byte) (int64, bool) {
	b = Trim(b)
	suffix := b[max(len(b)-2, 0):]
	halfDay := isOneOf(suffix, halfDayNames...)
	if halfDay {
		b = b[:len(b)-2]
	}
	m, ok := ParseMoment(b)
	if halfDay {
		ok = ok && m.Clock >= civil.Hour && m.Clock < 13*civil.Hour
		if m.Clock %= 12 * civil.Hour; isOneOf(suffix, "PM") {
			m.Clock += 12 * civil.Hour
		}
	}
	return m.Clock, ok && m.TimeOnly && m.Zone == nil
}

// ParseTimestamp returns the instant that ParseMoment reads.
func ParseTimestamp(b []byte, zone *civil.Zone) (int64, bool) {
	m, ok := ParseMoment(b)
	if !ok {
		return 0, false
	}
	return m.Instant(zone)
}

// ParseTimestampNTZ returns the wall-clock time that ParseMoment reads, ignoring a zone.
func ParseTimestampNTZ(b []byte) (int64, bool) {
	m, ok := ParseMoment(b)
	local, fits := civil.Join(m.Days, m.Clock)
	return local, ok && fits && !m.TimeOnly
}

// ParseSpecial accepts epoch, now, today, yesterday and tomorrow, which only
// literals may use. The moment is on the wall clock of now's location.
func ParseSpecial(b []byte, now time.Time) (Moment, bool) {
	days, clock := civil.NewZone(now.Location()).Split(now.UnixMicro())
	b, zone, zoned := bytes.Cut(Trim(b), []byte{' '})
	if zoned { // which is checked, and then makes no difference
		if _, ok := civil.LoadLocation(Borrow(Trim(zone))); !ok || isOneOf(b, "now") {
			return Moment{}, false
		}
	}
	switch {
	case isOneOf(b, "epoch"):
		return Moment{Zone: time.UTC}, true
	case isOneOf(b, "now"):
		return Moment{Days: days, Clock: clock}, true
	case isOneOf(b, "today"):
		return Moment{Days: days}, true
	case isOneOf(b, "yesterday"):
		return Moment{Days: days - 1}, true
	case isOneOf(b, "tomorrow"):
		return Moment{Days: days + 1}, true
	}
	return Moment{}, false
}

// AppendDate appends yyyy-mm-dd, with a sign if the year is negative or has more digits.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := civil.Date(days)
	switch {
	case year < 0:
		dst = appendPadded(append(dst, '-'), uint64(-year), 4)
	case year > 9999:
		dst = AppendInt(append(dst, '+'), int64(year))
	default:
		dst = appendTwo(appendTwo(dst, year/100), year%100)
	}
	return appendTwo(append(appendTwo(append(dst, '-'), month), '-'), day)
}

// AppendTimestamp appends an instant as the zone's wall clock shows it.
func AppendTimestamp(dst []byte, instant int64, zone *civil.Zone) []byte {
	days, clock := zone.Split(instant)
	return appendClock(append(AppendDate(dst, days), ' '), clock)
}

// AppendTimestampNTZ appends yyyy-mm-dd hh:mm:ss, and the fraction if there is one.
func AppendTimestampNTZ(dst []byte, local int64) []byte {
	days, clock := civil.Split(local)
	return appendClock(append(AppendDate(dst, days), ' '), clock)
}

func appendClock(dst []byte, clock int64) []byte {
	seconds := int(clock / civil.Second)
	dst = append(appendTwo(dst, seconds/3600), ':')
	dst = append(appendTwo(dst, seconds/60%60), ':')
	return appendFraction(appendTwo(dst, seconds%60), uint64(clock%civil.Second))
}

func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), micros, 6)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

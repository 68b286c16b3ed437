package text

import (
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/text/civil"
)

// Append appends an instant as the zone's wall clock shows it. It fails only
// when the pattern asks for a zone's name and that is not known.
func (p *Pattern) Append(dst []byte, instant int64, zone *civil.Zone) (_ []byte, ok bool) {
	if p.fault != nil {
		panic(p.fault)
	}
	if p.legacy {
		return p.appendLegacy(dst, instant, zone)
	}
	days, clock := zone.Split(instant)
	year, month, day := civil.Date(days)
	era, hour := min(max(year, 0), 1), int(clock/civil.Hour)
	if p.hasEra && era == 0 {
		year = 1 - year
	}
	for i := range p.items {
		item := &p.items[i]
		number := -1
		switch item.letter {
		case 0:
			dst = append(dst, item.literal...)
		case 'G':
			dst = append(dst, eraNames[item.count/4][era]...)
		case 'y':
			dst = item.appendYear(dst, year)
		case 'M', 'L':
			if number = month; item.count > 2 {
				dst, number = append(dst, item.name(MonthNames[month-1])...), -1
			}
		case 'Q', 'q':
			dst = item.appendQuarter(dst, (month+2)/3)
		case 'E':
			dst = append(dst, item.name(DayNames[civil.Weekday(days)])...)
		case 'a':
			dst = append(dst, halfDayNames[hour/12]...)
		case 'd':
			number = day
		case 'D':
			number = civil.DayOfYear(days)
		case 'F':
			number = (day-1)%7 + 1
		case 'H', 'k', 'K', 'h', 'm', 's':
			number = clockNumber(item.letter, clock)
		case 'S':
			dst = appendPadded(dst, uint64(clock%civil.Second)*1000/powersOfTen[9-item.count], item.count)
		case 'V':
			dst = append(dst, zone.Location().String()...)
		case 'z':
			name := item.zoneName(instant, zone)
			if dst = append(dst, name...); name == "" {
				return dst, false
			}
		case 'X', 'x', 'Z', 'O':
			dst = item.offsetStyle().append(dst, int(zone.Offset(instant)/civil.Second))
		}
		if number >= 0 {
			dst = appendPadded(dst, uint64(number), item.count)
		}
	}
	return dst, true
}

// clockNumber returns the hour, minute or second that a letter stands for, and -1 for any other letter.
func clockNumber(letter byte, clock int64) int {
	switch hour := int(clock / civil.Hour); letter {
	case 'H':
		return hour
	case 'k':
		return (hour+23)%24 + 1
	case 'K':
		return hour % 12
	case 'h':
		return (hour+11)%12 + 1
	case 'm':
		return int(clock / civil.Minute % 60)
	case 's':
		return int(clock / civil.Second % 60)
	}
	return -1
}

func (item *patternItem) appendYear(dst []byte, year int) []byte {
	size := uint64(max(year, -year))
	switch {
	case item.count == 2:
		size %= 100
	case year < 0:
		dst = append(dst, '-')
	case item.count >= 4 && size >= powersOfTen[item.count]:
		dst = append(dst, '+')
	}
	return appendPadded(dst, size, item.count)
}

func (item *patternItem) appendQuarter(dst []byte, quarter int) []byte {
	switch item.count {
	case 3:
		return append(dst, 'Q', byte('0'+quarter))
	case 4:
		return append(append(dst, [...]string{"1st", "2nd", "3rd", "4th"}[quarter-1]...), " quarter"...)
	}
	return appendPadded(dst, uint64(quarter), item.count)
}

// namedZones are those whose names are known to be Java's: the start of the
// zone's id, its abbreviation and its long name.
var namedZones = [][3]string{
	{"", "UTC", "Coordinated Universal Time"}, {"", "GMT", "Greenwich Mean Time"},
	{"America/", "PST", "Pacific Standard Time"}, {"America/", "PDT", "Pacific Daylight Time"},
	{"America/", "MST", "Mountain Standard Time"}, {"America/", "MDT", "Mountain Daylight Time"},
	{"America/Chicago", "CST", "Central Standard Time"}, {"America/Chicago", "CDT", "Central Daylight Time"},
	{"America/", "EST", "Eastern Standard Time"}, {"America/", "EDT", "Eastern Daylight Time"},
	{"Europe/", "CET", "Central European Standard Time"}, {"Europe/", "CEST", "Central European Summer Time"},
	{"Europe/London", "BST", "British Summer Time"}, {"Asia/Tokyo", "JST", "Japan Standard Time"},
	{"Asia/Kolkata", "IST", "India Standard Time"}, {"Asia/Shanghai", "CST", "China Standard Time"},
}

func (item *patternItem) zoneName(instant int64, zone *civil.Zone) string {
	id := zone.Location().String()
	if id == "Z" || strings.Contains(id, ":") {
		return id
	}
	short, _ := time.UnixMicro(instant).In(zone.Location()).Zone()
	if short == "LMT" { // before time zones, Java uses the name of standard time
		short, _ = time.Date(2000, 1, 1, 0, 0, 0, 0, zone.Location()).Zone()
	}
	for _, names := range namedZones {
		if names[1] == short && strings.HasPrefix(id, names[0]) {
			return names[1+item.count/4]
		}
	}
	return ""
}

// offsetStyle is a way to write a zone's offset.
type offsetStyle struct {
	prefix, zero    string // zero, if set, stands for the whole of UTC's offset
	hourDigits      int
	colon           bool
	optionalMinutes bool
	seconds         bool
	hoursOnly       bool
}

func (item *patternItem) offsetStyle() offsetStyle {
	switch {
	case item.letter == 'O' && item.count == 1:
		return offsetStyle{prefix: "GMT", zero: "GMT", hourDigits: 1, colon: true, optionalMinutes: true, seconds: true}
	case item.letter == 'O' || item.letter == 'Z' && item.count == 4:
		return offsetStyle{prefix: "GMT", zero: "GMT", hourDigits: 2, colon: true, seconds: true}
	case item.letter == 'Z' && item.count < 4:
		return offsetStyle{hourDigits: 2}
	}
	style := offsetStyle{hourDigits: 2, colon: item.count == 3 || item.count == 5, optionalMinutes: item.count == 1, seconds: item.count > 3}
	if item.letter != 'x' {
		style.zero = "Z"
	}
	return style
}

func (o offsetStyle) append(dst []byte, seconds int) []byte {
	if seconds == 0 && o.zero != "" {
		return append(dst, o.zero...)
	}
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPadded(append(append(dst, o.prefix...), sign), uint64(seconds/3600), o.hourDigits)
	withSeconds := o.seconds && seconds%60 != 0
	if !o.optionalMinutes || seconds/60%60 != 0 || withSeconds {
		dst = o.appendPart(dst, seconds/60%60)
	}
	if withSeconds {
		dst = o.appendPart(dst, seconds%60)
	}
	return dst
}

func (o offsetStyle) appendPart(dst []byte, part int) []byte {
	if o.colon {
		dst = append(dst, ':')
	}
	return appendTwo(dst, part)
}

package text

import (
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// This file reads and prints patterns as Java's SimpleDateFormat does, which
// Spark 2 used. Its calendar is the Julian one before 1582-10-15.

// CompilePatternUnder is CompilePattern under a policy.
func CompilePatternUnder(policy conf.TimeParser, source string, parsing bool) (*Pattern, error) {
	if policy != conf.LegacyParser {
		return CompilePattern(source, parsing)
	}
	p := &Pattern{legacy: true}
	for rest := strings.Clone(source); rest != ""; {
		item, length := cutPatternItem(rest)
		switch {
		case length == 0 || item.letter != 0 && !strings.ContainsRune(legacyLetters+"YwWuX", rune(item.letter)) || item.letter == 'X' && item.count > 3:
			return nil, sqlerr.PatternInvalid.New("The datetime pattern '%s' is malformed at '%s'.", source, rest)
		case parsing && strings.ContainsRune("YwWF", rune(item.letter)):
			return nil, sqlerr.Unsupported.New("Reading the week-based letter %c of the datetime pattern '%s' is not supported.", item.letter, source)
		}
		p.items, rest = append(p.items, item), rest[length:]
	}
	has := func(letters string) bool {
		return slices.ContainsFunc(p.items, func(item patternItem) bool { return strings.IndexByte(letters, item.letter) >= 0 })
	}
	if parsing && has("Eu") && !has("dD") {
		return nil, sqlerr.Unsupported.New("Reading a day of the week without a date, as the pattern '%s' does, is not supported.", source)
	}
	return p, nil
}

// gregorianReform is 1582-10-15.
const gregorianReform = -141427

// hybridDays is civil.Days in the calendar that is Julian before the reform.
func hybridDays(year, month, day int) int32 {
	days := civil.Days(year, month, day)
	if days < gregorianReform {
		y := int64(year)
		if month < 3 {
			y--
		}
		days += civil.FloorDiv(y, 100) - civil.FloorDiv(y, 400) - 2
	}
	return int32(days)
}

// sundayOf returns the start of a date's week, as the United States count.
func sundayOf(days int32) int32 { return days - int32(civil.Weekday(days)+1)%7 }

// legacyOffset returns a zone's offset in seconds. The old calendar knows no local mean time.
func legacyOffset(instant int64, zone *civil.Zone) int {
	const year1900 = -25567 * civil.Day
	if instant >= year1900 || zone.Fixed() {
		return int(zone.Offset(instant) / civil.Second)
	}
	return int(min(zone.Offset(19723*civil.Day), zone.Offset(19905*civil.Day)) / civil.Second) // January and July of 2024
}

func (p *Pattern) appendLegacy(dst []byte, instant int64, zone *civil.Zone) (_ []byte, ok bool) {
	proleptic, clock := zone.Split(instant)
	year, month, day := civil.Date(proleptic)
	if proleptic < gregorianReform && proleptic >= gregorianReform-10 { // the days that the reform skipped
		day = 15
	}
	days, weekYear := hybridDays(year, month, day), year
	if sundayOf(days) == sundayOf(hybridDays(year+1, 1, 1)) {
		weekYear++
	}
	for i := range p.items {
		item := &p.items[i]
		number := clockNumber(item.letter, clock)
		switch item.letter {
		case 0:
			dst = append(dst, item.literal...)
		case 'G':
			dst = append(dst, eraNames[0][min(max(year, 0), 1)]...)
		case 'y', 'Y':
			if number = max(year, 1-year); item.letter == 'Y' {
				if number = max(weekYear, -weekYear); weekYear < 0 {
					dst = append(dst, '-')
				}
			}
			if item.count == 2 {
				number %= 100
			}
		case 'M', 'L':
			if number = month; item.count > 2 {
				dst, number = append(dst, item.name(MonthNames[month-1])...), -1
			}
		case 'E':
			dst = append(dst, item.name(DayNames[civil.Weekday(days)])...)
		case 'a':
			dst = append(dst, halfDayNames[clock/(12*civil.Hour)]...)
		case 'd':
			number = day
		case 'D':
			number = int(days-hybridDays(year, 1, 1)) + 1
		case 'F':
			number = int(days-hybridDays(year, month, 1))/7 + 1
		case 'w':
			number = int(days-sundayOf(hybridDays(weekYear, 1, 1)))/7 + 1
		case 'W':
			number = int(days-sundayOf(hybridDays(year, month, 1)))/7 + 1
		case 'u':
			number = civil.Weekday(days) + 1
		case 'S':
			number = int(clock % civil.Second / civil.Millisecond)
		case 'z':
			name := item.zoneName(instant, zone)
			if name == "" {
				return dst, false
			}
			if name[0] == '+' || name[0] == '-' {
				dst = append(dst, "GMT"...)
			}
			dst = append(dst, name...)
		case 'Z', 'X':
			offset, style := legacyOffset(instant, zone)/60*60, (&patternItem{letter: 'Z', count: 1}).offsetStyle()
			if item.letter == 'X' {
				if style = item.offsetStyle(); item.count == 1 {
					offset -= offset % 3600
				}
			}
			dst = style.append(dst, offset)
		}
		if number >= 0 {
			dst = appendPadded(dst, uint64(number), item.count)
		}
	}
	return dst, true
}

func (item *patternItem) legacyNumeric() bool {
	return strings.IndexByte("ydDuHkKhmsS", item.letter) >= 0 || (item.letter == 'M' || item.letter == 'L') && item.count < 3
}

// parseLegacy reads the start of a text, and ignores what is left.
func (p *Pattern) parseLegacy(b []byte) (Moment, bool) {
	r := newPatternReader(b)
	weekday := -1
	for i := 0; i < len(p.items) && !r.failed; i++ {
		item := p.items[i]
		if item.letter == 0 {
			r.failed = !strings.HasPrefix(Borrow(r.rest), item.literal)
			r.rest = r.rest[min(len(item.literal), len(r.rest)):]
			continue
		}
		width := len(r.rest)
		if i+1 < len(p.items) && p.items[i+1].legacyNumeric() {
			width = item.count
		}
		for r.accept(' ') || r.accept('\t') {
			width--
		}
		switch {
		case item.letter == 'E':
			weekday = r.anyName(DayNames[:])
		case item.letter == 'u':
			weekday = r.number(1, min(width, 9)) - 1
		case item.legacyNumeric():
			r.legacyNumber(item, min(width, 9))
		default:
			r.legacyText(item)
		}
	}
	if r.resolve(true); weekday >= 0 && r.present[dayField] {
		year, month, day := civil.Date(r.moment.Days)
		r.failed = r.failed || civil.Weekday(hybridDays(year, month, day)) != weekday
	}
	skipped := r.moment.Days < gregorianReform && r.moment.Days >= gregorianReform-10
	r.moment.legacy = true
	return r.moment, !r.failed && !skipped && len(r.rest) < len(b)
}

// anyName reads a name in full or its first three letters, and returns its place.
func (r *patternReader) anyName(names []string) int {
	for i, name := range names {
		if r.word(name) || r.word(name[:3]) {
			return i
		}
	}
	r.failed = true
	return 0
}

func (r *patternReader) legacyNumber(item patternItem, width int) {
	before := len(r.rest)
	value := r.number(1, width)
	switch item.letter {
	case 'y':
		if item.count <= 2 && before-len(r.rest) == 2 { // within the 80 years before now and the 20 after
			first := time.Now().Year() - 80
			value = first + (value+100-first%100)%100
		}
		r.set(yearField, value)
	case 'S':
		r.failed = r.failed || value > 999
		r.set(microsField, value*civil.Millisecond)
	default:
		r.setNumber(item.letter, value)
	}
}

func (r *patternReader) legacyText(item patternItem) {
	switch item.letter {
	case 'M', 'L':
		r.set(monthField, r.anyName(MonthNames[:])+1)
	case 'G':
		r.choice(eraField, eraNames[0])
	case 'a':
		r.choice(halfDayField, halfDayNames)
	case 'X':
		style := item.offsetStyle()
		style.hoursOnly = item.count == 1
		r.offset(style)
	default:
		switch sign, _ := cutSign(r.rest); {
		case len(sign) < len(r.rest):
			r.offset(offsetStyle{hourDigits: 2})
		case len(r.rest) >= 3 && isOneOf(r.rest[:3], "GMT"):
			r.offset(offsetStyle{prefix: "GMT", zero: "GMT", hourDigits: 1, colon: true})
		default:
			r.legacyZoneName()
		}
	}
}

// namedOffsets are the hours that the old parser takes a zone's abbreviation to mean.
var namedOffsets = map[string]int{"UTC": 0, "BST": 1, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "JST": 9}

func (r *patternReader) legacyZoneName() {
	for _, names := range namedZones {
		if hours, known := namedOffsets[names[1]]; known && names[0] != "Asia/Shanghai" && (r.word(names[2]) || r.word(names[1])) {
			r.set(offsetField, hours*3600)
			return
		}
	}
	r.failed = true
}

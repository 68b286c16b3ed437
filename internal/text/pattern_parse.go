package text

import (
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/text/civil"
)

type field uint8

const (
	eraField field = iota
	yearField
	monthField
	dayField
	dayOfYearField
	halfDayField
	hourField
	halfDayHourField
	minuteField
	secondField
	microsField
	offsetField
	fieldCount
)

// numberFields holds, for each letter, the field that it sets and its range.
// A clock hour's highest value stands for zero.
var numberFields = [128]struct {
	field     field
	low, high int
}{
	'M': {monthField, 1, 12}, 'L': {monthField, 1, 12}, 'd': {dayField, 1, 31}, 'D': {dayOfYearField, 1, 366},
	'H': {hourField, 0, 23}, 'k': {hourField, 1, 24}, 'K': {halfDayHourField, 0, 11}, 'h': {halfDayHourField, 1, 12},
	'm': {minuteField, 0, 59}, 's': {secondField, 0, 59},
}

// patternReader is the progress of parsing one text.
type patternReader struct {
	scanner
	values  [fieldCount]int
	present [fieldCount]bool
	moment  Moment
}

// Parse reads a whole text, strictly. Fields that the pattern lacks are those of 1970-01-01 00:00.
func (p *Pattern) Parse(b []byte) (Moment, bool) {
	if p.fault != nil {
		panic(p.fault)
	}
	if p.legacy {
		return p.parseLegacy(b)
	}
	r := newPatternReader(b)
	if r.section(p.items); r.failed || !r.done() {
		return Moment{}, false
	}
	r.resolve(p.hasEra)
	return r.moment, !r.failed
}

func newPatternReader(b []byte) patternReader {
	return patternReader{scanner: scanner{rest: b}, values: [fieldCount]int{yearField: 1970, monthField: 1, dayField: 1}}
}

// resolve makes the moment of the fields.
func (r *patternReader) resolve(hasEra bool) {
	r.resolveDate(hasEra)
	if r.present[hourField] {
		r.set(halfDayField, r.values[hourField]/12)
		r.set(halfDayHourField, r.values[hourField]%12)
	}
	hour := 12*r.values[halfDayField] + r.values[halfDayHourField]
	r.moment.Clock = int64(hour*3600+r.values[minuteField]*60+r.values[secondField])*civil.Second + int64(r.values[microsField])
	if r.present[offsetField] {
		r.moment.Zone = civil.OffsetLocation(r.values[offsetField])
	}
}

func (r *patternReader) resolveDate(hasEra bool) {
	year := r.values[yearField]
	r.failed = r.failed || hasEra && year < 1
	if r.present[eraField] && r.present[yearField] && r.values[eraField] == 0 {
		year = 1 - year
	}
	if r.present[dayOfYearField] {
		actual, month, day := civil.Date(int32(civil.Days(year, 1, r.values[dayOfYearField])))
		r.set(monthField, month)
		r.set(dayField, day)
		r.failed = r.failed || actual != year
	}
	days, ok := civil.ValidDays(year, r.values[monthField], r.values[dayField])
	r.moment.Days, r.failed = days, r.failed || !ok
}

// set records a field, which must agree with what is known of it.
func (r *patternReader) set(f field, value int) {
	r.failed = r.failed || r.present[f] && r.values[f] != value
	r.values[f], r.present[f] = value, true
}

// section reads items up to the end of an optional part, and returns those after it.
func (r *patternReader) section(items []patternItem) []patternItem {
	for len(items) > 0 {
		item := &items[0]
		switch items = items[1:]; {
		case len(item.literal) == 1 && len(r.rest) > 0 && r.rest[0] == item.literal[0]:
			r.rest = r.rest[1:] // about half of all items are such separators
		case item.letter == ']':
			return items
		case item.letter == '[':
			before := *r
			if items = r.section(items); r.failed {
				*r = before
			}
		case !r.failed:
			r.item(item)
		}
	}
	return nil
}

// caseBit is all that sets an ASCII letter's two cases apart.
const caseBit = 'a' ^ 'A'

// mayStart is a quick test: most words that are tried differ in the first letter, whatever its case.
func (r *patternReader) mayStart(word string) bool {
	return len(r.rest) > 0 && (word[0] >= utf8.RuneSelf || r.rest[0]|caseBit == word[0]|caseBit)
}

func (r *patternReader) word(word string) bool {
	if word == "" {
		return true
	}
	if len(r.rest) < len(word) || !r.mayStart(word) || string(r.rest[:len(word)]) != word && !isOneOf(r.rest[:len(word)], word) {
		return false
	}
	r.rest = r.rest[len(word):]
	return true
}

func (r *patternReader) choice(f field, names []string) {
	for i, name := range names {
		if r.mayStart(name) && r.word(name) {
			r.set(f, i)
			return
		}
	}
	r.failed = true
}

func (r *patternReader) item(item *patternItem) {
	switch item.letter {
	case 0:
		r.failed = !r.word(item.literal)
	case 'G':
		r.choice(eraField, eraNames[item.count/4])
	case 'a':
		r.choice(halfDayField, halfDayNames)
	case 'y':
		r.year(item)
	case 'S':
		before := len(r.rest)
		digits := r.number(1, item.count)
		r.set(microsField, digits*int(powersOfTen[9-before+len(r.rest)])/1000)
	case 'X', 'x', 'Z', 'O':
		r.offset(item.offsetStyle())
	case 'V', 'z':
		r.zone(item.letter == 'z')
	default:
		if item.count > 2 && item.letter != 'D' {
			r.monthName(item)
			return
		}
		r.setNumber(item.letter, r.digits(item))
	}
}

func (r *patternReader) setNumber(letter byte, value int) {
	spec := &numberFields[letter]
	r.failed = r.failed || value < spec.low || value > spec.high
	if letter == 'k' || letter == 'h' {
		value %= spec.high
	}
	r.set(spec.field, value)
}

func (r *patternReader) monthName(item *patternItem) {
	for i, name := range MonthNames {
		if r.mayStart(name) && r.word(item.name(name)) {
			r.set(monthField, i+1)
			return
		}
	}
	r.failed = true
}

func (r *patternReader) digits(item *patternItem) int {
	fewest, most := item.widths()
	if fewest < most && item.reserved > 0 {
		run := 0
		for run < len(r.rest) && isDigit(r.rest[run]) {
			run++
		}
		most = min(most, max(fewest, run-item.reserved))
	}
	return r.number(fewest, most)
}

func (r *patternReader) year(item *patternItem) {
	if item.count == 2 {
		r.set(yearField, 2000+r.digits(item))
		return
	}
	negative := r.accept('-')
	plus, before := !negative && r.accept('+'), len(r.rest)
	year := r.digits(item)
	needsSign := item.count >= 4 && before-len(r.rest) > item.count
	r.failed = r.failed || year > 999_999_999 || negative && year == 0 || !negative && plus != needsSign
	if negative {
		year = -year
	}
	r.set(yearField, year)
}

func (r *patternReader) offset(o offsetStyle) {
	prefixed := r.word(o.prefix)
	negative := r.accept('-')
	if !negative && !r.accept('+') {
		r.failed = !prefixed || o.zero == "" || o.prefix == "" && !r.word(o.zero)
		r.set(offsetField, 0)
		return
	}
	seconds := 3600 * r.number(o.hourDigits, 2)
	minutes, found := r.offsetPart(o)
	if seconds += 60 * minutes; found && o.seconds {
		rest, _ := r.offsetPart(o)
		seconds += rest
	}
	r.failed = r.failed || !prefixed || !found && !o.optionalMinutes || seconds > 18*3600
	if negative {
		seconds = -seconds
	}
	r.set(offsetField, seconds)
}

func (r *patternReader) offsetPart(o offsetStyle) (int, bool) {
	s := scanner{rest: r.rest}
	if s.failed = o.hoursOnly; o.colon {
		s.expect(':')
	}
	if part := s.number(2, 2); !s.failed && part < 60 {
		r.rest = s.rest
		return part, true
	}
	return 0, false
}

// abbreviatedZones are the places that Java takes the common abbreviations to mean.
var abbreviatedZones = map[string]string{
	"PDT": "America/Los_Angeles", "MST": "America/Denver", "MDT": "America/Denver", "CDT": "America/Chicago",
	"EST": "America/New_York", "EDT": "America/New_York", "CEST": "Europe/Paris",
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "CET": "Europe/Paris", "JST": "Asia/Tokyo", "UTC": "UTC",
}

// zone reads the longest zone id that the text starts with.
func (r *patternReader) zone(abbreviations bool) {
	for _, names := range namedZones {
		if place, ok := abbreviatedZones[names[1]]; ok && abbreviations && names[0] != "Asia/Shanghai" && r.word(names[2]) {
			r.moment.Zone, _ = civil.LoadLocation(place)
			return
		}
	}
	for end := min(len(r.rest), 40); end > 0; end-- {
		id := Borrow(r.rest[:end])
		if place, ok := abbreviatedZones[id]; ok && abbreviations {
			id = place
		}
		if location, ok := civil.LoadLocation(id); ok {
			r.moment.Zone, r.rest = location, r.rest[end:]
			return
		}
	}
	r.failed = true
}

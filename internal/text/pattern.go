package text

import (
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Pattern is one of Java's date and time patterns, such as yyyy-MM-dd HH:mm,
// with Spark's restrictions. It is immutable.
type Pattern struct {
	items []patternItem
	// fault, if set, ends the query when the pattern is used. Spark ignores a bad pattern for a type that a file lacks.
	fault  error
	legacy bool // it is read as Spark 2 read it
	hasEra bool // years then count from the era, and otherwise have a sign
}

// patternItem is a run of one letter, literal text, or a bracket of an optional part.
type patternItem struct {
	letter  byte // 0 for literal text
	count   int
	literal string
	// reserved is the digits that fixed-width numbers directly after this one need.
	reserved int
}

// longestRuns holds how often each letter may be repeated.
var longestRuns = map[byte]int{
	'G': 4, 'y': 6, 'D': 3, 'M': 4, 'L': 4, 'd': 2, 'Q': 4, 'q': 4, 'E': 4, 'F': 1, 'a': 1, 'h': 2, 'K': 2, 'k': 2, 'H': 2,
	'm': 2, 's': 2, 'S': 9, 'V': 2, 'z': 4, 'O': 4, 'X': 5, 'x': 5, 'Z': 5,
}

// legacyLetters were valid, at any length, before Spark 3.
const legacyLetters = "GyMLDdFEaHkKhmsSzZ"

// CompilePattern checks a pattern for printing or, more strictly, for parsing.
func CompilePattern(source string, parsing bool) (*Pattern, error) {
	p, depth := &Pattern{}, 0
	for rest := strings.Clone(source); rest != ""; {
		item, length := cutPatternItem(rest)
		switch c := rest[0]; {
		case c == '[':
			item, depth = patternItem{letter: c}, depth+1
		case c == ']':
			item, depth = patternItem{letter: c}, depth-1
		case c == '{' || c == '}' || c == '#':
			length = 0
		case item.letter != 0:
			if err := item.check(source, parsing); err != nil {
				return nil, err
			}
			p.hasEra = p.hasEra || c == 'G'
		}
		if length == 0 || depth < 0 || depth > maxOptionalDepth {
			return nil, sqlerr.PatternInvalid.New("The datetime pattern '%s' is malformed at '%s'.", source, rest)
		}
		p.items, rest = append(p.items, item), rest[length:]
	}
	for i := len(p.items) - 1; i > 0; i-- {
		if fewest, most := p.items[i].widths(); fewest == most && most > 0 {
			p.items[i-1].reserved = p.items[i].reserved + most
		}
	}
	return p, nil
}

const maxOptionalDepth = 64

// cutPatternItem returns the run of a letter, or the literal text, that s starts with. Its length is 0 if it is malformed.
func cutPatternItem(s string) (item patternItem, length int) {
	switch c := s[0]; {
	case c == '\'':
		item.literal, length = unquotePattern(s)
		return item, length
	case c|0x20-'a' < 26:
		length = len(s) - len(strings.TrimLeft(s, s[:1]))
		return patternItem{letter: c, count: length}, length
	}
	return patternItem{literal: s[:1]}, 1
}

// unquotePattern returns the quoted text that s starts with, and its length in s, or 0 if it is not closed.
func unquotePattern(s string) (literal string, length int) {
	for i := 1; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'' && i == 1:
			return "'", 2
		case s[i] == '\'':
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1
		}
	}
	return "", 0
}

func (item *patternItem) check(source string, parsing bool) error {
	among := func(letters string) bool { return strings.IndexByte(letters, item.letter) >= 0 }
	switch {
	case among("ec"):
		return sqlerr.PatternWeekBased.New("The datetime pattern '%s' has the week-based letter %c. Use `extract` instead.", source, item.letter)
	case among("YWwu"):
		return sqlerr.PatternChanged.New("The datetime pattern '%s' has the week-based letter %c. Use `extract` instead.", source, item.letter)
	case among("ABnNp") || parsing && among("Qq"):
		return sqlerr.PatternIllegalLetter.New("The datetime pattern '%s' cannot have the letter %c.", source, item.letter)
	case among("Qq") && item.count > 4:
		return sqlerr.PatternTooLong.New("The datetime pattern '%s' repeats %c too often.", source, item.letter)
	case item.count <= longestRuns[item.letter] && (!parsing || !among("EF")) &&
		(item.letter != 'V' || item.count == 2) && (item.letter != 'O' || item.count%3 == 1):
		return nil
	case among(legacyLetters):
		return sqlerr.PatternChanged.New("The datetime pattern '%s' has been invalid since Spark 3.0, because of its %c.", source, item.letter)
	}
	return sqlerr.PatternInvalid.New("The datetime pattern '%s' is not valid, because of its %c.", source, item.letter)
}

// widths returns the digits that a whole number may have, or zeros for another item.
func (item *patternItem) widths() (fewest, most int) {
	switch item.letter {
	case 'y':
		if item.count == 2 {
			return 2, 2
		}
		return item.count, 18
	case 'D':
		if item.count > 1 {
			return item.count, 3
		}
		return 1, 18
	case 'M', 'L', 'd', 'h', 'K', 'k', 'H', 'm', 's':
		if item.count <= 2 {
			return item.count, [...]int{1: 18, 2: 2}[item.count]
		}
	}
	return 0, 0
}

// The names of months and of days from Monday. Their first three letters are the short names.
var (
	MonthNames = [12]string{"January", "February", "March", "April", "May", "June", "July", "August", "September",
		"October", "November", "December"}
	DayNames = [7]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
)

var (
	eraNames     = [2][]string{{"BC", "AD"}, {"Before Christ", "Anno Domini"}}
	halfDayNames = []string{"AM", "PM"}
)

func (item *patternItem) name(full string) string {
	if item.count < 4 {
		return full[:3]
	}
	return full
}

// Package text turns values into text and back as Spark does, for casts,
// literals and files alike.
//
// Parsers follow CAST: they ignore white space around the value and report
// whether it was valid. Printers append to a buffer. Neither allocates for
// ordinary values.
package text

import (
	"bytes"
	"unsafe"
)

// Trim drops ASCII white space and control characters from both ends.
func Trim(b []byte) []byte {
	for len(b) > 0 && blank(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && blank(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

func blank(c byte) bool { return c <= ' ' || c == 0x7f }

func isDigit(c byte) bool { return c-'0' <= 9 }

// Borrow returns b as a string that lasts only as long as b does not change.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func cutSign(b []byte) (rest []byte, negative bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

func isOneOf(b []byte, words ...string) bool {
	for _, word := range words {
		if len(b) == len(word) && bytes.EqualFold(b, []byte(word)) {
			return true
		}
	}
	return false
}

// ParseBool accepts t, true, y, yes, 1 and their opposites, in any case.
func ParseBool(b []byte) (value, ok bool) {
	b = Trim(b)
	value = isOneOf(b, "true", "t", "yes", "y", "1")
	return value, value || isOneOf(b, "false", "f", "no", "n", "0")
}

// scanner reads the fields of a date, a time or an interval.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) done() bool { return len(s.rest) == 0 }

func (s *scanner) accept(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) { s.failed = !s.accept(c) || s.failed }

// number reads between fewest and most digits; most is at most 18.
func (s *scanner) number(fewest, most int) int {
	value, n := 0, 0
	for ; n < len(s.rest) && n < most && isDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	s.rest, s.failed = s.rest[n:], s.failed || n < fewest
	return value
}

// fraction reads the digits after a point as microseconds, dropping finer ones.
func (s *scanner) fraction() (micros int64, digits int) {
	for ; digits < len(s.rest) && isDigit(s.rest[digits]); digits++ {
		if digits < 6 {
			micros += int64(s.rest[digits]-'0') * int64(powersOfTen[5-digits])
		}
	}
	s.rest = s.rest[digits:]
	return micros, digits
}

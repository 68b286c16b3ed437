package json

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/text"
)

// place is an address in a chunk. No token holds a line break and a chunk ends
// with one, so a scan needs no other bound, and may load words into the padding.
// Functions that return a place give invalid where the syntax is wrong.
//
// The syntax is JSON's and, as in Spark, 'strings' and the words of nonFinite.
type place = memory.Address

const invalid place = 0

// maxDepth is Spark's limit on nesting too.
const maxDepth = 1000

var nonFinite = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}

// token is the text of a value or key, quotes and all. The zero token is a
// value that is missing. Assembly knows its layout.
type token struct {
	at      place
	size    uint32
	escaped bool
}

func between(start, end place, escaped bool) token { return token{start, uint32(end - start), escaped} }

func (t token) bytes() []byte { return t.at.Slice[byte](int(t.size)) }
func (t token) null() bool    { return t.size == 0 || byteAt(t.at) == 'n' }
func (t token) quoted() bool  { return isQuote(byteAt(t.at)) }

func byteAt(p place) byte { return *p.As[byte]() }
func isQuote(c byte) bool { return c == '"' || c == '\'' }
func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// startsWith takes a prefix that is no longer than memory.Padding.
func startsWith(p place, prefix string) bool { return string(p.Slice[byte](len(prefix))) == prefix }

func skipSpace(p place) place {
	for byteAt(p) == ' ' || byteAt(p) == '\t' {
		p++
	}
	return p
}

func lineEnd(p place) place {
	for !isBreak(byteAt(p)) {
		p++
	}
	return p
}

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// stringEnd returns the place after the string whose quote is at p.
func stringEnd(p place) (end place, escaped bool) {
	start, quote := p, byteAt(p)
	var seen uint64
	for p++; ; {
		// The lowest bit of stops is exact; a borrow can only spoil those above it.
		word := *p.As[uint64]()
		stops := ((word ^ uint64(quote)*everyByte - everyByte) | (word ^ '\\'*everyByte - everyByte) | (word - ' '*everyByte)) &^ word & highBits
		if seen |= word; stops == 0 {
			p += 8
			continue
		}
		switch p += place(bits.TrailingZeros64(stops) / 8); {
		case byteAt(p) == quote:
			if seen&highBits != 0 && !utf8.Valid(start.Slice[byte](int(p-start))) {
				return invalid, false
			}
			return p + 1, escaped
		case byteAt(p) != '\\':
			return invalid, false
		case strings.IndexByte(escapeLetters, byteAt(p+1)) >= 0:
			p += 2
		case codeUnit((p + 1).Slice[byte](5)) >= 0:
			p += 6
		default:
			return invalid, false
		}
		escaped = true
	}
}

const (
	escapeLetters  = `"'\/bfnrt`
	escapeMeanings = "\"'\\/\b\f\n\r\t"
)

// codeUnit returns the value of a leading u and four hexadecimal digits, or -1.
func codeUnit(b []byte) rune {
	if len(b) < 5 || b[0] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(text.Borrow(b[1:5]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// contents returns the value of a string token. If it has escapes, the value
// is built in scratch, which has room for the token.
func (t token) contents(scratch []byte) []byte {
	rest := (t.at + 1).Slice[byte](int(t.size) - 2)
	if !t.escaped {
		return rest
	}
	value := scratch[:0]
	for len(rest) > 0 {
		switch {
		case rest[0] != '\\':
			value, rest = append(value, rest[0]), rest[1:]
		case rest[1] != 'u':
			value, rest = append(value, escapeMeanings[strings.IndexByte(escapeLetters, rest[1])]), rest[2:]
		default:
			r := codeUnit(rest[1:])
			if rest = rest[6:]; utf16.IsSurrogate(r) {
				low := rune(-1)
				if len(rest) > 0 && rest[0] == '\\' {
					low = codeUnit(rest[1:])
				}
				if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
					r = '?' // what Java makes of half a pair
				} else {
					rest = rest[6:]
				}
			}
			value = utf8.AppendRune(value, r)
		}
	}
	return value
}

// digitsEnd returns the place after the digits at p, if there are any.
func digitsEnd(p place) place {
	for start := p; ; p += 8 {
		word := *p.As[uint64]() ^ '0'*everyByte
		if others := (word + (0x80-10)*everyByte | word) & highBits; others != 0 {
			if p += place(bits.TrailingZeros64(others) / 8); p == start {
				return invalid
			}
			return p
		}
	}
}

// numberEnd also takes the words that stand for values.
func numberEnd(start place) (end place, whole bool) {
	p := start
	if byteAt(p) == '-' {
		p++
	}
	if end = digitsEnd(p); end == invalid {
		return wordEnd(start), false
	}
	if byteAt(p) == '0' && end > p+1 {
		return invalid, false
	}
	if p = end; byteAt(p) == '.' {
		p = digitsEnd(p + 1)
	}
	if p != invalid && byteAt(p)|0x20 == 'e' {
		if p++; byteAt(p) == '+' || byteAt(p) == '-' {
			p++
		}
		p = digitsEnd(p)
	}
	return p, p == end
}

func wordEnd(p place) place {
	switch {
	case string(p.Slice[byte](4)) == "null", string(p.Slice[byte](4)) == "true":
		return p + 4
	case string(p.Slice[byte](5)) == "false":
		return p + 5
	}
	for _, word := range nonFinite {
		if startsWith(p, word) {
			return p + place(len(word))
		}
	}
	return invalid
}

// valueEnd returns the place after the value at p, which lies inside depth others.
func valueEnd(p place, depth int) (end place, escaped bool) {
	switch c := byteAt(p); {
	case isQuote(c):
		return stringEnd(p)
	case c != '{' && c != '[':
		end, _ = numberEnd(p)
		return end, false
	case depth >= maxDepth:
		return invalid, false
	case c == '{':
		for key, p := nextMember(p, true); ; key, p = nextMember(p, false) {
			if key.size == 0 {
				return p, false
			}
			if p, _ = valueEnd(p, depth+1); p == invalid {
				return invalid, false
			}
		}
	default:
		for p, more := nextElement(p, true); ; p, more = nextElement(p, false) {
			if !more {
				return p, false
			}
			if p, _ = valueEnd(p, depth+1); p == invalid {
				return invalid, false
			}
		}
	}
}

// advance steps from an opening bracket, or from the end of an item, to the
// next item. Without one it returns the place after the closing bracket.
func advance(p place, first bool, closing byte) (_ place, more bool) {
	if first {
		p++
	}
	switch p = skipSpace(p); {
	case byteAt(p) == closing:
		return p + 1, false
	case first:
		return p, true
	case byteAt(p) == ',':
		return skipSpace(p + 1), true
	default:
		return invalid, false
	}
}

func nextElement(p place, first bool) (_ place, more bool) { return advance(p, first, ']') }

// nextMember is advance for an object. It returns the key, which is zero at the
// end, and the place of its value.
func nextMember(p place, first bool) (key token, _ place) {
	p, more := advance(p, first, '}')
	if !more {
		return token{}, p
	}
	if !isQuote(byteAt(p)) {
		return token{}, invalid
	}
	end, escaped := stringEnd(p)
	if end == invalid || byteAt(skipSpace(end)) != ':' {
		return token{}, invalid
	}
	return between(p, end, escaped), skipSpace(skipSpace(end) + 1)
}

// name returns the text of a key, which lasts no longer than the chunk.
func (t token) name() []byte {
	var scratch []byte
	if t.escaped {
		scratch = make([]byte, t.size)
	}
	return t.contents(scratch)
}

// isRecordArray reports whether the array at p is valid and holds only objects.
func isRecordArray(p place) bool {
	for p, more := nextElement(p, true); ; p, more = nextElement(p, false) {
		if !more {
			return p != invalid
		}
		if byteAt(p) != '{' {
			return false
		}
		if p, _ = valueEnd(p, 1); p == invalid {
			return false
		}
	}
}

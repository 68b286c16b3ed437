package jsontext

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/text"
)

// Place is an address in a chunk. No token holds a line break and a chunk ends
// with one, so a scan needs no other bound, and may load words into the padding.
// Functions that return a place give invalid where the syntax is wrong.
//
// The syntax is JSON's and, as in Spark, 'strings' and text.NonFiniteWords.
type Place = memory.Address

// Invalid is where no value ends.
const Invalid Place = 0

// maxDepth is Spark's limit on nesting too.
const maxDepth = 1000

// Token is the text of a value or key, quotes and all. The zero token is a
// value that is missing. Assembly knows its layout.
type Token struct {
	At      Place
	Size    uint32
	Escaped bool
}

// Between returns the token from one place up to another.
func Between(start, end Place, escaped bool) Token { return Token{start, uint32(end - start), escaped} }

// Bytes returns the text.
func (t Token) Bytes() []byte { return t.At.Slice[byte](int(t.Size)) }

// First returns the first byte, or zero for a value that is missing.
func (t Token) First() byte {
	if t.Size == 0 {
		return 0
	}
	return ByteAt(t.At)
}

func (t Token) null() bool   { return t.Size == 0 || ByteAt(t.At) == 'n' }
func (t Token) quoted() bool { return isQuote(ByteAt(t.At)) }

// ByteAt returns the byte at a place.
func ByteAt(p Place) byte { return *p.As[byte]() }

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// IsBreak reports whether a byte ends a line.
func IsBreak(c byte) bool { return c == '\n' || c == '\r' }

// StartsWith takes a prefix that is no longer than memory.Padding.
func StartsWith(p Place, prefix string) bool { return string(p.Slice[byte](len(prefix))) == prefix }

// SkipSpace moves past spaces and tabs.
func SkipSpace(p Place) Place {
	for ByteAt(p) == ' ' || ByteAt(p) == '\t' {
		p++
	}
	return p
}

// LineEnd returns the next line break.
func LineEnd(p Place) Place {
	for !IsBreak(ByteAt(p)) {
		p++
	}
	return p
}

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// stringEnd returns the place after the string whose quote is at p.
func stringEnd(p Place) (end Place, escaped bool) {
	start, quote := p, ByteAt(p)
	var seen uint64
	for p++; ; {
		// The lowest bit of stops is exact; a borrow can only spoil those above it.
		word := *p.As[uint64]()
		stops := ((word ^ uint64(quote)*everyByte - everyByte) | (word ^ '\\'*everyByte - everyByte) | (word - ' '*everyByte)) &^ word & highBits
		if seen |= word; stops == 0 {
			p += 8
			continue
		}
		switch p += Place(bits.TrailingZeros64(stops) / 8); {
		case ByteAt(p) == quote:
			if seen&highBits != 0 && !utf8.Valid(start.Slice[byte](int(p-start))) {
				return Invalid, false
			}
			return p + 1, escaped
		case ByteAt(p) != '\\':
			return Invalid, false
		case strings.IndexByte(escapeLetters, ByteAt(p+1)) >= 0:
			p += 2
		case codeUnit((p + 1).Slice[byte](5)) >= 0:
			p += 6
		default:
			return Invalid, false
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
func (t Token) contents(scratch []byte) []byte {
	rest := (t.At + 1).Slice[byte](int(t.Size) - 2)
	if !t.Escaped {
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
func digitsEnd(p Place) Place {
	for start := p; ; p += 8 {
		word := *p.As[uint64]() ^ '0'*everyByte
		if others := (word + (0x80-10)*everyByte | word) & highBits; others != 0 {
			if p += Place(bits.TrailingZeros64(others) / 8); p == start {
				return Invalid
			}
			return p
		}
	}
}

// numberEnd also takes the words that stand for values.
func numberEnd(start Place) (end Place, whole bool) {
	p := start
	if ByteAt(p) == '-' {
		p++
	}
	if end = digitsEnd(p); end == Invalid {
		return wordEnd(start), false
	}
	if ByteAt(p) == '0' && end > p+1 {
		return Invalid, false
	}
	if p = end; ByteAt(p) == '.' {
		p = digitsEnd(p + 1)
	}
	if p != Invalid && ByteAt(p)|0x20 == 'e' {
		if p++; ByteAt(p) == '+' || ByteAt(p) == '-' {
			p++
		}
		p = digitsEnd(p)
	}
	return p, p == end
}

func wordEnd(p Place) Place {
	switch {
	case string(p.Slice[byte](4)) == "null", string(p.Slice[byte](4)) == "true":
		return p + 4
	case string(p.Slice[byte](5)) == "false":
		return p + 5
	}
	for _, word := range text.NonFiniteWords {
		if StartsWith(p, word) {
			return p + Place(len(word))
		}
	}
	return Invalid
}

// ValueEnd returns the place after the value at p, which lies inside depth others.
func ValueEnd(p Place, depth int) (end Place, escaped bool) {
	switch c := ByteAt(p); {
	case isQuote(c):
		return stringEnd(p)
	case c != '{' && c != '[':
		end, _ = numberEnd(p)
		return end, false
	case depth >= maxDepth:
		return Invalid, false
	case c == '{':
		for key, p := NextMember(p, true); ; key, p = NextMember(p, false) {
			if key.Size == 0 {
				return p, false
			}
			if p, _ = ValueEnd(p, depth+1); p == Invalid {
				return Invalid, false
			}
		}
	default:
		for p, more := NextElement(p, true); ; p, more = NextElement(p, false) {
			if !more {
				return p, false
			}
			if p, _ = ValueEnd(p, depth+1); p == Invalid {
				return Invalid, false
			}
		}
	}
}

// advance steps from an opening bracket, or from the end of an item, to the
// next item. Without one it returns the place after the closing bracket.
func advance(p Place, first bool, closing byte) (_ Place, more bool) {
	if first {
		p++
	}
	switch p = SkipSpace(p); {
	case ByteAt(p) == closing:
		return p + 1, false
	case first:
		return p, true
	case ByteAt(p) == ',':
		return SkipSpace(p + 1), true
	default:
		return Invalid, false
	}
}

// NextElement is advance for an array.
func NextElement(p Place, first bool) (_ Place, more bool) { return advance(p, first, ']') }

// NextMember is advance for an object. It returns the key, which is zero at the
// end, and the place of its value.
func NextMember(p Place, first bool) (key Token, _ Place) {
	p, more := advance(p, first, '}')
	if !more {
		return Token{}, p
	}
	if !isQuote(ByteAt(p)) {
		return Token{}, Invalid
	}
	end, escaped := stringEnd(p)
	if end == Invalid || ByteAt(SkipSpace(end)) != ':' {
		return Token{}, Invalid
	}
	return Between(p, end, escaped), SkipSpace(SkipSpace(end) + 1)
}

// Name returns the text of a key, which lasts no longer than the chunk.
func (t Token) Name() []byte {
	var scratch []byte
	if t.Escaped {
		scratch = make([]byte, t.Size)
	}
	return t.contents(scratch)
}

// IsRecordArray reports whether the array at p is valid and holds only objects.
func IsRecordArray(p Place) bool {
	for p, more := NextElement(p, true); ; p, more = NextElement(p, false) {
		if !more {
			return p != Invalid
		}
		if ByteAt(p) != '{' {
			return false
		}
		if p, _ = ValueEnd(p, 1); p == Invalid {
			return false
		}
	}
}

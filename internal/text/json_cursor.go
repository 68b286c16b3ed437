package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxJSONDepth is Spark's limit on nesting.
const maxJSONDepth = 1000

var comma = []byte{','}

// JSONSyntax is what a reader accepts beyond the standard.
type JSONSyntax struct {
	Comments, BareNames, SingleQuotes, LeadingZeros bool
	// NonFinite allows the NonFiniteWords as values.
	NonFinite bool
	// AnyEscape lets a backslash come before any character, and ControlCharacters lets a string hold them.
	AnyEscape, ControlCharacters bool
}

// NonFiniteWords are the spellings of NaN and the infinities.
var NonFiniteWords = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}

// Normalize appends the first value of a document, if it has one, on one line in
// the standard's syntax, apart from the NonFiniteWords. It returns the rest of
// the document too, and whether the value is valid.
func (s JSONSyntax) Normalize(dst, document []byte) (_, rest []byte, valid bool) {
	c := jsonCursor{JSONSyntax: s, scanner: scanner{rest: document}, out: dst, keepNumbers: true}
	if c.peek(); c.done() {
		return dst, nil, !c.failed
	}
	if c.value(true); c.failed {
		return dst, nil, false
	}
	if last := c.out[len(c.out)-2]; last != '}' && last != ']' && last != '"' && !c.done() && c.rest[0] > ' ' {
		return dst, nil, false
	}
	return c.out[:len(c.out)-1], c.rest, true
}

// AppendCompactJSON appends a valid value as Spark rewrites it: without spaces,
// and with each number that is no integer printed as a double.
func AppendCompactJSON(dst, value []byte) []byte {
	c := jsonCursor{JSONSyntax: JSONSyntax{SingleQuotes: true, NonFinite: true}, scanner: scanner{rest: value}, out: dst}
	c.value(true)
	return bytes.TrimSuffix(c.out, comma)
}

// jsonCursor reads one value, and does not look at what follows. It writes a comma after each value.
type jsonCursor struct {
	JSONSyntax
	scanner
	out         []byte
	unescaped   []byte
	depth       int
	keepNumbers bool
}

func (c *jsonCursor) peek() byte {
	for ; len(c.rest) > 0 && !c.failed; c.rest = c.rest[1:] {
		if b := c.rest[0]; b != ' ' && b != '\n' && b != '\t' && b != '\r' && (b != '/' || !c.skipComment()) {
			return b
		}
	}
	return 0
}

// skipComment moves to the last byte of a comment, if one is allowed and comes next.
func (c *jsonCursor) skipComment() bool {
	if !c.Comments || len(c.rest) < 2 {
		return false
	}
	switch c.rest[1] {
	case '/':
		if end := bytes.IndexAny(c.rest, "\r\n"); end >= 0 {
			c.rest = c.rest[end:]
		} else {
			c.rest = c.rest[len(c.rest)-1:]
		}
		return true
	case '*':
		if end := bytes.Index(c.rest[2:], []byte("*/")); end >= 0 {
			c.rest = c.rest[end+3:]
			return true
		}
	}
	return false
}

func (c *jsonCursor) name() []byte {
	if first := c.peek(); !c.BareNames || first == '"' || first == '\'' {
		return c.quoted()
	}
	rest := bytes.TrimLeftFunc(c.rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$@#*+-", r)
	})
	name := c.rest[:len(c.rest)-len(rest)]
	c.rest, c.failed = rest, c.failed || len(name) == 0
	return name
}

// members reads the object or array that comes next, leaving each value to visit.
func (c *jsonCursor) members(visit func(name []byte)) {
	closing := c.rest[0] + 2
	c.rest, c.depth = c.rest[1:], c.depth+1
	c.failed = c.failed || c.depth > maxJSONDepth
	for more := c.peek() != closing; more && !c.failed; more = c.peek() == ',' && c.accept(',') {
		var name []byte
		if closing == '}' {
			name = c.name()
			c.peek()
			c.expect(':')
		}
		visit(name)
	}
	c.expect(closing)
	c.depth--
}

// quoted reads a string, which lasts until the next.
func (c *jsonCursor) quoted() []byte {
	quote, escaped := c.peek(), false
	for i := 1; i < len(c.rest) && (quote == '"' || quote == '\'' && c.SingleQuotes); i++ {
		if i += plainRun(c.rest[i:], quote); i == len(c.rest) {
			break
		}
		switch c.rest[i] {
		case '\\':
			i, escaped = i+1, true
		case quote:
			body := c.rest[1:i]
			if c.rest = c.rest[i+1:]; escaped {
				return c.unescape(body)
			}
			return body
		default:
			c.failed = c.failed || !c.ControlCharacters
		}
	}
	c.failed = true
	return nil
}

// plainRun counts the bytes before the first quote, backslash or control character.
func plainRun(b []byte, quote byte) (n int) {
	const ones = 0x0101010101010101
	for ; n+8 <= len(b); n += 8 {
		// Only a byte that is sought starts a borrow, so the lowest flag is right.
		word := binary.LittleEndian.Uint64(b[n:])
		below := (word ^ ones*uint64(quote) - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')
		if found := below &^ word & (ones * 0x80); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(b) && b[n] >= ' ' && b[n] != quote && b[n] != '\\' {
		n++
	}
	return n
}

func (c *jsonCursor) unescape(body []byte) []byte {
	unit := func() rune {
		code, err := strconv.ParseUint(Borrow(body[:min(4, len(body))]), 16, 16)
		c.failed, body = c.failed || err != nil || len(body) < 4, body[min(4, len(body)):]
		return rune(code)
	}
	b := c.unescaped[:0]
	for len(body) > 0 {
		plain, rest, found := bytes.Cut(body, []byte{'\\'})
		if b, body = append(b, plain...), nil; !found {
			break
		}
		body = rest[1:]
		if i := strings.IndexByte(`"'\/bfnrt`, rest[0]); i >= 0 {
			b = append(b, "\"'\\/\b\f\n\r\t"[i])
			continue
		}
		if rest[0] != 'u' {
			b, c.failed = append(b, rest[0]), c.failed || !c.AnyEscape
			continue
		}
		code := unit()
		if afterFirst := body; utf16.IsSurrogate(code) {
			low := rune(0)
			if bytes.HasPrefix(body, []byte(`\u`)) {
				body = body[2:]
				low = unit()
			}
			if code = utf16.DecodeRune(code, low); code == utf8.RuneError {
				code, body = '?', afterFirst // what Java makes of half a pair
			}
		}
		b = utf8.AppendRune(b, code)
	}
	c.unescaped = b
	return b
}

func (c *jsonCursor) closeWith(bracket byte) {
	c.out = append(bytes.TrimSuffix(c.out, comma), bracket, ',')
}

// value reads any value, and perhaps writes it.
func (c *jsonCursor) value(write bool) {
	switch first := c.peek(); first {
	case '{', '[':
		if !write {
			c.members(func([]byte) { c.value(false) })
			return
		}
		c.out = append(c.out, first)
		c.members(func(name []byte) {
			if first == '{' {
				c.out = append(AppendJSONString(c.out, name), ':')
			}
			c.value(true)
		})
		c.closeWith(first + 2)
	case '"', '\'':
		if body := c.quoted(); write {
			c.out = append(AppendJSONString(c.out, body), ',')
		}
	default:
		c.scalar(write)
	}
}

var jsonWords = append([]string{"true", "false", "null"}, NonFiniteWords...)

func (c *jsonCursor) scalar(write bool) {
	var whole bool
	start := c.rest
	if len(start) > 0 && !isDigit(start[0]) && (len(start) < 2 || !isDigit(start[1])) {
		word := slices.IndexFunc(jsonWords, func(word string) bool { return strings.HasPrefix(Borrow(start), word) })
		if whole = word < 3; word < 0 || !whole && !c.NonFinite {
			c.failed = true
			return
		}
		c.rest = c.rest[len(jsonWords[word]):]
	} else {
		whole = c.numeral()
	}
	switch token := start[:len(start)-len(c.rest)]; {
	case !write || c.failed:
	case c.keepNumbers:
		digits, negative := bytes.CutPrefix(token, []byte{'-'})
		for len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
			digits = digits[1:]
		}
		if negative {
			c.out = append(c.out, '-')
		}
		c.out = append(append(c.out, digits...), ',')
	case string(token) == "-0":
		c.out = append(c.out, "0,"...)
	case whole:
		c.out = append(append(c.out, token...), ',')
	default:
		x, _ := ParseDouble(token)
		c.out = append(appendJSONDouble(c.out, x), ',')
	}
}

// numeral reads a number, and reports whether it is written as an integer.
func (c *jsonCursor) numeral() bool {
	digits := func() {
		_, count := c.fraction()
		c.failed = c.failed || count == 0
	}
	if c.accept('-'); c.LeadingZeros || !c.accept('0') {
		digits()
	}
	whole := len(c.rest)
	if c.accept('.') {
		digits()
	}
	if c.accept('e') || c.accept('E') {
		c.rest, _ = cutSign(c.rest)
		digits()
	}
	c.failed = c.failed || !c.done() && isDigit(c.rest[0])
	return whole == len(c.rest)
}

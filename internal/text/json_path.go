package text

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONPath is a path of get_json_object, such as $.store.books[*]['title'].
type JSONPath []jsonStep

type jsonStep struct {
	name  string // of a field, or else
	index int    // of an element, or everyElement
}

const everyElement = -1

var jsonStepSyntax = regexp.MustCompile(`^(?:\[(\*|\d{1,18})\]|\.([^.\[]+)|\['([^'?]+)'\])`)

// ParseJSONPath reports whether a path is well-formed and could match anything.
func ParseJSONPath(source string) (path JSONPath, ok bool) {
	for source, ok = strings.CutPrefix(source, "$"); ok && source != ""; {
		parts := jsonStepSyntax.FindStringSubmatch(source)
		if parts == nil || parts[2]+parts[3] == "*" {
			return nil, false
		}
		index, err := strconv.Atoi(parts[1])
		if err != nil {
			index = everyElement
		}
		path, source = append(path, jsonStep{parts[2] + parts[3], index}), source[len(parts[0]):]
	}
	return path, ok
}

func (p JSONPath) startsWithWildcard() bool {
	return len(p) > 0 && p[0] == jsonStep{index: everyElement}
}

// Append appends what the path finds in a document: the text of one string, or
// else compact JSON. It reports whether it found anything in valid JSON.
func (p JSONPath) Append(dst, document []byte) ([]byte, bool) {
	c := jsonCursor{scanner: scanner{rest: document}, out: dst}
	found := c.follow(p, rawStyle)
	return bytes.TrimSuffix(c.out, comma), found && !c.failed
}

// JSONMembers visits the names of a document's outermost object, or the
// elements of its array with no name. It reports whether the document is valid
// and starts with the given bracket.
func JSONMembers(document []byte, opening byte, visit func(name []byte)) bool {
	c := jsonCursor{scanner: scanner{rest: document}}
	if c.peek() != opening {
		return false
	}
	c.members(func(name []byte) {
		visit(name)
		c.value(false)
	})
	return !c.failed
}

// maxJSONDepth is Spark's limit on nesting.
const maxJSONDepth = 1000

var comma = []byte{','}

// jsonCursor reads JSON as leniently as Spark: strings may have single quotes
// and hold control characters, and what follows the first value is not looked at.
// It writes a comma after each value.
type jsonCursor struct {
	scanner
	out       []byte
	unescaped []byte
	depth     int
}

func (c *jsonCursor) peek() byte {
	for ; len(c.rest) > 0 && !c.failed; c.rest = c.rest[1:] {
		if b := c.rest[0]; b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// members reads the object or array that comes next, leaving each value to visit.
func (c *jsonCursor) members(visit func(name []byte)) {
	closing := c.rest[0] + 2
	c.rest, c.depth = c.rest[1:], c.depth+1
	c.failed = c.failed || c.depth > maxJSONDepth
	for more := c.peek() != closing; more && !c.failed; more = c.peek() == ',' && c.accept(',') {
		var name []byte
		if closing == '}' {
			name = c.quoted()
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
	for i := 1; i < len(c.rest) && (quote == '"' || quote == '\''); i++ {
		switch c.rest[i] {
		case '\\':
			i, escaped = i+1, true
		case quote:
			body := c.rest[1:i]
			if c.rest = c.rest[i+1:]; escaped {
				return c.unescape(body)
			}
			return body
		}
	}
	c.failed = true
	return nil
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
		code := unit()
		if utf16.IsSurrogate(code) && bytes.HasPrefix(body, []byte(`\u`)) {
			body = body[2:]
			code = utf16.DecodeRune(code, unit())
		}
		b, c.failed = utf8.AppendRune(b, code), c.failed || rest[0] != 'u'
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

func (c *jsonCursor) scalar(write bool) {
	start, whole := c.rest, true
	if end := len(c.rest) - len(bytes.TrimLeft(c.rest, "truefalsn")); end > 0 {
		word := Borrow(c.rest[:end])
		c.rest, c.failed = c.rest[end:], c.failed || word != "true" && word != "false" && word != "null"
	} else {
		whole = c.numeral()
	}
	switch token := start[:len(start)-len(c.rest)]; {
	case !write || c.failed:
	case string(token) == "-0":
		c.out = append(c.out, "0,"...)
	case whole:
		c.out = append(append(c.out, token...), ',')
	default:
		x, _ := ParseDouble(token)
		if isFinite(x) {
			c.out = append(AppendDouble(c.out, x), ',')
		} else {
			c.out = append(AppendDouble(append(c.out, '"'), x), '"', ',')
		}
	}
}

// numeral reads a number, and reports whether it is written as an integer.
func (c *jsonCursor) numeral() bool {
	digits := func() {
		_, count := c.fraction()
		c.failed = c.failed || count == 0
	}
	if c.accept('-'); !c.accept('0') {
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

// jsonStyle is how what a path finds is written.
type jsonStyle uint8

const (
	rawStyle     jsonStyle = iota // a string without its quotes
	quotedStyle                   // as JSON
	flattenStyle                  // the elements of arrays in their place
)

// follow reads one value, writes what the path finds in it, and reports whether there was anything.
func (c *jsonCursor) follow(path JSONPath, style jsonStyle) (found bool) {
	switch first := c.peek(); {
	case len(path) == 0 && style == rawStyle && (first == '"' || first == '\''):
		c.out = append(append(c.out, c.quoted()...), ',')
		return true
	case len(path) == 0 && style == flattenStyle && first == '[':
		return c.followEach(nil, style) > 0
	case len(path) == 0:
		c.value(true)
		return true
	case first == '{' && path[0].name != "":
		c.members(func(name []byte) {
			if !found && string(name) == path[0].name && c.peek() != 'n' {
				found = c.follow(path[1:], style)
			} else {
				c.value(false)
			}
		})
	case first != '[' || path[0].name != "":
		c.value(false)
	case path.startsWithWildcard():
		return c.followWildcard(path[1:], style)
	default:
		if path[1:].startsWithWildcard() {
			style = quotedStyle
		}
		index := 0
		c.members(func([]byte) {
			if index++; index-1 == path[0].index {
				found = c.follow(path[1:], style)
			} else {
				c.value(false)
			}
		})
	}
	return found
}

func (c *jsonCursor) followEach(path JSONPath, style jsonStyle) (found int) {
	c.members(func([]byte) {
		if c.follow(path, style) {
			found++
		}
	})
	return found
}

func (c *jsonCursor) followWildcard(path JSONPath, style jsonStyle) bool {
	start, bracketed := len(c.out), style == quotedStyle
	if style = max(style, quotedStyle); path.startsWithWildcard() {
		path, style, bracketed = path[1:], flattenStyle, true
	}
	c.out = append(c.out, '[')
	found := c.followEach(path, style)
	switch {
	case bracketed || found > 1:
		c.closeWith(']')
	case found == 1:
		c.out = append(c.out[:start], c.out[start+1:]...)
	default:
		c.out = c.out[:start]
	}
	return found > 0
}

package text

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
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
	c := jsonCursor{JSONSyntax: pathSyntax, scanner: scanner{rest: document}, out: dst}
	found := c.follow(p, rawStyle)
	return bytes.TrimSuffix(c.out, comma), found && !c.failed
}

// JSONMembers visits the names of a document's outermost object, or the
// elements of its array with no name. It reports whether the document is valid
// and starts with the given bracket.
func JSONMembers(document []byte, opening byte, visit func(name []byte)) bool {
	c := jsonCursor{JSONSyntax: pathSyntax, scanner: scanner{rest: document}}
	if c.peek() != opening {
		return false
	}
	c.members(func(name []byte) {
		visit(name)
		c.value(false)
	})
	return !c.failed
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

// pathSyntax is what the functions that pick from JSON text accept.
var pathSyntax = JSONSyntax{SingleQuotes: true, ControlCharacters: true}

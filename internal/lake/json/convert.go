package json

import (
	"encoding/base64"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// outcome is how a value fared. As in Spark, a struct survives the failure of
// a field, but an array or map does not survive that of an element.
type outcome uint8

const (
	converted outcome = iota
	partial           // kept, with NULL for some field inside
	failed            // NULL
)

// converter turns tokens, whose syntax is valid, into a vector of one type. A
// nested type hands the tokens inside to its children, a column at a time.
type converter struct {
	account  *memory.Account
	zone     *civil.Zone
	children []*converter
	childOf  map[string]int // of a struct
	scratch  []byte

	tokens []token
	// outcomes has an entry for each token if flawed, and otherwise all were converted.
	outcomes []outcome
	flawed   bool
}

func newConverter(account *memory.Account, t types.Type, zone *civil.Zone) *converter {
	c := &converter{account: account, zone: zone, childOf: map[string]int{}}
	for i, field := range t.Fields {
		c.children, c.childOf[field.Name] = append(c.children, newConverter(account, field.Type, zone)), i
	}
	return c
}

// convert fills out, which has a row for each token.
func (c *converter) convert(out *vector.Vector) {
	c.flawed = false
	switch t := out.Type; t.Kind {
	case types.StringKind:
		c.strings(out)
	case types.BinaryKind:
		c.parseQuoted(out, func(b []byte) (vector.View, bool) {
			value, err := base64.StdEncoding.AppendDecode(out.Arena().Bytes(len(b))[:0], b)
			return vector.ViewOf(value), err == nil
		})
	case types.BooleanKind:
		c.parse(out, lines.ParseBool)
	case types.ByteKind:
		c.parse(out, lines.ParseInt[int8])
	case types.ShortKind:
		c.parse(out, lines.ParseInt[int16])
	case types.IntKind:
		c.parse(out, lines.ParseInt[int32])
	case types.LongKind:
		c.parse(out, lines.ParseInt[int64])
	case types.FloatKind:
		c.parse(out, func(b []byte) (float32, bool) { return text.ParseFloat(floating(b)) })
	case types.DoubleKind:
		c.parse(out, parseDouble)
	case types.DecimalKind:
		c.decimals(out)
	case types.DateKind:
		c.parseQuoted(out, text.ParseDate)
	case types.TimestampKind:
		c.parseValues(out, c.timestamp)
	case types.TimestampNTZKind:
		c.parseQuoted(out, lines.ParseTimestampNTZ)
	case types.StructKind:
		c.structs(out)
	case types.ArrayKind, types.MapKind:
		c.collections(out)
	default: // the NULL type, which Reset has filled
	}
}

func (c *converter) report(out *vector.Vector, row int, o outcome) {
	if !c.flawed {
		c.outcomes, c.flawed = c.account.Reuse(c.outcomes, len(c.tokens)), true
		clear(c.outcomes)
	}
	if c.outcomes[row] = max(c.outcomes[row], o); o == failed {
		out.SetNull(row)
	}
}

// strings gives a value that is no string its text.
func (c *converter) strings(out *vector.Vector) {
	views := out.Values[vector.View]()
	for i, t := range c.tokens {
		switch {
		case t.null():
			out.SetNull(i)
		case !t.quoted():
			views[i] = vector.ViewAt(t.at, int(t.size))
		case t.escaped:
			views[i] = vector.ViewOf(t.contents(out.Arena().Bytes(int(t.size))))
		default:
			views[i] = vector.ViewAt(t.at+1, int(t.size)-2)
		}
	}
}

// parse converts the tokens' own text, quotes and all.
func (c *converter) parse[T any](out *vector.Vector, parse func([]byte) (T, bool)) {
	values := out.Values[T]()
	for i, t := range c.tokens {
		var ok bool
		if t.null() {
			out.SetNull(i)
		} else if values[i], ok = parse(t.bytes()); !ok {
			c.report(out, i, failed)
		}
	}
}

// parseValues converts the contents of strings, and the text of other tokens.
func (c *converter) parseValues[T any](out *vector.Vector, parse func(value []byte, quoted bool) (T, bool)) {
	c.parse(out, func(b []byte) (T, bool) {
		if !isQuote(b[0]) {
			return parse(b, false)
		}
		c.scratch = c.account.Reuse(c.scratch, len(b))
		return parse(token{memory.AddressOf(&b[0]), uint32(len(b)), slices.Contains(b, '\\')}.contents(c.scratch), true)
	})
}

// parseQuoted converts the contents of strings, and fails other tokens.
func (c *converter) parseQuoted[T any](out *vector.Vector, parse func([]byte) (T, bool)) {
	c.parseValues(out, func(b []byte, quoted bool) (T, bool) {
		value, ok := parse(b)
		return value, ok && quoted
	})
}

func parseDouble(b []byte) (float64, bool) {
	if value, ok := text.ParsePaddedDouble(b); ok && value != 0 {
		return value, true
	}
	return text.ParseDouble(floating(b))
}

// floating takes the quotes off the only strings that are numbers, and the sign off the integer -0.
func floating(b []byte) []byte {
	switch {
	case isQuote(b[0]) && slices.Contains(nonFinite, text.Borrow(b[1:len(b)-1])):
		return b[1 : len(b)-1]
	case string(b) == "-0":
		return b[1:]
	default:
		return b
	}
}

// timestamp takes a whole number for seconds since 1970.
func (c *converter) timestamp(b []byte, quoted bool) (int64, bool) {
	if quoted {
		return text.ParseTimestamp(b, c.zone)
	}
	seconds, ok := text.ParseInt(b)
	return seconds * civil.Second, ok && max(seconds, -(seconds+1)) < math.MaxInt64/civil.Second
}

func (c *converter) decimals(out *vector.Vector) {
	if out.Layout == types.Int128Layout {
		c.parseValues(out, func(b []byte, _ bool) (decimal.Int128, bool) { return lines.ParseDecimal(b, out.Type) })
		return
	}
	c.parseValues(out, func(b []byte, _ bool) (int64, bool) {
		value, ok := lines.ParseDecimal(b, out.Type)
		return int64(value.Lo), ok
	})
}

// opens reports whether a row's token starts with a bracket, and makes the row NULL if not.
func (c *converter) opens(out *vector.Vector, row int, bracket byte) bool {
	switch t := c.tokens[row]; {
	case t.null():
		out.SetNull(row)
	case byteAt(t.at) != bracket:
		c.report(out, row, failed)
	default:
		return true
	}
	return false
}

func (c *converter) structs(out *vector.Vector) {
	for _, child := range c.children {
		child.tokens = c.account.Reuse(child.tokens, len(c.tokens))
		clear(child.tokens)
	}
	fields := out.Type.Fields
	for row, t := range c.tokens {
		if !c.opens(out, row, '{') {
			continue
		}
		field := -1
		for key, p := nextMember(t.at, true); key.size > 0; key, p = nextMember(p, false) {
			end, escaped := valueEnd(p, 0)
			name, known := key.name(), true
			if field++; field >= len(fields) || fields[field].Name != string(name) {
				field, known = c.childOf[string(name)]
			}
			if known {
				c.children[field].tokens[row] = between(p, end, escaped)
			}
			p = end
		}
	}
	for i, child := range c.children {
		if child.convert(out.Children()[i]); child.flawed {
			for row, o := range child.outcomes {
				c.report(out, row, min(o, partial))
			}
		}
	}
}

// collections converts arrays, or objects as maps.
func (c *converter) collections(out *vector.Vector) {
	spans, keys, items := out.Values[vector.Span](), c.children[0], c.children[len(c.children)-1]
	keys.tokens, items.tokens = keys.tokens[:0], items.tokens[:0]
	for row, t := range c.tokens {
		first := len(items.tokens)
		if out.Type.Kind == types.ArrayKind && c.opens(out, row, '[') {
			for p, more := nextElement(t.at, true); more; p, more = nextElement(p, false) {
				p = items.addValue(p)
			}
		} else if out.Type.Kind == types.MapKind && c.opens(out, row, '{') {
			for key, p := nextMember(t.at, true); key.size > 0; key, p = nextMember(p, false) {
				keys.add(key)
				p = items.addValue(p)
			}
		}
		spans[row] = vector.Span{Offset: uint32(first), Len: uint32(len(items.tokens) - first)}
	}
	for i, child := range c.children {
		out.Children()[i].Reset(len(child.tokens))
		child.convert(out.Children()[i])
	}
	if items.flawed {
		for row, span := range spans {
			if span.Len > 0 {
				c.report(out, row, slices.Max(items.outcomes[span.Offset:][:span.Len]))
			}
		}
	}
}

func (c *converter) add(t token) {
	c.tokens = c.account.Resize(c.tokens, len(c.tokens)+1)
	c.tokens[len(c.tokens)-1] = t
}

// addValue adds the value at p, and returns its end.
func (c *converter) addValue(p place) place {
	end, escaped := valueEnd(p, 0)
	c.add(between(p, end, escaped))
	return end
}

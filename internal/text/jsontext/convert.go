package jsontext

import (
	"encoding/base64"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
	"github.com/carbidesql/carbide/internal/text/record"
)

// Outcome is how a value fared. As in Spark, a struct survives the failure of
// a field, but an array or map does not survive that of an element.
type Outcome uint8

// The outcomes.
const (
	Converted Outcome = iota
	Partial           // kept, with NULL for some field inside
	Failed            // NULL
)

// Converter turns tokens, whose syntax is valid, into a vector of one type. A
// nested type hands the tokens inside to its children, a column at a time.
type Converter struct {
	account            *memory.Account
	zone               *civil.Zone
	children           []*Converter
	childOf            map[string]int // of a struct
	scratch, compacted []byte

	options *Options
	builder variant.Builder
	// Compact rewrites a value that is no string where a string is wanted, as from_json does. Files keep its text.
	Compact bool

	Tokens []Token
	// Outcomes has an entry for each token if Flawed, and otherwise all were converted.
	Outcomes []Outcome
	Flawed   bool
}

// NewConverter returns a converter, for one goroutine, to a type that is Readable.
func (o *Options) NewConverter(account *memory.Account, t types.Type, zone *civil.Zone) *Converter {
	c := &Converter{account: account, options: o, zone: zone, childOf: map[string]int{}}
	for i, field := range t.Fields {
		c.children, c.childOf[field.Name] = append(c.children, o.NewConverter(account, field.Type, zone)), i
	}
	return c
}

// Ignore leaves the field of a name NULL, whatever the objects hold.
func (c *Converter) Ignore(name string) { delete(c.childOf, name) }

// Convert fills out, which has a row for each token.
func (c *Converter) Convert(out *vector.Vector) {
	c.Flawed = false
	for _, child := range c.children {
		child.Compact = c.Compact
	}
	switch t := out.Type; t.Kind {
	case types.StringKind:
		c.strings(out)
	case types.BinaryKind:
		c.parseQuoted(out, func(b []byte) (vector.View, bool) {
			value, err := base64.StdEncoding.AppendDecode(out.Arena().Bytes(len(b))[:0], b)
			return vector.ViewOf(value), err == nil
		})
	case types.BooleanKind:
		c.parse(out, record.ParseBool)
	case types.ByteKind:
		c.parse(out, func(b []byte) (int8, bool) {
			x, ok := record.ParseInt[int16](b)
			return int8(x), ok && x >= math.MinInt8 && x <= math.MaxUint8 // Spark takes a byte with or without a sign
		})
	case types.ShortKind:
		c.parse(out, record.ParseInt[int16])
	case types.IntKind:
		c.parse(out, record.ParseInt[int32])
	case types.LongKind:
		c.parse(out, record.ParseInt[int64])
	case types.FloatKind:
		c.parse(out, func(b []byte) (float32, bool) { return text.ParseFloat(floating(b)) })
	case types.DoubleKind:
		c.parse(out, parseDouble)
	case types.DecimalKind:
		c.decimals(out)
	case types.DateKind:
		c.parseQuoted(out, c.options.Times.ParseDate)
	case types.TimestampKind:
		c.parseValues(out, c.timestamp)
	case types.TimestampNTZKind:
		c.parseQuoted(out, c.options.Times.ParseTimestampNTZ)
	case types.YearMonthKind:
		c.parseQuoted(out, record.IntervalParser[int32](t))
	case types.DayTimeKind:
		c.parseQuoted(out, record.IntervalParser[int64](t))
	case types.CalendarKind:
		c.parseQuoted(out, func(b []byte) (types.CalendarInterval, bool) {
			x, outcome := text.ParseCalendarInterval(b)
			return x, outcome == text.Valid
		})
	case types.VariantKind:
		c.variants(out)
	case types.StructKind:
		c.structs(out)
	case types.ArrayKind, types.MapKind:
		c.collections(out)
	default: // the NULL type, which Reset has filled
	}
}

func (c *Converter) report(out *vector.Vector, row int, o Outcome) {
	if !c.Flawed {
		c.Outcomes, c.Flawed = c.account.Reuse(c.Outcomes, len(c.Tokens)), true
		clear(c.Outcomes)
	}
	if c.Outcomes[row] = max(c.Outcomes[row], o); o == Failed {
		out.SetNull(row)
	}
}

// strings gives a value that is no string its text.
func (c *Converter) strings(out *vector.Vector) {
	views := out.Values[vector.View]()
	for i, t := range c.Tokens {
		switch {
		case t.null():
			out.SetNull(i)
		case !t.quoted() && c.Compact:
			c.compacted = text.AppendCompactJSON(c.compacted[:0], t.Bytes())
			out.SetBytes(i, c.compacted)
		case !t.quoted():
			views[i] = vector.ViewAt(t.At, int(t.Size))
		case t.Escaped:
			views[i] = vector.ViewOf(t.contents(out.Arena().Bytes(int(t.Size))))
		default:
			views[i] = vector.ViewAt(t.At+1, int(t.Size)-2)
		}
	}
}

// parse converts the tokens' own text, quotes and all.
func (c *Converter) parse[T any](out *vector.Vector, parse func([]byte) (T, bool)) {
	values := out.Values[T]()
	for i, t := range c.Tokens {
		var ok bool
		if t.null() {
			out.SetNull(i)
		} else if values[i], ok = parse(t.Bytes()); !ok {
			c.report(out, i, Failed)
		}
	}
}

// parseValues converts the contents of strings, and the text of other tokens.
func (c *Converter) parseValues[T any](out *vector.Vector, parse func(value []byte, quoted bool) (T, bool)) {
	c.parse(out, func(b []byte) (T, bool) {
		if !isQuote(b[0]) {
			return parse(b, false)
		}
		c.scratch = c.account.Reuse(c.scratch, len(b))
		return parse(Token{memory.AddressOf(&b[0]), uint32(len(b)), slices.Contains(b, '\\')}.contents(c.scratch), true)
	})
}

// parseQuoted converts the contents of strings, and fails other tokens.
func (c *Converter) parseQuoted[T any](out *vector.Vector, parse func([]byte) (T, bool)) {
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
	case isQuote(b[0]) && slices.Contains(text.NonFiniteWords, text.Borrow(b[1:len(b)-1])):
		return b[1 : len(b)-1]
	case string(b) == "-0":
		return b[1:]
	default:
		return b
	}
}

// timestamp takes a whole number for seconds since 1970.
func (c *Converter) timestamp(b []byte, quoted bool) (int64, bool) {
	if quoted {
		return c.options.Times.ParseTimestamp(b, c.zone)
	}
	seconds, ok := text.ParseInt(b)
	return seconds * civil.Second, ok && max(seconds, -(seconds+1)) < math.MaxInt64/civil.Second
}

func (c *Converter) decimals(out *vector.Vector) {
	if out.Layout == types.Int128Layout {
		c.parseValues(out, func(b []byte, _ bool) (decimal.Int128, bool) { return record.ParseDecimal(b, out.Type) })
		return
	}
	c.parseValues(out, func(b []byte, _ bool) (int64, bool) {
		value, ok := record.ParseDecimal(b, out.Type)
		return int64(value.Lo), ok
	})
}

// opens reports whether a row's token starts with a bracket, and makes the row NULL if not.
func (c *Converter) opens(out *vector.Vector, row int, bracket byte) bool {
	switch t := c.Tokens[row]; {
	case t.null():
		out.SetNull(row)
	case ByteAt(t.At) != bracket:
		c.report(out, row, Failed)
	default:
		return true
	}
	return false
}

func (c *Converter) structs(out *vector.Vector) {
	for _, child := range c.children {
		child.Tokens = c.account.Reuse(child.Tokens, len(c.Tokens))
		clear(child.Tokens)
	}
	fields := out.Type.Fields
	for row, t := range c.Tokens {
		if !c.opens(out, row, '{') {
			continue
		}
		field := -1
		for key, p := NextMember(t.At, true); key.Size > 0; key, p = NextMember(p, false) {
			end, escaped := ValueEnd(p, 0)
			name, known := key.Name(), true
			if field++; field >= len(fields) || len(c.childOf) < len(fields) || fields[field].Name != string(name) {
				field, known = c.childOf[string(name)]
			}
			if known {
				c.children[field].Tokens[row] = Between(p, end, escaped)
			}
			p = end
		}
	}
	for i, child := range c.children {
		if child.Convert(out.Children()[i]); child.Flawed {
			for row, o := range child.Outcomes {
				c.report(out, row, min(o, Partial))
			}
		}
	}
}

// collections converts arrays, or objects as maps.
func (c *Converter) collections(out *vector.Vector) {
	spans, keys, items := out.Values[vector.Span](), c.children[0], c.children[len(c.children)-1]
	keys.Tokens, items.Tokens = keys.Tokens[:0], items.Tokens[:0]
	for row, t := range c.Tokens {
		first := len(items.Tokens)
		if out.Type.Kind == types.ArrayKind && c.opens(out, row, '[') {
			for p, more := NextElement(t.At, true); more; p, more = NextElement(p, false) {
				p = items.addValue(p)
			}
		} else if out.Type.Kind == types.MapKind && c.opens(out, row, '{') {
			for key, p := NextMember(t.At, true); key.Size > 0; key, p = NextMember(p, false) {
				keys.add(key)
				p = items.addValue(p)
			}
		}
		spans[row] = vector.Span{Offset: uint32(first), Len: uint32(len(items.Tokens) - first)}
	}
	for i, child := range c.children {
		out.Children()[i].Reset(len(child.Tokens))
		child.Convert(out.Children()[i])
	}
	if items.Flawed {
		for row, span := range spans {
			if span.Len > 0 {
				c.report(out, row, slices.Max(items.Outcomes[span.Offset:][:span.Len]))
			}
		}
	}
}

func (c *Converter) add(t Token) {
	c.Tokens = c.account.Resize(c.Tokens, len(c.Tokens)+1)
	c.Tokens[len(c.Tokens)-1] = t
}

// addValue adds the value at p, and returns its end.
func (c *Converter) addValue(p Place) Place {
	end, escaped := ValueEnd(p, 0)
	c.add(Between(p, end, escaped))
	return end
}

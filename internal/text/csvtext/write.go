package csvtext

import (
	"bytes"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Writer writes records with the bytes that Spark gives them. It belongs to one goroutine.
type Writer struct {
	*Options
	Binary conf.BinaryStyle
	zone   *civil.Zone
	value  []byte
	// special marks the bytes that may make a field need quotes.
	special [256]bool
	// bareIsSafe says that no number or date needs quotes.
	bareIsSafe bool
	columns    []column
}

// NewWriter returns a writer for a session in the given zone.
func (o *Options) NewWriter(session *time.Location) *Writer {
	w := &Writer{Options: o, zone: o.Times.NewZone(session)}
	w.special['\n'], w.special['\r'], w.special[o.Separator[0]], w.special[o.Quote] = true, true, true, true
	w.bareIsSafe = !w.quoteAll && !strings.ContainsAny(text.BareCharacters, string([]byte{o.Separator[0], o.Quote, o.Comment}))
	return w
}

type column struct {
	*vector.Vector
	nulls   []bool
	strings []vector.View // nil unless the type is STRING
	bare    text.Bare
}

// Load names the flat columns whose rows AppendRow writes.
func (w *Writer) Load(columns []*vector.Vector) {
	w.columns = w.columns[:0]
	for _, v := range columns {
		c := column{Vector: v, nulls: v.Nulls()}
		if v.Type.Kind == types.StringKind && !w.quoteAll {
			c.strings = v.Values[vector.View]()
		} else if w.bareIsSafe {
			c.bare = w.Times.Bare(v)
		}
		w.columns = append(w.columns, c)
	}
}

// ordinary reports whether a string can be written as it is, wherever it stands.
func (w *Writer) ordinary(value []byte) bool {
	if len(value) == 0 || value[0] <= '#' || value[0] == w.Comment || value[len(value)-1] <= ' ' {
		return false
	}
	for _, c := range value {
		if w.special[c] {
			return false
		}
	}
	return true
}

// AppendRow appends one row, without a line break.
func (w *Writer) AppendRow(dst []byte, row int) []byte {
	for i := range w.columns {
		if i > 0 && len(w.Separator) == 1 {
			dst = append(dst, w.Separator[0])
		} else if i > 0 {
			dst = append(dst, w.Separator...)
		}
		c := &w.columns[i]
		if c.nulls != nil && c.nulls[row] {
			dst = w.appendQuoted(dst, []byte(w.NullValue), i == 0)
			continue
		}
		if c.bare != nil {
			if printed := c.bare(dst, row); printed != nil {
				dst = printed
				continue
			}
		}
		switch {
		case c.strings == nil:
			w.value = w.appendValue(w.value[:0], c.Vector, row)
			dst = w.AppendField(dst, w.value, i == 0)
		case w.ordinary(c.strings[row].Bytes()):
			dst = append(dst, c.strings[row].Bytes()...)
		default:
			dst = w.AppendField(dst, c.strings[row].Bytes(), i == 0)
		}
	}
	return dst
}

// AppendField appends the text of a field that is not NULL, such as a column's name.
func (w *Writer) AppendField(dst, value []byte, first bool) []byte {
	for w.TrimLeading && len(value) > 0 && value[0] <= ' ' {
		value = value[1:]
	}
	if w.TrimTrailing {
		value = trimTrailing(value)
	}
	switch {
	case len(value) > 0:
		return w.appendQuoted(dst, value, first)
	case w.EmptyValue == `""`:
		return append(dst, w.EmptyValue...)
	default:
		return w.appendQuoted(dst, []byte(w.EmptyValue), first)
	}
}

// appendQuoted puts a value in quotes if it needs them.
func (w *Writer) appendQuoted(dst, value []byte, first bool) []byte {
	if !w.quoteAll && !w.needsQuotes(value, first) {
		return append(dst, value...)
	}
	quote := w.Quote
	if quote == None {
		quote = 0 // which Spark writes, having no other way to say that there is none
	}
	dst = append(dst, quote)
	for _, c := range value {
		if (c == w.Quote || c == w.Escape) && c != None && w.Escape != None {
			dst = append(dst, w.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, quote)
}

func (w *Writer) needsQuotes(value []byte, first bool) bool {
	if len(value) > 0 && (value[0] == w.Quote || first && (value[0] == w.Comment || w.Comment == None && value[0] == '#')) {
		return true
	}
	for i, c := range value {
		if w.special[c] && (c == '\n' || c == '\r' || c == w.Quote && w.escapeQuotes || bytes.HasPrefix(value[i:], []byte(w.Separator))) {
			return true
		}
	}
	return false
}

// appendValue prints nested values, which only to_csv takes, nearly as a cast does.
func (w *Writer) appendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Kind {
	case types.DateKind, types.TimestampKind, types.TimestampNTZKind:
		return w.Times.Append(dst, v, row, w.zone)
	case types.StructKind:
		dst = append(dst, '{')
		for i, field := range v.Children() {
			dst = w.appendPart(dst, ",", i > 0, field, row)
		}
		return append(dst, '}')
	case types.ArrayKind, types.MapKind:
		span, parts := v.Values[vector.Span]()[row], v.Children()
		dst = append(dst, "[{"[len(parts)-1])
		for e := range int(span.Len) {
			if dst = w.appendPart(dst, ",", e > 0, parts[0], int(span.Offset)+e); len(parts) == 2 {
				dst = w.appendPart(dst, " ->", true, parts[1], int(span.Offset)+e)
			}
		}
		return append(dst, "]}"[len(parts)-1])
	default:
		return text.Printer{Pretty: true, Scientific: true, Binary: w.Binary}.Append(dst, v, row)
	}
}

func (w *Writer) appendPart(dst []byte, separator string, separated bool, v *vector.Vector, row int) []byte {
	if separated {
		dst = append(dst, separator...)
	}
	switch {
	case !v.IsNull(row) && separated:
		return w.appendValue(append(dst, ' '), v, row)
	case !v.IsNull(row):
		return w.appendValue(dst, v, row)
	case w.NullValue != "":
		return append(append(dst, ' '), w.NullValue...)
	default:
		return dst
	}
}

package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// AppendCSVHeader appends the line of column names.
func AppendCSVHeader(dst []byte, schema []types.Field) []byte {
	for n, field := range schema {
		dst = separate(dst, n, ",")
		dst = quoteCSV(append(dst, field.Name...), len(dst))
	}
	return append(dst, '\n')
}

// AppendCSV appends a line of RFC 4180 CSV for each row. NULL is an empty
// field, and the empty string a quoted one.
func (f Formatter) AppendCSV(dst []byte, batch *vector.Batch) []byte {
	for row := range batch.Len {
		for n, column := range batch.Columns {
			if dst = separate(dst, n, ","); !column.IsNull(row) {
				dst = quoteCSV(f.Append(dst, column, row), len(dst))
			}
		}
		dst = append(dst, '\n')
	}
	return dst
}

// quoteCSV puts the field that begins at start in quotes, if it needs them.
func quoteCSV(dst []byte, start int) []byte {
	if len(dst) > start && !slices.ContainsFunc(dst[start:], needsQuotes) {
		return dst
	}
	escaped := bytes.ReplaceAll(dst[start:], []byte(`"`), []byte(`""`))
	return append(append(append(dst[:start], '"'), escaped...), '"')
}

func needsQuotes(c byte) bool { return c <= ',' && (c == ',' || c == '"' || c == '\r' || c == '\n') }

// AppendJSON appends a line for each row: an object with every column, NULL or not.
func (f Formatter) AppendJSON(dst []byte, schema []types.Field, batch *vector.Batch) []byte {
	for row := range batch.Len {
		dst = append(f.appendObject(dst, schema, batch.Columns, row), '\n')
	}
	return dst
}

func (f Formatter) appendObject(dst []byte, fields []types.Field, columns []*vector.Vector, row int) []byte {
	dst = append(dst, '{')
	for n, column := range columns {
		dst = append(quoteJSON(separate(dst, n, ","), fields[n].Name), ':')
		dst = f.appendJSON(dst, column, row)
	}
	return append(dst, '}')
}

func (f Formatter) appendJSON(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	v, i := v.Locate(row)
	switch t := v.Type; {
	case t.Kind == types.StructKind:
		return f.appendObject(dst, t.Fields, v.Children(), i)
	case t.Kind == types.VariantKind:
		return f.Append(dst, v, i)
	case t.Kind == types.ArrayKind:
		span := v.Values[vector.Span]()[i]
		dst = append(dst, '[')
		for n := range int(span.Len) {
			dst = f.appendJSON(separate(dst, n, ","), v.Children()[0], int(span.Offset)+n)
		}
		return append(dst, ']')
	case t.Kind == types.MapKind:
		span := v.Values[vector.Span]()[i]
		dst = append(dst, '{')
		for n := range int(span.Len) {
			dst = append(f.appendQuoted(separate(dst, n, ","), v.Children()[0], int(span.Offset)+n), ':')
			dst = f.appendJSON(dst, v.Children()[1], int(span.Offset)+n)
		}
		return append(dst, '}')
	case t.Kind == types.BinaryKind:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Values[vector.View]()[i].Bytes()), '"')
	case t.Kind == types.BooleanKind || t.Numeric():
		bare := f.Append(dst, v, i)
		if finite := bare[len(bare)-1] <= '9'; finite || !t.Floating() {
			return bare
		}
	}
	return f.appendQuoted(dst, v, i)
}

func (f Formatter) appendQuoted(dst []byte, v *vector.Vector, row int) []byte {
	start := len(dst)
	dst = f.Append(dst, v, row)
	end := len(dst)
	dst = quoteJSON(dst, dst[start:end:end])
	return append(dst[:start], dst[end:]...)
}

func quoteJSON[Text string | []byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error says that invalid UTF-8 became U+FFFD
	return dst
}

// Package render turns results into text: Spark's tables and schema trees, CSV and JSON lines.
package render

import (
	"strconv"
	"time"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Formatter spells values as DataFrame.show does. It belongs to one goroutine.
type Formatter struct{ zone *civil.Zone }

// NewFormatter returns a formatter that shows timestamps in a zone.
func NewFormatter(zone *time.Location) Formatter { return Formatter{civil.NewZone(zone)} }

// Row returns the text of each value in one row.
func (f Formatter) Row(batch *vector.Batch, row int) []string {
	cells := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		cells[i] = string(f.Append(nil, column, row))
	}
	return cells
}

// Append appends the text of one row of a vector in any form.
func (f Formatter) Append(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "NULL"...)
	}
	v, i := v.Locate(row)
	switch v.Type.Kind {
	case types.BooleanKind:
		return strconv.AppendBool(dst, v.Values[bool]()[i])
	case types.ByteKind, types.ShortKind, types.IntKind, types.LongKind:
		return text.AppendInt(dst, integerAt(v, i))
	case types.DecimalKind:
		if v.Layout == types.Int128Layout {
			return text.AppendDecimal(dst, v.Values[decimal.Int128]()[i], v.Type.Scale)
		}
		return text.AppendDecimal(dst, decimal.From64(integerAt(v, i)), v.Type.Scale)
	case types.FloatKind:
		return text.AppendFloat(dst, v.Values[float32]()[i])
	case types.DoubleKind:
		return text.AppendDouble(dst, v.Values[float64]()[i])
	case types.StringKind:
		return append(dst, v.Values[vector.View]()[i].Bytes()...)
	case types.BinaryKind:
		return appendHex(dst, v.Values[vector.View]()[i].Bytes())
	case types.DateKind:
		return text.AppendDate(dst, v.Values[int32]()[i])
	case types.TimestampKind:
		return text.AppendTimestamp(dst, integerAt(v, i), f.zone)
	case types.TimestampNTZKind:
		return text.AppendTimestampNTZ(dst, integerAt(v, i))
	case types.YearMonthKind, types.DayTimeKind:
		return text.AppendInterval(dst, integerAt(v, i), v.Type)
	case types.CalendarKind:
		return text.AppendCalendarInterval(dst, v.Values[types.CalendarInterval]()[i])
	case types.VariantKind:
		return text.AppendVariant(dst, variant.At(v, i), f.zone)
	case types.StructKind:
		dst = append(dst, '{')
		for n, field := range v.Children() {
			dst = f.Append(separate(dst, n, ", "), field, i)
		}
		return append(dst, '}')
	default:
		return f.appendCollection(dst, v, v.Values[vector.Span]()[i])
	}
}

func (f Formatter) appendCollection(dst []byte, v *vector.Vector, span vector.Span) []byte {
	brackets := "[]"
	if v.Type.Kind == types.MapKind {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for n := range int(span.Len) {
		dst = separate(dst, n, ", ")
		for side, child := range v.Children() {
			dst = f.Append(separate(dst, side, " -> "), child, int(span.Offset)+n)
		}
	}
	return append(dst, brackets[1])
}

func integerAt(v *vector.Vector, i int) int64 {
	switch v.Layout {
	case types.Int8Layout:
		return int64(v.Values[int8]()[i])
	case types.Int16Layout:
		return int64(v.Values[int16]()[i])
	case types.Int32Layout:
		return int64(v.Values[int32]()[i])
	default:
		return v.Values[int64]()[i]
	}
}

func appendHex(dst, value []byte) []byte {
	const digits = "0123456789ABCDEF"
	dst = append(dst, '[')
	for n, b := range value {
		dst = append(separate(dst, n, " "), digits[b>>4], digits[b&15])
	}
	return append(dst, ']')
}

// separate appends the separator before every item but the first.
func separate(dst []byte, item int, separator string) []byte {
	if item == 0 {
		return dst
	}
	return append(dst, separator...)
}

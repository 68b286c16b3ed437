package text

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Printer renders values of any type, by default as CAST to STRING does.
type Printer struct {
	Zone *civil.Zone
	// Pretty asks for the form of show(): NULL in capitals, and binary as [0A FF].
	Pretty bool
	// Scientific gives tiny decimals an exponent, as CAST does with ANSI off.
	Scientific bool
}

// UpperHex holds the hexadecimal digits in order.
const UpperHex = "0123456789ABCDEF"

// Append appends one row of a vector in any form.
func (p Printer) Append(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		if p.Pretty {
			return append(dst, "NULL"...)
		}
		return append(dst, "null"...)
	}
	switch v, row = v.Locate(row); v.Type.Kind {
	case types.BooleanKind:
		return strconv.AppendBool(dst, v.Values[bool]()[row])
	case types.ByteKind, types.ShortKind, types.IntKind, types.LongKind:
		return AppendInt(dst, v.Integer(row))
	case types.DecimalKind:
		if p.Scientific {
			return AppendDecimalScientific(dst, decimalAt(v, row), v.Type.Scale)
		}
		return AppendDecimal(dst, decimalAt(v, row), v.Type.Scale)
	case types.FloatKind:
		return AppendFloat(dst, v.Values[float32]()[row])
	case types.DoubleKind:
		return AppendDouble(dst, v.Values[float64]()[row])
	case types.StringKind, types.BinaryKind:
		b := v.Values[vector.View]()[row].Bytes()
		if p.Pretty && v.Type.Kind == types.BinaryKind {
			return appendHexList(dst, b)
		}
		return append(dst, b...)
	case types.DateKind:
		return AppendDate(dst, v.Values[int32]()[row])
	case types.TimestampKind:
		return AppendTimestamp(dst, v.Values[int64]()[row], p.Zone)
	case types.TimestampNTZKind:
		return AppendTimestampNTZ(dst, v.Values[int64]()[row])
	case types.YearMonthKind, types.DayTimeKind:
		return AppendInterval(dst, v.Integer(row), v.Type)
	case types.CalendarKind:
		return AppendCalendarInterval(dst, v.Values[types.CalendarInterval]()[row])
	case types.VariantKind:
		return AppendVariant(dst, variant.At(v, row), p.Zone)
	case types.ArrayKind:
		return append(p.appendElements(append(dst, '['), v, row), ']')
	case types.MapKind:
		return append(p.appendElements(append(dst, '{'), v, row), '}')
	default:
		return append(p.appendChildren(append(dst, '{'), v, row, ", "), '}')
	}
}

func (p Printer) appendElements(dst []byte, v *vector.Vector, row int) []byte {
	span := v.Values[vector.Span]()[row]
	for e := range span.Len {
		if e > 0 {
			dst = append(dst, ", "...)
		}
		dst = p.appendChildren(dst, v, int(span.Offset+e), " -> ")
	}
	return dst
}

func (p Printer) appendChildren(dst []byte, v *vector.Vector, row int, separator string) []byte {
	for c, child := range v.Children() {
		if c > 0 {
			dst = append(dst, separator...)
		}
		dst = p.Append(dst, child, row)
	}
	return dst
}

func appendHexList(dst, b []byte) []byte {
	dst = append(dst, '[')
	for i, c := range b {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, UpperHex[c>>4], UpperHex[c&15])
	}
	return append(dst, ']')
}

func decimalAt(v *vector.Vector, row int) decimal.Int128 {
	if v.Layout == types.Int64Layout {
		return decimal.From64(v.Values[int64]()[row])
	}
	return v.Values[decimal.Int128]()[row]
}

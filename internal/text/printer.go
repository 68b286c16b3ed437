package text

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Printer renders values of any type, by default as CAST to STRING does.
type Printer struct {
	Zone *civil.Zone
	// Pretty asks for the form of show(): NULL in capitals, and binary as [0A FF].
	Pretty bool
	// Scientific gives tiny decimals an exponent, as CAST does with ANSI off.
	Scientific bool
	// Binary is how Pretty shows a binary.
	Binary conf.BinaryStyle
	// Bracketed puts maps and structs in square brackets and leaves out their NULLs, as Spark 3.0 did.
	Bracketed bool
}

// AppendBinary appends a binary in a style.
func AppendBinary(dst, b []byte, style conf.BinaryStyle) []byte {
	switch style {
	case conf.UTF8Style:
		return append(dst, b...)
	case conf.Base64Style:
		return base64.RawStdEncoding.AppendEncode(dst, b)
	case conf.HexStyle:
		return AppendHex(dst, b)
	}
	dst = append(dst, '[')
	for i, c := range b {
		if i > 0 && style == conf.NumberListStyle {
			dst = append(dst, ',')
		}
		if i > 0 {
			dst = append(dst, ' ')
		}
		if style == conf.NumberListStyle {
			dst = AppendInt(dst, int64(int8(c)))
		} else {
			dst = AppendHex(dst, b[i:i+1])
		}
	}
	return append(dst, ']')
}

// AppendHex appends two hexadecimal digits, in upper case, for each byte.
func AppendHex(dst, b []byte) []byte {
	for _, c := range b {
		dst = append(dst, UpperHex[c>>4], UpperHex[c&15])
	}
	return dst
}

// UpperHex holds the hexadecimal digits in order.
const UpperHex = "0123456789ABCDEF"

// Append appends one row of a vector in any form.
func (p Printer) Append(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		if p.Pretty {
			return append(dst, "NULL"...)
		}
		if p.Bracketed {
			return bytes.TrimSuffix(dst, []byte{' '})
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
			return AppendBinary(dst, b, p.Binary)
		}
		return append(dst, b...)
	case types.TimeKind:
		return appendClock(dst, v.Values[int64]()[row]/1000)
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
		return append(p.appendElements(append(dst, p.braces()[0]), v, row), p.braces()[1])
	default:
		return append(p.appendChildren(append(dst, p.braces()[0]), v, row, ", "), p.braces()[1])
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

func (p Printer) braces() string {
	if p.Bracketed {
		return "[]"
	}
	return "{}"
}

func decimalAt(v *vector.Vector, row int) decimal.Int128 {
	if v.Layout == types.Int64Layout {
		return decimal.From64(v.Values[int64]()[row])
	}
	return v.Values[decimal.Int128]()[row]
}

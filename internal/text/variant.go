package text

import (
	"encoding/base64"
	"strconv"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/text/civil"
)

var variantTimestamp, _ = CompilePattern("xxx", false)

// VariantString returns the text of a variant that is a string or a UUID.
func VariantString(v variant.Value) []byte {
	if id := v.UUID(); id != nil {
		return []byte(uuid.UUID(id).String())
	}
	return v.Bytes()
}

// AppendVariant appends a variant as JSON.
func AppendVariant(dst []byte, v variant.Value, zone *civil.Zone) []byte {
	switch kind := v.Kind(); kind {
	case types.NullKind:
		return append(dst, "null"...)
	case types.BooleanKind:
		return strconv.AppendBool(dst, v.Bool())
	case types.LongKind:
		return AppendInt(dst, v.Int())
	case types.DecimalKind:
		unscaled, scale := v.Decimal()
		return AppendDecimal(dst, unscaled, scale)
	case types.FloatKind, types.DoubleKind:
		if kind == types.FloatKind && isFinite(v.Float()) {
			return AppendFloat(dst, float32(v.Float()))
		}
		return appendJSONDouble(dst, v.Float())
	case types.StringKind:
		return AppendJSONString(dst, VariantString(v))
	case types.BinaryKind:
		dst = base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes())
	case types.DateKind:
		dst = AppendDate(append(dst, '"'), int32(v.Int()))
	case types.TimestampKind:
		dst, _ = variantTimestamp.Append(AppendTimestamp(append(dst, '"'), v.Int(), zone), v.Int(), zone)
	case types.TimestampNTZKind:
		dst = AppendTimestampNTZ(append(dst, '"'), v.Int())
	default:
		start, members := len(dst), v.Members()
		for i := range members.Len {
			if dst = append(dst, ','); kind == types.StructKind {
				dst = append(AppendJSONString(dst, members.Key(i)), ':')
			}
			dst = AppendVariant(dst, members.Value(i), zone)
		}
		if kind == types.StructKind {
			return closeList(dst, start, '{', '}')
		}
		return closeList(dst, start, '[', ']')
	}
	return append(dst, '"')
}

// appendJSONDouble quotes what JSON has no number for.
func appendJSONDouble(dst []byte, x float64) []byte {
	if isFinite(x) {
		return AppendDouble(dst, x)
	}
	return append(AppendDouble(append(dst, '"'), x), '"')
}

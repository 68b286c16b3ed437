package logged

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// ParseValue reads a partition value or a bound, and returns nil if it is not of the type.
func ParseValue(b []byte, t types.Type, zone *civil.Zone) vector.Value {
	switch t.Kind {
	case types.StringKind, types.BinaryKind:
		return string(b)
	case types.BooleanKind:
		return IfValid(text.ParseBool(b))
	case types.FloatKind:
		return IfValid(text.ParseFloat(b))
	case types.DoubleKind:
		return IfValid(text.ParseDouble(b))
	case types.DateKind:
		return IfValid(text.ParseDate(b))
	case types.TimestampKind:
		return IfValid(text.ParseTimestamp(b, zone))
	case types.TimestampNTZKind:
		return IfValid(text.ParseTimestampNTZ(b))
	case types.DecimalKind:
		value, outcome := text.ParseDecimal(b, t.Precision, t.Scale)
		return IfValid(value, outcome == text.Valid)
	default:
	}
	switch n, ok := text.ParseInt(b); t.Kind {
	case types.ByteKind:
		return IfValid(int8(n), ok && n == int64(int8(n)))
	case types.ShortKind:
		return IfValid(int16(n), ok && n == int64(int16(n)))
	case types.IntKind:
		return IfValid(int32(n), ok && n == int64(int32(n)))
	default:
		return IfValid(n, ok && t.Kind == types.LongKind)
	}
}

// IfValid returns a value, or else nil.
func IfValid[T any](value T, ok bool) vector.Value {
	if !ok {
		return nil
	}
	return value
}

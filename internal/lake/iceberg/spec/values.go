package spec

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"reflect"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Encode returns a value as bounds hold it.
func Encode(value vector.Value) []byte {
	switch x := value.(type) {
	case bool:
		return []byte{byte(vector.Bit(x))}
	case string:
		return append([]byte{}, x...)
	case decimal.Int128:
		encoded := bigEndian(x)
		for len(encoded) > 1 && int8(encoded[0]) == int8(encoded[1])>>7 {
			encoded = encoded[1:]
		}
		return encoded
	}
	encoded, _ := binary.Append(nil, binary.LittleEndian, value) // all others are numbers
	return encoded
}

func bigEndian(x decimal.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(x.Hi)), x.Lo)
}

// Decode undoes Encode, also for a value from before its column was widened. It returns nil for anything else.
func Decode(encoded []byte, t types.Type) vector.Value {
	order := binary.LittleEndian
	switch size := len(encoded); {
	case t.Layout() == types.ViewLayout:
		return string(encoded)
	case t.Kind == types.DecimalKind && size > 0 && size <= 16:
		wide := append(bytes.Repeat([]byte{byte(int8(encoded[0]) >> 7)}, 16-size), encoded...)
		return decimal.Int128{Hi: int64(binary.BigEndian.Uint64(wide)), Lo: binary.BigEndian.Uint64(wide[8:])}
	case t.Kind == types.DecimalKind:
	case t.Kind == types.BooleanKind && size == 1:
		return encoded[0] != 0
	case t.Floating() && size == 4:
		return widened(math.Float32frombits(order.Uint32(encoded)), t)
	case t.Kind == types.DoubleKind && size == 8:
		return math.Float64frombits(order.Uint64(encoded))
	case size == 4 && (t.Layout() == types.Int32Layout || t.Kind == types.LongKind):
		return widened(int32(order.Uint32(encoded)), t)
	case size == 8 && t.Layout() == types.Int64Layout:
		return int64(order.Uint64(encoded))
	}
	return nil
}

func widened(value vector.Value, to types.Type) vector.Value {
	if x, ok := value.(int32); ok && to.Kind == types.LongKind {
		return int64(x)
	} else if ok && to.Kind == types.TimestampNTZKind {
		return int64(x) * microsPerDay
	} else if x, ok := value.(float32); ok && to.Kind == types.DoubleKind {
		return float64(x)
	}
	return value
}

// Narrowed returns a partition value as it was in a snapshot from before its column was widened.
func Narrowed(value vector.Value, to types.Type) vector.Value {
	if x, ok := value.(int64); ok && to.Kind == types.IntKind {
		return int32(x)
	} else if ok && to.Kind == types.DateKind {
		return int32(x / microsPerDay)
	} else if x, ok := value.(float64); ok && to.Kind == types.FloatKind {
		return float32(x)
	}
	return value
}

// Value returns a partition value of a manifest as one of the column's type.
func (c Column) Value(raw any) (vector.Value, error) {
	if array := reflect.ValueOf(raw); array.Kind() == reflect.Array && array.Type().Elem().Kind() == reflect.Uint8 {
		raw, _ = binary.Append(nil, binary.BigEndian, raw) // a fixed number of bytes
	}
	encoded, isBytes := raw.([]byte)
	switch {
	case raw == nil || c.To.Kind == types.NullKind:
		return nil, nil
	case isBytes && c.Declared.Name == UUID && len(encoded) == len(uuid.UUID{}):
		return uuid.UUID(encoded).String(), nil
	case !isBytes:
		encoded = Encode(widened(raw, c.To))
	}
	if value := Decode(encoded, c.To); value != nil {
		return value, nil
	}
	return nil, fmt.Errorf("the partition field `%s` has a value that is not %s", c.Name, c.To.SQL())
}

// Raw undoes Value.
func (c Column) Raw(value vector.Value) any {
	switch x := value.(type) {
	case decimal.Int128:
		return bigEndian(x)[16-decimalBytes(c.To.Precision):]
	case string:
		if c.To.Kind == types.BinaryKind {
			return []byte(x)
		}
	}
	return value
}

func decimalBytes(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

// DefaultText returns the text of a primitive default, or false if there is none.
func DefaultText(given jsontext.Value) (spelled string, ok bool) {
	if given.Kind() != '"' {
		return string(given), len(given) > 0 && given.Kind() != 'n'
	}
	return spelled, json.Unmarshal(given, &spelled) == nil
}

// Default returns the value of a default, which is nil if there is none.
func Default(given jsontext.Value, t types.Type) (vector.Value, error) {
	spelled, ok := DefaultText(given)
	if !ok {
		return nil, nil
	}
	if t.Kind == types.BinaryKind {
		decoded, err := hex.DecodeString(spelled)
		return string(decoded), err
	}
	if value := logged.ParseValue([]byte(spelled), t, civil.NewZone(time.UTC)); value != nil {
		return value, nil
	}
	return nil, fmt.Errorf("the default %s is not supported for %s", given, t.SQL())
}

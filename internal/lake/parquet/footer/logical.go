package footer

import (
	"fmt"
	"time"
	"uuid"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

var physicalTypes = [...]struct {
	plain types.Type
	width int
}{
	format.Boolean: {types.Boolean, 0}, format.Int32: {types.Int, 4}, format.Int64: {types.Long, 8},
	format.Int96: {types.Timestamp, 12}, format.Float: {types.Float, 4}, format.Double: {types.Double, 8},
	format.ByteArray: {types.Binary, 0}, format.FixedLenByteArray: {types.Binary, 0},
}

// convertedTypes are the logical types that old annotations stand for.
var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{},
	deprecated.Json: &format.JsonType{}, deprecated.Bson: &format.BsonType{}, deprecated.Date: &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}},
	deprecated.TimeMicros:      &format.TimeType{Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	deprecated.Uint8:           &format.IntType{BitWidth: 8}, deprecated.Int8: &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Uint16: &format.IntType{BitWidth: 16}, deprecated.Int16: &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint32: &format.IntType{BitWidth: 32}, deprecated.Int32: &format.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Uint64: &format.IntType{BitWidth: 64}, deprecated.Int64: &format.IntType{BitWidth: 64, IsSigned: true},
}

// integerTypes widens unsigned integers to the next signed type.
var integerTypes = map[format.IntType]types.Type{
	{BitWidth: 8, IsSigned: true}: types.Byte, {BitWidth: 8}: types.Short,
	{BitWidth: 16, IsSigned: true}: types.Short, {BitWidth: 16}: types.Int,
	{BitWidth: 32, IsSigned: true}: types.Int, {BitWidth: 32}: types.Long,
	{BitWidth: 64, IsSigned: true}: types.Long, {BitWidth: 64}: types.Decimal(20, 0),
}

func newLeaf(e *element, index int, path string) (*Leaf, error) {
	physical := e.Type.V
	if physical < 0 || int(physical) >= len(physicalTypes) {
		return nil, fmt.Errorf("column %s has the unknown physical type %d", path, physical)
	}
	leaf := &Leaf{
		Index: index, Path: path, Physical: physical, Type: physicalTypes[physical].plain, Width: physicalTypes[physical].width,
		MaxDefinition: e.definition, MaxRepetition: e.repetition,
	}
	if physical == format.FixedLenByteArray {
		if leaf.Width = int(e.TypeLength.V); leaf.Width <= 0 {
			return nil, fmt.Errorf("column %s has values of %d bytes", path, leaf.Width)
		}
	}
	logical := e.LogicalType.Value
	switch {
	case logical != nil || !e.ConvertedType.Valid:
	case e.converted(deprecated.Decimal):
		logical = &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case e.converted(deprecated.Interval):
		leaf.Illegal = fmt.Sprintf("%s (INTERVAL)", physical)
	default:
		logical = convertedTypes[e.ConvertedType.V]
	}
	if logical != nil && !leaf.annotate(logical) {
		leaf.Illegal = fmt.Sprintf("%s (%s)", physical, logical)
	}
	return leaf, nil
}

// annotate gives the leaf a logical type, and reports whether Spark has it.
func (l *Leaf) annotate(logical format.LogicalTypeValue) bool {
	stored := func(physical format.Type, t types.Type) bool {
		if l.Physical == physical {
			l.Type = t
		}
		return l.Physical == physical
	}
	switch t := logical.(type) {
	case *format.NullType:
		return true
	case *format.StringType, *format.EnumType, *format.JsonType:
		return stored(format.ByteArray, types.String)
	case *format.UUIDType:
		l.UUID = l.Physical == format.FixedLenByteArray && l.Width == len(uuid.UUID{})
		return false
	case *format.BsonType:
		return stored(format.ByteArray, types.Binary)
	case *format.DateType:
		return stored(format.Int32, types.Date)
	case *format.Float16Type:
		l.Float16 = l.Width == 2 && stored(format.FixedLenByteArray, types.Float)
		return l.Float16
	case *format.IntType:
		integer, known := integerTypes[*t]
		physical := format.Int32
		if t.BitWidth == 64 {
			physical = format.Int64
		}
		known = known && stored(physical, integer)
		l.Unsigned = known && !t.IsSigned
		return known
	case *format.DecimalType:
		return t.Precision >= 1 && t.Precision <= decimal.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision &&
			(l.Type.Integral() || l.Type.Kind == types.BinaryKind) && stored(l.Physical, types.Decimal(int(t.Precision), int(t.Scale)))
	case *format.TimestampType:
		if t.Unit.Value == nil || t.Unit.Value.Duration() < time.Microsecond || l.Physical != format.Int64 {
			return false
		}
		l.Millis = t.Unit.Value.Duration() == time.Millisecond
		if l.Type = types.TimestampNTZ; t.IsAdjustedToUTC {
			l.Type = types.Timestamp
		}
		return true
	default:
		return false
	}
}

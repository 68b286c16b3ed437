// Package arrowipc converts between the engine's values and Arrow IPC streams
// with the Arrow types that Spark uses.
package arrowipc

import (
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// ZoneName spells a zone as Arrow does, which has regions and offsets without a prefix.
func ZoneName(zone *time.Location) string {
	name := zone.String()
	if sign := strings.IndexAny(name, "+-"); sign >= 0 && strings.Contains(name, ":") {
		return name[sign:]
	}
	if name == "Z" || name == "UT" {
		return "UTC"
	}
	return name
}

func arrowField(field types.Field, zone string) arrow.Field {
	return arrow.Field{Name: field.Name, Type: arrowType(field.Type, zone), Nullable: field.Nullable || field.Type.Kind == types.NullKind}
}

func arrowType(t types.Type, zone string) arrow.DataType {
	switch t.Kind {
	case types.DecimalKind:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.TimestampKind:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zone}
	case types.ArrayKind:
		return arrow.ListOfField(arrowField(t.Fields[0], zone))
	case types.MapKind:
		value := arrowField(t.Fields[1], zone)
		mapType := arrow.MapOf(arrowType(t.Fields[0].Type, zone), value.Type)
		mapType.SetItemNullable(value.Nullable)
		return mapType
	case types.VariantKind:
		parts := structFields(t.Fields, zone)
		parts[1].Metadata = arrow.NewMetadata([]string{variantMark}, []string{"true"})
		return arrow.StructOf(parts...)
	case types.StructKind:
		return arrow.StructOf(structFields(t.Fields, zone)...)
	default:
		return plainTypes[t.Kind]
	}
}

// variantMark, on its second field, tells a variant from a struct.
const variantMark = "variant"

var plainTypes = [...]arrow.DataType{
	types.NullKind: arrow.Null, types.BooleanKind: arrow.FixedWidthTypes.Boolean,
	types.ByteKind: arrow.PrimitiveTypes.Int8, types.ShortKind: arrow.PrimitiveTypes.Int16,
	types.IntKind: arrow.PrimitiveTypes.Int32, types.LongKind: arrow.PrimitiveTypes.Int64,
	types.FloatKind: arrow.PrimitiveTypes.Float32, types.DoubleKind: arrow.PrimitiveTypes.Float64,
	types.StringKind: arrow.BinaryTypes.String, types.BinaryKind: arrow.BinaryTypes.Binary,
	types.DateKind: arrow.FixedWidthTypes.Date32, types.TimestampNTZKind: &arrow.TimestampType{Unit: arrow.Microsecond},
	types.YearMonthKind: arrow.FixedWidthTypes.MonthInterval, types.DayTimeKind: arrow.FixedWidthTypes.Duration_us,
	types.CalendarKind: arrow.FixedWidthTypes.MonthDayNanoInterval, types.TimeKind: arrow.FixedWidthTypes.Time64ns,
}

// structFields numbers fields that share a name, as x_0 and x_1, which is what
// clients expect.
func structFields(fields []types.Field, zone string) []arrow.Field {
	uses, numbered := map[string]int{}, map[string]int{}
	for _, field := range fields {
		uses[field.Name]++
	}
	result := make([]arrow.Field, len(fields))
	for i, field := range fields {
		if result[i] = arrowField(field, zone); uses[field.Name] > 1 {
			result[i].Name += "_" + strconv.Itoa(numbered[field.Name])
			numbered[field.Name]++
		}
	}
	return result
}

func engineFields(fields []arrow.Field) ([]types.Field, error) {
	result := make([]types.Field, len(fields))
	for i, field := range fields {
		t, err := engineType(field.Type)
		if err != nil {
			return nil, err
		}
		result[i] = types.Field{Name: field.Name, Type: t, Nullable: field.Nullable}
	}
	return result, nil
}

func engineType(from arrow.DataType) (types.Type, error) {
	switch t := from.(type) {
	case *arrow.LargeStringType:
		return types.String, nil
	case *arrow.LargeBinaryType:
		return types.Binary, nil
	case *arrow.DurationType:
		return types.DayTime, nil
	case *arrow.MonthIntervalType:
		return types.YearMonth, nil
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return types.TimestampNTZ, nil
		}
		return types.Timestamp, nil
	case *arrow.Decimal128Type:
		if t.Precision > 0 && t.Precision <= decimal.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision {
			return types.Decimal(int(t.Precision), int(t.Scale)), nil
		}
	case *arrow.StructType:
		fields, err := engineFields(t.Fields())
		if types.Struct(fields...).Equal(types.Struct(types.Variant.Fields...)) && t.Field(1).Metadata.FindKey(variantMark) >= 0 {
			return types.Variant, err
		}
		return types.Struct(fields...), err
	case *arrow.MapType:
		fields, err := engineFields([]arrow.Field{t.KeyField(), t.ItemField()})
		if err != nil {
			return types.Null, err
		}
		return types.Map(fields[0].Type, fields[1].Type, fields[1].Nullable), nil
	case arrow.ListLikeType:
		element, err := engineType(t.Elem())
		return types.Array(element, t.ElemField().Nullable), err
	default:
		for kind, plain := range plainTypes {
			if plain != nil && plain.ID() == from.ID() {
				return types.Type{Kind: types.Kind(kind)}, nil
			}
		}
	}
	return types.Null, sqlerr.Unsupported.New("The Arrow type %s is not supported.", from)
}

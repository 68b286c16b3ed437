package translate

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// DataType returns the message for a type.
func DataType(t types.Type) *pb.DataType {
	d := &pb.DataType{}
	switch t.Kind {
	case types.NullKind:
		d.Kind = &pb.DataType_Null{Null: &pb.DataType_NULL{}}
	case types.BooleanKind:
		d.Kind = &pb.DataType_Boolean_{Boolean: &pb.DataType_Boolean{}}
	case types.ByteKind:
		d.Kind = &pb.DataType_Byte_{Byte: &pb.DataType_Byte{}}
	case types.ShortKind:
		d.Kind = &pb.DataType_Short_{Short: &pb.DataType_Short{}}
	case types.IntKind:
		d.Kind = &pb.DataType_Integer_{Integer: &pb.DataType_Integer{}}
	case types.LongKind:
		d.Kind = &pb.DataType_Long_{Long: &pb.DataType_Long{}}
	case types.DecimalKind:
		d.Kind = &pb.DataType_Decimal_{Decimal: &pb.DataType_Decimal{Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}}
	case types.FloatKind:
		d.Kind = &pb.DataType_Float_{Float: &pb.DataType_Float{}}
	case types.DoubleKind:
		d.Kind = &pb.DataType_Double_{Double: &pb.DataType_Double{}}
	case types.StringKind:
		d.Kind = &pb.DataType_String_{String_: &pb.DataType_String{Collation: binaryCollation}}
	case types.BinaryKind:
		d.Kind = &pb.DataType_Binary_{Binary: &pb.DataType_Binary{}}
	case types.TimeKind:
		d.Kind = &pb.DataType_Time_{Time: &pb.DataType_Time{Precision: new(int32(6))}}
	case types.DateKind:
		d.Kind = &pb.DataType_Date_{Date: &pb.DataType_Date{}}
	case types.TimestampKind:
		d.Kind = &pb.DataType_Timestamp_{Timestamp: &pb.DataType_Timestamp{}}
	case types.TimestampNTZKind:
		d.Kind = &pb.DataType_TimestampNtz{TimestampNtz: &pb.DataType_TimestampNTZ{}}
	case types.YearMonthKind:
		d.Kind = &pb.DataType_YearMonthInterval_{YearMonthInterval: &pb.DataType_YearMonthInterval{
			StartField: new(int32(t.From)), EndField: new(int32(t.To)),
		}}
	case types.DayTimeKind:
		d.Kind = &pb.DataType_DayTimeInterval_{DayTimeInterval: &pb.DataType_DayTimeInterval{
			StartField: new(int32(t.From - types.Day)), EndField: new(int32(t.To - types.Day)),
		}}
	case types.CalendarKind:
		d.Kind = &pb.DataType_CalendarInterval_{CalendarInterval: &pb.DataType_CalendarInterval{}}
	case types.VariantKind:
		d.Kind = &pb.DataType_Variant_{Variant: &pb.DataType_Variant{}}
	case types.ArrayKind:
		d.Kind = &pb.DataType_Array_{Array: &pb.DataType_Array{ElementType: DataType(t.Element()), ContainsNull: t.Fields[0].Nullable}}
	case types.MapKind:
		d.Kind = &pb.DataType_Map_{Map: &pb.DataType_Map{
			KeyType: DataType(t.Fields[0].Type), ValueType: DataType(t.Fields[1].Type), ValueContainsNull: t.Fields[1].Nullable,
		}}
	case types.StructKind:
		fields := make([]*pb.DataType_StructField, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = &pb.DataType_StructField{Name: field.Name, DataType: DataType(field.Type), Nullable: field.Nullable}
			if field.Metadata != "" {
				fields[i].Metadata = &field.Metadata
			}
		}
		d.Kind = &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: fields}}
	}
	return d
}

const binaryCollation = "UTF8_BINARY"

// plainTypes are those without parameters, by their field's name in the message.
var plainTypes = map[string]types.Type{
	"null": types.Null, "boolean": types.Boolean, "byte": types.Byte, "short": types.Short, "integer": types.Int,
	"long": types.Long, "float": types.Float, "double": types.Double, "binary": types.Binary, "date": types.Date,
	"timestamp": types.Timestamp, "timestamp_ntz": types.TimestampNTZ, "calendar_interval": types.Calendar, "variant": types.Variant,
}

func engineType(d *pb.DataType) types.Type {
	switch kind := d.GetKind().(type) {
	case *pb.DataType_String_:
		if collation := kind.String_.GetCollation(); collation != "" && !strings.EqualFold(collation, binaryCollation) {
			panic(unsupported("The collation " + collation))
		}
		return types.String
	case *pb.DataType_Char_, *pb.DataType_VarChar_:
		return types.String
	case *pb.DataType_Decimal_:
		return decimalType(int(valueOr(kind.Decimal.Precision, 10)), int(kind.Decimal.GetScale()))
	case *pb.DataType_YearMonthInterval_:
		return intervalType(types.YearMonth, kind.YearMonthInterval.StartField, kind.YearMonthInterval.EndField)
	case *pb.DataType_DayTimeInterval_:
		return intervalType(types.DayTime, kind.DayTimeInterval.StartField, kind.DayTimeInterval.EndField)
	case *pb.DataType_Array_:
		return types.Array(engineType(kind.Array.GetElementType()), kind.Array.GetContainsNull())
	case *pb.DataType_Map_:
		return types.Map(engineType(kind.Map.GetKeyType()), engineType(kind.Map.GetValueType()), kind.Map.GetValueContainsNull())
	case *pb.DataType_Struct_:
		return types.Struct(each(kind.Struct.GetFields(), func(field *pb.DataType_StructField) types.Field {
			return types.Field{Name: field.GetName(), Type: engineType(field.GetDataType()), Nullable: field.GetNullable(), Metadata: metadata(field.GetMetadata())}
		})...)
	case *pb.DataType_Unparsed_:
		return must(parser.Options{}.ParseTypeText(kind.Unparsed.GetDataTypeString()))
	}
	t, ok := plainTypes[Chosen(d, "kind")]
	if !ok {
		panic(Refuse("data type", d, "kind"))
	}
	return t
}

// metadata returns the JSON object of a field's notes, or nothing for an empty one.
func metadata(object string) string {
	if object == "{}" || object == "null" {
		return ""
	}
	return object
}

func structFields(d *pb.DataType) []types.Field {
	t := engineType(d)
	if t.Kind != types.StructKind {
		panic(invalid("a schema must be a struct, not %s", t.SQL()))
	}
	return t.Fields
}

func decimalType(precision, scale int) types.Type {
	if precision < 1 || precision > decimal.MaxPrecision || scale < 0 || scale > precision {
		panic(invalid("there is no type DECIMAL(%d,%d)", precision, scale))
	}
	return types.Decimal(precision, scale)
}

// intervalType narrows a full interval type to fields counted from its first.
func intervalType(full types.Type, start, end *int32) types.Type {
	last := int32(full.To - full.From)
	from, to := valueOr(start, 0), valueOr(end, valueOr(start, last))
	if from < 0 || from > to || to > last {
		panic(invalid("an interval cannot go from field %d to %d", from, to))
	}
	return types.Type{Kind: full.Kind, From: full.From + types.IntervalUnit(from), To: full.From + types.IntervalUnit(to)}
}

// StorageLevel reads a level, which may be absent.
func StorageLevel(level *pb.StorageLevel) session.StorageLevel {
	if level == nil {
		return session.DefaultStorageLevel
	}
	return session.StorageLevel{
		Disk: level.GetUseDisk(), Memory: level.GetUseMemory(), OffHeap: level.GetUseOffHeap(),
		Deserialized: level.GetDeserialized(), Replication: int(level.GetReplication()),
	}
}

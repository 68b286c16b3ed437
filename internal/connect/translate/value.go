package translate

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// Literal returns the message for a value. It panics for a type that has none.
//
//nolint:staticcheck // clients before 4.2 read the types of nested values from deprecated fields
func Literal(value vector.Value, t types.Type) *pb.Expression_Literal {
	l := &pb.Expression_Literal{}
	switch x := value.(type) {
	case nil:
		l.LiteralType = &pb.Expression_Literal_Null{Null: DataType(t)}
	case []vector.Entry:
		m := &pb.Expression_Literal_Map{KeyType: DataType(t.Fields[0].Type), ValueType: DataType(t.Fields[1].Type)}
		for _, entry := range x {
			m.Keys, m.Values = append(m.Keys, Literal(entry.Key, t.Fields[0].Type)), append(m.Values, Literal(entry.Value, t.Fields[1].Type))
		}
		l.LiteralType = &pb.Expression_Literal_Map_{Map: m}
	case []vector.Value:
		parts := make([]*pb.Expression_Literal, len(x))
		for i, part := range x {
			parts[i] = Literal(part, t.Fields[min(i, len(t.Fields)-1)].Type)
		}
		if t.Kind == types.ArrayKind {
			l.LiteralType = &pb.Expression_Literal_Array_{Array: &pb.Expression_Literal_Array{ElementType: DataType(t.Element()), Elements: parts}}
		} else {
			l.LiteralType = &pb.Expression_Literal_Struct_{Struct: &pb.Expression_Literal_Struct{StructType: DataType(types.Struct(t.Fields...)), Elements: parts}}
		}
	default:
		setScalar(l, value, t)
	}
	return l
}

func setScalar(l *pb.Expression_Literal, value vector.Value, t types.Type) {
	switch t.Kind {
	case types.BooleanKind:
		l.LiteralType = &pb.Expression_Literal_Boolean{Boolean: value.(bool)}
	case types.ByteKind:
		l.LiteralType = &pb.Expression_Literal_Byte{Byte: int32(value.(int8))}
	case types.ShortKind:
		l.LiteralType = &pb.Expression_Literal_Short{Short: int32(value.(int16))}
	case types.IntKind:
		l.LiteralType = &pb.Expression_Literal_Integer{Integer: value.(int32)}
	case types.LongKind:
		l.LiteralType = &pb.Expression_Literal_Long{Long: value.(int64)}
	case types.FloatKind:
		l.LiteralType = &pb.Expression_Literal_Float{Float: value.(float32)}
	case types.DoubleKind:
		l.LiteralType = &pb.Expression_Literal_Double{Double: value.(float64)}
	case types.DecimalKind:
		l.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: &pb.Expression_Literal_Decimal{
			Value: string(text.AppendDecimal(nil, value.(decimal.Int128), t.Scale)), Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale)),
		}}
	case types.StringKind:
		l.LiteralType = &pb.Expression_Literal_String_{String_: strings.ToValidUTF8(value.(string), "\uFFFD")}
	case types.BinaryKind:
		l.LiteralType = &pb.Expression_Literal_Binary{Binary: []byte(value.(string))}
	case types.DateKind:
		l.LiteralType = &pb.Expression_Literal_Date{Date: value.(int32)}
	case types.TimestampKind:
		l.LiteralType = &pb.Expression_Literal_Timestamp{Timestamp: value.(int64)}
	case types.TimestampNTZKind:
		l.LiteralType = &pb.Expression_Literal_TimestampNtz{TimestampNtz: value.(int64)}
	case types.YearMonthKind:
		l.LiteralType = &pb.Expression_Literal_YearMonthInterval{YearMonthInterval: value.(int32)}
	case types.DayTimeKind:
		l.LiteralType = &pb.Expression_Literal_DayTimeInterval{DayTimeInterval: value.(int64)}
	default:
		panic(sqlerr.Unsupported.New("Observing a metric of type %s is not supported.", t.SQL()))
	}
}

package translate

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/text"
)

// plainLiteral is literal where no array, map or struct is allowed.
func plainLiteral(l *pb.Expression_Literal) *ast.Literal {
	plain, ok := literal(l).(*ast.Literal)
	if !ok {
		panic(invalid("a value must not be an array, a map or a struct here"))
	}
	return plain
}

// nestedLiteral builds an array, a map or a struct, of its stated type if it has one.
func nestedLiteral(l *pb.Expression_Literal) ast.Expr {
	var parts []ast.Expr
	name, stated := Chosen(l, "literal_type"), l.GetDataType()
	switch name {
	case "array":
		parts = each(l.GetArray().GetElements(), literal)
		if element := l.GetArray().GetElementType(); element != nil { //nolint:staticcheck // clients before 4.1 send it
			return castTo(apply(name, parts...), types.Array(engineType(element), true))
		}
	case "map":
		if len(l.GetMap().GetKeys()) != len(l.GetMap().GetValues()) {
			panic(invalid("a map has not as many values as keys"))
		}
		for i, key := range l.GetMap().GetKeys() {
			parts = append(parts, literal(key), literal(l.GetMap().GetValues()[i]))
		}
	case "struct":
		parts, stated = each(l.GetStruct().GetElements(), literal), cmp.Or(stated, l.GetStruct().GetStructType()) //nolint:staticcheck // as above
	default:
		panic(Refuse("literal", l, "literal_type"))
	}
	if stated == nil {
		return apply(name, parts...)
	}
	return castTo(apply(name, parts...), engineType(stated))
}

func literal(l *pb.Expression_Literal) ast.Expr {
	switch v := l.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		if v.Null.GetKind() == nil {
			return constant(nil, types.Null)
		}
		return constant(nil, engineType(v.Null))
	case *pb.Expression_Literal_Boolean:
		return constant(v.Boolean, types.Boolean)
	case *pb.Expression_Literal_Byte:
		return constant(int8(v.Byte), types.Byte)
	case *pb.Expression_Literal_Short:
		return constant(int16(v.Short), types.Short)
	case *pb.Expression_Literal_Integer:
		return constant(v.Integer, types.Int)
	case *pb.Expression_Literal_Long:
		return constant(v.Long, types.Long)
	case *pb.Expression_Literal_Float:
		return constant(v.Float, types.Float)
	case *pb.Expression_Literal_Double:
		return constant(v.Double, types.Double)
	case *pb.Expression_Literal_Decimal_:
		return decimalLiteral(v.Decimal)
	case *pb.Expression_Literal_String_:
		return constant(v.String_, types.String)
	case *pb.Expression_Literal_Binary:
		return constant(string(v.Binary), types.Binary)
	case *pb.Expression_Literal_Date:
		return constant(v.Date, types.Date)
	case *pb.Expression_Literal_Timestamp:
		return constant(v.Timestamp, types.Timestamp)
	case *pb.Expression_Literal_TimestampNtz:
		return constant(v.TimestampNtz, types.TimestampNTZ)
	case *pb.Expression_Literal_YearMonthInterval:
		return constant(v.YearMonthInterval, types.YearMonth)
	case *pb.Expression_Literal_DayTimeInterval:
		return constant(v.DayTimeInterval, types.DayTime)
	case *pb.Expression_Literal_CalendarInterval_:
		x := v.CalendarInterval
		return constant(types.CalendarInterval{Months: x.GetMonths(), Days: x.GetDays(), Microseconds: x.GetMicroseconds()}, types.Calendar)
	default:
		return nestedLiteral(l)
	}
}

// decimalLiteral has the stated type, widened to hold the digits as written.
func decimalLiteral(d *pb.Expression_Literal_Decimal) ast.Expr {
	mantissa, power, _ := strings.Cut(strings.ToUpper(d.GetValue()), "E")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(power, 10, 16) // ParseDecimal checks the syntax
	scale, digits := len(fraction)-int(exponent), len(strings.TrimLeft(whole+fraction, "+-0"))
	if scale < 0 {
		scale, digits = 0, digits-scale
	}
	scale = max(scale, int(d.GetScale()))
	t := decimalType(max(digits, scale, int(d.GetPrecision()), 1), scale)
	unscaled, outcome := text.ParseDecimal([]byte(d.GetValue()), t.Precision, t.Scale)
	if outcome != text.Valid {
		panic(invalid("%q is not a %s", d.GetValue(), t.SQL()))
	}
	return constant(unscaled, t)
}

package translate

import (
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/text"
)

func constant(value vector.Value, t types.Type) ast.Expr { return &ast.Literal{Value: value, Type: t} }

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
		panic(Refuse("literal", l, "literal_type"))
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

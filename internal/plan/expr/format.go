package expr

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Format spells an expression as Spark's plans do, with timestamps in UTC.
func Format(e Expr) string { return Formatter{}.Format(e) }

// Formatter spells expressions as Spark's plans do.
type Formatter struct {
	// Zone is where timestamps are shown. Nil stands for UTC.
	Zone *time.Location
	// Other, if set, spells the expressions that other packages define.
	Other func(Expr) string
}

// Format returns the text of e, such as (status_code#3 >= 500).
func (f Formatter) Format(e Expr) string {
	w := writer{Formatter: f}
	w.expr(e)
	return w.String()
}

// Value returns the text of a literal.
func (f Formatter) Value(value vector.Value, t types.Type) string {
	return string(f.appendValue(nil, value, t))
}

type writer struct {
	Formatter
	strings.Builder
}

// write writes each part, which is text or an expression.
func (w *writer) write(parts ...any) {
	for _, part := range parts {
		if e, ok := part.(Expr); ok {
			w.expr(e)
		} else {
			w.WriteString(part.(string))
		}
	}
}

func (w *writer) list(open string, items []Expr, separator string) {
	w.write(open)
	for i, item := range items {
		if i > 0 {
			w.write(separator)
		}
		w.expr(item)
	}
	w.write(")")
}

// chain writes terms as operators that each take two, from the left.
func (w *writer) chain(terms []Expr, operator string) {
	w.write(strings.Repeat("(", len(terms)-1), terms[0])
	for _, term := range terms[1:] {
		w.write(" ", operator, " ", term, ")")
	}
}

func (w *writer) expr(e Expr) {
	switch x := e.(type) {
	case *Column:
		if w.write(fmt.Sprintf("%s#%d", x.Name, x.ID)); x.Field.Type.Kind == types.LongKind {
			w.write("L")
		}
	case *Literal:
		w.write(w.Value(x.Value, x.DataType))
	case *Call:
		w.call(x.Function, x.Args)
	case *And:
		w.chain(x.Terms, "AND")
	case *Or:
		w.chain(x.Terms, "OR")
	case *Coalesce:
		w.list("coalesce(", x.Args, ", ")
	case *Variable:
		w.write("lambda ", x.Column)
	case *Lambda:
		w.write("lambdafunction(", x.Body)
		for _, parameter := range x.Parameters {
			w.write(", ", parameter)
		}
		w.write(", false)")
	case *Case:
		w.write("CASE")
		for i, when := range x.When {
			w.write(" WHEN ", when, " THEN ", x.Then[i])
		}
		if literal, ok := x.Else.(*Literal); !ok || literal.Value != nil {
			w.write(" ELSE ", x.Else)
		}
		w.write(" END")
	default:
		if w.Other != nil {
			w.write(w.Other(e))
		} else {
			w.list(strings.ToLower(reflect.Indirect(reflect.ValueOf(e)).Type().Name())+"(", e.Children(), ", ")
		}
	}
}

func (w *writer) call(bound *function.Scalar, args []Expr) {
	if bound.Python != nil {
		w.list(bound.Python.Name+"(", args, ", ")
		return
	}
	switch name := bound.Name; name {
	case function.Equal, function.EqualNullSafe, function.Less, function.LessOrEqual, function.Greater, function.GreaterOrEqual,
		function.Add, function.Subtract, function.Multiply, function.Divide, function.Remainder, "div", "&", "|", "^":
		w.chain(args, name)
	case function.Not:
		w.write("NOT ", args[0])
	case function.Negative:
		w.write("-", args[0])
	case "~":
		w.write(name, args[0])
	case function.Cast, function.TryCast:
		w.write(name, "(", args[0], " as ", bound.Result.String(), ")")
	case function.In:
		w.expr(args[0])
		w.list(" IN (", args[1:], ",")
	case function.Like:
		if w.write(args[0], " LIKE ", args[1]); len(args) > 2 {
			w.write(" ESCAPE '", args[2], "'")
		}
	case function.StartsWith:
		w.list("StartsWith(", args, ", ")
	case function.EndsWith:
		w.list("EndsWith(", args, ", ")
	case function.Contains:
		w.list("Contains(", args, ", ")
	default:
		w.list(name+"(", args, ", ")
	}
}

func (f Formatter) appendValue(dst []byte, value vector.Value, t types.Type) []byte {
	switch x := value.(type) {
	case nil:
		return append(dst, "null"...)
	case int32:
		return f.appendInteger(dst, int64(x), t)
	case int64:
		return f.appendInteger(dst, x, t)
	case float32:
		return text.AppendFloat(dst, x)
	case float64:
		return text.AppendDouble(dst, x)
	case decimal.Int128:
		return text.AppendDecimal(dst, x, t.Scale)
	case types.CalendarInterval:
		return text.AppendCalendarInterval(dst, x)
	case string:
		if t.Kind == types.BinaryKind {
			return fmt.Appendf(dst, "0x%X", x)
		}
		return append(dst, strings.ReplaceAll(x, "\n", `\n`)...) // an operator keeps to one line
	case []vector.Value:
		dst = append(dst, '[')
		for i, part := range x {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = f.appendValue(dst, part, t.Fields[min(i, len(t.Fields)-1)].Type)
		}
		return append(dst, ']')
	case []vector.Entry:
		keys, values := make([]vector.Value, len(x)), make([]vector.Value, len(x))
		for i, entry := range x {
			keys[i], values[i] = entry.Key, entry.Value
		}
		dst = f.appendValue(append(dst, "map(keys: "...), keys, types.Array(t.Fields[0].Type, false))
		return append(f.appendValue(append(dst, ", values: "...), values, types.Array(t.Fields[1].Type, true)), ')')
	default:
		return fmt.Append(dst, x)
	}
}

func (f Formatter) appendInteger(dst []byte, x int64, t types.Type) []byte {
	switch t.Kind {
	case types.DateKind:
		return text.AppendDate(dst, int32(x))
	case types.TimestampKind:
		return text.AppendTimestamp(dst, x, civil.NewZone(cmp.Or(f.Zone, time.UTC)))
	case types.TimestampNTZKind:
		return text.AppendTimestampNTZ(dst, x)
	case types.YearMonthKind, types.DayTimeKind:
		return text.AppendInterval(dst, x, t)
	default:
		return text.AppendInt(dst, x)
	}
}

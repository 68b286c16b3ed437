package carbide

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Decimal is an exact number in digits, such as "-12.50".
type Decimal string

// Interval is a value of any interval type.
type Interval struct {
	Months, Days int32
	Microseconds int64
}

// MapEntry is one pair of a map, whose order is kept.
type MapEntry struct{ Key, Value any }

func rowsOf(batch *vector.Batch, zone *time.Location) []Row {
	width := len(batch.Columns)
	rows, cells := make([]Row, batch.Len), make([]any, batch.Len*width)
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	for c, column := range batch.Columns {
		// A dictionary's entries are converted once, unless they could be changed.
		var known []any
		if kind := column.Type.Kind; column.Form() == vector.Coded && kind < types.ArrayKind && kind != types.BinaryKind && column.Dictionary().Values.Len() < batch.Len {
			known = make([]any, column.Dictionary().Values.Len())
		}
		for i, row := range rows {
			values, at := column.Locate(i)
			if known == nil {
				row[c] = goValue(values, at, zone)
				continue
			}
			if known[at] == nil {
				known[at] = goValue(values, at, zone)
			}
			row[c] = known[at]
		}
	}
	return rows
}

// goValue converts one of a flat vector's values, as Row describes.
func goValue(v *vector.Vector, at int, zone *time.Location) any {
	if v.IsNull(at) {
		return nil
	}
	switch v.Type.Kind {
	case types.BinaryKind:
		return bytes.Clone(v.Values[vector.View]()[at].Bytes())
	case types.DecimalKind:
		return Decimal(text.AppendDecimal(nil, v.Get(at).(decimal.Int128), v.Type.Scale))
	case types.DateKind:
		return time.Unix(v.Integer(at)*24*60*60, 0).UTC()
	case types.TimestampKind:
		return time.UnixMicro(v.Integer(at)).In(zone)
	case types.TimestampNTZKind:
		return time.UnixMicro(v.Integer(at)).UTC()
	case types.YearMonthKind:
		return Interval{Months: int32(v.Integer(at))}
	case types.DayTimeKind:
		return Interval{Microseconds: v.Integer(at)}
	case types.CalendarKind:
		return Interval(v.Values[types.CalendarInterval]()[at])
	case types.VariantKind:
		return string(text.AppendVariant(nil, variant.At(v, at), civil.NewZone(zone)))
	case types.StructKind:
		fields := make(Row, len(v.Children()))
		for i, field := range v.Children() {
			fields[i] = goValue(field, at, zone)
		}
		return fields
	case types.ArrayKind:
		return elements(v, at, func(i int) any { return goValue(v.Children()[0], i, zone) })
	case types.MapKind:
		return elements(v, at, func(i int) MapEntry {
			return MapEntry{goValue(v.Children()[0], i, zone), goValue(v.Children()[1], i, zone)}
		})
	}
	return v.Get(at)
}

func elements[T any](v *vector.Vector, at int, convert func(int) T) []T {
	span := v.Values[vector.Span]()[at]
	all := make([]T, span.Len)
	for i := range all {
		all[i] = convert(int(span.Offset) + i)
	}
	return all
}

func literalOf(value any) (ast.Expr, error) {
	literal := func(value vector.Value, t types.Type) (ast.Expr, error) {
		return &ast.Literal{Value: value, Type: t}, nil
	}
	switch x := value.(type) {
	case nil:
		return literal(nil, types.Null)
	case []byte:
		return literal(string(x), types.Binary)
	case time.Time:
		return literal(x.UnixMicro(), types.Timestamp)
	case time.Duration:
		return literal(x.Microseconds(), types.Type{Kind: types.DayTimeKind, From: types.Day, To: types.Second})
	case Decimal:
		e, _ := parser.Options{}.ParseExpression(string(x) + "BD")
		if number, ok := e.(*ast.Literal); ok && number.Type.Kind == types.DecimalKind {
			return number, nil
		}
		return nil, fmt.Errorf("carbide: %q is not a decimal of at most 38 digits", x)
	}
	switch x := reflect.ValueOf(value); {
	case x.Kind() == reflect.Bool:
		return literal(x.Bool(), types.Boolean)
	case x.Kind() == reflect.String:
		return literal(x.String(), types.String)
	case x.CanFloat():
		return literal(x.Float(), types.Double)
	case x.CanInt() && x.Kind() != reflect.Int64 && x.Int() == int64(int32(x.Int())):
		return literal(int32(x.Int()), types.Int)
	case x.CanInt():
		return literal(x.Int(), types.Long)
	case x.CanUint() && x.Uint() <= math.MaxInt64:
		return literal(int64(x.Uint()), types.Long)
	}
	return nil, fmt.Errorf("carbide: a %T cannot be a constant", value)
}

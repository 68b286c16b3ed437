package vector

import (
	"cmp"
	"fmt"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

// Value is one value on the Go heap, as literals, statistics and tests hold it.
// It is nil for NULL, and otherwise has the Go type of its layout, except that
//
//   - a decimal of any precision is its unscaled decimal.Int128,
//   - a string or binary is a string,
//   - an array or struct is a []Value, and a map a []Entry.
type Value = any

// Entry is one pair of a map Value.
type Entry struct{ Key, Value Value }

// Get returns a copy of one row, whatever the form.
func (v *Vector) Get(row int) Value {
	if v.IsNull(row) {
		return nil
	}
	v, i := v.Locate(row)
	switch v.Layout {
	case types.BoolLayout:
		return v.Values[bool]()[i]
	case types.Int8Layout:
		return v.Values[int8]()[i]
	case types.Int16Layout:
		return v.Values[int16]()[i]
	case types.Int32Layout:
		return v.Values[int32]()[i]
	case types.Int64Layout:
		if v.Type.Kind == types.DecimalKind {
			return decimal.From64(v.Values[int64]()[i])
		}
		return v.Values[int64]()[i]
	case types.Int128Layout:
		return v.Values[decimal.Int128]()[i]
	case types.Float32Layout:
		return v.Values[float32]()[i]
	case types.Float64Layout:
		return v.Values[float64]()[i]
	case types.CalendarLayout:
		return v.Values[types.CalendarInterval]()[i]
	case types.ViewLayout:
		return string(v.Values[View]()[i].Bytes())
	case types.SpanLayout:
		return v.getCollection(v.Values[Span]()[i])
	default:
		fields := make([]Value, len(v.children))
		for f, child := range v.children {
			fields[f] = child.Get(i)
		}
		return fields
	}
}

func (v *Vector) getCollection(span Span) Value {
	if v.Type.Kind == types.MapKind {
		entries := make([]Entry, span.Len)
		for e := range entries {
			entries[e] = Entry{v.children[0].Get(int(span.Offset) + e), v.children[1].Get(int(span.Offset) + e)}
		}
		return entries
	}
	elements := make([]Value, span.Len)
	for e := range elements {
		elements[e] = v.children[0].Get(int(span.Offset) + e)
	}
	return elements
}

// Set stores a value in one row of a vector that was Reset.
func (v *Vector) Set(row int, value Value) {
	if v.nulls != nil {
		v.nulls[row] = false
	}
	switch x := value.(type) {
	case nil:
		v.SetNull(row)
	case bool:
		v.Values[bool]()[row] = x
	case int8:
		v.Values[int8]()[row] = x
	case int16:
		v.Values[int16]()[row] = x
	case int32:
		v.Values[int32]()[row] = x
	case int64:
		v.Values[int64]()[row] = x
	case float32:
		v.Values[float32]()[row] = x
	case float64:
		v.Values[float64]()[row] = x
	case types.CalendarInterval:
		v.Values[types.CalendarInterval]()[row] = x
	case decimal.Int128:
		if v.Layout == types.Int64Layout {
			v.Values[int64]()[row] = int64(x.Lo)
		} else {
			v.Values[decimal.Int128]()[row] = x
		}
	case string:
		v.SetBytes(row, []byte(x))
	case []Entry:
		v.Values[Span]()[row] = Span{uint32(v.children[0].rows), uint32(len(x))}
		for _, entry := range x {
			v.children[0].AppendValue(entry.Key)
			v.children[1].AppendValue(entry.Value)
		}
	case []Value:
		if v.Layout == types.StructLayout {
			for f, child := range v.children {
				child.Set(row, x[f])
			}
			return
		}
		v.Values[Span]()[row] = Span{uint32(v.children[0].rows), uint32(len(x))}
		for _, element := range x {
			v.children[0].AppendValue(element)
		}
	default:
		panic(fmt.Sprintf("vector: %T is not a value of %s", value, v.Type))
	}
}

// AppendValue adds one row to a vector that was Reset or is new.
func (v *Vector) AppendValue(value Value) {
	v.Resize(v.rows + 1)
	v.Set(v.rows-1, value)
}

// SetConstant makes the vector a constant.
func (v *Vector) SetConstant(value Value, rows int) {
	v.Reset(1)
	v.Set(0, value)
	v.Repeat(rows)
}

// CompareValues orders two values of one orderable type as Compare does.
func CompareValues(a, b Value) int {
	if a == nil || b == nil {
		return Bit(a != nil) - Bit(b != nil)
	}
	switch x := a.(type) {
	case bool:
		return Bit(x) - Bit(b.(bool))
	case int8:
		return cmp.Compare(x, b.(int8))
	case int16:
		return cmp.Compare(x, b.(int16))
	case int32:
		return cmp.Compare(x, b.(int32))
	case int64:
		return cmp.Compare(x, b.(int64))
	case float32:
		return CompareFloats(x, b.(float32))
	case float64:
		return CompareFloats(x, b.(float64))
	case decimal.Int128:
		return x.Compare(b.(decimal.Int128))
	case string:
		return cmp.Compare(x, b.(string))
	case []Value:
		y := b.([]Value)
		for i := range min(len(x), len(y)) {
			if order := CompareValues(x[i], y[i]); order != 0 {
				return order
			}
		}
		return cmp.Compare(len(x), len(y))
	default:
		panic(fmt.Sprintf("vector: %T has no order", a))
	}
}

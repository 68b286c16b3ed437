package vector

import (
	"cmp"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

// CompareFloats orders as Spark does: NaN equals itself and is greater than
// any number, and the two zeros are equal.
func CompareFloats[T float32 | float64](a, b T) int { return cmp.Compare(-b, -a) }

// Compare orders row i of a and row j of b, which have one type and any form.
// NULL comes first at every depth. It is for nested values and paths that are
// seldom taken. Maps and calendar intervals get an order that only serves equality.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return Bit(bNull) - Bit(aNull)
	}
	a, i = a.Locate(i)
	b, j = b.Locate(j)
	switch a.Layout {
	case types.BoolLayout, types.Int8Layout:
		return cmp.Compare(a.Values[int8]()[i], b.Values[int8]()[j])
	case types.Int16Layout:
		return cmp.Compare(a.Values[int16]()[i], b.Values[int16]()[j])
	case types.Int32Layout:
		return cmp.Compare(a.Values[int32]()[i], b.Values[int32]()[j])
	case types.Int64Layout:
		return cmp.Compare(a.Values[int64]()[i], b.Values[int64]()[j])
	case types.Int128Layout, types.CalendarLayout:
		return a.Values[decimal.Int128]()[i].Compare(b.Values[decimal.Int128]()[j])
	case types.Float32Layout:
		return CompareFloats(a.Values[float32]()[i], b.Values[float32]()[j])
	case types.Float64Layout:
		return CompareFloats(a.Values[float64]()[i], b.Values[float64]()[j])
	case types.ViewLayout:
		return a.Values[View]()[i].Compare(b.Values[View]()[j])
	case types.SpanLayout:
		x, y := a.Values[Span]()[i], b.Values[Span]()[j]
		for e := range min(x.Len, y.Len) {
			if order := compareChildren(a, int(x.Offset+e), b, int(y.Offset+e)); order != 0 {
				return order
			}
		}
		return cmp.Compare(x.Len, y.Len)
	default:
		return compareChildren(a, i, b, j)
	}
}

func compareChildren(a *Vector, i int, b *Vector, j int) int {
	for c, child := range a.children {
		if order := Compare(child, i, b.children[c], j); order != 0 {
			return order
		}
	}
	return 0
}

package keys

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// IsInteger reports whether keys of a type are integers of up to 64 bits, which
// can index an array when they lie close together.
func IsInteger(t types.Type) bool { return t.Layout() <= types.Int64Layout }

// Widen returns the values of a flat vector of such a type as 64-bit integers,
// using *scratch if they are narrower.
func Widen(account *memory.Account, scratch *[]int64, v *vector.Vector) []int64 {
	if v.Layout == types.Int64Layout {
		return v.Values[int64]()
	}
	*scratch = account.Reuse(*scratch, v.Len())
	switch v.Layout {
	case types.Int32Layout:
		widen(*scratch, v.Values[int32]())
	case types.Int16Layout:
		widen(*scratch, v.Values[int16]())
	default:
		widen(*scratch, v.Values[int8]())
	}
	return *scratch
}

func widen[T int8 | int16 | int32](wide []int64, values []T) {
	wide = wide[:len(values)]
	for i, x := range values {
		wide[i] = int64(x)
	}
}

// Range is the integers from Low to High, or none if Low is greater.
type Range struct{ Low, High int64 }

// NoRange is the empty range.
var NoRange = Range{math.MaxInt64, math.MinInt64}

// RangeOf returns the range of the values that are not NULL.
func RangeOf(values []int64, nulls []bool) Range {
	low, high := NoRange.Low, NoRange.High
	if nulls == nil {
		for _, x := range values {
			low, high = min(low, x), max(high, x)
		}
		return Range{low, high}
	}
	for i, x := range values {
		if !nulls[i] {
			low, high = min(low, x), max(high, x)
		}
	}
	return Range{low, high}
}

// Union returns the least range that holds both.
func (r Range) Union(other Range) Range { return Range{min(r.Low, other.Low), max(r.High, other.High)} }

// Size returns the number of integers in the range, or 2^62 if it is more.
func (r Range) Size() int {
	if r.Low > r.High {
		return 0
	}
	return int(min(uint64(r.High)-uint64(r.Low), 1<<62-1) + 1)
}

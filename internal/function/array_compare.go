package function

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// This file searches, sorts and tells apart the elements of arrays and the keys
// of maps, with a loop for each layout.

// searchEach calls found, for each row that is not NULL, with the first element
// of the first argument that equals the second, or with absent.
func (r *runner) searchEach(found func(row int, element uint32)) {
	switch elements, wanted := r.elementsOf(0), r.Args[1]; elements.Layout {
	case types.Int32Layout:
		searchEqual[int32](r, found)
	case types.Int64Layout:
		searchEqual[int64](r, found)
	case types.ViewLayout:
		views, keys, nulls := elements.Values[vector.View](), wanted.Values[vector.View](), elements.Nulls()
		r.eachSpan(func(row int, span vector.Span) {
			for e, key := span.Offset, keys[row]; e < span.Offset+span.Len; e++ {
				if views[e].Head == key.Head && (nulls == nil || !nulls[e]) && views[e].Equal(key) {
					found(row, e)
					return
				}
			}
			found(row, absent)
		})
	default:
		compare := comparison(elements, wanted)
		r.eachSpan(func(row int, span vector.Span) {
			for e := span.Offset; e < span.Offset+span.Len; e++ {
				if compare(e, uint32(row)) == 0 {
					found(row, e)
					return
				}
			}
			found(row, absent)
		})
	}
}

func searchEqual[T comparable](r *runner, found func(row int, element uint32)) {
	values, keys, nulls := r.elementsOf(0).Values[T](), r.Args[1].Values[T](), r.elementsOf(0).Nulls()
	r.eachSpan(func(row int, span vector.Span) {
		key := keys[row]
		for i, x := range values[span.Offset:][:span.Len] {
			if e := span.Offset + uint32(i); x == key && (nulls == nil || !nulls[e]) {
				found(row, e)
				return
			}
		}
		found(row, absent)
	})
}

// eachSpan is eachRow with the span of the first argument.
func (r *runner) eachSpan(body func(row int, span vector.Span)) {
	spans := r.Args[0].Values[vector.Span]()
	r.eachRow(func(_ *runner, row int) { body(row, spans[row]) })
}

// comparison returns vector.Compare for two flat vectors, with what it looks up each time looked up once.
func comparison(a, b *vector.Vector) func(i, j uint32) int {
	var compare func(i, j uint32) int
	switch a.Layout {
	case types.Int32Layout:
		x, y := a.Values[int32](), b.Values[int32]()
		compare = func(i, j uint32) int { return cmp.Compare(x[i], y[j]) }
	case types.Int64Layout:
		x, y := a.Values[int64](), b.Values[int64]()
		compare = func(i, j uint32) int { return cmp.Compare(x[i], y[j]) }
	case types.Float64Layout:
		x, y := a.Values[float64](), b.Values[float64]()
		compare = func(i, j uint32) int { return vector.CompareFloats(x[i], y[j]) }
	case types.ViewLayout:
		x, y := a.Values[vector.View](), b.Values[vector.View]()
		compare = func(i, j uint32) int { return x[i].Compare(y[j]) }
	default:
		return func(i, j uint32) int { return vector.Compare(a, int(i), b, int(j)) }
	}
	aNulls, bNulls := a.Nulls(), b.Nulls()
	if aNulls == nil && bNulls == nil {
		return compare
	}
	return func(i, j uint32) int {
		if aNull, bNull := aNulls != nil && aNulls[i], bNulls != nil && bNulls[j]; aNull || bNull {
			return vector.Bit(bNull) - vector.Bit(aNull)
		}
		return compare(i, j)
	}
}

// sortElements makes the result each row's elements in the order that it asks for.
func (r *runner) sortElements(orderOf func(row int) (descending, nullsFirst bool)) {
	elements := r.elementsOf(0)
	nulls, compare := elements.Nulls(), comparison(elements, elements)
	reversed := func(a, b uint32) int { return compare(b, a) }
	r.listRows(func(row int) {
		span := r.span(0, row)
		descending, nullsFirst := orderOf(row)
		isNull := func(e int) bool { return nulls[e] }
		if nulls != nil && nullsFirst {
			r.takeIf(span, isNull)
		}
		start := len(r.rowList)
		if nulls == nil {
			r.takeSpan(span)
		} else {
			r.takeIf(span, func(e int) bool { return !nulls[e] })
		}
		if descending {
			slices.SortStableFunc(r.rowList[start:], reversed)
		} else {
			slices.SortStableFunc(r.rowList[start:], compare)
		}
		if nulls != nil && !nullsFirst {
			r.takeIf(span, isNull)
		}
	})
	r.Out.Children()[0].Gather(elements, r.rowList)
}

// fewElements are told apart faster by comparing all pairs than with a table.
const fewElements = 12

// firstEquals returns, for each element of a span, the place in the span of the
// first one that equals it. The result lasts until the next call.
func (r *runner) firstEquals(v *vector.Vector, span vector.Span, signedZeros bool) []uint32 {
	n := int(span.Len)
	hashes, firsts := r.spare[uint64](0, n), r.spare[uint32](1, n)
	hashElements(hashes, v, int(span.Offset), signedZeros)
	// Up to eight bytes, a hash is the value itself, though NULL has to share one.
	exact := v.Layout <= types.Int64Layout && v.Nulls() == nil
	same := func(i, j int) bool {
		return hashes[i] == hashes[j] && (exact || vector.Compare(v, int(span.Offset)+i, v, int(span.Offset)+j) == 0)
	}
	if n <= fewElements {
		for i := range n {
			j := 0
			for j < i && (hashes[i] != hashes[j] || !same(i, j)) {
				j++
			}
			firsts[i] = uint32(j)
		}
		return firsts
	}
	shift := bits.LeadingZeros64(uint64(2 * n))
	table := r.spare[uint32](tableSlot, 1<<(64-shift))
	vector.Fill(table, absent)
	for i, hash := range hashes {
		at := int(mix(hash) >> shift)
		for table[at] != absent && !same(i, int(table[at])) {
			at = (at + 1) & (len(table) - 1)
		}
		table[at] = min(table[at], uint32(i))
		firsts[i] = table[at]
	}
	return firsts
}

// The spare buffers that no function has as many arguments as to use.
const (
	tableSlot = 8 + iota
	missingSlot
)

// mix spreads the bits of a word over its high ones.
func mix(x uint64) uint64 {
	high, low := bits.Mul64(x^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (high ^ low) * 0x9e3779b97f4a7c15
}

// hashElements gives equal elements, from first on, equal hashes.
func hashElements(hashes []uint64, v *vector.Vector, first int, signedZeros bool) {
	switch {
	case v.Nulls() == nil && v.Layout == types.Int32Layout:
		for i, x := range v.Values[uint32]()[first:][:len(hashes)] {
			hashes[i] = uint64(x)
		}
	case v.Nulls() == nil && v.Layout == types.Int64Layout:
		copy(hashes, v.Values[uint64]()[first:])
	default:
		for i := range hashes {
			hashes[i] = hashElement(v, first+i, signedZeros)
		}
	}
}

func hashElement(v *vector.Vector, i int, signedZeros bool) (hash uint64) {
	if nulls := v.Nulls(); nulls != nil && nulls[i] {
		return math.MaxUint64 / 3
	}
	switch v.Layout {
	case types.Float32Layout, types.Float64Layout:
		x := floatAt(v, i)
		if x == 0 && !signedZeros {
			x = 0
		}
		return packed.OrderedBits(x)
	case types.ViewLayout, types.Int128Layout, types.CalendarLayout:
		view := &v.Values[vector.View]()[i]
		if v.Layout == types.ViewLayout && !view.Inline() {
			return xxh3.Hash(view.Bytes())
		}
		return mix(view.Head) ^ view.Tail
	case types.SpanLayout:
		span := v.Values[vector.Span]()[i]
		for e := range span.Len {
			hash = mix(hash) + hashElement(v.Children()[0], int(span.Offset+e), false)
		}
		return hash
	case types.StructLayout:
		for _, field := range v.Children() {
			hash = mix(hash) + hashElement(field, i, false)
		}
		return hash
	default:
		return uint64(v.Integer(i))
	}
}

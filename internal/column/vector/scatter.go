package vector

import "github.com/carbidesql/carbide/internal/column/memory"

// Scatter stores row i of the flat vector src in row rows[i] of v, which was
// Reset and is not nested. Long strings are not copied. Workers may scatter to
// different rows at once if MutableNulls was called beforehand for any NULLs.
func (v *Vector) Scatter(src *Vector, rows []uint32) {
	switch dst, from := v.Bytes(), src.Bytes(); v.Layout.Width() {
	case 1:
		Put(dst, from, rows)
	case 2:
		Put(memory.Reinterpret[uint16](dst), memory.Reinterpret[uint16](from), rows)
	case 4:
		Put(memory.Reinterpret[uint32](dst), memory.Reinterpret[uint32](from), rows)
	case 8:
		Put(memory.Reinterpret[uint64](dst), memory.Reinterpret[uint64](from), rows)
	default:
		Put(memory.Reinterpret[View](dst), memory.Reinterpret[View](from), rows)
	}
	if src.nulls != nil {
		Put(v.MutableNulls(), src.nulls, rows)
	}
}

// Put sets dst[rows[i]] to src[i].
func Put[T any](dst, src []T, rows []uint32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}

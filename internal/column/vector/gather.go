package vector

import (
	"math"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Gather makes v hold the given rows of src, in src's form. Long strings,
// elements and dictionaries are not copied, so v lasts only as long as src.
func (v *Vector) Gather(src *Vector, rows []uint32) {
	switch src.form {
	case Constant:
		v.Refer(src)
		v.rows = len(rows)
	case Coded:
		Take(v.ResetCoded(len(rows), src.dictionary), src.Codes(), rows)
	default:
		v.own(Flat, len(rows), len(rows), v.Layout.Width())
		takeValues(v.Layout.Width(), v.Bytes(), src.Bytes(), rows)
		if src.nulls != nil {
			v.ownNulls = v.account.Reuse(v.ownNulls, len(rows))
			v.nulls = v.ownNulls
			Take(v.nulls, src.nulls, rows)
		}
		if v.children = src.children; v.Layout == types.StructLayout {
			v.children = v.ownChildren
			for i, child := range v.children {
				child.Gather(src.children[i], rows)
			}
		}
	}
}

// Flatten returns v if it is flat, and otherwise scratch holding its rows as
// Gather would.
func (v *Vector) Flatten(scratch *Vector) *Vector {
	switch v.form {
	case Constant:
		scratch.spread(v, v.rows)
	case Coded:
		scratch.Gather(v.dictionary.Values, v.Codes())
	default:
		return v
	}
	return scratch
}

// spread makes v flat, with the first value of src in each of its rows.
func (v *Vector) spread(src *Vector, rows int) {
	width := v.Layout.Width()
	v.own(Flat, rows, rows, width)
	values := v.Bytes()
	for filled := copy(values, src.Bytes()[:width]); filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
	if src.nulls != nil && src.nulls[0] {
		Fill(v.MutableNulls(), true)
	}
	if v.children = src.children; v.Layout == types.StructLayout {
		v.children = v.ownChildren
		for i, child := range v.children {
			child.spread(src.children[i], rows)
		}
	}
}

// Append copies rows of src, in any form, to the end of v, which was Reset or
// is new. Strings and elements are copied too. Nil rows stands for all.
func (v *Vector) Append(src *Vector, rows []uint32) {
	if rows == nil && src.form == Flat {
		v.AppendRange(src, 0, src.rows)
		return
	}
	switch {
	case src.form == Coded && rows == nil:
		v.appendRows(src.dictionary.Values, src.Codes())
	case src.form == Flat:
		v.appendRows(src, rows)
	default:
		count := len(rows)
		if rows == nil {
			count = src.rows
		}
		var buffer [512]uint32
		for done := 0; done < count; done += len(buffer) {
			stored := buffer[:min(len(buffer), count-done)]
			if src.form == Coded {
				Take(stored, src.Codes(), rows[done:done+len(stored)])
				v.appendRows(src.dictionary.Values, stored)
			} else {
				v.appendRows(src, stored)
			}
		}
	}
}

// AppendRange is Append for the rows from first up to end of a flat vector.
func (v *Vector) AppendRange(src *Vector, first, end int) {
	start, width := v.rows, v.Layout.Width()
	v.extend(end - first)
	copy(v.Bytes()[start*width:], src.Bytes()[first*width:end*width])
	if src.nulls != nil {
		copy(v.MutableNulls()[start:], src.nulls[first:end])
	}
	if v.Layout == types.StructLayout {
		for i, child := range v.children {
			child.AppendRange(src.children[i], first, end)
		}
	}
	v.keepFrom(start, src)
}

func (v *Vector) appendRows(src *Vector, rows []uint32) {
	start, width := v.rows, v.Layout.Width()
	v.extend(len(rows))
	takeValues(width, v.Bytes()[start*width:], src.Bytes(), rows)
	if src.nulls != nil {
		Take(v.MutableNulls()[start:], src.nulls, rows)
	}
	if v.Layout == types.StructLayout {
		for i, child := range v.children {
			child.appendRows(src.children[i], rows)
		}
	}
	v.keepFrom(start, src)
}

// extend adds rows to v, but not to a struct's children.
func (v *Vector) extend(rows int) {
	if v.rows+rows > math.MaxUint32 {
		panic(sqlerr.Unsupported.New("An operator cannot hold more than %d values of one column.", uint32(math.MaxUint32)))
	}
	children := v.children
	v.children = nil
	v.Resize(v.rows + rows)
	v.children = children
}

// keepFrom copies what the rows from start on still refer to in src.
func (v *Vector) keepFrom(start int, src *Vector) {
	switch v.Layout {
	case types.ViewLayout:
		views := v.Values[View]()
		for i := start; i < len(views); i++ {
			if v.nulls != nil && v.nulls[i] {
				views[i] = View{}
			} else if !views[i].Inline() {
				views[i] = views[i].Keep(&v.arena)
			}
		}
	case types.SpanLayout:
		spans := v.Values[Span]()
		for i := start; i < len(spans); i++ {
			from := spans[i]
			if v.nulls != nil && v.nulls[i] {
				from = Span{}
			}
			spans[i] = Span{uint32(v.children[0].rows), from.Len}
			for c, child := range v.children {
				child.AppendRange(src.children[c], int(from.Offset), int(from.Offset+from.Len))
			}
		}
	default:
	}
}

func takeValues(width int, dst, src []byte, rows []uint32) {
	switch width {
	case 1:
		Take(dst, src, rows)
	case 2:
		Take(memory.Reinterpret[uint16](dst), memory.Reinterpret[uint16](src), rows)
	case 4:
		Take(memory.Reinterpret[uint32](dst), memory.Reinterpret[uint32](src), rows)
	case 8:
		Take(memory.Reinterpret[uint64](dst), memory.Reinterpret[uint64](src), rows)
	case 16:
		Take(memory.Reinterpret[[2]uint64](dst), memory.Reinterpret[[2]uint64](src), rows)
	}
}

// Take sets dst[i] to src[rows[i]].
func Take[T any](dst, src []T, rows []uint32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int { return int(*(*uint8)(unsafe.Pointer(&b))) }

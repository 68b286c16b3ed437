package vector

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
)

// Batch is some rows of a relation. Every row in it counts: selections, which
// are ascending lists of row numbers, stay inside the operator that made them,
// so that kernels run over whole slices. A batch may have rows but no columns.
type Batch struct {
	Columns []*Vector
	Len     int
}

// NewBatch returns an empty batch with a new vector for each type.
func NewBatch(account *memory.Account, columns []types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(account, t)
	}
	return b
}

// Reset resets every column.
func (b *Batch) Reset(rows int) {
	for _, column := range b.Columns {
		column.Reset(rows)
	}
	b.Len = rows
}

// Gather gathers every column from src.
func (b *Batch) Gather(src *Batch, rows []uint32) {
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], rows)
	}
	b.Len = len(rows)
}

// Slice slices every column from src.
func (b *Batch) Slice(src *Batch, first, end int) {
	for i, column := range b.Columns {
		column.Slice(src.Columns[i], first, end)
	}
	b.Len = end - first
}

// Append copies rows of src to the end of every column. Nil rows stands for all.
func (b *Batch) Append(src *Batch, rows []uint32) {
	for i, column := range b.Columns {
		column.Append(src.Columns[i], rows)
	}
	if rows == nil {
		b.Len += src.Len
	}
	b.Len += len(rows)
}

// Free frees every column.
func (b *Batch) Free() {
	for _, column := range b.Columns {
		column.Free()
	}
	b.Len = 0
}

// Row returns a copy of one row.
func (b *Batch) Row(row int) []Value {
	values := make([]Value, len(b.Columns))
	for i, column := range b.Columns {
		values[i] = column.Get(row)
	}
	return values
}

// Size returns about the bytes of the rows, as a copy of them would take.
func (b *Batch) Size() (bytes int) {
	for _, column := range b.Columns {
		bytes += column.size(0, column.rows)
	}
	return bytes
}

func (v *Vector) size(first, end int) int {
	bytes := (end - first) * v.Layout.Width()
	if v.Layout == types.StructLayout && v.form == Flat {
		for _, child := range v.children {
			bytes += child.size(first, end)
		}
		return bytes
	}
	for row := first; row < end && (v.Layout == types.ViewLayout || v.Type.Nested()); row++ {
		switch values, i := v.Locate(row); {
		case values.nulls != nil && values.nulls[i]:
		case v.Layout == types.ViewLayout:
			view := values.Values[View]()[i]
			bytes += view.Len() * Bit(!view.Inline())
		default:
			span := Span{uint32(i), 1}
			if v.Layout == types.SpanLayout {
				span = values.Values[Span]()[i]
			}
			for _, child := range values.children {
				bytes += child.size(int(span.Offset), int(span.Offset+span.Len))
			}
		}
	}
	return bytes
}

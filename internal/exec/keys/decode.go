package keys

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Decoder turns rows back into columns. It belongs to one worker.
type Decoder struct {
	format *Format
	packed *vector.Vector
}

// NewDecoder returns a decoder of the format.
func (f *Format) NewDecoder(account *memory.Account) *Decoder {
	return &Decoder{f, vector.New(account, types.Binary)}
}

// Decode resets the columns to the keys of the rows, referring to their long
// strings. While keys are still being encoded, columns must have the Stored types.
func (d *Decoder) Decode(rows []memory.Address, columns []*vector.Vector) {
	var flags uint64
	for _, row := range rows {
		flags |= Hash(row)
	}
	for i, column := range columns {
		field := &d.format.fields[i]
		switch {
		case field.interner != nil && column.Layout != types.ViewLayout:
			column.Reset(len(rows))
			load(column.Values[uint32](), rows, field.offset)
		case field.interner != nil:
			load(column.ResetCoded(len(rows), field.interner.Dictionary()), rows, field.offset)
		case field.of.Nested():
			field.decode(d.packed, rows, flags)
			packed.Decode(column, d.packed)
		default:
			field.decode(column, rows, flags)
		}
	}
}

// decode takes the union of the rows' headers, to tell whether any is NULL.
func (f *field) decode(column *vector.Vector, rows []memory.Address, flags uint64) {
	column.Reset(len(rows))
	switch f.width {
	case 1:
		load(column.Values[uint8](), rows, f.offset)
	case 2:
		load(column.Values[uint16](), rows, f.offset)
	case 4:
		load(column.Values[uint32](), rows, f.offset)
	case 8:
		load(column.Values[uint64](), rows, f.offset)
	default:
		load(column.Values[vector.View](), rows, f.offset)
	}
	if f.flagOffset < 8 && uint8(flags>>(8*f.flagOffset))&f.flagMask == 0 {
		return
	}
	nulls := column.MutableNulls()
	for i, row := range rows {
		nulls[i] = *(row + memory.Address(f.flagOffset)).As[uint8]()&f.flagMask != 0
	}
}

func load[T any](values []T, rows []memory.Address, offset int) {
	values = values[:len(rows)]
	for i, row := range rows {
		values[i] = *(row + memory.Address(offset)).As[T]()
	}
}

package keys

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Encoder turns key columns into rows. It belongs to one worker.
type Encoder struct {
	format  *Format
	account *memory.Account
	columns []columnEncoder
	nested  packed.Encoder
	words   []uint64
	rows    []memory.Address
}

type columnEncoder struct {
	flat, packed *vector.Vector
	ids          *Translator
}

// NewEncoder returns an encoder of the format.
func (f *Format) NewEncoder(account *memory.Account) *Encoder {
	e := &Encoder{format: f, account: account, columns: make([]columnEncoder, len(f.fields)), nested: packed.Encoder{OneZero: true}}
	for i, field := range f.fields {
		e.columns[i] = columnEncoder{flat: vector.New(account, field.of), packed: vector.New(account, types.Binary)}
		if field.interner != nil {
			e.columns[i].ids = field.interner.NewTranslator(account)
		}
	}
	return e
}

// strided is one field of consecutive rows.
type strided struct{ first, stride memory.Address }

// Encode returns a row for each row of the batch. They last until the next
// call, and refer to the batch's long strings. Columns may have the Stored types.
func (e *Encoder) Encode(columns *vector.Batch) []memory.Address {
	f, n := e.format, columns.Len
	e.words, e.rows = e.account.Reuse(e.words, n*f.Size/8), e.account.Reuse(e.rows, n)
	clear(e.words)
	base, stride := memory.AddressOf(&e.words[0]), memory.Address(f.Size)
	for i, column := range columns.Columns {
		field, encoder := &f.fields[i], &e.columns[i]
		to := strided{base + memory.Address(field.offset), stride}
		switch {
		case field.interner != nil && column.Layout == types.ViewLayout:
			store(to, encoder.ids.IDs(column))
			continue
		case field.interner != nil:
			store(to, column.Values[uint32]())
			continue
		case field.of.Nested():
			e.nested.Encode(encoder.packed, column)
			column = encoder.packed
		default:
			column = column.Flatten(encoder.flat)
		}
		storeValues(to, column)
		for row, null := range column.Nulls() {
			if null {
				at := base + memory.Address(row)*stride
				clear((at + memory.Address(field.offset)).Slice[byte](field.width))
				*(at + memory.Address(field.flagOffset)).As[uint8]() |= field.flagMask
			}
		}
	}
	f.hash(base, e.rows)
	return e.rows
}

func storeValues(to strided, column *vector.Vector) {
	switch layout := column.Layout; {
	case layout == types.Float32Layout:
		storeFloats(to, column.Values[float32]())
	case layout == types.Float64Layout:
		storeFloats(to, column.Values[float64]())
	case layout.Width() == 1:
		store(to, column.Values[uint8]())
	case layout.Width() == 2:
		store(to, column.Values[uint16]())
	case layout.Width() == 4:
		store(to, column.Values[uint32]())
	case layout.Width() == 8:
		store(to, column.Values[uint64]())
	default:
		store(to, column.Values[vector.View]())
	}
}

func store[T any](to strided, values []T) {
	at := to.first
	for _, x := range values {
		*at.As[T]() = x
		at += to.stride
	}
}

func storeFloats[T float32 | float64](to strided, values []T) {
	at := to.first
	for _, x := range values {
		if x == 0 {
			x = 0
		} else if math.IsNaN(float64(x)) {
			x = T(math.Float64frombits(0x7FF8 << 48))
		}
		*at.As[T]() = x
		at += to.stride
	}
}

// hash completes the headers of consecutive rows, and lists their addresses.
func (f *Format) hash(row memory.Address, rows []memory.Address) {
	const hashBits = ^uint64(1<<flagsInHeader - 1)
	if f.OneWord() {
		for i := range rows {
			words := row.As[[2]uint64]()
			words[0] |= mix(words[0]<<48, words[1]) & hashBits
			rows[i] = row
			row += 16
		}
		return
	}
	views, size := memory.Address(f.views), memory.Address(f.Size)
	for i := range rows {
		header := row.As[uint64]()
		hash, at := *header<<48, memory.Address(8)
		for ; at < views; at += 8 {
			hash = mix(hash, *(row + at).As[uint64]())
		}
		for ; at < size; at += 16 {
			if view := *(row + at).As[vector.View](); view.Inline() {
				hash = mix(mix(hash, view.Head), view.Tail)
			} else {
				hash = mix(hash, HashView(view))
			}
		}
		*header |= hash & hashBits
		rows[i] = row
		row += size
	}
}

// Package pages turns batches into self-contained, compressed bytes and back,
// for whatever leaves memory: spill files and cached tables.
//
//	page      rows, then each column
//	column    form, then: flat values | a constant's one value | a dictionary's size, its values, the codes
//	values    a flag, the NULL bitmap if set, then: numbers | string lengths and a blob
//	          | collection lengths and each child | each field
//	numbers   the least value, a width of 0 to 8 bytes, a blob of each value's excess
//	blob      a codec, the stored size, the bytes
//
// Sizes are varints. The reader knows the types, and trusts the bytes: whoever
// stores a page outside memory checks it on the way back.
package pages

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Encoder makes pages. It belongs to one worker, and learns which codec suits each column.
type Encoder struct {
	account *memory.Account
	page    []byte
	raw     []byte
	lengths []uint32
	plain   int
	// blob numbers the blobs of one page, which is how a choice of codec finds its column again.
	blob       int
	compressor compressor
}

// NewEncoder returns an encoder whose buffers come from the account.
func NewEncoder(account *memory.Account) *Encoder {
	return &Encoder{account: account, compressor: compressor{account: account}}
}

// Encode returns the page of a batch, which lasts until the next call, and
// about the bytes that the batch takes in memory.
func (e *Encoder) Encode(b *vector.Batch) (page []byte, plain int) { return e.EncodeKind(b, 0) }

// EncodeKind is Encode for batches of several kinds, for each of which codecs are learnt apart.
func (e *Encoder) EncodeKind(b *vector.Batch, kind int) (page []byte, plain int) {
	const blobsPerKind = 4
	e.page, e.plain, e.blob = e.page[:0], 0, kind*blobsPerKind
	e.size(b.Len)
	for _, column := range b.Columns {
		e.column(column)
	}
	return e.page, e.plain
}

func (e *Encoder) extend(n int) []byte {
	e.page = e.account.Resize(e.page, len(e.page)+n)
	return e.page[len(e.page)-n:]
}

func (e *Encoder) size(n int) {
	var buffer [binary.MaxVarintLen64]byte
	length := binary.PutUvarint(buffer[:], uint64(n))
	copy(e.extend(length), buffer[:])
}

func (e *Encoder) column(v *vector.Vector) {
	if v.Form() == vector.Coded && v.Dictionary().Values.Len() > v.Len()/2 {
		flat := vector.New(e.account, v.Type)
		defer flat.Free()
		v = v.Flatten(flat)
	}
	e.size(int(v.Form()))
	switch v.Form() {
	case vector.Constant:
		e.values(v, 1)
	case vector.Coded:
		entries := v.Dictionary().Values
		e.size(entries.Len())
		e.values(entries, entries.Len())
		encodeNumbers(e, memory.Reinterpret[int32](v.Codes()), nil)
	default:
		e.values(v, v.Len())
	}
}

func (e *Encoder) values(v *vector.Vector, n int) {
	nulls := v.Nulls()
	if e.size(vector.Bit(nulls != nil)); nulls != nil {
		bitmap := e.extend((n + 7) / 8)
		clear(bitmap)
		for i, null := range nulls {
			bitmap[i/8] |= byte(vector.Bit(null)) << (i % 8)
		}
	}
	e.plain += len(v.Bytes())
	switch v.Layout {
	case types.Int16Layout:
		encodeNumbers(e, v.Values[int16](), nulls)
	case types.Int32Layout:
		encodeNumbers(e, v.Values[int32](), nulls)
	case types.Int64Layout:
		encodeNumbers(e, v.Values[int64](), nulls)
	case types.ViewLayout:
		e.strings(v.Values[vector.View](), nulls)
	case types.SpanLayout:
		e.collections(v)
	case types.StructLayout:
		for _, child := range v.Children() {
			e.values(child, n)
		}
	default:
		e.compress(v.Bytes())
	}
}

func encodeNumbers[T int16 | int32 | int64](e *Encoder, values []T, nulls []bool) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, x := range values {
		if nulls == nil || !nulls[i] {
			low, high = min(low, int64(x)), max(high, int64(x))
		}
	}
	width := 0
	if low < high {
		width = (bits.Len64(uint64(high-low)) + 7) / 8
	}
	header := e.extend(9)
	binary.LittleEndian.PutUint64(header, uint64(low))
	if header[8] = byte(width); width == 0 {
		e.blob++
		return
	}
	// Each store runs over into the next value's place, or the buffer's padding.
	e.raw = e.account.Reuse(e.raw, len(values)*width)
	at := memory.AddressOf(&e.raw[0])
	for _, x := range values {
		*at.As[int64]() = int64(x) - low
		at += memory.Address(width)
	}
	e.compress(e.raw)
}

func (e *Encoder) strings(views []vector.View, nulls []bool) {
	e.lengths = e.account.Reuse(e.lengths, len(views))
	total := 0
	for i, view := range views {
		if e.lengths[i] = uint32(view.Len()); nulls != nil && nulls[i] {
			e.lengths[i] = 0
		}
		total += int(e.lengths[i])
	}
	encodeNumbers(e, memory.Reinterpret[int32](e.lengths), nil)
	e.raw = e.account.Reuse(e.raw, total+1)
	at := memory.AddressOf(&e.raw[0])
	for i, length := range e.lengths {
		view := &views[i]
		switch {
		case length <= vector.MaxInline:
			*at.As[uint32](), *(at + 4).As[uint64]() = uint32(view.Head>>32), view.Tail
		case length <= 32:
			*at.As[[32]byte]() = *memory.Address(view.Tail).As[[32]byte]()
			e.plain += int(length)
		default:
			e.plain += copy(at.Slice[byte](int(length)), view.Bytes())
		}
		at += memory.Address(length)
	}
	e.compress(e.raw[:total])
}

// collections writes only the elements that the rows refer to.
func (e *Encoder) collections(v *vector.Vector) {
	spans := v.Values[vector.Span]()
	e.lengths = e.account.Reuse(e.lengths, len(spans))
	var elements []uint32
	defer func() { e.account.Free(elements) }()
	for i, span := range spans {
		if v.IsNull(i) {
			span.Len = 0
		}
		e.lengths[i], elements = span.Len, e.account.Resize(elements, len(elements)+int(span.Len))
		for n := range span.Len {
			elements[len(elements)-int(span.Len-n)] = span.Offset + n
		}
	}
	encodeNumbers(e, memory.Reinterpret[int32](e.lengths), nil)
	for _, child := range v.Children() {
		used := vector.New(e.account, child.Type)
		used.Gather(child, elements)
		e.values(used, len(elements))
		used.Free()
	}
}

func (e *Encoder) compress(raw []byte) {
	codec, stored := e.compressor.compress(e.blob, raw)
	e.blob++
	e.size(int(codec))
	e.size(len(stored))
	copy(e.extend(len(stored)), stored)
}

package pages

import (
	"encoding/binary"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Decoder reads the pages of batches of some types. It belongs to one worker.
type Decoder struct {
	account           *memory.Account
	out, dictionaries *vector.Batch
	rest              []byte
	raw               []byte
	lengths           []int32
	decompressor      decompressor
	err               error
}

// NewDecoder returns a decoder whose buffers come from the account.
func NewDecoder(account *memory.Account, columns []types.Type) *Decoder {
	return &Decoder{account: account, out: vector.NewBatch(account, columns), dictionaries: vector.NewBatch(account, columns)}
}

// Decode returns a page's batch, which lasts until the next call and does not refer to the page.
func (d *Decoder) Decode(page []byte) (*vector.Batch, error) {
	d.rest, d.err = page, nil
	d.out.Len = d.size()
	for i, v := range d.out.Columns {
		switch vector.Form(d.size()) {
		case vector.Constant:
			d.values(v, 1)
			v.Repeat(d.out.Len)
		case vector.Coded:
			entries := d.dictionaries.Columns[i]
			d.values(entries, d.size())
			decodeNumbers(d, memory.Reinterpret[int32](v.ResetCoded(d.out.Len, vector.NewDictionary(entries))))
		default:
			d.values(v, d.out.Len)
		}
	}
	if d.err != nil {
		return nil, sqlerr.Internal.New("A page of rows does not decompress: %w.", d.err)
	}
	return d.out, nil
}

func (d *Decoder) size() int {
	n, length := binary.Uvarint(d.rest)
	d.rest = d.rest[length:]
	return int(n)
}

func (d *Decoder) take(n int) []byte {
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *Decoder) blob(raw []byte) {
	with := codec(d.size())
	if err := d.decompressor.decompress(with, raw, d.take(d.size())); err != nil {
		d.err = err
	}
}

func (d *Decoder) values(v *vector.Vector, n int) {
	v.Reset(n)
	if d.size() != 0 {
		bitmap := d.take((n + 7) / 8)
		for i, nulls := 0, v.MutableNulls(); i < len(nulls); i++ {
			nulls[i] = bitmap[i/8]>>(i%8)&1 != 0
		}
	}
	switch v.Layout {
	case types.Int16Layout:
		decodeNumbers(d, v.Values[int16]())
	case types.Int32Layout:
		decodeNumbers(d, v.Values[int32]())
	case types.Int64Layout:
		decodeNumbers(d, v.Values[int64]())
	case types.ViewLayout:
		total := d.readLengths(n)
		text := v.Arena().Bytes(total + 1)
		d.blob(text[:total])
		at, views := memory.AddressOf(&text[0]), v.Values[vector.View]()
		for i, length := range d.lengths {
			views[i] = vector.ViewAt(at, int(length))
			at += memory.Address(length)
		}
	case types.SpanLayout:
		total, offset, spans := d.readLengths(n), uint32(0), v.Values[vector.Span]()
		for i, length := range d.lengths {
			spans[i] = vector.Span{Offset: offset, Len: uint32(length)}
			offset += uint32(length)
		}
		for _, child := range v.Children() {
			d.values(child, total)
		}
	case types.StructLayout:
		for _, child := range v.Children() {
			d.values(child, n)
		}
	default:
		d.blob(v.Bytes())
	}
}

func (d *Decoder) readLengths(n int) (total int) {
	d.lengths = d.account.Reuse(d.lengths, n)
	decodeNumbers(d, d.lengths)
	for _, length := range d.lengths {
		total += int(length)
	}
	return total
}

func decodeNumbers[T int16 | int32 | int64](d *Decoder, values []T) {
	header := d.take(9)
	low, width := int64(binary.LittleEndian.Uint64(header)), int(header[8])
	if width == 0 {
		vector.Fill(values, T(low))
		return
	}
	d.raw = d.account.Reuse(d.raw, len(values)*width)
	d.blob(d.raw)
	at, mask := memory.AddressOf(&d.raw[0]), ^uint64(0)>>(64-8*width)
	for i := range values {
		values[i] = T(low + int64(*at.As[uint64]()&mask))
		at += memory.Address(width)
	}
}

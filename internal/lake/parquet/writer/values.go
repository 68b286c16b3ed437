package writer

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Values on their way to a page are dense: one after another without NULLs, as
// in a vector but at the width of their physical type.
var denseWidths = [...]int{
	format.Boolean: 1, format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8,
	format.ByteArray: 16, format.FixedLenByteArray: 16,
}

// lengthBytes is the size of the length before a plain string.
const lengthBytes = 4

func (l *leaf) width() int { return denseWidths[l.physical] }

// gather writes some rows of a vector to dense.
func (l *leaf) gather(dense []byte, v *vector.Vector, rows []uint32) {
	switch {
	case v.Layout.Width() == l.width():
		take(dense, v.Bytes(), rows, l.width())
	case v.Layout == types.Int8Layout:
		takeInt32(dense, v.Values[int8](), rows)
	case v.Layout == types.Int16Layout:
		takeInt32(dense, v.Values[int16](), rows)
	default:
		takeInt32(dense, v.Values[int64](), rows)
	}
}

func take(dst, src []byte, rows []uint32, width int) {
	switch width {
	case 1:
		vector.Take(dst, src, rows)
	case 4:
		vector.Take(memory.Reinterpret[uint32](dst), memory.Reinterpret[uint32](src), rows)
	case 8:
		vector.Take(memory.Reinterpret[uint64](dst), memory.Reinterpret[uint64](src), rows)
	default:
		vector.Take(memory.Reinterpret[vector.View](dst), memory.Reinterpret[vector.View](src), rows)
	}
}

func takeInt32[T int8 | int16 | int64](dst []byte, src []T, rows []uint32) {
	out := memory.Reinterpret[int32](dst)[:len(rows)]
	for i, row := range rows {
		out[i] = int32(src[row])
	}
}

// plainSize returns the bytes that putPlain writes.
func (l *leaf) plainSize(dense []byte) int {
	if l.physical != format.ByteArray {
		return len(dense)
	}
	views := memory.Reinterpret[vector.View](dense)
	size := lengthBytes * len(views)
	for i := range views {
		size += views[i].Len()
	}
	return size
}

// putPlain writes values in the PLAIN encoding, but for Booleans, which stay a
// byte each. Dst ends a memory buffer's contents, so it may be overrun.
func (l *leaf) putPlain(dst, dense []byte) {
	switch {
	case len(dense) == 0:
	case l.physical == format.ByteArray:
		putStrings(memory.AddressOf(&dst[0]), memory.Reinterpret[vector.View](dense))
	case l.physical == format.FixedLenByteArray:
		out := memory.Reinterpret[[2]uint64](dst)
		for i, value := range memory.Reinterpret[decimal.Int128](dense) {
			out[i] = [2]uint64{bits.ReverseBytes64(uint64(value.Hi)), bits.ReverseBytes64(value.Lo)}
		}
	default:
		copy(dst, dense)
	}
}

// putStrings relies on a short view being its own plain encoding.
func putStrings(at memory.Address, views []vector.View) {
	for _, view := range views {
		*at.As[vector.View]() = view
		length := view.Len()
		if from, to := memory.Address(view.Tail), at+lengthBytes; length > 32 {
			copy(to.Slice[byte](length), from.Slice[byte](length))
		} else if length > vector.MaxInline {
			*to.As[[2]uint64](), *(to + 16).As[[2]uint64]() = *from.As[[2]uint64](), *(from + 16).As[[2]uint64]()
		}
		at += memory.Address(lengthBytes + length)
	}
}

// Package packed turns values of any type into byte strings that sort as the
// values do, and back. It lets hash tables and aggregate states treat an array,
// map or struct as they treat a string.
//
//	NULL            0
//	number          1, its order-preserving bits, high byte first
//	string          1, its bytes with each 0 written as 0 255, then 0 0
//	array or map    1, each element or entry after a 1, then 0
//	struct          1, each field
package packed

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const signBit = 1 << 63

// OrderedBits maps floats to integers in Spark's order, with one NaN and -0 just below 0.
func OrderedBits(x float64) uint64 {
	bits := math.Float64bits(x)
	if math.IsNaN(x) {
		bits = 0x7FF8 << 48
	}
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

// FromOrderedBits is the inverse of OrderedBits.
func FromOrderedBits(bits uint64) float64 {
	return math.Float64frombits(bits ^ (uint64(int64(^bits)>>63) | signBit))
}

// Encoder packs vectors.
type Encoder struct {
	// OneZero packs -0.0 as 0.0, as grouping and join keys need.
	OneZero bool
	row     []byte
}

// Encode resets the binary vector dst to the rows of src. A NULL row stays NULL.
func (e *Encoder) Encode(dst, src *vector.Vector) {
	dst.Reset(src.Len())
	for i := range src.Len() {
		if src.IsNull(i) {
			dst.SetNull(i)
			continue
		}
		e.row = e.row[:0]
		e.append(src.Locate(i))
		dst.SetBytes(i, e.row)
	}
}

func (e *Encoder) append(v *vector.Vector, i int) {
	if v.IsNull(i) {
		e.row = append(e.row, 0)
		return
	}
	e.row = append(e.row, 1)
	switch v.Layout {
	case types.Float32Layout:
		e.appendFloat(float64(v.Values[float32]()[i]))
	case types.Float64Layout:
		e.appendFloat(v.Values[float64]()[i])
	case types.ViewLayout:
		for _, b := range v.Values[vector.View]()[i].Bytes() {
			if e.row = append(e.row, b); b == 0 {
				e.row = append(e.row, 255)
			}
		}
		e.row = append(e.row, 0, 0)
	case types.SpanLayout:
		span := v.Values[vector.Span]()[i]
		for element := range span.Len {
			e.row = append(e.row, 1)
			e.appendChildren(v, int(span.Offset+element))
		}
		e.row = append(e.row, 0)
	case types.StructLayout:
		e.appendChildren(v, i)
	default:
		width := v.Layout.Width()
		e.row = append(e.row, make([]byte, width)...)
		reverse(e.row[len(e.row)-width:], v.Bytes()[i*width:])
		e.row[len(e.row)-width] ^= 0x80
	}
}

func (e *Encoder) appendChildren(v *vector.Vector, i int) {
	for _, child := range v.Children() {
		e.append(child, i)
	}
}

func (e *Encoder) appendFloat(x float64) {
	if e.OneZero && x == 0 {
		x = 0
	}
	e.row = binary.BigEndian.AppendUint64(e.row, OrderedBits(x))
}

func reverse(dst, src []byte) {
	for i := range dst {
		dst[i] = src[len(dst)-1-i]
	}
}

// Decode resets dst to the values that the flat vector src holds packed.
func Decode(dst, src *vector.Vector) {
	dst.Reset(src.Len())
	views := src.Values[vector.View]()
	for i := range views {
		if src.IsNull(i) {
			dst.SetNull(i)
		} else {
			decode(dst, i, views[i].Bytes())
		}
	}
}

// decode sets one row from the start of b, and returns the rest.
func decode(v *vector.Vector, i int, b []byte) []byte {
	if b[0] == 0 {
		v.SetNull(i)
		return b[1:]
	}
	b = b[1:]
	switch v.Layout {
	case types.Float32Layout:
		v.Values[float32]()[i] = float32(FromOrderedBits(binary.BigEndian.Uint64(b)))
		return b[8:]
	case types.Float64Layout:
		v.Values[float64]()[i] = FromOrderedBits(binary.BigEndian.Uint64(b))
		return b[8:]
	case types.ViewLayout:
		text, rest, _ := bytes.Cut(b, []byte{0, 0})
		if bytes.IndexByte(text, 0) >= 0 {
			text = bytes.ReplaceAll(text, []byte{0, 255}, []byte{0})
		}
		v.SetBytes(i, text)
		return rest
	case types.SpanLayout:
		span := vector.Span{Offset: uint32(v.Children()[0].Len())}
		for ; b[0] == 1; span.Len++ {
			b = b[1:]
			for _, child := range v.Children() {
				child.Resize(child.Len() + 1)
				b = decode(child, child.Len()-1, b)
			}
		}
		v.Values[vector.Span]()[i] = span
		return b[1:]
	case types.StructLayout:
		for _, child := range v.Children() {
			b = decode(child, i, b)
		}
		return b
	default:
		width := v.Layout.Width()
		value := v.Bytes()[i*width : (i+1)*width]
		reverse(value, b)
		value[width-1] ^= 0x80
		return b[width:]
	}
}

package vector

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
)

// MaxInline is the longest string that a View holds in itself.
const MaxInline = 12

// View is a string or binary value. The zero View is the empty string.
//
//	      Head                   Tail
//	| length | bytes 0-3 | bytes 4-11, padded with zeros |   up to MaxInline bytes
//	| length | bytes 0-3 | address of all the bytes      |   longer
//
// Short strings are therefore equal exactly when their words are.
type View struct{ Head, Tail uint64 }

// inlineMasks keeps the bytes of each word that a string of some length fills.
var inlineMasks = func() (masks [16]View) {
	for n := range MaxInline + 1 {
		masks[n] = View{(1<<(8*min(n, 4)) - 1) << 32, 1<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

// ViewAt returns a view of the n bytes at an address in a memory buffer,
// without copying a long string. It reads into the buffer's padding.
func ViewAt(at memory.Address, n int) View {
	head := uint64(*at.As[uint32]()) << 32
	if n > MaxInline {
		return View{head | uint64(n), uint64(at)}
	}
	mask := &inlineMasks[n&15]
	return View{head&mask.Head | uint64(n), *(at + 4).As[uint64]() & mask.Tail}
}

// ViewOf is ViewAt for a slice of a memory buffer or of another view's Bytes.
// Bytes on the Go heap must go through CopyView instead.
func ViewOf(b []byte) View {
	// Two loads that overlap are much quicker than a copy of unknown length.
	switch n := uint64(len(b)); {
	case n > MaxInline:
		return View{uint64(binary.LittleEndian.Uint32(b))<<32 | n, uint64(memory.AddressOf(&b[0]))}
	case n >= 8:
		return View{uint64(binary.LittleEndian.Uint32(b))<<32 | n, binary.LittleEndian.Uint64(b[n-8:]) >> (8 * (MaxInline - n))}
	case n >= 4:
		return View{uint64(binary.LittleEndian.Uint32(b))<<32 | n, uint64(binary.LittleEndian.Uint32(b[n-4:])) >> (8 * (8 - n))}
	case n > 0:
		return View{Head: (uint64(b[0])|uint64(b[n/2])<<(8*(n/2))|uint64(b[n-1])<<(8*(n-1)))<<32 | n}
	default:
		return View{}
	}
}

// CopyView returns a view of any bytes, copying a long string into the arena.
func CopyView(arena *memory.Arena, b []byte) View {
	if len(b) > MaxInline {
		kept := arena.Bytes(len(b))
		copy(kept, b)
		b = kept
	}
	return ViewOf(b)
}

// Keep returns the view with a long string's bytes copied into the arena.
func (v View) Keep(arena *memory.Arena) View {
	if !v.Inline() {
		kept := arena.Bytes(v.Len())
		copy(kept, memory.Address(v.Tail).Slice[byte](len(kept)))
		v.Tail = uint64(memory.AddressOf(&kept[0]))
	}
	return v
}

// Len returns the length in bytes.
func (v View) Len() int { return int(uint32(v.Head)) }

// Inline reports whether the view holds its bytes itself.
func (v View) Inline() bool { return uint32(v.Head) <= MaxInline }

// Bytes returns the string's bytes, which for a short one lie in *v.
func (v *View) Bytes() []byte {
	if v.Inline() {
		return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(v), 4)), v.Len())
	}
	return memory.Address(v.Tail).Slice[byte](v.Len())
}

// Text is Bytes as a string. It is no copy: it lasts only as long as they do.
func (v *View) Text() string {
	b := v.Bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Equal reports whether the strings have the same bytes.
func (v View) Equal(other View) bool {
	return v.Head == other.Head && (v.Tail == other.Tail || !v.Inline() && v.equalLong(other))
}

func (v View) equalLong(other View) bool {
	return unsafe.String(memory.Address(v.Tail).As[byte](), v.Len()) ==
		unsafe.String(memory.Address(other.Tail).As[byte](), v.Len())
}

// Compare orders strings by their bytes, and returns -1, 0 or 1.
func (v View) Compare(other View) int {
	a, b := uint64(bits.ReverseBytes32(uint32(v.Head>>32))), uint64(bits.ReverseBytes32(uint32(other.Head>>32)))
	if a == b {
		if !v.Inline() || !other.Inline() {
			return bytes.Compare(v.Bytes(), other.Bytes())
		}
		if a, b = bits.ReverseBytes64(v.Tail), bits.ReverseBytes64(other.Tail); a == b {
			if a, b = uint64(v.Len()), uint64(other.Len()); a == b {
				return 0
			}
		}
	}
	if a < b {
		return -1
	}
	return 1
}

// Package keys packs the key columns of a hash table into rows of words, so
// that two keys are equal exactly when their rows are.
//
//	| hash: 48 bits, NULL flags: 16 | fixed-width values, more flags | string views |
//
// A NULL's value is zero. Floats have one zero and one NaN. Nested values are
// strings, as package packed spells them. An interned string is a 32-bit id.
package keys

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const flagsInHeader = 16

// Format is the layout of the rows for some key columns. Workers share it.
type Format struct {
	// Size is the bytes of a row, a multiple of 8.
	Size int
	// views is the offset of the first string view, or Size.
	views  int
	fields []field
}

type field struct {
	of            types.Type
	offset, width int
	// flagOffset and flagMask place the bit that marks a NULL.
	flagOffset int
	flagMask   uint8
	view       bool
	interner   *Interner
}

// NewFormat lays out keys of the given types. Those with an interner, which may
// be nil or short, are stored as its ids.
func NewFormat(of []types.Type, interners []*Interner) *Format {
	f := &Format{Size: 8, fields: make([]field, len(of))}
	for i, t := range of {
		field := &f.fields[i]
		field.of, field.width = t, t.Layout().Width()
		if i < len(interners) && interners[i] != nil {
			field.interner, field.width = interners[i], 4
		} else if t.Layout() >= types.ViewLayout {
			field.view, field.width = true, 16
		}
	}
	for width := 16; width > 0; width /= 2 {
		f.place(func(field *field) bool { return !field.view && field.width == width })
	}
	flags := 0
	for i := range f.fields {
		if field := &f.fields[i]; field.interner == nil {
			field.flagOffset, field.flagMask = flags/8, 1<<(flags%8)
			if flags >= flagsInHeader {
				field.flagOffset = f.Size + (flags-flagsInHeader)/8
			}
			flags++
		}
	}
	f.Size = (f.Size + (max(flags-flagsInHeader, 0)+7)/8 + 7) &^ 7
	f.views = f.Size
	f.place(func(field *field) bool { return field.view })
	return f
}

func (f *Format) place(wanted func(*field) bool) {
	for i := range f.fields {
		if field := &f.fields[i]; wanted(field) {
			field.offset = f.Size
			f.Size += field.width
		}
	}
}

// Stored returns the keys' types, with INT for those that are interned.
func (f *Format) Stored() []types.Type {
	stored := make([]types.Type, len(f.fields))
	for i, field := range f.fields {
		if stored[i] = field.of; field.interner != nil {
			stored[i] = types.Int
		}
	}
	return stored
}

// Hash returns a row's hash, of which the upper 48 bits are good.
func Hash(row memory.Address) uint64 { return *row.As[uint64]() }

// OneWord reports whether a row is its header and one word of values, for which
// SameWord is a faster Equal.
func (f *Format) OneWord() bool { return f.Size == 16 }

// SameWord is Equal for a OneWord format.
func SameWord(a, b memory.Address) bool { return *a.As[[2]uint64]() == *b.As[[2]uint64]() }

// Equal reports whether two rows hold the same key, taking NULL for itself.
func (f *Format) Equal(a, b memory.Address) bool {
	at := memory.Address(0)
	for ; at < memory.Address(f.views); at += 8 {
		if *(a + at).As[uint64]() != *(b + at).As[uint64]() {
			return false
		}
	}
	for ; at < memory.Address(f.Size); at += 16 {
		x, y := *(a + at).As[vector.View](), *(b + at).As[vector.View]()
		if x != y && !x.Equal(y) {
			return false
		}
	}
	return true
}

// Copy copies a row, but not the bytes of its long strings.
func (f *Format) Copy(dst, src memory.Address) {
	*dst.As[[2]uint64]() = *src.As[[2]uint64]()
	for at := memory.Address(16); at < memory.Address(f.Size); at += 8 {
		*(dst + at).As[uint64]() = *(src + at).As[uint64]()
	}
}

// HasViews reports whether rows can refer to long strings.
func (f *Format) HasViews() bool { return f.views < f.Size }

// Views returns the string views of a row.
func (f *Format) Views(row memory.Address) []vector.View {
	return (row + memory.Address(f.views)).Slice[vector.View]((f.Size - f.views) / 16)
}

// mix folds a word into a hash. One widening multiply spreads a bit upwards and
// downwards; the second makes keys in arithmetic progression scatter well too.
func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word^0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9)
	return (high ^ low) * 0x9E3779B97F4A7C15
}

// HashWord hashes a fixed-width value.
func HashWord(word uint64) uint64 { return mix(0, word) }

// HashView hashes a string.
func HashView(v vector.View) uint64 {
	if v.Inline() {
		return mix(mix(0, v.Head), v.Tail)
	}
	return xxh3.Hash(memory.Address(v.Tail).Slice[byte](v.Len()))
}

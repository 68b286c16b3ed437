package simd

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
)

const lowBits = 0x0101010101010101

// combine sets dst to op of a and b, eight flags at a time.
func combine(dst, a, b []bool, kernel func(dst, a, b *byte, rows int), op func(x, y uint64) uint64) {
	to, x, y := asBytes(dst), asBytes(a[:len(dst)]), asBytes(b[:len(dst)])
	i := 0
	if kernel != nil && len(to) >= block {
		i = whole(len(to))
		kernel(start(to), start(x), start(y), i)
	}
	for ; i+8 <= len(to); i += 8 {
		binary.LittleEndian.PutUint64(to[i:], op(binary.LittleEndian.Uint64(x[i:]), binary.LittleEndian.Uint64(y[i:]))&lowBits)
	}
	for ; i < len(to); i++ {
		to[i] = uint8(op(uint64(x[i]), uint64(y[i]))) & 1
	}
}

// And sets dst[i] to a[i] && b[i]. Here and below, dst may be one of the inputs.
func And(dst, a, b []bool) { combine(dst, a, b, fast.and, func(x, y uint64) uint64 { return x & y }) }

// Or sets dst[i] to a[i] || b[i].
func Or(dst, a, b []bool) { combine(dst, a, b, fast.or, func(x, y uint64) uint64 { return x | y }) }

// AndNot sets dst[i] to a[i] && !b[i].
func AndNot(dst, a, b []bool) {
	combine(dst, a, b, fast.andNot, func(x, y uint64) uint64 { return x &^ y })
}

// Not sets dst[i] to !a[i].
func Not(dst, a []bool) { combine(dst, a, a, fast.not, func(x, _ uint64) uint64 { return ^x }) }

// Count returns the number of flags that are set.
func Count(flags []bool) int {
	count, i, b := 0, 0, asBytes(flags)
	if fast.count != nil && len(b) >= block {
		i = whole(len(b))
		count = fast.count(start(b), i)
	}
	for ; i+8 <= len(b); i += 8 {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(b[i:]) & lowBits)
	}
	for _, flag := range b[i:] {
		count += int(flag & 1)
	}
	return count
}

// Select writes the rows whose flag is set to selected, which has room for all
// rows, and returns their number.
func Select(flags []bool, selected []uint32) int {
	selected = selected[:len(flags)]
	count, i := 0, 0
	if fast.selectRows != nil && len(flags) >= block {
		i = whole(len(flags))
		count = fast.selectRows(start(selected), start(flags), i)
	}
	for ; i < len(flags); i++ {
		selected[count] = uint32(i)
		count += int(bit(flags[i]))
	}
	return count
}

// smallTable is the most entries that fit in one register, at a bit each.
const smallTable = 256

// LookUp sets flags[i] to table[codes[i]]. The table must lie in a memory
// buffer, whose padding may be read.
func LookUp(flags []bool, table []bool, codes []uint32) {
	flags = flags[:len(codes)]
	if done := whole(len(codes)); fast.lookUp != nil && done > 0 && len(table) > 0 && len(table) <= smallTable {
		fast.lookUp(start(flags), start(codes), start(table), len(table), done)
		flags, codes = flags[done:], codes[done:]
	}
	for ; len(codes) >= 4 && len(flags) >= 4; flags, codes = flags[4:], codes[4:] {
		flags[0], flags[1], flags[2], flags[3] = table[codes[0]], table[codes[1]], table[codes[2]], table[codes[3]]
	}
	for i, code := range codes {
		flags[i] = table[code]
	}
}

// Blend copies src[i] to dst[i] where flags[i] is set.
func Blend[T any](dst, src []T, flags []bool) {
	dst, src = dst[:len(flags)], src[:len(flags)]
	i := 0
	kernel := fast.blend64
	if size := unsafe.Sizeof(*new(T)); size == 4 {
		kernel = fast.blend32
	} else if size != 8 {
		kernel = nil
	}
	if kernel != nil && len(flags) >= block {
		i = whole(len(flags))
		kernel(start(dst), start(src), start(flags), i)
	}
	// Indexing by the flag keeps a branch out of the loop.
	from := [2]unsafe.Pointer{unsafe.Pointer(start(dst)), unsafe.Pointer(start(src))}
	for ; i < len(flags); i++ {
		dst[i] = *(*T)(unsafe.Add(from[bit(flags[i])], uintptr(i)*unsafe.Sizeof(dst[0])))
	}
}

// BlendBytes is Blend for the memory of values of 1, 2, 4, 8 or 16 bytes.
func BlendBytes(dst, src []byte, flags []bool) {
	switch len(dst) / max(len(flags), 1) {
	case 1:
		Blend(dst, src, flags)
	case 2:
		Blend(memory.Reinterpret[uint16](dst), memory.Reinterpret[uint16](src), flags)
	case 4:
		Blend(memory.Reinterpret[uint32](dst), memory.Reinterpret[uint32](src), flags)
	case 8:
		Blend(memory.Reinterpret[uint64](dst), memory.Reinterpret[uint64](src), flags)
	case 16:
		Blend(memory.Reinterpret[[2]uint64](dst), memory.Reinterpret[[2]uint64](src), flags)
	}
}

package decode

import (
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/vector"
)

// The loops here define the kernels. Where the CPU allows, assembly does the
// same; see choose_amd64.go.

// unpackPortable decodes packed values from the index-th on, and returns the largest.
func unpackPortable(dst []uint32, packed unsafe.Pointer, index int, width uint) (largest uint32) {
	bit, mask := uint(index)*width, uint32(uint64(1)<<width-1)
	for i := range dst {
		value := uint32(bitsAt(packed, bit)) & mask
		dst[i], largest = value, max(largest, value)
		bit += width
	}
	return largest
}

func fillPortable(dst []uint32, value uint32) {
	for i := range dst {
		dst[i] = value
	}
}

func spreadPortable(dst, src []uint32, nulls []bool, filler uint32) {
	next := unsafe.Pointer(unsafe.SliceData(src))
	dst = dst[:len(nulls)]
	for i, null := range nulls {
		value := *(*uint32)(next)
		if null {
			value = filler
		}
		dst[i], next = value, unsafe.Add(next, 4-4*vector.Bit(null))
	}
}

func rankPortable(dst []uint32, nulls []bool, first uint32) {
	dst = dst[:len(nulls)]
	for i, null := range nulls {
		dst[i] = first
		first += uint32(1 - vector.Bit(null))
	}
}

func markPortable(dst []bool, codes []uint32, code uint32) {
	dst = dst[:len(codes)]
	for i, c := range codes {
		dst[i] = c == code
	}
}

// selectPortable goes on from a row before which n were selected.
func selectPortable(selected, codes, passing []uint32, row, n int) int {
	for ; row < len(codes); row++ {
		selected[n] = uint32(row)
		n += int(passing[codes[row]/32] >> (codes[row] % 32) & 1)
	}
	return n
}

// Spread copies src, in order, to the rows of dst that are not NULL, and gives
// the others filler. There is at least one row.
func Spread(dst, src []uint32, nulls []bool, filler uint32) {
	spread(dst[:len(nulls)], src, nulls, filler)
}

// Mark flags the rows that have a code.
func Mark(dst []bool, codes []uint32, code uint32) { mark(dst[:len(codes)], codes, code) }

// PassingWords is the least capacity of Select's bits, which it loads whole.
const PassingWords = 128

// Select writes the rows whose codes' bits are set in passing, and returns their number.
func Select(selected, codes, passing []uint32) int {
	_ = passing[:PassingWords]
	return selectCodes(selected[:len(codes)], codes, passing)
}

// Rank sets dst[i] to first plus the number of rows before i that are not NULL.
func Rank(dst []uint32, nulls []bool, first uint32) { rank(dst[:len(nulls)], nulls, first) }

// Gather copies the values of some width at places, numbered from first, from
// src to dst. The places are trusted: each is within src or just past it.
func Gather(dst, src []byte, width int, places []uint32, first int) {
	if len(places) == 0 {
		return
	}
	to, from := unsafe.Pointer(&dst[:len(places)*width][0]), unsafe.Pointer(unsafe.SliceData(src))
	switch width {
	case 1:
		gather[uint8](to, from, places, uint32(first))
	case 2:
		gather[uint16](to, from, places, uint32(first))
	case 4:
		gather[uint32](to, from, places, uint32(first))
	case 8:
		gather[uint64](to, from, places, uint32(first))
	default:
		gather[[16]byte](to, from, places, uint32(first))
	}
}

func gather[T any](to, from unsafe.Pointer, places []uint32, first uint32) {
	dst, size := unsafe.Slice((*T)(to), len(places)), unsafe.Sizeof(*new(T))
	at := func(place uint32) T { return *(*T)(unsafe.Add(from, uintptr(place-first)*size)) }
	for len(places) >= 4 && len(dst) >= 4 {
		dst[0], dst[1], dst[2], dst[3] = at(places[0]), at(places[1]), at(places[2]), at(places[3])
		dst, places = dst[4:], places[4:]
	}
	for i, place := range places {
		dst[i] = at(place)
	}
}

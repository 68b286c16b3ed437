package decode

import "unsafe"

func unpack(dst []uint32, packed unsafe.Pointer, index int, width uint) uint32 {
	return unpackPortable(dst, packed, index, width)
}

func fill(dst []uint32, value uint32) { fillPortable(dst, value) }

// Spread copies src, in order, to the rows of dst that are not NULL, and gives
// the others filler.
func Spread(dst, src []uint32, nulls []bool, filler uint32) { spreadPortable(dst, src, nulls, filler) }

// Mark flags the rows that have a code.
func Mark(dst []bool, codes []uint32, code uint32) { markPortable(dst, codes, code) }

// Select writes the rows whose codes' bits are set in passing, and returns their number.
func Select(selected, codes, passing []uint32) int { return selectPortable(selected, codes, passing) }

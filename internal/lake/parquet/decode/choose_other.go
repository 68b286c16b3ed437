//go:build !amd64 || purego

package decode

import "unsafe"

func unpack(dst []uint32, packed unsafe.Pointer, index int, width uint) uint32 {
	return unpackPortable(dst, packed, index, width)
}

func fill(dst []uint32, value uint32) { fillPortable(dst, value) }

func spread(dst, src []uint32, nulls []bool, filler uint32) { spreadPortable(dst, src, nulls, filler) }

func mark(dst []bool, codes []uint32, code uint32) { markPortable(dst, codes, code) }

func selectCodes(selected, codes, passing []uint32) int {
	return selectPortable(selected, codes, passing, 0, 0)
}

func rank(dst []uint32, nulls []bool, first uint32) { rankPortable(dst, nulls, first) }

//go:build !purego

package decode

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/carbidesql/carbide/internal/column/vector"
)

//go:generate go run ./_gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg decode

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT
	hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasPOPCNT
)

// widestUnpacked is the most bits that fit a 32-bit lane at any place in a byte.
const widestUnpacked = 25

func unpack(dst []uint32, packed unsafe.Pointer, index int, width uint) uint32 {
	if !hasAVX2 || width > widestUnpacked {
		return unpackPortable(dst, packed, index, width)
	}
	bit := uint(index) * width
	return unpackAVX2(&dst[0], len(dst), (*byte)(unsafe.Add(packed, bit/8)), int(bit%8), int(width))
}

func fill(dst []uint32, value uint32) {
	if hasAVX2 {
		fillAVX2(&dst[0], len(dst), value)
	} else {
		fillPortable(dst, value)
	}
}

func spread(dst, src []uint32, nulls []bool, filler uint32) {
	if hasAVX2 {
		spreadAVX2(&dst[0], unsafe.SliceData(src), &nulls[0], len(nulls), filler)
	} else {
		spreadPortable(dst, src, nulls, filler)
	}
}

func rank(dst []uint32, nulls []bool, first uint32) {
	whole := 0
	if hasAVX2 && len(nulls) > 8 {
		whole = (len(nulls) - 1) &^ 7
		rankAVX2(&dst[0], &nulls[0], whole, first)
		first = dst[whole-1] + uint32(1-vector.Bit(nulls[whole-1]))
	}
	rankPortable(dst[whole:], nulls[whole:], first)
}

func mark(dst []bool, codes []uint32, code uint32) {
	whole := 0
	if hasAVX2 && len(codes) >= 16 {
		whole = len(codes) &^ 15
		markAVX2(&dst[0], &codes[0], whole, code)
	}
	markPortable(dst[whole:], codes[whole:], code)
}

func selectCodes(selected, codes, passing []uint32) int {
	whole := len(codes) &^ 15
	switch {
	case !hasAVX2 || whole == 0:
		return selectPortable(selected, codes, passing, 0, 0)
	case !hasAVX512 && len(passing) <= 256/32:
		return selectPortable(selected, codes, passing, whole, select256AVX2(&selected[0], &codes[0], whole, &passing[0]))
	case !hasAVX512 || len(passing) > PassingWords:
		return selectPortable(selected, codes, passing, whole, selectAVX2(&selected[0], &codes[0], whole, &passing[0]))
	case len(passing) <= PassingWords/4:
		return selectPortable(selected, codes, passing, whole, select1024AVX512(&selected[0], &codes[0], whole, &passing[0]))
	default:
		return selectPortable(selected, codes, passing, whole, select4096AVX512(&selected[0], &codes[0], whole, &passing[0]))
	}
}

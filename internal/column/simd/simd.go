// Package simd holds the innermost loops of filtering and arithmetic.
//
// A comparison writes a flag per row, flags are combined, and Select turns them
// into row numbers. Every function has a portable body. Where the CPU allows,
// assembly takes the whole blocks of a slice and that body only the rest.
package simd

import "unsafe"

// block is the number of rows that the assembly works in multiples of.
const block = 64

// kernels are the assembly routines, nil where there is none. Each takes a
// positive multiple of block rows.
type kernels struct {
	and, or, andNot, not func(dst, a, b *byte, rows int)
	count                func(flags *byte, rows int) int
	selectRows           func(selected, flags *byte, rows int) int
	lookUp               func(flags, codes, table *byte, entries, rows int)
	blend32              func(dst, src, flags *byte, rows int)
	blend64              func(dst, src, flags *byte, rows int)

	// The result of a comparison is flipped where the bit in flip is set.
	inRange32, inRange64, inRangeFloat func(flags, values *byte, rows int, low, high uint64, flip uint32)
	less32, less64, lessFloat          func(flags, a, b *byte, rows int, flip uint32)
	equal32, equal64, equalFloat       func(flags, a, b *byte, rows int, flip uint32)

	addFloat, subtractFloat, multiplyFloat, divideFloat func(dst, a, b *byte, rows int)
	add32, subtract32, multiply32                       func(dst, a, b *byte, rows int) (suspect bool)
	add64, subtract64, multiply64                       func(dst, a, b *byte, rows int) (suspect bool)
	multiplyToWide, multiplyOneWide, multiplyBothWide   func(dst, a, b *byte, rows int) (suspect bool)

	// index takes any lengths, with 2 <= length <= size.
	index func(text *byte, size int, needle *byte, length int) int
}

var fast kernels

// Integer is the Go type of an integral layout.
type Integer interface{ int8 | int16 | int32 | int64 }

// Float is the Go type of a floating layout.
type Float interface{ float32 | float64 }

// Number is either.
type Number interface{ Integer | Float }

// whole returns the rows that lie in whole blocks.
func whole(rows int) int { return rows &^ (block - 1) }

func start[T any](values []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(values))) }

// bit reads the lowest bit alone, since a flag under a NULL may hold any byte.
func bit(flag bool) uint8 { return *(*uint8)(unsafe.Pointer(&flag)) & 1 }

func asBytes(flags []bool) []uint8 { return unsafe.Slice(start(flags), len(flags)) }

// kernelFor picks among kernels by T, and returns the zero K for a type that has none.
func kernelFor[T Number, K any](forInt32, forInt64, forFloat64 K) (none K) {
	switch any(T(0)).(type) {
	case int32:
		return forInt32
	case int64:
		return forInt64
	case float64:
		return forFloat64
	default:
		return none
	}
}

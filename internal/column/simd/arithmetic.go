package simd

import (
	"math/bits"
	"unsafe"
)

func floatBlocks[T Float](kernel func(dst, a, b *byte, rows int), dst, a, b []T) int {
	if kernel == nil || len(dst) < block || unsafe.Sizeof(dst[0]) != 8 {
		return 0
	}
	kernel(start(dst), start(a), start(b), whole(len(dst)))
	return whole(len(dst))
}

// AddFloats sets dst[i] to a[i] + b[i].
func AddFloats[T Float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := floatBlocks(fast.addFloat, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

// SubtractFloats sets dst[i] to a[i] - b[i].
func SubtractFloats[T Float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := floatBlocks(fast.subtractFloat, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

// MultiplyFloats sets dst[i] to a[i] * b[i].
func MultiplyFloats[T Float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := floatBlocks(fast.multiplyFloat, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

// DivideFloats sets dst[i] to a[i] / b[i].
func DivideFloats[T Float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := floatBlocks(fast.divideFloat, dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] / b[i]
	}
}

func integerBlocks[T Integer](for32, for64 func(dst, a, b *byte, rows int) bool, dst, a, b []T) (done int, suspect bool) {
	kernel := kernelFor[T](for32, for64, nil)
	if kernel == nil || len(dst) < block {
		return 0, false
	}
	return whole(len(dst)), kernel(start(dst), start(a), start(b), whole(len(dst)))
}

// Add sets dst[i] to a[i] + b[i], wrapped, and reports whether any row overflowed.
func Add[T Integer](dst, a, b []T) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	i, overflow := integerBlocks(fast.add32, fast.add64, dst, a, b)
	var signs T
	for ; i < len(dst); i++ {
		x, y := a[i], b[i]
		sum := x + y
		dst[i], signs = sum, signs|(x^sum)&(y^sum)
	}
	return overflow || signs < 0
}

// Subtract is Add for a[i] - b[i].
func Subtract[T Integer](dst, a, b []T) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	i, overflow := integerBlocks(fast.subtract32, fast.subtract64, dst, a, b)
	var signs T
	for ; i < len(dst); i++ {
		x, y := a[i], b[i]
		difference := x - y
		dst[i], signs = difference, signs|(x^y)&(x^difference)
	}
	return overflow || signs < 0
}

// Multiply is Add for a[i] * b[i]. Dst must not be one of the inputs.
func Multiply[T Integer](dst, a, b []T) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	// The assembly vouches only for products that are well inside the range.
	i, suspect := integerBlocks(fast.multiply32, fast.multiply64, dst, a, b)
	if suspect {
		i = 0
	}
	var lost int64
	for ; i < len(dst); i++ {
		x, y := int64(a[i]), int64(b[i])
		if unsafe.Sizeof(dst[0]) < 8 {
			dst[i], lost = T(x*y), lost|(x*y^int64(T(x*y)))
			continue
		}
		hi, lo := bits.Mul64(uint64(x), uint64(y))
		dst[i], lost = T(lo), lost|(int64(hi)-x>>63&y-y>>63&x^int64(lo)>>63)
	}
	return lost != 0
}

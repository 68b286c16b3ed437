package simd

import (
	"math"
)

func flipMask(negate bool) uint32 { return -uint32(bit(negate)) }

// InRange sets flags[i] to whether low <= values[i] <= high, or with negate to
// the opposite. NaN is in no range.
func InRange[T Number](flags []bool, values []T, low, high T, negate bool) {
	out, flip, i := asBytes(flags[:len(values)]), bit(negate), 0
	if kernel := kernelFor[T](fast.inRange32, fast.inRange64, fast.inRangeFloat); kernel != nil && len(values) >= block {
		i = whole(len(values))
		kernel(start(out), start(values), i, word(low), word(high), flipMask(negate))
	}
	for ; i < len(values); i++ {
		out[i] = bit(low <= values[i])&bit(values[i] <= high) ^ flip
	}
}

func word[T Number](x T) uint64 {
	if float, ok := any(x).(float64); ok {
		return math.Float64bits(float)
	}
	return uint64(int64(x))
}

func compareBlocks[T Number](kernel func(flags, a, b *byte, rows int, flip uint32), out []uint8, a, b []T, negate bool) int {
	if kernel == nil || len(a) < block {
		return 0
	}
	kernel(start(out), start(a), start(b), whole(len(a)), flipMask(negate))
	return whole(len(a))
}

// Less sets flags[i] to whether a[i] < b[i], or with negate to the opposite.
// As in Spark, NaN is greater than any number.
func Less[T Number](flags []bool, a, b []T, negate bool) {
	out, b, flip := asBytes(flags[:len(a)]), b[:len(a)], bit(negate)
	for i := compareBlocks(kernelFor[T](fast.less32, fast.less64, fast.lessFloat), out, a, b, negate); i < len(a); i++ {
		out[i] = bit(!isNaN(a[i]))&^bit(a[i] >= b[i]) ^ flip
	}
}

// Equal sets flags[i] to whether a[i] = b[i], or with negate to the opposite.
// As in Spark, NaN equals itself.
func Equal[T Number](flags []bool, a, b []T, negate bool) {
	out, b, flip := asBytes(flags[:len(a)]), b[:len(a)], bit(negate)
	for i := compareBlocks(kernelFor[T](fast.equal32, fast.equal64, fast.equalFloat), out, a, b, negate); i < len(a); i++ {
		out[i] = (bit(a[i] == b[i]) | bit(isNaN(a[i]))&bit(isNaN(b[i]))) ^ flip
	}
}

func isNaN[T Number](x T) bool {
	same := x
	return x != same
}

package simd

import (
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
)

// Unscaled is the Go type of a decimal's layout.
type Unscaled interface{ int64 | decimal.Int128 }

// lowWord returns x if it fits in 64 bits, and with it a word that is zero if it does.
func lowWord[T Unscaled](x *T) (value, spill int64) {
	value = *(*int64)(unsafe.Pointer(x))
	if unsafe.Sizeof(*x) == 16 {
		spill = (*decimal.Int128)(unsafe.Pointer(x)).Hi ^ value>>63
	}
	return value, spill
}

// MultiplyWide sets dst[i] to a[i] * b[i] if all factors fit in 64 bits,
// whatever their types allow, and reports whether they did.
func MultiplyWide[A, B Unscaled](dst []decimal.Int128, a []A, b []B) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	kernel, first, second := fast.multiplyOneWide, start(a), start(b)
	switch aSize, bSize := unsafe.Sizeof(a[0]), unsafe.Sizeof(b[0]); {
	case aSize < bSize:
		first, second = second, first
	case bSize == 16:
		kernel = fast.multiplyBothWide
	case aSize == 8:
		kernel = fast.multiplyToWide
	}
	i := whole(len(dst))
	if kernel == nil || i == 0 || kernel(start(dst), first, second, i) {
		i = 0
	}
	var spills int64
	for ; i < len(dst); i++ {
		x, xSpill := lowWord(&a[i])
		y, ySpill := lowWord(&b[i])
		dst[i], spills = decimal.Mul64(x, y), spills|xSpill|ySpill
	}
	return spills == 0
}

// AddWide is MultiplyWide for a[i]*aFactor + b[i]*bFactor, with factors of at most 62 bits.
func AddWide[A, B Unscaled](dst []decimal.Int128, a []A, aFactor int64, b []B, bFactor int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var spills int64
	for i := range dst {
		x, xSpill := lowWord(&a[i])
		y, ySpill := lowWord(&b[i])
		dst[i], spills = decimal.Mul64(x, aFactor).Add(decimal.Mul64(y, bFactor)), spills|xSpill|ySpill
	}
	return spills == 0
}

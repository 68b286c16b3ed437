// Package decimal does the arithmetic of Spark's decimals on their unscaled values.
package decimal

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a two's complement integer, laid out as Arrow lays out a decimal.
type Int128 struct {
	Lo uint64
	Hi int64
}

// From64 widens x.
func From64(x int64) Int128 { return Int128{uint64(x), x >> 63} }

// Fits64 reports whether int64(x.Lo) is the whole value.
func (x Int128) Fits64() bool { return x.Hi == int64(x.Lo)>>63 }

// Add returns x + y, wrapping on overflow.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi, _ := bits.Add64(uint64(x.Hi), uint64(y.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub returns x - y, wrapping on overflow.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi, _ := bits.Sub64(uint64(x.Hi), uint64(y.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Mul returns x * y, wrapping on overflow.
func (x Int128) Mul(y Int128) Int128 {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Int128{lo, int64(hi) + x.Hi*int64(y.Lo) + int64(x.Lo)*y.Hi}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns the distance of x from zero.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// Less reports whether x < y.
func (x Int128) Less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Compare returns -1, 0 or 1.
func (x Int128) Compare(y Int128) int {
	return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo))
}

// MaxPrecision is the most digits that a decimal has.
const MaxPrecision = 38

// Pow10 holds the powers of ten up to MaxPrecision.
var Pow10 = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = From64(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].Mul(From64(10))
	}
	return powers
}()

// Fits reports whether x has at most precision digits.
func (x Int128) Fits(precision int) bool {
	size := x.Abs()
	return size.Hi >= 0 && size.Less(Pow10[precision])
}

// Big returns x as a big integer, for paths that are seldom taken.
func (x Int128) Big() *big.Int {
	z := big.NewInt(x.Hi)
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(x.Lo))
}

// FromBig narrows z, and reports whether it fitted.
func FromBig(z *big.Int) (Int128, bool) {
	if z.BitLen() > 127 {
		return Int128{}, false
	}
	size := new(big.Int).Abs(z)
	lo := new(big.Int).And(size, new(big.Int).SetUint64(1<<64-1)).Uint64()
	x := Int128{lo, size.Rsh(size, 64).Int64()}
	if z.Sign() < 0 {
		x = x.Neg()
	}
	return x, true
}

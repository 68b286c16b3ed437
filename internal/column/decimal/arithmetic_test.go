package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// sample returns a decimal of any length, often next to a power of two or ten.
func sample(random *rand.Rand) Int128 {
	var x Int128
	switch random.IntN(4) {
	case 0:
		x = Pow10[random.IntN(MaxPrecision)].Mul(From64(1 + random.Int64N(9))).Add(From64(random.Int64N(3) - 1))
	case 1:
		x, _ = FromBig(new(big.Int).Lsh(big.NewInt(1), random.UintN(126)))
		x = x.Add(From64(random.Int64N(3) - 1))
	default:
		z := Int128{random.Uint64(), random.Int64N(1 << 62)}.Big()
		x, _ = FromBig(z.Rsh(z, random.UintN(126)))
	}
	if random.IntN(2) == 0 {
		return x.Neg()
	}
	return x
}

func exact(x Int128, scale int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(scale, -scale))), nil))
	if scale > 0 {
		power.Inv(power)
	}
	return power.Mul(power, new(big.Rat).SetInt(x.Big()))
}

func TestArithmeticAgreesWithBigRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		x, y := sample(random), sample(random)
		a, b, c := random.IntN(39), random.IntN(39), random.IntN(39)
		check := func(name string, want *big.Rat) func(Int128, bool) {
			return func(got Int128, fits bool) {
				rounded, _ := new(big.Int).SetString(want.FloatString(0), 10)
				if fits != (rounded.CmpAbs(Pow10[MaxPrecision].Big()) < 0) || fits && got.Big().Cmp(rounded) != 0 {
					t.Fatalf("%s of %v, %v with %d, %d, %d = %v, %t; want %v", name, x.Big(), y.Big(), a, b, c, got.Big(), fits, rounded)
				}
			}
		}
		check("Rescale", exact(x, a+c-b))(Rescale(x, a, b-c))
		check("MultiplyRounded", new(big.Rat).Mul(exact(x, a), exact(y, b/4*(c%5))))(MultiplyRounded(x, y, a+b/4*(c%5)))
		check("AddRounded", new(big.Rat).Add(exact(x, a-c), exact(y, b-c)))(AddRounded(x, a, y, b, c))
		if want, _ := exact(x, a).Float64(); ToFloat64(x, a) != want {
			t.Fatalf("ToFloat64(%v, %d) = %v; want %v", x.Big(), a, ToFloat64(x, a), want)
		}
		if want, _ := exact(x, a).Float32(); ToFloat32(x, a) != want {
			t.Fatalf("ToFloat32(%v, %d) = %v; want %v", x.Big(), a, ToFloat32(x, a), want)
		}
		if y == (Int128{}) {
			continue
		}
		check("DivideRounded", new(big.Rat).Quo(exact(x, a-b-c), exact(y, 0)))(DivideRounded(x, y, b+c-a))
		q, r := new(big.Int).QuoRem(exact(x, a-max(a, b)).Num(), exact(y, b-max(a, b)).Num(), new(big.Int))
		quotient, remainder, fits := DivideWhole(x, a, y, b)
		check("quotient", new(big.Rat).SetInt(q))(quotient, fits)
		check("remainder", new(big.Rat).SetInt(r))(remainder, true)
	}
}

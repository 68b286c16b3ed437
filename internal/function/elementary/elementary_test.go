package elementary

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestStaysCloseToPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{0, math.Copysign(0, -1), 1, -1, 0.75, 1.5, math.Pi, math.Inf(1), math.Inf(-1), math.NaN(), 1e-310, 1e308, 705, -745}
	for name, functions := range map[string][2]func(float64) float64{
		"sin": {Sin, math.Sin}, "cos": {Cos, math.Cos}, "tan": {Tan, math.Tan}, "exp": {Exp, math.Exp},
		"sinh": {Sinh, math.Sinh}, "cosh": {Cosh, math.Cosh}, "tanh": {Tanh, math.Tanh}, "asin": {Asin, math.Asin}, "acos": {Acos, math.Acos}, "atan": {Atan, math.Atan},
		"pow":   {func(x float64) float64 { return Pow(x, -3) }, func(x float64) float64 { return math.Pow(x, -3) }},
		"root":  {func(x float64) float64 { return Pow(x, 0.3) }, func(x float64) float64 { return math.Pow(x, 0.3) }},
		"hypot": {func(x float64) float64 { return Hypot(x, 3) }, func(x float64) float64 { return math.Hypot(x, 3) }},
	} {
		for i := range 20000 {
			x := random.NormFloat64() * math.Pow10(random.IntN(9)-4)
			if i < len(special) {
				x = special[i]
			}
			got, want := functions[0](x), functions[1](x)
			if math.IsInf(want, 0) && math.Abs(got) > 1e307 {
				continue // package math overflows a little early
			}
			if math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) && !(math.Abs(got/want-1) < 1e-11) {
				t.Fatalf("%s(%v) = %v, want about %v", name, x, got, want)
			}
		}
	}
}

func TestTheTableOfSlopesAgreesWithNewtonsMethod(t *testing.T) {
	random, differing := rand.New(rand.NewPCG(5, 6)), 0
	for range 20000 {
		if y, x := 3*random.NormFloat64(), random.NormFloat64(); Atan2(y, x) != refinedAtan2(y, x) {
			differing++
		}
	}
	if differing > 5 {
		t.Errorf("%d results are rounded differently", differing)
	}
}

func TestWholePowersAreWithinOneUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		x, n := 0.5+random.Float64()*3, random.IntN(200)
		exact := big.NewFloat(1).SetPrec(300)
		for range n {
			exact.Mul(exact, big.NewFloat(x))
		}
		if want, _ := exact.Float64(); math.Abs(Pow(x, float64(n))-want) > math.Nextafter(want, math.Inf(1))-want {
			t.Fatalf("Pow(%v, %d) = %v, want %v", x, n, Pow(x, float64(n)), want)
		}
	}
}

package simd

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
)

// variants are the sets of kernels that this machine can run.
var variants = map[string]kernels{"portable": {}}

// eachVariant checks every set of kernels against the same plain definitions.
func eachVariant(t *testing.T, check func(t *testing.T, random *rand.Rand, rows int)) {
	chosen := fast
	defer func() { fast = chosen }()
	variants["chosen"] = chosen
	for name, variant := range variants {
		fast = variant
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for rows := range 300 {
				check(t, random, rows)
			}
		})
	}
}

func generate[T any](rows int, value func(row int) T) []T {
	values := make([]T, rows, rows+memory.Padding)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func expect[T comparable](t *testing.T, name string, got []T, want func(row int) T) {
	t.Helper()
	for i, value := range got {
		if value != want(i) {
			t.Fatalf("%s: row %d of %d is %v; want %v", name, i, len(got), value, want(i))
		}
	}
}

func TestFlags(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand, rows int) {
		density := random.Float64()
		coin := func(int) bool { return random.Float64() < density }
		a, b, out := generate(rows, coin), generate(rows, coin), make([]bool, rows)
		And(out, a, b)
		expect(t, "And", out, func(i int) bool { return a[i] && b[i] })
		Or(out, a, b)
		expect(t, "Or", out, func(i int) bool { return a[i] || b[i] })
		AndNot(out, a, b)
		expect(t, "AndNot", out, func(i int) bool { return a[i] && !b[i] })
		Not(out, a)
		expect(t, "Not", out, func(i int) bool { return !a[i] })

		want := slices.DeleteFunc(generate(rows, func(i int) uint32 { return uint32(i) }), func(i uint32) bool { return !a[i] })
		selected := make([]uint32, rows+1)
		if got := selected[:Select(a, selected[:rows])]; !slices.Equal(got, want) || Count(a) != len(want) || selected[rows] != 0 {
			t.Fatalf("selected %v and counted %d; want %v", selected, Count(a), want)
		}

		table := generate(1+random.IntN(300), coin)
		codes := generate(rows, func(int) uint32 { return random.Uint32N(uint32(len(table))) })
		LookUp(out, table, codes)
		expect(t, "LookUp", out, func(i int) bool { return table[codes[i]] })

		for width := 1; width <= 16; width *= 2 {
			noise := func(int) byte { return byte(random.Uint32()) }
			before, src := generate(rows*width, noise), generate(rows*width, noise)
			dst := slices.Clone(before)
			BlendBytes(dst, src, a)
			expect(t, "BlendBytes", dst, func(i int) byte { return [2]byte{before[i], src[i]}[bit(a[i/width])] })
		}
	})
}

func checkComparisons[T Number](t *testing.T, random *rand.Rand, rows int, among ...T) {
	pick := func(int) T { return among[random.IntN(len(among))] }
	a, b, out := generate(rows, pick), generate(rows, pick), make([]bool, rows)
	low, high, negate := pick(0), pick(0), random.IntN(2) == 0
	order := func(i int) int {
		if isNaN(a[i]) || isNaN(b[i]) {
			return cmp.Compare(b[i], a[i])
		}
		return cmp.Compare(a[i], b[i])
	}
	InRange(out, a, low, high, negate)
	expect(t, "InRange", out, func(i int) bool { return (low <= a[i] && a[i] <= high) != negate })
	Less(out, a, b, negate)
	expect(t, "Less", out, func(i int) bool { return order(i) < 0 != negate })
	Equal(out, a, b, negate)
	expect(t, "Equal", out, func(i int) bool { return order(i) == 0 != negate })
}

func TestComparisons(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand, rows int) {
		checkComparisons[int8](t, random, rows, -128, -1, 0, 127)
		checkComparisons[int32](t, random, rows, math.MinInt32, -1, 0, 7, math.MaxInt32)
		checkComparisons[int64](t, random, rows, math.MinInt64, -1, 0, 1<<32, math.MaxInt64)
		checkComparisons(t, random, rows, math.Inf(-1), math.Copysign(0, -1), 0, 1.5, math.Inf(1), math.NaN(), -math.NaN())
	})
}

func checkIntegers[T Integer](t *testing.T, random *rand.Rand, rows int) {
	small := func(int) T { return T(random.IntN(21) - 10) }
	a, b, out := generate(rows, small), generate(rows, small), make([]T, rows)
	if rows > 0 {
		row := random.IntN(rows)
		a[row], b[row] = T(random.Uint64())>>(random.IntN(3)*8), T(random.Uint64())>>(random.IntN(5)*8)
	}
	check := func(name string, overflow bool, exact func(z, x, y *big.Int) *big.Int, wrapped func(int) T) {
		expect(t, name, out, wrapped)
		want := false
		for i := range out {
			want = want || exact(new(big.Int), big.NewInt(int64(a[i])), big.NewInt(int64(b[i]))).Cmp(big.NewInt(int64(out[i]))) != 0
		}
		if overflow != want {
			t.Fatalf("%s of %v and %v reported overflow %t", name, a, b, overflow)
		}
	}
	check("Add", Add(out, a, b), (*big.Int).Add, func(i int) T { return a[i] + b[i] })
	check("Subtract", Subtract(out, a, b), (*big.Int).Sub, func(i int) T { return a[i] - b[i] })
	check("Multiply", Multiply(out, a, b), (*big.Int).Mul, func(i int) T { return a[i] * b[i] })
}

func TestArithmetic(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand, rows int) {
		checkIntegers[int16](t, random, rows)
		checkIntegers[int32](t, random, rows)
		checkIntegers[int64](t, random, rows)
		normal := func(int) float64 { return random.NormFloat64() }
		a, b, out := generate(rows, normal), generate(rows, normal), make([]float64, rows)
		AddFloats(out, a, b)
		expect(t, "AddFloats", out, func(i int) float64 { return a[i] + b[i] })
		SubtractFloats(out, a, b)
		expect(t, "SubtractFloats", out, func(i int) float64 { return a[i] - b[i] })
		MultiplyFloats(out, a, b)
		expect(t, "MultiplyFloats", out, func(i int) float64 { return a[i] * b[i] })
		DivideFloats(out, a, b)
		expect(t, "DivideFloats", out, func(i int) float64 { return a[i] / b[i] })
	})
}

func checkWide[A, B Unscaled](t *testing.T, random *rand.Rand, rows int) {
	lengths := [2]int{random.IntN(64), random.IntN(64)}
	a := generate(rows, func(int) decimal.Int128 { return decimal.From64(int64(random.Uint64()) >> lengths[0]) })
	b := generate(rows, func(int) decimal.Int128 { return decimal.From64(int64(random.Uint64()) >> lengths[1]) })
	out, narrow := make([]decimal.Int128, rows), true
	if _, wide := any(*new(A)).(decimal.Int128); wide && rows > 0 && random.IntN(3) == 0 {
		a[random.IntN(rows)], narrow = decimal.Int128{Lo: 1, Hi: 1}, false
	}
	x := generate(rows, func(i int) A { return *(*A)(unsafe.Pointer(&a[i])) })
	y := generate(rows, func(i int) B { return *(*B)(unsafe.Pointer(&b[i])) })
	if MultiplyWide(out, x, y) != narrow {
		t.Fatalf("MultiplyWide of %v did not report %t", a, narrow)
	}
	expect(t, "MultiplyWide", out[:rows*int(bit(narrow))], func(i int) decimal.Int128 { return a[i].Mul(b[i]) })
	if AddWide(out, x, 1e18, y, -1) != narrow {
		t.Fatalf("AddWide of %v did not report %t", a, narrow)
	}
	expect(t, "AddWide", out[:rows*int(bit(narrow))], func(i int) decimal.Int128 { return a[i].Mul(decimal.Pow10[18]).Sub(b[i]) })
}

func TestWideArithmetic(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand, rows int) {
		checkWide[int64, int64](t, random, rows)
		checkWide[int64, decimal.Int128](t, random, rows)
		checkWide[decimal.Int128, int64](t, random, rows)
		checkWide[decimal.Int128, decimal.Int128](t, random, rows)
	})
}

func TestIndex(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand, size int) {
		letter := func(int) byte { return "ab"[random.IntN(2)] }
		text := generate(size+memory.Padding, letter)[:size] // matches in the padding must not count
		for length := range 12 {
			needle := generate(length, letter)
			if got, want := Index(text, needle), bytes.Index(text, needle); got != want {
				t.Fatalf("Index(%s, %s) = %d; want %d", text, needle, got, want)
			}
		}
	})
}

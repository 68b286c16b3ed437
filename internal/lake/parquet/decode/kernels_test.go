package decode

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// slack is what a kernel may touch past the end of a buffer.
const slack = 256

func padded[T any](n int, value func() T) []T {
	values := make([]T, n+slack)
	for i := range values {
		values[i] = value()
	}
	return values[:n]
}

func TestKernelsMatchTheirPortableTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n, width, index := 1+random.IntN(300), uint(1+random.IntN(32)), random.IntN(20)
		got, want := padded(n, random.Uint32), padded(n, random.Uint32)
		same := func(kernel string, equal bool) {
			if !equal {
				t.Fatalf("%s differs for %d values of %d bits from %d", kernel, n, width, index)
			}
		}

		packed := unsafe.Pointer(&padded(n+index, random.Uint32)[0])
		same("unpack", unpack(got, packed, index, width) == unpackPortable(want, packed, index, width) && slices.Equal(got, want))

		fill(got, 7)
		fillPortable(want, 7)
		same("fill", slices.Equal(got, want))

		entries := uint32(1) << random.IntN(13)
		codes := padded(n, func() uint32 { return random.Uint32N(entries) })
		nulls := padded(n, func() bool { return random.IntN(3) == 0 })
		Spread(got, codes, nulls, 99)
		spreadPortable(want, codes, nulls, 99)
		same("spread", slices.Equal(got, want))

		Rank(got, nulls, 5)
		rankPortable(want, nulls, 5)
		same("rank", slices.Equal(got, want))

		marked := slices.Clone(nulls)
		Mark(nulls, codes, codes[0])
		markPortable(marked, codes, codes[0])
		same("mark", slices.Equal(nulls, marked))

		passing := padded(PassingWords, random.Uint32)
		same("select", slices.Equal(got[:Select(got, codes, passing)], want[:selectPortable(want, codes, passing, 0, 0)]))
	}
}

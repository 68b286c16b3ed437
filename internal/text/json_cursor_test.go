package text

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPlainRunAgreesWithASearchByByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		b, quote := make([]byte, random.IntN(30)), `"'`[random.IntN(2)]
		for i := range b {
			b[i] = byte(random.Uint32())
		}
		want := slices.IndexFunc(append(b, 0), func(c byte) bool { return c < ' ' || c == quote || c == '\\' })
		if got := plainRun(b, quote); got != want {
			t.Fatalf("%q with %c: %d, want %d", b, quote, got, want)
		}
	}
}

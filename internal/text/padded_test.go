package text

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPaddedParsersAgreeWithTheOthers(t *testing.T) {
	const alphabet = "0123456789012345678901234567890123456789..--+e /:\xfa"
	random, ints, doubles := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 300_000 {
		var buffer [32]byte
		for i := range buffer {
			buffer[i] = alphabet[random.IntN(len(alphabet))]
		}
		b := buffer[:random.IntN(20)]
		if got, ok := ParsePaddedInt(b); ok {
			if want, ok := ParseInt(b); !ok || got != want {
				t.Fatalf("%q is the integer %d (%t), not %d", b, want, ok, got)
			}
			ints++
		}
		if got, ok := ParsePaddedDouble(b); ok {
			if want, ok := ParseDouble(b); !ok || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q is the double %v (%t), not %v", b, want, ok, got)
			}
			doubles++
		}
	}
	if min(ints, doubles) < 40_000 {
		t.Errorf("only %d integers and %d doubles were accepted", ints, doubles)
	}
}

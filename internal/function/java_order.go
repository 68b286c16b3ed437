package function

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
)

// Spark promises no order for collect_set and no winner among the ties of mode,
// yet its answers are repeatable, and people compare with them. They follow from
// where a value lies in a hash table, which is reproduced here for the common types.

// javaHash returns the hash code of a value as Spark holds it, or 0 for other types.
func javaHash(value cell, t types.Type) uint32 {
	word := value.Head
	switch {
	case t.Kind == types.StringKind:
		return uint32(murmur3(value.Bytes(), 42))
	case t.Kind == types.BooleanKind:
		return 1237 - 6*uint32(word)
	case t.Kind == types.FloatKind:
		return math.Float32bits(float32(packed.FromOrderedBits(word)))
	case t.Kind == types.DoubleKind:
		word = math.Float64bits(packed.FromOrderedBits(word))
	case t.Layout() <= types.Int32Layout:
		return uint32(word)
	case t.Layout() != types.Int64Layout || t.Kind == types.DecimalKind:
		return 0
	}
	return uint32(word ^ word>>32)
}

// mapPlace returns where a value is met in the table of so many values that mode counts in.
func mapPlace(value cell, t types.Type, count int) uint64 {
	var word [4]byte
	size := max(uint64(1)<<bits.Len(uint(count*10/7)), 64)
	return murmur3(binary.LittleEndian.AppendUint32(word[:0], javaHash(value, t)), 0) & (size - 1)
}

// setPlace returns a number that orders a value in Scala's set of so many values.
func setPlace(value cell, t types.Type, count int) uint64 {
	// Scala gives equal numbers of different types the hash of the narrowest.
	if t.Floating() {
		if x := packed.FromOrderedBits(value.Head); x == float64(int32(x)) {
			value, t = cell{Head: uint64(int32(x))}, types.Int
		} else if x == float64(float32(x)) {
			t = types.Float
		}
	} else if t.Layout() == types.Int64Layout && t.Kind != types.DecimalKind && int64(value.Head) == int64(int32(value.Head)) {
		t = types.Int
	}
	hash := javaHash(value, t)
	hash ^= hash >> 16
	size := max(uint32(1)<<bits.Len(uint(count*4/3)), 16)
	return uint64(hash&(size-1))<<32 | uint64(hash^1<<31)
}

// javaRandom is the generator that java.util.Random is specified to be.
type javaRandom uint64

const javaMultiplier = 0x5DEECE66D

func newJavaRandom(seed int64) javaRandom { return javaRandom(seed ^ javaMultiplier) }

func (g *javaRandom) bits(count int) uint64 {
	*g = (*g*javaMultiplier + 11) & (1<<48 - 1)
	return uint64(*g >> (48 - count))
}

func (g *javaRandom) uniform() float64 { return float64(g.bits(26)<<27+g.bits(27)) * 0x1p-53 }

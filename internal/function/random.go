package function

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("rand random", "Returns a random number from 0 up to 1. With a seed, one thread gives the numbers of Spark's first partition.",
		bindRandom((*xorShift).uniform), Example{"rand(0)", "0.7604953758285915"})
	define("randn", "Returns a random number from the standard normal distribution. A seed works as for rand.",
		bindRandom((*xorShift).normal), Example{"randn(0)", "1.6034991609278433"})
}

func bindRandom(next func(*xorShift) float64) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(0, 1); err != nil {
			return nil, err
		}
		seed, args := rand.Int64(), []types.Type(nil)
		if len(r.Args) == 1 {
			if kind := r.kindOf(0); !r.Args[0].Constant {
				return nil, sqlerr.SeedNotConstant.New("The seed of `%s` must be a constant.", r.Name)
			} else if kind != types.IntKind && kind != types.LongKind && kind != types.NullKind {
				return nil, r.WrongType(0, "INT or BIGINT")
			}
			seed, args = integerOf(r.Args[0].Value), []types.Type{r.Args[0].Type}
		}
		// Each worker takes the place of a partition, so that no two draw the same numbers.
		var workers atomic.Int64
		bound := returns(types.Double).onNulls().bindOn(r, func(r *runner) {
			generator := r.state[xorShift]()
			if !generator.seeded {
				generator.seed(seed + workers.Add(1) - 1)
			}
			out := r.Out.Values[float64]()
			for i := range out {
				out[i] = next(generator)
			}
		}, args...)
		bound.Nondeterministic = true
		return bound, nil
	}
}

// xorShift is Marsaglia's generator with the shifts, the seeding and the way of
// making doubles that give Spark's sequences.
type xorShift struct {
	state            uint64
	spare            float64
	seeded, hasSpare bool
}

func (g *xorShift) seed(seed int64) {
	const firstSeed = 0x3c074a61
	bigEndian := bits.ReverseBytes64(uint64(seed))
	low := murmurWord(bigEndian, firstSeed)
	g.state, g.seeded = uint64(murmurWord(bigEndian, low))<<32|uint64(low), true
}

// murmurWord is the 32-bit MurmurHash3 of eight little-endian bytes.
func murmurWord(word uint64, hash uint32) uint32 {
	for _, block := range [2]uint32{uint32(word), uint32(word >> 32)} {
		hash = bits.RotateLeft32(hash^bits.RotateLeft32(block*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	hash ^= 8
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}

func (g *xorShift) bits(count uint) uint64 {
	g.state ^= g.state << 21
	g.state ^= g.state >> 35
	g.state ^= g.state << 4
	return g.state & (1<<count - 1)
}

func (g *xorShift) uniform() float64 { return float64(int64(g.bits(26)<<27+g.bits(27))) * 0x1p-53 }

// normal uses the polar method, which gives two numbers at a time.
func (g *xorShift) normal() float64 {
	if g.hasSpare = !g.hasSpare; !g.hasSpare {
		return g.spare
	}
	for {
		x, y := 2*g.uniform()-1, 2*g.uniform()-1
		if square := float64(x*x) + float64(y*y); square < 1 && square != 0 {
			factor := math.Sqrt(-2 * math.Log(square) / square)
			g.spare = y * factor
			return x * factor
		}
	}
}

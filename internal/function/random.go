package function

import (
	"cmp"
	secure "crypto/rand"
	"math"
	"math/bits"
	"sync/atomic"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("rand random", "Returns a random number from 0 up to 1. With a seed, the numbers are the same on every run over the same input.",
		bindRandom((*xorShift).uniform), Example{"rand(0)", "0.7604953758285915"})
	define("randn", "Returns a random number from the standard normal distribution. A seed works as for rand.",
		bindRandom((*xorShift).normal), Example{"randn(0)", "1.6034991609278433"})
	define("uniform", "Returns a random number between two constants, of their type. A seed may follow.", bindUniform, Example{"uniform(0, 100, 1)", "63"})
	define("randstr", "Returns so many random letters and digits. A seed may follow.", bindRandomString, Example{"randstr(3, 0)", "ceV"})
}

// seedAt returns the seed that a call has as the given argument, or else a random one.
func (r *Request) seedAt(i int, notConstant *sqlerr.Class) (int64, error) {
	switch kind := r.kindOf(i); {
	case i >= len(r.Args):
		return r.Seed, nil
	case !r.Args[i].Constant:
		return 0, notConstant.New("The seed of `%s` must be a constant.", r.Name)
	case kind != types.IntKind && kind != types.LongKind && kind != types.NullKind:
		return 0, r.WrongType(i, "INT or BIGINT")
	}
	return integerOf(r.Args[i].Value), nil
}

// drawing binds a body that draws from a generator, which each partition seeds afresh.
func (r *Request) drawing(result types.Type, seed int64, body func(*runner, *xorShift)) *Scalar {
	var args []types.Type
	for _, arg := range r.Args {
		args = append(args, arg.Type)
	}
	// Outside a partition each worker takes the place of one, so that no two draw the same numbers.
	var workers atomic.Int64
	bound := returns(result).onNulls().bindOn(r, func(r *runner) {
		generator, entered := r.perPartition[xorShift]()
		if entered && r.Partition != nil {
			generator.seed(seed + int64(r.Partition.Number))
		} else if entered {
			generator.seed(seed + workers.Add(1) - 1)
		}
		body(r, generator)
	}, args...)
	bound.Nondeterministic = true
	return bound
}

func bindRandom(next func(*xorShift) float64) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(0, 1); err != nil {
			return nil, err
		}
		seed, err := r.seedAt(0, sqlerr.SeedNotConstant)
		return r.drawing(types.Double, seed, drawDoubles(next)), err
	}
}

func drawDoubles(next func(*xorShift) float64) func(*runner, *xorShift) {
	return func(r *runner, generator *xorShift) {
		out := r.Out.Values[float64]()
		for i := range out {
			out[i] = next(generator)
		}
	}
}

func bindUniform(r *Request) (*Scalar, error) {
	if err := r.CheckCount(2, 3); err != nil {
		return nil, err
	}
	var bounds [2]float64
	for i := range bounds {
		if !r.Args[i].Type.Numeric() && r.kindOf(i) != types.NullKind {
			return nil, r.WrongType(i, "a number")
		}
		err := r.CheckConstant(i)
		if err == nil {
			bounds[i], err = r.constantAs[float64](i, types.Double)
		}
		if err != nil {
			return nil, err
		}
	}
	seed, err := r.seedAt(2, sqlerr.NonFoldableInput)
	if err != nil {
		return nil, err
	}
	result := r.Args[0].Type
	if other := r.Args[1].Type; other.Kind > result.Kind || other.Kind == result.Kind && other.Precision > result.Precision {
		result = other
	}
	if r.kindOf(0) == types.NullKind || r.kindOf(1) == types.NullKind {
		result = types.Double
	}
	if r.Args[0].Value == nil || r.Args[1].Value == nil {
		return returns(result, AnyParam).variadic().orNull().batch(alwaysNull.run)(r)
	}
	bound := r.drawing(types.Double, seed, drawDoubles(func(g *xorShift) float64 { return bounds[0] + float64((bounds[1]-bounds[0])*g.uniform()) }))
	return r.withCasts(bound, bound.Args, result, false)
}

func bindRandomString(r *Request) (*Scalar, error) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if err := r.CheckCount(1, 2); err != nil {
		return nil, err
	}
	_, wrongType := r.Coerce(0, IntParam)
	seed, wrongSeed := r.seedAt(1, sqlerr.NonFoldableInput)
	length, wrongLength := r.constantAs[int32](0, types.Int)
	if err := cmp.Or(wrongType, r.CheckConstant(0), wrongSeed, wrongLength); err != nil {
		return nil, err
	}
	if length < 0 {
		return nil, sqlerr.InvalidParameterSize.New("The length of `randstr` cannot be negative, but is %d.", length)
	}
	return r.drawing(types.String, seed, func(r *runner, generator *xorShift) {
		r.produce(func(int) vector.View {
			b := r.room(int(length))
			for range cap(b) {
				digit := int32(generator.bits(32)) % int32(len(alphabet))
				b = append(b, alphabet[max(digit, -digit)])
			}
			return vector.ViewOf(b)
		})
	}), nil
}

// bindUUID draws from the system's source of randomness, unless there is a seed.
func bindUUID(r *Request) (*Scalar, error) {
	seed, err := r.seedAt(0, sqlerr.SeedNotConstant)
	if err := cmp.Or(r.CheckCount(0, 1), err); err != nil {
		return nil, err
	}
	return r.drawing(types.String, seed, func(r *runner, generator *xorShift) {
		random := r.spare[[16]byte](0, r.Rows)
		if len(r.Args) == 0 {
			_, _ = secure.Read(memory.Reinterpret[byte](random)) // never fails
		} else {
			for i := range 4 * r.Rows {
				memory.Reinterpret[uint32](random)[i] = uint32(generator.bits(32))
			}
		}
		r.produce(func(row int) vector.View {
			id := &random[row]
			id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
			printed, _ := uuid.UUID(*id).AppendText(r.room(36))
			return vector.ViewOf(printed)
		})
	}), nil
}

// xorShift is Marsaglia's generator with the shifts, the seeding and the way of
// making doubles that give Spark's sequences.
type xorShift struct {
	state    uint64
	spare    float64
	hasSpare bool
}

func (g *xorShift) seed(seed int64) {
	const firstSeed = 0x3c074a61
	bigEndian := bits.ReverseBytes64(uint64(seed))
	low := murmurWord(bigEndian, firstSeed)
	g.state = uint64(murmurWord(bigEndian, low))<<32 | uint64(low)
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

package function

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("hash", "Returns the 32-bit Murmur3 hash of the arguments, with seed 42.", hashing(types.Int, murmur3),
		Example{"hash('Spark', array(123), 2)", "-1321691492"})
	define("xxhash64", "Returns the 64-bit xxHash of the arguments, with seed 42.", hashing(types.Long, xxhash64),
		Example{"xxhash64('Spark', array(123), 2)", "5602566077635097486"})
}

// xxhash64 does a single number itself, for which setting up the library's digest would be most of the work.
func xxhash64(b []byte, seed uint64) uint64 {
	const prime1, prime2, prime3, prime4, prime5 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
	if h := seed + prime5 + uint64(len(b)); len(b) == 8 || len(b) == 4 {
		if len(b) == 8 {
			h = bits.RotateLeft64(h^bits.RotateLeft64(binary.LittleEndian.Uint64(b)*prime2, 31)*prime1, 27)*prime1 + prime4
		} else {
			h = bits.RotateLeft64(h^uint64(binary.LittleEndian.Uint32(b))*prime1, 23)*prime2 + prime3
		}
		h = (h ^ h>>33) * prime2
		h = (h ^ h>>29) * prime3
		return h ^ h>>32
	}
	var digest xxhash.Digest
	digest.ResetWithSeed(seed)
	_, _ = digest.Write(b) // never fails
	return digest.Sum64()
}

const hashSeed = 42

// hasher chains a hash function over values, each seeding the next.
type hasher struct {
	hash   func(b []byte, seed uint64) uint64
	buffer [16]byte
}

func hashing(result types.Type, hash func([]byte, uint64) uint64) binder {
	return returns(result, AnyParam, AnyParam).variadic().onNulls().resolving(func(r *Request, bound *Scalar) error {
		for _, t := range bound.Args {
			switch {
			case t.Holds(types.VariantKind):
				return sqlerr.HashOfVariant.New("`%s` cannot take a variant.", r.Name)
			case t.Holds(types.MapKind):
				return sqlerr.HashOfMap.New("`%s` cannot take a map, since equal maps may differ in order.", r.Name)
			}
		}
		return nil
	}).batch(func(r *runner) {
		h := r.state[hasher]()
		h.hash = hash
		hashes := r.spare[int64](0, r.Rows)
		vector.Fill(hashes, hashSeed)
		for _, arg := range r.Args {
			h.column(arg, hashes)
		}
		convertTo(r.Out, hashes)
	})
}

// column replaces the seed of each row by its hash.
func (h *hasher) column(v *vector.Vector, seeds []int64) {
	switch {
	case v.Nulls() == nil && v.Layout == types.Int64Layout:
		for row, x := range v.Values[int64]()[:len(seeds)] {
			seeds[row] = int64(h.word(uint64(x), 8, uint64(seeds[row])))
		}
	case v.Nulls() == nil && v.Layout == types.Int32Layout:
		for row, x := range v.Values[int32]()[:len(seeds)] {
			seeds[row] = int64(h.word(uint64(x), 4, uint64(seeds[row])))
		}
	default:
		for row, seed := range seeds {
			seeds[row] = int64(h.value(v, row, uint64(seed)))
		}
	}
}

func (h *hasher) word(x uint64, width int, seed uint64) uint64 {
	binary.LittleEndian.PutUint64(h.buffer[:], x)
	return h.hash(h.buffer[:width], seed)
}

func (h *hasher) value(v *vector.Vector, row int, seed uint64) uint64 {
	if v.IsNull(row) {
		return seed
	}
	switch v.Layout {
	case types.BoolLayout, types.Int8Layout, types.Int16Layout, types.Int32Layout, types.Int64Layout:
		return h.word(uint64(v.Integer(row)), max(4, v.Layout.Width()), seed)
	case types.Float32Layout:
		x := v.Values[float32]()[row]
		if math.IsNaN(float64(x)) {
			return h.word(0x7fc00000, 4, seed)
		}
		return h.word(uint64(math.Float32bits(x))*uint64(vector.Bit(x != 0)), 4, seed)
	case types.Float64Layout:
		x := v.Values[float64]()[row]
		if math.IsNaN(x) {
			return h.word(0x7ff8<<48, 8, seed)
		}
		return h.word(math.Float64bits(x)*uint64(vector.Bit(x != 0)), 8, seed)
	case types.Int128Layout:
		return h.hash(h.shortestBytes(v.Values[decimal.Int128]()[row]), seed)
	case types.CalendarLayout:
		x := v.Values[types.CalendarInterval]()[row]
		return h.word(uint64(x.Months), 4, h.word(uint64(x.Microseconds), 8, seed)) // Spark leaves out the days
	case types.ViewLayout:
		return h.hash(v.Values[vector.View]()[row].Bytes(), seed)
	case types.SpanLayout:
		span := v.Values[vector.Span]()[row]
		for e := range span.Len {
			for _, part := range v.Children() {
				seed = h.value(part, int(span.Offset+e), seed)
			}
		}
	default:
		for _, field := range v.Children() {
			seed = h.value(field, row, seed)
		}
	}
	return seed
}

// shortestBytes returns x in as few big-endian bytes as keep its sign.
func (h *hasher) shortestBytes(x decimal.Int128) []byte {
	b := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(h.buffer[:0], uint64(x.Hi)), x.Lo)
	for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return b
}

// murmur3 departs from the standard as Spark does: each byte after the last
// whole word is mixed in as a word of its own.
func murmur3(b []byte, seed uint64) uint64 {
	h, length := uint32(seed), uint32(len(b))
	mix := func(word uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(b) >= 4; b = b[4:] {
		mix(binary.LittleEndian.Uint32(b))
	}
	for _, c := range b {
		mix(uint32(int8(c)))
	}
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return uint64(h ^ h>>16)
}

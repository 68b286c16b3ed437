package function

import (
	"crypto/subtle"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// bitmapBytes is the size of the bitmaps that bitmap_bucket_number deals integers out to.
const bitmapBytes = 4096

func init() {
	const values = " FROM VALUES (3), (5) AS t(x)"
	defineAggregate("bit_and", "Returns the bits that are set in every integer.", bindBitwiseAggregate, Example{"bit_and(x)" + values, "1"})
	defineAggregate("bit_or", "Returns the bits that are set in any integer.", bindBitwiseAggregate, Example{"bit_or(x)" + values, "7"})
	defineAggregate("bit_xor", "Returns the bits that are set in an odd number of the integers.", bindBitwiseAggregate, Example{"bit_xor(x)" + values, "6"})
	defineAggregate("bitmap_construct_agg", "Returns a bitmap of 32768 bits, in which those at the given positions are set.", bindBitmapAggregate,
		Example{"substr(hex(bitmap_construct_agg(x)), 1, 4)" + values, "2800"})
	defineAggregate("bitmap_or_agg", "Returns the bits that are set in any of the bitmaps.", bindBitmapAggregate,
		Example{"substr(hex(bitmap_or_agg(x)), 1, 4) FROM VALUES (X'10'), (X'21') AS t(x)", "3100"})
	defineAggregate("bitmap_and_agg", "Returns the bits that are set in all of the bitmaps.", bindBitmapAggregate,
		Example{"substr(hex(bitmap_and_agg(x)), 1, 4) FROM VALUES (X'30'), (X'21') AS t(x)", "2000"})
}

// An AND is kept as the OR of the complements, so that an empty state is zeros.

type bitsSeen struct {
	bits uint64
	seen bool
}

func bindBitwiseAggregate(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	t, _ := r.Coerce(0, IntegralParam)
	if err := exactly(0, "an integer", types.Type.Integral)(r, nil); err != nil {
		return nil, err
	}
	bound, flip, isXor := summing(r.Name, t, t), -uint64(vector.Bit(r.Name == "bit_and")), r.Name == "bit_xor"
	bound.IgnoresDuplicates = !isXor
	switch t.Layout() {
	case types.Int8Layout:
		return newAggregate(bound, stateless(combineBits[int8](flip, isXor))), nil
	case types.Int16Layout:
		return newAggregate(bound, stateless(combineBits[int16](flip, isXor))), nil
	case types.Int32Layout:
		return newAggregate(bound, stateless(combineBits[int32](flip, isXor))), nil
	default:
		return newAggregate(bound, stateless(combineBits[int64](flip, isXor))), nil
	}
}

func combineBits[T int8 | int16 | int32 | int64](flip uint64, isXor bool) fold[bitsSeen] {
	cancels := -uint64(vector.Bit(isXor))
	combine := func(a, b uint64) uint64 { return (a | b) &^ (a & b & cancels) }
	return fold[bitsSeen]{
		update: func(states states[bitsSeen], args []*vector.Vector) {
			for i, x := range args[0].Values[T]()[:len(states.rows)] {
				state := states.at(i)
				*state = bitsSeen{combine(state.bits, uint64(x)^flip), true}
			}
		},
		updateOne: func(state *bitsSeen, args []*vector.Vector) {
			var some, odd uint64
			for _, x := range args[0].Values[T]() {
				some, odd = some|(uint64(x)^flip), odd^uint64(x)
			}
			*state = bitsSeen{combine(state.bits, some&^cancels|odd&cancels), true}
		},
		merge:  func(into, from *bitsSeen) { *into = bitsSeen{combine(into.bits, from.bits), into.seen || from.seen} },
		finish: finishEach(func(state *bitsSeen) (T, bool, error) { return T(state.bits ^ flip), state.seen, nil }),
	}
}

func bindBitmapAggregate(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	input, flip := types.Binary, -byte(vector.Bit(r.Name == "bitmap_and_agg"))
	if r.Name == "bitmap_construct_agg" {
		if _, err := r.Coerce(0, LongParam); err != nil {
			return nil, err
		}
		input = types.Long
	} else if err := exactly(0, "BINARY", input.Equal)(r, nil); err != nil {
		return nil, err
	}
	bound := Aggregate{Bound: Bound{Name: r.Name, Args: []types.Type{input}, Result: types.Binary}, Commutative: true, IgnoresDuplicates: true}
	return newBlobAggregate(bound, func(_ *memory.Account, arena *memory.Arena) fold[blob] {
		include := func(state *blob, given []byte, flip byte) {
			bitmap := state.zeroed[byte](arena, bitmapBytes)
			for i, b := range given[:min(len(given), bitmapBytes)] {
				bitmap[i] |= b ^ flip
			}
			if flip != 0 {
				vector.Fill(bitmap[min(len(given), bitmapBytes):], flip)
			}
		}
		return fold[blob]{
			update: func(states states[blob], args []*vector.Vector) {
				if input.Kind == types.LongKind {
					setPositions(states, args[0].Values[int64](), arena)
					return
				}
				for i, views := 0, args[0].Values[vector.View](); i < len(views); i++ {
					include(states.at(i), views[i].Bytes(), flip)
				}
			},
			merge: func(into, from *blob) { include(into, from.items[byte](), 0) },
			finish: func(states states[blob], out *vector.Vector) error {
				for i := range states.rows {
					bitmap := out.Arena().Bytes(bitmapBytes)
					vector.Fill(bitmap, flip)
					subtle.XORBytes(bitmap, bitmap, states.at(i).items[byte]())
					out.Values[vector.View]()[i] = vector.ViewOf(bitmap)
				}
				return nil
			},
		}
	}), nil
}

func setPositions(states states[blob], positions []int64, arena *memory.Arena) {
	for i, position := range positions {
		if uint64(position) >= 8*bitmapBytes {
			panic(sqlerr.BitmapPosition.New("A bitmap has the positions from 0 to %d, not %d. Use `bitmap_bit_position`.", 8*bitmapBytes-1, position))
		}
		states.at(i).zeroed[byte](arena, bitmapBytes)[position/8] |= 1 << (position % 8)
	}
}

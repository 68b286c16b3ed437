package codegen

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Value is an expression's result in the loop.
type Value struct {
	// data has numbers, or a mask for a Boolean, and null is a mask.
	data, null register
	// doubt is negative in the lanes whose result cannot be trusted.
	doubt register
	// bits is how many an integer takes at most, with its sign.
	bits int
}

// Builder collects a loop. Each input and output takes the next two of the
// loop's buffers, for its values and its NULL flags.
type Builder struct {
	// LongProducts lets a factor have more than 32 bits, which makes multiplying slower.
	LongProducts bool

	code    []instruction
	known   map[instruction]register
	buffers int
}

func (b *Builder) emit(i instruction) register {
	if b.known == nil {
		b.known, b.code = map[instruction]register{}, make([]instruction, 1, 64)
	}
	if b.known[i] == 0 {
		b.known[i], b.code = register(len(b.code)), append(b.code, i)
	}
	return b.known[i]
}

func (b *Builder) do(o *operation, x, y register) register {
	if o.commutes && b.code[x].role == holds {
		x, y = y, x
	}
	return b.emit(instruction{operation: o, x: x, y: y})
}

func (b *Builder) with(o *operation, x, y register, immediate byte) register {
	return b.emit(instruction{operation: o, x: x, y: y, immediate: immediate})
}

func (b *Builder) integer(n int64) register {
	return b.emit(instruction{role: holds, constant: [4]uint64{uint64(n), uint64(n), uint64(n), uint64(n)}})
}

func (b *Builder) float(x float64) register { return b.integer(int64(math.Float64bits(x))) }

// The operations on masks, which fold away the mask of no lanes.

func (b *Builder) either(masks ...register) (all register) {
	for _, mask := range masks {
		if all == 0 || mask == 0 || all == mask {
			all = max(all, mask)
		} else {
			all = b.do(or, all, mask)
		}
	}
	return all
}

func (b *Builder) both(x, y register) register {
	if x == 0 || y == 0 {
		return 0
	}
	return b.do(and, x, y)
}

func (b *Builder) except(x, unwanted register) register {
	if x == 0 || unwanted == 0 {
		return x
	}
	return b.do(notAnd, unwanted, x)
}

func (b *Builder) not(x register) register { return b.do(xor, b.real(x), b.integer(-1)) }

func (b *Builder) real(x register) register {
	if x == 0 {
		return b.integer(0)
	}
	return x
}

func (b *Builder) choose(mask, then, otherwise register) register {
	switch {
	case mask == 0 || then == otherwise:
		return otherwise
	case otherwise == 0:
		return b.both(then, mask)
	case then == 0:
		return b.except(otherwise, mask)
	}
	return b.emit(instruction{operation: blend, x: otherwise, y: then, mask: mask})
}

func (b *Builder) negatives(x register) register { return b.do(greater, b.integer(0), x) }

func (b *Builder) nextBuffers(t types.Type) (values, nulls place) {
	b.buffers += 2
	return place{buffer: b.buffers - 2, stride: t.Layout().Width()}, place{buffer: b.buffers - 1, stride: 1}
}

func (b *Builder) load(o *operation, at place) register {
	return b.emit(instruction{role: loads, operation: o, place: at})
}

func (b *Builder) loadFlags(at place) register {
	return b.do(greater, b.load(widenFlags, at), b.integer(0))
}

// Input reads a flat vector.
func (b *Builder) Input(t types.Type, hasNulls bool) Value {
	at, nulls := b.nextBuffers(t)
	v := Value{bits: bitsOf(t)}
	if hasNulls {
		v.null = b.loadFlags(nulls)
	}
	switch t.Layout() {
	case types.BoolLayout:
		v.data = b.loadFlags(at)
	case types.Int8Layout:
		v.data = b.load(widen8, at)
	case types.Int16Layout:
		v.data = b.load(widen16, at)
	case types.Int32Layout:
		v.data = b.load(widen32, at)
	case types.Int128Layout:
		first, second := b.load(move, at), b.load(move, place{at.buffer, at.stride, 32})
		low, high := b.do(interleaveLow, first, second), b.do(interleaveHigh, first, second)
		v.data = b.with(permuteQuads, 0, low, swapMiddle)
		v.doubt = b.except(b.with(permuteQuads, 0, b.not(b.do(equal, high, b.negatives(low))), swapMiddle), v.null)
	default:
		v.data = b.load(move, at)
	}
	return v
}

// Literal is a constant.
func (b *Builder) Literal(literal *expr.Literal) Value {
	var n int64
	switch x := literal.Value.(type) {
	case nil:
		return Value{data: b.integer(0), null: b.integer(-1), bits: 1}
	case float64:
		return Value{data: b.float(x)}
	case bool:
		if x {
			n = -1
		}
	case int8:
		n = int64(x)
	case int16:
		n = int64(x)
	case int32:
		n = int64(x)
	case int64:
		n = x
	case decimal.Int128:
		if n = int64(x.Lo); !x.Fits64() {
			return Value{data: b.integer(0), doubt: b.integer(-1), bits: 1}
		}
	}
	return b.number(n)
}

func (b *Builder) number(n int64) Value { return Value{data: b.integer(n), bits: bitsFor(n)} }

// Output writes a flat vector, and reports whether it writes NULL flags too.
func (b *Builder) Output(v Value, t types.Type) (hasNulls bool) {
	at, nulls := b.nextBuffers(t)
	store := func(x register, at place) { b.emit(instruction{role: stores, x: x, place: at}) }
	switch t.Layout() {
	case types.Int32Layout:
		lowHalves := b.emit(instruction{role: holds, constant: [4]uint64{2 << 32, 6<<32 | 4}})
		store(b.do(permuteDoubles, lowHalves, v.data), at)
	case types.Int128Layout:
		low := b.with(permuteQuads, 0, v.data, swapMiddle)
		store(b.do(interleaveLow, low, b.negatives(low)), at)
		store(b.do(interleaveHigh, low, b.negatives(low)), place{at.buffer, at.stride, 32})
	default:
		store(b.real(v.data), at)
	}
	if v.null != 0 {
		store(v.null, nulls)
	}
	if v.doubt != 0 {
		b.emit(instruction{role: checks, x: v.doubt})
	}
	return v.null != 0
}

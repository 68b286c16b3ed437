package codegen

import (
	"math"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

const (
	// Added to exactBias, an integer of exactBits is the low bits of a double, and the reverse.
	exactBias = 0x1.8p52
	exactBits = 52
)

func bitsFor(n int64) int { return bits.Len64(uint64(n^n>>63)) + 1 }

func powerOfTen(digits int) int64 { return int64(decimal.Pow10[digits].Lo) }

func bitsOf(t types.Type) int {
	if t.Kind == types.DecimalKind && t.Precision <= types.MaxShortPrecision {
		return bitsFor(powerOfTen(t.Precision))
	}
	return min(8*t.Layout().Width(), 64)
}

// beyond returns the doubt of the lanes in which a value takes more than so many bits.
func (b *Builder) beyond(most int, values ...Value) register {
	var lifted register
	for _, v := range values {
		if v.bits > most {
			lifted = b.either(lifted, b.do(add, v.data, b.integer(1<<(most-1))))
		}
	}
	if lifted == 0 {
		return 0
	}
	return b.do(subtract, b.integer(0), b.do(shiftRight, lifted, b.integer(int64(most))))
}

// within doubts a value that an integral or decimal type cannot hold.
func (b *Builder) within(t types.Type, v Value) Value {
	if most := bitsOf(t); t.Kind != types.DecimalKind {
		v.doubt, v.bits = b.either(v.doubt, b.beyond(most, v)), min(v.bits, most)
	} else if t.Precision <= types.MaxShortPrecision && v.bits >= most {
		largest := powerOfTen(t.Precision) - 1
		v.doubt, v.bits = b.either(v.doubt, b.do(greater, v.data, b.integer(largest)), b.do(greater, b.integer(-largest), v.data)), most
	}
	return v
}

// The functions below take the data of their arguments, and return the doubt that they add.

func (b *Builder) sum(o *operation, x, y Value) Value {
	v := Value{data: b.do(o, x.data, y.data), bits: max(x.bits, y.bits) + 1, doubt: b.either(x.doubt, y.doubt)}
	if v.bits > 64 {
		mayOverflow := b.do(xor, y.data, v.data)
		if o == subtract {
			mayOverflow = b.do(xor, x.data, y.data)
		}
		v.bits, v.doubt = 64, b.either(v.doubt, b.do(and, b.do(xor, x.data, v.data), mayOverflow))
	}
	return v
}

func (b *Builder) product(x, y Value) Value {
	doubt := b.either(x.doubt, y.doubt)
	if max(x.bits, y.bits) <= 32 || !b.LongProducts {
		return Value{data: b.do(multiplySigned, x.data, y.data), bits: min(x.bits, 32) + min(y.bits, 32), doubt: b.either(doubt, b.beyond(32, x, y))}
	}
	high := func(v Value) register { return b.do(shiftRight, v.data, b.integer(32)) }
	crossed := b.do(add, b.do(multiplyUnsigned, high(x), y.data), b.do(multiplyUnsigned, x.data, high(y)))
	v := Value{data: b.do(add, b.do(multiplyUnsigned, x.data, y.data), b.do(shiftLeft, crossed, b.integer(32))), bits: min(x.bits+y.bits, 64), doubt: doubt}
	if x.bits+y.bits > 64 {
		// It is safe if the factors fit one of three ways to share the lane.
		unsafe := b.both(b.beyond(32, x, y), b.either(b.beyond(48, x), b.beyond(16, y)))
		v.doubt = b.either(doubt, b.both(unsafe, b.either(b.beyond(16, x), b.beyond(48, y))))
	}
	return v
}

func (b *Builder) scaledUp(v Value, digits int) Value {
	if digits == 0 {
		return v
	}
	long := b.LongProducts
	defer func() { b.LongProducts = long }()
	b.LongProducts = long || bitsFor(powerOfTen(digits)) > 32
	return b.product(v, b.number(powerOfTen(digits)))
}

func (b *Builder) toDouble(v Value) Value {
	bias := b.float(exactBias)
	return Value{data: b.do(subtractFloat, b.do(add, v.data, bias), bias), doubt: b.either(v.doubt, b.beyond(exactBits, v))}
}

// wholeOf takes a double without a fraction, which must fit in exactBits.
func (b *Builder) wholeOf(x register) register {
	bias := b.float(exactBias)
	return b.do(subtract, b.do(addFloat, x, bias), bias)
}

func (b *Builder) truncated(x register) register { return b.with(roundFloat, 0, x, towardsZero) }

func (b *Builder) magnitude(x register) register { return b.do(and, x, b.integer(math.MaxInt64)) }

func (b *Builder) toInteger(x register) Value {
	tooLarge := b.with(compareFloat, b.float(1<<(exactBits-2)), b.magnitude(x), isLessOrUnordered)
	return Value{data: b.wholeOf(b.truncated(x)), bits: exactBits, doubt: tooLarge}
}

// divided goes through doubles, in which the quotient of such integers truncates exactly.
func (b *Builder) divided(x, y Value) (quotient, remainder Value) {
	dividend, divisor := b.toDouble(x), b.toDouble(y)
	doubt := b.either(dividend.doubt, divisor.doubt, b.zeros(y.data))
	whole := b.truncated(b.do(divideFloat, dividend.data, divisor.data))
	rest := b.do(subtractFloat, dividend.data, b.do(multiplyFloat, whole, divisor.data))
	return Value{data: b.wholeOf(whole), bits: min(x.bits, exactBits) + 1, doubt: doubt}, Value{data: b.wholeOf(rest), bits: min(x.bits, y.bits), doubt: doubt}
}

func (b *Builder) zeros(x register) register {
	if i := b.code[x]; i.role == holds && i.constant[0] != 0 {
		return 0
	}
	return b.do(equal, x, b.integer(0))
}

// less and same order doubles as Spark does: NaN equals itself, and is above all others.

func (b *Builder) less(t types.Type, x, y register) register {
	if !t.Floating() {
		return b.do(greater, y, x)
	}
	return b.do(and, b.with(compareFloat, x, y, isLessOrUnordered), b.with(compareFloat, x, x, isOrdered))
}

func (b *Builder) same(t types.Type, x, y register) register {
	if !t.Floating() {
		return b.do(equal, x, y)
	}
	return b.either(b.with(compareFloat, x, y, isEqual), b.both(b.with(compareFloat, x, x, isUnordered), b.with(compareFloat, y, y, isUnordered)))
}

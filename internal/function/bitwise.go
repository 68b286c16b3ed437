package function

import (
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("&", "Returns the bits that are set in both integers.", bindBitwise(func(x, y uint64) uint64 { return x & y }), Example{"3 & 5", "1"})
	define("|", "Returns the bits that are set in either integer.", bindBitwise(func(x, y uint64) uint64 { return x | y }), Example{"3 | 5", "7"})
	define("^", "Returns the bits that are set in just one of two integers.", bindBitwise(func(x, y uint64) uint64 { return x ^ y }), Example{"3 ^ 5", "6"})
	define("~", "Returns an integer with every bit flipped.",
		returnsFirst(IntegralParam).resolving(refuseFractions).unary(func(_ *runner, x int64) int64 { return ^x }), Example{"~0", "-1"})

	shift := returnsFirst(Parameter{types.Int, types.Long}, IntParam)
	define("shiftleft <<", "Shifts the bits of an integer left.",
		shift.batch(shiftLeft.run), Example{"shiftleft(2, 1)", "4"})
	define("shiftright >>", "Shifts the bits of an integer right, keeping its sign.", shift.batch(shiftRight.run), Example{"shiftright(-4, 1)", "-2"})
	define("shiftrightunsigned >>>", "Shifts the bits of an integer right, bringing in zeros.",
		shift.batch(shiftRightUnsigned.run), Example{"shiftrightunsigned(-1, 1)", "2147483647"})

	define("bit_count", "Returns the number of bits that are set in an integer or Boolean, taken as a BIGINT.",
		returns(types.Int, append(Parameter{types.Boolean}, IntegralParam...)).resolving(refuseFractions).
			unary(func(_ *runner, x int64) int32 { return int32(bits.OnesCount64(uint64(x))) }), Example{"bit_count(7)", "3"})
	define("bit_get getbit", "Returns the bit of an integer at a position, counted from 0 at the lowest.",
		returns(types.Byte, IntegralParam, IntParam).resolving(refuseFractions).orError().binary(func(r *runner, x int64, position int32) int8 {
			if size := 8 * r.Args[0].Layout.Width(); position < 0 || int(position) >= size {
				return r.fail[int8](sqlerr.BitPositionOutOfRange, "A bit position must be from 0 to %d, but it is %d.", size-1, position)
			}
			return int8(x >> position & 1)
		}), Example{"bit_get(11, 2)", "0"})

	const bitmapBits = 32768
	define("bitmap_bucket_number", "Returns which bitmap of 32768 bits holds an integer.", returns(types.Long, LongParam).unary(func(_ *runner, x int64) int64 {
		if x > 0 {
			return 1 + (x-1)/bitmapBits
		}
		return x / bitmapBits
	}), Example{"bitmap_bucket_number(32769)", "2"})
	define("bitmap_bit_position", "Returns the place of an integer in its bitmap.", returns(types.Long, LongParam).unary(func(_ *runner, x int64) int64 {
		if x > 0 {
			return (x - 1) % bitmapBits
		}
		return -x % bitmapBits
	}), Example{"bitmap_bit_position(123)", "122"})
	define("bitmap_count", "Returns the number of bits that are set in a binary.",
		returns(types.Long, BinaryParam).withoutCasts().
			unary(func(_ *runner, s string) (count int64) {
				for _, c := range bytesOf(s) {
					count += int64(bits.OnesCount8(c))
				}
				return count
			}), Example{"bitmap_count(X'1010')", "2"})
}

type shifting uint8

const (
	shiftLeft shifting = iota
	shiftRight
	shiftRightUnsigned
)

func (how shifting) run(r *runner) {
	if r.Out.Layout == types.Int32Layout {
		shiftAll[int32, uint32](how, r, 31)
	} else {
		shiftAll[int64, uint64](how, r, 63)
	}
}

// shiftAll keeps as many bits of a count as Java does.
func shiftAll[T int32 | int64, Unsigned uint32 | uint64](how shifting, r *runner, countBits int32) {
	out, x, by := r.Out.Values[T](), r.operand[T](0), r.operand[int32](1)
	for i := range out {
		switch count := uint32(by.at(i)&countBits) % 64; how {
		case shiftLeft:
			out[i] = x.at(i) << count
		case shiftRight:
			out[i] = x.at(i) >> count
		default:
			out[i] = T(Unsigned(x.at(i)) >> count)
		}
	}
}

// refuseFractions is for the functions whose argument Spark does not cast.
func refuseFractions(r *Request, bound *Scalar) error {
	if kind := r.kindOf(0); kind != types.NullKind && kind != bound.Args[0].Kind {
		return r.WrongType(0, "an integer")
	}
	return nil
}

func bindBitwise(combine func(x, y uint64) uint64) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(2, 2); err != nil {
			return nil, err
		}
		t, err := r.operandType(types.Int)
		switch {
		case err != nil:
			return nil, err
		case !t.Integral() && (r.Args[0].Type.Integral() || r.Args[1].Type.Integral()):
			return nil, r.operandsDiffer()
		case !t.Integral():
			return nil, r.wrongOperands(t)
		}
		return returns(t).bindOn(r, func(r *runner) {
			out, a, b := r.Out.Bytes(), r.Args[0].Bytes(), r.Args[1].Bytes()
			words, x, y := memory.Reinterpret[uint64](out), memory.Reinterpret[uint64](a), memory.Reinterpret[uint64](b)
			for i := range words {
				words[i] = combine(x[i], y[i])
			}
			for i := 8 * len(words); i < len(out); i++ {
				out[i] = byte(combine(uint64(a[i]), uint64(b[i])))
			}
		}, t, t), nil
	}
}

package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func arithmeticRoutines() {
	floats("addFloatAVX2", VADDPD)
	floats("subtractFloatAVX2", VSUBPD)
	floats("multiplyFloatAVX2", VMULPD)
	floats("divideFloatAVX2", VDIVPD)

	integers("add32AVX2", 4, 1<<31, sum(VPADDD))
	integers("add64AVX2", 8, 1<<63, sum(VPADDQ))
	integers("subtract32AVX2", 4, 1<<31, difference(VPSUBD))
	integers("subtract64AVX2", 8, 1<<63, difference(VPSUBQ))
	integers("multiply32AVX2", 4, 1<<31, func() integerStep {
		limit, size := constant(uint64(math.Float32bits(1<<30)), 4), constant(1<<31-1, 4)
		return func(a, b, result VecVirtual) {
			VPMULLD(b, a, result)
			VCVTDQ2PS(a, a)
			VCVTDQ2PS(b, b)
			VMULPS(b, a, a)
			VPAND(size, a, a)
			VPCMPGTD(limit, a, a)
		}
	})
	multiply("multiply64AVX2", 8, 8, 8)
	multiply("multiplyToWideAVX2", 16, 8, 8)
	multiply("multiplyOneWideAVX2", 16, 16, 8)
	multiply("multiplyBothWideAVX2", 16, 16, 16)
}

// multiply takes and gives integers of 8 or 16 bytes. It computes 64-bit products,
// and is suspect unless the lengths of the factors show those to be whole.
func multiply(name string, width, aWidth, bWidth int) {
	p := declare(name, "(dst, a, b *byte, rows int) bool", "dst", "a", "b", "rows")
	none, sizes := zero(), [2]VecVirtual{zero(), zero()}
	signOf := func(x VecVirtual) VecVirtual {
		sign := YMM()
		VPCMPGTQ(x, none, sign)
		return sign
	}
	// With wide results, the four rows of a vector are in the order 0, 2, 1, 3, which unpacking keeps.
	factor := func(from Register, fromWidth int, size VecVirtual) VecVirtual {
		x, bits := load(Mem{Base: from}), YMM()
		if fromWidth == 16 {
			rest := load(Mem{Base: from, Disp: 32})
			VPUNPCKHQDQ(rest, x, bits)
			VPUNPCKLQDQ(rest, x, x)
			VPCMPEQQ(signOf(x), bits, bits)
			VPCMPEQQ(none, bits, bits)
			VPOR(bits, size, size)
		} else if width == 16 {
			VPERMQ(U8(0xD8), x, x)
		}
		VPXOR(signOf(x), x, bits)
		VPOR(bits, size, size)
		ADDQ(U8(4*fromWidth), from)
		return x
	}
	eachRows(p[3], 4, func(Register) {
		a, b := factor(p[1], aWidth, sizes[0]), factor(p[2], bWidth, sizes[1])
		crossed, other := YMM(), YMM()
		VPSRLQ(U8(32), a, crossed)
		VPSRLQ(U8(32), b, other)
		VPMULUDQ(b, crossed, crossed)
		VPMULUDQ(a, other, other)
		VPADDQ(other, crossed, crossed)
		VPSLLQ(U8(32), crossed, crossed)
		VPMULUDQ(b, a, a)
		VPADDQ(crossed, a, a)
		if width == 16 {
			sign := signOf(a)
			VPUNPCKHQDQ(sign, a, b)
			VPUNPCKLQDQ(sign, a, a)
			VMOVDQU(b, Mem{Base: p[0], Disp: 32})
		}
		VMOVDQU(a, Mem{Base: p[0]})
		ADDQ(U8(4*width), p[0])
	})
	highest, suspect := highestBit(sizes[0]), GP8()
	ADDQ(highestBit(sizes[1]), highest)
	CMPQ(highest, U8(60))
	SETHI(suspect)
	Store(suspect, ReturnIndex(0))
	finish()
}

// highestBit returns the place of the highest bit that any 64-bit lane has, or 0.
func highestBit(lanes VecVirtual) Register {
	half, bits := XMM(), GP64()
	VEXTRACTI128(U8(1), lanes, half)
	VPOR(lanes.AsX(), half, half)
	VPSHUFD(U8(0x4E), half, lanes.AsX())
	VPOR(lanes.AsX(), half, half)
	VMOVQ(half, bits)
	ORQ(U8(1), bits)
	BSRQ(bits, bits)
	return bits
}

func floats(name string, operation func(...Op)) {
	p := declare(name, "(dst, a, b *byte, rows int)", "dst", "a", "b", "rows")
	eachRows(p[3], 16, func(row Register) {
		for offset := 0; offset < 16; offset += 4 {
			a := load(at(p[1], row, 8, offset))
			operation(at(p[2], row, 8, offset), a, a)
			VMOVDQU(a, at(p[0], row, 8, offset))
		}
	})
	finish()
}

// integerStep computes result, and leaves in a the bits that show an overflow.
type integerStep func(a, b, result VecVirtual)

func sum(add func(...Op)) func() integerStep {
	return func() integerStep {
		return func(a, b, result VecVirtual) {
			add(b, a, result)
			VPXOR(result, a, a)
			VPXOR(result, b, b)
			VPAND(b, a, a)
		}
	}
}

func difference(subtract func(...Op)) func() integerStep {
	return func() integerStep {
		return func(a, b, result VecVirtual) {
			subtract(b, a, result)
			VPXOR(a, b, b)
			VPXOR(result, a, a)
			VPAND(b, a, a)
		}
	}
}

// integers reports whether any step left one of the telling bits set.
func integers(name string, width int, telling uint64, prepare func() integerStep) {
	p := declare(name, "(dst, a, b *byte, rows int) bool", "dst", "a", "b", "rows")
	step, seen, lanes := prepare(), zero(), 32/width
	eachRows(p[3], 2*lanes, func(row Register) {
		for offset := 0; offset < 2*lanes; offset += lanes {
			a, result := load(at(p[1], row, width, offset)), YMM()
			step(a, load(at(p[2], row, width, offset)), result)
			VPOR(a, seen, seen)
			VMOVDQU(result, at(p[0], row, width, offset))
		}
	})
	suspect := GP8()
	VPTEST(constant(telling, width), seen)
	SETNE(suspect)
	Store(suspect, ReturnIndex(0))
	finish()
}

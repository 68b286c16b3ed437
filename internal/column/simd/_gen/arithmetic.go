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
	integers("multiply64AVX2", 8, highHalves, func() integerStep {
		bias := constant(1<<31, 8)
		return func(a, b, result VecVirtual) {
			VPMULDQ(b, a, result)
			VPADDQ(bias, a, a)
			VPADDQ(bias, b, b)
			VPOR(b, a, a)
		}
	})
}

const highHalves = 0xFFFFFFFF_00000000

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

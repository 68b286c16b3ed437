package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The predicates of VCMPPD.
const (
	equal           = U8(0x00)
	unordered       = U8(0x03)
	ordered         = U8(0x07)
	lessOrEqual     = U8(0x12)
	notGreaterEqual = U8(0x19)
	greaterOrEqual  = U8(0x1D)
)

func comparisonRoutines() {
	integerRange := func(greater func(...Op)) func(x, low, high VecVirtual) {
		return func(x, low, high VecVirtual) {
			below := YMM()
			greater(x, low, below)
			greater(high, x, x)
			VPOR(below, x, x)
		}
	}
	inRange("inRange32AVX2", 4, true, integerRange(VPCMPGTD))
	inRange("inRange64AVX2", 8, true, integerRange(VPCMPGTQ))
	inRange("inRangeFloatAVX2", 8, false, func(x, low, high VecVirtual) {
		fromLow := YMM()
		VCMPPD(greaterOrEqual, low, x, fromLow)
		VCMPPD(lessOrEqual, high, x, x)
		VPAND(fromLow, x, x)
	})

	compare("less32AVX2", 4, func(a, b VecVirtual) { VPCMPGTD(a, b, a) })
	compare("less64AVX2", 8, func(a, b VecVirtual) { VPCMPGTQ(a, b, a) })
	compare("lessFloatAVX2", 8, func(a, b VecVirtual) {
		VCMPPD(notGreaterEqual, b, a, b)
		VCMPPD(ordered, a, a, a)
		VPAND(b, a, a)
	})
	compare("equal32AVX2", 4, func(a, b VecVirtual) { VPCMPEQD(a, b, a) })
	compare("equal64AVX2", 8, func(a, b VecVirtual) { VPCMPEQQ(a, b, a) })
	compare("equalFloatAVX2", 8, func(a, b VecVirtual) {
		same := YMM()
		VCMPPD(equal, b, a, same)
		VCMPPD(unordered, a, a, a)
		VCMPPD(unordered, b, b, b)
		VPAND(b, a, a)
		VPOR(same, a, a)
	})
}

func loadFlip(opposite bool) VecVirtual {
	flip := GP64()
	if Load(Param("flip"), flip.As32()); opposite {
		NOTQ(flip)
	}
	return spread(flip, 4)
}

// inRange takes a test that turns x into a mask: of the rows outside, if opposite.
func inRange(name string, width int, opposite bool, test func(x, low, high VecVirtual)) {
	p := declare(name, "(flags, values *byte, rows int, low, high uint64, flip uint32)", "flags", "values", "rows", "low", "high")
	low, high := spread(p[3], width), spread(p[4], width)
	writeFlags(p[0], p[2], width, loadFlip(opposite), func(row Register, offset int) VecVirtual {
		x := load(at(p[1], row, width, offset))
		test(x, low, high)
		return x
	})
}

// compare takes a test that turns a into a mask.
func compare(name string, width int, test func(a, b VecVirtual)) {
	p := declare(name, "(flags, a, b *byte, rows int, flip uint32)", "flags", "a", "b", "rows")
	writeFlags(p[0], p[3], width, loadFlip(false), func(row Register, offset int) VecVirtual {
		a := load(at(p[1], row, width, offset))
		test(a, load(at(p[2], row, width, offset)))
		return a
	})
}

// writeFlags finishes a routine with a loop that packs masks of width bytes a row into flags.
func writeFlags(flags, rows Register, width int, flip VecVirtual, maskAt func(row Register, offset int) VecVirtual) {
	// Packing works within each half of a vector, and this undoes the shuffle that results.
	order, ones := constant(0x0703060205010400, 8), constant(1, 1)
	VPMOVZXBD(order.AsX(), order)
	eachRows(rows, 32, func(row Register) {
		var eights [4]VecVirtual
		for i := range eights {
			if eights[i] = maskAt(row, 8*i); width == 8 {
				VSHUFPS(U8(0x88), maskAt(row, 8*i+4), eights[i], eights[i])
				VPERMQ(U8(0xD8), eights[i], eights[i])
			}
		}
		all := eights[0]
		VPACKSSDW(eights[1], all, all)
		VPACKSSDW(eights[3], eights[2], eights[2])
		VPACKSSWB(eights[2], all, all)
		VPERMD(all, order, all)
		VPXOR(flip, all, all)
		VPAND(ones, all, all)
		VMOVDQU(all, at(flags, row, 1, 0))
	})
	finish()
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// index tests three of the needle's bytes at 32 places at a time, and the whole
// needle only where all three agree.
func index() {
	p := declare("indexAVX2", "(text *byte, size int, needle *byte, length int) int", "text", "size", "needle", "length")
	text, lastPlace, needle, length := p[0], p[1], p[2], p[3]
	SUBQ(length, lastPlace)
	first, middle, last := GP64(), GP64(), GP64()
	XORQ(first, first)
	MOVQ(length, middle)
	SHRQ(U8(1), middle)
	LEAQ(Mem{Base: length, Disp: -1}, last)
	anchors := []Register{first, middle, last}
	wanted := make([]VecVirtual, len(anchors))
	for i, anchor := range anchors {
		wanted[i] = YMM()
		VPBROADCASTB(at(needle, anchor, 1, 0), wanted[i])
		ADDQ(text, anchor)
	}

	block, candidates, place := GP64(), GP64(), GP64()
	XORQ(block, block)
	Label("block")
	all, one := YMM(), YMM()
	VPCMPEQB(at(first, block, 1, 0), wanted[0], all)
	for i := 1; i < len(anchors); i++ {
		VPCMPEQB(at(anchors[i], block, 1, 0), wanted[i], one)
		VPAND(one, all, all)
	}
	VPMOVMSKB(all, candidates.As32())
	TESTQ(candidates, candidates)
	JNZ(LabelRef("candidate"))
	Label("next")
	ADDQ(U8(32), block)
	CMPQ(block, lastPlace)
	JLE(LabelRef("block"))
	Label("absent")
	MOVQ(I32(-1), place)
	JMP(LabelRef("done"))

	Label("candidate")
	TZCNTQ(candidates, place)
	ADDQ(block, place)
	CMPQ(place, lastPlace)
	JG(LabelRef("absent"))
	start, left, b := GP64(), GP64(), GP64()
	LEAQ(at(text, place, 1, 0), start)
	LEAQ(Mem{Base: length, Disp: -1}, left)
	Label("verify")
	MOVBQZX(at(start, left, 1, 0), b)
	CMPB(b.As8(), at(needle, left, 1, 0))
	JNE(LabelRef("reject"))
	DECQ(left)
	JNZ(LabelRef("verify"))
	Label("done")
	Store(place, ReturnIndex(0))
	finish()

	Label("reject")
	BLSRQ(candidates, candidates)
	JNZ(LabelRef("candidate"))
	JMP(LabelRef("next"))
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// half runs an instruction into a new vector of 32 bytes.
func half(instruction func(...Op), operands ...Op) VecVirtual {
	v := YMM()
	instruction(append(operands, v)...)
	return v
}

// fixed lets half take an instruction of two sources.
func fixed(instruction func(a, b, out Op)) func(...Op) {
	return func(operands ...Op) { instruction(operands[0], operands[1], operands[2]) }
}

// planNarrow is planWindows for AVX2, which shuffles only within 16 bytes. So a vector has two windows
// of that size, with at most eight tags each. Places are biased, so that one past its window shuffles to zero.
func planNarrow() {
	const bias = 0x70
	word := func(name string, at func(lane int) uint16) Mem {
		return table(name, func(i int) byte { return byte(at(i/2) >> (i % 2 * 8)) })
	}
	all := func(name string, value uint16) Mem { return word(name, func(int) uint16 { return value }) }
	after := table("after", func(i int) byte { return byte(bias + 1 + i%16) })
	literalPlace := word("literalPlace", func(lane int) uint16 { return uint16(0x8001 - bias + lane/8*16) })
	byte1, byte3, byte16, byte63, byteBias := all("byte1", 0x0101), all("byte3", 0x0303), all("byte16", 0x1010), all("byte63", 0x3f3f), all("bias", bias*0x0101)
	word1, word3, word7, word60, word700 := all("word1", 1), all("word3", 3), all("word7", 7), all("word60", 60), all("word700", 0x700)
	noHigh, noLow, lastWord, step := all("noHigh", 0x8000), all("noLow", 0x0080), all("lastWord", 0x0f0e), word("step", func(lane int) uint16 { return uint16(32 - lane%2*32) })
	lowAndSign, zero := all("lowAndSign", 0x80ff), all("zero", 0)

	TEXT("planNarrow", NOSPLIT, planSignature)
	Pragma("noescape")
	src, windows := Load(Param("src"), GP64()), Load(Param("windows"), GP64())
	from, to := Load(Param("from"), GP64()), Load(Param("to"), GP64())
	spread := func(instruction func(...Op), name string) VecVirtual {
		low := XMM()
		VMOVD(Load(Param(name), GP32()), low)
		return half(instruction, low)
	}
	literals, out, room := spread(VPBROADCASTD, "literals"), spread(VPBROADCASTW, "out"), spread(VPBROADCASTW, "room")
	and, or, andNot := fixed(VPAND), fixed(VPOR), fixed(VPANDN)
	blend := func(otherwise, then, where Op) VecVirtual {
		v := YMM()
		VPBLENDVB(where, then, otherwise, v)
		return v
	}
	lanes := func(control uint8, low, high Op) VecVirtual {
		v := YMM()
		VPERM2I128(U8(control), high, low, v)
		return v
	}
	follow := func(place, jump Op) VecVirtual { return half(VPMAXUB, place, half(VPSHUFB, place, jump)) }
	entry, spill, longest := YMM(), AllocLocal(64), AllocLocal(32)
	VMOVDQU(byteBias, entry)
	VMOVDQU(half(VPMINUW, word60, spread(VPBROADCASTW, "longest")), longest)
	moves, consumed := GP64(), GP64()
	XORQ(moves, moves)
	XORQ(consumed, consumed)
	SHLQ(U8(6), windows)
	load := func(ahead int) VecVirtual {
		v := YMM()
		VMOVDQU(Mem{Base: src, Index: consumed, Scale: 1, Disp: ahead}, v)
		return v
	}

	Label("window")
	data := load(0)
	size := half(and, byte3, data)
	literalSize := half(VPADDB, byte1, half(and, byte63, half(VPSRLW, U8(2), data)))
	jumps := []VecVirtual{half(VPADDB, after, half(or, size, half(and, literalSize, half(VPCMPEQB, zero, size))))}
	for i := range 3 {
		jumps = append(jumps, follow(jumps[i], jumps[i]))
	}
	Comment("The second window is entered where the first is left.")
	place := YMM()
	VINSERTI128(U8(1), half(VPSUBB, byte16, follow(entry, jumps[3])).AsX(), entry, place)
	left := half(VPSUBB, byte16, follow(place, jumps[3]))
	VPERM2I128(U8(0x11), left, left, entry)
	for bit, words := range []uint8{0xaa, 0xcc, 0xf0} {
		VPBLENDW(U8(words), follow(place, jumps[bit]), place, place)
	}

	Comment("Take the tags apart.")
	outside, low := half(VPSRAW, U8(15), place), half(or, noHigh, place)
	tag := half(VPSHUFB, low, data)
	kind := half(and, word3, tag)
	isLiteral, isShort := half(VPCMPEQW, zero, kind), half(VPCMPEQW, word1, kind)
	length := half(VPSRLW, U8(2), tag)
	length = half(andNot, half(VPADDW, word1, blend(length, half(VPADDW, word3, half(and, word7, length)), isShort)), outside)
	high := blend(half(VPSHUFB, half(or, noLow, place), load(2)), half(and, word700, half(VPSLLW, U8(3), tag)), isShort)
	offset := half(or, high, half(VPSHUFB, low, load(1)))

	Comment("Sum the lengths within each window, and then across the two.")
	sum := length
	for _, shift := range []uint8{2, 4, 8} {
		sum = half(VPADDW, sum, half(fixed(VPSLLDQ), U8(shift), sum))
	}
	totals := half(VPSHUFB, lastWord, sum)
	VPADDW(lanes(0x08, totals, totals), sum, sum)
	total := half(VPADDW, lanes(0x01, totals, totals), totals)
	target := half(VPADDW, sum, half(VPSUBW, length, out))

	Comment("The second window's moves follow the first's. Each tag has two bits of the mask.")
	inside, first, second := GP64(), GP64(), GP64()
	VPMOVMSKB(outside, inside.As32())
	NOTL(inside.As32())
	MOVWLZX(inside.As16(), first.As32())
	POPCNTL(first.As32(), first.As32())
	SHRL(U8(1), first.As32())
	LEAQ(Mem{Base: moves, Index: first, Scale: 1}, second)
	VMOVDQU(target.AsX(), Mem{Base: to, Index: moves, Scale: 2})
	VEXTRACTI128(U8(1), target, Mem{Base: to, Index: second, Scale: 2})
	source := blend(half(VPSUBW, offset, target), half(VPADDW, literalPlace, half(and, lowAndSign, low)), isLiteral)
	for i, at := range []GPVirtual{moves, second} {
		narrow, chosen := source.AsX(), isLiteral.AsX()
		if i > 0 {
			narrow, chosen = XMM(), XMM()
			VEXTRACTI128(U8(1), source, narrow)
			VEXTRACTI128(U8(1), isLiteral, chosen)
		}
		VMOVDQU(half(VPADDD, half(VPMOVZXWD, narrow), half(and, literals, half(VPMOVSXWD, chosen))), Mem{Base: from, Index: at, Scale: 4})
	}

	Comment("The same troubles stop it as stop planWindows.")
	trouble := half(or, half(or, half(VPSUBUSW, offset, length), half(VPSUBUSW, target, offset)), half(VPCMPEQW, word3, kind))
	trouble = half(or, half(andNot, trouble, isLiteral), half(or, half(VPSUBUSW, longest, length), half(VPSUBUSW, room, sum)))
	troubled := GP64()
	VPMOVMSKB(half(VPCMPEQW, zero, trouble), troubled.As32())
	ANDNL(inside.As32(), troubled.As32(), troubled.As32())
	JNZ(LabelRef("stop"))

	POPCNTL(inside.As32(), inside.As32())
	SHRL(U8(1), inside.As32())
	ADDQ(inside, moves)
	VPADDW(total, out, out)
	VPSUBW(total, room, room)
	VPADDD(step, literals, literals)
	ADDQ(U8(32), consumed)
	CMPQ(consumed, windows)
	JB(LabelRef("window"))

	within, end := GP64(), GP64()
	VMOVD(entry.AsX(), within.As32())
	VMOVD(out.AsX(), end.As32())
	JMP(LabelRef("done"))

	Label("stop")
	TZCNTL(troubled.As32(), troubled.As32())
	VMOVDQU(place, spill)
	VMOVDQU(target, spill.Offset(32))
	MOVWLZX(spill.Idx(troubled, 1), within.As32())
	MOVWLZX(spill.Offset(32).Idx(troubled, 1), end.As32())
	SHRL(U8(1), troubled.As32())
	ADDQ(troubled, moves)
	CMPQ(troubled, U8(8))
	JB(LabelRef("done"))
	LEAQ(Mem{Base: second, Index: troubled, Scale: 1, Disp: -8}, moves)
	ADDQ(U8(16), consumed)

	Label("done")
	MOVBQZX(within.As8(), within)
	LEAQ(Mem{Base: consumed, Index: within, Scale: 1, Disp: -bias}, consumed)
	Store(moves, Return("moves"))
	Store(consumed, Return("consumed"))
	Store(end.As16(), Return("end"))
	VZEROUPPER()
	RET()
}

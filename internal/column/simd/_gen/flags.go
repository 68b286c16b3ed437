package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func flagRoutines() {
	combine("andAVX2", func(a, b, _ VecVirtual) { VPAND(b, a, a) })
	combine("orAVX2", func(a, b, _ VecVirtual) { VPOR(b, a, a) })
	combine("andNotAVX2", func(a, b, _ VecVirtual) { VPANDN(a, b, a) })
	combine("notAVX2", func(a, _, ones VecVirtual) { VPXOR(ones, a, a) })
	count()
	selectAVX2()
	selectAVX512()
	lookUp()
	blend("blend32AVX2", 4)
	blend("blend64AVX2", 8)
}

func combine(name string, intoFirst func(a, b, ones VecVirtual)) {
	p := declare(name, "(dst, a, b *byte, rows int)", "dst", "a", "b", "rows")
	ones := constant(1, 1)
	eachRows(p[3], 64, func(row Register) {
		for offset := 0; offset < 64; offset += 32 {
			a := load(at(p[1], row, 1, offset))
			intoFirst(a, load(at(p[2], row, 1, offset)), ones)
			VPAND(ones, a, a)
			VMOVDQU(a, at(p[0], row, 1, offset))
		}
	})
	finish()
}

// flagBits returns 32 flags as the bits of a register.
func flagBits(flags Mem) GPVirtual {
	v, bits := load(flags), GP64()
	VPSLLW(U8(7), v, v)
	VPMOVMSKB(v, bits.As32())
	return bits
}

func count() {
	p := declare("countAVX2", "(flags *byte, rows int) int", "flags", "rows")
	total := GP64()
	XORQ(total, total)
	eachRows(p[1], 64, func(row Register) {
		for offset := 0; offset < 64; offset += 32 {
			bits := flagBits(at(p[0], row, 1, offset))
			POPCNTQ(bits, bits)
			ADDQ(bits, total)
		}
	})
	Store(total, ReturnIndex(0))
	finish()
}

const selectSignature = "(selected, flags *byte, rows int, positions *[256][8]uint8) int"

// selectAVX2 looks up the positions of eight flags at a time.
func selectAVX2() {
	p := declare("selectAVX2", selectSignature, "selected", "flags", "rows", "positions")
	total, first, eight := GP64(), zero(), constant(8, 4)
	XORQ(total, total)
	eachRows(p[2], 32, func(row Register) {
		bits := flagBits(at(p[1], row, 1, 0))
		for range 4 {
			pattern, rows := GP64(), YMM()
			MOVBQZX(bits.As8(), pattern)
			SHRQ(U8(8), bits)
			VPMOVZXBD(at(p[3], pattern, 8, 0), rows)
			VPADDD(first, rows, rows)
			VMOVDQU(rows, at(p[0], total, 4, 0))
			VPADDD(eight, first, first)
			POPCNTQ(pattern, pattern)
			ADDQ(pattern, total)
		}
	})
	Store(total, ReturnIndex(0))
	finish()
}

// selectAVX512 compresses in a register, since doing so into memory is slow on some CPUs.
func selectAVX512() {
	counting := GLOBL("counting", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	p := declare("selectAVX512", "(selected, flags *byte, rows int) int", "selected", "flags", "rows")
	total, rows, sixteen, ones := GP64(), ZMM(), ZMM(), constant(1, 1)
	XORQ(total, total)
	VMOVDQU32(counting, rows)
	VPBROADCASTD(constant(16, 4).AsX(), sixteen)
	eachRows(p[2], 64, func(row Register) {
		for offset := 0; offset < 64; offset += 16 {
			mask, kept, bits := K(), ZMM(), GP64()
			VPTESTMB(at(p[1], row, 1, offset), ones.AsX(), mask)
			VMOVDQA32(rows, kept)
			VPCOMPRESSD(rows, mask, kept)
			VMOVDQU32(kept, at(p[0], total, 4, 0))
			VPADDD(sixteen, rows, rows)
			KMOVW(mask, bits.As32())
			POPCNTQ(bits, bits)
			ADDQ(bits, total)
		}
	})
	Store(total, ReturnIndex(0))
	finish()
}

// lookUp keeps the table in a register, a bit for each entry, so no code can make it read astray.
func lookUp() {
	p := declare("lookUpAVX2", "(flags, codes, table *byte, entries, rows int)", "flags", "codes", "table", "entries", "rows")
	packed, word := AllocLocal(32), GP64()
	XORQ(word, word)
	Label("pack")
	MOVL(flagBits(at(p[2], word, 8, 0)).As32(), packed.Idx(word, 1))
	ADDQ(U8(4), word)
	SUBQ(U8(32), p[3])
	JG(LabelRef("pack"))
	table, lowFive := load(packed), constant(31, 4)
	writeFlags(p[0], p[4], 4, zero(), func(row Register, offset int) VecVirtual {
		codes, words := load(at(p[1], row, 4, offset)), YMM()
		VPSRLD(U8(5), codes, words)
		VPERMD(table, words, words)
		VPANDN(lowFive, codes, codes)
		VPSLLVD(codes, words, words)
		VPSRAD(U8(31), words, words)
		return words
	})
}

func blend(name string, width int) {
	p := declare(name, "(dst, src, flags *byte, rows int)", "dst", "src", "flags", "rows")
	eachRows(p[3], 64/width, func(row Register) {
		for offset := 0; offset < 64/width; offset += 32 / width {
			mask, dst := YMM(), load(at(p[0], row, width, offset))
			if width == 4 {
				VPMOVZXBD(at(p[2], row, 1, offset), mask)
				VPSLLD(U8(31), mask, mask)
				VBLENDVPS(mask, at(p[1], row, width, offset), dst, dst)
			} else {
				VPMOVZXBQ(at(p[2], row, 1, offset), mask)
				VPSLLQ(U8(63), mask, mask)
				VBLENDVPD(mask, at(p[1], row, width, offset), dst, dst)
			}
			VMOVDQU(dst, at(p[0], row, width, offset))
		}
	})
	finish()
}

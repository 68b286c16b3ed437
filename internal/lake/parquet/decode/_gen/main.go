// This program writes the assembly of package decode. The portable functions in
// kernels.go say what each routine computes.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// counting holds the numbers 0 to 15.
var counting Mem

func main() {
	ConstraintExpr("amd64,!purego")
	counting = GLOBL("counting", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	unpack()
	fill()
	table := ranks()
	spread(table)
	rank(table)
	mark()
	selectCodes(1)
	selectCodes(4)
	places := GLOBL("places", RODATA|NOPTR)
	for set := range 256 {
		var packed uint64
		for bit := 7; bit >= 0; bit-- {
			if set>>bit&1 != 0 {
				packed = packed<<8 | uint64(bit)
			}
		}
		DATA(8*set, U64(packed))
	}
	selectNarrow("select256AVX2", places, false)
	selectNarrow("selectAVX2", places, true)
	Generate()
}

func declare(name, signature string) {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
}

func wide(name string) Register { return Load(Param(name), GP64()) }

func constant(value uint32) Register {
	r := GP32()
	MOVL(U32(value), r)
	return r
}

func eight(value Register) VecVirtual {
	v := YMM()
	VMOVD(value, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func sixteen(value Register) VecVirtual {
	v := ZMM()
	VPBROADCASTD(value, v)
	return v
}

// eachRows runs body for every so many rows, at least once.
func eachRows(rows Register, step int, body func(row Register)) {
	row := GP64()
	XORQ(row, row)
	Label("rows")
	body(row)
	ADDQ(U32(step), row)
	CMPQ(row, rows)
	JB(LabelRef("rows"))
	VZEROUPPER()
}

// unpack relies on eight values taking a whole number of bytes, so that one
// shuffle and one shift serve every eight. Each half of the vector loads its own bytes.
func unpack() {
	declare("unpackAVX2", "(dst *uint32, rows int, src *byte, firstBit, width int) uint32")
	dst, rows, src := wide("dst"), wide("rows").(GPVirtual), wide("src")
	firstBit, width := wide("firstBit").(GPVirtual), wide("width").(GPVirtual)
	upperAt := GP64()
	LEAQ(Mem{Base: firstBit, Index: width, Scale: 4}, upperAt)
	SHRQ(U8(3), upperAt)
	widths, shift, shuffle, upperStart, keep := eight(width.As32()), YMM(), YMM(), eight(upperAt.As32()), YMM()
	VPMULLW(counting, widths, shift)
	VPADDD(eight(firstBit.As32()), shift, shift)
	VPSRLD(U8(3), shift, shuffle)
	VPERM2I128(U8(0x08), upperStart, upperStart, upperStart)
	VPSUBD(upperStart, shuffle, shuffle)
	VPMULLD(eight(constant(0x01010101)), shuffle, shuffle)
	VPADDD(eight(constant(0x03020100)), shuffle, shuffle)
	VPAND(eight(constant(7)), shift, shift)
	one, largest, values := eight(constant(1)), YMM(), YMM()
	VPSLLVD(widths, one, keep)
	VPSUBD(one, keep, keep)
	VPXOR(largest, largest, largest)
	VPXOR(values, values, values)

	Label("rows")
	VPMAXUD(values, largest, largest)
	VMOVDQU(Mem{Base: src}, values.AsX())
	VINSERTI128(U8(1), Mem{Base: src, Index: upperAt, Scale: 1}, values, values)
	VPSHUFB(shuffle, values, values)
	VPSRLVD(shift, values, values)
	VPAND(keep, values, values)
	VMOVDQU(values, Mem{Base: dst})
	ADDQ(width, src)
	ADDQ(U8(32), dst)
	SUBQ(U8(8), rows)
	JG(LabelRef("rows"))

	Comment("Only some of the last eight count.")
	ADDQ(U8(8), rows)
	wanted, folded, result := eight(rows.As32()), XMM(), GP32()
	VPCMPGTD(counting, wanted, wanted)
	VPAND(wanted, values, values)
	VPMAXUD(values, largest, largest)
	VEXTRACTI128(U8(1), largest, folded)
	for _, swap := range []uint8{0x4e, 0xb1} {
		VPMAXUD(folded, largest.AsX(), largest.AsX())
		VPSHUFD(U8(swap), largest.AsX(), folded)
	}
	VPMAXUD(folded, largest.AsX(), folded)
	VMOVD(folded, result)
	Store(result, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func fill() {
	declare("fillAVX2", "(dst *uint32, rows int, value uint32)")
	dst, value := wide("dst"), eight(Load(Param("value"), GP32()))
	eachRows(wide("rows"), 16, func(row Register) {
		VMOVDQU(value, Mem{Base: dst, Index: row, Scale: 4})
		VMOVDQU(value, Mem{Base: dst, Index: row, Scale: 4, Disp: 32})
	})
	RET()
}

// ranks has, for each set of NULLs among eight rows, how many rows before each
// are not NULL. The top bit marks the NULLs themselves.
func ranks() Mem {
	table := GLOBL("ranks", RODATA|NOPTR)
	for nulls := range 256 {
		var packed, rank uint64
		for row := range 8 {
			null := uint64(nulls >> row & 1)
			packed |= (rank | null<<7) << (8 * row)
			rank += 1 - null
		}
		DATA(8*nulls, U64(packed))
	}
	return table
}

// eachRanked runs body for every eight rows, with their ranks, which are
// negative for NULLs, and the number that are not NULL.
func eachRanked(ranks Mem, body func(row Register, ranked VecVirtual, valid GPVirtual)) {
	nulls, table := wide("nulls"), GP64()
	LEAQ(ranks, table)
	eachRows(wide("rows"), 8, func(row Register) {
		flags, set, ranked := XMM(), GP64(), YMM()
		VMOVQ(Mem{Base: nulls, Index: row, Scale: 1}, flags)
		VPSLLQ(U8(7), flags, flags)
		VPMOVMSKB(flags, set.As32())
		VPMOVSXBD(Mem{Base: table, Index: set, Scale: 8}, ranked)
		XORL(U32(0xff), set.As32())
		POPCNTL(set.As32(), set.As32())
		body(row, ranked, set)
	})
	RET()
}

func spread(ranks Mem) {
	declare("spreadAVX2", "(dst, src *uint32, nulls *bool, rows int, filler uint32)")
	dst, src, filler := wide("dst"), wide("src"), eight(Load(Param("filler"), GP32()))
	eachRanked(ranks, func(row Register, ranked VecVirtual, valid GPVirtual) {
		values := YMM()
		VPERMD(Mem{Base: src}, ranked, values)
		VBLENDVPS(ranked, filler, values, values)
		VMOVDQU(values, Mem{Base: dst, Index: row, Scale: 4})
		LEAQ(Mem{Base: src, Index: valid, Scale: 4}, src)
	})
}

func rank(ranks Mem) {
	declare("rankAVX2", "(dst *uint32, nulls *bool, rows int, first uint32)")
	dst, first, low := wide("dst"), eight(Load(Param("first"), GP32())), eight(constant(7))
	eachRanked(ranks, func(row Register, ranked VecVirtual, valid GPVirtual) {
		VPAND(low, ranked, ranked)
		VPADDD(first, ranked, ranked)
		VMOVDQU(ranked, Mem{Base: dst, Index: row, Scale: 4})
		VPADDD(eight(valid.As32()), first, first)
	})
}

// mark reads whole sixteens of rows.
func mark() {
	declare("markAVX2", "(dst *bool, codes *uint32, rows int, code uint32)")
	dst, codes, code := wide("dst"), wide("codes"), eight(Load(Param("code"), GP32()))
	eachRows(wide("rows"), 16, func(row Register) {
		first, second := YMM(), YMM()
		VPCMPEQD(Mem{Base: codes, Index: row, Scale: 4}, code, first)
		VPCMPEQD(Mem{Base: codes, Index: row, Scale: 4, Disp: 32}, code, second)
		VPACKSSDW(second, first, first)
		VEXTRACTI128(U8(1), first, second.AsX())
		VPACKSSWB(second.AsX(), first.AsX(), first.AsX())
		VPSHUFD(U8(0xd8), first.AsX(), first.AsX()) // packing works within halves
		VPABSB(first.AsX(), first.AsX())
		VMOVDQU(first.AsX(), Mem{Base: dst, Index: row, Scale: 1})
	})
	RET()
}

// selectCodes keeps the passing bits in pairs of vectors, each for 1024 codes.
// It reads whole sixteens of rows.
func selectCodes(pairs int) {
	declare(fmt.Sprintf("select%dAVX512", 1024*pairs), "(selected, codes *uint32, rows int, passing *uint32) int")
	selected, codes, passing, count := wide("selected"), wide("codes"), wide("passing"), GP64()
	XORQ(count, count)
	tables := make([]VecVirtual, 2*pairs)
	for i := range tables {
		tables[i] = ZMM()
		VMOVDQU32(Mem{Base: passing, Disp: 64 * i}, tables[i])
	}
	numbers, step, one := ZMM(), sixteen(constant(16)), sixteen(constant(1))
	pairBits := []VecVirtual{sixteen(constant(1024)), sixteen(constant(2048))}
	VMOVDQU32(counting, numbers)
	eachRows(wide("rows"), 16, func(row Register) {
		code, passes, kept, found := ZMM(), K(), ZMM(), GP64()
		VMOVDQU32(Mem{Base: codes, Index: row, Scale: 4}, code)
		words := make([]VecVirtual, pairs)
		for i := range words {
			words[i] = ZMM()
			VPSRLD(U8(5), code, words[i])
			VPERMI2D(tables[2*i+1], tables[2*i], words[i])
		}
		for level := 0; len(words) > 1; level++ {
			odd := K()
			VPTESTMD(pairBits[level], code, odd)
			for i := range len(words) / 2 {
				VMOVDQA32(words[2*i+1], odd, words[2*i])
				words[i] = words[2*i]
			}
			words = words[:len(words)/2]
		}
		VPROLVD(code, one, code)
		VPTESTMD(code, words[0], passes)
		VMOVDQA32(numbers, kept)
		VPCOMPRESSD(numbers, passes, kept)
		VMOVDQU32(kept, Mem{Base: selected, Index: count, Scale: 4})
		KMOVW(passes, found.As32())
		POPCNTL(found.As32(), found.As32())
		ADDQ(found, count)
		VPADDD(step, numbers, numbers)
	})
	Store(count, ReturnIndex(0))
	RET()
}

// selectNarrow keeps the bits of 256 codes in a vector, or gathers them. Places has those of each byte's bits.
func selectNarrow(name string, places Mem, gathers bool) {
	declare(name, "(selected, codes *uint32, rows int, passing *uint32) int")
	selected, codes, passing, count, table := wide("selected"), wide("codes"), wide("passing"), GP64(), GP64()
	XORQ(count, count)
	LEAQ(places, table)
	bits, first, step, low := YMM(), eight(constant(0)), eight(constant(8)), eight(constant(31))
	VMOVDQU(Mem{Base: passing}, bits)
	eachRows(wide("rows"), 8, func(row Register) {
		code, index, word, found := YMM(), YMM(), YMM(), GP64()
		VMOVDQU(Mem{Base: codes, Index: row, Scale: 4}, code)
		if VPSRLD(U8(5), code, index); gathers {
			every := YMM()
			VPCMPEQD(code, code, every)
			VMOVDQA(code, word) // so as not to wait for the last gather
			VPGATHERDD(every, Mem{Base: passing, Index: index, Scale: 4}, word)
			VPOR(index, every, every) // so that the three have registers of their own
		} else {
			VPERMD(bits, index, word)
		}
		VPANDN(low, code, code)
		VPSLLVD(code, word, word)
		VMOVMSKPS(word, found.As32())
		VPMOVZXBD(Mem{Base: table, Index: found, Scale: 8}, word)
		VPADDD(first, word, word)
		VMOVDQU(word, Mem{Base: selected, Index: count, Scale: 4})
		POPCNTL(found.As32(), found.As32())
		ADDQ(found, count)
		VPADDD(step, first, first)
	})
	Store(count, ReturnIndex(0))
	RET()
}

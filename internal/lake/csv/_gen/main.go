// Command _gen writes the AVX2 twin of indexPortably.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The layout of cursor.
const (
	marksField, breaksField, quotedField, wideField = 0, 8, 16, 24
	separatorField, quoteField                      = 32, 33
)

func main() {
	ConstraintExpr("!purego")
	TEXT("indexAVX2", NOSPLIT, "func(c *byte, chunk *byte, size int, marks, breaks *uint32)")
	cursor := Mem{Base: Load(Param("c"), GP64())}
	chunk, size := Load(Param("chunk"), GP64()), Load(Param("size"), GP64())
	marks, breaks := Load(Param("marks"), GP64()), Load(Param("breaks"), GP64())

	separator, quote, quoted, wide := YMM(), YMM(), YMM(), YMM()
	VPBROADCASTB(cursor.Offset(separatorField), separator)
	VPBROADCASTB(cursor.Offset(quoteField), quote)
	VPXOR(quoted, quoted, quoted)
	VPXOR(wide, wide, wide)
	lineBreaks := YMM()
	VBROADCASTI128(breakTable(), lineBreaks)
	place, markCount, breakCount := GP64(), GP64(), GP64()
	XORQ(place, place)
	XORQ(markCount, markCount)
	XORQ(breakCount, breakCount)

	Label("block")
	var isMark, isBreak [2]GPVirtual
	for half := range 2 {
		bytes, found, other := YMM(), YMM(), YMM()
		isMark[half], isBreak[half] = GP64(), GP64()
		VMOVDQU(Mem{Base: chunk, Index: place, Scale: 1, Disp: 32 * half}, bytes)
		VPSHUFB(bytes, lineBreaks, found)
		VPCMPEQB(bytes, found, found)
		VPMOVMSKB(found, isBreak[half].As32())
		VPCMPEQB(bytes, separator, other)
		VPOR(other, found, found)
		VPMOVMSKB(found, isMark[half].As32())
		VPCMPEQB(bytes, quote, other)
		VPOR(other, quoted, quoted)
		VPOR(bytes, wide, wide)
	}
	for _, halves := range [][2]GPVirtual{isMark, isBreak} {
		SHLQ(Imm(32), halves[1])
		ORQ(halves[1], halves[0])
	}

	Comment("A break's place in marks is the number of marks before it.")
	list("breaks", isBreak[0], breaks, breakCount, 1, 2, func(entry GPVirtual) {
		BLSMSKQ(isBreak[0], entry)
		ANDQ(isMark[0], entry)
		POPCNTQ(entry, entry)
		LEAQ(Mem{Base: markCount, Index: entry, Scale: 1, Disp: -1}, entry)
	})
	list("marks", isMark[0], marks, markCount, 8, 4, func(entry GPVirtual) {
		TZCNTQ(isMark[0], entry)
		ADDQ(place, entry)
	})
	ADDQ(Imm(64), place)
	CMPQ(place, size)
	JB(LabelRef("block"))

	MOVQ(markCount, cursor.Offset(marksField))
	MOVQ(breakCount, cursor.Offset(breaksField))
	any := GP64()
	VPMOVMSKB(quoted, any.As32())
	MOVQ(any, cursor.Offset(quotedField))
	VPMOVMSKB(wide, any.As32())
	MOVQ(any, cursor.Offset(wideField))
	VZEROUPPER()
	RET()
	Generate()
}

// list adds an entry to out for each of the bits. It writes a first group, and
// then further ones, without asking how many count, so that branches are few.
func list(name string, bits GPVirtual, out Register, count GPVirtual, first, further int, lowest func(entry GPVirtual)) {
	next, found := GP64(), GP64()
	LEAQ(Mem{Base: out, Index: count, Scale: 4}, next)
	POPCNTQ(bits, found)
	ADDQ(found, count)
	write := func(at, n int) {
		for i := range n {
			entry := GP64()
			lowest(entry)
			MOVL(entry.As32(), Mem{Base: next, Disp: 4 * (at + i)})
			BLSRQ(bits, bits)
		}
	}
	write(0, first)
	JZ(LabelRef(name + "Listed"))
	Label(name + "Left")
	write(first, further)
	LEAQ(Mem{Base: next, Disp: 4 * further}, next)
	JNZ(LabelRef(name + "Left"))
	Label(name + "Listed")
}

// breakTable maps the low half of a byte to the line break that has it, and
// otherwise to a byte that does not.
func breakTable() Mem {
	table := GLOBL("lineBreaks", RODATA|NOPTR)
	DATA(0, U64(0x0000000000000001))
	DATA(8, U64('\r'<<40|'\n'<<16))
	return table
}

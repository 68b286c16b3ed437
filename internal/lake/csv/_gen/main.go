// Command _gen writes the AVX2 and AVX-512 twins of indexPortably.
package main

import (
	"sync"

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
	writeAVX2()
	writeAVX512()
	Generate()
}

// kernel is the registers that both versions have.
type kernel struct {
	cursor                       Mem
	chunk, size, marks, breaks   Register
	place, markCount, breakCount GPVirtual
}

func begin(name string) kernel {
	TEXT(name, NOSPLIT, "func(c *byte, chunk *byte, size int, marks, breaks *uint32)")
	k := kernel{
		cursor: Mem{Base: Load(Param("c"), GP64())},
		chunk:  Load(Param("chunk"), GP64()), size: Load(Param("size"), GP64()),
		marks: Load(Param("marks"), GP64()), breaks: Load(Param("breaks"), GP64()),
		place: GP64(), markCount: GP64(), breakCount: GP64(),
	}
	for _, count := range []GPVirtual{k.place, k.markCount, k.breakCount} {
		XORQ(count, count)
	}
	return k
}

func (k kernel) listBreaks(isBreak, isMark GPVirtual) {
	Comment("A break's place in marks is the number of marks before it.")
	list("breaks", isBreak, k.breaks, k.breakCount, 1, 2, func(entry GPVirtual) {
		BLSMSKQ(isBreak, entry)
		ANDQ(isMark, entry)
		POPCNTQ(entry, entry)
		LEAQ(Mem{Base: k.markCount, Index: entry, Scale: 1, Disp: -1}, entry)
	})
}

func (k kernel) nextBlock() {
	ADDQ(Imm(64), k.place)
	CMPQ(k.place, k.size)
	JB(LabelRef("block"))
	MOVQ(k.markCount, k.cursor.Offset(marksField))
	MOVQ(k.breakCount, k.cursor.Offset(breaksField))
}

func writeAVX2() {
	k := begin("indexAVX2")
	separator, quote, quoted, wide, lineBreaks := YMM(), YMM(), YMM(), YMM(), YMM()
	VPBROADCASTB(k.cursor.Offset(separatorField), separator)
	VPBROADCASTB(k.cursor.Offset(quoteField), quote)
	VPXOR(quoted, quoted, quoted)
	VPXOR(wide, wide, wide)
	VBROADCASTI128(breakTable(), lineBreaks)

	Label("block")
	var isMark, isBreak [2]GPVirtual
	for half := range 2 {
		bytes, found, other := YMM(), YMM(), YMM()
		isMark[half], isBreak[half] = GP64(), GP64()
		VMOVDQU(Mem{Base: k.chunk, Index: k.place, Scale: 1, Disp: 32 * half}, bytes)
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
	k.listBreaks(isBreak[0], isMark[0])
	list("marks", isMark[0], k.marks, k.markCount, 8, 4, func(entry GPVirtual) {
		TZCNTQ(isMark[0], entry)
		ADDQ(k.place, entry)
	})
	k.nextBlock()

	found := GP64()
	VPMOVMSKB(quoted, found.As32())
	MOVQ(found, k.cursor.Offset(quotedField))
	VPMOVMSKB(wide, found.As32())
	MOVQ(found, k.cursor.Offset(wideField))
	VZEROUPPER()
	RET()
}

// writeAVX512 lists sixteen marks at once, by compressing the numbers of their lanes.
func writeAVX512() {
	k := begin("indexAVX512")
	separator, quote, wide, lineBreaks, lanes, quoted := ZMM(), ZMM(), ZMM(), ZMM(), ZMM(), K()
	VPBROADCASTB(k.cursor.Offset(separatorField), separator)
	VPBROADCASTB(k.cursor.Offset(quoteField), quote)
	KXORQ(quoted, quoted, quoted)
	VPXORQ(wide, wide, wide)
	VBROADCASTI32X4(breakTable(), lineBreaks)
	VMOVDQU8(laneTable(), lanes)

	Label("block")
	bytes, listed, entries, place := ZMM(), ZMM(), ZMM(), ZMM()
	breakLanes, markLanes, quoteLanes, isBreak, isMark := K(), K(), K(), GP64(), GP64()
	VMOVDQU8(Mem{Base: k.chunk, Index: k.place, Scale: 1}, bytes)
	VPSHUFB(bytes, lineBreaks, listed)
	VPCMPEQB(bytes, listed, breakLanes)
	VPCMPEQB(bytes, separator, markLanes)
	VPCMPEQB(bytes, quote, quoteLanes)
	KORQ(breakLanes, markLanes, markLanes)
	KORQ(quoteLanes, quoted, quoted)
	VPORQ(bytes, wide, wide)
	KMOVQ(breakLanes, isBreak)
	KMOVQ(markLanes, isMark)
	VPCOMPRESSB(lanes, markLanes, bytes)
	VPBROADCASTD(k.place.As32(), place)
	k.listBreaks(isBreak, isMark)

	next := GP64()
	LEAQ(Mem{Base: k.marks, Index: k.markCount, Scale: 4}, next)
	POPCNTQ(isMark, isMark)
	ADDQ(isMark, k.markCount)
	Label("marksLeft")
	VPMOVZXBD(bytes.AsX(), entries)
	VPADDD(place, entries, entries)
	VMOVDQU32(entries, Mem{Base: next})
	VALIGND(Imm(4), bytes, bytes, bytes)
	ADDQ(Imm(64), next)
	SUBQ(Imm(16), isMark)
	JG(LabelRef("marksLeft"))
	k.nextBlock()

	KMOVQ(quoted, k.cursor.Offset(quotedField))
	VPMOVB2M(wide, quoted)
	KMOVQ(quoted, k.cursor.Offset(wideField))
	VZEROUPPER()
	RET()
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
var breakTable = sync.OnceValue(func() Mem {
	table := GLOBL("lineBreaks", RODATA|NOPTR)
	DATA(0, U64(0x0000000000000001))
	DATA(8, U64('\r'<<40|'\n'<<16))
	return table
})

func laneTable() Mem {
	table := GLOBL("lanes", RODATA|NOPTR)
	for word := range 8 {
		DATA(8*word, U64(0x0706050403020100+0x0808080808080808*word))
	}
	return table
}

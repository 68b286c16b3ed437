// This program writes the assembly of package snappy.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	planWindows()
	planNarrow()
	for _, width := range []int{16, 32, 64} {
		for lanes := 1; lanes <= 4; lanes++ {
			move(lanes, width)
		}
	}
	Generate()
}

// table declares 64 constant bytes.
func table(name string, at func(i int) byte) Mem {
	mem := GLOBL(name, RODATA|NOPTR)
	for word := 0; word < 64; word += 8 {
		var value uint64
		for i := range 8 {
			value |= uint64(at(word+i)) << (8 * i)
		}
		DATA(word, U64(value))
	}
	return mem
}

// fresh runs an instruction into a new vector.
func fresh(instruction func(...Op), operands ...Op) VecVirtual {
	v := ZMM()
	instruction(append(operands, v)...)
	return v
}

func mask(instruction func(...Op), operands ...Op) OpmaskVirtual {
	k := K()
	instruction(append(operands, k)...)
	return k
}

func words(value uint16) VecVirtual {
	r := GP32()
	MOVL(U32(value), r)
	return fresh(VPBROADCASTW, r)
}

func bytes(value uint16) VecVirtual { return words(value * 0x0101) }

const planSignature = "func(src *byte, windows int, from *int32, to *uint16, literals int32, out, room, longest uint32) (moves, consumed int, end uint16)"

func planWindows() {
	identityTable := table("identity", func(i int) byte { return byte(i) })
	lastWordTable := table("lastWordOfQuad", func(i int) byte { return byte(i&8 | 6 | i&1) })
	// Mask b has the 16-bit lanes whose number has bit b.
	laneMasks := table("laneMasks", func(i int) (bits byte) {
		for bit := range 8 {
			bits |= byte((i%8*8+bit)/2>>(i/8)&1) << bit
		}
		return bits
	})

	TEXT("planWindows", NOSPLIT, planSignature)
	Pragma("noescape")
	Doc("planWindows plans the tags that begin in so many windows of 64 bytes, until one",
		"needs more than a single move. Literals is where src lies, seen from the block.")
	src, windows := Load(Param("src"), GP64()), Load(Param("windows"), GP64())
	from, to := Load(Param("from"), GP64()), Load(Param("to"), GP64())
	literals := fresh(VPBROADCASTD, Load(Param("literals"), GP32()))
	out := fresh(VPBROADCASTW, Load(Param("out"), GP32()))
	room := fresh(VPBROADCASTW, Load(Param("room"), GP32()))
	longest := fresh(VPBROADCASTW, Load(Param("longest"), GP32()))
	longestLiteral := fresh(VPMINUW, words(60), longest)
	identity, lastWord := fresh(VMOVDQU64, identityTable), fresh(VMOVDQU64, lastWordTable)
	byte1, byte3, byte63, byte64 := bytes(1), bytes(3), bytes(63), bytes(64)
	beyond := fresh(VPADDB, byte64, identity)
	word1, word3, word7, word31, lowByte, operands := words(1), words(3), words(7), words(31), words(0xff), words(0x0201)
	zero, entry, windowSize := words(0), words(0), fresh(VPMOVZXBD, byte64.AsX())
	spill := AllocLocal(64)
	moves, consumed := GP64(), GP64()
	XORQ(moves, moves)
	XORQ(consumed, consumed)
	SHLQ(U8(6), windows)

	Label("window")
	Comment("For every byte, where the next tag would be if this one were a tag.")
	data := fresh(VMOVDQU64, Mem{Base: src, Index: consumed, Scale: 1})
	size := fresh(VPANDD, byte3, data)
	literalSize := fresh(VPANDD, byte63, fresh(VPSRLW, U8(2), data))
	VPADDB(byte1, literalSize, mask(VPTESTNMB, byte3, data), size)
	jump := fresh(VPADDB, size, fresh(VPADDB, byte1, identity))

	Comment("Doubling the jumps takes lane k to the k-th tag. Places past the window stay put.")
	place := fresh(VMOVDQA64, entry)
	for bit := range 5 {
		lanes := K()
		KMOVQ(laneMasks.Offset(8*bit), lanes)
		VPERMI2B(beyond, jump, lanes, place)
		twice := fresh(VMOVDQA64, jump)
		VPERMI2B(beyond, jump, twice)
		jump = twice
	}
	VPERMI2B(beyond, jump, entry)
	VPSUBB(byte64, entry, entry)

	Comment("Take the tags apart.")
	tag := fresh(VPANDD, lowByte, fresh(VPERMB, data, place))
	offset := fresh(VPADDB, operands, place)
	VPERMI2B(Mem{Base: src, Index: consumed, Scale: 1, Disp: 64}, data, offset)
	inWindow := mask(VPTESTNMW, byte64, place)
	VPANDD(lowByte, place, place)
	kind := fresh(VPANDD, word3, tag)
	isLiteral, isShort := mask(VPTESTNMW, word3, tag), mask(VPCMPEQW, word1, kind)
	length := fresh(VPSRLW, U8(2), tag)
	VPADDW(word3, fresh(VPANDD, word7, length), isShort, length)
	VPADDW_Z(word1, length, inWindow, length)
	VPADDW(fresh(VPSLLW, U8(8), fresh(VPSRLW, U8(5), tag)), fresh(VPANDD, lowByte, offset), isShort, offset)

	Comment("Sum the lengths within each four lanes, and then across them.")
	sum := fresh(VPADDW, length, fresh(VPSLLQ, U8(16), length))
	VPADDW(fresh(VPSLLQ, U8(32), sum), sum, sum)
	carry := fresh(VALIGNQ, U8(7), zero, fresh(VPSHUFB, lastWord, sum))
	for _, quads := range []uint8{1, 2, 4} {
		VPADDW(fresh(VALIGNQ, U8(8-quads), zero, carry), carry, carry)
	}
	VPADDW(carry, sum, sum)
	target := fresh(VPADDW, sum, fresh(VPSUBW, length, out))
	VMOVDQU64(target, Mem{Base: to, Index: moves, Scale: 2})

	source := fresh(VPSUBW, offset, target)
	VPADDW(word1, place, isLiteral, source)
	upper, upperLiterals := YMM(), K()
	VEXTRACTI64X4(U8(1), source, upper)
	KSHIFTRD(U8(16), isLiteral, upperLiterals)
	for half, part := range []struct{ source, isLiteral Op }{{source.AsY(), isLiteral}, {upper, upperLiterals}} {
		wide := fresh(VPMOVZXWD, part.source)
		VPADDD(literals, wide, part.isLiteral, wide)
		VMOVDQU64(wide, Mem{Base: from, Index: moves, Scale: 4, Disp: 64 * half})
	}

	Comment("A lane is not zero if its copy overlaps itself, starts before the block or has a",
		"four-byte offset, or if its tag is too long for a move or for the block.")
	trouble := fresh(VPSUBUSW, offset, length)
	VPTERNLOGD(U8(0xfe), fresh(VPSUBUSW, target, offset), fresh(VPSUBUSW, longest, length), trouble)
	VPTERNLOGD(U8(0xf8), kind, fresh(VPSRLW, U8(1), kind), trouble)
	VPSUBUSW(longestLiteral, length, isLiteral, trouble)
	VPORD(fresh(VPSUBUSW, room, sum), trouble, trouble)
	troubled, count := GP64(), GP64()
	KMOVD(mask(VPTESTMW, trouble, trouble, inWindow), troubled.As32())
	TESTL(troubled.As32(), troubled.As32())
	JNZ(LabelRef("stop"))

	KMOVD(inWindow, count.As32())
	POPCNTL(count.As32(), count.As32())
	ADDQ(count, moves)
	total := fresh(VPERMW, sum, word31)
	VPADDW(total, out, out)
	VPSUBW(total, room, room)
	VPADDD(windowSize, literals, literals)
	ADDQ(U8(64), consumed)
	CMPQ(consumed, windows)
	JB(LabelRef("window"))

	within, end := GP64(), GP64()
	VMOVD(entry.AsX(), within.As32())
	VMOVD(out.AsX(), end.As32())
	JMP(LabelRef("done"))

	Label("stop")
	TZCNTL(troubled.As32(), troubled.As32())
	ADDQ(troubled, moves)
	VMOVDQU64(place, spill)
	MOVWLZX(spill.Idx(troubled, 2), within.As32())
	MOVWLZX(Mem{Base: to, Index: moves, Scale: 2}, end.As32())

	Label("done")
	MOVBQZX(within.As8(), within)
	ADDQ(within, consumed)
	Store(moves, Return("moves"))
	Store(consumed, Return("consumed"))
	Store(end.As16(), Return("end"))
	VZEROUPPER()
	RET()
}

// move makes count moves in each of so many lanes, taking them in turn.
func move(lanes, width int) {
	TEXT(fmt.Sprintf("move%dx%d", lanes, width), NOSPLIT, "func(lanes *[4][3]uintptr, count int)")
	Pragma("noescape")
	state, count := Load(Param("lanes"), GP64()), Load(Param("count"), GP64())
	var block, from, to [4]GPVirtual
	for i := range lanes {
		block[i], from[i], to[i] = GP64(), GP64(), GP64()
		MOVQ(Mem{Base: state, Disp: 24 * i}, block[i])
		MOVQ(Mem{Base: state, Disp: 24*i + 8}, from[i])
		MOVQ(Mem{Base: state, Disp: 24*i + 16}, to[i])
		LEAQ(Mem{Base: from[i], Index: count, Scale: 4}, from[i])
		LEAQ(Mem{Base: to[i], Index: count, Scale: 2}, to[i])
	}
	NEGQ(count)
	Label("moves")
	for i := range lanes {
		at, pieces := GP64(), map[int][]VecVirtual{16: {XMM()}, 32: {YMM()}, 64: {YMM(), YMM()}}[width]
		MOVLQSX(Mem{Base: from[i], Index: count, Scale: 4}, at)
		for n, v := range pieces {
			VMOVDQU(Mem{Base: block[i], Index: at, Scale: 1, Disp: 32 * n}, v)
		}
		MOVWQZX(Mem{Base: to[i], Index: count, Scale: 2}, at)
		for n, v := range pieces {
			VMOVDQU(v, Mem{Base: block[i], Index: at, Scale: 1, Disp: 32 * n})
		}
	}
	INCQ(count)
	JNZ(LabelRef("moves"))
	VZEROUPPER()
	RET()
}

// Command _gen writes the AVX2 matcher of records against a template.
package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The layouts of step and token.
const (
	stepMask, stepSize, stepSlot, stepBytes = 32, 36, 40, 48
	tokenSize                               = 8
)

func main() {
	ConstraintExpr("!purego")
	TEXT("matchAVX2", NOSPLIT, "func(steps *byte, count int, p, end uintptr, row *byte, stride uint64, most int) (rows int, next uintptr)")
	quotes, backslashes, spaces := broadcast('"'), broadcast('\\'), broadcast(' ')
	digitShift, lastDigit := broadcast(0x80-'0'), broadcast(0x80+9)
	stepsEnd, line, row := Load(Param("count"), GP64()), Load(Param("p"), GP64()), Load(Param("row"), GP64())
	IMUL3Q(Imm(stepBytes), stepsEnd, stepsEnd)
	ADDQ(Load(Param("steps"), GP64()), stepsEnd)
	rows, p, step, start, slot := GP64(), GP64(), GP64(), GP64(), GP64()
	bytes, found, other := YMM(), YMM(), YMM()
	mask, first := GP64(), GP64()
	XORQ(rows, rows)

	Label("record")
	MOVQ(line, p)
	Load(Param("steps"), step)
	MOVQ(line, Mem{Base: row})

	Label("step")
	VMOVDQU(Mem{Base: p}, bytes)
	VPCMPEQB(Mem{Base: step}, bytes, found)
	VPMOVMSKB(found, mask.As32())
	ANDNL(Mem{Base: step, Disp: stepMask}, mask.As32(), mask.As32())
	JNZ(LabelRef("done"))
	MOVL(Mem{Base: step, Disp: stepSize}, mask.As32())
	ADDQ(mask, p)
	MOVQ(Mem{Base: step, Disp: stepSlot}, slot)
	ADDQ(Imm(stepBytes), step)
	TESTQ(slot, slot)
	JZ(LabelRef("textOnly"))
	MOVQ(p, start)
	MOVBLZX(Mem{Base: p}, first.As32())
	CMPL(first.As32(), Imm('"'))
	JNE(LabelRef("unquoted"))

	Comment("A signed comparison stops at control characters and at bytes outside ASCII alike.")
	Label("string")
	VMOVDQU(Mem{Base: p, Disp: 1}, bytes)
	VPCMPEQB(bytes, quotes, found)
	VPCMPEQB(bytes, backslashes, other)
	VPCMPGTB(bytes, spaces, bytes)
	VPOR(other, found, found)
	VPOR(bytes, found, found)
	VPMOVMSKB(found, mask.As32())
	TZCNTL(mask.As32(), mask.As32())
	JCS(LabelRef("longString"))
	LEAQ(Mem{Base: p, Index: mask, Scale: 1, Disp: 2}, p)
	CMPB(Mem{Base: p, Disp: -1}, Imm('"'))
	JNE(LabelRef("done"))

	Label("value")
	MOVQ(p, mask)
	SUBQ(start, mask)
	MOVQ(start, Mem{Base: row, Index: slot, Scale: 1})
	MOVQ(mask, Mem{Base: row, Index: slot, Scale: 1, Disp: tokenSize})
	JMP(LabelRef("step"))

	Label("longString")
	ADDQ(Imm(32), p)
	JMP(LabelRef("string"))

	Label("unquoted")
	CMPL(first.As32(), Imm('9'))
	JA(LabelRef("word"))
	Comment("A number that fills the register, or has an exponent, fails the next step.")
	sign, size := GP64(), GP64()
	XORL(sign.As32(), sign.As32())
	CMPL(first.As32(), Imm('-'))
	SETEQ(sign.As8())
	VPADDB(Mem{Base: p}, digitShift, bytes)
	VPCMPGTB(lastDigit, bytes, found)
	VPMOVMSKB(found, mask.As32())
	XORL(sign.As32(), mask.As32())
	TZCNTL(mask.As32(), size.As32())
	ADDQ(size, p)
	SUBL(sign.As32(), size.As32())
	JZ(LabelRef("done"))
	Comment("Only a zero alone may lead.")
	CMPB(Mem{Base: start, Index: sign, Scale: 1}, Imm('0'))
	SETEQ(sign.As8())
	DECL(size.As32())
	IMULL(sign.As32(), size.As32())
	TESTL(size.As32(), size.As32())
	JNZ(LabelRef("done"))
	CMPB(Mem{Base: p}, Imm('.'))
	JNE(LabelRef("value"))
	LEAQ(Mem{Base: p, Disp: 1}, size)
	BLSRL(mask.As32(), mask.As32())
	TZCNTL(mask.As32(), mask.As32())
	LEAQ(Mem{Base: start, Index: mask, Scale: 1}, p)
	CMPQ(p, size)
	JA(LabelRef("value"))
	JMP(LabelRef("done"))

	Label("word")
	MOVL(Mem{Base: p}, first.As32())
	ADDQ(Imm(4), p)
	for _, word := range []string{"null", "true"} {
		CMPL(first.As32(), letters(word))
		JEQ(LabelRef("value"))
	}
	CMPL(first.As32(), letters("fals"))
	JNE(LabelRef("done"))
	CMPB(Mem{Base: p}, Imm('e'))
	LEAQ(Mem{Base: p, Disp: 1}, p)
	JEQ(LabelRef("value"))
	JMP(LabelRef("done"))

	Label("textOnly")
	CMPQ(step, stepsEnd)
	JB(LabelRef("step"))
	MOVQ(p, line)
	INCQ(rows)
	ADDQ(Load(Param("stride"), mask), row)
	CMPQ(rows, Load(Param("most"), mask))
	JAE(LabelRef("done"))
	CMPQ(line, Load(Param("end"), mask))
	JB(LabelRef("record"))

	Label("done")
	Store(rows, Return("rows"))
	Store(line, Return("next"))
	VZEROUPPER()
	RET()
	Generate()
}

func broadcast(c byte) VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVL(U32(c), scalar)
	VMOVD(scalar, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)
	return vector
}

func letters(word string) U32 { return U32(binary.LittleEndian.Uint32([]byte(word))) }

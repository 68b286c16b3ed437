// This program writes the assembly of package simd. Its portable functions say
// what each routine computes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	flagRoutines()
	comparisonRoutines()
	arithmeticRoutines()
	index()
	Generate()
}

// declare starts a routine and loads the parameters that are named.
func declare(name, signature string, parameters ...string) []Register {
	TEXT(name, NOSPLIT, "func"+signature)
	Pragma("noescape")
	registers := make([]Register, len(parameters))
	for i, parameter := range parameters {
		registers[i] = Load(Param(parameter), GP64())
	}
	return registers
}

// eachRows runs body for every so many rows, of which there is at least one set.
func eachRows(rows Register, step int, body func(row Register)) {
	row := GP64()
	XORQ(row, row)
	Label("rows")
	body(row)
	ADDQ(U32(step), row)
	CMPQ(row, rows)
	JB(LabelRef("rows"))
}

// at addresses the value, of width bytes, that comes offset rows after row.
func at(base, row Register, width, offset int) Mem {
	return Mem{Base: base, Index: row, Scale: uint8(width), Disp: offset * width}
}

func load(from Mem) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

// spread fills a vector with the low width bytes of a register.
func spread(from Register, width int) VecVirtual {
	low, v := XMM(), YMM()
	VMOVQ(from, low)
	map[int]func(...Op){1: VPBROADCASTB, 4: VPBROADCASTD, 8: VPBROADCASTQ}[width](low, v)
	return v
}

func constant(value uint64, width int) VecVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return spread(r, width)
}

func zero() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func finish() {
	VZEROUPPER()
	RET()
}

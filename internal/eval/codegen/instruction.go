// Package codegen compiles fixed-width expressions into one loop of AVX2 machine code.
//
// The loop works on four rows at a time, with every value in a 64-bit lane. It
// never raises an error and never wraps around. Where a row would fail, or a
// value outgrows its lane, it only reports that, and the evaluator computes the
// batch instead. So the evaluator alone defines what expressions mean.
package codegen

// operation is an AVX instruction on 256-bit registers.
type operation struct {
	name string
	// prefix, table and opcode are VEX's pp, mmmmm and the byte after them.
	prefix, table, opcode byte
	wide                  bool // VEX.W
	immediate             bool
	commutes              bool
}

const (
	prefix66, prefixF3            = 1, 2
	table0F, table0F38, table0F3A = 1, 2, 3
)

func packed(name string, table, opcode byte) *operation {
	return &operation{name: name, prefix: prefix66, table: table, opcode: opcode, immediate: table == table0F3A}
}

func (o *operation) commuting() *operation { o.commutes = true; return o }
func (o *operation) onQuads() *operation   { o.wide = true; return o }

var (
	move   = &operation{name: "vmovdqu", prefix: prefixF3, table: table0F, opcode: 0x6F}
	moveTo = &operation{name: "vmovdqu", prefix: prefixF3, table: table0F, opcode: 0x7F}

	widenFlags = packed("vpmovzxbq", table0F38, 0x32)
	widen8     = packed("vpmovsxbq", table0F38, 0x22)
	widen16    = packed("vpmovsxwq", table0F38, 0x24)
	widen32    = packed("vpmovsxdq", table0F38, 0x25)
	signsOf    = packed("vmovmskpd", table0F, 0x50)

	and        = packed("vpand", table0F, 0xDB).commuting()
	notAnd     = packed("vpandn", table0F, 0xDF)
	or         = packed("vpor", table0F, 0xEB).commuting()
	xor        = packed("vpxor", table0F, 0xEF).commuting()
	blend      = packed("vblendvpd", table0F3A, 0x4B)
	shiftLeft  = packed("vpsllvq", table0F38, 0x47).onQuads()
	shiftRight = packed("vpsrlvq", table0F38, 0x45).onQuads()

	add              = packed("vpaddq", table0F, 0xD4).commuting()
	subtract         = packed("vpsubq", table0F, 0xFB)
	multiplySigned   = packed("vpmuldq", table0F38, 0x28).commuting()
	multiplyUnsigned = packed("vpmuludq", table0F, 0xF4).commuting()
	equal            = packed("vpcmpeqq", table0F38, 0x29).commuting()
	greater          = packed("vpcmpgtq", table0F38, 0x37)

	addFloat      = packed("vaddpd", table0F, 0x58)
	multiplyFloat = packed("vmulpd", table0F, 0x59)
	subtractFloat = packed("vsubpd", table0F, 0x5C)
	divideFloat   = packed("vdivpd", table0F, 0x5E)
	roundFloat    = packed("vroundpd", table0F3A, 0x09)
	compareFloat  = &operation{name: "vcmppd", prefix: prefix66, table: table0F, opcode: 0xC2, immediate: true}

	permuteQuads   = packed("vpermq", table0F3A, 0x00).onQuads()
	permuteDoubles = packed("vpermd", table0F38, 0x36)
	interleaveLow  = packed("vpunpcklqdq", table0F, 0x6C)
	interleaveHigh = packed("vpunpckhqdq", table0F, 0x6D)
)

// The immediates of compareFloat, roundFloat and permuteQuads.
const (
	isEqual, isUnordered, isOrdered, isLessOrUnordered = 0x00, 0x03, 0x07, 0x09
	towardsZero                                        = 0x0B
	swapMiddle                                         = 0xD8
)

// register names the result of an instruction. Zero is none, which as a mask means no lane.
type register int32

type role uint8

// An instruction without a role computes a register from others.
const (
	// holds is a constant, which is in the frame until it is needed.
	holds role = iota + 1
	loads
	// stores writes x whole or, if its stride is 4, its lower half. With a stride of 1 it writes a flag for each lane.
	stores
	// checks fails the batch if a lane of x is negative.
	checks
)

// instruction is one step of the loop, before registers are chosen. Equal ones are made once.
type instruction struct {
	role      role
	operation *operation
	// y is the operand that may be in memory, and so the only one of a unary operation.
	x, y, mask register
	immediate  byte
	constant   [4]uint64
	place
}

// place is where the current rows are in one of the loop's buffers.
type place struct{ buffer, stride, offset int }

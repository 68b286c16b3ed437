package codegen

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// The loop is called with its frame in RDI and its number of rows in RSI. RCX is
// the current row, RDX twice that, and RAX is scratch. The frame has 32-byte
// slots for constants and spilled values, and before them a word for each buffer.
const (
	rax, rcx, rdx, rdi = 0, 1, 2, 7

	lanes = 4
	// The vector registers that are not handed out: the doubts so far, and each lane's row less the number of rows.
	doubts, overrun = 14, 15
	noRegister      = -1
)

// operand is a register or, if base is set, memory.
type operand struct {
	register     int
	inMemory     bool
	base, index  int
	scale        int
	displacement int
}

func (o operand) String() string {
	names := map[int]string{rax: "rax", rcx: "rcx", rdx: "rdx", rdi: "rdi"}
	switch {
	case !o.inMemory:
		return fmt.Sprint("ymm", o.register)
	case o.scale == 0:
		return fmt.Sprintf("[%s+%d]", names[o.base], o.displacement)
	}
	return fmt.Sprintf("[%s+%s*%d+%d]", names[o.base], names[o.index], o.scale, o.displacement)
}

func inFrame(word int) operand { return operand{inMemory: true, base: rdi, displacement: 8 * word} }

// assembler chooses registers in one pass, and evicts the value that is needed latest.
type assembler struct {
	code    []instruction
	uses    [][]int // for each value, the instructions that are still to read it
	holders [doubts]register
	slots   map[register]operand

	text    []byte
	frame   []uint64
	listing *strings.Builder // nil unless it is wanted
}

func (b *Builder) assemble(listing *strings.Builder) *assembler {
	a := &assembler{code: b.code, uses: make([][]int, len(b.code)), slots: map[register]operand{}, listing: listing}
	a.frame = make([]uint64, (b.buffers+lanes-1)/lanes*lanes)
	live := func(at int) bool { return b.code[at].role >= stores || a.uses[at] != nil }
	for at, i := range slices.Backward(b.code) {
		for _, source := range []register{i.x, i.y, i.mask} {
			if source != 0 && live(at) {
				a.uses[source] = append(a.uses[source], at)
			}
		}
	}
	rows := a.slot([lanes]uint64{})
	a.plain("mov "+rows.String()+", rsi", binary.LittleEndian.AppendUint32([]byte{0x48, 0x89, 0xB7}, uint32(rows.displacement))...)
	a.vector(packed("vpbroadcastq", table0F38, 0x59), doubts, noRegister, rows)
	a.vector(move, overrun, noRegister, a.slot([lanes]uint64{0, 1, 2, 3}))
	a.vector(subtract, overrun, overrun, operand{register: doubts})
	a.vector(xor, doubts, doubts, operand{register: doubts})
	a.plain("xor ecx, ecx", 0x31, 0xC9)
	top := len(a.text)
	a.plain("next: lea rdx, [rcx+rcx]", 0x48, 0x8D, 0x14, 0x09)
	for at, i := range b.code {
		if i.role != holds && live(at) {
			a.instruction(register(at), i)
		}
	}
	a.vector(add, overrun, overrun, a.slot([lanes]uint64{lanes, lanes, lanes, lanes}))
	a.plain("add rcx, 4", 0x48, 0x83, 0xC1, lanes)
	a.plain("cmp rcx, rsi", 0x48, 0x39, 0xF1)
	a.plain("jl next", binary.LittleEndian.AppendUint32([]byte{0x0F, 0x8C}, uint32(top-len(a.text)-6))...)
	a.signs(doubts)
	a.plain("vzeroupper", 0xC5, 0xF8, 0x77)
	a.plain("ret", 0xC3)
	return a
}

func (a *assembler) instruction(result register, i instruction) {
	x, mask := a.inRegister(i.x, i), a.inRegister(i.mask, i)
	var y operand
	if i.y != 0 {
		y = a.find(i.y)
	}
	for _, source := range []register{i.x, i.y, i.mask} {
		if source != 0 {
			a.uses[source] = a.uses[source][:len(a.uses[source])-1]
		}
	}
	switch i.role {
	case loads:
		a.vector(i.operation, a.claim(result, i), noRegister, a.address(i.place))
	case stores:
		a.store(x, i.place)
	case checks: // lanes past the last row hold anything
		scratch := a.claim(result, i)
		a.vector(and, scratch, x, operand{register: overrun})
		a.vector(or, doubts, doubts, operand{register: scratch})
	default:
		if i.mask != 0 {
			i.immediate = byte(mask << 4)
		}
		// The sources are read before the result is written, so it may evict one.
		a.vector(i.operation, a.claim(result, instruction{}), x, y, i.immediate)
	}
}

func (a *assembler) store(x int, at place) {
	switch at.stride {
	case 1:
		a.signs(x)
		a.plain("imul eax, eax, 0x204081", 0x69, 0xC0, 0x81, 0x40, 0x20, 0x00)
		a.plain("and eax, 0x01010101", 0x25, 1, 1, 1, 1)
		a.plain("mov r8d, eax", 0x41, 0x89, 0xC0)
		a.plain("mov "+a.address(at).String()+", r8d", 0x44, 0x89, 0x04, 0x08)
	case 4:
		to := a.address(at)
		a.note("vmovdqu %s, xmm%d", to, x)
		a.encode(moveTo, x, noRegister, to, false)
	default:
		a.spill(x, a.address(at))
	}
}

func (a *assembler) spill(x int, to operand) {
	a.note("vmovdqu %s, ymm%d", to, x)
	a.encode(moveTo, x, noRegister, to, true)
}

func (a *assembler) signs(x int) {
	a.note("vmovmskpd eax, ymm%d", x)
	a.encode(signsOf, rax, noRegister, operand{register: x}, true)
}

// address puts a buffer's start in RAX.
func (a *assembler) address(at place) operand {
	a.plain("mov rax, "+inFrame(at.buffer).String(), binary.LittleEndian.AppendUint32([]byte{0x48, 0x8B, 0x87}, uint32(8*at.buffer))...)
	if at.stride == 16 {
		return operand{inMemory: true, base: rax, index: rdx, scale: 8, displacement: at.offset}
	}
	return operand{inMemory: true, base: rax, index: rcx, scale: at.stride}
}

func (a *assembler) slot(contents [lanes]uint64) operand {
	a.frame = append(a.frame, contents[:]...)
	return inFrame(len(a.frame) - lanes)
}

func (a *assembler) find(value register) operand {
	if at := slices.Index(a.holders[:], value); at >= 0 {
		return operand{register: at}
	}
	if _, ok := a.slots[value]; !ok {
		a.slots[value] = a.slot(a.code[value].constant)
	}
	return a.slots[value]
}

func (a *assembler) inRegister(value register, reader instruction) int {
	if value == 0 {
		return noRegister
	}
	from := a.find(value)
	if from.inMemory {
		to := a.claim(value, reader)
		a.vector(move, to, noRegister, from)
		return to
	}
	return from.register
}

// claim finds a register for a value, other than those that an instruction reads.
func (a *assembler) claim(value register, reader instruction) int {
	best, latest := 0, -1
	for at, held := range a.holders {
		next := len(a.code)
		if uses := a.uses[held]; len(uses) > 0 {
			next = uses[len(uses)-1]
		}
		if next > latest && (held == 0 || held != reader.x && held != reader.y && held != reader.mask) {
			best, latest = at, next
		}
	}
	evicted := a.holders[best]
	if _, saved := a.slots[evicted]; !saved && len(a.uses[evicted]) > 0 && a.code[evicted].role != holds {
		a.slots[evicted] = a.slot([lanes]uint64{})
		a.spill(best, a.slots[evicted])
	}
	a.holders[best] = value
	return best
}

func (a *assembler) note(format string, args ...any) {
	if a.listing != nil {
		fmt.Fprintf(a.listing, "  "+format+"\n", args...)
	}
}

func (a *assembler) plain(text string, bytes ...byte) {
	a.note("%s", text)
	a.text = append(a.text, bytes...)
}

func (a *assembler) vector(o *operation, to, x int, y operand, immediate ...byte) {
	a.encode(o, to, x, y, true)
	if o.immediate {
		a.text = append(a.text, immediate...)
	}
	if a.listing == nil {
		return
	}
	operands := []string{fmt.Sprint("ymm", to), fmt.Sprint("ymm", x), y.String()}
	if o == blend {
		operands = append(operands, fmt.Sprint("ymm", immediate[0]>>4))
	} else if o.immediate {
		operands = append(operands, fmt.Sprint(immediate[0]))
	}
	if x == noRegister {
		operands = slices.Delete(operands, 1, 2)
	}
	a.note("%s %s", o.name, strings.Join(operands, ", "))
}

// encode writes the three-byte VEX form, whose register numbers are inverted.
func (a *assembler) encode(o *operation, reg, x int, y operand, whole bool) {
	first, second := 0xE0^byte(reg>>3<<7|y.register>>3<<5)|o.table, byte(^max(x, 0)&15)<<3|o.prefix
	if o.wide {
		second |= 0x80
	}
	if whole {
		second |= 0x04
	}
	a.text = append(a.text, 0xC4, first, second, o.opcode)
	const direct, displaced, indexed = 0xC0, 0x80, 4
	switch field := byte(reg & 7 << 3); {
	case !y.inMemory:
		a.text = append(a.text, direct|field|byte(y.register&7))
		return
	case y.scale == 0:
		a.text = append(a.text, displaced|field|byte(y.base))
	default:
		a.text = append(a.text, displaced|field|indexed, byte(slices.Index([]int{1, 2, 4, 8}, y.scale)<<6|y.index<<3|y.base))
	}
	a.text = binary.LittleEndian.AppendUint32(a.text, uint32(y.displacement))
}

// Listing returns the loop as assembly, in Intel's syntax.
func (b *Builder) Listing() string {
	var listing strings.Builder
	b.assemble(&listing)
	return listing.String()
}

//go:build !purego

package snappy

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/carbidesql/carbide/internal/column/memory"
)

//go:generate go run ./_gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg snappy

const (
	// blockSize is how much writers compress at a time, with no reference to what came before.
	blockSize = 64 << 10
	lanes     = 4
	// widest is the most bytes of a move, and so the most that one writes too many.
	widest = 64
	// narrowest is what moves start at. They widen while tags are too long for them.
	narrowest = 16
	// window is the bytes that assembly looks for tags in at once. It reads as many again.
	window = 64
	// shortest is the size of input below which setting up costs more than it saves.
	shortest = 1024
)

// planTags is the widest of the kernels that this processor has, or nil.
var planTags = func() func(*byte, int, *int32, *uint16, int32, uint32, uint32, uint32) (int, int, uint16) {
	switch has := &cpu.X86; {
	case !has.HasAVX2 || !has.HasBMI1 || !has.HasPOPCNT:
		return nil
	case has.HasAVX512VBMI && has.HasAVX512BW && has.HasAVX512VL:
		return planWindows
	}
	return planNarrow
}()

// planner turns tags into moves. Move i copies width bytes from from[i] to
// to[i], both counted from the start of its block; what it copies too much is
// overwritten by the moves after it.
type planner struct {
	src   []byte
	from  []int32
	to    []uint16
	moves int
	width int

	// Tags that assembly could not plan are counted, to notice input that it does not suit.
	planned, refused, tooLong int
}

// block is some output and the moves from first up to end, which make it.
type block struct {
	out        []byte
	first, end int
}

// decodeFast reports false for input that is corrupt, was not compressed in
// independent blocks, or is mostly runs. The library then has the last word.
func (d *Decoder) decodeFast(dst, src []byte) bool {
	if planTags == nil || len(src) < shortest || len(dst) == 0 {
		return false
	}
	if apart := distance(dst, src); max(apart, -apart)+len(src)+len(dst) > math.MaxInt32 {
		return false
	}
	most := min(len(dst), lanes*blockSize) + window
	d.from, d.to = d.account.Reuse(d.from, most), d.account.Reuse(d.to, most)
	p := planner{src: src, from: d.from, to: d.to, width: narrowest}
	for len(dst) > 0 {
		var blocks [lanes]block
		count := 0
		for p.moves = 0; count < lanes && len(dst) > 0; count++ {
			size, first := min(len(dst), blockSize), p.moves
			if !p.plan(dst[:size]) {
				return false
			}
			blocks[count], dst = block{dst[:size], first, p.moves}, dst[size:]
		}
		p.run(blocks[:count])
	}
	return len(p.src) == 0
}

func distance(from, to []byte) int { return int(memory.AddressOf(&to[0]) - memory.AddressOf(&from[0])) }

// plan adds the moves that fill out.
func (p *planner) plan(out []byte) bool {
	for filled := 0; filled < len(out); {
		if windows := len(p.src)/window - 1; windows > 0 {
			moves, consumed, end := planTags(&p.src[0], windows, &p.from[p.moves], &p.to[p.moves],
				int32(distance(out, p.src)), uint32(filled), uint32(min(len(out)-filled, math.MaxUint16)), uint32(p.width))
			p.src, p.moves, p.planned = p.src[consumed:], p.moves+moves, p.planned+moves
			if filled += int(end - uint16(filled)); filled == len(out) {
				break
			}
			if p.refused++; p.refused > 64+p.planned/8 {
				return false
			}
		}
		length := p.planTag(out, filled)
		if length == 0 {
			return false
		}
		filled += length
	}
	return true
}

// planTag plans one tag of any kind, and returns its length, or 0 if it cannot.
func (p *planner) planTag(out []byte, filled int) int {
	if len(p.src) == 0 {
		return 0
	}
	word := *(*uint64)(unsafe.Pointer(&p.src[0]))
	tag, operand := int(uint8(word)), int(uint32(word>>8))
	length, size, offset := tag>>2+1, 1, 0
	switch tag & 3 {
	case 0:
		if extra := length - 60; extra > 0 {
			length, size = operand&(1<<(8*extra)-1)+1, 1+extra
		}
		size += length
	case 1:
		length, size, offset = tag>>2&7+4, 2, tag>>5<<8|operand&0xff
	case 2:
		size, offset = 3, operand&0xffff
	default:
		size, offset = 5, operand
	}
	isLiteral := tag&3 == 0
	if size > len(p.src) || length > len(out)-filled || !isLiteral && (offset == 0 || offset > filled) {
		return 0
	}
	if length > p.width && length <= widest {
		if p.tooLong++; p.tooLong > 4+p.planned/128 {
			p.width, p.tooLong = 2*p.width, 0
		}
	}
	from := filled - offset
	if isLiteral {
		from, offset = distance(out, p.src)+size-length, length
	}
	for done := 0; done < length; p.moves++ {
		p.from[p.moves], p.to[p.moves] = int32(from), uint16(filled+done)
		if offset < p.width {
			done, offset = done+offset, 2*offset // what repeats is now there twice
		} else {
			done, from = done+p.width, from+p.width
		}
	}
	p.src = p.src[size:]
	return length
}

// run makes the blocks' moves. A move that reads what one just before it wrote
// has to wait, so the blocks take turns and their waits overlap.
func (p *planner) run(blocks []block) {
	for {
		var busy [lanes]*block
		count, moves := 0, math.MaxInt
		for i := range blocks {
			// A block's last moves spill into the next one, and are left for later.
			if b := &blocks[i]; b.end-b.first > widest {
				busy[count], count, moves = b, count+1, min(moves, b.end-b.first-widest)
			}
		}
		if count == 0 {
			break
		}
		p.move(busy[:count], moves)
	}
	for i := len(blocks) - 1; i >= 0; i-- {
		b := &blocks[i]
		after := (*[widest]byte)(unsafe.Add(unsafe.Pointer(&b.out[0]), len(b.out)))
		kept := *after
		p.move([]*block{b}, b.end-b.first)
		*after = kept
	}
}

func (p *planner) move(blocks []*block, count int) {
	var state [lanes][3]uintptr
	for i, b := range blocks {
		state[i] = [3]uintptr{
			uintptr(memory.AddressOf(&b.out[0])), uintptr(memory.AddressOf(&p.from[b.first])), uintptr(memory.AddressOf(&p.to[b.first])),
		}
		b.first += count
	}
	movers[p.width/(2*narrowest)][len(blocks)-1](&state, count)
}

var movers = [3][lanes]func(*[lanes][3]uintptr, int){
	{move1x16, move2x16, move3x16, move4x16},
	{move1x32, move2x32, move3x32, move4x32},
	{move1x64, move2x64, move3x64, move4x64},
}

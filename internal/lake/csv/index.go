package csv

import (
	"encoding/binary"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

const blockBytes = 64

// index lists the separators and line breaks of a chunk, quoted or not.
//
//	chunk   a , b b , c \n d , e \n
//	marks     1     4   6    8   10
//	breaks              2        4
type index struct {
	marks  []uint32 // places in the chunk
	breaks []uint32 // places in marks
	// quoted and wide say whether the chunk has a quote, or a byte outside ASCII.
	quoted, wide bool
}

// cursor is the state that the kernels share. Assembly knows its layout.
type cursor struct {
	marks, breaks    uint64 // how many are listed
	quoted, wide     uint64 // not zero if there is any
	separator, quote byte
}

// kernel indexes the first size bytes of a chunk, which are whole blocks.
type kernel func(c *cursor, chunk *byte, size int, marks, breaks *uint32)

// build indexes a chunk with the first of the kernels, if there is one.
func (x *index) build(account *memory.Account, kernels []kernel, chunk []byte, separator, quote byte) {
	// The kernels write a block's worth of entries before they know how many count.
	x.marks, x.breaks = account.Reuse(x.marks, len(chunk)+blockBytes), account.Reuse(x.breaks, len(chunk)+blockBytes)
	if quote == csvtext.None {
		quote = 0xff // which makes the chunk wide, and is then repaired
	}
	c := cursor{separator: separator, quote: quote}
	done := 0
	if len(kernels) > 0 && len(chunk) >= blockBytes {
		done = len(chunk) &^ (blockBytes - 1)
		kernels[0](&c, &chunk[0], done, &x.marks[0], &x.breaks[0])
	}
	indexPortably(&c, chunk, done, x.marks, x.breaks)
	x.marks, x.breaks, x.quoted, x.wide = x.marks[:c.marks], x.breaks[:c.breaks], c.quoted != 0, c.wide != 0
}

const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// equalBytes sets the high bit of each byte of word that is c.
func equalBytes(word uint64, c byte) uint64 {
	word ^= uint64(c) * everyByte
	return ^(word&^highBits + 0x7f*everyByte | word) & highBits
}

// gather packs the high bits of a word's bytes into one byte.
func gather(high uint64) uint64 { return high * 0x0002040810204081 >> 56 }

// indexPortably indexes the chunk from a place on, eight bytes at a time.
func indexPortably(c *cursor, chunk []byte, from int, marks, breaks []uint32) {
	for ; from < len(chunk); from += blockBytes {
		block, inside := chunk[from:], ^uint64(0)
		if len(block) < blockBytes {
			var last [blockBytes]byte
			inside = 1<<copy(last[:], block) - 1
			block = last[:]
		}
		var isMark, isBreak, quoted, wide uint64
		for i := 0; i < blockBytes; i += 8 {
			word := binary.LittleEndian.Uint64(block[i:])
			lineBreaks := equalBytes(word, '\n') | equalBytes(word, '\r')
			isBreak |= gather(lineBreaks) << i
			isMark |= gather(lineBreaks|equalBytes(word, c.separator)) << i
			quoted |= equalBytes(word, c.quote)
			wide |= word
		}
		c.quoted, c.wide, isMark = c.quoted|quoted, c.wide|wide&highBits, isMark&inside
		for ; isBreak != 0; isBreak &= isBreak - 1 {
			breaks[c.breaks] = uint32(c.marks) + uint32(bits.OnesCount64(isMark&(isBreak-1)&^isBreak))
			c.breaks++
		}
		listed := c.marks
		for ; isMark != 0; isMark &= isMark - 1 {
			marks[listed] = uint32(from + bits.TrailingZeros64(isMark))
			listed++
		}
		c.marks = listed
	}
}

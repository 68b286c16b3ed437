// Package snappy decompresses Snappy data that lies in padded buffers.
//
// A plain decoder is slow for two reasons: it cannot find a tag before it has
// read the last, and a copy often waits for the bytes that the last one wrote.
// With AVX2 or AVX-512 this one works in two passes instead. The first finds all the
// tags in a vector at once and turns each into a move of fixed size, checking
// its offset. The second makes the moves of four independent blocks in turn,
// without a branch. All other input and machines go to the library.
package snappy

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/carbidesql/carbide/internal/column/memory"
)

// ErrCorrupt says that a block is not Snappy, or not of the expected length.
var ErrCorrupt = errors.New("corrupt Snappy data")

// Decoder holds one goroutine's working memory.
type Decoder struct {
	account *memory.Account
	from    []int32
	to      []uint16
}

// NewDecoder returns a decoder that draws on the account.
func NewDecoder(account *memory.Account) *Decoder { return &Decoder{account: account} }

// Decode fills dst, which must have the exact length of src's contents. Both
// lie in memory buffers, and the padding after dst may be overwritten.
func (d *Decoder) Decode(dst, src []byte) error {
	length, n := binary.Uvarint(src)
	if n <= 0 || length != uint64(len(dst)) {
		return ErrCorrupt
	}
	if d.decodeFast(dst, src[n:]) {
		return nil
	}
	if _, err := s2.Decode(dst, src); err != nil {
		return ErrCorrupt
	}
	return nil
}

// Literal returns the contents of a block of size bytes that its writer could
// not compress, which need no copy, or nil for any other block.
func Literal(src []byte, size int) []byte {
	length, n := binary.Uvarint(src)
	if n <= 0 || length != uint64(size) || len(src) <= n+size || src[n]&3 != 0 {
		return nil
	}
	stored, extra := int(src[n]>>2), src[n+1:len(src)-size]
	if len(extra) != max(stored-59, 0) {
		return nil
	}
	if len(extra) > 0 {
		var word [4]byte
		copy(word[:], extra)
		stored = int(binary.LittleEndian.Uint32(word[:]))
	}
	if stored+1 != size {
		return nil
	}
	return src[len(src)-size:]
}

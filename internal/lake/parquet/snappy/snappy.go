// Package snappy decompresses Snappy blocks that lie in padded buffers.
package snappy

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
)

// ErrCorrupt says that a block is not Snappy, or not of the expected length.
var ErrCorrupt = errors.New("corrupt Snappy data")

// Decode fills dst, which must have the block's exact length. Both slices are
// followed by memory.Padding bytes, and those after dst may be overwritten.
func Decode(dst, src []byte) error {
	if length, n := binary.Uvarint(src); n <= 0 || length != uint64(len(dst)) {
		return ErrCorrupt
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

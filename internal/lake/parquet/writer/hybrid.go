package writer

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
)

// leastRun is the shortest run worth ending a stretch of packed values for.
const leastRun = 32

// hybridBound is more than appendHybrid adds for n values, including the room
// that it needs to store whole words.
func hybridBound(n int, width uint) int { return n*int(width)/8 + n/4 + 64 }

// appendHybrid appends values in Parquet's mix of runs and bit-packed groups of
// eight. Dst has the capacity for hybridBound more bytes.
func appendHybrid[T uint8 | uint32](dst []byte, values []T, width uint) []byte {
	pending := 0
	for i := 0; i+leastRun <= len(values); {
		next := (*[leastRun]T)(values[i:])
		value, end := next[0], i
		// Some values from across the window rule out a run with one predictable branch.
		if (value^next[3])|(value^next[7])|(value^next[12])|(value^next[18])|(value^next[25])|(value^next[leastRun-1]) == 0 {
			end += runLength(values[i:])
		}
		if end-i < leastRun {
			i += leastRun / 2
			continue
		}
		dst = appendRun(appendPacked(dst, values[pending:i], width), uint32(value), end-i, width)
		i, pending = end, end
	}
	if rest := values[pending:]; len(rest) > 0 && runLength(rest) == len(rest) {
		return appendRun(dst, uint32(rest[0]), len(rest), width)
	}
	return appendPacked(dst, values[pending:], width)
}

func runLength[T uint8 | uint32](values []T) int {
	const stride = 64
	all, size := memory.Reinterpret[byte](values), int(unsafe.Sizeof(values[0]))
	length := 1
	for length+stride <= len(values) && bytes.Equal(all[length*size:][:stride*size], all[(length-1)*size:][:stride*size]) {
		length += stride
	}
	for length < len(values) && values[length] == values[0] {
		length++
	}
	return length
}

func appendRun(dst []byte, value uint32, length int, width uint) []byte {
	dst = binary.AppendUvarint(dst, uint64(length)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+int(width+7)/8]
}

func appendPacked[T uint8 | uint32](dst []byte, values []T, width uint) []byte {
	if len(values) == 0 {
		return dst
	}
	return appendBits(binary.AppendUvarint(dst, uint64(len(values)+7)/8<<1|1), values, width)
}

// appendBits packs values, lowest bit first, and pads them to a group of eight.
func appendBits[T uint8 | uint32](dst []byte, values []T, width uint) []byte {
	whole := len(values) &^ 7
	pack(dst[len(dst):cap(dst)], values[:whole], width)
	dst = dst[:len(dst)+whole/8*int(width)]
	if whole < len(values) {
		var last [8]T
		copy(last[:], values[whole:])
		pack(dst[len(dst):cap(dst)], last[:], width)
		dst = dst[:len(dst)+int(width)]
	}
	return dst
}

// pack takes whole groups of eight, and writes up to 16 bytes past their end.
func pack[T uint8 | uint32](dst []byte, values []T, width uint) {
	switch {
	case width == 1 && unsafe.Sizeof(values[0]) == 1:
		// The product gathers the lowest bit of each byte in its top byte.
		flags := memory.Reinterpret[byte](values)
		for i := range dst[:len(flags)/8] {
			dst[i] = byte(binary.LittleEndian.Uint64(flags[8*i:]) * 0x0102040810204080 >> 56)
		}
	case width < 16:
		one := uint64(1) << width
		two, four := one*one, one*one*one*one
		for at := 0; len(values) >= 8; values, at = values[8:], at+int(width) {
			low := uint64(values[0]) + uint64(values[1])*one + (uint64(values[2])+uint64(values[3])*one)*two
			high := uint64(values[4]) + uint64(values[5])*one + (uint64(values[6])+uint64(values[7])*one)*two
			carried, shifted := bits.Mul64(high, four)
			out := (*[16]byte)(dst[at:])
			binary.LittleEndian.PutUint64(out[:], low|shifted)
			binary.LittleEndian.PutUint64(out[8:], carried)
		}
	default:
		var word uint64
		var filled, at uint
		for _, value := range values {
			word |= uint64(value) << (filled & 63)
			filled += width
			binary.LittleEndian.PutUint64(dst[at:], word)
			at, word, filled = at+filled/8, word>>(filled&56), filled&7
		}
	}
}

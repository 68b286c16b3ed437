package decode

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

var errDelta = errors.New("a delta-encoded page is corrupt")

// varints reads variable-length integers, and remembers a failure.
type varints struct {
	rest []byte
	bad  bool
}

func (v *varints) unsigned() uint64 {
	x, n := binary.Uvarint(v.rest)
	v.rest, v.bad = v.rest[max(n, 0):], v.bad || n <= 0
	return x
}

func (v *varints) signed() int64 {
	x := v.unsigned()
	return int64(x>>1) ^ -int64(x&1)
}

// Deltas decodes DELTA_BINARY_PACKED, and returns the bytes after it.
func Deltas[T int32 | int64](dst []T, data []byte) ([]byte, error) {
	in := varints{rest: data}
	blockSize, miniblocks, count, value := in.unsigned(), in.unsigned(), in.unsigned(), T(in.signed())
	if in.bad || count != uint64(len(dst)) || miniblocks == 0 || blockSize > math.MaxInt32 ||
		blockSize < miniblocks || blockSize%(8*miniblocks) != 0 {
		return nil, errDelta
	}
	if len(dst) > 0 {
		dst[0], dst = value, dst[1:]
	}
	perMiniblock := int(blockSize / miniblocks)
	for len(dst) > 0 {
		least := T(in.signed())
		if in.bad || uint64(len(in.rest)) < miniblocks {
			return nil, ErrShort
		}
		widths, rest := in.rest[:miniblocks], in.rest[miniblocks:]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			width, n := int(widths[0]), min(perMiniblock, len(dst))
			if width > 64 || n*width > 8*len(rest) {
				return nil, errDelta
			}
			packed := unsafe.Pointer(&widths[0]) // read but masked away when the width is 0
			if width > 0 {
				packed = unsafe.Pointer(&rest[0])
			}
			value = addDeltas(dst[:n], packed, uint(width), value, least)
			dst, rest = dst[n:], rest[min(perMiniblock/8*width, len(rest)):]
		}
		in.rest = rest
	}
	return in.rest, nil
}

func addDeltas[T int32 | int64](dst []T, packed unsafe.Pointer, width uint, value, least T) T {
	bit, mask := uint(0), uint64(1)<<width-1
	for i := range dst {
		delta := bitsAt(packed, bit)
		if width > 57 {
			delta = delta&math.MaxUint32 | bitsAt(packed, bit+32)<<32
		}
		value += least + T(delta&mask)
		dst[i] = value
		bit += width
	}
	return value
}

// DeltaLengths decodes DELTA_LENGTH_BYTE_ARRAY into views of data.
func DeltaLengths(dst []vector.View, data []byte, account *memory.Account) error {
	lengths := account.Make[int32](len(dst))
	defer account.Free(lengths)
	rest, err := Deltas(lengths, data)
	if err != nil {
		return err
	}
	at, left := memory.AddressOf(&data[0])+memory.Address(len(data)-len(rest)), len(rest)
	for i, length := range lengths {
		if left -= int(length); length < 0 || left < 0 {
			return errDelta
		}
		dst[i] = vector.ViewAt(at, int(length))
		at += memory.Address(length)
	}
	return nil
}

// DeltaStrings decodes DELTA_BYTE_ARRAY, where each string shares a prefix with
// the one before, into views of *buffer. The strings lie there end to end.
func DeltaStrings(dst []vector.View, data []byte, account *memory.Account, buffer *[]byte) error {
	prefixes := account.Make[int32](len(dst))
	defer account.Free(prefixes)
	rest, err := Deltas(prefixes, data)
	if err != nil {
		return err
	}
	if err := DeltaLengths(dst, rest, account); err != nil {
		return err
	}
	size, length := 0, 0
	for i, prefix := range prefixes {
		if prefix < 0 || int(prefix) > length {
			return errDelta
		}
		length = int(prefix) + dst[i].Len()
		size += length
	}
	*buffer = account.Reuse(*buffer, size+1)[:size]
	free, previous := (*buffer)[:size+1], []byte(nil)
	for i, prefix := range prefixes {
		length := copy(free, previous[:prefix])
		length += copy(free[length:], dst[i].Bytes())
		dst[i] = vector.ViewAt(memory.AddressOf(&free[0]), length)
		previous, free = free[:length], free[length:]
	}
	return nil
}

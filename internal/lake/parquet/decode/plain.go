package decode

import (
	"math/bits"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Booleans decodes plain Booleans, which take a bit each.
func Booleans(dst []bool, data []byte) error {
	if len(dst) > 8*len(data) {
		return ErrShort
	}
	for i := 0; i < len(dst); i += 8 {
		*(*uint64)(unsafe.Pointer(&dst[i])) = nullFlags[^data[i/8]]
	}
	return nil
}

// BooleanRuns decodes Booleans in the hybrid encoding, after their length.
func BooleanRuns(dst []bool, data []byte) error {
	if len(data) < 4 {
		return ErrShort
	}
	runs := NewHybrid(data[4:], 1, 2)
	if _, err := runs.ReadNulls(dst); err != nil {
		return err
	}
	for i, isFalse := range dst {
		dst[i] = !isFalse
	}
	return nil
}

// Strings makes views of plain byte arrays, each of which follows its length.
func Strings(dst []vector.View, data []byte) error {
	at := memory.AddressOf(unsafe.SliceData(data))
	end := at + memory.Address(len(data))
	if at == end && len(dst) > 0 {
		return ErrShort
	}
	for i := range dst {
		length := *at.As[uint32]()
		start := at + 4
		if at = start + memory.Address(length); at > end {
			return ErrShort
		}
		dst[i] = vector.ViewAt(start, int(length))
	}
	return nil
}

// FixedStrings makes views of byte arrays of one width, which data has enough of.
func FixedStrings(dst []vector.View, data []byte, width int) {
	for i := range dst {
		dst[i] = vector.ViewAt(memory.AddressOf(&data[i*width]), width)
	}
}

// ByteStreams joins values of some width that were split into a stream per byte.
func ByteStreams(dst, data []byte, width int) error {
	if len(data) != len(dst) {
		return ErrShort
	}
	count, done := len(dst)/width, 0
	for ; done+4 <= width; done += 4 {
		a, b := data[done*count:][:count], data[(done+1)*count:][:count]
		c, d := data[(done+2)*count:][:count], data[(done+3)*count:][:count]
		for i := range a {
			*(*uint32)(unsafe.Pointer(&dst[i*width+done])) = uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
		}
	}
	for ; done < width; done++ {
		for i, b := range data[done*count:][:count] {
			dst[i*width+done] = b
		}
	}
	return nil
}

// BigEndian decodes two's complement integers of up to eight bytes each, which
// data has enough of.
func BigEndian(dst []int64, data []byte, width int) {
	start, unused := unsafe.Pointer(unsafe.SliceData(data)), uint(64-8*width)&63
	for i := range dst {
		dst[i] = int64(bits.ReverseBytes64(*(*uint64)(unsafe.Add(start, i*width)))) >> unused
	}
}

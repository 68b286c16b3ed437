package logged

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
)

// A deletion vector is stored as:
//
//	| size, big-endian | magic | 64-bit count of buckets | upper half of the rows | bitmap | ... | CRC-32, big-endian |
//
// Rows count from 0 in 32 bits here, so there is at most one bucket.
const (
	// FrameBytes is what the size and the checksum take.
	FrameBytes    = 8
	portableMagic = 1681511377
	// nativeMagic marks an early form that has a 32-bit count, and a length before each bitmap.
	nativeMagic = 1681511376
)

// Unframe checks a stored vector's size and checksum, and returns what is between them.
func Unframe(framed []byte) ([]byte, error) {
	if len(framed) >= FrameBytes {
		data, sum := framed[4:len(framed)-4], framed[len(framed)-4:]
		if int(binary.BigEndian.Uint32(framed)) == len(data) && binary.BigEndian.Uint32(sum) == crc32.ChecksumIEEE(data) {
			return data, nil
		}
	}
	return nil, errors.New("its size or checksum is wrong")
}

// AppendVector adds a vector in its frame.
func AppendVector(contents []byte, rows *roaring.Bitmap) ([]byte, error) {
	rows.RunOptimize()
	bitmap, err := rows.ToBytes()
	data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, portableMagic), 1)
	data = append(binary.LittleEndian.AppendUint32(data, 0), bitmap...)
	contents = append(binary.BigEndian.AppendUint32(contents, uint32(len(data))), data...)
	return binary.BigEndian.AppendUint32(contents, crc32.ChecksumIEEE(data)), err
}

// ParseVector reads a vector without its frame.
func ParseVector(data []byte) (*roaring.Bitmap, error) {
	var buckets uint64
	switch {
	case len(data) >= 12 && binary.LittleEndian.Uint32(data) == portableMagic:
		if buckets, data = binary.LittleEndian.Uint64(data[4:]), data[12:]; len(data) >= 4 && buckets > 0 && binary.LittleEndian.Uint32(data) != 0 {
			buckets = math.MaxUint64
		}
	case len(data) >= 8 && binary.LittleEndian.Uint32(data) == nativeMagic:
		buckets, data = uint64(binary.LittleEndian.Uint32(data[4:])), data[8:]
	default:
		return nil, errors.New("it is of an unknown format")
	}
	rows := roaring.New()
	switch {
	case buckets == 0:
		return rows, nil
	case buckets > 1:
		return nil, errors.New("a file of more than 2^32 rows is not supported")
	}
	if _, err := rows.ReadFrom(bytes.NewReader(data[min(4, len(data)):])); err != nil {
		return nil, err
	}
	// The library's own validation also refuses sound bitmaps that could be smaller.
	previous := int64(-1)
	for row := range roaring.Values(rows) {
		if int64(row) <= previous {
			return nil, errors.New("its rows are out of order")
		}
		previous = int64(row)
	}
	return rows, nil
}

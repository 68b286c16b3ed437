package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"strings"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// A file of deletion vectors is a version byte and then, for each of them:
//
//	| size, big-endian | magic | 64-bit count of buckets | upper half of the rows | bitmap | ... | CRC-32, big-endian |
//
// Rows count from 0 in 32 bits here, so there is at most one bucket.
const (
	vectorFileVersion = 1
	portableMagic     = 1681511377
	// nativeMagic marks an early form that has a 32-bit count, and a length before each bitmap.
	nativeMagic = 1681511376
	// uuidLetters is the length of a UUID in Z85.
	uuidLetters = 20
)

const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

func decodeZ85(encoded string) (decoded []byte, ok bool) {
	for ; len(encoded) >= 5; encoded = encoded[5:] {
		var word uint32
		for _, letter := range []byte(encoded[:5]) {
			digit := strings.IndexByte(z85, letter)
			if digit < 0 {
				return nil, false
			}
			word = word*85 + uint32(digit)
		}
		decoded = binary.BigEndian.AppendUint32(decoded, word)
	}
	return decoded, encoded == ""
}

func encodeZ85(id uuid.UUID) string {
	var encoded [uuidLetters]byte
	for group := range len(id) / 4 {
		word := binary.BigEndian.Uint32(id[4*group:])
		for i := 4; i >= 0; i-- {
			encoded[5*group+i], word = z85[word%85], word/85
		}
	}
	return string(encoded[:])
}

func vectorFileName(id uuid.UUID) string { return "deletion_vector_" + id.String() + ".bin" }

// vectorPath is empty for a vector that has no file.
func vectorPath(log *deltalog.Log, v *deltalog.DeletionVector) (string, error) {
	switch {
	case v == nil || v.Storage == "i":
		return "", nil
	case v.Storage == "p":
		return log.Locate(v.Where)
	}
	cut := max(len(v.Where)-uuidLetters, 0)
	id, ok := decodeZ85(v.Where[cut:])
	if v.Storage != "u" || !ok || len(id) != len(uuid.UUID{}) {
		return "", sqlerr.DeltaBadDeletionVector.New("The log of %s names a deletion vector '%s', which cannot be found from that.", log.Root, v.ID())
	}
	if cut == 0 {
		return log.Root + "/" + vectorFileName(uuid.UUID(id)), nil
	}
	return log.Root + "/" + v.Where[:cut] + "/" + vectorFileName(uuid.UUID(id)), nil
}

// readVector returns the rows that a vector deletes, which for nil are none.
func readVector(ctx context.Context, log *deltalog.Log, v *deltalog.DeletionVector) (*roaring.Bitmap, error) {
	if v == nil {
		return roaring.New(), nil
	}
	path, err := vectorPath(log, v)
	if err != nil {
		return nil, err
	}
	var data []byte
	if path == "" {
		data, _ = decodeZ85(v.Where) // then it is too short
		path = "the log of " + log.Root
	} else {
		data, err = readFramed(ctx, log, path, v)
	}
	var rows *roaring.Bitmap
	if err == nil {
		rows, err = parseVector(data)
	}
	if err == nil && int64(rows.GetCardinality()) != v.Cardinality {
		err = errors.New("it has another number of rows than the log says")
	}
	if err != nil {
		return nil, sqlerr.DeltaBadDeletionVector.New("Cannot read a deletion vector in %s: %w.", path, err)
	}
	return rows, nil
}

func readFramed(ctx context.Context, log *deltalog.Log, path string, v *deltalog.DeletionVector) ([]byte, error) {
	offset := int64(1)
	if v.Offset != nil {
		offset = int64(*v.Offset)
	}
	framed, err := log.Store.ReadRange(ctx, path, offset, int64(max(v.Size, 0))+8)
	if err != nil {
		return nil, err
	}
	data, sum := framed[4:len(framed)-4], framed[len(framed)-4:]
	if int32(binary.BigEndian.Uint32(framed)) != v.Size || binary.BigEndian.Uint32(sum) != crc32.ChecksumIEEE(data) {
		return nil, errors.New("its size or checksum is wrong")
	}
	return data, nil
}

func parseVector(data []byte) (*roaring.Bitmap, error) {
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

// appendVector adds a vector to the contents of the file of that id.
func appendVector(contents []byte, id uuid.UUID, rows *roaring.Bitmap) ([]byte, *deltalog.DeletionVector, error) {
	rows.RunOptimize()
	bitmap, err := rows.ToBytes()
	if len(contents) == 0 {
		contents = []byte{vectorFileVersion}
	}
	data := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, portableMagic), 1)
	data = append(binary.LittleEndian.AppendUint32(data, 0), bitmap...)
	v := &deltalog.DeletionVector{
		Storage: "u", Where: encodeZ85(id), Offset: new(int32(len(contents))), Size: int32(len(data)), Cardinality: int64(rows.GetCardinality()),
	}
	contents = append(binary.BigEndian.AppendUint32(contents, uint32(len(data))), data...)
	return binary.BigEndian.AppendUint32(contents, crc32.ChecksumIEEE(data)), v, err
}

// rowMask is a file without some rows, or if only is set with none but those.
type rowMask struct {
	rows *roaring.Bitmap
	only bool
}

func (m rowMask) Select(first int64, selected []uint32) []uint32 {
	size, next := uint32(len(selected)), uint32(0)
	selected = selected[:0]
	rows := m.rows.Iterator()
	rows.AdvanceIfNeeded(uint32(min(first, math.MaxUint32)))
	for next < size {
		marked := size
		if rows.HasNext() && first <= math.MaxUint32 {
			marked = min(rows.Next()-uint32(first), size)
		}
		if !m.only {
			for row := next; row < marked; row++ {
				selected = append(selected, row)
			}
		} else if marked < size {
			selected = append(selected, marked)
		}
		next = marked + 1
	}
	return selected
}

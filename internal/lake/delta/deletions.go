package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"uuid"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// A file of deletion vectors is this byte, and then each of them.
	vectorFileVersion = 1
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
		rows, err = logged.ParseVector(data)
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
	framed, err := log.Store.ReadRange(ctx, path, offset, int64(max(v.Size, 0))+logged.FrameBytes)
	if err != nil {
		return nil, err
	}
	return logged.Unframe(framed)
}

// appendVector adds a vector to the contents of the file of that id.
func appendVector(contents []byte, id uuid.UUID, rows *roaring.Bitmap) ([]byte, *deltalog.DeletionVector, error) {
	if len(contents) == 0 {
		contents = []byte{vectorFileVersion}
	}
	offset := len(contents)
	contents, err := logged.AppendVector(contents, rows)
	return contents, &deltalog.DeletionVector{
		Storage: "u", Where: encodeZ85(id), Offset: new(int32(offset)), Size: int32(len(contents) - offset - logged.FrameBytes), Cardinality: int64(rows.GetCardinality()),
	}, err
}

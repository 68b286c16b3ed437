// Package footer reads the metadata of Parquet files: their schemas in Spark's
// types, their row groups, page indexes and page headers.
package footer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

const (
	magic       = "PAR1"
	trailerSize = 8 // the footer's length, and the magic
	// firstRead holds most footers, so that they take one read.
	firstRead     = 16 << 10
	maxFooterSize = 256 << 20
)

// Footer is a file's metadata. It does not change once read.
type Footer struct {
	// Root is a struct of the file's columns.
	Root   *Node
	Leaves []*Leaf
	Groups []RowGroup
	Rows   int64
	// Size is the length of the encoded footer.
	Size int
}

// Read reads the footer of a file of the given size.
func Read(file io.ReaderAt, size int64) (*Footer, error) {
	if size < int64(len(magic))+trailerSize {
		return nil, fmt.Errorf("%d bytes are too few for a Parquet file", size)
	}
	tail := make([]byte, min(size, firstRead))
	if err := ReadAt(file, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == "PARE":
		return nil, errors.New("encrypted Parquet is not supported")
	case string(trailer[4:]) != magic:
		return nil, errors.New("it does not end as a Parquet file does, so it is cut short or of another format")
	case length > size-trailerSize-int64(len(magic)):
		return nil, fmt.Errorf("its footer claims %d bytes, more than the file holds", length)
	case length > maxFooterSize:
		return nil, fmt.Errorf("its footer has %d bytes, and the limit is %d", length, maxFooterSize)
	}
	encoded := make([]byte, length)
	missing := max(len(encoded)-len(tail), 0)
	copy(encoded[missing:], tail[len(tail)-len(encoded[missing:]):])
	if err := ReadAt(file, encoded[:missing], size-trailerSize-length); err != nil {
		return nil, err
	}
	return parse(encoded, size)
}

// ReadAt fills buffer from an offset, or says why it cannot.
func ReadAt(file io.ReaderAt, buffer []byte, offset int64) error {
	switch n, err := file.ReadAt(buffer, offset); {
	case n == len(buffer):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("it ends before byte %d", offset+int64(len(buffer)))
	default:
		return err
	}
}

func parse(encoded []byte, fileSize int64) (*Footer, error) {
	var meta fileMetaData
	if _, err := new(Decoder).Decode(encoded, &meta); err != nil {
		return nil, fmt.Errorf("its footer is corrupt: %w", err)
	}
	f := &Footer{Groups: meta.RowGroups, Size: len(encoded)}
	if err := f.buildSchema(meta.Schema); err != nil {
		return nil, err
	}
	f.noteWriter(&meta)
	for g := range f.Groups {
		group := &f.Groups[g]
		if group.Rows < 0 || group.Rows > math.MaxInt32 || len(group.Chunks) != len(f.Leaves) {
			return nil, fmt.Errorf("row group %d claims %d rows and %d of %d columns", g, group.Rows, len(group.Chunks), len(f.Leaves))
		}
		for c := range group.Chunks {
			if err := group.Chunks[c].check(fileSize); err != nil && group.Rows > 0 {
				return nil, fmt.Errorf("column %s of row group %d %w", f.Leaves[c].Path, g, err)
			}
		}
		f.Rows += group.Rows
	}
	return f, nil
}

func (c *Chunk) check(fileSize int64) error {
	within := func(offset, length int64) bool { return offset >= 0 && length >= 0 && length <= fileSize-offset }
	if !within(c.OffsetIndexOffset, int64(c.OffsetIndexLength)) || !within(c.ColumnIndexOffset, int64(c.ColumnIndexLength)) {
		c.OffsetIndexLength, c.ColumnIndexLength = 0, 0
	}
	switch {
	case c.OtherFile != "":
		return errors.New("is kept in another file, which is not supported")
	case c.Encryption.Valid:
		return errors.New("is encrypted, which is not supported")
	case !within(c.Start(), c.Meta.CompressedSize):
		return errors.New("lies outside the file")
	}
	return nil
}

// Start returns the offset of the chunk's first page.
func (c *Chunk) Start() int64 {
	if at := c.Meta.DictionaryOffset; at > 0 && (at < c.Meta.DataOffset || c.Meta.DataOffset == 0) {
		return at
	}
	return c.Meta.DataOffset
}

// DataPages returns how many of the chunk's data pages hold dictionary codes,
// and how many there are. Both are zero if the writer did not say.
func (c *Chunk) DataPages() (coded, all int64) {
	for _, pages := range c.Meta.PageCounts {
		if pages.PageType == format.DataPage || pages.PageType == format.DataPageV2 {
			all += int64(pages.Count)
			if IsCoded(pages.Encoding) {
				coded += int64(pages.Count)
			}
		}
	}
	return coded, all
}

// IsCoded reports whether a data page of this encoding holds dictionary codes.
func IsCoded(encoding format.Encoding) bool {
	return encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // old writers use it
}

// Bounds returns the chunk's least and greatest values in plain encoding, or
// nil if they are missing or were found in an order other than the leaf's.
func (c *Chunk) Bounds(leaf *Leaf) (low, high []byte) {
	switch s := &c.Meta.Statistics; {
	case s.Min != nil && s.Max != nil && leaf.Ordered:
		return s.Min, s.Max
	case s.SignedMin != nil && s.SignedMax != nil && leaf.signed():
		return s.SignedMin, s.SignedMax
	}
	return nil, nil
}

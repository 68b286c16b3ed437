package footer

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// PageIndex holds statistics for each data page of a chunk. The counts of NULLs
// and NaNs are empty if the writer left them out.
type PageIndex struct {
	AllNull thrift.Slice[bool]   `thrift:"1,required"`
	Min     thrift.Slice[[]byte] `thrift:"2,required"`
	Max     thrift.Slice[[]byte] `thrift:"3,required"`
	Nulls   thrift.Slice[int64]  `thrift:"5,optional"`
	NaNs    thrift.Slice[int64]  `thrift:"8,optional"`

	// Starts holds each page's first row, and then the number of rows.
	Starts []int
}

// HasPageIndex reports whether the writer indexed the chunk's pages.
func (c *Chunk) HasPageIndex() bool { return c.ColumnIndexLength > 0 && c.OffsetIndexLength > 0 }

// ReadPageIndex reads the index of a chunk of so many rows.
func (d *Decoder) ReadPageIndex(file io.ReaderAt, c *Chunk, rows int) (*PageIndex, error) {
	read := func(offset int64, length int32, target any) error {
		if length > maxFooterSize {
			return fmt.Errorf("a page index has %d bytes, and the limit is %d", length, maxFooterSize)
		}
		encoded := make([]byte, length)
		if err := ReadAt(file, encoded, offset); err != nil {
			return err
		}
		if _, err := d.Decode(encoded, target); err != nil {
			return fmt.Errorf("a page index is corrupt: %w", err)
		}
		return nil
	}
	var index PageIndex
	var offsets format.OffsetIndex
	if err := read(c.ColumnIndexOffset, c.ColumnIndexLength, &index); err != nil {
		return nil, err
	}
	if err := read(c.OffsetIndexOffset, c.OffsetIndexLength, &offsets); err != nil {
		return nil, err
	}
	pages := len(offsets.PageLocations)
	sound := len(index.AllNull) == pages && len(index.Min) == pages && len(index.Max) == pages &&
		(len(index.Nulls) == 0 || len(index.Nulls) == pages) && (len(index.NaNs) == 0 || len(index.NaNs) == pages)
	previous := 0
	for _, page := range offsets.PageLocations {
		start := int(page.FirstRowIndex)
		sound = sound && previous <= start && start <= rows
		index.Starts, previous = append(index.Starts, start), start
	}
	if !sound {
		return nil, errors.New("a page index does not match its pages")
	}
	index.Starts = append(index.Starts, rows)
	return &index, nil
}

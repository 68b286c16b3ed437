package footer

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The structures here are the parts of package format's that the reader uses.
// They are smaller to cache, and tell a missing count of NULLs from zero.

type fileMetaData struct {
	Schema       thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups    thrift.Slice[RowGroup]             `thrift:"4,required"`
	KeyValues    thrift.Slice[format.KeyValue]      `thrift:"5,optional"`
	CreatedBy    string                             `thrift:"6,optional"`
	ColumnOrders thrift.Slice[format.ColumnOrder]   `thrift:"7,optional"`
}

// RowGroup is a range of rows, with a chunk for each leaf of the schema.
type RowGroup struct {
	Chunks thrift.Slice[Chunk] `thrift:"1,required"`
	Rows   int64               `thrift:"3,required"`
}

// Chunk is the pages of one leaf in one row group.
type Chunk struct {
	OtherFile         string    `thrift:"1,optional"`
	Meta              ChunkMeta `thrift:"3,optional"`
	OffsetIndexOffset int64     `thrift:"4,optional"`
	OffsetIndexLength int32     `thrift:"5,optional"`
	ColumnIndexOffset int64     `thrift:"6,optional"`
	ColumnIndexLength int32     `thrift:"7,optional"`

	Encryption thrift.Null[struct{}] `thrift:"8,optional"`
}

// ChunkMeta says where a chunk is and what it holds.
type ChunkMeta struct {
	Codec            format.CompressionCodec                `thrift:"4,required"`
	Values           int64                                  `thrift:"5,required"`
	UncompressedSize int64                                  `thrift:"6,required"`
	CompressedSize   int64                                  `thrift:"7,required"`
	DataOffset       int64                                  `thrift:"9,required"`
	DictionaryOffset int64                                  `thrift:"11,optional"`
	Statistics       Statistics                             `thrift:"12,optional"`
	PageCounts       thrift.Slice[format.PageEncodingStats] `thrift:"13,optional"`
	Sizes            Sizes                                  `thrift:"16,optional"`
}

// Sizes are a chunk's sizes before encoding.
type Sizes struct {
	StringBytes int64 `thrift:"1,optional"`
}

// Statistics are a chunk's, with bounds in plain encoding and nil if missing.
type Statistics struct {
	SignedMax []byte             `thrift:"1,optional"`
	SignedMin []byte             `thrift:"2,optional"`
	Nulls     thrift.Null[int64] `thrift:"3,optional"`
	Distinct  int64              `thrift:"4,optional"`
	Max       []byte             `thrift:"5,optional"`
	Min       []byte             `thrift:"6,optional"`
	NaNs      thrift.Null[int64] `thrift:"9,optional"`
}

// PageHeader precedes each page. Type says which of its parts is filled.
type PageHeader struct {
	Type             format.PageType  `thrift:"1,required"`
	UncompressedSize int32            `thrift:"2,required"`
	CompressedSize   int32            `thrift:"3,required"`
	V1               DataHeader       `thrift:"5,optional"`
	Dictionary       DictionaryHeader `thrift:"7,optional"`
	V2               DataHeaderV2     `thrift:"8,optional"`
}

// DataHeader describes a page whose levels are compressed with its values.
type DataHeader struct {
	Values             int32           `thrift:"1,required"`
	Encoding           format.Encoding `thrift:"2,required"`
	DefinitionEncoding format.Encoding `thrift:"3,required"`
	RepetitionEncoding format.Encoding `thrift:"4,required"`
}

// DictionaryHeader describes a chunk's dictionary.
type DictionaryHeader struct {
	Values   int32           `thrift:"1,required"`
	Encoding format.Encoding `thrift:"2,required"`
}

// DataHeaderV2 describes a page whose levels are not compressed.
type DataHeaderV2 struct {
	Values          int32             `thrift:"1,required"`
	Encoding        format.Encoding   `thrift:"4,required"`
	DefinitionBytes int32             `thrift:"5,required"`
	RepetitionBytes int32             `thrift:"6,required"`
	Compressed      thrift.Null[bool] `thrift:"7,optional"`
}

// Decoder decodes Thrift structures. The zero value is ready for one goroutine.
type Decoder struct {
	reader  shallowReader
	decoder *thrift.Decoder
}

// Decode fills target from the start of data, and returns the bytes that it
// took. Strings and byte slices in target point into data.
func (d *Decoder) Decode(data []byte, target any) (int, error) {
	if d.decoder == nil {
		d.reader.bytesReader = new(thrift.CompactProtocol).NewReaderFromBytes(nil).(bytesReader)
		d.decoder = thrift.NewDecoder(&d.reader)
	}
	d.reader.ResetBytes(data)
	d.reader.size, d.reader.open = len(data), append(d.reader.open[:0], 1)
	err := d.decoder.Decode(target)
	return d.reader.BytesRead(), err
}

type bytesReader interface {
	thrift.BytesReader
	Discard(int) (int, error)
}

const maxThriftDepth = 32

var errThriftShape = errors.New("its metadata is not shaped as Parquet's is")

// shallowReader refuses deep nesting. The library skips unknown fields by
// recursion, and a stack overflow cannot be recovered from.
type shallowReader struct {
	bytesReader
	size int
	open []int32 // at each depth, how many structures have yet to end
}

func (r *shallowReader) ReadField() (thrift.Field, error) {
	field, err := r.bytesReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case last < 0 || last > maxThriftDepth || field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errThriftShape
	case field.Type == thrift.STRUCT:
		r.open = append(r.open, 1)
	case field.Type == thrift.STOP:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, err
}

func (r *shallowReader) ReadList() (thrift.List, error) {
	list, err := r.bytesReader.ReadList()
	switch {
	case err != nil:
	case int(list.Size) > r.size-r.BytesRead() || list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET:
		err = errThriftShape
	case list.Type == thrift.STRUCT && list.Size > 0:
		r.open = append(r.open, list.Size)
	}
	return list, err
}

// Package writer writes Parquet files.
//
// Values are encoded here, and only the metadata by a library. Files use what
// every reader knows: version 1 data pages, PLAIN and RLE_DICTIONARY values,
// three-level lists, and timestamps as INT64 microseconds.
//
//	| PAR1 | row group | row group | ... | page indexes | footer | its length | PAR1 |
package writer

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
)

const (
	magic = "PAR1"
	// Spark distrusts the bounds of strings unless the writer's name has this form.
	createdBy = "carbide version 0.1.0"
)

// limits end a row group, a page or a dictionary, once a batch has passed them.
type limits struct {
	groupRows, groupBytes int
	pageValues, pageBytes int
	dictionaryBytes       int
}

var defaultLimits = limits{groupRows: 1 << 20, groupBytes: 128 << 20, pageValues: 32 << 10, pageBytes: 512 << 10, dictionaryBytes: 1 << 20}

type encoder struct {
	codec  *codec
	limits limits
}

// NewEncoder returns the encoder that a user's options ask for.
func NewEncoder(options files.Options) (files.Encoder, error) {
	if err := options.Refuse("Parquet", "parquet.encryption.footer.key", "parquet.encryption.column.keys", "parquet.encryption.uniform.key"); err != nil {
		return nil, err
	}
	name, ok := options.Get("compression", "parquet.compression")
	if !ok {
		name = "snappy"
	}
	chosen, err := codecNamed(name)
	if err != nil {
		return nil, err
	}
	return &encoder{chosen, defaultLimits}, nil
}

func (e *encoder) Extension() string { return e.codec.extension + ".parquet" }

func (e *encoder) Check(fields []types.Field) error {
	_, err := newSchema(fields)
	return err
}

func (e *encoder) NewWriter(out io.Writer, request source.WriteRequest) (source.Writer, error) {
	s, err := newSchema(request.Schema)
	if err != nil {
		return nil, err
	}
	compress, err := e.codec.newCompressor()
	if err != nil {
		return nil, err
	}
	f := &file{out: output{Writer: bufio.NewWriterSize(out, 32<<10)}, schema: s}
	f.shared = &workspace{account: request.Memory, limits: e.limits, codec: e.codec, compress: compress, pages: request.Memory.NewArena()}
	// Every worker may be holding a row group for each of several folders.
	f.shared.groupBytes = min(e.limits.groupBytes, int(request.Memory.Arbiter().Limit()/64))
	for _, l := range s.leaves {
		f.columns = append(f.columns, newColumn(l, f.shared))
	}
	f.shredder = shredder{account: request.Memory, columns: f.columns}
	f.out.put([]byte(magic))
	return f, nil
}

// output counts the bytes written. An error is kept for Flush to return.
type output struct {
	*bufio.Writer
	offset int64
}

func (o *output) put(b []byte) {
	_, _ = o.Write(b)
	o.offset += int64(len(b))
}

// putThrift returns where the value went.
func (o *output) putThrift(value any) (offset int64, length int32, err error) {
	encoded, err := marshal(value)
	offset = o.offset
	o.put(encoded)
	return offset, int32(len(encoded)), err
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

type file struct {
	out      output
	schema   *schema
	shared   *workspace
	columns  []*column
	shredder shredder

	pendingRows int
	groups      []format.RowGroup
	indexes     []pageIndex // of each column of each group
}

func (f *file) Write(b *vector.Batch) error {
	for i, values := range b.Columns {
		if err := f.shredder.shredColumn(f.schema.fields[i], values); err != nil {
			return err
		}
	}
	f.pendingRows += b.Len
	held := 0
	for _, c := range f.columns {
		held += c.heldBytes()
	}
	if f.pendingRows >= f.shared.groupRows || held >= f.shared.groupBytes {
		return f.endGroup()
	}
	return nil
}

func (f *file) endGroup() error {
	if f.pendingRows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: int64(f.pendingRows), FileOffset: f.out.offset, Ordinal: int16(len(f.groups))}
	for _, c := range f.columns {
		meta, index, err := c.endChunk(&f.out)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		f.indexes = append(f.indexes, index)
	}
	f.groups, f.pendingRows = append(f.groups, group), 0
	f.shared.pages.Reset()
	return f.out.Flush()
}

func (f *file) Close() error {
	if err := f.endGroup(); err != nil {
		return err
	}
	if err := f.putIndexes(); err != nil {
		return err
	}
	footer := format.FileMetaData{Version: 1, Schema: f.schema.elements, RowGroups: f.groups, KeyValueMetadata: f.schema.metadata, CreatedBy: createdBy}
	for _, group := range f.groups {
		footer.NumRows += group.NumRows
	}
	for range f.columns {
		footer.ColumnOrders = append(footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	_, length, err := f.out.putThrift(&footer)
	if err != nil {
		return err
	}
	f.out.put(append(binary.LittleEndian.AppendUint32(nil, uint32(length)), magic...))
	return f.out.Flush()
}

// putIndexes keeps each kind of index together, for readers that fetch one kind at once.
func (f *file) putIndexes() (err error) {
	chunk := func(i int) *format.ColumnChunk { return &f.groups[i/len(f.columns)].Columns[i%len(f.columns)] }
	for i, index := range f.indexes {
		if index.bounds == nil {
			continue
		}
		if chunk(i).ColumnIndexOffset, chunk(i).ColumnIndexLength, err = f.out.putThrift(index.bounds); err != nil {
			return err
		}
	}
	for i, index := range f.indexes {
		if chunk(i).OffsetIndexOffset, chunk(i).OffsetIndexLength, err = f.out.putThrift(&index.offsets); err != nil {
			return err
		}
	}
	return nil
}

package arrowipc

import (
	"bytes"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	// targetBytes is the size of a stream. A Python client spends a fixed few
	// hundred microseconds on each, and decodes one while the next is made.
	targetBytes = 2 << 20
	// firstRows are taken on trust, before the size of a row is known.
	firstRows = 16
	// metadataBytes is room for a column's part of the schema and batch headers.
	metadataBytes = 256
)

// Encoder turns batches of any size into Arrow IPC streams of a few megabytes,
// each of which holds the schema and one record batch.
type Encoder struct {
	// MostRows, if positive, limits the rows of a stream.
	MostRows int

	schema  *arrow.Schema
	columns []*column
	slice   *vector.Batch
	emit    func(stream []byte, rows int) error

	rows, size, rowBytes int
	emitted              bool
}

// NewEncoder returns an encoder that gives its streams to emit, to keep.
func NewEncoder(account *memory.Account, schema []types.Field, zone *time.Location, emit func(stream []byte, rows int) error) *Encoder {
	e := &Encoder{emit: emit, slice: &vector.Batch{}}
	fields := make([]arrow.Field, len(schema))
	for i, field := range schema {
		fields[i] = arrowField(field, ZoneName(zone))
		e.columns = append(e.columns, newColumn(account, field.Type, fields[i].Type))
		e.slice.Columns = append(e.slice.Columns, vector.New(account, field.Type))
	}
	e.schema = arrow.NewSchema(fields, nil)
	return e
}

// Write adds a batch's rows.
func (e *Encoder) Write(batch *vector.Batch) error {
	for first := 0; first < batch.Len; first += e.slice.Len {
		step := firstRows
		if e.rowBytes > 0 {
			step = max(1, targetBytes/e.rowBytes)
		}
		if e.MostRows > 0 {
			step = min(step, e.MostRows-e.rows)
		}
		e.slice.Slice(batch, first, min(first+step, batch.Len))
		size := 0
		for i, column := range e.columns {
			if err := column.append(e.slice.Columns[i]); err != nil {
				return err
			}
			size += column.size()
		}
		e.rowBytes = 1 + (size-e.size)/e.slice.Len
		e.rows, e.size = e.rows+e.slice.Len, size
		if max(e.size, e.rows) >= targetBytes || e.rows == e.MostRows {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close emits what is left. A result without rows is one empty stream.
func (e *Encoder) Close() error {
	if e.rows == 0 && e.emitted {
		return nil
	}
	return e.flush()
}

// Flush emits the rows that have been written since the last stream, if there are any.
func (e *Encoder) Flush() error {
	if e.rows == 0 {
		return nil
	}
	return e.flush()
}

// Encode returns a whole batch as one stream, of any size. No rows may be waiting.
func (e *Encoder) Encode(batch *vector.Batch) ([]byte, error) {
	for i, column := range e.columns {
		if err := column.append(batch.Columns[i]); err != nil {
			return nil, err
		}
		e.size += column.size()
	}
	e.rows = batch.Len
	return e.stream()
}

func (e *Encoder) flush() error {
	rows := e.rows
	stream, err := e.stream()
	if err != nil {
		return err
	}
	return e.emit(stream, rows)
}

func (e *Encoder) stream() ([]byte, error) {
	arrays := make([]arrow.Array, len(e.columns))
	for i, column := range e.columns {
		arrays[i] = array.MakeFromData(column.data())
	}
	stream := bytes.NewBuffer(make([]byte, 0, e.size+metadataBytes*(len(arrays)+1)))
	writer := ipc.NewWriter(stream, ipc.WithSchema(e.schema))
	if err := errors.Join(writer.Write(array.NewRecordBatch(e.schema, arrays, int64(e.rows))), writer.Close()); err != nil {
		return nil, err
	}
	for _, column := range e.columns {
		column.reset()
	}
	e.rows, e.size, e.emitted = 0, 0, true
	return stream.Bytes(), nil
}

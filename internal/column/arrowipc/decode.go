package arrowipc

import (
	"bytes"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Limits on local data, which is held on the Go heap.
const (
	maxValues       = 32 << 20
	maxDecodedBytes = 1 << 30
)

// Decode returns the schema and the rows of an IPC stream.
func Decode(stream []byte) (schema []types.Field, rows [][]vector.Value, err error) {
	defer func() {
		// Arrow's arrays check their offsets only by indexing with them.
		switch cause := recover().(type) {
		case nil:
		case *sqlerr.Error:
			err = cause
		default:
			err = malformed(cause)
		}
	}()
	d := &decoder{Allocator: arrowmemory.DefaultAllocator}
	size := int64(len(stream))
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithAllocator(d), ipc.WithMetadataSizeLimit(size), ipc.WithBodySizeLimit(size))
	if err != nil {
		return nil, nil, malformed(err)
	}
	defer reader.Release()
	if schema, err = engineFields(reader.Schema().Fields()); err != nil {
		return nil, nil, err
	}
	for reader.Next() {
		batch := reader.RecordBatch()
		for row := range int(batch.NumRows()) {
			rows = append(rows, d.fields(schema, batch.Columns(), row))
		}
	}
	if err := reader.Err(); err != nil {
		return nil, nil, malformed(err)
	}
	return schema, rows, nil
}

func malformed(cause any) error {
	return sqlerr.InvalidPlan.New("The local data is not a valid Arrow stream: %v.", cause)
}

// decoder counts what it makes, since a small stream can claim many rows.
type decoder struct {
	arrowmemory.Allocator
	values, bytes int
}

func (d *decoder) charge(values, bytes int) {
	if values < 0 || values > maxValues-d.values || bytes < 0 || bytes > maxDecodedBytes-d.bytes {
		panic(sqlerr.Unsupported.New("Local data may have at most %d values and %d bytes. Write more to files.", maxValues, maxDecodedBytes))
	}
	d.values, d.bytes = d.values+values, d.bytes+bytes
}

// Allocate implements Arrow's Allocator.
func (d *decoder) Allocate(size int) []byte {
	d.charge(0, size)
	return d.Allocator.Allocate(size)
}

// Reallocate implements Arrow's Allocator.
func (d *decoder) Reallocate(size int, b []byte) []byte {
	d.charge(0, size)
	return d.Allocator.Reallocate(size, b)
}

// fields also marks as nullable any field that turns out to hold a NULL, since
// the optimizer trusts the schema.
func (d *decoder) fields(fields []types.Field, columns []arrow.Array, row int) []vector.Value {
	d.charge(len(columns)+1, 0)
	values := make([]vector.Value, len(columns))
	for i, column := range columns {
		values[i] = d.value(&fields[i], column, row)
	}
	return values
}

func (d *decoder) value(field *types.Field, from arrow.Array, i int) vector.Value {
	if from.DataType().ID() == arrow.NULL || from.IsNull(i) {
		field.Nullable = true
		return nil
	}
	switch a := from.(type) {
	case *array.Struct:
		columns := make([]arrow.Array, a.NumField())
		for f := range columns {
			columns[f] = a.Field(f)
		}
		return d.fields(field.Type.Fields, columns, i)
	case *array.Map:
		first, end := a.ValueOffsets(i)
		d.charge(2*int(end-first), 0)
		entries := make([]vector.Entry, end-first)
		for n := range entries {
			entries[n].Key = d.value(&field.Type.Fields[0], a.Keys(), int(first)+n)
			entries[n].Value = d.value(&field.Type.Fields[1], a.Items(), int(first)+n)
			if entries[n].Key == nil {
				panic("a map has a NULL key")
			}
		}
		return entries
	case array.ListLike:
		first, end := a.ValueOffsets(i)
		d.charge(int(end-first), 0)
		elements := make([]vector.Value, end-first)
		for n := range elements {
			elements[n] = d.value(&field.Type.Fields[0], a.ListValues(), int(first)+n)
		}
		return elements
	case interface{ Value(int) string }:
		d.charge(0, len(a.Value(i)))
		return strings.Clone(a.Value(i))
	case interface{ Value(int) []byte }:
		d.charge(0, len(a.Value(i)))
		return string(a.Value(i))
	default:
		return fixedValue(field.Type, from, i)
	}
}

func fixedValue(t types.Type, from arrow.Array, i int) vector.Value {
	switch a := from.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Int8:
		return a.Value(i)
	case *array.Int16:
		return a.Value(i)
	case *array.Int32:
		return a.Value(i)
	case *array.Int64:
		return a.Value(i)
	case *array.Float32:
		return a.Value(i)
	case *array.Float64:
		return a.Value(i)
	case *array.Date32:
		return int32(a.Value(i))
	case *array.MonthInterval:
		return int32(a.Value(i))
	case *array.Timestamp:
		return microseconds(int64(a.Value(i)), a.DataType().(*arrow.TimestampType).Unit)
	case *array.Duration:
		return microseconds(int64(a.Value(i)), a.DataType().(*arrow.DurationType).Unit)
	case *array.MonthDayNanoInterval:
		x := a.Value(i)
		return types.CalendarInterval{Months: x.Months, Days: x.Days, Microseconds: x.Nanoseconds / 1000}
	default:
		x := from.(*array.Decimal128).Value(i)
		unscaled := decimal.Int128{Lo: x.LowBits(), Hi: x.HighBits()}
		if !unscaled.Fits(t.Precision) {
			panic("a decimal has more digits than its type")
		}
		return unscaled
	}
}

func microseconds(count int64, unit arrow.TimeUnit) int64 {
	if unit == arrow.Nanosecond {
		return civil.FloorDiv(count, 1000)
	}
	factor := unit.Multiplier().Microseconds()
	if count*factor/factor != count {
		panic(sqlerr.ArithmeticOverflow.New("%d %s do not fit in a timestamp or interval.", count, unit))
	}
	return count * factor
}

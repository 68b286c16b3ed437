package arrowipc

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// mostExpandedBytes bounds what a compressed stream may claim to hold.
const mostExpandedBytes = 1 << 30

// Record is one record batch of a stream. It lies on the Go heap, and is safe for concurrent use.
type Record struct{ batch arrow.RecordBatch }

// Decode returns the schema and the record batches of an IPC stream. A field
// that turns out to hold a NULL is nullable, since the optimizer trusts the schema.
func Decode(stream []byte) (schema []types.Field, records []Record, err error) {
	defer recoverMalformed(&err)
	size := int64(len(stream))
	allocator := &limitedAllocator{arrowmemory.DefaultAllocator, 2*len(stream) + mostExpandedBytes}
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithAllocator(allocator), ipc.WithMetadataSizeLimit(size), ipc.WithBodySizeLimit(size))
	if err != nil {
		return nil, nil, malformed(err)
	}
	defer reader.Release()
	if schema, err = engineFields(reader.Schema().Fields()); err != nil {
		return nil, nil, err
	}
	for reader.Next() {
		batch := reader.RecordBatch()
		batch.Retain()
		if batch.NumRows() < 0 {
			return nil, nil, malformed("a batch has a negative length")
		}
		for i, column := range batch.Columns() {
			noteNulls(&schema[i], column)
		}
		records = append(records, Record{batch})
	}
	if err := reader.Err(); err != nil {
		return nil, nil, malformed(err)
	}
	return schema, records, nil
}

func malformed(cause any) error {
	return sqlerr.InvalidPlan.New("The data is not a valid Arrow stream: %v.", cause)
}

// recoverMalformed is deferred because Arrow's arrays check their offsets only by indexing with them.
func recoverMalformed(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *sqlerr.Error:
		*err = cause
	default:
		*err = malformed(cause)
	}
}

type limitedAllocator struct {
	arrowmemory.Allocator
	left int
}

func (l *limitedAllocator) charge(size int) {
	if l.left -= size; size < 0 || l.left < 0 {
		panic(sqlerr.Unsupported.New("An Arrow stream may expand to at most %d bytes.", mostExpandedBytes))
	}
}

// Allocate implements Arrow's Allocator.
func (l *limitedAllocator) Allocate(size int) []byte {
	l.charge(size)
	return l.Allocator.Allocate(size)
}

// Reallocate implements Arrow's Allocator.
func (l *limitedAllocator) Reallocate(size int, b []byte) []byte {
	l.charge(size)
	return l.Allocator.Reallocate(size, b)
}

// partsOf returns the arrays that hold a nested array's fields, elements, or keys and values.
func partsOf(from arrow.Array) []arrow.Array {
	switch a := from.(type) {
	case *array.Struct:
		parts := make([]arrow.Array, a.NumField())
		for i := range parts {
			parts[i] = a.Field(i)
		}
		return parts
	case *array.Map:
		return []arrow.Array{a.Keys(), a.Items()}
	case array.ListLike:
		return []arrow.Array{a.ListValues()}
	default:
		return nil
	}
}

func noteNulls(field *types.Field, from arrow.Array) {
	field.Nullable = field.Nullable || from.NullN() > 0
	parts := partsOf(from)
	if field.Type.Kind == types.MapKind && parts[0].NullN() > 0 {
		panic("a map has a NULL key")
	}
	for i := 0; i < len(field.Type.Fields) && field.Type.Kind != types.VariantKind; i++ {
		noteNulls(&field.Type.Fields[i], parts[i])
	}
}

// Len returns the number of rows.
func (r Record) Len() int { return int(r.batch.NumRows()) }

// Read resets out, which has the column's type, to a copy of its rows from first up to end.
func (r Record) Read(out *vector.Vector, column, first, end int) (err error) {
	defer recoverMalformed(&err)
	out.Reset(end - first)
	fill(out, 0, r.batch.Column(column), first, end-first)
	return variant.Check(out)
}

// fill copies count rows of an array, from first on, to the rows of v from at on.
func fill(v *vector.Vector, at int, from arrow.Array, first, count int) {
	if count == 0 || v.Type.Kind == types.NullKind {
		return
	}
	var nulls []bool
	if from.NullN() > 0 {
		nulls = v.MutableNulls()[at : at+count]
		unpack(nulls, from.NullBitmapBytes(), from.Data().Offset()+first, false)
	}
	switch a := from.(type) {
	case *array.Struct:
		for i, part := range partsOf(a) {
			fill(v.Children()[i], at, part, first, count)
		}
	case array.ListLike:
		fillCollections(v, at, a, first, count)
	case *array.Boolean:
		unpack(v.Values[bool]()[at:at+count], a.Data().Buffers()[1].Bytes(), a.Data().Offset()+first, true)
	default:
		fillScalars(v, at, from, first, count, nulls)
	}
}

// unpack sets each flag to whether its bit is as wanted.
func unpack(flags []bool, bits []byte, first int, wanted bool) {
	for i := range flags {
		flags[i] = bitutil.BitIsSet(bits, first+i) == wanted
	}
}

func fillCollections(v *vector.Vector, at int, from array.ListLike, first, count int) {
	start, _ := from.ValueOffsets(first)
	_, end := from.ValueOffsets(first + count - 1)
	parts, held := partsOf(from), v.Children()[0].Len()
	for i := range count {
		low, high := from.ValueOffsets(first + i)
		if low < start || low > high || high > end || start < 0 || end > int64(parts[0].Len()) {
			panic("the offsets of a list are out of order")
		}
		v.Values[vector.Span]()[at+i] = vector.Span{Offset: uint32(int64(held) + low - start), Len: uint32(high - low)}
	}
	for i, child := range v.Children() {
		child.Resize(held + int(end-start))
		fill(child, held, parts[i], int(start), int(end-start))
	}
}

func fillScalars(v *vector.Vector, at int, from arrow.Array, first, count int, nulls []bool) {
	buffers, place := from.Data().Buffers(), from.Data().Offset()+first
	stored := func(width, count int) []byte {
		values := buffers[1].Bytes()
		return values[:len(values):len(values)][place*width : (place+count)*width]
	}
	switch t := from.DataType().(type) {
	case *arrow.StringType, *arrow.BinaryType:
		fillStrings(v, at, memory.Reinterpret[int32](stored(4, count+1)), buffers[2])
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		fillStrings(v, at, memory.Reinterpret[int64](stored(8, count+1)), buffers[2])
	case *arrow.Decimal128Type:
		fillDecimals(v, at, memory.Reinterpret[decimal.Int128](stored(16, count)), nulls)
	case *arrow.MonthDayNanoIntervalType:
		for i, x := range memory.Reinterpret[arrow.MonthDayNanoInterval](stored(16, count)) {
			v.Values[types.CalendarInterval]()[at+i] = types.CalendarInterval{Months: x.Months, Days: x.Days, Microseconds: x.Nanoseconds / 1000}
		}
	default:
		width := v.Layout.Width()
		copy(v.Bytes()[at*width:], stored(width, count))
		if timed, ok := t.(arrow.TemporalWithUnit); ok && timed.TimeUnit() != arrow.Microsecond {
			toMicroseconds(v.Values[int64]()[at:at+count], timed.TimeUnit(), nulls)
		}
	}
}

func fillStrings[Offset int32 | int64](v *vector.Vector, at int, offsets []Offset, buffer *arrowmemory.Buffer) {
	var text []byte
	if buffer != nil {
		text = buffer.Bytes()[:buffer.Len():buffer.Len()]
	}
	views, arena := v.Values[vector.View]()[at:at+len(offsets)-1], v.Arena()
	for i := range views {
		views[i] = vector.CopyView(arena, text[offsets[i]:offsets[i+1]])
	}
}

func fillDecimals(v *vector.Vector, at int, values []decimal.Int128, nulls []bool) {
	for i, x := range values {
		if !x.Fits(v.Type.Precision) && (nulls == nil || !nulls[i]) {
			panic("a decimal has more digits than its type")
		}
	}
	if v.Layout == types.Int128Layout {
		copy(v.Values[decimal.Int128]()[at:], values)
		return
	}
	short := v.Values[int64]()[at:]
	for i, x := range values {
		short[i] = int64(x.Lo)
	}
}

func toMicroseconds(counts []int64, unit arrow.TimeUnit, nulls []bool) {
	factor := unit.Multiplier().Microseconds()
	for i, count := range counts {
		if unit == arrow.Nanosecond {
			counts[i] = civil.FloorDiv(count, 1000)
		} else if counts[i] = count * factor; counts[i]/factor != count && (nulls == nil || !nulls[i]) {
			panic(sqlerr.ArithmeticOverflow.New("%d %s do not fit in a timestamp or interval.", count, unit))
		}
	}
}

// Rows returns the values of a few records, one by one.
func Rows(account *memory.Account, schema []types.Field, records []Record) ([][]vector.Value, error) {
	var rows [][]vector.Value
	batch := &vector.Batch{}
	for _, field := range schema {
		batch.Columns = append(batch.Columns, vector.New(account, field.Type))
	}
	for _, record := range records {
		for i, column := range batch.Columns {
			if err := record.Read(column, i, 0, record.Len()); err != nil {
				return nil, err
			}
		}
		for row := range record.Len() {
			rows = append(rows, batch.Row(row))
		}
	}
	return rows, nil
}

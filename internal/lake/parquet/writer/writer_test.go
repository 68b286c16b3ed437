package writer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func field(name string, t types.Type) types.Field {
	return types.Field{Name: name, Type: t, Nullable: true}
}

// write returns a file of one column, given in batches of random size and form.
func write(t *testing.T, random *rand.Rand, e *encoder, of types.Type, values []vector.Value, batchRows int) []byte {
	t.Helper()
	account := memorytest.Account(t)
	defer account.Close()
	var out bytes.Buffer
	w, err := e.NewWriter(&out, source.WriteRequest{Schema: []types.Field{field("c", of)}, Memory: account})
	for err == nil && len(values) > 0 {
		n := min(1+random.IntN(batchRows), len(values))
		column := vectortest.Vector(random, account, of, values[:n])
		err = w.Write(&vector.Batch{Columns: []*vector.Vector{column}, Len: n})
		column.Free()
		values = values[n:]
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func writeDefault(t *testing.T, of types.Type, values ...vector.Value) []byte {
	t.Helper()
	return write(t, rand.New(rand.NewPCG(1, 1)), &encoder{codecs["snappy"], defaultLimits}, of, values, 2048)
}

// checkValues reads the file with Arrow's library.
func checkValues(t *testing.T, file []byte, want []vector.Value) {
	t.Helper()
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(file), nil, pqarrow.ArrowReadProperties{}, arrowmemory.DefaultAllocator)
	if err != nil {
		t.Fatal(err)
	}
	defer table.Release()
	var got []vector.Value
	for _, part := range table.Column(0).Data().Chunks() {
		got = append(got, arrowValues(part, 0, int64(part.Len()))...)
	}
	if len(got) != len(want) {
		t.Fatalf("read %d rows of %d", len(got), len(want))
	}
	for row := range want {
		if a, b := fmt.Sprintf("%#v", got[row]), fmt.Sprintf("%#v", want[row]); a != b {
			t.Fatalf("row %d is %.200s, want %.200s", row, a, b)
		}
	}
}

func arrowValues(a arrow.Array, first, end int64) []vector.Value {
	values := make([]vector.Value, end-first)
	for i := range values {
		values[i] = arrowValue(a, int(first)+i)
	}
	return values
}

func arrowValue(a arrow.Array, row int) vector.Value {
	if a.IsNull(row) {
		return nil
	}
	switch a := a.(type) {
	case *array.Map:
		first, end := a.ValueOffsets(row)
		entries := []vector.Entry{}
		for i := int(first); i < int(end); i++ {
			entries = append(entries, vector.Entry{Key: arrowValue(a.Keys(), i), Value: arrowValue(a.Items(), i)})
		}
		return entries
	case *array.List:
		first, end := a.ValueOffsets(row)
		return arrowValues(a.ListValues(), first, end)
	case *array.Struct:
		fields := make([]vector.Value, a.NumField())
		for i := range fields {
			fields[i] = arrowValue(a.Field(i), row)
		}
		return fields
	case *array.Decimal128:
		return decimal.Int128{Lo: a.Value(row).LowBits(), Hi: a.Value(row).HighBits()}
	case *array.Date32:
		return int32(a.Value(row))
	case *array.Timestamp:
		return int64(a.Value(row))
	case *array.Binary:
		return a.ValueString(row)
	case *array.Int8:
		return a.Value(row)
	case *array.Float32:
		return a.Value(row)
	case *array.Float64:
		return a.Value(row)
	default:
		return a.GetOneForMarshal(row)
	}
}

func open(t *testing.T, file []byte) *parquet.File {
	t.Helper()
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// checkStatistics holds what the footer and the indexes say against each page,
// as a second library reads and orders its values.
func checkStatistics(t *testing.T, file []byte) {
	t.Helper()
	f := open(t, file)
	for g, group := range f.RowGroups() {
		for c, chunk := range group.ColumnChunks() {
			stated := f.Metadata().RowGroups[g].Columns[c].MetaData.Statistics
			index, _ := chunk.ColumnIndex() // absent where a NaN is
			offsets, err := chunk.OffsetIndex()
			if err != nil {
				t.Fatal(err)
			}
			var all []parquet.Value
			var rows, nulls int64
			pages := chunk.Pages()
			for p := range offsets.NumPages() {
				page, err := pages.ReadPage()
				if err != nil {
					t.Fatal(err)
				}
				values := make([]parquet.Value, page.NumValues())
				if _, err := page.Values().ReadValues(values); err != nil && !errors.Is(err, io.EOF) {
					t.Fatal(err)
				}
				if offsets.FirstRowIndex(p) != rows || values[0].RepetitionLevel() != 0 {
					t.Fatalf("page %d does not begin with row %d", p, rows)
				}
				values = slices.DeleteFunc(values, parquet.Value.IsNull)
				rows, nulls, all = rows+page.NumRows(), nulls+page.NumNulls(), append(all, values...)
				if stated.MinValue == nil {
					continue
				}
				if index.NullCount(p) != page.NumNulls() || index.NullPage(p) != (len(values) == 0) {
					t.Fatalf("page %d has %d NULLs, not %d", p, page.NumNulls(), index.NullCount(p))
				}
				checkBounds(t, chunk.Type(), values, index.MinValue(p), index.MaxValue(p))
			}
			if stated.NullCount != nulls || rows != group.NumRows() {
				t.Fatalf("the chunk has %d rows and %d NULLs, not %d and %d", rows, nulls, group.NumRows(), stated.NullCount)
			}
			kind := chunk.Type().Kind()
			hasNaN := slices.ContainsFunc(all, func(v parquet.Value) bool {
				return kind == parquet.Double && math.IsNaN(v.Double()) || kind == parquet.Float && math.IsNaN(float64(v.Float()))
			})
			if (stated.MinValue == nil) != (hasNaN || len(all) == 0) {
				t.Fatalf("the least of %d values is stated as %v; NaN: %v", len(all), stated.MinValue, hasNaN)
			}
			if stated.MinValue != nil {
				checkBounds(t, chunk.Type(), all, kind.Value(stated.MinValue), kind.Value(stated.MaxValue))
			}
		}
	}
}

func checkBounds(t *testing.T, of parquet.Type, values []parquet.Value, low, high parquet.Value) {
	t.Helper()
	if len(values) == 0 {
		return
	}
	check := func(extreme, bound parquet.Value, outside int) {
		cut := of.Kind() == parquet.ByteArray && len(extreme.ByteArray()) > mostBoundBytes
		if order := of.Compare(bound, extreme); !cut && order != 0 || cut && order*outside <= 0 {
			t.Fatalf("the bound of %.200q is stated as %q", extreme, bound)
		}
	}
	check(slices.MinFunc(values, of.Compare), low, -1)
	check(slices.MaxFunc(values, of.Compare), high, 1)
}

func randomType(random *rand.Rand, depth int) types.Type {
	leaves := append([]types.Type{types.Binary, types.Timestamp, types.TimestampNTZ, types.Decimal(9, 2)}, vectortest.Orderable...)
	switch choice := random.IntN(6); {
	case depth == 0 || choice > 2:
		return leaves[random.IntN(len(leaves))]
	case choice == 0:
		return types.Array(randomType(random, depth-1), true)
	case choice == 1:
		return types.Map(types.String, randomType(random, depth-1), true)
	default:
		return types.Struct(field("x", randomType(random, depth-1)), field("y", randomType(random, depth-1)))
	}
}

func randomValue(random *rand.Rand, of types.Type, variety int) vector.Value {
	if !of.Nested() {
		return vectortest.Value(random, of, variety)
	}
	if random.IntN(8) == 0 {
		return nil
	}
	parts, entries := []vector.Value{}, []vector.Entry{}
	if of.Kind == types.StructKind {
		for _, f := range of.Fields {
			parts = append(parts, randomValue(random, f.Type, variety))
		}
		return parts
	}
	for i := range random.IntN(4) {
		parts = append(parts, randomValue(random, of.Fields[len(of.Fields)-1].Type, variety))
		entries = append(entries, vector.Entry{Key: fmt.Sprint(i), Value: parts[i]})
	}
	if of.Kind == types.MapKind {
		return entries
	}
	return parts
}

func TestOtherLibrariesReadRandomFiles(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			of, variety := randomType(random, 3), []int{1, 3, 40, 5000}[random.IntN(4)]
			var values []vector.Value
			for rows := random.IntN(600); len(values) < rows; {
				run := 1 + random.IntN(100)*vector.Bit(random.IntN(50) == 0)
				values = append(values, slices.Repeat([]vector.Value{randomValue(random, of, variety)}, run)...)
			}
			e := &encoder{codecs[[]string{"none", "snappy", "gzip", "zstd", "lz4_raw"}[seed%5]], defaultLimits}
			if seed%3 > 0 {
				e.limits = limits{50 + random.IntN(600), 8 << 10, 1 + random.IntN(200), 1 + random.IntN(2000), random.IntN(1000)}
			}
			file := write(t, random, e, of, values, 1+random.IntN(200))
			checkValues(t, file, values)
			checkStatistics(t, file)
		})
	}
}

func TestHugeStringAmongShortOnes(t *testing.T) {
	values := []vector.Value{"a", strings.Repeat("é", 1<<20), "b", nil, ""}
	file := writeDefault(t, types.String, values...)
	checkValues(t, file, values)
	checkStatistics(t, file)
}

func TestDictionaryIsUsedOnlyWhereItPays(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for distinct, wantDictionary := range map[int]bool{2: true, 300: true, 40_000: true, 1 << 60: false} {
		values := make([]vector.Value, 100_000)
		for i := range values {
			values[i] = random.Int64N(int64(distinct))
		}
		file := writeDefault(t, types.Long, values...)
		checkValues(t, file, values)
		encodings := open(t, file).Metadata().RowGroups[0].Columns[0].MetaData.Encoding
		if slices.Contains(encodings, format.RLEDictionary) != wantDictionary {
			t.Errorf("%d distinct values are encoded as %v", distinct, encodings)
		}
	}
}

func TestStringBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	letters := []string{"\x00", "a", "b", "\x7f", "ÿ", "\ud7ff", "語", "\U0010ffff"}
	for range 300 {
		prefix := strings.Repeat("p", 1+random.IntN(70))
		values := make([]vector.Value, 1+random.IntN(40))
		for i := range values {
			text := prefix[:len(prefix)-random.IntN(len(prefix))*vector.Bit(random.IntN(40) == 0)]
			for range random.IntN(12) {
				text += letters[random.IntN(len(letters))]
			}
			values[i] = text
		}
		file := writeDefault(t, types.String, values...)
		checkStatistics(t, file)
		if s := open(t, file).Metadata().RowGroups[0].Columns[0].MetaData.Statistics; !utf8.Valid(s.MinValue) || !utf8.Valid(s.MaxValue) {
			t.Fatalf("the bounds %q and %q are not text", s.MinValue, s.MaxValue)
		}
	}
	file := writeDefault(t, types.Binary, strings.Repeat("\xff", 100))
	if s := open(t, file).Metadata().RowGroups[0].Columns[0].MetaData.Statistics; s.MaxValue != nil {
		t.Errorf("no short value is great enough, yet the bound is %q", s.MaxValue)
	}
}

func TestBoundsOfZeroCoverBothZeros(t *testing.T) {
	s := open(t, writeDefault(t, types.Float, float32(0))).Metadata().RowGroups[0].Columns[0].MetaData.Statistics
	if !bytes.Equal(s.MinValue, []byte{0, 0, 0, 0x80}) || !bytes.Equal(s.MaxValue, []byte{0, 0, 0, 0}) {
		t.Errorf("the bounds are %x and %x", s.MinValue, s.MaxValue)
	}
}

func TestIntervalsCarrySparksSchema(t *testing.T) {
	got, _ := open(t, writeDefault(t, types.Array(types.DayTime, true))).Lookup("org.apache.spark.sql.parquet.row.metadata")
	const want = `{"fields":[{"metadata":{},"name":"c","nullable":true,` +
		`"type":{"containsNull":true,"elementType":"interval day to second","type":"array"}}],"type":"struct"}`
	if got != want {
		t.Errorf("the schema is %s", got)
	}
}

func TestRefusals(t *testing.T) {
	if _, err := NewEncoder(files.NewOptions(map[string]string{"Compression": "lzo"})); !errors.Is(err, sqlerr.CodecNotAvailable) {
		t.Errorf("lzo: %v", err)
	}
	deep := types.Int
	for range 200 {
		deep = types.Array(deep, true)
	}
	for want, of := range map[error]types.Type{
		sqlerr.UnsupportedSourceType: types.Array(types.Calendar, true), sqlerr.EmptySchema: types.Struct(), sqlerr.Unsupported: deep,
	} {
		if err := new(encoder).Check([]types.Field{field("c", of)}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestFailedOutputIsReported(t *testing.T) {
	reader, out := io.Pipe()
	full := errors.New("no space")
	_ = reader.CloseWithError(full)
	request := source.WriteRequest{Schema: []types.Field{field("c", types.Int)}, Memory: memorytest.Account(t)}
	w, err := (&encoder{uncompressed, defaultLimits}).NewWriter(out, request)
	if err == nil {
		err = w.Close()
	}
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	const rows, batchRows = 1 << 18, 2048
	random := rand.New(rand.NewPCG(4, 4))
	for _, c := range []struct {
		name  string
		of    types.Type
		value func() vector.Value
	}{
		{"few numbers", types.Long, func() vector.Value { return random.Int64N(1000) }},
		{"many numbers", types.Long, func() vector.Value { return random.Int64N(1e8) }},
		{"few strings", types.String, func() vector.Value { return []vector.Value{nil, fmt.Sprint("tag-", random.IntN(700))}[random.IntN(2)] }},
		{"many strings", types.String, func() vector.Value { return fmt.Sprintf("/some/path/%d/%d", random.IntN(1e5), random.IntN(30)) }},
		{"arrays", types.Array(types.Int, true), func() vector.Value { return []vector.Value{random.Int32N(99), random.Int32N(99)}[random.IntN(3):] }},
	} {
		b.Run(c.name, func(b *testing.B) {
			account := memorytest.Account(b)
			all, batch := vector.NewBatch(account, []types.Type{c.of}), vector.NewBatch(account, []types.Type{c.of})
			for range rows {
				all.Columns[0].AppendValue(c.value())
			}
			for b.Loop() {
				request := source.WriteRequest{Schema: []types.Field{field("c", c.of)}, Memory: account.Open("file")}
				w, err := (&encoder{codecs["snappy"], defaultLimits}).NewWriter(io.Discard, request)
				for first := 0; err == nil && first < rows; first += batchRows {
					batch.Slice(all, first, first+batchRows)
					err = w.Write(batch)
				}
				if err := errors.Join(err, w.Close()); err != nil {
					b.Fatal(err)
				}
				request.Memory.Close()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}

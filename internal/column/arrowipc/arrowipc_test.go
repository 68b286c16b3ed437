package arrowipc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var everyLayout = []types.Type{
	types.Null, types.Boolean, types.Short, types.Date, types.Timestamp, types.Double, types.Decimal(9, 2), types.Decimal(30, 2),
	types.String, types.Calendar, types.Array(types.Array(types.String, true), true), types.Map(types.Boolean, types.Binary, true),
	types.Struct(types.Field{Name: "a", Type: types.Array(types.Boolean, true), Nullable: true}, types.Field{Name: "b", Type: types.String, Nullable: true}),
}

func randomValue(r *rand.Rand, t types.Type, nulls bool) vector.Value {
	if t.Kind == types.NullKind || nulls && r.IntN(4) == 0 {
		return nil
	}
	switch t.Kind {
	case types.BooleanKind:
		return r.IntN(2) == 0
	case types.ShortKind:
		return int16(r.Int32())
	case types.DateKind:
		return r.Int32()
	case types.TimestampKind:
		return r.Int64()
	case types.DoubleKind:
		return r.Float64()
	case types.DecimalKind:
		return decimal.From64(r.Int64N(2000) - 1000)
	case types.CalendarKind:
		return types.CalendarInterval{Months: r.Int32(), Days: r.Int32(), Microseconds: int64(r.Int32())}
	case types.ArrayKind:
		elements := make([]vector.Value, r.IntN(4))
		for i := range elements {
			elements[i] = randomValue(r, t.Element(), nulls)
		}
		return elements
	case types.MapKind:
		return []vector.Entry{{Key: true, Value: randomValue(r, types.Binary, nulls)}, {Key: false, Value: ""}}[:r.IntN(3)]
	case types.StructKind:
		return []vector.Value{randomValue(r, t.Fields[0].Type, nulls), randomValue(r, t.Fields[1].Type, nulls)}
	default:
		return "abcdefghijklmnopqrstuvwxyz"[r.IntN(27):]
	}
}

// randomStream encodes batches in every form, some without NULLs, and returns their rows too.
func randomStream(tb testing.TB, seed uint64, batches int) (stream []byte, rows [][]vector.Value) {
	r, account := rand.New(rand.NewPCG(seed, 1)), memorytest.Account(tb)
	var schema []types.Field
	for _, t := range everyLayout {
		schema = append(schema, types.Field{Name: "c", Type: t, Nullable: true})
	}
	encoder := NewEncoder(account, schema, time.UTC, func(encoded []byte, _ int) error {
		stream = encoded
		return nil
	})
	for range batches {
		batch := vector.NewBatch(account, everyLayout)
		batch.Len = 1 + r.IntN(40)
		for _, column := range batch.Columns {
			values, nulls := vector.New(account, column.Type), r.IntN(2) == 0
			for range batch.Len {
				values.AppendValue(randomValue(r, column.Type, nulls))
			}
			switch r.IntN(3) {
			case 0:
				column.Refer(values)
			case 1:
				column.SetConstant(values.Get(0), batch.Len)
			default:
				codes := column.ResetCoded(batch.Len, vector.NewDictionary(values))
				for i := range codes {
					codes[i] = uint32(r.IntN(batch.Len))
				}
			}
		}
		for row := range batch.Len {
			rows = append(rows, batch.Row(row))
		}
		if err := encoder.Write(batch); err != nil {
			tb.Fatal(err)
		}
	}
	if err := encoder.Close(); err != nil {
		tb.Fatal(err)
	}
	return stream, rows
}

func decodeRows(t *testing.T, stream []byte) ([]types.Field, [][]vector.Value, error) {
	schema, records, err := Decode(stream)
	if err != nil || len(records) != 1 || records[0].Len() > 1000 {
		return nil, nil, err
	}
	rows, err := Rows(memorytest.Account(t), schema, records)
	return schema, rows, err
}

func TestArrowReadsWhatWasEncoded(t *testing.T) {
	for seed := range uint64(40) {
		stream, want := randomStream(t, seed, int(seed%5))
		schema, got, err := decodeRows(t, stream)
		if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
			t.Fatalf("seed %d: got %v and %v, want %v", seed, err, got, want)
		}
		for i, field := range schema {
			if !field.Type.Equal(everyLayout[i]) {
				t.Fatalf("%s came back as %s", everyLayout[i], field.Type)
			}
		}
	}
}

func TestLongStringsAreCutIntoSmallStreams(t *testing.T) {
	account, total := memorytest.Account(t), 0
	batch := vector.NewBatch(account, []types.Type{types.String})
	batch.Len = 300
	batch.Columns[0].SetConstant(strings.Repeat("x", 100_000), batch.Len)
	encoder := NewEncoder(account, []types.Field{{Type: types.String}}, time.UTC, func(stream []byte, rows int) error {
		if total += rows; len(stream) > 2*targetBytes {
			t.Errorf("a stream has %d bytes", len(stream))
		}
		return nil
	})
	if err := errors.Join(encoder.Write(batch), encoder.Close()); err != nil || total != batch.Len {
		t.Errorf("got %d rows and %v", total, err)
	}
}

func FuzzDecode(f *testing.F) {
	stream, _ := randomStream(f, 3, 1)
	f.Add(stream)
	f.Add(stream[:len(stream)/2])
	f.Fuzz(func(t *testing.T, stream []byte) {
		if _, _, err := decodeRows(t, stream); err != nil {
			if _, ok := errors.AsType[*sqlerr.Error](err); !ok {
				t.Errorf("%v has no class", err)
			}
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	for _, t := range []types.Type{types.Double, types.Decimal(9, 2), types.String} {
		b.Run(t.String(), func(b *testing.B) {
			r, account := rand.New(rand.NewPCG(1, 1)), memorytest.Account(b)
			batch := vector.NewBatch(account, []types.Type{t})
			for batch.Len = 0; batch.Len < 2048; batch.Len++ {
				batch.Columns[0].AppendValue(randomValue(r, t, true))
			}
			encoder := NewEncoder(account, []types.Field{{Type: t, Nullable: true}}, time.UTC, func([]byte, int) error { return nil })
			for b.Loop() {
				if err := encoder.Write(batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len), "ns/row")
		})
	}
}

package sort

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
	"github.com/carbidesql/carbide/internal/exec/pipeline/pipelinetest"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// table has a column for each key, and then each row's number, which shows an unstable sort.
type table struct {
	physical.Values
	keys []expr.SortKey
	rows []pipelinetest.Row
}

func randomTable(random *rand.Rand, rows int) *table {
	t := &table{rows: make([]pipelinetest.Row, rows)}
	for range 1 + random.IntN(3) {
		of := vectortest.Orderable[random.IntN(len(vectortest.Orderable))]
		if random.IntN(4) == 0 {
			of = types.String
		}
		column := expr.NewColumn("key", of, true)
		t.Columns = append(t.Columns, column)
		t.keys = append(t.keys, expr.SortKey{Expr: column, Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0})
		variety, wide, nullable := []int{1, 4, 50, 1 << 30}[random.IntN(4)], random.IntN(3) == 0, random.IntN(2) == 0
		prefix := strings.Repeat("p", []int{0, 0, 7, 90}[random.IntN(4)])
		for i := range t.rows {
			value := vectortest.Value(random, of, variety)
			for value == nil && !nullable {
				value = vectortest.Value(random, of, variety)
			}
			if wide {
				value = widen(random, of, value, prefix)
			}
			t.rows[i] = append(t.rows[i], value)
		}
	}
	if random.IntN(5) == 0 {
		t.rows = t.sorted()
	}
	t.Columns = append(t.Columns, expr.NewColumn("number", types.Int, false))
	for i := range t.rows {
		t.rows[i] = append(t.rows[i], int32(i))
	}
	return t
}

// widen returns values that take more than one round to tell apart.
func widen(random *rand.Rand, of types.Type, value vector.Value, prefix string) vector.Value {
	switch value.(type) {
	case int64:
		return []int64{math.MinInt64, math.MaxInt64, 0, int64(random.Uint64())}[random.IntN(4)] ^ random.Int64N(4)
	case float64:
		return math.Float64frombits(random.Uint64() &^ (random.Uint64N(2) * (1<<62 - 4)))
	case string:
		for range random.IntN(20) {
			prefix += []string{"\x00", "\xff", "a"}[random.IntN(3)]
		}
		return prefix
	case decimal.Int128:
		if of.Layout() == types.Int128Layout {
			return decimal.Int128{Lo: random.Uint64(), Hi: random.Int64N(4) - 2}
		}
	}
	return value
}

func (t *table) sorted() []pipelinetest.Row {
	return slices.SortedStableFunc(slices.Values(t.rows), func(a, b pipelinetest.Row) int {
		for i, key := range t.keys {
			if order := pipelinetest.Compare(a[i], b[i], key); order != 0 {
				return order
			}
		}
		return 0
	})
}

func TestSortIsStableSort(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			batchRows := []int{2, 16, 200}[random.IntN(3)]
			in := randomTable(random, random.IntN([]int{3, 200, 2000}[random.IntN(3)]))
			op := pipelinetest.Squeeze(t, random, pipelinetest.Operator(t, 1+random.IntN(4), batchRows))
			out, err := Sort(op, &physical.Sort{Columns: in.Columns, Input: in, Keys: in.keys}, pipelinetest.Stream(random, op, in.Columns, in.rows))
			if err != nil {
				t.Fatal(err)
			}
			pipelinetest.Check(t, op, out, in.sorted())
		})
	}
}

func TestTopNIsPartOfSort(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			in := randomTable(random, random.IntN(600))
			node := &physical.TopN{
				Columns: in.Columns, Input: in, Keys: in.keys, Offset: random.Int64N(2) * random.Int64N(50),
				Count: random.Int64N([]int64{3, 30, 300, math.MaxInt64}[random.IntN(4)]),
			}
			op, threshold := pipelinetest.Operator(t, 1+random.IntN(4), 1+random.IntN(40)), NewThreshold(node)
			out, err := TopN(op, node, threshold, pipelinetest.Stream(random, op, in.Columns, in.rows))
			if err != nil {
				t.Fatal(err)
			}
			want := in.sorted()[min(int(node.Offset), len(in.rows)):]
			want = want[:min(int(node.Count), len(want))]
			pipelinetest.Check(t, op, out, want)

			filter, values := threshold.For(in.Columns[0]), vector.New(op.Memory, in.Columns[0].Type())
			low, high := filter.Bounds()
			for _, row := range want {
				values.AppendValue(row[0])
				outside := low != nil && vector.CompareValues(row[0], low) < 0 || high != nil && vector.CompareValues(row[0], high) > 0
				if row[0] == nil && !filter.PassesNull() || row[0] != nil && outside {
					t.Fatalf("%v is in the result, but not within %v and %v", row[0], low, high)
				}
			}
			if passed := filter.Select(values, make([]uint32, len(want)+memory.Padding)); passed != len(want) {
				t.Fatalf("the filter passes %d of the result's %d rows", passed, len(want))
			}
		})
	}
}

func TestThresholdDropsWorseRows(t *testing.T) {
	column := expr.NewColumn("key", types.Long, true)
	threshold := NewThreshold(&physical.TopN{Keys: []expr.SortKey{{Expr: column, Descending: true}}})
	threshold.tighten(int64(5))
	threshold.tighten(int64(3))
	values, selected := vector.New(memorytest.Account(t), types.Long), make([]uint32, 2*memory.Padding)
	for _, value := range []vector.Value{int64(4), int64(5), nil, int64(6)} {
		values.AppendValue(value)
	}
	filter := threshold.For(column)
	low, high := filter.Bounds()
	if got := selected[:filter.Select(values, selected)]; !slices.Equal(got, []uint32{1, 3}) || low != int64(5) || high != nil || filter.PassesNull() {
		t.Errorf("rows %v pass, from %v to %v", got, low, high)
	}
}

func TestOneKeyIsSharedAmongBuckets(t *testing.T) {
	op, columns := pipelinetest.Operator(t, 2, 16), []*expr.Column{expr.NewColumn("key", types.Int, false)}
	o := newOrdering(columns, columns, []expr.SortKey{{Expr: columns[0]}})
	input := pipelinetest.Stream(rand.New(rand.NewPCG(0, 0)), op, columns, slices.Repeat([]pipelinetest.Row{{int32(7)}}, 4000))
	sections, err := Collect(op, o.layout, o.keys, 0, nil, input)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := sections[0].Load()
	if err != nil {
		t.Fatal(err)
	}
	buckets, err := rows.Distribute(o.keys, SplitTies)
	if err != nil {
		t.Fatal(err)
	}
	for bucket := range buckets.Len() {
		if size := buckets.Start(bucket+1) - buckets.Start(bucket); size > 2000 {
			t.Errorf("bucket %d has %d rows", bucket, size)
		}
	}
}

func BenchmarkSorter(b *testing.B) {
	const rows = bucketBatches * 2048
	random := rand.New(rand.NewPCG(0, 0))
	for _, c := range []struct {
		name  string
		of    types.Type
		value func() vector.Value
	}{
		{"few numbers", types.Int, func() vector.Value { return random.Int32N(100) }},
		{"floats", types.Double, func() vector.Value { return random.NormFloat64() }},
		{"short strings", types.String, func() vector.Value { return fmt.Sprint("key-", 1e6+random.IntN(5000)) }},
		{"long strings", types.String, func() vector.Value { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			account := memorytest.Account(b)
			batch, sorter := vector.NewBatch(account, []types.Type{c.of}), NewSorter(account)
			for range rows {
				batch.Columns[0].AppendValue(c.value())
			}
			for b.Loop() {
				sorter.Reset(rows)
				sorter.Refine(batch, []Key{{}})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}

package window_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/pipeline/pipelinetest"
	"github.com/carbidesql/carbide/internal/exec/window"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// The input's columns.
const (
	partitionColumn = iota
	keyColumn
	numberColumn
	anyColumn
	otherColumn
)

type row = pipelinetest.Row

// scenario is a random window, with a plain definition of each call.
type scenario struct {
	*testing.T
	random  *rand.Rand
	columns []*expr.Column
	node    *physical.Window
	// definitions give a call's value for one row of a sorted partition.
	definitions []func(partition []row, i int) vector.Value
}

func (s *scenario) compareKeys(a, b row) int {
	if s.node.OrderBy == nil {
		return 0
	}
	return pipelinetest.Compare(a[keyColumn], b[keyColumn], s.node.OrderBy[0])
}

func (s *scenario) add(call expr.Window, result types.Type, definition func([]row, int) vector.Value) {
	call.Column = expr.NewColumn("result", result, true)
	s.node.Calls, s.node.Columns = append(s.node.Calls, call), append(s.node.Columns, call.Column)
	s.definitions = append(s.definitions, definition)
}

func integer(n int) expr.Expr { return &expr.Literal{Value: int32(n), DataType: types.Int} }

// randomBound also returns how row j lies relative to the bound of row i.
func (s *scenario) randomBound(byRange bool) (expr.Bound, func(partition []row, i, j int) int) {
	offset := s.random.Int64N(13) - 6
	switch kind := expr.BoundKind(min(s.random.IntN(4), int(expr.Offset))); {
	case kind == expr.Unbounded:
		return expr.Bound{}, func([]row, int, int) int { return 0 }
	case kind == expr.CurrentRow && !byRange:
		return expr.Bound{Kind: kind}, func(_ []row, i, j int) int { return j - i }
	case !byRange:
		if s.random.IntN(10) == 0 {
			offset = []int64{math.MinInt64, math.MaxInt64}[offset&1]
		}
		return expr.Bound{Kind: kind, Rows: offset}, func(_ []row, i, j int) int { return cmp.Compare(int64(j-i), offset) }
	case kind == expr.CurrentRow || s.node.OrderBy == nil:
		return expr.Bound{Kind: expr.CurrentRow}, func(p []row, i, j int) int { return s.compareKeys(p[j], p[i]) }
	}
	value, err := expr.NewCall(conf.Default(), function.Add, s.columns[keyColumn], integer(int(offset)))
	if err != nil {
		s.Fatal(err)
	}
	return expr.Bound{Kind: expr.Offset, Value: value}, func(p []row, i, j int) int {
		limit := p[i][keyColumn]
		if limit != nil {
			limit = limit.(int32) + int32(offset)
		}
		return pipelinetest.Compare(p[j][keyColumn], limit, s.node.OrderBy[0])
	}
}

// randomFrame also returns the values of a column in a row's frame.
func (s *scenario) randomFrame(column int, skipNulls bool) (expr.Frame, func([]row, int) []vector.Value) {
	byRange := s.random.IntN(2) == 0
	start, fromStart := s.randomBound(byRange)
	end, fromEnd := s.randomBound(byRange)
	return expr.Frame{Range: byRange, Start: start, End: end}, func(p []row, i int) []vector.Value {
		values := []vector.Value{}
		for j := range p {
			if fromStart(p, i, j) >= 0 && fromEnd(p, i, j) <= 0 && (!skipNulls || p[j][column] != nil) {
				values = append(values, p[j][column])
			}
		}
		return values
	}
}

func at(values []vector.Value, i int) vector.Value {
	if i < 0 || i >= len(values) {
		return nil
	}
	return values[i]
}

func (s *scenario) addAggregate(name string, column int, skipNulls bool, of func([]vector.Value) vector.Value) {
	bound, err := expr.NewAggregate(conf.Default(), name, s.columns[column])
	if err != nil {
		s.Fatal(err)
	}
	frame, values := s.randomFrame(column, skipNulls)
	s.add(expr.Window{Function: bound.Function, Args: bound.Args, Frame: frame}, bound.Column.Type(),
		func(p []row, i int) vector.Value { return of(values(p, i)) })
}

func (s *scenario) addAggregates() {
	s.addAggregate("count", anyColumn, true, func(v []vector.Value) vector.Value { return int64(len(v)) })
	s.addAggregate("first", anyColumn, false, func(v []vector.Value) vector.Value { return at(v, 0) })
	s.addAggregate("last", anyColumn, false, func(v []vector.Value) vector.Value { return at(v, len(v)-1) })
	s.addAggregate("collect_list", anyColumn, true, func(v []vector.Value) vector.Value { return v })
	s.addAggregate("min", numberColumn, true, func(v []vector.Value) vector.Value {
		return at(slices.SortedFunc(slices.Values(v), vector.CompareValues), 0)
	})
	s.addAggregate("sum", numberColumn, true, func(v []vector.Value) (total vector.Value) {
		for _, value := range v {
			before, _ := total.(int64)
			total = before + value.(int64)
		}
		return total
	})
}

func (s *scenario) addRankings() {
	count := func(p []row, i, below int) (n int) {
		for n < len(p) && s.compareKeys(p[n], p[i]) < below {
			n++
		}
		return n
	}
	s.add(expr.Window{Kind: expr.RowNumber}, types.Int, func(_ []row, i int) vector.Value { return int32(i + 1) })
	s.add(expr.Window{Kind: expr.Rank}, types.Int, func(p []row, i int) vector.Value { return int32(count(p, i, 0) + 1) })
	s.add(expr.Window{Kind: expr.DenseRank}, types.Int, func(p []row, i int) vector.Value {
		return int32(len(slices.CompactFunc(slices.Clone(p[:i+1]), func(a, b row) bool { return s.compareKeys(a, b) == 0 })))
	})
	s.add(expr.Window{Kind: expr.PercentRank}, types.Double, func(p []row, i int) vector.Value {
		return float64(count(p, i, 0)) / float64(max(len(p)-1, 1))
	})
	s.add(expr.Window{Kind: expr.CumeDist}, types.Double, func(p []row, i int) vector.Value { return float64(count(p, i, 1)) / float64(len(p)) })
	tiles := 1 + s.random.IntN(7)
	s.add(expr.Window{Kind: expr.Ntile, Args: []expr.Expr{integer(tiles)}}, types.Int, func(p []row, i int) vector.Value {
		dealt := make([]int32, len(p))
		for j := range dealt {
			dealt[j] = int32(j%tiles + 1)
		}
		slices.Sort(dealt)
		return dealt[i]
	})
}

func (s *scenario) addPicks() {
	value := s.columns[anyColumn]
	for kind, direction := range []int{expr.Lag: -1, expr.Lead: 1} {
		if direction == 0 {
			continue
		}
		offset, skipNulls, perRow := s.random.IntN(6)-2, s.random.IntN(2) == 0, s.random.IntN(2) == 0
		literal := &expr.Literal{Value: vectortest.Value(s.random, value.Type(), 9), DataType: value.Type()}
		call := expr.Window{Kind: expr.WindowKind(kind), Args: []expr.Expr{value, integer(offset), literal}, IgnoreNulls: skipNulls}
		if perRow {
			call.Args[2] = s.columns[otherColumn]
		}
		s.add(call, value.Type(), func(p []row, i int) vector.Value {
			j, step := i, direction*cmp.Compare(offset, 0)
			for left := max(offset, -offset); left > 0; {
				switch j += step; {
				case (j < 0 || j == len(p)) && perRow:
					return p[i][otherColumn]
				case j < 0 || j == len(p):
					return literal.Value
				case !skipNulls || p[j][anyColumn] != nil:
					left--
				}
			}
			return p[j][anyColumn]
		})
	}
	n, skipNulls := 1+s.random.IntN(3), s.random.IntN(2) == 0
	frame, values := s.randomFrame(anyColumn, skipNulls)
	s.add(expr.Window{Kind: expr.NthValue, Args: []expr.Expr{value, integer(n)}, IgnoreNulls: skipNulls, Frame: frame}, value.Type(),
		func(p []row, i int) vector.Value { return at(values(p, i), n-1) })
}

func (s *scenario) want(rows []row) (want []row) {
	comparePartitions := func(a, b row) int {
		return len(s.node.PartitionBy) * vector.CompareValues(a[partitionColumn], b[partitionColumn])
	}
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b row) int { return cmp.Or(comparePartitions(a, b), s.compareKeys(a, b)) })
	for len(rows) > 0 {
		size := 1
		for size < len(rows) && comparePartitions(rows[0], rows[size]) == 0 {
			size++
		}
		for i, in := range rows[:size] {
			out := slices.Clone(in)
			for _, definition := range s.definitions {
				out = append(out, definition(rows[:size], i))
			}
			want = append(want, out)
		}
		rows = rows[size:]
	}
	return want
}

func check(t *testing.T, seed uint64, large bool) {
	random := rand.New(rand.NewPCG(seed, 0))
	randomType := func() types.Type { return vectortest.Orderable[random.IntN(len(vectortest.Orderable))] }
	s, of := &scenario{T: t, random: random}, randomType()
	columnTypes := []types.Type{randomType(), types.Int, types.Long, of, of}
	varieties := []int{1 + random.IntN(50), 1 + random.IntN(30), 100, 100, 100}
	rows, batchRows := make([]row, random.IntN([]int{120, 120, 120, 400}[seed%4])), []int{1, 4, 100}[random.IntN(3)]
	if large {
		rows, batchRows, columnTypes[partitionColumn], varieties[partitionColumn] = make([]row, 2500), 2048, types.Int, 150
	}
	nullKeys := random.IntN(2) == 0
	for c, columnType := range columnTypes {
		s.columns = append(s.columns, expr.NewColumn("c", columnType, true))
		for i := range rows {
			if rows[i] = append(rows[i], vectortest.Value(random, columnType, varieties[c])); c == keyColumn && !nullKeys && rows[i][c] == nil {
				rows[i][c] = int32(1)
			}
		}
	}
	s.node = &physical.Window{Columns: slices.Clone(s.columns), Input: &physical.Values{Columns: s.columns}}
	if large || random.IntN(4) > 0 {
		s.node.PartitionBy = []expr.Expr{s.columns[partitionColumn]}
	}
	if random.IntN(6) > 0 {
		s.node.OrderBy = []expr.SortKey{{Expr: s.columns[keyColumn], Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}}
	}
	s.addRankings()
	s.addPicks()
	s.addAggregates()
	op := pipelinetest.Squeeze(t, random, pipelinetest.Operator(t, 1+random.IntN(4), batchRows))
	out, err := window.Run(op, s.node, nil, pipelinetest.Stream(random, op, s.columns, rows))
	if err != nil {
		t.Fatal(err)
	}
	pipelinetest.Check(t, op, out, s.want(rows))
}

func TestCallsMatchTheirDefinitions(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, seed, seed%60 == 0) })
	}
}

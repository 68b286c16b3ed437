package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// workload is a few batches, enough that no branch predictor learns them, and named expressions over them.
type workload struct {
	*generator
	batches                 []*vector.Batch
	projections, predicates map[string][]expr.Expr
}

const benchRows = 2048

func (w *workload) add(t types.Type, value func() vector.Value) *expr.Column {
	for _, batch := range w.batches {
		v := vector.New(w.account, t)
		for range benchRows {
			v.AppendValue(value())
		}
		batch.Columns = append(batch.Columns, v)
	}
	w.columns = append(w.columns, expr.NewColumn("c", t, true))
	return w.columns[len(w.columns)-1]
}

func (w *workload) addCoded(entries int) *expr.Column {
	values := vector.New(w.account, types.String)
	for i := range entries {
		values.AppendValue(fmt.Sprint("entry number ", i))
	}
	column, dictionary := w.add(types.String, func() vector.Value { return "" }), vector.NewDictionary(values)
	for _, batch := range w.batches {
		codes := batch.Columns[len(w.columns)-1].ResetCoded(benchRows, dictionary)
		for i := range codes {
			codes[i] = w.Uint32N(uint32(entries))
		}
	}
	return column
}

func newWorkload(tb testing.TB) *workload {
	w := &workload{generator: newGenerator(tb, 0)}
	w.columns = nil
	for range 8 {
		w.batches = append(w.batches, &vector.Batch{Len: benchRows})
	}
	words := strings.Fields("the quick brown foxes jump over several lazy dogs while careful owners sleep beside quiet rivers and distant hills remain entirely silent")
	var (
		small    = w.add(types.Int, func() vector.Value { return w.Int32N(100) })
		long     = w.add(types.Long, func() vector.Value { return w.Int64N(100000) })
		double   = w.add(types.Double, func() vector.Value { return w.pick[vector.Value](nil, w.Float64(), w.Float64(), w.Float64()) })
		price    = w.add(types.Decimal(15, 2), func() vector.Value { return decimal.From64(w.Int64N(10000000)) })
		rate     = w.add(types.Decimal(15, 2), func() vector.Value { return decimal.From64(w.Int64N(10)) })
		word     = w.add(types.String, func() vector.Value { return w.pick(words...) })
		sentence = w.add(types.String, func() vector.Value {
			var b strings.Builder
			for length := 20 + w.IntN(55); b.Len() < length; {
				b.WriteString(w.pick(words...) + fmt.Sprint(w.IntN(10), " "))
			}
			return b.String()
		})
		few, many = w.addCoded(20), w.addCoded(5000)
	)
	integer := func(x int32) expr.Expr { return &expr.Literal{Value: x, DataType: types.Int} }
	text := func(s string) expr.Expr { return &expr.Literal{Value: s, DataType: types.String} }
	call := w.call
	w.projections = map[string][]expr.Expr{
		"integers": {call("+", call("*", long, integer(8)), small)},
		"case": {call("/", &expr.Case{When: []expr.Expr{call(">=", small, integer(50))},
			Then: []expr.Expr{call("*", double, integer(3))}, Else: double}, integer(1000))},
		"decimals":        {call("*", call("*", price, call("-", integer(1), rate)), call("+", integer(1), rate))},
		"decimalDivision": {call("/", price, call("+", integer(1), rate))},
		"round":           {call("round", double, integer(2))},
		"upperOfCodes":    {call("upper", few)},
	}
	w.predicates = map[string][]expr.Expr{
		"range":      {call(">=", small, integer(10)), call("<", small, integer(30))},
		"threeTerms": {call("<", small, integer(50)), call("<", rate, price), call(">", long, integer(90000))},
		"fewCodes":   {call("=", few, text("entry number 1"))},
		"manyCodes":  {call("like", many, text("%1"))},
		"string":     {call("=", word, text("dogs"))},
		"stringList": {call("in", word, text("dogs"), text("the"), text("owls"), text("hills"))},
		"prefix":     {call("like", sentence, text("careful%"))},
		"segments":   {call("not", call("like", sentence, text("%several1%rivers%")))},
	}
	return w
}

// eachRunner yields functions that each compute one entry of the workload for a batch.
func (w *workload) eachRunner(yield func(string, func(*vector.Batch)) bool) {
	for name, exprs := range w.projections {
		projection := must(eval.NewProjection(w.account, w.columns, exprs))
		yield(name, func(in *vector.Batch) { must(projection.Eval(in)) })
	}
	for name, terms := range w.predicates {
		predicate := must(eval.NewPredicate(w.account, w.columns, terms))
		yield(name, func(in *vector.Batch) { must(predicate.Select(in)) })
	}
}

func TestNothingIsAllocatedPerBatch(t *testing.T) {
	w := newWorkload(t)
	for name, run := range w.eachRunner {
		if allocations := testing.AllocsPerRun(3, func() {
			for _, batch := range w.batches {
				run(batch)
			}
		}); allocations > 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	w := newWorkload(b)
	for name, run := range w.eachRunner {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				run(w.batches[i%len(w.batches)])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row")
		})
	}
}

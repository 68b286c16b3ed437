package eval_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func same(a, b vector.Value) bool { return fmt.Sprint(a) == fmt.Sprint(b) }

func TestProjectionAgreesWithRowByRow(t *testing.T) {
	for seed := range uint64(400) {
		g := newGenerator(t, seed)
		exprs := []expr.Expr{g.expr(g.anyType(), 4), g.expr(types.Boolean, 3)}
		projection := must(eval.NewProjection(g.account, g.columns, exprs))
		for range 4 {
			in := g.batch()
			out, err := projection.Eval(in)
			for i, e := range exprs {
				want, mayFail, mustFail := g.reference(e, in)
				if err != nil && mayFail {
					err = nil
					out = nil
				}
				if out == nil {
					continue
				}
				if mustFail || out.Columns[i].Len() != in.Len {
					t.Fatalf("seed %d: %s gave %d rows of %d, and had to fail: %t", seed, expr.Format(e), out.Columns[i].Len(), in.Len, mustFail)
				}
				for row := range in.Len {
					if got := out.Columns[i].Get(row); !same(got, want[row]) {
						t.Fatalf("seed %d: %s of %v = %v; want %v", seed, expr.Format(e), in.Row(row), got, want[row])
					}
				}
			}
			if err != nil {
				t.Fatalf("seed %d: %s, %s: %v", seed, expr.Format(exprs[0]), expr.Format(exprs[1]), err)
			}
		}
		g.account.Close()
	}
}

func TestPredicateAgreesWithRowByRow(t *testing.T) {
	for seed := range uint64(400) {
		g := newGenerator(t, seed)
		var terms []expr.Expr
		for range 1 + g.IntN(3) {
			terms = append(terms, g.expr(types.Boolean, 2))
			if column := g.column(g.anyType()); g.IntN(3) == 0 {
				terms = append(terms, g.call(g.comparison(), column, g.literal(column.Type())), g.call(g.comparison(), g.literal(column.Type()), column))
			}
		}
		predicate := must(eval.NewPredicate(g.account, g.columns, terms))
		for range 4 {
			in := g.batch()
			// Unlike AND, a predicate drops a row as soon as a term is NULL.
			var passes expr.Expr = expr.True
			for _, term := range slices.Backward(terms) {
				passes = &expr.Case{When: []expr.Expr{term}, Then: []expr.Expr{passes}, Else: expr.False}
			}
			values, mayFail, mustFail := g.reference(passes, in)
			want := []uint32{}
			for row, value := range values {
				if value == true {
					want = append(want, uint32(row))
				}
			}
			got, err := predicate.Select(in)
			if err != nil && !mayFail || err == nil && (mustFail || !slices.Equal(got, want)) {
				t.Fatalf("seed %d: %s selected %v, %v; want %v", seed, expr.Format(expr.AllOf(terms)), got, err, want)
			}
		}
		g.account.Close()
	}
}

func TestMayMatchNeverSkipsAMatch(t *testing.T) {
	skipped := 0
	for seed := range uint64(4000) {
		g := newGenerator(t, seed)
		column := g.column(g.anyType())
		term := g.simpleCondition(column, 2)
		bounds := eval.Bounds{NoNulls: true, AllNull: true}
		var values []vector.Value
		for range 1 + g.IntN(3) {
			value := g.value(column.Type())
			values = append(values, value)
			bounds.NoNulls, bounds.AllNull = bounds.NoNulls && value != nil, bounds.AllNull && value == nil
			if double, _ := value.(float64); value == nil || math.IsNaN(double) {
				continue
			}
			if bounds.Min == nil || vector.CompareValues(value, bounds.Min) < 0 {
				bounds.Min = value
			}
			if vector.CompareValues(value, bounds.Max) > 0 {
				bounds.Max = value
			}
		}
		if eval.MayMatch([]expr.Expr{term}, func(*expr.Column) eval.Bounds { return bounds }) {
			continue
		}
		skipped++
		for _, value := range values {
			if must(g.row(term, slices.Repeat([]vector.Value{value}, len(g.columns)), false)) == true {
				t.Fatalf("%s holds for %v, but %+v was skipped", expr.Format(term), value, bounds)
			}
		}
	}
	if skipped < 800 {
		t.Errorf("only %d cases were skipped", skipped)
	}
}

func TestMayMatchUsesWhatItCanTrust(t *testing.T) {
	g := newGenerator(t, 0)
	number, double, text := g.column(types.Long), g.column(types.Double), g.column(types.String)
	five := &expr.Literal{Value: int64(5), DataType: types.Long}
	for _, test := range []struct {
		term   expr.Expr
		bounds eval.Bounds
		want   bool
	}{
		{g.call(">", number, five), eval.Bounds{Min: int64(1), Max: int64(5)}, false},
		{g.call(">", number, five), eval.Bounds{Min: int64(6), Max: int64(1)}, true},
		{g.call(">", number, five), eval.Bounds{}, true},
		{g.call("not", g.call("=", number, five)), eval.Bounds{Min: int64(5), Max: int64(5)}, false},
		{g.call(">", double, &expr.Literal{Value: 5.0, DataType: types.Double}), eval.Bounds{Min: 1.0, Max: 1.0}, true},
		{g.call("<", double, &expr.Literal{Value: 0.5, DataType: types.Double}), eval.Bounds{Min: 1.0, Max: 1.0}, false},
		{g.call("like", text, &expr.Literal{Value: "ab_%", DataType: types.String}), eval.Bounds{Min: "ac", Max: "z"}, false},
		{g.call("isnull", text), eval.Bounds{NoNulls: true}, false},
	} {
		if got := eval.MayMatch([]expr.Expr{test.term}, func(*expr.Column) eval.Bounds { return test.bounds }); got != test.want {
			t.Errorf("MayMatch(%s, %+v) = %t", expr.Format(test.term), test.bounds, got)
		}
	}
}

// counted returns the identity function of an expression, which counts the rows that it is run on.
func counted(e expr.Expr, rows *int) expr.Expr {
	return &expr.Call{Args: []expr.Expr{e}, Function: &function.Scalar{
		Bound: function.Bound{Name: "counted", Args: []types.Type{e.Type()}, Result: e.Type()}, Strict: true,
		NewKernel: kernelOf(func(c *function.Call) error {
			*rows += c.Rows
			c.Out.Refer(c.Args[0])
			return nil
		}),
	}}
}

func TestWorkIsNotRepeated(t *testing.T) {
	account := memorytest.Account(t)
	column := expr.NewColumn("s", types.String, true)
	entries := vector.New(account, types.String)
	for _, value := range []vector.Value{"a", "b", nil} {
		entries.AppendValue(value)
	}
	in := vector.NewBatch(account, []types.Type{types.String})
	in.Len = 1000
	var rows int
	projection := must(eval.NewProjection(account, []*expr.Column{column}, []expr.Expr{counted(column, &rows), counted(column, &rows)}))

	in.Columns[0].SetConstant("a", in.Len)
	if must(projection.Eval(in)); rows != 1 {
		t.Errorf("a constant was computed for %d rows", rows)
	}
	clear(in.Columns[0].ResetCoded(in.Len, vector.NewDictionary(entries)))
	first := must(projection.Eval(in)).Columns[0].Dictionary()
	if second := must(projection.Eval(in)).Columns[1].Dictionary(); first == nil || first.ID != second.ID || rows != 1+3 {
		t.Errorf("dictionaries %v and %v took %d rows", first, second, rows)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	g := newGenerator(t, 0)
	division := g.call("/", &expr.Literal{Value: 1.0, DataType: types.Double}, &expr.Literal{Value: 0.0, DataType: types.Double}).(*expr.Call)
	division.Position = sqlerr.Position{Line: 2, Column: 7}
	_, err := eval.Constant(g.call("negative", division))
	if placed, ok := errors.AsType[*sqlerr.Error](err); !ok || placed.Class != sqlerr.DivideByZero || placed.Position != division.Position {
		t.Errorf("got %v", err)
	}
}

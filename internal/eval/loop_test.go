package eval_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/eval/codegen"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

var numberTypes = []types.Type{
	types.Byte, types.Short, types.Int, types.Int, types.Long, types.Long, types.Double, types.Double,
	types.Decimal(7, 2), types.Decimal(15, 2), types.Decimal(18, 0), types.Decimal(24, 4),
}

// number is mostly small, and now and then at a power of two where some check changes its mind.
func (g *generator) number(t types.Type, wild bool) vector.Value {
	n := g.Int64N(2000) - 500
	if wild && g.IntN(4) == 0 {
		n = g.pick[int64](1, -1)<<g.pick(0, 15, 16, 31, 32, 47, 48, 50, 51, 52, 62, 63) + g.Int64N(3) - 1
	}
	switch t.Kind {
	case types.ByteKind:
		return int8(n)
	case types.ShortKind:
		return int16(n)
	case types.IntKind:
		return int32(n)
	case types.LongKind:
		return n
	case types.DoubleKind:
		if wild && g.IntN(4) == 0 {
			return g.pick(math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0)
		}
		return float64(n) / g.pick(1.0, 4.0)
	}
	for _, x := range []decimal.Int128{decimal.From64(n).Mul(decimal.From64(g.pick[int64](1, 1, 1, 4))), decimal.From64(n)} {
		if x.Fits(t.Precision) {
			return x
		}
	}
	return decimal.Pow10[t.Precision].Sub(decimal.From64(1))
}

func (g *generator) arithmetic(depth int) expr.Expr {
	if depth == 0 && g.IntN(4) == 0 {
		t := g.pick(numberTypes...)
		return &expr.Literal{Value: g.number(t, g.IntN(4) == 0), DataType: t}
	} else if depth == 0 {
		return g.pick(g.columns...)
	}
	x, y := g.arithmetic(depth-1), g.arithmetic(g.IntN(depth))
	switch g.IntN(10) {
	case 0:
		return must(expr.Cast(g.settings, x, g.pick(numberTypes...)))
	case 1:
		return &expr.Case{When: []expr.Expr{g.test(depth - 1)}, Then: []expr.Expr{x}, Else: must(expr.Cast(g.settings, y, x.Type()))}
	case 2:
		return &expr.Coalesce{Args: []expr.Expr{x, must(expr.Cast(g.settings, y, x.Type()))}}
	case 3:
		return g.call(g.pick("negative", "abs"), x)
	}
	if call, err := expr.NewCall(g.settings, g.pick("+", "-", "*", "+", "-", "*", "/", "%", "div", "try_divide", "try_add"), x, y); err == nil {
		return call
	}
	return x
}

func (g *generator) test(depth int) expr.Expr {
	x := g.arithmetic(depth)
	switch choice := g.IntN(10); {
	case choice == 0:
		return g.call(g.pick("isnull", "isnotnull"), x)
	case choice == 1:
		return g.call("in", x, g.arithmetic(0), &expr.Literal{Value: g.number(x.Type(), false), DataType: x.Type()})
	case choice > 5 || depth == 0:
		return g.call(g.comparison(), x, g.arithmetic(0))
	}
	terms := []expr.Expr{g.test(depth - 1), g.test(depth - 1)}
	return g.pick[expr.Expr](&expr.And{Terms: terms}, &expr.Or{Terms: terms}, g.call("not", terms[0]), g.call(g.comparison(), terms...))
}

func (g *generator) numberBatch() *vector.Batch {
	b, wild := &vector.Batch{Len: 1 + g.IntN(11)}, g.IntN(2) == 0
	for _, column := range g.columns {
		v, withNulls := vector.New(g.account, column.Type()), g.IntN(3) == 0
		v.Reset(b.Len)
		for row := range b.Len {
			if v.Set(row, g.number(v.Type, wild)); withNulls && g.IntN(3) == 0 {
				v.SetNull(row)
			}
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

// outcomes returns the rows or the error of each batch, and how many results came from generated code.
func outcomes(t *testing.T, seed uint64, wholeStage bool) (described string, results []string, generated int) {
	g := newGenerator(t, seed)
	defer g.account.Close()
	g.settings.WholeStage, g.columns = wholeStage, nil
	for i, t := range numberTypes {
		g.columns = append(g.columns, expr.NewColumn(fmt.Sprint("c", i), t, true))
	}
	exprs := []expr.Expr{g.arithmetic(2 + g.IntN(3))}
	for range g.pick(0, 0, 1, 8) {
		exprs = append(exprs, g.pick(g.arithmetic, g.test)(2))
	}
	for _, e := range exprs {
		described += expr.Format(e) + "\n"
	}
	projection := must(eval.NewProjection(g.account, g.columns, exprs))
	for range 6 {
		out, err := projection.Eval(g.numberBatch())
		if results = append(results, fmt.Sprint(err)); err != nil {
			continue
		}
		for row := range out.Len {
			results = append(results, fmt.Sprint(out.Row(row)))
		}
		for i := range exprs {
			generated += vector.Bit(projection.Generated(i))
		}
	}
	return described, results, generated
}

func TestGeneratedCodeAgreesWithTheKernels(t *testing.T) {
	total := 0
	for seed := range uint64(4000) {
		described, got, generated := outcomes(t, seed, true)
		_, want, none := outcomes(t, seed, false)
		if total += generated; none > 0 {
			t.Fatalf("seed %d: code was generated against the setting for %s", seed, described)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("seed %d: %sgave %s; want %s", seed, described, got[i], want[i])
			}
		}
	}
	if codegen.Available && total < 5000 {
		t.Errorf("generated code gave only %d results", total)
	}
}

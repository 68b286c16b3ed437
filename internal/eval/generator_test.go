package eval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func kernelOf(kernel function.Kernel) func(*memory.Account) function.Kernel {
	return func(*memory.Account) function.Kernel { return kernel }
}

var testTypes = []types.Type{
	types.Boolean, types.Short, types.Int, types.Long, types.Double, types.Decimal(7, 2), types.Decimal(38, 2), types.String,
	types.Array(types.String, true), types.Struct(types.Field{Name: "f", Type: types.Array(types.Int, true), Nullable: true}),
}

// generator makes random expressions, and batches in every form to run them on.
type generator struct {
	*rand.Rand
	account      *memory.Account
	settings     *conf.Settings
	columns      []*expr.Column
	dictionaries []*vector.Dictionary
	made         []expr.Expr
	results      map[string]result
}

type result struct {
	value vector.Value
	err   error
}

func newGenerator(tb testing.TB, seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), account: memorytest.Account(tb), settings: conf.Default(), results: map[string]result{}}
	g.settings.ANSI = seed%3 != 1
	for i, t := range slices.Repeat(testTypes, 2) {
		g.columns = append(g.columns, expr.NewColumn(fmt.Sprint("c", i), t, true))
	}
	g.dictionaries = make([]*vector.Dictionary, len(g.columns))
	return g
}

func (g *generator) pick[T any](among ...T) T { return among[g.IntN(len(among))] }

func (g *generator) anyType() types.Type { return g.pick(testTypes...) }

func (g *generator) comparison() string { return g.pick("=", "<", "<=", ">", ">=", "<=>") }

func (g *generator) value(t types.Type) vector.Value {
	if g.IntN(6) == 0 {
		return nil
	}
	small, extreme := g.Int64N(7)-2, g.IntN(40) == 0
	switch t.Kind {
	case types.BooleanKind:
		return small > 0
	case types.ShortKind:
		return int16(small) + int16(vector.Bit(extreme))*math.MaxInt16
	case types.IntKind:
		return int32(small) + int32(vector.Bit(extreme))*math.MaxInt32
	case types.LongKind:
		return small + int64(vector.Bit(extreme))*math.MaxInt64
	case types.DoubleKind:
		return g.pick(math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, 1, 2.5, -3)
	case types.DecimalKind:
		if extreme {
			return decimal.Pow10[t.Precision-1].Mul(decimal.From64(small))
		}
		return decimal.From64(small * 50)
	case types.StringKind:
		return g.pick("", "a", "ab", "a%", "%b%", "_b", "abé", "ab and then much more", "ab and then much less b", "%and%much%")
	case types.ArrayKind:
		elements := make([]vector.Value, g.IntN(3))
		for i := range elements {
			elements[i] = g.value(t.Element())
		}
		return elements
	default:
		return []vector.Value{g.value(t.Fields[0].Type)}
	}
}

func (g *generator) literal(t types.Type) expr.Expr {
	return &expr.Literal{Value: g.value(t), DataType: t}
}

func (g *generator) column(t types.Type) *expr.Column {
	return g.columns[slices.IndexFunc(testTypes, t.Equal)+len(testTypes)*g.IntN(2)]
}

func (g *generator) call(name string, args ...expr.Expr) expr.Expr {
	return must(expr.NewCall(g.settings, name, args...))
}

func (g *generator) several(count int, one func() expr.Expr) []expr.Expr {
	exprs := make([]expr.Expr, count)
	for i := range exprs {
		exprs[i] = one()
	}
	return exprs
}

func (g *generator) expr(t types.Type, depth int) expr.Expr {
	if len(g.made) > 0 && g.IntN(4) == 0 {
		if shared := g.pick(g.made...); shared.Type().Equal(t) {
			return shared
		}
	}
	e := must(expr.Cast(g.settings, g.fresh(t, depth), t))
	g.made = append(g.made, e)
	return e
}

func (g *generator) fresh(t types.Type, depth int) expr.Expr {
	alike := func() expr.Expr { return g.expr(t, depth-1) }
	n := 1 + g.IntN(2)
	switch choice := g.IntN(12); {
	case choice == 0:
		return g.literal(t)
	case choice == 1 || depth <= 0:
		if g.IntN(4) == 0 {
			return g.literal(t)
		}
		return g.column(t)
	case choice < 4:
		if g.IntN(4) == 0 {
			alike = func() expr.Expr { return g.literal(t) }
		}
		return &expr.Case{When: g.several(n, func() expr.Expr { return g.expr(types.Boolean, depth-1) }), Then: g.several(n, alike), Else: alike()}
	case choice == 4:
		return &expr.Coalesce{Args: g.several(n+1, alike)}
	case t.Kind == types.BooleanKind:
		return g.condition(depth)
	case t.Numeric() && choice == 5:
		return g.call(g.pick("negative", "abs", "round"), alike())
	case t.Numeric() && choice > 6:
		return g.call(g.pick("+", "-", "*", "/", "%", "pmod", "try_add", "try_divide"), alike(), alike())
	case t.Kind == types.StringKind && choice > 7:
		return g.call("upper", alike())
	}
	return g.call(g.pick("greatest", "least"), g.several(n+1, alike)...)
}

func (g *generator) condition(depth int) expr.Expr {
	t := g.anyType()
	operand := func() expr.Expr { return g.expr(t, depth-1) }
	term := func() expr.Expr { return g.expr(types.Boolean, depth-1) }
	switch g.IntN(10) {
	case 0:
		return &expr.And{Terms: g.several(2+g.IntN(2), term)}
	case 1:
		return &expr.Or{Terms: g.several(2+g.IntN(2), term)}
	case 2:
		return g.call("not", term())
	case 3:
		return g.call(g.pick("isnull", "isnotnull"), operand())
	case 4:
		return g.call("in", append([]expr.Expr{operand()}, g.several(g.pick(1, 3, 14), func() expr.Expr { return g.literal(t) })...)...)
	case 5:
		return g.call("in", g.several(2+g.IntN(3), operand)...)
	case 6:
		return g.call(g.pick("like", "ilike", "contains", "startswith", "endswith"), g.expr(types.String, depth-1), g.expr(types.String, 0))
	}
	return g.call(g.comparison(), operand(), operand())
}

// simpleCondition returns a condition on one column, of the kind that bounds can decide.
func (g *generator) simpleCondition(column *expr.Column, depth int) expr.Expr {
	t, term := column.Type(), func() expr.Expr { return g.simpleCondition(column, depth-1) }
	switch choice := g.IntN(10); {
	case choice == 0 && depth > 0:
		return &expr.And{Terms: g.several(2, term)}
	case choice == 1 && depth > 0:
		return &expr.Or{Terms: g.several(2, term)}
	case choice < 4 && depth > 0:
		return g.call("not", term())
	case choice == 4:
		return g.call(g.pick("isnull", "isnotnull"), column)
	case choice == 5:
		return g.call("in", column, g.literal(t), g.literal(t))
	case choice == 6 && t.Integral():
		return g.call(g.comparison(), g.literal(types.Long), column)
	case choice < 8 && t.Kind == types.StringKind:
		return g.call(g.pick("like", "startswith"), column, g.literal(t))
	}
	return g.call(g.comparison(), column, g.literal(t))
}

// values returns a flat vector, which has poison under its NULLs.
func (g *generator) values(t types.Type, rows int) *vector.Vector {
	v, withNulls := vector.New(g.account, t), g.IntN(3) > 0
	v.Reset(rows)
	for row := 0; row < rows; {
		if value := g.value(t); value != nil || withNulls {
			v.Set(row, value)
			row++
		}
	}
	return v
}

func (g *generator) batch() *vector.Batch {
	b := &vector.Batch{Len: g.pick(0, 1, 3, 9, 9, 70)}
	for i, column := range g.columns {
		v := vector.New(g.account, column.Type())
		switch g.IntN(5) {
		case 0:
			v.SetConstant(g.value(v.Type), b.Len)
		case 1, 2:
			if g.dictionaries[i] == nil || g.IntN(3) == 0 {
				g.dictionaries[i] = vector.NewDictionary(g.values(v.Type, g.pick(2, 8, 50)))
			}
			codes := v.ResetCoded(b.Len, g.dictionaries[i])
			for row := range codes {
				codes[row] = g.Uint32N(uint32(g.dictionaries[i].Values.Len() - 1))
			}
		default:
			v = g.values(v.Type, b.Len)
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

// reference computes e one row at a time. An error in an argument that follows
// a NULL one may or may not surface.
func (g *generator) reference(e expr.Expr, in *vector.Batch) (values []vector.Value, mayFail, mustFail bool) {
	for row := range in.Len {
		_, eagerErr := g.row(e, in.Row(row), false)
		value, err := g.row(e, in.Row(row), true)
		values, mayFail, mustFail = append(values, value), mayFail || eagerErr != nil, mustFail || err != nil
	}
	return values, mayFail, mustFail
}

func (g *generator) row(e expr.Expr, row []vector.Value, stopAtNull bool) (vector.Value, error) {
	switch x := e.(type) {
	case *expr.Column:
		return row[expr.IndexOf(g.columns, x.ID)], nil
	case *expr.Literal:
		return x.Value, nil
	case *expr.And, *expr.Or:
		_, decisive := e.(*expr.Or)
		var outcome vector.Value = !decisive
		for _, term := range e.Children() {
			if value, err := g.row(term, row, stopAtNull); err != nil || value == decisive {
				return value, err
			} else if value == nil {
				outcome = nil
			}
		}
		return outcome, nil
	case *expr.Case:
		for i, when := range x.When {
			if value, err := g.row(when, row, stopAtNull); err != nil {
				return nil, err
			} else if value == true {
				return g.row(x.Then[i], row, stopAtNull)
			}
		}
		return g.row(x.Else, row, stopAtNull)
	case *expr.Coalesce:
		for _, arg := range x.Args {
			if value, err := g.row(arg, row, stopAtNull); err != nil || value != nil {
				return value, err
			}
		}
		return nil, nil
	}
	call := e.(*expr.Call)
	args, key := make([]expr.Expr, len(call.Args)), fmt.Sprintf("%p", call.Function)
	for i, arg := range call.Args {
		value, err := g.row(arg, row, stopAtNull)
		if err != nil || value == nil && stopAtNull && call.Function.Strict {
			return nil, err
		}
		args[i], key = &expr.Literal{Value: value, DataType: arg.Type()}, key+fmt.Sprintf(" %#v", value)
	}
	r, ok := g.results[key]
	if !ok {
		r.value, r.err = eval.Constant(call.WithChildren(args))
		g.results[key] = r
	}
	return r.value, r.err
}

package logical

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Contains reports whether p or any node below it satisfies test. It does not
// look inside subqueries.
func Contains(p Plan, test func(Plan) bool) bool {
	return test(p) || slices.ContainsFunc(p.Inputs(), func(input Plan) bool { return Contains(input, test) })
}

// MapInputs returns p over what f makes of each input, or p itself if f changes none.
func MapInputs(p Plan, f func(Plan) Plan) Plan {
	inputs := p.Inputs()
	if mapped := mapSlice(inputs, f); !slices.Equal(mapped, inputs) {
		return p.WithInputs(mapped)
	}
	return p
}

// Rewrite applies rule to every node of p, inputs first. A rule returns its
// argument for no change, and then no part of the tree is copied.
func Rewrite(p Plan, rule func(Plan) Plan) Plan {
	return rule(MapInputs(p, func(input Plan) Plan { return Rewrite(input, rule) }))
}

// Where returns the rows of input that pass the terms, with no Filter for no terms.
func Where(terms []expr.Expr, input Plan) Plan {
	if len(terms) == 0 {
		return input
	}
	return &Filter{input, terms}
}

// Expressions returns the expressions that p itself evaluates.
func Expressions(p Plan) []expr.Expr {
	var all []expr.Expr
	MapExpressions(p, func(e expr.Expr) expr.Expr {
		all = append(all, e)
		return e
	})
	return all
}

// MapExpressions returns p with what f makes of each of its own expressions, or
// p itself if f changes none. An item that passed a column on still defines it.
func MapExpressions(p Plan, f func(expr.Expr) expr.Expr) Plan {
	m := &mapper{f: f}
	if mapped := m.node(p); m.changed {
		return mapped
	}
	return p
}

type mapper struct {
	f       func(expr.Expr) expr.Expr
	changed bool
}

func (m *mapper) node(p Plan) Plan {
	switch x := p.(type) {
	case *Scan:
		scan := *x
		scan.Selection.PartitionFilters = m.list(x.Selection.PartitionFilters)
		scan.Selection.Filters = m.list(x.Selection.Filters)
		return &scan
	case *Values:
		return &Values{x.Columns, mapSlice(x.Rows, m.list), x.Source, x.Pushed}
	case *Filter:
		return &Filter{x.Input, m.list(x.Terms)}
	case *Project:
		return &Project{x.Input, mapSlice(x.Items, m.item)}
	case *Aggregate:
		return &Aggregate{x.Input, mapSlice(x.Keys, m.item), mapSlice(x.Calls, m.aggregateCall)}
	case *Expand:
		return &Expand{x.Input, x.Columns, mapSlice(x.Lists, m.list)}
	case *Join:
		join := *x
		join.Terms = m.list(x.Terms)
		return &join
	case *Sort:
		return &Sort{x.Input, mapSlice(x.Keys, m.sortKey), x.Local}
	case *Repartition:
		return &Repartition{x.Input, x.Method, mapSlice(x.Keys, m.sortKey), x.Count}
	case *Window:
		return &Window{x.Input, m.list(x.PartitionBy), mapSlice(x.OrderBy, m.sortKey), mapSlice(x.Calls, m.windowCall)}
	case *Python:
		python := *x
		python.Args = mapSlice(x.Args, m.item)
		return &python
	case *Observe:
		observe := *x
		observe.Calls = mapSlice(x.Calls, m.aggregateCall)
		return &observe
	case *Generate:
		generate := *x
		generate.Collection = m.one(x.Collection)
		return &generate
	default:
		return p
	}
}

func (m *mapper) one(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	mapped := m.f(e)
	m.changed = m.changed || mapped != e
	return mapped
}

func (m *mapper) list(exprs []expr.Expr) []expr.Expr { return mapSlice(exprs, m.one) }

func (m *mapper) item(item expr.Named) expr.Named {
	item.Expr = m.one(item.Expr)
	return item
}

func (m *mapper) sortKey(key expr.SortKey) expr.SortKey {
	key.Expr = m.one(key.Expr)
	return key
}

func (m *mapper) aggregateCall(call expr.Aggregate) expr.Aggregate {
	call.Args, call.Filter = m.list(call.Args), m.one(call.Filter)
	return call
}

func (m *mapper) windowCall(call expr.Window) expr.Window {
	call.Args = m.list(call.Args)
	call.Frame.Start.Value, call.Frame.End.Value = m.one(call.Frame.Start.Value), m.one(call.Frame.End.Value)
	return call
}

func mapSlice[T any](values []T, f func(T) T) []T {
	mapped := slices.Clone(values)
	for i, value := range values {
		mapped[i] = f(value)
	}
	return mapped
}

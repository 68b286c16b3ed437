package optimizer

import (
	"reflect"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// reuseGroups saves reading the same rows twice where groups are compared with
// a total: HAVING sum(x) > (SELECT sum(x) / 100 FROM the same rows), or
// WHERE total = (SELECT max(total) FROM the same groups). The subquery becomes
// a window over the groups.
func (o *optimizer) reuseGroups(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		join, ok := node.(*logical.Join)
		if !ok || join.Type != logical.Inner {
			return node
		}
		items, below := expr.PassOn(join.Right.Output()), join.Right
		if project, ok := below.(*logical.Project); ok {
			items, below = project.Items, project.Input
		}
		total, ok := below.(*logical.Aggregate)
		if !ok || len(total.Keys) > 0 || !deterministic(expr.Definitions(items)) {
			return node
		}
		left, results := o.addTotal(join.Left, total)
		if left == nil {
			return node
		}
		all := expr.PassOn(join.Left.Output())
		for _, item := range items {
			all = append(all, expr.Named{Column: item.Column, Expr: results.Apply(item.Expr)})
		}
		return o.push(&logical.Project{Input: left, Items: all}, join.Terms)
	})
}

// addTotal looks among the tables joined in plan for groups that total can be
// computed from. It returns plan with the columns for that, and total's results
// in terms of them, or nil.
func (o *optimizer) addTotal(plan logical.Plan, total *logical.Aggregate) (logical.Plan, logical.Substitution) {
	switch x := plan.(type) {
	case *logical.Join:
		for side, input := range x.Inputs() {
			if x.Type != logical.Inner {
				break
			}
			if extended, results := o.addTotal(input, total); extended != nil {
				inputs := x.Inputs()
				inputs[side] = extended
				return x.WithInputs(inputs), results
			}
		}
	case *logical.Aggregate:
		if len(x.Keys) == 0 {
			break
		}
		if same := (logical.Substitution{}); sameRowsAs(total.Input, x, same) {
			return overAllRows(x, logical.MapExpressions(total, same.Apply).(*logical.Aggregate).Calls), nil
		}
		if same := (logical.Substitution{}); all(total.Calls, decomposable) && sameRowsAs(total.Input, x.Input, same) {
			groups := &logical.Aggregate{Input: x.Input, Keys: x.Keys, Calls: slices.Clip(x.Calls)}
			merges, results := o.decompose(logical.MapExpressions(total, same.Apply).(*logical.Aggregate).Calls, groups, nil)
			return overAllRows(groups, merges), logical.Inlining(results)
		}
	}
	return nil, nil
}

func overAllRows(input logical.Plan, calls []expr.Aggregate) logical.Plan {
	if slices.ContainsFunc(calls, func(call expr.Aggregate) bool { return call.Distinct || call.Filter != nil }) {
		return nil
	}
	window := &logical.Window{Input: input}
	for _, call := range calls {
		window.Calls = append(window.Calls, expr.Window{Column: call.Column, Function: call.Function, Args: call.Args})
	}
	return window
}

// sameRowsAs reports whether a has the rows of b, in some of its columns. It
// records b's column for each of a's in same.
func sameRowsAs(a, b logical.Plan, same logical.Substitution) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) ||
		!slices.EqualFunc(a.Inputs(), b.Inputs(), func(a, b logical.Plan) bool { return sameRowsAs(a, b, same) }) {
		return false
	}
	equal := func(a, b expr.Expr) bool { return expr.Deterministic(a) && expr.Equal(same.Apply(a), b) }
	switch x := a.(type) {
	case *logical.Scan:
		y := b.(*logical.Scan)
		if !reflect.ValueOf(x.Table).Comparable() || x.Table != y.Table {
			return false
		}
		for i, field := range x.Selection.Fields {
			at := slices.Index(y.Selection.Fields, field)
			if at < 0 {
				return false
			}
			same[x.Selection.Columns[i].ID] = y.Selection.Columns[at]
		}
		return all(x.Output(), func(column *expr.Column) bool { return columnsOf(y).Covers(same[column.ID]) }) &&
			slices.EqualFunc(logical.Expressions(x), logical.Expressions(y), equal)
	case *logical.Filter:
		return slices.EqualFunc(x.Terms, b.(*logical.Filter).Terms, equal)
	case *logical.Join:
		y := b.(*logical.Join)
		return x.Type == y.Type && x.Exists == nil && slices.EqualFunc(x.Terms, y.Terms, equal)
	case *logical.Project:
		return pairItems(x.Items, b.(*logical.Project).Items, equal, same)
	case *logical.Aggregate:
		y := b.(*logical.Aggregate)
		return slices.EqualFunc(expr.Definitions(x.Keys), expr.Definitions(y.Keys), equal) && pairItems(x.Keys, y.Keys, equal, same) &&
			all(logical.MapExpressions(x, same.Apply).(*logical.Aggregate).Calls, func(call expr.Aggregate) bool {
				at := slices.IndexFunc(y.Calls, func(other expr.Aggregate) bool { return sameCall(call, other) })
				if at >= 0 {
					same[call.Column.ID] = y.Calls[at].Column
				}
				return at >= 0
			})
	default:
		return false
	}
}

func pairItems(a, b []expr.Named, equal func(a, b expr.Expr) bool, same logical.Substitution) bool {
	return all(a, func(item expr.Named) bool {
		at := slices.IndexFunc(b, func(other expr.Named) bool { return equal(item.Expr, other.Expr) })
		if at >= 0 {
			same[item.Column.ID] = b[at].Column
		}
		return at >= 0
	})
}

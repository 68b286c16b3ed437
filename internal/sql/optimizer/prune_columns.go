package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// pruneColumns stops reading and computing what nothing uses.
func (o *optimizer) pruneColumns(plan logical.Plan) logical.Plan { return prune(plan, columnsOf(plan)) }

// prune returns plan with at least those of its columns that are needed.
func prune(plan logical.Plan, needed logical.ColumnSet) logical.Plan {
	passedOn := needed
	switch x := plan.(type) {
	case *logical.Scan:
		return pruneScan(x, needed)
	case *logical.Values:
		return &logical.Values{Columns: pick(x.Columns, x.Columns, needed), Rows: pickEach(x.Rows, x.Columns, needed), Source: x.Source, Pushed: x.Pushed}
	case *logical.Reference:
		return &logical.Reference{Definition: x.Definition, Columns: pick(x.Columns, x.Columns, needed), Sources: pick(x.Sources, x.Columns, needed)}
	case *logical.Union:
		union := &logical.Union{Columns: pick(x.Columns, x.Columns, needed)}
		for _, branch := range x.Branches {
			narrow := &logical.Project{Input: branch, Items: expr.PassOn(pick(branch.Output(), x.Columns, needed))}
			union.Branches = append(union.Branches, mergeProjects(prune(narrow, columnsOf(narrow))))
		}
		return union
	case *logical.Recursion, *logical.Shared: // other nodes read their rows too
		return logical.MapInputs(x, func(input logical.Plan) logical.Plan { return prune(input, columnsOf(input)) })
	case *logical.Write:
		passedOn = columnsOf(x.Input)
	case *logical.Project:
		plan, passedOn = &logical.Project{Input: x.Input, Items: pick(x.Items, x.Output(), needed)}, nil
	case *logical.Expand:
		plan, passedOn = &logical.Expand{Input: x.Input, Columns: pick(x.Columns, x.Columns, needed), Lists: pickEach(x.Lists, x.Columns, needed)}, nil
	case *logical.Aggregate:
		calls, _ := partition(x.Calls, func(call expr.Aggregate) bool { return needed[call.Column.ID] })
		// One that was written without calls still reads its input, for the errors there.
		if len(x.Keys)+len(calls) == 0 && len(x.Calls) > 0 {
			return &logical.Values{Rows: [][]expr.Expr{{}}}
		}
		plan, passedOn = &logical.Aggregate{Input: x.Input, Keys: x.Keys, Calls: calls}, nil
	case *logical.Window:
		calls, _ := partition(x.Calls, func(call expr.Window) bool { return needed[call.Column.ID] })
		if len(calls) == 0 {
			return prune(x.Input, needed)
		}
		plan = &logical.Window{Input: x.Input, PartitionBy: x.PartitionBy, OrderBy: x.OrderBy, Calls: calls}
	case *logical.Join:
		if onlyAddsColumns(x) && len(needed.Keep(x.Output()[len(x.Left.Output()):])) == 0 {
			return prune(x.Left, needed)
		}
	}
	read := passedOn.With(logical.Expressions(plan)...)
	return logical.MapInputs(plan, func(input logical.Plan) logical.Plan { return prune(input, read) })
}

// onlyAddsColumns reports whether a join returns each left row exactly once.
func onlyAddsColumns(join *logical.Join) bool {
	groups, ok := join.Right.(*logical.Aggregate)
	if !ok || join.Type != logical.LeftOuter {
		return join.Type == logical.Existence
	}
	left, right := columnsOf(join.Left), columnsOf(groups)
	return all(groups.Keys, func(key expr.Named) bool {
		return slices.ContainsFunc(join.Terms, func(term expr.Expr) bool {
			equality, ok := logical.AsJoinKey(term, left, right)
			return ok && expr.Equal(equality.Right, key.Column)
		})
	})
}

func pruneScan(scan *logical.Scan, needed logical.ColumnSet) logical.Plan {
	result, old := *scan, scan.Selection
	result.Selection.Output = needed.Keep(old.Output)
	read := logical.SetOf(result.Selection.Output).With(logical.Expressions(scan)...)
	result.Selection.Columns, result.Selection.Fields = pick(old.Columns, old.Columns, read), pick(old.Fields, old.Columns, read)
	return &result
}

// pick returns the values in the places of the needed columns.
func pick[T any](values []T, columns []*expr.Column, needed logical.ColumnSet) []T {
	var picked []T
	for i, column := range columns {
		if needed[column.ID] {
			picked = append(picked, values[i])
		}
	}
	return picked
}

func pickEach(lists [][]expr.Expr, columns []*expr.Column, needed logical.ColumnSet) [][]expr.Expr {
	picked := make([][]expr.Expr, len(lists))
	for i, list := range lists {
		picked[i] = pick(list, columns, needed)
	}
	return picked
}

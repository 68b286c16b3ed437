package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// aggregateBeforeJoin groups the side of a join that all calls read by its join
// key first, so that one row a group is joined. It does so only where the join
// drops few rows, and the early grouping is no harder than the one it relieves.
func (o *optimizer) aggregateBeforeJoin(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		aggregate, ok := node.(*logical.Aggregate)
		if !ok || len(aggregate.Calls) == 0 || !all(logical.Expressions(aggregate), logical.Movable) {
			return node
		}
		join, ok := aggregate.Input.(*logical.Join)
		if !ok || join.Type != logical.Inner && join.Type != logical.LeftOuter || !deterministic(join.Terms) {
			return node
		}
		calls, results := o.splitAverages(aggregate.Calls)
		if !all(calls, decomposable) {
			return node
		}
		split := &logical.Aggregate{Input: join, Keys: aggregate.Keys, Calls: calls}
		for side := range join.Inputs() {
			if early := o.groupSide(split, join, side); early != nil {
				return &logical.Project{Input: early, Items: append(expr.PassOn(expr.Defined(aggregate.Keys)), results...)}
			}
		}
		return node
	})
}

func (o *optimizer) groupSide(aggregate *logical.Aggregate, join *logical.Join, side int) logical.Plan {
	inputs, padded := join.Inputs(), side == 1 && padsRight(join.Type)
	columns := columnsOf(inputs[side])
	for _, call := range aggregate.Calls {
		// A padded row must add nothing to a call, or else just count.
		if !all(call.Args, columns.Covers) || padded && !countsRows(call) && !followsNulls(call.Args[0], columns) {
			return nil
		}
	}
	keys := logical.ColumnSet{}.With(slices.Concat(join.Terms, expr.Definitions(aggregate.Keys))...).Keep(inputs[side].Output())
	if len(keys) == 0 || !all(keys, equalMeansSame) {
		return nil
	}
	parts := &logical.Aggregate{Input: inputs[side], Keys: expr.PassOn(keys)}
	input := o.estimator.Of(parts.Input)
	groups := input.Groups(expr.Definitions(parts.Keys))
	if groups*leastReduction > input.Rows || o.estimator.Of(join).Rows*2 < input.Rows ||
		groups > max(cachedGroups, 2*o.estimator.Of(aggregate).Rows) {
		return nil
	}
	merges, results := o.decompose(aggregate.Calls, parts, func(call expr.Aggregate, part *expr.Column) expr.Expr {
		if !padded {
			return part
		}
		if part = expr.OrNull([]*expr.Column{part})[0]; countsRows(call) {
			return orCount(part, 1)
		}
		return part
	})
	inputs[side] = parts
	merged := &logical.Aggregate{Input: join.WithInputs(inputs), Keys: aggregate.Keys, Calls: merges}
	return &logical.Project{Input: merged, Items: append(expr.PassOn(expr.Defined(aggregate.Keys)), results...)}
}

func countsRows(call expr.Aggregate) bool {
	return call.Function.Name == "count" && all(call.Args, func(arg expr.Expr) bool { return isLiteral(arg) && !isNull(arg) })
}

package optimizer

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// aggregateBeforeExpand groups by all keys of ROLLUP, CUBE or GROUPING SETS
// first, so that each set copies groups and not rows. Where that merges nothing,
// it costs as much as one more set.
func (o *optimizer) aggregateBeforeExpand(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		aggregate, ok := node.(*logical.Aggregate)
		if !ok {
			return node
		}
		expand, ok := aggregate.Input.(*logical.Expand)
		if !ok || len(expand.Lists) < 2 || !all(expr.Definitions(aggregate.Keys), isColumn) || !deterministic(logical.Expressions(expand)) {
			return node
		}
		calls, results := o.splitAverages(aggregate.Calls)
		if !all(calls, decomposable) || !sameInAllLists(expand, logical.Expressions(&logical.Aggregate{Calls: calls})) {
			return node
		}
		keys := logical.ColumnSet{}.With(expr.Definitions(aggregate.Keys)...)
		lists := pickEach(expand.Lists, expand.Columns, keys)
		finest := expr.Columns(slices.Concat(lists...)...)
		if len(finest) == 0 || !all(finest, equalMeansSame) {
			return node
		}
		parts := &logical.Aggregate{Input: expand.Input, Keys: expr.PassOn(finest)}
		copies := &logical.Expand{Input: parts, Columns: pick(expand.Columns, expand.Columns, keys), Lists: lists}
		overInput := logical.MapExpressions(&logical.Aggregate{Calls: calls}, logical.Pairing(expand.Columns, expand.Lists[0]).Apply)
		merges, merged := o.decompose(overInput.(*logical.Aggregate).Calls, parts, func(_ expr.Aggregate, part *expr.Column) expr.Expr {
			for i := range lists {
				lists[i] = append(lists[i], part)
			}
			copies.Columns = append(copies.Columns, expr.NewColumn(part.Name, part.Type(), part.Nullable()))
			return copies.Columns[len(copies.Columns)-1]
		})
		passed := expr.PassOn(expr.Defined(aggregate.Keys))
		groups := &logical.Project{Input: &logical.Aggregate{Input: copies, Keys: aggregate.Keys, Calls: merges}, Items: slices.Concat(passed, merged)}
		return &logical.Project{Input: groups, Items: slices.Concat(passed, results)}
	})
}

func sameInAllLists(expand *logical.Expand, exprs []expr.Expr) bool {
	lists := pickEach(expand.Lists, expand.Columns, logical.ColumnSet{}.With(exprs...))
	return all(lists, func(list []expr.Expr) bool { return slices.EqualFunc(list, lists[0], expr.Equal) })
}

// spareQuotientDigits keep a quotient that is rounded twice equal to one that is
// rounded once, for any count below ten to this power.
const spareQuotientDigits = 12

// splitAverages returns the calls with a sum and a count for each avg that allows
// it, and the items that define the original columns from those.
func (o *optimizer) splitAverages(calls []expr.Aggregate) (split []expr.Aggregate, results []expr.Named) {
	for _, call := range calls {
		parts, value := o.splitAverage(call)
		if parts == nil {
			parts, value = []expr.Aggregate{call}, call.Column
		}
		split, results = append(split, parts...), append(results, expr.Named{Column: call.Column, Expr: value})
	}
	return split, results
}

func (o *optimizer) splitAverage(call expr.Aggregate) ([]expr.Aggregate, expr.Expr) {
	if call.Function.Name != "avg" || call.Distinct || call.Filter != nil || !call.Args[0].Type().Numeric() {
		return nil, nil
	}
	value, result := call.Args[0], call.Column.Type()
	var castErr error
	if result.Kind != types.DecimalKind && value.Type().Kind == types.LongKind { // whose sum could overflow
		value, castErr = expr.Cast(o.settings, value, types.Double)
	}
	sum, sumErr := expr.NewAggregate(o.settings, "sum", value)
	count, countErr := expr.NewAggregate(o.settings, "count", call.Args[0])
	if o.err = cmp.Or(o.err, castErr, sumErr, countErr); o.err != nil {
		return nil, nil
	}
	quotient := o.call(function.Divide, sum.Column, count.Column)
	average, err := expr.Cast(o.settings, quotient, result)
	if err != nil || result.Kind == types.DecimalKind && quotient.Type().Scale < result.Scale+spareQuotientDigits {
		return nil, nil
	}
	return []expr.Aggregate{sum, count}, &expr.Case{
		When: []expr.Expr{o.call(function.IsNotNull, sum.Column)}, Then: []expr.Expr{average}, Else: &expr.Literal{DataType: result},
	}
}

package optimizer

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// shareAggregateCalls keeps one state for calls that are the same.
func shareAggregateCalls(plan logical.Plan) logical.Plan {
	aggregate, ok := plan.(*logical.Aggregate)
	if !ok {
		return plan
	}
	shared := &logical.Aggregate{Input: aggregate.Input, Keys: aggregate.Keys}
	items := expr.PassOn(expr.Defined(aggregate.Keys))
	for _, call := range aggregate.Calls {
		items = append(items, expr.Named{Column: call.Column, Expr: addCall(shared, call)})
	}
	if len(shared.Calls) == len(aggregate.Calls) {
		return plan
	}
	return &logical.Project{Input: shared, Items: items}
}

// addCall adds a call to an aggregate that is being built, unless it has the
// same already, and returns the column of its result.
func addCall(aggregate *logical.Aggregate, call expr.Aggregate) *expr.Column {
	for _, other := range aggregate.Calls[:min(len(aggregate.Calls), mostComparedTerms)] {
		if sameCall(call, other) {
			return other.Column
		}
	}
	aggregate.Calls = append(aggregate.Calls, call)
	return call.Column
}

// sameCall compares only functions that their name and arguments define in
// full. Others carry more, as first does IGNORE NULLS.
func sameCall(a, b expr.Aggregate) bool {
	return slices.Contains([]string{"count", "sum", "avg", "min", "max"}, a.Function.Name) &&
		a.Function.Name == b.Function.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, expr.Equal) &&
		slices.EqualFunc(expr.Conjuncts(a.Filter), expr.Conjuncts(b.Filter), expr.Equal)
}

// decomposable reports whether a call can be computed from its results for
// parts of its rows. A sum must have room to spare, or a part could overflow
// where the whole does not.
func decomposable(call expr.Aggregate) bool {
	if call.Distinct || call.Filter != nil || !deterministic(call.Args) {
		return false
	}
	switch call.Function.Name {
	case "count", "min", "max":
		return true
	case "sum":
		of := call.Args[0].Type()
		return of.Numeric() && of.Kind != types.LongKind && of.Precision+sumDigits <= decimal.MaxPrecision
	default:
		return false
	}
}

// sumDigits is how many digits a decimal's sum has more than its arguments.
const sumDigits = 10

// decompose adds each call to parts. It returns the calls that merge the parts'
// results, and the items that define the calls' own columns from those. If
// padded is not nil, it turns a part's result into that above an outer join.
func (o *optimizer) decompose(calls []expr.Aggregate, parts *logical.Aggregate, padded func(expr.Aggregate, *expr.Column) expr.Expr) (merges []expr.Aggregate, results []expr.Named) {
	for _, call := range calls {
		part, name := call, call.Function.Name
		part.Column = expr.NewColumn(call.Column.Name, call.Column.Type(), call.Column.Nullable())
		column := addCall(parts, part)
		var partial expr.Expr = column
		if padded != nil {
			partial = padded(call, column)
		}
		if name == "count" {
			name = "sum"
		}
		merge, err := expr.NewAggregate(o.settings, name, partial)
		if o.err = cmp.Or(o.err, err); err != nil {
			return nil, nil
		}
		result, err := expr.Cast(o.settings, merge.Column, call.Column.Type())
		if o.err = cmp.Or(o.err, err); err != nil {
			return nil, nil
		}
		if call.Function.Name == "count" {
			result = orCount(result, 0)
		}
		merges, results = append(merges, merge), append(results, expr.Named{Column: call.Column, Expr: result})
	}
	return merges, results
}

func orCount(count expr.Expr, otherwise int64) expr.Expr {
	return &expr.Coalesce{Args: []expr.Expr{count, &expr.Literal{Value: otherwise, DataType: types.Long}}}
}

const (
	// leastReduction is the rows per group from which grouping before a join pays.
	leastReduction = 4
	// cachedGroups is the size up to which a table of groups costs less than a join's probe.
	cachedGroups = 1 << 14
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

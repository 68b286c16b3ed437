package optimizer

import (
	"slices"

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

// sumDigits is how many digits a decimal's sum has more than its arguments.
const sumDigits = 10

const (
	// leastReduction is the rows per group from which grouping before a join pays.
	leastReduction = 4
	// cachedGroups is the size up to which a table of groups costs less than a join's probe.
	cachedGroups = 1 << 14
)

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
		compared := shared.Calls[:min(len(shared.Calls), mostComparedTerms)]
		at := slices.IndexFunc(compared, func(other expr.Aggregate) bool { return sameCall(call, other) })
		if at < 0 {
			at, shared.Calls = len(shared.Calls), append(shared.Calls, call)
		}
		items = append(items, expr.Named{Column: call.Column, Expr: shared.Calls[at].Column})
	}
	if len(shared.Calls) == len(aggregate.Calls) {
		return plan
	}
	return &logical.Project{Input: shared, Items: items}
}

// sameCall compares only functions that their name and arguments define in
// full. Others carry more, as first does IGNORE NULLS.
func sameCall(a, b expr.Aggregate) bool {
	return slices.Contains([]string{"count", "sum", "avg", "min", "max"}, a.Function.Name) &&
		a.Function.Name == b.Function.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, expr.Equal) &&
		slices.EqualFunc(expr.Conjuncts(a.Filter), expr.Conjuncts(b.Filter), expr.Equal)
}

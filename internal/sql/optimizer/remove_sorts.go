package optimizer

import (
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// removeSorts drops a Sort whose order nothing can see. One below collect_list,
// first or a floating-point sum stays, since programs rely on it.
func removeSorts(plan logical.Plan) logical.Plan {
	switch x := plan.(type) {
	case *logical.Sort:
		if _, most := logical.RowBounds(x.Input); most <= 1 {
			return x.Input
		}
	case *logical.Join:
	case *logical.Aggregate:
		if !all(x.Calls, ignoresOrder) {
			return plan
		}
	default:
		return plan
	}
	if !deterministic(logical.Expressions(plan)) {
		return plan
	}
	return logical.MapInputs(plan, unsorted)
}

func ignoresOrder(call expr.Aggregate) bool {
	switch call.Function.Name {
	case "count", "min", "max":
		return true
	case "sum", "avg":
		return !call.Args[0].Type().Floating()
	default:
		return false
	}
}

func unsorted(plan logical.Plan) logical.Plan {
	switch x := plan.(type) {
	case *logical.Sort:
		return x.Input
	case *logical.Project, *logical.Filter, *logical.Hint:
		if deterministic(logical.Expressions(x)) {
			return logical.MapInputs(x, unsorted)
		}
	}
	return plan
}

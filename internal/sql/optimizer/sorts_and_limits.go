package optimizer

import (
	"math"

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

// removeRepartitions drops a Repartition under an operator that brings its rows
// together anyway, so that the two cost one exchange.
func removeRepartitions(plan logical.Plan) logical.Plan {
	switch x := plan.(type) {
	case *logical.Aggregate, *logical.Join, *logical.Window:
	case *logical.Sort:
		if x.Local {
			return plan
		}
	case *logical.Repartition:
		if x.Method == logical.Coalesce {
			return plan
		}
	default:
		return plan
	}
	return throughRepartitions(plan)
}

// throughRepartitions keeps those that an expression, such as spark_partition_id(), could see.
func throughRepartitions(plan logical.Plan) logical.Plan {
	if !deterministic(logical.Expressions(plan)) {
		return plan
	}
	return logical.MapInputs(plan, func(input logical.Plan) logical.Plan {
		switch x := input.(type) {
		case *logical.Repartition:
			return throughRepartitions(x).Inputs()[0]
		case *logical.Project, *logical.Filter, *logical.Hint:
			return throughRepartitions(x)
		default:
			return input
		}
	})
}

// pushLimits stops work on rows that a limit would throw away.
func pushLimits(plan logical.Plan) logical.Plan {
	limit, ok := plan.(*logical.Limit)
	if !ok {
		return plan
	}
	// first keeps as many rows of an input as the limit could need.
	first := func(input logical.Plan) logical.Plan {
		if limit.Count == logical.NoLimit || limit.Count > math.MaxInt64-limit.Offset {
			return input
		}
		return pushLimits(&logical.Limit{Input: input, Count: limit.Offset + limit.Count})
	}
	switch input := limit.Input.(type) {
	case *logical.Limit:
		return pushLimits(logical.MergeLimits(limit, input))
	case *logical.Project:
		if deterministic(expr.Definitions(input.Items)) {
			return over(input, pushLimits(over(limit, input.Input)))
		}
	case *logical.Union:
		return over(limit, logical.MapInputs(input, first))
	case *logical.Join:
		if input.Type == logical.LeftOuter || input.Type == logical.LeftSingle || input.Type == logical.Existence {
			return over(limit, input.WithInputs([]logical.Plan{first(input.Left), input.Right}))
		}
	}
	return plan
}

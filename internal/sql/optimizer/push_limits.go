package optimizer

import (
	"math"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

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

package optimizer

import "github.com/carbidesql/carbide/internal/plan/logical"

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

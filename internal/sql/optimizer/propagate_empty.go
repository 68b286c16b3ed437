package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// propagateEmpty removes the parts of a plan that are certain to have no rows.
// A keyless aggregate and a write do something even then, and stay.
func propagateEmpty(plan logical.Plan) logical.Plan {
	var empty bool
	switch x := plan.(type) {
	case *logical.Scan:
		empty = neverTrue(x.Selection.Filters)
	case *logical.Filter:
		empty = isEmpty(x.Input) || neverTrue(x.Terms)
	case *logical.Limit:
		empty = isEmpty(x.Input) || x.Count == 0
	case *logical.Aggregate:
		empty = isEmpty(x.Input) && len(x.Keys) > 0
	case *logical.Project, *logical.Sort, *logical.Window, *logical.Expand, *logical.Generate, *logical.Repartition, *logical.Hint:
		empty = isEmpty(x.Inputs()[0])
	case *logical.Union:
		_, branches := partition(x.Branches, isEmpty)
		if empty = len(branches) == 0; !empty && len(branches) < len(x.Branches) {
			return x.WithInputs(branches)
		}
	case *logical.Join:
		noLeft, noRight := isEmpty(x.Left), isEmpty(x.Right)
		noMatch := noLeft || noRight || neverTrue(x.Terms)
		empty = noMatch && (noLeft || dropsUnmatchedLeft(x.Type)) && (noRight || dropsUnmatchedRight(x.Type))
		if !empty && noMatch && x.Type == logical.LeftAnti {
			return x.Left
		}
	}
	if empty {
		return &logical.Values{Columns: plan.Output()}
	}
	return plan
}

func isEmpty(plan logical.Plan) bool {
	values, ok := plan.(*logical.Values)
	return ok && len(values.Rows) == 0
}

func neverTrue(terms []expr.Expr) bool {
	return slices.ContainsFunc(terms, func(term expr.Expr) bool { return isNull(term) || is(term, false) })
}

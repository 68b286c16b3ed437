package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

func holdsMap[E expr.Expr](e E) bool { return e.Type().HasMap() }

// readMapsOutside computes beside the outer rows what a plan takes from their
// maps, since a map cannot be the key by which the plan's rows find theirs.
func (r *rewriter) readMapsOutside(outer *outerRows, plan logical.Plan) logical.Plan {
	columns := outer.source.Output()
	if !slices.ContainsFunc(columns, holdsMap) || isOneRow(plan) && !logical.Contains(plan, isAggregate) {
		return plan
	}
	all := logical.SetOf(columns)
	var items []expr.Named
	hoist := func(e expr.Expr) expr.Expr {
		if holdsMap(e) || !slices.ContainsFunc(e.Children(), holdsMap) || !all.Touches(e) || !all.Covers(e) || !expr.Deterministic(e) || expr.FreeVariable(e) != nil {
			return e
		}
		items = append(items, expr.Named{Column: expr.NewColumn("outer", e.Type(), e.Nullable()), Expr: e})
		return items[len(items)-1].Column
	}
	plan = logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		return logical.MapExpressions(node, func(e expr.Expr) expr.Expr { return expr.Rewrite(e, hoist) })
	})
	if items != nil {
		outer.add(items)
		outer.source = &logical.Project{Input: outer.source, Items: withPassedOn(items, columns)}
	}
	return plan
}

func isAggregate(plan logical.Plan) bool {
	_, ok := plan.(*logical.Aggregate)
	return ok
}

package planner

import (
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// drawOnce computes what is not deterministic in a Project below an operator
// that moves rows. There it knows each row's file and partition, and a cluster
// does not compute it anew after the shuffle.
func drawOnce(plan logical.Plan) logical.Plan {
	switch x := plan.(type) {
	case *logical.Aggregate, *logical.Window:
	case *logical.Sort:
		if x.Local && repartitioned(x.Input) {
			return plan // whose rows stay where they are
		}
	default:
		return plan
	}
	var drawn []expr.Named
	settled := logical.MapExpressions(plan, func(e expr.Expr) expr.Expr {
		if expr.Deterministic(e) {
			return e
		}
		column := expr.NewColumn("_nondeterministic", e.Type(), e.Nullable())
		drawn = append(drawn, expr.Named{Column: column, Expr: e})
		return column
	})
	if drawn == nil {
		return plan
	}
	input := plan.Inputs()[0]
	below := &logical.Project{Input: input, Items: append(expr.PassOn(input.Output()), drawn...)}
	return &logical.Project{Input: settled.WithInputs([]logical.Plan{below}), Items: expr.PassOn(plan.Output())}
}

package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// mostGrowth is how many nodes inlining may add. Without a limit, thirty nested
// SELECT x + x AS x would make a billion.
const mostGrowth = 200

// inliner puts the definitions of a Project's columns in their place.
type inliner struct {
	logical.Substitution
	sizes map[expr.ColumnID]int
}

func newInliner(items []expr.Named) inliner {
	return inliner{logical.Inlining(items), map[expr.ColumnID]int{}}
}

// affordable reports whether inlining into exprs repeats few enough nodes.
func (in inliner) affordable(exprs ...expr.Expr) bool {
	growth, used := 0, logical.ColumnSet{}
	for _, e := range exprs {
		expr.Any(e, func(part expr.Expr) bool {
			if column, ok := part.(*expr.Column); ok {
				if used[column.ID] {
					growth += in.size(column) - 1
				}
				used[column.ID] = true
			}
			return false
		})
	}
	return growth <= mostGrowth
}

func (in inliner) size(column *expr.Column) int {
	if in.sizes[column.ID] == 0 {
		expr.Any(in.Apply(column), func(expr.Expr) bool {
			in.sizes[column.ID]++
			return false
		})
	}
	return in.sizes[column.ID]
}

// mergeProjects folds a Project into the Project or Aggregate above it, which
// saves a step. The evaluator computes a part that is then repeated only once.
func mergeProjects(plan logical.Plan) logical.Plan {
	switch plan.(type) {
	case *logical.Project, *logical.Aggregate:
	default:
		return plan
	}
	below, ok := plan.Inputs()[0].(*logical.Project)
	if !ok || !deterministic(expr.Definitions(below.Items)) {
		return plan
	}
	inliner := newInliner(below.Items)
	if !inliner.affordable(logical.Expressions(plan)...) {
		return plan
	}
	return over(logical.MapExpressions(plan, inliner.Apply), below.Input)
}

// hoistProjects lifts a Project over a join, so that the joins above and below
// it can be ordered together. What it computes is lifted only from over another
// join, and never from a padded side, where it must come out as NULL.
func hoistProjects(plan logical.Plan) logical.Plan {
	join, ok := plan.(*logical.Join)
	if !ok {
		return plan
	}
	for side, input := range join.Inputs() {
		project, ok := input.(*logical.Project)
		if !ok {
			continue
		}
		padded := []bool{padsLeft(join.Type), padsRight(join.Type)}[side]
		_, computed := partition(project.Items, func(item expr.Named) bool { return isColumn(item.Expr) })
		_, overJoin := project.Input.(*logical.Join)
		if len(computed) > 0 && (padded || !overJoin || !deterministic(expr.Definitions(computed)) ||
			slices.ContainsFunc(join.Terms, logical.SetOf(expr.Defined(computed)).Touches)) {
			continue
		}
		inputs, inlining := join.Inputs(), logical.Inlining(project.Items)
		inputs[side] = project.Input
		lower := logical.MapExpressions(join, inlining.Apply).WithInputs(inputs)
		items, current := expr.PassOn(join.Output()), logical.Pairing(lower.Output(), lower.Output())
		for i, item := range items {
			items[i].Expr = current.Apply(inlining.Apply(item.Expr))
		}
		return mergeProjects(&logical.Project{Input: hoistProjects(lower), Items: items})
	}
	return plan
}

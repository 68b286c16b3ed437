package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// requireSupportedCorrelation rejects the uses of outer columns that Spark
// does, so that a query which runs here runs there too.
func (a *analyzer) requireSupportedCorrelation(at placed, plan logical.Plan, outer logical.ColumnSet) {
	if len(outer) == 0 {
		return
	}
	var misplaced []expr.Expr
	var closed []logical.Plan
	switch x := plan.(type) {
	case *logical.Aggregate, *logical.Sort:
		misplaced = logical.Expressions(x)
	case *logical.Window: // whole columns only, since a formula is computed before the window
		misplaced = slices.DeleteFunc(logical.Expressions(x), func(e expr.Expr) bool { return e.Children() != nil })
	case *logical.Generate:
		if len(x.Input.Output()) > 0 {
			misplaced = logical.Expressions(x)
		}
	case *logical.Join:
		if !a.setOperators[x] {
			closed = paddedSides(x)
		}
	case *logical.Expand, *logical.Recursion:
		closed = x.Inputs()
	}
	if slices.ContainsFunc(misplaced, outer.Touches) {
		fail(at, sqlerr.MisplacedCorrelation, "A subquery can use a column of the outer query only in a condition or a plain select list.")
	}
	if slices.ContainsFunc(closed, func(input logical.Plan) bool { return a.planReads(input, outer) }) {
		fail(at, sqlerr.UnreachableCorrelation,
			"A subquery cannot use a column of the outer query under grouping sets, UNPIVOT or a recursion, or on the far side of an outer, semi or anti join.")
	}
	for _, input := range plan.Inputs() {
		a.requireSupportedCorrelation(at, input, outer)
	}
}

// planReads reports whether any node of a plan reads one of the columns.
func (a *analyzer) planReads(plan logical.Plan, columns logical.ColumnSet) bool {
	return logical.ContainsAnywhere(plan, func(node logical.Plan) bool {
		return slices.ContainsFunc(logical.Expressions(node), columns.Touches)
	})
}

// requireRepeatable rejects a LATERAL join of several rows if random values were bound since a count was taken.
func (a *analyzer) requireRepeatable(at placed, left *relation, before int) {
	if _, most := logical.RowBounds(left.plan); most > 1 && a.nondeterministic > before {
		fail(at, sqlerr.NondeterministicLateral, "What follows LATERAL must be deterministic, unless it is joined to one row.")
	}
}

// rejectSubqueries fails for those that Spark allows only in WHERE, HAVING and select lists.
func (a *analyzer) rejectSubqueries(at placed, e expr.Expr, place string, predicates bool) {
	expr.Any(e, func(part expr.Expr) bool {
		if subquery, ok := part.(*logical.Subquery); ok && subquery.Kind != logical.ScalarSubquery && predicates {
			fail(at, sqlerr.MisplacedPredicateSubquery, "%s cannot use IN or EXISTS with a subquery. Select it first, and use its column.", place)
		} else if a.isCorrelatedScalar(part) {
			fail(at, sqlerr.MisplacedScalarSubquery, "%s cannot use a correlated subquery as a value. Select it first, and use its column.", place)
		}
		return false
	})
}

// rebind is replace for a rule about columns, which also applies to the outer
// columns that subqueries read.
func (a *analyzer) rebind(e expr.Expr, rule func(expr.Expr) expr.Expr) expr.Expr {
	return replace(e, func(part expr.Expr) expr.Expr {
		subquery, ok := part.(*logical.Subquery)
		if replacement := rule(part); replacement != nil || !ok {
			return replacement
		}
		changed, read := logical.Substitution{}, slices.Clone(a.correlated[subquery.Plan])
		for i, column := range read {
			if other, ok := rule(column).(*expr.Column); ok && other.ID != column.ID {
				changed[column.ID], read[i] = other, other
			}
		}
		if len(changed) == 0 {
			return nil
		}
		result := *subquery
		result.Plan = changed.ApplyAnywhere(subquery.Plan)
		result.Values = mapSlice(subquery.Values, func(value expr.Expr) expr.Expr { return a.rebind(value, rule) })
		a.correlated[result.Plan] = read
		return &result
	})
}

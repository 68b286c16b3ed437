package logical

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// SubqueryKind is the way an expression uses a query.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// Subquery is a query inside an expression. Where it is correlated, its plan
// reads columns that only an enclosing plan defines. Decorrelation turns every
// subquery into a join, so the optimizer and all that follows meet none.
type Subquery struct {
	Kind SubqueryKind
	Plan Plan
	// Values are the left side of IN, with the types of the plan's columns.
	Values   []expr.Expr
	Position sqlerr.Position
	// Identity, unless it is empty, is the same for subqueries that always have the same rows.
	Identity string
}

// Type implements expr.Expr.
func (s *Subquery) Type() types.Type {
	if s.Kind == ScalarSubquery {
		return s.Plan.Output()[0].Type()
	}
	return types.Boolean
}

// Nullable implements expr.Expr.
func (s *Subquery) Nullable() bool { return s.Kind != ExistsSubquery }

// Children implements expr.Expr.
func (s *Subquery) Children() []expr.Expr { return s.Values }

// WithChildren implements expr.Expr.
func (s *Subquery) WithChildren(values []expr.Expr) expr.Expr {
	return &Subquery{s.Kind, s.Plan, values, s.Position, s.Identity}
}

// SameAs reports whether two subqueries were written alike and read the same outer columns.
func (s *Subquery) SameAs(e expr.Expr) bool {
	other := e.(*Subquery)
	return s.Identity != "" && s.Identity == other.Identity && s.Kind == other.Kind
}

// ContainsAnywhere is Contains that looks inside subqueries too.
func ContainsAnywhere(p Plan, test func(Plan) bool) bool {
	return Contains(p, func(node Plan) bool {
		return test(node) || expr.Any(&expr.And{Terms: Expressions(node)}, func(e expr.Expr) bool {
			subquery, ok := e.(*Subquery)
			return ok && ContainsAnywhere(subquery.Plan, test)
		})
	})
}

// ApplyAnywhere replaces outer columns throughout a plan and its subqueries.
func (s Substitution) ApplyAnywhere(p Plan) Plan {
	inner := func(e expr.Expr) expr.Expr {
		subquery, ok := e.(*Subquery)
		if !ok {
			return e
		}
		changed := *subquery
		changed.Plan = s.ApplyAnywhere(subquery.Plan)
		return &changed
	}
	return Rewrite(p, func(node Plan) Plan {
		return MapExpressions(node, func(e expr.Expr) expr.Expr { return expr.Rewrite(s.Apply(e), inner) })
	})
}

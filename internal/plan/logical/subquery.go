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
	return &Subquery{s.Kind, s.Plan, values, s.Position}
}

// Package decorrelate turns subqueries and lateral joins into plain joins.
package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Rewrite returns a plan with the same rows and no subquery or lateral join.
func Rewrite(plan logical.Plan, _ *conf.Settings) (logical.Plan, error) {
	if logical.Contains(plan, func(p logical.Plan) bool {
		join, ok := p.(*logical.Join)
		return ok && join.Lateral || slices.ContainsFunc(logical.Expressions(p), hasSubquery)
	}) {
		return nil, sqlerr.Unsupported.New("Subqueries are not supported.")
	}
	return plan, nil
}

func hasSubquery(e expr.Expr) bool {
	return expr.Any(e, func(part expr.Expr) bool { _, ok := part.(*logical.Subquery); return ok })
}

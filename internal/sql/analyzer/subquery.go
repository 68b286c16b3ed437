package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// correlation is a subquery's view of the query around it. As in Spark, it reaches one level out.
type correlation struct {
	binder  *binder
	lateral bool
	// columns are those read so far, with repeats.
	columns []*expr.Column
}

func (c *correlation) lookup(name *ast.Name) expr.Expr {
	var e expr.Expr
	if c.binder.clause == selectClause { // the aliases of a select list are not for its subqueries
		e = c.binder.columnOf(c.binder.input, name)
	} else {
		e = c.binder.lookup(name)
	}
	if e != nil {
		c.record(e)
	}
	return e
}

func (c *correlation) record(e expr.Expr) { c.columns = append(c.columns, expr.Columns(e)...) }

func (b *binder) subquery(e *ast.Subquery) expr.Expr {
	outer := &correlation{binder: b}
	result := &logical.Subquery{Position: e.Position, Values: b.bindAll(e.Values)}
	inner, before := b.nested(e.Query, b.surroundings), b.nondeterministic
	inner.outer, inner.windows = outer, nil
	result.Plan = b.relation(e.Query, inner).visiblePlan()
	b.requireSupportedCorrelation(e, result.Plan, logical.SetOf(outer.columns))
	if e.Fingerprint != "" && b.nondeterministic == before {
		result.Identity = fmt.Sprint(e.Fingerprint, mapSlice(outer.columns, func(c *expr.Column) expr.ColumnID { return c.ID }))
	}
	columns := result.Plan.Output()
	switch e.Kind {
	case ast.ExistsSubquery:
		result.Kind = logical.ExistsSubquery
	case ast.ScalarSubquery:
		result.Kind = logical.ScalarSubquery
		if len(columns) != 1 {
			fail(e, sqlerr.ScalarSubqueryWidth, "A subquery that stands for a value has one column, not %d.", len(columns))
		}
	case ast.InSubquery:
		result.Kind = logical.InSubquery
		if len(columns) != len(result.Values) {
			fail(e, sqlerr.InSubqueryWidth, "IN has %d values on its left, and %d columns on its right.", len(result.Values), len(columns))
		}
		common := make([]types.Type, len(columns))
		for i, value := range result.Values {
			common[i] = b.commonType(e, []expr.Expr{value, columns[i]}, sqlerr.InSubqueryTypes, fmt.Sprintf("The two sides of IN, in column %d,", i+1))
			result.Values[i] = b.cast(e, value, common[i])
		}
		result.Plan = b.castColumns(e, result.Plan, common)
	}
	b.correlated[result.Plan] = outer.columns
	read := strings.Join(mapSlice(outer.columns, func(c *expr.Column) string { return c.Name }), ", ")
	values := b.spellAll(e.Values)
	if len(e.Values) > 1 {
		values = "named_struct(" + strings.Join(mapSlice(e.Values, func(value ast.Expr) string {
			return "'" + b.columnName(value) + "', " + b.spell(value)
		}), ", ") + ")"
	}
	b.spelled[e] = [...]string{"scalarsubquery(" + read + ")", "exists(" + read + ")", "(" + values + " IN (listquery(" + read + ")))"}[e.Kind]
	if b.clause == orderClause && !b.inAggregate {
		b.rejectSubqueries(e, result, string(orderClause), true)
	}
	return result
}

func (a *analyzer) isCorrelatedScalar(e expr.Expr) bool {
	subquery, ok := e.(*logical.Subquery)
	return ok && subquery.Kind == logical.ScalarSubquery && a.correlated[subquery.Plan] != nil
}

// requireOneSided rejects, as Spark does, an IN or EXISTS in a join's condition
// whose subquery reads both sides.
func (a *analyzer) requireOneSided(at placed, condition expr.Expr, left, right *relation) {
	expr.Any(condition, func(e expr.Expr) bool {
		subquery, ok := e.(*logical.Subquery)
		readsSide := func(side *relation) bool {
			return slices.ContainsFunc(side.fields, func(f field) bool { return expr.IndexOf(a.correlated[subquery.Plan], f.column.ID) >= 0 })
		}
		if ok && subquery.Kind != logical.ScalarSubquery && readsSide(left) && readsSide(right) {
			fail(at, sqlerr.SubqueryOnBothSides, "A subquery in a join's condition can use the columns of one side only.")
		}
		return false
	})
}

// reads reports whether e, or a subquery in it, reads a column that passes test.
func (a *analyzer) reads(e expr.Expr, test func(*expr.Column) bool) bool {
	return expr.Any(e, func(part expr.Expr) bool {
		switch x := part.(type) {
		case *expr.Column:
			return test(x)
		case *logical.Subquery:
			for _, column := range a.correlated[x.Plan] {
				if test(column) {
					return true
				}
			}
		}
		return false
	})
}

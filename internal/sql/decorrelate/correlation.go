package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// correlation is the dependence of a plan on the columns of one outer plan.
// Columns from further out count as constants until their own turn comes.
type correlation struct {
	*rewriter
	source logical.Plan
	random *logical.Project
	outer  logical.ColumnSet
}

func (r *rewriter) correlationOf(outer *outerRows) correlation {
	return correlation{r, outer.source, outer.random, logical.SetOf(outer.source.Output())}
}

// reaches reports whether plan reads an outer column anywhere.
func (c correlation) reaches(plan logical.Plan) bool { return logical.Contains(plan, c.touches) }

// touches reports whether the node itself reads an outer column.
func (c correlation) touches(plan logical.Plan) bool {
	return slices.ContainsFunc(logical.Expressions(plan), c.outer.Touches)
}

// detach returns a plan that reads no outer column and has plan's columns among
// its own, and the condition that picks the rows that plan has for an outer row.
func (c correlation) detach(plan logical.Plan) (logical.Plan, []expr.Expr) {
	if result, ok := c.pullUp(plan, false); ok {
		return result.plan, result.terms
	}
	d := c.domainOf(plan)
	return d.condition(d.push(plan))
}

// detachGroups is detach for a keyless aggregate, except that an outer row for
// which it has no input may get no row.
func (c correlation) detachGroups(aggregate *logical.Aggregate) (logical.Plan, []expr.Expr) {
	if result, ok := c.pullUpAggregate(aggregate); ok {
		return result.plan, result.terms
	}
	d := c.domainOf(aggregate)
	return d.condition(d.pushAggregate(aggregate))
}

// sinkLimit moves a limit down to the Sort that it takes its order from, if any.
func sinkLimit(limit *logical.Limit) logical.Plan {
	switch input := limit.Input.(type) {
	case *logical.Project:
		return input.WithInputs([]logical.Plan{sinkLimit(&logical.Limit{Input: input.Input, Offset: limit.Offset, Count: limit.Count})})
	case *logical.Limit:
		return sinkLimit(logical.MergeLimits(limit, input))
	default:
		return limit
	}
}

// orderOf returns the order in which a sunk limit counts rows, and those rows.
func orderOf(limit *logical.Limit) ([]expr.SortKey, logical.Plan) {
	if sort, ok := limit.Input.(*logical.Sort); ok {
		return sort.Keys, sort.Input
	}
	return nil, limit.Input
}

// limitEach applies the window's partitions and order to a limit.
func (r *rewriter) limitEach(window *logical.Window, limit *logical.Limit) logical.Plan {
	number := expr.NewColumn("row_number", types.Int, false)
	window.Calls = []expr.Window{{Column: number, Kind: expr.RowNumber, Frame: expr.Frame{End: expr.Bound{Kind: expr.CurrentRow}}}}
	var terms []expr.Expr
	if limit.Offset > 0 {
		terms = append(terms, r.call(function.Greater, number, &expr.Literal{Value: limit.Offset, DataType: types.Long}))
	}
	if last := limit.Offset + limit.Count; limit.Count != logical.NoLimit && last >= 0 {
		terms = append(terms, r.call(function.LessOrEqual, number, &expr.Literal{Value: last, DataType: types.Long}))
	}
	return logical.Where(terms, window)
}

package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// emptyStateBudget is the memory for finishing one aggregate state.
const emptyStateBudget = 64 << 20

// scalar joins a scalar subquery to outer and returns its value.
func (r *rewriter) scalar(outer *outerRows, plan logical.Plan) expr.Expr {
	value := expr.OrNull(plan.Output()[:1])[0]
	correlation := r.correlationOf(outer)
	least, most := logical.RowBounds(plan)
	kind := logical.LeftSingle
	if most <= 1 {
		kind = logical.LeftOuter
	}
	switch {
	case !correlation.reaches(plan):
		// Made exactly one row, it can be joined wherever its value filters most.
		if least < 1 || most > 1 {
			plan = &logical.Join{Left: oneRow(), Right: plan, Type: kind}
		}
		outer.join(logical.Inner, plan, nil)
	case isOneRow(plan):
		return onlyIf(r.attachOneRow(outer, plan), value)
	default:
		right, condition := correlation.detach(plan)
		outer.join(kind, right, condition)
	}
	return value
}

func oneRow() logical.Plan { return &logical.Values{Rows: [][]expr.Expr{{}}} }

// isOneRow reports whether plan computes from a source of exactly one row,
// which it then keeps or drops.
func isOneRow(plan logical.Plan) bool {
	switch x := plan.(type) {
	case *logical.Aggregate:
		return len(x.Keys) == 0
	case *logical.Values:
		return len(x.Rows) == 1
	case *logical.Project, *logical.Sort:
		return isOneRow(x.Inputs()[0])
	case *logical.Filter:
		return expr.Deterministic(&expr.And{Terms: x.Terms}) && isOneRow(x.Input)
	case *logical.Limit:
		return keepsFirstRow(x) && isOneRow(x.Input)
	default:
		return false
	}
}

// attachOneRow adds the columns of a plan that isOneRow to each outer row, and
// returns the conditions under which the plan has its row. All that follows the
// aggregate is computed after the join, so that count(*) + 1 over no rows is 1.
func (r *rewriter) attachOneRow(outer *outerRows, plan logical.Plan) (conditions []expr.Expr) {
	switch x := plan.(type) {
	case *logical.Values:
		items := make([]expr.Named, len(x.Columns))
		for i, column := range x.Columns {
			items[i] = expr.Named{Column: column, Expr: x.Rows[0][i]}
		}
		outer.add(items)
	case *logical.Aggregate:
		correlation := r.correlationOf(outer)
		if !correlation.reaches(x) {
			outer.join(logical.Inner, x, nil)
			break
		}
		renamed, results := r.allowMissingGroups(x)
		groups, condition := correlation.detachGroups(renamed)
		outer.join(logical.LeftOuter, groups, condition)
		outer.add(results)
	case *logical.Filter:
		conditions = slices.Concat(r.attachOneRow(outer, x.Input), x.Terms)
	case *logical.Project:
		conditions = r.attachOneRow(outer, x.Input)
		var items []expr.Named
		for _, item := range x.Items {
			if column, ok := item.Expr.(*expr.Column); ok && column.ID == item.Column.ID {
				continue
			}
			if len(conditions) > 0 {
				item = expr.Named{Column: expr.OrNull([]*expr.Column{item.Column})[0], Expr: onlyIf(conditions, item.Expr)}
			}
			items = append(items, item)
		}
		outer.add(items)
	default:
		conditions = r.attachOneRow(outer, plan.Inputs()[0])
	}
	return conditions
}

func onlyIf(conditions []expr.Expr, value expr.Expr) expr.Expr {
	if len(conditions) == 0 {
		return value
	}
	return &expr.Case{When: []expr.Expr{expr.AllOf(conditions)}, Then: []expr.Expr{value}, Else: &expr.Literal{DataType: value.Type()}}
}

// allowMissingGroups prepares a keyless aggregate for the far side of an outer
// join. It returns it with new columns, and the items that define the old ones
// from those, with each function's result for no rows where there is no match.
func (r *rewriter) allowMissingGroups(aggregate *logical.Aggregate) (*logical.Aggregate, []expr.Named) {
	renamed := &logical.Aggregate{Input: aggregate.Input, Calls: slices.Clone(aggregate.Calls)}
	results := make([]expr.Named, len(aggregate.Calls))
	for i, call := range aggregate.Calls {
		column := expr.NewColumn(call.Column.Name, call.Column.Type(), true)
		renamed.Calls[i].Column = column
		results[i] = expr.Named{Column: call.Column, Expr: column}
		if empty := r.resultForNoRows(call.Function); empty != nil {
			results[i].Expr = &expr.Coalesce{Args: []expr.Expr{column, &expr.Literal{Value: empty, DataType: column.Type()}}}
		}
	}
	return renamed, results
}

func (r *rewriter) resultForNoRows(aggregate *function.Aggregate) vector.Value {
	account := memory.NewArbiter(emptyStateBudget).Open("an aggregate of no rows")
	defer account.Close()
	state := account.Zeroed[uint64](aggregate.StateSize/8 + 1)
	result := vector.New(account, aggregate.Result)
	if err := aggregate.NewAccumulator(account).Finish([]memory.Address{memory.AddressOf(&state[0])}, 0, result); err != nil {
		r.fail(err)
		return nil
	}
	return result.Get(0)
}

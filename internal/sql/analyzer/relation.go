package analyzer

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (a *analyzer) relation(node ast.Relation, s surroundings) *relation {
	check(node, a.ctx.Err())
	a.enter(node)
	defer a.leave()
	result := a.dispatchHinted(node, s)
	a.grow(node, len(result.fields)/8) // a column passed on costs far less than an expression
	return result
}

func (a *analyzer) dispatch(node ast.Relation, s surroundings) *relation {
	switch r := node.(type) {
	case *ast.Table:
		return a.table(r, s)
	case *ast.Read:
		return a.scanOf(r, a.open(r))
	case *ast.Assign:
		return a.assign(r, s)
	case *ast.TimeTravel:
		return a.timeTravel(r, s)
	case *ast.RowChange:
		return a.rowChange(r, s)
	case *ast.Source:
		return a.scanOf(r, r.Table)
	case *ast.Local:
		a.grow(r, len(r.Rows)*len(r.Schema)/literalsPerPart)
		return local(r)
	case *ast.OneRow:
		return oneRow()
	case *ast.Values:
		return a.values(r, s)
	case *ast.TableFunction:
		return a.tableFunction(r, oneRow(), s)
	case *ast.Aliased:
		return rename(r, a.relation(r.Input, s), r.Name, r.Columns)
	case *ast.Pipe:
		s.windows = nil
		input := a.relation(r.Input, s)
		return &relation{plan: input.plan, fields: input.fields}
	case *ast.With:
		return a.with(r, s)
	case *ast.Filter:
		input := a.relation(r.Input, s)
		condition := a.binder(input, s, whereClause).condition(r.Condition, sqlerr.FilterNotBoolean) // which may widen the input
		return input.over(where(input.plan, condition))
	case *ast.Project, *ast.Aggregate, *ast.Having, *ast.Qualify, *ast.Distinct, *ast.Sort, *ast.WithWindows:
		return a.selectBlock(r, s)
	case *ast.Limit:
		return a.limit(r, s)
	case *ast.Offset:
		input := a.relation(r.Input, s)
		return input.over(&logical.Limit{Input: input.plan, Offset: a.rowCount(r.Count, input, s, "OFFSET"), Count: logical.NoLimit})
	case *ast.Join:
		return a.join(r, s)
	case *ast.SetOperation:
		return a.setOperation(r, s)
	case *ast.LateralView:
		return a.lateralView(r, s)
	case *ast.Pivot:
		return a.pivot(r, s)
	case *ast.Unpivot:
		return a.unpivot(r, s)
	case *ast.Sample:
		return a.sample(r, s)
	case *ast.Repartition:
		return a.repartition(r, s)
	case *ast.Hint:
		return a.hint(r, s)
	default:
		return a.frameOperation(node, s)
	}
}

func where(input logical.Plan, condition expr.Expr) logical.Plan {
	if condition == nil {
		return input
	}
	return &logical.Filter{Input: input, Terms: expr.Conjuncts(condition)}
}

// define returns an item that gives an expression a column of its own.
func define(name string, e expr.Expr) expr.Named {
	return expr.Named{Column: expr.NewColumn(name, e.Type(), e.Nullable()), Expr: e}
}

// extend adds columns to those of a plan.
func extend(input logical.Plan, items ...expr.Named) logical.Plan {
	return &logical.Project{Input: input, Items: append(expr.PassOn(input.Output()), items...)}
}

func rename(at placed, input *relation, qualifier string, names []string) *relation {
	columns := input.visibleColumns()
	if names == nil {
		return keepMetadata(&relation{plan: input.plan, fields: qualified(columns, qualifier)}, input, qualifier)
	}
	if len(names) != len(columns) {
		class := sqlerr.AliasCountMismatch
		if aliased, ok := at.(*ast.Aliased); ok {
			switch aliased.Input.(type) {
			case *ast.Values:
				class = sqlerr.InlineTableWidth
			case *ast.TableFunction:
				class = sqlerr.TableFunctionAliasMismatch
			}
		}
		fail(at, class, "There are %d names for %d columns.", len(names), len(columns))
	}
	items := make([]expr.Named, len(columns))
	for i, column := range columns {
		items[i] = define(names[i], column)
		items[i].Column.Metadata = column.Metadata
	}
	return newRelation(&logical.Project{Input: input.plan, Items: items}, qualifier)
}

func (a *analyzer) limit(r *ast.Limit, s surroundings) *relation {
	input := a.relation(r.Input, s)
	if r.Count == nil {
		return input.over(logical.WantRows(input.plan, logical.EveryRow))
	}
	limit := &logical.Limit{Input: input.plan, Count: a.rowCount(r.Count, input, s, "LIMIT")}
	if offset, ok := input.plan.(*logical.Limit); ok && offset.Count == logical.NoLimit {
		limit.Input, limit.Offset = offset.Input, offset.Offset
	}
	if limit.Offset+limit.Count > math.MaxInt32 {
		fail(r, sqlerr.LimitAndOffsetTooLarge, "LIMIT and OFFSET add up to more than %d.", math.MaxInt32)
	}
	limit.Input = logical.WantRows(limit.Input, limit.Offset+limit.Count)
	return input.over(limit)
}

func (a *analyzer) rowCount(node ast.Expr, input *relation, s surroundings, name clause) int64 {
	e := a.binder(input, s, name).bind(node)
	if !foldable(e) {
		fail(node, sqlerr.LimitNotConstant, "%s takes a constant.", name)
	}
	if e.Type().Kind != types.IntKind {
		fail(node, sqlerr.LimitType, "%s takes an INT, not %s.", name, e.Type().SQL())
	}
	count, ok := evaluate(node, e).(int32)
	if !ok {
		fail(node, sqlerr.LimitNull, "%s cannot be NULL.", name)
	}
	if count < 0 {
		fail(node, sqlerr.LimitNegative, "%s cannot be %d, which is negative.", name, count)
	}
	return int64(count)
}

func (a *analyzer) sample(r *ast.Sample, s surroundings) *relation {
	input := a.relation(r.Input, s)
	switch {
	case r.Fraction >= 1:
		return input
	case r.Fraction <= 0:
		return input.over(where(input.plan, expr.False))
	}
	var seed []expr.Expr
	if r.Seed != nil {
		seed = append(seed, &expr.Literal{Value: *r.Seed, DataType: types.Long})
	}
	chance := a.call(r, "rand", seed...) // Spark's sampler draws the same numbers
	return input.over(where(input.plan, a.call(r, "<", chance, &expr.Literal{Value: r.Fraction, DataType: types.Double})))
}

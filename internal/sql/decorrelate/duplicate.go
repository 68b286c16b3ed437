package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostCopiedNodes bounds a plan's growth, which can double with each level of nesting.
const mostCopiedNodes = 20_000

// repeatable reports whether running plan twice gives the same rows.
func repeatable(plan logical.Plan) bool {
	return !logical.Contains(plan, func(node logical.Plan) bool {
		return !expr.Deterministic(&expr.And{Terms: logical.Expressions(node)})
	})
}

// duplicate returns a copy of plan that defines new columns, and the new
// column for each old one.
func (r *rewriter) duplicate(plan logical.Plan) (logical.Plan, logical.Substitution) {
	ids := renaming{}
	copied := logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		r.copiedNodes++
		return logical.MapExpressions(ids.define(node), ids.read)
	})
	if r.copiedNodes > mostCopiedNodes {
		r.fail(sqlerr.Unsupported.New("The correlated subqueries are nested too deeply: they need over %d plan nodes.", mostCopiedNodes))
	}
	return copied, logical.Pairing(plan.Output(), copied.Output())
}

// renaming holds the new id of each column defined so far.
type renaming map[expr.ColumnID]expr.ColumnID

func (ids renaming) read(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		if column, ok := part.(*expr.Column); ok && ids[column.ID] != 0 {
			return ids.column(column)
		}
		return part
	})
}

func (ids renaming) column(old *expr.Column) *expr.Column {
	if old == nil {
		return nil
	}
	if ids[old.ID] == 0 {
		ids[old.ID] = expr.NewColumn(old.Name, old.Type(), old.Nullable()).ID
	}
	return &expr.Column{ID: ids[old.ID], Field: old.Field}
}

// renamed returns a copy of the parts in which the column of each is new.
func renamed[T any](ids renaming, parts []T, columnOf func(*T) **expr.Column) []T {
	parts = slices.Clone(parts)
	for i := range parts {
		column := columnOf(&parts[i])
		*column = ids.column(*column)
	}
	return parts
}

func (ids renaming) columns(old []*expr.Column) []*expr.Column {
	return renamed(ids, old, func(column **expr.Column) **expr.Column { return column })
}

func (ids renaming) items(old []expr.Named) []expr.Named {
	return renamed(ids, old, func(item *expr.Named) **expr.Column { return &item.Column })
}

// define returns node with new ids for the columns that it defines.
func (ids renaming) define(node logical.Plan) logical.Plan {
	switch x := node.(type) {
	case *logical.Scan:
		scan := *x
		scan.Selection.Columns, scan.Selection.Output = ids.columns(x.Selection.Columns), ids.columns(x.Selection.Output)
		return &scan
	case *logical.Values:
		return &logical.Values{Columns: ids.columns(x.Columns), Rows: x.Rows}
	case *logical.Range:
		numbers := *x
		numbers.Column = ids.column(x.Column)
		return &numbers
	case *logical.Project:
		return &logical.Project{Input: x.Input, Items: ids.items(x.Items)}
	case *logical.Aggregate:
		calls := renamed(ids, x.Calls, func(call *expr.Aggregate) **expr.Column { return &call.Column })
		return &logical.Aggregate{Input: x.Input, Keys: ids.items(x.Keys), Calls: calls}
	case *logical.Expand:
		return &logical.Expand{Input: x.Input, Columns: ids.columns(x.Columns), Lists: x.Lists}
	case *logical.Join:
		join := *x
		join.Exists = ids.column(x.Exists)
		return &join
	case *logical.Union:
		return &logical.Union{Branches: x.Branches, Columns: ids.columns(x.Columns)}
	case *logical.Recursion:
		recursion := *x
		recursion.Columns = ids.columns(x.Columns)
		return &recursion
	case *logical.PreviousLevel:
		return &logical.PreviousLevel{ID: x.ID, Columns: ids.columns(x.Columns), Rows: x.Rows}
	case *logical.Window:
		window := *x
		window.Calls = renamed(ids, x.Calls, func(call *expr.Window) **expr.Column { return &call.Column })
		return &window
	case *logical.Python:
		python := *x
		python.Results = ids.columns(x.Results)
		return &python
	case *logical.Generate:
		generate := *x
		generate.Columns = ids.columns(x.Columns)
		return &generate
	default:
		return node
	}
}

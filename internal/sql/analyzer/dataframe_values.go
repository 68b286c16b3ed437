package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The DataFrame operations in this file change or move values.

// subset resolves the columns that an na function was given, or returns all.
func (a *analyzer) subset(input *relation, names []*ast.Name) []expr.Expr {
	if names == nil {
		return expr.Definitions(expr.PassOn(input.visibleColumns()))
	}
	return mapSlice(names, func(name *ast.Name) expr.Expr {
		e := a.columnOf(input, name)
		if e == nil {
			failUnresolved(name, input.fields)
		}
		return e
	})
}

func suits(value, column types.Type) bool {
	return value.Kind == column.Kind || value.Numeric() && column.Numeric()
}

func boundLiteral(l *ast.Literal) expr.Expr { return &expr.Literal{Value: l.Value, DataType: l.Type} }

// withoutNaN makes NULL of NaN.
func (a *analyzer) withoutNaN(at placed, e expr.Expr) expr.Expr {
	if !e.Type().Floating() {
		return e
	}
	return &expr.Case{When: []expr.Expr{a.call(at, "isnan", e)}, Then: []expr.Expr{null(e.Type())}, Else: e}
}

func (a *analyzer) fillMissing(r *ast.FillMissing, s surroundings) *relation {
	input := a.relation(r.Input, s)
	values := map[expr.Expr]*ast.Literal{}
	for i, e := range a.subset(input, r.Columns) {
		if len(r.Values) > 1 {
			values[e] = r.Values[i]
		} else if suits(r.Values[0].Type, e.Type()) {
			values[e] = r.Values[0]
		}
	}
	return redefine(input, func(column *expr.Column) (expr.Expr, string) {
		if values[column] == nil {
			return nil, ""
		}
		return &expr.Coalesce{Args: []expr.Expr{a.withoutNaN(r, column), a.cast(r, boundLiteral(values[column]), column.Type())}}, column.Name
	})
}

func (a *analyzer) dropMissing(r *ast.DropMissing, s surroundings) *relation {
	input := a.relation(r.Input, s)
	present := mapSlice(a.subset(input, r.Columns), func(e expr.Expr) expr.Expr { return a.call(r, function.IsNotNull, a.withoutNaN(r, e)) })
	if r.AtLeast == nil || int(*r.AtLeast) == len(present) {
		return input.over(logical.Where(present, input.plan))
	}
	var count expr.Expr = intLiteral(0)
	for _, flag := range present {
		count = a.call(r, function.Add, count, a.cast(r, flag, types.Int))
	}
	return input.over(where(input.plan, a.call(r, function.GreaterOrEqual, count, intLiteral(int(*r.AtLeast)))))
}

func (a *analyzer) replaceValues(r *ast.ReplaceValues, s surroundings) *relation {
	input := a.relation(r.Input, s)
	chosen := a.subset(input, r.Columns)
	for i, name := range r.Columns {
		if _, whole := chosen[i].(*expr.Column); !whole {
			refuse(name, "Replacing values in a field of a struct")
		}
	}
	return redefine(input, func(column *expr.Column) (expr.Expr, string) {
		if len(r.Old) == 0 || !suits(r.Old[0].Type, column.Type()) || !slices.Contains(chosen, expr.Expr(column)) {
			return nil, ""
		}
		replaced := &expr.Case{Else: column}
		for i, old := range r.Old {
			replaced.When = append(replaced.When, a.call(r, function.Equal, column, boundLiteral(old)))
			replaced.Then = append(replaced.Then, a.cast(r, boundLiteral(r.New[i]), column.Type()))
		}
		return replaced, column.Name
	})
}

func (a *analyzer) groupedPivot(r *ast.GroupedPivot, s surroundings) *relation {
	k := a.newBlock(clauses{input: r.Input}, s)
	k.grouped = true
	b := k.binder(selectClause)
	for _, key := range r.Keys {
		k.bindItem(key)
	}
	for _, it := range k.list {
		k.addKey(it.at, k.keyOfItem(it, r, sqlerr.GroupByAggregate))
	}
	subject := b.bind(r.For[0])
	for _, node := range r.Values {
		value, label := b.pivotValue(node, subject.Type())
		k.only = a.call(node, function.EqualNullSafe, subject, value)
		for _, cell := range b.pivotCells(&r.Pivot, label) {
			k.addItem(item{at: r}, cell, true)
		}
	}
	return k.build()
}

func (a *analyzer) melt(r *ast.Melt, s surroundings) *relation {
	items := slices.Concat(r.Kept, r.Values)
	if r.Values == nil {
		items = append(items, &ast.Star{})
	}
	input := a.selectBlock(&ast.Project{Input: r.Input, Items: items}, s)
	all := input.visibleColumns()
	kept, values := all[:min(len(r.Kept), len(all))], all[min(len(r.Kept), len(all)):]
	if r.Values == nil {
		values = slices.DeleteFunc(values, func(c *expr.Column) bool { return expr.IndexOf(kept, c.ID) >= 0 })
	}
	if len(values) == 0 {
		fail(r, sqlerr.UnpivotWithoutValues, "unpivot needs at least one column of values.")
	}
	unified, common := a.unifyStrictly(r, expr.Definitions(expr.PassOn(values)), sqlerr.UnpivotTypeMismatch, "The values of "+quoteName(r.ValueName))
	expand := &logical.Expand{Input: input.plan, Columns: newColumns(append(expr.Fields(kept),
		types.Field{Name: r.LabelName, Type: types.String},
		types.Field{Name: r.ValueName, Type: common, Nullable: slices.ContainsFunc(unified, expr.Expr.Nullable)},
	))}
	for i, value := range unified {
		expand.Lists = append(expand.Lists, append(expr.Definitions(expr.PassOn(kept)), stringLiteral(values[i].Name), value))
	}
	return newRelation(expand, "")
}

func (a *analyzer) observe(r *ast.Observe, s surroundings) *relation {
	k := a.newBlock(clauses{input: r.Input}, s)
	for _, metric := range r.Metrics {
		k.bindItem(metric)
	}
	for _, it := range k.list {
		if k.ungrouped(it.Expr) != nil || k.has(it.Expr, windowRole) || k.has(it.Expr, generatorRole) || k.has(it.Expr, itemRole) {
			fail(r, sqlerr.ObservedColumn, "The metric %s may use columns only inside an aggregate function.", quoteName(it.Column.Name))
		}
		if logical.CallsPython(it.Expr) {
			refuse(r, "Observing the result of a Python function")
		}
	}
	if slices.ContainsFunc(k.calls, func(call expr.Aggregate) bool { return call.Distinct || call.Filter != nil }) {
		fail(r, sqlerr.ObservedDistinct, "An observed aggregate cannot have DISTINCT or FILTER.")
	}
	metrics := mapSlice(k.list, func(it item) expr.Named { return it.Named })
	return k.source.over(&logical.Observe{Input: k.source.plan, Calls: k.calls, Metrics: metrics, Observer: r.Observer})
}

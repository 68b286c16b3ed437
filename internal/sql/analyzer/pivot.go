package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// pivot groups by the columns that the PIVOT does not mention, and computes
// each aggregate once for each value, over the rows that have that value.
func (a *analyzer) pivot(r *ast.Pivot, s surroundings) *relation {
	k := a.newBlock(clauses{input: r.Input}, s)
	k.grouped = true
	b := k.binder(selectClause)
	subject := b.bind(r.For[0])
	if len(r.For) > 1 {
		subject = b.makeStruct(r, r.For)
	}
	if subject.Type().HasMap() {
		fail(r, sqlerr.IncomparablePivotColumn, "PIVOT cannot compare values of type %s.", subject.Type().SQL())
	}
	var cells []labelled
	for _, node := range r.Values {
		value, label := b.pivotValue(node, subject.Type())
		k.only = a.call(node, function.EqualNullSafe, subject, value)
		cells = append(cells, b.pivotCells(r, label)...)
	}
	used := expr.Columns(subject)
	for _, call := range k.calls {
		used = append(used, expr.Columns(inputsOf(call)...)...)
	}
	for _, f := range k.source.visibleFields() {
		if expr.IndexOf(used, f.column.ID) < 0 {
			k.addKey(r, f.column)
			k.addItem(item{at: r}, labelledField(f), false)
		}
	}
	for _, cell := range cells {
		k.addItem(item{at: r}, cell, true)
	}
	return k.build()
}

func (b *binder) pivotValue(node ast.Expr, t types.Type) (value expr.Expr, label string) {
	node, names := withoutAlias(node)
	if value = b.bind(node); !foldable(value) {
		fail(node, sqlerr.PivotValueNotConstant, "The values of PIVOT must be constants.")
	}
	label = "null"
	if names != nil {
		label = names[0]
	} else if text, ok := evaluate(node, b.cast(node, value, types.String)).(string); ok {
		label = text
	}
	cast, err := expr.Cast(b.settings, value, t)
	if err != nil {
		fail(node, sqlerr.PivotValueTypeMismatch, "A value of type %s cannot match a column of type %s.", value.Type().SQL(), t.SQL())
	}
	return fold(cast), label
}

// pivotCells binds the aggregates for one value. Where they all give numbers or
// Booleans, Spark leaves a cell without rows NULL, even for count.
func (b *binder) pivotCells(r *ast.Pivot, label string) []labelled {
	cells := mapSlice(r.Aggregates, func(node ast.Expr) labelled {
		value, names := withoutAlias(node)
		cell := labelled{expr: b.bind(value), name: label}
		if !b.block.has(cell.expr, aggregateRole) || b.block.ungrouped(cell.expr) != nil {
			fail(node, sqlerr.PivotWithoutAggregate, "PIVOT takes aggregates, and %s is not one.", b.spell(value))
		}
		if len(r.Aggregates) > 1 {
			cell.name += "_" + append(names, b.spell(value))[0]
		}
		return cell
	})
	if !slices.ContainsFunc(cells, func(c labelled) bool { return !c.expr.Type().Numeric() && c.expr.Type().Kind != types.BooleanKind }) {
		rows := b.bind(&ast.Call{Node: r.Node, Name: "count", Args: []ast.Expr{&ast.Star{}}})
		hasRows := []expr.Expr{b.call(r, function.Greater, rows, intLiteral(0))}
		for i := range cells {
			cells[i].expr = b.choose(r, hasRows, []expr.Expr{cells[i].expr, null(types.Null)})
		}
	}
	return cells
}

func (a *analyzer) unpivot(r *ast.Unpivot, s surroundings) *relation {
	input := a.relation(r.Input, s)
	b := a.binder(input, s, "UNPIVOT")
	sets := mapSlice(r.Sets, func(set ast.UnpivotSet) []expr.Expr {
		if len(set.Columns) != len(r.ValueNames) {
			fail(set.Columns[0], sqlerr.UnpivotSizeMismatch, "UNPIVOT has %d value columns, but this set has %d.", len(r.ValueNames), len(set.Columns))
		}
		return mapSlice(set.Columns, func(node ast.Expr) expr.Expr {
			column, ok := b.bind(node).(*expr.Column)
			if !ok {
				fail(node, sqlerr.UnpivotOfFields, "UNPIVOT takes whole columns. Select %s under a name of its own first.", b.spell(node))
			}
			return column
		})
	})
	used := expr.Columns(slices.Concat(sets...)...)
	expand := &logical.Expand{Input: input.plan, Lists: make([][]expr.Expr, len(sets))}
	addColumn := func(name string, values []expr.Expr) *expr.Column {
		values, common := a.unifyStrictly(r, values, sqlerr.UnpivotTypeMismatch, "The values of "+quoteName(name))
		for i, value := range values {
			expand.Lists[i] = append(expand.Lists[i], value)
		}
		expand.Columns = append(expand.Columns, expr.NewColumn(name, common, slices.ContainsFunc(values, expr.Expr.Nullable)))
		return expand.Columns[len(expand.Columns)-1]
	}
	result := &relation{plan: expand}
	for _, f := range input.visibleFields() {
		if expr.IndexOf(used, f.column.ID) < 0 {
			f.column = addColumn(f.column.Name, slices.Repeat([]expr.Expr{f.column}, len(sets)))
			result.fields = append(result.fields, f)
		}
	}
	addColumn(r.LabelName, mapSlice(r.Sets, func(set ast.UnpivotSet) expr.Expr {
		if set.Label != "" {
			return stringLiteral(set.Label)
		}
		return stringLiteral(strings.Join(mapSlice(set.Columns, a.columnName), "_"))
	}))
	var present []expr.Expr
	for i, name := range r.ValueNames {
		column := addColumn(name, mapSlice(sets, func(set []expr.Expr) expr.Expr { return set[i] }))
		present = append(present, a.call(r, function.IsNotNull, column))
	}
	result.fields = append(result.fields, qualified(expand.Columns[len(result.fields):], "")...)
	if r.IncludeNulls {
		return result
	}
	return result.over(where(expand, junction("or", present)))
}

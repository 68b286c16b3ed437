package analyzer

import (
	"fmt"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (a *analyzer) setOperation(r *ast.SetOperation, s surroundings) *relation {
	return a.combine(r, mapSlice(r.Inputs, func(input ast.Relation) *relation { return a.relation(input, s) }))
}

// combine applies a set operator to inputs that are resolved.
func (a *analyzer) combine(r *ast.SetOperation, inputs []*relation) *relation {
	plans := mapSlice(inputs, (*relation).visiblePlan)
	plan := plans[0]
	if r.Operator == ast.Union {
		branches, columns := a.align(r, plans)
		plan = &logical.Union{Branches: branches, Columns: columns}
	} else {
		if len(plans) > MaxDepth {
			fail(r, sqlerr.TooComplex, "%s has more than %d inputs.", r.Operator, MaxDepth)
		}
		for _, right := range plans[1:] {
			plan = a.matchRows(r, plan, right)
		}
	}
	if !r.All {
		plan = a.unique(r, plan)
	}
	result := newRelation(plan, "")
	for i, f := range inputs[0].visibleFields() {
		result.fields[i].qualifier = f.qualifier
	}
	return result
}

// align casts the columns of the inputs to common types, and returns those as new columns.
func (a *analyzer) align(r *ast.SetOperation, inputs []logical.Plan) ([]logical.Plan, []*expr.Column) {
	outputs := mapSlice(inputs, logical.Plan.Output)
	for i, output := range outputs {
		if len(output) != len(outputs[0]) {
			fail(r, sqlerr.ColumnCountMismatch, "The first input of %s has %d columns, and input %d has %d.", r.Operator, len(outputs[0]), i+1, len(output))
		}
	}
	columns := make([]*expr.Column, len(outputs[0]))
	for i, first := range outputs[0] {
		parts := mapSlice(outputs, func(output []*expr.Column) expr.Expr { return output[i] })
		common, ok := function.CommonType(a.settings, expr.Types(parts)...)
		if !ok { // structs whose fields differ only in name are matched by place
			if slices.ContainsFunc(parts, func(part expr.Expr) bool { return !equalButForNames(part.Type(), first.Type()) }) {
				failUncommon(r, expr.Types(parts), sqlerr.IncompatibleColumnType, fmt.Sprintf("The inputs to column %d of %s", i+1, r.Operator))
			}
			common = admittingNulls(first.Type())
		}
		columns[i] = expr.NewColumn(first.Name, common, slices.ContainsFunc(parts, expr.Expr.Nullable))
	}
	wanted := expr.Types(columns)
	return mapSlice(inputs, func(input logical.Plan) logical.Plan { return a.castColumns(r, input, wanted) }), columns
}

func equalButForNames(x, y types.Type) bool {
	if x.Kind != y.Kind || x.Fields == nil {
		return x.Equal(y)
	}
	return slices.EqualFunc(x.Fields, y.Fields, func(f, g types.Field) bool { return equalButForNames(f.Type, g.Type) })
}

func (a *analyzer) castColumns(at placed, plan logical.Plan, to []types.Type) logical.Plan {
	columns := plan.Output()
	if slices.EqualFunc(expr.Types(columns), to, types.Type.Equal) {
		return plan
	}
	items := expr.PassOn(columns)
	for i, column := range columns {
		if !column.Type().Equal(to[i]) {
			items[i] = define(column.Name, a.cast(at, column, to[i]))
		}
	}
	return &logical.Project{Input: plan, Items: items}
}

// matchRows keeps the left rows that have an equal right row, or for EXCEPT
// none. For the ALL forms it numbers equal rows, so that each matches only one.
func (a *analyzer) matchRows(r *ast.SetOperation, left, right logical.Plan) logical.Plan {
	sides, _ := a.align(r, []logical.Plan{left, right})
	columns := sides[0].Output()
	requireComparable(r, columns)
	if r.All {
		sides = mapSlice(sides, numberDuplicates)
		a.setOperators[sides[0]], a.setOperators[sides[1]] = true, true
	}
	join := &logical.Join{Left: sides[0], Right: sides[1], Type: logical.LeftSemi}
	if a.setOperators[join] = true; r.Operator == ast.Except {
		join.Type = logical.LeftAnti
	}
	rightColumns := join.Right.Output()
	for i, column := range join.Left.Output() {
		join.Terms = append(join.Terms, a.call(r, function.EqualNullSafe, column, rightColumns[i]))
	}
	return (&relation{plan: join, fields: qualified(columns, "")}).visiblePlan()
}

func numberDuplicates(plan logical.Plan) logical.Plan {
	return &logical.Window{
		Input:       plan,
		PartitionBy: expr.Definitions(expr.PassOn(plan.Output())),
		Calls:       []expr.Window{{Column: expr.NewColumn("duplicate", types.Int, false), Kind: expr.RowNumber, Frame: runningRows}},
	}
}

func requireComparable(at placed, columns []*expr.Column) {
	for _, column := range columns {
		if column.Type().Holds(types.VariantKind) {
			fail(at, sqlerr.SetOperationOnVariant, "Rows cannot be compared, since %s is of type %s.", quoteName(column.Name), column.Type().SQL())
		}
		if column.Type().HasMap() {
			fail(at, sqlerr.SetOperationOnMap, "Rows cannot be compared, since %s is of type %s.", quoteName(column.Name), column.Type().SQL())
		}
	}
}

// unique removes duplicate rows and keeps the plan's columns as they are.
func (a *analyzer) unique(at placed, plan logical.Plan) logical.Plan {
	columns := plan.Output()
	requireComparable(at, columns)
	if len(columns) == 0 {
		return &logical.Limit{Input: plan, Count: 1}
	}
	keys := expr.Columns(expr.Definitions(expr.PassOn(columns))...)
	groups := &logical.Aggregate{Input: plan, Keys: expr.PassOn(keys)}
	a.setOperators[groups] = true
	return (&relation{plan: groups, fields: qualified(columns, "")}).visiblePlan()
}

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

// The DataFrame operations in this file choose and name columns.

func columnNames(columns []*expr.Column) []string {
	return mapSlice(columns, func(c *expr.Column) string { return c.Name })
}

func (a *analyzer) hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return a.sameName(name, other) })
}

// placesByName returns the place of each name by its key, and fails if two are the same.
func (a *analyzer) placesByName(at placed, operation string, names []string) map[string]int {
	places := make(map[string]int, len(names))
	for i, name := range names {
		if _, seen := places[a.key(name)]; seen {
			fail(at, sqlerr.ColumnAlreadyExists, "%s has more than one column named %s.", operation, quoteName(name))
		}
		places[a.key(name)] = i
	}
	return places
}

func (a *analyzer) withColumns(r *ast.WithColumns, s surroundings) *relation {
	places := a.placesByName(r, "withColumns", mapSlice(r.Columns, func(alias *ast.Alias) string { return alias.Names[0] }))
	items := append([]ast.Expr{&ast.Star{}}, mapSlice(r.Columns, func(alias *ast.Alias) ast.Expr { return alias })...)
	all := a.selectBlock(&ast.Project{Input: r.Input, Items: items}, s)
	visible := all.visibleFields()
	old := len(visible) - len(r.Columns)
	fields, given, used := visible[:old:old], visible[old:], make([]bool, len(r.Columns))
	for i, f := range fields {
		if place, replaced := places[a.key(f.column.Name)]; replaced {
			fields[i], used[place] = given[place], true
		}
	}
	for place, f := range given {
		if !used[place] {
			fields = append(fields, f)
		}
	}
	return &relation{plan: all.plan, fields: fields}
}

// redefine gives each column for which change returns an expression that value and name.
func redefine(input *relation, change func(*expr.Column) (expr.Expr, string)) *relation {
	fields := input.visibleFields()
	items := make([]expr.Named, len(fields))
	for i, f := range fields {
		items[i] = expr.Named{Column: f.column, Expr: f.column}
		if value, name := change(f.column); value != nil {
			if items[i] = define(name, value); value == expr.Expr(f.column) {
				items[i].Column.Metadata = f.column.Metadata
			}
			fields[i] = field{column: items[i].Column}
		}
	}
	return &relation{plan: &logical.Project{Input: input.plan, Items: items}, fields: fields}
}

func (a *analyzer) renameColumns(r *ast.RenameColumns, s surroundings) *relation {
	return redefine(a.relation(r.Input, s), func(column *expr.Column) (value expr.Expr, name string) {
		name = column.Name
		for _, pair := range r.Pairs {
			if a.sameName(name, pair[0]) {
				value, name = column, pair[1]
			}
		}
		return value, name
	})
}

func (a *analyzer) dropColumns(r *ast.DropColumns, s surroundings) *relation {
	input, dropped := a.relation(r.Input, s), logical.ColumnSet{}
	for _, name := range r.Columns {
		if f, used := a.find(input, name); used == len(name.Parts) {
			dropped[f.column.ID] = true
		} else if name.Origin != nil {
			a.requireOrigin(name)
		}
	}
	return &relation{plan: input.plan, fields: slices.DeleteFunc(input.visibleFields(), func(f field) bool {
		return dropped[f.column.ID] || a.hasName(r.Names, f.column.Name)
	})}
}

func (a *analyzer) deduplicate(r *ast.Deduplicate, s surroundings) *relation {
	input := a.relation(r.Input, s)
	names := columnNames(input.visibleColumns())
	for _, name := range r.Names {
		if !a.hasName(names, name) {
			failNotAmong(r, name, names)
		}
	}
	groups, fields := &logical.Aggregate{Input: input.plan}, input.visibleFields()
	for i, f := range fields {
		switch {
		case !a.hasName(r.Names, f.column.Name):
			groups.Calls = append(groups.Calls, a.firstOf(r, f.column))
			fields[i].column = groups.Calls[len(groups.Calls)-1].Column
		case expr.IndexOf(expr.Defined(groups.Keys), f.column.ID) < 0:
			groups.Keys = append(groups.Keys, expr.Named{Column: f.column, Expr: f.column})
		}
	}
	requireComparable(r, expr.Defined(groups.Keys))
	return &relation{plan: groups, fields: fields}
}

// firstOf returns a column's value in the first row of a group, which has at least one.
func (a *analyzer) firstOf(at placed, column *expr.Column) expr.Aggregate {
	first, err := expr.NewAggregate(a.settings, "first", column)
	check(at, err)
	first.Column.Field = column.Field
	return first
}

func failNotAmong(at placed, name string, names []string) {
	fail(at, sqlerr.UnresolvedAmongFields, "No column is named %s among (%s).", quoteName(name), strings.Join(names, ", "))
}

func schemaOf(r *relation) types.Type {
	return types.Struct(expr.Fields(r.visibleColumns())...)
}

func (a *analyzer) fieldNamed(t types.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return a.sameName(f.Name, name) })
}

func (a *analyzer) unionByName(r *ast.UnionByName, s surroundings) *relation {
	sides := []*relation{a.relation(r.Left, s), a.relation(r.Right, s)}
	for _, side := range sides {
		a.placesByName(r, "An input of unionByName", columnNames(side.visibleColumns()))
	}
	shape := a.mergeShapes(r, schemaOf(sides[0]), schemaOf(sides[1]), 0)
	branches, columns := a.align(&ast.SetOperation{}, mapSlice(sides, func(side *relation) logical.Plan {
		return &logical.Project{Input: side.plan, Items: a.reshapeColumns(r, side, shape)}
	}))
	for i, column := range columns {
		column.Metadata = shape.Fields[i].Metadata
	}
	return newRelation(&logical.Union{Branches: branches, Columns: columns}, "")
}

// mergeShapes returns left with the fields that only right has, at every depth.
func (a *analyzer) mergeShapes(r *ast.UnionByName, left, right types.Type, depth int) types.Type {
	if left.Kind != right.Kind || !left.Nested() {
		return left
	}
	merged := left
	merged.Fields = slices.Clone(left.Fields)
	for i, f := range left.Fields {
		switch other := a.fieldNamed(right, f.Name); {
		case other >= 0:
			merged.Fields[i].Type = a.mergeShapes(r, f.Type, right.Fields[other].Type, depth+1)
		case !r.AllowMissing:
			failNotAmong(r, f.Name, mapSlice(right.Fields, func(f types.Field) string { return f.Name }))
		}
	}
	for _, f := range right.Fields {
		if a.fieldNamed(left, f.Name) >= 0 {
			continue
		}
		if !r.AllowMissing {
			class := sqlerr.ColumnCountMismatch
			if depth > 0 {
				class = sqlerr.IncompatibleColumnType
			}
			fail(r, class, "Only the second input of unionByName has %s. Pass allowMissingColumns=True to fill it with NULL.", quoteName(f.Name))
		}
		merged.Fields = append(merged.Fields, f)
	}
	return merged
}

// reshapeColumns returns an item for each field of a shape: the column of that name, reshaped, or NULL.
func (a *analyzer) reshapeColumns(at placed, input *relation, shape types.Type) []expr.Named {
	b := a.binder(input, surroundings{}, "a schema")
	return mapSlice(shape.Fields, func(wanted types.Field) expr.Named {
		name := &ast.Name{Parts: []string{wanted.Name}}
		f, used := a.find(input, name)
		if used == 0 || f.hidden {
			return define(wanted.Name, null(wanted.Type))
		}
		return define(wanted.Name, b.bind(a.reshape(at, name, f.column.Field, wanted.Type)))
	})
}

// reshape returns a value with the fields of its structs picked and ordered as
// those of a shape are. Missing ones are NULL; the others keep their types.
func (a *analyzer) reshape(at placed, value ast.Expr, from types.Field, shape types.Type) ast.Expr {
	if sameShape(from.Type, shape) {
		return value
	}
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Name: name, Args: args} }
	text := func(s string) ast.Expr { return &ast.Literal{Value: s, Type: types.String} }
	if shape.Kind != types.StructKind {
		last, mapper := len(shape.Fields)-1, pick(shape.Kind == types.MapKind, "transform_values", "transform")
		parameters := []string{"__key", "__element"}[1-last:]
		body := a.reshape(at, &ast.Name{Parts: parameters[last:]}, from.Type.Fields[last], shape.Fields[last].Type)
		return call(mapper, value, &ast.Lambda{Parameters: parameters, Body: body})
	}
	var args []ast.Expr
	for _, wanted := range shape.Fields {
		var part ast.Expr = &ast.Literal{Type: wanted.Type}
		if i := a.fieldNamed(from.Type, wanted.Name); i >= 0 {
			part = a.reshape(at, &ast.Extract{Value: value, Key: text(wanted.Name)}, from.Type.Fields[i], wanted.Type)
		}
		args = append(args, text(wanted.Name), part)
	}
	if !from.Nullable {
		return call("named_struct", args...)
	}
	return &ast.Case{When: []ast.Expr{call(function.IsNotNull, value)}, Then: []ast.Expr{call("named_struct", args...)}}
}

func sameShape(x, y types.Type) bool {
	return x.Kind != y.Kind || slices.EqualFunc(x.Fields, y.Fields, func(f, g types.Field) bool { return f.Name == g.Name && sameShape(f.Type, g.Type) })
}

func (a *analyzer) toSchema(r *ast.ToSchema, s surroundings) *relation {
	input, shape := a.relation(r.Input, s), types.Struct(r.Schema...)
	have := schemaOf(input)
	a.requireConvertible(r, have, shape)
	items := a.reshapeColumns(r, input, shape)
	for i, wanted := range r.Schema {
		items[i] = define(wanted.Name, a.cast(r, items[i].Expr, wanted.Type))
		if place := a.fieldNamed(have, wanted.Name); wanted.Metadata == "" && place >= 0 {
			wanted.Metadata = have.Fields[place].Metadata
		}
		items[i].Column.Metadata = wanted.Metadata
	}
	return newRelation(&logical.Project{Input: input.plan, Items: items}, "")
}

// requireConvertible allows the conversions that storing into a table does.
func (a *analyzer) requireConvertible(at placed, from, to types.Type) {
	isMoment := func(t types.Type) bool { return t.Kind >= types.DateKind && t.Kind <= types.TimestampNTZKind }
	for _, wanted := range to.Fields {
		have := types.Field{Nullable: true}
		if i := a.fieldNamed(from, wanted.Name); i >= 0 {
			have = from.Fields[i]
		}
		switch x, y := have.Type, wanted.Type; {
		case have.Nullable && !wanted.Nullable:
			fail(at, sqlerr.NullableField, "%s can be NULL or is missing, and the schema says that it cannot be NULL.", quoteName(wanted.Name))
		case x.Kind == y.Kind:
			a.requireConvertible(at, x, y)
		case x.Kind == types.NullKind, x.Numeric() && y.Numeric(), isMoment(x) && isMoment(y), y.Kind == types.StringKind && !x.Nested():
		default:
			fail(at, sqlerr.InconvertibleField, "%s is of type %s, and the schema wants %s. Cast it.", quoteName(wanted.Name), x.SQL(), y.SQL())
		}
	}
}

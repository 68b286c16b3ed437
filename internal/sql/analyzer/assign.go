package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (a *analyzer) assign(r *ast.Assign, s surroundings) *relation {
	targets := a.givenColumns(r)
	input := a.relation(a.withDefaults(r.Input, r, targets), s)
	if r.DefaultsOnly {
		return input
	}
	columns := input.visibleColumns()
	if r.ByName {
		targets = a.columnsByName(r, columns)
	}
	if len(columns) != len(targets) {
		class := pick(len(columns) < len(targets), sqlerr.InsertTooFewColumns, sqlerr.InsertTooManyColumns)
		if slices.ContainsFunc(r.Columns, func(c ast.AssignedColumn) bool { return c.Fixed != nil }) && r.Given == nil {
			class = sqlerr.InsertPartitionArity
		}
		fail(r, class, "The query has %d columns, and %s needs %d: %s.", len(columns), r.Table, len(targets),
			quoteList(mapSlice(targets, func(i int) string { return r.Columns[i].Name })))
	}
	values := make([]expr.Expr, len(r.Columns))
	for i, target := range targets {
		values[target] = columns[i]
	}
	constants := a.binder(oneRow(), surroundings{}, "a default value")
	items := make([]expr.Named, len(r.Columns))
	for i, column := range r.Columns {
		value := values[i]
		switch {
		case column.Fixed != nil:
			value = a.cast(r, constants.bind(column.Fixed), column.Type.WithoutLengths())
		case value == nil && column.Default == nil && !column.Nullable:
			fail(r, sqlerr.NoDataForColumn, "The query has nothing for the column %s of %s, which cannot be NULL.", quoteName(column.Name), r.Table)
		case value == nil:
			value = constants.bind(defaultOf(column))
		case r.ByName:
			value = a.fieldsByName(r, columns[slices.Index(targets, i)], column.Type)
		}
		items[i] = define(column.Name, a.store(r, r.Table, value, column.Field))
	}
	return newRelation(&logical.Project{Input: input.plan, Items: items}, "")
}

// givenColumns returns the place of the column that each of the input's is for.
func (a *analyzer) givenColumns(r *ast.Assign) (targets []int) {
	if r.Given == nil {
		for i, column := range r.Columns {
			if column.Fixed == nil {
				targets = append(targets, i)
			}
		}
	}
	for _, name := range r.Given {
		switch i := a.assignedColumn(r, name); {
		case i < 0:
			fail(r, sqlerr.UnresolvedColumn, "%s has no column %s.%s", r.Table, quoteName(name),
				suggest(name, mapSlice(r.Columns, func(c ast.AssignedColumn) string { return c.Name })))
		case slices.Contains(targets, i):
			fail(r, sqlerr.ColumnAlreadyExists, "The column %s is listed twice.", quoteName(name))
		case r.Columns[i].Fixed != nil:
			fail(r, sqlerr.ExtraColumns, "The column %s has its value from PARTITION already.", quoteName(name))
		default:
			targets = append(targets, i)
		}
	}
	return targets
}

func (a *analyzer) assignedColumn(r *ast.Assign, name string) int {
	return slices.IndexFunc(r.Columns, func(c ast.AssignedColumn) bool { return a.sameName(c.Name, name) })
}

func (a *analyzer) columnsByName(r *ast.Assign, columns []*expr.Column) (targets []int) {
	for _, column := range columns {
		switch i := a.assignedColumn(r, column.Name); {
		case i < 0 || r.Columns[i].Fixed != nil:
			class := pick(len(columns) > len(r.Columns), sqlerr.InsertTooManyColumns, sqlerr.ExtraColumns)
			fail(r, class, "%s has no place for the column %s.", r.Table, quoteName(column.Name))
		case slices.Contains(targets, i):
			fail(r, sqlerr.AmbiguousData, "The query has more than one column %s.", quoteName(column.Name))
		default:
			targets = append(targets, i)
		}
	}
	return targets
}

func defaultOf(column ast.AssignedColumn) ast.Expr {
	if column.Default == nil {
		return &ast.Literal{Type: types.Null}
	}
	return &ast.Cast{Value: column.Default, Type: column.Type.WithoutLengths()}
}

func isDefault(node ast.Expr) bool {
	name, ok := node.(*ast.Name)
	return ok && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default")
}

func holdsDefault(node ast.Expr) bool {
	call, ok := node.(*ast.Call)
	return isDefault(node) || ok && slices.ContainsFunc(call.Args, holdsDefault)
}

// withDefaults gives each DEFAULT, in VALUES or in the outermost select list, its column's default.
func (a *analyzer) withDefaults(node ast.Relation, r *ast.Assign, targets []int) ast.Relation {
	fill := func(row []ast.Expr) []ast.Expr {
		if r.ByName || !slices.ContainsFunc(row, holdsDefault) {
			return row
		}
		row = slices.Clone(row)
		for i, item := range row[:min(len(row), len(targets))] {
			if isDefault(item) {
				row[i] = defaultOf(r.Columns[targets[i]])
			} else if holdsDefault(item) {
				fail(item, sqlerr.MisplacedDefault, "DEFAULT must stand alone, and not be part of an expression.")
			}
		}
		return row
	}
	switch n := node.(type) {
	case *ast.Values:
		return &ast.Values{Node: n.Node, Rows: mapSlice(n.Rows, fill)}
	case *ast.Project:
		if slices.ContainsFunc(n.Items, holdsDefault) && !a.hasDefaultColumn(n.Input) {
			changed := *n
			changed.Items = fill(n.Items)
			return &changed
		}
	case *ast.Aliased:
		changed := *n
		changed.Input = a.withDefaults(n.Input, r, targets)
		return &changed
	case *ast.Limit:
		changed := *n
		changed.Input = a.withDefaults(n.Input, r, targets)
		return &changed
	case *ast.Offset:
		changed := *n
		changed.Input = a.withDefaults(n.Input, r, targets)
		return &changed
	case *ast.Sort:
		changed := *n
		changed.Input = a.withDefaults(n.Input, r, targets)
		return &changed
	case *ast.With:
		changed := *n
		changed.Body = a.withDefaults(n.Body, r, targets)
		return &changed
	}
	return node
}

// hasDefaultColumn reports whether a relation has a column named default, which then takes the keyword's place.
func (a *analyzer) hasDefaultColumn(node ast.Relation) bool {
	plan, err := Analyze(a.ctx, node, a.env)
	return err == nil && slices.ContainsFunc(plan.Output(), func(c *expr.Column) bool { return strings.EqualFold(c.Name, "default") })
}

// store converts a value as the store assignment policy allows, and checks its length.
func (a *analyzer) store(at placed, table string, value expr.Expr, column types.Field) expr.Expr {
	from, to := value.Type(), column.Type.WithoutLengths()
	if !from.Equal(to) {
		a.checkStored(at, table, column.Name, from, to)
		bound, err := function.BindAssignment(from, column, a.settings)
		check(at, err)
		value = &expr.Call{Function: bound, Args: []expr.Expr{value}}
	}
	if column.Type.HasLengths() && !a.settings.CharAsString {
		return withLengths(value, column.Type, true)
	}
	return value
}

func (a *analyzer) checkStored(at placed, table, path string, from, to types.Type) {
	allowed := pick(a.settings.Assignment == conf.StrictAssignment, function.CanUpCast, function.CanAssign)
	switch {
	case from.Kind == to.Kind && from.Nested() && len(from.Fields) != len(to.Fields):
		fail(at, pick(len(from.Fields) < len(to.Fields), sqlerr.MissingFields, sqlerr.ExtraFields),
			"%s of %s has %d fields, and the query's has %d.", quoteName(path), table, len(to.Fields), len(from.Fields))
	case from.Kind == to.Kind && from.Nested():
		for i, part := range to.Fields {
			a.checkStored(at, table, path+"."+part.Name, from.Fields[i].Type, part.Type)
		}
	case a.storesLoosely && a.settings.Assignment != conf.StrictAssignment:
	case a.settings.Assignment != conf.LegacyAssignment && !allowed(from, to):
		fail(at, sqlerr.CannotSafelyCast, "%s of %s is %s, which cannot safely hold %s. Add a CAST.", quoteName(path), table, to.SQL(), from.SQL())
	}
}

// fieldsByName puts the fields of the structs in a column in the order of another type's.
func (a *analyzer) fieldsByName(r *ast.Assign, column *expr.Column, to types.Type) expr.Expr {
	name := &ast.Name{Node: r.Node, Parts: []string{column.Name}}
	return a.binder(&relation{fields: []field{{column: column}}}, surroundings{}, "INSERT").bind(a.reordered(r, name, column.Type(), to, 0))
}

func (a *analyzer) reordered(r *ast.Assign, value ast.Expr, from, to types.Type, depth int) ast.Expr {
	if a.inSameOrder(from, to) {
		return value
	}
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Node: r.Node, Name: name, Args: args} }
	text := func(s string) ast.Expr { return &ast.Literal{Value: s, Type: types.String} }
	lambda := func(part int) ast.Expr {
		parameters := []string{fmt.Sprint("key", depth), fmt.Sprint("value", depth)}[:len(from.Fields)]
		body := a.reordered(r, &ast.Name{Parts: parameters[part : part+1]}, from.Fields[part].Type, to.Fields[part].Type, depth+1)
		return &ast.Lambda{Parameters: parameters, Body: body}
	}
	switch from.Kind {
	case types.ArrayKind:
		return call("transform", value, lambda(0))
	case types.MapKind:
		return call("transform_values", call("transform_keys", value, lambda(0)), lambda(1))
	}
	var args []ast.Expr
	missing := 0
	for _, wanted := range to.Fields {
		i := slices.IndexFunc(from.Fields, func(f types.Field) bool { return a.sameName(f.Name, wanted.Name) })
		if i < 0 && a.storesLoosely {
			args, missing = append(args, text(wanted.Name), &ast.Literal{Type: wanted.Type.WithoutLengths()}), missing+1
			continue
		}
		if i < 0 {
			fail(r, sqlerr.NoDataForColumn, "The query has nothing for the field %s in %s.", quoteName(wanted.Name), r.Table)
		}
		args = append(args, text(wanted.Name), a.reordered(r, &ast.Extract{Value: value, Key: text(from.Fields[i].Name)}, from.Fields[i].Type, wanted.Type, depth))
	}
	if len(from.Fields) > len(to.Fields)-missing {
		fail(r, sqlerr.ExtraFields, "%s has no place for all the fields of %s.", r.Table, from.SQL())
	}
	return &ast.Case{When: []ast.Expr{call("isnotnull", value)}, Then: []ast.Expr{call("named_struct", args...)}}
}

func (a *analyzer) inSameOrder(from, to types.Type) bool {
	return from.Kind != to.Kind || slices.EqualFunc(from.Fields, to.Fields, func(x, y types.Field) bool {
		return a.sameName(x.Name, y.Name) && a.inSameOrder(x.Type, y.Type)
	})
}

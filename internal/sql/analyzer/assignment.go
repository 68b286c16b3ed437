package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// assignment is a value for what a path of field names leads to in a column.
type assignment struct {
	at    placed
	path  []string
	value expr.Expr
}

// assignments returns those of a clause for each column.
func (m *merger) assignments(clause ast.Clause, b *binder) [][]assignment {
	columns := m.Transaction.Columns()
	assigned := make([][]assignment, len(columns))
	for i := 0; clause.Star && i < len(columns); i++ {
		column := columns[i]
		switch value := m.columnOf(m.source, &ast.Name{Node: clause.Node, Parts: []string{column.Name}}); {
		case value != nil && clause.Action == ast.UpdateRow && m.evolves:
			assigned[i] = m.byField(clause, nil, value, column.Type)
		case value != nil:
			assigned[i] = []assignment{{clause, nil, value}}
		case !m.evolves && column.Generated == "" && column.Identity == nil:
			fail(clause, sqlerr.MergeUnresolved, "* needs every column of the target, and the source has no %s.", quoteName(column.Name))
		}
	}
	for _, given := range clause.Assignments {
		i, path := m.assignedColumn(given.Column)
		var value expr.Expr
		if path == nil && isDefault(given.Value) && b.lookup(given.Value.(*ast.Name)) == nil {
			if value = m.defaultOf(columns[i]); columns[i].Identity != nil {
				continue
			}
		} else {
			value = b.bind(given.Value)
		}
		assigned[i] = append(assigned[i], assignment{given.Column, path, value})
	}
	return assigned
}

// byField splits a struct that lacks fields of the target's, so that those keep their values.
func (m *merger) byField(at placed, path []string, value expr.Expr, to types.Type) (parts []assignment) {
	if !m.lacksFields(value.Type(), to) {
		return []assignment{{at, path, value}}
	}
	for i, field := range value.Type().Fields {
		parts = append(parts, m.byField(at, append(slices.Clip(path), field.Name), m.getField(at, value, i), to.Fields[m.fieldIndex(at, to, field.Name)].Type)...)
	}
	return parts
}

func (m *merger) lacksFields(from, to types.Type) bool {
	return from.Kind == types.StructKind && to.Kind == types.StructKind && slices.ContainsFunc(to.Fields, func(wanted types.Field) bool {
		i := slices.IndexFunc(from.Fields, func(f types.Field) bool { return m.sameName(f.Name, wanted.Name) })
		return i < 0 || m.lacksFields(from.Fields[i].Type, wanted.Type)
	})
}

// withoutQualifier returns the parts of an assigned name from its column's on.
func (m *merger) withoutQualifier(target *relation, name *ast.Name) []string {
	if _, used := m.matches(target, name.Parts); used > 0 {
		return name.Parts[used-1:]
	}
	if len(name.Parts) > 1 && m.sameName(name.Parts[0], target.fields[0].qualifier) {
		return name.Parts[1:]
	}
	return name.Parts
}

// assignedColumn also finds a column that the statement has added.
func (m *merger) assignedColumn(name *ast.Name) (place int, path []string) {
	parts := m.withoutQualifier(m.target, name)
	if place = slices.IndexFunc(m.columns, func(c *expr.Column) bool { return m.sameName(c.Name, parts[0]) }); place < 0 {
		failUnresolved(name, m.target.fields)
	}
	if len(parts) > 1 {
		path = parts[1:]
	}
	return place, path
}

// wantedColumns returns the source's columns and fields that the clauses store, which are those that a schema may gain.
func (m *merger) wantedColumns(target *relation) (wanted []types.Field) {
	for _, clause := range slices.Concat(m.statement.Matched, m.statement.NotMatched) {
		for _, column := range m.source.visibleColumns() {
			if clause.Star {
				wanted = append(wanted, column.Field)
			}
		}
		for _, given := range clause.Assignments {
			if field, ok := m.narrowed(mapSlice(m.source.visibleColumns(), func(c *expr.Column) types.Field { return c.Field }), m.withoutQualifier(target, given.Column)); ok {
				wanted = append(wanted, field)
			}
		}
	}
	return wanted
}

// narrowed returns the field that a path begins with, holding only what the path leads to.
func (m *merger) narrowed(fields []types.Field, path []string) (field types.Field, found bool) {
	i := slices.IndexFunc(fields, func(f types.Field) bool { return m.sameName(f.Name, path[0]) })
	if i < 0 || len(path) > 1 && fields[i].Type.Kind != types.StructKind {
		return field, false
	}
	if field, found = fields[i], true; len(path) > 1 {
		inner, ok := m.narrowed(field.Type.Fields, path[1:])
		field.Type, found = types.Struct(inner), ok
	}
	return field, found
}

// assemble returns a column's or field's value after its assignments.
func (m *merger) assemble(at placed, old expr.Expr, assigned []assignment, field types.Field) expr.Expr {
	whole := slices.IndexFunc(assigned, func(a assignment) bool { return len(a.path) == 0 })
	switch {
	case assigned == nil:
		return old
	case whole >= 0 && len(assigned) > 1:
		fail(assigned[1].at, sqlerr.ConflictingAssignments, "%s is set more than once.", quoteName(field.Name))
	case whole >= 0:
		return m.fitted(assigned[0].at, assigned[0].value, field)
	case field.Type.Kind != types.StructKind:
		fail(assigned[0].at, sqlerr.InvalidExtractBase, "%s is of type %s, and has no fields to set.", quoteName(field.Name), field.Type.SQL())
	}
	inner := make([][]assignment, len(field.Type.Fields))
	for _, a := range assigned {
		i := m.fieldIndex(a.at, field.Type, a.path[0])
		inner[i] = append(inner[i], assignment{a.at, a.path[1:], a.value})
	}
	fields := m.structFields(at, old)
	for i := range fields {
		fields[i].expr = m.assemble(at, fields[i].expr, inner[i], field.Type.Fields[i])
	}
	return m.structOf(at, fields)
}

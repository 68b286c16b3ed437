package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// usage is the parts of a struct, or of the structs in an array, that a query reads.
type usage struct {
	whole  bool
	fields map[int32]*usage
}

func (u *usage) field(ordinal int32) *usage {
	if u.fields[ordinal] == nil {
		u.fields[ordinal] = &usage{fields: map[int32]*usage{}}
	}
	return u.fields[ordinal]
}

// narrow returns the type with only the fields that are read.
func (u *usage) narrow(t types.Type) types.Type {
	if u.whole || len(u.fields) == 0 {
		return t
	}
	all := t.Fields
	if t.Fields = nil; t.Kind == types.ArrayKind {
		t.Fields = []types.Field{all[0]}
		t.Fields[0].Type = u.narrow(all[0].Type)
		return t
	}
	for i, field := range all {
		if inner := u.fields[int32(i)]; inner != nil {
			field.Type = inner.narrow(field.Type)
			t.Fields = append(t.Fields, field)
		}
	}
	return t
}

// place returns where a field lies once the type has been narrowed.
func (u *usage) place(ordinal int32) (place int32) {
	if u.whole {
		return ordinal
	}
	for other := range u.fields {
		if other < ordinal {
			place++
		}
	}
	return place
}

// fieldPruner follows nested columns from their scans to where fields are taken from them.
type fieldPruner struct {
	*optimizer
	uses map[expr.ColumnID]*usage
	// narrowed holds the new type of each column that has lost fields.
	narrowed map[expr.ColumnID]types.Type
}

// pruneFields reads only the fields of a struct that the query uses.
func (o *optimizer) pruneFields(plan logical.Plan) logical.Plan {
	p := &fieldPruner{o, map[expr.ColumnID]*usage{}, map[expr.ColumnID]types.Type{}}
	if p.survey(plan, true); len(p.uses) == 0 {
		return plan
	}
	return logical.Rewrite(plan, p.rewrite)
}

// survey notes what plan reads. The consumer of an exposed plan takes its columns whole.
func (p *fieldPruner) survey(plan logical.Plan, exposed bool) {
	transparent := true
	switch plan.(type) {
	case *logical.Scan, *logical.Project, *logical.Filter, *logical.Join, *logical.Aggregate, *logical.Sort, *logical.Limit,
		*logical.Window, *logical.Generate, *logical.Expand, *logical.Repartition, *logical.Hint:
	default:
		transparent = false
	}
	for _, input := range plan.Inputs() {
		p.survey(input, !transparent)
	}
	read := logical.Expressions(plan)
	switch x := plan.(type) {
	case *logical.Scan:
		for _, column := range x.Selection.Columns {
			if _, narrows := x.Table.(source.Narrowable); narrows && column.Type().Nested() {
				p.uses[column.ID] = &usage{fields: map[int32]*usage{}}
			}
		}
	case *logical.Project:
		_, computed := partition(x.Items, p.passesOn)
		read = expr.Definitions(computed)
		for _, item := range x.Items {
			if p.passesOn(item) {
				p.uses[item.Column.ID] = p.usageOf(item.Expr)
			}
		}
	case *logical.Generate:
		if p.explodes(x) {
			p.uses[x.Columns[len(x.Columns)-1].ID], read = p.usageOf(x.Collection), nil
		}
	}
	if exposed {
		read = append(read, expr.Definitions(expr.PassOn(plan.Output()))...)
	}
	for _, e := range read {
		p.readWhole(e)
	}
}

func (p *fieldPruner) passesOn(item expr.Named) bool { return p.usageOf(item.Expr) != nil }

func (p *fieldPruner) explodes(generate *logical.Generate) bool {
	return generate.Collection.Type().Kind == types.ArrayKind && p.usageOf(generate.Collection) != nil
}

// usageOf returns the usage of a nested column or of a path into one, and otherwise nil.
func (p *fieldPruner) usageOf(e expr.Expr) *usage {
	if column, ok := e.(*expr.Column); ok {
		return p.uses[column.ID]
	}
	if args := logical.ArgumentsOf(e, function.GetField); args != nil {
		if holder := p.usageOf(args[0]); holder != nil {
			return holder.field(args[1].(*expr.Literal).Value.(int32))
		}
	}
	return nil
}

func (p *fieldPruner) readWhole(e expr.Expr) {
	if used := p.usageOf(e); used != nil {
		used.whole = true
		return
	}
	for _, child := range e.Children() {
		p.readWhole(child)
	}
}

func (p *fieldPruner) retyped(column *expr.Column) *expr.Column {
	t, ok := p.narrowed[column.ID]
	if !ok {
		return column
	}
	copied := *column
	copied.Field.Type = t
	return &copied
}

func (p *fieldPruner) retypeAll(columns []*expr.Column) []*expr.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		columns[i] = p.retyped(column)
	}
	return columns
}

func (p *fieldPruner) define(column *expr.Column, t types.Type) *expr.Column {
	if p.uses[column.ID] != nil && !t.Equal(column.Type()) {
		p.narrowed[column.ID] = t
	}
	return p.retyped(column)
}

func (p *fieldPruner) rewrite(plan logical.Plan) logical.Plan {
	if scan, ok := plan.(*logical.Scan); ok {
		plan = p.narrowScan(scan)
	}
	if len(p.narrowed) == 0 {
		return plan
	}
	switch x := logical.MapExpressions(plan, func(e expr.Expr) expr.Expr { result, _ := p.rebind(e); return result }).(type) {
	case *logical.Project:
		items := slices.Clone(x.Items)
		for i, item := range items {
			items[i].Column = p.define(item.Column, item.Expr.Type())
		}
		return &logical.Project{Input: x.Input, Items: items}
	case *logical.Generate:
		generate, last := *x, len(x.Columns)-1
		if x.Collection.Type().Kind == types.ArrayKind {
			generate.Columns = append(x.Columns[:last:last], p.define(x.Columns[last], x.Collection.Type().Element()))
		}
		return &generate
	default:
		return x
	}
}

func (p *fieldPruner) narrowScan(scan *logical.Scan) logical.Plan {
	schema, changed := slices.Clone(scan.Table.Schema()), map[expr.ColumnID]types.Type{}
	for i, column := range scan.Selection.Columns {
		if used := p.uses[column.ID]; used != nil && !used.narrow(column.Type()).Equal(column.Type()) {
			changed[column.ID] = used.narrow(column.Type())
			schema[scan.Selection.Fields[i]].Type = changed[column.ID]
		}
	}
	result := *scan
	if len(changed) > 0 {
		result.Table = scan.Table.(source.Narrowable).Narrow(schema)
	}
	if len(changed) == 0 || result.Table == nil {
		return scan
	}
	for id, t := range changed {
		p.narrowed[id] = t
	}
	result.Selection.Columns, result.Selection.Output = p.retypeAll(scan.Selection.Columns), p.retypeAll(scan.Selection.Output)
	return &result
}

// rebind returns e over the narrowed columns and, if e has lost fields itself, its usage.
func (p *fieldPruner) rebind(e expr.Expr) (expr.Expr, *usage) {
	if column, ok := e.(*expr.Column); ok {
		if retyped := p.retyped(column); retyped != column {
			return retyped, p.uses[column.ID]
		}
		return e, nil
	}
	children, changed := slices.Clone(e.Children()), false
	for i, child := range children {
		var holder *usage
		children[i], holder = p.rebind(child)
		if args := logical.ArgumentsOf(e, function.GetField); args != nil && holder != nil {
			ordinal := args[1].(*expr.Literal).Value.(int32)
			taken := p.call(function.GetField, children[0], &expr.Literal{Value: holder.place(ordinal), DataType: types.Int})
			if taken.Type().Equal(e.Type()) {
				return taken, nil
			}
			return taken, holder.field(ordinal)
		}
		changed = changed || children[i] != child
	}
	if changed {
		return e.WithChildren(children), nil
	}
	return e, nil
}

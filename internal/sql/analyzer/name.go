package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/javaregexp"
)

// bareFunctions are called without parentheses, unless a column has the name.
var bareFunctions = []string{"current_date", "current_timestamp", "current_user", "user", "session_user", "grouping__id"}

func (b *binder) name(name *ast.Name) expr.Expr {
	if e := b.variable(name); e != nil {
		return e
	}
	if e := b.lookup(name); e != nil {
		return e
	}
	if e := b.frameName(name); e != nil {
		return e
	}
	if e := b.unselected(name); e != nil {
		return e
	}
	if lower := strings.ToLower(name.Parts[0]); len(name.Parts) == 1 && slices.Contains(bareFunctions, lower) {
		call := &ast.Call{Node: name.Node, Name: strings.Replace(lower, "__", "_", 1)}
		b.spelled[name] = pick(lower == "grouping__id", lower, b.spell(call))
		return b.function(call)
	}
	if b.outer != nil {
		if e := b.outer.lookup(name); e != nil {
			if b.clause == groupClause || b.clause == orderClause {
				fail(name, sqlerr.MisplacedCorrelation, "%s is a column of the outer query, which a subquery cannot group or order by.", quoteName(name.Parts...))
			}
			b.spellOuter(name)
			return e
		}
	}
	b.noteMetadata(name.Parts...)
	if e := b.argument(name); e != nil {
		return e
	}
	if e := b.sessionVariable(name); e != nil {
		return e
	}
	if b.clause == orderClause && b.block.distinct != nil {
		failUnresolved(name, b.block.output.fields)
	}
	failUnresolved(name, b.input.fields)
	return nil
}

// unselected brings back a column that a select list further down left out, as
// in SELECT a FROM t CLUSTER BY b. It returns nil if there is none.
func (b *binder) unselected(name *ast.Name) expr.Expr {
	if b.clause != distributeClause && b.clause != whereClause && (b.clause != orderClause || b.block.grouped || b.block.distinct != nil) {
		return nil
	}
	for below := b.input.beneath; below != nil; below = below.beneath {
		if f, used := b.find(below, name); used > 0 {
			return b.bringBack(name, f, used)
		}
	}
	return nil
}

// lookup resolves a name among the input's columns and the select list's, in
// the order that the clause gives them, or returns nil.
func (b *binder) lookup(name *ast.Name) expr.Expr {
	if b.clause == orderClause && !b.inAggregate {
		// A name that several output columns share goes to the input.
		if found, _ := b.matches(b.block.output, name.Parts); len(found) == 1 {
			return b.columnOf(b.block.output, name)
		}
		if b.block.distinct != nil {
			return nil
		}
		return b.columnOf(b.input, name)
	}
	if b.clause == havingClause && !b.inAggregate {
		found, _ := b.matches(b.input, name.Parts)
		if len(found) > 1 || len(found) == 1 && b.keysOnly && !b.block.isKey(found[0].column) {
			if e := b.alias(name); e != nil {
				return e
			}
		}
	}
	if e := b.columnOf(b.input, name); e != nil || b.block == nil {
		return e
	}
	return b.alias(name)
}

func (a *analyzer) columnOf(r *relation, name *ast.Name) expr.Expr {
	f, used := a.find(r, name)
	if used == 0 {
		return nil
	}
	return a.fieldsOf(f.column, name, used)
}

// fieldsOf follows the parts of a name that come after its column.
func (a *analyzer) fieldsOf(e expr.Expr, name *ast.Name, used int) expr.Expr {
	spelled := name.Parts[used-1]
	for _, part := range name.Parts[used:] {
		spelled = spellExtract(spelled, part, e.Type())
		e = a.extract(name, e, stringLiteral(part))
	}
	if len(name.Parts) > 1 {
		a.spelled[name] = spelled
	}
	return e
}

// extract returns an element of an array, a value of a map or a field of a struct.
func (a *analyzer) extract(at placed, value, key expr.Expr) expr.Expr {
	t := value.Type()
	var name string
	literal, named := key.(*expr.Literal)
	if named {
		name, named = literal.Value.(string)
	}
	switch {
	case t.Kind == types.StructKind && named:
		return a.getField(at, value, a.fieldIndex(at, t, name))
	case t.Kind == types.StructKind:
		fail(at, sqlerr.InvalidFieldKey, "A struct's field is chosen by a string literal.")
	case t.Kind == types.ArrayKind && t.Element().Kind == types.StructKind && named:
		return a.getField(at, value, a.fieldIndex(at, t.Element(), name))
	case !t.Nested() || t.Kind == types.VariantKind:
		fail(at, sqlerr.InvalidExtractBase, "A value of type %s has no fields or elements.", t.SQL())
	}
	return a.call(at, function.GetItem, value, key)
}

func (a *analyzer) getField(at placed, value expr.Expr, index int) expr.Expr {
	return a.call(at, function.GetField, value, intLiteral(index))
}

func (a *analyzer) fieldIndex(at placed, t types.Type, name string) int {
	names := mapSlice(t.Fields, func(f types.Field) string { return f.Name })
	same := func(other string) bool { return a.sameName(name, other) }
	index := slices.IndexFunc(names, same)
	if index < 0 {
		fail(at, sqlerr.UnresolvedField, "The struct has no field %s.%s", quoteName(name), suggest(name, names))
	}
	if slices.ContainsFunc(names[index+1:], same) {
		fail(at, sqlerr.AmbiguousField, "The struct has more than one field %s.", quoteName(name))
	}
	return index
}

// labelled is an expression with the name that it gives a column or a field.
type labelled struct {
	expr      expr.Expr
	name      string
	qualifier string
	// computed marks a value that is a new column even if it only reads one.
	computed bool
}

func (a *analyzer) structOf(at placed, fields []labelled) expr.Expr {
	var args []expr.Expr
	for _, f := range fields {
		args = append(args, stringLiteral(f.name), f.expr)
	}
	return a.call(at, "named_struct", args...)
}

func (b *binder) makeStruct(at placed, nodes []ast.Expr) expr.Expr {
	var fields []labelled
	for i, node := range nodes {
		if star, ok := node.(*ast.Star); ok {
			fields = append(fields, b.star(star)...)
			continue
		}
		name := fmt.Sprintf("col%d", i+1)
		switch x := node.(type) {
		case *ast.Alias:
			name = x.Names[0]
		case *ast.Name:
			name = x.Parts[len(x.Parts)-1]
		case *ast.Extract:
			if key, ok := x.Key.(*ast.Literal); ok && key.Type.Kind == types.StringKind && key.Value != nil {
				name = key.Value.(string)
			}
		}
		fields = append(fields, labelled{expr: b.bind(node), name: name})
	}
	return b.structOf(at, fields)
}

func (a *analyzer) structFields(at placed, value expr.Expr) []labelled {
	fields := make([]labelled, len(value.Type().Fields))
	for i, f := range value.Type().Fields {
		fields[i] = labelled{expr: a.getField(at, value, i), name: f.Name}
	}
	return fields
}

// star returns what a * stands for.
func (b *binder) star(star *ast.Star) []labelled {
	columns := b.starColumns(star)
	b.grow(star, len(columns))
	switch {
	case star.Replacement != nil:
		columns = b.replacing(star, columns)
	case star.Except != nil:
		columns = b.except(star, columns)
	case star.Pattern != "":
		columns = b.matching(star, columns)
	}
	b.spelled[star] = strings.Join(mapSlice(columns, func(c labelled) string { return c.name }), ", ")
	return columns
}

func (b *binder) starColumns(star *ast.Star) []labelled {
	if star.Origin != nil {
		return mapSlice(b.frameStar(star), labelledField)
	}
	fields := b.input.visibleFields()
	if star.Qualifier != nil {
		hidden := slices.DeleteFunc(slices.Clone(b.input.fields), func(f field) bool { return !f.hidden || isMetadata(f) })
		fields = slices.DeleteFunc(append(hidden, fields...), func(f field) bool {
			return !b.qualifies(star.Qualifier, f)
		})
	}
	if len(fields) > 0 || star.Qualifier == nil {
		return mapSlice(fields, labelledField)
	}
	value := b.columnOf(b.input, &ast.Name{Node: star.Node, Parts: star.Qualifier})
	if value == nil {
		b.noteMetadata(star.Qualifier...)
	}
	switch {
	case value == nil && b.outer != nil && b.outer.lateral:
		around := *b.outer.binder
		around.outer = nil // a name reaches one level out
		columns := around.starColumns(star)
		for _, column := range columns {
			b.outer.record(column.expr)
		}
		return columns
	case value == nil || value.Type().Kind != types.StructKind:
		fail(star, sqlerr.UnresolvedStar, "%s is neither a table nor a struct.", quoteName(star.Qualifier...))
	}
	return b.structFields(star, value)
}

// matching keeps the columns whose whole names match a regular expression.
func (b *binder) matching(star *ast.Star, columns []labelled) []labelled {
	pattern, err := javaregexp.Compile(pick(b.settings.CaseSensitive, "", "(?i)") + `\A(?:` + star.Pattern + `)\z`)
	check(star, err)
	return slices.DeleteFunc(columns, func(c labelled) bool {
		matches, err := pattern.Match(c.name)
		check(star, err)
		return !matches
	})
}

// except removes columns, and fields inside them, from what a * stands for.
func (b *binder) except(star *ast.Star, columns []labelled) []labelled {
	scope := &relation{fields: mapSlice(columns, func(c labelled) field {
		return field{column: define(c.name, c.expr).Column, qualifier: c.qualifier}
	})}
	paths := make([][][]string, len(columns))
	for _, name := range star.Except {
		f, used := b.find(scope, name)
		if used == 0 {
			failUnresolved(name, scope.fields)
		}
		i := slices.Index(scope.fields, f)
		paths[i] = append(paths[i], name.Parts[used:])
	}
	return b.without(star, columns, paths)
}

// without takes from each column the fields at its paths. An empty path is the column itself.
func (a *analyzer) without(at placed, columns []labelled, paths [][][]string) []labelled {
	var kept []labelled
	for i, column := range columns {
		t := column.expr.Type()
		switch {
		case paths[i] == nil:
			kept = append(kept, column)
		case slices.ContainsFunc(paths[i], func(path []string) bool { return len(path) == 0 }):
			if len(paths[i]) > 1 {
				fail(at, sqlerr.OverlappingExcept, "EXCEPT names %s, or a part of it, more than once.", quoteName(column.name))
			}
		case t.Kind != types.StructKind:
			fail(at, sqlerr.InvalidExtractBase, "%s is of type %s, and has no fields to leave out.", quoteName(column.name), t.SQL())
		default:
			inner := make([][][]string, len(t.Fields))
			for _, path := range paths[i] {
				index := a.fieldIndex(at, t, path[0])
				inner[index] = append(inner[index], path[1:])
			}
			rest := a.structOf(at, a.without(at, a.structFields(at, column.expr), inner))
			if column.expr.Nullable() {
				rest = a.choose(at, []expr.Expr{a.call(at, function.IsNotNull, column.expr)}, []expr.Expr{rest, null(types.Null)})
			}
			kept = append(kept, labelled{expr: rest, name: column.name})
		}
	}
	return kept
}

package translate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The operations in this file depend on which columns their input has.

func column(name string) *ast.Name { return &ast.Name{Parts: []string{name}} }

func named(value ast.Expr, name string) ast.Expr {
	if reference, ok := value.(*ast.Name); ok && slices.Equal(reference.Parts, []string{name}) {
		return value
	}
	return &ast.Alias{Value: value, Names: []string{name}}
}

func (t *Translator) hasDuplicates(names []string) bool {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if !t.caseSensitive {
			name = strings.ToLower(name)
		}
		if seen[name] {
			return true
		}
		seen[name] = true
	}
	return false
}

// byPlace returns a relation and a reference to each of its columns, which are
// renamed if their names do not tell them apart.
func (t *Translator) byPlace(relation ast.Relation, names []string) (ast.Relation, []ast.Expr) {
	if t.hasDuplicates(names) {
		names = slices.Clone(names)
		for i := range names {
			names[i] = "_" + strconv.Itoa(i)
		}
		relation = &ast.Aliased{Input: relation, Columns: names}
	}
	return relation, each(names, func(name string) ast.Expr { return column(name) })
}

// reshaped returns the frame of a projection that gives the changed names to other columns.
func (t *Translator) reshaped(relation ast.Relation, input *frame, names, changed []string) *frame {
	return &frame{relation: relation, inputs: []*frame{input}, names: names, redefines: func(name string) bool { return t.contains(changed, name) }}
}

func (t *Translator) toDF(to *pb.ToDF) *frame {
	input := t.relation(to.GetInput())
	names := append([]string{}, to.GetColumnNames()...)
	return t.reshaped(&ast.Aliased{Input: input.relation, Columns: names}, input, names, names)
}

func (t *Translator) withColumns(with *pb.WithColumns) *frame {
	input := t.relation(with.GetInput())
	aliases := each(with.GetAliases(), scope{t, input}.alias)
	given := each(aliases, func(alias *ast.Alias) string { return strings.Join(alias.Names, ".") })
	if t.hasDuplicates(given) {
		panic(sqlerr.ColumnAlreadyExists.New("withColumns names a column twice: %s.", strings.Join(given, ", ")))
	}
	before := t.columns(input)
	added := slices.DeleteFunc(slices.Clone(given), func(name string) bool { return t.contains(before, name) })
	names, values := slices.Concat(before, added), each(aliases, func(alias *ast.Alias) ast.Expr { return alias })
	appended := &ast.Project{Input: input.relation, Items: append([]ast.Expr{&ast.Star{}}, values...)}
	if len(added) == len(given) {
		return t.reshaped(appended, input, names, given)
	}
	relation, references := input.relation, each(before, func(name string) ast.Expr { return column(name) })
	if t.hasDuplicates(before) {
		relation, references = t.byPlace(appended, slices.Concat(before, given))
		values = references[len(before):]
	}
	items := make([]ast.Expr, len(names))
	for i, name := range names {
		if n := slices.IndexFunc(given, func(other string) bool { return t.sameName(name, other) }); n >= 0 {
			names[i], items[i] = given[n], named(withoutAlias(values[n]), given[n])
		} else {
			items[i] = named(references[i], name)
		}
	}
	return t.reshaped(&ast.Project{Input: relation, Items: items}, input, names, given)
}

func (t *Translator) withColumnsRenamed(with *pb.WithColumnsRenamed) *frame {
	input := t.relation(with.GetInput())
	renames := with.GetRenames()
	older := with.GetRenameColumnsMap() //nolint:staticcheck // clients before 4.0 send it
	for _, from := range slices.Sorted(maps.Keys(older)) {
		renames = append(renames, &pb.WithColumnsRenamed_Rename{ColName: from, NewColName: older[from]})
	}
	relation, items := t.byPlace(input.relation, t.columns(input))
	names := slices.Clone(t.columns(input))
	var changed []string
	for i := range names {
		for _, rename := range renames {
			if t.sameName(names[i], rename.GetColName()) {
				names[i] = rename.GetNewColName()
				changed = append(changed, names[i])
			}
		}
		items[i] = named(items[i], names[i])
	}
	return t.reshaped(&ast.Project{Input: relation, Items: items}, input, names, changed)
}

// drop ignores what is not a column of its input, as Spark does.
func (t *Translator) drop(drop *pb.Drop) *frame {
	f := t.relation(drop.GetInput())
	var except []*ast.Name
	for _, dropped := range (scope{t, f}).expressions(drop.GetColumns()) {
		if name, ok := dropped.(*ast.Name); ok && t.has(f, name.Parts[len(name.Parts)-1]) && t.isColumn(f, name.Parts) {
			except = append(except, name)
		}
	}
	if except != nil {
		f = t.reshaped(&ast.Project{Input: f.relation, Items: []ast.Expr{&ast.Star{Except: except}}}, f, nil, nil)
	}
	if len(drop.GetColumnNames()) == 0 {
		return f.over(f.relation)
	}
	before := t.columns(f)
	kept := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return t.contains(drop.GetColumnNames(), name) })
	relation, items := f.relation, each(kept, func(name string) ast.Expr { return column(name) })
	if t.hasDuplicates(kept) {
		var references []ast.Expr
		relation, references = t.byPlace(relation, before)
		items = nil
		for i, name := range before {
			if !t.contains(drop.GetColumnNames(), name) {
				items = append(items, named(references[i], name))
			}
		}
	}
	return t.reshaped(&ast.Project{Input: relation, Items: items}, f, kept, nil)
}

func (t *Translator) deduplicate(d *pb.Deduplicate) *frame {
	input := t.relation(d.GetInput())
	if d.GetWithinWatermark() {
		panic(unsupported("dropDuplicatesWithinWatermark"))
	}
	if d.GetAllColumnsAsKeys() {
		return input.over(&ast.Distinct{Input: input.relation})
	}
	if len(d.GetColumnNames()) == 0 {
		panic(invalid("dropDuplicates needs at least one column"))
	}
	names := t.columns(input)
	for _, key := range d.GetColumnNames() {
		if !t.contains(names, key) {
			panic(notAmong(key, names))
		}
	}
	relation, items := t.byPlace(input.relation, names)
	aggregate := &ast.Aggregate{Input: relation, Items: items}
	for i, name := range names {
		if t.contains(d.GetColumnNames(), name) {
			aggregate.Groups = append(aggregate.Groups, ast.Group{Keys: []ast.Expr{items[i]}})
		} else {
			items[i] = &ast.Call{Name: "first", Args: []ast.Expr{items[i]}}
		}
		items[i] = named(items[i], name)
	}
	return t.reshaped(aggregate, input, names, nil)
}

func notAmong(name string, names []string) *sqlerr.Error {
	return sqlerr.UnresolvedAmongFields.New("No column is named `%s` among (%s).", name, strings.Join(names, ", "))
}

// alignByName returns the inputs of unionByName with their columns in the same order.
func (t *Translator) alignByName(left, right *frame, allowMissing bool) []ast.Relation {
	sides := []ast.Relation{left.relation, right.relation}
	schemas := each(sides, func(side ast.Relation) []types.Field { return t.analyze(side).Schema() })
	var all []types.Field
	for _, schema := range schemas {
		if t.hasDuplicates(fieldNames(schema)) {
			panic(sqlerr.ColumnAlreadyExists.New("unionByName needs distinct names, but has (%s).", strings.Join(fieldNames(schema), ", ")))
		}
		for _, field := range schema {
			i := slices.IndexFunc(all, func(other types.Field) bool { return t.sameName(field.Name, other.Name) })
			if i < 0 {
				all = append(all, field)
			} else if !sameFieldNames(all[i].Type, field.Type) {
				panic(unsupported("Matching the fields inside `" + field.Name + "` by name"))
			}
		}
	}
	for i, side := range sides {
		names := fieldNames(schemas[i])
		sides[i] = &ast.Project{Input: side, Items: each(all, func(field types.Field) ast.Expr {
			if t.contains(names, field.Name) {
				return column(field.Name)
			}
			if !allowMissing {
				panic(notAmong(field.Name, names))
			}
			return named(constant(nil, field.Type), field.Name)
		})}
	}
	return sides
}

func sameFieldNames(a, b types.Type) bool {
	return !a.Nested() || !b.Nested() ||
		slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool { return x.Name == y.Name && sameFieldNames(x.Type, y.Type) })
}

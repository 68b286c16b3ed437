package analyzer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// catalogName is the one catalog that names can begin with.
const catalogName = "spark_catalog"

// Entity is the table or view that a name stands for.
type Entity struct {
	// Database is empty for a temporary view.
	Database, Name string
	// Catalog is empty for Carbide's own.
	Catalog string
	// Query is an ast.Source for a table.
	Query ast.Relation
	// Environment, if set, is the one that Query was written in.
	Environment *Environment
	// Identity, if set, is equal for two entities that are the same view.
	Identity any
	// Columns, if set, are those it was defined with. Sources name the query's
	// column for each, and Binding says what happens if that has changed.
	Columns []types.Field
	Sources []string
	Binding ast.SchemaBinding
}

// named returns the table or view of a name, or nil.
func (a *analyzer) named(r *ast.Table) *relation {
	if a.env.Table == nil {
		return nil
	}
	entity, err := a.env.Table(a.ctx, r)
	if check(r, err); entity == nil {
		return nil
	}
	if entity.Identity != nil && slices.ContainsFunc(a.views, func(view *Entity) bool { return view.Identity == entity.Identity }) {
		path := mapSlice(a.views, func(view *Entity) string { return view.Name })
		fail(r, sqlerr.RecursiveView, "The view %s reads itself: %s -> %s.", quoteName(entity.Name), strings.Join(path, " -> "), entity.Name)
	}
	a.views = append(a.views, entity)
	leave := a.inEnvironment(entity.Environment)
	result := a.relation(entity.Query, surroundings{})
	if scan, ok := result.plan.(*logical.Scan); ok && scan.Name == "" {
		if scan.Name = entity.Name; entity.Database != "" {
			scan.Name = cmp.Or(entity.Catalog, catalogName) + "." + entity.Database + "." + entity.Name
		}
	}
	if entity.Columns != nil {
		result = a.asDefined(r, entity, result)
	}
	leave()
	a.views = a.views[:len(a.views)-1]
	result = rename(r, result, entity.Name, nil)
	for i := range result.fields {
		result.fields[i].database = entity.Database
	}
	return result
}

// inEnvironment moves to another environment, unless that is nil, until leave is called.
func (a *analyzer) inEnvironment(env *Environment) (leave func()) {
	outer, settings := a.env, a.settings
	if env != nil {
		a.env, a.settings = env, env.Settings
	}
	return func() { a.env, a.settings = outer, settings }
}

// asDefined gives a query the columns that its table or view was defined with.
func (a *analyzer) asDefined(at placed, entity *Entity, query *relation) *relation {
	available := map[string][]*expr.Column{}
	for _, column := range query.visibleColumns() {
		available[a.key(column.Name)] = append(available[a.key(column.Name)], column)
	}
	items := make([]expr.Named, len(entity.Columns))
	for i, defined := range entity.Columns {
		name := defined.Name
		if entity.Sources != nil {
			name = entity.Sources[i]
		}
		found := available[a.key(name)]
		if len(found) == 0 {
			fail(at, sqlerr.ViewSchemaChanged, "The query of %s no longer has the column %s. Create the view again.", quoteName(entity.Name), quoteName(name))
		}
		available[a.key(name)] = found[1:]
		items[i] = a.definedColumn(at, entity, defined, found[0])
	}
	columns := expr.Defined(items)
	if slices.Equal(columns, query.visibleColumns()) {
		return query
	}
	if i := slices.IndexFunc(query.fields, isMetadata); i >= 0 {
		items = append(items, expr.Named{Column: query.fields[i].column, Expr: query.fields[i].column})
	}
	return keepMetadata(&relation{plan: &logical.Project{Input: query.plan, Items: items}, fields: qualified(columns, "")}, query, "")
}

func (a *analyzer) definedColumn(at placed, entity *Entity, defined types.Field, column *expr.Column) expr.Named {
	var value expr.Expr = column
	switch to := defined.Type.WithoutLengths(); {
	case entity.Binding == "" && hasChar(defined.Type) && !a.settings.NoReadPadding && !a.settings.CharAsString:
		value = withLengths(value, defined.Type, false)
	case entity.Binding == "", entity.Binding == ast.TypeEvolution, column.Type().Equal(to):
	case entity.Binding == ast.StrictBinding && !function.CanUpCast(column.Type(), to):
		fail(at, sqlerr.CannotUpCast, "The column %s of %s was %s, and is now %s. Create the view again.",
			quoteName(defined.Name), quoteName(entity.Name), to.SQL(), column.Type().SQL())
	default:
		value = a.strictCast(at, value, to)
	}
	metadata := column.Metadata
	if comment, ok := defined.Meta(types.CommentKey); ok && entity.Binding != "" {
		metadata = column.WithMeta(types.CommentKey, comment).Metadata
	}
	if value == expr.Expr(column) && column.Name == defined.Name && metadata == column.Metadata {
		return expr.Named{Column: column, Expr: column}
	}
	item := define(defined.Name, value)
	item.Column.Metadata = metadata
	return item
}

// strictCast casts under ANSI's rules, whatever the session's.
func (a *analyzer) strictCast(at placed, e expr.Expr, to types.Type) expr.Expr {
	env := *a.env
	env.Settings = new(*a.settings)
	env.Settings.ANSI = true
	defer a.inEnvironment(&env)()
	return a.cast(at, e, to)
}

// qualifies reports whether the parts of a name, which end in a table's, are a field's qualifier.
func (a *analyzer) qualifies(parts []string, f field) bool {
	full := []string{catalogName, f.database, f.qualifier}
	if f.database == "" {
		full = full[2:]
	}
	return len(parts) <= len(full) && slices.EqualFunc(parts, full[len(full)-len(parts):], a.sameName)
}

// matchesInDatabase is matches for database.table.column and catalog.database.table.column.
func (a *analyzer) matchesInDatabase(r *relation, parts []string) ([]field, int) {
	for used := min(len(parts), 4); used > 2; used-- {
		found := slices.DeleteFunc(a.candidates(r, parts[used-2], parts[used-1], false), func(f field) bool { return !a.qualifies(parts[:used-1], f) })
		if len(found) > 0 {
			return found, used
		}
	}
	return nil, 0
}

// sessionName binds the functions that tell where the session is, or returns nil.
func (b *binder) sessionName(call *ast.Call, name string) expr.Expr {
	value := catalogName
	switch name {
	case "current_database", "current_schema":
		name, value = "current_schema", b.env.Database
	case "current_catalog":
	default:
		return nil
	}
	requireArguments(call, len(call.Args), 0, 0)
	b.spelled[call] = name + "()"
	return stringLiteral(value)
}

// VariableName returns the variable that a name of up to three parts stands for, or "".
func VariableName(parts []string) string {
	qualifier := []string{"system", "session"}
	if n := len(parts) - 1; n > 2 || !slices.EqualFunc(parts[:n], qualifier[2-n:], strings.EqualFold) {
		return ""
	}
	return parts[len(parts)-1]
}

// sessionVariable resolves a name that begins with a variable's, or returns nil.
func (b *binder) sessionVariable(name *ast.Name) expr.Expr {
	for used := min(len(name.Parts), 3); used > 0 && b.env.Variable != nil; used-- {
		variable := VariableName(name.Parts[:used])
		if value := b.env.Variable(variable); value != nil {
			literal := &expr.Literal{Value: value.Value, DataType: value.Type}
			e := b.fieldsOf(literal, name, used)
			if used == len(name.Parts) {
				b.spelled[name] = fmt.Sprintf("variablereference(system.session.%s=%s)", b.key(variable), b.spellAsSQL(literal))
			}
			return e
		}
	}
	return nil
}

func (a *analyzer) spellAsSQL(literal *expr.Literal) string {
	t := literal.DataType
	switch text := a.spellLiteral(literal); {
	case literal.Value == nil && t.Kind != types.NullKind:
		return "CAST(NULL AS " + t.SQL() + ")"
	case t.Kind == types.StringKind:
		return types.QuoteString(text)
	default:
		return text + map[types.Kind]string{types.ByteKind: "Y", types.ShortKind: "S", types.LongKind: "L", types.DoubleKind: "D", types.DecimalKind: "BD"}[t.Kind]
	}
}

// castFunctions are other spellings of CAST.
var castFunctions = map[string]bool{
	"boolean": true, "tinyint": true, "smallint": true, "int": true, "bigint": true, "float": true, "double": true,
	"decimal": true, "date": true, "timestamp": true, "binary": true, "string": true,
}

// HasGeneratedName reports whether the name of a select item is made up from its text.
func HasGeneratedName(item ast.Expr) bool {
	switch e := item.(type) {
	case *ast.Call:
		if len(e.Args) == 1 && castFunctions[functionName(e)] {
			return HasGeneratedName(&ast.Cast{Value: e.Args[0]})
		}
		return !isGenerator(e.Name)
	case *ast.Cast:
		_, named := e.Value.(*ast.Name)
		return !named
	case *ast.Case, *ast.Subquery, *ast.Row:
		return true
	default:
		return false
	}
}

package session

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/computed"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// globalDatabase is where global temporary views are.
const globalDatabase = "global_temp"

// object is a table or a view, of any lifetime.
type object struct {
	*catalog.Table
	lifetime ast.Lifetime
	// byPath marks files that were named by their path, and so have no entry in the catalog.
	byPath bool
	// outside names a table in another catalog. Once it has been found, it is loaded, and part is what followed its name.
	outside *outsider
	loaded  *iceberg.Table
	part    string
	// transforms spell an Iceberg table's partitioning.
	transforms []string
	// rehearsed marks a table that a rehearsal would have made.
	rehearsed bool

	// query and parameters are a temporary view's.
	query      ast.Relation
	parameters Parameters
	// frozen, which only a DataFrame's view has, are the temporary views that it
	// uses, as they were when it was defined.
	frozen map[string]*object
}

// String spells the name for a message.
func (o *object) String() string {
	switch {
	case o.outside != nil:
		return o.outside.String()
	case o.byPath:
		return quote(o.Format, string(o.Location))
	case o.Database == "":
		return quote(o.Name)
	}
	return quote(o.Database, o.Name)
}

// unregistered reports whether the table has no entry in Carbide's own catalog.
func (o *object) unregistered() bool { return o.byPath || o.outside != nil }

// identity is the name by which a query finds the object wherever it is.
func (o *object) identity() string {
	if o.Database == "" {
		return o.Name
	}
	return o.Database + "." + o.Name
}

func quote(parts ...string) string { return "`" + strings.Join(parts, "`.`") + "`" }

// resolver finds what names mean, for one statement or for a view or function in it.
type resolver struct {
	scope
	session  *Session
	settings *conf.Settings
	// frozen, if set, are all the temporary views there are, global ones too.
	frozen map[string]*object
	used   *usage
}

// usage is what a statement has looked up.
type usage struct {
	objects []*object
	// others describe the temporary variables and functions.
	others []string
	// opened keeps a table's files from being listed twice.
	opened map[string]source.Table
	store  *catalog.Store
}

// temporary returns the temporary views, by their identities.
func (u *usage) temporary() map[string]*object {
	views := map[string]*object{}
	for _, o := range u.objects {
		// A view is used before those inside it, which may be earlier ones of its name.
		if o.lifetime != ast.Permanent && views[o.identity()] == nil {
			views[o.identity()] = o
		}
	}
	return views
}

func (s *Session) resolver() *resolver {
	return &resolver{scope: s.own.get(), session: s, settings: s.Conf.Settings(), used: &usage{}}
}

func (r *resolver) environment(parameters Parameters) *analyzer.Environment {
	return &analyzer.Environment{
		Settings: r.settings, Catalog: r.session.engine.catalog, Database: r.session.own.get().database,
		Named: parameters.Named, Positional: parameters.Positional, Python: r.session,
		Table: func(ctx context.Context, name *ast.Table) (*analyzer.Entity, error) {
			return caught(func() *analyzer.Entity { return r.entity(ctx, name) })
		},
		TableNames: func() []string {
			stored, _ := caught(func() []string { return must(r.store().Tables(r.database)) }) // they are only suggestions
			return append(slices.Sorted(maps.Keys(r.views)), stored...)
		},
		Variable: r.variable, Native: r.native,
		Routine: func(name string) (*analyzer.Routine, error) {
			return caught(func() *analyzer.Routine { return r.routine(name) })
		},
	}
}

func (r *resolver) store() *catalog.Store {
	if r.used.store == nil {
		folder, _ := r.session.Conf.Get(conf.CatalogKey)
		r.used.store = must(catalog.OpenStore(folder, parser.ParseDeclaredType))
	}
	return r.used.store
}

// key returns the form of a name under which equal names are the same string.
func (r *resolver) key(name string) string {
	if r.settings.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// databaseName returns the database that a name means. An empty one means the current database.
func (r *resolver) databaseName(name []string) string {
	switch parts := withoutCatalog(name); {
	case len(name) > 0 && r.namespace(name) != nil:
		fail(sqlerr.Unsupported, "%s is in an Iceberg catalog, where only tables and namespaces can be made, listed and dropped.", r.namespace(name))
	case len(name) == 0:
		return r.database
	case len(parts) == 1:
		return r.key(parts[0])
	}
	fail(sqlerr.NestedNamespace, "%s is not a database. Names have the form database.table, or %s.database.table.", quote(name...), catalog.Name)
	return ""
}

func withoutCatalog(name []string) []string {
	if len(name) > 0 && strings.EqualFold(name[0], catalog.Name) {
		return name[1:]
	}
	return name
}

// split returns the database of a table or function, and its own name.
func (r *resolver) split(name []string) (database, own string) {
	return r.databaseName(name[:len(name)-1]), r.key(name[len(name)-1])
}

// find returns a table or view as it is stored, or nil.
func (r *resolver) find(ctx context.Context, name []string) *object {
	views := r.frozen
	if views == nil {
		views = r.views
	}
	if view := views[r.key(name[0])]; view != nil && len(name) == 1 {
		return view
	}
	if table := r.outsideTable(name); table != nil {
		return cmp.Or(r.rehearsedAs(table.Database, table.Name), r.findOutside(ctx, table))
	} else if namesFiles(name) && r.currentOutside() != nil {
		return nil
	}
	database, own := r.split(name)
	var view *object
	switch {
	case len(name) == 1:
	case database == globalDatabase && r.frozen != nil:
		view = r.frozen[database+"."+own]
	case database == globalDatabase:
		view = r.session.engine.global.get().views[own]
	}
	if view != nil {
		return view
	}
	if table := must(r.store().Table(database, own)); table != nil {
		return &object{Table: table}
	}
	return r.rehearsedAs(database, own)
}

func (r *resolver) rehearsedAs(database, own string) *object {
	if schema, ok := r.session.engine.rehearsal.madeAs(database + "." + own); ok {
		return &object{rehearsed: true, Table: &catalog.Table{Database: database, Name: own, Columns: schema, Format: computed.Format}}
	}
	return nil
}

func (r *resolver) entity(ctx context.Context, name *ast.Table) *analyzer.Entity {
	o := r.find(ctx, name.Name)
	if o == nil {
		if table := r.systemTable(name.Name); table != nil {
			return &analyzer.Entity{Database: systemDatabase, Name: name.Name[1], Query: &ast.Source{Table: table}}
		}
		return nil
	}
	r.used.objects = append(r.used.objects, o)
	entity := &analyzer.Entity{Database: o.Database, Name: o.Name}
	switch {
	case len(name.Options) > 0 && providerOf(o.Format) == nil:
		fail(sqlerr.Unsupported, "Reading %s with options is not supported. Only Delta and Iceberg tables take them.", o)
	case o.rehearsed:
		entity.Query = &ast.Source{Table: computed.Empty(o.Columns)}
	case o.outside != nil:
		entity.Catalog, entity.Database, _ = strings.Cut(o.Database, ".")
		entity.Query = &ast.Source{Table: must(catalog.ReadIceberg(ctx, o.loaded, o.part, files.NewOptions(name.Options)))}
	case o.View == nil && providerOf(o.Format) != nil:
		entity.Query = &ast.Read{Node: name.Node, Format: o.Format, Paths: []string{string(o.Location)}, Options: changed(o.Options, name.Options, nil)}
	case o.View == nil:
		entity.Query, entity.Columns = r.rowsOf(o.Table, r.open(ctx, o)), o.Columns
	case o.frozen != nil:
		inner := *r
		inner.database, inner.outside, inner.frozen, inner.used = o.View.Context.Database, append([]string{}, o.View.Context.Outside...), o.frozen, r.used
		entity.Query, entity.Environment = o.query, inner.environment(o.parameters)
	default:
		inner := r.within(o.View.Context, o.lifetime)
		if entity.Query, entity.Identity = o.query, any(o); o.query == nil {
			entity.Query, entity.Identity = inner.parseQuery(o.View.SQL), o.identity()
		}
		if entity.Environment, entity.Binding = inner.environment(o.parameters), ast.SchemaBinding(o.View.Binding); r.settings.NoViewBinding {
			entity.Binding = ast.Compensation
		}
		if entity.Binding != ast.SchemaEvolution && o.View.SQL != "" {
			entity.Columns, entity.Sources = o.Columns, o.View.Sources
		}
	}
	return entity
}

func (r *resolver) open(ctx context.Context, table *object) source.Table {
	if r.used.opened == nil {
		r.used.opened = map[string]source.Table{}
	}
	if r.used.opened[table.identity()] == nil {
		defer metrics.TimeListing(ctx)()
		r.used.opened[table.identity()] = must(catalog.OpenTable(ctx, table.Table, r.settings))
	}
	return r.used.opened[table.identity()]
}

// rowsOf returns the query of an opened table. A column that was added with a default has that in the older files.
func (r *resolver) rowsOf(table *catalog.Table, opened source.Table) ast.Relation {
	if table.Backfills == nil {
		return &ast.Source{Table: opened}
	}
	var items []ast.Expr
	var flags []types.Field
	for _, column := range table.Columns {
		items = append(items, &ast.Name{Parts: []string{column.Name}})
	}
	for _, filled := range table.Backfills {
		i, flag := r.column(table.Columns, filled.Column), "older than "+filled.Column
		value := &ast.Cast{Value: must(r.parser().ParseExpression(filled.SQL)), Type: table.Columns[i].Type.WithoutLengths()}
		older := &ast.Case{When: []ast.Expr{&ast.Name{Parts: []string{flag}}}, Then: []ast.Expr{value}}
		items[i] = &ast.Alias{Value: &ast.Call{Name: "coalesce", Args: []ast.Expr{items[i], older}}, Names: []string{filled.Column}}
		flags = append(flags, types.Field{Name: flag, Type: types.Boolean})
	}
	flagged := files.WithConstants(opened, flags, func(file *files.File) (values []vector.Value) {
		for _, filled := range table.Backfills {
			_, older := slices.BinarySearch(filled.Files, filepath.Base(file.Path))
			values = append(values, older)
		}
		return values
	})
	return &ast.Project{Input: &ast.Source{Table: flagged}, Items: items}
}

// context is what a view or function that is defined now keeps.
func (r *resolver) context() catalog.Context {
	return catalog.Context{Database: r.database, Settings: r.session.Conf.Captured(), Outside: r.currentOutside()}
}

// within returns the resolver for the SQL of a view or function. A permanent one sees nothing temporary.
func (r *resolver) within(defined catalog.Context, lifetime ast.Lifetime) *resolver {
	inner := *r
	if lifetime == ast.Permanent {
		inner.scope, inner.frozen = scope{}, map[string]*object{}
	}
	inner.database, inner.outside, inner.settings = defined.Database, append([]string{}, defined.Outside...), must(r.settings.Under(defined.Settings))
	return &inner
}

// parser returns the options for stored SQL.
func (r *resolver) parser() parser.Options {
	options := parser.OptionsOf(r.settings)
	options.Constant = func(e ast.Expr) (*ast.Literal, error) {
		return analyzer.Constant(context.Background(), e, r.environment(Parameters{}))
	}
	return options
}

func (r *resolver) parseQuery(sql string) ast.Relation {
	query, ok := must(r.parser().Parse(sql)).(*ast.Query)
	if !ok {
		fail(sqlerr.CatalogDamaged, "The text of a view is not a query: %s", sql)
	}
	return query.Relation
}

func (r *resolver) rejectDuplicates(names []string, what string) {
	if name := repeated(names, r.key); name != "" {
		fail(sqlerr.ColumnAlreadyExists, "%s would have the column %#q twice.", what, name)
	}
}

// repeated returns the first name whose key an earlier one has, or "".
func repeated(names []string, key func(string) string) string {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[key(name)] {
			return name
		}
		seen[key(name)] = true
	}
	return ""
}

func fieldNames(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// column returns the place of a field, or -1.
func (r *resolver) column(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return r.key(f.Name) == r.key(name) })
}

var validName = regexp.MustCompile(`^\w+$`)

// maxNameLength leaves a file's name room for what is added to it.
const maxNameLength = 240

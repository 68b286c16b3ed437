package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// CreateView defines a temporary view as SQL does: the views that it names are
// looked up again by every query.
func (s *Session) CreateView(ctx context.Context, name string, definition ast.Relation, replace bool) error {
	_, err := s.Execute(ctx, &ast.CreateView{Name: []string{name}, Lifetime: ast.Temporary, Query: definition, Replace: replace}, Parameters{})
	return err
}

// DropView removes a temporary or global temporary view, and reports whether there was one.
func (s *Session) DropView(ctx context.Context, name string, lifetime ast.Lifetime) (bool, error) {
	return s.perform(ctx, Parameters{}, func(c *command) bool {
		if view := c.viewsOf(lifetime).get().views[c.key(name)]; view != nil {
			c.forget(strings.SplitN(view.identity(), ".", 1+vector.Bit(view.Database != "")))
		}
		return c.removeView(c.key(name), lifetime)
	})
}

func (r *resolver) viewsOf(lifetime ast.Lifetime) *guarded {
	if lifetime == ast.GlobalTemporary {
		return &r.session.engine.global
	}
	return &r.session.own
}

func (r *resolver) removeView(name string, lifetime ast.Lifetime) (found bool) {
	r.viewsOf(lifetime).change(func(s *scope) {
		found, s.views = s.views[name] != nil, with(s.views, name, nil)
	})
	return found
}

func (c *command) createView(statement *ast.CreateView) {
	view := &object{lifetime: statement.Lifetime, Table: &catalog.Table{
		Name: c.key(statement.Name[0]), Kind: catalog.ViewKind, Created: time.Now(), Comment: statement.Comment, Properties: statement.Properties,
	}}
	switch statement.Lifetime {
	case ast.GlobalTemporary:
		view.Database = globalDatabase
	case ast.Permanent:
		view.Database, view.Name = c.newName(statement.Name)
		if !c.mayCreateView(statement, view) {
			return
		}
	}
	c.define(view, statement)
	if statement.Lifetime != ast.Permanent {
		c.putTemporary(view, statement.Replace)
		return
	}
	defer c.lock()()
	if c.requireDatabase(view.Database); c.mayCreateView(statement, view) {
		check(c.store().PutTable(view.Table))
	}
}

func (c *command) mayCreateView(statement *ast.CreateView, view *object) bool {
	switch existing := must(c.store().Table(view.Database, view.Name)); {
	case existing == nil:
	case statement.IfNotExists:
		return false
	case !statement.Replace:
		failExists(existing)
	case existing.View == nil:
		fail(sqlerr.ExpectedView, "%s is a table, which a view cannot replace.", view)
	}
	return true
}

func (c *command) putTemporary(view *object, replace bool) {
	c.viewsOf(view.lifetime).change(func(s *scope) {
		if s.views[view.Name] != nil && !replace {
			fail(sqlerr.ViewAlreadyExists, "The temporary view %s exists already. Replace it, drop it or choose another name.", view)
		}
		s.views = with(s.views, view.Name, view)
	})
}

// define gives a view its query and columns.
func (c *command) define(view *object, statement *ast.CreateView) {
	view.query, view.parameters = statement.Query, c.parameters
	if read, ok := view.query.(*ast.Read); ok && !statement.Frame {
		view.query = must(c.session.InferSchema(c.ctx, read))
	}
	view.View = &catalog.View{SQL: statement.SQL, Context: c.context(), Binding: string(ast.StrictBinding)}
	schema := c.analyze(view.query).Schema()
	if view.Columns = schema; statement.Frame {
		view.frozen = c.used.temporary()
		return
	}
	if slices.ContainsFunc(c.used.objects, func(o *object) bool { return o.frozen == nil && o.identity() == view.identity() }) {
		fail(sqlerr.RecursiveView, "The view %s would be defined in terms of itself.", view)
	}
	if view.lifetime == ast.Permanent {
		c.rejectTemporary("view " + view.String())
		view.View.Binding = string(c.binding(statement.Binding))
		if len(c.parameters.Named)+len(c.parameters.Positional) > 0 {
			must(c.session.analyze(c.ctx, c.parseQuery(statement.SQL), c.environment(Parameters{}))) // the text must stand alone
		}
		if statement.Columns == nil {
			requireAliases(view, statement.Query)
		}
	}
	view.Columns, view.View.Sources = viewColumns(view, schema, statement.Columns), fieldNames(schema)
	c.rejectDuplicates(fieldNames(view.Columns), "The view "+view.String())
	if statement.Columns != nil && statement.Binding == ast.SchemaEvolution {
		view.View.Binding = string(ast.TypeEvolution)
	}
}

func (c *command) binding(stated ast.SchemaBinding) ast.SchemaBinding {
	switch {
	case stated != "" && c.settings.NoViewBinding:
		fail(sqlerr.FeatureNotEnabled, "WITH SCHEMA needs spark.sql.legacy.viewSchemaBindingMode to be true.")
	case stated != "":
		return stated
	case c.settings.NoViewBinding || c.settings.NoViewCompensation:
		return ast.StrictBinding
	}
	return ast.Compensation
}

func viewColumns(view *object, schema, stated []types.Field) []types.Field {
	switch {
	case stated == nil:
		return schema
	case len(stated) > len(schema):
		fail(sqlerr.ViewTooFewColumns, "The view %s names %d columns, and its query has only %d.", view, len(stated), len(schema))
	case len(stated) < len(schema):
		fail(sqlerr.ViewTooManyColumns, "The view %s names only %d columns, and its query has %d.", view, len(stated), len(schema))
	}
	columns := slices.Clone(schema)
	for i, column := range stated {
		columns[i].Name = column.Name
		if comment, ok := column.Meta(types.CommentKey); ok {
			columns[i] = columns[i].WithMeta(types.CommentKey, comment)
		}
	}
	return columns
}

// requireAliases refuses generated column names, which a later release could spell differently.
func requireAliases(view *object, query ast.Relation) {
	var items []ast.Expr
	switch r := query.(type) {
	case *ast.Project:
		items = r.Items
	case *ast.Aggregate:
		items = r.Items
	case *ast.Having:
		requireAliases(view, r.Input)
	case *ast.Sort:
		requireAliases(view, r.Input)
	case *ast.Limit:
		requireAliases(view, r.Input)
	case *ast.Distinct:
		requireAliases(view, r.Input)
	case *ast.With:
		requireAliases(view, r.Body)
	case *ast.SetOperation:
		requireAliases(view, r.Inputs[0])
	}
	for i, item := range items {
		if analyzer.HasGeneratedName(item) {
			fail(sqlerr.ViewColumnWithoutAlias, "Item %d of the select list of %s needs a name. Add one with AS.", i+1, view)
		}
	}
}

// rejectTemporary fails if what was analysed uses something that a permanent object would outlive.
func (c *command) rejectTemporary(what string) {
	for name := range c.used.temporary() {
		fail(sqlerr.TemporaryReference, "The permanent %s cannot use the temporary view %#q.", what, name)
	}
	for _, used := range c.used.others {
		fail(sqlerr.TemporaryReference, "The permanent %s cannot use the temporary %s.", what, used)
	}
}

// InferSchema returns a read with the schema that its files have now, so that
// later queries list the files again but need not look into them for it.
func (s *Session) InferSchema(ctx context.Context, read *ast.Read) (_ *ast.Read, err error) {
	defer classifyCancellation(&err)
	defer sqlerr.Recover(&err)
	if read.Schema != nil {
		return read, nil
	}
	table, err := s.engine.catalog.Open(ctx, read.Format, read.Paths, nil, read.Options, s.Conf.Settings())
	if err != nil {
		return nil, err
	}
	if providerOf(table.Format()) != nil || providerOf(read.Format) != nil { // whose log has the schema of the day
		return read, nil
	}
	inferred := *read
	if inferred.Schema = table.Schema(); read.Format == "" {
		inferred.Options = changed(read.Options, files.Settled(table), nil)
	}
	return &inferred, nil
}

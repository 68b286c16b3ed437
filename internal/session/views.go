package session

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// views holds definitions by viewKey.
type views map[string]ast.Relation

func (v views) names() []string { return slices.Sorted(maps.Keys(v)) }

func viewKey(name string, settings *conf.Settings) string {
	if settings.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// CreateView defines a temporary view as SQL does: the views that it names are
// looked up again by every query.
func (s *Session) CreateView(ctx context.Context, name string, definition ast.Relation, replace bool) error {
	if read, ok := definition.(*ast.Read); ok {
		var err error
		if definition, err = s.InferSchema(ctx, read); err != nil {
			return err
		}
	}
	query, used, err := s.analyzeView(ctx, definition)
	if err != nil {
		return err
	}
	key := viewKey(name, query.settings)
	if replace && slices.ContainsFunc(used, func(view ast.CommonTable) bool { return view.Name == key }) {
		return sqlerr.RecursiveView.New("The view `%s` would be defined in terms of itself.", name)
	}
	seen := map[string]bool{}
	for _, field := range query.Schema() {
		column := viewKey(field.Name, query.settings)
		if seen[column] {
			return sqlerr.ColumnAlreadyExists.New("The view `%s` would have two columns named `%s`. Rename one of them.", name, field.Name)
		}
		seen[column] = true
	}
	return s.storeView(key, definition, replace)
}

// CreateFrameView defines a temporary view as a DataFrame does: the views that
// it names keep the meaning they have now, so it may replace one of them.
func (s *Session) CreateFrameView(ctx context.Context, name string, definition ast.Relation, replace bool) error {
	query, used, err := s.analyzeView(ctx, definition)
	if err != nil {
		return err
	}
	if len(used) > 0 {
		definition = &ast.With{Tables: used, Body: definition}
	}
	return s.storeView(viewKey(name, query.settings), definition, replace)
}

// analyzeView also returns the views that the definition uses, each after those it uses itself.
func (s *Session) analyzeView(ctx context.Context, definition ast.Relation) (*Query, []ast.CommonTable, error) {
	var used []ast.CommonTable
	env := s.environment(Parameters{})
	lookup := env.View
	env.View = func(name string) ast.Relation {
		view, key := lookup(name), viewKey(name, env.Settings)
		if view != nil {
			used = slices.DeleteFunc(used, func(earlier ast.CommonTable) bool { return earlier.Name == key })
			used = append(used, ast.CommonTable{Name: key, Query: view})
		}
		return view
	}
	query, err := s.analyze(ctx, definition, env)
	slices.Reverse(used)
	return query, used, err
}

func (s *Session) storeView(key string, definition ast.Relation, replace bool) error {
	return s.changeViews(func(views views) error {
		if views[key] != nil && !replace {
			return sqlerr.ViewAlreadyExists.New("The temporary view `%s` exists already. Replace it, drop it or choose another name.", key)
		}
		views[key] = definition
		return nil
	})
}

// HasView reports whether a temporary view exists.
func (s *Session) HasView(name string) bool {
	return s.currentViews()[viewKey(name, s.Conf.Settings())] != nil
}

// DropView removes a temporary view, and reports whether there was one.
func (s *Session) DropView(name string) bool {
	key := viewKey(name, s.Conf.Settings())
	return s.changeViews(func(views views) error {
		if views[key] == nil {
			return sqlerr.TableOrViewNotFound
		}
		delete(views, key)
		return nil
	}) == nil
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
	inferred := *read
	inferred.Schema = table.Schema()
	return &inferred, nil
}

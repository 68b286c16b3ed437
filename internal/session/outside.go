package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Catalogs other than Carbide's own, which hold Iceberg tables.

// outsider is a name in such a catalog.
type outsider struct {
	iceberg.Catalog
	catalog string
	// name is below the catalog, and may be empty.
	name []string
}

// currentOutside returns the catalog and namespace that names are in, or nil if that is Carbide's own.
func (r *resolver) currentOutside() []string {
	if name := r.settings.Outside[conf.DefaultCatalogKey]; r.outside == nil && name != "" && name != catalog.Name {
		return r.entering(name)
	} else if len(r.outside) > 0 {
		return r.outside
	}
	return nil
}

// entering returns a catalog's name and its default namespace.
func (r *resolver) entering(name string) []string {
	if namespace := r.settings.Outside[conf.CatalogPrefix+name+".default-namespace"]; namespace != "" {
		return append([]string{name}, strings.Split(namespace, ".")...)
	}
	return []string{name}
}

// namespace returns nil if a name, which may be empty for the current one, is in Carbide's own catalog.
func (r *resolver) namespace(name []string) *outsider {
	current := r.currentOutside()
	switch {
	case len(name) > 0 && slices.Contains(iceberg.CatalogNames(r.settings), name[0]):
	case current == nil, len(withoutCatalog(name)) < len(name), len(name) > 0 && r.key(name[0]) == globalDatabase:
		return nil
	case len(name) == 0:
		name = current
	default:
		name = append(current[:1:1], name...)
	}
	return &outsider{must(iceberg.OpenCatalog(name[0], r.settings)), name[0], name[1:]}
}

// namesFiles reports whether a name is like parquet.`/path`.
func namesFiles(name []string) bool { return len(name) == 2 && strings.Contains(name[1], "/") }

// outsideTable returns a table of another catalog, which need not exist, or nil if the name is not in one.
func (r *resolver) outsideTable(name []string) *object {
	last := len(name) - 1
	if namesFiles(name) {
		return nil
	}
	in := r.namespace(name[:last])
	if in == nil {
		return nil
	}
	database := strings.Join(append([]string{in.catalog}, in.name...), ".")
	in.name = append(slices.Clip(in.name), name[last])
	return &object{outside: in, Table: &catalog.Table{Database: database, Name: name[last], Kind: catalog.External, Format: iceberg.Format}}
}

// findOutside completes a table of another catalog, or returns nil. Its name may go on to a part of a table.
func (r *resolver) findOutside(ctx context.Context, o *object) *object {
	for range 2 {
		if o.loaded = must(iceberg.Load(ctx, must(o.outside.Table(o.outside.name)), r.settings)); o.loaded != nil {
			o.Location = catalog.Path(o.loaded.Locations()[0])
			return o
		}
		last := len(o.outside.name) - 1
		if last == 0 || !iceberg.IsPart(o.outside.name[last]) || o.part != "" {
			break
		}
		o.outside.name, o.part = o.outside.name[:last], o.outside.name[last]
	}
	return nil
}

func (o *outsider) String() string { return quote(append([]string{o.catalog}, o.name...)...) }

func (c *command) requireNamespace(in *outsider) {
	if len(in.name) > 0 && !must(in.HasNamespace(c.ctx, in.name)) {
		fail(sqlerr.DatabaseNotFound, "No namespace is named %s.", in)
	}
}

// useOutside reports false, and leaves any other catalog, if the name is in Carbide's own.
func (c *command) useOutside(statement *ast.Use) bool {
	in, entered := c.namespace(statement.Name), []string{}
	switch {
	case in == nil:
	case len(in.name) == 0:
		entered = c.entering(in.catalog)
	case statement.Catalog:
		fail(sqlerr.CatalogNotFound, "No catalog is named %s.", quote(statement.Name...))
	default:
		c.requireNamespace(in)
		entered = append([]string{in.catalog}, in.name...)
	}
	if in != nil || c.currentOutside() != nil {
		c.session.own.change(func(s *scope) { s.outside = entered })
	}
	return in != nil
}

func (c *command) createNamespace(in *outsider, statement *ast.CreateDatabase) {
	if exists := len(in.name) == 0 || must(in.HasNamespace(c.ctx, in.name)); exists && !statement.IfNotExists {
		fail(sqlerr.DatabaseAlreadyExists, "The namespace %s exists already. Add IF NOT EXISTS, or choose another name.", in)
	} else if !exists {
		properties := changed(statement.Properties, map[string]string{"comment": statement.Comment, "location": statement.Location}, nil)
		maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
		checkOutside(in.CreateNamespace(c.ctx, in.name, properties))
	}
}

func checkOutside(err error) {
	if _, classified := errors.AsType[*sqlerr.Error](err); classified {
		check(err)
	}
	checkFiles(err)
}

func (c *command) dropNamespace(in *outsider, statement *ast.Drop) {
	if len(in.name) == 0 {
		fail(sqlerr.DatabaseNotFound, "%s is a catalog, and not a namespace.", in)
	} else if statement.IfExists && !must(in.HasNamespace(c.ctx, in.name)) {
		return
	}
	c.requireNamespace(in)
	tables := must(in.Tables(c.ctx, in.name))
	if len(tables) > 0 && !statement.Cascade {
		fail(sqlerr.DatabaseNotEmpty, "The namespace %s is not empty. Add CASCADE to drop its tables.", in)
	}
	for _, table := range tables {
		checkOutside(must(in.Table(append(slices.Clip(in.name), table))).Drop(c.ctx, false))
	}
	checkOutside(in.DropNamespace(c.ctx, in.name))
}

func (c *command) renameOutside(table *object, to []string) {
	in := table.outside
	if len(to) == 1 {
		to = append(slices.Clone(in.name[:len(in.name)-1]), to...)
	} else if to[0] == in.catalog {
		to = to[1:]
	}
	check(in.Rename(c.ctx, in.name, to))
}

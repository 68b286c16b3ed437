package session

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// TableInfo describes a table or view.
type TableInfo struct {
	catalog.Table
	Temporary bool
}

// HasTable reports whether a name is that of a table or view.
func (s *Session) HasTable(ctx context.Context, name []string) (bool, error) {
	return s.perform(ctx, Parameters{}, func(c *command) bool { return c.find(c.ctx, name) != nil })
}

// Table describes a table or view, with the columns that it has now.
func (s *Session) Table(ctx context.Context, name []string) (TableInfo, error) {
	return s.perform(ctx, Parameters{}, func(c *command) TableInfo {
		o := c.resolve(name)
		info := TableInfo{*o.Table, o.lifetime != ast.Permanent}
		info.Columns = c.presentColumns(o)
		return info
	})
}

// Tables describes the tables and views that SHOW TABLES lists.
func (s *Session) Tables(ctx context.Context, database []string, pattern *string) ([]TableInfo, error) {
	return s.perform(ctx, Parameters{}, func(c *command) (all []TableInfo) {
		for _, o := range c.objectsIn(database, pattern) {
			all = append(all, TableInfo{*o.Table, o.lifetime != ast.Permanent})
		}
		return all
	})
}

// Function describes a function, or returns nil. Of a built-in one it has only the name, and its manual as the comment.
func (s *Session) Function(ctx context.Context, name []string) (*catalog.Function, error) {
	return s.perform(ctx, Parameters{}, func(c *command) *catalog.Function {
		if builtIn := function.Lookup(name[0]); builtIn != nil && len(name) == 1 {
			return &catalog.Function{Name: strings.ToLower(name[0]), Comment: &builtIn.Doc}
		}
		if own := strings.ToLower(name[0]); len(name) == 1 && (c.python[own] != nil || c.pythonTables[own] != nil) {
			return &catalog.Function{Name: own}
		}
		return c.findFunction(name)
	})
}

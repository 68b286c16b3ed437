// Package analyzer resolves the names and types of a query.
package analyzer

import (
	"context"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// Environment is all that a query can refer to.
type Environment struct {
	Settings *conf.Settings
	Catalog  source.Catalog
	// View returns the temporary view of a name as the query spelled it, or
	// nil. A table that is open already is an ast.Source.
	View func(name string) ast.Relation
	// ViewNames, which may be nil, lists the views for suggestions in errors.
	ViewNames func() []string
	// Named and Positional are the values of :name and ? parameters.
	Named      map[string]ast.Expr
	Positional []ast.Expr
}

// Analyze resolves a query. The plan's output columns have the query's column names.
func Analyze(ctx context.Context, query ast.Relation, env *Environment) (logical.Plan, error) {
	panic("unwritten")
}

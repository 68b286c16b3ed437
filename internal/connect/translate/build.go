package translate

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// The functions in this file are shorthand for writing plans.

func constant(value vector.Value, t types.Type) ast.Expr { return &ast.Literal{Value: value, Type: t} }

func stringConstant(s string) ast.Expr { return constant(s, types.String) }

func column(name string) ast.Expr { return &ast.Name{Parts: []string{name}} }

func named(value ast.Expr, name string) ast.Expr {
	return &ast.Alias{Value: withoutAlias(value), Names: []string{name}}
}

func withoutAlias(e ast.Expr) ast.Expr {
	if alias, ok := e.(*ast.Alias); ok {
		return alias.Value
	}
	return e
}

func apply(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Name: name, Args: args} }

func castTo(value ast.Expr, t types.Type) ast.Expr { return &ast.Cast{Value: value, Type: t} }

func ascending(value ast.Expr) ast.SortKey { return ast.SortKey{Value: value, NullsFirst: true} }

func project(input ast.Relation, items ...ast.Expr) ast.Relation {
	return &ast.Project{Input: input, Items: items}
}

// byPlace renames a relation's columns, whose names may repeat, and returns a reference to each.
func byPlace(input ast.Relation, columns int) (ast.Relation, []ast.Expr) {
	names := make([]string, columns)
	for i := range names {
		names[i] = "_" + strconv.Itoa(i)
	}
	return &ast.Aliased{Input: input, Columns: names}, each(names, column)
}

// nullable changes nothing but the schema, where Spark's says so.
func nullable(value ast.Expr) ast.Expr {
	return &ast.Case{When: []ast.Expr{constant(true, types.Boolean)}, Then: []ast.Expr{value}}
}

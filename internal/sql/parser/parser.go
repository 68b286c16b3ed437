// Package parser turns Spark SQL text into unresolved plans.
package parser

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// Parse parses one statement, which may end in semicolons.
func Parse(sql string) (ast.Statement, error) { panic("unwritten") }

// Split cuts a script at the semicolons between its statements, and leaves out
// those that hold nothing but comments.
func Split(script string) []string { panic("unwritten") }

// ParseExpression parses an expression that may have an alias.
func ParseExpression(sql string) (ast.Expr, error) { panic("unwritten") }

// ParseName parses a name of one or more parts, such as a.`b c`.
func ParseName(sql string) ([]string, error) { panic("unwritten") }

// ParseType parses a data type, such as ARRAY<INT>.
func ParseType(sql string) (types.Type, error) { panic("unwritten") }

// ParseSchema parses columns, written as "a INT, b STRING" or as a STRUCT type.
func ParseSchema(sql string) ([]types.Field, error) { panic("unwritten") }

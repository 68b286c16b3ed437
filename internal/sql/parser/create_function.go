package parser

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) createFunction(function *ast.CreateFunction) ast.Statement {
	node := p.node()
	function.IfNotExists, function.Name = p.accept("IF", "NOT", "EXISTS"), p.qualifiedName()
	switch {
	case function.IfNotExists && function.Replace:
		failAt(node.Position, sqlerr.FunctionReplaceIfNotExists, "A function cannot have both OR REPLACE and IF NOT EXISTS.")
	case function.IfNotExists && function.Temporary:
		failAt(node.Position, sqlerr.TemporaryFunctionIfNotExists, "A temporary function cannot have IF NOT EXISTS.")
	case len(function.Name) > 1 && function.Temporary:
		failAt(node.Position, sqlerr.QualifiedTemporaryFunction, "A temporary function belongs to no database.")
	case p.at("AS"):
		p.refuse("A function that is a JVM class")
	}
	function.Parameters = enclosedOrEmpty(p, p.functionParameter)
	if function.Table = p.accept("RETURNS", "TABLE"); function.Table && p.at("(") {
		function.Returns = new(types.Struct(enclosed(p, p.field)...))
	} else if !function.Table && p.accept("RETURNS") {
		function.Returns = new(p.dataType())
	}
	p.clauses(func() string { return p.functionClause(function) })
	p.expect("RETURN")
	first := p.next
	p.functionBody()
	function.Body = p.since(first)
	return function
}

func (p *parser) functionParameter() ast.ColumnDefinition {
	var constraints []ast.Constraint
	node, parameter := p.node(), p.columnDefinition(p.identifier(), &constraints)
	switch {
	case parameter.Generated != nil || parameter.Identity != nil:
		failAt(node.Position, sqlerr.GeneratedParameter, "A parameter cannot be GENERATED.")
	case constraints != nil:
		failAt(node.Position, sqlerr.ConstrainedParameter, "A parameter cannot have a constraint.")
	}
	return parameter
}

func (p *parser) functionClause(function *ast.CreateFunction) string {
	switch {
	case p.accept("COMMENT"):
		function.Comment = new(p.stringLiteral())
		return "COMMENT"
	case p.accept("LANGUAGE", "SQL"):
		return "LANGUAGE"
	case p.at("DETERMINISTIC"), p.at("NOT", "DETERMINISTIC"):
		function.Deterministic = new(!p.accept("NOT"))
		p.advance()
		return "DETERMINISTIC"
	case p.accept("CONTAINS", "SQL"):
		function.ContainsSQL = new(true)
		return "SQL DATA ACCESS"
	case p.accept("READS", "SQL", "DATA"):
		function.ContainsSQL = new(false)
		return "SQL DATA ACCESS"
	case p.accept("CALLED", "ON", "NULL", "INPUT"):
		return "NULL CALL"
	case p.at("LANGUAGE"), p.at("NO", "SQL"), p.at("MODIFIES"), p.at("SPECIFIC"), p.at("RETURNS", "NULL"), p.at("SQL", "SECURITY"):
		p.fail(sqlerr.NotAllowed, "A SQL function cannot have %s %s.", p.peek().key, p.ahead(1).key)
	}
	return ""
}

// functionBody parses an expression, or a query, which it returns as a subquery.
func (p *parser) functionBody() ast.Expr {
	node := p.node()
	if p.startsQuery(p.next) {
		return &ast.Subquery{Node: node, Kind: ast.ScalarSubquery, Query: p.query()}
	}
	return p.expression()
}

// ParseFunctionBody parses what follows RETURN. A query becomes a scalar subquery.
func (o Options) ParseFunctionBody(sql string) (ast.Expr, error) {
	return parseWith(o, sql, (*parser).functionBody)
}

package parser

import (
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) declare() ast.Statement {
	declare := &ast.DeclareVariables{Replace: p.accept("OR", "REPLACE")}
	if p.ahead(1).key != "DEFAULT" && (p.at("VARIABLE") || p.at("VAR")) && !p.atOnlyType(1) {
		p.acceptBefore("VARIABLE", "VAR")
	}
	declare.Names = list(p, p.qualifiedName)
	if p.peek().isIdentifier() && !p.at("DEFAULT") {
		if p.ahead(1).key == "EXISTS" {
			p.expected("a type")
		}
		declare.Type = new(p.declaredType())
	}
	if p.acceptAny("DEFAULT", "=") != "" {
		declare.Default = p.written()
	}
	if declare.Type == nil && declare.Default == nil {
		p.fail(sqlerr.VariableNeedsType, "A variable needs a type or a default value.")
	}
	return declare
}

// atOnlyType reports whether the statement ends with a type's name, so many tokens ahead.
func (p *parser) atOnlyType(ahead int) bool {
	_, named := plainTypes[p.ahead(ahead).key]
	return named && (p.ahead(ahead+1).kind == endToken || p.ahead(ahead+1).key == ";")
}

func (p *parser) setVariables() ast.Statement {
	node := p.node()
	if p.at("(") {
		set := &ast.SetVariables{Names: enclosed(p, p.qualifiedName)}
		p.expect("=")
		set.Query = p.subquery()
		return set
	}
	set := &ast.SetVariables{}
	values := list(p, func() ast.Expr {
		set.Names = append(set.Names, p.qualifiedName())
		p.expect("=")
		return p.expression()
	})
	set.Query = &ast.Project{Node: node, Input: &ast.OneRow{Node: node}, Items: values}
	return set
}

func (p *parser) executeImmediate() ast.Statement {
	p.expect("IMMEDIATE")
	execute := &ast.ExecuteImmediate{SQL: p.expression()}
	if p.accept("INTO") {
		execute.Into = list(p, p.qualifiedName)
	}
	if !p.accept("USING") {
		return execute
	}
	if following := p.pastParentheses(); p.at("(") && !p.atSubquery() && (following.kind == endToken || following.key == ";") {
		execute.Using = enclosed(p, p.namedExpression)
	} else {
		execute.Using = list(p, p.namedExpression)
	}
	return execute
}

// Markers reports which kinds of parameter marker a statement has.
func Markers(sql string) (named, positional bool) {
	var before, last token
	for l, t := newLexer(sql), (token{kind: wordToken}); t.kind != endToken; before, last = last, t {
		t = l.next()
		positional = positional || t.key == "?"
		// A colon that touches a name or a bracket before it takes a part of that value.
		takesPart := before.end == last.start && (before.isIdentifier() || before.key == ")" || before.key == "]")
		named = named || t.kind == wordToken && last.key == ":" && last.end == t.start && !takesPart
	}
	return named, positional
}

package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/keywords"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (t *token) isIdentifier() bool { return t.kind == wordToken || t.kind == quotedToken }

// isReserved reports whether the settings forbid a word as a name.
func (p *parser) isReserved(t *token) bool {
	return p.options.ReservedKeywords && keywords.Reserved(t.key)
}

func (p *parser) identifier() string {
	if !p.peek().isIdentifier() {
		p.expected("a name")
	}
	if p.isReserved(p.peek()) {
		p.fail(sqlerr.Syntax, "%s is a reserved word. Put it in backquotes to use it as a name.", p.peek().key)
	}
	if node := p.node(); p.atIdentifierClause() {
		parts := p.identifierClause(false)
		if len(parts) != 1 {
			failAt(node.Position, sqlerr.TooManyNameParts, "This name has one part, unlike %s.", strings.Join(parts, "."))
		}
		return parts[0]
	}
	t := p.advance()
	text := p.source(t)
	if t.kind == quotedToken {
		quote := text[:1]
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
		failAt(t.position, sqlerr.InvalidIdentifier, "The name %s has letters outside ASCII, so it needs backquotes.", text)
	}
	return text
}

// newName parses a name that is being defined, which no minus sign can follow.
func (p *parser) newName() string {
	name := p.identifier()
	p.rejectHyphen()
	return name
}

func (p *parser) rejectHyphen() {
	if p.at("-") && p.ahead(1).isIdentifier() {
		p.fail(sqlerr.InvalidIdentifier, "A name with a hyphen in it needs backquotes.")
	}
}

func (p *parser) qualifiedName() []string {
	var parts []string
	for {
		if p.atIdentifierClause() {
			parts = append(parts, p.identifierClause(parts == nil)...)
		} else {
			parts = append(parts, p.identifier())
		}
		if !p.at(".") || !p.ahead(1).isIdentifier() {
			return parts
		}
		p.advance()
	}
}

func (p *parser) atIdentifierClause() bool { return p.at("IDENTIFIER", "(") }

// identifierClause parses IDENTIFIER('a.b'). Where it stands for a whole name,
// the string may be computed from constants, variables and parameters.
func (p *parser) identifierClause(whole bool) []string {
	p.expect("IDENTIFIER", "(")
	node := p.node()
	var text string
	if whole {
		text = p.constantString(p.expression())
	} else {
		text = p.stringLiteral()
	}
	p.expect(")")
	if strings.TrimSpace(text) == "" {
		failAt(node.Position, sqlerr.EmptyStatement, "The name in IDENTIFIER is empty.")
	}
	parts, err := parseWith(Options{Syntax: p.options.Syntax}, text, (*parser).plainName)
	if err != nil {
		failAt(node.Position, sqlerr.Syntax, "'%.200s' is not a name.", text)
	}
	return parts
}

// plainName is qualifiedName without IDENTIFIER, so that a name's text is never run.
func (p *parser) plainName() []string {
	var parts []string
	for more := true; more; more = p.accept(".") {
		if p.atIdentifierClause() {
			p.expected("a name")
		}
		parts = append(parts, p.identifier())
	}
	return parts
}

func (p *parser) constantString(e ast.Expr) string {
	literal, ok := e.(*ast.Literal)
	if !ok {
		if p.options.Constant == nil {
			failAt(e.Pos(), sqlerr.NameNotConstant, "IDENTIFIER takes a string literal here.")
		}
		var err error
		if literal, err = p.options.Constant(e); err != nil {
			panic(failure{err})
		}
	}
	switch {
	case literal == nil:
		failAt(e.Pos(), sqlerr.NameNotConstant, "IDENTIFIER takes a constant.")
	case literal.Type.Kind != types.StringKind:
		failAt(e.Pos(), sqlerr.NameNotAString, "IDENTIFIER takes a string, not %s.", literal.Type.SQL())
	case literal.Value == nil:
		failAt(e.Pos(), sqlerr.NameIsNull, "IDENTIFIER cannot be given NULL.")
	}
	return literal.Value.(string)
}

// reservedFunctions are the reserved words that may start an expression all the same.
var reservedFunctions = keySet("LEFT RIGHT FILTER CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER USER SESSION_USER")

// reference parses a column, a * with a qualifier, or a call.
func (p *parser) reference() ast.Expr {
	node := p.node()
	var parts []string
	switch {
	case p.atIdentifierClause(): // what follows a dot is then a field, never a column
		parts = p.identifierClause(true)
	case p.options.ReservedKeywords && reservedFunctions[p.peek().key]:
		parts = []string{p.source(p.advance())}
	default:
		parts = p.qualifiedName()
	}
	last := len(parts) - 1
	switch {
	case p.accept(".", "*"):
		return p.star(node, parts)
	case p.at("(") && len(parts) > 3:
		failAt(node.Position, sqlerr.TooManyNameParts, "The name of a function has at most three parts.")
	case p.at("("):
		return p.functionCall(node, strings.Join(parts, "."))
	case p.options.RegexColumnNames && p.namedExpressions > 0 && p.token(p.next-1).kind == quotedToken && wordSize(parts[last]) < len(parts[last]):
		return &ast.Star{Node: node, Qualifier: append([]string(nil), parts[:last]...), Pattern: parts[last]}
	}
	return &ast.Name{Node: node, Parts: parts}
}

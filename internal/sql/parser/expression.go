package parser

import (
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func call(node ast.Node, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Node: node, Name: name, Args: args}
}

// clauseWords end a select item or a table, where any other word is its alias.
var clauseWords = keySet(`FROM WHERE GROUP HAVING QUALIFY WINDOW ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET
	UNION EXCEPT MINUS INTERSECT LATERAL FOR PIVOT UNPIVOT TABLESAMPLE SELECT`)

// aliasEnds are what can follow an alias but not the first word of a clause.
var aliasEnds = keySet(", ) FROM")

// atClause reports whether the next word starts a clause. One that needs a second word is an alias without it.
func (p *parser) atClause() bool {
	switch key, following := p.peek().key, p.ahead(1).key; key {
	case "GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE":
		return following == "BY"
	case "PIVOT", "TABLESAMPLE":
		return following == "("
	case "UNPIVOT":
		return following == "(" || p.ahead(2).key == "NULLS"
	case "INSERT":
		return following == "INTO" || following == "OVERWRITE"
	case "WINDOW":
		return p.ahead(2).key == "AS" || following == "IDENTIFIER"
	default:
		return clauseWords[key]
	}
}

// atAlias reports whether the next token is an alias that has no AS.
func (p *parser) atAlias() bool {
	t := p.peek()
	return t.isIdentifier() && (t.key == "AS" || !p.isReserved(t)) && (!p.atClause() || aliasEnds[p.ahead(1).key] && !setOperatorWords[t.key])
}

func (p *parser) namedExpression() ast.Expr {
	node := p.node()
	p.namedExpressions++
	value := p.expression()
	p.namedExpressions--
	switch {
	case p.accept("AS") && p.at("("), p.at("("):
		return &ast.Alias{Node: node, Value: value, Names: enclosed(p, p.identifier)}
	case p.token(p.next-1).key == "AS", p.atAlias():
		return &ast.Alias{Node: node, Value: value, Names: []string{p.newName()}}
	default:
		return value
	}
}

func (p *parser) expression() ast.Expr {
	return p.junction("OR", func() ast.Expr { return p.junction("AND", p.negation) })
}

func (p *parser) junction(keyword string, term func() ast.Expr) ast.Expr {
	node := p.node()
	first := term()
	if !p.at(keyword) {
		return first
	}
	result := call(node, strings.ToLower(keyword), first)
	for p.accept(keyword) {
		result.Args = append(result.Args, term())
	}
	return result
}

func (p *parser) negation() ast.Expr {
	node := p.node()
	if p.acceptAny("NOT", "!") != "" {
		defer p.restore(p.descend())
		return call(node, "not", p.negation())
	}
	value := p.value()
	if p.accept("IS") {
		return p.isPredicate(node, value)
	}
	negated := predicateWords[p.ahead(1).key] && p.acceptNot()
	if !predicateWords[p.peek().key] {
		return value
	}
	return negateIf(negated, p.predicate(node, value))
}

// acceptNot passes the NOT inside a predicate.
func (p *parser) acceptNot() bool {
	if p.at("!") && !p.options.BangIsNot {
		p.fail(sqlerr.BangForNot, "Write NOT here; ! stands for it only in front of a whole condition.")
	}
	return p.acceptAny("NOT", "!") != ""
}

var predicateWords = keySet("BETWEEN IN LIKE ILIKE RLIKE REGEXP")

func negateIf(negated bool, e ast.Expr) ast.Expr {
	if negated {
		return call(ast.Node{Position: e.Pos()}, "not", e)
	}
	return e
}

func (p *parser) isPredicate(node ast.Node, value ast.Expr) ast.Expr {
	negated := p.acceptNot()
	switch word := p.acceptAny("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT"); word {
	case "UNKNOWN":
		return negateIf(negated, call(node, "is unknown", value))
	case "NULL":
		if negated {
			return call(node, "isnotnull", value)
		}
		return call(node, "isnull", value)
	case "TRUE", "FALSE":
		return negateIf(negated, call(node, "<=>", value, &ast.Literal{Node: node, Value: word == "TRUE", Type: types.Boolean}))
	case "DISTINCT":
		p.expect("FROM")
		return negateIf(!negated, call(node, "<=>", value, p.value()))
	default:
		p.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
		return nil
	}
}

func (p *parser) predicate(node ast.Node, value ast.Expr) ast.Expr {
	switch word := p.advance().key; word {
	case "BETWEEN":
		low := p.value()
		p.expect("AND")
		return call(node, "between", value, low, p.value())
	case "IN":
		// In a second pair of parentheses, a query is a list of one value.
		if !p.atSubquery() || p.ahead(1).key == "(" && p.ahead(1).partner+1 == p.peek().partner {
			return call(node, "in", append([]ast.Expr{value}, enclosed(p, p.expression)...)...)
		}
		return p.subqueryExpression(node, ast.InSubquery, fieldsOf(value))
	case "RLIKE", "REGEXP":
		return call(node, "rlike", value, p.value())
	default:
		return p.like(node, strings.ToLower(word), value)
	}
}

func (p *parser) like(node ast.Node, name string, value ast.Expr) ast.Expr {
	if p.at("ANY", "(") || p.at("SOME", "(") || p.at("ALL", "(") {
		if p.ahead(2).key == ")" {
			p.fail(sqlerr.InvalidClause, "LIKE %s needs at least one pattern.", p.peek().key)
		}
		negated := p.token(p.next-2).key == "NOT" || p.token(p.next-2).key == "!"
		// The caller negates the whole, and NOT LIKE ALL is the negation of LIKE ANY.
		result := call(node, "or")
		if (p.advance().key == "ALL") != negated {
			result.Name = "and"
		}
		for _, pattern := range enclosed(p, p.expression) {
			result.Args = append(result.Args, call(node, name, value, pattern))
		}
		return result
	}
	result := call(node, name, value, p.value())
	if p.at("ESCAPE") && p.ahead(1).kind == stringToken {
		p.advance()
		escape := p.stringLiteral()
		if utf8.RuneCountInString(escape) != 1 {
			failAt(node.Position, sqlerr.InvalidEscape, "ESCAPE takes one character, not '%s'.", escape)
		}
		result.Args = append(result.Args, stringAt(node, escape))
	}
	return result
}

type operator struct {
	name       string
	precedence int
}

var operators = map[string]operator{
	"=": {"=", 1}, "==": {"=", 1}, "<=>": {"<=>", 1}, "<>": {"!=", 1}, "!=": {"!=", 1},
	"<": {"<", 1}, "<=": {"<=", 1}, "!>": {"<=", 1}, ">": {">", 1}, ">=": {">=", 1}, "!<": {">=", 1},
	"|": {"|", 2}, "^": {"^", 3}, "&": {"&", 4},
	"<<": {"<<", 5}, ">>": {">>", 5}, ">>>": {">>>", 5},
	"+": {"+", 6}, "-": {"-", 6}, "||": {"||", 6},
	"*": {"*", 7}, "/": {"/", 7}, "%": {"%", 7}, "DIV": {"div", 7},
}

// value parses an expression without AND, OR, NOT or a predicate at its top.
func (p *parser) value() ast.Expr { return p.binary(1) }

// nextOperator returns the binary operator that comes next, and its number of tokens.
func (p *parser) nextOperator() (operator, int) {
	key, size := p.peek().key, 1
	for size < 3 && strings.HasPrefix(key, ">") && p.ahead(size).key == ">" && p.ahead(size).start == p.ahead(size-1).end {
		key += ">"
		size++
	}
	return operators[key], size
}

func (p *parser) binary(lowest int) ast.Expr {
	defer p.restore(p.descend())
	node := p.node()
	left := p.unary()
	var last *ast.Call
	for {
		op, size := p.nextOperator()
		if op.precedence < lowest {
			return left
		}
		p.next += size
		right := p.binary(op.precedence + 1)
		if op.name == "||" && last != nil && last.Name == op.name {
			last.Args = append(last.Args, right)
			continue
		}
		p.descend()
		last = call(node, op.name, left, right)
		left = last
	}
}

var prefixOperators = map[string]string{"-": "unary -", "+": "positive", "~": "~"}

func (p *parser) unary() ast.Expr {
	defer p.restore(p.depth)
	node := p.node()
	if name, ok := prefixOperators[p.peek().key]; ok && (name != "unary -" || p.ahead(1).kind != numberToken) {
		p.advance()
		p.descend()
		return call(node, name, p.unary())
	}
	for e := p.primary(); ; p.descend() {
		switch {
		case p.accept("["):
			e = &ast.Extract{Node: node, Value: e, Key: p.value()}
			p.expect("]")
		case p.accept("."):
			e = &ast.Extract{Node: node, Value: e, Key: stringAt(p.node(), p.identifier()), Dotted: true}
		case p.accept("::"):
			e = &ast.Cast{Node: node, Value: e, Type: p.dataType()}
		case p.at("COLLATE") && p.ahead(1).isIdentifier():
			p.refuse("COLLATE")
		case p.atVariantPath():
			e = p.variantPath(node, e)
		default:
			return e
		}
	}
}

func (p *parser) primary() ast.Expr {
	node := p.node()
	switch t := p.peek(); {
	case t.kind == numberToken, t.key == "-":
		return p.number()
	case t.kind == stringToken:
		return stringAt(node, p.stringLiteral())
	case t.isIdentifier():
		return p.word()
	case t.key == "(":
		return p.parenthesized()
	case p.accept("*"):
		return p.star(node, nil)
	case p.accept("?"):
		return &ast.Parameter{Node: node, Index: t.parameter}
	case p.at(":") && p.ahead(2).key != "(" && p.accept(":"):
		return &ast.Parameter{Node: node, Name: p.identifier()}
	default:
		p.expected("an expression")
		return nil
	}
}

func (p *parser) parenthesized() ast.Expr {
	node := p.node()
	if p.pastParentheses().key == "->" {
		return p.lambda(node, enclosed(p, p.identifier))
	}
	if p.atSubquery() {
		return p.subqueryExpression(node, ast.ScalarSubquery, nil)
	}
	fields := enclosed(p, p.namedExpression)
	if len(fields) > 1 {
		return &ast.Row{Node: node, Fields: fields}
	}
	if _, ok := fields[0].(*ast.Alias); ok {
		failAt(p.token(p.next-2).position, sqlerr.Syntax, "An expression in parentheses cannot have an alias.")
	}
	return fields[0]
}

func (p *parser) lambda(node ast.Node, parameters []string) ast.Expr {
	p.expect("->")
	return &ast.Lambda{Node: node, Parameters: parameters, Body: p.expression()}
}

func (p *parser) star(node ast.Node, qualifier []string) ast.Expr {
	star := &ast.Star{Node: node, Qualifier: qualifier}
	if p.at("EXCEPT", "(") && !p.startsQuery(p.next+2) {
		p.advance()
		star.Except = enclosed(p, func() *ast.Name { return &ast.Name{Node: p.node(), Parts: p.qualifiedName()} })
	}
	return star
}

// word parses an expression that starts with a name or a keyword.
func (p *parser) word() ast.Expr {
	node := p.node()
	key, following := p.peek().key, p.ahead(1)
	switch {
	case p.accept("NULL"):
		return &ast.Literal{Node: node, Type: types.Null}
	case p.acceptAny("TRUE", "FALSE") != "":
		return &ast.Literal{Node: node, Value: key == "TRUE", Type: types.Boolean}
	case key == "CASE" && following.kind != endToken && !aliasEnds[following.key] && following.key != ".":
		return p.caseExpression()
	case key == "INTERVAL" && (following.kind == stringToken || p.atQuantity(1)):
		return p.interval()
	case key != "" && following.kind == stringToken:
		return p.typedLiteral()
	case following.key == "->":
		return p.lambda(node, []string{p.identifier()})
	case following.key == "(":
		if special := p.specialCall(); special != nil {
			return special
		}
	case key == "FROM" && following.isIdentifier() && following.key != "FROM" && following.key != "AS":
		p.expected("an expression") // most likely a comma too many, and not a column named from
	}
	return p.reference()
}

func (p *parser) caseExpression() ast.Expr {
	result := &ast.Case{Node: p.node()}
	p.expect("CASE")
	if !p.at("WHEN") {
		result.Operand = p.expression()
	}
	for more := true; more; more = p.at("WHEN") {
		p.expect("WHEN")
		result.When = append(result.When, p.expression())
		p.expect("THEN")
		result.Then = append(result.Then, p.expression())
	}
	if p.accept("ELSE") {
		result.Else = p.expression()
	}
	p.expect("END")
	return result
}

// Package parser turns Spark SQL text into unresolved plans.
//
// It is recursive descent, with precedence climbing for expressions. It never
// backtracks: where Spark's grammar is ambiguous it looks ahead, past whole
// parentheses if need be. As in Spark, almost no keyword is reserved.
package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// MaxDepth is the deepest that a statement may nest. Each link in a chain of
// operators or joins counts as a level, except in AND, OR, || and one set operator.
const MaxDepth = 2000

// Parse parses one statement, which may end in semicolons.
func Parse(sql string) (ast.Statement, error) {
	return parse(sql, func(p *parser) ast.Statement {
		if p.peek().kind == endToken {
			p.fail(sqlerr.EmptyStatement, "The statement is empty.")
		}
		statement := p.statement()
		for p.at(";") {
			p.advance()
		}
		return statement
	})
}

// Split cuts a script at the semicolons between its statements, and leaves out
// those that hold nothing but comments.
func Split(script string) []string {
	var statements []string
	start, end := -1, 0
	for l := newLexer(script); ; {
		t := l.next()
		if t.kind != endToken && t.key != ";" {
			if start < 0 {
				start = t.start
			}
			end = t.end
			continue
		}
		if start >= 0 {
			statements = append(statements, script[start:end])
		}
		if t.kind == endToken {
			return statements
		}
		start = -1
	}
}

// ParseExpression parses an expression that may have an alias.
func ParseExpression(sql string) (ast.Expr, error) { return parse(sql, (*parser).namedExpression) }

// ParseName parses a name of one or more parts, such as a.`b c`.
func ParseName(sql string) ([]string, error) { return parse(sql, (*parser).qualifiedName) }

// ParseType parses a data type, such as ARRAY<INT>.
func ParseType(sql string) (types.Type, error) { return parse(sql, (*parser).dataType) }

// ParseSchema parses columns, written as "a INT, b STRING" or as a STRUCT type.
func ParseSchema(sql string) ([]types.Field, error) {
	return parse(sql, func(p *parser) []types.Field {
		if p.at("STRUCT", "<") || p.at("STRUCT", "<>") {
			return p.dataType().Fields
		}
		return list(p, p.field)
	})
}

type parser struct {
	text       string
	tokens     []token
	next       int
	depth      int
	parameters int // the number of ? so far
}

// failure unwinds the parser to parse, and never leaves the package.
type failure struct{ err error }

// parse applies a rule that must take the whole text.
func parse[T any](text string, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	p := &parser{text: text}
	p.tokenize()
	parsed := rule(p)
	if p.peek().kind != endToken {
		p.expected("the end of the statement")
	}
	return parsed, nil
}

func (p *parser) tokenize() {
	var open []int
	for l := newLexer(p.text); ; {
		t := l.next()
		p.tokens = append(p.tokens, t)
		last := len(p.tokens) - 1
		switch {
		case t.key == "(":
			if open = append(open, last); len(open) > MaxDepth {
				p.next = last
				p.tooDeep()
			}
		case t.key == ")" && len(open) > 0:
			p.tokens[open[len(open)-1]].partner = last
			open = open[:len(open)-1]
		case t.kind == unclosedCommentToken:
			failAt(t.position, sqlerr.UnclosedComment, "This comment has no closing */.")
		case t.kind == endToken:
			for _, unclosed := range open {
				p.tokens[unclosed].partner = last
			}
			return
		}
	}
}

func (p *parser) token(index int) *token { return &p.tokens[min(index, len(p.tokens)-1)] }

func (p *parser) peek() *token { return p.token(p.next) }

func (p *parser) ahead(n int) *token { return p.token(p.next + n) }

// pastParentheses returns the token after the parentheses that open at the next one.
func (p *parser) pastParentheses() *token { return p.token(p.peek().partner + 1) }

func (p *parser) advance() *token {
	t := p.peek()
	p.next++
	return t
}

func (p *parser) source(t *token) string { return p.text[t.start:t.end] }

func (p *parser) node() ast.Node { return ast.Node{Position: p.peek().position} }

// at reports whether the given keywords or symbols come next.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	return true
}

// accept passes the given keywords or symbols if they all come next.
func (p *parser) accept(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.next += len(keys)
	}
	return found
}

// acceptAny passes one of the keys and returns it, or else returns "".
func (p *parser) acceptAny(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected("'" + key + "'")
		}
	}
}

func failAt(position sqlerr.Position, class *sqlerr.Class, format string, args ...any) {
	panic(failure{class.New(format, args...).At(position)})
}

func (p *parser) fail(class *sqlerr.Class, format string, args ...any) {
	failAt(p.peek().position, class, format, args...)
}

func (p *parser) expected(what string) {
	switch t := p.peek(); t.kind {
	case endToken:
		p.fail(sqlerr.Syntax, "The text ends where %s should follow.", what)
	case unclosedQuoteToken:
		p.fail(sqlerr.Syntax, "This quotation is never closed.")
	default:
		p.fail(sqlerr.Syntax, "Found '%.60s' where %s should be.", p.source(t), what)
	}
}

func (p *parser) refuse(feature string) { p.fail(sqlerr.Unsupported, "%s is not supported.", feature) }

func (p *parser) tooDeep() {
	p.fail(sqlerr.TooComplex, "The statement nests more than %d levels deep.", MaxDepth)
}

// descend adds a level of nesting, and returns the depth for restore.
func (p *parser) descend() int {
	if p.depth++; p.depth > MaxDepth {
		p.tooDeep()
	}
	return p.depth - 1
}

func (p *parser) restore(depth int) { p.depth = depth }

// list parses items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed parses a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// enclosedOrEmpty is enclosed for a list that may have no item.
func enclosedOrEmpty[T any](p *parser, item func() T) []T {
	if p.accept("(", ")") {
		return nil
	}
	return enclosed(p, item)
}

func (t *token) isIdentifier() bool { return t.kind == wordToken || t.kind == quotedToken }

func (p *parser) identifier() string {
	if !p.peek().isIdentifier() {
		p.expected("a name")
	}
	if p.atIdentifierClause() {
		parts := p.identifierClause()
		if len(parts) != 1 {
			p.fail(sqlerr.Syntax, "This name must have one part.")
		}
		return parts[0]
	}
	t := p.advance()
	text := p.source(t)
	if t.kind == quotedToken {
		return strings.ReplaceAll(text[1:len(text)-1], "``", "`")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
		failAt(t.position, sqlerr.InvalidIdentifier, "The name %s has letters outside ASCII, so it needs backquotes.", text)
	}
	return text
}

func (p *parser) qualifiedName() []string {
	var parts []string
	for {
		if p.atIdentifierClause() {
			parts = append(parts, p.identifierClause()...)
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

// identifierClause parses IDENTIFIER('a.b'), of string literals.
func (p *parser) identifierClause() []string {
	p.expect("IDENTIFIER", "(")
	node := p.node()
	var text strings.Builder
	for p.peek().kind == stringToken {
		text.WriteString(p.stringLiteral())
		p.accept("||")
	}
	if !p.accept(")") || strings.Contains(strings.ToUpper(text.String()), "IDENTIFIER(") {
		p.refuse("IDENTIFIER of anything but string literals")
	}
	parts, err := ParseName(text.String())
	if err != nil {
		failAt(node.Position, sqlerr.Syntax, "'%s' is not a name.", text.String())
	}
	return parts
}

// stringLiteral joins adjacent strings into one.
func (p *parser) stringLiteral() string {
	if p.peek().kind != stringToken {
		p.expected("a string")
	}
	var b strings.Builder
	for p.peek().kind == stringToken {
		b.WriteString(unquote(p.source(p.advance())))
	}
	return b.String()
}

func keySet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

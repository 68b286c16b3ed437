// Package parser turns Spark SQL text into unresolved plans.
//
// It is recursive descent, with precedence climbing for expressions. It never
// backtracks: where Spark's grammar is ambiguous it looks ahead, past whole
// parentheses if need be. As in Spark, almost no keyword is reserved.
package parser

import (
	"cmp"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// MaxDepth is the deepest that a statement may nest. Each link in a chain of
// operators or joins counts as a level, except in AND, OR, || and one set operator.
const MaxDepth = 2000

// Options are what a session adds to the text. The zero value is Spark's defaults.
type Options struct {
	conf.Syntax
	// Named and Positional are the values of :name and ? markers.
	Named      map[string]ast.Expr
	Positional []ast.Expr
	// Constant, which may be nil, computes the argument of an IDENTIFIER clause.
	// It returns nil for an expression that is not a constant.
	Constant func(ast.Expr) (*ast.Literal, error)
}

// OptionsOf returns the options that settings stand for.
func OptionsOf(settings *conf.Settings) Options {
	o := Options{Syntax: settings.Syntax}
	if !settings.ANSI {
		o.DoubleQuotedNames, o.ReservedKeywords, o.CommaBindsLast = false, false, false
	}
	return o
}

// Parse parses one statement under the default options.
func Parse(sql string) (ast.Statement, error) { return Options{}.Parse(sql) }

// Parse parses one statement, which may end in semicolons.
func (o Options) Parse(sql string) (ast.Statement, error) {
	return parseWith(o, sql, func(p *parser) ast.Statement {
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

// Complete reports whether a script is empty, or ends with a semicolon that is outside any string or comment.
func Complete(script string) bool {
	complete := true
	for l := newLexer(script); ; {
		t := l.next()
		if t.kind == endToken {
			return complete
		}
		complete = t.key == ";"
	}
}

// ParseExpression parses an expression that may have an alias.
func (o Options) ParseExpression(sql string) (ast.Expr, error) {
	return parseWith(o, sql, (*parser).namedExpression)
}

// ParseName parses a name of one or more parts, such as a.`b c`.
func ParseName(sql string) ([]string, error) { return parse(sql, (*parser).qualifiedName) }

// ParseType parses a data type, such as ARRAY<INT>.
func ParseType(sql string) (types.Type, error) { return parse(sql, (*parser).dataType) }

// ParseType parses a data type under the options.
func (o Options) ParseType(sql string) (types.Type, error) {
	return parseWith(o, sql, (*parser).dataType)
}

// ParseDeclaredType is ParseType for the type of a table's column, in which CHAR and VARCHAR have lengths.
func ParseDeclaredType(sql string) (types.Type, error) { return parse(sql, (*parser).declaredType) }

// ParseSchema parses columns, written as "a INT, b STRING" or as a STRUCT type.
func ParseSchema(sql string) ([]types.Field, error) { return parse(sql, (*parser).schema) }

func (p *parser) schema() []types.Field {
	if p.at("STRUCT", "<") || p.at("STRUCT", "<>") {
		return p.dataType().Fields
	}
	return list(p, p.field)
}

type parser struct {
	text       string
	tokens     []token
	next       int
	depth      int
	parameters int // the number of ? so far
	// declaring keeps the lengths of CHAR and VARCHAR, which elsewhere are STRING.
	declaring bool
	options   Options
	// fingerprints are those of the subqueries so far, by their first token.
	fingerprints map[int]string
	// namedExpressions counts the select items, and the like, around the next token.
	namedExpressions int
}

// failure unwinds the parser to parse, and never leaves the package.
type failure struct{ err error }

func parse[T any](text string, rule func(*parser) T) (T, error) {
	return parseWith(Options{}, text, rule)
}

// parseWith applies a rule that must take the whole text.
func parseWith[T any](options Options, text string, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	p := &parser{text: text, options: options, fingerprints: map[int]string{}}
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
		if t.kind == stringToken && p.options.DoubleQuotedNames && p.text[t.start] == '"' {
			t.kind = quotedToken
		}
		p.tokens = append(p.tokens, t)
		p.bindMarker()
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

func (p *parser) source(t *token) string { return cmp.Or(t.bound, p.text[t.start:t.end]) }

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

// stringLiteral joins adjacent strings into one.
func (p *parser) stringLiteral() string {
	if p.peek().kind != stringToken {
		p.expected("a string")
	}
	var b strings.Builder
	for p.peek().kind == stringToken {
		b.WriteString(p.stringValue(p.advance()))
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

package parser

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// bindMarker looks at the last tokens read. If they are a parameter marker whose
// value is a string or a count, it puts that literal in their place, so that it
// can stand wherever the grammar wants one: IDENTIFIER(:name), INTERVAL ? DAY.
// The value becomes a token without being read as text.
func (p *parser) bindMarker() {
	last := len(p.tokens) - 1
	t := &p.tokens[last]
	var value ast.Expr
	switch {
	case t.key == "?":
		if t.parameter = p.parameters; t.parameter < len(p.options.Positional) {
			value = p.options.Positional[t.parameter]
		}
		p.parameters++
	case t.kind == wordToken && last > 1 && p.tokens[last-1].key == ":" && p.tokens[last-1].end == t.start:
		// A colon that touches a name or a bracket before it takes a part of that value.
		if before := &p.tokens[last-2]; before.end == t.start-1 && (before.isIdentifier() || before.key == ")" || before.key == "]") {
			return
		}
		value, last = p.options.Named[p.source(t)], last-1
	}
	literal, ok := value.(*ast.Literal)
	if !ok {
		return
	}
	bound := token{start: p.tokens[last].start, end: t.end, position: p.tokens[last].position}
	if text, ok := literal.Value.(string); ok && literal.Type.Kind == types.StringKind {
		bound.kind, bound.bound = stringToken, "r'"+text+"'"
	} else if n, ok := literal.Value.(int32); ok && literal.Type.Kind == types.IntKind && n >= 0 {
		bound.kind, bound.bound = numberToken, strconv.Itoa(int(n))
	} else {
		return
	}
	p.tokens = append(p.tokens[:last], bound)
}

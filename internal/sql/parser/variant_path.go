package parser

import (
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
)

// atVariantPath reports whether a colon comes next that starts a path into a variant.
func (p *parser) atVariantPath() bool {
	return p.at(":") && (p.ahead(1).isIdentifier() || p.ahead(1).key == "[")
}

// variantPath parses the :a.b[0]['c'] after a value. The call's last argument is
// the last field, which names the column.
func (p *parser) variantPath(node ast.Node, value ast.Expr) ast.Expr {
	p.expect(":")
	var path strings.Builder
	last := ""
	for first := true; ; first = false {
		switch {
		case p.at("[") && p.ahead(1).kind == stringToken:
			p.advance()
			last = p.stringLiteral()
			path.WriteString("['" + last + "']")
			p.expect("]")
		case p.accept("["):
			path.WriteString("[" + strconv.Itoa(p.integer()) + "]")
			p.expect("]")
		case first || p.accept("."):
			name := p.identifier()
			last = name[strings.LastIndexByte(name, '.')+1:]
			path.WriteString("." + name)
		default:
			return call(node, ast.VariantPath, value, stringAt(node, "$"+path.String()), stringAt(node, last))
		}
	}
}

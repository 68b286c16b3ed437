package parser

import "github.com/carbidesql/carbide/internal/sql/ast"

// tableFunctionArgument parses an argument that may also be TABLE(...).
func (p *parser) tableFunctionArgument() ast.Expr {
	switch {
	case p.at("TABLE", "(") || p.at("TABLE") && p.ahead(1).isIdentifier():
		return p.tableArgument()
	case p.ahead(1).key == "=>" && p.ahead(2).key == "TABLE":
		argument := &ast.NamedArgument{Node: p.node(), Name: p.identifier()}
		p.expect("=>")
		argument.Value = p.tableArgument()
		return argument
	default:
		return p.argument()
	}
}

func (p *parser) tableArgument() ast.Expr {
	table := &ast.TableArgument{Node: p.node()}
	p.expect("TABLE")
	if p.at("(") && p.startsQuery(p.next+1) {
		table.Query = p.subquery()
	} else {
		enclosed := p.accept("(")
		if table.Query = (&ast.Table{Node: p.node(), Name: p.qualifiedName()}); enclosed {
			p.expect(")")
		}
	}
	if table.Single = p.accept("WITH", "SINGLE", "PARTITION"); !table.Single && (p.accept("PARTITION", "BY") || p.accept("DISTRIBUTE", "BY")) {
		table.PartitionBy = oneOrEnclosed(p, p.expression)
	}
	if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
		table.OrderBy = oneOrEnclosed(p, p.sortKey)
	}
	return table
}

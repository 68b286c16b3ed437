package parser

import (
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var functionScopes = map[string]ast.ShowKind{"ALL": ast.ShowFunctions, "USER": ast.ShowUserFunctions, "SYSTEM": ast.ShowSystemFunctions}

func (p *parser) show() ast.Statement {
	switch {
	case p.accept("TABLES"):
		return &ast.Show{Kind: ast.ShowTables, In: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("VIEWS"):
		return &ast.Show{Kind: ast.ShowViews, In: p.inDatabase(), Pattern: p.pattern()}
	case p.acceptAny("DATABASES", "SCHEMAS", "NAMESPACES") != "":
		return &ast.Show{Kind: ast.ShowDatabases, In: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("CATALOGS"):
		return &ast.Show{Kind: ast.ShowCatalogs, Pattern: p.pattern()}
	case p.accept("CURRENT", "DATABASE"), p.accept("CURRENT", "SCHEMA"), p.accept("CURRENT", "NAMESPACE"):
		return &ast.Show{Kind: ast.ShowCurrentDatabase}
	case p.accept("TABLE", "EXTENDED"):
		show := &ast.Show{Kind: ast.ShowTablesExtended, In: p.inDatabase()}
		p.expect("LIKE")
		show.Pattern, show.Partition = new(p.stringLiteral()), p.staticPartition()
		return show
	case p.accept("COLUMNS"):
		if p.acceptAny("FROM", "IN") == "" {
			p.expected("FROM or IN")
		}
		return &ast.ShowColumns{Name: p.qualifiedName(), In: p.inDatabase()}
	case p.accept("PARTITIONS"):
		return &ast.ShowPartitions{Name: p.qualifiedName(), Partition: p.staticPartition()}
	case p.accept("TBLPROPERTIES"):
		show := &ast.ShowProperties{Name: p.qualifiedName()}
		if p.accept("(") {
			show.Key = new(p.propertyKey())
			p.expect(")")
		}
		return show
	case p.accept("CREATE", "TABLE"):
		return &ast.ShowCreateTable{Name: p.qualifiedName(), AsSerde: p.accept("AS", "SERDE")}
	case p.accept("FUNCTIONS"):
		return p.showFunctions(ast.ShowFunctions)
	case p.ahead(1).key == "FUNCTIONS":
		kind, ok := functionScopes[p.peek().key]
		if !ok {
			p.fail(sqlerr.InvalidFunctionScope, "SHOW takes ALL, USER or SYSTEM before FUNCTIONS.")
		}
		p.next += 2
		return p.showFunctions(kind)
	case p.ahead(1).key == "(" || p.atEnd():
		p.expected("what to show")
	}
	return nil
}

func (p *parser) inDatabase() []string {
	if p.acceptAny("FROM", "IN") == "" {
		return nil
	}
	return p.qualifiedName()
}

func (p *parser) pattern() *string {
	if p.accept("LIKE") || p.peek().kind == stringToken {
		return new(p.stringLiteral())
	}
	return nil
}

func (p *parser) showFunctions(kind ast.ShowKind) ast.Statement {
	show := &ast.Show{Kind: kind, In: p.inDatabase()}
	if p.acceptBefore("LIKE") || p.peek().isIdentifier() && !p.at("LIKE") {
		name := p.qualifiedName()
		if show.Pattern = &name[len(name)-1]; len(name) > 1 {
			show.In = name[:len(name)-1]
		}
	} else {
		show.Pattern = p.pattern()
	}
	return show
}

func (p *parser) describe() ast.Statement {
	switch {
	case p.accept("FUNCTION"):
		describe := &ast.DescribeFunction{Extended: p.accept("EXTENDED")}
		switch {
		case p.peek().kind == stringToken:
			describe.Name = []string{p.stringLiteral()}
		case p.peek().isIdentifier():
			describe.Name = p.qualifiedName()
		default:
			describe.Name = []string{p.restOfStatement()}
		}
		return describe
	case p.acceptDatabase():
		return &ast.DescribeDatabase{Extended: p.acceptBefore("EXTENDED"), Name: p.qualifiedName()}
	case p.accept("QUERY"), !p.at("TABLE") && (p.at("(") || p.startsQuery(p.next)):
		return &ast.DescribeQuery{Query: p.query()}
	case (p.at("HISTORY") || p.at("DETAIL") || p.at("PROCEDURE")) && p.ahead(1).isIdentifier():
		return nil
	}
	p.acceptBefore("TABLE")
	describe := &ast.DescribeTable{Extended: p.acceptBefore("EXTENDED", "FORMATTED"), Name: p.qualifiedName(), Partition: p.staticPartition()}
	if p.peek().isIdentifier() && !p.at("AS", "JSON") {
		describe.Column = p.qualifiedName()
	}
	switch describe.JSON = p.accept("AS", "JSON"); {
	case describe.JSON && !describe.Extended:
		p.fail(sqlerr.DescribeJSONNotExtended, "AS JSON needs DESCRIBE EXTENDED.")
	case describe.Column != nil && describe.Partition != nil:
		p.fail(sqlerr.DescribeColumnPartition, "A column is described for the whole table, not for a partition.")
	case describe.Column != nil && describe.JSON:
		p.fail(sqlerr.DescribeColumnJSON, "A column cannot be described as JSON.")
	}
	return describe
}

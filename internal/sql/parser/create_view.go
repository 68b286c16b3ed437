package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) createView(view *ast.CreateView) ast.Statement {
	node := p.node()
	view.IfNotExists, view.Name = p.accept("IF", "NOT", "EXISTS"), p.qualifiedName()
	temporary := view.Lifetime != ast.Permanent
	switch {
	case view.IfNotExists && view.Replace:
		failAt(node.Position, sqlerr.ReplaceIfNotExists, "A view cannot have both OR REPLACE and IF NOT EXISTS.")
	case view.IfNotExists && temporary:
		failAt(node.Position, sqlerr.TemporaryIfNotExists, "A temporary view cannot have IF NOT EXISTS.")
	case len(view.Name) > 1 && temporary:
		failAt(node.Position, sqlerr.QualifiedTemporaryView, "The name of a temporary view has one part, unlike %s.", strings.Join(view.Name, "."))
	case temporary:
		if view.Query = p.dataSource(); view.Query != nil {
			return view
		}
	}
	if p.at("(") {
		view.Columns = enclosed(p, func() types.Field {
			column := types.Field{Name: p.identifier()}
			if p.accept("COMMENT") {
				return column.WithMeta(types.CommentKey, p.stringLiteral())
			}
			return column
		})
	}
	p.clauses(func() string {
		switch {
		case p.accept("COMMENT"):
			view.Comment = new(p.stringLiteral())
			return "COMMENT"
		case p.at("TBLPROPERTIES") && temporary:
			p.fail(sqlerr.NotAllowed, "A temporary view has no TBLPROPERTIES.")
		case p.at("WITH", "SCHEMA") && temporary:
			p.fail(sqlerr.TemporaryViewBinding, "A temporary view cannot have WITH SCHEMA.")
		case p.accept("TBLPROPERTIES"):
			view.Properties = p.properties()
			return "TBLPROPERTIES"
		case p.accept("WITH", "SCHEMA"):
			view.Binding = p.schemaBinding()
			return "WITH SCHEMA"
		}
		p.refuseDefaultCollation()
		return ""
	})
	p.expect("AS")
	view.Query, view.SQL = p.writtenQuery()
	return view
}

func (p *parser) schemaBinding() ast.SchemaBinding {
	for _, binding := range []ast.SchemaBinding{ast.StrictBinding, ast.Compensation, ast.TypeEvolution, ast.SchemaEvolution} {
		if p.accept(strings.Fields(string(binding))...) {
			return binding
		}
	}
	p.expected("BINDING, COMPENSATION, TYPE EVOLUTION or EVOLUTION")
	return ""
}

// dataSource parses a temporary view's columns, USING and OPTIONS, if they come next.
func (p *parser) dataSource() ast.Relation {
	if !p.at("USING") && (!p.at("(") || p.pastParentheses().key != "USING") {
		return nil
	}
	read := &ast.Read{Node: p.node()}
	if p.at("(") {
		read.Schema = enclosed(p, p.field)
	}
	p.expect("USING")
	read.Format = strings.ToLower(p.format())
	if p.accept("OPTIONS") {
		read.Options = p.properties()
	}
	if path := takePath(read.Options); path != "" {
		read.Paths = []string{path}
	}
	return read
}

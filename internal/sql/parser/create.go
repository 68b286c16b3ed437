package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) create() ast.Statement {
	replace, lifetime := p.accept("OR", "REPLACE"), ast.Permanent
	if p.accept("GLOBAL", "TEMP") || p.accept("GLOBAL", "TEMPORARY") {
		lifetime = ast.GlobalTemporary
	} else if p.acceptAny("TEMP", "TEMPORARY") != "" {
		lifetime = ast.Temporary
	}
	switch {
	case p.accept("VIEW"):
		return p.createView(&ast.CreateView{Replace: replace, Lifetime: lifetime})
	case lifetime != ast.GlobalTemporary && p.accept("FUNCTION"):
		return p.createFunction(&ast.CreateFunction{Replace: replace, Temporary: lifetime == ast.Temporary})
	case lifetime == ast.Temporary && p.accept("TABLE"):
		view := &ast.CreateView{Lifetime: lifetime, Name: p.qualifiedName()}
		if view.Query = p.dataSource(); view.Query == nil || !p.atEnd() {
			p.fail(sqlerr.TemporaryTable, "There are no temporary tables. Use CREATE TEMPORARY VIEW.")
		}
		return view
	case lifetime != ast.Permanent:
	case p.accept("TABLE"):
		return p.createTable(&ast.CreateTable{Replace: replace})
	case !replace && p.accept("EXTERNAL", "TABLE"):
		return p.createTable(&ast.CreateTable{External: true})
	case !replace && p.acceptDatabase():
		return p.createDatabase()
	}
	return nil
}

// clauses parses what may come in any order, each at most once. The rule
// returns the name of the clause that it parsed, or "" at the end.
func (p *parser) clauses(rule func() string) {
	for seen := map[string]bool{}; ; {
		node, name := p.node(), rule()
		if name == "" {
			return
		}
		if seen[name] {
			failAt(node.Position, sqlerr.DuplicateClause, "%s is given twice.", name)
		}
		seen[name] = true
	}
}

func (p *parser) createDatabase() ast.Statement {
	database := &ast.CreateDatabase{IfNotExists: p.accept("IF", "NOT", "EXISTS"), Name: p.qualifiedName()}
	p.clauses(func() string {
		switch {
		case p.accept("COMMENT"):
			database.Comment = p.stringLiteral()
			return "COMMENT"
		case p.accept("LOCATION"):
			database.Location = p.location()
			return "LOCATION"
		case p.accept("WITH", "DBPROPERTIES"), p.accept("WITH", "PROPERTIES"):
			database.Properties = p.databaseProperties()
			return "WITH PROPERTIES"
		}
		p.refuseDefaultCollation()
		return ""
	})
	return database
}

func (p *parser) refuseDefaultCollation() {
	if p.at("DEFAULT", "COLLATION") {
		p.refuse("DEFAULT COLLATION")
	}
}

func (p *parser) location() string {
	location := p.stringLiteral()
	if location == "" {
		p.fail(sqlerr.EmptyLocation, "A location cannot be empty.")
	}
	return location
}

func (p *parser) format() string { return strings.Join(p.qualifiedName(), ".") }

func (p *parser) propertyKey() string {
	if p.peek().kind == stringToken {
		return unquote(p.source(p.advance()))
	}
	return strings.Join(p.qualifiedName(), ".")
}

func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	enclosed(p, func() string {
		node, key := p.node(), p.propertyKey()
		if _, seen := properties[key]; seen {
			failAt(node.Position, sqlerr.DuplicateKey, "The key '%s' is given twice.", key)
		}
		p.accept("=")
		switch first := p.next; {
		case p.at(",") || p.at(")"):
			p.fail(sqlerr.NotAllowed, "The key '%s' needs a value.", key)
		case p.accept("-") || p.peek().kind == numberToken || p.at("TRUE") || p.at("FALSE"):
			p.advance()
			properties[key] = strings.ToLower(p.since(first))
		default:
			properties[key] = p.stringLiteral()
		}
		return key
	})
	return properties
}

func (p *parser) unreservedProperties(class *sqlerr.Class, reserved ...string) map[string]string {
	node, properties := p.node(), p.properties()
	for _, key := range reserved {
		if _, ok := properties[key]; ok {
			failAt(node.Position, class, "The property '%s' is reserved.", key)
		}
	}
	return properties
}

func (p *parser) databaseProperties() map[string]string {
	return p.unreservedProperties(sqlerr.ReservedDatabaseProperty, "location", "owner")
}

func (p *parser) tableProperties() map[string]string {
	return p.unreservedProperties(sqlerr.ReservedTableProperty, "provider", "location", "owner", "external", "is_managed_location")
}

// takePath removes the option "path" and returns its value.
func takePath(options map[string]string) (path string) {
	for key, value := range options {
		if strings.EqualFold(key, "path") {
			path = value
			delete(options, key)
		}
	}
	return path
}

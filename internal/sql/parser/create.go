package parser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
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

func (p *parser) createTable(table *ast.CreateTable) ast.Statement {
	node := p.node()
	table.IfNotExists = !table.Replace && p.accept("IF", "NOT", "EXISTS")
	table.Name = p.qualifiedName()
	if p.accept("LIKE") {
		table.Like = p.qualifiedName()
	} else if p.at("(") && !p.atSubquery() {
		enclosed(p, func() bool { p.tableElement(table); return true })
	}
	hive := false
	p.clauses(func() string {
		if !p.at("ROW", "FORMAT") && !p.at("STORED") {
			return p.tableClause(table)
		}
		if hive = true; table.Format != "" {
			p.fail(sqlerr.InvalidStatement, "ROW FORMAT and STORED AS cannot be combined with USING.")
		}
		return ""
	})
	if hive {
		p.fail(sqlerr.NeedsHive, "Hive's formats are not supported. Write USING parquet, csv, json or delta.")
	}
	if p.accept("AS") || table.Like == nil && p.startsQuery(p.next) {
		if table.Query = p.query(); table.Columns != nil {
			failAt(node.Position, sqlerr.NotAllowed, "A table made from a query takes its columns and their types from the query.")
		}
	}
	path := takePath(table.Options)
	switch {
	case path != "" && table.Location != "":
		failAt(node.Position, sqlerr.LocationGivenTwice, "Give LOCATION or the option path, not both.")
	case table.ClusterBy != nil && table.PartitionBy != nil:
		failAt(node.Position, sqlerr.ClusteringWithPartitions, "CLUSTER BY cannot be combined with PARTITIONED BY.")
	case table.ClusterBy != nil && table.Buckets != nil:
		failAt(node.Position, sqlerr.ClusteringWithBuckets, "CLUSTER BY cannot be combined with buckets.")
	}
	table.Location = cmp.Or(table.Location, path)
	return table
}

func (p *parser) tableClause(table *ast.CreateTable) string {
	switch {
	case p.accept("USING"):
		table.Format = p.format()
		return "USING"
	case p.accept("OPTIONS"):
		table.Options = p.properties()
		return "OPTIONS"
	case p.accept("PARTITIONED", "BY"):
		p.partitionColumns(table)
		return "PARTITIONED BY"
	case p.accept("CLUSTER", "BY"):
		table.ClusterBy = p.clusterColumns()
		return "CLUSTER BY"
	case p.accept("CLUSTERED", "BY"):
		table.Buckets = p.buckets()
		return "CLUSTERED BY"
	case p.accept("LOCATION"):
		table.Location = p.location()
		return "LOCATION"
	case p.accept("COMMENT"):
		table.Comment = new(p.stringLiteral())
		return "COMMENT"
	case p.accept("TBLPROPERTIES"):
		table.Properties = p.tableProperties()
		return "TBLPROPERTIES"
	case p.at("SKEWED", "BY"):
		p.fail(sqlerr.InvalidStatement, "SKEWED BY is not supported.")
	}
	p.refuseDefaultCollation()
	return ""
}

func (p *parser) clusterColumns() []string {
	return enclosed(p, func() string { return strings.Join(p.qualifiedName(), ".") })
}

func (p *parser) partitionColumns(table *ast.CreateTable) {
	before := len(table.Columns)
	terms := enclosed(p, func() ast.Transform {
		if !p.ahead(1).isIdentifier() {
			return p.transform()
		}
		table.Columns = append(table.Columns, p.columnDefinition(p.identifier(), nil))
		return ast.Transform{Column: []string{table.Columns[len(table.Columns)-1].Name}}
	})
	if typed := len(table.Columns) - before; typed > 0 && typed < len(terms) {
		p.fail(sqlerr.NotAllowed, "PARTITIONED BY gives a type to all of its columns or to none.")
	}
	table.Partition(terms)
}

func (p *parser) buckets() *ast.Buckets {
	buckets := &ast.Buckets{Columns: enclosed(p, p.identifier)}
	if p.accept("SORTED", "BY") {
		buckets.SortBy = enclosed(p, func() string {
			name := p.identifier()
			if p.acceptAny("ASC", "DESC") == "DESC" {
				p.fail(sqlerr.NotAllowed, "Buckets can only be sorted in ascending order.")
			}
			return name
		})
	}
	p.expect("INTO")
	buckets.Count = p.integer()
	p.expect("BUCKETS")
	return buckets
}

func (p *parser) tableElement(table *ast.CreateTable) {
	if p.atConstraint() && !p.at("UNIQUE") || p.at("UNIQUE", "(") {
		table.Constraints = append(table.Constraints, p.constraint())
	} else {
		table.Columns = append(table.Columns, p.columnDefinition(p.identifier(), &table.Constraints))
	}
}

func (p *parser) declaredType() types.Type {
	p.declaring = true
	defer func() { p.declaring = false }()
	return p.dataType()
}

// columnDefinition parses what follows a column's name. Constraints may be among it if there is a place for them.
func (p *parser) columnDefinition(name string, constraints *[]ast.Constraint) ast.ColumnDefinition {
	column := ast.ColumnDefinition{Field: types.Field{Name: name, Type: p.declaredType(), Nullable: true}}
	for seen := map[string]bool{}; ; {
		node, option := p.node(), p.peek().key
		switch {
		case p.accept("NOT", "NULL"):
			column.Nullable = false
		case p.accept("COMMENT"):
			column.Field = column.WithMeta(types.CommentKey, p.stringLiteral())
		case p.accept("DEFAULT"):
			column.Default = p.written()
		case p.accept("GENERATED"):
			p.generated(&column)
		case constraints != nil && (p.atConstraint() || p.at("REFERENCES")):
			*constraints = append(*constraints, p.constraint())
			continue
		default:
			return column
		}
		if seen[option] {
			failAt(node.Position, sqlerr.RepeatedColumnOption, "The column %#q has %s twice.", name, option)
		}
		seen[option] = true
	}
}

func (p *parser) generated(column *ast.ColumnDefinition) {
	if p.accept("ALWAYS", "AS", "(") {
		column.Generated = p.written()
		p.expect(")")
		return
	}
	column.Identity = &ast.Identity{Start: 1, Step: 1, ByDefault: p.accept("BY", "DEFAULT")}
	if !column.Identity.ByDefault {
		p.expect("ALWAYS")
	}
	if p.expect("AS", "IDENTITY"); !p.accept("(") {
		return
	}
	signed := func() int64 {
		if p.accept("-") {
			return -int64(p.integer())
		}
		return int64(p.integer())
	}
	p.clauses(func() string {
		switch {
		case p.accept("START", "WITH"):
			column.Identity.Start = signed()
			return "START WITH"
		case p.accept("INCREMENT", "BY"):
			column.Identity.Step = signed()
			return "INCREMENT BY"
		}
		return ""
	})
	p.expect(")")
}

func (p *parser) atConstraint() bool {
	return p.at("CHECK", "(") || p.at("PRIMARY", "KEY") || p.at("FOREIGN", "KEY") || p.at("UNIQUE") ||
		p.at("CONSTRAINT") && slices.Contains([]string{"CHECK", "PRIMARY", "FOREIGN", "UNIQUE", "REFERENCES"}, p.ahead(2).key)
}

func (p *parser) constraint() (constraint ast.Constraint) {
	if p.accept("CONSTRAINT") {
		constraint.Name = p.identifier()
	}
	columns := func() {
		if p.at("(") {
			enclosed(p, p.identifier)
		}
	}
	if p.accept("CHECK", "(") {
		constraint.Check = p.written()
		p.expect(")")
	} else if p.accept("UNIQUE") || p.accept("PRIMARY", "KEY") || p.accept("FOREIGN", "KEY") {
		columns()
	}
	if p.accept("REFERENCES") {
		p.qualifiedName()
		columns()
	}
	for more := true; more; {
		more = p.acceptAny("ENFORCED", "RELY", "NORELY") != "" || constraint.Check == nil && p.accept("NOT", "ENFORCED")
	}
	return constraint
}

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

func (p *parser) createFunction(function *ast.CreateFunction) ast.Statement {
	node := p.node()
	function.IfNotExists, function.Name = p.accept("IF", "NOT", "EXISTS"), p.qualifiedName()
	switch {
	case function.IfNotExists && function.Replace:
		failAt(node.Position, sqlerr.FunctionReplaceIfNotExists, "A function cannot have both OR REPLACE and IF NOT EXISTS.")
	case function.IfNotExists && function.Temporary:
		failAt(node.Position, sqlerr.TemporaryFunctionIfNotExists, "A temporary function cannot have IF NOT EXISTS.")
	case len(function.Name) > 1 && function.Temporary:
		failAt(node.Position, sqlerr.QualifiedTemporaryFunction, "A temporary function belongs to no database.")
	case p.at("AS"):
		p.refuse("A function that is a JVM class")
	}
	function.Parameters = enclosedOrEmpty(p, p.functionParameter)
	if function.Table = p.accept("RETURNS", "TABLE"); function.Table && p.at("(") {
		function.Returns = new(types.Struct(enclosed(p, p.field)...))
	} else if !function.Table && p.accept("RETURNS") {
		function.Returns = new(p.dataType())
	}
	p.clauses(func() string { return p.functionClause(function) })
	p.expect("RETURN")
	first := p.next
	p.functionBody()
	function.Body = p.since(first)
	return function
}

func (p *parser) functionParameter() ast.ColumnDefinition {
	var constraints []ast.Constraint
	node, parameter := p.node(), p.columnDefinition(p.identifier(), &constraints)
	switch {
	case parameter.Generated != nil || parameter.Identity != nil:
		failAt(node.Position, sqlerr.GeneratedParameter, "A parameter cannot be GENERATED.")
	case constraints != nil:
		failAt(node.Position, sqlerr.ConstrainedParameter, "A parameter cannot have a constraint.")
	}
	return parameter
}

func (p *parser) functionClause(function *ast.CreateFunction) string {
	switch {
	case p.accept("COMMENT"):
		function.Comment = new(p.stringLiteral())
		return "COMMENT"
	case p.accept("LANGUAGE", "SQL"):
		return "LANGUAGE"
	case p.at("DETERMINISTIC"), p.at("NOT", "DETERMINISTIC"):
		function.Deterministic = new(!p.accept("NOT"))
		p.advance()
		return "DETERMINISTIC"
	case p.accept("CONTAINS", "SQL"):
		function.ContainsSQL = new(true)
		return "SQL DATA ACCESS"
	case p.accept("READS", "SQL", "DATA"):
		function.ContainsSQL = new(false)
		return "SQL DATA ACCESS"
	case p.accept("CALLED", "ON", "NULL", "INPUT"):
		return "NULL CALL"
	case p.at("LANGUAGE"), p.at("NO", "SQL"), p.at("MODIFIES"), p.at("SPECIFIC"), p.at("RETURNS", "NULL"), p.at("SQL", "SECURITY"):
		p.fail(sqlerr.NotAllowed, "A SQL function cannot have %s %s.", p.peek().key, p.ahead(1).key)
	}
	return ""
}

// functionBody parses an expression, or a query, which it returns as a subquery.
func (p *parser) functionBody() ast.Expr {
	node := p.node()
	if p.startsQuery(p.next) {
		return &ast.Subquery{Node: node, Kind: ast.ScalarSubquery, Query: p.query()}
	}
	return p.expression()
}

// ParseFunctionBody parses what follows RETURN. A query becomes a scalar subquery.
func (o Options) ParseFunctionBody(sql string) (ast.Expr, error) {
	return parseWith(o, sql, (*parser).functionBody)
}

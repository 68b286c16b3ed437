package parser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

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

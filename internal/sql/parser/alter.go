package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) drop() ast.Statement {
	drop := &ast.Drop{}
	switch {
	case p.acceptDatabase():
		drop.Kind = ast.DatabaseObject
	case p.at("TABLE"), p.at("VIEW"), p.at("FUNCTION"):
		drop.Kind = ast.ObjectKind(p.advance().key)
	case p.accept("TEMPORARY", "FUNCTION"), p.accept("TEMP", "FUNCTION"):
		drop.Kind = ast.TemporaryFunctionObject
	case p.accept("TEMPORARY", "VARIABLE"), p.accept("TEMPORARY", "VAR"), p.accept("TEMP", "VARIABLE"), p.accept("TEMP", "VAR"):
		drop.Kind = ast.VariableObject
	case p.at("INDEX"), p.at("ROLE"):
		return nil
	default:
		p.expected("DATABASE, TABLE, VIEW, FUNCTION or TEMPORARY VARIABLE")
	}
	drop.IfExists, drop.Name = p.accept("IF", "EXISTS"), p.qualifiedName()
	switch {
	case drop.Kind == ast.DatabaseObject:
		drop.Cascade = p.acceptAny("CASCADE", "RESTRICT") == "CASCADE"
	case drop.Kind == ast.TableObject:
		drop.Purge = p.accept("PURGE")
	case drop.Kind == ast.TemporaryFunctionObject && len(drop.Name) > 1:
		p.fail(sqlerr.MultiPartName, "The name of a temporary function has one part.")
	}
	return drop
}

func (p *parser) commentOn() ast.Statement {
	comment := func() *string {
		if p.expect("IS"); p.accept("NULL") {
			return nil
		}
		return new(p.stringLiteral())
	}
	if p.expect("ON"); !p.acceptDatabase() {
		p.expect("TABLE")
		return &ast.AlterTable{Name: p.qualifiedName(), Change: &ast.SetComment{Comment: comment()}}
	}
	alter := &ast.AlterDatabase{Name: p.qualifiedName(), Comment: comment()}
	if alter.Comment == nil {
		alter.Comment = new("")
	}
	return alter
}

func (p *parser) repair() ast.Statement {
	p.expect("TABLE")
	name, action := p.qualifiedName(), p.acceptAny("ADD", "DROP", "SYNC")
	if action != "" {
		p.expect("PARTITIONS")
	}
	return &ast.AlterTable{Name: name, Change: &ast.RepairPartitions{Add: action != "DROP", Drop: action == "DROP" || action == "SYNC"}}
}

func (p *parser) analyzeTable() ast.Statement {
	analyze := &ast.AnalyzeTable{}
	if p.accept("TABLES") {
		analyze.Database = p.inDatabase()
	} else {
		p.expect("TABLE")
		analyze.Name, analyze.Partition = p.qualifiedName(), p.partition()
	}
	switch p.expect("COMPUTE", "STATISTICS"); {
	case p.accept("NOSCAN"):
		analyze.NoScan = true
	case analyze.Name != nil && p.accept("FOR", "ALL", "COLUMNS"):
		analyze.AllColumns = true
	case analyze.Name != nil && p.accept("FOR", "COLUMNS"):
		analyze.Columns = list(p, p.identifier)
	case p.peek().isIdentifier() && !p.at("FOR"):
		p.fail(sqlerr.UnexpectedNoScan, "Only NOSCAN or FOR COLUMNS can follow COMPUTE STATISTICS.")
	}
	return analyze
}

func (p *parser) alter() ast.Statement {
	switch {
	case p.acceptDatabase():
		return p.alterDatabase()
	case p.accept("TABLE"):
		return &ast.AlterTable{Name: p.qualifiedName(), Change: p.tableChange()}
	case p.accept("VIEW"):
		return &ast.AlterTable{View: true, Name: p.qualifiedName(), Change: p.viewChange()}
	}
	return nil
}

func (p *parser) alterDatabase() ast.Statement {
	alter := &ast.AlterDatabase{Name: p.qualifiedName()}
	switch p.refuseDefaultCollation(); {
	case p.accept("SET", "LOCATION"):
		alter.Location = p.location()
	case p.accept("SET", "DBPROPERTIES"), p.accept("SET", "PROPERTIES"):
		alter.Set = p.databaseProperties()
	case p.accept("UNSET", "DBPROPERTIES"), p.accept("UNSET", "PROPERTIES"):
		alter.Unset = enclosed(p, p.propertyKey)
	default:
		p.expected("SET or UNSET")
	}
	return alter
}

// sharedChange parses a change that tables and views both have, or returns nil.
func (p *parser) sharedChange() ast.TableChange {
	switch p.refuseDefaultCollation(); {
	case p.accept("RENAME", "TO"):
		return &ast.RenameTable{To: p.qualifiedName()}
	case p.accept("SET", "TBLPROPERTIES"):
		return &ast.ChangeProperties{Set: p.tableProperties()}
	case p.accept("UNSET", "TBLPROPERTIES"):
		return &ast.ChangeProperties{IfExists: p.accept("IF", "EXISTS"), Unset: enclosed(p, p.propertyKey)}
	}
	return nil
}

func (p *parser) viewChange() ast.TableChange {
	if change := p.sharedChange(); change != nil {
		return change
	}
	if p.accept("WITH", "SCHEMA") {
		return &ast.SetBinding{Binding: p.schemaBinding()}
	}
	p.accept("AS")
	change := &ast.ReplaceQuery{}
	change.Query, change.SQL = p.writtenQuery()
	return change
}

func (p *parser) tableChange() ast.TableChange {
	if change := p.sharedChange(); change != nil {
		return change
	}
	if change := p.columnsChange(); change != nil {
		return change
	}
	if change := p.icebergChange(); change != nil {
		return change
	}
	switch partition := p.staticPartition(); {
	case p.accept("SET", "LOCATION"):
		return &ast.SetLocation{Partition: partition, Location: p.location()}
	case p.at("SET", "SERDE"), partition != nil && p.at("SET", "SERDEPROPERTIES"):
		p.fail(sqlerr.SetSerde, "Only Hive's tables have a SerDe, or options for one partition.")
	case partition != nil:
		p.expect("RENAME", "TO")
		return &ast.RenamePartition{From: partition, To: p.requiredPartition()}
	case p.accept("SET", "SERDEPROPERTIES"):
		return &ast.SetOptions{Options: p.properties()}
	case p.accept("RECOVER", "PARTITIONS"):
		return &ast.RepairPartitions{Add: true}
	case p.accept("CLUSTER", "BY", "NONE"):
		return &ast.SetClustering{}
	case p.accept("CLUSTER", "BY"):
		return &ast.SetClustering{Columns: p.clusterColumns()}
	case p.accept("ADD"):
		if p.atConstraint() {
			return &ast.AddConstraint{Constraint: p.constraint()}
		}
		return p.addPartitions()
	case p.accept("DROP", "CONSTRAINT"):
		change := &ast.DropConstraint{IfExists: p.accept("IF", "EXISTS"), Name: p.identifier()}
		p.acceptAny("RESTRICT", "CASCADE")
		return change
	case p.at("DROP", "FEATURE"):
		p.refuse("DROP FEATURE")
	case p.accept("DROP"):
		change := &ast.DropPartitions{IfExists: p.accept("IF", "EXISTS"), Partitions: list(p, p.requiredPartition)}
		p.accept("PURGE")
		return change
	}
	p.expected("a change to the table")
	return nil
}

func (p *parser) addPartitions() ast.TableChange {
	change := &ast.AddPartitions{IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	for more := true; more; more = p.at("PARTITION") {
		change.Partitions = append(change.Partitions, p.requiredPartition())
		location := ""
		if p.accept("LOCATION") {
			location = p.location()
		}
		change.Locations = append(change.Locations, location)
	}
	return change
}

// perhapsEnclosed parses a list whose parentheses are optional.
func perhapsEnclosed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return enclosed(p, item)
	}
	return list(p, item)
}

// columnsChange parses a change to columns, or returns nil.
func (p *parser) columnsChange() ast.TableChange {
	switch {
	case p.accept("ADD", "COLUMN"), p.accept("ADD", "COLUMNS"):
		return &ast.AddColumns{Columns: perhapsEnclosed(p, p.newColumn)}
	case p.accept("REPLACE", "COLUMNS"):
		return &ast.AddColumns{Columns: enclosed(p, p.newColumn), Replace: true}
	case p.accept("DROP", "COLUMN"), p.accept("DROP", "COLUMNS"):
		return &ast.RemoveColumns{IfExists: p.accept("IF", "EXISTS"), Columns: perhapsEnclosed(p, p.qualifiedName)}
	case p.accept("RENAME", "COLUMN"):
		change := &ast.RenameColumn{Column: p.qualifiedName()}
		p.expect("TO")
		change.To = p.identifier()
		return change
	case p.acceptAny("ALTER", "CHANGE") != "":
		p.acceptBefore("COLUMN")
		return &ast.AlterColumns{Changes: list(p, p.columnChange)}
	}
	return nil
}

func (p *parser) newColumn() ast.NewColumn {
	path := p.qualifiedName()
	last := len(path) - 1
	return ast.NewColumn{Parent: path[:last], ColumnDefinition: p.columnDefinition(path[last], nil), Place: p.columnPlace()}
}

func (p *parser) columnPlace() ast.ColumnPlace {
	if p.accept("AFTER") {
		return ast.ColumnPlace{After: p.identifier()}
	}
	return ast.ColumnPlace{First: p.accept("FIRST")}
}

func (p *parser) columnChange() ast.ColumnChange {
	change := ast.ColumnChange{Column: p.qualifiedName()}
	switch {
	case p.accept("TYPE"):
		change.Type = new(p.declaredType())
	case p.accept("COMMENT"):
		change.Comment = new(p.stringLiteral())
	case p.at("FIRST"), p.at("AFTER"):
		change.Place = p.columnPlace()
	case p.accept("SET", "NOT", "NULL"):
		change.Nullable = new(false)
	case p.accept("DROP", "NOT", "NULL"):
		change.Nullable = new(true)
	case p.accept("SET", "DEFAULT"):
		change.Default = p.written()
	case p.accept("DROP", "DEFAULT"):
		change.DropDefault = true
	case p.at("SYNC", "IDENTITY"):
		p.refuse("SYNC IDENTITY")
	case p.peek().isIdentifier(): // Hive's form, which states the whole column again
		if !strings.EqualFold(p.identifier(), change.Column[len(change.Column)-1]) {
			p.fail(sqlerr.HiveRename, "CHANGE COLUMN cannot rename. Use RENAME COLUMN.")
		}
		if change.Type = new(p.declaredType()); p.accept("COMMENT") {
			change.Comment = new(p.stringLiteral())
		}
		change.Place = p.columnPlace()
	default:
		p.fail(sqlerr.NotAllowed, "Say what to change: TYPE, COMMENT, SET, DROP, FIRST or AFTER.")
	}
	return change
}

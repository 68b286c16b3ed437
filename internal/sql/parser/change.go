package parser

import (
	"strconv"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// atRowChange reports whether the statement is MERGE, UPDATE or DELETE, which WITH may precede.
func (p *parser) atRowChange() bool {
	starts := func(i int) bool {
		key, following := p.token(i).key, p.token(i+1).key
		return key == "UPDATE" || key == "DELETE" && following == "FROM" || key == "MERGE" && (following == "INTO" || following == "WITH")
	}
	if !p.at("WITH") {
		return starts(p.next)
	}
	for i := p.next; p.token(i).kind != endToken && p.token(i).key != "SELECT" && p.token(i).key != "FROM"; i++ {
		if p.token(i).key == "(" {
			if i = p.token(i).partner; starts(i + 1) {
				return true
			}
		}
	}
	return false
}

func (p *parser) rowChange() ast.Statement {
	if p.at("WITH") {
		with := p.withClause()
		with.Body = p.rowChange().(*ast.ChangeRows).Rows
		return &ast.ChangeRows{Rows: with}
	}
	change := &ast.RowChange{Node: p.node()}
	clause := ast.Clause{Node: p.node(), Action: ast.DeleteRow}
	switch {
	case p.accept("MERGE"):
		p.merge(change)
		return &ast.ChangeRows{Rows: change}
	case p.accept("UPDATE"):
		change.Target = p.changedTable()
		p.expect("SET")
		clause.Action, clause.Assignments = ast.UpdateRow, list(p, p.assignment)
	default:
		p.expect("DELETE", "FROM")
		change.Target = p.changedTable()
	}
	if change.Matched = []ast.Clause{clause}; p.accept("WHERE") {
		change.Condition = p.written()
	}
	return &ast.ChangeRows{Rows: change}
}

func (p *parser) changedTable() ast.Relation {
	return p.changeAlias(&ast.Table{Node: p.node(), Name: p.qualifiedName()})
}

func (p *parser) changeAlias(table ast.Relation) ast.Relation {
	if !p.accept("AS") && (!p.peek().isIdentifier() || p.at("SET") || p.at("WHERE") || p.at("USING")) {
		return table
	}
	return &ast.Aliased{Node: p.node(), Input: table, Name: p.identifier()}
}

func (p *parser) assignedName() *ast.Name { return &ast.Name{Node: p.node(), Parts: p.qualifiedName()} }

func (p *parser) assignment() ast.Assignment {
	column := p.assignedName()
	if !p.accept("==") {
		p.expect("=")
	}
	return ast.Assignment{Column: column, Value: p.expression()}
}

func (p *parser) merge(change *ast.RowChange) {
	change.Evolve = p.accept("WITH", "SCHEMA", "EVOLUTION")
	p.expect("INTO")
	change.Target = p.changedTable()
	p.expect("USING")
	change.Source, _ = p.tablePrimary()
	p.expect("ON")
	change.Condition = p.written()
	if !p.at("WHEN") {
		p.fail(sqlerr.MergeWithoutWhen, "MERGE needs at least one WHEN clause.")
	}
	for p.accept("WHEN") {
		clauses, class := &change.Matched, sqlerr.MergeMatchedOrder
		switch {
		case p.accept("NOT", "MATCHED", "BY", "SOURCE"):
			clauses, class = &change.NotMatchedBySource, sqlerr.MergeBySourceOrder
		case p.accept("NOT", "MATCHED"):
			p.accept("BY", "TARGET")
			clauses, class = &change.NotMatched, sqlerr.MergeNotMatchedOrder
		default:
			p.expect("MATCHED")
		}
		if n := len(*clauses); n > 0 && (*clauses)[n-1].Condition == nil {
			p.fail(class, "No row can reach this clause, because the one of its kind before it has no condition.")
		}
		*clauses = append(*clauses, p.mergeClause(clauses == &change.NotMatched, clauses != &change.NotMatchedBySource))
	}
}

func (p *parser) mergeClause(inserts, hasSource bool) ast.Clause {
	clause := ast.Clause{Node: p.node()}
	if p.accept("AND") {
		clause.Condition = p.written()
	}
	p.expect("THEN")
	switch {
	case inserts:
		p.expect("INSERT")
		if clause.Action, clause.Star = ast.InsertRow, p.accept("*"); clause.Star {
			break
		}
		columns := enclosed(p, p.assignedName)
		p.expect("VALUES")
		values := enclosed(p, p.expression)
		if len(values) != len(columns) {
			failAt(clause.Position, sqlerr.Syntax, "INSERT names %d columns and has %d values.", len(columns), len(values))
		}
		for i, column := range columns {
			clause.Assignments = append(clause.Assignments, ast.Assignment{Column: column, Value: values[i]})
		}
	case p.accept("DELETE"):
		clause.Action = ast.DeleteRow
	default:
		p.expect("UPDATE", "SET")
		if clause.Action, clause.Star = ast.UpdateRow, hasSource && p.accept("*"); !clause.Star {
			clause.Assignments = list(p, p.assignment)
		}
	}
	return clause
}

// timeTravel parses [FOR] VERSION AS OF and the like, if that follows a table.
func (p *parser) timeTravel(table ast.Relation) ast.Relation {
	travel := &ast.TimeTravel{Node: p.node(), Table: table}
	if p.at("FOR") && p.ahead(2).key == "AS" && p.ahead(3).key == "OF" {
		p.advance()
	}
	switch {
	case p.accept("VERSION", "AS", "OF"), p.accept("SYSTEM_VERSION", "AS", "OF"):
		travel.Version = p.primary()
	case p.accept("TIMESTAMP", "AS", "OF"), p.accept("SYSTEM_TIME", "AS", "OF"):
		travel.Timestamp = p.expression()
	default:
		return table
	}
	return travel
}

// loggedTable parses a table's name, or the path of a Delta table in quotes.
func (p *parser) loggedTable() ast.Relation {
	if node := p.node(); p.peek().kind == stringToken {
		return &ast.Read{Node: node, Format: "delta", Paths: []string{p.stringLiteral()}}
	}
	return &ast.Table{Node: p.node(), Name: p.qualifiedName()}
}

// upkeep parses what follows the first word of a statement about a table's files or history, or returns nil.
func (p *parser) upkeep(word string) ast.Statement {
	namesTable := p.ahead(1).isIdentifier() || p.ahead(1).kind == stringToken
	switch describes := (word == "DESC" || word == "DESCRIBE") && namesTable; {
	case describes && p.accept("HISTORY"):
		history := &ast.DescribeHistory{Table: p.loggedTable()}
		if p.accept("LIMIT") {
			history.Limit = new(p.integer())
		}
		return history
	case describes && p.accept("DETAIL"):
		return &ast.DescribeDetail{Table: p.loggedTable()}
	case word == "OPTIMIZE":
		return p.optimize()
	case word == "VACUUM":
		return p.vacuum()
	case word == "RESTORE":
		p.acceptBefore("TABLE")
		table := p.loggedTable()
		p.accept("TO")
		travel, ok := p.timeTravel(table).(*ast.TimeTravel)
		if !ok {
			p.expected("VERSION AS OF or TIMESTAMP AS OF")
		}
		return &ast.Restore{To: travel}
	case word == "CONVERT" && p.accept("TO", "DELTA"):
		convert := &ast.Convert{Name: p.qualifiedName(), NoStatistics: p.accept("NO", "STATISTICS")}
		if p.accept("PARTITIONED", "BY") {
			convert.Partitions = enclosed(p, p.field)
		}
		return convert
	}
	return nil
}

func (p *parser) optimize() ast.Statement {
	optimize := &ast.Optimize{Table: p.loggedTable()}
	p.accept("FULL") // clustering always takes all files
	if p.accept("WHERE") {
		optimize.Where = p.written()
	}
	switch {
	case !p.accept("ZORDER", "BY"):
	case p.at("("):
		optimize.ZOrder = enclosed(p, p.qualifiedName)
	default:
		optimize.ZOrder = list(p, p.qualifiedName)
	}
	return optimize
}

func (p *parser) vacuum() ast.Statement {
	vacuum := &ast.Vacuum{Table: p.loggedTable()}
	for {
		switch {
		case p.accept("FULL"), p.accept("LITE"): // listing the folder finds all that reading the log would
		case p.accept("DRY", "RUN"):
			vacuum.DryRun = true
		case p.at("USING", "INVENTORY"):
			p.refuse("VACUUM with an inventory")
		case vacuum.Hours == nil && p.accept("RETAIN"):
			hours, err := strconv.ParseFloat(p.source(p.peek()), 64)
			if err != nil || p.peek().kind != numberToken {
				p.expected("a number of hours")
			}
			p.advance()
			p.expect("HOURS")
			vacuum.Hours = &hours
		default:
			return vacuum
		}
	}
}

package parser

import (
	"fmt"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// commandWords start Spark's statements, and objectWords go on to name them.
var (
	commandWords = keySet(`ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR COMMENT CONVERT CREATE DECLARE DELETE DESC DESCRIBE DROP
		EXECUTE INSERT LIST LOAD MERGE MSCK OPTIMIZE REFRESH REPAIR REPLACE RESTORE SET SHOW TRUNCATE UNCACHE UPDATE USE VACUUM`)
	objectWords = keySet(`OR REPLACE GLOBAL TEMP TEMPORARY EXTERNAL MATERIALIZED TABLE TABLES VIEW VIEWS FUNCTION DATABASE DATABASES
		SCHEMA SCHEMAS NAMESPACE NAMESPACES CATALOG CATALOGS INDEX VAR VARIABLE PROCEDURE COLUMNS PARTITIONS TBLPROPERTIES
		CREATE CURRENT CACHE IMMEDIATE INTO OVERWRITE DATA JAR FILE HISTORY DETAIL`)
)

func (p *parser) statement() ast.Statement {
	defer p.restore(p.descend())
	start := p.next
	word := p.peek().key
	if !commandWords[word] && word != "EXPLAIN" && word != "RESET" {
		return &ast.Query{Relation: p.query()}
	}
	p.advance()
	if command := p.command(word); command != nil {
		return command
	}
	p.next = start
	for i := 1; i < 6 && objectWords[p.ahead(i).key]; i++ {
		word += " " + p.ahead(i).key
	}
	p.refuse("The statement " + word)
	return nil
}

// command parses what follows a statement's first word, or returns nil for one that is not supported.
func (p *parser) command(word string) ast.Statement {
	switch word {
	case "EXPLAIN":
		mode := explainModes[p.acceptAny("FORMATTED", "EXTENDED", "ANALYZE", "COST", "CODEGEN")]
		return &ast.Explain{Mode: mode, Statement: p.statement()}
	case "CREATE":
		return p.createView()
	case "DROP":
		if p.accept("VIEW") {
			return &ast.DropView{IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
		}
	case "SET":
		return p.set()
	case "RESET":
		return &ast.Reset{Key: unbackquote(p.restOfStatement())}
	case "SHOW":
		return p.show()
	case "DESC", "DESCRIBE":
		return p.describe()
	}
	return nil
}

var explainModes = map[string]ast.ExplainMode{
	"FORMATTED": ast.ExplainFormatted, "EXTENDED": ast.ExplainExtended, "ANALYZE": ast.ExplainAnalyze,
	"COST": ast.ExplainCost, "CODEGEN": ast.ExplainCodegen,
}

func (p *parser) createView() ast.Statement {
	view := &ast.CreateView{Replace: p.accept("OR", "REPLACE")}
	if !p.accept("TEMP", "VIEW") && !p.accept("TEMPORARY", "VIEW") {
		return nil
	}
	if p.at("IF", "NOT", "EXISTS") {
		p.fail(sqlerr.Syntax, "A temporary view cannot have IF NOT EXISTS.")
	}
	node := p.node()
	name := p.qualifiedName()
	if len(name) > 1 {
		failAt(node.Position, sqlerr.QualifiedTemporaryView, "The name of a temporary view has one part, unlike %s.", strings.Join(name, "."))
	}
	view.Name = name[0]
	if p.at("USING") || p.at("(") && p.pastParentheses().key == "USING" {
		view.Query = p.dataSource()
		return view
	}
	var columns []string
	if p.at("(") {
		columns = enclosed(p, func() string {
			column := p.identifier()
			p.skipComment()
			return column
		})
	}
	p.skipComment()
	p.expect("AS")
	view.Query = p.query()
	if columns != nil {
		view.Query = &ast.Aliased{Node: node, Input: view.Query, Name: view.Name, Columns: columns}
	}
	return view
}

func (p *parser) dataSource() ast.Relation {
	read := &ast.Read{Node: p.node(), Options: map[string]string{}}
	if p.at("(") {
		read.Schema = enclosed(p, p.field)
	}
	p.expect("USING")
	read.Format = strings.ToLower(strings.Join(p.qualifiedName(), "."))
	if !p.accept("OPTIONS") {
		return read
	}
	for _, option := range enclosed(p, p.option) {
		if option[0] == "path" {
			read.Paths = []string{option[1]}
		} else {
			read.Options[option[0]] = option[1]
		}
	}
	return read
}

// option returns a key in lower case and its value.
func (p *parser) option() [2]string {
	var key string
	if p.peek().kind == stringToken {
		key = unquote(p.source(p.advance()))
	} else {
		key = strings.Join(p.qualifiedName(), ".")
	}
	key = strings.ToLower(key)
	p.accept("=")
	if p.peek().kind == numberToken || p.at("TRUE") || p.at("FALSE") {
		return [2]string{key, strings.ToLower(p.source(p.advance()))}
	}
	return [2]string{key, p.stringLiteral()}
}

// restOfStatement passes all that is left and returns it as it was written.
func (p *parser) restOfStatement() string {
	end := len(p.tokens) - 1
	for end > p.next && p.tokens[end-1].key == ";" {
		end--
	}
	if end <= p.next {
		return ""
	}
	text := p.text[p.peek().start:p.tokens[end-1].end]
	p.next = end
	return text
}

func unbackquote(text string) string {
	text = strings.TrimSpace(text)
	if len(text) >= 2 && text[0] == '`' && text[len(text)-1] == '`' {
		return text[1 : len(text)-1]
	}
	return text
}

func (p *parser) set() ast.Statement {
	if p.accept("TIME", "ZONE") {
		return &ast.Set{Key: "spark.sql.session.timeZone", Value: new(p.timeZone())}
	}
	if p.at("VAR") || p.at("VARIABLE") || p.at("CATALOG") {
		return nil
	}
	node := p.node()
	key, value, assigns := strings.Cut(p.restOfStatement(), "=")
	if key = strings.TrimSpace(key); key == "-v" {
		key = ""
	}
	if assigns && key == "" || !strings.HasPrefix(key, "`") && strings.ContainsAny(key, " \t\n") {
		failAt(node.Position, sqlerr.InvalidSetSyntax, "Write SET, SET key or SET key=value.")
	}
	set := &ast.Set{Key: unbackquote(key)}
	if assigns {
		set.Value = new(unbackquote(value))
	}
	return set
}

func (p *parser) timeZone() string {
	if p.at("LOCAL") {
		p.refuse("SET TIME ZONE LOCAL")
	}
	if !p.at("INTERVAL") {
		return p.stringLiteral()
	}
	node := p.node()
	var offset time.Duration
	valid := false
	switch interval := p.interval().(type) {
	case *ast.Literal:
		microseconds, ok := interval.Value.(int64)
		offset, valid = time.Duration(microseconds)*time.Microsecond, ok && microseconds/1e9 == int64(int8(microseconds/1e9))
	case *ast.TypedLiteral:
		text := interval.Text
		for _, unit := range []string{"h", "m", "s"}[:min(3, int(interval.Type.To-interval.Type.From)+1)] {
			text = strings.Replace(text+":", ":", unit, 1)
		}
		var err error
		offset, err = time.ParseDuration(strings.TrimRight(text, ":"))
		valid = err == nil && interval.Type.From == types.Hour
	}
	if !valid || offset.Abs() > 18*time.Hour || offset%time.Second != 0 {
		failAt(node.Position, sqlerr.InvalidIntervalLiteral, "A time zone is whole seconds, at most 18 hours from UTC.")
	}
	sign, seconds := "+", int(offset.Abs().Seconds())
	if offset < 0 {
		sign = "-"
	}
	zone := fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
	return strings.TrimSuffix(zone, ":00")
}

func (p *parser) show() ast.Statement {
	show := &ast.Show{}
	switch {
	case p.accept("TABLES"):
		show.Kind = ast.ShowTables
	case p.accept("VIEWS"):
		show.Kind = ast.ShowViews
	case p.accept("FUNCTIONS"), p.accept("ALL", "FUNCTIONS"), p.accept("SYSTEM", "FUNCTIONS"):
		show.Kind = ast.ShowFunctions
	default:
		return nil
	}
	if p.at("FROM") || p.at("IN") {
		p.refuse("Naming a database")
	}
	p.accept("LIKE")
	if p.peek().kind == stringToken {
		show.Pattern = p.stringLiteral()
	} else if show.Kind == ast.ShowFunctions && p.peek().isIdentifier() {
		show.Pattern = p.identifier()
	}
	return show
}

func (p *parser) describe() ast.Statement {
	switch {
	case p.accept("FUNCTION"):
		describe := &ast.DescribeFunction{Extended: p.accept("EXTENDED")}
		if p.peek().kind == stringToken {
			describe.Name = p.stringLiteral()
		} else {
			describe.Name = unbackquote(p.restOfStatement())
		}
		return describe
	case p.accept("QUERY"), !p.at("TABLE") && (p.at("(") || p.startsQuery(p.next)):
		return &ast.Describe{Relation: p.query()}
	case !p.accept("TABLE") && objectWords[p.peek().key] && p.ahead(1).isIdentifier():
		return nil
	}
	p.acceptAny("EXTENDED", "FORMATTED")
	table := &ast.Table{Node: p.node(), Name: p.qualifiedName()}
	if p.peek().isIdentifier() {
		p.refuse("Describing one column or partition, or as JSON,")
	}
	return &ast.Describe{Relation: table}
}

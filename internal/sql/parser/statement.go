package parser

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// commandWords start Spark's statements, and objectWords go on to name them.
var (
	commandWords = keySet(`ADD ALTER ANALYZE BEGIN CACHE CALL CLEAR COMMENT CONVERT CREATE DECLARE DELETE DESC DESCRIBE DROP
		EXECUTE EXPORT GRANT IMPORT INSERT LIST LOCK REVOKE UNLOCK LOAD MERGE MSCK OPTIMIZE REFRESH REPAIR REPLACE RESTORE SET SHOW TRUNCATE UNCACHE UPDATE USE VACUUM`)
	objectWords = keySet(`OR REPLACE GLOBAL TEMP TEMPORARY EXTERNAL MATERIALIZED TABLE TABLES VIEW VIEWS FUNCTION DATABASE DATABASES
		SCHEMA SCHEMAS NAMESPACE NAMESPACES CATALOG CATALOGS INDEX VAR VARIABLE PROCEDURE COLUMNS PARTITIONS TBLPROPERTIES
		CREATE CURRENT CACHE IMMEDIATE INTO OVERWRITE DATA JAR FILE HISTORY DETAIL`)
)

func (p *parser) statement() ast.Statement {
	defer p.restore(p.descend())
	start := p.next
	word := p.peek().key
	if p.atRowChange() {
		return p.rowChange()
	}
	if p.atInsert() {
		return p.insertStatement()
	}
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
	if statement := p.upkeep(word); statement != nil {
		return statement
	}
	switch word {
	case "EXPLAIN":
		mode := explainModes[p.acceptAny("FORMATTED", "EXTENDED", "ANALYZE", "COST", "CODEGEN")]
		return &ast.Explain{Mode: mode, Statement: p.statement()}
	case "CALL":
		return p.callProcedure()
	case "CREATE":
		return p.create()
	case "REPLACE":
		if p.accept("TABLE") {
			return p.createTable(&ast.CreateTable{Replace: true, MustExist: true})
		}
	case "ALTER":
		return p.alter()
	case "DROP":
		return p.drop()
	case "COMMENT":
		return p.commentOn()
	case "TRUNCATE":
		p.expect("TABLE")
		return &ast.Truncate{Name: p.qualifiedName(), Partition: p.staticPartition()}
	case "MSCK":
		p.expect("REPAIR")
		return p.repair()
	case "REPAIR":
		return p.repair()
	case "ANALYZE":
		return p.analyzeTable()
	case "USE":
		return p.use()
	case "SET":
		return p.set()
	case "RESET":
		return p.reset()
	case "DECLARE":
		return p.declare()
	case "EXECUTE":
		return p.executeImmediate()
	case "CACHE":
		return p.cacheTable()
	case "UNCACHE":
		p.expect("TABLE")
		return &ast.UncacheTable{IfExists: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case "CLEAR":
		p.expect("CACHE")
		return &ast.UncacheTable{}
	case "REFRESH":
		return p.refresh()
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

func (p *parser) atEnd() bool { return p.peek().kind == endToken || p.at(";") }

// since returns the text from a token up to the last one passed.
func (p *parser) since(first int) string { return p.text[p.token(first).start:p.token(p.next-1).end] }

func (p *parser) written() *ast.Written {
	first := p.next
	value := p.expression()
	return &ast.Written{SQL: p.since(first), Expr: value}
}

func (p *parser) writtenQuery() (ast.Relation, string) {
	first := p.next
	query := p.query()
	return query, p.since(first)
}

// acceptBefore passes one of the keys if a name follows it, and so it is not that name itself.
func (p *parser) acceptBefore(keys ...string) bool {
	return p.ahead(1).isIdentifier() && p.acceptAny(keys...) != ""
}

func (p *parser) acceptDatabase() bool {
	return (p.ahead(1).isIdentifier() || p.ahead(1).kind == stringToken) && p.acceptAny("DATABASE", "SCHEMA", "NAMESPACE") != ""
}

func (p *parser) use() ast.Statement {
	return &ast.Use{Catalog: p.acceptBefore("CATALOG"), Database: p.acceptDatabase(), Name: p.qualifiedName()}
}

func (p *parser) cacheTable() ast.Statement {
	cache := &ast.CacheTable{Lazy: p.accept("LAZY")}
	p.expect("TABLE")
	node := p.node()
	cache.Name = p.qualifiedName()
	if p.accept("OPTIONS") {
		for key, value := range p.properties() {
			if strings.EqualFold(key, "storageLevel") {
				cache.StorageLevel = value
			}
		}
	}
	if p.accept("AS") || !p.atEnd() {
		if cache.Query = p.query(); len(cache.Name) > 1 {
			failAt(node.Position, sqlerr.QualifiedCacheName, "CACHE TABLE ... AS makes a temporary view, whose name has one part.")
		}
	}
	return cache
}

func (p *parser) refresh() ast.Statement {
	switch {
	case p.accept("TABLE"):
		return &ast.Refresh{Table: p.qualifiedName()}
	case p.accept("FUNCTION"):
		return &ast.Refresh{Function: p.qualifiedName()}
	case p.peek().kind == stringToken:
		return &ast.Refresh{Path: p.stringLiteral()}
	case p.atEnd():
		p.expected("a path")
	}
	return &ast.Refresh{Path: p.restOfStatement()}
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

var plainKey = regexp.MustCompile("^([\\w.:]+|`[^`]+`)$")

func (p *parser) set() ast.Statement {
	switch {
	case p.accept("TIME", "ZONE"):
		return p.setTimeZone()
	case p.at("CATALOG") && p.ahead(1).kind == stringToken:
		p.advance()
		return &ast.Use{Catalog: true, Name: []string{p.stringLiteral()}}
	case p.acceptBefore("CATALOG"):
		return &ast.Use{Catalog: true, Name: []string{p.identifier()}}
	case p.acceptBefore("VAR", "VARIABLE"), p.ahead(1).key == "(" && p.ahead(2).isIdentifier() && p.acceptAny("VAR", "VARIABLE") != "":
		return p.setVariables()
	}
	node := p.node()
	key, value, assigns := strings.Cut(p.restOfStatement(), "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	listing := !assigns && (key == "" || key == "-v")
	if !listing && !plainKey.MatchString(key) || unbackquote(value) == value && strings.Contains(value, ";") {
		failAt(node.Position, sqlerr.InvalidSetSyntax, "Write SET, SET key or SET key=value. Put an unusual key, or a value with a semicolon, in backquotes.")
	}
	set := &ast.Set{Key: unbackquote(key)}
	if assigns {
		set.Value = new(unbackquote(value))
	}
	return set
}

func (p *parser) reset() ast.Statement {
	node := p.node()
	key := p.restOfStatement()
	if key != "" && !plainKey.MatchString(key) {
		failAt(node.Position, sqlerr.InvalidResetSyntax, "Write RESET or RESET key. Put an unusual key in backquotes.")
	}
	return &ast.Reset{Key: unbackquote(key)}
}

func (p *parser) setTimeZone() ast.Statement {
	node := p.node()
	var zone *string
	switch {
	case p.accept("LOCAL"):
		zone = new(conf.MachineZone())
	case p.at("INTERVAL"):
		zone = new(p.zoneOffset())
	case p.peek().kind == stringToken:
		zone = new(p.stringLiteral())
	}
	if zone == nil || !p.atEnd() {
		failAt(node.Position, sqlerr.InvalidTimeZoneSyntax, "SET TIME ZONE takes LOCAL, a string or an interval.")
	}
	return &ast.Set{Key: conf.TimeZoneKey, Value: zone}
}

func (p *parser) zoneOffset() string {
	node := p.node()
	var offset time.Duration
	valid := false
	if interval, ok := p.interval().(*ast.Literal); ok {
		microseconds, ok := interval.Value.(int64)
		offset, valid = time.Duration(microseconds)*time.Microsecond, ok && microseconds/1e9 == int64(int8(microseconds/1e9))
	}
	if !valid || offset.Abs() > 18*time.Hour || offset%time.Second != 0 {
		failAt(node.Position, sqlerr.TimeZoneOutOfRange, "A time zone is whole seconds, at most 18 hours from UTC.")
	}
	sign, seconds := "+", int(offset.Abs().Seconds())
	if offset < 0 {
		sign = "-"
	}
	zone := fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
	return strings.TrimSuffix(zone, ":00")
}

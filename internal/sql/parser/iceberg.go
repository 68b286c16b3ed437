package parser

import (
	"strconv"
	"time"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The statements that Iceberg adds to Spark's.

func (p *parser) transform() (t ast.Transform) {
	if p.ahead(1).key != "(" || p.atIdentifierClause() {
		return ast.Transform{Column: p.qualifiedName()}
	}
	t.Function = p.identifier()
	enclosed(p, func() bool {
		switch {
		case p.peek().isIdentifier() && t.Column == nil:
			t.Column = p.qualifiedName()
		case t.Number == 0:
			t.Number = p.integer()
		default:
			p.expected("one column, and at most one number")
		}
		return true
	})
	if t.Column == nil {
		p.fail(sqlerr.PartitionTransform, "%s(...) needs a column.", t.Function)
	}
	return t
}

// icebergChange parses a change to partitioning, order, branches or tags, or returns nil.
func (p *parser) icebergChange() ast.TableChange {
	change := &ast.ChangePartitioning{}
	switch {
	case p.accept("WRITE"):
		return p.writeOrder()
	case p.accept("DROP", "PARTITION", "FIELD"):
		return &ast.ChangePartitioning{Old: new(p.transform())}
	case p.accept("REPLACE", "PARTITION", "FIELD"):
		change.Old = new(p.transform())
		p.expect("WITH")
	case !p.accept("ADD", "PARTITION", "FIELD"):
		return p.refChange()
	}
	if change.New = new(p.transform()); p.accept("AS") {
		change.Name = p.identifier()
	}
	return change
}

func (p *parser) writeOrder() ast.TableChange {
	// Rows always go to their partitions' files, and are sorted as a whole.
	if p.accept("DISTRIBUTED", "BY", "PARTITION") && p.atEnd() || p.accept("UNORDERED") {
		return &ast.SetWriteOrder{}
	}
	p.accept("LOCALLY")
	p.expect("ORDERED", "BY")
	return &ast.SetWriteOrder{Keys: perhapsEnclosed(p, func() ast.WriteKey {
		key := ast.WriteKey{Transform: p.transform()}
		key.Descending, key.NullsFirst = p.direction()
		return key
	})}
}

func (p *parser) refChange() ast.TableChange {
	start := p.next
	change := &ast.ChangeRef{Create: p.accept("CREATE")}
	change.Replace = change.Create && p.accept("OR", "REPLACE") || !change.Create && p.accept("REPLACE")
	drops := p.next == start && p.accept("DROP")
	kind := p.acceptAny("BRANCH", "TAG")
	if kind == "" || p.next == start+1 {
		p.next = start
		return nil
	}
	change.Lenient = drops && p.accept("IF", "EXISTS") || change.Create && p.accept("IF", "NOT", "EXISTS")
	if change.Tag, change.Name = kind == "TAG", p.identifier(); drops {
		return change
	}
	if p.accept("AS", "OF", "VERSION") {
		var err error
		if change.Snapshot, err = strconv.ParseInt(p.source(p.peek()), 10, 64); err != nil {
			p.expected("a snapshot's id")
		}
		p.advance()
	}
	if p.accept("RETAIN") {
		change.MostAge = p.age()
	}
	if !change.Tag && p.accept("WITH", "SNAPSHOT", "RETENTION") {
		if p.ahead(1).key == "SNAPSHOTS" {
			change.LeastSnapshots = p.integer()
			p.advance()
		}
		if !p.atEnd() {
			change.MostSnapshotAge = p.age()
		}
	}
	return change
}

// age returns milliseconds.
func (p *parser) age() int64 {
	count := int64(p.integer())
	unit := map[string]time.Duration{"DAYS": 24 * time.Hour, "HOURS": time.Hour, "MINUTES": time.Minute}[p.acceptAny("DAYS", "HOURS", "MINUTES")]
	if unit == 0 {
		p.expected("DAYS, HOURS or MINUTES")
	}
	return count * unit.Milliseconds()
}

func (p *parser) callProcedure() ast.Statement {
	call := &ast.CallProcedure{Name: p.qualifiedName()}
	if !p.accept("(", ")") {
		call.Args = enclosed(p, p.argument)
	}
	return call
}

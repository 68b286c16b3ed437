package parser

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// atInsert reports whether the statement is an INSERT, which WITH and FROM may precede.
func (p *parser) atInsert() bool {
	if !p.at("WITH") && !p.at("FROM") {
		return p.at("INSERT")
	}
	for i := p.next; p.token(i).kind != endToken; i++ {
		switch t, following := p.token(i), p.token(i+1).key; {
		case t.key == "(":
			i = t.partner
		case t.key == "SELECT" || t.key == "MERGE":
			return false
		case t.key == "INSERT" && (following == "INTO" || following == "OVERWRITE"):
			return true
		}
	}
	return false
}

func (p *parser) insertStatement() ast.Statement {
	within := func(query ast.Relation) ast.Relation { return query }
	if p.at("WITH") {
		with := p.withClause()
		within = func(query ast.Relation) ast.Relation {
			own := *with
			own.Body = query
			return &own
		}
	}
	if !p.at("FROM") {
		return p.insert(func() ast.Relation { return within(p.query()) })
	}
	from, all := p.fromClause(), &ast.MultiInsert{}
	for p.at("INSERT") {
		all.Inserts = append(all.Inserts, p.insert(func() ast.Relation { return within(p.organization(p.selectFrom(from))) }))
	}
	return all
}

func (p *parser) insert(query func() ast.Relation) ast.Statement {
	p.expect("INSERT")
	insert := &ast.Insert{Overwrite: p.accept("OVERWRITE")}
	if !insert.Overwrite {
		p.expect("INTO")
	} else if p.accept("LOCAL", "DIRECTORY") || p.at("DIRECTORY") && (p.ahead(1).kind == stringToken || p.ahead(1).key == "USING") && p.accept("DIRECTORY") {
		return p.insertDirectory(query)
	}
	p.acceptBefore("TABLE")
	insert.Name = p.qualifiedName()
	if p.at("WITH", "(") {
		p.advance()
		insert.Options = p.properties()
	}
	if insert.Partition = p.partition(); insert.Partition != nil && p.at("IF", "NOT", "EXISTS") {
		if !insert.Overwrite {
			p.fail(sqlerr.InvalidStatement, "IF NOT EXISTS is for INSERT OVERWRITE.")
		}
		if slices.ContainsFunc(insert.Partition, isDynamic) {
			p.fail(sqlerr.NotAllowed, "IF NOT EXISTS needs a value for every partition column.")
		}
		insert.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	}
	if insert.ByName = p.accept("BY", "NAME"); !insert.ByName && p.at("(") && !p.atSubquery() {
		insert.Columns = enclosed(p, p.identifier)
	}
	if !insert.Overwrite && p.accept("REPLACE", "WHERE") {
		insert.Overwrite, insert.ReplaceWhere = true, p.written()
	}
	insert.Query = query()
	return insert
}

func (p *parser) insertDirectory(query func() ast.Relation) ast.Statement {
	node, save := p.node(), &ast.Save{Mode: "overwrite"}
	if p.peek().kind == stringToken {
		save.Path = p.stringLiteral()
	}
	if !p.accept("USING") {
		p.fail(sqlerr.NeedsHive, "Hive's formats are not supported. Name a format, as in USING parquet.")
	}
	save.Format = p.format()
	if p.accept("OPTIONS") {
		save.Options = p.properties()
	}
	path := takePath(save.Options)
	if (path == "") == (save.Path == "") {
		failAt(node.Position, sqlerr.DirectoryPath, "Give the folder once, after DIRECTORY or as the option path.")
	}
	save.Path += path
	save.Query = query()
	return save
}

func isDynamic(item ast.PartitionValue) bool { return item.Value == nil }

// partition parses PARTITION (...), if that comes next.
func (p *parser) partition() ast.PartitionSpec {
	if !p.at("PARTITION", "(") {
		return nil
	}
	p.advance()
	seen := map[string]bool{}
	return enclosed(p, func() ast.PartitionValue {
		item := ast.PartitionValue{Column: p.identifier()}
		if seen[strings.ToLower(item.Column)] {
			p.fail(sqlerr.DuplicateKey, "The partition column %#q is named twice.", item.Column)
		}
		if seen[strings.ToLower(item.Column)] = true; !p.accept("=") {
			return item
		}
		if p.at("DEFAULT") {
			p.fail(sqlerr.DefaultInPartition, "A partition's value cannot be DEFAULT.")
		}
		switch item.Value = p.primary(); item.Value.(type) {
		case *ast.Literal, *ast.TypedLiteral, *ast.Parameter:
		default:
			failAt(item.Value.Pos(), sqlerr.Syntax, "A partition's value must be a literal.")
		}
		return item
	})
}

// staticPartition is partition where every column needs a value.
func (p *parser) staticPartition() ast.PartitionSpec {
	node, spec := p.node(), p.partition()
	if i := slices.IndexFunc(spec, isDynamic); i >= 0 {
		failAt(node.Position, sqlerr.EmptyPartitionValue, "The partition column %#q needs a value.", spec[i].Column)
	}
	return spec
}

func (p *parser) requiredPartition() ast.PartitionSpec {
	if !p.at("PARTITION", "(") {
		p.expected("PARTITION (...)")
	}
	return p.staticPartition()
}

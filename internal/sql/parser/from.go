package parser

import (
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) fromClause() ast.Relation {
	defer p.restore(p.depth)
	p.expect("FROM")
	first, _ := p.tablePrimary()
	from := p.joins(first)
	for p.accept(",") {
		p.descend()
		join := &ast.Join{Node: p.node(), Left: from}
		join.Right, join.Lateral = p.tablePrimary()
		if p.options.CommaBindsLast {
			join.Right, from = p.joins(join.Right), join
		} else { // a later ON then sees the tables before the comma
			from = p.joins(join)
		}
	}
	viewed := p.lateralViews(from)
	switch {
	case viewed != from && p.at("PIVOT", "("):
		p.fail(sqlerr.LateralViewWithPivot, "PIVOT cannot follow LATERAL VIEW. Put one of them in a subquery.")
	case viewed != from && p.at("UNPIVOT"):
		p.fail(sqlerr.LateralViewWithUnpivot, "UNPIVOT cannot follow LATERAL VIEW. Put one of them in a subquery.")
	}
	return viewed
}

// joins parses the joins, pivots and unpivots that follow a table.
func (p *parser) joins(left ast.Relation) ast.Relation {
	for ; ; p.descend() {
		switch {
		case p.at("PIVOT", "("):
			left = p.pivot(left)
		case p.at("UNPIVOT"):
			left = p.unpivot(left)
		case joinWords[p.peek().key]:
			left = p.join(left)
		default:
			return left
		}
	}
}

var joinWords = keySet("JOIN NATURAL INNER CROSS LEFT RIGHT FULL SEMI ANTI")

var joinTypes = map[string]ast.JoinType{
	"LEFT": ast.LeftOuter, "RIGHT": ast.RightOuter, "FULL": ast.FullOuter, "SEMI": ast.LeftSemi, "ANTI": ast.LeftAnti,
}

func (p *parser) join(left ast.Relation) ast.Relation {
	join := &ast.Join{Node: p.node(), Left: left, Natural: p.accept("NATURAL")}
	if p.at("LEFT", "SEMI") || p.at("LEFT", "ANTI") {
		p.advance()
	}
	word := p.acceptAny("INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
	join.Type = joinTypes[word]
	if join.Type >= ast.LeftOuter && join.Type <= ast.FullOuter {
		p.accept("OUTER")
	}
	p.expect("JOIN")
	join.Right, join.Lateral = p.tablePrimary()
	switch {
	case join.Natural:
	case p.accept("ON"):
		join.Condition = p.expression()
	case p.accept("USING"):
		join.Using = enclosed(p, p.identifier)
	}
	switch {
	case join.Natural && (join.Lateral || word == "CROSS" || join.Type > ast.FullOuter):
		failAt(join.Position, sqlerr.IncompatibleJoinTypes, "A NATURAL join cannot be LATERAL, CROSS, SEMI or ANTI.")
	case join.Lateral && join.Using != nil:
		failAt(join.Position, sqlerr.LateralJoinUsing, "A LATERAL join cannot have USING.")
	case join.Lateral && join.Type > ast.LeftOuter:
		failAt(join.Position, sqlerr.InvalidLateralJoin, "A LATERAL join must be INNER, CROSS or LEFT, not %s.", word)
	}
	return join
}

// tablePrimary parses one operand of a join, and reports whether it is LATERAL.
func (p *parser) tablePrimary() (table ast.Relation, lateral bool) {
	defer p.restore(p.descend())
	lateral = p.accept("LATERAL")
	node := p.node()
	mayBeLateral := false
	switch {
	case p.atSubquery():
		table, mayBeLateral = p.sampled(p.subquery()), true
		if !p.atTableAlias() {
			return &ast.Aliased{Node: node, Input: table, Name: "__auto_generated_subquery_name"}, lateral
		}
	case p.accept("("):
		table, _ = p.tablePrimary()
		table = p.joins(table)
		p.expect(")")
		table = p.sampled(table)
	case p.at("VALUES") && p.ahead(1).kind != endToken && !clauseWords[p.ahead(1).key]:
		table = p.values()
	case p.peek().kind == stringToken && p.text[p.peek().start] != '"':
		table = p.sampled(&ast.Read{Node: node, Paths: []string{p.stringLiteral()}})
	default:
		name := p.qualifiedName()
		p.rejectHyphen()
		if mayBeLateral = p.at("("); mayBeLateral {
			table = &ast.TableFunction{Node: node, Name: strings.Join(name, "."), Args: enclosedOrEmpty(p, p.tableFunctionArgument)}
			break
		}
		table = p.sampled(p.timeTravel(&ast.Table{Node: node, Name: name}))
	}
	if lateral && !mayBeLateral {
		failAt(node.Position, sqlerr.LateralWithoutSubquery, "LATERAL goes before a subquery or a table function.")
	}
	return p.aliased(table), lateral
}

func (p *parser) atTableAlias() bool {
	key := p.peek().key
	return p.atAlias() && !joinWords[key] && key != "ON" && key != "USING"
}

func (p *parser) aliased(table ast.Relation) ast.Relation {
	if !p.atTableAlias() {
		return table
	}
	if !p.at("AS", "(") { // there, AS is the alias itself
		p.accept("AS")
	}
	if key := p.peek().key; joinWords[key] || setOperatorWords[key] || key == "ON" || key == "USING" || key == "LATERAL" {
		p.fail(sqlerr.Syntax, "%s needs backquotes to be the alias of a table.", key)
	}
	aliased := &ast.Aliased{Node: p.node(), Input: table, Name: p.identifier()}
	if p.at("(") {
		aliased.Columns = enclosed(p, p.identifier)
	}
	return aliased
}

func (p *parser) sampled(table ast.Relation) ast.Relation {
	sample := &ast.Sample{Node: p.node(), Input: table}
	if !p.accept("TABLESAMPLE", "(") {
		return table
	}
	var result ast.Relation = sample
	switch {
	case p.at(")"):
		p.fail(sqlerr.EmptySample, "TABLESAMPLE needs a size, such as 10 PERCENT or 100 ROWS.")
	case p.accept("BUCKET"):
		share := p.integer()
		p.expect("OUT", "OF")
		sample.Fraction = float64(share) / float64(p.integer())
		if p.at("ON") {
			p.fail(sqlerr.UnsupportedSample, "TABLESAMPLE cannot choose buckets by a column or a function.")
		}
	case p.ahead(1).key == "PERCENT", p.at("-") && p.ahead(2).key == "PERCENT":
		percent, err := strconv.ParseFloat(p.acceptAny("-")+p.source(p.peek()), 64)
		if err != nil {
			p.expected("a number")
		}
		p.next += 2
		sample.Fraction = percent / 100
	default:
		count := p.expression()
		if _, isName := count.(*ast.Name); p.at(")") && isName {
			failAt(count.Pos(), sqlerr.UnsupportedSample, "TABLESAMPLE takes PERCENT or ROWS, not a size in bytes.")
		} else if p.at(")") {
			p.fail(sqlerr.SampleWithoutUnit, "The size of a sample needs PERCENT or ROWS after it.")
		}
		p.expect("ROWS")
		result = &ast.Limit{Node: sample.Node, Input: table, Count: count}
	}
	if !(sample.Fraction >= 0 && sample.Fraction <= 1) {
		failAt(sample.Position, sqlerr.InvalidClause, "A sample takes between 0 and 100 percent of the rows.")
	}
	p.expect(")")
	if p.accept("REPEATABLE", "(") {
		sample.Seed = new(int64(p.integer()))
		p.expect(")")
	}
	return result
}

func (p *parser) lateralViews(input ast.Relation) ast.Relation {
	for node := p.node(); p.accept("LATERAL", "VIEW"); node = p.node() {
		p.descend()
		view := &ast.LateralView{Node: node, Input: input, Outer: p.accept("OUTER")}
		view.Generator = call(p.node(), strings.Join(p.qualifiedName(), "."), enclosedOrEmpty(p, p.argument)...)
		if !p.at("AS") {
			view.Name = p.identifier()
		}
		if p.accept("AS") || p.atTableAlias() {
			view.Columns = list(p, p.identifier)
		}
		input = view
	}
	return input
}

func (p *parser) pivot(input ast.Relation) ast.Relation {
	pivot := &ast.Pivot{Node: p.node(), Input: input}
	p.expect("PIVOT", "(")
	pivot.Aggregates = list(p, p.namedExpression)
	p.expect("FOR")
	pivot.For = oneOrEnclosed(p, p.columnName)
	p.expect("IN")
	pivot.Values = enclosed(p, p.namedExpression)
	p.expect(")")
	return pivot
}

func (p *parser) unpivot(input ast.Relation) ast.Relation {
	unpivot := &ast.Unpivot{Node: p.node(), Input: input}
	p.expect("UNPIVOT")
	unpivot.IncludeNulls = !p.accept("EXCLUDE", "NULLS") && p.accept("INCLUDE", "NULLS")
	p.expect("(")
	unpivot.ValueNames = oneOrEnclosed(p, p.identifier)
	p.expect("FOR")
	unpivot.LabelName = p.identifier()
	p.expect("IN")
	unpivot.Sets = enclosed(p, func() ast.UnpivotSet {
		set := ast.UnpivotSet{Columns: oneOrEnclosed(p, p.columnName)}
		if p.accept("AS") || p.peek().isIdentifier() {
			set.Label = p.identifier()
		}
		return set
	})
	p.expect(")")
	if p.atTableAlias() {
		p.accept("AS")
		return &ast.Aliased{Node: unpivot.Node, Input: unpivot, Name: p.newName()}
	}
	return unpivot
}

func (p *parser) columnName() ast.Expr { return &ast.Name{Node: p.node(), Parts: p.qualifiedName()} }

func oneOrEnclosed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return enclosed(p, item)
	}
	return []T{item()}
}

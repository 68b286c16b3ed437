package parser

import (
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// pipeOperator parses what follows a |>, as a relation over the query before it.
func (p *parser) pipeOperator(query ast.Relation) ast.Relation {
	node, word := p.node(), p.peek().key
	input := &ast.Pipe{Node: node, Input: query}
	project := func(input ast.Relation, items ...ast.Expr) *ast.Project {
		return &ast.Project{Node: node, Input: input, Items: items, Operator: word}
	}
	switch {
	case p.accept("SELECT"):
		list := p.selectList()
		return withWindows(list.finish(project(input, list.items...)), p.windowClause())
	case p.accept("EXTEND"):
		items := list(p, p.namedExpression)
		for _, item := range items {
			if _, ok := item.(*ast.Star); ok {
				failAt(item.Pos(), sqlerr.InvalidStar, "EXTEND keeps all columns already, and takes no *.")
			}
		}
		return project(input, append([]ast.Expr{&ast.Star{Node: node}}, items...)...)
	case p.accept("SET"):
		for query = input; ; p.descend() {
			if query = project(query, p.pipeAssignment()); !p.accept(",") {
				return query
			}
		}
	case p.accept("DROP"):
		return project(input, &ast.Star{Node: node, Except: list(p, p.pipeColumn)})
	case p.accept("AS"):
		return &ast.Aliased{Node: node, Input: input, Name: p.newName()}
	case p.accept("WHERE"):
		filter := &ast.Filter{Node: node, Input: input, Condition: p.expression()}
		if p.at("WINDOW") {
			p.fail(sqlerr.PipeWhereWithWindow, "|> WHERE takes no WINDOW clause. Compute the window function in a SELECT before it.")
		}
		return filter
	case p.accept("AGGREGATE"):
		return p.pipeAggregate(&ast.Aggregate{Node: node, Input: input, Piped: true, Ordinals: true})
	case word == "PIVOT" || word == "UNPIVOT":
		return p.pipePivot(input)
	case word == "TABLESAMPLE":
		return p.sampled(input)
	case joinWords[word]:
		return p.join(input)
	case setOperatorWords[word]:
		operation := p.setOperator()
		operation.Inputs = []ast.Relation{input, p.queryPrimary()}
		return operation
	default:
		return p.pipeOrganization(input)
	}
}

func (p *parser) pipeColumn() *ast.Name {
	return &ast.Name{Node: p.node(), Parts: []string{p.newName()}}
}

func (p *parser) pipeAssignment() ast.Expr {
	column := p.pipeColumn()
	if p.at(".") {
		p.fail(sqlerr.NotAllowed, "|> SET assigns to whole columns, by their names alone.")
	}
	p.expect("=")
	return &ast.Star{Node: column.Node, Except: []*ast.Name{column}, Replacement: p.expression()}
}

func (p *parser) pipeAggregate(aggregate *ast.Aggregate) ast.Relation {
	if t := p.peek(); !p.at("GROUP", "BY") && t.kind != endToken && t.key != ";" && !queryFollowers[t.key] {
		aggregate.Items = list(p, p.namedExpression)
	}
	if p.accept("GROUP", "BY") {
		p.groupBy(aggregate, func() ast.Group {
			if p.at("ROLLUP", "(") || p.at("CUBE", "(") || p.at("GROUPING", "SETS") {
				return p.group()
			}
			return ast.Group{Keys: []ast.Expr{p.groupKey()}}
		})
	} else if aggregate.Items == nil {
		failAt(aggregate.Position, sqlerr.NotAllowed, "|> AGGREGATE needs aggregate functions, a GROUP BY, or both.")
	}
	for _, group := range aggregate.Groups {
		if aggregate.All || group.Kind != ast.GroupKeys {
			failAt(aggregate.Position, sqlerr.PipeAggregateForm, "|> AGGREGATE takes plain keys, not ALL, ROLLUP, CUBE or GROUPING SETS.")
		}
	}
	return aggregate
}

func (p *parser) pipePivot(input ast.Relation) ast.Relation {
	clause := func() ast.Relation {
		if p.at("PIVOT") {
			return p.pivot(input)
		}
		return p.unpivot(input)
	}
	first := p.peek().key
	result := clause()
	if node := p.node(); p.peek().key != first && (p.at("PIVOT") || p.at("UNPIVOT")) {
		clause()
		failAt(node.Position, sqlerr.PivotWithUnpivot, "PIVOT and UNPIVOT each need a |> of their own.")
	}
	return result
}

// pipeOrganization parses one of ORDER BY, SORT BY, CLUSTER BY, DISTRIBUTE BY and LIMIT with OFFSET.
func (p *parser) pipeOrganization(input ast.Relation) ast.Relation {
	ordered := p.ordering(input)
	if p.at("WINDOW") {
		p.fail(sqlerr.PipeWindowClause, "A WINDOW clause belongs to a |> SELECT.")
	}
	node := p.node()
	limited := p.limit(ordered)
	switch {
	case limited == input:
		p.expected("a pipe operator such as SELECT, WHERE or AGGREGATE")
	case ordered != input && limited != ordered:
		failAt(node.Position, sqlerr.PipeWithManyClauses, "LIMIT and OFFSET need a |> of their own.")
	}
	return limited
}

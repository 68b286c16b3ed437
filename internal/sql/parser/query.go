package parser

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var (
	queryStarts      = keySet("SELECT WITH VALUES TABLE FROM")
	setOperatorWords = keySet("UNION EXCEPT MINUS INTERSECT")
	queryFollowers   = keySet(") UNION EXCEPT MINUS INTERSECT ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET |>")
)

// startsQuery reports whether a query starts at a token. That tells
// ((SELECT 1) UNION (SELECT 2)) from ((SELECT 1) + 2) and ((SELECT 1) a JOIN b).
func (p *parser) startsQuery(index int) bool {
	for ; p.token(index).key == "("; index++ {
		if !queryFollowers[p.token(p.token(index).partner+1).key] {
			return false
		}
	}
	following := p.token(index + 1).key
	return queryStarts[p.token(index).key] && following != ")" && following != "," && following != "."
}

func (p *parser) atSubquery() bool { return p.at("(") && p.startsQuery(p.next+1) }

func (p *parser) subquery() ast.Relation {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) subqueryExpression(node ast.Node, kind ast.SubqueryKind, values []ast.Expr) ast.Expr {
	open := p.next
	return &ast.Subquery{Node: node, Kind: kind, Query: p.subquery(), Values: values, Fingerprint: p.fingerprint(open)}
}

// fingerprint returns a digest of the tokens since start that ignores spacing and the case of words.
func (p *parser) fingerprint(start int) string {
	digest := sha256.New()
	for i := start; i < p.next; i++ {
		t := p.token(i)
		text := cmp.Or(t.key, p.source(t))
		if known, ok := p.fingerprints[i]; ok {
			text, i = known, t.partner
		}
		_, _ = fmt.Fprintln(digest, len(text), t.parameter, text)
	}
	p.fingerprints[start] = string(digest.Sum(nil))
	return p.fingerprints[start]
}

func (p *parser) query() ast.Relation {
	defer p.restore(p.descend())
	if !p.at("WITH") {
		return p.queryBody()
	}
	with := p.withClause()
	with.Body = p.queryBody()
	return with
}

// withClause parses a WITH up to its body.
func (p *parser) withClause() *ast.With {
	node := p.node()
	p.expect("WITH")
	with := &ast.With{Node: node, Recursive: p.ahead(1).key != "AS" && p.accept("RECURSIVE")}
	seen := map[string]bool{}
	with.Tables = list(p, func() ast.CommonTable {
		table := ast.CommonTable{Node: p.node(), Name: p.newName()}
		if seen[strings.ToLower(table.Name)] {
			failAt(table.Position, sqlerr.DuplicateCommonTable, "The WITH clause defines `%s` twice.", table.Name)
		}
		seen[strings.ToLower(table.Name)] = true
		if p.at("(") && !p.atSubquery() {
			table.Columns = enclosed(p, p.identifier)
		}
		if p.accept("MAX", "RECURSION", "LEVEL") {
			if !with.Recursive {
				failAt(table.Position, sqlerr.NotAllowed, "MAX RECURSION LEVEL needs WITH RECURSIVE.")
			}
			table.MaxLevels = new(int64(p.integer()))
		}
		p.accept("AS")
		table.Query = p.subquery()
		return table
	})
	return with
}

func (p *parser) queryBody() ast.Relation {
	defer p.restore(p.depth)
	query := p.unions(p.queryPrimary())
	for p.accept("|>") {
		p.descend()
		query = p.unions(p.pipeOperator(query))
	}
	return p.organization(query)
}

// unions parses the set operators that follow a query, of which INTERSECT binds most tightly.
func (p *parser) unions(first ast.Relation) ast.Relation {
	if p.options.EqualSetPrecedence {
		return p.setOperations(first, p.queryPrimary, "UNION", "EXCEPT", "MINUS", "INTERSECT")
	}
	intersections := func(first ast.Relation) ast.Relation { return p.setOperations(first, p.queryPrimary, "INTERSECT") }
	return p.setOperations(intersections(first), func() ast.Relation { return intersections(p.queryPrimary()) }, "UNION", "EXCEPT", "MINUS")
}

var setOperators = map[string]ast.SetOperator{"UNION": ast.Union, "INTERSECT": ast.Intersect, "EXCEPT": ast.Except, "MINUS": ast.Except}

func (p *parser) setOperator() *ast.SetOperation {
	return &ast.SetOperation{Node: p.node(), Operator: setOperators[p.advance().key], All: p.acceptAny("ALL", "DISTINCT") == "ALL"}
}

// setOperations keeps a run of one operator in one node.
func (p *parser) setOperations(left ast.Relation, operand func() ast.Relation, keywords ...string) ast.Relation {
	defer p.restore(p.depth)
	var last *ast.SetOperation
	for slices.Contains(keywords, p.peek().key) {
		if next := p.setOperator(); last == nil || last.Operator != next.Operator || last.All != next.All {
			p.descend()
			next.Inputs = []ast.Relation{left}
			left, last = next, next
		}
		last.Inputs = append(last.Inputs, operand())
	}
	return left
}

// organization parses the clauses that follow a whole query.
func (p *parser) organization(query ast.Relation) ast.Relation {
	return p.limit(withWindows(p.ordering(query), p.windowClause()))
}

// orderingWords start the clauses that arrange a query's rows, in the order that they must come in.
var orderingWords = []string{"ORDER", "CLUSTER", "DISTRIBUTE", "SORT"}

func (p *parser) ordering(query ast.Relation) ast.Relation {
	node := p.node()
	var last string
	for _, word := range orderingWords {
		if !p.at(word, "BY") {
			continue
		}
		if last != "" && last != "DISTRIBUTE" {
			p.fail(sqlerr.ConflictingResultClauses, "%s BY cannot be combined with %s BY.", word, last)
		}
		p.expect(word, "BY")
		switch last = word; word {
		case "DISTRIBUTE":
			query = &ast.Repartition{Node: node, Input: query, Keys: list(p, p.expression)}
		case "CLUSTER":
			values := list(p, p.expression)
			sort := &ast.Sort{Node: node, Input: &ast.Repartition{Node: node, Input: query, Keys: values}, WithinPartitions: true}
			for _, value := range values {
				sort.Keys = append(sort.Keys, ast.SortKey{Value: value, NullsFirst: true})
			}
			query = sort
		default:
			query = &ast.Sort{Node: node, Input: query, Keys: list(p, p.sortKey), Ordinals: true, WithinPartitions: word == "SORT"}
		}
	}
	return query
}

func (p *parser) limit(query ast.Relation) ast.Relation {
	var limit *ast.Limit
	if node := p.node(); p.accept("LIMIT") {
		if limit = (&ast.Limit{Node: node}); !p.accept("ALL") {
			limit.Count = p.expression()
		}
	}
	if node := p.node(); p.accept("OFFSET") {
		query = &ast.Offset{Node: node, Input: query, Count: p.expression()}
	}
	if limit == nil {
		return query
	}
	limit.Input = query
	return limit
}

func (p *parser) queryPrimary() ast.Relation {
	node := p.node()
	switch {
	case p.at("SELECT"):
		return p.selectFrom(nil)
	case p.at("FROM"):
		from := p.fromClause()
		if p.at("SELECT") {
			return p.selectFrom(from)
		}
		return from
	case p.accept("TABLE"):
		return &ast.Table{Node: node, Name: p.qualifiedName()}
	case p.at("VALUES"):
		return p.aliased(p.values())
	case p.at("("):
		return p.subquery()
	case p.at("MERGE"), p.at("UPDATE"), p.at("DELETE"):
		p.refuse("The statement " + p.peek().key)
		return nil
	default:
		p.expected("a query")
		return nil
	}
}

func (p *parser) values() ast.Relation {
	node := p.node()
	p.expect("VALUES")
	values := &ast.Values{Node: node}
	for more := true; more; more = !p.at(",", "LATERAL") && p.accept(",") {
		values.Rows = append(values.Rows, fieldsOf(p.expression()))
	}
	return values
}

// fieldsOf returns the values of (a, b) or struct(a, b), and any other expression alone.
func fieldsOf(value ast.Expr) []ast.Expr {
	switch x := value.(type) {
	case *ast.Row:
		return x.Fields
	case *ast.Call:
		if x.Name == "struct" && x.Args != nil {
			return x.Args
		}
	}
	return []ast.Expr{value}
}

// selectList is what stands between SELECT and FROM.
type selectList struct {
	node     ast.Node
	hints    []*ast.Hint
	distinct bool
	items    []ast.Expr
}

func (p *parser) selectList() selectList {
	return selectList{
		node: p.node(), hints: p.hints(),
		distinct: !aliasEnds[p.ahead(1).key] && p.acceptAny("DISTINCT", "ALL") == "DISTINCT",
		items:    list(p, p.namedExpression),
	}
}

// finish applies DISTINCT and the hints to the rest of a SELECT.
func (l selectList) finish(query ast.Relation) ast.Relation {
	if l.distinct {
		query = &ast.Distinct{Node: l.node, Input: query}
	}
	for _, hint := range slices.Backward(l.hints) {
		hint.Input, query = query, hint
	}
	return query
}

// selectFrom parses a SELECT, whose FROM clause may have come before it.
func (p *parser) selectFrom(query ast.Relation) ast.Relation {
	defer p.restore(p.depth)
	node := p.node()
	p.expect("SELECT")
	if p.at("TRANSFORM", "(") && p.token(p.ahead(1).partner+1).key == "USING" {
		p.refuse("SELECT TRANSFORM")
	}
	selected := p.selectList()
	items := selected.items
	switch {
	case query != nil:
	case p.at("FROM"):
		query = p.fromClause()
	default:
		query = &ast.OneRow{Node: node}
	}
	query = p.lateralViews(query)
	if node := p.node(); p.accept("WHERE") {
		query = &ast.Filter{Node: node, Input: query, Condition: p.expression()}
	}
	switch {
	case p.accept("GROUP", "BY"):
		query = p.groupBy(&ast.Aggregate{Node: node, Input: query, Items: items, Ordinals: true}, p.group)
	case p.options.HavingAsWhere && p.accept("HAVING"):
		query = &ast.Filter{Node: node, Input: &ast.Project{Node: node, Input: query, Items: items}, Condition: p.expression()}
	case p.at("HAVING"):
		query = &ast.Aggregate{Node: node, Input: query, Items: items}
	default:
		query = &ast.Project{Node: node, Input: query, Items: items}
	}
	if node := p.node(); p.accept("HAVING") {
		query = &ast.Having{Node: node, Input: query, Condition: p.expression()}
	}
	windows := p.windowClause()
	if node := p.node(); p.accept("QUALIFY") {
		query = &ast.Qualify{Node: node, Input: query, Condition: p.expression()}
	}
	return withWindows(selected.finish(query), append(windows, p.windowClause()...))
}

func (p *parser) hints() []*ast.Hint {
	var hints []*ast.Hint
	for p.accept("/*+") {
		for more := true; more; more = !p.accept("*/") {
			p.descend()
			if p.atIdentifierClause() {
				p.expected("the name of a hint")
			}
			hint := &ast.Hint{Node: p.node(), Name: p.identifier()}
			if p.at("(") {
				hint.Args = enclosedOrEmpty(p, p.expression)
			}
			hints = append(hints, hint)
			p.accept(",")
		}
	}
	return hints
}

func (p *parser) windowClause() []ast.NamedWindow {
	if !p.accept("WINDOW") {
		return nil
	}
	seen := map[string]bool{}
	return list(p, func() ast.NamedWindow {
		name := p.identifier()
		if seen[name] {
			p.fail(sqlerr.RepeatedWindow, "The window `%s` is defined twice.", name)
		}
		seen[name] = true
		p.expect("AS")
		return ast.NamedWindow{Name: name, Window: p.window()}
	})
}

func withWindows(body ast.Relation, windows []ast.NamedWindow) ast.Relation {
	if windows == nil {
		return body
	}
	return &ast.WithWindows{Node: windows[0].Window.Node, Windows: windows, Body: body}
}

func (p *parser) groupBy(aggregate *ast.Aggregate, group func() ast.Group) ast.Relation {
	groups := list(p, group)
	switch {
	case p.accept("WITH", "ROLLUP"):
		groups = []ast.Group{{Kind: ast.Rollup, Parts: groups}}
	case p.accept("WITH", "CUBE"):
		groups = []ast.Group{{Kind: ast.Cube, Parts: groups}}
	case p.at("GROUPING", "SETS"):
		// The keys before the sets are grouped by only where a set has them.
		sets := p.group()
		for _, group := range groups {
			sets.Keys = append(sets.Keys, group.Keys...)
		}
		groups = []ast.Group{sets}
	}
	aggregate.Groups = groups
	if len(groups) == 1 && groups[0].Kind == ast.GroupKeys && len(groups[0].Keys) == 1 {
		name, ok := groups[0].Keys[0].(*ast.Name)
		aggregate.All = ok && slices.EqualFunc(name.Parts, []string{"all"}, strings.EqualFold)
	}
	return aggregate
}

func (p *parser) group() ast.Group {
	defer p.restore(p.descend())
	switch {
	case p.at("ROLLUP", "(") && p.accept("ROLLUP"):
		return ast.Group{Kind: ast.Rollup, Parts: enclosed(p, p.filledSet)}
	case p.at("CUBE", "(") && p.accept("CUBE"):
		return ast.Group{Kind: ast.Cube, Parts: enclosed(p, p.filledSet)}
	case p.accept("GROUPING", "SETS"):
		return ast.Group{Kind: ast.GroupingSets, Parts: enclosed(p, func() ast.Group {
			if p.at("(") {
				return p.groupingSet()
			}
			return p.group()
		})}
	default:
		return ast.Group{Keys: []ast.Expr{p.expression()}}
	}
}

// groupKey parses a key of |> AGGREGATE, which may have an alias.
func (p *parser) groupKey() ast.Expr {
	node, value := p.node(), p.expression()
	if p.accept("AS") || p.atAlias() && !p.at("GROUPING", "SETS") && !p.at("WITH") {
		return &ast.Alias{Node: node, Value: value, Names: []string{p.newName()}}
	}
	return value
}

func (p *parser) filledSet() ast.Group {
	if p.at("(", ")") {
		p.fail(sqlerr.EmptyGroupingSet, "ROLLUP and CUBE take no empty set.")
	}
	return p.groupingSet()
}

func (p *parser) groupingSet() ast.Group {
	if p.at("(") && !p.atSubquery() && (p.pastParentheses().key == "," || p.pastParentheses().key == ")") {
		return ast.Group{Keys: enclosedOrEmpty(p, p.expression)}
	}
	return ast.Group{Keys: []ast.Expr{p.expression()}}
}

package parser

import (
	"strings"

	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *parser) functionCall(node ast.Node, name string) ast.Expr {
	result := call(node, name)
	p.expect("(")
	if !p.at(")") {
		if next := p.ahead(1).key; next != ")" && next != "," {
			result.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
		}
		result.Args = list(p, p.argument)
		result.Nulls = p.nullTreatment(result.Nulls)
	}
	p.expect(")")
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		result.WithinGroup = list(p, p.sortKey)
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		result.Filter = p.expression()
		p.expect(")")
	}
	result.Nulls = p.nullTreatment(result.Nulls)
	if p.at("OVER", "(") || p.at("OVER") && p.ahead(1).isIdentifier() && p.ahead(1).key != "FROM" {
		p.advance()
		result.Over = p.window()
	}
	return result
}

func (p *parser) argument() ast.Expr {
	if p.ahead(1).key != "=>" {
		return p.expression()
	}
	argument := &ast.NamedArgument{Node: p.node(), Name: p.identifier()}
	p.expect("=>")
	argument.Value = p.expression()
	return argument
}

func (p *parser) nullTreatment(otherwise ast.NullTreatment) ast.NullTreatment {
	switch {
	case p.accept("IGNORE", "NULLS"):
		return ast.IgnoreNulls
	case p.accept("RESPECT", "NULLS"):
		return ast.RespectNulls
	default:
		return otherwise
	}
}

// specialCall parses a call with a syntax of its own, or returns nil.
func (p *parser) specialCall() ast.Expr {
	node := p.node()
	key := p.peek().key
	name := strings.ToLower(key)
	var result ast.Expr
	switch {
	case key == "EXISTS" && p.startsQuery(p.next+2):
		p.advance()
		return p.subqueryExpression(node, ast.ExistsSubquery, nil)
	case key == "STRUCT":
		p.advance()
		return call(node, name, enclosedOrEmpty(p, p.namedExpression)...)
	case key == "CAST" || key == "TRY_CAST":
		p.next += 2
		value := p.expression()
		p.expect("AS")
		result = &ast.Cast{Node: node, Value: value, Type: p.dataType(), Try: key == "TRY_CAST"}
	case key == "EXTRACT" && p.ahead(3).key == "FROM":
		p.next += 2
		field := p.nameOrString()
		p.expect("FROM")
		result = call(node, name, field, p.value())
	case (key == "SUBSTRING" || key == "SUBSTR") && p.argumentsHave("FROM", "FOR") > 0:
		result = call(node, "substring", p.separated("FROM", "FOR")...)
	case key == "OVERLAY" && p.argumentsHave("PLACING") > 0:
		result = call(node, name, p.separated("PLACING", "FROM", "FOR")...)
	case key == "POSITION" && p.argumentsHave("IN") > 0:
		result = call(node, "locate", p.separated("IN")...)
	case key == "TRIM" && p.argumentsHave("FROM") > 0:
		result = p.trim()
	case unitFunctions[key] != "" && p.argumentsHave(",") == 2:
		p.next += 2
		if !datetimeUnits[p.peek().key] {
			p.fail(sqlerr.InvalidDatetimeUnit, "%s takes a unit such as DAY, without quotes, as its first argument.", name)
		}
		unit := p.nameOrString()
		p.expect(",")
		result = call(node, unitFunctions[key], append([]ast.Expr{unit}, list(p, p.value)...)...)
	default:
		return nil
	}
	p.expect(")")
	return result
}

// unitFunctions take a unit as the first of three arguments.
var unitFunctions = map[string]string{
	"TIMESTAMPADD": "timestampadd", "DATEADD": "timestampadd", "DATE_ADD": "timestampadd",
	"TIMESTAMPDIFF": "timestampdiff", "DATEDIFF": "timestampdiff", "DATE_DIFF": "timestampdiff", "TIMEDIFF": "timestampdiff",
}

var datetimeUnits = keySet("YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND")

// argumentsHave counts the keys in the call that comes next, outside inner parentheses.
func (p *parser) argumentsHave(keys ...string) int {
	count := 0
	for i, end := p.next+2, p.ahead(1).partner; i < end; i++ {
		for _, key := range keys {
			if p.tokens[i].key == key {
				count++
			}
		}
		i = max(i, p.tokens[i].partner)
	}
	return count
}

// separated parses the arguments of a call in which keywords take the place of commas.
func (p *parser) separated(keywords ...string) []ast.Expr {
	p.next += 2
	args := []ast.Expr{p.value()}
	for _, keyword := range keywords {
		if p.acceptAny(keyword, ",") == "" {
			break
		}
		args = append(args, p.value())
	}
	return args
}

func (p *parser) nameOrString() ast.Expr {
	if p.peek().kind == stringToken {
		return stringAt(p.node(), p.stringLiteral())
	}
	return stringAt(p.node(), p.identifier())
}

var trimFunctions = map[string]string{"": "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

func (p *parser) trim() ast.Expr {
	node := p.node()
	p.next += 2
	result := call(node, trimFunctions[p.acceptAny("BOTH", "LEADING", "TRAILING")])
	if !p.at("FROM") {
		result.Args = append(result.Args, p.value())
	}
	p.expect("FROM")
	result.Args = append(result.Args, p.value())
	return result
}

func (p *parser) sortKey() ast.SortKey {
	key := ast.SortKey{Value: p.expression()}
	key.Descending, key.NullsFirst = p.direction()
	return key
}

func (p *parser) direction() (descending, nullsFirst bool) {
	descending = p.acceptAny("ASC", "DESC") == "DESC"
	return descending, p.accept("NULLS", "FIRST") || !p.accept("NULLS", "LAST") && !descending
}

func (p *parser) window() *ast.Window {
	window := &ast.Window{Node: p.node()}
	if !p.accept("(") {
		window.Name = p.identifier()
		return window
	}
	if p.ahead(1).key == ")" && p.peek().isIdentifier() {
		window.Name = p.identifier()
	}
	if p.accept("PARTITION", "BY") || p.accept("DISTRIBUTE", "BY") || p.accept("CLUSTER", "BY") {
		window.PartitionBy = list(p, p.expression)
	}
	if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
		window.OrderBy = list(p, p.sortKey)
	}
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		between := p.accept("BETWEEN")
		window.Frame = &ast.Frame{Range: unit == "RANGE", Start: p.bound(), End: ast.Bound{Kind: ast.CurrentRow}}
		if between {
			p.expect("AND")
			window.Frame.End = p.bound()
		}
	}
	p.expect(")")
	return window
}

func (p *parser) bound() ast.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.Bound{Kind: ast.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return ast.Bound{Kind: ast.CurrentRow}
	}
	offset := p.expression()
	if p.accept("PRECEDING") {
		return ast.Bound{Kind: ast.Preceding, Offset: offset}
	}
	p.expect("FOLLOWING")
	return ast.Bound{Kind: ast.Following, Offset: offset}
}

package plantest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Generator makes queries of the tables r, s and t. Their columns, like the tables', are (a INT, b INT, f DOUBLE).
type Generator struct {
	*rand.Rand
	aliases int
}

// Pick returns one of some choices.
func (g *Generator) Pick[T any](choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *Generator) column(scope []string) string { return g.Pick(scope...) + g.Pick(".a", ".b") }

func (g *Generator) value(scope []string) string {
	switch g.IntN(12) {
	case 0:
		return fmt.Sprintf("coalesce(%s, %d)", g.column(scope), g.IntN(3))
	case 1:
		return fmt.Sprintf("(%s + 1)", g.column(scope))
	case 2:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE 1 END", g.test(0, scope), g.column(scope))
	default:
		return g.column(scope)
	}
}

func (g *Generator) test(depth int, scope []string) string {
	comparison := g.Pick("=", "=", "<", ">=", "<>", "<=>")
	switch g.IntN(11 + 6*min(depth, 1)) {
	case 0, 1:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.Pick("1", "2", "1L", "1.5", "1.5D", "1 + 1"))
	case 2, 3:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.value(scope))
	case 4:
		return fmt.Sprintf("%s.f %s %s", g.Pick(scope...), comparison, g.Pick("1", "double('NaN')", g.Pick(scope...)+".f"))
	case 5:
		return g.value(scope) + g.Pick(" IS NULL", " IS NOT NULL", " IN (1, 2)", " NOT IN (0, 3L)", " IN (1, NULL)")
	case 6:
		return fmt.Sprintf("(%s OR %s)", g.test(depth, scope), g.test(0, scope))
	case 7:
		return fmt.Sprintf("NOT (%s AND %s)", g.test(0, scope), g.test(depth, scope))
	case 8:
		common := g.test(0, scope)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", common, g.test(0, scope), g.test(0, scope), g.Pick(common, g.test(0, scope)))
	case 9:
		divisor := g.column(scope)
		return fmt.Sprintf("%s 6 / %s > 2", g.Pick(divisor+" <> 0 AND", divisor+" > 0 AND", divisor+" - 1 >= 0 AND"), divisor)
	case 10:
		return g.Pick("true", "1 = 1", g.column(scope)+" >= 0", "1 = 0")
	case 11, 12:
		return fmt.Sprintf("%s EXISTS (%s)", g.Pick("", "NOT"), g.Query(depth-1, scope))
	case 13, 14:
		return fmt.Sprintf("%s %s IN (SELECT a FROM (%s))", g.value(scope), g.Pick("", "NOT"), g.Query(depth-1, g.Pick(nil, scope)))
	default:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.scalar(depth, scope))
	}
}

func (g *Generator) scalar(depth int, scope []string) string {
	result := g.Pick("int(count(*))", "int(count(b) + 1)", "max(a)", "int(sum(b))", "a")
	return fmt.Sprintf("(SELECT %s FROM (%s))", result, g.Query(depth-1, g.Pick(nil, scope, scope)))
}

func (g *Generator) table(depth int, outer []string) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("x", g.aliases)
	if depth > 0 && g.IntN(4) == 0 {
		return fmt.Sprintf("(%s) %s", g.Query(depth-1, outer), alias), alias
	}
	if g.IntN(6) == 0 {
		hint := g.Pick("BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL", "REPARTITION(3, a)", "REPARTITION_BY_RANGE(2, f)", "COALESCE(1)")
		return fmt.Sprintf("(SELECT /*+ %s */ * FROM %s) %s", hint, g.Pick("r", "s", "t"), alias), alias
	}
	if g.IntN(6) == 0 { // the same subplan, again and again
		return "(SELECT a, int(count(*)) b, max(f) f FROM r GROUP BY a) " + alias, alias
	}
	return g.Pick("r ", "s ", "t ") + alias, alias
}

func (g *Generator) from(depth int, outer []string) (text string, scope []string) {
	text, first := g.table(depth, outer)
	scope = []string{first}
	for range g.IntN(depth + 2) {
		kind := g.Pick("", "", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI")
		right, alias := g.table(depth, outer)
		if depth > 0 && outer == nil && (kind == "" || kind == "LEFT") && g.IntN(8) == 0 {
			right = fmt.Sprintf("LATERAL (%s) %s", g.Query(0, scope), alias)
		}
		both := append(slices.Clip(scope), alias)
		condition := fmt.Sprintf("%s %s %s", g.value(scope), g.Pick("=", "=", "=", "=", "<=>", "<="), g.column([]string{alias}))
		switch g.IntN(10) {
		case 0:
			condition = fmt.Sprintf("%s BETWEEN %s.a AND %s", g.value(scope), alias, g.value([]string{alias}))
		case 1:
			condition = fmt.Sprintf("(%s OR %s = %s.b)", condition, g.value(scope), alias)
		}
		if g.IntN(3) == 0 {
			condition += " AND " + g.test(g.Pick(0, 0, depth), both)
		}
		text += fmt.Sprintf(" %s JOIN %s ON %s", kind, right, condition)
		if !strings.HasPrefix(kind, "LEFT ") {
			scope = both
		}
	}
	return text, scope
}

// Query returns one with subqueries so deep, which may refer to the outer tables. No division in it can fail.
func (g *Generator) Query(depth int, outer []string) string {
	from, own := g.from(depth, outer)
	terms := []string{"true"}
	if outer != nil {
		terms = append(terms, fmt.Sprintf("%s %s %s", g.column(own), g.Pick("=", "=", "=", "<"), g.column(outer)))
	}
	for range g.Pick(0, 1, 1, 2) {
		terms = append(terms, g.Pick(g.test(depth, own), g.test(0, slices.Concat(own, outer))))
	}
	from += " WHERE " + strings.Join(terms, " AND ")
	a, b, f := g.value(own), g.value(own), g.Pick(own...)+".f"
	switch g.IntN(12) {
	case 0, 1:
		call := g.Pick("count(*)", "count("+b+")", "sum("+b+")", "min("+b+")")
		return fmt.Sprintf("SELECT %s a, int(%s) b, max(%s) f FROM %s GROUP BY 1 %s", a, call, g.Pick(f, "double("+b+")"), from, g.Pick("", "", "HAVING count(*) > 1"))
	case 2:
		return fmt.Sprintf("SELECT int(count(*)) a, max(%s) b, double(min(%s)) f FROM %s", b, b, from)
	case 3:
		return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s ORDER BY 1 %s, 2, 3 LIMIT %s", a, b, f, from, g.Pick("", "DESC"), g.Pick("1", "3", "2 OFFSET 1"))
	case 4:
		return fmt.Sprintf("SELECT %s a, max(%s) OVER (PARTITION BY %s) b, %s f FROM %s", a, b, a, f, from)
	case 5:
		return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s %s (%s)", a, b, f, from, g.Pick("UNION ALL", "UNION", "EXCEPT", "INTERSECT"), g.Query(0, outer))
	case 7:
		return fmt.Sprintf("SELECT * FROM (SELECT %s a, %s OVER (PARTITION BY %s ORDER BY %s, %s) b, %s f FROM %s) WHERE b %s",
			a, g.Pick("row_number()", "rank()", "dense_rank()"), a, f, g.Pick(b, f), f, from, g.Pick("= 1", "<= 2", "< 3"))
	case 6:
		if depth > 0 {
			b = g.Pick(g.scalar(depth, own), fmt.Sprintf("int(%s)", g.test(depth, own)))
		}
	}
	return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s", a, b, f, from)
}

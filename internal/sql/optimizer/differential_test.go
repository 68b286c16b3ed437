package optimizer_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/optimizer"
	"github.com/carbidesql/carbide/internal/sql/plantest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var queryCount = flag.Int("queries", 400, "how many random queries to compare")

// TestOptimizerKeepsAnswers runs random queries with no rule, with all, and with
// some. Every division in them is guarded, so none may fail.
func TestOptimizerKeepsAnswers(t *testing.T) {
	answered := 0
	for seed := range *queryCount {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		db, sql := g.database(), g.query(2, nil)
		want, err := db.Run(t, sql, plantest.Without("*"))
		if errors.Is(err, sqlerr.ScalarSubqueryTooMany) || err != nil && strings.Contains(err.Error(), "UNSUPPORTED_SUBQUERY") {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %s\n%v", seed, sql, err)
		}
		answered += min(len(want), 1)
		some := slices.DeleteFunc(optimizer.RuleNames(), func(string) bool { return g.IntN(4) > 0 })
		for _, excluded := range [][]string{nil, some} {
			settings := plantest.Without(excluded...)
			settings.FilterPushdown = g.IntN(8) > 0
			g.tune(t, settings)
			got, err := db.Run(t, sql, settings)
			if errors.Is(err, sqlerr.ScalarSubqueryTooMany) {
				continue // a join that builds no rows never runs its other side, which can hide this
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d without %v: %s\n got %v, %v\nwant %v", seed, excluded, sql, got, err, want)
			}
		}
	}
	if answered < *queryCount/3 {
		t.Errorf("only %d of %d queries returned rows", answered, *queryCount)
	}
}

// generator makes tables and queries whose columns are all (a INT, b INT, f DOUBLE).
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) pick[T any](choices ...T) T { return choices[g.IntN(len(choices))] }

// tune forces each way of joining, with and without adapting, and tiny memory and batches.
func (g *generator) tune(t *testing.T, settings *conf.Settings) {
	settings.Adaptive, settings.PreferSortMerge, settings.ObjectHashAggregate = g.IntN(3) > 0, g.IntN(2) == 0, g.IntN(2) == 0
	settings.BroadcastBytes, settings.AdaptiveBroadcastBytes = g.pick[int64](conf.Unset, -1, 100), g.pick[int64](conf.Unset, 20)
	settings.ShufflePartitions, settings.LocalReads = g.pick(1, 3, 20), g.IntN(2) == 0
	settings.AdvisoryBytes, settings.SkewedBytes, settings.SkewFactor = g.pick[int64](1, 40, 1<<20), 1, 0
	if settings.BatchRows = g.pick(1, 3, 2048); g.IntN(3) == 0 {
		settings.OperatorMemory, settings.SpillFolder = 1<<g.IntN(14), t.TempDir()
	}
}

// database has statistics that are made up, so that any join order and build side can win.
func (g *generator) database() plantest.Database {
	db := plantest.Database{}
	for _, name := range []string{"r", "s", "t"} {
		table := &plantest.Table{
			Fields:    []types.Field{{Name: "a", Type: types.Int, Nullable: true}, {Name: "b", Type: types.Int, Nullable: true}, {Name: "f", Type: types.Double, Nullable: true}},
			Partition: g.pick("", "b"), RowCount: g.pick(1.0, 100, 1e4, 1e6),
			Known: map[string]source.ColumnStatistics{"a": {Distinct: g.pick(0.0, 3, 500)}, "b": {Distinct: g.pick(0.0, 3, 500)}},
		}
		number := func() vector.Value {
			return g.pick[vector.Value](nil, int32(0), int32(1), int32(1), int32(2), int32(3))
		}
		for range g.pick(0, 1, 4, 5, 6, 7, 7, 8) {
			table.Rows = append(table.Rows, []vector.Value{number(), number(), g.pick[vector.Value](nil, math.NaN(), 0.0, 1.0, 1.5)})
		}
		db[name] = table
	}
	return db
}

func (g *generator) column(scope []string) string { return g.pick(scope...) + g.pick(".a", ".b") }

func (g *generator) value(scope []string) string {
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

func (g *generator) test(depth int, scope []string) string {
	comparison := g.pick("=", "=", "<", ">=", "<>", "<=>")
	switch g.IntN(11 + 6*min(depth, 1)) {
	case 0, 1:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.pick("1", "2", "1L", "1.5", "1.5D", "1 + 1"))
	case 2, 3:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.value(scope))
	case 4:
		return fmt.Sprintf("%s.f %s %s", g.pick(scope...), comparison, g.pick("1", "double('NaN')", g.pick(scope...)+".f"))
	case 5:
		return g.value(scope) + g.pick(" IS NULL", " IS NOT NULL", " IN (1, 2)", " NOT IN (0, 3L)", " IN (1, NULL)")
	case 6:
		return fmt.Sprintf("(%s OR %s)", g.test(depth, scope), g.test(0, scope))
	case 7:
		return fmt.Sprintf("NOT (%s AND %s)", g.test(0, scope), g.test(depth, scope))
	case 8:
		common := g.test(0, scope)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", common, g.test(0, scope), g.test(0, scope), g.pick(common, g.test(0, scope)))
	case 9:
		divisor := g.column(scope)
		return fmt.Sprintf("%s 6 / %s > 2", g.pick(divisor+" <> 0 AND", divisor+" > 0 AND", divisor+" - 1 >= 0 AND"), divisor)
	case 10:
		return g.pick("true", "1 = 1", g.column(scope)+" >= 0", "1 = 0")
	case 11, 12:
		return fmt.Sprintf("%s EXISTS (%s)", g.pick("", "NOT"), g.query(depth-1, scope))
	case 13, 14:
		return fmt.Sprintf("%s %s IN (SELECT a FROM (%s))", g.value(scope), g.pick("", "NOT"), g.query(depth-1, g.pick(nil, scope)))
	default:
		return fmt.Sprintf("%s %s %s", g.value(scope), comparison, g.scalar(depth, scope))
	}
}

func (g *generator) scalar(depth int, scope []string) string {
	result := g.pick("int(count(*))", "int(count(b) + 1)", "max(a)", "int(sum(b))", "a")
	return fmt.Sprintf("(SELECT %s FROM (%s))", result, g.query(depth-1, g.pick(nil, scope, scope)))
}

func (g *generator) table(depth int, outer []string) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("x", g.aliases)
	if depth > 0 && g.IntN(4) == 0 {
		return fmt.Sprintf("(%s) %s", g.query(depth-1, outer), alias), alias
	}
	if g.IntN(6) == 0 {
		hint := g.pick("BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL", "REPARTITION(3, a)", "REPARTITION_BY_RANGE(2, f)", "COALESCE(1)")
		return fmt.Sprintf("(SELECT /*+ %s */ * FROM %s) %s", hint, g.pick("r", "s", "t"), alias), alias
	}
	if g.IntN(6) == 0 { // the same subplan, again and again
		return "(SELECT a, int(count(*)) b, max(f) f FROM r GROUP BY a) " + alias, alias
	}
	return g.pick("r ", "s ", "t ") + alias, alias
}

func (g *generator) from(depth int, outer []string) (text string, scope []string) {
	text, first := g.table(depth, outer)
	scope = []string{first}
	for range g.IntN(depth + 2) {
		kind := g.pick("", "", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI")
		right, alias := g.table(depth, outer)
		if depth > 0 && outer == nil && (kind == "" || kind == "LEFT") && g.IntN(8) == 0 {
			right = fmt.Sprintf("LATERAL (%s) %s", g.query(0, scope), alias)
		}
		both := append(slices.Clip(scope), alias)
		condition := fmt.Sprintf("%s %s %s", g.value(scope), g.pick("=", "=", "=", "=", "<=>", "<="), g.column([]string{alias}))
		switch g.IntN(10) {
		case 0:
			condition = fmt.Sprintf("%s BETWEEN %s.a AND %s", g.value(scope), alias, g.value([]string{alias}))
		case 1:
			condition = fmt.Sprintf("(%s OR %s = %s.b)", condition, g.value(scope), alias)
		}
		if g.IntN(3) == 0 {
			condition += " AND " + g.test(g.pick(0, 0, depth), both)
		}
		text += fmt.Sprintf(" %s JOIN %s ON %s", kind, right, condition)
		if !strings.HasPrefix(kind, "LEFT ") {
			scope = both
		}
	}
	return text, scope
}

func (g *generator) query(depth int, outer []string) string {
	from, own := g.from(depth, outer)
	terms := []string{"true"}
	if outer != nil {
		terms = append(terms, fmt.Sprintf("%s %s %s", g.column(own), g.pick("=", "=", "=", "<"), g.column(outer)))
	}
	for range g.pick(0, 1, 1, 2) {
		terms = append(terms, g.pick(g.test(depth, own), g.test(0, slices.Concat(own, outer))))
	}
	from += " WHERE " + strings.Join(terms, " AND ")
	a, b, f := g.value(own), g.value(own), g.pick(own...)+".f"
	switch g.IntN(12) {
	case 0, 1:
		call := g.pick("count(*)", "count("+b+")", "sum("+b+")", "min("+b+")")
		return fmt.Sprintf("SELECT %s a, int(%s) b, max(%s) f FROM %s GROUP BY 1 %s", a, call, g.pick(f, "double("+b+")"), from, g.pick("", "", "HAVING count(*) > 1"))
	case 2:
		return fmt.Sprintf("SELECT int(count(*)) a, max(%s) b, double(min(%s)) f FROM %s", b, b, from)
	case 3:
		return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s ORDER BY 1 %s, 2, 3 LIMIT %s", a, b, f, from, g.pick("", "DESC"), g.pick("1", "3", "2 OFFSET 1"))
	case 4:
		return fmt.Sprintf("SELECT %s a, max(%s) OVER (PARTITION BY %s) b, %s f FROM %s", a, b, a, f, from)
	case 5:
		return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s %s (%s)", a, b, f, from, g.pick("UNION ALL", "UNION", "EXCEPT", "INTERSECT"), g.query(0, outer))
	case 7:
		return fmt.Sprintf("SELECT * FROM (SELECT %s a, %s OVER (PARTITION BY %s ORDER BY %s, %s) b, %s f FROM %s) WHERE b %s",
			a, g.pick("row_number()", "rank()", "dense_rank()"), a, f, g.pick(b, f), f, from, g.pick("= 1", "<= 2", "< 3"))
	case 6:
		if depth > 0 {
			b = g.pick(g.scalar(depth, own), fmt.Sprintf("int(%s)", g.test(depth, own)))
		}
	}
	return fmt.Sprintf("SELECT %s a, %s b, %s f FROM %s", a, b, f, from)
}

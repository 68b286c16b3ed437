package optimizer_test

import (
	"errors"
	"flag"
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
		g := &plantest.Generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		db, sql := database(g), g.Query(2, nil)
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
			tune(t, g, settings)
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

// tune forces each way of joining, with and without adapting, and tiny memory and batches.
func tune(t *testing.T, g *plantest.Generator, settings *conf.Settings) {
	settings.Adaptive, settings.PreferSortMerge, settings.ObjectHashAggregate = g.IntN(3) > 0, g.IntN(2) == 0, g.IntN(2) == 0
	settings.BroadcastBytes, settings.AdaptiveBroadcastBytes = g.Pick[int64](conf.Unset, -1, 100), g.Pick[int64](conf.Unset, 20)
	settings.ShufflePartitions, settings.LocalReads = g.Pick(1, 3, 20), g.IntN(2) == 0
	settings.AdvisoryBytes, settings.SkewedBytes, settings.SkewFactor = g.Pick[int64](1, 40, 1<<20), 1, 0
	if settings.BatchRows = g.Pick(1, 3, 2048); g.IntN(3) == 0 {
		settings.OperatorMemory, settings.SpillFolder = 1<<g.IntN(14), t.TempDir()
	}
}

// database has statistics that are made up, so that any join order and build side can win.
func database(g *plantest.Generator) plantest.Database {
	db := plantest.Database{}
	for _, name := range []string{"r", "s", "t"} {
		table := &plantest.Table{
			Fields:    []types.Field{{Name: "a", Type: types.Int, Nullable: true}, {Name: "b", Type: types.Int, Nullable: true}, {Name: "f", Type: types.Double, Nullable: true}},
			Partition: g.Pick("", "b"), RowCount: g.Pick(1.0, 100, 1e4, 1e6),
			Known: map[string]source.ColumnStatistics{"a": {Distinct: g.Pick(0.0, 3, 500)}, "b": {Distinct: g.Pick(0.0, 3, 500)}},
		}
		number := func() vector.Value {
			return g.Pick[vector.Value](nil, int32(0), int32(1), int32(1), int32(2), int32(3))
		}
		for range g.Pick(0, 1, 4, 5, 6, 7, 7, 8) {
			table.Rows = append(table.Rows, []vector.Value{number(), number(), g.Pick[vector.Value](nil, math.NaN(), 0.0, 1.0, 1.5)})
		}
		db[name] = table
	}
	return db
}

package optimizer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/sql/optimizer"
	"github.com/carbidesql/carbide/internal/sql/plantest"
)

// TestRules checks the plans in testdata, which -rewrite regenerates. A rule
// named by fires= must change the plan, and one named by never= must not.
func TestRules(t *testing.T) {
	untested := optimizer.RuleNames()
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			without := func(rules ...string) string {
				settings, zone := plantest.Without(rules...), "UTC"
				d.MaybeScanArgs(t, "zone", &zone)
				location, err := time.LoadLocation(zone)
				if err != nil {
					t.Fatal(err)
				}
				settings.TimeZone, settings.FilterPushdown = location, !d.HasArg("no-pushdown")
				optimized, _, err := plantest.Plan(t, plantest.Shop().Analyze(t, d.Input, settings), settings)
				if err != nil {
					t.Fatal(err)
				}
				return plantest.Tidy(explain.Printer{}.Logical(optimized))
			}
			plan := without()
			for _, arg := range d.CmdArgs {
				if arg.Key != "fires" && arg.Key != "never" {
					continue
				}
				for _, rule := range arg.Vals {
					if fired := without(rule) != plan; fired != (arg.Key == "fires") || !slices.Contains(optimizer.RuleNames(), rule) {
						t.Errorf("%s: %s=%s does not hold", d.Pos, arg.Key, rule)
					} else if fired {
						untested = slices.DeleteFunc(untested, func(name string) bool { return name == rule })
					}
				}
			}
			return plan
		})
	})
	if !slices.Equal(untested, []string{"answerFromMetadata", "pruneFields", "rememberStatistics"}) { // these need files
		t.Errorf("no case shows these rules firing: %v", untested)
	}
}

const sixTables = `SELECT county, sum(price * units) FROM sales s, stock k, items i, shops h, buyers b, towns t
	WHERE s.item = i.item AND s.item = k.item AND s.shop = k.shop AND s.shop = h.shop AND s.buyer = b.buyer
	AND b.town = h.town AND h.town = t.town AND colour = 'red' AND day >= DATE '2024-01-01' GROUP BY county`

func TestStatisticsAreReadOnceAndOnlyIfNeeded(t *testing.T) {
	for sql, want := range map[string]int{sixTables: 1, "SELECT item FROM sales WHERE units > 3 LIMIT 5": 0} {
		db, settings := plantest.Shop(), plantest.Without()
		if _, _, err := plantest.Plan(t, db.Analyze(t, sql, settings), settings); err != nil {
			t.Fatal(err)
		}
		for name, table := range db {
			if table.Asked != want {
				t.Errorf("%s was asked %d times, want %d, for %s", name, table.Asked, want, sql)
			}
		}
	}
}

// chain joins each of many tables to the next, and names them in an order in which no neighbours join.
func chain(tables int) string {
	var from, where []string
	for i := range tables {
		from = append(from, fmt.Sprintf("stock t%d", i*7%tables))
		if i > 0 {
			where = append(where, fmt.Sprintf("t%d.item = t%d.shop", i-1, i))
		}
	}
	return "SELECT count(*) FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(where, " AND ")
}

func TestManyTablesNeedNoCrossProduct(t *testing.T) {
	for _, tables := range []int{12, 30, 64} {
		settings := plantest.Without()
		_, plan, err := plantest.Plan(t, plantest.Shop().Analyze(t, chain(tables), settings), settings)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(explain.Printer{}.Simple(plan), "BroadcastHashJoin"); got != tables-1 {
			t.Errorf("%d tables have %d hash joins", tables, got)
		}
	}
}

func TestInliningStaysSmall(t *testing.T) {
	sql := "SELECT weight FROM sales"
	for range 50 {
		sql = "SELECT weight + weight AS weight FROM (" + sql + ") WHERE weight > 0"
	}
	settings := plantest.Without()
	optimized, _, err := plantest.Plan(t, plantest.Shop().Analyze(t, sql, settings), settings)
	if err != nil {
		t.Fatal(err)
	}
	if size := len(explain.Printer{}.Logical(optimized)); size > 200_000 {
		t.Errorf("the plan's text has %d bytes", size)
	}
}

func BenchmarkPlanning(b *testing.B) {
	for name, sql := range map[string]string{"6 tables": sixTables, "12 tables": chain(12), "64 tables": chain(64)} {
		b.Run(name, func(b *testing.B) {
			settings := plantest.Without()
			analyzed := plantest.Shop().Analyze(b, sql, settings)
			for b.Loop() {
				if _, _, err := plantest.Plan(b, analyzed, settings); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

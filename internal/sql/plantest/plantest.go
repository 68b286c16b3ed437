// Package plantest takes SQL through planning and execution over small tables
// in memory, for the tests of the packages that rewrite plans.
package plantest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/decorrelate"
	"github.com/carbidesql/carbide/internal/sql/optimizer"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sql/planner"
)

// Database is tables by name.
type Database map[string]*Table

// Without returns the default settings less some optimizer rules.
func Without(rules ...string) *conf.Settings {
	settings := conf.Default()
	settings.ExcludedRules = rules
	return settings
}

// Analyze returns the plan of a query that must be valid.
func (db Database) Analyze(tb testing.TB, sql string, settings *conf.Settings) logical.Plan {
	tb.Helper()
	plan, err := db.analyze(tb, sql, settings)
	if err != nil {
		tb.Fatalf("%s\n%v", sql, err)
	}
	return plan
}

func (db Database) analyze(tb testing.TB, sql string, settings *conf.Settings) (logical.Plan, error) {
	statement, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	return analyzer.Analyze(tb.Context(), statement.(*ast.Query).Relation, &analyzer.Environment{
		Settings: settings,
		Table: func(_ context.Context, r *ast.Table) (*analyzer.Entity, error) {
			if db[r.Name[0]] == nil {
				return nil, nil
			}
			return &analyzer.Entity{Name: r.Name[0], Query: &ast.Source{Table: db[r.Name[0]]}}, nil
		},
	})
}

// Plan takes an analyzed plan through decorrelation, the optimizer and the planner.
func Plan(tb testing.TB, analyzed logical.Plan, settings *conf.Settings) (optimized logical.Plan, _ physical.Plan, err error) {
	if optimized, err = decorrelate.Rewrite(analyzed, settings); err != nil {
		return nil, nil, err
	}
	if optimized, err = optimizer.Optimize(tb.Context(), optimized, settings); err != nil {
		return nil, nil, err
	}
	plan, err := planner.Plan(tb.Context(), optimized, settings)
	return optimized, plan, err
}

// Run returns a query's rows as lines of text, sorted.
func (db Database) Run(tb testing.TB, sql string, settings *conf.Settings) ([]string, error) {
	tb.Helper()
	analyzed, err := db.analyze(tb, sql, settings)
	if err != nil {
		return nil, err
	}
	_, plan, err := Plan(tb, analyzed, settings)
	if err != nil {
		return nil, err
	}
	var lines []string
	_, err = exec.Run(tb.Context(), plan, settings, exec.Resources{Memory: memorytest.Arbiter(tb), Threads: 2}, func(batch *vector.Batch) error {
		for row := range batch.Len {
			lines = append(lines, strings.ReplaceAll(fmt.Sprint(batch.Row(row)), "<nil>", "NULL"))
		}
		return nil
	})
	slices.Sort(lines)
	return lines, err
}

var incidental = regexp.MustCompile(`#\d+L?|, ENSURE_REQUIREMENTS|Batched: true, |Format: .*?\[\], |, ReadSchema: .*`)

// Tidy drops from a plan's text the column ids, which change from run to run,
// and the fields that say nothing of how it was planned.
func Tidy(plan string) string { return incidental.ReplaceAllString(plan, "") }

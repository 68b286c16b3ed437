package session

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Explain describes how the query runs or, if it has just run, how it did.
// Only ast.ExplainAnalyze runs it.
func (q *Query) Explain(ctx context.Context, mode ast.ExplainMode) (string, error) {
	return q.explain(ctx, mode, q.recent.find(q))
}

// explain takes the query's last run, or nil.
func (q *Query) explain(ctx context.Context, mode ast.ExplainMode, last *finished) (_ string, err error) {
	defer sqlerr.Recover(&err)
	printer := explain.Printer{Zone: q.Settings().TimeZone, Generated: true}
	if mode == ast.ExplainAnalyze {
		return q.explainRun(ctx, printer)
	}
	cache := q.newCacheReader(ctx, false)
	defer cache.release()
	optimized, plan, err := q.plan(ctx, cache)
	if err != nil {
		return "", err
	}
	physicalPlan := func(show func(explain.Printer, physical.Plan) string) string {
		text := show(printer, plan)
		if last != nil {
			final := printer
			final.Replaced = last.profile.Replaced
			text = explain.Adaptive(show(final, last.plan), show(printer, last.plan))
		}
		return section("Physical Plan", text) + ignoredHints(plan)
	}
	switch mode {
	case ast.ExplainSimple:
		return physicalPlan(explain.Printer.Simple), nil
	case ast.ExplainFormatted:
		return physicalPlan(explain.Printer.Formatted), nil
	case ast.ExplainExtended:
		var columns []string
		for _, field := range q.Schema() {
			columns = append(columns, field.Name+": "+field.Type.String())
		}
		return strings.Join([]string{
			section("Analyzed Logical Plan", strings.Join(columns, ", ")+"\n"+printer.Logical(q.analyzed)),
			section("Optimized Logical Plan", printer.Logical(optimized)),
			physicalPlan(explain.Printer.Simple),
		}, "\n"), nil
	case ast.ExplainCost:
		sizes := estimate.New(ctx)
		return section("Optimized Logical Plan", printer.Costs(optimized, sizes)) + "\n" + physicalPlan(explain.Printer.Simple), sizes.Err()
	default:
		return printer.Codegen(plan), nil
	}
}

func (q *Query) explainRun(ctx context.Context, printer explain.Printer) (string, error) {
	run, _, err := q.measure(ctx, discard)
	if err != nil {
		return "", err
	}
	initial := printer.Simple(run.Plan)
	printer.Replaced = run.Replaced
	text := printer.Analyzed(run.Plan, run.Metrics)
	if len(run.Replaced) > 0 {
		text = explain.Adaptive(text, initial)
	}
	text = section("Physical Plan", text)
	for i, finding := range findings.Of(ctx, run) {
		if i == 0 {
			text += "\n== Findings ==\n"
		}
		text += finding.String() + "\n"
	}
	return text, nil
}

func ignoredHints(plan physical.Plan) string {
	if hints := plan.Base().IgnoredHints; len(hints) > 0 {
		return "\n" + section("Ignored Hints", strings.Join(hints, "\n"))
	}
	return ""
}

func section(title, body string) string {
	return "== " + title + " ==\n" + strings.TrimRight(body, "\n") + "\n"
}

func discard(*vector.Batch) error { return nil }

// mostRecentRuns is how many runs a session can show the final plan of.
const mostRecentRuns = 4

// recentRuns are a session's last runs that could adapt. A client sends a
// DataFrame's plan anew with each request, so they are found by what they compute.
type recentRuns struct {
	mutex sync.Mutex
	runs  []*finished
}

type finished struct {
	query        *Query
	plan         physical.Plan
	profile      exec.Profile
	cacheChanges int64
}

func (r *recentRuns) add(run *finished) {
	if !run.query.settings.Adaptive || !hasExchange(run.plan) {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.runs = slices.Insert(r.runs[:min(len(r.runs), mostRecentRuns-1)], 0, run)
}

func hasExchange(plan physical.Plan) bool {
	_, ok := plan.(*physical.Exchange)
	return ok || slices.ContainsFunc(plan.Inputs(), hasExchange)
}

func (r *recentRuns) find(q *Query) *finished {
	r.mutex.Lock()
	runs := slices.Clone(r.runs)
	r.mutex.Unlock()
	for _, run := range runs {
		if same, err := q.SameSemantics(run.query); err == nil && same && run.query.settings.Tuning == q.settings.Tuning &&
			slices.Equal(run.query.settings.ExcludedRules, q.settings.ExcludedRules) && run.cacheChanges == q.cached.changes.Load() {
			return run
		}
	}
	return nil
}

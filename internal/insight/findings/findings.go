// Package findings says what is costly in a plan, and how to fix it.
package findings

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Severity says whether a finding needs attention.
type Severity string

// The severities.
const (
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A cost below these is a note.
const (
	largeBytes = 16 << 20
	manyRows   = 1_000_000
)

// Finding is one avoidable cost.
type Finding struct {
	Kind     string   `json:"kind"`
	Severity Severity `json:"severity"`
	Operator string   `json:"operator"`
	Message  string   `json:"message"`
	Bytes    int64    `json:"bytes,omitzero"`
	Rows     int64    `json:"rows,omitzero"`
	Fix      string   `json:"fix"`
}

// Cost spells the bytes or rows.
func (f Finding) Cost() string {
	switch {
	case f.Bytes > 0:
		return metrics.Bytes.Format(f.Bytes)
	case f.Rows > 0:
		return metrics.Count.Format(f.Rows) + " rows"
	}
	return ""
}

func (f Finding) String() string {
	cost := f.Cost()
	if cost != "" {
		cost = " (" + cost + ")"
	}
	return fmt.Sprintf("%s [%s] %s: %s%s. %s", f.Severity, f.Kind, f.Operator, f.Message, cost, f.Fix)
}

// Subject is a plan and, if it has run, what was measured.
type Subject struct {
	Plan     physical.Plan
	Zone     *time.Location
	Metrics  map[physical.Plan]*metrics.Set
	Replaced map[physical.Plan]physical.Plan
	// Overheads are the times outside the operators, and Elapsed the whole.
	Listing, Planning, Delivery, Elapsed time.Duration
}

// rules are tried on every operator.
var rules = []func(*inspector, physical.Plan){
	on((*inspector).fullScan), on((*inspector).computedFilter), on((*inspector).filterAboveScan), on((*inspector).smallFiles),
	on((*inspector).malformedRows), on((*inspector).unindexedMergeKey), on((*inspector).repeatedDistinct),
	on((*inspector).nestedLoop), on((*inspector).mismatchedKeys), on((*inspector).skew),
	on((*inspector).python), (*inspector).spill, (*inspector).outsideCodegen,
}

func on[P physical.Plan](rule func(*inspector, P)) func(*inspector, physical.Plan) {
	return func(i *inspector, plan physical.Plan) {
		if node, ok := plan.(P); ok {
			rule(i, node)
		}
	}
}

type inspector struct {
	Subject
	ctx   context.Context
	found []Finding
	// operator names the one being looked at.
	operator string
}

// Of returns a subject's findings, warnings first. Without metrics it reads tables' metadata, and no rows.
func Of(ctx context.Context, subject Subject) []Finding {
	i := &inspector{Subject: subject, ctx: ctx}
	for node := range (explain.Printer{Replaced: subject.Replaced}).Operators(subject.Plan) {
		i.operator = Name(node)
		for _, rule := range rules {
			rule(i, node)
		}
	}
	i.operator = "Query"
	for _, hint := range subject.Plan.Base().IgnoredHints {
		i.add(true, Finding{Kind: "ignored-hint", Message: strings.TrimSuffix(hint, "."), Fix: "Correct the hint, or remove it."})
	}
	i.overhead("listing", i.Listing, "Compact the files, name a narrower path, or use a table format, whose log needs no listing.")
	i.overhead("planning", i.Planning, "Write or checkpoint a part of the query, or compact the files whose footers it reads.")
	i.overhead("delivery", i.Delivery, "Write the result to files, or aggregate it before collecting.")
	slices.SortStableFunc(i.found, func(a, b Finding) int { return strings.Compare(string(b.Severity), string(a.Severity)) })
	return slices.Compact(i.found)
}

// Name returns an operator's name, with its table if it has one.
func Name(plan physical.Plan) string {
	if scan, ok := plan.(*physical.Scan); ok {
		name := scan.Name
		if name == "" {
			name = strings.Join(scan.Table.Locations()[:min(len(scan.Table.Locations()), 1)], "")
		}
		return strings.TrimSpace("Scan " + scan.Table.Format() + " " + name)
	}
	return physical.Name(plan)
}

func (i *inspector) add(serious bool, f Finding) {
	if f.Operator, f.Severity = i.operator, Note; serious {
		f.Severity = Warning
	}
	i.found = append(i.found, f)
}

func (i *inspector) spell(e expr.Expr) string {
	return explain.WithoutIDs(expr.Formatter{Zone: i.Zone}.Format(e))
}

// rows returns what an operator gave, or else what it is expected to.
func (i *inspector) rows(plan physical.Plan) int64 {
	if counted := i.Metrics[plan]; counted != nil {
		return counted.Get(metrics.OutputRows)
	}
	if inputs := plan.Inputs(); plan.EstimatedRows() == 0 && len(inputs) > 0 {
		return i.rows(inputs[0])
	}
	if scan, ok := plan.(*physical.Scan); ok && plan.EstimatedRows() == 0 {
		statistics, _ := scan.Table.Statistics(i.ctx, scan.Selection) // a run would report the failure
		return int64(statistics.Rows)
	}
	return int64(min(plan.EstimatedRows(), 1e18))
}

func (i *inspector) python(p *physical.Python) {
	rows := i.rows(p.Input)
	if counted := i.Metrics[p]; counted != nil {
		rows = counted.Get(metrics.PythonRows)
	}
	i.add(rows >= manyRows/10, Finding{
		Kind: "python-udf", Message: "`" + p.Call.Name + "` runs in Python", Rows: rows,
		Fix: "Use built-in functions if they can express it, or else filter first and use a pandas UDF.",
	})
}

func (i *inspector) spill(plan physical.Plan) {
	if bytes := i.Metrics[plan].Get(metrics.SpilledBytes); bytes > 0 {
		i.add(bytes >= largeBytes, Finding{Kind: "spill", Message: "it spilled to disk", Bytes: bytes, Fix: "Raise --memory, or give it fewer rows or columns."})
	}
}

func (i *inspector) outsideCodegen(plan physical.Plan) {
	_, outside := explain.Loops(plan)
	if _, scans := plan.(*physical.Scan); scans || len(outside) == 0 || len(plan.Inputs()) == 0 {
		return
	}
	i.add(false, Finding{
		Kind: "outside-codegen", Message: i.spell(outside[0].Expr) + " is not in generated code, since " + outside[0].Reason,
		Rows: i.rows(plan.Inputs()[0]), Fix: "It still runs vectorised. Look at it only if this operator takes much of the time.",
	})
}

func (i *inspector) overhead(kind string, spent time.Duration, fix string) {
	if spent >= 100*time.Millisecond && spent >= i.Elapsed/3 {
		message := fmt.Sprintf("%s took %s of %s", kind, metrics.Nanoseconds.Format(int64(spent)), metrics.Nanoseconds.Format(int64(i.Elapsed)))
		i.add(spent >= time.Second, Finding{Kind: "slow-" + kind, Message: message, Fix: fix})
	}
}

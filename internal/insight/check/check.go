// Package check holds plans to assertions, for a pull request.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Assertions are what every plan must keep to.
type Assertions struct {
	PartitionFilter, NoUDF bool
	// Pushed are columns on each of which some scan must have a filter.
	Pushed []string
	// Joins are the operators that joins may be.
	Joins []string
	// MostBytes and MostShare, if positive, limit the size of the files that a query opens.
	MostBytes int64
	MostShare float64
}

var joinNames = map[string][]string{
	"broadcast": {"BroadcastHashJoin"}, "shufflehash": {"ShuffledHashJoin"}, "hash": {"BroadcastHashJoin", "ShuffledHashJoin"},
	"merge": {"SortMergeJoin"}, "range": {"BroadcastRangeJoin"}, "cartesian": {"CartesianProduct"},
	"nestedloop": {"BroadcastNestedLoopJoin", "BlockNestedLoopJoin"},
}

// AllowJoin takes an operator's name, or a word for it such as broadcast.
func (a *Assertions) AllowJoin(given string) error {
	word := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(given))
	for short, names := range joinNames {
		if word == short {
			a.Joins = append(a.Joins, names...)
			return nil
		}
		for _, name := range names {
			if strings.EqualFold(name, word) || strings.EqualFold(name, word+"Join") {
				a.Joins = append(a.Joins, name)
				return nil
			}
		}
	}
	return fmt.Errorf("%q is not a join. Use broadcast, shuffle_hash, hash, merge, range, nested_loop, cartesian or an operator's name", given)
}

// Report is the outcome of a check.
type Report struct {
	Queries []Query `json:"queries"`
	// Failed are the assertions that did not hold of the queries together.
	Failed []string `json:"failed"`
	// Unsupported is what Carbide cannot run, and Errors what no engine could.
	Unsupported []string `json:"unsupported"`
	Errors      []string `json:"errors"`

	assertions Assertions
	pushedSeen []string
}

// Query is one plan that was checked.
type Query struct {
	Text     string             `json:"text"`
	Plan     string             `json:"plan"`
	Scanned  int64              `json:"bytesScanned"`
	OnDisk   int64              `json:"bytesOnDisk"`
	Findings []findings.Finding `json:"findings"`
	Failed   []string           `json:"failed"`
}

// NewReport returns a report of no queries.
func NewReport(assertions Assertions) *Report { return &Report{assertions: assertions} }

// IsUnsupported reports whether an error is about something that Carbide cannot run.
func IsUnsupported(err error) bool {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	return ok && failure.Class.SQLState == sqlerr.Unsupported.SQLState
}

// AddError takes a statement's failure.
func (r *Report) AddError(err error) {
	list := &r.Errors
	if IsUnsupported(err) {
		list = &r.Unsupported
	}
	if text := strings.ToValidUTF8(err.Error(), "?"); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// Add checks a plan, unless it reads no table and has nothing to report, or is already there.
func (r *Report) Add(ctx context.Context, text string, subject findings.Subject) {
	printer, a := explain.Printer{Zone: subject.Zone}, r.assertions
	q := Query{Text: strings.ToValidUTF8(strings.TrimSpace(text), "?"), Plan: strings.ToValidUTF8(explain.WithoutIDs(printer.Simple(subject.Plan)), "?")}
	q.Findings = findings.Of(ctx, subject)
	fail := func(format string, args ...any) { q.Failed = append(q.Failed, fmt.Sprintf(format, args...)) }
	scans := 0
	for plan := range printer.Operators(subject.Plan) {
		switch p := plan.(type) {
		case *physical.Scan:
			scans++
			r.checkScan(ctx, &q, p, fail)
		case *physical.Values:
			if p.Source != nil {
				scans++
			}
		case *physical.Join:
			if name := physical.Name(p); a.Joins != nil && !slices.Contains(a.Joins, name) {
				fail("--join: the plan has a %s", name)
			}
		case *physical.Python:
			if a.NoUDF {
				fail("--no-udf: `%s` runs in Python", p.Call.Name)
			}
		}
	}
	if a.MostBytes > 0 && q.Scanned > a.MostBytes || a.MostShare > 0 && float64(q.Scanned) > a.MostShare*float64(q.OnDisk) {
		fail("--max-scan: it opens %s", q.share())
	}
	if scans+len(q.Findings)+len(q.Failed) > 0 && !slices.ContainsFunc(r.Queries, func(other Query) bool { return other.Plan == q.Plan }) {
		r.Queries = append(r.Queries, q)
	}
}

func (q Query) share() string {
	return fmt.Sprintf("%s of the %s in its tables (%.0f%%)", metrics.Bytes.Format(q.Scanned), metrics.Bytes.Format(q.OnDisk), 100*float64(q.Scanned)/float64(max(q.OnDisk, 1)))
}

func (r *Report) checkScan(ctx context.Context, q *Query, scan *physical.Scan, fail func(string, ...any)) {
	statistics, err := scan.Table.Statistics(ctx, scan.Selection)
	if err != nil {
		r.AddError(err)
	}
	_, whole := findings.Extent(scan)
	q.Scanned, q.OnDisk = q.Scanned+statistics.Bytes, q.OnDisk+max(whole, statistics.Bytes)
	if keys := findings.PartitionColumns(scan); r.assertions.PartitionFilter && keys != nil && !findings.PrunesPartitions(scan) {
		fail("--require-partition-filter: %s has no filter on %s", findings.Name(scan), strings.Join(keys, " or "))
	}
	pushed := slices.DeleteFunc(slices.Clone(scan.Selection.Filters), func(filter expr.Expr) bool { return !explain.Pushed(filter) })
	for _, column := range expr.Columns(append(pushed, scan.Selection.PartitionFilters...)...) {
		r.pushedSeen = append(r.pushedSeen, strings.ToLower(column.Name))
	}
}

// Finish judges what only all the queries together can meet.
func (r *Report) Finish() {
	for _, column := range r.assertions.Pushed {
		if !slices.Contains(r.pushedSeen, strings.ToLower(column)) {
			r.Failed = append(r.Failed, "--require-pushed: no scan has a filter on "+column)
		}
	}
}

// The exit statuses of a check.
const (
	Clean = iota
	Flagged
	Broken
)

// Status says how the check went.
func (r *Report) Status() int {
	switch warnings, failed := r.counts(); {
	case len(r.Unsupported)+len(r.Errors) > 0:
		return Broken
	case warnings+failed > 0:
		return Flagged
	}
	return Clean
}

func (r *Report) counts() (warnings, failed int) {
	for _, q := range r.Queries {
		for _, finding := range q.Findings {
			if finding.Severity == findings.Warning {
				warnings++
			}
		}
		failed += len(q.Failed)
	}
	return warnings, failed + len(r.Failed)
}

package history

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/insight/findings"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// A stage is an operator that does work of its own kind, with its exchanges and
// the filters and projections above it. Its id leaves out all that may change
// while a job stays the same job: literals, filters, columns and algorithms.

// numbers matches the dates and run numbers in a path.
var numbers = regexp.MustCompile(`[0-9]+`)

var literals = regexp.MustCompile(quoted)

func digest(parts ...string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(strings.Join(parts, "\x00")))
}

// firstColumn tells apart two operators of one kind, and stays the same when columns are added.
func firstColumn(exprs []expr.Expr) string {
	if columns := expr.Columns(exprs[:min(len(exprs), 1)]...); len(columns) > 0 {
		return columns[0].Name
	}
	return ""
}

func sortedBy(keys []expr.SortKey) string {
	if len(keys) == 0 {
		return ""
	}
	return firstColumn([]expr.Expr{keys[0].Expr})
}

// identity returns the kind of stage that an operator starts, or "", and what tells it from others of that kind.
func identity(plan physical.Plan) (kind, detail string) {
	switch p := plan.(type) {
	case *physical.Scan:
		return "Scan", numbers.ReplaceAllString(strings.Join(p.Table.Locations()[:min(len(p.Table.Locations()), 1)], ""), "0")
	case *physical.Aggregate:
		if len(p.Calls) > 0 {
			detail = p.Calls[0].Function.Name
		}
		if partial, ok := p.Input.(*physical.Exchange); ok && p.Phase == physical.Final {
			return "Aggregate", detail + " " + firstColumn(expr.Definitions(partial.Input.(*physical.Aggregate).Keys))
		}
	case *physical.Join:
		return "Join", fmt.Sprint(p.Type)
	case *physical.Sort:
		if !p.Local {
			return "Sort", sortedBy(p.Keys)
		}
	case *physical.TopN:
		return "TopN", sortedBy(p.Keys)
	case *physical.Window:
		return "Window", firstColumn(p.PartitionBy)
	case *physical.Python:
		return "Python", p.Call.Name
	case *physical.Write:
		return "Write", p.Sink.Format()
	}
	if len(plan.Inputs()) == 0 {
		return "Source", ""
	}
	return "", ""
}

// stager turns a finished plan into stages and a graph.
type stager struct {
	*Finished
	// perSecond converts the workers' time to elapsed time.
	perSecond float64
	stages    []*alerts.Stage
	taken     map[string]int
}

// piece is a subtree, with the stage that its top belongs to and its shape.
type piece struct {
	stage *alerts.Stage
	// feeding are exchanges and partial phases, which belong to the stage above.
	feeding []physical.Plan
	shape   string
	scanned alerts.Stage
}

func (s *stager) visit(node *explain.Node) (*Operator, piece) {
	counted := s.Metrics[node.Plan]
	op := &Operator{Name: findings.Name(node.Plan), Line: clip(node.Line, 2000), Counters: map[string]int64{}}
	op.Seconds = float64(counted.Get(metrics.Time)) * s.perSecond
	for counter, value := range counted.All {
		op.Counters[counter.String()] = value
	}
	var whole piece
	var shapes []string
	for _, input := range node.Inputs {
		below, part := s.visit(input)
		op.Inputs, shapes = append(op.Inputs, below), append(shapes, part.shape)
		whole.stage, whole.feeding = part.stage, append(whole.feeding, part.feeding...)
		addScans(&whole.scanned, part.scanned)
	}
	if scan, ok := node.Plan.(*physical.Scan); ok {
		whole.scanned = scanned(scan, counted)
		op.Counters[TableBytes] = whole.scanned.TableBytes
	}
	kind, detail := identity(node.Plan)
	if kind == "Join" { // whose order is the optimizer's to change
		shapes = strings.Fields(strings.Join(shapes, " "))
	}
	slices.Sort(shapes)
	whole.shape = strings.Join(shapes, " ")
	switch {
	case kind != "":
		if own := digest(kind, detail, whole.shape); kind != "Join" {
			whole.shape = own
		}
		whole.stage = s.start(kind, digest(kind, detail, whole.shape), op.Name, whole)
		whole.stage.Rows = counted.Get(metrics.OutputRows)
		for _, plan := range append(whole.feeding, node.Plan) {
			s.charge(whole.stage, plan)
		}
		whole.feeding = nil
	case feeds(node.Plan):
		whole.feeding = append(whole.feeding, node.Plan)
	default:
		s.charge(whole.stage, node.Plan)
	}
	return op, whole
}

// TableBytes is the counter of a scan that has its whole table's size.
const TableBytes = "tableSize"

func feeds(plan physical.Plan) bool {
	switch plan.(type) {
	case *physical.Exchange, *physical.Aggregate, *physical.GroupLimit, *physical.ShuffleRead, *physical.Sort:
		return true
	}
	return false
}

func scanned(scan *physical.Scan, counted *metrics.Set) alerts.Stage {
	facts := alerts.Stage{BytesRead: counted.Get(metrics.BytesRead), Filters: len(scan.Selection.PartitionFilters)}
	facts.RowsRead = max(counted.Get(metrics.RowsRead), counted.Get(metrics.OutputRows))
	_, facts.TableBytes = findings.Extent(scan)
	for _, filter := range scan.Selection.Filters {
		if explain.Pushed(filter) {
			facts.Filters++
		}
	}
	return facts
}

func addScans(to *alerts.Stage, from alerts.Stage) {
	to.RowsRead, to.BytesRead = to.RowsRead+from.RowsRead, to.BytesRead+from.BytesRead
	to.TableBytes, to.Filters = to.TableBytes+from.TableBytes, to.Filters+from.Filters
}

func (s *stager) start(kind, shape, name string, of piece) *alerts.Stage {
	stage := of.scanned
	s.taken[shape]++
	stage.ID, stage.Name = fmt.Sprintf("%s-%s-%d", kind, shape[:8], s.taken[shape]), name
	s.stages = append(s.stages, &stage)
	return &stage
}

func (s *stager) charge(stage *alerts.Stage, plan physical.Plan) {
	counted := s.Metrics[plan]
	stage.Seconds += float64(counted.Get(metrics.Time)) * s.perSecond
	stage.Spilled, stage.Peak = stage.Spilled+counted.Get(metrics.SpilledBytes), max(stage.Peak, counted.Get(metrics.PeakMemory))
	stage.Tasks, stage.Shuffled = stage.Tasks+counted.Get(metrics.Tasks), stage.Shuffled+counted.Get(metrics.ShuffleBytes)
	if moved := counted.Get(metrics.MovedBytes); moved > 0 && counted.Get(metrics.ShuffleBytes) > 0 {
		stage.Skew = max(stage.Skew, float64(counted.Get(metrics.LargestPartition)*counted.Get(metrics.Partitions))/float64(moved))
	}
	stage.Columns = max(stage.Columns, len(plan.Output()))
	if first, last, ran := counted.Span(); ran {
		if start := first.Sub(s.Started).Seconds(); stage.End == 0 || start < stage.Start {
			stage.Start = start
		}
		stage.End = max(stage.End, last.Sub(s.Started).Seconds())
	}
}

// stagesOf shares out the elapsed time of a run by what its workers did.
func stagesOf(run *Finished, printer explain.Printer) (stages []alerts.Stage, graph *Operator, whole piece) {
	s := &stager{Finished: run, taken: map[string]int{}}
	worked, seen := float64(run.Delivery), map[*metrics.Set]bool{}
	for _, counted := range run.Metrics {
		if !seen[counted] {
			worked, seen[counted] = worked+float64(counted.Get(metrics.Time)), true
		}
	}
	before := run.Listing + run.Planning
	s.perSecond = max(run.Elapsed-before-run.Queued, 0).Seconds() / max(worked, 1)
	graph, whole = s.visit(printer.Tree(run.Plan))
	overhead := func(name string, start, spent time.Duration) alerts.Stage {
		stage := whole.scanned
		stage.ID, stage.Name, stage.Seconds, stage.Start, stage.End = name, name, spent.Seconds(), start.Seconds(), (start + spent).Seconds()
		return stage
	}
	stages = []alerts.Stage{overhead("Listing", 0, run.Listing), overhead("Planning", run.Listing, run.Planning)}
	for _, stage := range s.stages {
		stages = append(stages, *stage)
	}
	delivering := time.Duration(float64(run.Delivery) * s.perSecond * 1e9)
	delivery := overhead("Result delivery", run.Elapsed-delivering, delivering)
	delivery.Rows, delivery.Columns = run.Rows, len(run.Plan.Output())
	return append(stages, delivery), graph, whole
}

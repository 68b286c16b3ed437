// Package exec runs physical plans.
package exec

import (
	"context"
	"errors"
	"maps"
	"runtime/debug"
	"time"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/aggregate"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/exec/window"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// threadMemory is what a worker needs for buffers that cannot spill. A query
// with too small a share of the budget runs on fewer threads.
const threadMemory = 48 << 20

// Resources are what a query may use.
type Resources struct {
	Memory  *memory.Arbiter
	Threads int
	Python  *python.Pool
	// Rehearsing makes every table seem empty.
	Rehearsing bool
	// Filters and FirstPartition are what a task is told of the rest of its query.
	Filters        Filters
	FirstPartition int
}

// Filters holds those that have been learnt. Each gives the filter of a scan's column, or nil.
type Filters map[physical.RuntimeFilterID]func(*expr.Column) source.RuntimeFilter

// Profile is what a run found out.
type Profile struct {
	// Metrics holds the counters of each operator that ran.
	Metrics map[physical.Plan]*metrics.Set
	// Replaced holds what ran in the place of each operator that adapted to measured sizes.
	Replaced map[physical.Plan]physical.Plan
	// Queued is how long the query waited for memory.
	Queued     time.Duration
	PeakMemory int64
	// Receipt is that of a write which has one.
	Receipt any
}

func (p Profile) replace(planned, ran physical.Plan) {
	p.Replaced[planned], p.Metrics[ran] = ran, p.Metrics[planned]
}

// Run runs a plan and lends its batches to emit, in order and one at a time.
// When it returns, with or without an error, all its memory has been freed.
func Run(ctx context.Context, plan physical.Plan, settings *conf.Settings, resources Resources, emit func(*vector.Batch) error) (Profile, error) {
	asked := time.Now()
	account, err := resources.Memory.Admit(ctx, "the query")
	if err != nil {
		return Profile{}, sqlerr.Canceled.New("The query was cancelled while it queued: %w.", err)
	}
	threads := max(min(resources.Threads, int(resources.Memory.Share()/threadMemory)), 1)
	r := &run{
		query:   &pipeline.Query{Context: ctx, Settings: settings, Threads: threads, FirstPartition: resources.FirstPartition},
		account: account, python: resources.Python, rehearsing: resources.Rehearsing,
		shared: map[*physical.Shared]*pipeline.Buffer{}, levels: map[logical.ResultID]*pipeline.Buffer{},
		profile: Profile{Metrics: map[physical.Plan]*metrics.Set{}, Replaced: map[physical.Plan]physical.Plan{}, Queued: time.Since(asked)},
		filters: Filters{},
	}
	maps.Copy(r.filters, resources.Filters)
	err = r.deliver(plan, func(b *vector.Batch) error { return account.Deliver(func() error { return emit(b) }) })
	r.live = append(r.live, r.keepers...)
	r.release(0)
	r.profile.PeakMemory = r.account.Peak()
	r.account.Close()
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		err = sqlerr.Canceled.New("The query was cancelled: %w.", context.Cause(ctx))
	}
	return r.profile, err
}

// run is one execution of a plan. Asking for a node's stream runs everything
// below it that has to see all its input first, and leaves the rest to whoever
// drains the stream.
type run struct {
	query      *pipeline.Query
	account    *memory.Account
	python     *python.Pool
	profile    Profile
	rehearsing bool
	filters    Filters
	// live are the operators that still hold memory, each before those below it.
	live         []*pipeline.Operator
	observations []*observation
	// keepers own the shared rows.
	keepers []*pipeline.Operator
	// levels holds what each running recursion made last.
	levels map[logical.ResultID]*pipeline.Buffer
	shared map[*physical.Shared]*pipeline.Buffer
}

func (r *run) deliver(plan physical.Plan, emit pipeline.Push) (err error) {
	defer sqlerr.Recover(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	rows, err := r.stream(plan)
	if err != nil {
		return err
	}
	client := &pipeline.Operator{Query: r.query, Memory: r.account}
	err = client.InOrder(rows, expr.Types(plan.Output()), emit)
	for _, observed := range r.observations {
		if err == nil {
			err = observed.finish()
		}
	}
	return err
}

func (r *run) operator(node physical.Plan) *pipeline.Operator {
	op := r.open(node)
	r.live = append(r.live, op)
	return op
}

func (r *run) open(node physical.Plan) *pipeline.Operator {
	op := &pipeline.Operator{Query: r.query, Memory: r.account.Open(physical.Name(node)), Metrics: r.profile.Metrics[node]}
	if op.Metrics == nil { // a recursion's step runs many times
		op.Metrics = &metrics.Set{}
	}
	op.Spill = spill.NewSpace(r.query.Settings, op.Metrics)
	r.profile.Metrics[node] = op.Metrics
	return op
}

// release frees the memory of all live operators but the first few.
func (r *run) release(keep int) {
	for _, op := range r.live[keep:] {
		op.Metrics.Add(metrics.PeakMemory, max(op.Memory.Peak()-op.Metrics.Get(metrics.PeakMemory), 0))
		op.Memory.Close()
		op.Spill.Close()
	}
	r.live = r.live[:keep]
}

// consume hands the input's stream to an operator that drains it, and then
// frees what made it.
func (r *run) consume[T any](input physical.Plan, drain func(pipeline.Stream) (T, error)) (result T, err error) {
	defer r.release(len(r.live))
	rows, err := r.stream(input)
	if err != nil {
		return result, err
	}
	return drain(rows)
}

// extend adds a streaming operator to the input's stream.
func (r *run) extend(op *pipeline.Operator, input physical.Plan, step pipeline.Step) (pipeline.Stream, error) {
	rows, err := r.stream(input)
	return op.Extend(rows, step), err
}

func (r *run) stream(plan physical.Plan) (pipeline.Stream, error) {
	op := r.operator(plan)
	switch node := plan.(type) {
	case *physical.Scan:
		if r.rehearsing && node.Table.Locations() != nil {
			return op.Morsels(0, nil), nil
		}
		return r.scan(op, node), nil
	case *physical.Values:
		return values(op, node), nil
	case *physical.Range:
		return numbers(op, node)
	case *physical.Filter:
		return r.extend(op, node.Input, filter(op, node))
	case *physical.Project:
		return r.extend(op, node.Input, project(op, node.Input, node.Exprs))
	case *physical.Expand:
		return r.extend(op, node.Input, project(op, node.Input, node.Lists...))
	case *physical.Generate:
		return r.extend(op, node.Input, generate(op, node))
	case *physical.Exchange:
		// The operator above partitions in memory; this only counts the rows.
		return r.extend(op, node.Input, pipeline.PassOn)
	case *physical.Python:
		rows, err := r.stream(node.Input)
		if err != nil {
			return rows, err
		}
		return python.Run(op, r.python, node, rows)
	case *physical.CollectMetrics:
		return r.observe(op, node)
	case *physical.Union:
		return r.union(op, node)
	case *physical.Aggregate:
		return r.aggregate(op, node)
	case *physical.Join:
		return r.join(op, node)
	case *physical.Sort:
		if node.Local {
			rows, err := r.stream(node.Input)
			if err != nil {
				return rows, err
			}
			return sort.Sort(op, node, rows)
		}
		return r.consume(node.Input, func(rows pipeline.Stream) (pipeline.Stream, error) { return sort.Sort(op, node, rows) })
	case *physical.TopN:
		threshold := sort.NewThreshold(node)
		r.filters[node.Filter] = threshold.For
		return r.consume(node.Input, func(rows pipeline.Stream) (pipeline.Stream, error) { return sort.TopN(op, node, threshold, rows) })
	case *physical.Window:
		return r.window(op, node)
	case *physical.UnionLoop:
		return r.loop(op, node)
	case *physical.UnionLoopRef:
		return r.levels[node.ID].Stream(op), nil
	case *physical.Reuse:
		return r.reuse(op, node)
	case *physical.Repartition:
		return r.repartition(op, node)
	case *physical.Limit:
		return r.consume(node.Input, func(rows pipeline.Stream) (pipeline.Stream, error) { return limit(op, node, rows) })
	case *physical.Write:
		return pipeline.Stream{}, r.write(op, node)
	default:
		return pipeline.Stream{}, sqlerr.Internal.New("There is no operator for %T.", plan)
	}
}

func (r *run) union(op *pipeline.Operator, node *physical.Union) (pipeline.Stream, error) {
	branches := make([]pipeline.Stream, len(node.Branches))
	for i, branch := range node.Branches {
		var err error
		if branches[i], err = r.extend(op, branch, pipeline.Branch()); err != nil {
			return pipeline.Stream{}, err
		}
	}
	return pipeline.Concat(branches...), nil
}

func (r *run) aggregate(op *pipeline.Operator, final *physical.Aggregate) (pipeline.Stream, error) {
	exchange := final.Input.(*physical.Exchange)
	node := exchange.Input.(*physical.Aggregate)
	moved, first := r.operator(exchange), r.operator(node)
	phases := aggregate.Phases{Partial: first, Exchange: moved, Final: op}
	if node.Sorted {
		rows, err := r.stream(node.Input)
		return aggregate.Sorted(phases, node, rows), err
	}
	return r.consume(node.Input, func(rows pipeline.Stream) (pipeline.Stream, error) { return aggregate.Hashed(phases, node, rows) })
}

// window also does the work of a GroupLimit's phases below it.
func (r *run) window(op *pipeline.Operator, node *physical.Window) (pipeline.Stream, error) {
	input, limit := node.Input, (*sort.GroupLimit)(nil)
	if final, ok := input.(*physical.GroupLimit); ok {
		partial := final.Input.Inputs()[0].(*physical.GroupLimit)
		input, limit = partial.Input, &sort.GroupLimit{Ranking: final.Ranking, Count: final.Count, Metrics: r.operator(partial).Metrics}
	}
	return r.consume(input, func(rows pipeline.Stream) (pipeline.Stream, error) { return window.Run(op, node, limit, rows) })
}

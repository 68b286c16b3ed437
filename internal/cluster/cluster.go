// Package cluster runs a physical plan as stages of tasks on other processes.
//
// The coordinator goes up the plan, gathering operators into fragments. Where rows have to
// meet, it runs the fragments so far as a stage whose tasks write to shared storage, and plans
// the rest by the sizes that they report. A task is a fragment with a share of its inputs, and
// runs on the operators of package exec. Whatever cannot travel runs on the coordinator.
package cluster

import (
	"context"
	"log/slog"
	"math"
	"os"
	"sync"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/join"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Executor runs tasks somewhere. It is safe for concurrent use.
type Executor interface {
	// Capacity returns how many tasks can run at once, and on how many threads each.
	Capacity() (slots, threads int)
	// Open returns what runs the tasks of a stage, as Worker.Run would, until release is called.
	// Its error means that the attempt was lost, and says nothing about the query.
	Open(stage []byte) (run func(ctx context.Context, task []byte) ([]byte, error), release func())
}

// Cluster is an executor, and a folder that all its processes share.
type Cluster struct {
	Executor
	Folder string

	// leaving counts the queries that have ended, and whose attempts are still being stopped.
	leaving sync.WaitGroup
}

// Wait returns once the queries that have ended have left nothing behind.
func (c *Cluster) Wait() { c.leaving.Wait() }

// cleanupTime bounds the removal of a query's files.
const cleanupTime = time.Minute

// query is one run of a plan. Its methods fail by panicking with a failure.
type query struct {
	*Cluster
	ctx       context.Context
	settings  *conf.Settings
	resources exec.Resources
	stores    objstore.Stores
	folder    string
	// partitions is how many a shuffle has, unless the user asked for a number.
	slots, threads, partitions int

	profile exec.Profile
	// origins holds, for an operator of a fragment, that of the plan whose work it does.
	origins map[physical.Plan]physical.Plan
	filters map[physical.RuntimeFilterID]*join.Summary
	shared  map[*physical.Shared]*output
	// distant remembers which operators have one that tasks can run below them.
	distant map[physical.Plan]bool
	// attempts counts those that have not ended, though their stage has.
	attempts sync.WaitGroup
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Run is exec.Run on the cluster, if the plan reads enough to be worth that.
func (c *Cluster) Run(ctx context.Context, plan physical.Plan, settings *conf.Settings, resources exec.Resources, emit func(*vector.Batch) error) (_ exec.Profile, err error) {
	q := &query{
		Cluster: c, ctx: ctx, settings: settings, resources: resources, stores: objstore.Stores{}.With(settings.Outside),
		folder:  objstore.Join(c.Folder, "carbide-shuffle-"+uuid.New().String()),
		profile: exec.Profile{Metrics: map[physical.Plan]*metrics.Set{}, Replaced: map[physical.Plan]physical.Plan{}},
		origins: map[physical.Plan]physical.Plan{}, filters: map[physical.RuntimeFilterID]*join.Summary{},
		shared: map[*physical.Shared]*output{}, distant: map[physical.Plan]bool{},
	}
	bytes := q.inputBytes(plan)
	if bytes < settings.Cluster.LeastInput || !q.isDistant(plan) || resources.Rehearsing {
		return exec.Run(ctx, plan, settings, resources, emit)
	}
	q.slots, q.threads = c.Capacity()
	q.slots, q.partitions = max(q.slots, 1), q.partitionsFor(bytes)
	if !objstore.IsRemote(q.folder) {
		if err := os.MkdirAll(q.folder, 0o700); err != nil {
			return q.profile, sqlerr.ShuffleFailed.New("Cannot use the --shuffle-dir: %w.", err)
		}
	}
	defer q.clean()
	return q.profile, q.run(plan, emit)
}

func (q *query) run(plan physical.Plan, emit func(*vector.Batch) error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	if write, ok := plan.(*physical.Write); ok {
		q.write(write)
	} else {
		q.runHere(q.here(q.flow(plan), plan), plan, emit)
	}
	return nil
}

// clean removes a query's files once no attempt can add to them, which the query does not wait for.
func (q *query) clean() {
	q.leaving.Go(func() {
		q.attempts.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(q.ctx), cleanupTime)
		defer cancel()
		if err := files.RemoveAll(ctx, q.stores, q.folder); err != nil {
			slog.Warn("cannot remove a query's shuffle files", "folder", q.folder, "error", err)
		}
	})
}

// inputBytes estimates what a plan reads, from metadata.
func (q *query) inputBytes(plan physical.Plan) (bytes int64) {
	switch node := plan.(type) {
	case *physical.Scan:
		statistics, _ := node.Table.Statistics(q.ctx, node.Selection) // the scan reports a failure
		return statistics.Bytes
	case *physical.Range:
		return rangeBytes(node)
	}
	for _, input := range plan.Inputs() {
		bytes = min(bytes+q.inputBytes(input), math.MaxInt64/2)
	}
	return bytes
}

const (
	// partitionsPerSlot leaves coalescing enough pieces to make even tasks of.
	partitionsPerSlot = 8
	mostPartitions    = 1 << 14
	// expansion is about how much larger rows are in memory than in files.
	expansion = 4
)

// partitionsFor heeds the settings if they have been changed.
func (q *query) partitionsFor(inputBytes int64) int {
	s := q.settings
	if s.JoinPartitions() != conf.Default().JoinPartitions() || !s.Adaptive || !s.CoalescePartitions {
		return s.JoinPartitions()
	}
	return int(min(max(inputBytes/max(s.AdvisoryBytes/expansion, 1), int64(partitionsPerSlot*max(q.slots, 1))), mostPartitions))
}

func (q *query) metricsOf(node physical.Plan) *metrics.Set {
	if q.profile.Metrics[node] == nil {
		q.profile.Metrics[node] = &metrics.Set{}
	}
	return q.profile.Metrics[node]
}

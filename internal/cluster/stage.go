package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/join"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// partitionNumbers are those that keep monotonically_increasing_id positive.
	partitionNumbers = 1 << 30
	// mostLosses is how many of a task's attempts may be lost with their workers.
	mostLosses = 4
	// A task gets a second attempt once it has taken so many times as long as those that have ended, and at least leastStraggle.
	straggleFactor = 3
	leastStraggle  = 3 * time.Second
	watchEvery     = 200 * time.Millisecond
)

// stage is the tasks of some fragments.
type stage struct {
	*query
	owner     physical.Plan
	fragments []fragment
	tasks     []assignment
}

type assignment struct {
	fragment int
	task
}

func (q *query) newStage(rows flow, owner physical.Plan) *stage {
	s := &stage{query: q, owner: owner, fragments: rows}
	for i, f := range rows {
		for _, shares := range f.tasks() {
			s.tasks = append(s.tasks, assignment{i, task{Shares: shares}})
		}
	}
	// No two tasks have a partition's number in common, not even in different branches of a union.
	var fragmentStart int
	for number := range s.tasks {
		t := &s.tasks[number]
		if t.FirstPartition = number * (partitionNumbers / len(s.tasks)); number == 0 || t.fragment != s.tasks[number-1].fragment {
			fragmentStart = t.FirstPartition
		}
		if rows[t.fragment].exact && len(t.Shares) > 0 {
			t.FirstPartition = fragmentStart + t.Shares[0].(shuffle.Part).FirstPartition
		}
	}
	return s
}

// specOf sends along the filters that a fragment uses and does not learn for itself.
func (q *query) specOf(f fragment) spec {
	filters := map[physical.RuntimeFilterID]*join.Summary{}
	walk(f.plan, func(node physical.Plan) {
		if scan, ok := node.(*physical.Scan); ok {
			for _, use := range scan.RuntimeFilters {
				filters[use.ID] = q.filters[use.ID]
			}
		}
	})
	walk(f.plan, func(node physical.Plan) {
		if own, ok := node.(*physical.Join); ok {
			for _, key := range own.Keys {
				delete(filters, key.Filter)
			}
		}
	})
	maps.DeleteFunc(filters, func(_ physical.RuntimeFilterID, summary *join.Summary) bool { return summary == nil })
	return spec{Plan: f.plan, Slots: f.slots, Settings: q.settings, Filters: filters, Environment: q.resources.Python.Environment}
}

// bind gives a fragment with one task its share.
func (f fragment) bind() { bind(f.slots, f.tasks()[0]) }

// runHere runs a fragment on the coordinator.
func (q *query) runHere(f fragment, owner physical.Plan, emit func(*vector.Batch) error) {
	q.runTaskHere(f, task{Shares: f.tasks()[0]}, owner, emit)
}

func (q *query) runTaskHere(f fragment, t task, owner physical.Plan, emit func(*vector.Batch) error) any {
	started := time.Now()
	outcome, profile, err := q.specOf(f).run(q.ctx, t, q.resources, emit)
	q.count(f, owner, outcome, started)
	maps.Copy(q.profile.Replaced, profile.Replaced)
	for _, ran := range profile.Replaced {
		q.profile.Metrics[ran] = profile.Metrics[ran]
	}
	check(err)
	return outcome.Receipt
}

// count adds a task's counters to the operators of the plan. The time and spills of any others are the owner's.
func (q *query) count(f fragment, owner physical.Plan, outcome result, started time.Time) {
	counters, now := outcome.Counters, time.Now()
	walk(f.plan, func(node physical.Plan) {
		if len(counters) == 0 {
			return
		}
		origin, planned := q.origins[node]
		counted := q.metricsOf(cmp.Or(origin, owner))
		for counter, value := range counters[0] {
			switch counter {
			case metrics.PeakMemory, metrics.LargestPartition, metrics.Partitions:
				if planned {
					counted.Add(counter, max(value-counted.Get(counter), 0))
				}
			case metrics.Time, metrics.Spills, metrics.SpilledBytes, metrics.SpilledBytesOnDisk:
				counted.Add(counter, value)
			default:
				counted.Add(counter, value*int64(vector.Bit(planned && counter != metrics.MovedBytes)))
			}
		}
		counted.Spanned(started, now)
		counters = counters[1:]
	})
	q.profile.PeakMemory = max(q.profile.PeakMemory, outcome.PeakMemory)
}

// attempt is one try of a task.
type attempt struct {
	task    int
	started time.Time
	cancel  func()
	reply   []byte
	lost    error
}

// scheduler runs some of a stage's tasks, of which it keeps only a few more under way than can run.
type scheduler struct {
	*stage
	ctx     context.Context
	runners map[int]func(context.Context, []byte) ([]byte, error)
	closers []func()
	ended   chan *attempt
	// running holds the attempts of each task that has not ended.
	running map[int][]*attempt
	losses  map[int]int
	// done counts the tasks that have ended, and spent adds up their times.
	done  int
	spent time.Duration
}

// run gives take the receipt of exactly one attempt of each task from first up to end.
func (s *stage) run(first, end int, take func(task int, receipt any)) {
	ctx, cancel := context.WithCancel(s.ctx)
	r := &scheduler{stage: s, ctx: ctx, runners: map[int]func(context.Context, []byte) ([]byte, error){}, ended: make(chan *attempt), running: map[int][]*attempt{}, losses: map[int]int{}}
	defer func() {
		cancel()
		for _, release := range r.closers {
			release()
		}
	}()
	progress, watch := metrics.ProgressOf(ctx), time.NewTicker(watchEvery)
	defer watch.Stop()
	progress.Known.Add(int64(end - first))
	for next := first; next < end || len(r.running) > 0; {
		slots, _ := s.Capacity()
		if next < end && len(r.running) < tasksPerSlot*max(slots, 1) {
			if progress.Started.Add(1); s.fragments[s.tasks[next].fragment].here {
				take(next, s.runTaskHere(s.fragments[s.tasks[next].fragment], s.tasks[next].task, s.owner, nil))
				progress.Done.Add(1)
			} else {
				r.launch(next)
			}
			next++
			continue
		}
		select {
		case <-ctx.Done():
			check(sqlerr.Canceled.New("The query was cancelled: %w.", context.Cause(s.ctx)))
		case <-watch.C:
			r.hurry(next == end)
		case a := <-r.ended:
			if receipt, counts := r.settle(a); counts {
				take(a.task, receipt)
				progress.Done.Add(1)
			}
		}
	}
}

func (r *scheduler) launch(number int) {
	t := r.tasks[number]
	if r.runners[t.fragment] == nil {
		run, release := r.Open(must(codec().Encode(r.specOf(r.fragments[t.fragment]))))
		r.runners[t.fragment], r.closers = run, append(r.closers, release)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	a, run, encoded := &attempt{task: number, started: time.Now(), cancel: cancel}, r.runners[t.fragment], must(codec().Encode(t.task))
	r.running[number] = append(r.running[number], a)
	r.attempts.Go(func() {
		defer cancel()
		a.reply, a.lost = run(ctx, encoded)
		select {
		case r.ended <- a:
		case <-r.ctx.Done():
		}
	})
}

// hurry gives stragglers a second attempt, once nothing else is waiting.
func (r *scheduler) hurry(allStarted bool) {
	for number, attempts := range r.running {
		if allStarted && r.done >= len(r.running) && len(attempts) == 1 && time.Since(attempts[0].started) > max(straggleFactor*r.spent/time.Duration(r.done), leastStraggle) {
			r.metricsOf(r.owner).Add(metrics.RepeatedTasks, 1)
			r.launch(number)
		}
	}
}

// settle reports whether an attempt that has ended is the one that counts.
func (r *scheduler) settle(a *attempt) (receipt any, counts bool) {
	others, wanted := r.running[a.task]
	if others = slices.DeleteFunc(others, func(other *attempt) bool { return other == a }); !wanted {
		return nil, false
	}
	if a.lost != nil {
		check(r.ctx.Err())
		if r.losses[a.task]++; r.losses[a.task] >= mostLosses {
			check(sqlerr.TaskLost.New("A task was lost %d times, last because: %v", mostLosses, a.lost))
		}
		if r.running[a.task] = others; len(others) == 0 {
			r.metricsOf(r.owner).Add(metrics.RepeatedTasks, 1)
			r.launch(a.task)
		}
		return nil, false
	}
	for _, other := range others {
		other.cancel()
	}
	delete(r.running, a.task)
	outcome := must(codec().Decode[result](a.reply))
	r.done, r.spent = r.done+1, r.spent+time.Since(a.started)
	r.metricsOf(r.owner).Add(metrics.Tasks, 1)
	r.count(r.fragments[r.tasks[a.task].fragment], r.owner, outcome, a.started)
	if outcome.Failure != nil {
		check(outcome.Failure)
	}
	return outcome.Receipt, true
}

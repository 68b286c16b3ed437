package pipeline

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Sink is one worker's end of a stream.
type Sink interface {
	Push(*vector.Batch) error
}

// Push implements Sink.
func (p Push) Push(b *vector.Batch) error { return p(b) }

// MorselSink is a Sink that wants to know when Worker.Morsel is complete, even
// if it gave no rows.
type MorselSink interface {
	Sink
	EndMorsel() error
}

// Drain runs the input to its end, and returns the sinks of the workers that
// took part: possibly none. Their time is the operator's.
func (o *Operator) Drain[S Sink](input Stream, newSink func(*Worker) (S, error)) ([]S, error) {
	var workers []*Worker
	var sinks []S
	first, firstPartition := 0, o.FirstPartition
	err := input.each(func(p pipeline) error {
		morsels, err := p.start()
		if err != nil {
			return err
		}
		for len(workers) < min(o.Threads, morsels) {
			w := &Worker{Index: len(workers), views: []partitionView{{Partition: &function.Partition{}}}}
			sink, err := newSink(w)
			if err != nil {
				return err
			}
			workers, sinks = append(workers, w), append(sinks, sink)
		}
		defer func() { first, firstPartition = first+morsels, firstPartition+*cmp.Or(p.joined, &morsels) }()
		metrics.ProgressOf(o.Context).Known.Add(int64(morsels))
		var taken atomic.Int64
		return together(o.Context, min(o.Threads, morsels), func(ctx context.Context, i int) error {
			workers[i].Context, workers[i].firstPartition = ctx, firstPartition
			return p.work(workers[i], o, sinks[i], func() (int, bool) {
				morsel := int(taken.Add(1)) - 1
				workers[i].Morsel = first + morsel
				workers[i].enterPartition(morsel)
				return morsel, morsel < morsels
			})
		})
	})
	if err != nil && !errors.Is(err, ErrEnough) {
		return nil, err
	}
	return sinks, nil
}

func (p pipeline) start() (int, error) {
	var watch stopwatch
	watch.switchTo(p.owner.Metrics)
	defer watch.switchTo(nil)
	return p.source.Start()
}

// work runs morsels through one worker's operators.
func (p pipeline) work(w *Worker, last *Operator, sink Sink, nextMorsel func() (int, bool)) error {
	w.switchTo(p.owner.Metrics)
	defer w.switchTo(nil)
	w.views = w.views[:1] // the sink's, which outlasts each pipeline
	read, err := p.open(w, last, sink)
	if err != nil {
		return err
	}
	progress := metrics.ProgressOf(w.Context)
	for morsel, ok := nextMorsel(); ok; morsel, ok = nextMorsel() {
		if err := w.Context.Err(); err != nil {
			return err
		}
		progress.Started.Add(1)
		err := read(morsel)
		if progress.Done.Add(1); err != nil {
			return err
		}
	}
	return nil
}

// open links one worker's operators, last first.
func (p pipeline) open(w *Worker, last *Operator, sink Sink) (Read, error) {
	push, consumer := Push(sink.Push), last
	for i := len(p.steps) - 1; i >= 0; i-- {
		step := p.steps[i]
		var err error
		if push, err = step.step(w, w.link(step.owner, consumer, push)); err != nil {
			return nil, err
		}
		consumer = step.owner
	}
	holders := w.opened
	w.opened = nil
	read, err := p.source.Open(w, w.link(p.owner, consumer, push))
	read = w.withHolders(holders, read)
	ordered, wantsEnds := sink.(MorselSink)
	return func(morsel int) error {
		w.switchTo(p.owner.Metrics)
		if err := read(morsel); err != nil || !wantsEnds {
			return err
		}
		w.switchTo(last.Metrics)
		return ordered.EndMorsel()
	}, err
}

// link is what stands between two operators: it counts rows, keeps time and
// notices cancellation, so that no operator has to.
func (w *Worker) link(producer, consumer *Operator, push Push) Push {
	return func(b *vector.Batch) error {
		if b.Len == 0 {
			return nil
		}
		if err := w.Context.Err(); err != nil {
			return err
		}
		producer.Metrics.Add(metrics.OutputRows, int64(b.Len))
		w.switchTo(consumer.Metrics)
		err := push(b)
		w.switchTo(producer.Metrics)
		return err
	}
}

// Parallel runs tasks on every core, in order of their numbers. Their time is
// the operator's, and worker is below Threads.
func (o *Operator) Parallel(tasks int, run func(worker, task int) error) error {
	var taken atomic.Int64
	return together(o.Context, min(o.Threads, tasks), func(ctx context.Context, worker int) error {
		var watch stopwatch
		watch.switchTo(o.Metrics)
		defer watch.switchTo(nil)
		for task := int(taken.Add(1)) - 1; task < tasks; task = int(taken.Add(1)) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := run(worker, task); err != nil {
				return err
			}
		}
		return nil
	})
}

// together runs n workers, the first on this goroutine, until all have ended.
// The first error or panic stops the others and is the result.
func together(parent context.Context, n int, work func(ctx context.Context, worker int) error) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	run := func(worker int) {
		var err error
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		defer sqlerr.Recover(&err)
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		err = work(ctx, worker)
	}
	var others sync.WaitGroup
	for worker := 1; worker < n; worker++ {
		others.Go(func() { run(worker) })
	}
	if n > 0 {
		run(0)
	}
	others.Wait()
	return context.Cause(ctx)
}

// Package pipeline runs operators on every core.
//
// A relation being computed is a Stream: morsels from a source, pushed through
// operators that hold no rows back. An operator that needs all of its input
// drains that stream into per-worker sinks, and starts a new one.
package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

// ErrEnough, returned by a sink, ends a Drain early and without error.
var ErrEnough = errors.New("pipeline: no more rows are wanted")

const leastSpill = 1 << 20

// Query is what all operators of one run share.
type Query struct {
	Context  context.Context
	Settings *conf.Settings
	Threads  int
}

// Operator is the shared part of one plan node at run time.
type Operator struct {
	*Query
	// Memory is closed once the operator's last batch has been consumed.
	Memory  *memory.Account
	Metrics *metrics.Set
	// Spill holds the operator's files, and is closed with Memory.
	Spill *spill.Space
}

// Allowance returns the bytes that the operator may hold now, in all, before it should spill.
func (o *Operator) Allowance() int64 {
	if fixed := o.Settings.OperatorMemory; fixed > 0 {
		return min(fixed, o.Memory.Allowance())
	}
	return o.Memory.Allowance()
}

// ShouldSpill says whether a worker that holds some bytes which it could spill
// should do so now. It is cheap enough to ask for every batch. Only a worker
// with a fair part of the operator's memory is told to, so spills are never tiny.
func (o *Operator) ShouldSpill(held int64) bool {
	allowance := o.Allowance()
	if o.Settings.OperatorMemory == 0 && held < leastSpill {
		return false
	}
	return o.Memory.Used() > allowance && held > allowance/int64(4*o.Threads)
}

// Push takes a batch on loan. Batches are never empty.
type Push func(*vector.Batch) error

// Read pushes all batches of one morsel.
type Read func(morsel int) error

// Worker is one goroutine's place in a Drain.
type Worker struct {
	// Index is below Query.Threads.
	Index int
	// Morsel is the one being pushed, counted through the whole stream. A
	// worker's morsels ascend, and in their order they give the stream's order.
	Morsel int
	// Context ends when the query is cancelled or another worker fails.
	Context context.Context

	stopwatch
}

// Source is where a pipeline's rows come from.
type Source struct {
	// Start runs once, after the stream's earlier pipelines have ended, and
	// returns the number of morsels.
	Start func() (morsels int, err error)
	// Open returns one worker's reader.
	Open func(w *Worker, next Push) (Read, error)
}

// Step returns one worker's state of a streaming operator.
type Step func(w *Worker, next Push) (Push, error)

// PassOn is the step of an operator that only has its rows counted.
func PassOn(_ *Worker, next Push) (Push, error) { return next, nil }

// Stream is pipelines that run one after another. It can be drained once.
type Stream struct{ pipelines []pipeline }

type pipeline struct {
	owner  *Operator
	source Source
	steps  []ownedStep
}

type ownedStep struct {
	owner *Operator
	step  Step
}

// Stream returns the stream of a source whose rows and time are the operator's.
func (o *Operator) Stream(source Source) Stream {
	return Stream{[]pipeline{{owner: o, source: source}}}
}

// Morsels is Stream for a source whose number of morsels is known.
func (o *Operator) Morsels(n int, open func(w *Worker, next Push) (Read, error)) Stream {
	return o.Stream(Source{Start: func() (int, error) { return n, nil }, Open: open})
}

// Extend returns the input with a step whose rows and time are the operator's.
func (o *Operator) Extend(input Stream, step Step) Stream {
	extended := slices.Clone(input.pipelines)
	for i := range extended {
		extended[i].steps = append(slices.Clip(extended[i].steps), ownedStep{o, step})
	}
	return Stream{extended}
}

// Concat returns the rows of each stream in turn.
func Concat(streams ...Stream) Stream {
	var all Stream
	for _, s := range streams {
		all.pipelines = append(all.pipelines, s.pipelines...)
	}
	return all
}

// Coalesce returns the same rows with neighbouring morsels joined, so that no
// pipeline has more than limit.
func (s Stream) Coalesce(limit int) Stream {
	coalesced := slices.Clone(s.pipelines)
	for i, p := range s.pipelines {
		var fine, coarse int
		coalesced[i].source = Source{
			Start: func() (_ int, err error) {
				fine, err = p.source.Start()
				coarse = min(fine, limit)
				return coarse, err
			},
			Open: func(w *Worker, next Push) (Read, error) {
				read, err := p.source.Open(w, next)
				return func(morsel int) error {
					for part := morsel * fine / coarse; part < (morsel+1)*fine/coarse; part++ {
						if err := read(part); err != nil {
							return err
						}
					}
					return nil
				}, err
			},
		}
	}
	return Stream{coalesced}
}

// Package pipeline runs operators on every core.
//
// A relation being computed is a Stream: morsels from a source, pushed through
// operators that hold no rows back. An operator that needs all of its input
// drains that stream into per-worker sinks, and starts a new one.
package pipeline

import (
	"context"
	"errors"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

// ErrEnough is how a sink ends a Drain early and without error.
var ErrEnough = errors.New("pipeline: no more rows are wanted")

const leastSpill = 1 << 20

// Query is what all operators of one run share.
type Query struct {
	Context  context.Context
	Settings *conf.Settings
	Threads  int
	// FirstPartition is the number of the first, which is 0 unless other processes have those before.
	FirstPartition int
}

// Operator is the shared part of one plan node at run time.
type Operator struct {
	*Query
	// Memory is closed once the operator's last batch has been consumed.
	Memory  *memory.Account
	Metrics *metrics.Set
	// Spill holds the operator's files, and is closed with Memory.
	Spill *spill.Space

	siblings int64 // the other parts that run at the same time
}

// Part returns an operator for a piece of this one's work, with its own account
// and the threads and allowance of one among several that run at once. Its time
// is not counted again.
func (o *Operator) Part(among int) *Operator {
	query := *o.Query
	query.Threads = max(o.Threads/among, 1)
	return &Operator{Query: &query, Memory: o.Memory.Open(o.Memory.Name()), Spill: o.Spill, siblings: (o.siblings+1)*int64(among) - 1}
}

// Allowance returns the bytes that the operator may hold now, in all, before it should spill.
func (o *Operator) Allowance() int64 {
	allowance := o.Memory.Allowance()
	if fixed := o.Settings.OperatorMemory; fixed > 0 {
		allowance = min(fixed, allowance)
	}
	return allowance / (o.siblings + 1)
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
	// firstPartition is the number of partitions in the stream's earlier pipelines.
	firstPartition int
	// views are of the current partition, from the end of the stream back to its source.
	views []partitionView
	// Context ends when the query is cancelled or another worker fails.
	Context context.Context

	stopwatch
	// opened are the holders among the steps being linked.
	opened []ownedHolder
}

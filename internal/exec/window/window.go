// Package window computes window functions.
//
// Rows are dealt into buckets that hold whole partitions, and the worker that
// reads a bucket sorts it and computes the calls. Every step is a loop over all
// rows of the bucket, so a million partitions cost no more than one.
//
// A partition too large for one worker, or for memory, is laid out in order on
// a tape. All workers then take chunks of it, and look into other chunks as
// their frames need.
package window

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

const (
	// sharedBatches is the size from which a partition may be worth all workers.
	sharedBatches = 64
	// workBytes is about what a call, or a kept column, needs for each row of a bucket.
	workBytes = 48
)

// operator is a plan node with its expressions turned into columns of a layout.
type operator struct {
	*pipeline.Operator
	node             *physical.Window
	layout           *sort.Layout
	partition, order []sort.Key
	// outputs holds, for each of the node's columns, its call or its input.
	outputs []output
	limit   *sort.GroupLimit
}

type output struct {
	call  *call
	input operand
}

// Run drains the input and returns its rows with the calls' results, ordered
// by partition and within each. A limit, which may be nil, lets it leave out the rows past it.
func Run(op *pipeline.Operator, node *physical.Window, limit *sort.GroupLimit, input pipeline.Stream) (pipeline.Stream, error) {
	o := newOperator(op, node)
	o.limit = limit
	sections, err := sort.Collect(op, o.layout, slices.Concat(o.partition, o.order), len(o.partition), limit, input)
	var streams []pipeline.Stream
	for len(sections) > 0 {
		chain := sections[:1+slices.IndexFunc(sections, func(s sort.Section) bool { return !s.Unfinished })]
		if sections = sections[len(chain):]; len(chain) == 1 {
			streams = append(streams, chain[0].Stream(o.streamPartitions))
		} else {
			streams = append(streams, o.streamTape(chain...))
		}
	}
	return pipeline.Concat(streams...), err
}

func newOperator(op *pipeline.Operator, node *physical.Window) *operator {
	o := &operator{Operator: op, node: node, layout: sort.NewLayout(node.Input.Output())}
	o.partition, o.order = o.layout.AddKeys(expr.Ascending(node.PartitionBy)), o.layout.AddKeys(node.OrderBy)
	for _, column := range node.Columns {
		if i := slices.IndexFunc(node.Calls, func(c expr.Window) bool { return c.Column.ID == column.ID }); i >= 0 {
			o.outputs = append(o.outputs, output{call: newCall(&node.Calls[i], node.OrderBy, o.layout)})
		} else {
			o.outputs = append(o.outputs, output{input: newOperand(column, o.layout)})
		}
	}
	return o
}

// streamPartitions is for rows in memory that are whole partitions.
func (o *operator) streamPartitions(rows *sort.Rows) (pipeline.Stream, error) {
	buckets, err := rows.Distribute(o.partition, sort.KeepTies)
	if err != nil {
		return pipeline.Stream{}, err
	}
	fairShare := max(buckets.Start(buckets.Len())/(2*o.Threads), sharedBatches*o.Settings.BatchRows)
	fitting := int(o.Allowance()) / o.Threads / (workBytes * (len(o.node.Calls) + len(o.layout.Types())))
	large := min(fairShare, max(fitting, sharedBatches/4*o.Settings.BatchRows))
	var streams []pipeline.Stream
	first := 0
	for bucket := range buckets.Len() {
		if buckets.Start(bucket+1)-buckets.Start(bucket) > large {
			whole := sort.Section{Load: func() (*sort.Rows, error) { return buckets.Rows(bucket), nil }}
			streams, first = append(streams, o.streamBuckets(rows, buckets, first, bucket), o.streamTape(whole)), bucket+1
		}
	}
	return pipeline.Concat(append(streams, o.streamBuckets(rows, buckets, first, buckets.Len()))...), nil
}

func (o *operator) streamBuckets(rows *sort.Rows, buckets *sort.Buckets, first, end int) pipeline.Stream {
	return o.Morsels(end-first, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		reader, out := buckets.NewReader(), o.newEmitter(next)
		return func(morsel int) error {
			account := o.Memory.Open("Window")
			defer account.Close()
			reader.Load(first + morsel)
			s := o.sortBucket(account, reader, rows.Arrival)
			if o.limit != nil {
				kept, _ := o.limit.Apply(s.order, s.partitions.starts, s.peers.starts)
				s.truncate(kept)
			}
			return out.emit(s)
		}, nil
	})
}

// sortBucket sorts the bucket that the reader has loaded.
func (o *operator) sortBucket(account *memory.Account, reader *sort.Reader, arrival []sort.Key) *sorted {
	s := newSorted(account, reader.Batch.Len, len(reader.Batch.Columns))
	reader.Refine(reader.Batch, o.partition)
	reader.MarkStarts(s.partitions.starts)
	reader.Refine(reader.Batch, o.order)
	reader.MarkStarts(s.peers.starts)
	reader.Refine(reader.Batch, arrival)
	s.unsorted, s.order = reader.Batch, reader.Order()
	return s
}

// result fills out with one column of the sorted rows from first up to end.
// The account is closed once the batch has been consumed.
type result func(account *memory.Account, first, end int, out *vector.Vector) error

// pick returns the result that is one of the values for each row.
func pick(values *vector.Vector, chosen []uint32) result {
	return func(_ *memory.Account, first, end int, out *vector.Vector) error {
		out.Gather(values, chosen[first:end])
		return nil
	}
}

type emitter struct {
	*operator
	next  pipeline.Push
	batch *vector.Batch
}

func (o *operator) newEmitter(next pipeline.Push) *emitter {
	return &emitter{operator: o, next: next, batch: vector.NewBatch(o.Memory, expr.Types(o.node.Columns))}
}

func (e *emitter) emit(s *sorted) (err error) {
	if s.rows == 0 {
		return nil
	}
	results := make([]result, len(e.outputs))
	for i, output := range e.outputs {
		if output.call == nil {
			results[i] = s.passOn(output.input)
		} else if results[i], err = output.call.prepare(e.Context, s); err != nil {
			return err
		}
	}
	for first := 0; first < s.rows; first += e.Settings.BatchRows {
		if err := e.emitBatch(results, first, min(first+e.Settings.BatchRows, s.rows)); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) emitBatch(results []result, first, end int) error {
	account := e.Memory.Open("Window")
	defer account.Close()
	for i, compute := range results {
		if err := compute(account, first, end, e.batch.Columns[i]); err != nil {
			return err
		}
	}
	e.batch.Len = end - first
	return e.next(e.batch)
}

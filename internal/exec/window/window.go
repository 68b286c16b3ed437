// Package window computes window functions.
//
// Rows are dealt into buckets that hold whole partitions, and the worker that
// reads a bucket sorts it and computes the calls. Every step is a loop over all
// rows of the bucket, so a million partitions cost no more than one.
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

// morselBatches is the size of the morsels of a window with one partition.
const morselBatches = 64

// operator is a plan node with its expressions turned into columns of a layout.
type operator struct {
	*pipeline.Operator
	node             *physical.Window
	layout           *sort.Layout
	partition, order []sort.Key
	// outputs holds, for each of the node's columns, its call or its input.
	outputs []output
}

type output struct {
	call  *call
	input operand
}

// Run drains the input and returns its rows with the calls' results, ordered
// by partition and within each.
func Run(op *pipeline.Operator, node *physical.Window, input pipeline.Stream) (pipeline.Stream, error) {
	o := newOperator(op, node)
	rows, err := sort.Collect(op, o.layout, input)
	if err != nil {
		return pipeline.Stream{}, err
	}
	if len(o.partition) == 0 {
		return o.streamWhole(rows)
	}
	return o.streamPartitions(rows)
}

func newOperator(op *pipeline.Operator, node *physical.Window) *operator {
	o := &operator{Operator: op, node: node, layout: sort.NewLayout(node.Input.Output())}
	partition := make([]expr.SortKey, len(node.PartitionBy))
	for i, e := range node.PartitionBy {
		partition[i] = expr.SortKey{Expr: e, NullsFirst: true}
	}
	o.partition, o.order = o.layout.AddKeys(partition), o.layout.AddKeys(node.OrderBy)
	for _, column := range node.Columns {
		if i := slices.IndexFunc(node.Calls, func(c expr.Window) bool { return c.Column.ID == column.ID }); i >= 0 {
			o.outputs = append(o.outputs, output{call: newCall(&node.Calls[i], node.OrderBy, o.layout)})
		} else {
			o.outputs = append(o.outputs, output{input: newOperand(column, o.layout)})
		}
	}
	return o
}

func (o *operator) streamPartitions(rows *sort.Rows) (pipeline.Stream, error) {
	buckets, err := rows.Distribute(o.partition, sort.KeepTies)
	if err != nil {
		return pipeline.Stream{}, err
	}
	return o.Morsels(buckets.Len(), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		reader, out := buckets.NewReader(), o.newEmitter(next)
		return func(bucket int) error {
			if buckets.Start(bucket) == buckets.Start(bucket+1) {
				return nil
			}
			account := o.Memory.Open("Window")
			defer account.Close()
			reader.Load(bucket)
			s := newSorted(account, reader.Batch, reader.Order())
			reader.Refine(reader.Batch, o.partition)
			reader.MarkStarts(s.partitions.starts)
			reader.Refine(reader.Batch, o.order)
			reader.MarkStarts(s.peers.starts)
			results, err := o.prepare(s)
			if err != nil {
				return err
			}
			return out.emit(results, 0, s.rows)
		}, nil
	}), nil
}

// streamWhole is for a window with one partition. Sorting it and computing the
// results of each batch are shared among the workers.
func (o *operator) streamWhole(rows *sort.Rows) (pipeline.Stream, error) {
	buckets, err := rows.Distribute(o.order, sort.KeepTies)
	if err != nil {
		return pipeline.Stream{}, err
	}
	all := buckets.All()
	if all.Len == 0 {
		return pipeline.Stream{}, nil
	}
	s := newSorted(o.Memory, all, o.Memory.Make[uint32](all.Len))
	clear(s.partitions.starts)
	s.partitions.starts[0] = true
	err = o.Parallel(buckets.Len(), func(_, bucket int) error {
		sorter, view := sort.NewSorter(o.Memory), vector.NewBatch(o.Memory, o.layout.Types())
		defer sorter.Free()
		first, end := buckets.Start(bucket), buckets.Start(bucket+1)
		view.Slice(all, first, end)
		sorter.Reset(view.Len)
		sorter.Refine(view, o.order)
		sorter.MarkStarts(s.peers.starts[first:end])
		for i, row := range sorter.Order() {
			s.order[first+i] = uint32(first) + row
		}
		return nil
	})
	if err != nil {
		return pipeline.Stream{}, err
	}
	var results []result
	if err := o.Parallel(1, func(int, int) (err error) { results, err = o.prepare(s); return err }); err != nil {
		return pipeline.Stream{}, err
	}
	morselRows := morselBatches * o.Settings.BatchRows
	return o.Morsels((s.rows+morselRows-1)/morselRows, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		out := o.newEmitter(next)
		return func(morsel int) error {
			return out.emit(results, morsel*morselRows, min((morsel+1)*morselRows, s.rows))
		}, nil
	}), nil
}

// result fills out with one column of the sorted rows from first up to end.
// It changes nothing but out and the scratch, so workers may share it.
type result func(s *scratch, first, end int, out *vector.Vector) error

// scratch is one worker's memory for making one batch.
type scratch struct {
	account *memory.Account // closed once the batch has been consumed
	rows    []uint32        // as many as a batch has at most
}

func (o *operator) prepare(s *sorted) ([]result, error) {
	results := make([]result, len(o.outputs))
	for i, output := range o.outputs {
		if output.call == nil {
			results[i] = pick(s.unsorted.Columns[output.input.column], s.order)
			continue
		}
		var err error
		if results[i], err = output.call.prepare(o.Context, s); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// pick returns the result that is one of the values for each row.
func pick(values *vector.Vector, chosen []uint32) result {
	return func(_ *scratch, first, end int, out *vector.Vector) error {
		out.Gather(values, chosen[first:end])
		return nil
	}
}

type emitter struct {
	*operator
	next  pipeline.Push
	batch *vector.Batch
	rows  []uint32
}

func (o *operator) newEmitter(next pipeline.Push) *emitter {
	return &emitter{operator: o, next: next, batch: vector.NewBatch(o.Memory, expr.Types(o.node.Columns))}
}

func (e *emitter) emit(results []result, first, end int) error {
	for ; first < end; first += e.Settings.BatchRows {
		if err := e.emitBatch(results, first, min(first+e.Settings.BatchRows, end)); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) emitBatch(results []result, first, end int) error {
	e.rows = e.Memory.Reuse(e.rows, end-first)
	s := &scratch{account: e.Memory.Open("Window"), rows: e.rows}
	defer s.account.Close()
	for i, compute := range results {
		if err := compute(s, first, end, e.batch.Columns[i]); err != nil {
			return err
		}
	}
	e.batch.Len = end - first
	return e.next(e.batch)
}

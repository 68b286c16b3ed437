// Package sort orders rows, for ORDER BY, top-N and windows.
//
// There is no merge. The input is cut into runs, each run is rearranged by
// sampled splitters, and a bucket is the same range of keys from every run:
//
//	run 0  | bucket 0 | bucket 1   | bucket 2 |
//	run 1  | bucket 0   | bucket 1 | bucket 2 |
//
// A bucket fits a core's cache, and is sorted by the worker that reads it. The
// order is stable with respect to the input stream, whatever the number of threads.
//
// Rows that outgrow memory go to disk in sorted runs, and come back in sections:
// ranges of keys that do fit, each then sorted as above.
package sort

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Sort drains the input and returns its rows in order.
func Sort(op *pipeline.Operator, node *physical.Sort, input pipeline.Stream) (pipeline.Stream, error) {
	o := newOrdering(node.Input.Output(), node.Columns, node.Keys)
	if partitions := input.Partitions(); node.Local && partitions > 0 {
		return op.PerPartition(input, func(w *pipeline.Worker, next pipeline.Push) (pipeline.MorselSink, error) {
			return &partitionSorter{ordering: o, op: op, among: min(partitions, op.Threads), worker: w, next: next}, nil
		}), nil
	}
	sections, err := Collect(op, o.layout, o.keys, 0, nil, input)
	return o.streamSections(op, sections), err
}

// partitionSorter sorts each partition that one worker reads.
type partitionSorter struct {
	*ordering
	op, part *pipeline.Operator
	among    int
	worker   *pipeline.Worker
	next     pipeline.Push
	rows     *spiller
}

func (p *partitionSorter) Push(b *vector.Batch) (err error) {
	if p.rows == nil {
		p.part = p.op.Part(p.among)
		if p.rows, err = newSpiller(p.part, p.layout, p.keys, p.worker); err != nil {
			return err
		}
	}
	return p.rows.Push(b)
}

func (p *partitionSorter) EndMorsel() error {
	if p.rows == nil {
		return nil
	}
	defer p.part.Memory.Close()
	rows := p.rows
	p.rows = nil
	defer rows.writer.Discard()
	sections, err := cutSections(p.part, p.layout, p.keys, 0, []*spiller{rows})
	if err != nil {
		return err
	}
	return p.part.Forward(p.streamSections(p.part, sections), p.outputTypes(rows.types), p.next)
}

// ordering says where the keys and the output lie in a layout.
type ordering struct {
	layout *Layout
	keys   []Key
	output []int
}

func newOrdering(input, output []*expr.Column, keys []expr.SortKey) *ordering {
	o := &ordering{layout: NewLayout(input)}
	o.keys = o.layout.AddKeys(keys)
	for _, column := range output {
		o.output = append(o.output, o.layout.Add(column))
	}
	return o
}

func (o *ordering) outputTypes(kept []types.Type) []types.Type {
	columns := make([]types.Type, len(o.output))
	for i, column := range o.output {
		columns[i] = kept[column]
	}
	return columns
}

func (o *ordering) streamSections(op *pipeline.Operator, sections []Section) pipeline.Stream {
	streams := make([]pipeline.Stream, len(sections))
	for i, section := range sections {
		streams[i] = section.Stream(func(rows *Rows) (pipeline.Stream, error) { return o.stream(op, rows, 0, math.MaxInt) })
	}
	return pipeline.Concat(streams...)
}

// stream returns the rows whose places in the order are from first up to end.
func (o *ordering) stream(op *pipeline.Operator, rows *Rows, first, end int) (pipeline.Stream, error) {
	keys := slices.Concat(o.keys, rows.Arrival)
	buckets, err := rows.Distribute(keys, SplitTies)
	if err != nil {
		return pipeline.Stream{}, err
	}
	return op.Morsels(buckets.Len(), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		reader := buckets.NewReader()
		out := vector.NewBatch(rows.memory, o.outputTypes(rows.types))
		return func(bucket int) error {
			start := buckets.Start(bucket)
			from, to := max(first, start)-start, min(end, buckets.Start(bucket+1))-start
			if from >= to {
				return nil
			}
			reader.Load(bucket)
			reader.Refine(reader.Batch, keys)
			for ; from < to; from += out.Len {
				out.Len = min(to-from, op.Settings.BatchRows)
				for i, column := range o.output {
					out.Columns[i].Gather(reader.Batch.Columns[column], reader.Order()[from:from+out.Len])
				}
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}), nil
}

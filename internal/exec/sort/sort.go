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
package sort

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Sort drains the input and returns its rows in order.
func Sort(op *pipeline.Operator, node *physical.Sort, input pipeline.Stream) (pipeline.Stream, error) {
	o := newOrdering(node.Input.Output(), node.Columns, node.Keys)
	rows, err := Collect(op, o.layout, input)
	if err != nil {
		return pipeline.Stream{}, err
	}
	return o.stream(rows, 0, math.MaxInt)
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

// stream returns the rows whose places in the order are from first up to end.
func (o *ordering) stream(rows *Rows, first, end int) (pipeline.Stream, error) {
	op := rows.op
	buckets, err := rows.Distribute(o.keys, SplitTies)
	if err != nil {
		return pipeline.Stream{}, err
	}
	return op.Morsels(buckets.Len(), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		reader := buckets.NewReader()
		out := &vector.Batch{}
		for _, column := range o.output {
			out.Columns = append(out.Columns, vector.New(op.Memory, rows.types[column]))
		}
		return func(bucket int) error {
			start := buckets.Start(bucket)
			from, to := max(first, start)-start, min(end, buckets.Start(bucket+1))-start
			if from >= to {
				return nil
			}
			reader.Load(bucket)
			reader.Refine(reader.Batch, o.keys)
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

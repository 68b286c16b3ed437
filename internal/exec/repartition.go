package exec

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// repartition returns a stream whose morsels are the partitions that the user asked for.
func (r *run) repartition(op *pipeline.Operator, node *physical.Repartition) (pipeline.Stream, error) {
	columns := expr.Types(node.Columns)
	if node.Method != logical.Coalesce {
		return r.consume(node.Input, func(rows pipeline.Stream) (pipeline.Stream, error) { return deal(op, node, rows) })
	}
	rows, err := r.stream(node.Input)
	if err != nil {
		return rows, err
	}
	if had := rows.Partitions(); had > 0 && had <= node.Count {
		return op.Extend(rows, pipeline.PassOn), nil
	}
	// Unlike in Spark, fewer partitions never take threads from the work below.
	if node.Count == 1 {
		return op.Partitions(1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			return func(int) error { return op.Part(1).Forward(rows, columns, next) }, nil
		}), nil
	}
	buffer, err := op.Buffer(rows, columns)
	return buffer.Partitions(op, node.Count), err
}

func deal(op *pipeline.Operator, node *physical.Repartition, input pipeline.Stream) (pipeline.Stream, error) {
	columns, dealers := expr.Types(node.Columns), make([]*pipeline.Dealer, op.Threads)
	_, err := op.Drain(input, func(w *pipeline.Worker) (d *dealer, err error) {
		dealers[w.Index] = op.NewDealer(w, columns, node.Count)
		d = &dealer{Dealer: dealers[w.Index], worker: w, first: op.FirstPartition, picker: pipeline.NewPicker(op.Memory, node.Input.Output(), node.Columns)}
		if node.Partition != nil {
			d.flat = vector.New(op.Memory, types.Int)
			d.partitionOf, err = w.NewProjection(op.Memory, node.Input.Output(), []expr.Expr{node.Partition})
		}
		return d, err
	})
	if err != nil {
		return pipeline.Stream{}, err
	}
	partitions, err := op.Gather(dealers, node.Count)
	return op.Partitions(node.Count, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		fetcher, out := op.NewFetcher(op.Memory, columns), vector.NewBatch(op.Memory, columns)
		return func(partition int) error {
			slices.SortStableFunc(partitions[partition], func(a, b pipeline.Share) int { return a.Morsel - b.Morsel })
			out.Reset(0)
			err := fetcher.Replay(partitions[partition], func(rows *vector.Batch) (err error) {
				if out.Len+rows.Len > op.Settings.BatchRows {
					err = next(out)
					out.Reset(0)
				}
				out.Append(rows, nil)
				return err
			})
			if err != nil {
				return err
			}
			return next(out)
		}, nil
	}), err
}

// dealer flushes after each morsel, so that a partition's order does not depend on the threads.
type dealer struct {
	*pipeline.Dealer
	worker      *pipeline.Worker
	picker      *pipeline.Picker
	partitionOf *eval.Projection // nil for round robin
	flat        *vector.Vector
	first       int // the task's first partition
	seen        int // rows of this morsel
}

func (d *dealer) Push(b *vector.Batch) error {
	if d.partitionOf == nil {
		return d.Add(d.picker.All(b), func(targets []uint32) {
			for i := range targets {
				targets[i] = uint32((d.first + d.worker.Morsel + d.seen) % len(d.Partitions))
				d.seen++
			}
		})
	}
	partitions, err := d.partitionOf.Eval(b)
	if err != nil {
		return err
	}
	return d.Add(d.picker.All(b), func(targets []uint32) { copy(targets, partitions.Columns[0].Flatten(d.flat).Values[uint32]()) })
}

func (d *dealer) EndMorsel() error {
	d.seen = 0
	return d.Flush()
}

package exec

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// limit keeps the wanted rows in the input's order, and stops the input once it has them.
func limit(op *pipeline.Operator, node *physical.Limit, input pipeline.Stream) (pipeline.Stream, error) {
	skip, wanted := node.Offset, node.Count
	if wanted == logical.NoLimit {
		wanted = math.MaxInt64
	}
	columns := expr.Types(node.Columns)
	picker, slice := pipeline.NewPicker(op.Memory, node.Input.Output(), node.Columns), vector.NewBatch(op.Memory, columns)
	var kept []*vector.Batch
	err := op.InOrder(input, expr.Types(node.Input.Output()), func(in *vector.Batch) error {
		first := min(skip, int64(in.Len))
		count := min(wanted, int64(in.Len)-first)
		if skip, wanted = skip-first, wanted-count; count > 0 {
			if len(kept) == 0 || kept[len(kept)-1].Len+int(count) > op.Settings.BatchRows {
				kept = append(kept, vector.NewBatch(op.Memory, columns))
			}
			slice.Slice(picker.All(in), int(first), int(first+count))
			kept[len(kept)-1].Append(slice, nil)
		}
		if wanted == 0 {
			return pipeline.ErrEnough
		}
		return nil
	})
	return op.Morsels((len(kept)+batchesPerMorsel-1)/batchesPerMorsel, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		return func(morsel int) error {
			for _, b := range kept[morsel*batchesPerMorsel : min((morsel+1)*batchesPerMorsel, len(kept))] {
				if err := next(b); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}), err
}

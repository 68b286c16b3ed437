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
	kept := op.NewBuffer(columns)
	filler := kept.NewFiller(&pipeline.Worker{})
	err := op.InOrder(input, expr.Types(node.Input.Output()), func(in *vector.Batch) error {
		first := min(skip, int64(in.Len))
		count := min(wanted, int64(in.Len)-first)
		if skip, wanted = skip-first, wanted-count; count > 0 {
			slice.Slice(picker.All(in), int(first), int(first+count))
			if err := filler.Push(slice); err != nil {
				return err
			}
		}
		if wanted == 0 {
			return pipeline.ErrEnough
		}
		return nil
	})
	if err == nil {
		err = filler.EndMorsel()
	}
	return kept.Stream(op), err
}

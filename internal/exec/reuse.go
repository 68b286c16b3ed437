package exec

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// reuse computes the shared rows for whichever use starts first. They are kept until the query ends.
func (r *run) reuse(op *pipeline.Operator, node *physical.Reuse) (pipeline.Stream, error) {
	if r.shared[node.Of] == nil {
		keeper := r.open(node.Of)
		r.keepers = append(r.keepers, keeper)
		buffer, err := r.consume(node.Of.Input, func(rows pipeline.Stream) (*pipeline.Buffer, error) {
			return keeper.Buffer(keeper.Extend(rows, pipeline.PassOn), expr.Types(node.Of.Columns))
		})
		if r.shared[node.Of] = buffer; err != nil {
			return pipeline.Stream{}, err
		}
	}
	return op.Extend(r.shared[node.Of].Stream(op.Part(1)), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Push, error) {
		picker := pipeline.NewPicker(op.Memory, node.Of.Columns, node.Sources)
		return func(in *vector.Batch) error { return next(picker.All(in)) }, nil
	}), nil
}

// loop runs a recursion to its end, a level at a time.
func (r *run) loop(op *pipeline.Operator, node *physical.UnionLoop) (pipeline.Stream, error) {
	columns := expr.Types(node.Columns)
	all, made := op.NewBuffer(columns), int64(0)
	filler := all.NewFiller(&pipeline.Worker{})
	previous := op.Part(1)
	for plan, level := node.Anchor, int64(1); node.Enough <= 0 || made < node.Enough; plan, level = node.Step, level+1 {
		keeper := op.Part(1)
		rows, err := r.consume(plan, func(rows pipeline.Stream) (*pipeline.Buffer, error) { return keeper.Buffer(rows, columns) })
		previous.Memory.Close()
		if err != nil {
			return pipeline.Stream{}, err
		}
		if rows.Len() == 0 {
			break
		}
		if node.MaxLevels >= 0 && level > node.MaxLevels {
			return pipeline.Stream{}, sqlerr.RecursionTooDeep.New(
				"The recursion is not done after %d levels. Raise spark.sql.cteRecursionLevelLimit, or add MAX RECURSION LEVEL.", node.MaxLevels)
		}
		if made += int64(rows.Len()); node.Enough <= 0 && node.MaxRows >= 0 && made > node.MaxRows {
			return pipeline.Stream{}, sqlerr.RecursionTooLong.New(
				"The recursion has made over %d rows. Raise spark.sql.cteRecursionRowLimit, or add a LIMIT.", node.MaxRows)
		}
		if err := keeper.InOrder(rows.Stream(keeper), columns, filler.Push); err != nil {
			return pipeline.Stream{}, err
		}
		r.levels[node.ID], previous = rows, keeper
	}
	err := filler.EndMorsel()
	return all.Stream(op), err
}

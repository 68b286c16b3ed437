package exec

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

func filter(op *pipeline.Operator, node *physical.Filter) pipeline.Step {
	return func(w *pipeline.Worker, next pipeline.Push) (pipeline.Push, error) {
		predicate, err := eval.NewPredicate(op.Memory, node.Input.Output(), node.Terms)
		if err != nil {
			return nil, err
		}
		predicate.Follow(w.Partition())
		picker := pipeline.NewPicker(op.Memory, node.Input.Output(), node.Columns)
		return func(in *vector.Batch) error {
			rows, err := predicate.Select(in)
			if err != nil || len(rows) == 0 {
				return err
			}
			return next(picker.Rows(in, rows))
		}, nil
	}
}

// project pushes each batch once for each list of expressions.
func project(op *pipeline.Operator, input physical.Plan, lists ...[]expr.Expr) pipeline.Step {
	return func(w *pipeline.Worker, next pipeline.Push) (push pipeline.Push, err error) {
		projections := make([]*eval.Projection, len(lists))
		for i, exprs := range lists {
			if projections[i], err = w.NewProjection(op.Memory, input.Output(), exprs); err != nil {
				return nil, err
			}
		}
		return func(in *vector.Batch) error {
			for _, projection := range projections {
				out, err := projection.Eval(in)
				if err != nil {
					return err
				}
				if err := next(out); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

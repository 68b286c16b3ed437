package exec

import (
	"github.com/carbidesql/carbide/internal/exec/join"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

func (r *run) join(op *pipeline.Operator, node *physical.Join) (pipeline.Stream, error) {
	left, right := r.joinInput(op, node, node.Left), r.joinInput(op, node, node.Right)
	rows, outcome, err := join.Run(op, node, left, right, func(id physical.RuntimeFilterID, learnt func(*expr.Column) source.RuntimeFilter) {
		r.filters[id] = learnt
	})
	if err == nil {
		r.noteOutcome(node, outcome, [2]join.Input{left, right})
	}
	return rows, err
}

// joinInput looks through the operators that Join.Connect added, whose work the join does itself.
func (r *run) joinInput(op *pipeline.Operator, node *physical.Join, plan physical.Plan) join.Input {
	if node.Algorithm == physical.SortMerge {
		plan = plan.Inputs()[0]
	}
	moved := op
	if exchange, ok := plan.(*physical.Exchange); ok {
		moved, plan = r.operator(exchange), exchange.Input
	}
	counted := func(rows pipeline.Stream) pipeline.Stream {
		if moved == op {
			return rows
		}
		return moved.Extend(rows, pipeline.PassOn)
	}
	return join.Input{
		Plan: plan, Exchange: moved,
		Stream: func() (pipeline.Stream, error) { return r.stream(plan) },
		Consume: func(drain func(pipeline.Stream) error) error {
			_, err := r.consume(plan, func(rows pipeline.Stream) (struct{}, error) { return struct{}{}, drain(counted(rows)) })
			return err
		},
	}
}

// noteOutcome records the operators that ran in the place of a join that changed its plan.
func (r *run) noteOutcome(node *physical.Join, outcome join.Outcome, inputs [2]join.Input) {
	if outcome.Empty {
		r.profile.replace(node, &physical.Values{Node: node.Node})
		return
	}
	if outcome.Algorithm == node.Algorithm && outcome.BuildLeft == node.BuildLeft && !outcome.Coalesced && !outcome.Skewed {
		return
	}
	ran := *node
	ran.Algorithm, ran.BuildLeft, ran.Skewed = outcome.Algorithm, outcome.BuildLeft, outcome.Skewed
	var sides [2]physical.Plan
	leftKeys, rightKeys := node.KeyExprs()
	for i, input := range inputs {
		base, built := physical.Node{Columns: input.Plan.Output(), Rows: input.Plan.EstimatedRows()}, ran.BuildLeft == (i == 0)
		if sides[i] = input.Plan; outcome.Shuffled[i] && len(node.Keys) > 0 {
			sides[i] = &physical.Exchange{
				Node: base, Input: sides[i], Distribution: physical.HashPartitioning,
				Keys: [...][]expr.Expr{leftKeys, rightKeys}[i], Partitions: outcome.Partitions,
			}
			if counted := input.Exchange.Metrics; counted != r.profile.Metrics[node] {
				r.profile.Metrics[sides[i]] = counted
			}
			if local := ran.Algorithm == physical.SharedTable; local || outcome.Coalesced || outcome.Skewed && !built {
				sides[i] = &physical.ShuffleRead{Node: base, Input: sides[i], Local: local, Coalesced: outcome.Coalesced, Skewed: outcome.Skewed && !built}
			}
		}
		if ran.Algorithm == physical.SharedTable && built {
			sides[i] = &physical.Exchange{Node: base, Input: sides[i], Distribution: physical.Broadcast}
		} else if ran.Algorithm == physical.SortMerge {
			sides[i] = &physical.Sort{Node: base, Input: sides[i], Keys: expr.Ascending([...][]expr.Expr{leftKeys, rightKeys}[i]), Local: true}
		}
	}
	ran.Left, ran.Right = sides[0], sides[1]
	r.profile.replace(node, &ran)
}

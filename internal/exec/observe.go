package exec

import (
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// tally is one worker's state of one observed aggregate.
type tally struct {
	function.Accumulator
	state []memory.Address
	args  *eval.Projection
}

// observation aggregates the rows that pass. Its states outlive the operator,
// since only the end of the query tells that no more rows will.
type observation struct {
	node    *physical.CollectMetrics
	account *memory.Account
	report  source.Report
	// workers holds the states of each worker that took part, in any pipeline.
	mutex   sync.Mutex
	workers [][]tally
}

func (r *run) observe(op *pipeline.Operator, node *physical.CollectMetrics) (pipeline.Stream, error) {
	o := &observation{node: node, account: r.account.Open("CollectMetrics"), report: source.ReportOf(op.Context)}
	if o.report == nil {
		return r.extend(op, node.Input, pipeline.PassOn)
	}
	r.observations = append(r.observations, o)
	return r.extend(op, node.Input, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Push, error) {
		tallies, err := o.newTallies()
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.workers = append(o.workers, tallies)
		return func(in *vector.Batch) error {
			for _, t := range tallies {
				args, err := t.args.Eval(in)
				if err != nil {
					return err
				}
				if err := t.UpdateOne(t.state[0], in.Len, args.Columns); err != nil {
					return err
				}
			}
			return next(in)
		}, err
	})
}

func (o *observation) newTallies() ([]tally, error) {
	tallies := make([]tally, len(o.node.Calls))
	for i, call := range o.node.Calls {
		args, err := eval.NewProjection(o.account, o.node.Input.Output(), call.Args)
		if err != nil {
			return nil, err
		}
		state := o.account.Zeroed[uint64](call.Function.StateSize/8 + 1)
		tallies[i] = tally{call.Function.NewAccumulator(o.account), []memory.Address{memory.AddressOf(&state[0])}, args}
	}
	return tallies, nil
}

func (o *observation) finish() error {
	totals, err := o.newTallies()
	if err != nil {
		return err
	}
	var columns []*expr.Column
	row := &vector.Batch{Len: 1}
	for i, total := range totals {
		for _, tallies := range o.workers {
			if err := total.Merge(total.state, tallies[i].state, 0); err != nil {
				return err
			}
		}
		columns = append(columns, o.node.Calls[i].Column)
		row.Columns = append(row.Columns, vector.New(o.account, columns[i].Type()))
		if err := total.Finish(total.state, 0, row.Columns[i]); err != nil {
			return err
		}
	}
	projection, err := eval.NewProjection(o.account, columns, expr.Definitions(o.node.Metrics))
	if err != nil {
		return err
	}
	if row, err = projection.Eval(row); err != nil {
		return err
	}
	o.report(o.node.Observer, expr.Fields(expr.Defined(o.node.Metrics)), row.Row(0))
	return nil
}

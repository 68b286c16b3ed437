package physical

import (
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Python is logical.Python. Its columns are a subset of its input's, then Results.
type Python struct {
	Node
	Input   Plan
	Call    *function.PythonCall
	Args    []expr.Named
	Results []*expr.Column
}

// Inputs implements Plan.
func (p *Python) Inputs() []Plan { return []Plan{p.Input} }

// CollectMetrics is logical.Observe. Its columns are its input's.
type CollectMetrics struct {
	Node
	Input    Plan
	Calls    []expr.Aggregate
	Metrics  []expr.Named
	Observer source.Observer
}

// Inputs implements Plan.
func (p *CollectMetrics) Inputs() []Plan { return []Plan{p.Input} }

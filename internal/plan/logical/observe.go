package logical

import (
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Observe passes its rows on, and aggregates them on the way.
type Observe struct {
	Input Plan
	Calls []expr.Aggregate
	// Metrics are computed from the columns of the calls.
	Metrics  []expr.Named
	Observer source.Observer
}

// Output implements Plan.
func (p *Observe) Output() []*expr.Column { return p.Input.Output() }

// Inputs implements Plan.
func (p *Observe) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Observe) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

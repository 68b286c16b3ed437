package logical

import "github.com/carbidesql/carbide/internal/plan/expr"

// Definition is a plan that runs once, for every Reference that names it.
type Definition struct{ Plan Plan }

// Reference returns the rows of a Definition. It has no inputs, so a rule that
// suits one use never reaches the others.
type Reference struct {
	Definition *Definition
	// Sources holds the definition's column for each of Columns.
	Columns, Sources []*expr.Column
}

// Output implements Plan.
func (p *Reference) Output() []*expr.Column { return p.Columns }

// Inputs implements Plan.
func (p *Reference) Inputs() []Plan { return nil }

// WithInputs implements Plan.
func (p *Reference) WithInputs([]Plan) Plan { return p }

package logical

import (
	"math"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/plan/expr"
)

// ResultID names rows that one node of a plan keeps for others.
type ResultID int64

var lastResultID atomic.Int64

// NewResultID returns an id that no other result has.
func NewResultID() ResultID { return ResultID(lastResultID.Add(1)) }

// Recursion returns the rows of Anchor, then those that Step makes of them, then
// those that it makes of these, until there are none. Both inputs match Columns
// by place and type.
type Recursion struct {
	Anchor, Step Plan
	Columns      []*expr.Column
	RecursionRules
}

// RecursionRules say when a recursion ends early.
type RecursionRules struct {
	// ID is that of the PreviousLevel nodes in the step.
	ID ResultID
	// MaxLevels and MaxRows make it fail, unless they are negative.
	MaxLevels, MaxRows int64
	// Enough, if positive, is all the rows that the query wants. MaxRows then does not apply.
	Enough int64
}

// PreviousLevel is the rows that the Recursion around it made last.
type PreviousLevel struct {
	ID      ResultID
	Columns []*expr.Column
	// Rows is a guess at their number.
	Rows float64
}

// Shared returns the rows of its input. Of all such nodes with one ID only the
// first to be asked runs, and the others repeat its rows, column for column. That
// is how all uses of a CTE see the same random values.
type Shared struct {
	Input Plan
	ID    ResultID
}

// EveryRow is the number of rows that LIMIT ALL wants.
const EveryRow = math.MaxInt64

// WantRows tells the recursions whose rows come straight out of p how many are
// wanted, so that they stop there. It decides whether an endless one fails, and
// so is not left to the optimizer.
func WantRows(p Plan, rows int64) Plan {
	switch x := p.(type) {
	case *Project, *Union:
		return MapInputs(x, func(input Plan) Plan { return WantRows(input, rows) })
	case *Recursion:
		if x.Enough == 0 || rows < x.Enough {
			bounded := *x
			bounded.Enough = max(rows, 1)
			return &bounded
		}
	}
	return p
}

// Output implements Plan.
func (p *Recursion) Output() []*expr.Column { return p.Columns }

// Inputs implements Plan.
func (p *Recursion) Inputs() []Plan { return []Plan{p.Anchor, p.Step} }

// WithInputs implements Plan.
func (p Recursion) WithInputs(inputs []Plan) Plan { p.Anchor, p.Step = inputs[0], inputs[1]; return &p }

// Output implements Plan.
func (p *PreviousLevel) Output() []*expr.Column { return p.Columns }

// Inputs implements Plan.
func (p *PreviousLevel) Inputs() []Plan { return nil }

// WithInputs implements Plan.
func (p *PreviousLevel) WithInputs([]Plan) Plan { return p }

// Output implements Plan.
func (p *Shared) Output() []*expr.Column { return p.Input.Output() }

// Inputs implements Plan.
func (p *Shared) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p *Shared) WithInputs(inputs []Plan) Plan { return &Shared{inputs[0], p.ID} }

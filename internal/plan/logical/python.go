package logical

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Python runs a user's Python function. A scalar one is an expression until the planner makes it this.
type Python struct {
	Input Plan
	Call  *function.PythonCall
	Args  []expr.Named
	// Results are the function's columns.
	Results []*expr.Column
	// KeepsInput puts the columns of the row that gave a result before those.
	KeepsInput bool
}

// Output implements Plan.
func (p *Python) Output() []*expr.Column {
	if p.KeepsInput {
		return slices.Concat(p.Input.Output(), p.Results)
	}
	return p.Results
}

// Inputs implements Plan.
func (p *Python) Inputs() []Plan { return []Plan{p.Input} }

// WithInputs implements Plan.
func (p Python) WithInputs(inputs []Plan) Plan { p.Input = inputs[0]; return &p }

// CallsPython reports whether computing e takes Python.
func CallsPython(e expr.Expr) bool {
	return expr.Any(e, func(part expr.Expr) bool {
		call, ok := part.(*expr.Call)
		return ok && call.Function.Python != nil
	})
}

// NativeFirst moves the terms that need no Python before those that do, as
// Spark does even for one that may fail. None passes a nondeterministic term.
func NativeFirst(terms []expr.Expr) []expr.Expr {
	if !slices.ContainsFunc(terms, CallsPython) {
		return terms
	}
	var native, later []expr.Expr
	for i, term := range terms {
		switch {
		case !expr.Deterministic(term):
			return slices.Concat(native, later, terms[i:])
		case CallsPython(term):
			later = append(later, term)
		default:
			native = append(native, term)
		}
	}
	return append(native, later...)
}

package eval

import (
	"slices"

	"github.com/carbidesql/carbide/internal/eval/codegen"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

const (
	// mostFusedTerms and mostFusedInputs bound one loop.
	mostFusedTerms, mostFusedInputs = 256, 64
	// cheapOutside is the most that a part may cost if it is to be computed for rows that never reach it.
	cheapOutside = 16
	// leastGain is the work, in passes over a batch, from which one loop beats a kernel for each term.
	leastGain = 4
)

// fusion is what generated code can make of a term.
type fusion struct {
	// refusal says why the term's own operation stays outside. It is then an input of any loop above it.
	refusal string
	// gain, size and calls count the operations that one loop would take in.
	gain, size, calls int
	// outsideCost is the work for the loop's inputs, and outsideMayFail whether that can raise an error.
	outsideCost    int
	outsideMayFail bool
}

func (t *term) fusion() *fusion {
	if t.fused == nil {
		if t.fused = t.fuse(); t.fused.refusal != "" {
			t.fused = &fusion{refusal: t.fused.refusal, outsideCost: t.cost, outsideMayFail: t.mayFail}
		}
	}
	return t.fused
}

func (t *term) fuse() *fusion {
	switch {
	case t.random:
		return &fusion{refusal: "it is not deterministic"}
	case t.variables != nil || t.fixed():
		return &fusion{refusal: "it is not computed from columns"}
	}
	f := &fusion{refusal: codegen.Refusal(t.expr), gain: gainOf(t.expr), size: 1}
	if f.refusal != "" {
		return f
	}
	_, isCall := t.expr.(*expr.Call)
	for i, child := range t.children {
		part := child.fusion()
		if !isCall && i > 0 && (part.outsideMayFail || part.outsideCost > cheapOutside) {
			return &fusion{refusal: "a branch of it must run only on the rows that reach it"}
		}
		f.gain, f.size, f.calls = f.gain+part.gain, f.size+part.size, f.calls+part.calls
		f.outsideCost, f.outsideMayFail = f.outsideCost+part.outsideCost, f.outsideMayFail || part.outsideMayFail
	}
	if isCall {
		f.calls++
	}
	if f.size > mostFusedTerms {
		f.refusal = "it is too large for one loop"
	}
	return f
}

func gainOf(e expr.Expr) int {
	call, ok := e.(*expr.Call)
	switch {
	case e.Type().Layout() == expr.True.Type().Layout():
		return 0 // the kernels take 32 flags at a time
	case !ok || call.Function.Name == function.Remainder || call.Function.Name == "div":
		return leastGain
	}
	return leastGain / 2
}

// worthFusing reports whether the term should be an output of a loop. Only a
// call knows the session's setting, so a loop needs one.
func (t *term) worthFusing() bool {
	f := t.fusion()
	return f.gain >= leastGain && f.calls > 0 && len(inputsOf([]*term{t})) <= mostFusedInputs
}

// together returns the terms of a list that share one loop. A term of one
// column has its own, since it may be computed for a dictionary instead.
func together(terms []*term) (outputs []*term) {
	size := 0
	for _, t := range terms {
		if t.column == nil && t.worthFusing() && !slices.Contains(outputs, t) && size+t.fusion().size <= mostFusedTerms &&
			len(inputsOf(append(outputs, t))) <= mostFusedInputs {
			outputs, size = append(outputs, t), size+t.fusion().size
		}
	}
	return outputs
}

func inputsOf(outputs []*term) (inputs []*term) {
	var visit func(*term)
	visit = func(t *term) {
		if t.fusion().refusal == "" {
			for _, child := range t.children {
				visit(child)
			}
		} else if _, literal := t.expr.(*expr.Literal); !literal && !slices.Contains(inputs, t) {
			inputs = append(inputs, t)
		}
	}
	for _, t := range outputs {
		visit(t)
	}
	return inputs
}

// build lowers a loop whose nth input has NULLs if that bit of withNulls is set. It says the same of the outputs.
func build(b *codegen.Builder, inputs, outputs []*term, withNulls uint64) (nullable []bool) {
	values := map[*term]codegen.Value{}
	for i, t := range inputs {
		values[t] = b.Input(t.dataType, withNulls>>i&1 != 0)
	}
	var lower func(*term) codegen.Value
	lower = func(t *term) codegen.Value {
		if literal, ok := t.expr.(*expr.Literal); ok {
			return b.Literal(literal)
		}
		if _, ok := values[t]; !ok {
			args := make([]codegen.Value, len(t.children))
			for i, child := range t.children {
				args[i] = lower(child)
			}
			values[t] = b.Apply(t.expr, args)
		}
		return values[t]
	}
	for _, t := range outputs {
		nullable = append(nullable, b.Output(lower(t), t.dataType))
	}
	return nullable
}

// Loop describes a piece of generated code.
type Loop struct {
	Inputs, Outputs []expr.Expr
	inputs, outputs []*term
}

// Listing returns the assembly for batches without NULLs.
func (l Loop) Listing() string {
	var b codegen.Builder
	build(&b, l.inputs, l.outputs, 0)
	return b.Listing()
}

// Interpreted is an expression that generated code cannot compute.
type Interpreted struct {
	Expr   expr.Expr
	Reason string
}

// Loops says how a Projection of exprs runs or, if asPredicate, a Predicate.
func Loops(input []*expr.Column, exprs []expr.Expr, asPredicate bool) (loops []Loop, outside []Interpreted) {
	terms, err := newTermTable(input).addAll(exprs)
	if err != nil {
		return nil, nil
	}
	seen := map[*term]bool{}
	var visit func(t *term, reported bool)
	addLoop := func(outputs ...*term) {
		loop := Loop{inputs: inputsOf(outputs), outputs: outputs}
		for _, t := range outputs {
			loop.Outputs, seen[t] = append(loop.Outputs, t.expr), true
		}
		for _, t := range loop.inputs {
			loop.Inputs = append(loop.Inputs, t.expr)
			visit(t, false)
		}
		loops = append(loops, loop)
	}
	visit = func(t *term, reported bool) {
		if seen[t] || len(t.children) == 0 || t.fixed() {
			return
		}
		if seen[t] = true; t.worthFusing() {
			addLoop(t)
			return
		}
		if reason := t.fusion().refusal; reason != "" && !reported {
			outside, reported = append(outside, Interpreted{t.expr, reason}), true
		}
		for _, child := range t.children {
			visit(child, reported)
		}
	}
	if outputs := together(terms); !asPredicate && len(outputs) > 0 {
		addLoop(outputs...)
	}
	for _, t := range terms {
		visit(t, false)
	}
	return loops, outside
}

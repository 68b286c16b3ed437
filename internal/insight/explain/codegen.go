package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Loops returns an operator's generated code, and what it computes outside that.
func Loops(plan physical.Plan) (loops []eval.Loop, outside []eval.Interpreted) {
	var input []*expr.Column
	for _, from := range plan.Inputs() {
		input = append(input, from.Output()...)
	}
	add := func(asPredicate bool, exprs ...expr.Expr) {
		more, rest := eval.Loops(input, exprs, asPredicate)
		loops, outside = append(loops, more...), append(outside, rest...)
	}
	switch p := plan.(type) {
	case *physical.Scan:
		input = p.Selection.Columns
		add(true, p.Selection.Filters...)
	case *physical.Filter:
		add(true, p.Terms...)
	case *physical.Project:
		add(false, p.Exprs...)
	case *physical.Expand:
		for _, list := range p.Lists {
			add(false, list...)
		}
	case *physical.Aggregate:
		exprs := expr.Definitions(p.Keys)
		for _, call := range p.Calls {
			exprs = append(exprs, call.Args...)
		}
		if p.Phase == physical.Partial {
			add(false, exprs...)
		}
	case *physical.Join:
		left, right := p.KeyExprs()
		add(false, left...)
		add(false, right...)
		add(true, p.Terms...)
	}
	return loops, outside
}

// markGenerated numbers the stages that have generated code, in the order in which they run.
func (d *physicalDescriber) markGenerated(root *operator) {
	stages := 0
	var visit func(op *operator, stage *int)
	visit = func(op *operator, stage *int) {
		if _, ends := op.plan.(*physical.Exchange); ends {
			stage = new(int)
		}
		for _, input := range op.inputs {
			visit(input, stage)
		}
		loops, outside := Loops(op.plan)
		for _, part := range outside {
			op.outside = append(op.outside, d.Format(part.Expr)+": "+part.Reason)
		}
		if op.outside != nil {
			op.listField("Outside codegen", op.outside)
		}
		if op.loops = loops; loops != nil && *stage == 0 {
			stages++
			*stage = stages
		}
		if loops != nil {
			op.stage = *stage
		}
	}
	visit(root, new(int))
}

// Codegen returns each loop of generated code, and then what is computed outside them.
func (p Printer) Codegen(plan physical.Plan) string {
	p.Generated = true
	spell := speller{expr.Formatter{Zone: p.Zone}}
	stages, outside := map[int]string{}, []string{}
	var visit func(*operator)
	visit = func(op *operator) {
		for _, input := range op.inputs {
			visit(input)
		}
		for _, loop := range op.loops {
			stages[op.stage] += fmt.Sprintf("%s\nInputs: %s\nOutputs: %s\n\nGenerated code:\n%s\n",
				op.simple()[0], bracket(each(loop.Inputs, spell.Format)), bracket(each(loop.Outputs, spell.Format)), loop.Listing())
		}
		for _, part := range op.outside {
			outside = append(outside, strings.TrimSpace(op.name)+": "+part+"\n")
		}
	}
	visit(p.describe(plan))
	text := fmt.Sprintf("Found %d WholeStageCodegen subtrees.\n", len(stages))
	for stage := 1; stage <= len(stages); stage++ {
		text += fmt.Sprintf("== Subtree %d / %d ==\n%s", stage, len(stages), stages[stage])
	}
	if len(outside) > 0 {
		text += "== Outside Code Generation ==\n" + strings.Join(slices.Compact(outside), "")
	}
	return text
}

// Package explain prints plans in Spark's words, showing only what really runs.
// Headings such as "== Physical Plan ==" are left to the caller.
package explain

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
)

// Printer prints plans. The package's functions use the zero Printer.
type Printer struct {
	// Zone is where timestamps are shown. Nil stands for UTC.
	Zone *time.Location
	// Replaced holds what to print in the place of some physical operators.
	Replaced map[physical.Plan]physical.Plan
	// Generated marks the operators that run generated code.
	Generated bool
}

// Logical returns the tree of a logical plan.
func (p Printer) Logical(plan logical.Plan) string { return p.Costs(plan, nil) }

// Costs is Logical with the estimated size of each node's result.
func (p Printer) Costs(plan logical.Plan, sizes *estimate.Estimator) string {
	d := &logicalDescriber{sizes: sizes}
	d.speller = speller{expr.Formatter{Zone: p.Zone, Other: d.subquery}}
	return draw(d.describe(plan), (*operator).simple)
}

// Simple returns the tree of a physical plan.
func (p Printer) Simple(plan physical.Plan) string {
	return draw(p.describe(plan), (*operator).simple)
}

// Formatted returns a numbered outline of a physical plan, and then a block for each operator.
func (p Printer) Formatted(plan physical.Plan) string {
	root := p.describe(plan)
	numbers := map[*operator]int{}
	var blocks strings.Builder
	var number func(*operator)
	number = func(op *operator) {
		for _, input := range op.inputs {
			number(input)
		}
		numbers[op] = len(numbers) + 1
		fmt.Fprintf(&blocks, "\n(%d) %s", numbers[op], strings.TrimSpace(op.name))
		if op.stage > 0 {
			fmt.Fprintf(&blocks, " [codegen id : %d]", op.stage)
		}
		blocks.WriteString("\n")
		for _, field := range op.fields {
			blocks.WriteString(field + "\n")
		}
	}
	number(root)
	return draw(root, func(op *operator) []string {
		return []string{fmt.Sprintf("%s%s%s (%d)", strings.Repeat("* ", min(op.stage, 1)), op.name, op.qualifier, numbers[op])}
	}) + "\n" + blocks.String()
}

// Analyzed is Simple with what was estimated and what was counted under each operator.
func (p Printer) Analyzed(plan physical.Plan, counted map[physical.Plan]*metrics.Set) string {
	return draw(p.describe(plan), func(op *operator) []string {
		set := counted[op.plan]
		if set == nil {
			return op.simple()
		}
		var figures []string
		if estimate := op.plan.EstimatedRows(); estimate > 0 { // zero where the planner needed none
			figures = append(figures, "estimatedRows: "+metrics.Count.Format(int64(min(estimate+0.5, 1e18))))
		}
		for counter, value := range set.All {
			figures = append(figures, counter.String()+": "+counter.Unit().Format(value))
		}
		return append(op.simple(), strings.Join(figures, ", "))
	})
}

func (p Printer) describe(plan physical.Plan) *operator {
	d := &physicalDescriber{speller: speller{expr.Formatter{Zone: p.Zone}}, replaced: p.Replaced, learnt: map[physical.RuntimeFilterID]string{}}
	root := d.describe(plan)
	if p.Generated {
		d.markGenerated(root)
	}
	return root
}

// Node is an operator in words.
type Node struct {
	Plan   physical.Plan
	Line   string
	Inputs []*Node
}

// Tree returns the operators that Simple prints.
func (p Printer) Tree(plan physical.Plan) *Node { return p.describe(plan).node() }

func (op *operator) node() *Node {
	node := &Node{Plan: op.plan, Line: op.line}
	for _, input := range op.inputs {
		node.Inputs = append(node.Inputs, input.node())
	}
	return node
}

// Operators yields those that Simple prints, from the top.
func (p Printer) Operators(plan physical.Plan) iter.Seq[physical.Plan] {
	return func(yield func(physical.Plan) bool) {
		for waiting := []physical.Plan{plan}; len(waiting) > 0; waiting = waiting[1:] {
			next := shown(waiting[0], p.Replaced)
			if !yield(next) {
				return
			}
			waiting = append(waiting, next.Inputs()...)
		}
	}
}

var columnIDs = regexp.MustCompile(`#[0-9]+L?`)

// WithoutIDs removes the numbers after columns' names.
func WithoutIDs(text string) string { return columnIDs.ReplaceAllString(text, "") }

// Adaptive returns the text of a plan that has run, above that of how it was planned.
func Adaptive(final, initial string) string {
	indented := func(text string) string {
		return "   " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n   ") + "\n"
	}
	return "AdaptiveSparkPlan isFinalPlan=true\n+- == Final Plan ==\n" + indented(final) + "+- == Initial Plan ==\n" + indented(initial)
}

package explain

import (
	"fmt"
	"strings"

	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// operator is a plan node in words.
type operator struct {
	// line is all of it, as the simple form has it.
	line string
	// The formatted form has the name and qualifier in its outline, and the fields below.
	name, qualifier string
	fields          []string

	// stage is positive if the operator has loops of generated code.
	stage   int
	loops   []eval.Loop
	outside []string

	plan       physical.Plan
	inputs     []*operator
	subqueries []*operator
}

func (op *operator) simple() []string {
	if op.stage > 0 {
		return []string{fmt.Sprintf("*(%d) %s", op.stage, op.line)}
	}
	return []string{op.line}
}

func (op *operator) field(label, value string) { op.fields = append(op.fields, label+": "+value) }

func (op *operator) listField(label string, items []string) {
	if len(items) == 0 {
		op.field(label, "[]")
	} else {
		op.field(fmt.Sprintf("%s [%d]", label, len(items)), bracket(items))
	}
}

// draw returns the tree with the given lines for each operator.
func draw(root *operator, linesOf func(*operator) []string) string {
	var b strings.Builder
	var visit func(op *operator, lead, indent string)
	visitAll := func(ops []*operator, indent string) {
		for i, op := range ops {
			if i < len(ops)-1 {
				visit(op, indent+":- ", indent+":  ")
			} else {
				visit(op, indent+"+- ", indent+"   ")
			}
		}
	}
	visit = func(op *operator, lead, indent string) {
		beside := indent + "   "
		if len(op.inputs) > 0 {
			beside = indent + ":  "
		}
		for _, line := range linesOf(op) {
			b.WriteString(lead + line + "\n")
			lead = beside
		}
		visitAll(op.subqueries, beside)
		visitAll(op.inputs, indent)
	}
	visit(root, "", "")
	return b.String()
}

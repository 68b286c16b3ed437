package eval

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// lambda runs the body of a lambda in a scope whose rows are the elements that
// a higher-order function hands it, each selecting the row that it came from.
type lambda struct{ body *node }

func newLambda(n *node) lambda {
	s := newScope(n.scope.account, n.scope)
	s.parameters = n.expr.(*expr.Lambda).Parameters
	return lambda{s.nodeOf(n.children[0])}
}

func (l lambda) call(rows []uint32, args ...*vector.Vector) (*vector.Vector, error) {
	s := l.body.scope
	s.enterRows(rows)
	s.columns = append(s.columns[:0], args...)
	if _, err := l.body.value(); err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return l.body.window, nil
	}
	return l.body.flat(), nil
}

// variable returns the value of a lambda's parameter.
func (n *node) variable(v *expr.Variable) (*vector.Vector, error) {
	if i := slices.Index(n.scope.parameters, v); i >= 0 {
		return n.scope.columns[i], nil
	}
	return n.gatherOuter()
}

// invariant reports whether the term lies in a lambda but does not read its
// parameters, so that it can be computed once for each row, not each element.
func (n *node) invariant() bool {
	for s := n.scope; s != nil && !n.random && !n.misplaced; s = s.parent {
		if s.parameters != nil {
			return !slices.ContainsFunc(s.parameters, func(v *expr.Variable) bool { return slices.Contains(n.variables, v) })
		}
	}
	return false
}

// absorbVariables notes the variables that the term's children read and that it does not bind.
func (t *term) absorbVariables() {
	var bound []*expr.Variable
	if l, ok := t.expr.(*expr.Lambda); ok {
		bound = l.Parameters
	}
	for _, child := range t.children {
		for _, v := range child.variables {
			if !slices.Contains(bound, v) && !slices.Contains(t.variables, v) {
				t.variables = append(t.variables, v)
			}
		}
	}
}

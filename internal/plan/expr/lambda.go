package expr

import "github.com/carbidesql/carbide/internal/column/types"

// Lambda is an argument of a higher-order function, which runs Body on values
// of its own choosing. A call's lambdas come after its other arguments. Body
// may read the row's columns, but no part of it may be moved out of it.
type Lambda struct {
	Parameters []*Variable
	Body       Expr
}

// Variable is a parameter of a Lambda. It is no Column, so rules that ask which
// columns an expression reads never see it. Compare variables by address.
type Variable struct{ Column *Column }

// Type implements Expr. It is the type of the body.
func (e *Lambda) Type() types.Type { return e.Body.Type() }

// Nullable implements Expr. The function itself is never NULL.
func (e *Lambda) Nullable() bool { return false }

// Children implements Expr.
func (e *Lambda) Children() []Expr { return []Expr{e.Body} }

// WithChildren implements Expr.
func (e *Lambda) WithChildren(body []Expr) Expr { return &Lambda{e.Parameters, body[0]} }

// Type implements Expr.
func (e *Variable) Type() types.Type { return e.Column.Type() }

// Nullable implements Expr.
func (e *Variable) Nullable() bool { return e.Column.Nullable() }

// Children implements Expr.
func (e *Variable) Children() []Expr { return nil }

// WithChildren implements Expr.
func (e *Variable) WithChildren([]Expr) Expr { return e }

// sameAs reports whether two lambdas differ only in the names of their parameters.
func (e *Lambda) sameAs(other *Lambda) bool {
	return len(e.Parameters) == len(other.Parameters) && Equal(e.Body, Rewrite(other.Body, func(part Expr) Expr {
		for i, parameter := range other.Parameters {
			if part == Expr(parameter) {
				return e.Parameters[i]
			}
		}
		return part
	}))
}

// FreeVariable returns a variable that e reads and no lambda inside it binds, or nil.
func FreeVariable(e Expr) (free *Variable) {
	var bound map[*Variable]bool
	Any(e, func(part Expr) bool {
		switch x := part.(type) {
		case *Lambda:
			if bound == nil {
				bound = map[*Variable]bool{}
			}
			for _, parameter := range x.Parameters {
				bound[parameter] = true
			}
		case *Variable:
			if !bound[x] {
				free = x
			}
		}
		return free != nil
	})
	return free
}

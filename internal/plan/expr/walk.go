package expr

import (
	"fmt"
	"reflect"
	"slices"
)

// Any reports whether e or any expression inside it satisfies test.
func Any(e Expr, test func(Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Children(), func(child Expr) bool { return Any(child, test) })
}

// Rewrite applies rule to every expression in e, children first. A rule returns
// its argument for no change, and then no part of the tree is copied.
func Rewrite(e Expr, rule func(Expr) Expr) Expr {
	children := e.Children()
	var changed []Expr
	for i, child := range children {
		if rewritten := Rewrite(child, rule); rewritten != child {
			if changed == nil {
				changed = slices.Clone(children)
			}
			changed[i] = rewritten
		}
	}
	if changed != nil {
		e = e.WithChildren(changed)
	}
	return rule(e)
}

// Columns returns the columns that the expressions read, once each, in order of first use.
func Columns(exprs ...Expr) []*Column {
	var columns []*Column
	seen := map[ColumnID]bool{}
	for _, e := range exprs {
		Any(e, func(part Expr) bool {
			if column, ok := part.(*Column); ok && !seen[column.ID] {
				seen[column.ID] = true
				columns = append(columns, column)
			}
			return false
		})
	}
	return columns
}

// IndexOf returns the place of a column among columns, or -1.
func IndexOf(columns []*Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c *Column) bool { return c.ID == id })
}

// Fallible is an expression other than a call that can raise an error.
type Fallible interface{ MayFail() bool }

// MayFail reports whether some row can make e raise an error.
func MayFail(e Expr) bool {
	return Any(e, func(part Expr) bool {
		if call, ok := part.(*Call); ok {
			return call.Function.MayFail
		}
		other, ok := part.(Fallible)
		return ok && other.MayFail()
	})
}

// Deterministic reports whether e always gives the same value for the same row.
func Deterministic(e Expr) bool {
	return !Any(e, func(part Expr) bool {
		call, ok := part.(*Call)
		return ok && call.Function.Nondeterministic
	})
}

// Equal reports whether two expressions of one query always have the same value.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	if reflect.TypeOf(a) != reflect.TypeOf(b) || !a.Type().Equal(b.Type()) {
		return false
	}
	switch x := a.(type) {
	case *Column:
		return x.ID == b.(*Column).ID
	case *Literal:
		return sameValue(x.Value, b.(*Literal).Value)
	case *Call:
		if x.Function.Name != b.(*Call).Function.Name || x.Function.Nondeterministic {
			return false
		}
	case *Lambda:
		return x.sameAs(b.(*Lambda))
	case interface{ SameAs(Expr) bool }:
		if !x.SameAs(b) {
			return false
		}
	case *And, *Or, *Case, *Coalesce:
	default:
		return false
	}
	return slices.EqualFunc(a.Children(), b.Children(), Equal)
}

// sameValue tells the two zeros apart and takes NaN for itself, as their text does.
func sameValue(a, b any) bool {
	switch a.(type) {
	case nil, bool, int32, int64, string:
		return a == b
	default:
		return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b)
	}
}

// Conjuncts returns the terms that must all be true for e to be. Nil has none.
func Conjuncts(e Expr) []Expr {
	switch x := e.(type) {
	case nil:
		return nil
	case *And:
		var terms []Expr
		for _, term := range x.Terms {
			terms = append(terms, Conjuncts(term)...)
		}
		return terms
	default:
		return []Expr{e}
	}
}

// AllOf is the inverse of Conjuncts.
func AllOf(terms []Expr) Expr {
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	default:
		return &And{terms}
	}
}

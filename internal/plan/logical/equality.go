package logical

import (
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// ArgumentsOf returns the arguments of e if it calls the named function, and otherwise nil.
func ArgumentsOf(e expr.Expr, name string) []expr.Expr {
	if call, ok := e.(*expr.Call); ok && call.Function.Name == name {
		return call.Args
	}
	return nil
}

// Equality is a term that says two expressions of one type are equal.
type Equality struct {
	Left, Right expr.Expr
	NullSafe    bool // <=>, not =
}

// AsEquality takes a deterministic = or <=> apart.
func AsEquality(term expr.Expr) (Equality, bool) {
	args, nullSafe := ArgumentsOf(term, function.Equal), false
	if args == nil {
		args, nullSafe = ArgumentsOf(term, function.EqualNullSafe), true
	}
	if args == nil || !args[0].Type().Equal(args[1].Type()) || !expr.Deterministic(term) {
		return Equality{}, false
	}
	return Equality{args[0], args[1], nullSafe}, true
}

// MayFailAsJoinTerm is expr.MayFail, except for an equality of columns that are
// shifted by constants, as in a.rank = b.rank + 1. That overflows only at the very
// end of the type, where it also fails in Spark, and is too good a key to give up.
func MayFailAsJoinTerm(term expr.Expr) bool {
	equality, ok := AsEquality(term)
	if !ok {
		return expr.MayFail(term)
	}
	return expr.MayFail(unshifted(equality.Left)) || expr.MayFail(unshifted(equality.Right))
}

func unshifted(e expr.Expr) expr.Expr {
	for _, name := range []string{function.Add, function.Subtract} {
		if args := ArgumentsOf(e, name); args != nil {
			if _, constant := args[1].(*expr.Literal); constant {
				return args[0]
			}
		}
	}
	return e
}

// AsJoinKey takes apart an equality of something from left with something from
// right, and returns its sides in that order.
func AsJoinKey(term expr.Expr, left, right ColumnSet) (Equality, bool) {
	key, ok := AsEquality(term)
	if !ok {
		return key, false
	}
	if !left.Touches(key.Left) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, left.Touches(key.Left) && left.Covers(key.Left) && right.Touches(key.Right) && right.Covers(key.Right)
}

// EqualityOrUnknown returns the a = b of "a = b OR isnull(a = b)", the condition
// of the anti join that NOT IN becomes, and nil for any other term.
func EqualityOrUnknown(term expr.Expr) expr.Expr {
	or, ok := term.(*expr.Or)
	if !ok || len(or.Terms) != 2 || ArgumentsOf(or.Terms[0], function.Equal) == nil {
		return nil
	}
	if unknown := ArgumentsOf(or.Terms[1], function.IsNull); unknown != nil && expr.Equal(unknown[0], or.Terms[0]) {
		return or.Terms[0]
	}
	return nil
}

// Movable reports whether e may run on any rows, any number of times.
func Movable(e expr.Expr) bool { return expr.Deterministic(e) && !expr.MayFail(e) }

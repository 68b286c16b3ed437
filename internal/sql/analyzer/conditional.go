package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// strictTruth binds a Boolean or an untyped NULL.
func (b *binder) strictTruth(node ast.Expr) expr.Expr {
	e := b.bind(node)
	if kind := e.Type().Kind; kind != types.BooleanKind && kind != types.NullKind {
		fail(node, sqlerr.UnexpectedInputType, "%s is of type %s, not BOOLEAN.", b.spell(node), e.Type().SQL())
	}
	return b.cast(node, e, types.Boolean)
}

// nanvl computes a second argument that may fail only on the rows that need it.
func (b *binder) nanvl(call *ast.Call) expr.Expr {
	result := b.call(call, "nanvl", b.arguments(call, 2, 2)...)
	value, otherwise := result.Children()[0], result.Children()[1]
	if !expr.MayFail(otherwise) || !expr.Deterministic(value) || len(call.Args) != 2 {
		return result
	}
	return b.choose(call, []expr.Expr{b.call(call, "isnan", b.bind(call.Args[0]))}, []expr.Expr{otherwise, value})
}

// decodeCases binds decode(value, candidate, result, ..., [otherwise]), in
// which NULL matches NULL. It returns nil for the decode of a character set.
func (b *binder) decodeCases(call *ast.Call) expr.Expr {
	if len(call.Args) <= 2 {
		return nil
	}
	if _, again := b.twice(call.Args[0]); again == nil {
		return b.drawnOnce(call)
	}
	var conditions, results []expr.Expr
	for pair := range slices.Chunk(call.Args[1:], 2) {
		if len(pair) == 2 {
			conditions = append(conditions, b.call(call, function.EqualNullSafe, b.bind(call.Args[0]), b.bind(pair[0])))
		}
		results = append(results, b.bind(pair[len(pair)-1]))
	}
	if len(results) == len(conditions) {
		results = append(results, null(types.Null))
	}
	return b.choose(call, conditions, results)
}

// longestLazyList bounds the lists that lazyList looks at.
const longestLazyList = 64

// lazyList makes an OR of an IN with a constant that fails, since Spark stops at the first match.
func (a *analyzer) lazyList(call *expr.Call) expr.Expr {
	fails := func(item expr.Expr) bool { return foldable(item) && expr.MayFail(item) && fold(item) == item }
	if call.Function.Name != function.In || len(call.Args) > longestLazyList || !foldable(call.Args[0]) || !slices.ContainsFunc(call.Args[1:], fails) {
		return call
	}
	at := ast.Node{Position: call.Position}
	return junction("or", mapSlice(call.Args[1:], func(item expr.Expr) expr.Expr { return a.call(at, function.Equal, call.Args[0], item) }))
}

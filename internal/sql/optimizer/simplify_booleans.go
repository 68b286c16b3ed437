package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// mostComparedTerms is how many terms of a list are searched for a repeat, so
// that a generated query with thousands is not compared all against all.
const mostComparedTerms = 64

// opposite is the test that is false exactly where the key is true. The order
// of values is total, so this holds for NaN too.
var opposite = map[string]string{
	function.Less: function.GreaterOrEqual, function.GreaterOrEqual: function.Less,
	function.Greater: function.LessOrEqual, function.LessOrEqual: function.Greater,
	function.IsNull: function.IsNotNull, function.IsNotNull: function.IsNull,
}

// simplifyBooleans flattens AND and OR, drops their literal and repeated terms,
// and moves NOT inwards, so that more of a condition is a plain conjunct.
func (o *optimizer) simplifyBooleans(e expr.Expr) expr.Expr {
	switch e.(type) {
	case *expr.And:
		return connect(e, expr.Conjuncts(e), false, allOf)
	case *expr.Or:
		return connect(e, disjuncts(e), true, anyOf)
	}
	args := logical.ArgumentsOf(e, function.Not)
	if args == nil {
		return e
	}
	negated := func() []expr.Expr {
		terms := slices.Clone(args[0].Children())
		for i, term := range terms {
			terms[i] = o.simplifyBooleans(o.call(function.Not, term))
		}
		return terms
	}
	switch x := args[0].(type) {
	case *expr.And:
		return o.simplifyBooleans(anyOf(negated()))
	case *expr.Or:
		return o.simplifyBooleans(allOf(negated()))
	case *expr.Call:
		if x.Function.Name == function.Not {
			return x.Args[0]
		}
		if name, ok := opposite[x.Function.Name]; ok {
			return o.call(name, x.Args...)
		}
	}
	return e
}

// connect rebuilds an AND or an OR, of which one term with the decisive value is the answer.
func connect(e expr.Expr, terms []expr.Expr, decisive bool, build func([]expr.Expr) expr.Expr) expr.Expr {
	if slices.ContainsFunc(terms, func(term expr.Expr) bool { return is(term, decisive) }) {
		return boolean(decisive)
	}
	_, terms = partition(terms, func(term expr.Expr) bool { return is(term, !decisive) })
	if terms = appendNew(nil, terms...); slices.Equal(terms, e.Children()) && len(terms) > 1 {
		return e
	}
	return build(terms)
}

// appendNew adds those of more that terms lacks, and leaves the array of terms as it is.
func appendNew(terms []expr.Expr, more ...expr.Expr) []expr.Expr {
	terms = slices.Clip(terms)
	for _, term := range more {
		if !contains(terms[:min(len(terms), mostComparedTerms)], term) || !expr.Deterministic(term) {
			terms = append(terms, term)
		}
	}
	return terms
}

func allOf(terms []expr.Expr) expr.Expr {
	if len(terms) == 0 {
		return expr.True
	}
	return expr.AllOf(terms)
}

func anyOf(terms []expr.Expr) expr.Expr {
	switch len(terms) {
	case 0:
		return expr.False
	case 1:
		return terms[0]
	default:
		return &expr.Or{Terms: terms}
	}
}

func disjuncts(e expr.Expr) []expr.Expr {
	or, ok := e.(*expr.Or)
	if !ok {
		return []expr.Expr{e}
	}
	var terms []expr.Expr
	for _, term := range or.Terms {
		terms = append(terms, disjuncts(term)...)
	}
	return terms
}

// extractCommonConjuncts turns (a AND b) OR (a AND c) into a AND (b OR c), which
// lets a become a join key or a scan's filter. As a then runs first, it must
// not be able to fail.
func (o *optimizer) extractCommonConjuncts(e expr.Expr) expr.Expr {
	or, ok := e.(*expr.Or)
	if !ok {
		return e
	}
	common, _ := partition(expr.Conjuncts(or.Terms[0]), logical.Movable)
	common = common[:min(len(common), mostComparedTerms)]
	for _, alternative := range or.Terms[1:] {
		terms := expr.Conjuncts(alternative)
		if common, _ = partition(common, func(term expr.Expr) bool { return contains(terms, term) }); len(common) == 0 {
			return e
		}
	}
	rests := make([]expr.Expr, len(or.Terms))
	for i, alternative := range or.Terms {
		_, rest := partition(expr.Conjuncts(alternative), func(term expr.Expr) bool { return contains(common, term) })
		if len(rest) == 0 {
			return allOf(common)
		}
		rests[i] = allOf(rest)
	}
	return allOf(append(common, anyOf(rests)))
}

// collectEqualities turns x = 1 OR x = 2 into x IN (1, 2), which is one test.
func (o *optimizer) collectEqualities(e expr.Expr) expr.Expr {
	or, ok := e.(*expr.Or)
	if !ok {
		return e
	}
	var args []expr.Expr
	for _, term := range or.Terms {
		column, name, literals := asColumnTest(term)
		if name != function.Equal && name != function.In || args != nil && !expr.Equal(args[0], column) {
			return e
		}
		if args == nil {
			args = []expr.Expr{column}
		}
		args = append(args, literals...)
	}
	return o.call(function.In, args...)
}

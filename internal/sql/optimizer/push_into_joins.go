package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// pushIntoJoin is push for a join.
//
// A term from above can go into a side that is never padded with NULLs. A term
// of the condition can go into a side whose unmatched rows are dropped.
func (o *optimizer) pushIntoJoin(join *logical.Join, terms []expr.Expr) logical.Plan {
	if o.enabled(strengthenRule) {
		join = strengthenOuterJoins(join, terms).(*logical.Join)
	}
	left, right := columnsOf(join.Left), columnsOf(join.Right)
	condition, above := flatten(join.Terms), terms
	var toLeft, toRight, more []expr.Expr
	switch {
	case !deterministic(condition):
	case join.Type == logical.Inner:
		more, above = sink(terms, sameRows, everything)
		condition = appendNew(condition, more...)
	case join.Type == logical.RightOuter:
		toRight, above = sink(terms, sameRows, right.Covers)
	case join.Type == logical.LeftSemi || join.Type == logical.LeftAnti:
		toLeft, above = sink(terms, moreRows, left.Covers)
	case join.Type != logical.FullOuter:
		toLeft, above = sink(terms, sameRows, left.Covers)
	}
	if dropsUnmatchedLeft(join.Type) {
		more, condition = sink(condition, moreRows, left.Covers)
		toLeft = append(toLeft, more...)
	}
	if dropsUnmatchedRight(join.Type) {
		more, condition = sink(condition, moreRows, right.Covers)
		toRight = append(toRight, more...)
	}
	if o.enabled(transferRule) && deterministic(condition) {
		toLeft, toRight = transferFilters(join, condition, toLeft, toRight)
	}
	result := *join
	result.Left, result.Right, result.Terms = o.push(join.Left, toLeft), o.push(join.Right, toRight), condition
	return logical.Where(above, &result)
}

func dropsUnmatchedLeft(kind logical.JoinType) bool {
	return kind == logical.Inner || kind == logical.LeftSemi || kind == logical.RightOuter
}

func dropsUnmatchedRight(kind logical.JoinType) bool {
	return kind != logical.RightOuter && kind != logical.FullOuter
}

func padsLeft(kind logical.JoinType) bool { return !dropsUnmatchedRight(kind) }

func padsRight(kind logical.JoinType) bool {
	return kind == logical.LeftOuter || kind == logical.FullOuter || kind == logical.LeftSingle
}

// strengthenOuterJoins stops the joins at the top of plan from padding rows
// that the terms, or the condition of a join above them, would drop.
func strengthenOuterJoins(plan logical.Plan, terms []expr.Expr) logical.Plan {
	join, ok := plan.(*logical.Join)
	if !ok {
		return plan
	}
	rejects := func(side logical.Plan) bool {
		return len(terms) > 0 && rejectsNulls(&expr.And{Terms: terms}, columnsOf(side))
	}
	result := *join
	if join.Type == logical.LeftOuter || join.Type == logical.RightOuter || join.Type == logical.FullOuter {
		switch left, right := padsLeft(join.Type) && !rejects(join.Left), padsRight(join.Type) && !rejects(join.Right); {
		case left && right:
		case left:
			result.Type = logical.RightOuter
		case right:
			result.Type = logical.LeftOuter
		default:
			result.Type = logical.Inner
		}
	}
	if result.Type == logical.Inner || result.Type == logical.LeftSemi {
		terms = slices.Concat(terms, join.Terms)
		result.Right = strengthenOuterJoins(join.Right, terms)
	}
	if !padsLeft(result.Type) {
		result.Left = strengthenOuterJoins(join.Left, terms)
	}
	return &result
}

// rejectsNulls reports whether term is never true when all the columns are NULL.
func rejectsNulls(term expr.Expr, columns logical.ColumnSet) bool {
	rejects := func(part expr.Expr) bool { return rejectsNulls(part, columns) }
	switch x := term.(type) {
	case *expr.And:
		return slices.ContainsFunc(x.Terms, rejects)
	case *expr.Or:
		return all(x.Terms, rejects)
	}
	if args := logical.ArgumentsOf(term, function.IsNotNull); args != nil {
		term = args[0]
	}
	return followsNulls(term, columns)
}

// followsNulls reports whether e is NULL when all the columns are.
func followsNulls(e expr.Expr, columns logical.ColumnSet) bool {
	switch x := e.(type) {
	case *expr.Column:
		return columns[x.ID]
	case *expr.Call:
		if x.Function.Name == function.In && len(x.Args) > 1 {
			return followsNulls(x.Args[0], columns)
		}
		return x.Function.Strict && slices.ContainsFunc(x.Args, func(arg expr.Expr) bool { return followsNulls(arg, columns) })
	default:
		return false
	}
}

// transferFilters adds to the terms for each side what the other side's terms
// imply: from a.k = b.k and a.k < 5 follows b.k < 5.
func transferFilters(join *logical.Join, condition, toLeft, toRight []expr.Expr) (_, _ []expr.Expr) {
	left, right := columnsOf(join.Left), columnsOf(join.Right)
	for _, term := range condition {
		key, ok := logical.AsJoinKey(term, left, right)
		if !ok || !isColumn(key.Left) || !isColumn(key.Right) {
			continue
		}
		a, b := key.Left.(*expr.Column), key.Right.(*expr.Column)
		ofLeft := append(testsOf(toLeft, a), knownTests(join.Left, a)...)
		ofRight := append(testsOf(toRight, b), knownTests(join.Right, b)...)
		if dropsUnmatchedRight(join.Type) {
			toRight = slices.Concat(missing(retarget(ofLeft, b), ofRight), toRight)
		}
		if dropsUnmatchedLeft(join.Type) {
			toLeft = slices.Concat(missing(retarget(ofRight, a), ofLeft), toLeft)
		}
	}
	return toLeft, toRight
}

func missing(terms, from []expr.Expr) []expr.Expr {
	return slices.DeleteFunc(appendNew(nil, terms...), func(term expr.Expr) bool { return contains(from, term) })
}

// testsOf returns the terms that compare column with literals.
func testsOf(terms []expr.Expr, column *expr.Column) []expr.Expr {
	tests, _ := partition(terms, func(term expr.Expr) bool {
		tested, _, _ := asColumnTest(term)
		return tested != nil && tested.ID == column.ID
	})
	return tests[:min(len(tests), mostComparedTerms)]
}

// retarget returns the same tests of another column.
func retarget(tests []expr.Expr, column *expr.Column) []expr.Expr {
	result := make([]expr.Expr, len(tests))
	for i, test := range tests {
		result[i] = test.WithChildren(slices.Concat([]expr.Expr{column}, test.Children()[1:]))
	}
	return result
}

// knownTests returns comparisons with literals that column passes in every row of plan.
func knownTests(plan logical.Plan, column *expr.Column) []expr.Expr {
	through := func(items []expr.Named) []expr.Expr {
		if at := expr.IndexOf(expr.Defined(items), column.ID); at >= 0 && isColumn(items[at].Expr) {
			return retarget(knownTests(plan.Inputs()[0], items[at].Expr.(*expr.Column)), column)
		}
		return nil
	}
	switch x := plan.(type) {
	case *logical.Scan:
		return testsOf(slices.Concat(x.Selection.PartitionFilters, x.Selection.Filters), column)
	case *logical.Filter:
		return append(testsOf(x.Terms, column), knownTests(x.Input, column)...)
	case *logical.Project:
		return through(x.Items)
	case *logical.Aggregate:
		return through(x.Keys)
	case *logical.Sort, *logical.Limit, *logical.Window, *logical.Generate, *logical.Repartition, *logical.Hint:
		return knownTests(x.Inputs()[0], column)
	case *logical.Join:
		if expr.IndexOf(x.Right.Output(), column.ID) < 0 {
			if !padsLeft(x.Type) {
				return knownTests(x.Left, column)
			}
		} else if !padsRight(x.Type) {
			return knownTests(x.Right, column)
		}
	}
	return nil
}

// deriveFiltersFromOr adds to a join's condition what an OR in it implies for
// each table alone, so that it can be pushed there: from (a.x = 1 AND b.y = 2)
// OR (a.x = 3 AND b.y = 4) follows a.x = 1 OR a.x = 3.
func deriveFiltersFromOr(plan logical.Plan) logical.Plan {
	join, ok := plan.(*logical.Join)
	if !ok || !deterministic(join.Terms) {
		return plan
	}
	var tables []logical.Plan
	if dropsUnmatchedLeft(join.Type) {
		tables = joinedTables(join.Left)
	}
	if dropsUnmatchedRight(join.Type) {
		tables = append(tables, joinedTables(join.Right)...)
	}
	var derived []expr.Expr
	for _, term := range join.Terms {
		if _, ok := term.(*expr.Or); !ok {
			continue
		}
		for _, table := range tables {
			if columns := columnsOf(table); !columns.Covers(term) {
				derived = append(derived, expr.Conjuncts(implied(term, columns))...)
			}
		}
	}
	if len(derived) == 0 {
		return plan
	}
	result := *join
	result.Terms = slices.Concat(derived, join.Terms)
	return &result
}

func joinedTables(plan logical.Plan) []logical.Plan {
	if join, ok := plan.(*logical.Join); ok && join.Type == logical.Inner {
		return append(joinedTables(join.Left), joinedTables(join.Right)...)
	}
	return []logical.Plan{plan}
}

// implied returns a condition on the columns alone that is true wherever term is, or nil.
func implied(term expr.Expr, columns logical.ColumnSet) expr.Expr {
	switch term.(type) {
	case *expr.And, *expr.Or:
		var parts []expr.Expr
		for _, part := range term.Children() {
			if weaker := implied(part, columns); weaker != nil {
				parts = append(parts, weaker)
			}
		}
		if _, isAnd := term.(*expr.And); isAnd {
			return expr.AllOf(parts)
		}
		if len(parts) == len(term.Children()) {
			return anyOf(parts)
		}
	default:
		if columns.Touches(term) && columns.Covers(term) && logical.Movable(term) {
			return term
		}
	}
	return nil
}

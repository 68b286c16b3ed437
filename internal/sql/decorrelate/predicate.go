package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// asPredicate returns the EXISTS or IN that e is, or that e is the negation of.
func asPredicate(e expr.Expr) (_ *logical.Subquery, negated bool) {
	if args := logical.ArgumentsOf(e, function.Not); args != nil {
		e, negated = args[0], true
	}
	if subquery, ok := e.(*logical.Subquery); ok && subquery.Kind != logical.ScalarSubquery {
		return subquery, negated
	}
	return nil, false
}

// sinkNegations moves each NOT onto the subqueries under it. Spark gives false
// for both IN and NOT IN where standard SQL has NULL, so the answer depends on
// which of the two a subquery ends up as, and this is how Spark decides that.
func (r *rewriter) sinkNegations(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		if args := logical.ArgumentsOf(part, function.Not); args != nil && hasSubquery(part) {
			return r.negate(args[0])
		}
		for i, arg := range logical.ArgumentsOf(part, function.Equal) {
			other := part.Children()[1-i]
			if literal, ok := arg.(*expr.Literal); ok && literal.Value == false && hasSubquery(other) {
				return r.negate(other)
			}
		}
		return part
	})
}

func (r *rewriter) negate(e expr.Expr) expr.Expr {
	negateAll := func(terms []expr.Expr) []expr.Expr {
		negated := make([]expr.Expr, len(terms))
		for i, term := range terms {
			negated[i] = r.negate(term)
		}
		return negated
	}
	switch x := e.(type) {
	case *expr.And:
		return &expr.Or{Terms: negateAll(x.Terms)}
	case *expr.Or:
		return &expr.And{Terms: negateAll(x.Terms)}
	}
	if args := logical.ArgumentsOf(e, function.Not); args != nil {
		return args[0]
	}
	return r.call(function.Not, e)
}

// keepUnknowns makes an IN of constants in a join's condition NULL where standard
// SQL has that. It is the one place where Spark does not make it false.
func (r *rewriter) keepUnknowns(join *logical.Join, term expr.Expr) expr.Expr {
	if subquery, _ := asPredicate(term); subquery != nil { // false and NULL both reject the pair
		return term
	}
	sides := logical.SetOf(slices.Concat(join.Left.Output(), join.Right.Output()))
	return expr.Rewrite(term, func(e expr.Expr) expr.Expr {
		in, ok := e.(*logical.Subquery)
		varies := func(column *expr.Column) bool { return !isConstant(join, column) }
		if !ok || in.Kind != logical.InSubquery || slices.ContainsFunc(expr.Columns(in.Values...), varies) ||
			slices.ContainsFunc(in.Values, hasSubquery) || subqueryReads(&logical.Subquery{Plan: in.Plan}, sides) {
			return e
		}
		member, other := *in, *in
		member.Plan = r.rewrite(in.Plan)
		other.Plan, _ = r.duplicate(member.Plan)
		return &expr.Case{
			When: []expr.Expr{&member, r.call(function.Not, &other)}, Then: []expr.Expr{expr.True, expr.False},
			Else: &expr.Literal{DataType: types.Boolean},
		}
	})
}

// isConstant reports whether a select list under plan defines the column as a literal.
func isConstant(plan logical.Plan, column *expr.Column) bool {
	return logical.Contains(plan, func(node logical.Plan) bool {
		project, ok := node.(*logical.Project)
		return ok && slices.ContainsFunc(project.Items, func(item expr.Named) bool {
			_, literal := item.Expr.(*expr.Literal)
			return literal && item.Column.ID == column.ID
		})
	})
}

// matches returns the right side and the condition of a join in which an outer
// row has a match if the predicate is true of it or, if negated, is not false.
func (r *rewriter) matches(outer *outerRows, subquery *logical.Subquery, negated bool) (logical.Plan, []expr.Expr) {
	plan := r.readMapsOutside(outer, r.rewrite(subquery.Plan))
	var comparisons []expr.Expr
	if subquery.Kind == logical.ExistsSubquery {
		plan = withoutShaping(plan)
	}
	for i, value := range subquery.Values {
		equal := r.call(function.Equal, r.attachAll(outer, value), plan.Output()[i])
		if negated && equal.Nullable() {
			equal = &expr.Or{Terms: []expr.Expr{equal, r.call(function.IsNull, equal)}}
		}
		comparisons = append(comparisons, equal)
	}
	right, condition := r.correlationOf(outer).detach(plan)
	if condition = slices.Concat(condition, comparisons); len(condition) == 0 {
		right = &logical.Limit{Input: right, Count: 1}
	}
	return right, condition
}

// withoutShaping drops the top nodes that have no say in whether there is a row.
func withoutShaping(plan logical.Plan) logical.Plan {
	switch x := plan.(type) {
	case *logical.Project, *logical.Sort, *logical.Window:
		return withoutShaping(x.Inputs()[0])
	case *logical.Aggregate:
		if len(x.Keys) > 0 {
			return withoutShaping(x.Input)
		}
	case *logical.Limit:
		if keepsFirstRow(x) {
			return withoutShaping(x.Input)
		}
	}
	return plan
}

func keepsFirstRow(limit *logical.Limit) bool { return limit.Offset == 0 && limit.Count != 0 }

// existence returns the value of an EXISTS or IN inside an expression.
func (r *rewriter) existence(outer *outerRows, subquery *logical.Subquery, negated bool) expr.Expr {
	right, condition := r.matches(outer, subquery, negated)
	var found expr.Expr
	if equality := soleEqualityOrUnknown(condition); equality != nil && len(subquery.Values) == 1 && repeatable(right) {
		// Asking apart whether a NULL is involved leaves an equality to hash on,
		// and only two rows for the other question to look at.
		value, member := equality.Children()[0], equality.Children()[1]
		copied, renamed := r.duplicate(right)
		isNull := expr.NewColumn("is_null", types.Boolean, false)
		kinds := &logical.Aggregate{Input: copied, Keys: []expr.Named{{Column: isNull, Expr: r.call(function.IsNull, renamed.Apply(member))}}}
		unknown := &expr.Or{Terms: []expr.Expr{isNull, r.call(function.IsNull, value)}}
		found = &expr.Or{Terms: []expr.Expr{outer.mark(right, equality), outer.mark(kinds, unknown)}}
	} else {
		found = outer.mark(right, condition...)
	}
	if negated {
		return r.call(function.Not, found)
	}
	return found
}

func soleEqualityOrUnknown(condition []expr.Expr) expr.Expr {
	if len(condition) != 1 {
		return nil
	}
	return logical.EqualityOrUnknown(condition[0])
}

// mark adds a column that says whether each row has a match in right.
func (o *outerRows) mark(right logical.Plan, condition ...expr.Expr) expr.Expr {
	exists := expr.NewColumn("exists", types.Boolean, false)
	o.join(logical.Existence, right, condition).Exists = exists
	return exists
}

// Package decorrelate turns subqueries and lateral joins into plain joins.
//
// It works from the innermost subquery outwards. A correlated plan is detached
// from its outer rows in one of two ways: its correlated predicates are pulled
// up to become the join's condition (pullup.go) or, where that would change its
// meaning, it is run once for all values of the outer columns (domain.go).
package decorrelate

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Rewrite returns a plan with the same rows and no subquery or lateral join.
func Rewrite(plan logical.Plan, settings *conf.Settings) (_ logical.Plan, err error) {
	defer sqlerr.Recover(&err)
	r := &rewriter{settings: settings}
	if plan = r.rewrite(plan); r.err != nil {
		return nil, r.err
	}
	return plan, nil
}

type rewriter struct {
	settings    *conf.Settings
	copiedNodes int
	// err is the first failure. What is built after it is thrown away.
	err error
}

func (r *rewriter) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *rewriter) call(name string, args ...expr.Expr) expr.Expr {
	call, err := expr.NewCall(r.settings, name, args...)
	if err != nil {
		r.fail(err)
		return expr.False
	}
	return call
}

func (r *rewriter) rewrite(plan logical.Plan) logical.Plan { return logical.Rewrite(plan, r.node) }

// node rewrites one node whose inputs are done, and keeps its columns.
func (r *rewriter) node(plan logical.Plan) logical.Plan {
	join, isJoin := plan.(*logical.Join)
	if r.err != nil || (!isJoin || !join.Lateral) && !slices.ContainsFunc(logical.Expressions(plan), hasSubquery) {
		return plan
	}
	original := plan
	plan = logical.MapExpressions(plan, r.sinkNegations)
	switch x := plan.(type) {
	case *logical.Filter:
		plan = r.filter(x.Input, x.Terms)
	case *logical.Join:
		plan = r.join(x)
	case *logical.Values:
		plan = r.node(&logical.Expand{Input: oneRow(), Columns: x.Columns, Lists: x.Rows})
	default:
		outer := newOuter(plan.Inputs()[0])
		plan = logical.MapExpressions(plan, func(e expr.Expr) expr.Expr { return r.attachAll(outer, e) })
		plan = plan.WithInputs([]logical.Plan{outer.rows})
	}
	if slices.EqualFunc(plan.Output(), original.Output(), func(a, b *expr.Column) bool { return a.ID == b.ID }) {
		return plan
	}
	return &logical.Project{Input: plan, Items: expr.PassOn(original.Output())}
}

// outerRows are the rows that subqueries are evaluated for.
type outerRows struct {
	// rows grows by a join for each subquery.
	rows logical.Plan
	// source is rows before any such join, and has every value that they may read.
	source logical.Plan
	// random is set if the rows are left to chance. Reading them twice makes its input Shared.
	random *logical.Project
}

func newOuter(rows logical.Plan) *outerRows {
	if repeatable(rows) {
		return &outerRows{rows: rows, source: rows}
	}
	random := &logical.Project{Input: rows, Items: expr.PassOn(rows.Output())}
	return &outerRows{random, random, random}
}

func (o *outerRows) join(kind logical.JoinType, right logical.Plan, terms []expr.Expr) *logical.Join {
	join := &logical.Join{Left: o.rows, Right: right, Type: kind, Terms: terms}
	o.rows = join
	return join
}

// add computes more columns.
func (o *outerRows) add(items []expr.Named) {
	o.rows = &logical.Project{Input: o.rows, Items: withPassedOn(items, o.rows.Output())}
}

// filter turns the terms that are an EXISTS or an IN, or their negation, into
// semi and anti joins. Plain terms go first, so that subqueries see fewer rows.
func (r *rewriter) filter(input logical.Plan, terms []expr.Expr) logical.Plan {
	first, rest := splitPlain(terms)
	outer := newOuter(logical.Where(first, input))
	for _, term := range rest {
		subquery, negated := asPredicate(term)
		if subquery == nil {
			term = r.attachAll(outer, term)
			outer.rows = logical.Where([]expr.Expr{term}, outer.rows)
			continue
		}
		kind := logical.LeftSemi
		if negated {
			kind = logical.LeftAnti
		}
		right, condition := r.matches(outer, subquery, negated)
		outer.join(kind, right, condition)
	}
	return outer.rows
}

// splitPlain returns the terms that can run before all subqueries, and the rest.
func splitPlain(terms []expr.Expr) (first, rest []expr.Expr) {
	for _, term := range expr.Conjuncts(&expr.And{Terms: terms}) {
		if !hasSubquery(term) && expr.Deterministic(term) && (len(rest) == 0 || !expr.MayFail(term)) {
			first = append(first, term)
		} else {
			rest = append(rest, term)
		}
	}
	return first, rest
}

// join attaches each subquery in the condition to the side that it reads. Those
// of an inner join are a filter on its result, where they can become semi joins.
func (r *rewriter) join(join *logical.Join) logical.Plan {
	leftColumns, rightColumns := logical.SetOf(join.Left.Output()), logical.SetOf(join.Right.Output())
	expr.Any(&expr.And{Terms: join.Terms}, func(part expr.Expr) bool {
		if subquery, ok := part.(*logical.Subquery); ok && subqueryReads(subquery, leftColumns) && subqueryReads(subquery, rightColumns) {
			r.fail(sqlerr.SubqueryOnBothSides.New("A subquery in a join's condition cannot use columns of both its sides.").At(subquery.Position))
		}
		return false
	})
	join = logical.MapExpressions(join, func(term expr.Expr) expr.Expr { return r.keepUnknowns(join, term) }).(*logical.Join)
	if first, rest := splitPlain(join.Terms); join.Type == logical.Inner && len(rest) > 0 {
		plain := *join
		plain.Terms = first
		return r.filter(r.node(&plain), rest)
	}
	left, right := newOuter(join.Left), newOuter(join.Right)
	result := *logical.MapExpressions(join, func(term expr.Expr) expr.Expr {
		return r.attach(term, func(subquery *logical.Subquery) *outerRows {
			if subqueryReads(subquery, rightColumns) {
				return right
			}
			return left
		})
	}).(*logical.Join)
	if join.Lateral {
		r.lateral(left, r.readMapsOutside(left, right.rows), join.Type, result.Terms)
		return left.rows
	}
	result.Left, result.Right = left.rows, right.rows
	return &result
}

func (r *rewriter) lateral(outer *outerRows, right logical.Plan, kind logical.JoinType, terms []expr.Expr) {
	if !r.correlationOf(outer).reaches(right) {
		outer.join(kind, right, terms)
		return
	}
	switch generate, generates := right.(*logical.Generate); {
	case kind == logical.RightOuter || kind == logical.FullOuter:
		r.fail(sqlerr.Unsupported.New("A lateral join cannot be %s.", kind))
	case kind == logical.Inner && generates:
		r.lateral(outer, generate.Input, kind, nil)
		outer.rows = logical.Where(terms, generate.WithInputs([]logical.Plan{outer.rows}))
	case kind == logical.Inner && isOneRow(right):
		conditions := r.attachOneRow(outer, right)
		outer.rows = logical.Where(slices.Concat(conditions, terms), outer.rows)
	default:
		if project, ok := right.(*logical.Project); ok && kind == logical.Inner {
			r.lateral(outer, project.Input, kind, nil)
			outer.add(project.Items)
			outer.rows = logical.Where(terms, outer.rows)
			return
		}
		detached, condition := r.correlationOf(outer).detach(right)
		outer.join(kind, detached, slices.Concat(condition, terms))
	}
}

// attachAll joins each subquery in e to outer, and returns e reading their results.
func (r *rewriter) attachAll(outer *outerRows, e expr.Expr) expr.Expr {
	return r.attach(e, func(*logical.Subquery) *outerRows { return outer })
}

func (r *rewriter) attach(e expr.Expr, outerOf func(*logical.Subquery) *outerRows) expr.Expr {
	if subquery, negated := asPredicate(e); subquery != nil {
		return r.existence(outerOf(subquery), subquery, negated)
	}
	if subquery, ok := e.(*logical.Subquery); ok {
		return r.scalar(outerOf(subquery), r.readMapsOutside(outerOf(subquery), r.rewrite(subquery.Plan)))
	}
	children := slices.Clone(e.Children())
	for i, child := range children {
		children[i] = r.attach(child, outerOf)
	}
	if slices.Equal(children, e.Children()) {
		return e
	}
	return e.WithChildren(children)
}

func hasSubquery(e expr.Expr) bool {
	return expr.Any(e, func(part expr.Expr) bool {
		_, ok := part.(*logical.Subquery)
		return ok
	})
}

// subqueryReads reports whether a subquery, or any within it, reads one of the columns.
func subqueryReads(subquery *logical.Subquery, columns logical.ColumnSet) bool {
	reads := func(e expr.Expr) bool {
		return columns.Touches(e) || expr.Any(e, func(part expr.Expr) bool {
			inner, ok := part.(*logical.Subquery)
			return ok && subqueryReads(inner, columns)
		})
	}
	return slices.ContainsFunc(subquery.Values, reads) ||
		logical.Contains(subquery.Plan, func(p logical.Plan) bool { return slices.ContainsFunc(logical.Expressions(p), reads) })
}

// withPassedOn returns the items, and then those of the columns that they lack.
func withPassedOn(items []expr.Named, columns []*expr.Column) []expr.Named {
	defined := logical.SetOf(expr.Defined(items))
	items = slices.Clip(items)
	for _, column := range columns {
		if !defined[column.ID] {
			defined[column.ID] = true
			items = append(items, expr.Named{Column: column, Expr: column})
		}
	}
	return items
}

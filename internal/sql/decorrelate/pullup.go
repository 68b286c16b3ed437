package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// pulled is a plan without its correlated terms, which still have to be applied.
type pulled struct {
	plan  logical.Plan
	terms []expr.Expr
}

// pullUp lifts the correlated terms out of plan, if nothing else in it is
// correlated and every node on their way lets them pass. Grouped says that they
// will have to pass an aggregate or a window.
func (c correlation) pullUp(plan logical.Plan, grouped bool) (pulled, bool) {
	if !c.reaches(plan) {
		return pulled{plan, nil}, true
	}
	switch x := plan.(type) {
	case *logical.Filter:
		input, ok := c.pullUp(x.Input, grouped)
		kept, lifted, splits := c.split(input.terms, x.Terms, grouped)
		return pulled{logical.Where(kept, input.plan), lifted}, ok && splits
	case *logical.Join:
		return c.pullUpJoin(x, grouped)
	case *logical.Sort:
		return c.pullUp(x.Input, grouped)
	case *logical.Aggregate:
		if len(x.Keys) > 0 {
			return c.pullUpAggregate(x)
		}
	case *logical.Project:
		if input, ok := c.pullUp(x.Input, grouped); ok && !c.touches(x) {
			read := logical.ColumnSet{}.With(input.terms...).Keep(input.plan.Output())
			return pulled{&logical.Project{Input: input.plan, Items: withPassedOn(x.Items, read)}, input.terms}, true
		}
	case *logical.Generate:
		if input, ok := c.pullUp(x.Input, grouped); ok && !c.touches(x) {
			return pulled{x.WithInputs([]logical.Plan{input.plan}), input.terms}, true
		}
	case *logical.Window:
		if input, keys, ok := c.pullUpByKeys(x.Input); ok && !c.touches(x) {
			window := &logical.Window{Input: input.plan, PartitionBy: slices.Concat(keys, x.PartitionBy), OrderBy: x.OrderBy, Calls: x.Calls}
			return pulled{window, input.terms}, true
		}
	case *logical.Limit:
		sunk := sinkLimit(x)
		limit, ok := sunk.(*logical.Limit)
		if !ok {
			return c.pullUp(sunk, grouped)
		}
		order, rows := orderOf(limit)
		if input, keys, ok := c.pullUpByKeys(rows); ok && !c.touches(&logical.Sort{Keys: order}) {
			return pulled{c.limitEach(&logical.Window{Input: input.plan, PartitionBy: keys, OrderBy: order}, limit), input.terms}, true
		}
	}
	return pulled{}, false
}

// split adds to lifted the terms that must go up, and returns the others as
// kept. One that may fail stays behind the correlated terms that guard it, where it can.
func (c correlation) split(lifted, terms []expr.Expr, grouped bool) (kept, _ []expr.Expr, ok bool) {
	lifted = slices.Clip(lifted)
	for _, term := range expr.Conjuncts(&expr.And{Terms: terms}) {
		switch deterministic := expr.Deterministic(term); {
		case c.outer.Touches(term) && !deterministic:
			return nil, nil, false
		case c.outer.Touches(term), deterministic && len(lifted) > 0 && !grouped && expr.MayFail(term):
			lifted = append(lifted, term)
		default:
			kept = append(kept, term)
		}
	}
	return kept, lifted, true
}

func (c correlation) pullUpJoin(join *logical.Join, grouped bool) (pulled, bool) {
	left, leftOK := c.pullUp(join.Left, grouped)
	right, rightOK := c.pullUp(join.Right, grouped)
	kept, lifted, splits := c.split(slices.Concat(left.terms, right.terms), join.Terms, true)
	// Only a side whose rows come out as they are can give up its terms.
	var passes int
	switch join.Type {
	case logical.Inner:
		passes = len(lifted)
	case logical.LeftSemi, logical.LeftAnti, logical.LeftOuter, logical.LeftSingle, logical.Existence:
		passes = len(left.terms)
	case logical.RightOuter:
		passes = len(right.terms)
	}
	result := &logical.Join{Left: left.plan, Right: right.plan, Type: join.Type, Terms: kept, Exists: join.Exists}
	return pulled{result, lifted}, leftOK && rightOK && splits && passes == len(lifted)
}

// pullUpByKeys is pullUp for terms that keep or drop whole groups of rows. It
// also returns the keys of those groups: the inner side of each equality.
func (c correlation) pullUpByKeys(plan logical.Plan) (result pulled, keys []expr.Expr, ok bool) {
	if result, ok = c.pullUp(plan, true); !ok {
		return result, nil, false
	}
	inner := logical.SetOf(result.plan.Output())
	for _, term := range result.terms {
		if !inner.Touches(term) {
			continue
		}
		equality, ok := logical.AsJoinKey(term, inner, c.outer)
		if !ok {
			return result, nil, false
		}
		keys = append(keys, equality.Left)
	}
	return result, keys, true
}

func (c correlation) pullUpAggregate(aggregate *logical.Aggregate) (pulled, bool) {
	input, _, ok := c.pullUpByKeys(aggregate.Input)
	if !ok || c.touches(aggregate) {
		return pulled{}, false
	}
	result := &logical.Aggregate{Input: input.plan, Keys: slices.Clip(aggregate.Keys), Calls: aggregate.Calls}
	inner, terms := logical.SetOf(input.plan.Output()), slices.Clone(input.terms)
	for i, term := range terms {
		equality, ok := logical.AsJoinKey(term, inner, c.outer)
		if !ok {
			continue
		}
		at := slices.IndexFunc(result.Keys, func(key expr.Named) bool { return expr.Equal(key.Expr, equality.Left) })
		if at < 0 {
			column, ok := equality.Left.(*expr.Column)
			if !ok {
				column = expr.NewColumn("key", equality.Left.Type(), equality.Left.Nullable())
			}
			at, result.Keys = len(result.Keys), append(result.Keys, expr.Named{Column: column, Expr: equality.Left})
		}
		operator := function.Equal
		if equality.NullSafe {
			operator = function.EqualNullSafe
		}
		terms[i] = c.call(operator, equality.Right, result.Keys[at].Column)
	}
	return pulled{result, terms}, true
}

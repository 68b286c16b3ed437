package decorrelate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// domain is the distinct values of the outer columns that a plan reads. Joined
// in where the plan stops being correlated, and carried up as extra columns and
// keys, it makes the plan compute its rows for all those values at once
// (Neumann and Kemper, "Unnesting Arbitrary Queries").
type domain struct {
	correlation
	columns []*expr.Column
}

// tagged is a plan whose tags say which value of the domain each row is for.
type tagged struct {
	plan logical.Plan
	tags []*expr.Column
}

func (c correlation) domainOf(plan logical.Plan) domain {
	var exprs []expr.Expr
	logical.Contains(plan, func(node logical.Plan) bool {
		exprs = append(exprs, logical.Expressions(node)...)
		return false
	})
	columns := logical.ColumnSet{}.With(exprs...).Keep(c.source.Output())
	if i := slices.IndexFunc(columns, holdsMap); i >= 0 {
		c.fail(sqlerr.CorrelationOnMap.New("This subquery would have to compare whole values of the outer column `%s`, which holds a map.", columns[i].Name))
	}
	if c.random != nil {
		c.shareRandomRows()
	}
	return domain{c, columns}
}

// shareRandomRows makes each copy of the outer plan return the rows of one run.
func (c correlation) shareRandomRows() {
	if logical.Contains(c.random, func(node logical.Plan) bool { _, ok := node.(*logical.PreviousLevel); return ok }) {
		c.fail(sqlerr.Unsupported.New("This correlated subquery cannot be used on random values in a recursive CTE."))
	}
	if _, done := c.random.Input.(*logical.Shared); !done {
		c.random.Input = &logical.Shared{Input: c.random.Input, ID: logical.NewResultID()}
	}
}

// values returns a new copy of the domain.
func (d domain) values() tagged {
	source, renamed := d.duplicate(d.source)
	tags := make([]*expr.Column, len(d.columns))
	for i, column := range d.columns {
		tags[i] = renamed.Apply(column).(*expr.Column)
	}
	return tagged{&logical.Aggregate{Input: source, Keys: expr.PassOn(tags)}, tags}
}

func (d domain) condition(result tagged) (logical.Plan, []expr.Expr) {
	return result.plan, d.sameValues(d.columns, result.tags)
}

func (d domain) sameValues(a, b []*expr.Column) []expr.Expr {
	terms := make([]expr.Expr, len(a))
	for i := range terms {
		terms[i] = d.call(function.EqualNullSafe, a[i], b[i])
	}
	return terms
}

// over returns a node on top of input, reading its tags for the outer columns.
func (d domain) over(plan logical.Plan, input tagged) logical.Plan {
	return logical.MapExpressions(plan, logical.Pairing(d.columns, input.tags).Apply).WithInputs([]logical.Plan{input.plan})
}

func (d domain) push(plan logical.Plan) tagged {
	if d.err != nil {
		return tagged{plan, d.columns}
	}
	if !d.reaches(plan) {
		values := d.values()
		return tagged{&logical.Join{Left: plan, Right: values.plan}, values.tags}
	}
	switch x := plan.(type) {
	case *logical.Filter, *logical.Generate:
		input := d.push(x.Inputs()[0])
		return tagged{d.over(x, input), input.tags}
	case *logical.Sort:
		return d.push(x.Input)
	case *logical.Project:
		input := d.push(x.Input)
		return tagged{d.over(&logical.Project{Items: withPassedOn(x.Items, input.tags)}, input), input.tags}
	case *logical.Aggregate:
		if len(x.Keys) == 0 {
			return d.pushKeylessAggregate(x)
		}
		return d.pushAggregate(x)
	case *logical.Window:
		input := d.push(x.Input)
		return tagged{d.partition(x, input), input.tags}
	case *logical.Limit:
		sunk := sinkLimit(x)
		limit, ok := sunk.(*logical.Limit)
		if !ok {
			return d.push(sunk)
		}
		order, rows := orderOf(limit)
		input := d.push(rows)
		return tagged{d.limitEach(d.partition(&logical.Window{OrderBy: order}, input), limit), input.tags}
	case *logical.Values:
		return d.expand(d.values(), x.Columns, x.Rows)
	case *logical.Expand:
		return d.expand(d.push(x.Input), x.Columns, x.Lists)
	case *logical.Union:
		return d.pushUnion(x)
	case *logical.Join:
		return d.pushJoin(x)
	default:
		d.fail(sqlerr.Unsupported.New("A correlated column cannot be used in %T.", plan))
		return tagged{plan, d.columns}
	}
}

func (d domain) partition(window *logical.Window, input tagged) *logical.Window {
	result := *d.over(window, input).(*logical.Window)
	result.PartitionBy = slices.Concat(expr.Definitions(expr.PassOn(input.tags)), result.PartitionBy)
	return &result
}

func (d domain) pushAggregate(aggregate *logical.Aggregate) tagged {
	input := d.push(aggregate.Input)
	return tagged{d.over(&logical.Aggregate{Keys: withPassedOn(aggregate.Keys, input.tags), Calls: aggregate.Calls}, input), input.tags}
}

// pushKeylessAggregate also gives a row to each value for which there is no input.
func (d domain) pushKeylessAggregate(aggregate *logical.Aggregate) tagged {
	renamed, results := d.allowMissingGroups(aggregate)
	all, groups := d.values(), d.pushAggregate(renamed)
	join := &logical.Join{Left: all.plan, Right: groups.plan, Type: logical.LeftOuter, Terms: d.sameValues(all.tags, groups.tags)}
	return tagged{&logical.Project{Input: join, Items: withPassedOn(results, all.tags)}, all.tags}
}

func (d domain) newTags() []*expr.Column {
	tags := make([]*expr.Column, len(d.columns))
	for i, column := range d.columns {
		tags[i] = expr.NewColumn(column.Name, column.Type(), true)
	}
	return tags
}

func (d domain) expand(input tagged, columns []*expr.Column, lists [][]expr.Expr) tagged {
	tags := d.newTags()
	expand := &logical.Expand{Columns: slices.Concat(columns, tags)}
	for _, list := range lists {
		expand.Lists = append(expand.Lists, slices.Concat(list, expr.Definitions(expr.PassOn(input.tags))))
	}
	return tagged{d.over(expand, input), tags}
}

func (d domain) pushUnion(union *logical.Union) tagged {
	tags := d.newTags()
	result := &logical.Union{Columns: slices.Concat(union.Columns, tags)}
	for _, branch := range union.Branches {
		input := d.push(branch)
		result.Branches = append(result.Branches, &logical.Project{Input: input.plan, Items: expr.PassOn(slices.Concat(branch.Output(), input.tags))})
	}
	return tagged{result, tags}
}

// pushJoin tags each side that is correlated or whose unmatched rows come out,
// and lets rows match only within one value of the domain.
func (d domain) pushJoin(join *logical.Join) tagged {
	left, right := tagged{plan: join.Left}, tagged{plan: join.Right}
	if d.reaches(join.Right) || join.Type == logical.RightOuter || join.Type == logical.FullOuter {
		right = d.push(join.Right)
	}
	rightLeads := right.tags != nil && (join.Type == logical.Inner || join.Type == logical.RightOuter)
	if d.reaches(join.Left) || !rightLeads {
		left = d.push(join.Left)
	}
	tags := left.tags
	if rightLeads {
		tags = right.tags
	}
	result := &logical.Join{Left: left.plan, Right: right.plan, Type: join.Type, Exists: join.Exists}
	if left.tags != nil && right.tags != nil {
		result.Terms = d.sameValues(left.tags, right.tags)
	}
	result.Terms = append(result.Terms, logical.Pairing(d.columns, tags).ApplyAll(join.Terms)...)
	if join.Type != logical.FullOuter {
		return tagged{result, tags}
	}
	tags = d.newTags()
	lefts, rights := expr.OrNull(left.tags), expr.OrNull(right.tags)
	items := make([]expr.Named, len(tags))
	for i, tag := range tags {
		items[i] = expr.Named{Column: tag, Expr: &expr.Coalesce{Args: []expr.Expr{lefts[i], rights[i]}}}
	}
	return tagged{&logical.Project{Input: result, Items: withPassedOn(items, join.Output())}, tags}
}

// Package planner chooses the operators that run a logical plan.
package planner

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostTopRows is the most rows that a TopN keeps. More are sorted in full.
const mostTopRows = 1 << 18

// Plan returns the physical plan for a logical one, optimized or not, that has
// been decorrelated.
func Plan(ctx context.Context, plan logical.Plan, settings *conf.Settings) (_ physical.Plan, err error) {
	defer sqlerr.Recover(&err)
	p := &planner{futile: map[*physical.JoinKey]bool{}}
	if logical.Contains(plan, holdsRows) {
		p.estimator = estimate.New(ctx)
	}
	result := p.exactly(plan)
	if p.estimator != nil && p.estimator.Err() != nil {
		return nil, p.estimator.Err()
	}
	if !slices.Contains(settings.ExcludedRules, "*") && !slices.Contains(settings.ExcludedRules, RuntimeFilterRule) {
		p.placeRuntimeFilters(result)
	}
	return result, nil
}

type planner struct {
	// estimator is nil for a plan that only streams, which need not wait for statistics.
	estimator *estimate.Estimator
	// futile holds the join keys whose built table, if read whole, has every probed value.
	futile     map[*physical.JoinKey]bool
	lastFilter physical.RuntimeFilterID
}

func holdsRows(plan logical.Plan) bool {
	switch plan.(type) {
	case *logical.Join, *logical.Aggregate, *logical.Sort, *logical.Window:
		return true
	default:
		return false
	}
}

func (p *planner) node(plan logical.Plan, columns []*expr.Column) physical.Node {
	if p.estimator == nil {
		return physical.Node{Columns: columns}
	}
	return physical.Node{Columns: columns, Rows: p.estimator.Of(plan).Rows}
}

// exactly plans for a consumer that takes the columns by their places.
func (p *planner) exactly(plan logical.Plan) physical.Plan {
	columns := plan.Output()
	result := p.plan(plan, logical.SetOf(columns))
	if slices.EqualFunc(result.Output(), columns, func(a, b *expr.Column) bool { return a.ID == b.ID }) {
		return result
	}
	definitions := logical.Pairing(result.Output(), result.Output())
	if project, ok := result.(*physical.Project); ok && !slices.ContainsFunc(project.Exprs, nondeterministic) {
		result, definitions = project.Input, logical.Pairing(project.Columns, project.Exprs)
	}
	return &physical.Project{Node: p.node(plan, columns), Input: result, Exprs: definitions.ApplyAll(asExprs(columns))}
}

// plan returns operators that give at least the needed columns of plan, once
// each, in any order.
func (p *planner) plan(plan logical.Plan, needed logical.ColumnSet) physical.Plan {
	switch x := plan.(type) {
	case *logical.Scan:
		selection := x.Selection
		selection.Output = needed.Keep(selection.Output)
		return &physical.Scan{Node: p.node(x, selection.Output), Name: x.Name, Table: estimate.TableOf(x), Selection: selection}
	case *logical.Values:
		return &physical.Values{Node: p.node(x, x.Columns), Lists: x.Rows}
	case *logical.Range:
		return &physical.Range{Node: p.node(x, x.Output()), Start: x.Start, End: x.End, Step: x.Step}
	case *logical.Filter:
		input := p.input(x, needed)
		return &physical.Filter{Node: p.node(x, needed.Keep(input.Output())), Input: input, Terms: x.Terms}
	case *logical.Project:
		return p.project(x, needed)
	case *logical.Aggregate:
		return p.aggregate(x)
	case *logical.Expand:
		return &physical.Expand{Node: p.node(x, x.Columns), Input: p.input(x, nil), Lists: x.Lists}
	case *logical.Join:
		return p.join(x, needed)
	case *logical.Sort:
		input := p.input(x, needed)
		ranges := exchange(input, physical.RangePartitioning)
		ranges.Order = x.Keys
		return &physical.Sort{Node: p.node(x, needed.Keep(input.Output())), Input: ranges, Keys: x.Keys}
	case *logical.Limit:
		return p.limit(x, needed)
	case *logical.Union:
		union := &physical.Union{Node: p.node(x, x.Columns)}
		for _, branch := range x.Branches {
			union.Branches = append(union.Branches, p.exactly(branch))
		}
		return union
	case *logical.Recursion:
		return &physical.UnionLoop{Node: p.node(x, x.Columns), Anchor: p.exactly(x.Anchor), Step: p.exactly(x.Step), RecursionRules: x.RecursionRules}
	case *logical.PreviousLevel:
		return &physical.UnionLoopRef{Node: p.node(x, x.Columns), ID: x.ID}
	case *logical.Shared:
		return &physical.SharedResult{Node: p.node(x, x.Output()), Input: p.exactly(x.Input), ID: x.ID}
	case *logical.Window:
		return p.window(x, needed)
	case *logical.Generate:
		input := p.input(x, needed)
		return &physical.Generate{
			Node: p.node(x, slices.Concat(needed.Keep(input.Output()), x.Columns)), Input: input,
			Collection: x.Collection, Generated: x.Columns, WithPosition: x.WithPosition, Outer: x.Outer,
		}
	case *logical.Write:
		return &physical.Write{Input: p.exactly(x.Input), Names: x.Names, Sink: x.Sink}
	default:
		panic(sqlerr.Internal.New("The planner has no operator for %T.", plan))
	}
}

// input plans the only input of a node, with what the node reads and passes on.
func (p *planner) input(plan logical.Plan, passedOn logical.ColumnSet) physical.Plan {
	return p.plan(plan.Inputs()[0], passedOn.With(logical.Expressions(plan)...))
}

func (p *planner) project(project *logical.Project, needed logical.ColumnSet) physical.Plan {
	columns := needed.Keep(project.Output())
	exprs := logical.Inlining(project.Items).ApplyAll(asExprs(columns))
	input := p.plan(project.Input, logical.ColumnSet{}.With(exprs...))
	if slices.EqualFunc(exprs, columns, isColumn) {
		return input
	}
	return &physical.Project{Node: p.node(project, columns), Input: input, Exprs: exprs}
}

func (p *planner) aggregate(aggregate *logical.Aggregate) physical.Plan {
	node := p.node(aggregate, aggregate.Output())
	partial := &physical.Aggregate{Node: node, Input: p.input(aggregate, nil), Phase: physical.Partial, Keys: aggregate.Keys, Calls: aggregate.Calls}
	groups := partitioned(partial, asExprs(expr.Defined(aggregate.Keys)))
	return &physical.Aggregate{Node: node, Input: groups, Phase: physical.Final, Keys: aggregate.Keys, Calls: aggregate.Calls}
}

func (p *planner) window(window *logical.Window, needed logical.ColumnSet) physical.Plan {
	return &physical.Window{
		Node: p.node(window, needed.Keep(window.Output())), Input: partitioned(p.input(window, needed), window.PartitionBy),
		PartitionBy: window.PartitionBy, OrderBy: window.OrderBy, Calls: window.Calls,
	}
}

func (p *planner) limit(limit *logical.Limit, needed logical.ColumnSet) physical.Plan {
	if limit.Count > 0 && limit.Count <= mostTopRows-limit.Offset && sorted(limit.Input) {
		if project, ok := limit.Input.(*logical.Project); ok {
			return p.plan(project.WithInputs([]logical.Plan{limit.WithInputs(project.Inputs())}), needed)
		}
		sort := limit.Input.(*logical.Sort)
		input := p.input(sort, needed)
		return &physical.TopN{Node: p.node(limit, needed.Keep(input.Output())), Input: input, Keys: sort.Keys, Offset: limit.Offset, Count: limit.Count}
	}
	input := p.plan(limit.Input, needed)
	return &physical.Limit{Node: p.node(limit, input.Output()), Input: input, Offset: limit.Offset, Count: limit.Count}
}

// sorted reports whether plan is a Sort under any number of deterministic Projects.
func sorted(plan logical.Plan) bool {
	if project, ok := plan.(*logical.Project); ok {
		return !slices.ContainsFunc(expr.Definitions(project.Items), nondeterministic) && sorted(project.Input)
	}
	_, ok := plan.(*logical.Sort)
	return ok
}

func exchange(input physical.Plan, distribution physical.Distribution) *physical.Exchange {
	return &physical.Exchange{Node: physical.Node{Columns: input.Output(), Rows: input.EstimatedRows()}, Input: input, Distribution: distribution}
}

// partitioned brings together the rows with equal keys, which is all of them for no keys.
func partitioned(input physical.Plan, keys []expr.Expr) physical.Plan {
	if len(keys) == 0 {
		return exchange(input, physical.SinglePartition)
	}
	hashed := exchange(input, physical.HashPartitioning)
	hashed.Keys = keys
	return hashed
}

func asExprs(columns []*expr.Column) []expr.Expr { return expr.Definitions(expr.PassOn(columns)) }

func isColumn(e expr.Expr, column *expr.Column) bool {
	read, ok := e.(*expr.Column)
	return ok && read.ID == column.ID
}

func nondeterministic(e expr.Expr) bool { return !expr.Deterministic(e) }

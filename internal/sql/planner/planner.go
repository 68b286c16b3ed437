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
	plan = logical.Rewrite(extractPython(plan), drawOnce)
	p := &planner{
		settings: settings, futile: map[*physical.JoinKey]bool{}, heeded: map[*logical.Hint]bool{}, shared: map[any]*physical.Shared{},
	}
	if logical.Contains(plan, holdsRows) {
		p.estimator = estimate.New(ctx)
	}
	result := p.exactly(plan)
	if p.estimator != nil && p.estimator.Err() != nil {
		return nil, p.estimator.Err()
	}
	if p.enabled(RuntimeFilterRule) {
		p.placeRuntimeFilters(result)
	}
	result.Base().IgnoredHints = p.ignoredHints
	return result, nil
}

func (p *planner) enabled(rule string) bool {
	return !slices.Contains(p.settings.ExcludedRules, "*") && !slices.Contains(p.settings.ExcludedRules, rule)
}

type planner struct {
	settings *conf.Settings
	// estimator is nil for a plan that only streams, which need not wait for statistics.
	estimator *estimate.Estimator
	// futile holds the join keys whose built table, if read whole, has every probed value.
	futile     map[*physical.JoinKey]bool
	lastFilter physical.RuntimeFilterID
	// shared holds the operators for each *logical.Definition and logical.ResultID.
	shared map[any]*physical.Shared
	// heeded holds the hints that a join has looked at.
	heeded       map[*logical.Hint]bool
	ignoredHints []string
}

func holdsRows(plan logical.Plan) bool {
	switch plan.(type) {
	case *logical.Join, *logical.Aggregate, *logical.Sort, *logical.Window, *logical.Reference, *logical.Repartition:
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
		return &physical.Values{Node: p.node(x, x.Columns), Lists: x.Rows, Source: x.Source, Pushed: x.Pushed}
	case *logical.Range:
		return &physical.Range{Node: p.node(x, x.Output()), Start: x.Start, End: x.End, Step: x.Step}
	case *logical.Filter:
		input := p.input(x, needed)
		p.limitGroups(input, x.Terms)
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
		if x.Local && repartitioned(x.Input) {
			return &physical.Sort{Node: p.node(x, needed.Keep(input.Output())), Input: input, Keys: x.Keys, Local: true}
		}
		return sortBy(input, x.Keys, needed.Keep(input.Output()))
	case *logical.Repartition:
		return p.repartition(x, needed)
	case *logical.Hint:
		return p.hint(x, needed)
	case *logical.Reference:
		return p.reference(x, needed)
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
		return p.reuse(x.ID, x.Input, p.node(x, x.Output()))
	case *logical.Window:
		return p.window(x, needed)
	case *logical.Python:
		return p.python(x, needed)
	case *logical.Observe:
		return p.observe(x, needed)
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
	sort, ok := plan.(*logical.Sort)
	return ok && (!sort.Local || !repartitioned(sort.Input))
}

func sortBy(input physical.Plan, keys []expr.SortKey, columns []*expr.Column) physical.Plan {
	ranges := exchange(input, physical.RangePartitioning)
	ranges.Order = keys
	return &physical.Sort{Node: physical.Node{Columns: columns, Rows: input.EstimatedRows()}, Input: ranges, Keys: keys}
}

// reuse reads all columns of the plan that is computed once under a name.
func (p *planner) reuse(name any, plan logical.Plan, node physical.Node) *physical.Reuse {
	first := p.shared[name] == nil
	if first {
		input := p.exactly(logical.Rewrite(plan, drawOnce))
		p.shared[name] = &physical.Shared{Node: *input.Base(), Input: input}
	}
	return &physical.Reuse{Node: node, Of: p.shared[name], Sources: p.shared[name].Columns, First: first}
}

func (p *planner) reference(use *logical.Reference, needed logical.ColumnSet) physical.Plan {
	reuse := p.reuse(use.Definition, use.Definition.Plan, p.node(use, needed.Keep(use.Columns)))
	reuse.Sources = nil
	for _, place := range expr.Places(use.Columns, reuse.Columns) {
		reuse.Sources = append(reuse.Sources, use.Sources[place])
	}
	return reuse
}

func (p *planner) call(name string, args ...expr.Expr) expr.Expr {
	call, err := expr.NewCall(p.settings, name, args...)
	if err != nil {
		panic(sqlerr.Internal.New("The planner cannot call %s: %w", name, err))
	}
	return call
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

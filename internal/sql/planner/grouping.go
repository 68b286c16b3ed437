package planner

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// GroupLimitRule is the name under which Settings.ExcludedRules turns off WindowGroupLimit.
const GroupLimitRule = "limitGroups"

// mostGroupRows is the largest rank up to which dropping rows early pays.
const mostGroupRows = 10_000

func (p *planner) aggregate(aggregate *logical.Aggregate) physical.Plan {
	input, keys := p.input(aggregate, nil), expr.Definitions(aggregate.Keys)
	streamable := !slices.ContainsFunc(aggregate.Calls, func(call expr.Aggregate) bool { return call.Distinct }) &&
		!slices.ContainsFunc(keys, nondeterministic)
	sorted := streamable && len(keys) > 0 && groups(orderOf(input), keys)
	grows := slices.ContainsFunc(aggregate.Calls, func(call expr.Aggregate) bool { return call.Function.Growing })
	if !sorted && streamable && grows && !p.settings.ObjectHashAggregate {
		if sorted = true; len(keys) > 0 {
			input = sortBy(input, expr.Ascending(keys), input.Output())
		}
	}
	if !sorted && slices.ContainsFunc(aggregate.Calls, expr.Aggregate.SeesOrder) && isOrdered(input) {
		// Programs rely on the order reaching first and collect_list, which it does on one thread.
		input = &physical.Repartition{Node: physical.Node{Columns: input.Output(), Rows: input.EstimatedRows()}, Input: input, Method: logical.Coalesce, Count: 1}
	}
	node := p.node(aggregate, aggregate.Output())
	partial := &physical.Aggregate{Node: node, Input: input, Phase: physical.Partial, Sorted: sorted, Keys: aggregate.Keys, Calls: aggregate.Calls}
	final := *partial
	final.Input, final.Phase = partitioned(partial, asExprs(expr.Defined(aggregate.Keys))), physical.Final
	return &final
}

// isOrdered reports whether a plan's rows are in the order of an ORDER BY.
func isOrdered(plan physical.Plan) bool {
	switch x := plan.(type) {
	case *physical.Sort:
		return !x.Local
	case *physical.TopN:
		return true
	case *physical.Filter, *physical.Limit, *physical.Project, *physical.Generate, *physical.Python:
		return isOrdered(x.Inputs()[0])
	}
	return false
}

// groups reports whether rows in an order have equal keys side by side.
func groups(order, keys []expr.Expr) bool {
	leading := 0
	for leading < len(order) && slices.ContainsFunc(keys, equalTo(order[leading])) {
		leading++
	}
	return !slices.ContainsFunc(keys, func(key expr.Expr) bool { return !slices.ContainsFunc(order[:leading], equalTo(key)) })
}

func equalTo(e expr.Expr) func(expr.Expr) bool {
	return func(other expr.Expr) bool { return expr.Equal(e, other) }
}

// orderOf returns what a plan's rows are sorted by, in either direction.
func orderOf(plan physical.Plan) []expr.Expr {
	values := func(keys []expr.SortKey) []expr.Expr { return logical.Expressions(&logical.Sort{Keys: keys}) }
	switch x := plan.(type) {
	case *physical.Sort:
		if !x.Local {
			return values(x.Keys)
		}
	case *physical.TopN:
		return values(x.Keys)
	case *physical.Window:
		return slices.Concat(x.PartitionBy, values(x.OrderBy))
	case *physical.Filter, *physical.Limit:
		return orderOf(x.Inputs()[0])
	case *physical.Project:
		order := orderOf(x.Input)
		for i, key := range order {
			place := slices.IndexFunc(x.Exprs, equalTo(key))
			if place < 0 {
				return order[:i]
			}
			order[i] = x.Columns[place]
		}
		return order
	}
	return nil
}

func (p *planner) window(window *logical.Window, needed logical.ColumnSet) physical.Plan {
	return &physical.Window{
		Node: p.node(window, needed.Keep(window.Output())), Input: partitioned(p.input(window, needed), window.PartitionBy),
		PartitionBy: window.PartitionBy, OrderBy: window.OrderBy, Calls: window.Calls,
	}
}

// limitGroups spares a window the rows that a filter on its ranks is sure to drop.
func (p *planner) limitGroups(plan physical.Plan, terms []expr.Expr) {
	window, ok := plan.(*physical.Window)
	if !ok || !p.enabled(GroupLimitRule) || slices.ContainsFunc(terms, nondeterministic) ||
		slices.ContainsFunc(window.Calls, func(call expr.Window) bool { return !ranks(call) }) {
		return
	}
	moved, ok := window.Input.(*physical.Exchange)
	for _, call := range window.Calls {
		count := slices.Min(append(rankLimits(terms, call.Column), mostGroupRows+1))
		if !ok || count > mostGroupRows {
			continue
		}
		final := &physical.GroupLimit{
			Node: moved.Node, Input: moved, Phase: physical.Final,
			PartitionBy: window.PartitionBy, OrderBy: window.OrderBy, Ranking: call.Kind, Count: max(count, 1),
		}
		partial := *final
		partial.Input, partial.Phase = moved.Input, physical.Partial
		moved.Input, window.Input = &partial, final
		return
	}
}

// ranks reports whether a call depends on the earlier rows alone, and counts them.
func ranks(call expr.Window) bool {
	return call.Kind == expr.RowNumber || call.Kind == expr.Rank || call.Kind == expr.DenseRank
}

// rankLimits returns the most that each term which bounds a rank lets it be.
func rankLimits(terms []expr.Expr, rank *expr.Column) (limits []int) {
	for _, term := range terms {
		call, ok := term.(*expr.Call)
		if !ok || len(call.Args) != 2 || !isColumn(call.Args[0], rank) {
			continue
		}
		literal, ok := call.Args[1].(*expr.Literal)
		if !ok || literal.Value == nil {
			continue
		}
		switch limit, _ := literal.Value.(int32); call.Function.Name {
		case function.Equal, function.LessOrEqual:
			limits = append(limits, int(limit))
		case function.Less:
			limits = append(limits, int(limit)-1)
		}
	}
	return limits
}

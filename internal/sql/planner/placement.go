package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (p *planner) repartition(x *logical.Repartition, needed logical.ColumnSet) physical.Plan {
	input := p.input(x, needed)
	result := &physical.Repartition{Node: p.node(x, needed.Keep(input.Output())), Input: input, Method: x.Method, Keys: x.Keys, Count: x.Count}
	if result.Count == 0 {
		result.Count = p.settings.ShufflePartitions
		if p.settings.Adaptive && p.settings.CoalescePartitions {
			estimated := p.estimator.Of(x)
			bytes := estimated.Rows * estimated.Width(result.Columns)
			result.Count = int(min(bytes/float64(max(p.settings.AdvisoryBytes, 1))+1, float64(result.Count)))
		}
	}
	count := &expr.Literal{Value: int32(result.Count), DataType: types.Int}
	switch x.Method {
	case logical.Coalesce:
		result.Columns = input.Output()
	case logical.ByHash:
		result.Partition = p.call("pmod", p.call("hash", logical.Expressions(x)...), count)
	case logical.ByRange:
		// Exact ranks take the place of Spark's sample, and keep equal keys together.
		rank := expr.NewColumn("rank", types.Double, false)
		result.Input = &physical.Window{
			Node: p.node(x, append(slices.Clip(input.Output()), rank)), Input: partitioned(input, nil),
			OrderBy: x.Keys, Calls: []expr.Window{{Column: rank, Kind: expr.PercentRank}},
		}
		last := &expr.Literal{Value: int32(result.Count - 1), DataType: types.Int}
		partition, err := expr.Cast(p.settings, p.call("least", p.call(function.Multiply, rank, count), last), types.Int)
		if result.Partition = partition; err != nil {
			panic(sqlerr.Internal.New("A partition's number is no INT: %w", err))
		}
	}
	return result
}

// repartitioned reports whether the rows of plan come in partitions that the user asked for.
func repartitioned(plan logical.Plan) bool {
	switch x := plan.(type) {
	case *logical.Repartition:
		return true
	case *logical.Sort:
		return x.Local && repartitioned(x.Input)
	case *logical.Project, *logical.Filter, *logical.Generate, *logical.Hint:
		return repartitioned(x.Inputs()[0])
	default:
		return false
	}
}

func (p *planner) ignore(strategy logical.JoinStrategy, reason string) {
	p.ignoredHints = append(p.ignoredHints, fmt.Sprintf("%s: %s.", strategy, reason))
}

func (p *planner) hint(hint *logical.Hint, needed logical.ColumnSet) physical.Plan {
	if hint.Ignored != "" {
		p.ignoredHints = append(p.ignoredHints, hint.Ignored)
	} else if !p.heeded[hint] {
		p.ignore(hint.Strategy, "its relation is not joined to another")
	}
	return p.plan(hint.Input, needed)
}

// hintOf returns the strategy that one side of a join asks for.
func (p *planner) hintOf(plan logical.Plan) (strategy logical.JoinStrategy) {
	for ; len(plan.Inputs()) == 1; plan = plan.Inputs()[0] {
		if hint, ok := plan.(*logical.Hint); ok && hint.Strategy != logical.NoStrategy {
			if strategy = cmp.Or(strategy, hint.Strategy); strategy != hint.Strategy {
				p.ignore(hint.Strategy, fmt.Sprintf("the hint %s on the same relation overrides it", strategy))
			}
			p.heeded[hint] = true
		}
	}
	return strategy
}

// followHints follows the strongest hint that can be, and reports whether there is one.
func (p *planner) followHints(join *physical.Join, left, right logical.JoinStrategy) bool {
	wanted := []logical.JoinStrategy{max(left, right), min(left, right)}
	for _, strategy := range slices.Compact(wanted) {
		buildLeft := strategy == left && (left != right || join.BuildLeft)
		switch {
		case strategy == logical.NoStrategy:
		case join.Hinted:
			p.ignore(strategy, fmt.Sprintf("the hint %s on the other side overrides it", wanted[0]))
		case strategy == logical.ReplicateNestedLoop && join.Type != logical.Inner:
			p.ignore(strategy, fmt.Sprintf("a %s join is no Cartesian product", join.Type))
		case strategy == logical.ReplicateNestedLoop:
			for _, key := range slices.Backward(join.Keys) {
				name := map[bool]string{false: function.Equal, true: function.EqualNullSafe}[key.NullSafe]
				join.Terms = slices.Insert(join.Terms, 0, p.call(name, key.Left, key.Right))
			}
			join.Hinted, join.Algorithm, join.Keys = true, physical.Partitioned, nil
		case strategy != logical.Broadcast && (len(join.Keys) == 0 || join.NullAware):
			p.ignore(strategy, "the join has no equality to partition by")
		case strategy == logical.SortMerge:
			join.Hinted, join.Algorithm = true, physical.SortMerge
		case buildLeft && !join.CanBuildLeft():
			p.ignore(strategy, "only the subquery's side of this join can be built")
		case strategy == logical.ShuffleHash:
			join.Hinted, join.Algorithm, join.BuildLeft = true, physical.Partitioned, buildLeft
		default:
			join.Hinted, join.BuildLeft = true, buildLeft
		}
	}
	return join.Hinted
}

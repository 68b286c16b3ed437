package planner

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// RangeJoinRule is the name under which Settings.ExcludedRules turns off range joins.
const RangeJoinRule = "findJoinLimits"

// fewBuildRows is a size at which the right side is built whatever the left's,
// since building costs next to nothing and the left's order is then kept.
const fewBuildRows = 32

// nearlyAll is the share of the probed values from which a filter is not worth making.
const nearlyAll = 0.9

func (p *planner) join(join *logical.Join, needed logical.ColumnSet) physical.Plan {
	if join.Lateral {
		panic(sqlerr.Internal.New("A lateral join reached the planner."))
	}
	read := needed.With(join.Terms...)
	leftHint, rightHint := p.hintOf(join.Left), p.hintOf(join.Right)
	result := &physical.Join{
		Node: p.node(join, needed.Keep(join.Output())), Type: join.Type, Exists: join.Exists,
		Left: p.plan(join.Left, read), Right: p.plan(join.Right, read),
	}
	splitCondition(result, join.Terms)

	left, right := p.estimator.Of(join.Left), p.estimator.Of(join.Right)
	if result.CanBuildLeft() && right.Rows > fewBuildRows {
		result.BuildLeft = buildCost(left, result.Left)+right.Rows < buildCost(right, result.Right)+left.Rows
	}
	build, _ := result.Orient(left, right)
	built, _ := result.Orient(result.Left, result.Right)
	if !p.followHints(result, leftHint, rightHint) && !p.settings.Broadcasts(build.Rows*build.Width(built.Output())) {
		p.partition(result)
	}
	if len(result.Keys) == 0 && result.Algorithm == physical.SharedTable && p.enabled(RangeJoinRule) {
		findLimits(result)
	}
	result.Connect(result.Left, result.Right, p.settings.JoinPartitions())

	build, probe := result.Orient(left, right)
	for i := range result.Keys {
		key := &result.Keys[i]
		built, probed := result.Orient(key.Left, key.Right)
		held, sought := build.Values(built), probe.Values(probed)
		p.futile[key] = !sought.Guessed && !held.Guessed && held.Distinct >= nearlyAll*sought.Distinct &&
			held.Bounded && sought.Bounded && held.Low <= sought.Low && held.High >= sought.High
	}
	return result
}

func buildCost(relation estimate.Relation, side physical.Plan) float64 {
	return estimate.BuildCost(relation.Rows, relation.Width(side.Output()))
}

// partition is for a join whose smaller side is over the user's broadcast threshold.
func (p *planner) partition(join *physical.Join) {
	switch {
	case join.NullAware || len(join.Keys) == 0 && join.Type != logical.Inner:
	case len(join.Keys) > 0 && p.settings.PreferSortMerge:
		join.Algorithm = physical.SortMerge
	default:
		join.Algorithm = physical.Partitioned
	}
}

// findLimits notes the first term that bounds a built row from above, and from below.
func findLimits(join *physical.Join) {
	built, probing := join.Orient(logical.SetOf(join.Left.Output()), logical.SetOf(join.Right.Output()))
	for _, term := range join.Terms {
		call, ok := term.(*expr.Call)
		if !ok || !expr.Deterministic(call) {
			continue
		}
		var low, high expr.Expr
		switch call.Function.Name {
		case function.Less, function.LessOrEqual:
			low, high = call.Args[0], call.Args[1]
		case function.Greater, function.GreaterOrEqual:
			low, high = call.Args[1], call.Args[0]
		default:
			continue
		}
		strict := call.Function.Name == function.Less || call.Function.Name == function.Greater
		sides := func(b, p expr.Expr) bool {
			return built.Touches(b) && built.Covers(b) && probing.Touches(p) && probing.Covers(p)
		}
		switch {
		case low.Type().Nested() || !low.Type().Equal(high.Type()):
		case join.Upper == nil && sides(low, high):
			join.Upper = &physical.JoinLimit{Built: low, Probing: high, Strict: strict}
		case join.Lower == nil && sides(high, low):
			join.Lower = &physical.JoinLimit{Built: high, Probing: low, Strict: strict}
		}
	}
}

// splitCondition divides the terms into keys and those tested on each pair.
//
// A key is computed for every row of its side. So an equality that may fail is
// one only if no other precedes it: in a.k = b.k AND a.n = CAST(b.text AS INT)
// the cast is owed only the rows that the first equality pairs.
func splitCondition(join *physical.Join, terms []expr.Expr) {
	left, right := logical.SetOf(join.Left.Output()), logical.SetOf(join.Right.Output())
	if join.Type == logical.LeftAnti && len(terms) == 1 {
		if key, ok := logical.AsJoinKey(logical.EqualityOrUnknown(terms[0]), left, right); ok {
			join.Keys, join.NullAware = []physical.JoinKey{{Left: key.Left, Right: key.Right}}, true
			return
		}
	}
	isSafeKey := func(term expr.Expr) bool {
		_, ok := logical.AsJoinKey(term, left, right)
		return ok && !logical.MayFailAsJoinTerm(term)
	}
	hasSafeKey := slices.ContainsFunc(terms, isSafeKey)
	for i, term := range terms {
		key, ok := logical.AsJoinKey(term, left, right)
		if ok && (!logical.MayFailAsJoinTerm(term) || i == 0 || !hasSafeKey && len(join.Keys) == 0) {
			join.Keys = append(join.Keys, physical.JoinKey{Left: key.Left, Right: key.Right, NullSafe: key.NullSafe})
		} else {
			join.Terms = append(join.Terms, term)
		}
	}
}

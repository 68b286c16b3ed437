package planner

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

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
	result := &physical.Join{
		Node: p.node(join, needed.Keep(join.Output())), Type: join.Type, Exists: join.Exists,
		Left: p.plan(join.Left, read), Right: p.plan(join.Right, read),
	}
	splitCondition(result, join.Terms)

	build, probe := p.estimator.Of(join.Right), p.estimator.Of(join.Left)
	if join.Type != logical.LeftSingle && !result.NullAware && build.Rows > fewBuildRows {
		result.BuildLeft = buildCost(probe, result.Left)+build.Rows < buildCost(build, result.Right)+probe.Rows
	}
	if result.BuildLeft {
		build, probe = probe, build
		result.Left = exchange(result.Left, physical.Broadcast)
	} else {
		result.Right = exchange(result.Right, physical.Broadcast)
	}
	for i := range result.Keys {
		key := &result.Keys[i]
		built, probed := orient(result, key.Left, key.Right)
		held, sought := build.Values(built), probe.Values(probed)
		p.futile[key] = !sought.Guessed && !held.Guessed && held.Distinct >= nearlyAll*sought.Distinct &&
			held.Bounded && sought.Bounded && held.Low <= sought.Low && held.High >= sought.High
	}
	return result
}

func buildCost(relation estimate.Relation, side physical.Plan) float64 {
	return estimate.BuildCost(relation.Rows, relation.Width(side.Output()))
}

// orient turns something of the left and the right side into the built and the probing one's.
func orient[T any](join *physical.Join, left, right T) (built, probing T) {
	if join.BuildLeft {
		return left, right
	}
	return right, left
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
		return ok && !expr.MayFail(term)
	}
	hasSafeKey := slices.ContainsFunc(terms, isSafeKey)
	for i, term := range terms {
		key, ok := logical.AsJoinKey(term, left, right)
		if ok && (!expr.MayFail(term) || i == 0 || !hasSafeKey && len(join.Keys) == 0) {
			join.Keys = append(join.Keys, physical.JoinKey{Left: key.Left, Right: key.Right, NullSafe: key.NullSafe})
		} else {
			join.Terms = append(join.Terms, term)
		}
	}
}

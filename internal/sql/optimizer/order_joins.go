package optimizer

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
)

const (
	// mostSearched is the most parts for which every order is tried.
	mostSearched = 12
	// mostLoopedPairs is the size up to which a join without a key is as good as any.
	mostLoopedPairs = 1000
	// probeCost is low because runtime filters stop most rows without a match in their scan.
	probeCost = 0.5
)

// orderJoins picks the cheapest order for each tree of joins, bushy or not, and
// with it the place of each semi, anti and left join in the tree.
//
// Terms that may fail run last, on rows that all the others have passed. The
// exception is an equality without which there would be a cross product.
func (o *optimizer) orderJoins(plan logical.Plan) logical.Plan {
	if !reorderable(plan) {
		return logical.MapInputs(plan, o.orderJoins)
	}
	g := &joinGraph{optimizer: o, owners: map[expr.ColumnID]tableSet{}}
	var terms []expr.Expr
	if plan = g.collect(plan, 0, &terms); len(g.tables) < 3 {
		return plan
	}
	g.measure(flatten(terms))
	parts := make([]*joinTree, len(g.tables))
	for i, t := range g.tables {
		parts[i] = &joinTree{tables: 1 << i, rows: t.rows, width: t.width}
		if t.join != nil {
			relation := o.estimator.Of(t.plan)
			parts[i].dependent, parts[i].rows, parts[i].width = &g.tables[i], relation.Rows, relation.Width(t.plan.Output())
		}
	}
	for len(parts) > 1 {
		parts = g.reduce(parts)
	}
	for _, t := range g.fallible {
		parts[0].late = append(parts[0].late, t.term)
	}
	return g.build(parts[0])
}

// joinTree is one way to join some tables.
type joinTree struct {
	tables            tableSet
	rows, width, cost float64
	left, right       *joinTree // nil for one table
	// dependent is the table if it is one, and is not yet joined to anything.
	dependent *table
	// late are fallible terms to be tested on the result.
	late []expr.Expr
}

// reduce returns fewer parts, some of which are joins of those given.
func (g *joinGraph) reduce(parts []*joinTree) []*joinTree {
	if len(parts) <= mostSearched {
		if joined := g.search(parts); joined != nil {
			return replace(parts, joined)
		}
	} else if joined := g.smallestJoin(parts, g.connected); joined != nil {
		return replace(parts, joined)
	}
	if joined := g.joinOnFallibleKey(parts); joined != nil {
		return replace(parts, joined)
	}
	if joined := g.smallestJoin(parts, g.related); joined != nil {
		return replace(parts, joined)
	}
	return replace(parts, g.smallestJoin(parts, allowed))
}

func replace(parts []*joinTree, joined *joinTree) []*joinTree {
	return append(slices.DeleteFunc(parts, func(part *joinTree) bool { return joined.tables.has(part.tables) }), joined)
}

// allowed reports whether joining b to a gives the right rows.
func allowed(a, b *joinTree) bool {
	return a.dependent == nil && (b.dependent == nil || a.tables.has(b.dependent.needs))
}

// related is allowed, with some condition between the two.
func (g *joinGraph) related(a, b *joinTree) bool {
	joins := func(t joinTerm) bool { return t.joins(a.tables, b.tables) }
	return allowed(a, b) && (slices.ContainsFunc(g.terms, joins) || slices.ContainsFunc(g.fallible, joins))
}

// connected is allowed, without a costly nested loop.
func (g *joinGraph) connected(a, b *joinTree) bool {
	if !allowed(a, b) || b.dependent != nil {
		return allowed(a, b)
	}
	if g.hashable(a, b) {
		return true
	}
	cheap := min(a.rows, b.rows) <= 1 || a.rows*b.rows <= mostLoopedPairs
	return cheap && slices.ContainsFunc(g.terms, func(t joinTerm) bool { return t.joins(a.tables, b.tables) }) &&
		!slices.ContainsFunc(g.fallible, func(t joinTerm) bool { return t.isKey(a.tables, b.tables) })
}

func (g *joinGraph) hashable(a, b *joinTree) bool {
	return slices.ContainsFunc(g.classes, func(c *class) bool { return c.tables&a.tables != 0 && c.tables&b.tables != 0 }) ||
		slices.ContainsFunc(g.terms, func(t joinTerm) bool { return t.isKey(a.tables, b.tables) })
}

func (g *joinGraph) join(a, b *joinTree) *joinTree {
	joined := &joinTree{tables: a.tables | b.tables, left: a, right: b}
	joined.rows, joined.width = g.size(joined.tables)
	joined.cost = joinCost(a, b) + joined.rows
	return joined
}

// joinCost is the work for a and b and for joining them, short of putting out the result.
func joinCost(a, b *joinTree) float64 {
	return a.cost + b.cost + min(buildAndProbe(a, b), buildAndProbe(b, a))
}

func buildAndProbe(build, probe *joinTree) float64 {
	return estimate.BuildCost(build.rows, build.width) + probeCost*probe.rows
}

// search returns the cheapest join of as many parts as are connected, or nil if no two are.
func (g *joinGraph) search(parts []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(parts))
	for i, part := range parts {
		best[1<<i] = part
	}
	var largest *joinTree
	for set := 3; set < len(best); set++ {
		var left, right *joinTree
		least := math.Inf(1)
		for subset := (set - 1) & set; subset > 0; subset = (subset - 1) & set {
			a, b := best[subset], best[set^subset]
			if a == nil || b == nil {
				continue
			}
			if cost := joinCost(a, b); cost < least && g.connected(a, b) {
				left, right, least = a, b, cost
			}
		}
		if left == nil {
			continue
		}
		if best[set] = g.join(left, right); largest == nil || best[set].tables.size() > largest.tables.size() {
			largest = best[set]
		}
	}
	return largest
}

// smallestJoin returns the eligible join of two parts that has the fewest rows, or nil.
func (g *joinGraph) smallestJoin(parts []*joinTree, eligible func(a, b *joinTree) bool) *joinTree {
	var smallest *joinTree
	for _, a := range parts {
		for _, b := range parts {
			if a == b || !eligible(a, b) {
				continue
			}
			if joined := g.join(a, b); smallest == nil || joined.rows < smallest.rows {
				smallest = joined
			}
		}
	}
	return smallest
}

// joinOnFallibleKey joins two parts by the first fallible term that is a key,
// after the fallible terms written before it that they have the columns for.
func (g *joinGraph) joinOnFallibleKey(parts []*joinTree) *joinTree {
	for at, key := range g.fallible {
		a := slices.IndexFunc(parts, func(part *joinTree) bool { return part.dependent == nil && part.tables.has(key.left) })
		b := slices.IndexFunc(parts, func(part *joinTree) bool { return part.dependent == nil && part.tables.has(key.right) })
		if a < 0 || b < 0 || a == b || !key.isKey(parts[a].tables, parts[b].tables) {
			continue
		}
		joined := g.join(parts[a], parts[b])
		var waiting []joinTerm
		for _, t := range g.fallible[:at+1] {
			trees := []*joinTree{joined.left, joined.right, joined}
			if i := slices.IndexFunc(trees, func(tree *joinTree) bool { return tree.tables.has(t.tables) }); i >= 0 {
				trees[i].late = append(trees[i].late, t.term)
			} else {
				waiting = append(waiting, t)
			}
		}
		g.fallible = append(waiting, g.fallible[at+1:]...)
		key.selectivity, key.term = g.all.Selectivity(key.term), nil
		g.terms = append(g.terms, key)
		joined.rows, _ = g.size(joined.tables)
		return joined
	}
	return nil
}

func (g *joinGraph) build(tree *joinTree) logical.Plan {
	if tree.left == nil {
		return logical.Where(append(g.filtersOf(tree.tables), tree.late...), g.tables[tree.tables.first()].plan)
	}
	a, b := tree.left, tree.right
	var terms []expr.Expr
	for _, t := range g.terms {
		// A fallible key is among the terms for its selectivity alone.
		if t.term != nil && t.joins(a.tables, b.tables) {
			terms = append(terms, t.term)
		}
	}
	terms = append(terms, tree.late...)
	if b.dependent != nil {
		join := b.dependent.join.WithInputs([]logical.Plan{g.build(a), b.dependent.plan})
		return logical.Where(append(g.filtersOf(b.tables), terms...), join)
	}
	if buildAndProbe(a, b) < buildAndProbe(b, a) {
		a, b = b, a
	}
	return &logical.Join{Left: g.build(a), Right: g.build(b), Terms: append(g.keys(a.tables, b.tables), terms...)}
}

package optimizer

import (
	"math/bits"
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/estimate"
)

// tableSet is a set of a joinGraph's tables.
type tableSet uint64

const mostTables = 64

func (s tableSet) has(other tableSet) bool { return s&other == other }

func (s tableSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s tableSet) size() int { return bits.OnesCount64(uint64(s)) }

// joinGraph is a tree of joins taken apart into what any order must respect.
type joinGraph struct {
	*optimizer
	tables  []table
	owners  map[expr.ColumnID]tableSet
	classes []*class
	// terms are the conditions that no class stands for, and fallible are
	// those that may fail, in the order written.
	terms, fallible []joinTerm
	composites      []composite
	// all has the statistics of every table's columns.
	all estimate.Relation
}

// table is an input of the joins.
type table struct {
	plan logical.Plan
	// rows is the table's, or for a dependent one the factor by which it changes a result's.
	rows, width float64
	// join makes the table dependent: it is the right side of that semi, anti,
	// left or existence join, which can be done to any result that has what it needs.
	join  *logical.Join
	needs tableSet
}

// class is expressions, of one table each, that must all be equal.
type class struct {
	members []member
	tables  tableSet
	domain  float64
}

type member struct {
	value expr.Expr
	table tableSet
}

type joinTerm struct {
	term   expr.Expr
	tables tableSet
	// left and right are the tables of the sides of an equality.
	left, right tableSet
	selectivity float64
}

// composite is two tables that several classes join, and by how much their
// join is larger than if those were independent.
type composite struct {
	earlier, later tableSet
	excess         float64
}

// reorderable reports whether plan is a join, or a filter on one, that a joinGraph can take apart.
func reorderable(plan logical.Plan) bool {
	switch x := plan.(type) {
	case *logical.Filter:
		return deterministic(x.Terms) && reorderable(x.Input)
	case *logical.Join:
		switch x.Type {
		case logical.Inner:
			return deterministic(x.Terms)
		case logical.LeftSemi, logical.LeftAnti, logical.LeftOuter, logical.Existence:
			return all(x.Terms, logical.Movable) && slices.ContainsFunc(x.Terms, columnsOf(x.Left).Touches)
		}
	}
	return false
}

// collect adds the tables of plan, leaving room for reserved more, and its
// conditions to terms. It returns plan with the joins inside those tables ordered.
func (g *joinGraph) collect(plan logical.Plan, reserved int, terms *[]expr.Expr) logical.Plan {
	if !reorderable(plan) {
		return g.add(table{plan: logical.MapInputs(plan, g.orderJoins)})
	}
	if len(g.tables)+reserved+2 > mostTables {
		return g.add(table{plan: g.orderJoins(plan)})
	}
	join, ok := plan.(*logical.Join)
	if !ok {
		plan = over(plan, g.collect(plan.Inputs()[0], reserved, terms))
		*terms = append(*terms, logical.Expressions(plan)...)
		return plan
	}
	result := *join
	result.Left = g.collect(join.Left, reserved+1, terms)
	if join.Type == logical.Inner {
		result.Right = g.collect(join.Right, reserved, terms)
		*terms = append(*terms, join.Terms...)
		return &result
	}
	result.Right = g.orderJoins(join.Right)
	g.add(table{plan: result.Right, join: &result, needs: g.tablesOf(&expr.And{Terms: join.Terms})})
	return &result
}

func (g *joinGraph) add(t table) logical.Plan {
	for _, column := range t.columns() {
		g.owners[column.ID] = 1 << len(g.tables)
	}
	g.tables = append(g.tables, t)
	return t.plan
}

// columns returns those that the table adds to a result.
func (t table) columns() []*expr.Column {
	if t.join == nil {
		return t.plan.Output()
	}
	return t.join.Output()[len(t.join.Left.Output()):]
}

func (g *joinGraph) tablesOf(e expr.Expr) tableSet {
	var tables tableSet
	for _, column := range expr.Columns(e) {
		tables |= g.owners[column.ID]
	}
	return tables
}

// measure estimates the tables and files each term under a class or on its own.
func (g *joinGraph) measure(terms []expr.Expr) {
	g.all = estimate.Relation{Rows: 1}
	for i := range g.tables {
		t := &g.tables[i]
		relation := g.estimator.Of(t.plan)
		g.all = g.all.Beside(relation)
		t.rows, t.width = relation.Rows, relation.Width(t.columns())
		if t.join != nil {
			t.rows = g.estimator.Of(t.join).Rows / g.estimator.Of(t.join.Left).Rows
		}
	}
	for _, term := range terms {
		t := joinTerm{term: term, tables: g.tablesOf(term)}
		equality, isEquality := logical.AsEquality(term)
		if isEquality {
			t.left, t.right = g.tablesOf(equality.Left), g.tablesOf(equality.Right)
		}
		switch {
		case logical.MayFailAsJoinTerm(term) || t.tables == 0:
			g.fallible = append(g.fallible, t)
		case !equality.NullSafe && g.isPlainTable(t.left) && g.isPlainTable(t.right) && t.left != t.right:
			g.equate(member{equality.Left, t.left}, member{equality.Right, t.right})
		default:
			t.selectivity = g.all.Selectivity(term)
			g.terms = append(g.terms, t)
		}
	}
	for _, c := range g.classes {
		values := make([]estimate.Column, len(c.members))
		for i, m := range c.members {
			values[i] = g.all.Values(m.value)
		}
		c.domain = estimate.Domain(values...).Distinct
	}
	g.findComposites()
}

func (g *joinGraph) isPlainTable(s tableSet) bool {
	return s.size() == 1 && g.tables[s.first()].join == nil
}

func (g *joinGraph) equate(a, b member) {
	first, second := g.classOf(a), g.classOf(b)
	if first != second {
		first.members, first.tables = append(first.members, second.members...), first.tables|second.tables
		g.classes = slices.DeleteFunc(g.classes, func(c *class) bool { return c == second })
	}
}

func (g *joinGraph) classOf(m member) *class {
	for _, c := range g.classes {
		if c.tables.has(m.table) && slices.ContainsFunc(c.members, func(other member) bool { return expr.Equal(m.value, other.value) }) {
			return c
		}
	}
	g.classes = append(g.classes, &class{members: []member{m}, tables: m.table})
	return g.classes[len(g.classes)-1]
}

// memberIn returns the class's first member in one of the tables.
func (c *class) memberIn(tables tableSet) expr.Expr {
	return c.members[slices.IndexFunc(c.members, func(m member) bool { return tables.has(m.table) })].value
}

func (g *joinGraph) findComposites() {
	for later := range g.tables {
		for earlier := range later {
			pair := composite{1 << earlier, 1 << later, 1}
			var domains []float64
			var shared *class
			for _, c := range g.classes {
				if c.tables.has(pair.earlier | pair.later) {
					domains, shared = append(domains, c.domain), c
					pair.excess *= c.domain
				}
			}
			if len(domains) > 1 {
				a, b := g.all.Values(shared.memberIn(pair.earlier)), g.all.Values(shared.memberIn(pair.later))
				pair.excess /= estimate.CompositeDomain(domains, a.Origin, b.Origin)
				g.composites = append(g.composites, pair)
			}
		}
	}
}

// size estimates the join of some tables, whatever its order.
func (g *joinGraph) size(tables tableSet) (rows, width float64) {
	rows = 1
	for rest := tables; rest != 0; rest &= rest - 1 {
		t, one := g.tables[rest.first()], rest&-rest
		before := tables &^ rest
		rows, width = rows*t.rows, width+t.width
		for _, c := range g.classes {
			if c.tables.has(one) && c.tables&before != 0 {
				rows /= c.domain
			}
		}
		excess := 1.0
		for _, pair := range g.composites {
			if pair.later == one && before.has(pair.earlier) {
				excess = max(excess, pair.excess)
			}
		}
		rows = min(rows*excess, estimate.MostRows)
	}
	for _, t := range g.terms {
		if tables.has(t.tables) {
			rows *= t.selectivity
		}
	}
	return max(rows, 1), width
}

// joins reports whether the term can first be tested once a and b are joined.
func (t joinTerm) joins(a, b tableSet) bool {
	return (a | b).has(t.tables) && !a.has(t.tables) && !b.has(t.tables)
}

// isKey reports whether a hash join of a and b can use the term.
func (t joinTerm) isKey(a, b tableSet) bool {
	return t.left != 0 && t.right != 0 && (a.has(t.left) && b.has(t.right) || a.has(t.right) && b.has(t.left))
}

// keys returns an equality for each class that joins a and b. It takes the parts
// of a composite key from one pair of tables, so that they are estimated as one.
func (g *joinGraph) keys(a, b tableSet) []expr.Expr {
	var keys []expr.Expr
	for _, c := range g.classes {
		if c.tables&a == 0 || c.tables&b == 0 {
			continue
		}
		from := a | b
		for _, pair := range g.composites {
			if both := pair.earlier | pair.later; c.tables.has(both) && both&a != 0 && both&b != 0 {
				from = both
			}
		}
		keys = append(keys, g.call(function.Equal, c.memberIn(a&from), c.memberIn(b&from)))
	}
	return keys
}

// filtersOf returns the terms about one table alone, those that classes imply included.
func (g *joinGraph) filtersOf(one tableSet) []expr.Expr {
	var filters []expr.Expr
	for _, c := range g.classes {
		for _, m := range c.members {
			if m.table == one && m.value != c.memberIn(one) {
				filters = append(filters, g.call(function.Equal, c.memberIn(one), m.value))
			}
		}
	}
	for _, t := range g.terms {
		if t.tables == one {
			filters = append(filters, t.term)
		}
	}
	return filters
}

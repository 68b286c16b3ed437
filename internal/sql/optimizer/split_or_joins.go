package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// mostAlternatives bounds the hash joins that one OR becomes.
const mostAlternatives = 8

// splitOrJoins turns a join on an OR of equalities, which would be a nested
// loop, into a hash join for each. Both sides are computed once and read by all.
func (o *optimizer) splitOrJoins(plan logical.Plan) logical.Plan {
	split := logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		join, ok := node.(*logical.Join)
		if !ok || join.Type == logical.LeftSingle {
			return node
		}
		branches := alternatives(join)
		if branches == nil || logical.Contains(join, changesBetweenLevels) ||
			o.estimator.Of(join.Left).Rows*o.estimator.Of(join.Right).Rows <= mostLoopedPairs {
			return node
		}
		s := &splitter{o, join, branches, newSide(join.Left), newSide(join.Right)}
		return s.split()
	})
	if split == plan {
		return plan
	}
	return o.pruneColumns(split)
}

func changesBetweenLevels(plan logical.Plan) bool {
	_, ok := plan.(*logical.PreviousLevel)
	return ok
}

// alternatives returns conditions of which one must hold, each with a key, if the join has no key as it is.
func alternatives(join *logical.Join) (branches [][]expr.Expr) {
	left, right := columnsOf(join.Left), columnsOf(join.Right)
	hasKey := func(terms []expr.Expr) bool {
		return slices.ContainsFunc(terms, func(term expr.Expr) bool {
			_, ok := logical.AsJoinKey(term, left, right)
			return ok
		})
	}
	if hasKey(join.Terms) || !deterministic(join.Terms) {
		return nil
	}
	for i, term := range join.Terms {
		or, ok := term.(*expr.Or)
		if !ok || len(or.Terms) > mostAlternatives || expr.MayFail(or) || !all(or.Terms, func(e expr.Expr) bool { return hasKey(expr.Conjuncts(e)) }) {
			continue
		}
		for n, alternative := range or.Terms {
			// A pair that an earlier alternative has taken must not come again.
			taken := &expr.Case{When: []expr.Expr{anyOf(or.Terms[:n])}, Then: []expr.Expr{expr.False}, Else: expr.True}
			branch := slices.Concat(expr.Conjuncts(alternative), []expr.Expr{taken}[:min(n, 1)], join.Terms[:i], join.Terms[i+1:])
			branches = append(branches, branch)
		}
		return branches
	}
	return nil
}

// side is one input of a join that is read several times.
type side struct {
	plan       logical.Plan
	definition *logical.Definition
}

func newSide(plan logical.Plan) side { return side{plan, &logical.Definition{Plan: plan}} }

// read returns the side's rows under new ids, which it notes in renamed.
func (s side) read(renamed logical.Substitution) logical.Plan {
	sources := columnsOf(s.plan).Keep(s.plan.Output())
	columns := make([]*expr.Column, len(sources))
	for i, column := range sources {
		columns[i] = expr.NewColumn(column.Name, column.Type(), column.Nullable())
		renamed[column.ID] = columns[i]
	}
	if scan, ok := s.plan.(*logical.Scan); ok { // reading a table again is cheaper than keeping it, and takes runtime filters
		again := *scan
		again.Selection.Output, again.Selection.Columns = columns, slices.Clone(scan.Selection.Columns)
		for i, column := range again.Selection.Columns {
			if expr.IndexOf(sources, column.ID) < 0 {
				renamed[column.ID] = expr.NewColumn(column.Name, column.Type(), column.Nullable())
			}
			again.Selection.Columns[i] = renamed[column.ID].(*expr.Column)
		}
		return logical.MapExpressions(&again, renamed.Apply)
	}
	return &logical.Reference{Definition: s.definition, Columns: columns, Sources: sources}
}

type splitter struct {
	*optimizer
	join        *logical.Join
	branches    [][]expr.Expr
	left, right side
}

func (s *splitter) split() logical.Plan {
	switch s.join.Type {
	case logical.LeftAnti:
		return s.unmatched(s.join.Left, s.right, logical.Substitution{})
	case logical.LeftSemi, logical.Existence:
		return s.marked()
	}
	union := &logical.Union{Columns: columnsOf(s.join).Keep(s.join.Output())}
	add := func(rows logical.Plan, renamed logical.Substitution) {
		var items []expr.Named
		for _, column := range union.Columns {
			value := null(column)
			if read := renamed.Apply(column); columnsOf(rows).Covers(read) {
				value = read
			}
			items = append(items, expr.Named{Column: expr.NewColumn(column.Name, column.Type(), value.Nullable()), Expr: value})
		}
		union.Branches = append(union.Branches, &logical.Project{Input: rows, Items: items})
	}
	for _, branch := range s.branches {
		renamed := logical.Substitution{}
		left, right := s.left.read(renamed), s.right.read(renamed)
		add(&logical.Join{Left: left, Right: right, Terms: renamed.ApplyAll(branch)}, renamed)
	}
	for i, sides := range [][2]side{{s.left, s.right}, {s.right, s.left}} {
		if []bool{padsRight(s.join.Type), padsLeft(s.join.Type)}[i] {
			renamed := logical.Substitution{}
			add(s.unmatched(sides[0].read(renamed), sides[1], renamed), renamed)
		}
	}
	return union
}

// unmatched returns the rows that have no partner on the other side by any alternative.
func (s *splitter) unmatched(rows logical.Plan, other side, renamed logical.Substitution) logical.Plan {
	for _, branch := range s.branches {
		partners := other.read(renamed)
		rows = &logical.Join{Left: rows, Right: partners, Type: logical.LeftAnti, Terms: renamed.ApplyAll(branch)}
	}
	return rows
}

// marked asks of each alternative whether it has a partner.
func (s *splitter) marked() logical.Plan {
	rows, marks := s.join.Left, []expr.Expr(nil)
	for _, branch := range s.branches {
		renamed, mark := logical.Substitution{}, expr.NewColumn("exists", expr.True.Type(), false)
		partners := s.right.read(renamed)
		rows, marks = &logical.Join{Left: rows, Right: partners, Type: logical.Existence, Exists: mark, Terms: renamed.ApplyAll(branch)}, append(marks, mark)
	}
	if s.join.Type == logical.LeftSemi {
		return logical.Where([]expr.Expr{anyOf(marks)}, rows)
	}
	return &logical.Project{Input: rows, Items: append(expr.PassOn(s.join.Left.Output()), expr.Named{Column: s.join.Exists, Expr: anyOf(marks)})}
}

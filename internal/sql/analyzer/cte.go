package analyzer

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// commonTable is a CTE, with the surroundings of its definition and so the CTEs before it.
type commonTable struct {
	*ast.CommonTable
	surroundings surroundings
	recursive    bool
	used         bool
	// recursion marks the entry that a recursive CTE finds under its own name.
	recursion *recursion
	// firstUse is set for a CTE with random values, whose rows a second use has to share.
	firstUse *logical.Project
}

func (a *analyzer) with(r *ast.With, s surroundings) *relation {
	return a.within(r, s, func(s surroundings) *relation { return a.relation(r.Body, s) })
}

// within resolves something that can read the CTEs of a WITH clause.
func (a *analyzer) within(r *ast.With, s surroundings, resolve func(surroundings) *relation) *relation {
	if r.Recursive && a.settings.CTEPrecedence == conf.OuterCTEWins {
		fail(r, sqlerr.RecursionWithLegacyCTEs, "WITH RECURSIVE needs spark.sql.legacy.ctePrecedencePolicy to be CORRECTED or EXCEPTION.")
	}
	var tables []*commonTable
	for i := range r.Tables {
		s.tables = &commonTable{CommonTable: &r.Tables[i], surroundings: s, recursive: r.Recursive}
		s.tables.surroundings.prevailing = nil
		tables = append(tables, s.tables)
	}
	body := resolve(s)
	for _, table := range slices.Backward(tables) {
		if !table.used { // its errors count all the same
			a.commonTable(table, table)
		}
	}
	return body
}

// nested returns the surroundings of a CTE's query or a subquery expression. Only
// there does the legacy setting change which of two CTEs a name means.
func (a *analyzer) nested(query ast.Relation, s surroundings) surroundings {
	switch with, _ := query.(*ast.With); {
	case a.settings.CTEPrecedence == conf.OuterCTEWins:
		s.prevailing, s.tables = append(slices.Clip(s.prevailing), s.tables), nil
	case a.settings.CTEPrecedence == conf.NestedCTEFails && with != nil:
		for _, table := range with.Tables {
			if outer, _ := a.findCommonTable(table.Name, s); outer != nil && outer.recursion == nil {
				fail(table, sqlerr.AmbiguousCommonTable, "An outer WITH defines %s too. Rename one, or set spark.sql.legacy.ctePrecedencePolicy to CORRECTED.", quoteName(table.Name))
			}
		}
	}
	return s
}

// findCommonTable returns the CTE of a name or, if there is none, the names that there are.
func (a *analyzer) findCommonTable(name string, s surroundings) (_ *commonTable, known []string) {
	for _, table := range append(slices.Clip(s.prevailing), s.tables) {
		for ; table != nil; table = table.surroundings.tables {
			if a.sameName(table.Name, name) {
				return table, nil
			}
			known = append(known, table.Name)
		}
	}
	return nil, known
}

func (a *analyzer) commonTable(at placed, table *commonTable) *relation {
	if table.recursion != nil {
		return table.recursion.previousLevel(at, table.Name)
	}
	table.used = true
	before := a.nondeterministic
	var result *relation
	if s := a.nested(table.Query, table.surroundings); table.recursive {
		result = a.recursiveTable(table, s)
	} else {
		result = rename(table, a.relation(table.Query, s), table.Name, table.Columns)
	}
	if a.nondeterministic > before {
		return result.over(a.share(at, table, result.visiblePlan()))
	}
	return result
}

// share makes all uses of a CTE return the rows of one run. A lone use stays as it is.
func (a *analyzer) share(at placed, table *commonTable, plan logical.Plan) logical.Plan {
	if table.firstUse == nil {
		table.firstUse = &logical.Project{Input: plan, Items: expr.PassOn(plan.Output())}
		return table.firstUse
	}
	if outer := table.surroundings.outer; outer != nil && a.planReads(plan, logical.SetOf(outer.columns)) {
		refuse(at, "Reading a correlated CTE with random values more than once")
	}
	for enclosing := table.surroundings.tables; enclosing != nil; enclosing = enclosing.surroundings.tables {
		if enclosing.recursion != nil && enclosing.recursion.readBy(plan) {
			refuse(at, "Reading a CTE with random values more than once in a recursion")
		}
	}
	first, ok := table.firstUse.Input.(*logical.Shared)
	if !ok {
		first = &logical.Shared{Input: table.firstUse.Input, ID: logical.NewResultID()}
		table.firstUse.Input = first
	}
	return &logical.Shared{Input: plan, ID: first.ID}
}

// recursion is the state of a recursive CTE while its query is resolved.
type recursion struct {
	id logical.ResultID
	// anchor is set while the step is resolved, which alone may read the CTE.
	anchor *relation
	reads  int
	// misuse is the error for any other part that does.
	misuse *sqlerr.Class
}

func (r *recursion) previousLevel(at placed, name string) *relation {
	if r.anchor == nil {
		fail(at, r.misuse, "%s can read itself only after the last UNION ALL of its query, as in: first rows UNION ALL further rows.", quoteName(name))
	}
	r.reads++
	_, most := logical.RowBounds(r.anchor.plan)
	const usualLevel = 1000
	return newRelation(&logical.PreviousLevel{ID: r.id, Columns: r.newColumns(), Rows: min(most, usualLevel)}, name)
}

func (r *recursion) newColumns() []*expr.Column {
	return mapSlice(r.anchor.visibleColumns(), func(c *expr.Column) *expr.Column { return expr.NewColumn(c.Name, admittingNulls(c.Type()), true) })
}

func (r *recursion) readBy(plan logical.Plan) bool {
	return logical.ContainsAnywhere(plan, func(node logical.Plan) bool {
		level, ok := node.(*logical.PreviousLevel)
		return ok && level.ID == r.id
	})
}

// recursiveTable resolves a CTE of WITH RECURSIVE, which need not read itself.
func (a *analyzer) recursiveTable(table *commonTable, s surroundings) *relation {
	state := &recursion{id: logical.NewResultID(), misuse: sqlerr.InvalidRecursion}
	s.tables = &commonTable{CommonTable: table.CommonTable, surroundings: s, recursion: state}
	with, ok := table.Query.(*ast.With)
	if !ok {
		return a.recursiveQuery(table, state, table.Query, s)
	}
	return a.within(with, s, func(inner surroundings) *relation {
		for own := inner.tables; own != s.tables; own = own.surroundings.tables {
			trial := *own // fails now if it reads the recursive CTE, which it would be allowed to from the step
			a.commonTable(own, &trial)
		}
		return a.recursiveQuery(table, state, with.Body, inner)
	})
}

func (a *analyzer) recursiveQuery(table *commonTable, state *recursion, query ast.Relation, s surroundings) *relation {
	union, ok := query.(*ast.SetOperation)
	if !ok || union.Operator != ast.Union {
		return rename(table, a.relation(query, s), table.Name, table.Columns)
	}
	last := len(union.Inputs) - 1
	inputs := mapSlice(union.Inputs[:last], func(input ast.Relation) *relation { return a.relation(input, s) })
	anchor := inputs[0]
	if len(inputs) > 1 {
		anchor = a.combine(union, inputs)
	}
	if anchor = rename(table, anchor, table.Name, table.Columns); union.All {
		state.anchor = anchor
	} else {
		state.misuse = sqlerr.RecursionWithUnion
	}
	step := a.relation(union.Inputs[last], s)
	if state.reads == 0 {
		return rename(table, a.combine(union, []*relation{anchor, step}), table.Name, nil)
	}
	a.requireLinear(union, state, step.plan)
	columns := state.newColumns()
	a.requireSameTypes(union, columns, step.visibleColumns())
	return newRelation(&logical.Recursion{
		Anchor: a.castColumns(union, anchor.visiblePlan(), expr.Types(columns)),
		Step:   a.castColumns(union, step.visiblePlan(), expr.Types(columns)), Columns: columns,
		ID: state.id, MaxLevels: *cmp.Or(table.MaxLevels, &a.settings.RecursionLevels), MaxRows: a.settings.RecursionRows,
	}, table.Name)
}

// requireSameTypes checks that the step's columns fit the anchor's without widening those.
func (a *analyzer) requireSameTypes(at placed, anchor, step []*expr.Column) {
	if len(anchor) != len(step) {
		fail(at, sqlerr.ColumnCountMismatch, "The first rows of the recursion have %d columns, and the further rows have %d.", len(anchor), len(step))
	}
	for i, column := range anchor {
		common, ok := function.CommonType(a.settings, column.Type(), step[i].Type())
		if !ok || common.SQL() != column.Type().SQL() {
			fail(at, sqlerr.RecursionChangesType, "%s starts as %s and becomes %s. Cast its first value to the type that it needs.",
				quoteName(column.Name), column.Type().SQL(), step[i].Type().SQL())
		}
	}
}

// requireLinear rejects a step that needs all of the CTE's rows at once, since it sees one level at a time.
func (a *analyzer) requireLinear(at placed, state *recursion, step logical.Plan) {
	logical.ContainsAnywhere(step, func(node logical.Plan) bool {
		var whole []logical.Plan
		switch x := node.(type) {
		case *logical.Aggregate, *logical.Window, *logical.Sort:
			whole = x.Inputs()
		case *logical.Join:
			whole = paddedSides(x)
		}
		if !a.setOperators[node] && slices.ContainsFunc(whole, state.readBy) {
			fail(at, sqlerr.MisplacedRecursion, "A recursive CTE cannot read itself under an aggregate, a window or a sort, or on the far side of an outer, semi or anti join.")
		}
		return false
	})
}

// paddedSides returns the inputs of a join whose lack of a row shows in its result.
func paddedSides(join *logical.Join) []logical.Plan {
	switch join.Type {
	case logical.Inner:
		return nil
	case logical.RightOuter:
		return []logical.Plan{join.Left}
	case logical.FullOuter:
		return join.Inputs()
	default:
		return []logical.Plan{join.Right}
	}
}

// admittingNulls returns a type in which every part may be NULL.
func admittingNulls(t types.Type) types.Type {
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type, t.Fields[i].Nullable = admittingNulls(t.Fields[i].Type), t.Kind != types.MapKind || i > 0
	}
	return t
}

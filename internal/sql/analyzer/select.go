package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// clauses are a select list and the relations over it that can see its input.
type clauses struct {
	input     ast.Relation
	items     []ast.Expr
	operator  string // of a pipe
	aggregate *ast.Aggregate
	having    *ast.Having
	qualify   *ast.Qualify
	distinct  *ast.Distinct
	sort      *ast.Sort
	windows   []ast.NamedWindow
}

// gather takes clauses from the top of a relation for as long as they come in
// the order of one SELECT. Without a select list, they get a *.
func gather(node ast.Relation) clauses {
	var c clauses
	c.sort = peel(&c, &node, func(r *ast.Sort) ast.Relation { return r.Input })
	var hints []*ast.Hint
	for hint := peel(&c, &node, hintInput); hint != nil; hint = peel(&c, &node, hintInput) {
		hints = append(hints, hint)
	}
	c.distinct = peel(&c, &node, func(r *ast.Distinct) ast.Relation { return r.Input })
	c.qualify = peel(&c, &node, func(r *ast.Qualify) ast.Relation { return r.Input })
	c.having = peel(&c, &node, func(r *ast.Having) ast.Relation { return r.Input })
	switch r := node.(type) {
	case *ast.Project:
		c.input, c.items, c.operator = r.Input, r.Items, r.Operator
	case *ast.Aggregate:
		c.input, c.items, c.aggregate = r.Input, r.Items, r
	default:
		c.input, c.items = r, []ast.Expr{&ast.Star{}}
	}
	for _, hint := range slices.Backward(hints) { // under a sort, they can only concern the input
		moved := *hint
		moved.Input, c.input = c.input, &moved
	}
	return c
}

func hintInput(hint *ast.Hint) ast.Relation { return hint.Input }

// peel steps past any WINDOW clauses, and then past a relation of type R if one is there.
func peel[R ast.Relation](c *clauses, node *ast.Relation, input func(R) ast.Relation) R {
	for with, ok := (*node).(*ast.WithWindows); ok; with, ok = (*node).(*ast.WithWindows) {
		c.windows, *node = with.Windows, with.Body
	}
	r, ok := (*node).(R)
	if ok {
		*node = input(r)
	}
	return r
}

// item is one column of a select list.
type item struct {
	expr.Named
	// node is the expression as written. A column of a * or a generator has none.
	node ast.Expr
	at   placed
}

// role is what defines a column that a block makes.
type role uint8

const (
	inputRole role = iota // or a column of an outer query
	aggregateRole
	windowRole
	generatorRole
	itemRole
)

// block is the analysis of one SELECT.
//
// All its clauses are first bound over the input, with a new column standing
// for each aggregate, window and generator call. Then the plan is stacked up:
// Aggregate, HAVING, Generate, Window, Project, QUALIFY, DISTINCT and Sort.
type block struct {
	*analyzer
	clauses
	surroundings surroundings
	source       *relation

	list    []item
	aliases map[string][]int // places in list
	output  *relation
	roles   map[expr.ColumnID]role

	grouping
	windowCalls []*windowCall
	generators  []*logical.Generate
	// window is the call of window or session_window, if any, and windowInput the names before it.
	window      *timeWindow
	windowInput []field
}

func (a *analyzer) newBlock(c clauses, s surroundings) *block {
	if c.windows != nil { // as in Spark, only the innermost WINDOW clause counts
		s.windows = c.windows
	}
	return &block{
		analyzer: a, clauses: c, surroundings: s, source: a.relation(c.input, s),
		aliases: map[string][]int{}, output: &relation{}, roles: map[expr.ColumnID]role{},
	}
}

func (k *block) binder(c clause) *binder {
	b := k.analyzer.binder(k.source, k.surroundings, c)
	b.block, b.earlier = k, len(k.list)
	return b
}

func (k *block) has(e expr.Expr, r role) bool {
	return k.reads(e, func(c *expr.Column) bool { return k.roles[c.ID] == r })
}

func (a *analyzer) selectBlock(node ast.Relation, s surroundings) *relation {
	k := a.newBlock(gather(node), s)
	if k.aggregate != nil {
		k.findTimeWindow(k.aggregate.Groups)
	}
	if k.aggregate != nil && k.aggregate.Piped {
		return a.pipeAggregate(k)
	}
	for _, node := range k.items {
		k.bindItem(node)
	}
	if k.aggregate != nil {
		k.bindGroups()
	}
	if k.operator != "" && k.calls != nil {
		fail(k.items[0], sqlerr.PipeWithAggregate, "|> %s cannot use the aggregate %s; |> AGGREGATE can.", k.operator, k.calls[0].Column.Name)
	}
	k.grouped = k.aggregate != nil || k.calls != nil
	return k.build()
}

func (k *block) build() *relation {
	var having, qualify expr.Expr
	if k.having != nil {
		having = k.bindHaving()
	}
	if k.qualify != nil {
		qualify = k.binder(qualifyClause).condition(k.qualify.Condition, sqlerr.FilterNotBoolean)
	}
	keys := k.bindSortKeys()
	if k.grouped && keys != nil && (k.distinct != nil || having != nil && !k.selects(having)) {
		k.requirePlainKeys(keys)
	}

	if k.window != nil {
		k.source.plan = k.buildTimeWindow()
	}
	plan := k.source.plan
	if k.grouped {
		plan = k.buildAggregate()
		k.liftCalls()
		if k.having != nil {
			having = k.lift(having, k.having, havingClause)
		}
		if k.qualify != nil {
			qualify = k.lift(qualify, k.qualify, qualifyClause)
		}
		for i := range keys {
			keys[i].Expr = k.lift(keys[i].Expr, k.sort, orderClause)
		}
	}
	plan = k.buildGeneratorsAndWindows(where(plan, having))
	needsInput := k.sortOnItems(keys) || qualify != nil
	plan = k.project(plan, k.keepJoinKeys() || needsInput)
	result := &relation{plan: where(plan, qualify), fields: k.output.fields}
	if k.distinct != nil {
		result.plan = k.unique(k.distinct, result.visiblePlan())
	} else if !k.grouped {
		result.beneath = k.source
	}
	if keys != nil {
		result.plan = &logical.Sort{Input: result.plan, Keys: keys, Local: k.sort.WithinPartitions}
	}
	return result
}

// buildGeneratorsAndWindows lets window functions see the generated rows, as in
// Spark, unless a generator needs their values.
func (k *block) buildGeneratorsAndWindows(plan logical.Plan) logical.Plan {
	windowsFirst := slices.ContainsFunc(k.generators, func(g *logical.Generate) bool { return k.has(g.Collection, windowRole) })
	if windowsFirst {
		plan = k.buildWindows(plan)
	}
	for _, generator := range k.generators {
		generator.Input, plan = plan, generator
	}
	if windowsFirst {
		return plan
	}
	return k.buildWindows(plan)
}

func (k *block) bindItem(node ast.Expr) {
	b := k.binder(selectClause)
	value, names := withoutAlias(node)
	if star, ok := value.(*ast.Star); ok && names == nil {
		for _, column := range b.star(star) {
			k.addItem(item{at: node}, column, column.computed)
		}
		return
	}
	if call, ok := value.(*ast.Call); ok && call.Over == nil && isGenerator(call.Name) {
		b.inlining = true // it runs before the select list
		generator, columns := b.generator(call, false, names)
		k.generators = append(k.generators, generator)
		for _, column := range generator.Columns {
			k.roles[column.ID] = generatorRole
		}
		for _, column := range columns {
			k.addItem(item{at: node}, column, true)
		}
		return
	}
	if len(names) > 1 {
		fail(node, sqlerr.MultipleAliases, "Only a generator such as explode takes several names.")
	}
	column := labelled{expr: b.bind(value)}
	if names != nil {
		column.name = names[0]
	} else {
		column.name = k.columnName(value)
	}
	name, bare := value.(*ast.Name)
	if bare = bare && names == nil; bare {
		f, _ := k.find(k.source, name)
		bare, column.qualifier = f.column == column.expr, f.qualifier
	}
	k.addItem(item{node: value, at: node}, column, !bare)
	k.list[len(k.list)-1].Column.Metadata = metadataOf(node, column.expr)
}

// addItem passes a column of the input on if it can, and otherwise defines a new one.
func (k *block) addItem(it item, column labelled, aliased bool) {
	if source, ok := column.expr.(*expr.Column); ok && !aliased && !k.isOuter(source) {
		renamed := *source
		renamed.Name = column.name
		it.Named = expr.Named{Column: &renamed, Expr: &renamed}
	} else {
		it.Named, column.qualifier = define(column.name, column.expr), ""
		k.roles[it.Column.ID] = itemRole
		k.aliases[k.key(column.name)] = append(k.aliases[k.key(column.name)], len(k.list))
	}
	k.list = append(k.list, it)
	k.output.fields = append(k.output.fields, field{column: it.Column, qualifier: column.qualifier})
}

func (k *block) isOuter(column *expr.Column) bool {
	return k.surroundings.outer != nil && expr.IndexOf(k.surroundings.outer.columns, column.ID) >= 0
}

// alias resolves a name to an item of the select list, or returns nil.
func (b *binder) alias(name *ast.Name) expr.Expr {
	k := b.block
	places := k.aliases[b.key(name.Parts[0])]
	visible, _ := slices.BinarySearch(places, b.earlier)
	switch {
	case visible == 0, b.clause == groupClause && len(name.Parts) > 1,
		b.clause == selectClause && b.settings.NoLateralAliases, b.clause == groupClause && b.settings.NoGroupByAliases:
		return nil
	case visible > 1 && b.clause == selectClause:
		fail(name, sqlerr.AmbiguousLateralAlias, "%d earlier columns are named %s.", visible, quoteName(name.Parts[0]))
	case visible > 1 && b.clause != groupClause:
		fail(name, sqlerr.AmbiguousReference, "%d columns are named %s.", visible, quoteName(name.Parts[0]))
	case b.clause == selectClause && b.inAggregate:
		fail(name, sqlerr.LateralAliasInAggregate, "An aggregate function cannot use the alias %s of its own select list.", quoteName(name.Parts[0]))
	case b.clause == selectClause && b.inWindow:
		fail(name, sqlerr.LateralAliasInWindow, "A window function cannot use the alias %s of its own select list.", quoteName(name.Parts[0]))
	}
	it := k.list[places[0]]
	if b.clause == selectClause && len(name.Parts) == 1 && it.node != nil {
		b.spelled[name] = "lateralAliasReference(" + name.Parts[0] + ")"
	}
	var e expr.Expr = it.Column
	switch {
	case b.clause == groupClause:
		e = k.keyOfItem(it, name, sqlerr.GroupByAggregate)
	case b.clause == havingClause || b.inAggregate || b.inWindow || b.inlining:
		e = b.inline(name, places[0])
	}
	return b.fieldsOf(e, name, 1)
}

// inline binds an item again, for a clause that runs before the select list does.
func (b *binder) inline(at placed, place int) expr.Expr {
	k := b.block
	it := k.list[place]
	switch {
	case b.inAggregate && k.has(it.Expr, aggregateRole):
		fail(at, sqlerr.NestedAggregate, "%s is an aggregate, so it cannot be the argument of one.", quoteName(it.Column.Name))
	case k.isKey(it.Expr), b.inlining && it.node == nil:
		return it.Expr
	case !expr.Deterministic(it.Expr) || k.has(it.Expr, windowRole) || k.has(it.Expr, generatorRole):
		refuse(at, "Using the alias of a random value, a window function or a generator here")
	case it.node == nil:
		return it.Expr
	}
	again := k.binder(selectClause)
	again.earlier, again.inlining = place, true
	return again.bind(it.node)
}

// project computes the select list, in steps where an item reads an earlier one.
func (k *block) project(plan logical.Plan, keepInput bool) logical.Plan {
	var steps [][]expr.Named
	stepOf := map[expr.ColumnID]int{} // from 1, for the columns defined here
	for _, it := range k.list {
		if it.Expr == expr.Expr(it.Column) {
			continue
		}
		step := 0
		k.reads(it.Expr, func(c *expr.Column) bool { step = max(step, stepOf[c.ID]); return false })
		if step == len(steps) {
			steps = append(steps, nil)
		}
		steps[step], stepOf[it.Column.ID] = append(steps[step], it.Named), step+1
	}
	switch {
	case keepInput || len(steps) > 1:
		for _, step := range steps {
			plan = extend(plan, step...)
			k.grow(k.input, len(k.list)/8)
		}
		return plan
	case steps == nil:
		return k.output.over(plan).visiblePlan()
	default:
		return &logical.Project{Input: plan, Items: mapSlice(k.list, func(it item) expr.Named { return it.Named })}
	}
}

package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// grouping is the part of a block that becomes its Aggregate.
type grouping struct {
	grouped bool
	keys    []expr.Named
	byKey   substitution
	calls   []expr.Aggregate
	// callsNamed finds calls by their spelling, to share equal ones.
	callsNamed map[string][]expr.Aggregate
	// sets are the grouping sets, each the columns of its keys. Plain GROUP BY has none.
	sets    [][]*expr.Column
	markers []marker
	// only, if set, limits the calls being bound to the rows of one PIVOT value.
	only expr.Expr

	inputColumns map[expr.ColumnID]bool
}

func (g *grouping) isKey(e expr.Expr) bool { return g.byKey.column(e) != nil }

// nullSkippers take IGNORE NULLS as a last argument.
var nullSkippers = []string{"first", "first_value", "last", "last_value", "any_value"}

// bindAggregate binds the function and arguments of a call, over a group or a window.
func (b *binder) bindAggregate(call *ast.Call, name string) expr.Aggregate {
	skipsNulls := slices.Contains(nullSkippers, name)
	modifiers := *call
	if function.Lookup(name).TakesOrder {
		modifiers.WithinGroup = nil
	}
	rejectModifiers(&modifiers, false, false, call.Nulls == ast.IgnoreNulls && !skipsNulls)
	var args []expr.Expr
	if star := countedStar(call); star == nil || star.Qualifier != nil && b.settings.QualifiedStarCount {
		args = mapSlice(b.arguments(call, 0, anyNumber), fold)
	} else if args = []expr.Expr{intLiteral(1)}; star.Qualifier != nil {
		fail(star, sqlerr.QualifiedStarInCount, "Write count(*), or list the columns that must not be NULL.")
	}
	if call.Nulls == ast.IgnoreNulls && len(args) > 0 {
		args = []expr.Expr{args[0], expr.True}
	}
	if name == "count" && len(args) == 0 {
		if !b.settings.EmptyCount {
			fail(call, sqlerr.CountWithoutArguments, "count needs an argument; count(*) counts rows.")
		}
		args = []expr.Expr{null(types.Int)}
	}
	keys := mapSlice(call.WithinGroup, func(key ast.SortKey) expr.Expr { return b.bind(key.Value) })
	request := expr.NewRequest(b.settings, name, slices.Concat(args, keys))
	request.Distinct = call.Distinct
	for _, key := range call.WithinGroup {
		request.Order = append(request.Order, function.Ordering{Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	bound, err := expr.BindAggregate(request, slices.Concat(args, keys))
	check(call, err)
	if call.Distinct && len(keys) > 0 && (len(keys) > 1 || !expr.Equal(bound.Args[0], fold(keys[0]))) {
		fail(call, sqlerr.WithinGroupMismatch, "With DISTINCT, WITHIN GROUP can order only by the string or binary that %s joins.", name)
	}
	if call.Filter != nil {
		filter := *b
		filter.inFilter = true
		if bound.Filter = filter.condition(call.Filter, sqlerr.AggregateFilterNotBoolean); !expr.Deterministic(bound.Filter) {
			fail(call.Filter, sqlerr.FilterNondeterministic, "The FILTER of %s must be deterministic.", name)
		}
	}
	return bound
}

// isAggregate reports whether a name in lower case is that of an aggregate function.
func isAggregate(name string) bool {
	definition := function.Lookup(name)
	return definition != nil && definition.BindAggregate != nil
}

// countedStar returns the * of count(*), or nil for any other call.
func countedStar(call *ast.Call) *ast.Star {
	if len(call.Args) == 1 && !call.Distinct && functionName(call) == "count" {
		if star, ok := call.Args[0].(*ast.Star); ok && star.Except == nil && star.Pattern == "" {
			return star
		}
	}
	return nil
}

func inputsOf(call expr.Aggregate) []expr.Expr {
	if call.Filter == nil {
		return call.Args
	}
	return append(slices.Clip(call.Args), call.Filter)
}

func (b *binder) aggregateCall(call *ast.Call, name string) expr.Expr {
	if b.inFilter {
		fail(call, sqlerr.FilterHasAggregate, "The FILTER of an aggregate function cannot use another.")
	}
	if b.inAggregate {
		fail(call, sqlerr.NestedAggregate, "An aggregate function cannot be the argument of another; compute it in a subquery.")
	}
	inner := *b
	inner.inAggregate = true
	var outerBefore int
	if b.outer != nil {
		outerBefore = len(b.outer.columns)
	}
	bound := inner.bindAggregate(call, name)
	b.rejectVariables(call, inputsOf(bound))
	if slices.ContainsFunc(inputsOf(bound), func(e expr.Expr) bool { return !expr.Deterministic(e) }) {
		fail(call, sqlerr.NondeterministicAggregate, "The arguments of %s must be deterministic.", name)
	}
	if b.outer == nil || len(b.outer.columns) == outerBefore {
		return b.addAggregate(call, bound)
	}
	// A call on nothing but outer columns aggregates the outer query's rows.
	for _, column := range expr.Columns(inputsOf(bound)...) {
		if expr.IndexOf(b.outer.columns[outerBefore:], column.ID) < 0 {
			fail(call, sqlerr.MixedOuterAggregate, "%s mixes columns of the subquery with those of the query around it.", b.spell(call))
		}
	}
	if b.outer.binder.clause != havingClause || b.block != nil && b.clause != havingClause {
		fail(call, sqlerr.MisplacedCorrelation, "%s aggregates the outer query, which only a condition in a subquery of HAVING can.", b.spell(call))
	}
	column := b.outer.binder.addAggregate(call, bound)
	b.outer.columns = append(b.outer.columns[:outerBefore], column)
	return column
}

func (b *binder) addAggregate(call *ast.Call, bound expr.Aggregate) *expr.Column {
	k := b.block
	switch {
	case b.clause == groupClause:
		fail(call, sqlerr.GroupByAggregate, "GROUP BY cannot use the aggregate %s.", b.spell(call))
	case b.clause == whereClause:
		fail(call, sqlerr.InvalidWhere, "WHERE cannot use the aggregate %s; HAVING can.", b.spell(call))
	case k == nil || b.clause != selectClause && !k.grouped:
		b.failMisplaced(call)
	}
	if k.only != nil {
		bound.Filter = expr.AllOf(append(expr.Conjuncts(bound.Filter), k.only))
	}
	bound.Column.Name = b.spell(call)
	name := strings.ToLower(bound.Column.Name)
	for _, other := range k.callsNamed[name] {
		if other.Function.Name == bound.Function.Name && other.Distinct == bound.Distinct &&
			len(other.Args) == len(bound.Args) && slices.EqualFunc(inputsOf(other), inputsOf(bound), expr.Equal) {
			return other.Column
		}
	}
	if k.callsNamed == nil {
		k.callsNamed = map[string][]expr.Aggregate{}
	}
	k.calls, k.callsNamed[name] = append(k.calls, bound), append(k.callsNamed[name], bound)
	k.roles[bound.Column.ID] = aggregateRole
	return bound.Column
}

func (b *binder) failMisplaced(call *ast.Call) {
	class := sqlerr.MisplacedExpression
	if b.clause == valuesClause {
		class = sqlerr.InlineTableNotConstant
	}
	fail(call, class, "%s cannot be used in %s here.", b.spell(call), b.clause)
}

func (k *block) bindGroups() {
	groups := k.aggregate.Groups
	if _, used := k.matches(k.source, []string{"all"}); k.aggregate.All && used == 0 && k.aliases["all"] == nil {
		k.groupByAll()
		return
	}
	if slices.ContainsFunc(groups, func(g ast.Group) bool { return g.Kind != ast.GroupKeys }) {
		k.sets = [][]*expr.Column{nil}
	}
	for _, group := range groups {
		k.sets = k.product(k.sets, k.groupingSets(group))
	}
}

func (k *block) groupByAll() {
	for _, it := range k.list {
		if !k.has(it.Expr, aggregateRole) {
			k.addKey(it.at, k.keyOfItem(it, it.at, sqlerr.GroupByAggregate))
		}
	}
	if k.keys == nil && slices.ContainsFunc(k.list, func(it item) bool { return k.ungrouped(it.Expr) != nil }) {
		fail(k.aggregate, sqlerr.UnresolvedGroupByAll, "GROUP BY ALL finds no key in a select list that mixes columns and aggregates; list the keys.")
	}
}

func (k *block) bindKey(node ast.Expr) *expr.Column {
	n, ok := ordinal(node)
	if !ok || !k.aggregate.Ordinals || k.settings.NoGroupByOrdinals {
		return k.addKey(node, k.binder(groupClause).bind(node))
	}
	if slices.ContainsFunc(k.items, func(item ast.Expr) bool { _, star := item.(*ast.Star); return star }) {
		fail(node, sqlerr.StarWithOrdinal, "GROUP BY cannot count columns when the select list has a *.")
	}
	if n < 1 || n > len(k.list) {
		fail(node, sqlerr.GroupByOrdinalRange, "There is no column %d to group by; the query has %d.", n, len(k.list))
	}
	return k.addKey(node, k.keyOfItem(k.list[n-1], node, sqlerr.GroupByOrdinalAggregate))
}

// keyOfItem returns an item's expression for use as a key. Class is the error for an aggregate.
func (k *block) keyOfItem(it item, at placed, class *sqlerr.Class) expr.Expr {
	switch name := quoteName(it.Column.Name); {
	case k.has(it.Expr, aggregateRole):
		fail(at, class, "GROUP BY cannot use %s, which is an aggregate.", name)
	case k.has(it.Expr, itemRole):
		fail(at, sqlerr.LateralAliasInGroupBy, "GROUP BY cannot use %s, which reads another alias.", name)
	case k.has(it.Expr, windowRole) || k.has(it.Expr, generatorRole):
		fail(at, sqlerr.MisplacedExpression, "GROUP BY cannot use %s, which is computed after grouping.", name)
	}
	return it.Expr
}

func (k *block) addKey(at placed, e expr.Expr) *expr.Column {
	if known := k.byKey.column(e); known != nil {
		return known
	}
	if e.Type().Holds(types.VariantKind) {
		fail(at, sqlerr.UngroupableType, "Rows cannot be grouped by a value of type %s. Cast it first.", e.Type().SQL())
	}
	key := define("key", e)
	if node, ok := at.(ast.Expr); ok {
		key.Column.Name = k.spell(node)
	}
	column, isColumn := e.(*expr.Column)
	switch {
	case k.sets != nil:
		key.Column.Field.Nullable = true
	case isColumn && !k.isOuter(column) && !e.Type().HasMap():
		key.Column = column
	}
	k.byKey.add(key)
	if e.Type().HasMap() {
		key.Expr = k.call(at, function.SortMaps, e)
	}
	k.keys = append(k.keys, key)
	return key.Column
}

// bindHaving takes a name for an input column where the groups allow that, and else for an alias.
func (k *block) bindHaving() expr.Expr {
	b := k.binder(havingClause)
	b.keysOnly = !slices.ContainsFunc(k.keys, func(key expr.Named) bool { _, plain := key.Expr.(*expr.Column); return !plain })
	condition := b.bind(k.having.Condition)
	if !b.keysOnly && k.ungrouped(k.rebind(condition, k.byKey.find)) != nil {
		b.keysOnly = true
		condition = b.bind(k.having.Condition)
	}
	return b.cast(k.having, condition, types.Boolean)
}

// ungrouped returns a column of the input that e reads and the Aggregate does not pass on, or nil.
func (k *block) ungrouped(e expr.Expr) (found *expr.Column) {
	if k.inputColumns == nil {
		k.inputColumns = map[expr.ColumnID]bool{}
		for _, f := range k.source.fields {
			k.inputColumns[f.column.ID] = true
		}
	}
	k.reads(e, func(column *expr.Column) bool {
		if key := k.byKey.column(column); k.inputColumns[column.ID] && (key == nil || key.ID != column.ID) {
			found = column
		}
		return found != nil
	})
	return found
}

// lift turns an expression over the input into one over the Aggregate.
func (k *block) lift(e expr.Expr, at placed, c clause) expr.Expr {
	if e == nil {
		return nil
	}
	if key := k.byKey.column(e); key != nil && k.sets != nil {
		return key // even a literal is NULL in the sets that lack it
	}
	lifted := k.rebind(e, k.byKey.find)
	column := k.ungrouped(lifted)
	switch {
	case c == selectClause && expr.Any(lifted, k.isCorrelatedScalar):
		fail(at, sqlerr.UngroupedSubquery, "Beside aggregates, a correlated subquery must be a key or inside an aggregate function such as first.")
	case c == selectClause && k.surroundings.outer != nil && k.reads(lifted, k.isOuter):
		fail(at, sqlerr.MisplacedCorrelation, "The select list of a subquery with aggregates cannot use a column of the outer query.")
	case column == nil:
	case c != selectClause:
		fail(at, sqlerr.UnresolvedColumn, "%s cannot use %s, which is neither a key nor inside an aggregate function.", c, quoteName(column.Name))
	case k.keys == nil && k.sets == nil:
		fail(at, sqlerr.MissingGroupBy, "%s stands beside aggregates in a query without GROUP BY. Group by it, or aggregate it.", quoteName(column.Name))
	default:
		fail(at, sqlerr.MissingAggregation, "%s is neither a key nor inside an aggregate function. Group by it, or use any_value.", quoteName(column.Name))
	}
	return lifted
}

// liftCalls lifts the select list, with the window calls and generators that it uses.
func (k *block) liftCalls() {
	for _, key := range k.keys {
		if expr.Any(key.Expr, k.isCorrelatedScalar) && !slices.ContainsFunc(k.list, func(it item) bool { return expr.Any(it.Expr, k.isCorrelatedScalar) }) {
			fail(k.aggregate, sqlerr.UnselectedSubqueryKey, "A correlated subquery in GROUP BY must be in the select list too.")
		}
	}
	for i := range k.list {
		it := &k.list[i]
		lifted := k.lift(it.Expr, it.at, selectClause)
		switch {
		case it.Expr != expr.Expr(it.Column):
			it.Expr = lifted
			it.Column.Field.Nullable = lifted.Nullable()
		case lifted.(*expr.Column).ID != it.Column.ID: // the key is a new column: one that can be NULL, or has its maps in order
			key := *lifted.(*expr.Column)
			key.Name = it.Column.Name
			it.Column, it.Expr, k.output.fields[i].column = &key, &key, &key
		}
	}
	for _, call := range k.windowCalls {
		call.rewrite(func(e expr.Expr) expr.Expr { return k.lift(e, call.at, selectClause) })
	}
	for _, generator := range k.generators {
		generator.Collection = k.lift(generator.Collection, k.input, selectClause)
	}
}

func (k *block) buildAggregate() logical.Plan {
	if k.sets != nil {
		return k.buildGroupingSets()
	}
	return &logical.Aggregate{Input: k.source.plan, Keys: k.keys, Calls: k.calls}
}

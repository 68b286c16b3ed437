package planner

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// RuntimeFilterRule is the name under which Settings.ExcludedRules turns off runtime filters.
const RuntimeFilterRule = "placeRuntimeFilters"

// placeRuntimeFilters lets scans drop the rows that a join or a TopN above
// would. It goes from the top, since a filter on a join's build side is what
// can make that join's own filter worth having.
func (p *planner) placeRuntimeFilters(plan physical.Plan) {
	switch x := plan.(type) {
	case *physical.TopN:
		if !slices.ContainsFunc(x.Keys, func(key expr.SortKey) bool { return nondeterministic(key.Expr) }) {
			x.Filter = p.place(x.Input, x.Keys[0].Expr, trace{exact: true, unconverted: true})
		}
	case *physical.Join:
		build, probe := x.Orient(x.Left, x.Right)
		for i := range x.Keys {
			key := &x.Keys[i]
			if dropsUnmatchedProbes(x) && (!p.futile[key] || !p.losesNoRows(build)) {
				_, probed := x.Orient(key.Left, key.Right)
				key.Filter = p.place(probe, probed, trace{passesNull: key.NullSafe}.after(keyExpressions(x)))
			}
		}
		for _, limit := range []*physical.JoinLimit{x.Upper, x.Lower} {
			if limit != nil && dropsUnmatchedProbes(x) {
				limit.Filter = p.place(probe, limit.Probing, trace{}.after(x.Terms))
			}
		}
	}
	for _, input := range plan.Inputs() {
		p.placeRuntimeFilters(input)
	}
}

// place returns the id of a new filter on key, or zero if it reaches no scan.
func (p *planner) place(plan physical.Plan, key expr.Expr, t trace) physical.RuntimeFilterID {
	t.id = p.lastFilter + 1
	if key.Type().Nested() || !t.follow(plan, key) {
		return 0
	}
	p.lastFilter++
	return t.id
}

func dropsUnmatchedProbes(join *physical.Join) bool {
	if join.BuildLeft {
		return join.Type != logical.RightOuter && join.Type != logical.FullOuter
	}
	return join.Type == logical.Inner || join.Type == logical.LeftSemi || join.Type == logical.RightOuter
}

// losesNoRows reports whether plan seems to return all rows of the tables that it reads.
func (p *planner) losesNoRows(plan physical.Plan) bool {
	switch x := plan.(type) {
	case *physical.Scan:
		return len(x.Selection.Filters)+len(x.Selection.PartitionFilters)+len(x.RuntimeFilters) == 0
	case *physical.Exchange, *physical.Project, *physical.Sort:
		return p.losesNoRows(x.Inputs()[0])
	case *physical.Join:
		return x.Type == logical.Inner && len(x.Keys) == 1 && len(x.Terms) == 0 && p.futile[&x.Keys[0]] &&
			p.losesNoRows(x.Left) && p.losesNoRows(x.Right)
	default:
		return false
	}
}

// trace is a filter on its way down to the scans.
//
// A scan may drop any part of the rows that fail the filter. Below an aggregate,
// a window or the far side of an outer join, that makes rows with wrong values.
// They do no harm, since they fail the filter too and its owner drops them,
// unless something on the way can raise an error for them, as 1 / sum(x) can
// for half a group.
type trace struct {
	id         physical.RuntimeFilterID
	passesNull bool
	// exact means that the operators above must not see rows with wrong values.
	exact bool
	// unconverted means that the filter can only test a column as it is.
	unconverted bool
	// conversions lead, from the last to the first, from the value in hand to what the filter tests.
	conversions []*expr.Call
}

// cheapConversions are worth computing once more in a scan.
var cheapConversions = []string{function.Cast, function.TryCast, "to_date", "year", "date_trunc", "trunc"}

// converted returns the only argument of a call that is no literal, if the call is a cheap conversion.
func converted(call *expr.Call) int {
	variable := slices.IndexFunc(call.Args, func(arg expr.Expr) bool { return len(expr.Columns(arg)) > 0 })
	if variable < 0 || len(expr.Columns(call.Args[variable+1:]...)) > 0 || call.Args[variable].Type().Nested() ||
		!call.Function.Strict || !slices.Contains(cheapConversions, call.Function.Name) {
		return -1
	}
	return variable
}

func (t trace) use(column *expr.Column) physical.RuntimeFilterUse {
	var key expr.Expr = column
	for _, call := range slices.Backward(t.conversions) {
		args := slices.Clone(call.Args)
		args[converted(call)] = key
		key = call.WithChildren(args)
	}
	return physical.RuntimeFilterUse{ID: t.id, Column: column, Key: key}
}

// after returns the trace as it is below an operator that evaluates exprs.
func (t trace) after(exprs []expr.Expr) trace {
	t.exact = t.exact || slices.ContainsFunc(exprs, expr.MayFail)
	return t
}

// through follows key into the input of an operator that evaluates exprs on every row.
func (t trace) through(input physical.Plan, key expr.Expr, exprs ...expr.Expr) bool {
	// Dropping a row would change what rand() gives for the next.
	return !slices.ContainsFunc(exprs, nondeterministic) && t.after(exprs).follow(input, key)
}

// follow puts the filter on the scans below plan that key comes from, and
// reports whether there are any.
func (t trace) follow(plan physical.Plan, key expr.Expr) bool {
	if call, ok := key.(*expr.Call); ok && !t.passesNull && !t.unconverted && converted(call) >= 0 {
		t.conversions = append(slices.Clip(t.conversions), call)
		return t.follow(plan, call.Args[converted(call)])
	}
	column, ok := key.(*expr.Column)
	if !ok {
		return false
	}
	place := expr.IndexOf(plan.Output(), column.ID)
	if place < 0 {
		return false
	}
	switch x := plan.(type) {
	case *physical.Scan:
		use := t.use(x.Columns[place])
		if !slices.Contains(x.RuntimeFilters, use) {
			x.RuntimeFilters = append(x.RuntimeFilters, use)
		}
		return true
	case *physical.Exchange:
		return t.follow(x.Input, key)
	case *physical.Sort:
		return t.follow(x.Input, key)
	case *physical.GroupLimit:
		return t.follow(x.Input, key)
	case *physical.Filter:
		return t.through(x.Input, key, x.Terms...)
	case *physical.Project:
		return t.through(x.Input, x.Exprs[place], x.Exprs...)
	case *physical.Generate:
		return t.through(x.Input, key, x.Collection)
	case *physical.Union:
		placed := false
		for _, branch := range x.Branches {
			placed = t.follow(branch, branch.Output()[place]) || placed
		}
		return placed
	case *physical.Aggregate:
		if t.exact || place >= len(x.Keys) {
			return false
		}
		if x.Phase == physical.Final {
			return t.follow(x.Input, key)
		}
		return t.through(x.Input, x.Keys[place].Expr, logical.Expressions(&logical.Aggregate{Keys: x.Keys, Calls: x.Calls})...)
	case *physical.Window:
		return !t.exact && slices.ContainsFunc(x.PartitionBy, func(e expr.Expr) bool { return isColumn(e, column) }) &&
			t.through(x.Input, key, logical.Expressions(&logical.Window{PartitionBy: x.PartitionBy, OrderBy: x.OrderBy, Calls: x.Calls})...)
	case *physical.Join:
		return t.followJoin(x, column)
	default:
		return false
	}
}

// followJoin goes into the side that column comes from, and into the other by a
// key that equals it.
func (t trace) followJoin(join *physical.Join, column *expr.Column) bool {
	evaluated := append(keyExpressions(join), join.Terms...)
	fromLeft := expr.IndexOf(join.Left.Output(), column.ID) >= 0
	own, other := join.Left, join.Right
	if !fromLeft {
		own, other = other, own
	}
	padded := join.Type == logical.FullOuter || fromLeft && join.Type == logical.RightOuter ||
		!fromLeft && (join.Type == logical.LeftOuter || join.Type == logical.LeftSingle)
	if padded && (t.exact || t.passesNull) {
		return false
	}
	placed := t.through(own, column, evaluated...)
	onlyMatches := join.Type == logical.Inner || join.Type == logical.LeftSemi
	if join.NullAware || join.Type == logical.FullOuter || t.exact && !onlyMatches {
		return placed
	}
	for _, key := range join.Keys {
		mine, theirs := key.Left, key.Right
		if !fromLeft {
			mine, theirs = theirs, mine
		}
		if isColumn(mine, column) {
			return t.through(other, theirs, evaluated...) || placed
		}
	}
	return placed
}

func keyExpressions(join *physical.Join) []expr.Expr {
	left, right := join.KeyExprs()
	return append(left, right...)
}

package optimizer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// pushFilters drops rows as early as it can, and best in the scan.
func (o *optimizer) pushFilters(plan logical.Plan) logical.Plan { return o.push(plan, nil) }

// push returns the rows of plan that pass the terms.
func (o *optimizer) push(plan logical.Plan, terms []expr.Expr) logical.Plan {
	var below, above []expr.Expr
	switch x := plan.(type) {
	case *logical.Filter:
		return o.push(x.Input, appendNew(flatten(x.Terms), terms...))
	case *logical.Scan:
		return o.pushIntoScan(x, terms)
	case *logical.Join:
		return o.pushIntoJoin(x, terms)
	case *logical.Union:
		below, above = sink(terms, sameRows, everything)
		return logical.Where(above, logical.MapInputs(x, func(branch logical.Plan) logical.Plan {
			return o.push(branch, o.substitute(below, logical.Pairing(x.Columns, branch.Output())))
		}))
	case *logical.Project:
		inliner, stable := newInliner(x.Items), deterministic(expr.Definitions(x.Items))
		below, above = sink(terms, sameRows, func(term expr.Expr) bool { return stable && inliner.affordable(term) })
		below = o.substitute(below, inliner.Substitution)
	case *logical.Sort, *logical.Repartition, *logical.Hint:
		below, above = sink(terms, sameRows, everything)
	case *logical.Generate:
		if expr.Deterministic(x.Collection) {
			below, above = sink(terms, moreRows, columnsOf(x.Input).Covers)
		} else {
			above = terms
		}
	case *logical.Aggregate:
		// A keyless aggregate has a row even for no input, so HAVING false stays above it.
		stable := len(x.Keys) > 0 && deterministic(logical.Expressions(x))
		below, above = sink(terms, sameRows, func(term expr.Expr) bool { return stable && decidesGroups(term, expr.Defined(x.Keys)) })
		below = o.substitute(below, logical.Inlining(x.Keys))
	case *logical.Window:
		keys, _ := partition(x.PartitionBy, isColumn)
		stable := deterministic(logical.Expressions(x))
		below, above = sink(terms, sameRows, func(term expr.Expr) bool { return stable && decidesGroups(term, expr.Columns(keys...)) })
	default:
		above = terms
	}
	return logical.Where(above, logical.MapInputs(plan, func(input logical.Plan) logical.Plan { return o.push(input, below) }))
}

// reach says what a term would run on below a node.
type reach bool

const (
	sameRows reach = true  // the values that it would have seen above
	moreRows reach = false // also rows that the node drops
)

func everything(expr.Expr) bool { return true }

// sink divides terms into those that go below a node and those that stay above.
//
// One that may fail goes only if it meets no new rows there and all that were
// written before it go too: k <> 0 AND 10 / k > 1 relies on its order. None
// passes a nondeterministic term, which would then draw other numbers.
func sink(terms []expr.Expr, rows reach, accepts func(expr.Expr) bool) (below, above []expr.Expr) {
	terms = logical.NativeFirst(terms)
	for i, term := range terms {
		switch {
		case !expr.Deterministic(term):
			return below, append(above, terms[i:]...)
		case accepts(term) && (!expr.MayFail(term) || rows == sameRows && len(above) == 0):
			below = append(below, term)
		default:
			above = append(above, term)
		}
	}
	return below, above
}

// decidesGroups reports whether term has one value for all rows with equal keys.
func decidesGroups(term expr.Expr, keys []*expr.Column) bool {
	if !logical.SetOf(keys).Covers(term) {
		return false
	}
	column, _, _ := asColumnTest(term)
	return column != nil || all(expr.Columns(term), equalMeansSame)
}

// equalMeansSame reports whether no expression can tell equal values of a column
// apart. The two zeros are equal, yet a cast to a string shows the sign.
func equalMeansSame(column *expr.Column) bool {
	return !column.Type().Floating() && !column.Type().Nested()
}

// flatten returns the conjuncts of all terms, but for those that are always true.
func flatten(terms []expr.Expr) []expr.Expr {
	return slices.DeleteFunc(expr.Conjuncts(&expr.And{Terms: terms}), func(term expr.Expr) bool { return is(term, true) })
}

// substitute rewrites terms for a node's input, where they may be simpler.
func (o *optimizer) substitute(terms []expr.Expr, substitution logical.Substitution) []expr.Expr {
	result := substitution.ApplyAll(terms)
	for i, term := range result {
		if !expr.Equal(term, terms[i]) {
			result[i] = o.simplify(term)
		}
	}
	return flatten(result)
}

func (o *optimizer) pushIntoScan(scan *logical.Scan, terms []expr.Expr) logical.Plan {
	partitions := logical.ColumnSet{}
	for i, field := range scan.Selection.Fields {
		partitions[scan.Selection.Columns[i].ID] = scan.Table.IsPartition(field)
	}
	prunes := func(term expr.Expr) bool {
		return partitions.Touches(term) && partitions.Covers(term) && !logical.CallsPython(term)
	}
	result := *scan
	selection := &result.Selection
	// Partition filters run first, so one that may fail must not have other filters before it.
	byFolder, rest := sink(slices.Concat(selection.Filters, flatten(terms)), sameRows, prunes)
	byRow, above := sink(rest, sameRows, func(term expr.Expr) bool { return o.settings.FilterPushdown && !logical.CallsPython(term) })
	selection.PartitionFilters, selection.Filters = appendNew(selection.PartitionFilters, byFolder...), appendNew(nil, byRow...)
	if len(terms) == 0 {
		return scan
	}
	return logical.Where(above, &result)
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Column)
	return ok
}

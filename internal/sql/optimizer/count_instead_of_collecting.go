package optimizer

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// countInsteadOfCollecting turns size(collect_list(x)) into count(x), and
// size(collect_set(x)) into count(DISTINCT x). The collection is pruned afterwards if nothing else reads it.
func (o *optimizer) countInsteadOfCollecting(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		if _, ok := node.(*logical.Project); !ok {
			return node
		}
		return o.countBelow(node)
	})
}

// countBelow rewrites a Project, and the Filters, Sorts and Limits between it and an Aggregate.
func (o *optimizer) countBelow(plan logical.Plan) logical.Plan {
	var aggregate *logical.Aggregate
	for below := plan; aggregate == nil; {
		below = below.Inputs()[0]
		switch x := below.(type) {
		case *logical.Aggregate:
			aggregate = x
		case *logical.Filter, *logical.Sort, *logical.Limit:
		default:
			return plan
		}
	}
	counted, counts := *aggregate, map[expr.ColumnID]expr.Expr{}
	count := func(e expr.Expr) expr.Expr {
		size, ok := e.(*expr.Call)
		if !ok || !slices.Contains([]string{"size", "array_size", "cardinality"}, size.Function.Name) {
			return e
		}
		at := slices.IndexFunc(aggregate.Calls, func(call expr.Aggregate) bool { return expr.Equal(size.Args[0], call.Column) })
		if at < 0 {
			return e
		}
		call := aggregate.Calls[at]
		distinct := call.Distinct || call.Function.Name == "collect_set"
		if call.Function.Name != "collect_list" && call.Function.Name != "collect_set" || len(call.Args) != 1 || call.Column.Type().Fields[0].Nullable ||
			!deterministic(logical.Expressions(aggregate)) || distinct && (call.Args[0].Type().Floating() || call.Args[0].Type().Nested()) {
			return e
		}
		if counts[call.Column.ID] == nil {
			added, err := expr.NewAggregate(o.settings, "count", call.Args...)
			if err == nil {
				added.Distinct, added.Filter = distinct, call.Filter
				counted.Calls = append(slices.Clip(counted.Calls), added)
				counts[call.Column.ID], err = expr.Cast(o.settings, added.Column, size.Type())
			}
			if o.err = cmp.Or(o.err, err); err != nil {
				return e
			}
		}
		return counts[call.Column.ID]
	}
	var rewrite func(logical.Plan) logical.Plan
	rewrite = func(node logical.Plan) logical.Plan {
		if node == aggregate {
			return &counted
		}
		return logical.MapInputs(logical.MapExpressions(node, func(e expr.Expr) expr.Expr { return expr.Rewrite(e, count) }), rewrite)
	}
	if rewritten := rewrite(plan); len(counts) > 0 {
		return rewritten
	}
	return plan
}

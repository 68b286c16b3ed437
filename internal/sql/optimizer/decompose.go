package optimizer

import (
	"cmp"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// decomposable reports whether a call can be computed from its results for
// parts of its rows. A sum must have room to spare, or a part could overflow
// where the whole does not.
func decomposable(call expr.Aggregate) bool {
	if call.Distinct || call.Filter != nil || !deterministic(call.Args) {
		return false
	}
	switch call.Function.Name {
	case "count", "min", "max":
		return true
	case "sum":
		of := call.Args[0].Type()
		return of.Numeric() && of.Kind != types.LongKind && of.Precision+sumDigits <= decimal.MaxPrecision
	default:
		return false
	}
}

// decompose adds each call to parts. It returns the calls that merge the parts'
// results, and the items that define the calls' own columns from those. If
// padded is not nil, it turns a part's result into that above an outer join.
func (o *optimizer) decompose(calls []expr.Aggregate, parts *logical.Aggregate, padded func(expr.Aggregate, *expr.Column) expr.Expr) (merges []expr.Aggregate, results []expr.Named) {
	for _, call := range calls {
		part, name := call, call.Function.Name
		part.Column = expr.NewColumn(call.Column.Name, call.Column.Type(), call.Column.Nullable())
		column := addCall(parts, part)
		var partial expr.Expr = column
		if padded != nil {
			partial = padded(call, column)
		}
		if name == "count" {
			name = "sum"
		}
		merge, err := expr.NewAggregate(o.settings, name, partial)
		if o.err = cmp.Or(o.err, err); err != nil {
			return nil, nil
		}
		result, err := expr.Cast(o.settings, merge.Column, call.Column.Type())
		if o.err = cmp.Or(o.err, err); err != nil {
			return nil, nil
		}
		if call.Function.Name == "count" {
			result = orCount(result, 0)
		}
		merges, results = append(merges, merge), append(results, expr.Named{Column: call.Column, Expr: result})
	}
	return merges, results
}

func orCount(count expr.Expr, otherwise int64) expr.Expr {
	return &expr.Coalesce{Args: []expr.Expr{count, &expr.Literal{Value: otherwise, DataType: types.Long}}}
}

package eval

import (
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// comparison is an expression compared with a literal, which stands on the right.
type comparison struct {
	subject expr.Expr
	function.Limit
}

func asComparison(e expr.Expr) (comparison, bool) {
	call, ok := e.(*expr.Call)
	if !ok {
		return comparison{}, false
	}
	mirror, ok := function.Mirror(call.Function.Name)
	if !ok {
		return comparison{}, false
	}
	if literal, ok := call.Args[1].(*expr.Literal); ok {
		return comparison{call.Args[0], function.Limit{Operator: call.Function.Name, Value: literal.Value}}, true
	}
	if literal, ok := call.Args[0].(*expr.Literal); ok {
		return comparison{call.Args[1], function.Limit{Operator: mirror, Value: literal.Value}}, true
	}
	return comparison{}, false
}

// fuseRanges turns a lower and an upper limit on one column into a single term.
func fuseRanges(terms []expr.Expr) []expr.Expr {
	var fused []expr.Expr
	waiting := map[expr.ColumnID]int{} // the place in fused of a limit without a partner
	for _, term := range terms {
		second, ok := asComparison(term)
		column, isColumn := second.subject.(*expr.Column)
		if !ok || !isColumn {
			if expr.MayFail(term) || !expr.Deterministic(term) {
				clear(waiting)
			}
			fused = append(fused, term)
			continue
		}
		if at, ok := waiting[column.ID]; ok {
			first, _ := asComparison(fused[at])
			if both := function.BindRange(column.Type(), first.Limit, second.Limit); both != nil {
				fused[at] = &expr.Call{Function: both, Args: []expr.Expr{column}}
				delete(waiting, column.ID)
				continue
			}
		}
		waiting[column.ID] = len(fused)
		fused = append(fused, term)
	}
	return fused
}

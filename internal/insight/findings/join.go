package findings

import (
	"fmt"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

func (i *inspector) nestedLoop(join *physical.Join) {
	left, right := i.rows(join.Left), i.rows(join.Right)
	if len(join.Keys) > 0 || join.Upper != nil && join.Lower != nil || min(left, right) <= 1 {
		return
	}
	pairs := int64(min(float64(left)*float64(right), 1e18))
	i.add(pairs >= 10*manyRows, Finding{
		Kind: "nested-loop-join", Rows: pairs, Fix: "Join on an equality, or on a range with both ends.",
		Message: fmt.Sprintf("each of %s rows is paired with each of %s", metrics.Count.Format(left), metrics.Count.Format(right)),
	})
}

// written returns the column that a key converts, or else the key.
func written(key expr.Expr) expr.Expr {
	if call, ok := key.(*expr.Call); ok && (call.Function.Name == function.Cast || call.Function.Name == function.TryCast) {
		return written(call.Args[0])
	}
	return key
}

func (i *inspector) mismatchedKeys(join *physical.Join) {
	for _, key := range join.Keys {
		left, right := written(key.Left), written(key.Right)
		a, b := left.Type(), right.Type()
		if a.Kind == b.Kind || a.Integral() && b.Integral() || a.Kind == types.NullKind || b.Kind == types.NullKind {
			continue
		}
		rows := max(i.rows(join.Left), i.rows(join.Right))
		i.add(rows >= manyRows/10, Finding{
			Kind: "mismatched-keys", Rows: rows, Fix: "Store both with one type, so that no row is converted and none fails to match.",
			Message: fmt.Sprintf("%s is %s and %s is %s, so they are compared as %s", i.spell(left), a.SQL(), i.spell(right), b.SQL(), key.Left.Type().SQL()),
		})
	}
}

func (i *inspector) skew(join *physical.Join) {
	if !join.Skewed {
		return
	}
	largest := i.Metrics[join].Get(metrics.LargestPartition)
	for _, input := range join.Inputs() {
		for ; len(input.Inputs()) == 1; input = input.Inputs()[0] {
			largest = max(largest, i.Metrics[input].Get(metrics.LargestPartition))
		}
	}
	i.add(largest >= largeBytes, Finding{
		Kind: "skew", Message: "one partition was far larger than the others, and had to be split", Bytes: largest,
		Fix: "Look for a placeholder key, such as 0 or the empty string, and filter it out before the join.",
	})
}

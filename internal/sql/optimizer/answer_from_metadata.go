package optimizer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/estimate"
)

// answerFromMetadata reads count, min and max of whole files from their
// footers or a table's log, where those are exact.
func (o *optimizer) answerFromMetadata(plan logical.Plan) logical.Plan {
	return logical.Rewrite(plan, func(node logical.Plan) logical.Plan {
		aggregate, ok := node.(*logical.Aggregate)
		if !ok || len(aggregate.Keys) > 0 {
			return node
		}
		scan, ok := aggregate.Input.(*logical.Scan)
		if !ok || len(scan.Selection.Filters) > 0 || !all(aggregate.Calls, summarizable) {
			return node
		}
		table, ok := estimate.TableOf(scan).(source.Summarizer)
		if !ok {
			return node
		}
		summary, ok := table.Summarize(o.ctx, scan.Selection)
		if !ok {
			return node
		}
		answer := &logical.Values{Columns: aggregate.Output(), Rows: make([][]expr.Expr, 1), Source: estimate.TableOf(scan)}
		for _, call := range aggregate.Calls {
			value, spelled, known := summarized(call, scan, summary)
			if !known {
				return node
			}
			answer.Rows[0] = append(answer.Rows[0], &expr.Literal{Value: value, DataType: call.Column.Type()})
			answer.Pushed = append(answer.Pushed, strings.ToUpper(call.Function.Name)+"("+spelled+")")
		}
		return answer
	})
}

func summarizable(call expr.Aggregate) bool {
	return !call.Distinct && call.Filter == nil && (countsRows(call) ||
		slices.Contains([]string{"count", "min", "max"}, call.Function.Name) && len(call.Args) == 1 && isColumn(call.Args[0]))
}

func summarized(call expr.Aggregate, scan *logical.Scan, summary source.Digest) (value vector.Value, argument string, known bool) {
	if countsRows(call) {
		return summary.Rows, "*", true
	}
	column := call.Args[0].(*expr.Column)
	extent := summary.Columns[expr.IndexOf(scan.Selection.Columns, column.ID)]
	switch call.Function.Name {
	case "count":
		return summary.Rows - extent.Nulls, column.Name, extent.Nulls >= 0
	case "min":
		return extent.Min, column.Name, extent.Exact
	default:
		return extent.Max, column.Name, extent.Exact
	}
}

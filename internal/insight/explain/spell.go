package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// speller spells the parts that logical and physical plans share.
type speller struct{ expr.Formatter }

func each[T any](items []T, spell func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return texts
}

func bracket(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// tight is bracket without spaces, which Spark uses for a scan's columns.
func tight(items []string) string { return "[" + strings.Join(items, ",") + "]" }

func (s speller) all[E expr.Expr](exprs []E) []string {
	return each(exprs, func(e E) string { return s.Format(e) })
}

func (s speller) condition(terms []expr.Expr) string {
	if len(terms) == 0 {
		return "true"
	}
	return s.Format(expr.AllOf(terms))
}

func (s speller) named(item expr.Named) string {
	if column, ok := item.Expr.(*expr.Column); ok && column.ID == item.Column.ID {
		return s.Format(item.Column)
	}
	return s.Format(item.Expr) + " AS " + s.Format(item.Column)
}

func (s speller) lists(lists [][]expr.Expr) string {
	return bracket(each(lists, func(list []expr.Expr) string { return bracket(s.all(list)) }))
}

func (s speller) sortKey(key expr.SortKey) string {
	direction, nulls := "ASC", "LAST"
	if key.Descending {
		direction = "DESC"
	}
	if key.NullsFirst {
		nulls = "FIRST"
	}
	return fmt.Sprintf("%s %s NULLS %s", s.Format(key.Expr), direction, nulls)
}

func (s speller) aggregate(call expr.Aggregate) string {
	args := strings.Join(s.all(call.Args), ", ")
	if args == "" {
		args = "1"
	}
	if call.Distinct {
		args = "distinct " + args
	}
	text := call.Function.Name + "(" + args + ")"
	if call.Filter != nil {
		text += " FILTER (WHERE " + s.Format(call.Filter) + ")"
	}
	return text
}

var windowNames = map[expr.WindowKind]string{
	expr.RowNumber: "row_number", expr.Rank: "rank", expr.DenseRank: "dense_rank", expr.PercentRank: "percent_rank",
	expr.CumeDist: "cume_dist", expr.Ntile: "ntile", expr.Lag: "lag", expr.Lead: "lead", expr.NthValue: "nth_value",
}

// window returns the arguments of a Window operator.
func (s speller) window(calls []expr.Window, partitionBy []expr.Expr, orderBy []expr.SortKey) string {
	keys, order := s.all(partitionBy), each(orderBy, s.sortKey)
	text := bracket(each(calls, func(call expr.Window) string {
		function := windowNames[call.Kind] + "(" + strings.Join(s.all(call.Args), ", ") + ")"
		if call.Kind == expr.AggregateOverFrame {
			function = s.aggregate(expr.Aggregate{Function: call.Function, Args: call.Args})
		}
		if call.IgnoreNulls {
			function += " ignore nulls"
		}
		definition := strings.Join(slices.Concat(keys, order, []string{s.frame(call.Frame)}), ", ")
		return fmt.Sprintf("%s windowspecdefinition(%s) AS %s", function, definition, s.Format(call.Column))
	}))
	for _, list := range [][]string{keys, order} {
		if len(list) > 0 {
			text += ", " + bracket(list)
		}
	}
	return text
}

func (s speller) frame(frame expr.Frame) string {
	bound := func(b expr.Bound, unbounded string) string {
		switch {
		case b.Kind == expr.Unbounded:
			return unbounded
		case b.Kind == expr.CurrentRow:
			return "currentrow$()"
		case frame.Range:
			return s.Format(b.Value)
		}
		return fmt.Sprint(b.Rows)
	}
	kind := "RowFrame"
	if frame.Range {
		kind = "RangeFrame"
	}
	return fmt.Sprintf("specifiedwindowframe(%s, %s, %s)", kind,
		bound(frame.Start, "unboundedpreceding$()"), bound(frame.End, "unboundedfollowing$()"))
}

func (s speller) generator(collection expr.Expr, withPosition bool) string {
	if withPosition {
		return "posexplode(" + s.Format(collection) + ")"
	}
	return "explode(" + s.Format(collection) + ")"
}

func (s speller) joinType(kind logical.JoinType, exists *expr.Column) string {
	if kind == logical.Existence {
		return kind.String() + "(" + s.Format(exists) + ")"
	}
	return kind.String()
}

func rangeArguments(start, end, step int64) string {
	return fmt.Sprintf("(%d, %d, step=%d)", start, end, step)
}

const writeCommand = "InsertIntoHadoopFsRelationCommand"

func writeArguments(sink source.Sink, names []string) string {
	return fmt.Sprintf("%s, %s, %s", uri(sink.Location()), formatTitle(sink.Format()), bracket(names))
}

func (s speller) python(call *function.PythonCall, args []expr.Named, results []*expr.Column) string {
	text := call.Name + "(" + strings.Join(s.all(expr.Definitions(args)), ", ") + ")"
	if call.Scalar() {
		text = "[" + text + "]"
	}
	if text += ", " + bracket(s.all(results)); call.Operator == "ArrowEvalPython" {
		text += ", " + strconv.Itoa(call.EvalType)
	}
	return text
}

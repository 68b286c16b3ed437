package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// mostOverlappingWindows is the most sliding windows that one moment may fall in.
const mostOverlappingWindows = 100_000

// timeWindow is a call of window or session_window. It is a column that is added
// to the input of its select list, where the name of the function then finds it.
type timeWindow struct {
	call   *ast.Call
	column *expr.Column
	time   expr.Expr
	// gap is that of a session. The lengths are those of a fixed window, in microseconds.
	gap                   expr.Expr
	length, slide, offset int64
}

func isTimeWindow(name string) bool { return name == "window" || name == "session_window" }

// findTimeWindow binds such a key of GROUP BY before the select list, which may name it.
func (k *block) findTimeWindow(groups []ast.Group) {
	for _, group := range groups {
		for _, key := range group.Keys {
			value, _ := withoutAlias(key)
			if call, ok := value.(*ast.Call); ok && isTimeWindow(functionName(call)) {
				k.binder(groupClause).bind(call)
			}
		}
		k.findTimeWindow(group.Parts)
	}
}

func (b *binder) timeWindow(call *ast.Call, name string) expr.Expr {
	k := b.block
	if k == nil {
		refuse(call, name+" outside a select list or GROUP BY")
	}
	over := b.analyzer.binder(&relation{fields: k.source.fields}, b.surroundings, b.clause)
	if k.window != nil { // a window over a column of its own name still means the input's
		over.input.fields = k.windowInput
	}
	w := over.bindTimeWindow(call, name)
	b.spelled[call] = name
	if known := k.window; known != nil {
		if !expr.Equal(known.time, w.time) || known.length != w.length || known.slide != w.slide || known.offset != w.offset || !expr.Equal(known.gap, w.gap) {
			fail(call, sqlerr.SeveralTimeWindows, "One select list can have only one window or session_window.")
		}
		return known.column
	}
	bound := types.Field{Type: w.time.Type(), Nullable: true}
	start, end := bound, bound
	start.Name, end.Name = "start", "end"
	w.column = expr.NewColumn(name, types.Struct(start, end), false)
	k.window, k.windowInput = w, k.source.fields
	others := slices.DeleteFunc(slices.Clone(k.source.fields), func(f field) bool { return k.aggregate != nil && b.sameName(f.column.Name, name) })
	*k.source = relation{plan: k.source.plan, fields: append(others, field{column: w.column, hidden: true})}
	return w.column
}

func (b *binder) bindTimeWindow(call *ast.Call, name string) *timeWindow {
	args := b.arguments(call, 2, map[string]int{"window": 4, "session_window": 2}[name])
	w := &timeWindow{call: call, time: args[0], gap: expr.False}
	switch kind := w.time.Type().Kind; {
	case kind == types.StructKind:
		w.time = b.call(call, "window_time", w.time)
	case kind == types.StringKind || kind == types.DateKind || kind == types.NullKind:
		w.time = b.cast(call, w.time, types.Timestamp)
	case kind != types.TimestampKind && kind != types.TimestampNTZKind:
		fail(call, sqlerr.UnexpectedInputType, "%s takes a timestamp, not %s.", name, w.time.Type().SQL())
	}
	if name == "session_window" {
		if w.gap = args[1]; w.gap.Type().Kind == types.StringKind {
			w.gap = fold(b.cast(call, w.gap, types.Calendar))
		}
		if w.gap.Type().Kind != types.CalendarKind {
			fail(call, sqlerr.UnexpectedInputType, "The gap of a session is a string such as '5 minutes', not %s.", w.gap.Type().SQL())
		}
		return w
	}
	lengths := mapSlice(args[1:], func(arg expr.Expr) int64 { return microseconds(call, arg) })
	w.length, w.slide = lengths[0], lengths[min(1, len(lengths)-1)]
	if len(lengths) == 3 {
		w.offset = lengths[2]
	}
	switch {
	case w.length <= 0 || w.slide <= 0:
		fail(call, sqlerr.ValueOutOfRange, "The length and the slide of a window must be positive.")
	case w.slide > w.length || w.offset >= w.slide || w.offset <= -w.slide:
		fail(call, sqlerr.InvalidWindowParameters, "A window slides by at most its length, and starts late by less than its slide.")
	case w.length/w.slide > mostOverlappingWindows:
		fail(call, sqlerr.TooComplex, "A moment may fall in at most %d windows.", mostOverlappingWindows)
	}
	return w
}

func microseconds(at placed, e expr.Expr) int64 {
	if literal, ok := fold(e).(*expr.Literal); ok {
		switch value := literal.Value.(type) {
		case int32:
			if e.Type().Kind == types.IntKind {
				return int64(value)
			}
		case int64:
			if e.Type().Kind == types.LongKind {
				return value
			}
		case string:
			interval, outcome := text.ParseCalendarInterval([]byte(value))
			const mostDays = 100_000_000
			if outcome == text.Valid && interval.Months == 0 && max(interval.Days, -interval.Days) < mostDays {
				return int64(interval.Days)*text.UnitSize(types.Day) + interval.Microseconds
			}
		}
	}
	fail(at, sqlerr.InvalidWindowDuration, "The lengths of a window are constants such as '10 minutes', in weeks or shorter units.")
	return 0
}

func (k *block) windowOf(start, end expr.Expr) expr.Expr {
	w := k.window
	return k.cast(w.call, k.structOf(w.call, []labelled{{expr: start, name: "start"}, {expr: end, name: "end"}}), w.column.Type())
}

// buildTimeWindow adds the window's column to the input, and drops the rows that have none.
func (k *block) buildTimeWindow() logical.Plan {
	w := k.window
	rows := where(k.source.plan, k.call(w.call, function.IsNotNull, w.time))
	if w.length == 0 {
		return k.buildSessions(rows)
	}
	long := func(n int64) expr.Expr { return &expr.Literal{Value: n, DataType: types.Long} }
	windows := make([]expr.Expr, (w.length-1)/w.slide+1)
	for i := range windows {
		bound := func(shift int64) expr.Expr {
			return k.call(w.call, function.WindowBound, w.time, long(w.slide), long(w.offset), long(shift-int64(i)*w.slide))
		}
		windows[i] = k.windowOf(bound(0), bound(w.length))
	}
	if len(windows) == 1 {
		return extend(rows, expr.Named{Column: w.column, Expr: windows[0]})
	}
	rows = &logical.Generate{Input: rows, Collection: k.call(w.call, "array", windows...), Columns: []*expr.Column{w.column}}
	if w.length%w.slide == 0 {
		return rows
	}
	return where(rows, k.call(w.call, function.Less, w.time, k.getField(w.call, w.column, 1)))
}

// buildSessions merges the spans of rows that have equal other keys, where they
// touch. A row opens a session if it starts after all earlier spans have ended.
func (k *block) buildSessions(rows logical.Plan) logical.Plan {
	w := k.window
	start, end := define("start", w.time), define("end", k.call(w.call, function.Add, w.time, w.gap))
	rows = where(extend(rows, start, end), k.call(w.call, function.Greater, end.Column, start.Column))
	if !k.isKey(w.column) {
		return extend(rows, expr.Named{Column: w.column, Expr: k.windowOf(start.Column, end.Column)})
	}
	others := slices.DeleteFunc(expr.Definitions(k.keys), logical.SetOf([]*expr.Column{w.column}).Touches)
	latest := func(value expr.Expr, node *logical.Window, frame expr.Frame) *expr.Column {
		call, err := expr.NewAggregate(k.settings, "max", value)
		check(w.call, err)
		node.Input, node.Calls = rows, []expr.Window{{Column: call.Column, Function: call.Function, Args: call.Args, Frame: frame}}
		rows = node
		return call.Column
	}
	inOrder := func() *logical.Window {
		return &logical.Window{PartitionBy: others, OrderBy: []expr.SortKey{{Expr: start.Column}}}
	}
	reach := latest(end.Column, inOrder(), expr.Frame{End: expr.Bound{Kind: expr.Offset, Rows: -1}})
	continues := k.call(w.call, function.LessOrEqual, start.Column, reach)
	first := latest(k.choose(w.call, []expr.Expr{continues}, []expr.Expr{null(types.Null), start.Column}), inOrder(), runningRange)
	last := latest(end.Column, &logical.Window{PartitionBy: append(slices.Clip(others), first)}, expr.Frame{})
	return extend(rows, expr.Named{Column: w.column, Expr: k.windowOf(first, last)})
}

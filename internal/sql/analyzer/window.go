package analyzer

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// windowFunctions are those that exist only with OVER.
var windowFunctions = map[string]expr.WindowKind{
	"row_number": expr.RowNumber, "rank": expr.Rank, "dense_rank": expr.DenseRank, "percent_rank": expr.PercentRank,
	"cume_dist": expr.CumeDist, "ntile": expr.Ntile, "lag": expr.Lag, "lead": expr.Lead, "nth_value": expr.NthValue,
}

var (
	runningRows  = expr.Frame{End: expr.Bound{Kind: expr.CurrentRow}}
	runningRange = expr.Frame{Range: true, End: expr.Bound{Kind: expr.CurrentRow}}
)

// windowCall is a call with the partitioning and order that it needs.
type windowCall struct {
	expr.Window
	partitionBy []expr.Expr
	orderBy     []expr.SortKey
	at          placed
}

func (w *windowCall) inputs() []expr.Expr {
	return slices.Concat(w.Args, w.partitionBy, mapSlice(w.orderBy, func(key expr.SortKey) expr.Expr { return key.Expr }))
}

// rewrite changes the expressions that read the input. Literals stay, since functions need them.
func (w *windowCall) rewrite(change func(expr.Expr) expr.Expr) {
	unlessLiteral := func(e expr.Expr) expr.Expr {
		if _, literal := e.(*expr.Literal); literal {
			return e
		}
		return change(e)
	}
	w.Args, w.partitionBy = mapSlice(w.Args, unlessLiteral), mapSlice(w.partitionBy, change)
	for i := range w.orderBy {
		w.orderBy[i].Expr = change(w.orderBy[i].Expr)
	}
	w.Frame.Start.Value, w.Frame.End.Value = change(w.Frame.Start.Value), change(w.Frame.End.Value)
}

func (b *binder) windowCall(call *ast.Call, name string) expr.Expr {
	if b.clause == whereClause || b.clause == havingClause {
		fail(call, sqlerr.WindowInCondition, "%s cannot use a window function; QUALIFY can.", b.clause)
	}
	if b.inFilter {
		fail(call, sqlerr.FilterHasWindow, "The FILTER of an aggregate function cannot use a window function.")
	}
	if b.inAggregate {
		fail(call, sqlerr.WindowInAggregate, "An aggregate function cannot use a window function; compute that in a subquery.")
	}
	if b.block == nil || b.clause != selectClause && b.clause != qualifyClause {
		b.failMisplaced(call)
	}
	inner := *b
	inner.inWindow = true
	spec := b.namedWindow(call.Over)
	w := &windowCall{partitionBy: inner.bindAll(spec.PartitionBy), at: call}
	for _, key := range w.partitionBy {
		if !key.Type().Orderable() {
			fail(spec, sqlerr.PartitionNotOrderable, "A window cannot be partitioned by a value of type %s.", key.Type().SQL())
		}
	}
	for _, key := range spec.OrderBy {
		w.orderBy = append(w.orderBy, sortKey(key, inner.bind(key.Value)))
	}
	if w.orderBy != nil {
		w.Frame = runningRange
	}
	if spec.Frame != nil {
		w.Frame = inner.frame(spec, w.orderBy)
	}
	if kind, ok := windowFunctions[name]; ok {
		w.Kind = kind
		inner.orderedFunction(call, spec, w)
	} else {
		inner.aggregateOverFrame(call, name, w)
	}
	b.rejectVariables(call, w.inputs())
	w.Column.Name = b.spellCall(call, b.asResolved(spec, w.orderBy))
	b.spelled[call] = w.Column.Name
	b.block.windowCalls = append(b.block.windowCalls, w)
	b.block.roles[w.Column.ID] = windowRole
	return w.Column
}

func (b *binder) namedWindow(spec *ast.Window) *ast.Window {
	for range len(b.windows) + 1 {
		if spec.Name == "" {
			return spec
		}
		i := slices.IndexFunc(b.windows, func(w ast.NamedWindow) bool { return w.Name == spec.Name })
		if i < 0 {
			break
		}
		spec = b.windows[i].Window
	}
	fail(spec, sqlerr.UnresolvedWindow, "No WINDOW clause defines %s.", quoteName(spec.Name))
	return nil
}

func (b *binder) aggregateOverFrame(call *ast.Call, name string, w *windowCall) {
	switch {
	case !isAggregate(name) && function.Lookup(name) == nil:
		failUnknownFunction(call)
	case !isAggregate(name):
		fail(call, sqlerr.NotAWindowFunction, "%s is neither a window function nor an aggregate, so it takes no OVER.", name)
	case call.Distinct:
		fail(call, sqlerr.DistinctWindow, "A window function does not take DISTINCT.")
	case call.Filter != nil:
		fail(call, sqlerr.FilterOverWindow, "A window function does not take FILTER. Use if(condition, value, NULL) as its argument.")
	case (name == "median" || call.WithinGroup != nil && name != "mode") && (w.orderBy != nil || w.Frame.Start.Kind != expr.Unbounded || w.Frame.End.Kind != expr.Unbounded):
		fail(call, sqlerr.WindowNotWhole, "%s works on whole partitions, so its window takes no ORDER BY or frame.", name)
	}
	bound := b.bindAggregate(call, name)
	w.Column, w.Function, w.Args = bound.Column, bound.Function, bound.Args
}

// orderedFunction binds one of the windowFunctions.
func (b *binder) orderedFunction(call *ast.Call, spec *ast.Window, w *windowCall) {
	readsValues := w.Kind >= expr.Lag
	rejectModifiers(call, call.Distinct, call.Filter != nil, call.Nulls == ast.IgnoreNulls && !readsValues)
	w.IgnoreNulls = call.Nulls == ast.IgnoreNulls
	result, frame := types.Int, runningRows
	switch w.Kind {
	case expr.Lag, expr.Lead:
		args := b.arguments(call, 1, 4)
		w.Args = append(args, []expr.Expr{intLiteral(1), null(types.Null), expr.False}[len(args)-1:]...)
		w.IgnoreNulls = w.IgnoreNulls || b.flag(call, w.Args[3])
		result = args[0].Type()
		w.Args = []expr.Expr{args[0], intLiteral(b.intConstant(call, w.Args[1])), fold(b.defaultValue(call, w.Args[2], result))}
	case expr.NthValue:
		args := b.arguments(call, 2, 3)
		w.IgnoreNulls = w.IgnoreNulls || len(args) == 3 && b.flag(call, args[2])
		w.Args, result, frame = []expr.Expr{args[0], b.positiveConstant(call, args[1])}, args[0].Type(), w.Frame
	case expr.Ntile:
		buckets := append(b.arguments(call, 0, 1), intLiteral(1))[0]
		if foldable(buckets) && buckets.Type().Kind != types.IntKind {
			fail(call, sqlerr.UnexpectedInputType, "ntile takes an INT, not %s.", buckets.Type().SQL())
		}
		w.Args = []expr.Expr{b.positiveConstant(call, buckets)}
	case expr.CumeDist:
		b.arguments(call, 0, 0)
		result, frame = types.Double, runningRange
	case expr.PercentRank:
		b.arguments(call, 0, anyNumber)
		result = types.Double
	case expr.RowNumber:
		b.arguments(call, 0, 0)
	default: // Spark ignores the arguments of the ranks
		b.arguments(call, 0, anyNumber)
	}
	if w.orderBy == nil {
		fail(call, sqlerr.WindowNotOrdered, "%s needs a window with ORDER BY.", call.Name)
	}
	if spec.Frame != nil && (w.Kind == expr.Lag || w.Kind == expr.Lead) {
		fail(call, sqlerr.FrameOnShift, "%s does not take a frame.", call.Name)
	}
	if spec.Frame != nil && w.Frame != frame {
		fail(call, sqlerr.FrameNotRequired, "%s does not take this frame.", call.Name)
	}
	w.Frame, w.Column = frame, expr.NewColumn(call.Name, result, readsValues)
}

func (b *binder) defaultValue(call *ast.Call, value expr.Expr, to types.Type) expr.Expr {
	if _, ok := function.ImplicitCast(b.settings, value.Type(), function.Parameter{to}); !ok {
		fail(call, sqlerr.UnexpectedInputType, "The default of %s is of type %s, and its values of type %s.", call.Name, value.Type().SQL(), to.SQL())
	}
	return b.cast(call, value, to)
}

func (b *binder) flag(call *ast.Call, e expr.Expr) bool {
	if e.Type().Kind != types.BooleanKind || !foldable(e) {
		fail(call, sqlerr.UnexpectedInputType, "The last argument of %s must be a BOOLEAN constant.", call.Name)
	}
	return evaluate(call, e) == true
}

func (b *binder) intConstant(call *ast.Call, e expr.Expr) int {
	if !foldable(e) {
		fail(call, sqlerr.NonFoldableInput, "%s takes a constant number of rows.", call.Name)
	}
	if e.Type().Numeric() || e.Type().Kind == types.StringKind {
		if n, ok := evaluate(call, b.cast(call, e, types.Int)).(int32); ok {
			return int(n)
		}
	}
	fail(call, sqlerr.UnexpectedInputType, "%s takes a number of rows that is not NULL.", call.Name)
	return 0
}

func (b *binder) positiveConstant(call *ast.Call, e expr.Expr) expr.Expr {
	n := b.intConstant(call, e)
	if n < 1 {
		fail(call, sqlerr.ValueOutOfRange, "%s takes a positive number, not %d.", call.Name, n)
	}
	return intLiteral(n)
}

func (b *binder) frame(spec *ast.Window, keys []expr.SortKey) expr.Frame {
	f := spec.Frame
	if f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding {
		fail(spec, sqlerr.InvalidFrameBound, "A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.")
	}
	if f.Range && keys == nil && (f.Start.Kind != ast.UnboundedPreceding || f.End.Kind != ast.UnboundedFollowing) {
		fail(spec, sqlerr.RangeFrameNotOrdered, "A RANGE frame needs ORDER BY.")
	}
	start, startOffset := b.bound(f.Start, f.Range, keys)
	end, endOffset := b.bound(f.End, f.Range, keys)
	if startOffset != nil && endOffset != nil && startOffset.Type().Equal(endOffset.Type()) &&
		vector.CompareValues(evaluate(spec, startOffset), evaluate(spec, endOffset)) > 0 {
		fail(spec, sqlerr.FrameBoundsReversed, "The frame ends before it starts.")
	}
	return expr.Frame{Range: f.Range, Start: start, End: end}
}

// bound returns one end of a frame and its offset, which is negative for PRECEDING, if it has one.
func (b *binder) bound(bound ast.Bound, isRange bool, keys []expr.SortKey) (expr.Bound, expr.Expr) {
	switch bound.Kind {
	case ast.UnboundedPreceding, ast.UnboundedFollowing:
		return expr.Bound{Kind: expr.Unbounded}, nil
	case ast.CurrentRow:
		return expr.Bound{Kind: expr.CurrentRow}, nil
	}
	at := bound.Offset
	if _, named := at.(*ast.Name); named {
		fail(at, sqlerr.FrameBoundNotLiteral, "The offset of a frame must be a constant.")
	}
	offset := b.bind(at)
	if !foldable(offset) {
		fail(at, sqlerr.FrameBoundNotLiteral, "The offset of a frame must be a constant.")
	}
	if !isRange && evaluate(at, offset) == nil {
		fail(at, sqlerr.FrameBoundType, "The offset of a ROWS frame cannot be NULL.")
	}
	if isRange {
		offset = b.rangeOffset(at, offset, keys)
	} else if offset.Type().Kind != types.IntKind {
		fail(at, sqlerr.FrameBoundType, "The offset of a ROWS frame must be an INT, not %s.", offset.Type().SQL())
	}
	signed := offset
	if bound.Kind == ast.Preceding {
		signed = b.call(at, function.Negative, offset)
	}
	if !isRange {
		return expr.Bound{Kind: expr.Offset, Rows: int64(evaluate(at, signed).(int32))}, signed
	}
	operator := function.Add
	if (bound.Kind == ast.Preceding) != keys[0].Descending {
		operator = function.Subtract
	}
	key := keys[0].Expr
	return expr.Bound{Kind: expr.Offset, Value: b.cast(at, b.call(at, operator, key, fold(offset)), key.Type())}, signed
}

// castsOffset reports whether the offset of a RANGE frame takes the type of the sort key.
func castsOffset(key, offset types.Type) bool {
	isInterval := func(t types.Type) bool { return t.Kind == types.YearMonthKind || t.Kind == types.DayTimeKind }
	plain := offset.Numeric() || offset.Kind == types.StringKind || offset.Kind == types.NullKind
	return key.Numeric() && (plain || isInterval(offset) && !key.Floating()) || isInterval(key) && (key.Kind == offset.Kind || plain && !offset.Floating())
}

// asResolved returns a window as Spark shows it, with a RANGE offset that was cast as a negative one.
func (b *binder) asResolved(spec *ast.Window, keys []expr.SortKey) *ast.Window {
	if spec.Frame == nil || !spec.Frame.Range {
		return spec
	}
	shown, frame := *spec, *spec.Frame
	for _, bound := range []*ast.Bound{&frame.Start, &frame.End} {
		if bound.Kind != ast.Preceding {
			continue
		}
		if key, offset := keys[0].Expr.Type(), b.bind(bound.Offset).Type(); castsOffset(key, offset) && !key.Equal(offset) {
			*bound = ast.Bound{Kind: ast.Following, Offset: &ast.Call{Name: "unary -", Args: []ast.Expr{bound.Offset}}}
		}
	}
	shown.Frame = &frame
	return &shown
}

// rangeOffset checks that an offset can be added to the sort key.
func (b *binder) rangeOffset(at placed, offset expr.Expr, keys []expr.SortKey) expr.Expr {
	if len(keys) > 1 {
		fail(at, sqlerr.RangeFrameManyKeys, "A RANGE frame with an offset needs exactly one sort key.")
	}
	key, t := keys[0].Expr.Type(), offset.Type()
	interval := t.Kind == types.YearMonthKind || t.Kind == types.DayTimeKind
	switch {
	case castsOffset(key, t):
		return b.cast(at, offset, key)
	case key.Kind == types.DateKind && (t.Kind == types.IntKind || interval && t.To <= types.Day):
	case (key.Kind == types.TimestampKind || key.Kind == types.TimestampNTZKind) && (interval || t.Kind == types.CalendarKind):
	case key.Kind == types.StringKind || key.Kind == types.BooleanKind || !t.Numeric() && !interval && t.Kind != types.CalendarKind:
		fail(at, sqlerr.FrameBoundType, "The offset of a RANGE frame must be a number or an interval, which a key of type %s can move by.", key.SQL())
	default:
		fail(at, sqlerr.RangeFrameType, "A RANGE frame cannot add an offset of type %s to a key of type %s.", t.SQL(), key.SQL())
	}
	return offset
}

// buildWindows makes one node for the calls of each partitioning and order.
func (k *block) buildWindows(plan logical.Plan) logical.Plan {
	var nodes []*logical.Window
	nodesUpTo := map[expr.ColumnID]int{}
	for _, call := range k.windowCalls {
		// A call that reads another must come in a later node.
		first := 0
		for _, column := range expr.Columns(call.inputs()...) {
			first = max(first, nodesUpTo[column.ID])
		}
		i := first + slices.IndexFunc(nodes[first:], func(node *logical.Window) bool {
			return slices.EqualFunc(node.PartitionBy, call.partitionBy, expr.Equal) &&
				slices.EqualFunc(node.OrderBy, call.orderBy, func(x, y expr.SortKey) bool {
					return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && expr.Equal(x.Expr, y.Expr)
				})
		})
		if i < first {
			i, nodes = len(nodes), append(nodes, &logical.Window{Input: plan, PartitionBy: call.partitionBy, OrderBy: call.orderBy})
			plan = nodes[i]
		}
		nodes[i].Calls, nodesUpTo[call.Column.ID] = append(nodes[i].Calls, call.Window), i+1
	}
	return plan
}

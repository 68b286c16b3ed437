package sort

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Threshold is the worst value of a top-N's first key that can still reach the
// result. Rows that equal it pass, since later keys may favour them. It is safe
// for concurrent use.
type Threshold struct {
	key    expr.SortKey
	usable bool
	fixed  bool                         // it never tightens
	worst  atomic.Pointer[vector.Value] // nil while everything passes

	mutex sync.Mutex
	best  []vector.Value // the first keys of the best rows that workers have offered, in order
}

// NewThreshold returns a threshold that passes everything until TopN tightens it.
func NewThreshold(node *physical.TopN) *Threshold {
	if len(node.Keys) == 0 {
		return &Threshold{}
	}
	key := node.Keys[0]
	_, constant := key.Expr.(*expr.Literal)
	return &Threshold{key: key, usable: !constant && !key.Expr.Type().Nested()}
}

// Beyond returns a threshold that passes the values of e from one upwards, or else downwards.
func Beyond(e expr.Expr, value vector.Value, upwards bool) *Threshold {
	t := &Threshold{key: expr.SortKey{Expr: e, Descending: upwards}, usable: true, fixed: true}
	t.tighten(value)
	return t
}

// For returns the threshold as a filter on a scan's column, which must hold the
// values of the first key.
func (t *Threshold) For(column *expr.Column) source.RuntimeFilter {
	if t.usable && !column.Type().Equal(t.key.Expr.Type()) {
		t = &Threshold{}
	}
	if t.usable && !t.fixed {
		return tighteningFilter{thresholdFilter{t, column}}
	}
	return thresholdFilter{t, column}
}

func (t *Threshold) tighten(value vector.Value) {
	if value == nil && !t.key.NullsFirst {
		return
	}
	for {
		old := t.worst.Load()
		if old != nil && t.compare(value, *old) >= 0 || t.worst.CompareAndSwap(old, &value) {
			return
		}
	}
}

// offer takes the first keys of rows that it has not had before. The wanted-th
// best of all workers' is a tighter threshold than any one of them can find.
func (t *Threshold) offer(values []vector.Value, wanted int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.best = append(t.best, slices.DeleteFunc(values, func(value vector.Value) bool { return value == nil && !t.key.NullsFirst })...)
	if len(t.best) >= wanted {
		slices.SortFunc(t.best, t.compare)
		t.best = t.best[:wanted]
		t.tighten(t.best[wanted-1])
	}
}

// compare is for values that can be a threshold, so a NULL comes first.
func (t *Threshold) compare(a, b vector.Value) int {
	if t.key.Descending && a != nil && b != nil {
		a, b = b, a
	}
	return vector.CompareValues(a, b)
}

func (t *Threshold) selectRows(values *vector.Vector, selected []uint32) int {
	worst, nulls := t.worst.Load(), values.Nulls()
	switch {
	case worst == nil:
		return selectWhere(values.Len(), selected, func(int) bool { return true })
	case *worst == nil:
		return selectWhere(len(nulls), selected, func(row int) bool { return nulls[row] })
	}
	descending, nullsPass := t.key.Descending, t.key.NullsFirst
	switch limit := (*worst).(type) {
	case bool:
		return selectNumbers(values, int8(vector.Bit(limit)), descending, nullsPass, selected)
	case int8:
		return selectNumbers(values, limit, descending, nullsPass, selected)
	case int16:
		return selectNumbers(values, limit, descending, nullsPass, selected)
	case int32:
		return selectNumbers(values, limit, descending, nullsPass, selected)
	case int64:
		return selectNumbers(values, limit, descending, nullsPass, selected)
	case float32:
		return selectFloats(values, limit, descending, nullsPass, selected)
	case float64:
		return selectFloats(values, limit, descending, nullsPass, selected)
	case decimal.Int128:
		if values.Layout == types.Int64Layout {
			return selectNumbers(values, int64(limit.Lo), descending, nullsPass, selected)
		}
		all := values.Values[decimal.Int128]()
		return t.selectByOrder(values, selected, func(row int) int { return all[row].Compare(limit) })
	default:
		all, text := values.Values[vector.View](), limit.(string)
		return t.selectByOrder(values, selected, func(row int) int { return strings.Compare(all[row].Text(), text) })
	}
}

func (t *Threshold) selectByOrder(values *vector.Vector, selected []uint32, compare func(row int) int) int {
	nulls, sign := values.Nulls(), 1-2*vector.Bit(t.key.Descending)
	return selectWhere(values.Len(), selected, func(row int) bool {
		if nulls != nil && nulls[row] {
			return t.key.NullsFirst
		}
		return sign*compare(row) <= 0
	})
}

func selectWhere(rows int, selected []uint32, passes func(row int) bool) (count int) {
	for row := range rows {
		selected[count] = uint32(row)
		count += vector.Bit(passes(row))
	}
	return count
}

func selectFloats[T float32 | float64](values *vector.Vector, limit T, descending, nullsPass bool, selected []uint32) int {
	if math.IsNaN(float64(limit)) && descending {
		limit = T(math.Inf(1)) // no comparison tells NaN from the rest; this one lets in infinity too
	}
	return selectNumbers(values, limit, descending, nullsPass, selected)
}

// selectNumbers never drops a NaN, since no comparison with one holds. It
// branches on each value because almost none passes.
func selectNumbers[T int8 | int16 | int32 | int64 | float32 | float64](values *vector.Vector, limit T, descending, nullsPass bool, selected []uint32) (count int) {
	all, nulls := values.Values[T](), values.Nulls()
	if nullsPass && nulls != nil {
		return selectWhere(len(all), selected, func(row int) bool {
			return nulls[row] || !(descending && all[row] < limit || !descending && all[row] > limit)
		})
	}
	for row, value := range all {
		if descending && value < limit || !descending && value > limit || nulls != nil && nulls[row] {
			continue
		}
		selected[count] = uint32(row)
		count++
	}
	return count
}

type thresholdFilter struct {
	*Threshold
	column *expr.Column
}

func (f thresholdFilter) Column() *expr.Column { return f.column }

func (f thresholdFilter) PassesNull() bool { return f.key.NullsFirst || f.worst.Load() == nil }

func (f thresholdFilter) Select(values *vector.Vector, selected []uint32) int {
	return f.selectRows(values, selected)
}

func (f thresholdFilter) Bounds() (low, high vector.Value) {
	worst := f.worst.Load()
	switch {
	case worst == nil || isNaN(*worst):
		return nil, nil
	case f.key.Descending:
		return *worst, nil
	default:
		return nil, *worst
	}
}

// tighteningFilter is a source.Threshold.
type tighteningFilter struct{ thresholdFilter }

func (f tighteningFilter) Descending() bool { return f.key.Descending }

func isNaN(value vector.Value) bool {
	switch x := value.(type) {
	case float32:
		return math.IsNaN(float64(x))
	case float64:
		return math.IsNaN(x)
	default:
		return false
	}
}

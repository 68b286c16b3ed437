package exec

import (
	"math"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// RuntimeFilters returns those of a scan's filters that have been learnt.
func RuntimeFilters(node *physical.Scan, known Filters, account *memory.Account, settings *conf.Settings) (filters []source.RuntimeFilter) {
	for _, use := range node.RuntimeFilters {
		if filter := runtimeFilter(use, known[use.ID], account, settings.TimeZone); filter != nil {
			filters = append(filters, filter)
		}
	}
	return filters
}

func runtimeFilter(use physical.RuntimeFilterUse, learnt func(*expr.Column) source.RuntimeFilter, account *memory.Account, zone *time.Location) source.RuntimeFilter {
	if learnt == nil {
		return nil
	}
	if _, converts := use.Key.(*expr.Call); !converts {
		return learnt(use.Column)
	}
	inner := learnt(expr.NewColumn(use.Column.Name, use.Key.Type(), true))
	if inner == nil {
		return nil
	}
	return &convertedFilter{use: use, inner: inner, account: account, zone: zone}
}

// convertedFilter tests a column by what a cast or the like makes of it.
type convertedFilter struct {
	use     physical.RuntimeFilterUse
	inner   source.RuntimeFilter
	account *memory.Account
	zone    *time.Location

	mutex sync.Mutex
	idle  []*converter
}

type converter struct {
	*eval.Projection
	flat *vector.Vector
}

func (f *convertedFilter) Column() *expr.Column { return f.use.Column }

func (f *convertedFilter) PassesNull() bool { return false }

func (f *convertedFilter) Select(values *vector.Vector, selected []uint32) int {
	c, err := f.take()
	var converted *vector.Batch
	if err == nil {
		defer f.giveBack(c)
		converted, err = c.Eval(&vector.Batch{Columns: []*vector.Vector{values}, Len: values.Len()})
	}
	if err == nil && values.Len() > 0 {
		return f.inner.Select(converted.Columns[0].Flatten(c.flat), selected)
	}
	// The join decides whether the value that failed matters.
	count := 0
	for row := range values.Len() {
		selected[count] = uint32(row)
		count += vector.Bit(!values.IsNull(row))
	}
	return count
}

func (f *convertedFilter) take() (*converter, error) {
	f.mutex.Lock()
	if last := len(f.idle) - 1; last >= 0 {
		defer f.mutex.Unlock()
		c := f.idle[last]
		f.idle = f.idle[:last]
		return c, nil
	}
	f.mutex.Unlock()
	projection, err := eval.NewProjection(f.account, []*expr.Column{f.use.Column}, []expr.Expr{f.use.Key})
	return &converter{projection, vector.New(f.account, f.use.Key.Type())}, err
}

func (f *convertedFilter) giveBack(c *converter) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.idle = append(f.idle, c)
}

// Bounds carry over where an integer is widened, and where a timestamp gives its date.
func (f *convertedFilter) Bounds() (low, high vector.Value) {
	call := f.use.Key.(*expr.Call)
	if _, direct := call.Args[0].(*expr.Column); !direct || len(call.Args) > 1 || call.Function.Name != function.Cast && call.Function.Name != "to_date" {
		return nil, nil
	}
	from, to := f.use.Column.Type(), call.Type()
	low, high = f.inner.Bounds()
	switch {
	case from.Kind == types.IntKind && to.Kind == types.LongKind:
		return narrow(low), narrow(high)
	case from.Kind == types.TimestampKind && to.Kind == types.DateKind:
		return midnight(low, 0, f.zone, false), midnight(high, 1, f.zone, true)
	case from.Kind == types.TimestampNTZKind && to.Kind == types.DateKind:
		return midnight(low, 0, time.UTC, false), midnight(high, 1, time.UTC, true)
	}
	return nil, nil
}

func narrow(bound vector.Value) vector.Value {
	if n, ok := bound.(int64); ok {
		return int32(min(max(n, math.MinInt32), math.MaxInt32))
	}
	return nil
}

// midnight returns the earliest instant at which the day so many after a date
// can begin, or the latest before it, should the clocks change around then.
func midnight(date vector.Value, after int64, zone *time.Location, latest bool) vector.Value {
	const day, mostDays = 24 * 60 * 60, 3_000_000
	days, ok := date.(int32)
	if !ok || days < -mostDays || days > mostDays {
		return nil
	}
	local := (int64(days) + after) * day
	_, before := time.Unix(local-day, 0).In(zone).Zone()
	_, later := time.Unix(local+day, 0).In(zone).Zone()
	if latest {
		return (local-int64(min(before, later)))*1e6 - 1
	}
	return (local - int64(max(before, later))) * 1e6
}

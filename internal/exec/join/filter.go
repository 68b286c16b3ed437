package join

import (
	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// keySet is what is known of the values of one key on the build side.
type keySet struct {
	of     types.Type
	bounds keys.Range
	exact  *bitmap
	rough  *bloom
}

// publish makes known the filters that the table's rows give.
func (t *Table) publish(publish Publish) {
	for i, key := range t.node.Keys {
		publish(key.Filter, func(column *expr.Column) source.RuntimeFilter { return t.filter(i, column) })
	}
	if r := t.ranges; r != nil && r.lows != nil {
		publish(t.node.Upper.Filter, sort.Beyond(t.node.Upper.Probing, past(t.node.Upper, extreme(r.lows, -1), 1), true).For)
	}
	if r := t.ranges; r != nil && r.highs != nil {
		publish(t.node.Lower.Filter, sort.Beyond(t.node.Lower.Probing, past(t.node.Lower, extreme(r.highs, 1), -1), false).For)
	}
}

// past steps over a value that a strict limit excludes, where the next is known.
// An overflow only lets more through.
func past(limit *physical.JoinLimit, value vector.Value, step int32) vector.Value {
	if n, ok := value.(int32); ok && limit.Strict {
		return n + step
	}
	if n, ok := value.(int64); ok && limit.Strict {
		return n + int64(step)
	}
	return value
}

// filter returns a filter for a scan's column by the values of one key, or nil if there is none.
func (t *Table) filter(key int, column *expr.Column) source.RuntimeFilter {
	set := t.sets[key]
	if set.exact == nil && set.rough == nil || !set.of.Equal(column.Type()) {
		return nil
	}
	return &runtimeFilter{set, column}
}

type runtimeFilter struct {
	*keySet
	column *expr.Column
}

func (f *runtimeFilter) Column() *expr.Column { return f.column }

func (f *runtimeFilter) PassesNull() bool { return false }

func (f *runtimeFilter) Bounds() (low, high vector.Value) {
	if f.bounds.Size() == 0 {
		return nil, nil
	}
	return f.value(f.bounds.Low), f.value(f.bounds.High)
}

func (s *keySet) value(x int64) vector.Value {
	switch layout := s.of.Layout(); {
	case s.of.Kind == types.DecimalKind:
		return decimal.From64(x)
	case layout == types.BoolLayout:
		return x != 0
	case layout == types.Int8Layout:
		return int8(x)
	case layout == types.Int16Layout:
		return int16(x)
	case layout == types.Int32Layout:
		return int32(x)
	default:
		return x
	}
}

func (s *keySet) Select(values *vector.Vector, selected []uint32) int {
	if values.Len() == 0 {
		return 0
	}
	if s.exact != nil {
		return len(dropNulls(selected[:s.exact.selectRows(values, selected)], values.Nulls()))
	}
	return len(dropNulls(selected[:s.rough.selectRows(values, selected)], values.Nulls()))
}

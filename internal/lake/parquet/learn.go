package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

// INT96 timestamps, which Spark writes by default, have no statistics. The first
// scan that filters on one reads that column alone, and leaves its bounds with
// the cached footer, which lasts until the file changes.

// firstModernMicro is 1900, from when on no choice of calendar changes a timestamp.
const firstModernMicro = -2208988800 * 1e6

type learntKey struct {
	group *footer.RowGroup
	leaf  int
}

func needsLearning(binding *chunk.Binding) bool {
	return binding != nil && binding.Conversion != nil && binding.Conversion.Leaf().Physical == format.Int96
}

func (m *metadata) learnt(binding *chunk.Binding, group *footer.RowGroup) (eval.Bounds, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	bounds, ok := m.bounds[learntKey{group, binding.Conversion.Leaf().Index}]
	return bounds, ok
}

// unlearnt returns the place of a filtered column whose bounds in the split's row group are yet to be learnt, or -1.
func (r *reader) unlearnt() int {
	for _, f := range r.active {
		for _, c := range f.columns {
			if binding := r.split.file.bindings[c]; needsLearning(binding) && r.scan.Columns[c].Type().Layout() == types.Int64Layout {
				if _, known := r.split.file.meta.learnt(binding, r.split.group); !known {
					return c
				}
			}
		}
	}
	return -1
}

// learn reads all of one column of the row group, from the open file.
func (r *reader) learn(c int) error {
	s, binding, group := r.slots[c], r.split.file.bindings[c], r.split.group
	s.column.Start(binding, group)
	low, high, nulls := int64(math.MaxInt64), int64(math.MinInt64), 0
	for first := 0; first < int(group.Rows); first += r.batchRows {
		var err error
		if s.values, err = s.column.Read(chunk.Rows{First: first, Len: min(r.batchRows, int(group.Rows)-first)}); err != nil {
			return r.split.file.Failed(err)
		}
		flat := s.flatten()
		for i, instant := range flat.Values[int64]() {
			if flat.Nulls() != nil && flat.Nulls()[i] {
				nulls++
			} else {
				low, high = min(low, instant), max(high, instant)
			}
		}
	}
	bounds := eval.Bounds{NoNulls: nulls == 0, AllNull: nulls == int(group.Rows)}
	if !bounds.AllNull && low >= firstModernMicro {
		bounds.Min, bounds.Max = low, high
	}
	meta := r.split.file.meta
	meta.mutex.Lock()
	defer meta.mutex.Unlock()
	if meta.bounds == nil {
		meta.bounds = map[learntKey]eval.Bounds{}
	}
	meta.bounds[learntKey{group, binding.Conversion.Leaf().Index}] = bounds
	return nil
}

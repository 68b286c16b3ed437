package join

import (
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

const (
	// A learner has room for this many times the expected rows, and at least for leastLearntRows.
	learntSlack     = 16
	leastLearntRows = 1 << 18
)

// learner builds runtime filters from the keys of a side while it is shuffled,
// so that the other side's scan can drop rows before they are shuffled too.
type learner struct {
	sets     []*keySet
	capacity int
	mutex    sync.Mutex // of the sets' bounds
}

func (d *driver) newLearner(build side, expectedRows float64) *learner {
	wanted := int(min(learntSlack*expectedRows, mostBloomRows))
	l := &learner{capacity: max(min(wanted, int(d.op.Memory.Arbiter().Share()/128)), leastLearntRows)}
	for i, key := range d.node.Keys {
		set := &keySet{of: build.keys[i].Type(), bounds: keys.NoRange}
		if key.Filter != 0 && !key.NullSafe && suitsBloom(set.of) {
			set.rough = newBloom(d.op.Memory, l.capacity)
		}
		l.sets = append(l.sets, set)
	}
	return l
}

// forWorker returns what one worker calls with each batch of keys. A nil learner learns nothing.
func (l *learner) forWorker(account *memory.Account, keyTypes []types.Type) func(*vector.Batch) {
	if l == nil {
		return func(*vector.Batch) {}
	}
	flat, wide := vector.NewBatch(account, keyTypes), []int64(nil)
	return func(keyColumns *vector.Batch) {
		for i, set := range l.sets {
			if set.rough == nil {
				continue
			}
			column := keyColumns.Columns[i].Flatten(flat.Columns[i])
			if set.rough.add(column); keys.IsInteger(set.of) {
				bounds := keys.RangeOf(keys.Widen(account, &wide, column), column.Nulls())
				l.mutex.Lock()
				set.bounds = set.bounds.Union(bounds)
				l.mutex.Unlock()
			}
		}
	}
}

// publishLearnt leaves out filters that are too full to drop much.
func (d *driver) publishLearnt(built *shuffled) {
	rows, _ := measure(built.partitions...)
	if rows > 2*built.learner.capacity {
		return
	}
	for _, set := range built.learner.sets {
		if set.rough != nil {
			set.rough.shrink(rows)
		}
	}
	(&Table{sides: sides{node: d.node}, sets: built.learner.sets}).publish(d.publish)
}

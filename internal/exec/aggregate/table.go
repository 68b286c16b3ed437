package aggregate

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

const (
	// An index grows without question while it and its rows stay in cache.
	cachedGroups = 64 << 10
	// Up to here, an index out of cache still beats writing a row twice.
	moderateGroups = 1 << 20
)

// table is one worker's groups in the partial phase. It may give a key several
// rows, since the final phase merges them anyway, and that frees it to take the
// cheapest of three ways:
//
//   - While the groups fit in cache, it indexes them all.
//   - Past that it starts over with an empty index each time or, if that finds
//     few repeats, keeps no index and appends a row per input row.
//   - When a sketch shows that keys do repeat, only further apart, it goes back
//     to an index that holds them all, which bounds memory by the groups.
type table struct {
	store    store
	index    index
	encoder  *keys.Encoder
	shortcut shortcut
	sketch   sketch
	groups   []memory.Address

	// affords reports whether the operator can take some bytes more.
	affords func(bytes int) bool

	limit     int  // the most rows to index
	sought    int  // look-ups since the index was emptied
	appending bool // without an index
	repeats   bool // some key may have several rows
	appended  int
	reviewAt  int // the number of rows at which to consult the sketch
}

func newTable(account *memory.Account, format *keys.Format, stateSize int, affords func(int) bool) *table {
	t := &table{
		store:    newStore(account, format, stateSize),
		index:    index{account: account, format: format},
		encoder:  format.NewEncoder(account),
		shortcut: shortcut{account: account},
		limit:    cachedGroups,
		affords:  affords,
	}
	t.index.reset(0)
	return t
}

// groupsOf returns the row of each key's group. They last until the next call.
func (t *table) groupsOf(columns *vector.Batch) []memory.Address {
	if groups := t.shortcut.groupsOf(columns, t.byHash); groups != nil {
		if t.store.rows > cachedGroups {
			t.index.touch(groups)
		}
		return groups
	}
	return t.byHash(columns)
}

func (t *table) byHash(columns *vector.Batch) []memory.Address {
	wanted := t.encoder.Encode(columns)
	t.groups = t.index.account.Reuse(t.groups, len(wanted))
	t.adapt(len(wanted))
	if t.repeats {
		for _, key := range wanted {
			t.sketch.add(keys.Hash(key))
		}
	}
	if !t.appending {
		t.sought += len(wanted)
		t.index.resolve(wanted, t.groups, &t.store)
		return t.groups
	}
	for i, key := range wanted {
		t.groups[i] = t.store.place(keys.Hash(key))
	}
	t.index.touch(t.groups)
	for i, key := range wanted {
		t.store.fill(t.groups[i], key)
	}
	t.appended += len(wanted)
	return t.groups
}

// adapt chooses the way for the next keys, and makes room for them.
func (t *table) adapt(next int) {
	if t.repeats && t.store.rows >= t.reviewAt {
		t.reviewAt = t.store.rows + cachedGroups
		distinct, tolerated := t.sketch.estimate(), 4.0
		if distinct <= moderateGroups {
			tolerated = 1.5
		}
		if float64(t.store.rows) > tolerated*float64(distinct) && (t.appending || t.limit < 2*distinct) && t.affords(40*distinct) {
			t.appending, t.limit = false, max(3*distinct, cachedGroups)
			t.index.grow(max(distinct+distinct/4, t.index.count))
		}
	}
	if t.appending || t.index.room() >= next {
		return
	}
	if rows := t.index.count + next; rows <= cachedGroups || t.index.count == 0 || rows <= t.limit && t.affords(32*rows) {
		t.index.grow(rows)
		return
	}
	if !t.repeats {
		for _, slot := range t.index.slots {
			if slot != 0 {
				t.sketch.add(keys.Hash(memory.Address(slot & addressMask)))
			}
		}
	}
	t.appending = 2*t.index.count > t.sought
	t.repeats, t.sought = true, 0
	t.index.reset(max(cachedGroups, next))
	t.limit = cachedGroups
}

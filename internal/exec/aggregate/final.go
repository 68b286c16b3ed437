package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
)

const (
	// morselRows is the least work that is worth a morsel of its own.
	morselRows = 8 << 10
	mergeRows  = 1024
)

// finish returns the stream of the keys and results. A morsel merges the
// workers' rows of some partitions when it is read. Weight is the work that a
// row stands for, in rows.
func (g *grouping) finish(op *pipeline.Operator, weight int) pipeline.Stream {
	if len(g.keyTypes) == 0 {
		return op.Morsels(1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			return func(int) error { return g.newMerger(op, next).emitOnly() }, nil
		})
	}
	var stores []*store
	repeats := false
	for _, p := range g.parts {
		if p != nil && p.table != nil {
			repeats = repeats || p.table.repeats || len(stores) > 0
			p.table.store.seal()
			stores = append(stores, &p.table.store)
			g.account.Free(p.table.index.slots)
			g.account.Free(p.table.shortcut.cells)
		}
	}
	var sizes [partitions]int
	ends, pending := []int{0}, 0
	for partition := range sizes {
		for _, s := range stores {
			sizes[partition] += s.rowsIn(partition)
		}
		if pending += sizes[partition] * weight; pending >= morselRows || partition == partitions-1 && pending > 0 {
			ends, pending = append(ends, partition+1), 0
		}
	}
	return op.Morsels(len(ends)-1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		m := g.newMerger(op, next)
		return func(morsel int) error {
			m.groups = m.groups[:0]
			for partition := ends[morsel]; partition < ends[morsel+1]; partition++ {
				if err := m.collect(stores, partition, sizes[partition], repeats); err != nil {
					return err
				}
			}
			return m.emit(max(op.Settings.BatchRows/max(weight/64, 1), 1))
		}, nil
	})
}

// merger is one worker's state in the final phase.
type merger struct {
	*grouping
	next         pipeline.Push
	accumulators []function.Accumulator
	index        index
	decoder      *keys.Decoder
	out          *vector.Batch
	// groups are the rows that are the first with their key; later ones are merged into them.
	groups, rows, firsts []memory.Address
}

func (g *grouping) newMerger(op *pipeline.Operator, next pipeline.Push) *merger {
	columns := slices.Clone(g.keyTypes)
	for _, f := range g.functions {
		columns = append(columns, f.Result)
	}
	m := &merger{
		grouping: g, next: next, accumulators: g.accumulators(g.account), out: vector.NewBatch(op.Memory, columns),
		index: index{account: g.account, format: g.format},
		rows:  g.account.Make[memory.Address](mergeRows)[:0], firsts: g.account.Make[memory.Address](mergeRows),
	}
	if g.format != nil {
		m.decoder = g.format.NewDecoder(g.account)
	}
	return m
}

// collect adds a partition's groups to m.groups.
func (m *merger) collect(stores []*store, partition, size int, repeats bool) error {
	found := len(m.groups)
	m.groups = m.account.Resize(m.groups, found+size)[:found]
	if repeats {
		m.index.reset(size)
	}
	for _, s := range stores {
		for _, p := range s.pages[partition] {
			for row := p.start; row < p.end; row += s.rowSize {
				if m.rows = append(m.rows, row); len(m.rows) == mergeRows {
					if err := m.merge(repeats); err != nil {
						return err
					}
				}
			}
		}
	}
	return m.merge(repeats)
}

// merge empties m.rows into the groups.
func (m *merger) merge(repeats bool) error {
	rows := m.rows
	m.rows = m.rows[:0]
	if !repeats {
		m.groups = append(m.groups, rows...)
		return nil
	}
	m.index.touch(rows)
	m.index.resolve(rows, m.firsts, nil)
	firsts, groups := m.firsts[:len(rows)], m.groups[:len(m.groups)+len(rows)]
	found, repeated := len(m.groups), 0
	for i, row := range rows {
		first := firsts[i]
		groups[found], firsts[repeated], rows[repeated] = row, first, row
		found += vector.Bit(first == row)
		repeated += vector.Bit(first != row)
	}
	m.groups = groups[:found]
	for call, accumulator := range m.accumulators {
		if err := accumulator.Merge(firsts[:repeated], rows[:repeated], m.format.Size+m.offsets[call]); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) emit(batchRows int) error {
	for groups := range slices.Chunk(m.groups, batchRows) {
		m.decoder.Decode(groups, m.out.Columns[:len(m.keyTypes)])
		if err := m.push(groups, m.format.Size); err != nil {
			return err
		}
	}
	return nil
}

// emitOnly merges and emits the one group of an aggregate without keys.
func (m *merger) emitOnly() error {
	total := []memory.Address{m.emptyStates()}
	for _, p := range m.parts {
		for call := 0; p != nil && call < len(m.accumulators); call++ {
			if err := m.accumulators[call].Merge(total, []memory.Address{p.only}, m.offsets[call]); err != nil {
				return err
			}
		}
	}
	return m.push(total, 0)
}

func (m *merger) push(groups []memory.Address, keySize int) error {
	for call, accumulator := range m.accumulators {
		if err := accumulator.Finish(groups, keySize+m.offsets[call], m.out.Columns[len(m.keyTypes)+call]); err != nil {
			return err
		}
	}
	m.out.Len = len(groups)
	return m.next(m.out)
}

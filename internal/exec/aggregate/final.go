package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
)

const (
	// morselRows is the least work that is worth a morsel of its own.
	morselRows = 8 << 10
	mergeRows  = 1024
)

// finish returns the stream of a sealed grouping's keys with their results, or
// their saved states. A morsel merges the workers' rows of some partitions when
// it is read. Weight is the work that a row stands for, in rows.
func (g *grouping) finish(op *pipeline.Operator, weight int, saved bool) pipeline.Stream {
	open := func(next pipeline.Push) *emitter {
		return g.newEmitter(next, saved, max(op.Settings.BatchRows/max(weight/64, 1), 1))
	}
	switch {
	case len(g.keyTypes) == 0:
		return op.Morsels(1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			return func(int) error { return open(next).emitOnly() }, nil
		})
	case g.spilled():
		return op.Morsels(partitions, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			return newRestorer(open(next)).restore, nil
		})
	}
	var sizes [partitions]int
	ends, pending := []int{0}, 0
	for partition := range sizes {
		for _, p := range g.parts {
			sizes[partition] += p.table.store.rowsIn(partition)
		}
		if pending += sizes[partition] * weight; pending >= morselRows || partition == partitions-1 && pending > 0 {
			ends, pending = append(ends, partition+1), 0
		}
	}
	return op.Morsels(len(ends)-1, func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
		m := &merger{
			emitter: open(next), index: index{account: g.account, format: g.format}, repeats: len(g.parts) > 1 || g.parts[0].table.repeats,
			rows: g.account.Make[memory.Address](mergeRows), firsts: g.account.Make[memory.Address](mergeRows),
		}
		return func(morsel int) error { return m.read(ends[morsel], sizes[ends[morsel]:ends[morsel+1]]) }, nil
	})
}

// emitter turns one worker's finished groups into batches.
type emitter struct {
	*grouping
	next      pipeline.Push
	batchRows int
	states    *states
	decoder   *keys.Decoder
	write     func([]memory.Address, []*vector.Vector) error
	out       *vector.Batch
}

func (g *grouping) newEmitter(next pipeline.Push, saved bool, batchRows int) *emitter {
	e := &emitter{grouping: g, next: next, batchRows: batchRows, states: g.newStates(g.account, 0)}
	if g.format != nil {
		e.decoder, e.states.offset = g.format.NewDecoder(g.account), g.format.Size
	}
	columns := g.results
	if e.write = e.states.finish; saved {
		columns, e.write = g.saved, e.states.save
	}
	e.out = vector.NewBatch(g.account, slices.Concat(g.keyTypes, columns))
	return e
}

func (e *emitter) emit(groups []memory.Address) error {
	if e.decoder != nil {
		e.decoder.Decode(groups, e.out.Columns[:len(e.keyTypes)])
	}
	if err := e.write(groups, e.out.Columns[len(e.keyTypes):]); err != nil {
		return err
	}
	e.out.Len = len(groups)
	return e.next(e.out)
}

// emitOnly merges and emits the one group of an aggregate without keys.
func (e *emitter) emitOnly() error {
	total := e.states.single()
	for _, p := range e.parts {
		if err := e.states.merge(total, p.only); err != nil {
			return err
		}
	}
	return e.emit(total)
}

// merger is one worker's state in the final phase of a grouping that is in memory.
type merger struct {
	*emitter
	index   index
	repeats bool // some key may have several rows
	// groups are the rows that are the first with their key; later ones are merged into them.
	groups, rows, firsts []memory.Address
}

// read merges and emits some partitions, given their sizes.
func (m *merger) read(first int, sizes []int) error {
	m.groups = m.groups[:0]
	for i, size := range sizes {
		if size == 0 {
			continue
		}
		found := len(m.groups)
		m.groups = m.account.Resize(m.groups, found+size)[:found]
		if m.repeats {
			m.index.reset(size)
		}
		for _, p := range m.parts {
			if err := p.table.store.batches(first+i, m.rows, m.merge); err != nil {
				return err
			}
		}
	}
	for groups := range slices.Chunk(m.groups, m.batchRows) {
		if err := m.emit(groups); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) merge(rows []memory.Address) error {
	if !m.repeats {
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
	return m.states.merge(firsts[:repeated], rows[:repeated])
}

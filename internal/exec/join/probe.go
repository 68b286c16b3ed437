package join

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// probe returns the join's rows, given those of the probe side.
func (t *Table) probe(input pipeline.Stream) pipeline.Stream {
	probed := t.op.Extend(input, func(w *pipeline.Worker, next pipeline.Push) (pipeline.Push, error) {
		p, err := t.newProber(next)
		if err == nil && p.terms != nil {
			p.terms.Follow(w.Partition())
		}
		return p.push, err
	})
	if !t.marksBuild() {
		return probed
	}
	return pipeline.Concat(probed, t.op.Morsels(t.markedMorsels(), t.readMarked))
}

func (t *Table) markedMorsels() int { return (t.rows + chunkRows - 1) / chunkRows }

// prober is one worker's state on the probe side.
type prober struct {
	*matcher
	result *assembler
	next   pipeline.Push
	found  []bool // by probe row
	chosen pairs
	// When the table is one of several pieces, earlier says which rows of the
	// batch matched in any so far, and more that others are still to come.
	earlier []bool
	more    bool
}

func (t *Table) newProber(next pipeline.Push) (*prober, error) {
	m, err := t.newMatcher()
	return &prober{matcher: m, result: t.newAssembler(t.node.Columns), next: next}, err
}

func (p *prober) push(in *vector.Batch) error {
	if err := p.find(in); err != nil {
		return err
	}
	switch {
	case !p.onlyLeft:
		return p.pushPairs(in)
	case p.node.BuildLeft:
		return p.markBuild(in)
	default:
		return p.pushLeft(in)
	}
}

// pushPairs is an inner or outer join.
func (p *prober) pushPairs(in *vector.Batch) error {
	if onlyFilters := len(p.payload) == 0 && p.terms == nil && !p.keepsProbe && p.matched == nil; onlyFilters && p.unique() {
		return p.next(p.result.pairs(in, pairs{probe: p.candidates.probe}))
	}
	p.locate()
	if p.keepsProbe {
		return p.pushPadded(in)
	}
	return p.each(in, noBucket, func(matches pairs) error { return p.next(p.result.pairs(in, matches)) })
}

// pushPadded pairs the probe rows that have no partner with the table's row of
// NULLs, keeping the probe side's order.
func (p *prober) pushPadded(in *vector.Batch) error {
	room := in.Len + p.batchRows
	probe, build := p.account.Reuse(p.chosen.probe, room), p.account.Reuse(p.chosen.build, room)
	p.chosen = pairs{probe, build}
	n, unseen := 0, uint32(0) // the first probe row that is in no pair yet
	padUpTo := func(end uint32) {
		for ; unseen < end; unseen++ {
			probe[n], build[n] = unseen, uint32(p.rows)
			n += vector.Bit(p.earlier == nil || !p.more && !p.earlier[unseen])
		}
	}
	flush := func() error {
		for first := 0; first < n; first += p.batchRows {
			end := min(first+p.batchRows, n)
			if err := p.next(p.result.pairs(in, pairs{probe[first:end], build[first:end]})); err != nil {
				return err
			}
		}
		n = 0
		return nil
	}
	err := p.each(in, noBucket, func(matches pairs) error {
		if err := flush(); err != nil {
			return err
		}
		for i, row := range matches.probe {
			if p.node.Type == logical.LeftSingle && (row < unseen || p.earlier != nil && p.earlier[row]) {
				return sqlerr.ScalarSubqueryTooMany.New("A subquery that stands for one value returned more than one row.")
			}
			if padUpTo(row); p.earlier != nil {
				p.earlier[row] = true
			}
			probe[n], build[n], unseen = row, matches.build[i], row+1
			n++
		}
		return nil
	})
	if err != nil {
		return err
	}
	padUpTo(uint32(in.Len))
	return flush()
}

// pushLeft is a semi, anti or existence join that streams its left side.
func (p *prober) pushLeft(in *vector.Batch) error {
	p.found = p.account.Reuse(p.found, in.Len)
	clear(p.found[copy(p.found, p.earlier):])
	if err := p.markProbe(in, p.found); err != nil || p.more {
		copy(p.earlier, p.found)
		return err
	}
	if p.node.NullAware && (p.rows > 0 || p.partial) {
		for row, null := range p.keys.Columns[0].Nulls() {
			p.found[row] = p.found[row] || null
		}
	}
	p.chosen.probe = p.choose(p.account.Reuse(p.chosen.probe, in.Len), 0, p.found)
	return p.next(p.withExists(p.result.pairs(in, pairs{probe: p.chosen.probe}), p.found))
}

// choose lists the rows, numbered from first, that show by whether they found a partner.
func (t *Table) choose(rows []uint32, first int, found []bool) []uint32 {
	wanted, all, n := t.node.Type == logical.LeftSemi, vector.Bit(t.node.Type == logical.Existence), 0
	for i, has := range found {
		rows[n] = uint32(first + i)
		n += vector.Bit(has == wanted) | all
	}
	return rows[:n]
}

func (t *Table) withExists(out *vector.Batch, found []bool) *vector.Batch {
	if t.node.Exists != nil {
		for i, column := range t.node.Columns {
			if column.ID == t.node.Exists.ID {
				out.Columns[i].Borrow(memory.Reinterpret[byte](found))
			}
		}
	}
	return out
}

// readMarked emits the table's rows by their marks, once the probe side has ended.
func (t *Table) readMarked(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
	batchRows, result := t.op.Settings.BatchRows, t.newAssembler(t.node.Columns)
	flags, rows := t.op.Memory.Make[bool](batchRows), t.op.Memory.Make[uint32](batchRows)
	return func(morsel int) error {
		end := min((morsel+1)*chunkRows, t.rows)
		for first := morsel * chunkRows; first < end; first += batchRows {
			found := flags[:min(batchRows, end-first)]
			for i := range found {
				found[i] = t.matched[first+i] != 0
			}
			if err := next(t.withExists(result.pairs(nil, pairs{build: t.choose(rows, first, found)}), found)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

package aggregate

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/metrics"
)

// grouping is a set of groups with their states, which all workers build.
type grouping struct {
	*shape
	op      *pipeline.Operator
	account *memory.Account
	parts   []*part // by worker

	// The first batch decides which keys are interned, and so the format.
	decide sync.Once
	format *keys.Format
	// If that turns out badly, the remaining rows go to a grouping that interns
	// nothing, which in the end takes over this one's groups as well.
	plain     *grouping
	overgrown atomic.Bool
}

func newGrouping(op *pipeline.Operator, s *shape) *grouping {
	fresh := func() *grouping {
		return &grouping{shape: s, op: op, account: op.Memory.Open(op.Memory.Name()), parts: make([]*part, op.Threads)}
	}
	g := fresh()
	g.plain = fresh()
	return g
}

// part is one worker's share of a grouping.
type part struct {
	*grouping
	// held has the table and all that its states refer to.
	held   *memory.Account
	states *states
	table  *table           // with keys
	only   []memory.Address // without

	spiller *spiller
	blocks  *[partitions][]spill.Block
	// These count what was spilled too.
	rows, appended, bytes int
}

func (g *grouping) part(worker int) *part {
	if g.overgrown.Load() {
		return g.plain.part(worker)
	}
	if g.parts[worker] == nil {
		g.parts[worker] = &part{grouping: g}
	}
	return g.parts[worker]
}

// groupsOf returns the row of each key's group, or without keys the only row.
func (p *part) groupsOf(columns *vector.Batch) []memory.Address {
	if p.held == nil {
		p.start(columns)
	}
	if p.table == nil {
		return p.only
	}
	groups := p.table.groupsOf(columns)
	if p.format.Overgrown() {
		p.overgrown.Store(true)
	}
	return groups
}

func (p *part) start(columns *vector.Batch) {
	p.held = p.account.Open(p.account.Name())
	if len(p.keyTypes) == 0 {
		p.states = p.newStates(p.held, 0)
		p.only = p.states.single()
		return
	}
	p.decide.Do(func() {
		var interners []*keys.Interner
		if p.plain != nil {
			interners = keys.Interners(p.account, columns.Columns)
		}
		p.format = keys.NewFormat(p.keyTypes, interners)
	})
	p.states = p.newStates(p.held, p.format.Size)
	p.table = newTable(p.held, p.format, p.stateSize, func(bytes int) bool { return p.op.Memory.Used()+int64(bytes) < p.op.Allowance() })
}

// seal ends the additions to the table.
func (p *part) seal() {
	s := &p.table.store
	s.seal()
	p.rows, p.appended, p.bytes = p.rows+s.rows, p.appended+p.table.appended, p.bytes+s.rows*int(s.rowSize)+s.text
	p.held.Free(p.table.index.slots)
	p.held.Free(p.table.shortcut.cells)
}

// relieve spills all that a worker holds in the groupings, if memory is short.
func relieve(op *pipeline.Operator, worker int, groupings ...*grouping) error {
	var held int64
	holding := func(yield func(*part) bool) {
		for _, g := range groupings {
			for ; g != nil; g = g.plain {
				if p := g.parts[worker]; p != nil && p.table != nil && !yield(p) {
					return
				}
			}
		}
	}
	for p := range holding {
		held += p.held.Used()
	}
	if !op.ShouldSpill(held) {
		return nil
	}
	for p := range holding {
		if err := p.spill(); err != nil {
			return err
		}
	}
	return nil
}

// complete ends the partial phase, and returns the grouping that has all the groups.
func (g *grouping) complete(phases Phases) (*grouping, error) {
	if g.overgrown.Load() {
		if err := g.handOver(); err != nil {
			return nil, err
		}
		g = g.plain
	}
	err := g.seal()
	for _, p := range g.parts {
		if p != nil {
			phases.Partial.Metrics.Add(metrics.BypassedRows, int64(p.appended))
			phases.moved(p.rows+len(p.only), p.bytes)
		}
	}
	return g, err
}

// seal spills the rest if anything was spilled, which leaves the final phase
// one source and all the memory.
func (g *grouping) seal() error {
	g.parts = slices.DeleteFunc(slices.Clone(g.parts), func(p *part) bool { return p == nil })
	spilled := g.spilled()
	return g.op.Parallel(len(g.parts), func(_, i int) error {
		switch p := g.parts[i]; {
		case p.table == nil:
		case spilled:
			return p.spill()
		default:
			p.seal()
		}
		return nil
	})
}

func (g *grouping) spilled() bool {
	return slices.ContainsFunc(g.parts, func(p *part) bool { return p.blocks != nil })
}

func (g *grouping) handOver() error {
	defer g.account.Close()
	if err := g.seal(); err != nil {
		return err
	}
	return g.drain(true, func(worker int, in *vector.Batch) error {
		p, keyCount := g.plain.part(worker), len(g.keyTypes)
		groups := p.groupsOf(&vector.Batch{Columns: in.Columns[:keyCount], Len: in.Len})
		if err := p.states.absorb(groups, in.Columns[keyCount:]); err != nil {
			return err
		}
		return relieve(g.op, worker, g.plain)
	})
}

// drain runs the final phase inside the partial one, where nobody counts its rows.
func (g *grouping) drain(saved bool, push func(worker int, in *vector.Batch) error) error {
	inside := &pipeline.Operator{Query: g.op.Query, Memory: g.account, Metrics: &metrics.Set{}}
	_, err := g.op.Drain(g.finish(inside, 1, saved), func(w *pipeline.Worker) (pipeline.Push, error) {
		return func(in *vector.Batch) error { return push(w.Index, in) }, nil
	})
	g.op.Metrics.Add(metrics.Time, inside.Metrics.Get(metrics.Time))
	return err
}

package aggregate

import (
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
)

// grouping is a set of groups with their states, which all workers build.
type grouping struct {
	account   *memory.Account
	keyTypes  []types.Type
	functions []*function.Aggregate
	offsets   []int // of each function's state, after the key
	stateSize int

	// The first batch decides which keys are interned, and so the format.
	decide sync.Once
	format *keys.Format
	parts  []*part
}

func newGrouping(op *pipeline.Operator, keyTypes []types.Type, functions []*function.Aggregate) *grouping {
	g := &grouping{account: op.Memory.Open("HashAggregate"), keyTypes: keyTypes, functions: functions, parts: make([]*part, op.Threads)}
	for _, f := range functions {
		g.offsets = append(g.offsets, g.stateSize)
		g.stateSize += f.StateSize
	}
	return g
}

func (g *grouping) accumulators(account *memory.Account) []function.Accumulator {
	accumulators := make([]function.Accumulator, len(g.functions))
	for i, f := range g.functions {
		accumulators[i] = f.NewAccumulator(account)
	}
	return accumulators
}

// part is one worker's share of a grouping.
type part struct {
	*grouping
	accumulators []function.Accumulator
	table        *table         // with keys
	only         memory.Address // without
}

func (g *grouping) part(worker int) *part {
	if g.parts[worker] == nil {
		g.parts[worker] = &part{grouping: g, accumulators: g.accumulators(g.account)}
		if len(g.keyTypes) == 0 {
			g.parts[worker].only = g.emptyStates()
		}
	}
	return g.parts[worker]
}

func (g *grouping) emptyStates() memory.Address {
	return memory.AddressOf(&g.account.Zeroed[byte](g.stateSize + 1)[0])
}

// groupsOf returns the row of each key's group, or nil if there are no keys.
func (p *part) groupsOf(columns *vector.Batch) []memory.Address {
	if p.only != 0 {
		return nil
	}
	if p.table == nil {
		p.decide.Do(func() { p.format = keys.NewFormat(p.keyTypes, keys.Interners(p.account, columns.Columns)) })
		p.table = newTable(p.account, p.format, p.stateSize)
	}
	return p.table.groupsOf(columns)
}

// update feeds one function its arguments.
func (p *part) update(call int, groups []memory.Address, rows int, args []*vector.Vector) error {
	if p.only != 0 {
		return p.accumulators[call].UpdateOne(p.only+memory.Address(p.offsets[call]), rows, args)
	}
	return p.accumulators[call].Update(groups, p.format.Size+p.offsets[call], args)
}

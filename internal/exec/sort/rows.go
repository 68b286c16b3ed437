package sort

import (
	"slices"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
)

// blockBatches is the size of a block, in batches.
const blockBatches = 16

// block holds rows in the order that they reached one worker.
type block struct {
	*vector.Batch
	unread atomic.Int64 // rows not yet copied to a run
}

// piece is consecutive rows of a block that came from one morsel.
type piece struct {
	*block
	first, end int
	morsel     int
}

func (p piece) part() part { return part{p.Batch, p.first, p.end} }

// Rows is rows in memory.
type Rows struct {
	// Arrival is the key that gives the stream's order, or none if the rows are in it.
	Arrival []Key

	op     *pipeline.Operator
	memory *memory.Account
	types  []types.Type
	pieces []piece
	count  int
}

func newRows(op *pipeline.Operator, columns []types.Type) *Rows {
	return &Rows{op: op, memory: op.Memory.Open(op.Memory.Name()), types: columns}
}

// Close frees all that was made of the rows.
func (r *Rows) Close() { r.memory.Close() }

func (r *Rows) arrange() {
	slices.SortStableFunc(r.pieces, func(a, b piece) int { return a.morsel - b.morsel })
	for _, p := range r.pieces {
		r.count += p.end - p.first
		p.unread.Add(int64(p.end - p.first))
	}
}

// collector is one worker's share of Rows.
type collector struct {
	account   *memory.Account
	worker    *pipeline.Worker
	types     []types.Type
	project   func(*vector.Batch) (*vector.Batch, error)
	blockRows int
	open      *block
	pieces    []piece
}

func newCollector(op *pipeline.Operator, layout *Layout, w *pipeline.Worker) (*collector, error) {
	project, err := layout.newProjection(op.Memory, w)
	c := &collector{account: op.Memory.Open(op.Memory.Name()), worker: w, types: layout.Types(), project: project, blockRows: blockBatches * op.Settings.BatchRows}
	c.open = c.newBlock()
	return c, err
}

func (c *collector) newBlock() *block { return &block{Batch: vector.NewBatch(c.account, c.types)} }

func (c *collector) keep(b *vector.Batch) {
	if c.open.Len+b.Len > c.blockRows {
		// A worker that filled one block is likely to fill the next, so it need not grow by steps.
		c.open = c.newBlock()
		c.open.Reset(c.blockRows)
		c.open.Reset(0)
	}
	c.add(b, nil)
}

// add copies rows to the open block. Nil stands for all.
func (c *collector) add(b *vector.Batch, rows []uint32) {
	last := len(c.pieces) - 1
	if last < 0 || c.pieces[last].block != c.open || c.pieces[last].morsel != c.worker.Morsel {
		c.pieces = append(c.pieces, piece{block: c.open, first: c.open.Len, morsel: c.worker.Morsel})
		last++
	}
	c.open.Append(b, rows)
	c.pieces[last].end = c.open.Len
}

// part is the rows of a flat batch from first up to end.
type part struct {
	Batch      *vector.Batch
	first, end int
}

// concat makes dst hold the parts one after another. The bytes of long strings
// stay where they are, so dst lasts only as long as the parts.
func concat(dst *vector.Batch, parts []part) {
	dst.Len = 0
	for _, p := range parts {
		dst.Len += p.end - p.first
	}
	for c, column := range dst.Columns {
		if column.Type.Nested() {
			column.Reset(0)
			for _, p := range parts {
				column.AppendRange(p.Batch.Columns[c], p.first, p.end)
			}
			continue
		}
		column.Reset(dst.Len)
		values, width, filled := column.Bytes(), column.Layout.Width(), 0
		for _, p := range parts {
			src := p.Batch.Columns[c]
			copy(values[filled*width:], src.Bytes()[p.first*width:p.end*width])
			if nulls := src.Nulls(); nulls != nil {
				copy(column.MutableNulls()[filled:], nulls[p.first:p.end])
			}
			filled += p.end - p.first
		}
	}
}

// retain replaces the open block with some of its rows, still in the order of
// their arrival. It overwrites the list.
func (c *collector) retain(rows []uint32) {
	all := c.open
	chosen := c.account.Zeroed[bool](all.Len)
	defer c.account.Free(chosen)
	for _, row := range rows {
		chosen[row] = true
	}
	c.open = c.newBlock()
	pieces, kept := c.pieces[:0], rows[:0]
	for _, p := range c.pieces {
		if p.block != all {
			pieces = append(pieces, p)
			continue
		}
		first := len(kept)
		for row := p.first; row < p.end; row++ {
			if chosen[row] {
				kept = append(kept, uint32(row))
			}
		}
		if first < len(kept) {
			pieces = append(pieces, piece{c.open, first, len(kept), p.morsel})
		}
	}
	c.pieces = pieces
	c.open.Append(all.Batch, kept)
	all.Free()
}

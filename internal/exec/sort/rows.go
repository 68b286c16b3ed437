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

// Rows is all rows of a stream, in its order.
type Rows struct {
	op     *pipeline.Operator
	types  []types.Type
	pieces []piece
	count  int
}

// Collect drains the input and keeps the layout's columns.
func Collect(op *pipeline.Operator, layout *Layout, input pipeline.Stream) (*Rows, error) {
	collectors, err := op.Drain(input, func(w *pipeline.Worker) (*collector, error) { return newCollector(op, layout, w) })
	rows := &Rows{op: op, types: layout.Types()}
	for _, c := range collectors {
		rows.pieces = append(rows.pieces, c.pieces...)
	}
	rows.arrange()
	return rows, err
}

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
	project, err := layout.newProjection(op.Memory)
	c := &collector{account: op.Memory, worker: w, types: layout.Types(), project: project, blockRows: blockBatches * op.Settings.BatchRows}
	c.open = c.newBlock()
	return c, err
}

func (c *collector) newBlock() *block { return &block{Batch: vector.NewBatch(c.account, c.types)} }

func (c *collector) Push(in *vector.Batch) error {
	b, err := c.project(in)
	if err != nil {
		return err
	}
	if c.open.Len+b.Len > c.blockRows {
		// A worker that filled one block is likely to fill the next, so it need not grow by steps.
		c.open = c.newBlock()
		c.open.Reset(c.blockRows)
		c.open.Reset(0)
	}
	c.add(b, nil)
	return nil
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

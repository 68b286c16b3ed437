package sort

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// TopN drains the input and returns, in order, the rows that Sort would return
// at the node's places. It tightens the threshold as it goes.
func TopN(op *pipeline.Operator, node *physical.TopN, threshold *Threshold, input pipeline.Stream) (pipeline.Stream, error) {
	o := newOrdering(node.Input.Output(), node.Columns, node.Keys)
	const ample = math.MaxInt / 8 // more rows than there can be, and safe to add
	first := int(min(node.Offset, ample))
	end := first + int(min(node.Count, ample))
	rows := newRows(op, o.layout.Types())
	if first == end {
		return o.stream(op, rows, 0, 0)
	}
	workers, err := op.Drain(input, func(w *pipeline.Worker) (*candidates, error) {
		c, err := newCollector(op, o.layout, w)
		best := &candidates{collector: c, keys: o.keys, wanted: end, slack: max(end, op.Settings.BatchRows/2), sorter: NewSorter(op.Memory)}
		if threshold != nil && threshold.usable {
			best.threshold, best.flat = threshold, vector.New(op.Memory, rows.types[o.keys[0].Column])
		}
		return best, err
	})
	if err != nil {
		return pipeline.Stream{}, err
	}
	for _, c := range workers {
		c.sorter.Free()
		rows.pieces = append(rows.pieces, c.pieces...)
	}
	rows.arrange()
	return o.stream(op, rows, first, end)
}

// candidates are the rows of one worker that may yet be among the first, in one
// block. It is trimmed only when it has doubled, so a row's cost does not grow
// with the number wanted.
type candidates struct {
	*collector
	keys          []Key
	wanted, slack int
	sorter        *Sorter

	threshold *Threshold // nil if the first key allows none
	flat      *vector.Vector
	selected  []uint32
}

func (c *candidates) Push(in *vector.Batch) error {
	b, err := c.project(in)
	if err != nil {
		return err
	}
	var rows []uint32
	if c.threshold != nil {
		c.selected = c.account.Reuse(c.selected, b.Len+memory.Padding)
		rows = c.selected[:c.threshold.selectRows(b.Columns[c.keys[0].Column].Flatten(c.flat), c.selected)]
		if len(rows) == 0 {
			return nil
		}
	}
	if c.add(b, rows); c.open.Len >= c.wanted+c.slack {
		c.trim()
	}
	return nil
}

// mostOffered is the largest top-N whose workers pool their best keys.
const mostOffered = 1024

// EndMorsel tightens the threshold before the scan asks it about the next split.
func (c *candidates) EndMorsel() error {
	ofMorsel := func(p piece) bool { return p.morsel == c.worker.Morsel }
	if c.threshold == nil || c.wanted > mostOffered || !slices.ContainsFunc(c.pieces, ofMorsel) {
		return nil
	}
	if c.open.Len > c.wanted {
		c.trim()
	}
	var values []vector.Value
	for _, p := range c.pieces {
		for row := p.first; row < p.end && ofMorsel(p); row++ {
			values = append(values, p.Columns[c.keys[0].Column].Get(row))
		}
	}
	c.threshold.offer(values, c.wanted)
	return nil
}

// trim keeps the best rows, still in the order of their arrival.
func (c *candidates) trim() {
	all, last := c.open, uint32(c.wanted-1)
	c.sorter.Reset(all.Len)
	c.sorter.settleOnly(func(place, _, _ uint32) bool { return place <= last })
	c.sorter.Refine(all.Batch, c.keys)
	best := c.sorter.Order()[:c.wanted]
	if c.threshold != nil {
		c.threshold.tighten(all.Columns[c.keys[0].Column].Get(int(best[last])))
	}
	c.retain(best)
}

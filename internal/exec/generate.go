package exec

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// generator is one worker's state of a Generate.
type generator struct {
	node       *physical.Generate
	next       pipeline.Push
	collection *eval.Projection
	flat       *vector.Vector
	repeated   *pipeline.Picker
	generated  *vector.Batch
	out        vector.Batch

	// Each pending output row is an input row with one of its elements or, if padding, none.
	rows, elements []uint32
	positions      []int32
	padding        bool
}

func generate(op *pipeline.Operator, node *physical.Generate) pipeline.Step {
	return func(w *pipeline.Worker, next pipeline.Push) (pipeline.Push, error) {
		collection, err := w.NewProjection(op.Memory, node.Input.Output(), []expr.Expr{node.Collection})
		g := &generator{
			node: node, next: next, collection: collection, flat: vector.New(op.Memory, node.Collection.Type()),
			repeated:  pipeline.NewPicker(op.Memory, node.Input.Output(), node.Columns[:len(node.Columns)-len(node.Generated)]),
			generated: vector.NewBatch(op.Memory, expr.Types(node.Generated)),
			rows:      make([]uint32, 0, op.Settings.BatchRows),
		}
		return g.push, err
	}
}

func (g *generator) push(in *vector.Batch) error {
	computed, err := g.collection.Eval(in)
	if err != nil {
		return err
	}
	collections := computed.Columns[0].Flatten(g.flat)
	for row, span := range collections.Values[vector.Span]() {
		if collections.IsNull(row) {
			span.Len = 0
		}
		for position := range max(span.Len, uint32(vector.Bit(g.node.Outer))) {
			if len(g.rows) == cap(g.rows) {
				if err := g.flush(in, collections); err != nil {
					return err
				}
			}
			g.rows, g.positions = append(g.rows, uint32(row)), append(g.positions, int32(position))
			if span.Len > 0 {
				g.elements = append(g.elements, span.Offset+position)
			} else {
				g.positions[len(g.positions)-1], g.elements, g.padding = -1, append(g.elements, 0), true
			}
		}
	}
	return g.flush(in, collections)
}

func (g *generator) flush(in *vector.Batch, collections *vector.Vector) error {
	if len(g.rows) == 0 {
		return nil
	}
	parts := g.generated.Columns
	if g.node.WithPosition {
		parts[0].Reset(len(g.rows))
		copy(parts[0].Values[int32](), g.positions)
		parts = parts[1:]
	}
	for i, part := range parts {
		if elements := collections.Children()[i]; elements.Len() > 0 {
			part.Gather(elements, g.elements)
		} else {
			part.Reset(len(g.rows))
		}
	}
	for row := 0; g.padding && row < len(g.rows); row++ {
		for c := 0; g.positions[row] < 0 && c < len(g.generated.Columns); c++ {
			g.generated.Columns[c].SetNull(row)
		}
	}
	g.out.Columns = append(append(g.out.Columns[:0], g.repeated.Gather(in, g.rows).Columns...), g.generated.Columns...)
	g.out.Len = len(g.rows)
	g.rows, g.elements, g.positions, g.padding = g.rows[:0], g.elements[:0], g.positions[:0], false
	return g.next(&g.out)
}

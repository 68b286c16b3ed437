package pipeline

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Picker takes some columns and rows out of batches. Its results last until its
// next call, and no longer than their batch.
type Picker struct {
	places           []int
	shared, gathered *vector.Batch
}

// NewPicker returns a picker of the wanted columns from batches of the input's.
func NewPicker(account *memory.Account, input, wanted []*expr.Column) *Picker {
	return &Picker{
		places:   expr.Places(input, wanted),
		shared:   &vector.Batch{Columns: make([]*vector.Vector, len(wanted))},
		gathered: vector.NewBatch(account, expr.Types(wanted)),
	}
}

// All returns every row, without copying.
func (p *Picker) All(in *vector.Batch) *vector.Batch {
	for i, place := range p.places {
		p.shared.Columns[i] = in.Columns[place]
	}
	p.shared.Len = in.Len
	return p.shared
}

// Rows returns the rows of a selection.
func (p *Picker) Rows(in *vector.Batch, selection []uint32) *vector.Batch {
	if len(selection) == in.Len {
		return p.All(in)
	}
	return p.Gather(in, selection)
}

// Gather returns rows that may repeat and come in any order.
func (p *Picker) Gather(in *vector.Batch, rows []uint32) *vector.Batch {
	p.gathered.Gather(p.All(in), rows)
	return p.gathered
}

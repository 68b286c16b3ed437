package source

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Narrowable is a Table that may be able to read only some fields of its structs.
type Narrowable interface {
	// Narrow returns the table under its schema less some nested fields, or nil.
	Narrow(schema []types.Field) Table
}

// Summarizer is a Table whose metadata may be enough to answer an aggregate.
type Summarizer interface {
	// Summarize describes what the selection's partition filters leave, if it can.
	Summarize(context.Context, Selection) (Digest, bool)
}

// Digest is facts about some rows. Unlike Statistics, answers depend on them.
type Digest struct {
	Rows int64
	// Columns follow Selection.Columns.
	Columns []Extent
}

// Extent is facts about one column.
type Extent struct {
	// Min and Max are the least and the greatest value if Exact, and nil if all are NULL.
	Min, Max vector.Value
	Exact    bool
	// Nulls is negative if unknown.
	Nulls int64
}

// Add includes the rows that another extent describes.
func (e *Extent) Add(other Extent) {
	if e.Exact = e.Exact && other.Exact; e.Nulls < 0 || other.Nulls < 0 {
		e.Nulls = -1
	} else {
		e.Nulls += other.Nulls
	}
	if other.Min == nil {
		return
	}
	if e.Min == nil || vector.CompareValues(other.Min, e.Min) < 0 {
		e.Min = other.Min
	}
	if vector.CompareValues(other.Max, e.Max) > 0 {
		e.Max = other.Max
	}
}

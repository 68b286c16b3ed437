package sort

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Layout lists the columns that are kept of each input row.
type Layout struct {
	input []*expr.Column
	exprs []expr.Expr
}

// NewLayout returns a layout that keeps nothing yet of rows with these columns.
func NewLayout(input []*expr.Column) *Layout { return &Layout{input: input} }

// Add returns the column that holds the values of e.
func (l *Layout) Add(e expr.Expr) int {
	column := slices.IndexFunc(l.exprs, func(kept expr.Expr) bool { return expr.Equal(kept, e) })
	if column < 0 {
		column, l.exprs = len(l.exprs), append(l.exprs, e)
	}
	return column
}

// AddKeys is Add for the keys of an ORDER BY. It leaves out literals, which order nothing.
func (l *Layout) AddKeys(keys []expr.SortKey) []Key {
	var added []Key
	for _, key := range keys {
		if _, constant := key.Expr.(*expr.Literal); !constant {
			added = append(added, Key{l.Add(key.Expr), key.Descending, key.NullsFirst})
		}
	}
	return added
}

// Types returns the type of each column.
func (l *Layout) Types() []types.Type { return expr.Types(l.exprs) }

func (l *Layout) newProjection(account *memory.Account, w *pipeline.Worker) (func(*vector.Batch) (*vector.Batch, error), error) {
	sources := make([]int, len(l.exprs))
	for i, e := range l.exprs {
		column, ok := e.(*expr.Column)
		if !ok {
			projection, err := w.NewProjection(account, l.input, l.exprs)
			return projection.Eval, err
		}
		sources[i] = expr.IndexOf(l.input, column.ID)
	}
	picked := &vector.Batch{Columns: make([]*vector.Vector, len(sources))}
	return func(in *vector.Batch) (*vector.Batch, error) {
		for i, source := range sources {
			picked.Columns[i] = in.Columns[source]
		}
		picked.Len = in.Len
		return picked, nil
	}, nil
}

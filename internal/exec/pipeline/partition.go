package pipeline

import (
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// partitionView is a partition as a branch sees it, which counts from its own first.
type partitionView struct {
	*function.Partition
	first int
}

// Partition returns what the expressions of the step being opened know of each
// morsel. Morsels that Coalesce joins stay partitions of their own.
func (w *Worker) Partition() *function.Partition { return w.views[len(w.views)-1].Partition }

// NewProjection returns one for the step being opened, whose expressions know their Partition.
func (w *Worker) NewProjection(account *memory.Account, input []*expr.Column, exprs []expr.Expr) (*eval.Projection, error) {
	projection, err := eval.NewProjection(account, input, exprs)
	if err == nil {
		projection.Follow(w.Partition())
	}
	return projection, err
}

// Branch returns the step that ends one branch of a union. The steps before it
// number partitions as they would alone, so a seeded rand draws the same there.
func Branch() Step {
	var once sync.Once
	var first int
	return func(w *Worker, next Push) (Push, error) {
		once.Do(func() { first = w.firstPartition })
		w.views = append(w.views, partitionView{&function.Partition{}, first})
		return next, nil
	}
}

// enterPartition takes a number counted through the current pipeline.
func (w *Worker) enterPartition(number int) {
	for _, view := range w.views {
		*view.Partition = function.Partition{Number: w.firstPartition + number - view.first}
	}
}

// EnterFile says which part of which file the morsel's rows come from.
func (w *Worker) EnterFile(path string, start, length int64) {
	for _, view := range w.views {
		view.File, view.Start, view.Length = path, start, length
	}
}

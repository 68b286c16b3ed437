// Package eval computes expressions over batches.
package eval

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Projection computes a list of expressions. It belongs to one worker.
type Projection struct{}

// NewProjection compiles exprs for batches whose columns are input.
func NewProjection(account *memory.Account, input []*expr.Column, exprs []expr.Expr) (*Projection, error) {
	panic("unwritten")
}

// Eval returns a column, in any form, for each expression. The result lasts
// until the next call, and no longer than in. Batches may have any length.
func (p *Projection) Eval(in *vector.Batch) (*vector.Batch, error) { panic("unwritten") }

// Predicate finds the rows that pass all of its terms. It belongs to one worker.
type Predicate struct{}

// NewPredicate compiles terms for batches whose columns are input.
func NewPredicate(account *memory.Account, input []*expr.Column, terms []expr.Expr) (*Predicate, error) {
	panic("unwritten")
}

// Select returns the rows that pass, in order. They last until the next call.
// Only the columns that the terms read are looked at; the others may be nil.
func (p *Predicate) Select(in *vector.Batch) ([]uint32, error) { panic("unwritten") }

// Constant computes an expression that reads no column.
func Constant(e expr.Expr) (vector.Value, error) { panic("unwritten") }

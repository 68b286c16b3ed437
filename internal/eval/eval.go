// Package eval computes expressions over batches.
//
// Expressions are first reduced to terms, in which equal parts are one. A scope
// is a set of rows: a batch, the rows that reach a branch, or some entries of a
// dictionary. In a scope each term has a node, which holds its kernel and
// buffers and computes it at most once. Nodes are made when first needed, so a
// branch that is never taken costs nothing. Once a scope has seen enough rows,
// its fixed-width terms are computed together in generated code.
package eval

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Projection computes a list of expressions. It belongs to one worker.
type Projection struct {
	scope *scope
	nodes []*node
	out   vector.Batch
}

// NewProjection compiles exprs for batches whose columns are input.
func NewProjection(account *memory.Account, input []*expr.Column, exprs []expr.Expr) (*Projection, error) {
	terms, err := newTermTable(input).addAll(exprs)
	if err != nil {
		return nil, err
	}
	p := &Projection{scope: newScope(account, nil), out: vector.Batch{Columns: make([]*vector.Vector, len(exprs))}}
	p.nodes = p.scope.nodesOf(terms)
	if outputs := together(terms); len(outputs) > 1 {
		newLoop(p.scope, outputs)
	}
	return p, nil
}

// Eval returns a column, in any form, for each expression. The result lasts
// until the next call, and no longer than in. Batches may have any length.
func (p *Projection) Eval(in *vector.Batch) (*vector.Batch, error) {
	p.scope.enterBatch(in)
	for i, n := range p.nodes {
		var err error
		if p.out.Columns[i], err = n.value(); err != nil {
			return nil, err
		}
	}
	p.out.Len = in.Len
	return &p.out, nil
}

// constantBudget bounds the memory of one call of Constant.
const constantBudget = 1 << 30

// Constant computes an expression that reads no column.
func Constant(e expr.Expr) (value vector.Value, err error) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, nil
	}
	defer sqlerr.Recover(&err)
	account := memory.NewArbiter(constantBudget).Open("a constant expression")
	defer account.Close()
	projection, err := NewProjection(account, nil, []expr.Expr{e})
	if err != nil {
		return nil, err
	}
	out, err := projection.Eval(&vector.Batch{Len: 1})
	if err != nil {
		return nil, err
	}
	return out.Columns[0].Get(0), nil
}

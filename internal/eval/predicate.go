package eval

import (
	"cmp"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

const (
	// reorderEvery is the number of batches between two looks at the order of the terms.
	reorderEvery = 16
	// gatherCost is about what it costs to pick out one row that is still selected.
	gatherCost = 8
)

// Predicate finds the rows that pass all of its terms. It belongs to one worker.
type Predicate struct {
	scope   *scope
	filters []*filter
	batches int

	passing             []bool
	selected, positions []uint32
}

// filter is a term of a predicate, with the rows that it has lately seen and dropped.
type filter struct {
	branch
	seen, dropped int
}

// NewPredicate compiles terms for batches whose columns are input.
func NewPredicate(account *memory.Account, input []*expr.Column, terms []expr.Expr) (*Predicate, error) {
	compiled, err := newTermTable(input).addAll(fuseRanges(expr.Conjuncts(expr.AllOf(terms))))
	if err != nil {
		return nil, err
	}
	p := &Predicate{scope: newScope(account, nil)}
	for _, b := range newBranches(p.scope, compiled) {
		p.filters = append(p.filters, &filter{branch: b})
	}
	return p, nil
}

// Select returns the rows that pass, in order. They last until the next call.
// Only the columns that the terms read are looked at; the others may be nil.
func (p *Predicate) Select(in *vector.Batch) ([]uint32, error) {
	if p.batches%reorderEvery == 0 || p.batches == 1 {
		p.reorder()
	}
	p.batches++
	p.scope.enterBatch(in)
	p.selected = p.scope.account.Reuse(p.selected, in.Len)

	// While many rows are left, terms run on all of them and their flags are combined.
	var passing []bool
	count, rest := in.Len, p.filters
	for ; len(rest) > 0 && count > 0; rest = rest[1:] {
		f := rest[0]
		if f.currentCost()*(in.Len-count) > gatherCost*count {
			break
		}
		done, err := f.tryAllRows(count, gatherCost)
		if err != nil {
			return nil, err
		}
		if !done {
			break
		}
		if passing == nil {
			passing = f.wide.isTrue()
		} else {
			simd.And(p.scope.flags(&p.passing), passing, f.wide.isTrue())
			passing = p.passing
		}
		count = f.record(count, simd.Count(passing))
	}
	if count == 0 {
		return noRows, nil
	}
	if passing == nil {
		passing = p.scope.flags(&p.passing)
		vector.Fill(passing, true)
	}
	return p.narrow(p.selected[:simd.Select(passing, p.selected)], rest)
}

// noRows is not nil, which stands for all rows in Vector.Append.
var noRows = []uint32{}

// narrow runs each filter on the rows that are still selected, and on no others.
func (p *Predicate) narrow(selected []uint32, filters []*filter) ([]uint32, error) {
	for _, f := range filters {
		n, err := f.computeRows(selected)
		if err != nil {
			return nil, err
		}
		p.positions = p.scope.account.Reuse(p.positions, len(selected))
		kept := f.record(len(selected), simd.Select(n.isTrue(), p.positions))
		vector.Take(selected, selected, p.positions[:kept])
		if selected = selected[:kept]; kept == 0 {
			break
		}
	}
	return selected, nil
}

func (f *filter) record(before, after int) int {
	f.seen += before
	f.dropped += before - after
	return after
}

func (f *filter) currentCost() int {
	if f.narrow != nil {
		return min(f.wide.currentCost(), f.narrow.currentCost())
	}
	return f.wide.currentCost()
}

// costPerDrop is the work that the term does for each row that it drops.
func (f *filter) costPerDrop() float64 {
	return float64(f.currentCost()+1) * float64(f.seen+2) / float64(f.dropped+1)
}

// reorder puts cheap and selective terms first. Nothing moves past a term that
// may fail or is random, since the rows that reach it decide what it does.
func (p *Predicate) reorder() {
	first := 0
	for i := 0; i <= len(p.filters); i++ {
		if i == len(p.filters) || p.filters[i].wide.mayFail || p.filters[i].wide.random {
			slices.SortStableFunc(p.filters[first:i], func(a, b *filter) int { return cmp.Compare(a.costPerDrop(), b.costPerDrop()) })
			first = i + 1
		}
	}
	for _, f := range p.filters {
		f.seen, f.dropped = f.seen/2, f.dropped/2
	}
}

package eval

import (
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	// narrowingCost is about what it costs, for each row of a scope, to pick
	// some rows out and put their results back.
	narrowingCost = 6
	// speculationLimit bounds the work that is lost when a row that does not
	// reach a branch makes it fail.
	speculationLimit = 32
)

// branch is a term that only some rows of a scope reach.
type branch struct {
	wide *node // the term for all rows
	// narrow is the term for the rows that reach it, and placed its value with
	// each of those back in its place.
	narrow, placed       *node
	selection, positions []uint32
	misspeculated        bool
}

func newBranches(s *scope, terms []*term) []branch {
	branches := make([]branch, len(terms))
	for i, t := range terms {
		branches[i].wide = s.nodeOf(t)
	}
	return branches
}

// tryAllRows computes the term for the whole scope, where that is harmless and
// cheaper than picking out the count rows that reach it. It reports whether it did.
func (b *branch) tryAllRows(count, overhead int) (bool, error) {
	n, rows := b.wide, b.wide.scope.rows
	switch {
	case n.computed():
		return true, nil
	case n.random:
		return false, nil // one kernel must see exactly the rows that reach it
	case count == rows:
		_, err := n.value()
		return true, err
	case n.currentCost()*(rows-count) > overhead*rows, n.mayFail && (b.misspeculated || n.cost > speculationLimit):
		return false, nil
	}
	_, err := n.value()
	b.misspeculated = err != nil
	return err == nil, nil
}

// currentCost is the term's cost, unless it has been coming from a dictionary.
func (n *node) currentCost() int {
	if n.perEntry != nil && n.perEntry.derived != nil {
		return 1
	}
	return n.cost
}

// computeRows computes the term for some rows alone.
func (b *branch) computeRows(selection []uint32) (*node, error) {
	if b.narrow == nil {
		b.narrow = newScope(b.wide.scope.account, b.wide.scope).nodeOf(b.wide.term)
	}
	b.narrow.scope.enterRows(selection)
	_, err := b.narrow.value()
	return b.narrow, err
}

// compute returns a computed node with a row for each of the scope's, of which
// the count that are set in reach mean something. Count is not zero.
func (b *branch) compute(reach []bool, count int) (*node, error) {
	if done, err := b.tryAllRows(count, narrowingCost); done {
		return b.wide, err
	}
	s := b.wide.scope
	b.selection = s.account.Reuse(b.selection, s.rows)
	selection := b.selection[:simd.Select(reach, b.selection)]
	narrow, err := b.computeRows(selection)
	if err != nil {
		return nil, err
	}
	b.positions = s.account.Reuse(b.positions, s.rows)
	clear(b.positions)
	for position, row := range selection {
		b.positions[row] = uint32(position)
	}
	if b.placed == nil {
		b.placed = &node{term: narrow.term, scope: s, result: vector.New(s.account, narrow.dataType)}
	}
	b.placed.result.Gather(narrow.result, b.positions)
	return b.placed, nil
}

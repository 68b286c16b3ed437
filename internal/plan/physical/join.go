package physical

import (
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// Algorithm is how a join finds its pairs.
type Algorithm uint8

// The algorithms. Without keys the first two are nested loops.
const (
	// SharedTable has all workers probe one table. The built input is a Broadcast Exchange.
	SharedTable Algorithm = iota
	// Partitioned gives each partition a table. With keys, both inputs are Exchanges.
	Partitioned
	// SortMerge merges each partition's sorted sides. Both inputs are local Sorts over Exchanges.
	SortMerge
)

// Join pairs rows. Either side can be built for every type but LeftSingle and
// a NullAware join, which build the right. The columns are a subset of the
// logical join's, in any order.
type Join struct {
	Node
	Left, Right Plan
	Type        logical.JoinType
	Algorithm   Algorithm
	BuildLeft   bool
	// Hinted means that the user chose the algorithm, which then changes only for lack of memory.
	Hinted bool
	Keys   []JoinKey
	// Terms must also hold of a pair with equal keys.
	Terms []expr.Expr
	// Upper and Lower, in a join without keys, are what some of the terms imply:
	// a built row's value is at most, or at least, the probing row's.
	Upper, Lower *JoinLimit
	Exists       *expr.Column
	// NullAware makes a LeftAnti join with one key and no terms mean NOT IN:
	// a NULL on either side counts as a match.
	NullAware bool
	// Skewed says, of a join that has run, that a partition was shared among workers.
	Skewed bool
}

// JoinKey is a pair of expressions of one type that must be equal.
type JoinKey struct {
	Left, Right expr.Expr
	NullSafe    bool // <=>, not =
	// Filter is learnt from the built side's values of this key.
	Filter RuntimeFilterID
}

// JoinLimit is a pair of expressions of one type that must be in order.
type JoinLimit struct {
	Built, Probing expr.Expr
	Strict         bool // they must also differ
	// Filter is learnt from the built side's most lenient value.
	Filter RuntimeFilterID
}

// ShuffleRead says, in a plan that has run, how an Exchange's partitions were read.
type ShuffleRead struct {
	Node
	Input                    Plan
	Local, Coalesced, Skewed bool
}

// Orient turns something of the left and the right side into the built and the probing one's, or back.
func (p *Join) Orient[T any](left, right T) (built, probing T) {
	if p.BuildLeft {
		return left, right
	}
	return right, left
}

// CanBuildLeft reports whether either side may be built.
func (p *Join) CanBuildLeft() bool { return p.Type != logical.LeftSingle && !p.NullAware }

// KeyExprs returns the keys of each side.
func (p *Join) KeyExprs() (left, right []expr.Expr) {
	for _, key := range p.Keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	return left, right
}

// Connect puts between the join and the sources of its rows what its algorithm needs.
func (p *Join) Connect(left, right Plan, partitions int) {
	leftKeys, rightKeys := p.KeyExprs()
	over := func(input Plan, keys []expr.Expr, built bool) Plan {
		node := Node{Columns: input.Output(), Rows: input.EstimatedRows()}
		switch {
		case p.Algorithm == SharedTable && built:
			return &Exchange{Node: node, Input: input, Distribution: Broadcast}
		case p.Algorithm == SharedTable || len(keys) == 0:
			return input
		}
		input = &Exchange{Node: node, Input: input, Distribution: HashPartitioning, Keys: keys, Partitions: partitions}
		if p.Algorithm == SortMerge {
			return &Sort{Node: node, Input: input, Keys: expr.Ascending(keys), Local: true}
		}
		return input
	}
	p.Left, p.Right = over(left, leftKeys, p.BuildLeft), over(right, rightKeys, !p.BuildLeft)
}

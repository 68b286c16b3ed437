package eval

import (
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// merger puts one vector together from parts that each give some of its rows.
type merger struct {
	scope *scope
	out   *vector.Vector
	empty bool
	nulls []bool
	// Nested values cannot be blended, since each part has children of its own.
	// They are copied to pool, and places says where each row went.
	pool              *vector.Vector
	places, selection []uint32
}

func newMerger(n *node) *merger {
	m := &merger{scope: n.scope, out: vector.New(n.scope.account, n.dataType)}
	if n.dataType.Nested() {
		m.pool = vector.New(n.scope.account, n.dataType)
	}
	return m
}

func (m *merger) begin() { m.empty = true }

// add takes rows from a flat part. Unless withNulls, none of them is NULL.
func (m *merger) add(part *vector.Vector, take []bool, withNulls bool) {
	first := m.empty
	m.empty = false
	switch {
	case m.pool != nil:
		m.addNested(part, take, first)
		return
	case first:
		m.out.Reset(len(take))
		copy(m.out.Bytes(), part.Bytes())
	default:
		simd.BlendBytes(m.out.Bytes(), part.Bytes(), take)
	}
	if withNulls && part.Nulls() != nil {
		simd.And(m.scope.flags(&m.nulls), part.Nulls(), take)
		addNulls(m.out, m.nulls)
	}
}

func (m *merger) addNested(part *vector.Vector, take []bool, first bool) {
	if account := m.scope.account; first {
		m.pool.Reset(0)
		m.places, m.selection = account.Reuse(m.places, len(take)), account.Reuse(m.selection, len(take))
	}
	rows := m.selection[:simd.Select(take, m.selection)]
	for i, row := range rows {
		m.places[row] = uint32(m.pool.Len() + i)
	}
	m.pool.Append(part, rows)
}

// finish returns the vector, once every row has been taken from some part.
func (m *merger) finish() *vector.Vector {
	if m.pool != nil {
		m.out.Gather(m.pool, m.places)
	}
	return m.out
}

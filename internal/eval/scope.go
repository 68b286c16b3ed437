package eval

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// scope is a set of rows that terms are computed for: a batch, or some rows of its parent.
type scope struct {
	account *memory.Account
	parent  *scope
	nodes   map[*term]*node
	// partition is set in a scope without a parent, if its worker has one.
	partition *function.Partition
	// ofEntries says that the rows are a dictionary's, and so have no repeats to save.
	ofEntries bool

	// epoch counts the sets of rows entered, and dates what nodes remember.
	epoch     uint64
	rows      int
	columns   []*vector.Vector // without a parent, or else the values of parameters
	selection []uint32         // with a parent
	// parameters are those of the lambda whose body the scope is for, if any.
	parameters []*expr.Variable
}

func newScope(account *memory.Account, parent *scope) *scope {
	return &scope{account: account, parent: parent, ofEntries: parent != nil && parent.ofEntries, nodes: map[*term]*node{}}
}

func (s *scope) enterBatch(in *vector.Batch) {
	s.epoch++
	s.rows, s.columns = in.Len, in.Columns
}

func (s *scope) enterRows(selection []uint32) {
	s.epoch++
	s.rows, s.selection = len(selection), selection
}

// flags returns buffer with an arbitrary flag for each row.
func (s *scope) flags(buffer *[]bool) []bool {
	*buffer = s.account.Reuse(*buffer, s.rows)
	return *buffer
}

func (s *scope) nodeOf(t *term) *node {
	n := s.nodes[t]
	if n == nil {
		n = &node{term: t, scope: s}
		s.nodes[t] = n
	}
	return n
}

func (s *scope) nodesOf(terms []*term) []*node {
	nodes := make([]*node, len(terms))
	for i, t := range terms {
		nodes[i] = s.nodeOf(t)
	}
	return nodes
}

// operation computes a term from its children, for at least one row.
type operation interface {
	compute() (*vector.Vector, error)
}

// node computes one term in one scope.
type node struct {
	*term
	scope     *scope
	operation operation
	perEntry  *perEntry
	calendar  *calendar
	loop      *loop
	// outer is the term's node in the parent scope.
	outer *node
	// misplaced says that the term failed when it was computed outside its lambda.
	misplaced bool

	result, flattened *vector.Vector
	epoch, flatEpoch  uint64
	// The buffers, each made when first needed.
	own, spread, window *vector.Vector
	truths, truthTable  []bool
	truthTableID        uint64
}

func (n *node) buffer(v **vector.Vector) *vector.Vector {
	if *v == nil {
		*v = vector.New(n.scope.account, n.dataType)
	}
	return *v
}

func (n *node) computed() bool { return n.epoch == n.scope.epoch }

// value returns the term's value, in any form, for the scope's rows.
func (n *node) value() (*vector.Vector, error) {
	s := n.scope
	switch {
	case n.computed():
		return n.result, nil
	case s.rows == 0:
		n.buffer(&n.window).Reset(0)
		return n.window, nil
	case n.fixed() && n.result != nil:
		n.result.Repeat(s.rows)
	default:
		result, err := n.compute()
		if err != nil {
			return nil, err
		}
		if n.result = result; n.fixed() {
			n.result = n.keep(result)
		}
	}
	n.epoch = s.epoch
	return n.result, nil
}

// keep returns a constant that no later batch disturbs.
func (n *node) keep(result *vector.Vector) *vector.Vector {
	if result != n.own {
		n.buffer(&n.own).Append(result, []uint32{0})
	}
	n.own.Repeat(n.scope.rows)
	return n.own
}

func (n *node) compute() (*vector.Vector, error) {
	s := n.scope
	if literal, ok := n.expr.(*expr.Literal); ok {
		n.buffer(&n.own).SetConstant(literal.Value, s.rows)
		return n.own, nil
	}
	isColumn := n.column == n.term
	if s.parent != nil && !n.fixed() {
		if n.outer == nil {
			n.outer = s.parent.nodeOf(n.term)
		}
		if v, ok := n.expr.(*expr.Variable); ok {
			return n.variable(v)
		}
		if isColumn || n.outer.computed() {
			return n.gatherOuter()
		}
		if n.invariant() {
			if value, err := n.gatherOuter(); err == nil {
				return value, nil
			}
			n.misplaced = true // the row that failed may have no element that reaches the term
		}
	}
	if isColumn {
		return s.columns[n.input], nil
	}
	if v, ok := n.expr.(*expr.Variable); ok {
		return nil, sqlerr.Internal.New("The variable %s lies outside its lambda.", v.Column.Name)
	}
	if n.operation == nil {
		n.operation = newOperation(n)
		if n.column != nil && !n.random && n.variables == nil {
			n.perEntry = &perEntry{term: n.term, column: s.nodeOf(n.column)}
		}
		if n.loop == nil && n.worthFusing() {
			newLoop(s, []*term{n.term})
		}
	}
	if n.perEntry != nil {
		if coded := n.perEntry.try(); coded != nil {
			return coded, nil
		}
	}
	if n.loop != nil {
		if n.loop.try(); n.computed() {
			return n.result, nil
		}
	}
	return n.operation.compute()
}

func (n *node) gatherOuter() (*vector.Vector, error) {
	all, err := n.outer.value()
	if err != nil {
		return nil, err
	}
	n.buffer(&n.own).Gather(all, n.scope.selection)
	return n.own, nil
}

func newOperation(n *node) operation {
	switch e := n.expr.(type) {
	case *expr.Call:
		return newCall(n, e)
	case *expr.And:
		return newConnective(n, false)
	case *expr.Or:
		return newConnective(n, true)
	case *expr.Case:
		return newCase(n, e)
	default:
		return newCoalesce(n)
	}
}

// flat returns the value that was just computed, in flat form.
func (n *node) flat() *vector.Vector {
	rows := n.scope.rows
	switch {
	case n.result.Form() == vector.Flat:
		return n.result
	case n.flatEpoch == n.scope.epoch:
	case n.fixed():
		// Spread once for the longest batch, and shown as long as each is.
		if n.buffer(&n.spread).Len() < rows {
			n.result.Flatten(n.spread)
		}
		n.flattened = n.buffer(&n.window)
		n.flattened.Slice(n.spread, 0, rows)
	default:
		n.flattened = flatten(n.result, n.buffer(&n.spread))
	}
	n.flatEpoch = n.scope.epoch
	return n.flattened
}

// flatten is Vector.Flatten with a faster way for Booleans.
func flatten(v, scratch *vector.Vector) *vector.Vector {
	if v.Form() != vector.Coded || v.Layout != types.BoolLayout {
		return v.Flatten(scratch)
	}
	entries := v.Dictionary().Values
	scratch.Reset(v.Len())
	simd.LookUp(scratch.Values[bool](), entries.Values[bool](), v.Codes())
	if entries.Nulls() != nil {
		simd.LookUp(scratch.MutableNulls(), entries.Nulls(), v.Codes())
	}
	return scratch
}

// isTrue returns, for the Boolean that was just computed, which rows are true
// and not NULL. The flags must not be changed.
func (n *node) isTrue() []bool {
	s := n.scope
	if n.result.Form() == vector.Coded {
		dictionary := n.result.Dictionary()
		table := dictionary.Values.Values[bool]()
		if nulls := dictionary.Values.Nulls(); nulls != nil {
			if n.truthTableID != dictionary.ID {
				n.truthTable, n.truthTableID = s.account.Reuse(n.truthTable, len(table)), dictionary.ID
				simd.AndNot(n.truthTable, table, nulls)
			}
			table = n.truthTable
		}
		simd.LookUp(s.flags(&n.truths), table, n.result.Codes())
		return n.truths
	}
	flat := n.flat()
	if flat.Nulls() == nil {
		return flat.Values[bool]()
	}
	simd.AndNot(s.flags(&n.truths), flat.Values[bool](), flat.Nulls())
	return n.truths
}

package window

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// sorted is whole partitions, one after another and each in order. Rows are
// known by their place in that order. What only some calls need is worked out
// when the first of them asks.
type sorted struct {
	account           *memory.Account
	rows              int
	unsorted          *vector.Batch
	order             []uint32
	columns           []*vector.Vector
	partitions, peers groups
}

func newSorted(account *memory.Account, unsorted *vector.Batch, order []uint32) *sorted {
	if unsorted.Len > math.MaxInt32 {
		panic(sqlerr.Unsupported.New("A window partition cannot have more than %d rows.", math.MaxInt32))
	}
	return &sorted{
		account: account, rows: unsorted.Len, unsorted: unsorted, order: order,
		columns:    make([]*vector.Vector, len(unsorted.Columns)),
		partitions: groups{account: account, starts: account.Make[bool](unsorted.Len)},
		peers:      groups{account: account, starts: account.Make[bool](unsorted.Len)},
	}
}

// operand is an expression that a call reads: a literal, or a column of the layout.
type operand struct {
	literal *expr.Literal
	column  int
}

func newOperand(e expr.Expr, layout *sort.Layout) operand {
	if literal, ok := e.(*expr.Literal); ok {
		return operand{literal: literal}
	}
	return operand{column: layout.Add(e)}
}

// values returns an operand's value in each row, flat unless it is a literal.
func (s *sorted) values(o operand) *vector.Vector {
	if o.literal != nil {
		constant := vector.New(s.account, o.literal.Type())
		constant.SetConstant(o.literal.Value, s.rows)
		return constant
	}
	if s.columns[o.column] == nil {
		src := s.unsorted.Columns[o.column]
		s.columns[o.column] = vector.New(s.account, src.Type)
		s.columns[o.column].Gather(src, s.order)
	}
	return s.columns[o.column]
}

// groups cuts the rows into partitions, or into peers: rows with equal keys.
type groups struct {
	account *memory.Account
	starts  []bool // whether each row is the first of its group

	knownFirsts, knownEnds, knownNumbers []uint32
}

// firsts returns where each row's group begins.
func (g *groups) firsts() []uint32 {
	if g.knownFirsts == nil {
		firsts, first := g.account.Make[uint32](len(g.starts)), uint32(0)
		for row, start := range g.starts {
			first = max(first, uint32(row*vector.Bit(start)))
			firsts[row] = first
		}
		g.knownFirsts = firsts
	}
	return g.knownFirsts
}

// ends returns where each row's group ends.
func (g *groups) ends() []uint32 {
	if g.knownEnds == nil {
		ends, end := g.account.Make[uint32](len(g.starts)), uint32(len(g.starts))
		for row := len(ends) - 1; row >= 0; row-- {
			ends[row] = end
			end = min(end, uint32(row|(vector.Bit(g.starts[row])-1)))
		}
		g.knownEnds = ends
	}
	return g.knownEnds
}

// numbers returns how many groups come before each row's.
func (g *groups) numbers() []uint32 {
	if g.knownNumbers == nil {
		numbers, count := g.account.Make[uint32](len(g.starts)), 0
		for row, start := range g.starts {
			count += vector.Bit(start)
			numbers[row] = uint32(count - 1)
		}
		g.knownNumbers = numbers
	}
	return g.knownNumbers
}

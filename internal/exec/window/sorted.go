package window

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// sorted is rows in the window's order: a bucket of whole partitions, or one
// chunk of a tape. Rows are known by their place in that order, counted from
// the start of the tape. What only some calls need is worked out when the first
// of them asks. It belongs to one worker.
type sorted struct {
	account           *memory.Account
	base, rows        int
	columns           []*vector.Vector
	partitions, peers groups

	unsorted *vector.Batch // of a bucket
	order    []uint32

	tape   *tape // of a chunk
	chunk  int
	others [2]*sorted // the other chunks last looked into
}

func newSorted(account *memory.Account, rows, columns int) *sorted {
	return &sorted{
		account: account, rows: rows, columns: make([]*vector.Vector, columns),
		partitions: groups{account: account, starts: account.Make[bool](rows), end: uint32(rows)},
		peers:      groups{account: account, starts: account.Make[bool](rows), end: uint32(rows)},
	}
}

// truncate keeps the first rows of a bucket.
func (s *sorted) truncate(rows int) {
	s.rows, s.order = rows, s.order[:rows]
	for _, g := range []*groups{&s.partitions, &s.peers} {
		g.starts, g.end = g.starts[:rows], uint32(rows)
	}
}

// starts returns the number of rows before each chunk, and then the total.
func (s *sorted) starts() []int {
	if s.tape == nil {
		return []int{0, s.rows}
	}
	return s.tape.starts
}

// at returns a chunk, which lasts until two more have been asked for.
func (s *sorted) at(chunk int) *sorted {
	if chunk == s.chunk {
		return s
	}
	if s.others[0] == nil || s.others[0].chunk != chunk {
		s.others[0], s.others[1] = s.others[1], s.others[0]
	}
	if other := s.others[0]; other == nil || other.chunk != chunk {
		if other != nil {
			other.account.Close()
		}
		s.others[0] = s.tape.open(s.account.Open("Window"), chunk)
	}
	return s.others[0]
}

// chunkOf returns the chunk that a place lies in, given the places before each.
// The place after the last counts to the last chunk.
func chunkOf(starts []int, place int) int {
	next, _ := slices.BinarySearch(starts[:len(starts)-1], place+1)
	return next - 1
}

// visit calls do for each chunk that some of the ascending places lie in, with those places.
func (s *sorted) visit(starts []int, places []uint32, do func(in *sorted, places []uint32)) {
	for len(places) > 0 {
		chunk, count := chunkOf(starts, int(places[0])), len(places)
		if chunk < len(starts)-2 {
			count, _ = slices.BinarySearch(places, uint32(starts[chunk+1]))
		}
		do(s.at(chunk), places[:count])
		places = places[count:]
	}
}

func (s *sorted) passOn(o operand) result {
	if s.tape == nil {
		return pick(s.unsorted.Columns[o.column], s.order)
	}
	return func(_ *memory.Account, first, end int, out *vector.Vector) error {
		out.Slice(s.values(o), first, end)
		return nil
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
	if s.columns[o.column] == nil && s.tape != nil {
		s.columns[o.column] = s.tape.column(s.account, s.chunk, o.column)
	} else if s.columns[o.column] == nil {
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
	// base is the place of the first row. If a group began before that, it did
	// so at first. The last group ends at end, and before groups began earlier.
	base, first, end, before uint32

	knownFirsts, knownEnds, knownNumbers []uint32
}

// firsts returns where each row's group begins.
func (g *groups) firsts() []uint32 {
	if g.knownFirsts == nil {
		firsts, first := g.account.Make[uint32](len(g.starts)), g.first
		for row, start := range g.starts {
			first = max(first, (g.base+uint32(row))*uint32(vector.Bit(start)))
			firsts[row] = first
		}
		g.knownFirsts = firsts
	}
	return g.knownFirsts
}

// ends returns where each row's group ends.
func (g *groups) ends() []uint32 {
	if g.knownEnds == nil {
		ends, end := g.account.Make[uint32](len(g.starts)), g.end
		for row := len(ends) - 1; row >= 0; row-- {
			ends[row] = end
			end = min(end, (g.base+uint32(row))|uint32(vector.Bit(g.starts[row])-1))
		}
		g.knownEnds = ends
	}
	return g.knownEnds
}

// numbers returns how many groups come before each row's.
func (g *groups) numbers() []uint32 {
	if g.knownNumbers == nil {
		numbers, count := g.account.Make[uint32](len(g.starts)), int(g.before)
		for row, start := range g.starts {
			count += vector.Bit(start)
			numbers[row] = uint32(count - 1)
		}
		g.knownNumbers = numbers
	}
	return g.knownNumbers
}

package window

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// frames returns where each row's frame begins and ends. Neither list ever
// descends. A frame is empty unless it begins before it ends.
func (c *call) frames(s *sorted) (firsts, ends []uint32) {
	return c.edges(s, c.Frame.Start, c.lowest, 0), c.edges(s, c.Frame.End, c.highest, 1)
}

// edges finds one end of every frame; past is 1 for the far end, which lies
// after the rows that the bound names.
func (c *call) edges(s *sorted, bound expr.Bound, limit operand, past int) []uint32 {
	whole := (*groups).firsts
	if past == 1 {
		whole = (*groups).ends
	}
	switch {
	case bound.Kind == expr.Unbounded:
		return whole(&s.partitions)
	case c.Frame.Range && bound.Kind == expr.CurrentRow:
		return whole(&s.peers)
	case c.Frame.Range:
		return c.rangeEdges(s, s.values(limit), past)
	}
	offset := s.base + past
	if bound.Kind == expr.Offset {
		offset += int(min(max(bound.Rows, -math.MaxInt32), math.MaxInt32))
	}
	edges, firsts, ends := s.account.Make[uint32](s.rows), s.partitions.firsts(), s.partitions.ends()
	for row := range edges {
		edges[row] = uint32(min(max(row+offset, int(firsts[row])), int(ends[row])))
	}
	return edges
}

// rangeEdges only ever moves an edge forwards, as Spark does, even where a
// limit steps back: adding a month to the last days of January can do that.
func (c *call) rangeEdges(s *sorted, limits *vector.Vector, past int) []uint32 {
	edges, firsts, ends := s.account.Make[uint32](s.rows), s.partitions.firsts(), s.partitions.ends()
	edge, starts := uint32(0), s.starts()
	if s.tape != nil {
		edge = s.tape.summaries[c].edges[s.chunk][past]
	}
	for row := 0; row < s.rows; {
		in := s.at(chunkOf(starts, int(max(edge, firsts[row]))))
		compare, stop := comparer(in.values(c.key), limits, c.order), uint32(in.base+in.rows)
		for ; row < s.rows; row++ {
			edge = max(edge, firsts[row])
			for edge < min(ends[row], stop) && compare(int(edge)-in.base, row) < past {
				edge++
			}
			if edge >= stop && edge < ends[row] {
				break
			}
			edges[row] = edge
		}
	}
	return edges
}

// comparer returns a function that orders a key and a limit as the window orders keys.
func comparer(keys, limits *vector.Vector, order expr.SortKey) func(key, limit int) int {
	sign, nullSign := 1-2*vector.Bit(order.Descending), 1-2*vector.Bit(order.NullsFirst)
	if keys.Form() == vector.Flat && limits.Form() == vector.Flat && keys.Nulls() == nil && limits.Nulls() == nil {
		switch keys.Layout {
		case types.Int32Layout:
			return integerComparer(keys.Values[int32](), limits.Values[int32](), sign)
		case types.Int64Layout:
			return integerComparer(keys.Values[int64](), limits.Values[int64](), sign)
		default:
		}
	}
	return func(key, limit int) int {
		if a, b := keys.IsNull(key), limits.IsNull(limit); a || b {
			return nullSign * (vector.Bit(a) - vector.Bit(b))
		}
		return sign * vector.Compare(keys, key, limits, limit)
	}
}

func integerComparer[T int32 | int64](keys, limits []T, sign int) func(key, limit int) int {
	return func(key, limit int) int {
		return sign * (vector.Bit(keys[key] > limits[limit]) - vector.Bit(keys[key] < limits[limit]))
	}
}

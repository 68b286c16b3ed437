package window

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// shifted is lead, or lag for a negative offset.
func (c *call) shifted(s *sorted, offset int) result {
	// Counting forwards starts after the row, whether or not its own value counts.
	step, anchors := vector.Bit(offset > 0), s.account.Make[uint32](s.rows)
	for row := range anchors {
		anchors[row] = uint32(s.base + row + step)
	}
	return c.choose(s, s.partitions.firsts(), s.partitions.ends(), anchors, offset-step)
}

func (c *call) nthValue(s *sorted, n int) result {
	firsts, ends := c.frames(s)
	anchors := s.account.Make[uint32](s.rows)
	copy(anchors, firsts)
	return c.choose(s, firsts, ends, anchors, n-1)
}

// skipsNulls reports whether only the values that are not NULL count.
func (c *call) skipsNulls() bool {
	return c.IgnoreNulls && (c.Kind == expr.NthValue || (c.Kind == expr.Lag || c.Kind == expr.Lead) && c.integer(1) != 0)
}

// choose returns the result that takes, for each row, the value that lies
// offset places after its anchor, if that belongs to the rows from its first up
// to its end, and otherwise the call's default. It overwrites the anchors.
func (c *call) choose(s *sorted, firsts, ends, anchors []uint32, offset int) result {
	counted := s.starts()
	if c.skipsNulls() {
		if s.tape != nil {
			counted = s.tape.summaries[c].present
		} else {
			counted = []int{0, len(c.presentRows(s))}
		}
		s.visit(s.starts(), anchors, func(in *sorted, rows []uint32) {
			present, before := c.presentRows(in), 0
			for i, row := range rows {
				for before < len(present) && present[before] < row {
					before++
				}
				rows[i] = uint32(counted[in.chunk] + before)
			}
		})
	}
	low, _ := slices.BinarySearch(anchors, uint32(max(-offset, 0)))
	high, _ := slices.BinarySearch(anchors, uint32(max(counted[len(counted)-1]-offset, 0)))
	targets := anchors[low:max(low, high)]
	for i := range targets {
		targets[i] += uint32(offset)
	}
	if c.skipsNulls() {
		s.visit(counted, targets, func(in *sorted, places []uint32) {
			present := c.presentRows(in)
			for i, place := range places {
				places[i] = present[int(place)-counted[in.chunk]]
			}
		})
	}

	values, chosen := vector.New(s.account, c.Column.Type()), s.account.Make[uint32](s.rows)
	s.visit(s.starts(), targets, func(in *sorted, rows []uint32) {
		for i, row := range rows {
			chosen[i] = row - uint32(in.base)
		}
		values.Append(in.values(c.args[0]), chosen[:len(rows)])
	})
	stride := 0
	switch {
	case len(c.args) < 3:
		values.AppendValue(nil)
	case c.args[2].literal != nil:
		values.AppendValue(c.args[2].literal.Value)
	default:
		values.Append(s.values(c.args[2]), nil)
		stride = 1
	}
	for row := range chosen {
		chosen[row] = uint32(len(targets) + row*stride)
	}
	for i, target := range targets {
		if row := low + i; target >= firsts[row] && target < ends[row] {
			chosen[row] = uint32(i)
		}
	}
	return pick(values, chosen)
}

// presentRows returns the rows whose value is not NULL.
func (c *call) presentRows(s *sorted) []uint32 {
	values, present, count := s.values(c.args[0]), s.account.Make[uint32](s.rows), 0
	for row := range s.rows {
		present[count] = uint32(s.base + row)
		count += vector.Bit(!values.IsNull(row))
	}
	return present[:count]
}

package window

import "github.com/carbidesql/carbide/internal/column/vector"

// choices is the values that lag, lead and nth_value choose among: those that
// count, in order, and then the fallbacks.
type choices struct {
	values *vector.Vector
	// before holds how many values count before each row, and then in all. It is
	// nil when all do.
	before []uint32
	// Row i falls back on the value at fallback + i*stride.
	fallback, stride int
}

func (c *call) newChoices(s *sorted, skipNulls bool, fallback *operand) *choices {
	ch := &choices{values: vector.New(s.account, c.Column.Type())}
	values := s.values(c.args[0])
	if skipNulls && values.MayHaveNulls() {
		ch.before = s.account.Make[uint32](s.rows + 1)
		present, count := s.account.Make[uint32](s.rows), 0
		for row := range s.rows {
			ch.before[row], present[count] = uint32(count), uint32(row)
			count += vector.Bit(!values.IsNull(row))
		}
		ch.before[s.rows] = uint32(count)
		ch.values.Append(values, present[:count])
		s.account.Free(present)
	} else {
		ch.values.Append(values, nil)
	}
	switch ch.fallback = ch.values.Len(); {
	case fallback == nil:
		ch.values.AppendValue(nil)
	case fallback.literal != nil:
		ch.values.AppendValue(fallback.literal.Value)
	default:
		ch.values.Append(s.values(*fallback), nil)
		ch.stride = 1
	}
	return ch
}

// place returns where the first value that counts from a row on lies.
func (ch *choices) place(row uint32) int {
	if ch.before == nil {
		return int(row)
	}
	return int(ch.before[row])
}

// within returns the result that takes the value at the target's place if that
// belongs to the rows from first up to end, and otherwise the fallback. The
// target lies offset places after that of row anchors[i], or of row i+step.
func (ch *choices) within(firsts, ends, anchors []uint32, step, offset int) result {
	return func(s *scratch, first, end int, out *vector.Vector) error {
		for row := first; row < end; row++ {
			anchor := uint32(row + step)
			if anchors != nil {
				anchor = anchors[row]
			}
			target := ch.place(anchor) + offset
			inside := vector.Bit(target >= ch.place(firsts[row])) & vector.Bit(target < ch.place(ends[row]))
			s.rows[row-first] = uint32(inside*target + (1-inside)*(ch.fallback+row*ch.stride))
		}
		out.Gather(ch.values, s.rows[:end-first])
		return nil
	}
}

// shifted is lead, or lag for a negative offset.
func (c *call) shifted(s *sorted, offset int) result {
	var fallback *operand
	if len(c.args) > 2 {
		fallback = &c.args[2]
	}
	ch := c.newChoices(s, c.IgnoreNulls && offset != 0, fallback)
	// Counting forwards starts after the row, whether or not its own value counts.
	step := vector.Bit(offset > 0)
	return ch.within(s.partitions.firsts(), s.partitions.ends(), nil, step, offset-step)
}

func (c *call) nthValue(s *sorted, n int) result {
	firsts, ends := c.frames(s)
	return c.newChoices(s, c.IgnoreNulls, nil).within(firsts, ends, firsts, 0, n-1)
}

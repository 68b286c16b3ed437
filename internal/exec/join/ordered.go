package join

import (
	"math/bits"
	"slices"
	stdsort "sort"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// An ordered table leaves its rows where they are, and finds ranges of a list
// of them: by walking it beside a sorted probe side, or by binary search.

// merged is the table of a sort-merge join.
type merged struct {
	keys *vector.Batch
	// starts says, for each place in the order, whether its keys differ from those before.
	starts []bool
}

func ascending(columns int) []sort.Key {
	keys := make([]sort.Key, columns)
	for i := range keys {
		keys[i] = sort.Key{Column: i, NullsFirst: true}
	}
	return keys
}

func (b *builder) orderByKeys() {
	b.merged = &merged{vector.NewBatch(b.account, b.keyTypes), b.account.Make[bool](b.rows)}
	for _, c := range b.chunks {
		b.merged.keys.Append(c.keys, nil)
	}
	sorter := sort.NewSorter(b.account)
	sorter.Reset(b.rows)
	sorter.Refine(b.merged.keys, ascending(len(b.keyTypes)))
	sorter.MarkStarts(b.merged.starts)
	b.order = sorter.Order()
}

// compareValues orders NULL first.
func compareValues(a *vector.Vector, i int, b *vector.Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return vector.Bit(bNull) - vector.Bit(aNull)
	}
	return vector.Compare(a, i, b, j)
}

// merge finds the candidates of a batch whose keys ascend from those of the batch before.
func (m *matcher) merge() {
	c, found := &m.candidates, 0
	c.first, c.end = m.account.Reuse(c.first, len(c.probe)), m.account.Reuse(c.end, len(c.probe))
	for row := 0; row < len(c.probe) && m.cursor < m.rows; {
		if m.cursorEnd <= m.cursor {
			for m.cursorEnd = m.cursor + 1; m.cursorEnd < m.rows && !m.merged.starts[m.cursorEnd]; {
				m.cursorEnd++
			}
		}
		order, matchable := 0, true
		for k := 0; k < len(m.keys.Columns) && order == 0; k++ {
			order = compareValues(m.merged.keys.Columns[k], int(m.order[m.cursor]), m.keys.Columns[k], row)
			matchable = matchable && (m.node.Keys[k].NullSafe || !m.keys.Columns[k].IsNull(row))
		}
		if order < 0 {
			m.cursor = m.cursorEnd
			continue
		}
		c.probe[found], c.first[found], c.end[found] = uint32(row), uint32(m.cursor), uint32(m.cursorEnd)
		found, row = found+vector.Bit(order == 0 && matchable), row+1
	}
	c.probe, c.first, c.end = c.probe[:found], c.first[:found], c.end[:found]
}

// ranges is the table of a join on inequalities. Its rows are in order of their
// low values, which the probing row's upper limit ends the candidates at. They
// begin where the highest value so far reaches its lower limit. One wide row
// would bring that point forward for all, so rows of like width form tiers.
type ranges struct {
	lows, highs *vector.Vector // either may be nil
	// highest holds, for each place in the order, the row with the highest value so far in its tier.
	highest []uint32
	// tiers holds where each begins, and then the end.
	tiers []int
}

// tierBits makes each tier's rows overlap up to 16 times as many others as the tier before.
const tierBits = 4

// orderByLimits leaves the table as it is if a value fails: the terms will say whether any pair needs it.
func (t *Table) orderByLimits(account *memory.Account) {
	all, stored := account.Make[uint32](t.rows), vector.NewBatch(account, expr.Types(t.payload))
	for row := range all {
		all[row] = uint32(row)
	}
	r, rows := &ranges{tiers: []int{0, t.rows}}, &vector.Batch{}
	for _, limit := range t.limits() {
		values := vector.New(account, limit.Built.Type())
		projection, err := eval.NewProjection(account, t.payload, []expr.Expr{limit.Built})
		for some := range slices.Chunk(all, t.op.Settings.BatchRows) {
			for i := range t.columns {
				t.columns[i].gather(stored.Columns[i], some)
			}
			var computed *vector.Batch
			if stored.Len = len(some); err == nil {
				computed, err = projection.Eval(stored)
			}
			if err != nil {
				return
			}
			values.Append(computed.Columns[0], nil)
		}
		if rows.Columns = append(rows.Columns, values); limit == t.node.Upper {
			r.lows = values
		} else {
			r.highs = values
		}
	}
	sorter := sort.NewSorter(account)
	sorter.Reset(t.rows)
	sorter.Refine(rows, ascending(1))
	t.order, t.ranges = sorter.Order(), r
	if r.lows != nil && r.highs != nil && r.lows.Type.Equal(r.highs.Type) {
		t.formTiers(all)
	}
	r.highest = account.Make[uint32](t.rows)
	for tier, first := range r.tiers[:len(r.tiers)-1] {
		for place := first; r.highs != nil && place < r.tiers[tier+1]; place++ {
			if r.highest[place] = t.order[place]; place > first && compareValues(r.highs, int(r.highest[place-1]), r.highs, int(t.order[place])) > 0 {
				r.highest[place] = r.highest[place-1]
			}
		}
	}
}

// formTiers regroups the order, and may overwrite a buffer of its length.
func (t *Table) formTiers(spare []uint32) {
	r, tierOf := t.ranges, t.op.Memory.Make[uint8](t.rows)
	var counts [32/tierBits + 1]int
	for place, row := range t.order {
		overlapped := stdsort.Search(t.rows-place, func(i int) bool { return compareValues(r.lows, int(t.order[place+i]), r.highs, int(row)) > 0 })
		tierOf[place] = uint8(bits.Len(uint(overlapped)) / tierBits)
		counts[tierOf[place]]++
	}
	r.tiers = r.tiers[:1]
	for tier, count := range counts {
		if counts[tier] = r.tiers[len(r.tiers)-1]; count > 0 {
			r.tiers = append(r.tiers, counts[tier]+count)
		}
	}
	for place, row := range t.order {
		spare[counts[tierOf[place]]] = row
		counts[tierOf[place]]++
	}
	t.order = spare
}

func (s *sides) limits() []*physical.JoinLimit {
	return slices.DeleteFunc([]*physical.JoinLimit{s.node.Upper, s.node.Lower}, func(l *physical.JoinLimit) bool { return l == nil })
}

// search finds a range of candidates for each row of a batch in each tier.
func (m *matcher) search(in *vector.Batch) {
	c, r, room := &m.candidates, m.ranges, in.Len*(len(m.ranges.tiers)-1)
	c.probe, c.first, c.end = m.account.Reuse(c.probe, room)[:0], m.account.Reuse(c.first, room)[:0], m.account.Reuse(c.end, room)[:0]
	limits, err := m.limitValues.Eval(in)
	for row := range in.Len {
		for tier, first := range r.tiers[:len(r.tiers)-1] {
			end := r.tiers[tier+1]
			if err == nil && r.lows != nil {
				end = first + stdsort.Search(end-first, func(i int) bool { return compareValues(r.lows, int(m.order[first+i]), limits.Columns[0], row) > 0 })
			}
			if err == nil && r.highs != nil {
				lower := limits.Columns[len(limits.Columns)-1]
				first += stdsort.Search(end-first, func(i int) bool {
					return !lower.IsNull(row) && compareValues(r.highs, int(r.highest[first+i]), lower, row) >= 0
				})
			}
			if first < end {
				c.probe, c.first, c.end = append(c.probe, uint32(row)), append(c.first, uint32(first)), append(c.end, uint32(end))
			}
		}
	}
}

// extreme returns the least value of a column, or the greatest, or nil if all are NULL.
func extreme(values *vector.Vector, sign int) vector.Value {
	best := 0
	for row := range values.Len() {
		if !values.IsNull(row) && (values.IsNull(best) || sign*vector.Compare(values, row, values, best) > 0) {
			best = row
		}
	}
	return values.Get(best)
}

package window

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// fanOut is how many states of one level of a summary make one of the next.
const fanOut = 32

// summary is what a call learns of a whole tape, so that no chunk has to read all the others.
type summary struct {
	// edges holds where the RANGE frame of the row before each chunk began and ended.
	edges [][2]uint32
	// present holds how many values before each chunk are not NULL, and then in all.
	present []int
	// levels holds the state of each chunk, then of each fanOut of those, and so on.
	levels []states
	// totals holds the result for each partition, where states cannot be shared.
	totals *vector.Vector
}

func (t *tape) summarize() error {
	for _, output := range t.outputs {
		c := output.call
		if c == nil || len(t.chunks) == 0 {
			continue
		}
		t.summaries[c] = &summary{}
		if c.Frame.Range && (c.Frame.Start.Kind == expr.Offset || c.Frame.End.Kind == expr.Offset) {
			t.followEdges(c)
		}
		var err error
		switch {
		case c.skipsNulls():
			t.countPresent(c)
		case c.Kind != expr.AggregateOverFrame:
		case !c.Function.Growing:
			err = t.stackStates(c)
		case c.wholeFrame():
			partitions := int(t.chunks[len(t.chunks)-1].partitions.after())
			t.summaries[c].totals, err = c.newAggregation(t.Context, t.owner.Memory).totals(partitions, t.all)
		}
		if err != nil {
			return err
		}
	}
	return t.Context.Err()
}

// all yields each chunk in turn, until the query is cancelled.
func (t *tape) all(yield func(*sorted) bool) {
	for chunk, more := 0, true; more && chunk < len(t.chunks) && t.Context.Err() == nil; chunk++ {
		account := t.Memory.Open("Window")
		more = yield(t.open(account, chunk))
		account.Close()
	}
}

func (t *tape) followEdges(c *call) {
	sum := t.summaries[c]
	sum.edges = [][2]uint32{{}}
	for s := range t.all {
		firsts, ends := c.frames(s)
		sum.edges = append(sum.edges, [2]uint32{firsts[s.rows-1], ends[s.rows-1]})
	}
}

func (t *tape) countPresent(c *call) {
	sum := t.summaries[c]
	sum.present = []int{0}
	for s := range t.all {
		sum.present = append(sum.present, sum.present[s.chunk]+len(c.presentRows(s)))
	}
}

func (t *tape) stackStates(c *call) error {
	level, workers := newStates(t.owner.Memory, c.Function, len(t.chunks)), make([]*aggregation, t.Threads)
	for i := range workers {
		workers[i] = c.newAggregation(t.Context, t.owner.Memory)
	}
	err := t.Parallel(len(t.chunks), func(worker, chunk int) error {
		account := t.Memory.Open("Window")
		defer account.Close()
		a, args := workers[worker], c.arguments(t.open(account, chunk))
		return a.steps(0, args.Len, func(first, end int) error {
			a.step.Slice(args, first, end)
			return a.accumulator.UpdateOne(level.at(chunk), end-first, a.step.Columns)
		})
	})
	sum := t.summaries[c]
	sum.levels = []states{level}
	for count := len(t.chunks) / fanOut; count > 0 && err == nil; count /= fanOut {
		above := newStates(t.owner.Memory, c.Function, count)
		for i := 0; i < count*fanOut && err == nil; i++ {
			err = workers[0].merge(above.at(i/fanOut), level.at(i))
		}
		level, sum.levels = above, append(sum.levels, above)
	}
	return err
}

func (a *aggregation) merge(into, from memory.Address) error {
	a.into[0], a.from[0] = into, from
	return a.accumulator.Merge(a.into[:1], a.from[:1], 0)
}

// mergeChunks adds the chunks from first up to end to a state.
func (a *aggregation) mergeChunks(into memory.Address, levels []states, first, end int) error {
	for first < end {
		level, span := 0, 1
		for level+1 < len(levels) && first%(span*fanOut) == 0 && first+span*fanOut <= end {
			level, span = level+1, span*fanOut
		}
		if err := a.merge(into, levels[level].at(first/span)); err != nil {
			return err
		}
		first += span
	}
	return nil
}

// cutUnits cuts the tape wherever a frame of the chunk begins or ends, makes
// the stretches between the aggregation's units, and returns the frames in units.
func (a *aggregation) cutUnits(s *sorted, firsts, ends []uint32) (unitFirsts, unitEnds []uint32, err error) {
	cuts := a.account.Make[uint32](2 * s.rows)[:0]
	unitFirsts, unitEnds = a.account.Make[uint32](s.rows), a.account.Make[uint32](s.rows)
	cut := func(row uint32) uint32 {
		if len(cuts) == 0 || cuts[len(cuts)-1] != row {
			cuts = append(cuts, row)
		}
		return uint32(len(cuts) - 1)
	}
	for f, e := 0, 0; f < s.rows || e < s.rows; {
		if e == s.rows || f < s.rows && firsts[f] <= ends[e] {
			unitFirsts[f] = cut(firsts[f])
			f++
		} else {
			unitEnds[e] = cut(ends[e])
			e++
		}
	}
	a.units = len(cuts) - 1
	units := newStates(a.account, a.function, a.units)
	a.add = func(all states, first, end int) error {
		for i := range end - first {
			a.into[i], a.from[i] = all.at(first+i), units.at(first+i)
		}
		return a.accumulator.Merge(a.into[:end-first], a.from[:end-first], 0)
	}
	return unitFirsts, unitEnds, a.fillUnits(s, units, cuts)
}

// fillUnits reads only the chunks that are cut. The summary has the others.
func (a *aggregation) fillUnits(s *sorted, units states, cuts []uint32) (err error) {
	starts, last, unit := s.starts(), int(cuts[len(cuts)-1]), 0
	var numbers []uint32
	for row := int(cuts[0]); row < last && err == nil; {
		for int(cuts[unit+1]) <= row {
			unit++
		}
		chunk := chunkOf(starts, row)
		if end := int(cuts[unit+1]); row == starts[chunk] && end >= starts[chunk+1] {
			after := chunkOf(starts, end) + vector.Bit(end == starts[len(starts)-1])
			row, err = starts[after], a.mergeChunks(units.at(unit), s.tape.summaries[a.call].levels, chunk, after)
			continue
		}
		in := s.at(chunk)
		first, end := row-in.base, min(last-in.base, in.rows)
		numbers = a.account.Reuse(numbers, end)
		for ; row < in.base+end; row++ {
			unit += vector.Bit(int(cuts[unit+1]) <= row)
			numbers[row-in.base] = uint32(unit)
		}
		args := a.call.arguments(in)
		err = a.steps(first, end, func(first, end int) error { return a.update(units, args, numbers, first, end) })
	}
	return err
}

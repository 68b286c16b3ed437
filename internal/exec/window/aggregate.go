package window

import (
	"context"
	"iter"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

const (
	// stepRows is how many states an accumulator is given at a time.
	stepRows = 2048
	// mostGarbage is how much the abandoned states of a growing aggregate may hold.
	mostGarbage = 4 << 20
)

// aggregation is an aggregate call on a series of units. A unit is a row or,
// on a tape, all the rows between two neighbouring ends of frames.
type aggregation struct {
	ctx         context.Context
	account     *memory.Account
	call        *call
	function    *function.Aggregate
	accumulator function.Accumulator
	step        *vector.Batch // a slice of the arguments
	into, from  []memory.Address

	units int
	// add adds each unit from first up to end to its own state.
	add func(all states, first, end int) error
}

func (c *call) newAggregation(ctx context.Context, account *memory.Account) *aggregation {
	return &aggregation{
		ctx: ctx, account: account, call: c, function: c.Function, accumulator: c.Function.NewAccumulator(account),
		step: vector.NewBatch(account, c.Function.Args),
		into: account.Make[memory.Address](2 * stepRows), from: account.Make[memory.Address](2 * stepRows),
	}
}

// states is an array of aggregate states.
type states struct{ base, size memory.Address }

func newStates(account *memory.Account, f *function.Aggregate, count int) states {
	words := account.Zeroed[uint64](max(count*f.StateSize/8, 1))
	return states{memory.AddressOf(&words[0]), memory.Address(f.StateSize)}
}

func (s states) at(i int) memory.Address { return s.base + memory.Address(i)*s.size }

func (c *call) wholeFrame() bool {
	return c.Frame.Start.Kind == expr.Unbounded && c.Frame.End.Kind == expr.Unbounded
}

func (c *call) aggregate(ctx context.Context, s *sorted) (result, error) {
	a := c.newAggregation(ctx, s.account)
	if c.wholeFrame() && s.tape == nil {
		totals, err := a.totals(int(s.partitions.numbers()[s.rows-1])+1, slices.Values([]*sorted{s}))
		return pick(totals, s.partitions.numbers()), err
	}
	if c.wholeFrame() && c.Function.Growing {
		return pick(s.tape.summaries[c].totals, s.partitions.numbers()), nil
	}
	firsts, ends := c.frames(s)
	if c.Function.Growing {
		return a.growing(s, firsts, ends), nil
	}
	if s.tape == nil {
		args := c.arguments(s)
		a.units, a.add = s.rows, func(all states, first, end int) error { return a.update(all, args, nil, first, end) }
	} else {
		var err error
		if firsts, ends, err = a.cutUnits(s, firsts, ends); err != nil {
			return nil, err
		}
	}
	if c.Frame.Start.Kind == expr.Unbounded {
		return a.running(firsts, ends)
	}
	return a.sliding(firsts, ends)
}

func (c *call) arguments(s *sorted) *vector.Batch {
	args := &vector.Batch{Len: s.rows}
	for _, arg := range c.args {
		args.Columns = append(args.Columns, s.values(arg))
	}
	return args
}

// steps calls do for one stretch after another of the numbers from first up to end.
func (a *aggregation) steps(first, end int, do func(first, end int) error) error {
	for ; first < end; first += stepRows {
		if err := a.ctx.Err(); err != nil {
			return err
		}
		if err := do(first, min(first+stepRows, end)); err != nil {
			return err
		}
	}
	return nil
}

// update adds each row to the state of its number or, without numbers, to its own.
func (a *aggregation) update(all states, args *vector.Batch, numbers []uint32, first, end int) error {
	a.step.Slice(args, first, end)
	into := a.into[:end-first]
	switch {
	case numbers == nil:
		for i := range into {
			into[i] = all.at(first + i)
		}
	case numbers[first] == numbers[end-1]:
		return a.accumulator.UpdateOne(all.at(int(numbers[first])), end-first, a.step.Columns)
	default:
		for i, number := range numbers[first:end] {
			into[i] = all.at(int(number))
		}
	}
	return a.accumulator.Update(into, 0, a.step.Columns)
}

// totals returns the result for each of the partitions that the chunks hold.
func (a *aggregation) totals(count int, chunks iter.Seq[*sorted]) (*vector.Vector, error) {
	all := newStates(a.account, a.function, count)
	for s := range chunks {
		args, numbers := a.call.arguments(s), s.partitions.numbers()
		if err := a.steps(0, s.rows, func(first, end int) error { return a.update(all, args, numbers, first, end) }); err != nil {
			return nil, err
		}
	}
	addresses := a.account.Make[memory.Address](count)
	for i := range addresses {
		addresses[i] = all.at(i)
	}
	values := vector.New(a.account, a.function.Result)
	return values, a.accumulator.Finish(addresses, 0, values)
}

// prefixes returns, for each row, the state of the rows from the latest start
// up to it. One more state follows, which is empty. It relies on Merge taking
// its pairs in order.
func (a *aggregation) prefixes(starts []bool) (states, error) {
	prefixes := newStates(a.account, a.function, a.units+1)
	singles := prefixes
	if !a.function.Commutative {
		singles = newStates(a.account, a.function, a.units)
	}
	return prefixes, a.steps(0, a.units, func(first, end int) error {
		if err := a.add(singles, first, end); err != nil {
			return err
		}
		into, from, pairs := a.into, a.from, 0
		for row := first; row < end; row++ {
			into[pairs], from[pairs] = prefixes.at(row), prefixes.at(row-1)
			pairs += 1 - vector.Bit(starts[row])
			if singles != prefixes {
				into[pairs], from[pairs] = prefixes.at(row), singles.at(row)
				pairs++
			}
		}
		return a.accumulator.Merge(into[:pairs], from[:pairs], 0)
	})
}

// suffixes returns, for each row, the state of it and the rows that it is linked to.
func (a *aggregation) suffixes(linkedToNext []bool) (states, error) {
	suffixes := newStates(a.account, a.function, a.units)
	return suffixes, a.steps(0, a.units, func(first, end int) error {
		first, end = a.units-end, a.units-first
		if err := a.add(suffixes, first, end); err != nil {
			return err
		}
		into, from, pairs := a.into, a.from, 0
		for row := end - 1; row >= first; row-- {
			into[pairs], from[pairs] = suffixes.at(row), suffixes.at(row+1)
			pairs += vector.Bit(linkedToNext[row])
		}
		return a.accumulator.Merge(into[:pairs], from[:pairs], 0)
	})
}

// running is for frames that begin with their partition.
func (a *aggregation) running(firsts, ends []uint32) (result, error) {
	starts := a.account.Zeroed[bool](a.units + 1)
	for _, first := range firsts {
		starts[first] = true
	}
	prefixes, err := a.prefixes(starts)
	return func(scratch *memory.Account, first, end int, out *vector.Vector) error {
		frames := scratch.Make[memory.Address](end - first)
		for i := range frames {
			last := int(ends[first+i]) - 1
			if last < int(firsts[first+i]) {
				last = a.units
			}
			frames[i] = prefixes.at(last)
		}
		return a.function.NewAccumulator(scratch).Finish(frames, 0, out)
	}, err
}

// sliding cuts each frame at a pivot, into a suffix that ends there and a prefix
// that begins there. A pivot serves until a frame begins after it, and the next
// is that frame's end, so no row is in two suffix chains or two prefix chains:
// the work is linear however wide the frames are.
func (a *aggregation) sliding(firsts, ends []uint32) (result, error) {
	pivots, starts, linked := a.account.Make[uint32](len(firsts)), a.account.Make[bool](a.units), a.account.Zeroed[bool](a.units)
	vector.Fill(starts, true)
	var pivot, reached uint32
	for row, first := range firsts {
		end := ends[row]
		if first > pivot && first < end {
			pivot, reached = end, end
			vector.Fill(linked[first:end-1], true)
		}
		for ; first < end && reached < end; reached++ {
			starts[reached] = reached == pivot
		}
		pivots[row] = pivot
	}
	prefixes, err := a.prefixes(starts)
	if err != nil {
		return nil, err
	}
	suffixes, err := a.suffixes(linked)
	return func(scratch *memory.Account, first, end int, out *vector.Vector) error {
		count := end - first
		joined, addresses := newStates(scratch, a.function, count), scratch.Make[memory.Address](5*count)
		frames, into, from, pairs := addresses[:count], addresses[count:3*count], addresses[3*count:], 0
		for i := range frames {
			start, pivot, stop := firsts[first+i], pivots[first+i], ends[first+i]
			frames[i] = joined.at(i)
			into[pairs], from[pairs] = frames[i], suffixes.at(int(start))
			pairs += vector.Bit(start < stop) & vector.Bit(start < pivot)
			into[pairs], from[pairs] = frames[i], prefixes.at(int(stop)-1)
			pairs += vector.Bit(start < stop) & vector.Bit(pivot < stop)
		}
		accumulator := a.function.NewAccumulator(scratch)
		if err := accumulator.Merge(into[:pairs], from[:pairs], 0); err != nil {
			return err
		}
		return accumulator.Finish(frames, 0, out)
	}, err
}

// growing is for states that cannot be shared between frames. One state is
// extended while frames begin at the same row, and is otherwise built afresh.
func (a *aggregation) growing(s *sorted, firsts, ends []uint32) result {
	in, args, starts := s, a.call.arguments(s), s.starts()
	return func(scratch *memory.Account, first, end int, out *vector.Vector) error {
		step, value := vector.NewBatch(scratch, a.function.Args), vector.New(scratch, a.function.Result)
		state := newStates(scratch, a.function, 1)
		account := scratch.Open("Window")
		accumulator := a.function.NewAccumulator(account)
		out.Reset(0)
		var start, reached uint32
		for row := first; row < end; row++ {
			if err := a.ctx.Err(); err != nil {
				return err
			}
			changed := row == first || firsts[row] != start
			if changed {
				clear(state.base.Slice[byte](a.function.StateSize))
				start, reached = firsts[row], firsts[row]
				if account.Used() > mostGarbage {
					account.Close()
					account = scratch.Open("Window")
					accumulator = a.function.NewAccumulator(account)
				}
			}
			for ; reached < ends[row]; reached, changed = reached+uint32(step.Len), true {
				if next := s.at(chunkOf(starts, int(reached))); next != in {
					in, args = next, a.call.arguments(next)
				}
				step.Slice(args, int(reached)-in.base, min(int(min(ends[row], reached+stepRows))-in.base, in.rows))
				if err := accumulator.UpdateOne(state.base, step.Len, step.Columns); err != nil {
					return err
				}
			}
			if changed {
				if err := accumulator.Finish([]memory.Address{state.base}, 0, value); err != nil {
					return err
				}
			}
			out.Append(value, nil)
		}
		return nil
	}
}

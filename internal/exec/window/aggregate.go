package window

import (
	"context"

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

// aggregation is an aggregate call on some sorted rows.
type aggregation struct {
	*sorted
	ctx         context.Context
	function    *function.Aggregate
	accumulator function.Accumulator
	args        *vector.Batch
	step        *vector.Batch // a slice of args
	into, from  []memory.Address
}

// states is an array of aggregate states.
type states struct{ base, size memory.Address }

func newStates(account *memory.Account, f *function.Aggregate, count int) states {
	words := account.Zeroed[uint64](max(count*f.StateSize/8, 1))
	return states{memory.AddressOf(&words[0]), memory.Address(f.StateSize)}
}

func (s states) at(i int) memory.Address { return s.base + memory.Address(i)*s.size }

func (c *call) aggregate(ctx context.Context, s *sorted) (result, error) {
	a := &aggregation{
		sorted: s, ctx: ctx, function: c.Function, accumulator: c.Function.NewAccumulator(s.account),
		args: &vector.Batch{Len: s.rows}, step: vector.NewBatch(s.account, c.Function.Args),
		into: s.account.Make[memory.Address](2 * min(s.rows, stepRows)), from: s.account.Make[memory.Address](2 * min(s.rows, stepRows)),
	}
	for _, arg := range c.args {
		a.args.Columns = append(a.args.Columns, s.values(arg))
	}
	if c.Frame.Start.Kind == expr.Unbounded && c.Frame.End.Kind == expr.Unbounded {
		return a.wholePartitions()
	}
	firsts, ends := c.frames(s)
	switch {
	case c.Function.Growing:
		return a.growing(firsts, ends), nil
	case c.Frame.Start.Kind == expr.Unbounded:
		return a.running(firsts, ends)
	default:
		return a.sliding(firsts, ends)
	}
}

// steps calls do for one stretch of the rows after another.
func (a *aggregation) steps(do func(first, end int) error) error {
	for first := 0; first < a.rows; first += stepRows {
		if err := a.ctx.Err(); err != nil {
			return err
		}
		if err := do(first, min(first+stepRows, a.rows)); err != nil {
			return err
		}
	}
	return nil
}

// update adds each row to the state of its number or, without numbers, to its own.
func (a *aggregation) update(all states, numbers []uint32, first, end int) error {
	a.step.Slice(a.args, first, end)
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

func (a *aggregation) wholePartitions() (result, error) {
	numbers := a.partitions.numbers()
	count := int(numbers[a.rows-1]) + 1
	all := newStates(a.account, a.function, count)
	if err := a.steps(func(first, end int) error { return a.update(all, numbers, first, end) }); err != nil {
		return nil, err
	}
	addresses := a.account.Make[memory.Address](count)
	for i := range addresses {
		addresses[i] = all.at(i)
	}
	values := vector.New(a.account, a.function.Result)
	return pick(values, numbers), a.accumulator.Finish(addresses, 0, values)
}

// prefixes returns, for each row, the state of the rows from the latest start
// up to it. One more state follows, which is empty. It relies on Merge taking
// its pairs in order.
func (a *aggregation) prefixes(starts []bool) (states, error) {
	prefixes := newStates(a.account, a.function, a.rows+1)
	singles := prefixes
	if !a.function.Commutative {
		singles = newStates(a.account, a.function, a.rows)
	}
	return prefixes, a.steps(func(first, end int) error {
		if err := a.update(singles, nil, first, end); err != nil {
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
	suffixes := newStates(a.account, a.function, a.rows)
	return suffixes, a.steps(func(first, end int) error {
		first, end = a.rows-end, a.rows-first
		if err := a.update(suffixes, nil, first, end); err != nil {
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
	prefixes, err := a.prefixes(a.partitions.starts)
	return func(s *scratch, first, end int, out *vector.Vector) error {
		frames := s.account.Make[memory.Address](end - first)
		for i := range frames {
			last := int(ends[first+i]) - 1
			if last < int(firsts[first+i]) {
				last = a.rows
			}
			frames[i] = prefixes.at(last)
		}
		return a.function.NewAccumulator(s.account).Finish(frames, 0, out)
	}, err
}

// sliding cuts each frame at a pivot, into a suffix that ends there and a prefix
// that begins there. A pivot serves until a frame begins after it, and the next
// is that frame's end, so no row is in two suffix chains or two prefix chains:
// the work is linear however wide the frames are.
func (a *aggregation) sliding(firsts, ends []uint32) (result, error) {
	pivots, starts, linked := a.account.Make[uint32](a.rows), a.account.Make[bool](a.rows), a.account.Zeroed[bool](a.rows)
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
	return func(s *scratch, first, end int, out *vector.Vector) error {
		count := end - first
		joined, addresses := newStates(s.account, a.function, count), s.account.Make[memory.Address](5*count)
		frames, into, from, pairs := addresses[:count], addresses[count:3*count], addresses[3*count:], 0
		for i := range frames {
			start, pivot, stop := firsts[first+i], pivots[first+i], ends[first+i]
			frames[i] = joined.at(i)
			into[pairs], from[pairs] = frames[i], suffixes.at(int(start))
			pairs += vector.Bit(start < stop) & vector.Bit(start < pivot)
			into[pairs], from[pairs] = frames[i], prefixes.at(int(stop)-1)
			pairs += vector.Bit(start < stop) & vector.Bit(pivot < stop)
		}
		accumulator := a.function.NewAccumulator(s.account)
		if err := accumulator.Merge(into[:pairs], from[:pairs], 0); err != nil {
			return err
		}
		return accumulator.Finish(frames, 0, out)
	}, err
}

// growing is for states that cannot be shared between frames. One state is
// extended while frames begin at the same row, and is otherwise built afresh.
func (a *aggregation) growing(firsts, ends []uint32) result {
	return func(s *scratch, first, end int, out *vector.Vector) error {
		step, value := vector.NewBatch(s.account, a.function.Args), vector.New(s.account, a.function.Result)
		state := newStates(s.account, a.function, 1)
		account := s.account.Open("Window")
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
					account = s.account.Open("Window")
					accumulator = a.function.NewAccumulator(account)
				}
			}
			for ; reached < ends[row]; reached, changed = reached+uint32(step.Len), true {
				step.Slice(a.args, int(reached), int(min(ends[row], reached+stepRows)))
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

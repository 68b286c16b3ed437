package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
)

// shape is the keys of a group and the states that lie side by side for it.
type shape struct {
	keyTypes  []types.Type
	functions []*function.Aggregate
	offsets   []int
	stateSize int
	// results and saved are the columns that the states finish in, and are saved in.
	results, saved []types.Type
}

func newShape(keyTypes []types.Type, functions []*function.Aggregate) *shape {
	s := &shape{keyTypes: keyTypes, functions: functions}
	for _, f := range functions {
		s.offsets, s.results, s.saved = append(s.offsets, s.stateSize), append(s.results, f.Result), append(s.saved, f.Saved...)
		s.stateSize += f.StateSize
	}
	return s
}

func (s *shape) growing() bool {
	return slices.ContainsFunc(s.functions, func(f *function.Aggregate) bool { return f.Growing })
}

// states works on all states of some groups at once. In each group's row they
// begin at offset. It belongs to one worker.
type states struct {
	*shape
	account      *memory.Account
	offset       int
	accumulators []function.Accumulator
	loaded       []memory.Address
	blank        []byte
}

func (s *shape) newStates(account *memory.Account, offset int) *states {
	all := &states{shape: s, account: account, offset: offset}
	for _, f := range s.functions {
		all.accumulators = append(all.accumulators, f.NewAccumulator(account))
	}
	return all
}

// empty returns the rows of n empty states, which last until the next call.
func (s *states) empty(n int) []memory.Address {
	s.blank, s.loaded = s.account.Reuse(s.blank, n*s.stateSize+1), s.account.Reuse(s.loaded, n)
	clear(s.blank)
	for i := range s.loaded {
		s.loaded[i] = memory.AddressOf(&s.blank[i*s.stateSize]) - memory.Address(s.offset)
	}
	return s.loaded
}

// single returns the row of an empty state that lasts.
func (s *states) single() []memory.Address {
	return []memory.Address{memory.AddressOf(&s.account.Zeroed[byte](s.stateSize + 1)[0]) - memory.Address(s.offset)}
}

// update takes one group for all rows, or one for each.
func (s *states) update(call int, groups []memory.Address, rows int, args []*vector.Vector) error {
	if len(groups) == 1 {
		return s.accumulators[call].UpdateOne(groups[0]+memory.Address(s.offset+s.offsets[call]), rows, args)
	}
	return s.accumulators[call].Update(groups, s.offset+s.offsets[call], args)
}

func (s *states) merge(into, from []memory.Address) error {
	for call, accumulator := range s.accumulators {
		if err := accumulator.Merge(into, from, s.offset+s.offsets[call]); err != nil {
			return err
		}
	}
	return nil
}

func (s *states) finish(groups []memory.Address, results []*vector.Vector) error {
	for call, accumulator := range s.accumulators {
		if err := accumulator.Finish(groups, s.offset+s.offsets[call], results[call]); err != nil {
			return err
		}
	}
	return nil
}

func (s *states) save(groups []memory.Address, saved []*vector.Vector) error {
	for call, accumulator := range s.accumulators {
		n := len(s.functions[call].Saved)
		if err := accumulator.Save(groups, s.offset+s.offsets[call], saved[:n]); err != nil {
			return err
		}
		saved = saved[n:]
	}
	return nil
}

// absorb merges saved states into the groups.
func (s *states) absorb(groups []memory.Address, saved []*vector.Vector) error {
	if len(saved) == 0 {
		return nil
	}
	loaded := s.empty(len(groups))
	for call, accumulator := range s.accumulators {
		n := len(s.functions[call].Saved)
		accumulator.Load(loaded, s.offset+s.offsets[call], saved[:n])
		saved = saved[n:]
	}
	return s.merge(groups, loaded)
}

package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// A state that refers to no other memory is saved as its words, a BIGINT column each.

func savedWords(stateSize int) []types.Type {
	return slices.Repeat([]types.Type{types.Long}, stateSize/8)
}

func saveWords(rows []memory.Address, offset int, saved []*vector.Vector) {
	for w, column := range saved {
		column.Reset(len(rows))
		words, at := column.Values[uint64](), memory.Address(offset+8*w)
		for i, row := range rows {
			words[i] = *(row + at).As[uint64]()
		}
	}
}

func loadWords(rows []memory.Address, offset int, saved []*vector.Vector) {
	for w, column := range saved {
		words, at := column.Values[uint64](), memory.Address(offset+8*w)
		for i, row := range rows {
			*(row + at).As[uint64]() = words[i]
		}
	}
}

func (f *folder[S]) Save(rows []memory.Address, offset int, saved []*vector.Vector) error {
	if f.save == nil {
		saveWords(rows, offset, saved)
		return nil
	}
	for _, column := range saved {
		column.Reset(len(rows))
	}
	return f.save(states[S]{rows, memory.Address(offset)}, saved)
}

func (f *folder[S]) Load(rows []memory.Address, offset int, saved []*vector.Vector) {
	if f.load == nil {
		loadWords(rows, offset, saved)
	} else {
		f.load(states[S]{rows, memory.Address(offset)}, saved)
	}
}

func (c *rowCounter) Save(rows []memory.Address, offset int, saved []*vector.Vector) error {
	saveWords(rows, offset, saved)
	return nil
}

func (c *rowCounter) Load(rows []memory.Address, offset int, saved []*vector.Vector) {
	loadWords(rows, offset, saved)
}

// A slot is saved as its value, and whether it has one.

func savedSlots(of ...types.Type) (saved []types.Type) {
	for _, t := range of {
		saved = append(saved, t, types.Boolean)
	}
	return saved
}

// slotIn names one slot of a state.
type slotIn[S any] struct {
	holder *holder
	of     func(*S) *slot
}

func wholeSlot(h *holder) slotIn[slot] { return slotIn[slot]{h, func(s *slot) *slot { return s }} }

// withSlots completes a fold whose state is some slots, the first of which is its result.
func (f fold[S]) withSlots(slots ...slotIn[S]) fold[S] {
	f.finish = slots[0].finish
	f.save = func(states states[S], saved []*vector.Vector) error {
		for n, s := range slots {
			if err := s.finish(states, saved[2*n]); err != nil {
				return err
			}
			for i, set := 0, saved[2*n+1].Values[bool](); i < len(set); i++ {
				set[i] = s.of(states.at(i)).status != unset
			}
		}
		return nil
	}
	f.load = func(states states[S], saved []*vector.Vector) {
		for n, s := range slots {
			cells, nulls := s.holder.cells(saved[2*n])
			for i, set := range saved[2*n+1].Values[bool]() {
				if set {
					s.holder.put(s.of(states.at(i)), cells, nulls, i)
				}
			}
		}
	}
	return f
}

package parquet

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
)

// slot is one worker's state for one of the request's columns.
type slot struct {
	account *memory.Account
	column  *chunk.Column
	binding *chunk.Binding // nil if the file's value is constant
	output  bool
	// firstAddress is that of the row group's first row if the column numbers the rows, and otherwise -1.
	firstAddress int64

	// values are those of the rows still in play, or nil if not read yet.
	values *vector.Vector
	// setAside keeps them while rows of earlier windows are emitted.
	setAside *vector.Vector
	// lastUse is the place of the last active filter that reads the column, or -1.
	lastUse int

	// A column that is filtered and output is read before its rows are known to
	// pass. Those of earlier batches wait in held, or as heldCodes if heldDictionary is set.
	held, heldView *vector.Vector
	heldCodes      []uint32
	heldDictionary *vector.Dictionary

	dictionaryID uint64
	staysCoded   bool // for that dictionary

	constant       *vector.Vector
	flat, narrowed [2]*vector.Vector
}

func newSlot(source *chunk.Source, field types.Field) *slot {
	fresh := func() *vector.Vector { return vector.New(source.Account, field.Type) }
	return &slot{
		account: source.Account, column: chunk.NewColumn(source, field),
		held: fresh(), heldView: fresh(), constant: fresh(),
		flat: [2]*vector.Vector{fresh(), fresh()}, narrowed: [2]*vector.Vector{fresh(), fresh()},
	}
}

// carried reports whether the column's values go with the rows through the filters.
func (s *slot) carried() bool { return s.output && s.lastUse >= 0 && s.binding != nil }

// load reads the rows, unless the slot has them.
func (s *slot) load(rows chunk.Rows) (err error) {
	if s.firstAddress >= 0 {
		s.number(rows)
	} else if s.binding == nil {
		s.values = s.constant
		s.values.Repeat(rows.Len)
	} else if s.values == nil {
		s.values, err = s.column.Read(rows)
	}
	return err
}

func (s *slot) narrow(selected []uint32) {
	target := s.narrowed[vector.Bit(s.values == s.narrowed[0])]
	target.Gather(s.values, selected)
	s.values = target
}

// flatten returns the values flat.
func (s *slot) flatten() *vector.Vector {
	target := s.flat[vector.Bit(s.setAside != nil)]
	if s.values.Form() == vector.Coded {
		return chunk.Flatten(s.values, target)
	}
	return s.values.Flatten(target)
}

// settle gives the values the form that operators do best with: strings stay
// coded if the rows expected from the chunk repeat them, and all else is flat.
func (s *slot) settle(expectedRows float64) *vector.Vector {
	dictionary := s.values.Dictionary()
	if dictionary == nil {
		return s.values
	}
	if s.dictionaryID != dictionary.ID {
		s.dictionaryID = dictionary.ID
		s.staysCoded = s.values.Layout == types.ViewLayout && fewEntries(dictionary.Values.Len(), expectedRows)
	}
	if !s.staysCoded {
		s.values = s.flatten()
	}
	return s.values
}

// hold keeps the values after the so many rows already held. Codes stay codes
// for as long as they have one dictionary.
func (s *slot) hold(rows int) {
	dictionary := s.values.Dictionary()
	if rows == 0 {
		s.held.Reset(0)
		s.heldDictionary = dictionary
	}
	if s.heldDictionary != nil && s.heldDictionary != dictionary {
		s.held.Append(s.takeHeld(rows), nil)
		s.heldDictionary = nil
	}
	if s.heldDictionary == nil {
		s.held.Append(s.values, nil)
		return
	}
	s.heldCodes = s.account.Resize(s.heldCodes[:rows], rows+s.values.Len())
	copy(s.heldCodes[rows:], s.values.Codes())
}

// takeHeld returns the so many rows that are held.
func (s *slot) takeHeld(rows int) *vector.Vector {
	if s.heldDictionary == nil {
		return s.held
	}
	s.heldView.BorrowCodes(s.heldCodes[:rows], s.heldDictionary)
	return s.heldView
}

package aggregate

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/keys"
)

const (
	// Cells cost their clearing. This many are always worth it, and
	// cellsPerRow more for every row that has come by.
	freeCells   = 16 << 10
	cellsPerRow = 8
	mostCells   = 2 << 20
	// pending marks a cell whose key is about to be looked up.
	pending = 1
)

// shortcut finds groups without hashing when every key is a dictionary code, a
// constant or an integer from a narrow range: together they index an array of
// the rows found so far.
type shortcut struct {
	account *memory.Account
	axes    []axis
	cells   []memory.Address
	credit  int // the cells that may be cleared next
	// After failing, the shortcut sits out ever more batches.
	rest, rested int

	places, missed, waiting []uint32
	groups                  []memory.Address
	newKeys                 *vector.Batch
}

// axis maps one key to a number below size.
type axis struct {
	form         vector.Form
	size         int
	dictionaryID uint64
	constant     *vector.Vector
	// The integers of window count from one, after NULL.
	window  keys.Range
	values  []int64
	scratch []int64
}

// groupsOf returns nil if the keys do not suit. It asks lookUp for those that it does not know.
func (s *shortcut) groupsOf(columns *vector.Batch, lookUp func(*vector.Batch) []memory.Address) []memory.Address {
	s.credit += cellsPerRow * columns.Len
	if s.rested < s.rest {
		s.rested++
		return nil
	}
	if !s.fit(columns) {
		s.cells = s.cells[:0]
		s.rest, s.rested = min(2*s.rest+1, 32), 0
		return nil
	}
	s.rest = 0
	places := s.locate(columns)
	s.groups = s.account.Reuse(s.groups, len(places))
	groups, cells, least := s.groups[:len(places)], s.cells, memory.Address(pending)
	for i, place := range places {
		groups[i] = cells[place]
		least = min(least, groups[i])
	}
	if least == 0 {
		s.learn(columns, places, lookUp)
	}
	return groups
}

// learn looks up each unknown key once.
func (s *shortcut) learn(columns *vector.Batch, places []uint32, lookUp func(*vector.Batch) []memory.Address) {
	s.missed, s.waiting = s.account.Reuse(s.missed, columns.Len), s.account.Reuse(s.waiting, columns.Len)
	waiting, missed, cells := s.waiting, s.missed, s.cells
	unknown, first := 0, 0
	for i, group := range s.groups {
		waiting[unknown] = uint32(i)
		unknown += vector.Bit(group == 0)
	}
	for _, row := range waiting[:unknown] {
		cell := &cells[places[row]]
		missed[first] = row
		first += vector.Bit(*cell == 0)
		*cell = pending
	}
	s.newKeys.Gather(columns, missed[:first])
	for i, group := range lookUp(s.newKeys) {
		cells[places[missed[i]]] = group
	}
	for _, row := range waiting[:unknown] {
		s.groups[row] = cells[places[row]]
	}
}

// fit adjusts the axes to a batch, clearing the cells if any changed.
func (s *shortcut) fit(columns *vector.Batch) bool {
	if s.axes == nil {
		s.axes, s.newKeys = make([]axis, len(columns.Columns)), &vector.Batch{}
		for i, column := range columns.Columns {
			s.axes[i] = axis{constant: vector.New(s.account, column.Type), window: keys.NoRange}
			s.newKeys.Columns = append(s.newKeys.Columns, vector.New(s.account, column.Type))
		}
	}
	allowed := min(freeCells+s.credit, mostCells)
	size, changed := 1, len(s.cells) == 0
	for i, column := range columns.Columns {
		axis := &s.axes[i]
		if column.Form() == vector.Flat && !keys.IsInteger(column.Type) {
			return false
		}
		changed = axis.fit(s.account, column, allowed/size) || changed
		if axis.size > mostCells/size {
			return false
		}
		size *= axis.size
	}
	if !changed {
		return true
	}
	if size > allowed {
		return false
	}
	s.credit = max(s.credit-size, 0)
	s.cells = s.account.Reuse(s.cells, size)
	clear(s.cells)
	return true
}

// fit reports whether the axis had to change.
func (a *axis) fit(account *memory.Account, column *vector.Vector, allowed int) bool {
	sameForm := a.form == column.Form() && a.size > 0
	switch a.form = column.Form(); a.form {
	case vector.Coded:
		if sameForm && a.dictionaryID == column.Dictionary().ID {
			return false
		}
		a.dictionaryID, a.size = column.Dictionary().ID, column.Dictionary().Values.Len()
	case vector.Constant:
		if sameForm && vector.Compare(a.constant, 0, column, 0) == 0 {
			return false
		}
		a.constant.Reset(0)
		a.constant.Append(column, []uint32{0})
		a.size = 1
	default:
		a.values = keys.Widen(account, &a.scratch, column)
		needed := keys.RangeOf(a.values, column.Nulls())
		if sameForm && a.window.Union(needed) == a.window {
			return false
		}
		a.window = widened(a.window, needed, allowed-1)
		a.size = a.window.Size() + 1
	}
	return true
}

// widened returns a window around needed, with the old one in it if it can, and
// with slack so that drifting keys seldom move it.
func widened(old, needed keys.Range, allowed int) keys.Range {
	window := old.Union(needed)
	slack := int64(window.Size() / 4)
	if window.Size() > allowed {
		// The keys have moved on, as ascending ones do: look ahead.
		window, slack = needed, int64(max(min(allowed, freeCells*4)-needed.Size(), 0))
	} else if window.Size()+2*int(slack) > allowed {
		return window
	} else if window.Low > math.MinInt64+slack {
		window.Low -= slack
	}
	if window.Size() > 0 && window.High < math.MaxInt64-slack {
		window.High += slack
	}
	return window
}

// locate returns the cell of each row.
func (s *shortcut) locate(columns *vector.Batch) []uint32 {
	if len(s.axes) == 1 && s.axes[0].form == vector.Coded {
		return columns.Columns[0].Codes()
	}
	s.places = s.account.Reuse(s.places, columns.Len)
	places, stride := s.places, uint32(1)
	clear(places)
	for i, column := range columns.Columns {
		axis := &s.axes[i]
		before := axis.window.Low - 1
		switch nulls := column.Nulls(); {
		case axis.form == vector.Constant:
		case axis.form == vector.Coded:
			for row, code := range column.Codes()[:len(places)] {
				places[row] += code * stride
			}
		case nulls == nil:
			for row, x := range axis.values[:len(places)] {
				places[row] += uint32(x-before) * stride
			}
		default:
			for row, x := range axis.values[:len(places)] {
				places[row] += uint32(x-before) * stride * uint32(vector.Bit(!nulls[row]))
			}
		}
		stride *= uint32(axis.size)
	}
	return places
}

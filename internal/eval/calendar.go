package eval

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

const (
	// leastCostByDay is the work from which a term is worth looking up by its date.
	leastCostByDay = 12
	// A calendar is whole pages of days, so that it seldom has to grow.
	pageDays, mostDays = 1 << 9, 1 << 15
)

// calendar codes a flat column of dates by a dictionary of consecutive days.
// Tables have far fewer days than rows, whichever way their files store them.
type calendar struct {
	first, last int32
	hasNull     bool // the entry after the last day is NULL
	tooLong     bool
	dictionary  *vector.Dictionary
	days, coded *vector.Vector
	epoch       uint64
}

func newCalendar(account *memory.Account) *calendar {
	return &calendar{first: math.MaxInt32, last: math.MinInt32, days: vector.New(account, types.Date), coded: vector.New(account, types.Date)}
}

// suitsCalendar leaves out nested results, which may be too large to keep for every day.
func (t *term) suitsCalendar() bool {
	return t.column.dataType.Kind == types.DateKind && t.cost >= leastCostByDay && !t.foreign && !t.dataType.Nested()
}

// byDay returns the flat dates that were just computed as a coded vector, or as they are if they lie too far apart.
func (n *node) byDay() *vector.Vector {
	if n.calendar == nil {
		n.calendar = newCalendar(n.scope.account)
	}
	c := n.calendar
	if c.epoch != n.scope.epoch && !c.tooLong && !c.code(n.result) {
		c.cover(n.result)
		c.tooLong = c.tooLong || !c.code(n.result)
	}
	if c.epoch = n.scope.epoch; c.tooLong {
		return n.result
	}
	return c.coded
}

// code reports whether the dictionary has every one of the dates.
func (c *calendar) code(dates *vector.Vector) bool {
	days, nulls := dates.Values[int32](), dates.Nulls()
	if c.dictionary == nil || nulls != nil && !c.hasNull {
		return false
	}
	codes, first, count := c.coded.ResetCoded(len(days), c.dictionary)[:len(days)], c.first, uint32(c.last-c.first)+1
	var highest uint32
	if nulls == nil {
		for i, day := range days {
			codes[i] = uint32(day - first)
			highest = max(highest, codes[i])
		}
		return highest < count
	}
	for i, day := range days {
		isNull := -uint32(vector.Bit(nulls[i]))
		code := uint32(day-first) &^ isNull
		codes[i], highest = code|count&isNull, max(highest, code)
	}
	return highest < count
}

// cover makes a dictionary that has these dates too.
func (c *calendar) cover(dates *vector.Vector) {
	for i, day := range dates.Values[int32]() {
		if !dates.IsNull(i) {
			c.first, c.last = min(c.first, day&^(pageDays-1)), max(c.last, day|(pageDays-1))
		}
	}
	count := int(c.last) - int(c.first) + 1
	if c.tooLong = count < 0 || count > mostDays; c.tooLong {
		return
	}
	c.hasNull = c.hasNull || dates.Nulls() != nil
	c.days.Reset(count + vector.Bit(c.hasNull))
	for i := range count {
		c.days.Values[int32]()[i] = c.first + int32(i)
	}
	if c.hasNull {
		c.days.SetNull(count)
	}
	c.dictionary = vector.NewDictionary(c.days)
}

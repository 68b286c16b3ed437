package csvtext

import (
	"bytes"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
	"github.com/carbidesql/carbide/internal/text/record"
)

// Cell is the value of one field, without its quotes, in a memory buffer. A negative size is NULL.
type Cell struct {
	At   memory.Address
	Size int
}

// Null is the cell of a field that is NULL or missing.
var Null = Cell{Size: -1}

// Bytes returns the value of a cell that is not NULL.
func (c Cell) Bytes() []byte { return c.At.Slice[byte](c.Size) }

// AppendCells appends the fields of one record, with every option applied. Their
// values are copied to the arena.
func (o *Options) AppendCells(cells []Cell, line []byte, arena *memory.Arena) []Cell {
	room := arena.Bytes(len(line) + 1)[:0]
	for {
		for line = line[o.Indent(line):]; o.TrimLeading && len(line) > 0 && line[0] <= ' ' && !o.SeparatorAt(line, 0); {
			line = line[1:]
		}
		var value []byte
		var length int
		quoted := o.opensQuote(line)
		if quoted {
			value, length, _ = o.Unquote(room, line)
		} else {
			length = o.nextSeparator(line, 0)
			if value = append(room, line[:length]...); o.TrimTrailing {
				value = trimTrailing(value)
			}
		}
		if room = room[len(value):len(value)]; quoted && len(value) == 0 && o.EmptyValue != "" {
			value = append(arena.Bytes(len(o.EmptyValue))[:0], o.EmptyValue...)
		}
		if len(value) == 0 && !quoted || string(value) == o.NullValue {
			cells = append(cells, Null)
		} else {
			cells = append(cells, Cell{memory.AddressOf(&value[:1][0]), len(value)})
		}
		if length == len(line) {
			return cells
		}
		line = line[length+len(o.Separator):]
	}
}

func trimTrailing(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// Readable reports whether a field can be read as a type.
func Readable(t types.Type) bool { return !t.Nested() && t.Kind != types.CalendarKind }

// Convert fills out, which has a row for each cell. It makes a row NULL, and
// tells malformed, where a cell is no value of the type.
func (o *Options) Convert(cells []Cell, out *vector.Vector, zone *civil.Zone, malformed func(row int)) {
	c := conversion{o, cells, out, malformed}
	switch t := out.Type; t.Kind {
	case types.StringKind, types.BinaryKind:
		c.strings()
	case types.BooleanKind:
		c.parse(record.ParseBool)
	case types.ByteKind:
		c.integers[int8]()
	case types.ShortKind:
		c.integers[int16]()
	case types.IntKind:
		c.integers[int32]()
	case types.LongKind:
		c.integers[int64]()
	case types.FloatKind:
		c.parse(func(b []byte) (float32, bool) { return parseFloating(o, b, record.ParseFloat) })
	case types.DoubleKind:
		c.doubles()
	case types.DateKind:
		c.parse(o.Times.ParseDate)
	case types.TimestampKind:
		c.parse(func(b []byte) (int64, bool) { return o.Times.ParseTimestamp(b, zone) })
	case types.TimestampNTZKind:
		c.parse(o.Times.ParseTimestampNTZ)
	case types.YearMonthKind:
		c.parse(record.IntervalParser[int32](t))
	case types.DayTimeKind:
		c.parse(record.IntervalParser[int64](t))
	case types.CalendarKind:
		c.parse(func(b []byte) (types.CalendarInterval, bool) {
			interval, outcome := text.ParseCalendarInterval(b)
			return interval, outcome == text.Valid
		})
	case types.DecimalKind:
		if out.Layout == types.Int128Layout {
			c.parse(func(b []byte) (decimal.Int128, bool) { return record.ParseDecimal(b, t) })
			return
		}
		c.parse(func(b []byte) (int64, bool) {
			value, ok := record.ParseDecimal(b, t)
			return int64(value.Lo), ok
		})
	default: // the NULL type, which Reset has filled
	}
}

func parseFloating[T float32 | float64](o *Options, b []byte, parse func([]byte) (T, bool)) (T, bool) {
	if i := slices.Index(o.nonFinite[:], text.Borrow(b)); i >= 0 {
		return T([...]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i]), true
	}
	return parse(b)
}

// conversion turns the cells of some rows into a vector.
type conversion struct {
	*Options
	cells     []Cell
	out       *vector.Vector
	malformed func(row int)
}

func (c *conversion) strings() {
	views := c.out.Values[vector.View]()
	for i, cell := range c.cells {
		if cell.Size >= 0 {
			views[i] = vector.ViewAt(cell.At, cell.Size)
		} else {
			c.out.SetNull(i)
		}
	}
}

// integers and doubles are parse with a direct call for the plainest spellings.
func (c *conversion) integers[T int8 | int16 | int32 | int64]() {
	values := c.out.Values[T]()
	for i, cell := range c.cells {
		if cell.Size > 0 {
			if value, ok := text.ParsePaddedInt(cell.Bytes()); ok && int64(T(value)) == value {
				values[i] = T(value)
				continue
			}
		}
		c.parseOne(values, i, record.ParseInt[T])
	}
}

func (c *conversion) doubles() {
	values := c.out.Values[float64]()
	parse := func(b []byte) (float64, bool) { return parseFloating(c.Options, b, record.ParseDouble) }
	// A number such as -999 may stand for NaN.
	plain := !slices.ContainsFunc(c.nonFinite[:], func(word string) bool { return bytes.ContainsAny([]byte(word), "0123456789") })
	for i, cell := range c.cells {
		ok := plain && cell.Size > 0
		if ok {
			values[i], ok = text.ParsePaddedDouble(cell.Bytes())
		}
		if !ok {
			c.parseOne(values, i, parse)
		}
	}
}

func (c *conversion) parse[T any](parse func([]byte) (T, bool)) {
	values := c.out.Values[T]()
	for i := range c.cells {
		c.parseOne(values, i, parse)
	}
}

func (c *conversion) parseOne[T any](values []T, i int, parse func([]byte) (T, bool)) {
	if cell := c.cells[i]; cell.Size >= 0 {
		var ok bool
		if values[i], ok = parse(cell.Bytes()); ok {
			return
		}
		c.malformed(i)
	}
	c.out.SetNull(i)
}

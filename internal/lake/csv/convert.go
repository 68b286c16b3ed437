package csv

import (
	"bytes"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text"
)

// cell is the value of one field, without its quotes. A negative size is NULL.
type cell struct {
	at   memory.Address
	size int
}

var null = cell{size: -1}

func (c cell) bytes() []byte { return c.at.Slice[byte](c.size) }

// cut returns one field of the records. Values that had escapes lie in the arena.
func (d *decoder) cut(place int, rows []uint32, arena *memory.Arena) []cell {
	d.cells = d.account.Reuse(d.cells, len(rows))
	cells := d.cells
	if place == 0 {
		d.cutFirst(cells, rows)
	} else {
		cutLater(cells, rows, d.records, &d.marks[0], uint32(place), memory.AddressOf(&d.chunk[0]), len(d.separator))
	}
	if d.spaced {
		for i, c := range cells {
			if c.size > 0 && d.indent(c.bytes()) > 0 {
				cells[i] = cellOf(c.at+1, c.size-1)
			}
		}
	}
	if d.quoted {
		for i, c := range cells {
			if c.size > 0 && *c.at.As[byte]() == d.quote {
				cells[i] = d.unquoted(c, arena)
			}
		}
	}
	if d.quoted || d.nullValue != "" {
		for i, c := range cells {
			if c.size == len(d.nullValue) && string(c.bytes()) == d.nullValue {
				cells[i] = null
			}
		}
	}
	return cells
}

// cellOf makes an empty field NULL.
func cellOf(at memory.Address, size int) cell { return cell{at, size | (size-1)>>63} }

func (d *decoder) cutFirst(cells []cell, rows []uint32) {
	for i, row := range rows {
		r := d.records[row]
		cells[i] = cellOf(memory.AddressOf(&d.chunk[r.start]), int(d.marks[r.first]-r.start))
	}
}

// cutLater stands alone so that its loop keeps everything in registers.
//
//go:noinline
func cutLater(cells []cell, rows []uint32, records []record, marks *uint32, place uint32, chunk memory.Address, gap int) {
	cells = cells[:len(rows)]
	for i, row := range rows {
		if r := &records[row]; place < r.fields {
			around := (memory.AddressOf(marks) + 4*memory.Address(r.first+place-1)).As[[2]uint32]()
			start := int(around[0]) + gap
			cells[i] = cellOf(chunk+memory.Address(start), int(around[1])-start)
		} else {
			cells[i] = null
		}
	}
}

func (d *decoder) unquoted(c cell, arena *memory.Arena) cell {
	field := c.bytes()
	if bytes.IndexByte(field[1:], d.quote) == len(field)-2 && len(field) > 1 && (!d.escaped || bytes.IndexByte(field, d.escape) < 0) {
		return cell{c.at + 1, c.size - 2}
	}
	room := arena.Bytes(len(field))
	value, _, _ := d.unquote(room[:0], field)
	return cell{memory.AddressOf(&room[0]), len(value)}
}

func (d *decoder) Column(field int, rows []uint32, out *vector.Vector, faults []lines.Fault) {
	c := conversion{d.cut(d.places[field], rows, out.Arena()), rows, out, faults}
	switch t := out.Type; t.Kind {
	case types.StringKind, types.BinaryKind:
		c.strings()
	case types.BooleanKind:
		c.parse(lines.ParseBool)
	case types.ByteKind:
		c.integers[int8]()
	case types.ShortKind:
		c.integers[int16]()
	case types.IntKind:
		c.integers[int32]()
	case types.LongKind:
		c.integers[int64]()
	case types.FloatKind:
		c.parse(lines.ParseFloat)
	case types.DoubleKind:
		c.doubles()
	case types.DateKind:
		c.parse(text.ParseDate)
	case types.TimestampKind:
		c.parse(func(b []byte) (int64, bool) { return text.ParseTimestamp(b, d.zone) })
	case types.TimestampNTZKind:
		c.parse(lines.ParseTimestampNTZ)
	case types.DecimalKind:
		if out.Layout == types.Int128Layout {
			c.parse(func(b []byte) (decimal.Int128, bool) { return lines.ParseDecimal(b, t) })
			return
		}
		c.parse(func(b []byte) (int64, bool) {
			value, ok := lines.ParseDecimal(b, t)
			return int64(value.Lo), ok
		})
	default: // the NULL type, which Reset has filled
	}
}

// conversion turns the cells of some rows into a vector.
type conversion struct {
	cells  []cell
	rows   []uint32
	out    *vector.Vector
	faults []lines.Fault
}

func (c *conversion) strings() {
	views := c.out.Values[vector.View]()
	for i, cell := range c.cells {
		if cell.size >= 0 {
			views[i] = vector.ViewAt(cell.at, cell.size)
		} else {
			c.out.SetNull(i)
		}
	}
}

// integers and doubles are parse with a direct call for the plainest spellings.
func (c *conversion) integers[T int8 | int16 | int32 | int64]() {
	values := c.out.Values[T]()
	for i, cell := range c.cells {
		if cell.size > 0 {
			if value, ok := text.ParsePaddedInt(cell.bytes()); ok && int64(T(value)) == value {
				values[i] = T(value)
				continue
			}
		}
		c.parseOne(values, i, lines.ParseInt[T])
	}
}

func (c *conversion) doubles() {
	values := c.out.Values[float64]()
	for i, cell := range c.cells {
		ok := cell.size > 0
		if ok {
			values[i], ok = text.ParsePaddedDouble(cell.bytes())
		}
		if !ok {
			c.parseOne(values, i, lines.ParseDouble)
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
	if cell := c.cells[i]; cell.size >= 0 {
		var ok bool
		if values[i], ok = parse(cell.bytes()); ok {
			return
		}
		c.faults[c.rows[i]] |= lines.Malformed
	}
	c.out.SetNull(i)
}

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
	cells, records, marks := d.cells, d.records, d.marks
	base, field, gap := memory.AddressOf(&d.chunk[0]), uint32(place), uint32(len(d.separator))
	for i, row := range rows {
		r := records[row]
		if cells[i] = null; field < r.fields {
			start, end := r.start, marks[r.first+field]
			if field > 0 {
				start = marks[r.first+field-1] + gap
			}
			cells[i] = cell{base + memory.Address(start), int(end-start) - vector.Bit(end == start)}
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
		c.parse(lines.ParseDouble)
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

func (c *conversion) integers[T int8 | int16 | int32 | int64]() { c.parse(lines.ParseInt[T]) }

func (c *conversion) parse[T any](parse func([]byte) (T, bool)) {
	values := c.out.Values[T]()
	for i, cell := range c.cells {
		if cell.size >= 0 {
			var ok bool
			if values[i], ok = parse(cell.bytes()); ok {
				continue
			}
			c.faults[c.rows[i]] |= lines.Malformed
		}
		c.out.SetNull(i)
	}
}

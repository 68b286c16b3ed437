package csv

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text/csvtext"
	"github.com/carbidesql/carbide/internal/text/record"
)

type cell = csvtext.Cell

// cut returns one field of the records. Values that had escapes lie in the arena.
func (d *decoder) cut(place int, rows []uint32, arena *memory.Arena) []cell {
	d.cells = d.account.Reuse(d.cells, len(rows))
	cells := d.cells
	if place == 0 {
		d.cutFirst(cells, rows)
	} else {
		cutLater(cells, rows, d.records, &d.marks[0], uint32(place), memory.AddressOf(&d.chunk[0]), len(d.Separator))
	}
	if d.Spaced || d.TrimLeading || d.TrimTrailing {
		d.trim(cells)
	}
	if d.quoted {
		for i, c := range cells {
			if c.Size > 0 && *c.At.As[byte]() == d.Quote {
				cells[i] = d.unquoted(c, arena)
			}
		}
	}
	if d.maxChars > 0 {
		d.checkLengths(cells)
	}
	if d.quoted || d.NullValue != "" {
		for i, c := range cells {
			if c.Size == len(d.NullValue) && string(c.Bytes()) == d.NullValue {
				cells[i] = csvtext.Null
			}
		}
	}
	return cells
}

func (d *decoder) trim(cells []cell) {
	for i, c := range cells {
		if c.Size <= 0 {
			continue
		}
		field := c.Bytes()
		first, end := d.Indent(field), len(field)
		for d.TrimTrailing && end > first && field[end-1] <= ' ' {
			end--
		}
		cells[i] = cellOf(c.At+memory.Address(first), end-first)
	}
}

func (d *decoder) checkLengths(cells []cell) {
	for _, c := range cells {
		if c.Size > d.maxChars && utf8.RuneCount(c.Bytes()) > d.maxChars {
			panic(d.file.Failed(fmt.Errorf("the value `%s` is longer than the %d of `maxCharsPerColumn`", record.Excerpt(c.Bytes()), d.maxChars)))
		}
	}
}

// cellOf makes an empty field NULL.
func cellOf(at memory.Address, size int) cell { return cell{At: at, Size: size | (size-1)>>63} }

func (d *decoder) cutFirst(cells []cell, rows []uint32) {
	for i, row := range rows {
		r := d.records[row]
		cells[i] = cellOf(memory.AddressOf(&d.chunk[r.start]), int(d.marks[r.first]-r.start))
	}
}

// cutLater stands alone so that its loop keeps everything in registers.
//
//go:noinline
func cutLater(cells []cell, rows []uint32, records []located, marks *uint32, place uint32, chunk memory.Address, gap int) {
	cells = cells[:len(rows)]
	for i, row := range rows {
		if r := &records[row]; place < r.fields {
			around := (memory.AddressOf(marks) + 4*memory.Address(r.first+place-1)).As[[2]uint32]()
			start := int(around[0]) + gap
			cells[i] = cellOf(chunk+memory.Address(start), int(around[1])-start)
		} else {
			cells[i] = csvtext.Null
		}
	}
}

func (d *decoder) unquoted(c cell, arena *memory.Arena) cell {
	field := c.Bytes()
	if len(field) == 2 && field[1] == d.Quote && d.EmptyValue != "" {
		room := arena.Bytes(len(d.EmptyValue))
		return cell{At: memory.AddressOf(&room[0]), Size: copy(room, d.EmptyValue)}
	}
	if bytes.IndexByte(field[1:], d.Quote) == len(field)-2 && len(field) > 1 && (!d.escaped || bytes.IndexByte(field, d.Escape) < 0) {
		return cell{At: c.At + 1, Size: c.Size - 2}
	}
	room := arena.Bytes(len(field))
	value, _, _ := d.Unquote(room[:0], field)
	return cell{At: memory.AddressOf(&room[0]), Size: len(value)}
}

func (d *decoder) Column(field int, rows []uint32, out *vector.Vector, faults []lines.Fault) {
	d.Convert(d.cut(d.places[field], rows, out.Arena()), out, d.zone, func(i int) { faults[rows[i]] |= lines.Malformed })
}

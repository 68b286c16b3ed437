package csv

import (
	"bytes"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

// located is a line whose fields end at the marks from first on.
type located struct{ start, first, fields uint32 }

// decoder implements lines.Decoder.
type decoder struct {
	*format
	account *memory.Account
	zone    *civil.Zone
	// width is the fields that a record should have, and ragged the fault of one that has not.
	width  uint32
	ragged lines.Fault
	// places holds the place in a record of each field of the schema.
	places []int

	chunk []byte
	index
	repaired, scratch []byte
	// escaped says whether the chunk has an escape other than the quote.
	escaped bool
	// flaw is the first in the quoting of the chunk, which the line at flawAt has.
	flaw   csvtext.Quoting
	flawAt uint32
	// refusesFlaws makes that an error.
	refusesFlaws bool
	file         *files.File

	headerAhead bool
	// nextLine counts breaks; it starts at nextByte, and its marks at nextMark.
	nextLine           int
	nextByte, nextMark uint32
	records            []located
	cells              []cell
}

func newDecoder(account *memory.Account, f *format, width int, settings *conf.Settings) *decoder {
	return &decoder{format: f, account: account, zone: f.Times.NewZone(settings.TimeZone), width: uint32(width)}
}

func (d *decoder) Begin(split lines.Split) {
	d.file, d.headerAhead = split.File, d.header && split.Start == 0
}

func (d *decoder) Load(chunk []byte) error {
	d.build(d.account, kernels, chunk, d.Separator[0], d.Quote)
	if d.wide && !utf8.Valid(chunk) {
		if d.guess {
			return notUTF8(chunk)
		}
		d.repaired = d.account.Reuse(d.repaired, len(chunk)*utf8.RuneLen(utf8.RuneError))
		chunk = text.AppendValidUTF8(d.repaired[:0], chunk)
		d.build(d.account, kernels, chunk, d.Separator[0], d.Quote)
	}
	if d.MultiLine && d.quoted {
		d.dropQuotedBreaks(chunk)
	}
	d.escaped = d.quoted && d.Escape != d.Quote && d.Escape != csvtext.None && bytes.IndexByte(chunk, d.Escape) >= 0
	d.chunk, d.flaw, d.nextLine, d.nextByte, d.nextMark = chunk, csvtext.WellQuoted, 0, 0, 0
	return nil
}

func (d *decoder) Next(faults []lines.Fault) int {
	records := d.account.Reuse(d.records, len(faults))
	chunk, marks, breaks := d.chunk, d.marks, d.breaks
	line, start, first, n := d.nextLine, d.nextByte, d.nextMark, 0
	unusual := d.quoted || len(d.Separator) > 1 || d.guess
	for ; line < len(breaks) && n < len(records); line++ {
		last := breaks[line]
		end, r := marks[last], located{start, first, last + 1 - first}
		start, first = end+1, last+1
		if c := chunk[r.start]; c == d.Comment || c <= ' ' && lines.Blank(chunk[r.start:end]) {
			continue
		}
		if unusual {
			if r.fields = d.dropFalseMarks(r); d.guess && d.emptyRow(r) {
				continue
			}
		}
		if d.headerAhead {
			d.headerAhead = false
			continue
		}
		if records[n], faults[n] = r, 0; r.fields != d.width {
			faults[n] = d.ragged
		}
		n++
	}
	if d.refusesFlaws && d.flaw != csvtext.WellQuoted && (d.guess || d.flaw == csvtext.StrayQuote) {
		panic(d.file.Failed(d.explainFlaw()))
	}
	d.records, d.nextLine, d.nextByte, d.nextMark = records[:n], line, start, first
	return n
}

// emptyRow reports whether a record is only separators, as spreadsheets save an empty row.
func (d *decoder) emptyRow(r located) bool {
	return d.marks[r.first+r.fields-1]-r.start == r.fields-1
}

// dropFalseMarks takes out of a record's marks those that lie within quotes or
// are only part of a separator, and returns how many are left.
func (d *decoder) dropFalseMarks(r located) uint32 {
	if !d.quoted && len(d.Separator) == 1 {
		return r.fields
	}
	marks := d.marks[r.first : r.first+r.fields]
	line := d.chunk[:marks[len(marks)-1]]
	kept, next := 0, 0
	for start := int(r.start); ; start += len(d.Separator) {
		if start += d.Indent(line[start:]); start < len(line) && line[start] == d.Quote {
			start += d.quotedLength(line[start:], r)
		}
		for int(marks[next]) < start || len(d.Separator) > 1 && next < len(marks)-1 && !d.SeparatorAt(line, int(marks[next])) {
			next++
		}
		marks[kept], start = marks[next], int(marks[next])
		if kept, next = kept+1, next+1; next == len(marks) {
			return uint32(kept)
		}
	}
}

// quotedLength returns the length of the quoted field that the rest of a line starts with.
func (d *decoder) quotedLength(rest []byte, r located) int {
	length := bytes.IndexByte(rest[1:], d.Quote) + 2
	if length > 1 && rest[length-2] != d.Escape && (length == len(rest) || d.SeparatorAt(rest, length)) {
		return length
	}
	d.scratch = d.account.Reuse(d.scratch, len(rest))
	_, length, flaw := d.Unquote(d.scratch[:0], rest)
	if d.flaw == csvtext.WellQuoted {
		d.flaw, d.flawAt = flaw, r.start
	}
	return length
}

func (d *decoder) Record(row int) []byte {
	r := d.records[row]
	return d.chunk[r.start:d.marks[r.first+r.fields-1]]
}

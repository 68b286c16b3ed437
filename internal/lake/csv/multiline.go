package csv

import (
	"bytes"
	"iter"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

// spanLines lets the values in quotes have line breaks.
func (f *format) spanLines() { f.MultiLine, f.Records = true, f.wholeRecords }

// quotedFields yields where each field in quotes starts and ends, in data that starts with a record.
func (f *format) quotedFields(data []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for from := 0; f.Quote != csvtext.None; {
			start := from + bytes.IndexByte(data[from:], f.Quote)
			if start < from {
				return
			}
			if from = start + 1; !f.startsField(data[:start]) {
				continue
			}
			if from = f.closingQuote(data, from); !yield(start, from) {
				return
			}
		}
	}
}

// startsField reports whether a field starts after some data.
func (f *format) startsField(before []byte) bool {
	for len(before) > 0 && !isBreak(before[len(before)-1]) {
		if bytes.HasSuffix(before, []byte(f.Separator)) {
			return f.Comment == csvtext.None || before[bytes.LastIndexAny(before, "\r\n")+1] != f.Comment
		}
		if f.Indent(before[len(before)-1:]) == 0 {
			return false
		}
		before = before[:len(before)-1]
	}
	return true
}

// closingQuote returns the place after the quote that ends a value, as Unquote finds it, or the data's length.
func (f *format) closingQuote(data []byte, i int) int {
	for ; i < len(data); i++ {
		switch c, last := data[i], i+1 == len(data); {
		case c != f.Quote && c != f.Escape:
		case c == f.Escape && c != csvtext.None && !last && (data[i+1] == f.Quote || data[i+1] == f.Escape):
			i++
		case c == f.Quote && (last || data[i+1] != f.Quote):
			return i + 1
		}
	}
	return len(data)
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// wholeRecords returns the place after the last line break that is not in quotes.
func (f *format) wholeRecords(data []byte) (length int) {
	from := 0
	note := func(gap []byte) {
		for i := len(gap) - 1; i >= 0; i-- {
			if isBreak(gap[i]) {
				length = from + i + 1
				return
			}
		}
	}
	for start, end := range f.quotedFields(data) {
		note(data[from:start])
		from = end
	}
	note(data[from:])
	return length
}

// dropQuotedBreaks takes the line breaks within quotes out of the index. The chunk's last one stays.
func (d *decoder) dropQuotedBreaks(chunk []byte) {
	kept, next, last := 0, 0, len(d.breaks)-1
	for start, end := range d.quotedFields(chunk) {
		for ; next < last && int(d.marks[d.breaks[next]]) < end; next++ {
			if int(d.marks[d.breaks[next]]) < start {
				d.breaks[kept], kept = d.breaks[next], kept+1
			}
		}
	}
	d.breaks = append(d.breaks[:kept], d.breaks[next:]...)
}

// sample returns the records of a chunk that are neither blank nor comments.
func (f *format) sample(chunk []byte, multiLine bool) (records [][]byte) {
	quoted := make([]bool, len(chunk))
	for start, end := range f.quotedFields(chunk) {
		vector.Fill(quoted[start:end], multiLine)
	}
	start := 0
	for i, c := range chunk {
		if isBreak(c) && (!quoted[i] || i == len(chunk)-1) {
			if !lines.Blank(chunk[start:i]) && chunk[start] != f.Comment {
				records = append(records, chunk[start:i])
			}
			start = i + 1
		}
	}
	return records
}

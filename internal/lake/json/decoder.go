package json

import (
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/jsontext"
)

type (
	place = jsontext.Place
	token = jsontext.Token
)

// A record is a row of tokens: these two, then one for each field that is read.
const (
	lineSlot   = iota // starts where the record's line does
	unusedSlot        // takes the values that nobody wants
	fieldSlots
)

const (
	// maxLeads bounds what is remembered of files whose keys are data.
	maxLeads = 1 << 14
	// maxTokens keeps the rows of a very wide table within the cache.
	maxTokens = 1 << 16
)

// lead is the text before a value, back to the one before: {"a": or ,"b":
// The text after an object's last value is a lead too, one that closes.
type lead struct {
	text   string
	slot   int
	closes bool
	// next is the lead that followed this one last time.
	next *lead
}

// decoder implements lines.Decoder.
type decoder struct {
	account    *memory.Account
	slotOfName map[string]int
	slotOf     map[int]int // by field of the schema
	converters []*jsontext.Converter

	leads map[string]*lead
	// opening comes before a record's first lead, and unknown stands for one that is not kept.
	opening, unknown lead
	template         template
	// regular says that the last record was flat and went as predicted.
	regular bool

	plain     *normalizer
	next, end place
	// array is the start of a line that is an array of records, while next is inside it.
	array  place
	tokens []token
	width  int
}

func newDecoder(account *memory.Account, options *jsontext.Options, schema []types.Field, fields []int, settings *conf.Settings) *decoder {
	d := &decoder{
		account: account, slotOfName: map[string]int{}, slotOf: map[int]int{}, leads: map[string]*lead{},
		width: fieldSlots + len(fields),
	}
	zone := options.Times.NewZone(settings.TimeZone)
	for i, field := range fields {
		d.slotOfName[schema[field].Name], d.slotOf[field] = fieldSlots+i, fieldSlots+i
		d.converters = append(d.converters, options.NewConverter(account, schema[field].Type, zone))
	}
	d.tokens = account.Make[token](d.width * min(settings.BatchRows, max(maxTokens/d.width, 64)))[:0]
	clear(d.tokens[:cap(d.tokens)])
	return d
}

func (d *decoder) Begin(lines.Split) {}

func (d *decoder) Load(chunk []byte) error {
	chunk = d.plain.rewrite(chunk)
	d.next, d.array = memory.AddressOf(&chunk[0]), jsontext.Invalid
	d.end = d.next + place(len(chunk))
	return nil
}

func (d *decoder) Next(faults []lines.Fault) int {
	clear(d.tokens)
	clear(faults)
	most := min(len(faults), cap(d.tokens)/d.width)
	tokens, n := d.tokens[:most*d.width], 0
	for n < most && d.next < d.end {
		if d.regular && d.array == jsontext.Invalid {
			var matched int
			matched, d.next = d.template.match(d.next, d.end, tokens[n*d.width:], d.width)
			if n += matched; n == most || d.next >= d.end {
				break
			}
		}
		row := tokens[n*d.width:][:d.width]
		clear(row)
		var found bool
		if d.array != jsontext.Invalid {
			found = d.element(row)
		} else {
			found, faults[n] = d.line(row)
		}
		n += vector.Bit(found)
	}
	d.tokens = tokens[:min(n+1, most)*d.width] // a failed match leaves tokens in the next row
	return n
}

// line reads the line at next, and reports whether that filled the row.
func (d *decoder) line(row []token) (found bool, fault lines.Fault) {
	start := jsontext.SkipSpace(d.next)
	switch c := jsontext.ByteAt(start); {
	case jsontext.IsBreak(c):
		d.next = start + 1
		return false, 0
	case c == '[' && jsontext.IsRecordArray(start):
		d.array, d.next = d.next, start
		return false, 0
	case c == '{':
		if end := d.object(d.next, row); end != jsontext.Invalid {
			row[lineSlot].At = d.next
			if d.regular {
				d.template.follow(&d.opening, end)
			}
			return true, d.finishLine(end)
		}
	}
	clear(row)
	row[lineSlot].At, d.next, d.regular = d.next, jsontext.LineEnd(start)+1, false
	return true, lines.Malformed
}

// finishLine moves past what follows the line's value, which Spark ignores.
func (d *decoder) finishLine(p place) (fault lines.Fault) {
	if p = jsontext.SkipSpace(p); !jsontext.IsBreak(jsontext.ByteAt(p)) {
		p, fault = jsontext.LineEnd(p), lines.Suspect
	}
	if d.next = p + 1; jsontext.ByteAt(p) == '\r' && d.next < d.end && jsontext.ByteAt(d.next) == '\n' {
		d.next++
	}
	return fault
}

// element reads the next record of a line that is an array, if it has one.
func (d *decoder) element(row []token) (found bool) {
	p, more := jsontext.NextElement(d.next, d.next == jsontext.SkipSpace(d.array))
	if more {
		d.next, row[lineSlot].At = d.object(p, row), d.array
	} else {
		d.finishLine(p)
		d.array = jsontext.Invalid
	}
	d.regular = false
	return more
}

// object puts the values of the object at p into their slots, and returns its end.
func (d *decoder) object(p place, row []token) place {
	d.regular = true
	for previous := &d.opening; ; {
		l := previous.next
		if l != nil && jsontext.StartsWith(p, l.text) {
			p += place(len(l.text))
		} else if l, p = d.readLead(previous, p); p == jsontext.Invalid {
			return jsontext.Invalid
		}
		if l.closes {
			return p
		}
		if c := jsontext.ByteAt(p); c <= ' ' || c|0x20 == '{' {
			p, d.regular = jsontext.SkipSpace(p), false
		}
		end, escaped := jsontext.ValueEnd(p, 1)
		if end == jsontext.Invalid {
			return jsontext.Invalid
		}
		row[l.slot], p, previous = jsontext.Between(p, end, escaped), end, l
	}
}

// readLead reads the lead that was not predicted, and predicts it for next time.
func (d *decoder) readLead(previous *lead, start place) (*lead, place) {
	d.regular, d.template.current = false, false
	key, end := jsontext.NextMember(jsontext.SkipSpace(start), previous == &d.opening)
	if end == jsontext.Invalid {
		return nil, jsontext.Invalid
	}
	text := start.Slice[byte](int(end - start))
	l := d.leads[string(text)]
	if l == nil {
		found := lead{slot: unusedSlot, closes: key.Size == 0}
		if !found.closes {
			found.slot = max(d.slotOfName[string(key.Name())], unusedSlot)
		}
		if len(text) > memory.Padding || len(d.leads) == maxLeads {
			d.unknown = found
			return &d.unknown, end
		}
		l = new(found)
		l.text = string(text)
		d.leads[l.text] = l
	}
	previous.next = l
	return l, end
}

func (d *decoder) Column(field int, rows []uint32, out *vector.Vector, faults []lines.Fault) {
	slot := d.slotOf[field]
	c := d.converters[slot-fieldSlots]
	c.Tokens = d.account.Reuse(c.Tokens, len(rows))
	for i, row := range rows {
		c.Tokens[i] = d.tokens[int(row)*d.width+slot]
	}
	if c.Convert(out); c.Flawed {
		for i, row := range rows {
			if c.Outcomes[i] != jsontext.Converted {
				faults[row] |= lines.Malformed
			}
		}
	}
}

func (d *decoder) Record(row int) []byte {
	start := d.tokens[row*d.width+lineSlot].At
	line := d.plain.lineAt(start)
	if !utf8.Valid(line) {
		return text.AppendValidUTF8(nil, line)
	}
	return line
}

package csvtext

import "bytes"

// None is the quote or escape of a dialect that has none: no line holds it.
const None = '\n'

// Dialect is how the fields of a line are set apart.
type Dialect struct {
	Separator     string
	Quote, Escape byte
	// Spaced says that a field may start with a space that is no part of it.
	Spaced bool
	// Indented says that it may start with any amount of white space.
	Indented bool
}

// Quoting is how a field that starts with a quote goes on.
type Quoting uint8

// The ways.
const (
	WellQuoted Quoting = iota
	Unclosed
	StrayQuote // one that is neither escaped nor at the field's end
)

// SeparatorAt reports whether a separator begins at a place in a line.
func (d *Dialect) SeparatorAt(line []byte, i int) bool {
	return len(line)-i >= len(d.Separator) && string(line[i:i+len(d.Separator)]) == d.Separator
}

// Indent returns how many bytes at the start of a field come before its value.
func (d *Dialect) Indent(field []byte) int {
	if d.Spaced && len(field) > 0 && field[0] == ' ' {
		return 1
	}
	n := 0
	for d.Indented && n < len(field) && field[n] <= ' ' && !d.SeparatorAt(field, n) {
		n++
	}
	return n
}

func (d *Dialect) opensQuote(field []byte) bool {
	return len(field) > 0 && field[0] == d.Quote && d.Quote != None
}

// nextSeparator returns the place of the first separator from i on, or the line's length.
func (d *Dialect) nextSeparator(line []byte, i int) int {
	if n := bytes.Index(line[i:], []byte(d.Separator)); n >= 0 {
		return i + n
	}
	return len(line)
}

// Unquote appends the value of the quoted field that line starts with, which is
// never longer than the field, and returns the field's length. Broken quoting
// is read as Spark does by default: the field ends at the next separator and
// keeps its quotes.
func (d *Dialect) Unquote(value, line []byte) (_ []byte, length int, _ Quoting) {
	start, outcome := len(value), WellQuoted
	for i := 1; i < len(line); i++ {
		c, last := line[i], i+1 == len(line)
		switch {
		case c == d.Escape && !last && (line[i+1] == d.Quote || line[i+1] == d.Escape):
			i++
			value = append(value, line[i])
		case c != d.Quote:
			if c != d.Escape || !last {
				value = append(value, c)
			}
		case !last && line[i+1] == d.Quote:
			value, outcome = append(value, c), StrayQuote
		default:
			end := i + 1
			for end < len(line) && line[end] <= ' ' && !d.SeparatorAt(line, end) {
				end++
			}
			if end == len(line) || d.SeparatorAt(line, end) {
				return value, end, outcome
			}
			end = d.nextSeparator(line, end)
			value = append(value, 0)
			copy(value[start+1:], value[start:])
			value[start] = d.Quote
			return append(value, line[i:end]...), end, StrayQuote
		}
	}
	if len(line) == 1 {
		value = append(value, d.Quote)
	}
	return value, len(line), Unclosed
}

// Split returns the fields of one line, and the first flaw in their quoting.
// It is for headers and samples; a decoder finds the same fields faster.
func (d *Dialect) Split(line []byte) (fields []string, flaw Quoting) {
	for {
		var value []byte
		var length int
		if line = line[d.Indent(line):]; d.opensQuote(line) {
			var outcome Quoting
			if value, length, outcome = d.Unquote(nil, line); flaw == WellQuoted {
				flaw = outcome
			}
		} else {
			length = d.nextSeparator(line, 0)
			value = line[:length]
		}
		if fields = append(fields, string(value)); length == len(line) {
			return fields, flaw
		}
		line = line[length+len(d.Separator):]
	}
}

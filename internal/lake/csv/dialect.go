package csv

import (
	"bytes"
)

// none is the quote or escape of a dialect that has none: no line holds it.
const none = '\n'

// dialect is how the fields of a line are set apart.
type dialect struct {
	separator     string
	quote, escape byte
	// spaced says that a field may start with a space that is no part of it.
	spaced bool
}

// quoting is how a field that starts with a quote goes on.
type quoting uint8

const (
	wellQuoted quoting = iota
	unclosed
	strayQuote // one that is neither escaped nor at the field's end
)

func (d *dialect) separatorAt(line []byte, i int) bool {
	return len(line)-i >= len(d.separator) && string(line[i:i+len(d.separator)]) == d.separator
}

// indent returns how many bytes at the start of a field come before its value.
func (d *dialect) indent(field []byte) int {
	if d.spaced && len(field) > 0 && field[0] == ' ' {
		return 1
	}
	return 0
}

// nextSeparator returns the place of the first separator from i on, or the line's length.
func (d *dialect) nextSeparator(line []byte, i int) int {
	if n := bytes.Index(line[i:], []byte(d.separator)); n >= 0 {
		return i + n
	}
	return len(line)
}

// unquote appends the value of the quoted field that line starts with, which is
// never longer than the field, and returns the field's length. Broken quoting
// is read as Spark does by default: the field ends at the next separator and
// keeps its quotes.
func (d *dialect) unquote(value, line []byte) (_ []byte, length int, _ quoting) {
	start, outcome := len(value), wellQuoted
	for i := 1; i < len(line); i++ {
		c, last := line[i], i+1 == len(line)
		switch {
		case c == d.escape && !last && (line[i+1] == d.quote || line[i+1] == d.escape):
			i++
			value = append(value, line[i])
		case c != d.quote:
			if c != d.escape || !last {
				value = append(value, c)
			}
		case !last && line[i+1] == d.quote:
			value, outcome = append(value, c), strayQuote
		default:
			end := i + 1
			for end < len(line) && line[end] <= ' ' && !d.separatorAt(line, end) {
				end++
			}
			if end == len(line) || d.separatorAt(line, end) {
				return value, end, outcome
			}
			end = d.nextSeparator(line, end)
			value = append(value, 0)
			copy(value[start+1:], value[start:])
			value[start] = d.quote
			return append(value, line[i:end]...), end, strayQuote
		}
	}
	if len(line) == 1 {
		value = append(value, d.quote)
	}
	return value, len(line), unclosed
}

// split returns the fields of one line, and the first flaw in their quoting.
// It is for headers and samples; a decoder finds the same fields faster.
func (d *dialect) split(line []byte) (fields []string, flaw quoting) {
	for {
		var value []byte
		var length int
		if line = line[d.indent(line):]; len(line) > 0 && line[0] == d.quote {
			var outcome quoting
			if value, length, outcome = d.unquote(nil, line); flaw == wellQuoted {
				flaw = outcome
			}
		} else {
			length = d.nextSeparator(line, 0)
			value = line[:length]
		}
		if fields = append(fields, string(value)); length == len(line) {
			return fields, flaw
		}
		line = line[length+len(d.separator):]
	}
}

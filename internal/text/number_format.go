package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// NumberFormat is a format of to_number and to_char, such as S$9,990.00. It is immutable.
type NumberFormat struct {
	Precision, Scale int

	// The parts around the digits, a byte each: S, M for MI, $, < and >.
	before, after string
	groups        []digitGroup // before the point
	point         bool
}

// digitGroup is the digits between two separators. If exact, none may be missing.
type digitGroup struct {
	size  int
	exact bool
}

var (
	formatSynonyms = strings.NewReplacer("MI", "M", "PR", ">", "D", ".", "G", ",", "M", "?", ">", "?")
	formatSyntax   = regexp.MustCompile(`^([MS]?\$?)([09,]*)(\.?)([09]*)(\$?[MS>]?)$`)
)

// CompileNumberFormat checks a format.
func CompileNumberFormat(source string) (*NumberFormat, error) {
	format := formatSynonyms.Replace(strings.ToUpper(source))
	if class, why := numberFormatFault(format); class != nil {
		return nil, class.New("The number format '%s' %s.", source, why)
	}
	parts := formatSyntax.FindStringSubmatch(format)
	f := &NumberFormat{before: parts[1], point: parts[3] != "", Scale: len(parts[4]), Precision: len(parts[4]), after: parts[5]}
	if strings.HasSuffix(f.after, ">") {
		f.before = "<" + f.before
	}
	for group := range strings.FieldsFuncSeq(parts[2], func(c rune) bool { return c == ',' }) {
		f.groups, f.Precision = append(f.groups, digitGroup{len(group), group[0] == '0'}), f.Precision+len(group)
	}
	return f, nil
}

func numberFormatFault(format string) (class *sqlerr.Class, why string) {
	const digits = "09,"
	whole, fraction, _ := strings.Cut(format, ".")
	dollar := strings.IndexByte(format, '$')
	misplacedSeparator := slices.ContainsFunc(strings.FieldsFunc(whole, func(c rune) bool { return !strings.ContainsRune(digits, c) }),
		func(run string) bool { return strings.Contains(","+run+",", ",,") })
	switch {
	case format == "":
		return sqlerr.NumberFormatEmpty, "is empty"
	case !strings.ContainsAny(format, digits):
		return sqlerr.NumberFormatNoDigit, "has no digit"
	case dollar > strings.IndexAny(format, digits):
		return sqlerr.NumberFormatDollarAfterDigit, "has its currency sign after a digit"
	case dollar > len(whole):
		return sqlerr.NumberFormatDollarAfterPoint, "has its currency sign after the point"
	case misplacedSeparator:
		return sqlerr.NumberFormatLoneSeparator, "has a thousands separator without digits on both sides"
	case strings.Contains(fraction, ","):
		return sqlerr.NumberFormatSeparatorInFraction, "has a thousands separator after the point"
	case slices.ContainsFunc([]string{".", "S", "M", "$", ">"}, func(part string) bool { return strings.Count(format, part) > 1 }):
		return sqlerr.NumberFormatRepeated, "repeats a point, a sign or a currency sign"
	case !formatSyntax.MatchString(format):
		return sqlerr.NumberFormatUnexpected, "is not of the form [MI|S][$]digits[.digits][MI|S|PR]"
	}
	return nil, ""
}

// numberReader is the progress of reading one number by a format.
type numberReader struct {
	scanner
	value             decimal.Int128
	negative, bracket bool
}

// Parse returns the unscaled value of a text that matches the format. Precision must fit a decimal.
func (f *NumberFormat) Parse(b []byte) (decimal.Int128, bool) {
	r := numberReader{scanner: scanner{rest: b}}
	r.signs(f.before)
	var room [8]int
	if len(f.groups) > 0 {
		sizes := r.digitGroups(room[:0])
		r.failed = r.failed || len(sizes) > len(f.groups)
		for i, group := range f.groups {
			size := 0
			if at := i - len(f.groups) + len(sizes); at >= 0 {
				size = sizes[at]
			}
			r.failed = r.failed || size > group.size || group.exact && size < group.size
		}
	}
	fraction := 0
	if f.point && r.accept('.') && f.Scale > 0 {
		sizes := r.digitGroups(room[:0])
		if len(sizes) > 0 {
			fraction = sizes[0]
		}
		r.failed = r.failed || len(sizes) > 1 || fraction > f.Scale
	}
	if r.signs(f.after); r.failed || !r.done() || !bytes.ContainsAny(b, "0123456789") {
		return decimal.Int128{}, false
	}
	if r.negative {
		r.value = r.value.Neg()
	}
	return r.value.Mul(decimal.Pow10[f.Scale-fraction]), true
}

func (r *numberReader) signs(parts string) {
	for _, part := range parts {
		switch part {
		case '$':
			r.expect('$')
		case '<':
			r.bracket = r.accept('<')
		case '>':
			if r.bracket {
				r.expect('>')
				r.negative = !r.negative
			}
		default:
			if r.accept('-') {
				r.negative = !r.negative
			} else if part == 'S' {
				r.accept('+')
			}
		}
	}
}

// digitGroups adds digits to the value, passing over white space, and appends the size of each group.
func (r *numberReader) digitGroups(sizes []int) []int {
	size := 0
	for ; !r.done(); r.rest = r.rest[1:] {
		if c := r.rest[0]; isDigit(c) {
			r.value, size = r.value.Mul(decimal.From64(10)).Add(decimal.From64(int64(c-'0'))), size+1
		} else if c == ',' {
			sizes, size = append(sizes, size), 0
		} else if c != ' ' && (c < '\t' || c > '\r') {
			break
		}
	}
	if size > 0 {
		sizes = append(sizes, size)
	}
	return sizes
}

// Append appends a decimal. A part of it that has too many digits is shown as number signs.
func (f *NumberFormat) Append(dst []byte, unscaled decimal.Int128, scale int) []byte {
	var buffer [48]byte
	whole, fraction, _ := bytes.Cut(AppendDecimal(buffer[:0], unscaled.Abs(), scale), []byte{'.'})
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	places := f.Precision - f.Scale
	if len(whole) > places || len(fraction) > f.Scale {
		whole, fraction = bytes.Repeat([]byte{'#'}, places), bytes.Repeat([]byte{'#'}, f.Scale)
	}
	w := numberWriter{out: dst, start: len(dst), negative: unscaled.Hi < 0}
	w.signs(f.before)
	at := len(whole) - places
	for i, group := range f.groups {
		if i > 0 && isDigit(w.last()) {
			w.out = append(w.out, ',')
		} else if i > 0 {
			w.space()
		}
		for range group.size {
			switch {
			case at >= 0:
				w.out = append(w.out, whole[at])
			case group.exact:
				w.out = append(w.out, '0')
			default:
				w.space()
			}
			at++
		}
	}
	if f.point {
		if w.last() == ' ' {
			w.out[len(w.out)-1] = '0'
		}
		w.out = append(append(w.out, '.'), fraction...)
		for range f.Scale - len(fraction) {
			w.out = append(w.out, '0')
		}
	}
	w.signs(f.after)
	w.dropLonePoint()
	if written := w.out[w.start:]; len(written) == 0 || string(written) == "+" || string(written) == "-" {
		w.out = append(w.out, '0')
	}
	return w.out
}

// numberWriter is the progress of printing one number by a format.
type numberWriter struct {
	out      []byte
	start    int
	negative bool
}

func (w *numberWriter) last() byte {
	if len(w.out) == w.start {
		return 0
	}
	return w.out[len(w.out)-1]
}

// space adds padding, which goes before a leading sign.
func (w *numberWriter) space() {
	if sign := w.last(); sign == '+' || sign == '-' || sign == '<' {
		w.out = append(w.out[:len(w.out)-1], ' ', sign)
	} else {
		w.out = append(w.out, ' ')
	}
}

// sign adds a sign, which goes before trailing padding.
func (w *numberWriter) sign(c byte) {
	w.dropLonePoint()
	end := w.start + len(bytes.TrimRight(w.out[w.start:], " "))
	w.out = append(w.out, ' ')
	w.out[end] = c
}

func (w *numberWriter) dropLonePoint() {
	if written := bytes.TrimRight(w.out[w.start:], " "); bytes.HasSuffix(written, []byte{'.'}) {
		written[len(written)-1] = ' '
	}
}

func (w *numberWriter) signs(parts string) {
	for _, part := range []byte(parts) {
		switch {
		case part == '$', part == '<' && w.negative:
			w.out = append(w.out, part)
		case part == '<':
		case part == '>' && w.negative:
			w.sign('>')
		case part == '>':
			w.out = append(w.out, "  "...)
		case w.negative:
			w.sign('-')
		case part == 'S':
			w.sign('+')
		default:
			w.out = append(w.out, ' ')
		}
	}
}

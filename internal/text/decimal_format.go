package text

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// DecimalFormat is one of the patterns of Java's class of that name, such as #,##0.00. It is immutable.
type DecimalFormat struct {
	// MostFraction is the digits after the point that a number is rounded to.
	MostFraction int
	// Shift is the power of ten that a number is multiplied by first: 2 for percent.
	Shift int

	prefixes, suffixes        [2]string // of positive and of negative numbers
	leastWhole, leastFraction int
	group                     int
	alwaysPoint               bool
}

// GroupedDecimalFormat returns the format with commas and a fixed number of digits after the point.
func GroupedDecimalFormat(fraction int) DecimalFormat {
	return DecimalFormat{MostFraction: fraction, leastFraction: fraction, leastWhole: 1, group: 3, prefixes: [2]string{"", "-"}}
}

// CompileDecimalFormat reads a pattern.
func CompileDecimalFormat(source string) (DecimalFormat, error) {
	if source == "" {
		return GroupedDecimalFormat(0), nil
	}
	var f DecimalFormat
	var rest string
	f.prefixes[0], rest = f.cutAffix(source)
	digits, rest := cutDigitPattern(rest)
	if strings.HasPrefix(rest, "E") {
		return f, sqlerr.Unsupported.New("An exponent in the number pattern '%s' is not supported.", source)
	}
	f.suffixes[0], rest = f.cutAffix(rest)
	f.prefixes[1], f.suffixes[1] = "-"+f.prefixes[0], f.suffixes[0]
	if negative, ok := strings.CutPrefix(rest, ";"); ok {
		var ignored DecimalFormat
		prefix, after := ignored.cutAffix(negative)
		_, after = cutDigitPattern(after)
		var suffix string
		if suffix, rest = ignored.cutAffix(after); negative != "" && (prefix != f.prefixes[0] || suffix != f.suffixes[0]) {
			f.prefixes[1], f.suffixes[1] = prefix, suffix
		}
	}
	whole, fraction, pointed := strings.Cut(digits, ".")
	if at := strings.LastIndexByte(whole, ','); at >= 0 {
		f.group = cmp.Or(len(whole)-at-1, -1)
	}
	whole = strings.ReplaceAll(whole, ",", "")
	f.leastWhole, f.leastFraction, f.MostFraction = strings.Count(whole, "0"), strings.Count(fraction, "0"), len(fraction)
	if rest != "" || f.group < 0 || strings.ContainsAny(fraction, ".,") || strings.Contains(whole, "0#") || strings.Contains(fraction, "#0") {
		return f, sqlerr.InvalidParameter.New("The number pattern '%s' is malformed.", source)
	}
	if pointed && !strings.Contains(digits, "0") { // Java takes the digit next to the point for a zero
		f.leastWhole = min(len(whole), 1)
		f.leastFraction = min(1-f.leastWhole, len(fraction))
	}
	f.alwaysPoint = pointed && (whole == "" || fraction == "")
	return f, nil
}

func cutDigitPattern(s string) (digits, rest string) {
	rest = strings.TrimLeft(s, "#0,.")
	return s[:len(s)-len(rest)], rest
}

// cutAffix reads the literal text before or after the digits.
func (f *DecimalFormat) cutAffix(s string) (affix, rest string) {
	quoted := false
	for i, c := range s {
		switch {
		case c == '\'':
			if quoted = !quoted; i > 0 && s[i-1] == '\'' {
				affix += "'"
			}
			continue
		case quoted:
		case strings.ContainsRune("#0,.;", c):
			return affix, s[i:]
		case c == '%':
			f.Shift = 2
		case c == '‰':
			f.Shift = 3
		case c == '¤':
			c = '$'
		}
		affix += string(c)
	}
	return affix, ""
}

// Append appends a number that has been shifted, rounded and printed without an exponent.
func (f *DecimalFormat) Append(dst, plain []byte) []byte {
	plain, negative := cutSign(plain)
	side := 0
	if negative {
		side = 1
	}
	dst = append(dst, f.prefixes[side]...)
	if !isDigit(plain[0]) {
		return append(append(dst, plain...), f.suffixes[side]...)
	}
	whole, fraction, _ := bytes.Cut(plain, []byte{'.'})
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	fractionDigits := max(len(fraction), f.leastFraction)
	for place := max(len(whole), f.leastWhole, 1-fractionDigits); place > 0; place-- {
		if dst = append(dst, '0'); place <= len(whole) {
			dst[len(dst)-1] = whole[len(whole)-place]
		}
		if place > 1 && f.group > 0 && (place-1)%f.group == 0 {
			dst = append(dst, ',')
		}
	}
	if fractionDigits > 0 || f.alwaysPoint {
		dst = append(append(dst, '.'), fraction...)
	}
	for range fractionDigits - len(fraction) {
		dst = append(dst, '0')
	}
	return append(dst, f.suffixes[side]...)
}

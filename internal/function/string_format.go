package function

import (
	"bytes"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("format_string printf", "Fills in a format of Java's, with the conversions s, b, c, d, o, x, e, f, g, n and %.",
		returns(types.String, StringParam, AnyParam).variadic().onNulls().orNull().orError().resolving(checkFormat).batch(func(r *runner) {
			addNulls(r.Out, r.Args[0].Nulls())
			r.unary(formatString)
		}), Example{"format_string('%-4s|%05d|%,.2f|%1$S|%x', 'ab', -42, 1234.565D, 255)", "ab  |-0042|1,234.57|AB|ff"})
}

func checkFormat(r *Request, bound *Scalar) error {
	if format, _ := r.constantString(0); strings.Contains(format, "%0$") {
		return sqlerr.FormatIndexZero.New("The format of `%s` counts arguments from 1$, but has 0$.", r.Name)
	}
	for _, t := range bound.Args {
		if t.Kind == types.BinaryKind || t.Kind >= types.CalendarKind {
			return sqlerr.Unsupported.New("`%s` of a %s is not supported. Cast it to STRING.", r.Name, t.SQL())
		}
	}
	return nil
}

// specifier is one % of a format, with the text before it.
type specifier struct {
	before, flags    string
	arg              int
	width, precision int // -1 if not given
	verb             byte
}

var specifierSyntax = regexp.MustCompile(`^%(?:(\d{1,9})\$)?([-#+ 0,(<]*)(\d{1,6})?(?:\.(\d{1,6}))?([a-zA-Z%])`)

func parseFormat(format string) (specifiers []specifier, _ error) {
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return -1
	}
	for next, last := 1, 0; strings.Contains(format, "%"); {
		at := strings.IndexByte(format, '%')
		parts := specifierSyntax.FindStringSubmatch(format[at:])
		if parts == nil {
			return nil, sqlerr.InvalidParameter.New("A format is malformed at '%s'.", format[at:])
		}
		s := specifier{format[:at], parts[2], number(parts[1]), number(parts[3]), number(parts[4]), parts[5][0]}
		switch {
		case !strings.Contains("sSbBcCdoxXeEfgGn%", parts[5]) || s.has('#') && !strings.Contains("oxX", parts[5]):
			return nil, sqlerr.Unsupported.New("%s in a format is not supported.", parts[0])
		case s.verb == 'n' || s.verb == '%':
			s.arg = 0
		case s.has('<'):
			s.arg = last
		case s.arg < 0:
			s.arg, last, next = next, next, next+1
		default:
			last = s.arg
		}
		specifiers, format = append(specifiers, s), format[at+len(parts[0]):]
	}
	return append(specifiers, specifier{before: format}), nil
}

func (s specifier) has(flag byte) bool { return strings.IndexByte(s.flags, flag) >= 0 }

func formatString(r *runner, format string) string {
	specifiers, err := r.state[memo[[]specifier]]().get(format, parseFormat)
	if err != nil {
		return r.raise[string](err)
	}
	b := r.scratch()
	for i, s := range specifiers {
		if b = append(b, s.before...); s.verb == 0 {
			break
		}
		if s.arg >= len(r.Args) {
			return r.fail[string](sqlerr.InvalidParameter, "The format '%s' needs more arguments.", format)
		}
		field, ok := s.convert(r.Args[s.arg], r.row)
		if !ok || s.width < 0 && (s.has('-') || s.has('0')) {
			return r.fail[string](sqlerr.InvalidParameter, "Specifier %d of the format '%s' does not suit a %s.", i+1, format, r.Args[s.arg].Type.SQL())
		}
		if s.verb >= 'A' && s.verb <= 'Z' {
			field = strings.ToUpper(field)
		}
		if spaces := strings.Repeat(" ", max(s.width-countCharacters(field), 0)); s.has('-') {
			b = append(append(b, field...), spaces...)
		} else {
			b = append(append(b, spaces...), field...)
		}
	}
	return r.built(b)
}

func (s specifier) convert(v *vector.Vector, row int) (string, bool) {
	switch verb := s.verb | 0x20; {
	case verb == '%':
		return "%", true
	case verb == 'n':
		return "\n", true
	case verb == 'b':
		return s.cut(strconv.FormatBool(!v.IsNull(row) && v.Get(row) != false)), true
	case verb == 's' && !v.IsNull(row) && v.Type.Kind > types.BinaryKind: // Spark passes on a date or an interval as its number
		return s.cut(strconv.FormatInt(v.Integer(row), 10)), true
	case verb == 's' || v.IsNull(row):
		return s.cut(string(text.Printer{Scientific: true}.Append(nil, v, row))), verb != 's' || strings.Trim(s.flags, "-<") == ""
	case verb == 'e' || verb == 'f' || verb == 'g':
		if !v.Type.Floating() {
			return "", false
		}
		return s.floating(floatAt(v, row)), true
	case !v.Type.Integral() && v.Type.Kind <= types.BinaryKind || s.precision >= 0:
		return "", false
	case verb == 'c':
		return string(rune(v.Integer(row))), v.Type.Kind != types.LongKind
	case verb == 'd':
		return s.signed(strconv.FormatInt(v.Integer(row), 10)), true
	default:
		unsigned := uint64(v.Integer(row)) & (1<<(8*v.Layout.Width()) - 1)
		prefix := "0x"[:vector.Bit(s.has('#'))<<vector.Bit(verb == 'x')]
		s.width -= len(prefix)
		return prefix + s.signed(strconv.FormatUint(unsigned, 8<<vector.Bit(verb == 'x'))), strings.Trim(s.flags, "-<0#") == ""
	}
}

func floatAt(v *vector.Vector, row int) float64 {
	if v.Type.Kind == types.FloatKind {
		return float64(v.Values[float32]()[row])
	}
	return v.Values[float64]()[row]
}

func (s specifier) cut(field string) string {
	if s.precision < 0 {
		return field
	}
	return field[:skipCharacters(field, s.precision)]
}

// floating rounds the digits that x prints as, half up.
func (s specifier) floating(x float64) string {
	if math.IsNaN(x) {
		return "NaN"
	}
	if math.IsInf(x, 0) {
		return specifier{flags: strings.ReplaceAll(s.flags, ",", "")}.signed(string(text.AppendDouble(nil, x)))
	}
	if s.precision < 0 {
		s.precision = 6
	}
	general := s.verb|0x20 == 'g'
	if general {
		s.precision = max(s.precision, 1) - 1
	}
	sign, printed := "-"[:vector.Bit(math.Signbit(x))], strconv.FormatFloat(math.Abs(x), 'e', -1, 64)
	rounded := func(number string) string {
		exact, _ := new(big.Rat).SetString(number)
		return exact.FloatString(s.precision)
	}
	if s.verb == 'f' {
		return s.signed(sign + rounded(printed))
	}
	mantissa, power, _ := strings.Cut(printed, "e")
	exponent, _ := strconv.Atoi(power)
	if mantissa = rounded(mantissa); strings.HasPrefix(mantissa, "10") {
		mantissa, exponent = rounded("1"), exponent+1
	}
	if general && exponent >= -4 && exponent <= s.precision {
		s.precision -= exponent
		return s.signed(sign + rounded(printed))
	}
	return s.signed(sign + mantissa + "e" + "+-"[vector.Bit(exponent < 0):][:1] + "0"[:vector.Bit(exponent*exponent < 100)] + strconv.Itoa(max(exponent, -exponent)))
}

// signed applies the flags to a number in plain digits.
func (s specifier) signed(number string) string {
	digits, negative := strings.CutPrefix(number, "-")
	if s.has(',') {
		digits = string(appendGrouped(nil, bytesOf(digits)))
	}
	var opening, closing string
	switch {
	case negative && s.has('('):
		opening, closing = "(", ")"
	case negative:
		opening = "-"
	case s.has('+'):
		opening = "+"
	case s.has(' '):
		opening = " "
	}
	if s.has('0') {
		opening += strings.Repeat("0", max(s.width-len(opening)-len(digits)-len(closing), 0))
	}
	return opening + digits + closing
}

// appendGrouped appends a number with commas between its thousands.
func appendGrouped(dst, number []byte) []byte {
	whole, _, _ := bytes.Cut(number, []byte{'.'})
	for i, c := range whole {
		if i > 0 && whole[i-1] != '-' && (len(whole)-i)%3 == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, c)
	}
	return append(dst, number[len(whole):]...)
}

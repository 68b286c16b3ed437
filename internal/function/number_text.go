package function

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	const format = " In the format, 0 is a digit and 9 one that may be missing, `,` or G parts thousands, `.` or D is the point, " +
		"$ is itself, and S, MI or PR shows the sign."
	define("to_number", "Reads a decimal by a format."+format, bindToNumber(false), Example{"to_number('12,454.8-', '99,999.9S')", "-12454.8"})
	define("try_to_number", "Is to_number, with NULL for text that does not match.", bindToNumber(true), Example{"try_to_number('1x', '99')", "NULL"})
	define("to_char to_varchar", "Prints a number by a format of to_number, a date or timestamp by a pattern, or a binary as base64, hex or utf-8.", bindToChar,
		Example{"to_char(-12454.8, '$99G999D99MI')", "$12,454.80-"}, Example{"to_char(DATE '2016-04-08', 'y')", "2016"}, Example{"to_char(X'5370', 'hex')", "5370"})
	define("format_number", "Prints a number, rounded half to even, with commas and so many digits after the point, or by a pattern of Java's DecimalFormat.",
		returns(types.String, NumericParam, Parameter{types.Int, types.String}).orNull().resolving(func(r *Request, bound *Scalar) error {
			bound.MayFail = r.kindOf(1) == types.StringKind
			return nil
		}).withoutCasts().batch(formatNumbers),
		Example{"format_number(12332.123456, 4)", "12,332.1235"}, Example{"format_number(-0.256, '0.0%;(0.0%)')", "(25.6%)"})
	define("bin", "Returns a BIGINT in binary digits.", returns(types.String, LongParam).unary(func(r *runner, x int64) string {
		return r.built(strconv.AppendUint(r.scratch(), uint64(x), 2))
	}), Example{"bin(13)", "1101"})
	define("conv", "Converts a 64-bit number from one base to another, each from 2 to 36. A negative target base gives a signed result.",
		returns(types.String, StringParam, IntParam, IntParam).orNull().orRejects().ternary(convertBase),
		Example{"conv('100', 2, 10)", "4"}, Example{"conv(-10, 16, -10)", "-16"})
}

// numberFormat compiles the second argument. It returns nil for NULL.
func (r *Request) numberFormat() (*text.NumberFormat, error) {
	if err := r.CheckConstant(1); err != nil || r.Args[1].Value == nil {
		return nil, err
	}
	source, err := r.constantAs[string](1, types.String)
	if err != nil {
		return nil, err
	}
	return text.CompileNumberFormat(source)
}

func bindToNumber(try bool) binder {
	return func(r *Request) (*Scalar, error) {
		var format *text.NumberFormat
		return returns(types.Decimal(10, 0), StringParam, StringParam).orErrorUnless(try).resolving(func(r *Request, bound *Scalar) (err error) {
			if format, err = r.numberFormat(); format == nil {
				return err
			}
			if format.Precision > decimal.MaxPrecision {
				return sqlerr.DecimalLiteralTooLong.New("The format has %d digits, and a decimal has at most %d.", format.Precision, decimal.MaxPrecision)
			}
			bound.Result = types.Decimal(format.Precision, format.Scale)
			return nil
		}).binary(func(r *runner, s, _ string) decimal.Int128 {
			x, ok := format.Parse(bytesOf(s))
			if !ok {
				return r.failUnless[decimal.Int128](try, sqlerr.NumberFormatMismatch, "%s does not match the number format. Use `try_to_number` to get NULL instead.")
			}
			return x
		})(r)
	}
}

func bindToChar(r *Request) (*Scalar, error) {
	if err := r.CheckCount(2, 2); err != nil {
		return nil, err
	}
	switch t := r.Args[0].Type; {
	case isDatetime(t):
		return bindDateFormat(r)
	case t.Kind == types.BinaryKind:
		return bindBinaryToChar(r)
	}
	var format *text.NumberFormat
	return returns(types.String, Parameter{{Kind: types.DecimalKind}}, StringParam).resolving(func(r *Request, _ *Scalar) (err error) {
		format, err = r.numberFormat()
		return err
	}).binary(func(r *runner, x decimal.Int128, _ string) string {
		return r.built(format.Append(r.scratch(), x, r.Args[0].Type.Scale))
	})(r)
}

func bindBinaryToChar(r *Request) (*Scalar, error) {
	if !r.Args[1].Constant || r.kindOf(1) != types.StringKind {
		return nil, sqlerr.NonFoldableScale.New("The format of `%s` must be a constant string.", r.Name)
	}
	name, given := r.constantString(1)
	if !given {
		return nil, sqlerr.NullParameter.New("The format of `%s` must be a string that is not NULL.", r.Name)
	}
	s := returns(types.String, BinaryParam, StringParam)
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "base64":
		return s.unary(toBase64)(r)
	case "hex":
		return s.unary(hexOfBytes)(r)
	case "utf-8":
		return s.orError().unary(func(r *runner, s string) string { return decodeString(r, s, "UTF-8") })(r)
	}
	return nil, sqlerr.InvalidBinaryFormat.New("The format of a binary must be 'base64', 'hex' or 'utf-8', not '%s'.", name)
}

func formatNumbers(r *runner) {
	const mostDigits = 340
	v, byPattern := r.Args[0], r.Args[1].Type.Kind == types.StringKind
	var exact operand[decimal.Int128]
	if !v.Type.Floating() {
		exact = r.operand[decimal.Int128](0)
	}
	var buffer [64]byte
	r.produce(func(row int) string {
		var format text.DecimalFormat
		if byPattern {
			var err error
			if format, err = r.state[memo[text.DecimalFormat]]().get(r.stringAt(1, row), text.CompileDecimalFormat); err != nil {
				return r.raise[string](err)
			}
		} else if format = text.GroupedDecimalFormat(min(int(r.intAt(1, row)), mostDigits)); format.MostFraction < 0 {
			return r.null[string]()
		}
		if !v.Type.Floating() {
			return r.built(format.Append(r.scratch(), appendHalfEven(buffer[:0], exact.at(row), v.Type.Scale-format.Shift, format.MostFraction)))
		}
		x := floatAt(v, row) * float64(to10(format.Shift))
		if math.IsNaN(x) {
			return "NaN"
		}
		return r.built(format.Append(r.scratch(), appendRoundedDouble(buffer[:0], x, format.MostFraction)))
	})
}

// appendRoundedDouble appends at most so many digits after the point, and none beyond those that x prints as.
func appendRoundedDouble(dst []byte, x float64, digits int) []byte {
	if math.IsInf(x, 0) {
		return append(dst, "-∞"[vector.Bit(x > 0):]...)
	}
	if math.Abs(x)*math.Pow10(digits) > 1e15 {
		shortest := strconv.AppendFloat(dst, x, 'f', -1, 64)
		if _, fraction, _ := strings.Cut(text.Borrow(shortest), "."); len(fraction) <= digits {
			return shortest
		}
	}
	return strconv.AppendFloat(dst, x, 'f', digits, 64)
}

// appendHalfEven appends a decimal, whose scale may be negative, with at most so many digits after the point.
func appendHalfEven(dst []byte, x decimal.Int128, scale, digits int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	if digits < scale {
		x, scale = halfEven.drop(x, scale-digits), digits
	}
	return append(text.AppendDecimal(dst, x, max(scale, 0)), "000"[:max(-scale, 0)]...)
}

// convertBase reads as far as the digits are valid. With ANSI off, overflow gives the highest value.
func convertBase(r *runner, s string, from, to int32) string {
	s = strings.Trim(s, " ")
	base := max(to, -to)
	if from < 2 || from > 36 || base < 2 || base > 36 || s == "" {
		return r.null[string]()
	}
	s, negative := strings.CutPrefix(s, "-")
	var value uint64
	for _, c := range bytesOf(s) {
		digit := uint64(c - '0')
		if digit > 9 {
			digit = uint64(c|0x20-'a') + 10
		}
		if digit >= uint64(from) {
			break
		}
		high, low := bits.Mul64(value, uint64(from))
		var carry uint64
		if value, carry = bits.Add64(low, digit, 0); high|carry != 0 {
			if r.settings.ANSI {
				return r.fail[string](sqlerr.ArithmeticOverflow, "%s does not fit in the 64 bits that `conv` works with.", r.shown(0))
			}
			value = math.MaxUint64
			break
		}
	}
	b := r.scratch()
	switch high := int64(value) < 0; {
	case to > 0 && negative && high:
		value = math.MaxUint64
	case to > 0 && negative:
		value = -value
	case to < 0 && high:
		b, value = append(b, '-'), -value
	case to < 0 && negative:
		b = append(b, '-')
	}
	return r.built(upperDigits(strconv.AppendUint(b, value, int(base))))
}

func upperDigits(b []byte) []byte {
	for i, c := range b {
		b[i] = byte(flipLetters(uint64(c), 'a'))
	}
	return b
}

package text

import (
	"math/bits"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/decimal"
)

// Outcome says how parsing ended, where a value can be well-formed yet too large.
type Outcome uint8

// The outcomes.
const (
	Valid Outcome = iota
	Malformed
	TooLarge      // for the type that was asked for
	TooManyDigits // for any decimal
)

// ParseDecimal returns the unscaled value of a number, which may have an
// exponent, rounded half up to scale digits after the point.
func ParseDecimal(b []byte, precision, scale int) (decimal.Int128, Outcome) {
	b, negative := cutSign(Trim(b))
	end, digits, whole, zeros := 0, 0, -1, 0
	for ; end < len(b); end++ {
		if c := b[end]; isDigit(c) {
			if c == '0' && zeros == digits {
				zeros++
			}
			digits++
		} else if c == '.' && whole < 0 {
			whole = digits
		} else {
			break
		}
	}
	if whole < 0 {
		whole = digits
	}
	exponent, ok := parseExponent(b[end:])
	if digits == 0 || !ok {
		return decimal.Int128{}, Malformed
	}
	whole += exponent
	kept := whole + scale // digits of the text that lie above the rounding position
	switch {
	case zeros == digits:
		return decimal.Int128{}, Valid
	case whole-zeros > decimal.MaxPrecision:
		return decimal.Int128{}, TooManyDigits
	case kept-zeros > precision:
		return decimal.Int128{}, TooLarge
	}
	var value decimal.Int128
	for _, c := range b[:end] {
		if c == '.' {
			continue
		}
		if kept <= 0 {
			if kept == 0 && c >= '5' {
				value = value.Add(decimal.From64(1))
			}
			break
		}
		value = value.Mul(decimal.From64(10)).Add(decimal.From64(int64(c - '0')))
		kept--
	}
	if kept > 0 {
		value = value.Mul(decimal.Pow10[kept])
	}
	if !value.Less(decimal.Pow10[precision]) {
		return decimal.Int128{}, TooLarge
	}
	if negative {
		value = value.Neg()
	}
	return value, Valid
}

func parseExponent(b []byte) (int, bool) {
	if len(b) == 0 {
		return 0, true
	}
	if len(b) < 2 || b[0]|0x20 != 'e' || blank(b[1]) {
		return 0, false
	}
	exponent, ok := ParseInt(b[1:])
	return int(exponent), ok && exponent == int64(int32(exponent))
}

// AppendDecimal appends a decimal with all the digits of its scale and no exponent.
func AppendDecimal(dst []byte, unscaled decimal.Int128, scale int) []byte {
	var buffer [40]byte
	dst, digits := decimalDigits(dst, buffer[:0], unscaled)
	return appendPointed(dst, digits, scale)
}

// AppendDecimalScientific is AppendDecimal, except that a value below 1E-6 gets
// an exponent. JSON has this form, and so has CAST with ANSI off.
func AppendDecimalScientific(dst []byte, unscaled decimal.Int128, scale int) []byte {
	var buffer [40]byte
	dst, digits := decimalDigits(dst, buffer[:0], unscaled)
	exponent := len(digits) - 1 - scale
	if exponent >= -6 {
		return appendPointed(dst, digits, scale)
	}
	return AppendInt(append(appendPointed(dst, digits, len(digits)-1), 'E'), int64(exponent))
}

// decimalDigits appends the sign to dst and the digits to buffer.
func decimalDigits(dst, buffer []byte, x decimal.Int128) (signed, digits []byte) {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	if x.Hi == 0 {
		return dst, strconv.AppendUint(buffer, x.Lo, 10)
	}
	high, low := bits.Div64(uint64(x.Hi), x.Lo, 1e19)
	return dst, appendPadded(strconv.AppendUint(buffer, high, 10), low, 19)
}

func appendPointed(dst, digits []byte, scale int) []byte {
	whole := len(digits) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

package text

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ParseDouble returns the double nearest to a number in Java's syntax, or to
// inf, infinity or nan in any case.
func ParseDouble(b []byte) (float64, bool) {
	// Up to 15 digits and a power of ten are both exact, so one division rounds correctly.
	digits, negative := cutSign(b)
	if uint(len(digits)-1) >= 16 {
		return parseFloating(b, 64)
	}
	var whole int64
	point := -1
	for i, c := range digits {
		switch {
		case isDigit(c):
			whole = whole*10 + int64(c-'0')
		case c == '.' && point < 0 && len(digits) > 1:
			point = i
		default:
			return parseFloating(b, 64)
		}
	}
	value := float64(whole)
	if point >= 0 {
		value /= float64(int64(powersOfTen[len(digits)-1-point]))
	}
	if negative {
		value = -value
	}
	return value, true
}

// ParseFloat is ParseDouble for a FLOAT.
func ParseFloat(b []byte) (float32, bool) {
	value, ok := parseFloating(b, 32)
	return float32(value), ok
}

func parseFloating(b []byte, bits int) (float64, bool) {
	b = Trim(b)
	body, negative := cutSign(b)
	switch {
	case len(body) == 0:
		return 0, false
	case isDigit(body[0]) || body[0] == '.':
	case isOneOf(body, "inf", "infinity"):
		if negative {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	default:
		return math.NaN(), isOneOf(b, "nan") || string(body) == "NaN"
	}
	if suffix := b[len(b)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		b = b[:len(b)-1]
	}
	if bytes.IndexByte(b, '_') >= 0 {
		return 0, false
	}
	value, err := strconv.ParseFloat(Borrow(b), bits)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

// AppendDouble appends x as Java prints it: 21.0, 6.4E-4, Infinity.
func AppendDouble(dst []byte, x float64) []byte { return appendFloating(dst, x, 64, 0x1p-1022) }

// AppendFloat is AppendDouble with the digits that tell FLOATs apart.
func AppendFloat(dst []byte, x float32) []byte { return appendFloating(dst, float64(x), 32, 0x1p-126) }

func appendFloating(dst []byte, x float64, bits int, smallestNormal float64) []byte {
	start, size := len(dst), math.Abs(x)
	switch {
	case x == 0 || size >= 1e-3 && size < 1e7:
		if dst = strconv.AppendFloat(dst, x, 'f', -1, bits); x == math.Trunc(x) {
			dst = append(dst, ".0"...)
		}
		return dst
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	}
	dst = strconv.AppendFloat(dst, x, 'E', -1, bits)
	oneDigit := bytes.IndexByte(dst[start:], '.') < 0
	if oneDigit && size < smallestNormal { // Java prints the nearest two digits: 4.9E-324
		dst, oneDigit = strconv.AppendFloat(dst[:start], x, 'E', 1, bits), false
	}
	mark := bytes.LastIndexByte(dst, 'E')
	exponent, _ := ParseInt(dst[mark+1:])
	if dst = dst[:mark]; oneDigit {
		dst = append(dst, ".0"...)
	}
	return AppendInt(append(dst, 'E'), exponent)
}

package text

import (
	"bytes"
	"errors"
	"math"
	"math/big"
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
	dst = appendJavaDigits(dst, x, bits, size < smallestNormal)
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

// appendJavaDigits appends x with an exponent. Java 17 prints more digits than
// are needed for some whole numbers and powers of two, and so does this.
func appendJavaDigits(dst []byte, x float64, bits int, subnormal bool) []byte {
	significant := 53
	if bits == 32 {
		significant = 24
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	if subnormal || exponent <= significant && (fraction != 0.5 || exponent > 0) {
		return strconv.AppendFloat(dst, x, 'E', -1, bits)
	}
	if x < 0 {
		dst = append(dst, '-')
	}
	var digits []byte
	var power int
	if exponent > 0 && exponent < 64 { // a whole number, less the digits that a quarter of its spacing covers
		dropped := int(float64(max(exponent-significant-2, 0)) * math.Ln2 / math.Ln10)
		digits = strconv.AppendUint(make([]byte, 0, 20), (uint64(math.Abs(x))+powersOfTen[dropped]/2)/powersOfTen[dropped], 10)
		power = len(digits) - 1 + dropped
	} else {
		digits, power = digitsWithinMargin(fraction, exponent, significant)
	}
	if digits = bytes.TrimRight(digits, "0"); len(digits) > 1 {
		dst = append(append(append(dst, digits[0], '.'), digits[1:]...), 'E')
	} else {
		dst = append(dst, digits[0], 'E')
	}
	return AppendInt(dst, int64(power))
}

// digitsWithinMargin returns the fewest digits of fraction * 2^exponent that are
// strictly nearer to it than half the distance to its nearest neighbour.
func digitsWithinMargin(fraction float64, exponent, significant int) (digits []byte, power int) {
	x, margin := math.Ldexp(fraction, exponent), new(big.Float).SetMantExp(big.NewFloat(1), exponent-significant-1)
	if fraction == 0.5 {
		margin.SetMantExp(margin, -1)
	}
	bits := 64
	if significant < 53 {
		bits = 32
	}
	shortest := strconv.AppendFloat(nil, x, 'E', -1, bits)
	for count := max(bytes.IndexByte(shortest, 'E')-2, 0); ; count++ {
		printed := strconv.AppendFloat(shortest[:0], x, 'E', count, 64)
		distance, _, _ := big.ParseFloat(string(printed), 10, 256, big.ToNearestEven)
		if distance.Abs(distance.Sub(distance, big.NewFloat(x))).Cmp(margin) < 0 {
			mantissa, tens, _ := bytes.Cut(printed, []byte{'E'})
			n, _ := ParseInt(tens)
			return append(mantissa[:1], mantissa[min(2, len(mantissa)):]...), int(n)
		}
	}
}

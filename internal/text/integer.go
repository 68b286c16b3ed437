package text

import (
	"bytes"
	"math"
	"strconv"
)

var powersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// ParseInt accepts an optional sign and digits that fit a BIGINT.
func ParseInt(b []byte) (int64, bool) {
	if uint(len(b)-1) < 18 {
		var value int64
		for _, c := range b {
			if !isDigit(c) {
				return parseSigned(b)
			}
			value = value*10 + int64(c-'0')
		}
		return value, true
	}
	return parseSigned(b)
}

func parseSigned(b []byte) (int64, bool) {
	b, negative := cutSign(Trim(b))
	var size uint64
	for _, c := range b {
		if !isDigit(c) || size > math.MaxInt64/10 {
			return 0, false
		}
		size = size*10 + uint64(c-'0')
	}
	if negative {
		return -int64(size), len(b) > 0 && size <= 1<<63
	}
	return int64(size), len(b) > 0 && size < 1<<63
}

// ParseIntTruncating is ParseInt that drops a fraction, as CAST does with ANSI off.
func ParseIntTruncating(b []byte) (int64, bool) {
	whole, fraction, found := bytes.Cut(Trim(b), []byte{'.'})
	if !found {
		return ParseInt(whole)
	}
	for _, c := range fraction {
		if !isDigit(c) {
			return 0, false
		}
	}
	digits, _ := cutSign(whole)
	if len(digits) == 0 {
		return 0, true
	}
	value, ok := ParseInt(whole)
	return value, ok && isDigit(digits[len(digits)-1])
}

// AppendInt appends x in decimal.
func AppendInt(dst []byte, x int64) []byte { return strconv.AppendInt(dst, x, 10) }

// appendPadded appends x with zeros in front, up to width digits.
func appendPadded(dst []byte, x uint64, width int) []byte {
	switch {
	case width == 2 && x < 100:
		return appendTwo(dst, int(x))
	case width == 4 && x < 10_000:
		return appendTwo(appendTwo(dst, int(x/100)), int(x%100))
	}
	for ; width > 1 && x < powersOfTen[width-1]; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, x, 10)
}

func appendTwo(dst []byte, x int) []byte { return append(dst, byte('0'+x/10), byte('0'+x%10)) }

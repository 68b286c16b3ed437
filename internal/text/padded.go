package text

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// These parsers take eight digits at a time, without a branch on how many there
// are, which in a column of numbers cannot be predicted. They read up to eight
// bytes past the text, and report false for all but the plainest spellings:
// the caller then asks ParseInt or ParseDouble.

func wordAt(p unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, offset))[:])
}

// leadingDigits returns the value of the first n of eight bytes, at least one,
// and bits that are set unless all n are digits.
func leadingDigits(word uint64, n int) (value, wrong uint64) {
	word = (word ^ '0'*lowBits) << (uint(-8*n) & 63)
	value = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	value = value * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return value * (10000<<32 + 1) >> 32, (word + (0x80-10)*lowBits | word) & highBits
}

// skipMinus returns the text after a minus sign, and 1 if there was one.
func skipMinus(b []byte) (p unsafe.Pointer, n, minus int) {
	p = unsafe.Pointer(unsafe.SliceData(b))
	if *(*byte)(p) == '-' {
		minus = 1
	}
	return unsafe.Add(p, minus), len(b) - minus, minus
}

// ParsePaddedInt accepts a minus sign and up to sixteen digits.
func ParsePaddedInt(b []byte) (int64, bool) {
	p, n, minus := skipMinus(b)
	var value, wrong uint64
	switch {
	case uint(n-1) < 8:
		value, wrong = leadingDigits(wordAt(p, 0), n)
	case uint(n-1) < 16:
		high, wrongHigh := leadingDigits(wordAt(p, 0), n-8)
		low, wrongLow := leadingDigits(wordAt(p, n-8), 8)
		value, wrong = high*1e8+low, wrongHigh|wrongLow
	default:
		return 0, false
	}
	return (int64(value) ^ -int64(minus)) + int64(minus), wrong == 0
}

// ParsePaddedDouble accepts a minus sign, and up to eight digits, or seven and
// a point with eight more. Those and a power of ten are exact, so one division
// rounds correctly.
func ParsePaddedDouble(b []byte) (float64, bool) {
	p, n, minus := skipMinus(b)
	word := wordAt(p, 0)
	points := word ^ '.'*lowBits
	points = (points - lowBits) &^ points & highBits
	point := bits.TrailingZeros64(points) / 8
	var digits, wrong uint64
	places := n - point - 1
	switch {
	case point >= n && n > 0:
		digits, wrong = leadingDigits(word, n)
		places = 0
	case point == 0 || n <= 0:
		return 0, false
	case n <= 8:
		before := (points&-points)>>7 - 1
		digits, wrong = leadingDigits(word&before|word>>8&^before, n-1)
	case point < 8 && places <= 8:
		whole, wrongWhole := leadingDigits(word, point)
		digits, wrong = leadingDigits(wordAt(p, point+1), places)
		digits, wrong = whole*powersOfTen[places]+digits, wrong|wrongWhole
	default:
		return 0, false
	}
	return float64(int64(digits)) / signedPowers[minus][places], wrong == 0
}

var signedPowers = [2][9]float64{{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}, {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}}

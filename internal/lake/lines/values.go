package lines

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Spark's readers are stricter than its casts. These parsers take what they
// take. Their text lies in a memory buffer.

// ParseInt accepts a sign and digits that fit T, and no space.
func ParseInt[T int8 | int16 | int32 | int64](b []byte) (T, bool) {
	value, ok := text.ParsePaddedInt(b)
	if !ok {
		value, ok = text.ParseInt(b)
		ok = ok && bare(b)
	}
	return T(value), ok && int64(T(value)) == value
}

func bare(b []byte) bool { return len(b) > 0 && b[0]-'!' <= '~'-'!' && b[len(b)-1]-'!' <= '~'-'!' }

// ParseDouble accepts Java's syntax, Inf and -Inf.
func ParseDouble(b []byte) (float64, bool) {
	if value, ok := text.ParsePaddedDouble(b); ok {
		return value, true
	}
	value, ok := text.ParseDouble(b)
	return value, ok && (math.Abs(value) <= math.MaxFloat64 || wellSpelled(b))
}

// ParseFloat is ParseDouble for a FLOAT.
func ParseFloat(b []byte) (float32, bool) {
	value, ok := text.ParseFloat(b)
	return value, ok && (math.Abs(float64(value)) <= math.MaxFloat32 || wellSpelled(b))
}

// wellSpelled reports whether a value that is not finite has the right case.
func wellSpelled(b []byte) bool {
	word := bytes.TrimLeft(text.Trim(b), "+-")
	return word[0] <= '9' || string(word) == "NaN" || string(word) == "Infinity" || string(b) == "Inf" || string(b) == "-Inf"
}

// ParseBool accepts true and false in any case.
func ParseBool(b []byte) (value, ok bool) {
	value, ok = text.ParseBool(b)
	return value, ok && bare(b) && len(b) >= len("true")
}

// ParseDecimal ignores commas, which group digits.
func ParseDecimal(b []byte, t types.Type) (decimal.Int128, bool) {
	if bytes.IndexByte(b, ',') >= 0 {
		b = bytes.ReplaceAll(b, []byte{','}, nil)
	}
	value, outcome := text.ParseDecimal(b, t.Precision, t.Scale)
	return value, outcome == text.Valid && bare(b)
}

// ParseTimestampNTZ refuses a time that names a zone.
func ParseTimestampNTZ(b []byte) (int64, bool) {
	moment, ok := text.ParseMoment(b)
	local, fits := civil.Join(moment.Days, moment.Clock)
	return local, ok && fits && moment.Zone == nil && !moment.TimeOnly
}

// AppendRepaired appends b with U+FFFD for each sequence that is not UTF-8,
// counted as Java does: the longest start of a character is one sequence.
func AppendRepaired(dst, b []byte) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			for size < len(b) && (!utf8.FullRune(b[:size+1]) || b[0] == 0xed && size < 3 && !utf8.RuneStart(b[size])) {
				size++
			}
		}
		dst, b = utf8.AppendRune(dst, r), b[size:]
	}
	return dst
}

package record

import (
	"bytes"
	"math"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text"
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

// ParseDouble accepts Java's syntax.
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
	return word[0] <= '9' || string(word) == "NaN" || string(word) == "Infinity"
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

// IntervalParser returns a function that reads a year-month or day-time interval as a cast does.
func IntervalParser[T int32 | int64](t types.Type) func([]byte) (T, bool) {
	return func(b []byte) (T, bool) {
		value, outcome := text.ParseInterval(b, t)
		return T(value), outcome == text.Valid
	}
}

package csvtext

import (
	"bytes"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text/civil"
	"github.com/carbidesql/carbide/internal/text/record"
)

// candidates are the kinds that Spark tries, from a column's present one on.
var candidates = []types.Kind{
	types.IntKind, types.LongKind, types.DecimalKind, types.DoubleKind, types.DateKind, types.TimestampKind, types.BooleanKind,
}

// Inference finds the types of columns. It belongs to one goroutine.
type Inference struct {
	*Options
	Zone *civil.Zone
	// Doubts, if set, keeps a value from being taken for a kind that it could be read as.
	Doubts func(kind types.Kind, value []byte) bool
}

// Widen returns the type of a column that had type t before one more value, which lies in a memory buffer.
func (in *Inference) Widen(t types.Type, value []byte) types.Type {
	if t.Kind == types.StringKind || in.Fits(t.Kind, value) {
		return t
	}
	for _, kind := range candidates[max(slices.Index(candidates, t.Kind), 0):] {
		if in.Fits(kind, value) {
			return record.Widen(t, types.Type{Kind: kind}, types.String)
		}
		if kind == types.DecimalKind && (in.Doubts == nil || !in.Doubts(kind, value)) {
			if digits := wholeDigits(value); digits > 0 {
				return record.Widen(t, types.Decimal(digits, 0), types.String)
			}
		}
	}
	return types.String
}

// Fits reports whether a value is of a kind that has no parameters.
func (in *Inference) Fits(kind types.Kind, value []byte) (ok bool) {
	switch kind {
	case types.IntKind:
		_, ok = record.ParseInt[int32](value)
	case types.LongKind:
		_, ok = record.ParseInt[int64](value)
	case types.DoubleKind:
		_, ok = parseFloating(in.Options, value, record.ParseDouble)
	case types.DateKind:
		_, ok = in.Times.ParseDate(value)
		ok = ok && in.preferDate && (in.Times.Given(kind) || len(value) == len("2000-01-01") && StartsWithDate(value))
	case types.TimestampKind:
		_, ok = in.Times.ParseTimestamp(value, in.Zone)
	case types.BooleanKind:
		_, ok = record.ParseBool(value)
	default:
	}
	return ok && (in.Doubts == nil || !in.Doubts(kind, value))
}

// StartsWithDate reports whether a date or timestamp begins as yyyy-MM-dd.
func StartsWithDate(value []byte) bool {
	return len(value) >= len("2000-01-01") && value[4] == '-' && value[7] == '-' && value[9] > ' ' && value[9] != 'T'
}

// wholeDigits counts the digits of a whole number that fits a decimal, and is otherwise zero.
func wholeDigits(value []byte) int {
	digits := bytes.TrimSuffix(value, []byte{'.'})
	if len(digits) > 0 && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	count := max(len(bytes.TrimLeft(digits, "0")), 1)
	if len(digits) == 0 || count > decimal.MaxPrecision || len(bytes.TrimLeft(digits, "0123456789")) > 0 {
		return 0
	}
	return count
}

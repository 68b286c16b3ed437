package text

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// BareCharacters are all that a Bare printer writes.
const BareCharacters = "0123456789+-.E"

// Bare prints the commonest values of CSV and JSON files, which need no escaping,
// without asking about their type in each row. It returns nil for a value that it leaves to the general way.
type Bare func(dst []byte, row int) []byte

// Bare returns the printer of a flat vector's values that are not NULL, or nil. Dates come without quotes.
func (f *TimeFormats) Bare(v *vector.Vector) Bare {
	switch v.Type.Kind {
	case types.IntKind:
		values := v.Values[int32]()
		return func(dst []byte, row int) []byte { return AppendInt(dst, int64(values[row])) }
	case types.LongKind:
		values := v.Values[int64]()
		return func(dst []byte, row int) []byte { return AppendInt(dst, values[row]) }
	case types.DecimalKind:
		return func(dst []byte, row int) []byte { return AppendDecimalScientific(dst, decimalAt(v, row), v.Type.Scale) }
	case types.DoubleKind:
		values := v.Values[float64]()
		return func(dst []byte, row int) []byte {
			if !(math.Abs(values[row]) <= math.MaxFloat64) {
				return nil
			}
			return AppendDouble(dst, values[row])
		}
	case types.DateKind:
		if values := v.Values[int32](); !f.ownDates {
			return func(dst []byte, row int) []byte { return AppendDate(dst, values[row]) }
		}
	}
	return nil
}

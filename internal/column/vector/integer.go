package vector

import "github.com/carbidesql/carbide/internal/column/types"

// Integer returns one of Values, widened, if they are Booleans or integers of up to 64 bits.
func (v *Vector) Integer(i int) int64 {
	switch v.Layout {
	case types.BoolLayout, types.Int8Layout:
		return int64(v.Values[int8]()[i])
	case types.Int16Layout:
		return int64(v.Values[int16]()[i])
	case types.Int32Layout:
		return int64(v.Values[int32]()[i])
	default:
		return v.Values[int64]()[i]
	}
}

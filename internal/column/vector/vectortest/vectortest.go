// Package vectortest makes random values and vectors for property tests.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Orderable has a type of every layout that can be sorted.
var Orderable = []types.Type{
	types.Boolean, types.Byte, types.Short, types.Int, types.Long, types.Float, types.Double, types.String, types.Date,
	types.Decimal(12, 2), types.Decimal(30, 4), types.Array(types.String, true), types.Array(types.Array(types.Double, true), true),
	types.Struct(types.Field{Name: "a", Type: types.Int, Nullable: true}, types.Field{Name: "b", Type: types.String, Nullable: true}),
}

// Value returns NULL or one of about variety values, edge cases among them.
func Value(random *rand.Rand, t types.Type, variety int) vector.Value {
	if random.IntN(8) == 0 {
		return nil
	}
	n := random.IntN(variety) - variety/3
	switch t.Layout() {
	case types.BoolLayout:
		return n%2 == 0
	case types.Int8Layout:
		return int8(n)
	case types.Int16Layout:
		return int16(n * 7)
	case types.Int32Layout:
		return int32(n * 3)
	case types.Float32Layout:
		return float32(float(n))
	case types.Float64Layout:
		return float(n)
	case types.ViewLayout:
		return strings.Repeat("x\x00", n&3*3) + strings.TrimPrefix(fmt.Sprint(n), "0")
	case types.SpanLayout:
		elements := make([]vector.Value, n&3)
		for i := range elements {
			elements[i] = Value(random, t.Element(), 3)
		}
		return elements
	case types.StructLayout:
		fields := make([]vector.Value, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = Value(random, field.Type, 3)
		}
		return fields
	case types.Int128Layout:
		return decimal.From64(int64(n)).Mul(decimal.Pow10[20])
	default:
		if t.Kind == types.DecimalKind {
			return decimal.From64(int64(n))
		}
		return int64(n) << (n & 1 * 40)
	}
}

func float(n int) float64 {
	if edges := []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1)}; n >= 0 && n < len(edges) {
		return edges[n]
	}
	return float64(n) / 4
}

// Vector returns the values in any form that can hold them.
func Vector(random *rand.Rand, account *memory.Account, t types.Type, values []vector.Value) *vector.Vector {
	v := vector.New(account, t)
	entries, codes := vector.New(account, t), make([]uint32, len(values))
	known := map[string]uint32{}
	for i, value := range values {
		v.AppendValue(value)
		code, ok := known[fmt.Sprintf("%#v", value)]
		if !ok {
			code, known[fmt.Sprintf("%#v", value)] = uint32(entries.Len()), uint32(entries.Len())
			entries.AppendValue(value)
		}
		codes[i] = code
	}
	switch {
	case entries.Len() == 1 && random.IntN(2) == 0:
		v.SetConstant(values[0], len(values))
	case random.IntN(2) == 0:
		entries.AppendValue(Value(random, t, 100))
		copy(v.ResetCoded(len(values), vector.NewDictionary(entries)), codes)
	}
	return v
}

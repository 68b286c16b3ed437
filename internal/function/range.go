package function

import (
	"math"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// The names of the functions that filters reason about, beside the operators.
const (
	StartsWith = "startswith"
	EndsWith   = "endswith"
	Contains   = "contains"
	// Range is what BindRange returns. No query can name it.
	Range = "range"
)

// Mirror returns the comparison that means the same with its sides swapped,
// and whether name is a comparison at all.
func Mirror(name string) (string, bool) {
	switch name {
	case Less:
		return Greater, true
	case LessOrEqual:
		return GreaterOrEqual, true
	case Greater:
		return Less, true
	case GreaterOrEqual:
		return LessOrEqual, true
	default:
		return name, name == Equal || name == EqualNullSafe
	}
}

// Limit is the right half of a comparison, such as "< 5".
type Limit struct {
	Operator string
	Value    vector.Value
}

// BindRange returns a function of one value that says in a single pass whether
// it meets a lower and an upper limit, given in either order. It returns nil for
// other pairs, and for types that would gain nothing.
func BindRange(t types.Type, a, b Limit) *Scalar {
	if a.Operator == Less || a.Operator == LessOrEqual {
		a, b = b, a
	}
	if a.Operator != Greater && a.Operator != GreaterOrEqual || b.Operator != Less && b.Operator != LessOrEqual ||
		a.Value == nil || b.Value == nil {
		return nil
	}
	var kernel Kernel
	switch t.Layout() {
	case types.Int32Layout:
		kernel = rangeKernel(integerSpan(a.Operator, a.Value.(int32)), integerSpan(b.Operator, b.Value.(int32)))
	case types.Int64Layout:
		kernel = rangeKernel(integerSpan(a.Operator, storedInt64(a.Value)), integerSpan(b.Operator, storedInt64(b.Value)))
	case types.Float64Layout:
		low, high := a.Value.(float64), b.Value.(float64)
		if math.IsNaN(low) || math.IsNaN(high) || math.IsInf(low, 0) {
			return nil
		}
		if a.Operator == Greater {
			low = adjacent(low, math.Inf(1))
		}
		kernel = rangeKernel(span[float64]{low: low, high: math.Inf(1)}, floatSpan(b.Operator, high))
	default:
		return nil
	}
	return &Scalar{
		Bound:  Bound{Name: Range, Args: []types.Type{t}, Result: types.Boolean},
		Strict: true, NewKernel: func(*memory.Account) Kernel { return kernel },
	}
}

func storedInt64(value vector.Value) int64 {
	if unscaled, ok := value.(decimal.Int128); ok {
		return int64(unscaled.Lo)
	}
	return value.(int64)
}

func rangeKernel[T simd.Number](a, b span[T]) Kernel {
	both := span[T]{low: max(a.low, b.low), high: min(a.high, b.high)}
	return func(c *Call) error {
		both.test(c.Out.Values[bool](), c.Args[0].Values[T]())
		return nil
	}
}

// span is the numbers from low to high or, if outside, all others and NaN.
// Every comparison with a constant is a test for one.
type span[T simd.Number] struct {
	low, high T
	outside   bool
}

func (s span[T]) test(flags []bool, values []T) {
	simd.InRange(flags, values, s.low, s.high, s.outside)
}

func lowest[T simd.Integer]() T { return T(-1) << (8*unsafe.Sizeof(T(0)) - 1) }

func integerSpan[T simd.Integer](operator string, x T) span[T] {
	least, most := lowest[T](), ^lowest[T]()
	switch {
	case operator == Less && x == least, operator == Greater && x == most:
		return span[T]{low: most, high: least}
	case operator == Less:
		return span[T]{low: least, high: x - 1}
	case operator == LessOrEqual:
		return span[T]{low: least, high: x}
	case operator == Greater:
		return span[T]{low: x + 1, high: most}
	case operator == GreaterOrEqual:
		return span[T]{low: x, high: most}
	default:
		return span[T]{low: x, high: x}
	}
}

func floatSpan[T simd.Float](operator string, x T) span[T] {
	infinity, notANumber := T(math.Inf(1)), math.IsNaN(float64(x))
	numbers, nothing := span[T]{low: -infinity, high: infinity}, span[T]{low: infinity, high: -infinity}
	var s span[T]
	switch operator {
	case Less, GreaterOrEqual:
		if s = (span[T]{low: -infinity, high: adjacent(x, -infinity)}); notANumber {
			s = numbers
		} else if x == -infinity {
			s = nothing
		}
	case LessOrEqual, Greater:
		if s = (span[T]{low: -infinity, high: x}); notANumber {
			s, s.outside = nothing, true
		}
	default:
		if s = (span[T]{low: x, high: x}); notANumber {
			s, s.outside = numbers, true
		}
	}
	s.outside = s.outside != (operator == Greater || operator == GreaterOrEqual)
	return s
}

func adjacent[T simd.Float](x, towards T) T {
	if unsafe.Sizeof(x) == 4 {
		return T(math.Nextafter32(float32(x), float32(towards)))
	}
	return T(math.Nextafter(float64(x), float64(towards)))
}

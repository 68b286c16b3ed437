package function

import (
	"math"
	"math/bits"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	Register(&Definition{
		Name: "sum", Doc: "Returns the sum of the values that are not NULL.",
		Examples: []Example{{"sum(1.5)", "1.5"}}, BindAggregate: bindSum,
	}, &Definition{
		Name: "try_sum", Doc: "Returns the sum of the values that are not NULL, or NULL if it overflows.",
		Examples: []Example{{"try_sum(7)", "7"}}, BindAggregate: bindSum,
	}, &Definition{
		Name: "avg", Aliases: []string{"mean"}, Doc: "Returns the mean of the values that are not NULL.",
		Examples: []Example{{"avg(1.5)", "1.50000"}}, BindAggregate: bindAverage,
	}, &Definition{
		Name: "try_avg", Doc: "Returns the mean of the values that are not NULL, or NULL if it overflows.",
		Examples: []Example{{"try_avg(7)", "7.0"}}, BindAggregate: bindAverage,
	})
}

// Exact sums are kept a word wider than their input, so they cannot overflow on
// the way and do not depend on the order of the rows. Only the result is checked.

// shortSum is a 127-bit sum above one bit that says whether it has seen a row.
type shortSum struct {
	low  uint64
	high int64
}

func (s *shortSum) add(x int64) {
	low, carry := bits.Add64(s.low, uint64(x), 0)
	s.low, s.high = low, (s.high+(x>>63+int64(carry))<<1)|1
}

func (s *shortSum) merge(from *shortSum) {
	low, carry := bits.Add64(s.low, from.low, 0)
	s.low, s.high = low, (s.high+from.high&^1+int64(carry)<<1)|from.high&1
}

func (s *shortSum) total() exactTotal {
	return exactTotal{decimal.Int128{Lo: s.low, Hi: s.high >> 1}, s.high & 1, true}
}

// countedSum is a 192-bit sum and the number of its terms.
type countedSum struct {
	low, middle, high uint64
	count             int64
}

func (s *countedSum) merge(from *countedSum) {
	low, carry := bits.Add64(s.low, from.low, 0)
	middle, carry := bits.Add64(s.middle, from.middle, carry)
	high, _ := bits.Add64(s.high, from.high, carry)
	s.low, s.middle, s.high, s.count = low, middle, high, s.count+from.count
}

func (s *countedSum) add(x decimal.Int128) {
	low, carry := bits.Add64(s.low, x.Lo, 0)
	middle, carry := bits.Add64(s.middle, uint64(x.Hi), carry)
	high, _ := bits.Add64(s.high, uint64(x.Hi>>63), carry)
	s.low, s.middle, s.high = low, middle, high
	s.count++
}

func (s *countedSum) total() exactTotal {
	return exactTotal{decimal.Int128{Lo: s.low, Hi: int64(s.middle)}, s.count, int64(s.high) == int64(s.middle)>>63}
}

// shortAverage is a 128-bit sum of 64-bit terms and their number.
type shortAverage struct {
	sum   decimal.Int128
	count int64
}

func (s *shortAverage) total() exactTotal { return exactTotal{s.sum, s.count, true} }

type exactTotal struct {
	sum   decimal.Int128
	count int64
	fits  bool
}

func sumShort[T int8 | int16 | int32 | int64](result exactResult) fold[shortSum] {
	return fold[shortSum]{
		update: func(states states[shortSum], args []*vector.Vector) {
			for i, x := range args[0].Values[T]()[:len(states.rows)] {
				states.at(i).add(int64(x))
			}
		},
		updateOne: func(state *shortSum, args []*vector.Vector) {
			sum := sumOfShort(args[0].Values[T]())
			state.merge(&shortSum{sum.Lo, sum.Hi<<1 | 1})
		},
		merge:  (*shortSum).merge,
		finish: finishExact((*shortSum).total, result),
	}
}

func sumOfShort[T int8 | int16 | int32 | int64](values []T) (sum decimal.Int128) {
	for _, x := range values {
		sum = sum.Add(decimal.From64(int64(x)))
	}
	return sum
}

func averageShort[T int32 | int64](result exactResult) fold[shortAverage] {
	return fold[shortAverage]{
		update: func(states states[shortAverage], args []*vector.Vector) {
			for i, x := range args[0].Values[T]()[:len(states.rows)] {
				state := states.at(i)
				state.sum = state.sum.Add(decimal.From64(int64(x)))
				state.count++
			}
		},
		updateOne: func(state *shortAverage, args []*vector.Vector) {
			state.sum = state.sum.Add(sumOfShort(args[0].Values[T]()))
			state.count += int64(args[0].Len())
		},
		merge:  func(into, from *shortAverage) { into.sum, into.count = into.sum.Add(from.sum), into.count+from.count },
		finish: finishExact((*shortAverage).total, result),
	}
}

func sumWide(result exactResult) fold[countedSum] {
	return fold[countedSum]{
		update: func(states states[countedSum], args []*vector.Vector) {
			for i, x := range args[0].Values[decimal.Int128]()[:len(states.rows)] {
				states.at(i).add(x)
			}
		},
		updateOne: func(state *countedSum, args []*vector.Vector) {
			sum := *state
			for _, x := range args[0].Values[decimal.Int128]() {
				sum.add(x)
			}
			*state = sum
		},
		merge:  (*countedSum).merge,
		finish: finishExact((*countedSum).total, result),
	}
}

// exactResult says how an exact total becomes a result.
type exactResult struct {
	name    string
	of      types.Type
	average bool
	// shift is the digits that an average's scale has beyond its input's.
	shift int
	// When the result does not fit it wraps, fails, or else is NULL.
	wraps, fails bool
}

func finishExact[S any](totalOf func(*S) exactTotal, r exactResult) func(states[S], *vector.Vector) error {
	value := func(state *S) (decimal.Int128, bool, error) {
		total := totalOf(state)
		if total.count == 0 {
			return total.sum, false, nil
		}
		// As in Spark, the mean of intervals needs their sum to be one.
		if total.fits = total.fits && (r.of.Kind == types.DecimalKind || r.holds(total.sum)); r.average && total.fits {
			total.sum, total.fits = decimal.DivideRounded(total.sum, decimal.From64(total.count), r.shift)
		}
		if total.fits && r.holds(total.sum) || r.wraps {
			return total.sum, true, nil
		}
		if r.fails {
			class := sqlerr.ArithmeticOverflow
			if isANSIInterval(r.of) {
				class = sqlerr.IntervalResultOverflow
			}
			return total.sum, false, class.New(
				"The result of `%s` does not fit in %s. Use `try_%[1]s` to get NULL instead.", r.name, r.of.SQL())
		}
		return total.sum, false, nil
	}
	switch r.of.Layout() {
	case types.Int128Layout:
		return finishEach(value)
	case types.Int64Layout:
		return finishEach(narrowed[int64](value))
	default:
		return finishEach(narrowed[int32](value))
	}
}

func (r *exactResult) holds(x decimal.Int128) bool {
	if r.of.Kind == types.DecimalKind {
		return x.Fits(r.of.Precision)
	}
	return x.Fits64() && (r.of.Kind != types.YearMonthKind || int64(x.Lo) >= math.MinInt32 && int64(x.Lo) <= math.MaxInt32)
}

func narrowed[T int32 | int64, S any](value func(*S) (decimal.Int128, bool, error)) func(*S) (T, bool, error) {
	return func(state *S) (T, bool, error) {
		x, present, err := value(state)
		return T(x.Lo), present, err
	}
}

type floatSum struct {
	sum   float64
	count int64
}

func sumDoubles(average bool) fold[floatSum] {
	return fold[floatSum]{
		update: func(states states[floatSum], args []*vector.Vector) {
			for i, x := range args[0].Values[float64]()[:len(states.rows)] {
				state := states.at(i)
				state.sum += x
				state.count++
			}
		},
		updateOne: func(state *floatSum, args []*vector.Vector) {
			// In order, so that a small table gives Spark's last digit too.
			sum := state.sum
			for _, x := range args[0].Values[float64]() {
				sum += x
			}
			state.sum, state.count = sum, state.count+int64(args[0].Len())
		},
		merge: func(into, from *floatSum) { into.sum, into.count = into.sum+from.sum, into.count+from.count },
		finish: finishEach(func(state *floatSum) (float64, bool, error) {
			if average {
				return state.sum / float64(state.count), state.count > 0, nil
			}
			return state.sum, state.count > 0, nil
		}),
	}
}

func (r *Request) wantSummable() (err error) {
	if r.kindOf(0) != types.TimestampKind {
		_, err = r.wantDoubles(1)
	}
	return err
}

func summing(name string, input, result types.Type) Aggregate {
	return Aggregate{Bound: Bound{Name: name, Args: []types.Type{input}, Result: result, Nullable: true}, Commutative: true}
}

func bindSum(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	input, try := r.Args[0].Type, r.Name == "try_sum"
	result := exactResult{name: "sum", of: input, fails: !try && r.Settings.ANSI}
	switch {
	case input.Integral():
		result.of, result.wraps = types.Long, !try && !r.Settings.ANSI
	case input.Kind == types.DecimalKind:
		result.of = types.Decimal(min(input.Precision+10, decimal.MaxPrecision), input.Scale)
	case isANSIInterval(input):
		result.fails = !try
	default:
		err := r.wantSummable()
		return newAggregate(summing(r.Name, types.Double, types.Double), stateless(sumDoubles(false))), err
	}
	bound := summing(r.Name, input, result.of)
	switch input.Layout() {
	case types.Int8Layout:
		return newAggregate(bound, stateless(sumShort[int8](result))), nil
	case types.Int16Layout:
		return newAggregate(bound, stateless(sumShort[int16](result))), nil
	case types.Int32Layout:
		return newAggregate(bound, stateless(sumShort[int32](result))), nil
	case types.Int64Layout:
		return newAggregate(bound, stateless(sumShort[int64](result))), nil
	default:
		return newAggregate(bound, stateless(sumWide(result))), nil
	}
}

func bindAverage(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	name, input := "avg", r.Args[0].Type
	result := exactResult{name: name, average: true, fails: r.Settings.ANSI || isANSIInterval(input)}
	if r.Name == "try_avg" {
		name, result.fails = r.Name, false
	}
	switch input.Kind {
	case types.DecimalKind:
		result.of = types.Decimal(min(input.Precision+4, decimal.MaxPrecision), min(input.Scale+4, decimal.MaxPrecision))
		result.shift = result.of.Scale - input.Scale
	case types.YearMonthKind:
		result.of = types.YearMonth
	case types.DayTimeKind:
		result.of = types.DayTime
	default:
		err := r.wantSummable()
		return newAggregate(summing(name, types.Double, types.Double), stateless(sumDoubles(true))), err
	}
	bound := summing(name, input, result.of)
	switch input.Layout() {
	case types.Int32Layout:
		return newAggregate(bound, stateless(averageShort[int32](result))), nil
	case types.Int64Layout:
		return newAggregate(bound, stateless(averageShort[int64](result))), nil
	default:
		return newAggregate(bound, stateless(sumWide(result))), nil
	}
}

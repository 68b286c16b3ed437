package function

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	Register(&Definition{
		Name: "median", Doc: "Returns the middle value, or the mean of the middle two.",
		Examples: []Example{{"median(3)", "3.0"}}, BindAggregate: bindMedian,
	}, &Definition{
		Name:     "percentile",
		Doc:      "Returns the exact percentile for a fraction between 0 and 1, or for each of an array of them, interpolating between values.",
		Examples: []Example{{"percentile(3, array(0.1, 0.9))", "[3.0, 3.0]"}}, BindAggregate: bindPercentile,
	})
}

func bindMedian(r *Request) (*Aggregate, error) {
	if err := r.aggregateArity(1, 1); err != nil {
		return nil, err
	}
	return newPercentile(r, Bound{Name: "median", Args: []types.Type{types.Double}, Result: types.Double}, []float64{0.5})
}

func bindPercentile(r *Request) (*Aggregate, error) {
	if len(r.Args) == 3 {
		return nil, sqlerr.Unsupported.New("The frequency argument of `percentile` is not supported.")
	}
	if err := r.aggregateArity(2, 2); err != nil {
		return nil, err
	}
	wanted := r.Args[1]
	if !wanted.Constant {
		return nil, sqlerr.NonFoldableInput.New("The percentage of `percentile` must be a constant.")
	}
	bound := Bound{Name: "percentile", Args: []types.Type{types.Double, wanted.Type}, Result: types.Double}
	values, of := []vector.Value{wanted.Value}, wanted.Type
	if list, ok := wanted.Value.([]vector.Value); ok && of.Kind == types.ArrayKind {
		values, of, bound.Result = list, of.Element(), types.Array(types.Double, false)
	}
	fractions := make([]float64, len(values))
	for i, value := range values {
		switch x := value.(type) {
		case decimal.Int128:
			fractions[i] = decimal.ToFloat64(x, of.Scale)
		case float64:
			fractions[i] = x
		case float32:
			fractions[i] = float64(x)
		case int32:
			fractions[i] = float64(x)
		default:
			return nil, r.notAggregable(1, "a number or an array of numbers")
		}
		if !(fractions[i] >= 0 && fractions[i] <= 1) {
			return nil, sqlerr.ValueOutOfRange.New("The percentage must be between 0 and 1, not %v.", fractions[i])
		}
	}
	return newPercentile(r, bound, fractions)
}

func newPercentile(r *Request, bound Bound, fractions []float64) (*Aggregate, error) {
	if isInterval(r.Args[0].Type) {
		return nil, sqlerr.Unsupported.New("`%s` of an interval is not supported.", r.Name)
	}
	_, err := r.wantDoubles(1)
	bound.Nullable = true
	saved := []types.Type{types.Array(types.Double, false)}
	return newAggregate(Aggregate{Bound: bound, Saved: saved, Growing: true, Commutative: true}, func(account *memory.Account) fold[chain] {
		f := collectList(newHolder(account, types.Double))
		var ranks []uint64
		f.finish = func(states states[chain], out *vector.Vector) error {
			results := out
			if out.Layout == types.SpanLayout {
				results = out.Children()[0]
				results.Reset(out.Len() * len(fractions))
				for i := range out.Len() {
					out.Values[vector.Span]()[i] = vector.Span{Offset: uint32(i * len(fractions)), Len: uint32(len(fractions))}
				}
			}
			for i := range out.Len() {
				if ranks = account.Reuse(ranks, states.at(i).len()); len(ranks) == 0 || len(fractions) == 0 {
					out.SetNull(i)
					continue
				}
				states.at(i).copyTo(memory.Reinterpret[byte](ranks), 8)
				for v, bits := range ranks {
					ranks[v] = packed.OrderedBits(math.Float64frombits(bits))
				}
				for p, fraction := range fractions {
					results.Values[float64]()[i*len(fractions)+p] = percentileOf(ranks, fraction)
				}
			}
			return nil
		}
		return f
	}), err
}

// percentileOf interpolates with Spark's operations, so that the last digit agrees.
func percentileOf(ranks []uint64, fraction float64) float64 {
	position := float64(len(ranks)-1) * fraction
	below, above := math.Floor(position), math.Ceil(position)
	placeNth(ranks, int(below))
	low := packed.FromOrderedBits(ranks[int(below)])
	if above == below {
		return low
	}
	high := packed.FromOrderedBits(slices.Min(ranks[int(above):]))
	if high == low {
		return low
	}
	return float64((above-position)*low) + float64((position-below)*high)
}

// placeNth puts at values[n] what a sort would, with nothing greater before it
// and nothing less after.
func placeNth(values []uint64, n int) {
	for len(values) > 16 {
		a, b, c := values[rand.N(len(values))], values[rand.N(len(values))], values[rand.N(len(values))]
		pivot := max(min(a, b), min(max(a, b), c))
		cut := moveLessFirst(values, pivot)
		if n < cut {
			values = values[:cut]
			continue
		}
		if cut == 0 {
			// The pivot is the least value; no float has the greatest rank.
			if cut = moveLessFirst(values, pivot+1); n < cut {
				return
			}
		}
		values, n = values[cut:], n-cut
	}
	slices.Sort(values)
}

// moveLessFirst partitions without a branch, and returns how many values are less than pivot.
func moveLessFirst(values []uint64, pivot uint64) (less int) {
	for i, x := range values {
		values[i] = values[less]
		values[less] = x
		less += vector.Bit(x < pivot)
	}
	return less
}

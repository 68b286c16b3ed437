package function

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	const values = " FROM VALUES (0), (10) AS t(x)"
	defineAggregate("median", "Returns the middle value, or the mean of the middle two.", bindMedian, Example{"median(x)" + values, "5.0"})
	defineAggregate("percentile", "Returns the exact percentile for a fraction between 0 and 1, or for each of an array of them, interpolating between values. "+
		"A third argument says how many times each value counts.", bindPercentile,
		Example{"percentile(x, array(0.25, 0.75))" + values, "[2.5, 7.5]"}, Example{"percentile(x, 0.5, x + 1)" + values, "10.0"})
	defineAggregate("percentile_cont", "Returns the percentile for a fraction of the key of WITHIN GROUP, interpolating between values.", bindOrderedPercentile,
		Example{"percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC)" + values, "7.5"})
	defineAggregate("percentile_disc", "Returns the first key of WITHIN GROUP up to which a fraction of the rows lie.", bindOrderedPercentile,
		Example{"percentile_disc(0.75) WITHIN GROUP (ORDER BY x)" + values, "10.0"})
	Lookup("percentile_cont").TakesOrder, Lookup("percentile_disc").TakesOrder = true, true
}

// fractions are the percentiles that a call asks for.
type fractions struct {
	all     []float64
	isArray bool
}

func (r *Request) fractions(arg int) (f fractions, _ error) {
	value, err := r.constant(arg)
	if err != nil {
		return f, err
	}
	values, of := []vector.Value{value}, r.Args[arg].Type
	if f.isArray = of.Kind == types.ArrayKind; f.isArray {
		values, of = value.([]vector.Value), of.Element()
	}
	for _, value := range values {
		fraction, ok := numberOf(value, of)
		if !ok || value == nil {
			return f, r.WrongType(arg, "a number or an array of numbers")
		}
		if !(fraction >= 0 && fraction <= 1) {
			return f, sqlerr.ValueOutOfRange.New("A percentage of `%s` must be between 0 and 1, not %v.", r.Name, fraction)
		}
		f.all = append(f.all, fraction)
	}
	return f, nil
}

func (f fractions) resultOf(t types.Type) types.Type {
	if f.isArray {
		return types.Array(t, false)
	}
	return t
}

// fill sets each row of out that open finds values for to their percentiles.
func (f fractions) fill(out *vector.Vector, open func(row int) bool, percentile func(fraction float64) float64) {
	results := out
	if f.isArray {
		results = out.Children()[0]
		results.Reset(out.Len() * len(f.all))
	}
	for row := range out.Len() {
		if f.isArray {
			out.Values[vector.Span]()[row] = vector.Span{Offset: uint32(row * len(f.all)), Len: uint32(len(f.all))}
		}
		if len(f.all) == 0 || !open(row) {
			out.SetNull(row)
			continue
		}
		for i, fraction := range f.all {
			setMeasured(results, row*len(f.all)+i, percentile(fraction))
		}
	}
}

// percentiles is a call of one of the exact percentile functions.
type percentiles struct {
	fractions
	// value is the place of the argument whose percentiles are taken.
	value                int
	descending, discrete bool
	roundsDown           bool // a discrete percentile is the lower of the two that a continuous one lies between
}

func bindMedian(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 1); err != nil {
		return nil, err
	}
	return (&percentiles{fractions: fractions{all: []float64{0.5}}}).bind(r)
}

func bindPercentile(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(2, 3); err != nil {
		return nil, err
	}
	wanted, err := r.fractions(1)
	if err = cmp.Or(err, exactly(2, "an integer", types.Type.Integral)(r, nil)); err != nil {
		return nil, err
	}
	return (&percentiles{fractions: wanted}).bind(r)
}

func bindOrderedPercentile(r *Request) (*Aggregate, error) {
	given := Request{Name: r.Name, Args: r.Args[:len(r.Args)-len(r.Order)]}
	if err := cmp.Or(given.CheckCount(1, 1), r.withoutDistinct(), r.oneSortKey()); err != nil {
		return nil, err
	}
	wanted, err := r.fractions(0)
	if err != nil {
		return nil, err
	}
	return (&percentiles{wanted, 1, r.Order[0].Descending, r.Name == "percentile_disc", r.Settings.DiscretePercentileRoundsDown}).bind(r)
}

func (p *percentiles) bind(r *Request) (*Aggregate, error) {
	bound := Bound{Name: r.orderedName(), Args: r.givenTypes(r.Args[0].Type), Nullable: true}
	result := types.Double
	switch r.kindOf(p.value) {
	case types.YearMonthKind:
		result = types.YearMonth
	case types.DayTimeKind:
		result = types.DayTime
	default:
		if _, err := r.Coerce(p.value, NumericParam); err != nil {
			return nil, err
		}
		bound.Args[p.value] = types.Double
	}
	if bound.Result = p.resultOf(result); len(r.Args) == 3 {
		bound.Args[2] = types.Long
		return newTallyAggregate(Aggregate{Bound: bound}, types.Double, p.weighted), nil
	}
	saved := []types.Type{types.Array(types.Double, false)}
	return newAggregate(Aggregate{Bound: bound, Saved: saved, Growing: true, Commutative: true}, p.collected), nil
}

// of returns a percentile of count values, given the one at a place in their order and, after that, the next.
// It interpolates with Spark's operations, so that the last digit agrees.
func (p *percentiles) of(fraction float64, count int64, nth, next func(place int64) float64) float64 {
	position := float64(count-1) * fraction
	below, above := math.Floor(position), math.Ceil(position)
	if p.discrete && !p.roundsDown {
		below = max(math.Ceil(float64(count)*fraction)-1, 0)
	}
	low := nth(int64(below))
	if above == below || p.discrete {
		return low
	}
	high := next(int64(above))
	if high == low {
		return low
	}
	return float64((above-position)*low) + float64((position-below)*high)
}

func (p *percentiles) collected(account *memory.Account) fold[chain] {
	h, values := newHolder(account, types.Double), measure{account: account}
	f, flip := collectList(h), -uint64(vector.Bit(p.descending))
	var ranks []uint64
	f.update = func(states states[chain], args []*vector.Vector) {
		extendChains(states, values.read(args[p.value]), &h.arena)
	}
	nth := func(place int64) float64 {
		placeNth(ranks, int(place))
		return packed.FromOrderedBits(ranks[place] ^ flip)
	}
	next := func(place int64) float64 { return packed.FromOrderedBits(slices.Min(ranks[place:]) ^ flip) }
	f.finish = func(states states[chain], out *vector.Vector) error {
		p.fill(out, func(row int) bool {
			ranks = account.Reuse(ranks, states.at(row).len())
			states.at(row).copyTo(asBytes(ranks), 8)
			for v, bits := range ranks {
				ranks[v] = packed.OrderedBits(math.Float64frombits(bits)) ^ flip
			}
			return len(ranks) > 0
		}, func(fraction float64) float64 { return p.of(fraction, int64(len(ranks)), nth, next) })
		return nil
	}
	return f
}

// weighted is for values that each count some number of times.
func (p *percentiles) weighted(t *tallier) fold[tally] {
	values := measure{account: t.account}
	nth := func(place int64) float64 {
		at := sort.Search(len(t.listed), func(i int) bool { return t.listed[i].count > place })
		return packed.FromOrderedBits(t.listed[min(at, len(t.listed)-1)].value.Head)
	}
	return fold[tally]{
		update: func(states states[tally], args []*vector.Vector) {
			frequencies := args[2].Values[int64]()
			for i, x := range values.read(args[0]) {
				if frequencies[i] < 0 {
					panic(sqlerr.NegativeFrequency.New("A frequency of `percentile` cannot be negative, as %d is.", frequencies[i]))
				} else if frequencies[i] > 0 {
					t.add(states.at(i), &cell{Head: packed.OrderedBits(x)}, frequencies[i])
				}
			}
		},
		finish: func(states states[tally], out *vector.Vector) error {
			p.fill(out, func(row int) bool {
				slices.SortFunc(t.list(states.at(row)), func(a, b counted) int { return t.compare(a.value, b.value) })
				for i := 1; i < len(t.listed); i++ {
					t.listed[i].count += t.listed[i-1].count
				}
				return len(t.listed) > 0
			}, func(fraction float64) float64 { return p.of(fraction, t.listed[len(t.listed)-1].count, nth, nth) })
			return nil
		},
	}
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

package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// The regr_ functions take the dependent variable first, and skip a pair with a NULL.

func init() {
	const pairs = "(y, x) FROM VALUES (1, 1), (5, 3), (9, NULL) AS t(y, x)"
	for _, r := range []struct {
		name, what, want string
		result           func(dependent, independent *moments, product float64) (float64, bool)
	}{
		{"regr_sxx", "the sum of the squared deviations of x, the second argument", "2.0",
			func(_, x *moments, _ float64) (float64, bool) { return x.squares, x.count > 0 }},
		{"regr_syy", "the sum of the squared deviations of y, the first argument", "8.0",
			func(y, _ *moments, _ float64) (float64, bool) { return y.squares, y.count > 0 }},
		{"regr_sxy", "the sum of the products of the deviations of y and x", "4.0",
			func(_, x *moments, product float64) (float64, bool) { return product, x.count > 0 }},
		{"regr_slope", "the slope of the least-squares line that gives y for x", "2.0",
			func(_, x *moments, product float64) (float64, bool) { return product / x.squares, x.squares != 0 }},
		{"regr_intercept", "the value at 0 of the least-squares line that gives y for x", "-1.0",
			func(y, x *moments, product float64) (float64, bool) {
				return y.mean - float64(product/x.squares*x.mean), x.squares != 0
			}},
		{"regr_r2", "the share of the variance of y that a line in x explains", "1.0",
			func(y, x *moments, product float64) (float64, bool) {
				if y.squares == 0 {
					return 1, x.squares != 0
				}
				correlation := product / math.Sqrt(y.squares*x.squares)
				return correlation * correlation, x.squares != 0
			}},
	} {
		definition := association(r.name, r.what, "", func(_ *Request, s *coMoments) (float64, bool, error) {
			value, present := r.result(&s.x, &s.y, s.product)
			return value, present, nil
		})
		definition.Examples = []Example{{r.name + pairs, r.want}}
		Register(definition)
	}
	defineAggregate("regr_count", "Returns the number of pairs of numbers in which neither is NULL.", bindPairCount, Example{"regr_count" + pairs, "2"})
	defineAggregate("regr_avgx", "Returns the mean of x, the second argument, where y is not NULL.", bindPairAverage(1), Example{"regr_avgx" + pairs, "2.0"})
	defineAggregate("regr_avgy", "Returns the mean of y, the first argument, where x is not NULL.", bindPairAverage(0), Example{"regr_avgy" + pairs, "3.0"})

	const values = "(x) FROM VALUES (0), (0), (0), (4) AS t(x)"
	Register(
		shapeStatistic("skewness", "how far the values lean to one side of their mean", Example{"skewness" + values, "1.1547005383792515"},
			func(m *highMoments) float64 {
				return math.Sqrt(m.count) * m.cubes / math.Sqrt(m.squares*m.squares*m.squares)
			}),
		shapeStatistic("kurtosis", "how much heavier the tails of the values are than a normal distribution's", Example{"kurtosis" + values, "-0.6666666666666665"},
			func(m *highMoments) float64 { return m.count*m.fourths/(m.squares*m.squares) - 3 }),
		statistic("product", "the product of the values that are not NULL", Example{"product(x) FROM VALUES (2), (3) AS t(x)", "6.0"}, 1, multiplyDoubles),
	)
}

func (r *Request) numberPair() (args []types.Type, err error) {
	if err := r.CheckCount(2, 2); err != nil {
		return nil, err
	}
	args = make([]types.Type, 2)
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = r.Coerce(i, NumericParam)
	}
	return args, err
}

func bindPairCount(r *Request) (*Aggregate, error) {
	args, err := r.numberPair()
	if err != nil {
		return nil, err
	}
	bound, err := bindCount(r)
	bound.Args = args
	return bound, err
}

func bindPairAverage(averaged int) func(*Request) (*Aggregate, error) {
	return func(r *Request) (*Aggregate, error) {
		args, err := r.numberPair()
		if err != nil {
			return nil, err
		}
		mean, err := bindAverage(&Request{Name: "avg", Args: []Argument{{Type: args[averaged]}}, Settings: r.Settings})
		if err != nil {
			return nil, err
		}
		bound := *mean
		args[averaged] = mean.Args[0]
		bound.Name, bound.Args = r.Name, args
		bound.NewAccumulator = func(account *memory.Account) Accumulator {
			return &pairAverage{mean.NewAccumulator(account), averaged, vector.NewBatch(account, args), vector.NewBatch(account, mean.Args)}
		}
		return &bound, nil
	}
}

// pairAverage is avg of one argument, made NULL where the other is.
type pairAverage struct {
	Accumulator
	averaged     int
	flat, masked *vector.Batch
}

func (p *pairAverage) mask(args []*vector.Vector) []*vector.Vector {
	other := 1 - p.averaged
	if !args[other].MayHaveNulls() {
		return args[p.averaged:][:1]
	}
	p.masked.Reset(0)
	p.masked.Columns[0].Append(args[p.averaged], nil)
	addNulls(p.masked.Columns[0], args[other].Flatten(p.flat.Columns[other]).Nulls())
	return p.masked.Columns
}

func (p *pairAverage) Update(rows []memory.Address, offset int, args []*vector.Vector) error {
	return p.Accumulator.Update(rows, offset, p.mask(args))
}

func (p *pairAverage) UpdateOne(state memory.Address, count int, args []*vector.Vector) error {
	return p.Accumulator.UpdateOne(state, count, p.mask(args))
}

// highMoments adds the sums of the third and fourth powers of the deviations, by Pébay's formulas.
type highMoments struct {
	moments
	cubes, fourths float64
}

func (m *highMoments) add(x float64) {
	distance := m.moments.add(x)
	step := distance / m.count
	m.cubes = m.cubes - float64(3*step*m.squares) + float64(distance*(float64(distance*distance)-float64(step*step)))
	m.fourths = m.fourths - float64(4*step*m.cubes) - float64(6*(step*step)*m.squares) +
		float64(distance*(float64(distance*(distance*distance))-float64(step*(step*step))))
}

func (m *highMoments) merge(from *highMoments) {
	if m.count == 0 || from.count == 0 {
		if m.count == 0 {
			*m = *from
		}
		return
	}
	a, b, distance := m.count, from.count, from.mean-m.mean
	step := distance / (a + b)
	m.fourths += from.fourths + step*step*step*distance*a*b*(a*a-a*b+b*b) +
		6*step*step*(a*a*from.squares+b*b*m.squares) + 4*step*(a*from.cubes-b*m.cubes)
	m.cubes += from.cubes + step*step*distance*a*b*(a-b) + 3*step*(a*from.squares-b*m.squares)
	m.moments.merge(&from.moments)
}

func shapeStatistic(name, what string, example Example, result func(*highMoments) float64) *Definition {
	return statistic(name, what, example, 1, func(r *Request) fold[highMoments] {
		return fold[highMoments]{
			update: func(states states[highMoments], args []*vector.Vector) {
				for i, x := range args[0].Values[float64]() {
					states.at(i).add(x)
				}
			},
			merge: (*highMoments).merge,
			finish: finishEach(func(m *highMoments) (float64, bool, error) {
				return result(m), m.squares != 0 || m.count > 0 && r.Settings.StatisticsGiveNaN, nil
			}),
		}
	})
}

type runningProduct struct {
	product float64
	seen    bool
}

func (p *runningProduct) multiply(x float64) {
	if p.seen {
		x *= p.product
	}
	*p = runningProduct{x, true}
}

func multiplyDoubles(*Request) fold[runningProduct] {
	return fold[runningProduct]{
		update: func(states states[runningProduct], args []*vector.Vector) {
			for i, x := range args[0].Values[float64]() {
				states.at(i).multiply(x)
			}
		},
		merge: func(into, from *runningProduct) {
			if from.seen {
				into.multiply(from.product)
			}
		},
		finish: finishEach(func(p *runningProduct) (float64, bool, error) { return p.product, p.seen, nil }),
	}
}

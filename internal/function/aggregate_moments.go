package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	Register(
		spread("var_pop", nil, "the variance of a population", "0.0", 0, func(x float64) float64 { return x }),
		spread("var_samp", []string{"variance"}, "the variance of a sample", "NULL", 1, func(x float64) float64 { return x }),
		spread("stddev_pop", nil, "the standard deviation of a population", "0.0", 0, math.Sqrt),
		spread("stddev_samp", []string{"stddev", "std"}, "the standard deviation of a sample", "NULL", 1, math.Sqrt),
		association("covar_pop", "the covariance of a population of pairs", "0.0",
			func(_ *Request, s *coMoments) (float64, bool, error) {
				return s.product / s.x.count, s.x.count > 0, nil
			}),
		association("covar_samp", "the covariance of a sample of pairs", "NULL",
			func(r *Request, s *coMoments) (float64, bool, error) {
				return s.product / (s.x.count - 1), r.enoughRows(s.x.count, 1), nil
			}),
		association("corr", "Pearson's correlation coefficient of pairs", "NULL", correlation),
	)
}

// moments is Welford's running mean and sum of squared deviations.
type moments struct{ count, mean, squares float64 }

// add returns the distance of x from the mean before it.
func (m *moments) add(x float64) float64 {
	m.count++
	distance := x - m.mean
	step := distance / m.count
	m.mean += step
	m.squares += float64(distance * (distance - step))
	return distance
}

func (m *moments) merge(from *moments) {
	if from.count == 0 {
		return
	}
	distance := from.mean - m.mean
	step := distance / (m.count + from.count)
	m.squares += from.squares + float64(distance*step*m.count*from.count)
	m.mean += float64(step * from.count)
	m.count += from.count
}

// coMoments adds the sum of products of deviations.
type coMoments struct {
	x, y    moments
	product float64
}

func (s *coMoments) merge(from *coMoments) {
	if from.x.count == 0 {
		return
	}
	weight := s.x.count * from.x.count / (s.x.count + from.x.count)
	s.product += from.product + float64((from.x.mean-s.x.mean)*(from.y.mean-s.y.mean)*weight)
	s.x.merge(&from.x)
	s.y.merge(&from.y)
}

// enoughRows reports whether a statistic that loses some degrees of freedom has a value, if only NaN.
func (r *Request) enoughRows(count, lostDegrees float64) bool {
	return count > lostDegrees || count > 0 && r.Settings.StatisticsGiveNaN
}

func statistic[S any](name, what string, example Example, arity int, newFold func(*Request) fold[S]) *Definition {
	return &Definition{
		Name: name, Doc: "Returns " + what + ".", Examples: []Example{example},
		BindAggregate: func(r *Request) (*Aggregate, error) {
			if err := r.CheckCount(arity, arity); err != nil {
				return nil, err
			}
			args, err := r.wantDoubles(arity)
			bound := Bound{Name: name, Args: args, Result: types.Double, Nullable: true}
			return newAggregate(Aggregate{Bound: bound, Commutative: true}, stateless(newFold(r))), err
		},
	}
}

func spread(name string, aliases []string, what, ofOneValue string, lostDegrees float64, scale func(float64) float64) *Definition {
	definition := statistic(name, what, Example{name + "(5)", ofOneValue}, 1, func(r *Request) fold[moments] {
		return fold[moments]{
			update: func(states states[moments], args []*vector.Vector) {
				for i, x := range args[0].Values[float64]() {
					states.at(i).add(x)
				}
			},
			merge: (*moments).merge,
			finish: finishEach(func(m *moments) (float64, bool, error) {
				return scale(m.squares / (m.count - lostDegrees)), r.enoughRows(m.count, lostDegrees), nil
			}),
		}
	})
	definition.Aliases = aliases
	return definition
}

func association(name, what, ofOnePair string, result func(*Request, *coMoments) (float64, bool, error)) *Definition {
	return statistic(name, what, Example{name + "(5, 7)", ofOnePair}, 2, func(r *Request) fold[coMoments] {
		return fold[coMoments]{
			update: func(states states[coMoments], args []*vector.Vector) {
				ys := args[1].Values[float64]()
				for i, x := range args[0].Values[float64]() {
					s := states.at(i)
					s.y.add(ys[i])
					s.product += float64(s.x.add(x) * (ys[i] - s.y.mean))
				}
			},
			merge:  (*coMoments).merge,
			finish: finishEach(func(s *coMoments) (float64, bool, error) { return result(r, s) }),
		}
	})
}

func correlation(r *Request, s *coMoments) (float64, bool, error) {
	scale := math.Sqrt(s.x.squares * s.y.squares)
	if scale == 0 && s.x.count > 1 && r.Settings.ANSI {
		return 0, false, sqlerr.DivideByZero.New("`corr` divides by zero, because one of its arguments never varies.")
	}
	return s.product / scale, (scale != 0 || s.x.count == 1) && r.enoughRows(s.x.count, 1), nil
}

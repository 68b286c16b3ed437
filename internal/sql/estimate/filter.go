package estimate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// The fractions of rows taken to pass a test that statistics say nothing about.
const (
	unknownEquality   = 0.02
	unknownPattern    = 0.08
	unknownThreshold  = 0.15
	unknownComparison = 0.4
	unknownTest       = 0.25
	// leastFraction stops statistics from ruling out every row.
	leastFraction = 1e-9
)

// Filter returns the estimate for the rows that pass all terms.
func (r Relation) Filter(terms []expr.Expr) Relation {
	if len(terms) == 0 {
		return r
	}
	result := Relation{r.Rows, r.copyColumns()}
	fraction := 1.0
	for _, term := range terms {
		passing, column, narrowed := result.test(term)
		fraction *= min(max(passing, leastFraction), 1)
		if column != nil {
			// Later terms see the narrower column, so two bounds make one range.
			result.columns[column.ID] = narrowed
		}
	}
	result.Rows *= fraction
	return result
}

// Selectivity returns the fraction of the rows that pass all terms.
func (r Relation) Selectivity(terms ...expr.Expr) float64 { return r.Filter(terms).Rows / r.Rows }

// test returns the fraction of rows that pass a term and, if it restricts one
// column, what is left of that.
func (r Relation) test(term expr.Expr) (float64, *expr.Column, Column) {
	switch x := term.(type) {
	case *expr.And:
		return r.Selectivity(x.Terms...), nil, Column{}
	case *expr.Or:
		failing := 1.0
		for _, alternative := range x.Terms {
			passing, _, _ := r.test(alternative)
			failing *= 1 - min(passing, 1)
		}
		if r.spansTables(x) {
			// What it implies for each table has been applied there already.
			failing = min(failing, 1-unknownTest)
		}
		return 1 - failing, nil, Column{}
	case *expr.Call:
		if len(x.Args) > 0 {
			return r.testCall(x.Function.Name, x.Args)
		}
	}
	return unknownTest, nil, Column{}
}

func (r Relation) spansTables(term expr.Expr) bool {
	columns := expr.Columns(term)
	return slices.ContainsFunc(columns, func(column *expr.Column) bool { return r.Values(column).Origin != r.Values(columns[0]).Origin })
}

func (r Relation) testCall(name string, args []expr.Expr) (float64, *expr.Column, Column) {
	column, _ := args[0].(*expr.Column)
	values := r.Values(args[0])
	present := 1 - values.NullFraction
	switch name {
	case function.Not:
		passing, _, _ := r.test(args[0])
		return max(1-passing, unknownEquality), nil, Column{}
	case function.IsNull:
		return max(values.NullFraction, unknownEquality), nil, Column{}
	case function.IsNotNull:
		values.NullFraction = 0
		return present, column, values
	case function.Like, "startswith", "endswith", "contains", "rlike":
		return unknownPattern, nil, Column{}
	case function.Equal, function.EqualNullSafe, function.In:
		if _, constant := args[len(args)-1].(*expr.Literal); !constant {
			return 1 / max(Domain(values, r.Values(args[1])).Distinct, 2), nil, Column{}
		}
		count, each := float64(len(args)-1), 1/values.Distinct
		if column == nil || values.Guessed && !args[0].Type().Integral() {
			each = max(each, unknownEquality)
		}
		values.Distinct, values.Guessed, values.NullFraction = min(values.Distinct, count), false, 0
		return present * min(count*each, 1), column, values
	case function.Less, function.LessOrEqual, function.Greater, function.GreaterOrEqual:
		literal, constant := args[1].(*expr.Literal)
		if !constant {
			return unknownComparison, nil, Column{}
		}
		passing, narrowed := values.cut(name, literal)
		return present * passing, column, narrowed
	}
	return unknownTest, nil, Column{}
}

// cut returns the fraction of values that compare so with limit, and describes them.
func (c Column) cut(comparison string, limit *expr.Literal) (float64, Column) {
	at, ok := number(limit.Value, limit.DataType)
	if !ok || !c.Bounded {
		return unknownThreshold, c
	}
	step := (c.High - c.Low) / c.Distinct
	if discrete(limit.DataType) || step == 0 {
		step = 1
	}
	before := c.High - c.Low + step
	switch comparison {
	case function.Less:
		c.High = min(c.High, at-step)
	case function.LessOrEqual:
		c.High = min(c.High, at)
	case function.Greater:
		c.Low = max(c.Low, at+step)
	default:
		c.Low = max(c.Low, at)
	}
	c.High = max(c.High, c.Low)
	fraction := (c.High - c.Low + step) / before
	c.Distinct, c.NullFraction = max(c.Distinct*fraction, 1), 0
	return fraction, c
}

package eval

import (
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Bounds is what statistics say of one column in some rows. The zero value says nothing.
type Bounds struct {
	// Min and Max are inclusive limits, of the column's type, on the values other
	// than NULL and NaN. They need not be reached, and nil means unknown.
	Min, Max vector.Value
	NoNulls  bool
	AllNull  bool
}

// MayMatch reports whether a row within the bounds could pass all terms. It is
// for skipping files, row groups and pages: false is certain and true is not.
// It asks boundsOf about each column that it can reason about; answer Bounds{}
// for one of which nothing is known.
//
// It understands comparisons of a column with a literal, IN, IS [NOT] NULL,
// startswith, LIKE with a fixed beginning, NOT, AND and OR. A floating column is
// always taken to hold NaN, which writers leave out of their statistics, and
// limits that are NaN or in the wrong order are ignored.
func MayMatch(terms []expr.Expr, boundsOf func(*expr.Column) Bounds) bool {
	for _, term := range terms {
		if !outcomesOf(term, boundsOf).mayBeTrue {
			return false
		}
	}
	return true
}

// outcomes are the values, apart from NULL, that a condition may take.
type outcomes struct{ mayBeTrue, mayBeFalse bool }

var anyOutcome = outcomes{true, true}

func (o outcomes) not() outcomes { return outcomes{o.mayBeFalse, o.mayBeTrue} }

func (o outcomes) or(other outcomes) outcomes {
	return outcomes{o.mayBeTrue || other.mayBeTrue, o.mayBeFalse && other.mayBeFalse}
}

func outcomesOf(e expr.Expr, boundsOf func(*expr.Column) Bounds) outcomes {
	result := outcomes{mayBeFalse: true}
	switch x := e.(type) {
	case *expr.Literal:
		return outcomes{x.Value == true, x.Value == false}
	case *expr.Column:
		return boundsOfSubject(x, boundsOf).compare(function.Limit{Operator: function.Equal, Value: true})
	case *expr.Or:
		for _, term := range x.Terms {
			result = result.or(outcomesOf(term, boundsOf))
		}
		return result
	case *expr.And:
		for _, term := range x.Terms {
			result = result.or(outcomesOf(term, boundsOf).not())
		}
		return result.not()
	case *expr.Call:
		return outcomesOfCall(x, boundsOf)
	default:
		return anyOutcome
	}
}

func outcomesOfCall(call *expr.Call, boundsOf func(*expr.Column) Bounds) outcomes {
	if c, ok := asComparison(call); ok {
		return boundsOfSubject(c.subject, boundsOf).compare(c.Limit)
	}
	switch call.Function.Name {
	case function.Not:
		return outcomesOf(call.Args[0], boundsOf).not()
	case function.IsNull:
		return boundsOfSubject(call.Args[0], boundsOf).isNull()
	case function.IsNotNull:
		return boundsOfSubject(call.Args[0], boundsOf).isNull().not()
	case function.In:
		b, result := boundsOfSubject(call.Args[0], boundsOf), outcomes{mayBeFalse: true}
		for _, item := range call.Args[1:] {
			literal, ok := item.(*expr.Literal)
			if !ok {
				return anyOutcome
			}
			result = result.or(b.compare(function.Limit{Operator: function.Equal, Value: literal.Value}))
		}
		return result
	case function.StartsWith, function.Like:
		literal, ok := call.Args[1].(*expr.Literal)
		if !ok || literal.Value == nil || len(call.Args) > 2 {
			return anyOutcome
		}
		prefix, rest := literal.Value.(string), "%"
		if call.Function.Name == function.Like {
			end := strings.IndexAny(prefix+"%", `%_\`)
			prefix, rest = prefix[:end], prefix[end:]
		}
		result := boundsOfSubject(call.Args[0], boundsOf).startsWith(prefix)
		result.mayBeFalse = result.mayBeFalse || rest != "%"
		return result
	default:
		return anyOutcome
	}
}

// checkedBounds are Bounds without the limits that cannot be trusted.
type checkedBounds struct {
	Bounds
	floating, nested bool
}

func boundsOfSubject(e expr.Expr, boundsOf func(*expr.Column) Bounds) checkedBounds {
	t := e.Type()
	b := checkedBounds{floating: t.Floating(), nested: t.Nested() || !t.Orderable()}
	switch x := e.(type) {
	case *expr.Column:
		b.Bounds = boundsOf(x)
	case *expr.Call:
		// Widening to BIGINT keeps the order.
		if x.Function.Name == function.Cast && t.Kind == types.LongKind && x.Args[0].Type().Integral() {
			b.Bounds = boundsOfSubject(x.Args[0], boundsOf).Bounds
			b.Min, b.Max = widen(b.Min), widen(b.Max)
		}
	}
	if b.nested || isNaN(b.Min) || isNaN(b.Max) || b.Max != nil && vector.CompareValues(b.Min, b.Max) > 0 {
		b.Min, b.Max = nil, nil
	}
	return b
}

func widen(value vector.Value) vector.Value {
	switch x := value.(type) {
	case int8:
		return int64(x)
	case int16:
		return int64(x)
	case int32:
		return int64(x)
	default:
		return value
	}
}

func isNaN(value vector.Value) bool {
	double, _ := value.(float64)
	float, _ := value.(float32)
	return math.IsNaN(double) || math.IsNaN(float64(float))
}

func (b checkedBounds) isNull() outcomes { return outcomes{!b.NoNulls, !b.AllNull} }

func (b checkedBounds) compare(limit function.Limit) outcomes {
	nullSafe := limit.Operator == function.EqualNullSafe
	if limit.Value == nil && nullSafe {
		return b.isNull()
	}
	if limit.Value == nil || b.AllNull {
		return outcomes{mayBeFalse: nullSafe}
	}
	fromMin, fromMax := -1, 1
	if b.Min != nil {
		fromMin = vector.CompareValues(b.Min, limit.Value)
	}
	if b.Max != nil {
		fromMax = vector.CompareValues(b.Max, limit.Value)
	}
	below, above := fromMin < 0, fromMax > 0 || b.floating
	equal := fromMin <= 0 && fromMax >= 0 || isNaN(limit.Value)
	switch limit.Operator {
	case function.Less:
		return outcomes{below, equal || above}
	case function.LessOrEqual:
		return outcomes{below || equal, above}
	case function.Greater:
		return outcomes{above, below || equal}
	case function.GreaterOrEqual:
		return outcomes{above || equal, below}
	default:
		return outcomes{equal, below || above || nullSafe && !b.NoNulls}
	}
}

func (b checkedBounds) startsWith(prefix string) outcomes {
	if b.AllNull {
		return outcomes{}
	}
	low, hasLow := b.Min.(string)
	high, hasHigh := b.Max.(string)
	lowMatches, highMatches := hasLow && strings.HasPrefix(low, prefix), hasHigh && strings.HasPrefix(high, prefix)
	return outcomes{(lowMatches || low < prefix || !hasLow) && (!hasHigh || high >= prefix), !lowMatches || !highMatches}
}

package optimizer

import (
	"math/big"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// mirrored is each comparison with its sides exchanged.
var mirrored = map[string]string{
	function.Equal: function.Equal, function.EqualNullSafe: function.EqualNullSafe,
	function.Less: function.Greater, function.Greater: function.Less,
	function.LessOrEqual: function.GreaterOrEqual, function.GreaterOrEqual: function.LessOrEqual,
}

// asTest takes apart a comparison with a literal, or an IN with a list of them.
func asTest(e expr.Expr) (operand expr.Expr, name string, literals []expr.Expr) {
	call, ok := e.(*expr.Call)
	if !ok || mirrored[call.Function.Name] == "" && call.Function.Name != function.In || !all(call.Args[1:], isLiteral) {
		return nil, "", nil
	}
	return call.Args[0], call.Function.Name, call.Args[1:]
}

// asColumnTest is asTest for a test of a column. Such a test cannot tell apart
// values that are equal, as a cast to a string can the two zeros.
func asColumnTest(e expr.Expr) (column *expr.Column, name string, literals []expr.Expr) {
	operand, name, literals := asTest(e)
	if column, ok := operand.(*expr.Column); ok {
		return column, name, literals
	}
	return nil, "", nil
}

// putLiteralsLast turns 5 < x into x > 5, the one form that other rules and scans look for.
func (o *optimizer) putLiteralsLast(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || mirrored[call.Function.Name] == "" || !isLiteral(call.Args[0]) || isLiteral(call.Args[1]) {
		return e
	}
	return o.call(mirrored[call.Function.Name], call.Args[1], call.Args[0])
}

// unwrapCasts compares a number in its own type and not in a wider one, so that
// a scan can hold the literal against its statistics. CAST(i AS DOUBLE) > 1.5
// becomes i > 1. A literal that the narrow type has no room for is left alone.
func (o *optimizer) unwrapCasts(e expr.Expr) expr.Expr {
	operand, name, literals := asTest(e)
	cast := logical.ArgumentsOf(operand, function.Cast)
	if cast == nil || !widensExactly(cast[0].Type(), operand.Type()) {
		return e
	}
	args := []expr.Expr{cast[0]}
	for _, literal := range literals {
		floor, exact := roundDown(literal.(*expr.Literal), cast[0].Type())
		switch {
		case floor == nil:
			return e
		case exact:
		case name == function.Less || name == function.LessOrEqual:
			name = function.LessOrEqual
		case name == function.Greater || name == function.GreaterOrEqual:
			name = function.Greater
		default:
			return e
		}
		args = append(args, floor)
	}
	return o.unwrapCasts(o.call(name, args...))
}

var integralDigits = map[types.Kind]int{types.ByteKind: 3, types.ShortKind: 5, types.IntKind: 10, types.LongKind: 19}

func widensExactly(from, to types.Type) bool {
	switch {
	case from.Integral() && to.Integral():
		return from.Kind <= to.Kind
	case from.Integral() && to.Kind == types.DecimalKind:
		return integralDigits[from.Kind] <= to.Precision-to.Scale
	case from.Integral() && to.Kind == types.DoubleKind:
		return from.Kind <= types.IntKind
	case from.Kind == types.DecimalKind && to.Kind == types.DecimalKind:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	default:
		return false
	}
}

// roundDown returns the greatest value of an integral or decimal type that is
// at most the literal, and whether they are equal. It returns nil if the literal
// is not a number within the type's range.
func roundDown(literal *expr.Literal, to types.Type) (floor expr.Expr, exact bool) {
	number := new(big.Rat)
	switch x := literal.Value.(type) {
	case int16:
		number.SetInt64(int64(x))
	case int32:
		number.SetInt64(int64(x))
	case int64:
		number.SetInt64(x)
	case float64:
		number = number.SetFloat64(x)
	case decimal.Int128:
		number.SetFrac(x.Big(), decimal.Pow10[literal.DataType.Scale].Big())
	default:
		number = nil
	}
	if number == nil {
		return nil, false
	}
	number.Mul(number, new(big.Rat).SetInt(decimal.Pow10[to.Scale].Big()))
	unscaled, ok := decimal.FromBig(new(big.Int).Div(number.Num(), number.Denom()))
	result := &expr.Literal{DataType: to}
	switch n := int64(unscaled.Lo); {
	case ok && to.Kind == types.DecimalKind && unscaled.Fits(to.Precision):
		result.Value = unscaled
	case !ok || !unscaled.Fits64():
		return nil, false
	case to.Kind == types.ByteKind && n == int64(int8(n)):
		result.Value = int8(n)
	case to.Kind == types.ShortKind && n == int64(int16(n)):
		result.Value = int16(n)
	case to.Kind == types.IntKind && n == int64(int32(n)):
		result.Value = int32(n)
	case to.Kind == types.LongKind:
		result.Value = n
	default:
		return nil, false
	}
	return result, number.IsInt()
}

package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/simd"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define(Equal+" ==", "Returns whether two values are equal. NaN equals itself.", bindComparison(Equal), Example{"1 = '1'", "true"})
	define(Less, "Returns whether the first value sorts before the second.", bindComparison(Less), Example{"1 < 2", "true"})
	define(LessOrEqual, "Returns whether the first value does not sort after the second.", bindComparison(LessOrEqual), Example{"2 <= 2", "true"})
	define(Greater, "Returns whether the first value sorts after the second.", bindComparison(Greater), Example{"'a' > 'b'", "false"})
	define(GreaterOrEqual, "Returns whether the first value does not sort before the second.",
		bindComparison(GreaterOrEqual), Example{"2.5 >= 2", "true"})
	define(EqualNullSafe+" equal_null", "Returns whether two values are equal or both NULL. It is never NULL.",
		bindComparison(EqualNullSafe), Example{"NULL <=> NULL", "true"})

	define(Not+" !", "Returns the opposite of a Boolean.", returns(types.Boolean, BooleanParam).batch(func(r *runner) {
		simd.Not(r.Out.Values[bool](), r.Args[0].Values[bool]())
	}), Example{"NOT true", "false"})
	define(IsNull, "Returns whether a value is NULL.", returns(types.Boolean, AnyParam).onNulls().batch(func(r *runner) {
		findNulls(r.Out.Values[bool](), r.Args[0])
	}), Example{"isnull(1)", "false"})
	define(IsNotNull, "Returns whether a value is not NULL.", returns(types.Boolean, AnyParam).onNulls().batch(func(r *runner) {
		out := r.Out.Values[bool]()
		findNulls(out, r.Args[0])
		simd.Not(out, out)
	}), Example{"isnotnull(1)", "true"})

	define("greatest", "Returns the greatest of its arguments that is not NULL.", bindExtremeArgument(Greater), Example{"greatest(1, NULL, 3)", "3"})
	define("least", "Returns the least of its arguments that is not NULL.", bindExtremeArgument(Less), Example{"least(1, NULL, 3)", "1"})
}

// findNulls flags the NULL rows of a flat or constant vector.
func findNulls(flags []bool, v *vector.Vector) {
	if v.Form() == vector.Flat && v.Nulls() != nil {
		copy(flags, v.Nulls())
	} else {
		vector.Fill(flags, v.Nulls() != nil && v.Nulls()[0])
	}
}

func bindComparison(operator string) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(2, 2); err != nil {
			return nil, err
		}
		t, ok := r.comparedType(operator)
		if !ok {
			return nil, r.operandsDiffer()
		}
		if err := r.checkOrderable(t); err != nil {
			return nil, err
		}
		s := signature{result: types.Boolean, takesConstant: true, seesNulls: operator == EqualNullSafe}
		if operator == EqualNullSafe {
			return s.bindOn(r, equalNullSafe, t, t), nil
		}
		return s.bindOn(r, func(r *runner) { compareVectors(r.Out.Values[bool](), r.Args[0], operator, r.Args[1], r.Out.Nulls()) }, t, t), nil
	}
}

func (r *Request) checkOrderable(t types.Type) error {
	if t.Orderable() {
		return nil
	}
	return sqlerr.InvalidOrderingType.New("`%s` cannot compare values of the type %s.", r.Name, t.SQL())
}

// comparedType returns the type in which the two sides of a comparison meet.
func (r *Request) comparedType(operator string) (types.Type, bool) {
	x, y := r.Args[0].Type, r.Args[1].Type
	if x.Kind > y.Kind {
		x, y = y, x
	}
	legacy := !r.Settings.ANSI
	switch {
	case x.Nested() && sameShape(x, y):
		if common, ok := CommonTypeWithoutStrings(r.Settings, x, y); ok {
			return common, true
		}
		return withAllNullable(r.Args[0].Type), true
	case x.Nested():
		common, ok := CommonTypeWithoutStrings(r.Settings, x, y)
		return common, ok && widensExactly(x, y)
	case legacy && x.Kind == types.BooleanKind && y.Numeric():
		return y, operator == Equal || operator == EqualNullSafe
	case legacy && y.Kind == types.StringKind && x.Kind == types.DecimalKind:
		return types.Double, true
	case legacy && y.Kind == types.StringKind && x.Kind != types.NullKind:
		return x, true
	case legacy && x.Kind == types.StringKind:
		return y, isAtomic(y) && !isANSIInterval(y)
	case y.Kind == types.DecimalKind && x.Numeric():
		sides := arithmetic{Request: r}
		return CommonType(r.Settings, sides.decimalOperand(0), sides.decimalOperand(1))
	}
	return CommonType(r.Settings, x, y)
}

// sameShape is Type.Equal without the names of fields.
func sameShape(x, y types.Type) bool {
	if !x.Nested() {
		return x.Equal(y)
	}
	return x.Kind == y.Kind && slices.EqualFunc(x.Fields, y.Fields, func(a, b types.Field) bool { return sameShape(a.Type, b.Type) })
}

func withAllNullable(t types.Type) types.Type {
	if t.Kind == types.VariantKind {
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type, t.Fields[i].Nullable = withAllNullable(field.Type), t.Kind != types.MapKind || i > 0
	}
	return t
}

// widensExactly reports whether, wherever nested types of one shape have a
// decimal, one side's type holds all values of the other's.
func widensExactly(x, y types.Type) bool {
	if x.Kind > y.Kind {
		x, y = y, x
	}
	switch {
	case x.Nested():
		return slices.EqualFunc(x.Fields, y.Fields, func(a, b types.Field) bool { return widensExactly(a.Type, b.Type) })
	case x.Kind == types.DecimalKind:
		return x.Equal(y)
	case x.Integral() && y.Kind == types.DecimalKind:
		return y.Precision-y.Scale >= DecimalFor(x).Precision
	}
	return true
}

// compareVectors sets flags to "a operator b" for flat vectors of one type, of
// which one may be a constant that is not NULL. Skip, if it is not nil, flags at
// least the rows where either is NULL.
func compareVectors(flags []bool, a *vector.Vector, operator string, b *vector.Vector, skip []bool) {
	if a.Form() == vector.Constant {
		a, b = b, a
		operator, _ = Mirror(operator)
	}
	switch a.Layout {
	case types.BoolLayout, types.Int8Layout:
		compareNumbers(flags, a, operator, b, integerSpan[int8])
	case types.Int16Layout:
		compareNumbers(flags, a, operator, b, integerSpan[int16])
	case types.Int32Layout:
		compareNumbers(flags, a, operator, b, integerSpan[int32])
	case types.Int64Layout:
		compareNumbers(flags, a, operator, b, integerSpan[int64])
	case types.Float32Layout:
		compareNumbers(flags, a, operator, b, floatSpan[float32])
	case types.Float64Layout:
		compareNumbers(flags, a, operator, b, floatSpan[float64])
	case types.Int128Layout:
		wanted, y := ordersOf(operator), valuesOf[decimal.Int128](b)
		for i, x := range a.Values[decimal.Int128]() {
			other := y.at(i)
			order := 2*(vector.Bit(x.Hi > other.Hi)-vector.Bit(x.Hi < other.Hi)) + vector.Bit(x.Lo > other.Lo) - vector.Bit(x.Lo < other.Lo)
			flags[i] = wanted[min(max(order, -1), 1)+1]
		}
	case types.ViewLayout:
		compareStrings(flags, a.Values[vector.View](), operator, valuesOf[vector.View](b), skip)
	default:
		wanted := ordersOf(operator)
		for i := range flags {
			flags[i] = wanted[vector.Compare(a, i, b, i)+1]
		}
	}
}

func valuesOf[T any](v *vector.Vector) operand[T] {
	return operand[T]{v.Values[T](), -vector.Bit(v.Form() != vector.Constant)}
}

// ordersOf says whether an operator holds when its left side is less, equal and greater.
func ordersOf(operator string) [3]bool {
	return [3]bool{operator == Less || operator == LessOrEqual, operator != Less && operator != Greater, operator == Greater || operator == GreaterOrEqual}
}

func compareNumbers[T simd.Number](flags []bool, a *vector.Vector, operator string, b *vector.Vector, spanOf func(string, T) span[T]) {
	switch x, y := a.Values[T](), b.Values[T](); {
	case b.Form() == vector.Constant:
		spanOf(operator, y[0]).test(flags, x)
	case operator == Less, operator == GreaterOrEqual:
		simd.Less(flags, x, y, operator == GreaterOrEqual)
	case operator == Greater, operator == LessOrEqual:
		simd.Less(flags, y, x, operator == LessOrEqual)
	default:
		simd.Equal(flags, x, y, false)
	}
}

func compareStrings(flags []bool, xs []vector.View, operator string, ys operand[vector.View], skip []bool) {
	flags = flags[:len(xs)]
	switch first := ys.at(0); {
	case operator != Equal:
		wanted := ordersOf(operator)
		for i, x := range xs {
			flags[i] = (skip == nil || !skip[i]) && wanted[x.Compare(ys.at(i))+1]
		}
	case ys.mask == 0 && first.Inline():
		for i, x := range xs {
			flags[i] = (x.Head^first.Head)|(x.Tail^first.Tail) == 0
		}
	default:
		for i, x := range xs {
			flags[i] = (skip == nil || !skip[i]) && x.Equal(ys.at(i))
		}
	}
}

func isNullConstant(v *vector.Vector) bool { return v.Form() == vector.Constant && v.IsNull(0) }

func equalNullSafe(r *runner) {
	out, a, b := r.Out.Values[bool](), r.Args[0], r.Args[1]
	if a.Nulls() == nil && b.Nulls() == nil {
		compareVectors(out, a, Equal, b, nil)
		return
	}
	either, both := r.Out.MutableNulls(), r.flags()
	findNulls(either, a)
	findNulls(out, b)
	simd.And(both, either, out)
	simd.Or(either, either, out)
	if !isNullConstant(a) && !isNullConstant(b) {
		compareVectors(out, a, Equal, b, either)
	}
	simd.AndNot(out, out, either)
	simd.Or(out, out, both)
	r.Out.ShowNulls(nil)
}

// commonArgumentType gives all arguments one orderable type.
func (r *Request) commonArgumentType(widen func(*conf.Settings, ...types.Type) (types.Type, bool)) ([]types.Type, error) {
	all := make([]types.Type, len(r.Args))
	for i, arg := range r.Args {
		all[i] = arg.Type
	}
	common, ok := widen(r.Settings, all...)
	if !ok && !slices.ContainsFunc(all, func(t types.Type) bool { return !sameShape(t, all[0]) }) {
		common, ok = withAllNullable(all[0]), true
	}
	if !ok {
		other := slices.IndexFunc(all, func(t types.Type) bool { _, ok := widen(r.Settings, all[0], t); return !ok })
		return nil, sqlerr.ArgumentTypesDiffer.New("The arguments of `%s` have no type in common: among them are %s and %s.",
			r.Name, all[0].SQL(), all[(other+len(all))%len(all)].SQL())
	}
	return slices.Repeat([]types.Type{common}, len(all)), r.checkOrderable(common)
}

func bindExtremeArgument(wins string) binder {
	return func(r *Request) (*Scalar, error) {
		if err := r.CheckCount(2, Unlimited); err != nil {
			return nil, err
		}
		args, err := r.commonArgumentType(CommonTypeWithoutStrings)
		if err != nil {
			return nil, err
		}
		s := signature{result: args[0], seesNulls: true, nullable: !slices.ContainsFunc(r.Args, func(a Argument) bool { return !a.Nullable })}
		return s.bindOn(r, func(r *runner) { pickExtreme(r, wins) }, args...), nil
	}
}

func pickExtreme(r *runner, wins string) {
	if r.Out.Type.Nested() {
		pickNestedExtreme(r, ordersOf(wins))
		return
	}
	copy(r.Out.Bytes(), r.Args[0].Bytes())
	if nulls := r.Args[0].Nulls(); nulls != nil {
		copy(r.Out.MutableNulls(), nulls)
	}
	take, skip := r.flags(), r.spare[bool](0, r.Rows)
	for _, arg := range r.Args[1:] {
		open := r.Out.Nulls()
		if findNulls(skip, arg); open != nil {
			simd.Or(skip, skip, open)
		}
		compareVectors(take, arg, wins, r.Out, skip)
		if open != nil {
			simd.Or(take, take, open)
		}
		if arg.Nulls() != nil {
			simd.AndNot(take, take, arg.Nulls())
		}
		simd.BlendBytes(r.Out.Bytes(), arg.Bytes(), take)
		if open != nil {
			simd.AndNot(open, open, take)
		}
	}
}

func pickNestedExtreme(r *runner, wins [3]bool) {
	r.Out.Reset(0)
	for row := range r.Rows {
		best := r.Args[0]
		for _, arg := range r.Args[1:] {
			if !arg.IsNull(row) && (best.IsNull(row) || wins[vector.Compare(arg, row, best, row)+1]) {
				best = arg
			}
		}
		r.Out.AppendRange(best, row, row+1)
	}
}

package codegen

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// mostOperands is where the evaluator's look-ups and narrowing start to beat trying everything on every row.
const mostOperands = 17

// Holds reports whether values of a type can be in a loop.
func Holds(t types.Type) bool {
	return t.Kind != types.NullKind && (t.Layout() <= types.Int128Layout || t.Layout() == types.Float64Layout)
}

// Refusal says why an expression's own operation cannot be compiled, or returns "" if it can.
func Refusal(e expr.Expr) string {
	if call, ok := e.(*expr.Call); ok && call.Function.Interpreted {
		return "spark.sql.codegen.wholeStage is off"
	}
	if !Available {
		return "this processor or build has no AVX2"
	}
	children := e.Children()
	for _, part := range append([]expr.Expr{e}, children...) {
		if t := part.Type(); !Holds(t) || part == e && (t.Layout() == types.Int8Layout || t.Layout() == types.Int16Layout) {
			return "it works on " + t.SQL()
		}
	}
	if len(children) > mostOperands {
		return "it has too many operands"
	}
	switch x := e.(type) {
	case *expr.And, *expr.Or, *expr.Case, *expr.Coalesce:
		return ""
	case *expr.Call:
		if x.Function.Name == function.IsNull || x.Function.Name == function.IsNotNull || loweringOf(x) != nil {
			return ""
		}
		return "`" + x.Function.Name + "` of these types has only a vectorised kernel"
	}
	return "it is no operation"
}

// Apply computes an expression that has no Refusal from its children.
func (b *Builder) Apply(e expr.Expr, args []Value) Value {
	switch x := e.(type) {
	case *expr.And:
		return b.connect(args, false)
	case *expr.Or:
		return b.connect(args, true)
	case *expr.Case:
		v := args[len(args)-1]
		for i, when := range slices.Backward(args[:len(x.When)]) {
			v = b.branch(b.except(when.data, when.null), args[len(x.When)+i], v)
			v.doubt = b.either(v.doubt, when.doubt)
		}
		return v
	case *expr.Coalesce:
		v := args[len(args)-1]
		for _, arg := range slices.Backward(args[:len(args)-1]) {
			v = b.branch(arg.null, v, Value{data: arg.data, bits: arg.bits})
			v.doubt = b.either(v.doubt, arg.doubt)
		}
		return v
	}
	return b.call(e.(*expr.Call), args)
}

func (b *Builder) branch(mask register, then, otherwise Value) Value {
	return Value{
		data: b.choose(mask, then.data, otherwise.data), null: b.choose(mask, then.null, otherwise.null),
		doubt: b.choose(mask, then.doubt, otherwise.doubt), bits: max(then.bits, otherwise.bits),
	}
}

// connect is AND, which a false term decides, or OR. Terms after the deciding one cannot fail.
func (b *Builder) connect(terms []Value, deciding bool) Value {
	var decided, null, doubt register
	for _, term := range terms {
		if doubt = b.either(doubt, b.except(term.doubt, decided)); !deciding {
			term.data = b.not(term.data)
		}
		decided, null = b.either(decided, b.except(term.data, term.null)), b.either(null, term.null)
	}
	v := Value{data: decided, null: b.except(null, decided), doubt: doubt}
	if !deciding {
		v.data = b.not(decided)
	}
	return v
}

func (b *Builder) call(call *expr.Call, args []Value) Value {
	var null, doubt register
	bare := make([]Value, len(args))
	for i, arg := range args {
		null, doubt, bare[i] = b.either(null, arg.null), b.either(doubt, arg.doubt), Value{data: arg.data, bits: arg.bits}
	}
	switch call.Function.Name {
	case function.IsNull:
		return Value{data: b.real(null), doubt: doubt}
	case function.IsNotNull:
		return Value{data: b.not(null), doubt: doubt}
	}
	v := loweringOf(call)(b, bare)
	if call.Function.Name == function.EqualNullSafe {
		return Value{data: b.real(b.choose(null, b.both(args[0].null, args[1].null), v.data)), doubt: doubt}
	}
	return Value{data: v.data, null: b.either(null, v.null), doubt: b.either(doubt, b.except(v.doubt, null)), bits: v.bits}
}

// lowering computes a call as if no argument were NULL.
type lowering func(b *Builder, args []Value) Value

func loweringOf(call *expr.Call) lowering {
	if len(call.Args) == 0 {
		return nil
	}
	name, from, to := call.Function.Name, call.Args[0].Type(), call.Type()
	if _, compares := function.Mirror(name); compares || name == function.In {
		return comparison(call)
	}
	switch {
	case name == function.Not:
		return func(b *Builder, args []Value) Value { return Value{data: b.not(args[0].data)} }
	case !to.Numeric() || slices.ContainsFunc(call.Args, func(arg expr.Expr) bool { return !arg.Type().Numeric() }):
		return nil
	case name == function.Cast || name == function.TryCast:
		return conversion(from, to)
	case to.Floating() && from.Floating():
		return floatArithmetic(name)
	case to.Floating() || from.Floating():
		return nil
	}
	return exactArithmetic(call)
}

func comparison(call *expr.Call) lowering {
	name, t := call.Function.Name, call.Args[0].Type()
	for _, other := range call.Args[1:] {
		if other.Type().Kind != t.Kind || other.Type().Scale != t.Scale || name == function.In && other.Nullable() {
			return nil
		}
	}
	return func(b *Builder, args []Value) Value {
		x, y := args[0].data, args[len(args)-1].data
		if t.Kind == types.BooleanKind { // a true mask is negative
			x, y = y, x
		}
		switch name {
		case function.Less:
			return Value{data: b.less(t, x, y)}
		case function.Greater:
			return Value{data: b.less(t, y, x)}
		case function.LessOrEqual:
			return Value{data: b.not(b.less(t, y, x))}
		case function.GreaterOrEqual:
			return Value{data: b.not(b.less(t, x, y))}
		}
		var found register
		for _, other := range args[1:] {
			found = b.either(found, b.same(t, args[0].data, other.data))
		}
		return Value{data: b.real(found)}
	}
}

func conversion(from, to types.Type) lowering {
	switch added := to.Scale - from.Scale; {
	case from.Floating() && to.Integral():
		return func(b *Builder, args []Value) Value { return b.within(to, b.toInteger(args[0].data)) }
	case from.Floating() || from.Scale > types.MaxShortPrecision:
		return nil
	case to.Floating():
		return func(b *Builder, args []Value) Value {
			v := b.toDouble(args[0])
			if from.Scale > 0 { // both terms are exact, so the quotient is rounded once
				v.data = b.do(divideFloat, v.data, b.float(float64(powerOfTen(from.Scale))))
			}
			return v
		}
	case added >= 0 && added <= types.MaxShortPrecision:
		return func(b *Builder, args []Value) Value { return b.within(to, b.scaledUp(args[0], added)) }
	}
	return nil
}

func floatArithmetic(name string) lowering {
	if o := map[string]*operation{function.Add: addFloat, function.Subtract: subtractFloat, function.Multiply: multiplyFloat}[name]; o != nil {
		return func(b *Builder, args []Value) Value { return Value{data: b.do(o, args[0].data, args[1].data)} }
	}
	switch name {
	case function.Divide, "try_divide":
		return func(b *Builder, args []Value) Value {
			v, zeros := Value{data: b.do(divideFloat, args[0].data, args[1].data)}, b.with(compareFloat, args[1].data, b.float(0), isEqual)
			if name == function.Divide {
				v.doubt = zeros
			} else {
				v.null = zeros
			}
			return v
		}
	case function.Negative:
		return func(b *Builder, args []Value) Value {
			return Value{data: b.do(xor, args[0].data, b.integer(math.MinInt64))}
		}
	case "abs":
		return func(b *Builder, args []Value) Value { return Value{data: b.magnitude(args[0].data)} }
	}
	return nil
}

// exactArithmetic takes integers and decimals alike, unless the result is rounded.
func exactArithmetic(call *expr.Call) lowering {
	name, to := call.Function.Name, call.Type()
	x, y := call.Args[0].Type().Scale, call.Args[len(call.Args)-1].Type().Scale
	var exact lowering
	switch {
	case (name == function.Add || name == function.Subtract) && to.Scale == max(x, y) && to.Scale-min(x, y) <= types.MaxShortPrecision:
		o := map[string]*operation{function.Add: add, function.Subtract: subtract}[name]
		exact = func(b *Builder, args []Value) Value {
			return b.sum(o, b.scaledUp(args[0], to.Scale-x), b.scaledUp(args[1], to.Scale-y))
		}
	case name == function.Multiply && to.Scale == x+y:
		exact = func(b *Builder, args []Value) Value { return b.product(args[0], args[1]) }
	case name == function.Negative || name == "abs":
		exact = func(b *Builder, args []Value) Value {
			negated := b.sum(subtract, b.number(0), args[0])
			if name == "abs" {
				return b.branch(b.negatives(args[0].data), negated, args[0])
			}
			return negated
		}
	case (name == function.Remainder || name == "div") && call.Args[0].Type().Integral():
		exact = func(b *Builder, args []Value) Value {
			quotient, remainder := b.divided(args[0], args[1])
			return map[bool]Value{true: quotient, false: remainder}[name == "div"]
		}
	default:
		return nil
	}
	if to.Kind == types.DecimalKind { // its type has room for any exact result that a lane can hold
		return exact
	}
	return func(b *Builder, args []Value) Value { return b.within(to, exact(b, args)) }
}

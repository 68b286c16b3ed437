package analyzer

import (
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const anyNumber = math.MaxInt

// synonyms are operators that the function library knows by other names.
var synonyms = map[string]string{
	"==": function.Equal, "!": function.Not, "<<": "shiftleft", ">>": "shiftright", ">>>": "shiftrightunsigned", "||": "concat",
	"unary -": function.Negative,
}

func functionName(call *ast.Call) string {
	name := strings.ToLower(call.Name)
	if synonym, ok := synonyms[name]; ok {
		return synonym
	}
	return name
}

func (b *binder) function(call *ast.Call) expr.Expr {
	if python := b.pythonFunction(call.Python, call.Name, true); python != nil {
		return b.pythonCall(call, python)
	}
	if native := b.env.Native[strings.ToLower(call.Name)]; native != nil {
		return b.nativeCall(call, native)
	}
	name := functionName(call)
	definition := function.Lookup(name)
	if arranged := positional(call, definition); arranged != call {
		result := b.function(arranged)
		b.spelled[call] = b.spell(arranged)
		return result
	}
	_, windowOnly := windowFunctions[name]
	switch {
	case call.Over != nil:
		return b.windowCall(call, name)
	case windowOnly:
		fail(call, sqlerr.WindowWithoutOver, "%s needs an OVER clause.", name)
	case isTimeWindow(name):
		return b.timeWindow(call, name)
	case isAggregate(name):
		return b.aggregateCall(call, name)
	case isGenerator(name) && (b.clause == selectClause || b.block == nil && b.clause != whereClause):
		fail(call, sqlerr.NestedGenerator, "%s makes rows, so it cannot be part of an expression.", name)
	case isGenerator(name):
		fail(call, sqlerr.MisplacedGenerator, "%s makes rows, so it cannot be used in %s.", name, b.clause)
	}
	result := b.specialForm(call, name)
	if definition != nil && definition.Lambdas != nil {
		result = b.higherOrderCall(call, name, definition)
	}
	if result == nil && definition == nil {
		result = b.routineCall(call)
	}
	if result == nil {
		if definition == nil {
			failUnknownFunction(call)
		}
		args := b.scalarArguments(call, name)
		b.readTypeArgument(call, definition, args)
		result = b.call(call, name, args...)
		b.spellByTypes(call, result.(*expr.Call), args)
		result = b.namedMoment(b.lazyList(result.(*expr.Call)))
	}
	rejectModifiers(call, call.Distinct, call.Filter != nil, call.Nulls != ast.DefaultNulls)
	return result
}

func failUnknownFunction(call *ast.Call) {
	check(call, function.Refusal(call.Name))
	fail(call, sqlerr.UnresolvedRoutine, "No function is named %s.%s", quoteName(call.Name), suggest(call.Name, function.Names()))
}

// rejectModifiers fails for each of the modifiers that is present but meaningless, and for WITHIN GROUP.
func rejectModifiers(call *ast.Call, distinct, filter, nulls bool) {
	for i, present := range []bool{distinct, filter, nulls, call.WithinGroup != nil} {
		if present {
			modifier := [...]string{"DISTINCT", "FILTER", "IGNORE NULLS or RESPECT NULLS", "WITHIN GROUP"}[i]
			fail(call, sqlerr.InvalidFunctionSyntax, "%s does not take %s.", call.Name, modifier)
		}
	}
}

func requireArguments(call *ast.Call, count, least, most int) {
	switch {
	case count >= least && count <= most:
	case least == most:
		fail(call, sqlerr.WrongNumberOfArguments, "%s takes %d arguments, not %d.", call.Name, least, count)
	case count < least:
		fail(call, sqlerr.WrongNumberOfArguments, "%s takes at least %d arguments, not %d.", call.Name, least, count)
	default:
		fail(call, sqlerr.WrongNumberOfArguments, "%s takes at most %d arguments, not %d.", call.Name, most, count)
	}
}

// arguments binds a call's arguments, with each * written out.
func (b *binder) arguments(call *ast.Call, least, most int) []expr.Expr {
	args := make([]expr.Expr, 0, len(call.Args))
	for _, node := range call.Args {
		star, ok := node.(*ast.Star)
		if !ok {
			args = append(args, b.bind(node))
			continue
		}
		for _, column := range b.star(star) {
			args = append(args, column.expr)
		}
	}
	requireArguments(call, len(args), least, most)
	return args
}

// scalarArguments folds constants, which many functions need to see. Operators
// get theirs as written, since only a true literal narrows a decimal result.
func (b *binder) scalarArguments(call *ast.Call, name string) []expr.Expr {
	args := b.arguments(call, 0, anyNumber)
	if _, isOperator := infixOperators[name]; isOperator || name == "mod" || name == "pmod" {
		return args
	}
	return mapSlice(args, fold)
}

// specialForm binds what looks like a function but is made of other
// expressions, often to leave some arguments unevaluated. It returns nil for the rest.
func (b *binder) specialForm(call *ast.Call, name string) expr.Expr {
	arity := func(n int) []ast.Expr {
		requireArguments(call, len(call.Args), n, n)
		return call.Args
	}
	switch name {
	case "and", "or":
		requireArguments(call, len(call.Args), 1, anyNumber)
		return junction(name, mapSlice(call.Args, b.truth))
	case "!=", "<>":
		return b.call(call, function.Not, b.call(call, function.Equal, b.bindAll(arity(2))...))
	case "equal_null":
		return b.call(call, function.EqualNullSafe, b.bindAll(arity(2))...)
	case "between":
		value, again := b.twice(arity(3)[0])
		if again == nil {
			return b.drawnOnce(call)
		}
		return junction("and", []expr.Expr{
			b.call(call, function.GreaterOrEqual, value, b.bind(call.Args[1])),
			b.call(call, function.LessOrEqual, again, b.bind(call.Args[2])),
		})
	case "if":
		return b.choose(call, []expr.Expr{b.strictTruth(arity(3)[0])}, b.bindAll(call.Args[1:]))
	case "is unknown":
		return b.call(call, function.IsNull, b.strictTruth(arity(1)[0]))
	case "nanvl":
		return b.nanvl(call)
	case "decode":
		return b.decodeCases(call)
	case "coalesce":
		return b.coalesce(call, b.arguments(call, 1, anyNumber))
	case "nvl", "ifnull":
		return b.coalesce(call, b.arguments(call, 2, 2))
	case "zeroifnull":
		return b.coalesce(call, append(b.arguments(call, 1, 1), intLiteral(0)))
	case "nvl2":
		args := b.arguments(call, 3, 3)
		return b.choose(call, []expr.Expr{b.call(call, function.IsNotNull, args[0])}, args[1:])
	case "nullif":
		return b.nullIf(call, arity(2)[0], b.bind(call.Args[1]))
	case "nullifzero":
		return b.nullIf(call, arity(1)[0], intLiteral(0))
	case ast.VariantPath:
		return b.variantPath(call)
	case "struct":
		return b.makeStruct(call, call.Args)
	case "grouping", "grouping_id":
		return b.groupingCall(call, name)
	default:
		return b.sessionName(call, name)
	}
}

// junction returns the AND or the OR of terms, without one of its own kind among them.
func junction(name string, terms []expr.Expr) expr.Expr {
	var flat []expr.Expr
	for _, term := range terms {
		_, isAnd := term.(*expr.And)
		_, isOr := term.(*expr.Or)
		if isAnd && name == "and" || isOr && name == "or" {
			flat = append(flat, term.Children()...)
		} else {
			flat = append(flat, term)
		}
	}
	if name == "and" || len(flat) == 1 {
		return expr.AllOf(flat)
	}
	return &expr.Or{Terms: flat}
}

// twice binds an operand for two uses that must agree. They share nothing, so
// that a subquery in it does not define its columns twice. A random one has no second.
func (b *binder) twice(node ast.Expr) (first, second expr.Expr) {
	if first = b.bind(node); expr.Deterministic(first) {
		second = b.bind(node)
	}
	return first, second
}

// drawnOnce binds a call that reads its random first argument twice, by handing that to a lambda.
func (b *binder) drawnOnce(call *ast.Call) expr.Expr {
	const drawn = "drawn value"
	body := *call
	body.Args = append([]ast.Expr{&ast.Name{Node: call.Node, Parts: []string{drawn}}}, call.Args[1:]...)
	results := b.bind(&ast.Call{Node: call.Node, Name: "transform", Args: []ast.Expr{
		&ast.Call{Node: call.Node, Name: "array", Args: call.Args[:1]}, &ast.Lambda{Node: call.Node, Parameters: []string{drawn}, Body: &body},
	}})
	return b.extract(call, results, intLiteral(0))
}

func (b *binder) nullIf(call *ast.Call, node ast.Expr, other expr.Expr) expr.Expr {
	value, again := b.twice(node)
	if again == nil {
		return b.drawnOnce(call)
	}
	return b.choose(call, []expr.Expr{b.call(call, function.Equal, value, other)}, []expr.Expr{null(types.Null), again})
}

func (b *binder) nativeCall(call *ast.Call, f *function.Scalar) expr.Expr {
	if call.Over != nil || call.Distinct || call.Filter != nil {
		refuse(call, "OVER, DISTINCT or FILTER with a Go function")
	}
	args := b.bindAll(call.Args)
	check(call, expr.NewRequest(b.settings, call.Name, args).CheckCount(len(f.Args), len(f.Args)))
	args, err := expr.CastAll(b.settings, args, f.Args)
	check(call, err)
	return &expr.Call{Function: f, Args: args}
}

package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// clause is where an expression stands, in the words of error messages.
type clause string

// The clauses that have rules of their own.
const (
	selectClause     clause = "SELECT"
	whereClause      clause = "WHERE"
	groupClause      clause = "GROUP BY"
	havingClause     clause = "HAVING"
	qualifyClause    clause = "QUALIFY"
	orderClause      clause = "ORDER BY"
	distributeClause clause = "DISTRIBUTE BY"
	valuesClause     clause = "VALUES"
)

// binder resolves the expressions of one clause.
type binder struct {
	*analyzer
	surroundings
	input  *relation
	clause clause
	// block collects aggregate and window calls. It is nil outside a select block.
	block *block
	// inAggregate and inWindow say that the arguments of such a call are being bound.
	inAggregate, inWindow bool
	// inFilter says that the FILTER of an aggregate call is.
	inFilter bool
	// earlier is the number of select items whose aliases the select list may use.
	earlier int
	// inlining replaces such an alias with its expression, not its column.
	inlining bool
	// keysOnly makes HAVING take an alias before an input column that is not a whole key.
	keysOnly bool
	// variables are the parameters of the lambdas around the expression, innermost first.
	variables []*expr.Variable
}

func (a *analyzer) binder(input *relation, s surroundings, c clause) *binder {
	return &binder{analyzer: a, surroundings: s, input: input, clause: c}
}

func (b *binder) bindAll(nodes []ast.Expr) []expr.Expr { return mapSlice(nodes, b.bind) }

func (b *binder) bind(node ast.Expr) expr.Expr {
	if literal, ok := node.(*ast.Literal); ok {
		if b.literals++; b.literals%literalsPerPart == 0 {
			b.grow(node, 1)
		}
		return &expr.Literal{Value: literal.Value, DataType: literal.Type}
	}
	b.enter(node)
	defer b.leave()
	switch e := node.(type) {
	case *ast.TypedLiteral:
		return b.typedLiteral(e)
	case *ast.Name:
		return b.name(e)
	case *ast.Call:
		return b.function(e)
	case *ast.Cast:
		return b.explicitCast(e)
	case *ast.Case:
		return b.caseWhen(e)
	case *ast.Alias:
		return b.bind(e.Value)
	case *ast.Extract:
		value := b.bind(e.Value)
		result := b.extract(e, value, b.bind(e.Key))
		if value.Type().Kind == types.MapKind {
			b.spelled[e] = spellExtract(b.spell(e.Value), b.spell(e.Key), value.Type())
		}
		return result
	case *ast.Row:
		return b.makeStruct(e, e.Fields)
	case *ast.Subquery:
		return b.subquery(e)
	case *ast.Parameter:
		return b.parameter(e)
	case *ast.TableArgument:
		fail(e, sqlerr.MisplacedTable, "Only a Python table function takes a table as an argument.")
	case *ast.Star:
		fail(e, sqlerr.InvalidStar, "* stands for columns only in a select list or a function's arguments.")
	case *ast.Lambda:
		fail(e, sqlerr.MisplacedLambda, "Only a higher-order function, such as transform, takes a lambda function.")
	case *ast.NamedArgument:
		refuse(e, "Passing an argument by name")
	}
	panic(fmt.Sprintf("analyzer: %T is not an expression", node))
}

func (b *binder) parameter(e *ast.Parameter) expr.Expr {
	value, name := b.env.Named[e.Name], ":"+e.Name
	if e.Name == "" {
		if name = fmt.Sprintf("number %d", e.Index+1); e.Index < len(b.env.Positional) {
			value = b.env.Positional[e.Index]
		}
	}
	if value == nil {
		fail(e, sqlerr.UnboundParameter, "No value was given for parameter %s.", name)
	}
	bound := b.binder(oneRow(), surroundings{}, "a parameter").bind(value)
	b.spelled[e] = b.spell(value)
	return bound
}

// call binds a scalar function to arguments that are resolved.
func (a *analyzer) call(at placed, name string, args ...expr.Expr) expr.Expr {
	call, err := expr.NewCall(a.settings, name, padCompared(name, args)...)
	check(at, err)
	call.Position = at.Pos()
	for i, arg := range call.Args {
		call.Args[i] = a.namedMoment(arg)
	}
	if call.Function.Nondeterministic {
		a.nondeterministic++
	}
	return call
}

func (a *analyzer) cast(at placed, e expr.Expr, to types.Type) expr.Expr {
	if e.Type().Kind == types.NullKind && foldable(e) && !expr.MayFail(e) {
		return null(to)
	}
	result, err := expr.Cast(a.settings, e, to)
	check(at, err)
	if result != e {
		result.(*expr.Call).Position = at.Pos()
	}
	return a.namedMoment(result)
}

func (b *binder) explicitCast(e *ast.Cast) expr.Expr {
	value := b.bind(e.Value)
	// A literal keeps even a cast to its own type, which decimal arithmetic tells from a bare one.
	if _, literal := value.(*expr.Literal); !e.Try && (!literal || !value.Type().Integral()) {
		return b.cast(e, value, e.Type)
	}
	bound, err := function.BindCast(value.Type(), e.Type, e.Try, b.settings)
	check(e, err)
	return b.namedMoment(&expr.Call{Function: bound, Args: []expr.Expr{value}, Position: e.Position})
}

// commonType returns the type that the expressions widen to. What describes them in an error.
func (a *analyzer) commonType(at placed, exprs []expr.Expr, class *sqlerr.Class, what string) types.Type {
	all := expr.Types(exprs)
	common, ok := function.CommonType(a.settings, all...)
	if !ok {
		failUncommon(at, all, class, what)
	}
	return common
}

// unify casts the expressions to their common type.
func (a *analyzer) unify(at placed, exprs []expr.Expr, class *sqlerr.Class, what string) ([]expr.Expr, types.Type) {
	common := a.commonType(at, exprs, class, what)
	return mapSlice(exprs, func(e expr.Expr) expr.Expr { return a.cast(at, e, common) }), common
}

// unifyStrictly is unify where a string goes with no other type.
func (a *analyzer) unifyStrictly(at placed, exprs []expr.Expr, class *sqlerr.Class, what string) ([]expr.Expr, types.Type) {
	if _, ok := function.CommonTypeWithoutStrings(a.settings, expr.Types(exprs)...); !ok {
		failUncommon(at, expr.Types(exprs), class, what)
	}
	return a.unify(at, exprs, class, what)
}

func failUncommon(at placed, all []types.Type, class *sqlerr.Class, what string) {
	names := slices.Compact(mapSlice(all, types.Type.SQL))
	fail(at, class, "%s have no common type: %s.", what, strings.Join(names[:min(len(names), 10)], ", "))
}

// condition binds what must be a Boolean as it stands.
func (b *binder) condition(node ast.Expr, class *sqlerr.Class) expr.Expr {
	e := b.bind(node)
	if e.Type().Kind != types.BooleanKind {
		fail(node, class, "The condition %s is of type %s, not BOOLEAN.", b.spell(node), e.Type().SQL())
	}
	return e
}

// truth binds an operand that may also be NULL or, under ANSI, a string to be cast.
func (b *binder) truth(node ast.Expr) expr.Expr {
	e := b.bind(node)
	if kind := e.Type().Kind; kind != types.BooleanKind && kind != types.NullKind && (kind != types.StringKind || !b.settings.ANSI) {
		fail(node, sqlerr.OperandTypesDiffer, "%s is of type %s, not BOOLEAN.", b.spell(node), e.Type().SQL())
	}
	return b.cast(node, e, types.Boolean)
}

func (b *binder) caseWhen(e *ast.Case) expr.Expr {
	conditions := mapSlice(e.When, func(when ast.Expr) expr.Expr {
		if e.Operand != nil {
			return b.call(when, function.Equal, b.bind(e.Operand), b.bind(when))
		}
		return b.condition(when, sqlerr.UnexpectedInputType)
	})
	results := append(b.bindAll(e.Then), null(types.Null))
	if e.Else != nil {
		results[len(e.Then)] = b.bind(e.Else)
	}
	return b.choose(e, conditions, results)
}

// choose makes a CASE of one more result than conditions.
func (a *analyzer) choose(at placed, conditions, results []expr.Expr) expr.Expr {
	results, _ = a.unify(at, results, sqlerr.ArgumentTypesDiffer, "The branches")
	return &expr.Case{When: conditions, Then: results[:len(conditions)], Else: results[len(conditions)]}
}

func (a *analyzer) coalesce(at placed, args []expr.Expr) expr.Expr {
	args, _ = a.unify(at, args, sqlerr.ArgumentTypesDiffer, "The arguments")
	return &expr.Coalesce{Args: args}
}

// foldable reports whether e has one value, which can be computed without reading any row.
func foldable(e expr.Expr) bool {
	return expr.FreeVariable(e) == nil && !expr.Any(e, func(part expr.Expr) bool {
		switch x := part.(type) {
		case *expr.Column, *logical.Subquery:
			return true
		case *expr.Call:
			return x.Function.Nondeterministic
		default:
			return false
		}
	})
}

// fold makes a literal of a constant. One that fails stays, since no row may reach it.
func fold(e expr.Expr) expr.Expr {
	if _, done := e.(*expr.Literal); !done && foldable(e) {
		if value, err := eval.Constant(e); err == nil {
			return &expr.Literal{Value: value, DataType: e.Type()}
		}
	}
	return e
}

func evaluate(at placed, e expr.Expr) vector.Value {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value
	}
	value, err := eval.Constant(e)
	check(at, err)
	return value
}

// replace rewrites e from the top down. Where rule returns nil, it goes on to the children.
func replace(e expr.Expr, rule func(expr.Expr) expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	if replacement := rule(e); replacement != nil {
		return replacement
	}
	children := e.Children()
	replaced := mapSlice(children, func(child expr.Expr) expr.Expr { return replace(child, rule) })
	if slices.Equal(children, replaced) {
		return e
	}
	return e.WithChildren(replaced)
}

func withoutAlias(node ast.Expr) (ast.Expr, []string) {
	if alias, ok := node.(*ast.Alias); ok {
		return alias.Value, alias.Names
	}
	return node, nil
}

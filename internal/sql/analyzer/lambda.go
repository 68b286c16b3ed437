package analyzer

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// spelledVariable is how Spark shows any parameter of a lambda in a column's name.
const spelledVariable = "namedlambdavariable()"

// impliedLambdas are the last arguments that Spark shows when a call with so many leaves them out.
var impliedLambdas = map[string]struct {
	given int
	text  string
}{
	"aggregate": {3, "lambdafunction(_, _)"},
	"array_sort": {1, "lambdafunction((IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, (IF((_ IS NULL), -1, " +
		"(IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _)"},
}

// higherOrderCall binds the values of a call first, since their types give those of its lambdas' parameters.
func (b *binder) higherOrderCall(call *ast.Call, name string, definition *function.Definition) expr.Expr {
	lambdas := definition.Lambdas
	requireArguments(call, len(call.Args), lambdas.After+lambdas.Fewest, lambdas.After+lambdas.Most)
	var args []expr.Expr
	for _, node := range call.Args[:lambdas.After] {
		if _, ok := node.(*ast.Lambda); ok {
			fail(node, sqlerr.LambdaInWrongPlace, "%s takes a value here, not a lambda function.", name)
		}
		args = append(args, b.bind(node))
	}
	request, spelled := expr.NewRequest(b.settings, name, args), mapSlice(call.Args[:lambdas.After], b.spell)
	for i, node := range call.Args[lambdas.After:] {
		parameters, err := lambdas.Parameters(request, i)
		check(call, err)
		lambda, text := b.lambda(node, parameters, lambdas.Optional)
		args, spelled = append(args, lambda), append(spelled, text)
	}
	result := b.call(call, name, args...)
	if expr.Any(result, func(e expr.Expr) bool { _, ok := e.(*logical.Subquery); return ok }) {
		fail(call, sqlerr.SubqueryInHigherOrder, "The arguments of %s cannot hold a subquery. Select it first, and use its column.", name)
	}
	if implied := impliedLambdas[definition.Name]; implied.given == len(args) {
		spelled = append(spelled, strings.ReplaceAll(implied.text, "_", spelledVariable))
	}
	b.spelled[call] = name + "(" + strings.Join(spelled, ", ") + ")"
	return result
}

// lambda binds a function of the parameters, of which it may leave out the last
// few. Any other expression is a function that ignores its parameters.
func (b *binder) lambda(node ast.Expr, parameters []types.Field, optional int) (_ *expr.Lambda, spelled string) {
	written, named := node.(*ast.Lambda)
	if !named {
		written = &ast.Lambda{Parameters: make([]string, len(parameters)-optional), Body: node}
	}
	if count := len(written.Parameters); count > len(parameters) || count < len(parameters)-optional {
		fail(node, sqlerr.LambdaArity, "The lambda function has %d parameters, but is given %d values.", count, len(parameters))
	}
	result, inner := &expr.Lambda{}, *b
	for i, name := range written.Parameters {
		if named && slices.ContainsFunc(written.Parameters[:i], func(other string) bool { return b.sameName(name, other) }) {
			fail(node, sqlerr.LambdaParameterTwice, "The lambda function has two parameters named %s.", quoteName(name))
		}
		result.Parameters = append(result.Parameters, &expr.Variable{Column: expr.NewColumn(name, parameters[i].Type, parameters[i].Nullable)})
	}
	if named {
		inner.variables = slices.Concat(result.Parameters, b.variables)
	}
	result.Body = inner.bind(written.Body)
	return result, "lambdafunction(" + b.spell(written.Body) + strings.Repeat(", "+spelledVariable, len(result.Parameters)) + ")"
}

// variable resolves a name that starts with a parameter of a lambda around it, or returns nil.
func (b *binder) variable(name *ast.Name) expr.Expr {
	i := slices.IndexFunc(b.variables, func(v *expr.Variable) bool { return b.sameName(v.Column.Name, name.Parts[0]) })
	if i < 0 {
		return nil
	}
	b.spelled[name] = strings.Join(append([]string{spelledVariable}, name.Parts[1:]...), ".")
	return b.fieldsOf(b.variables[i], name, 1)
}

// rejectVariables fails if what is computed outside all lambdas reads a parameter of one.
func (b *binder) rejectVariables(at placed, exprs []expr.Expr) {
	for i := 0; b.variables != nil && i < len(exprs); i++ {
		if v := expr.FreeVariable(exprs[i]); v != nil {
			fail(at, sqlerr.MisplacedExpression, "An aggregate or window function cannot use %s, a parameter of a lambda function.", quoteName(v.Column.Name))
		}
	}
}

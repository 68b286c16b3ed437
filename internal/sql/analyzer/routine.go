package analyzer

import (
	"context"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Routine is a function whose body is SQL. Each call is replaced by that body.
type Routine struct {
	// Name is the full one.
	Name       string
	Parameters []types.Field
	Defaults   []ast.Expr // nil where a parameter has none
	// Returns is a struct of the columns for a Table function. It is nil only for CheckRoutine to infer it.
	Returns *types.Type
	Table   bool
	// Body is a scalar subquery if it is a query.
	Body        ast.Expr
	Environment *Environment
}

// invocation is a call whose body is being analysed.
type invocation struct {
	*Routine
	caller *invocation
	// arguments return an expression for each use of a parameter.
	arguments []func() expr.Expr
}

// CheckRoutine analyses a function that is being defined, and returns the type of its result.
func CheckRoutine(ctx context.Context, routine *Routine) (types.Type, error) {
	return run(ctx, routine.Environment, func(a *analyzer) types.Type {
		call, at := &invocation{Routine: routine}, routine.Body
		for i, column := range newColumns(routine.Parameters) {
			call.arguments = append(call.arguments, func() expr.Expr { return column })
			if value := routine.Defaults[i]; value != nil {
				bound := a.binder(oneRow(), surroundings{}, "a default value").bind(value)
				if hasSubquery(bound) {
					fail(value, sqlerr.InvalidParameterDefault, "The default of %s cannot hold a subquery.", quoteName(column.Name))
				}
				a.cast(value, bound, column.Type())
			}
		}
		if !routine.Table {
			if found := complexCall(routine.Body); found != nil {
				fail(found, sqlerr.ComplexFunctionBody, "A scalar function cannot use %s outside a query.", found.Name)
			}
			return a.scalarBody(at, call).Type()
		}
		var returned []types.Field
		if routine.Returns != nil {
			returned = routine.Returns.Fields
		}
		columns := a.tableBody(at, call).visibleColumns()
		for _, column := range columns[len(returned):] {
			returned = append(returned, types.Field{Name: column.Name, Type: column.Type(), Nullable: true})
		}
		return types.Struct(returned...)
	})
}

func hasSubquery(e expr.Expr) bool {
	return expr.Any(e, func(part expr.Expr) bool { _, ok := part.(*logical.Subquery); return ok })
}

// complexCall returns a call that would act on the rows of the calling query, or nil.
func complexCall(node ast.Expr) *ast.Call {
	var parts []ast.Expr
	switch e := node.(type) {
	case *ast.Call:
		if parts = e.Args; e.Over != nil || isAggregate(functionName(e)) || isGenerator(e.Name) {
			return e
		}
	case *ast.Alias:
		parts = []ast.Expr{e.Value}
	case *ast.Cast:
		parts = []ast.Expr{e.Value}
	case *ast.Case:
		parts = slices.Concat(e.When, e.Then, []ast.Expr{e.Operand, e.Else})
	}
	for _, part := range parts {
		if found := complexCall(part); found != nil {
			return found
		}
	}
	return nil
}

func (a *analyzer) routineNamed(call *ast.Call) *Routine {
	if a.env.Routine == nil {
		return nil
	}
	routine, err := a.env.Routine(call.Name)
	check(call, err)
	for outer := a.invocation; routine != nil && outer != nil; outer = outer.caller {
		if outer.Name == routine.Name {
			fail(call, sqlerr.CyclicFunction, "The function %s would call itself.", routine.Name)
		}
	}
	return routine
}

// invoke binds the arguments of a call where the call stands.
func (b *binder) invoke(call *ast.Call, routine *Routine) (*invocation, []expr.Expr) {
	named := slices.ContainsFunc(call.Args, isNamedArgument)
	nodes := arrangeArguments(call, routine.Name, call.Args, mapSlice(routine.Parameters, func(f types.Field) string { return f.Name }))
	if !named || len(nodes) > len(routine.Parameters) {
		required := slices.IndexFunc(append(slices.Clone(routine.Defaults), call), func(e ast.Expr) bool { return e != nil })
		requireArguments(call, len(call.Args), required, len(routine.Parameters))
	}
	result, env, values, spelled := &invocation{Routine: routine, caller: b.invocation}, b.env, []expr.Expr{}, []string{}
	for i, given := range nodes {
		node, where, in := given, b, env
		if given == nil {
			node, where, in = routine.Defaults[i], b.binder(oneRow(), surroundings{}, "a default value"), routine.Environment
		}
		if node == nil {
			fail(call, sqlerr.MissingNamedArgument, "%s needs a value for %s.", routine.Name, quoteName(routine.Parameters[i].Name))
		}
		bind := func() expr.Expr {
			defer b.inInvocation(result.caller, in)()
			return fold(b.cast(node, where.bind(node), routine.Parameters[i].Type))
		}
		value := bind()
		if values = append(values, value); !hasSubquery(value) { // which may not define its columns twice
			bind = func() expr.Expr { return value }
		}
		if result.arguments = append(result.arguments, bind); given != nil || named {
			spelled = append(spelled, b.spell(node))
		}
	}
	b.spelled[call] = routine.Name + "(" + strings.Join(spelled, ", ") + ")"
	return result, values
}

func (a *analyzer) inInvocation(call *invocation, env *Environment) (leave func()) {
	outer, leaveEnvironment := a.invocation, a.inEnvironment(env)
	a.invocation = call
	return func() {
		a.invocation = outer
		leaveEnvironment()
	}
}

// routineCall binds a call of a SQL function, or returns nil if there is none of its name.
func (b *binder) routineCall(call *ast.Call) expr.Expr {
	routine := b.routineNamed(call)
	if routine == nil {
		return nil
	}
	if routine.Table {
		fail(call, sqlerr.UnresolvedRoutine, "%s returns a table, so it belongs after FROM.", routine.Name)
	}
	invoked, values := b.invoke(call, routine)
	// A random argument is drawn once, and handed to a lambda.
	drawn := make([]*expr.Variable, len(values))
	for i, value := range values {
		if !expr.Deterministic(value) {
			drawn[i] = &expr.Variable{Column: expr.NewColumn(routine.Parameters[i].Name, value.Type(), value.Nullable())}
			invoked.arguments[i] = func() expr.Expr { return drawn[i] }
		}
	}
	result := b.scalarBody(call, invoked)
	for i, variable := range drawn {
		if variable == nil {
			continue
		}
		if hasSubquery(result) || hasSubquery(values[i]) {
			refuse(call, "A random argument of a function with a subquery")
		}
		results := b.call(call, "transform", b.call(call, "array", values[i]), &expr.Lambda{Parameters: drawn[i : i+1], Body: result})
		result = b.call(call, function.GetItem, results, intLiteral(0))
	}
	return result
}

func (a *analyzer) scalarBody(at placed, call *invocation) expr.Expr {
	defer a.inInvocation(call, call.Environment)()
	result := a.binder(oneRow(), surroundings{}, selectClause).bind(withoutSelect(call.Body))
	if call.Returns == nil {
		return result
	}
	return a.cast(at, result, *call.Returns)
}

// withoutSelect turns a body of the form SELECT x into x, which can stand in more places than a subquery.
func withoutSelect(body ast.Expr) ast.Expr {
	if subquery, ok := body.(*ast.Subquery); ok && subquery.Kind == ast.ScalarSubquery {
		if project, ok := subquery.Query.(*ast.Project); ok && len(project.Items) == 1 {
			if _, alone := project.Input.(*ast.OneRow); alone && complexCall(project.Items[0]) == nil {
				return project.Items[0]
			}
		}
	}
	return body
}

// routineTable is routineCall for a function after FROM.
func (b *binder) routineTable(call *ast.Call) *relation {
	routine := b.routineNamed(call)
	if routine == nil {
		return nil
	}
	if !routine.Table {
		fail(call, sqlerr.UnresolvedTableFunction, "%s is a function of values, not of tables.", routine.Name)
	}
	invoked, values := b.invoke(call, routine)
	if slices.ContainsFunc(values, func(e expr.Expr) bool { return !expr.Deterministic(e) }) {
		refuse(call, "A random argument of a table function")
	}
	return rename(call, b.tableBody(call, invoked), routine.Name[strings.LastIndexByte(routine.Name, '.')+1:], nil)
}

func (a *analyzer) tableBody(at placed, call *invocation) *relation {
	defer a.inInvocation(call, call.Environment)()
	query, ok := call.Body.(*ast.Subquery)
	if !ok || query.Kind != ast.ScalarSubquery {
		fail(at, sqlerr.TableFunctionBody, "The body of a table function must be a query.")
	}
	result := a.relation(query.Query, surroundings{})
	columns := result.visibleColumns()
	if call.Returns == nil {
		if project, ok := query.Query.(*ast.Project); ok && slices.ContainsFunc(project.Items, func(item ast.Expr) bool {
			_, literal := item.(*ast.Literal)
			return literal || HasGeneratedName(item)
		}) {
			fail(at, sqlerr.ReturnColumnsUnnamed, "Name each column with AS, or list them after RETURNS TABLE.")
		}
		return result
	}
	if len(columns) != len(call.Returns.Fields) {
		fail(at, sqlerr.ReturnColumnCount, "%s returns %d columns, and its query has %d.", call.Name, len(call.Returns.Fields), len(columns))
	}
	items := make([]expr.Named, len(columns))
	for i, returned := range call.Returns.Fields {
		items[i] = define(returned.Name, a.cast(at, columns[i], returned.Type))
	}
	return newRelation(&logical.Project{Input: result.plan, Items: items}, "")
}

// argument resolves a name that begins with a parameter of the function being analysed, or returns nil.
func (b *binder) argument(name *ast.Name) expr.Expr {
	call := b.invocation
	if call == nil || call.Environment != b.env { // a view that the body reads sees no parameters
		return nil
	}
	used := 1
	if own := call.Name[strings.LastIndexByte(call.Name, '.')+1:]; len(name.Parts) > 1 && b.sameName(name.Parts[0], own) {
		used = 2
	}
	i := slices.IndexFunc(call.Parameters, func(f types.Field) bool { return b.sameName(f.Name, name.Parts[used-1]) })
	if i < 0 {
		return nil
	}
	value := call.arguments[i]()
	for outer := b.outer; outer != nil; outer = outer.binder.outer {
		outer.record(value)
	}
	expr.Any(value, func(expr.Expr) bool { b.grow(name, 1); return false })
	return b.fieldsOf(value, name, used)
}

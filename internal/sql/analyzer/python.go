package analyzer

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Python is what a session knows of its user's Python functions.
type Python interface {
	// PythonFunction returns the scalar or the table function that is registered under a name, or nil.
	PythonFunction(name string, scalar bool) *function.Python
	// AnalyzePython calls the analyze method of a table function.
	AnalyzePython(context.Context, *conf.Settings, *function.PythonCall, []function.Argument) (*function.PythonAnalysis, error)
}

// pythonFunction returns the function that a call carries or names, or nil.
func (a *analyzer) pythonFunction(carried *function.Python, name string, scalar bool) *function.Python {
	if carried != nil || a.env.Python == nil {
		return carried
	}
	return a.env.Python.PythonFunction(name, scalar)
}

// newPythonCall returns a call without its arguments, and their values.
func newPythonCall(f *function.Python, args []ast.Expr) (*function.PythonCall, []ast.Expr) {
	call := &function.PythonCall{Python: f, Table: -1}
	return call, mapSlice(args, func(arg ast.Expr) ast.Expr {
		named, ok := arg.(*ast.NamedArgument)
		switch {
		case !ok && call.Keywords != nil:
			fail(arg, sqlerr.PythonArgumentOrder, "The arguments of %s that have no name must come first.", f.Name)
		case !ok:
			return arg
		case slices.Contains(call.Keywords, named.Name):
			fail(arg, sqlerr.PythonArgumentTwice, "%s is given %s twice.", f.Name, quoteName(named.Name))
		}
		call.Keywords = append(call.Keywords, named.Name)
		return named.Value
	})
}

func placeName(i int) string { return "_" + strconv.Itoa(i) }

func (b *binder) pythonCall(node *ast.Call, f *function.Python) expr.Expr {
	call, values := newPythonCall(f, node.Args)
	plain := &ast.Call{Node: node.Node, Name: f.Name, Args: values}
	var args []expr.Expr
	if f.Mode == function.OverGroup {
		rejectModifiers(node, node.Distinct, false, node.Nulls != ast.DefaultNulls)
		row := &ast.Call{Node: node.Node, Name: "named_struct"}
		for i, value := range values {
			row.Args = append(row.Args, &ast.Literal{Value: placeName(i), Type: types.String}, value)
		}
		args = []expr.Expr{b.bind(&ast.Call{Node: node.Node, Name: "collect_list", Args: []ast.Expr{row}, Filter: node.Filter, Over: node.Over})}
	} else {
		if node.Over != nil {
			fail(node, sqlerr.NotAWindowFunction, "%s is no aggregate, so it takes no OVER.", f.Name)
		}
		rejectModifiers(node, node.Distinct, node.Filter != nil, node.Nulls != ast.DefaultNulls)
		args = b.arguments(plain, 0, anyNumber)
	}
	if slices.ContainsFunc(args, func(arg expr.Expr) bool { return expr.FreeVariable(arg) != nil }) {
		fail(node, sqlerr.PythonInLambda, "A lambda function cannot pass its parameters to the Python function %s.", f.Name)
	}
	spelled := mapSlice(values, b.spell)
	for i, keyword := range call.Keywords {
		spelled[len(values)-len(call.Keywords)+i] = keyword + " => " + spelled[len(values)-len(call.Keywords)+i]
	}
	if b.spelled[node] = f.Name + "(" + strings.Join(spelled, ", ") + ")"; node.Over != nil {
		b.spelled[node] += " OVER (" + b.spellWindow(plain, b.namedWindow(node.Over)) + ")"
	}
	if !f.Deterministic {
		b.nondeterministic++
	}
	return &expr.Call{Function: call.Bind(expr.Types(args)), Args: args, Position: node.Position}
}

// pythonRows returns the rows that a function makes of arguments from a plan.
func pythonRows(input logical.Plan, call *function.PythonCall, args []expr.Named, schema []types.Field) *logical.Python {
	return &logical.Python{Input: input, Call: call, Args: args, Results: newColumns(schema)}
}

func (a *analyzer) mapPartitions(r *ast.MapPartitions, s surroundings) *relation {
	input := a.relation(r.Input, s)
	args := mapSlice(input.visibleColumns(), func(c *expr.Column) expr.Named { return define(c.Name, c) })
	return newRelation(pythonRows(input.plan, &function.PythonCall{Python: r.Function}, args, r.Function.Result.Fields), "")
}

// mapGroups collects each group into an array, and joins the groups of two inputs by their keys.
func (a *analyzer) mapGroups(r *ast.MapGroups, s surroundings) *relation {
	sides := mapSlice(r.Inputs, func(side ast.Grouped) *logical.Aggregate {
		input := a.relation(side.Input, s)
		keys := a.binder(input, s, groupClause).arguments(&ast.Call{Args: side.Keys}, 0, anyNumber)
		groups := &logical.Aggregate{Input: input.plan, Keys: mapSlice(keys, func(key expr.Expr) expr.Named { return define("key", key) })}
		requireComparable(r, expr.Defined(groups.Keys))
		if len(keys) == 0 { // no rows are no group
			groups.Keys = []expr.Named{define("all", expr.True)}
		}
		rows, err := expr.NewAggregate(a.settings, "collect_list", a.structOf(r, mapSlice(input.visibleFields(), labelledField)))
		check(r, err)
		groups.Calls = []expr.Aggregate{rows}
		return groups
	})
	var plan logical.Plan = sides[0]
	args := expr.Definitions(expr.PassOn(plan.Output()))
	if len(sides) == 2 {
		plan, args = a.pairGroups(r, sides[0], sides[1])
	}
	if len(r.Inputs[0].Keys) == 0 {
		args = args[1:]
	}
	call := &function.PythonCall{Python: r.Function, Keys: len(args) - len(sides)}
	return newRelation(pythonRows(plan, call, byPlace(args), r.Function.Result.Fields), "")
}

func byPlace(args []expr.Expr) []expr.Named {
	items := make([]expr.Named, len(args))
	for i, arg := range args {
		items[i] = define(placeName(i), arg)
	}
	return items
}

// pairGroups returns a plan of each key that either side has, with expressions for the keys and each side's rows.
func (a *analyzer) pairGroups(at placed, left, right *logical.Aggregate) (logical.Plan, []expr.Expr) {
	count := len(left.Keys)
	if len(right.Keys) != count {
		fail(at, sqlerr.InvalidFrameArgument, "The two sides of a cogroup need the same number of keys, not %d and %d.", count, len(right.Keys))
	}
	join := &logical.Join{Left: left, Right: right, Type: logical.FullOuter}
	joined := join.Output()
	var args []expr.Expr
	for i := range count {
		join.Terms = append(join.Terms, a.call(at, function.EqualNullSafe, left.Keys[i].Column, right.Keys[i].Column))
		args = append(args, a.coalesce(at, []expr.Expr{joined[i], joined[count+1+i]}))
	}
	return join, append(args, joined[count], joined[2*count+1])
}

// pythonTable adds the columns of a table function to the binder's plan, and names only those.
func (b *binder) pythonTable(node *ast.TableFunction, f *function.Python, outer bool) *relation {
	call, values := newPythonCall(f, node.Args)
	call.Outer = outer
	rows := b
	var table *ast.TableArgument
	var args []expr.Expr
	for _, value := range values {
		argument, isTable := value.(*ast.TableArgument)
		switch {
		case !isTable:
			args = append(args, b.arguments(&ast.Call{Args: []ast.Expr{value}}, 0, anyNumber)...)
			continue
		case table != nil:
			fail(value, sqlerr.TooManyTableArguments, "%s can take one table, not several.", f.Name)
		}
		table, call.Table = argument, len(args)
		rows = b.binder(b.relation(table.Query, b.surroundings), b.surroundings, "a table argument")
		args = append(args, b.structOf(node, mapSlice(rows.input.visibleFields(), labelledField)))
	}
	if (table != nil || f.Vectorised) && len(b.input.fields) > 0 {
		refuse(node, "A lateral join with a table function that takes a table or Arrow arrays")
	}
	schema := f.Result.Fields
	if f.Result.Kind == types.NullKind {
		schema, table = b.analyzeTable(node, call, args, rows, table)
	}
	plan := rows.input.plan
	if table != nil {
		var keys []expr.Expr
		plan, keys = rows.arrange(table)
		args, call.Keys = append(keys, args...), len(keys)
	}
	if outer {
		schema = expr.Fields(expr.OrNull(newColumns(schema)))
	}
	result := pythonRows(plan, call, byPlace(args), schema)
	result.KeepsInput = table == nil
	return &relation{plan: result, fields: qualified(result.Results, "")}
}

// analyzeTable asks a function for its schema, and applies to its table argument what else it asks for.
func (b *binder) analyzeTable(at placed, call *function.PythonCall, args []expr.Expr, rows *binder, table *ast.TableArgument) ([]types.Field, *ast.TableArgument) {
	analysis, err := b.env.Python.AnalyzePython(b.ctx, b.settings, call, expr.NewRequest(b.settings, call.Name, mapSlice(args, fold)).Args)
	check(at, err)
	call.Analysis = analysis.Pickled
	arranges := analysis.Single || len(analysis.PartitionBy)+len(analysis.OrderBy) > 0
	if !arranges && len(analysis.Select) == 0 {
		return analysis.Schema, table
	}
	if table == nil || arranges && (table.Single || len(table.PartitionBy)+len(table.OrderBy) > 0) {
		fail(at, sqlerr.PythonTableConflict, "%s arranges its table itself, so it needs one that the call does not partition or order.", call.Name)
	}
	parse := func(sql string) ast.Expr {
		e, err := parser.OptionsOf(b.settings).ParseExpression(sql)
		check(at, err)
		return e
	}
	if arranges {
		table = &ast.TableArgument{Single: analysis.Single, PartitionBy: mapSlice(analysis.PartitionBy, parse)}
		for _, key := range analysis.OrderBy {
			table.OrderBy = append(table.OrderBy, ast.SortKey{Value: parse(key.SQL), Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	var selected []ast.Expr
	for _, column := range analysis.Select {
		if selected = append(selected, parse(column.SQL)); column.Alias != "" {
			selected[len(selected)-1] = &ast.Alias{Value: selected[len(selected)-1], Names: []string{column.Alias}}
		}
	}
	if selected != nil {
		args[call.Table] = rows.makeStruct(at, selected)
	}
	return analysis.Schema, table
}

// arrange returns the binder's rows with those of each partition together and in order, and the partition's keys.
func (b *binder) arrange(table *ast.TableArgument) (logical.Plan, []expr.Expr) {
	keys := b.bindAll(table.PartitionBy)
	order := expr.Ascending(keys)
	for _, key := range table.OrderBy {
		order = append(order, sortKey(key, b.bind(key.Value)))
	}
	plan := b.input.plan
	switch {
	case len(keys) > 0:
		plan = &logical.Repartition{Input: plan, Method: logical.ByHash, Keys: expr.Ascending(keys)}
	case table.Single:
		plan = &logical.Repartition{Input: plan, Method: logical.Coalesce, Count: 1}
	case len(order) > 0:
		fail(table, sqlerr.PythonTableConflict, "A table argument with ORDER BY needs PARTITION BY or WITH SINGLE PARTITION.")
	}
	if len(order) > 0 {
		plan = &logical.Sort{Input: plan, Keys: order, Local: true}
	}
	return plan, keys
}

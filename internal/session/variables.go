package session

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// variable is a session variable.
type variable struct {
	declared types.Field
	value    vector.Value
	// initial is what DEFAULT computes again. Nil is NULL.
	initial ast.Expr
}

func (r *resolver) variable(name string) *ast.Literal {
	v := r.variables[r.key(name)]
	if v == nil {
		return nil
	}
	r.used.others = append(r.used.others, "variable "+quote(name))
	return &ast.Literal{Value: v.value, Type: v.declared.Type.WithoutLengths()}
}

func (c *command) variableName(parts []string) string {
	name := analyzer.VariableName(parts)
	if name == "" {
		fail(sqlerr.UnresolvedVariable, "%s cannot name a variable, which is in system.session.", quote(parts...))
	}
	return c.key(name)
}

// converted casts a value to a variable's type, as CAST does under ANSI.
func (c *command) converted(value vector.Value, from types.Type, to types.Field) vector.Value {
	strict, settings := *c.resolver, *c.settings
	settings.ANSI, strict.settings = true, &settings
	assign := &ast.Assign{Input: &ast.OneRow{}, Columns: []ast.AssignedColumn{{Field: to, Fixed: &ast.Literal{Value: value, Type: from}}}}
	return must(must(c.session.analyze(c.ctx, assign, strict.environment(Parameters{}))).Collect(c.ctx))[0][0]
}

// evaluate returns the value of an expression, which may be random or a subquery.
func (c *command) evaluate(e ast.Expr) *ast.Literal {
	query := c.analyze(&ast.Project{Input: &ast.OneRow{}, Items: []ast.Expr{e}})
	rows := must(query.Limit(2).Collect(c.ctx))
	if len(rows) != 1 || len(rows[0]) != 1 {
		fail(sqlerr.ExecuteArgumentSubquery, "The expression must have exactly one value.")
	}
	return &ast.Literal{Value: rows[0][0], Type: query.Schema()[0].Type}
}

func (c *command) declare(statement *ast.DeclareVariables) {
	v, first := variable{}, &ast.Literal{Type: types.Null}
	if statement.Default != nil {
		if _, ok := statement.Default.Expr.(*ast.Subquery); ok {
			fail(sqlerr.DefaultSubquery, "A variable's default cannot be a subquery. Assign it with SET VARIABLE.")
		}
		v.initial, first = statement.Default.Expr, c.evaluate(statement.Default.Expr)
	}
	if v.declared = (types.Field{Name: c.variableName(statement.Names[0]), Type: first.Type, Nullable: true}); statement.Type != nil {
		v.declared.Type = *statement.Type
	}
	v.value = c.converted(first.Value, first.Type, v.declared)
	c.session.own.change(func(s *scope) {
		before := s.variables
		for _, parts := range statement.Names {
			switch name := c.variableName(parts); {
			case s.variables[name] == &v:
				fail(sqlerr.VariableDeclaredTwice, "The variable %#q is declared twice.", name)
			case before[name] != nil && !statement.Replace:
				fail(sqlerr.VariableAlreadyExists, "The variable %#q exists already. Use DECLARE OR REPLACE.", name)
			default:
				s.variables = with(s.variables, name, &v)
			}
		}
	})
}

func (c *command) dropVariable(statement *ast.Drop) {
	name := c.variableName(statement.Name)
	if c.variables[name] == nil && !statement.IfExists {
		fail(sqlerr.VariableNotFound, "No variable is named %#q.", name)
	}
	c.session.own.change(func(s *scope) { s.variables = with(s.variables, name, nil) })
}

// setVariables changes all the variables, or none.
func (c *command) setVariables(targets [][]string, relation ast.Relation, parameters Parameters) {
	var names []string
	var defaults []ast.AssignedColumn
	for _, parts := range targets {
		name := c.variableName(parts)
		switch {
		case c.variables[name] == nil:
			fail(sqlerr.UnresolvedVariable, "No variable is named %#q. DECLARE it first.", name)
		case slices.Contains(names, name):
			fail(sqlerr.VariableAssignedTwice, "The variable %#q is assigned twice.", name)
		}
		names, defaults = append(names, name), append(defaults, ast.AssignedColumn{Field: c.variables[name].declared, Default: c.variables[name].initial})
	}
	query := must(c.session.analyze(c.ctx, &ast.Assign{Input: relation, Columns: defaults, DefaultsOnly: true}, c.environment(parameters)))
	schema := query.Schema()
	if len(schema) != len(names) {
		fail(sqlerr.AliasCountMismatch, "There are %d variables for %d values.", len(names), len(schema))
	}
	rows := append(must(query.Limit(2).Collect(c.ctx)), make([]vector.Value, len(names)))
	if len(rows) > 2 {
		fail(sqlerr.TooManyRowsToAssign, "The query that gives variables their values has more than one row.")
	}
	assigned := make([]*variable, len(names))
	for i, name := range names {
		assigned[i] = new(*c.variables[name])
		assigned[i].value = c.converted(rows[0][i], schema[i].Type, assigned[i].declared)
	}
	c.session.own.change(func(s *scope) {
		for i, name := range names {
			s.variables = with(s.variables, name, assigned[i])
		}
	})
}

// maxExecuteDepth ends a string that executes itself.
const maxExecuteDepth = 32

type executeDepthKey struct{}

func (c *command) executeImmediate(statement *ast.ExecuteImmediate) ast.Relation {
	depth, _ := c.ctx.Value(executeDepthKey{}).(int)
	if depth == maxExecuteDepth {
		fail(sqlerr.TooComplex, "EXECUTE IMMEDIATE nests more than %d levels deep.", maxExecuteDepth)
	}
	ctx, text := context.WithValue(c.ctx, executeDepthKey{}, depth+1), c.evaluate(statement.SQL)
	switch {
	case text.Type.Kind != types.StringKind:
		fail(sqlerr.ExecuteNotString, "EXECUTE IMMEDIATE takes a STRING, not %s.", text.Type.SQL())
	case text.Value == nil:
		fail(sqlerr.ExecuteNull, "The statement to execute is NULL.")
	}
	parameters := c.arguments(statement.Using, text.Value.(string))
	inner := must(c.session.Parse(ctx, text.Value.(string), parameters))
	query, isQuery := inner.(*ast.Query)
	switch {
	case statement.Into != nil && !isQuery:
		fail(sqlerr.ExecuteIntoCommand, "INTO needs a query, and the statement is a command.")
	case statement.Into != nil:
		c.setVariables(statement.Into, query.Relation, parameters)
		return &ast.Local{}
	case !isQuery:
		return must(c.session.Execute(ctx, inner, parameters))
	}
	return &ast.Parameterized{Query: query.Relation, Named: parameters.Named, Positional: parameters.Positional}
}

// arguments computes the values after USING, for the markers of a statement.
func (c *command) arguments(using []ast.Expr, sql string) Parameters {
	named, positional := parser.Markers(sql)
	if named && positional {
		fail(sqlerr.MixedMarkers, "A statement has ? markers or :name markers, not both.")
	}
	parameters := Parameters{Named: map[string]ast.Expr{}}
	for i, value := range using {
		name := ""
		switch e := value.(type) {
		case *ast.Alias:
			name, value = e.Names[0], e.Value
		case *ast.Name:
			name = e.Parts[len(e.Parts)-1]
		}
		if _, ok := value.(*ast.Subquery); ok {
			fail(sqlerr.ExecuteArgumentSubquery, "An argument of EXECUTE IMMEDIATE cannot be a subquery. Put it in a variable.")
		}
		switch literal := c.evaluate(value); {
		case !named:
			parameters.Positional = append(parameters.Positional, literal)
		case name == "":
			fail(sqlerr.ExecuteArgumentUnnamed, "The statement has :name markers, so argument %d needs a name. Add one with AS.", i+1)
		case parameters.Named[name] != nil:
			fail(sqlerr.ExecuteArgumentTwice, "Two arguments are named %#q.", name)
		default:
			parameters.Named[name] = literal
		}
	}
	return parameters
}

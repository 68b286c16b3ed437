package session

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// findFunction returns a SQL function, or nil. A temporary one has no database.
func (r *resolver) findFunction(name []string) *catalog.Function {
	database, own := r.split(name)
	if temporary := r.functions[own]; temporary != nil && len(name) == 1 {
		return temporary
	}
	return must(r.store().Function(database, own))
}

func fullName(f *catalog.Function) string {
	if f.Database == "" {
		return f.Name
	}
	return catalog.Name + "." + f.Database + "." + f.Name
}

// routine returns the function that a call names, or nil.
func (r *resolver) routine(name string) *analyzer.Routine {
	f := r.findFunction([]string{name})
	if f == nil && strings.Contains(name, ".") {
		f = r.findFunction(strings.Split(name, "."))
	}
	if f == nil {
		return nil
	}
	if f.Database == "" {
		r.used.others = append(r.used.others, "function "+quote(f.Name))
		return r.within(f.Context, ast.Temporary).parseRoutine(f)
	}
	return r.within(f.Context, ast.Permanent).parseRoutine(f)
}

func (r *resolver) parseRoutine(f *catalog.Function) *analyzer.Routine {
	routine := &analyzer.Routine{
		Name: fullName(f), Parameters: f.Parameters, Returns: &f.Returns, Table: f.Table,
		Body: must(r.parser().ParseFunctionBody(f.Body)), Environment: r.environment(Parameters{}),
	}
	for _, parameter := range f.Parameters {
		var value ast.Expr
		if sql, ok := parameter.Meta(types.DefaultKey); ok {
			value = must(r.parser().ParseExpression(sql))
		}
		routine.Defaults = append(routine.Defaults, value)
	}
	return routine
}

func (c *command) createFunction(statement *ast.CreateFunction) {
	f := &catalog.Function{Table: statement.Table, Body: statement.Body, Context: c.context(), Comment: statement.Comment}
	if f.Database, f.Name = c.split(statement.Name); statement.Temporary {
		f.Database = ""
	}
	f.Parameters = c.functionParameters(f, statement.Parameters)
	routine := c.parseRoutine(f)
	routine.Returns = statement.Returns
	f.Returns = must(analyzer.CheckRoutine(c.ctx, routine))
	if name := repeated(fieldNames(f.Returns.Fields), c.key); f.Table && name != "" {
		fail(sqlerr.DuplicateReturnColumn, "The function %#q returns the column %#q twice.", f.Name, name)
	}
	if contains := statement.ContainsSQL; contains != nil && *contains && slices.ContainsFunc(c.used.objects, func(o *object) bool { return o.View == nil }) {
		fail(sqlerr.FunctionReadsData, "The function %#q reads a table. Declare it READS SQL DATA.", f.Name)
	}
	failTaken := func() {
		fail(sqlerr.RoutineAlreadyExists, "A function named %#q exists already. Choose another name, or use CREATE OR REPLACE for one of your own.", f.Name)
	}
	if statement.Temporary {
		c.session.own.change(func(s *scope) {
			if function.Lookup(f.Name) != nil || s.functions[f.Name] != nil && !statement.Replace {
				failTaken()
			}
			s.functions = with(s.functions, f.Name, f)
		})
		return
	}
	c.rejectTemporary("function " + quote(f.Name))
	defer c.lock()()
	switch c.requireDatabase(f.Database); {
	case statement.Replace || must(c.store().Function(f.Database, f.Name)) == nil:
		check(c.store().PutFunction(f))
	case !statement.IfNotExists:
		failTaken()
	}
}

func (c *command) functionParameters(f *catalog.Function, definitions []ast.ColumnDefinition) (parameters []types.Field) {
	optional := false
	for _, definition := range definitions {
		parameter := definition.Field
		switch value := definition.Default; {
		case !parameter.Nullable:
			fail(sqlerr.NotNullParameter, "The parameter %#q cannot be NOT NULL.", parameter.Name)
		case parameter.Type.HasLengths():
			fail(sqlerr.LengthsOutsideTable, "The parameter %#q cannot be CHAR or VARCHAR. Use STRING.", parameter.Name)
		case value == nil && optional:
			fail(sqlerr.MisplacedParameterDefault, "The parameter %#q needs a default, since one before it has one.", parameter.Name)
		case value != nil:
			optional, parameter = true, parameter.WithMeta(types.DefaultKey, value.SQL)
		}
		parameters = append(parameters, parameter)
	}
	if name := repeated(fieldNames(parameters), c.key); name != "" {
		fail(sqlerr.DuplicateParameter, "The function %#q has the parameter %#q twice.", f.Name, name)
	}
	return parameters
}

// permanentFunction returns a function of the catalog. If there is none it fails with the class, unless that is nil.
func (c *command) permanentFunction(name []string, missing *sqlerr.Class) *catalog.Function {
	database, own := c.split(name)
	if len(name) == 1 && (c.functions[own] != nil || function.Lookup(own) != nil) {
		fail(sqlerr.ExpectedPermanentFunction, "%#q is a built-in or temporary function, not one of a database.", own)
	}
	f := must(c.store().Function(database, own))
	if f == nil && missing != nil {
		fail(missing, "No function is named %s.", quote(name...))
	}
	return f
}

func (c *command) dropFunction(statement *ast.Drop) {
	missing := sqlerr.UnresolvedRoutine
	if statement.IfExists {
		missing = nil
	}
	defer c.lock()()
	if f := c.permanentFunction(statement.Name, missing); f != nil {
		check(c.store().DropFunction(f))
	}
}

func (c *command) dropTemporaryFunction(statement *ast.Drop) {
	switch name := c.key(statement.Name[0]); {
	case function.Lookup(name) != nil:
		fail(sqlerr.DropBuiltInFunction, "%#q is a built-in function, which cannot be dropped.", name)
	case c.functions[name] == nil && c.python[name] == nil && c.pythonTables[name] == nil && !statement.IfExists:
		fail(sqlerr.RoutineNotFound, "No temporary function is named %#q.", name)
	default:
		c.session.own.change(func(s *scope) {
			s.functions, s.python, s.pythonTables = with(s.functions, name, nil), with(s.python, name, nil), with(s.pythonTables, name, nil)
		})
	}
}

// describeSQLFunction returns nil unless the name is that of a SQL function.
func (c *command) describeSQLFunction(statement *ast.DescribeFunction) ast.Relation {
	f := c.findFunction(statement.Name)
	if f == nil || len(statement.Name) == 1 && function.Lookup(f.Name) != nil {
		return nil
	}
	declared := func(fields []types.Field) string {
		var parts []string
		for _, field := range fields {
			parts = append(parts, field.DDL())
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	result, returns := stringTable("function_desc"), f.Returns.DDL()
	if f.Table {
		returns = "TABLE " + declared(f.Returns.Fields)
	}
	addRow(result, "Function: "+fullName(f))
	addRow(result, "Input: "+declared(f.Parameters))
	if addRow(result, "Returns: "+returns); f.Comment != nil {
		addRow(result, "Comment: "+*f.Comment)
	}
	if statement.Extended {
		addRow(result, "Body: "+f.Body)
	}
	return result
}

// RegisterNative makes a Go program's function callable from SQL, in place of any other of its name.
func (s *Session) RegisterNative(name string, f *function.Scalar) {
	s.own.change(func(scope *scope) { scope.native = with(scope.native, strings.ToLower(name), f) })
}

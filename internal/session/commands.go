package session

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Execute runs a command and returns its result as an *ast.Local. For a query,
// also one in EXECUTE IMMEDIATE, it runs nothing and returns the relation.
func (s *Session) Execute(ctx context.Context, statement ast.Statement, parameters Parameters) (ast.Relation, error) {
	if query, ok := statement.(*ast.Query); ok {
		return query.Relation, nil
	}
	return s.perform(ctx, parameters, func(c *command) ast.Relation { return c.execute(statement) })
}

// command is one statement as it runs. Its methods fail by unwinding to perform.
type command struct {
	*resolver
	ctx        context.Context
	parameters Parameters
}

// failure unwinds a command or a lookup to caught, and never leaves the package.
type failure struct{ err error }

func fail(class *sqlerr.Class, format string, args ...any) {
	panic(failure{class.New(format, args...)})
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// caught returns what the body fails with as an error.
func caught[T any](body func() T) (_ T, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	return body(), nil
}

func (s *Session) perform[T any](ctx context.Context, parameters Parameters, body func(*command) T) (_ T, err error) {
	defer classifyCancellation(&err)
	defer sqlerr.Recover(&err)
	return caught(func() T { return body(&command{s.resolver(), ctx, parameters}) })
}

func (c *command) execute(statement ast.Statement) ast.Relation {
	if c.session.engine.rehearsal != nil && c.rehearse(statement) {
		return &ast.Local{}
	}
	switch statement := statement.(type) {
	case *ast.Explain:
		return c.explain(statement)
	case *ast.Set:
		return c.set(statement)
	case *ast.Show:
		return c.show(statement)
	case *ast.ShowColumns:
		return c.showColumns(statement)
	case *ast.ShowPartitions:
		return c.showPartitions(statement)
	case *ast.ShowProperties:
		return c.showProperties(statement)
	case *ast.ShowCreateTable:
		return c.showCreateTable(statement)
	case *ast.DescribeQuery:
		return describeColumns(c.analyze(statement.Query).Schema())
	case *ast.DescribeTable:
		return c.describeTable(statement)
	case *ast.DescribeDatabase:
		return c.describeDatabase(statement)
	case *ast.DescribeFunction:
		if described := c.describeSQLFunction(statement); described != nil {
			return described
		}
		return must(describeFunction(statement))
	case *ast.ExecuteImmediate:
		return c.executeImmediate(statement)
	}
	if result := c.executeOnLog(statement); result != nil {
		return result
	}
	c.change(statement)
	return &ast.Local{}
}

// change runs a command that has no result.
func (c *command) change(statement ast.Statement) {
	switch statement := statement.(type) {
	case *ast.Reset:
		check(c.session.reset(statement.Key))
	case *ast.Use:
		c.use(statement)
	case *ast.CreateDatabase:
		c.createDatabase(statement)
	case *ast.AlterDatabase:
		c.alterDatabase(statement)
	case *ast.CreateTable:
		c.createTable(statement)
	case *ast.CreateView:
		c.createView(statement)
	case *ast.Drop:
		c.drop(statement)
	case *ast.CreateFunction:
		c.createFunction(statement)
	case *ast.AlterTable:
		c.alter(statement)
	case *ast.AnalyzeTable:
		c.analyzeTables(statement)
	case *ast.CacheTable:
		c.cacheTable(statement)
	case *ast.UncacheTable:
		c.uncacheTable(statement)
	case *ast.Refresh:
		c.refresh(statement)
	case *ast.Truncate:
		c.truncate(statement)
	case *ast.Insert:
		c.insert(statement)
	case *ast.Save:
		c.save(statement)
	case *ast.MultiInsert:
		for _, insert := range statement.Inserts {
			c.change(insert)
		}
	case *ast.DeclareVariables:
		c.declare(statement)
	case *ast.SetVariables:
		c.setVariables(statement.Names, statement.Query, c.parameters)
	default:
		fail(sqlerr.Unsupported, "The statement %T is not supported.", statement)
	}
}

func (c *command) drop(statement *ast.Drop) {
	switch statement.Kind {
	case ast.DatabaseObject:
		c.dropDatabase(statement)
	case ast.TableObject, ast.ViewObject:
		c.forget(statement.Name)
		c.dropTable(statement)
	case ast.FunctionObject:
		c.dropFunction(statement)
	case ast.TemporaryFunctionObject:
		c.dropTemporaryFunction(statement)
	case ast.VariableObject:
		c.dropVariable(statement)
	}
}

func (c *command) analyze(relation ast.Relation) *Query {
	return must(c.session.analyze(c.ctx, relation, c.environment(c.parameters)))
}

// stringTable returns an empty result of string columns.
func stringTable(names ...string) *ast.Local {
	table := &ast.Local{}
	for _, name := range names {
		table.Schema = append(table.Schema, types.Field{Name: name, Type: types.String})
	}
	return table
}

func addRow(table *ast.Local, values ...vector.Value) { table.Rows = append(table.Rows, values) }

func (c *command) explain(statement *ast.Explain) ast.Relation {
	var text string
	if change, ok := statement.Statement.(*ast.ChangeRows); ok {
		text = must(c.explainChange(change, statement.Mode).Explain(c.ctx, statement.Mode))
	} else if query := c.queryOf(statement.Statement); query == nil {
		text = section("Physical Plan", "Execute "+reflect.TypeOf(statement.Statement).Elem().Name()+"Command")
	} else if _, reads := statement.Statement.(*ast.Query); reads || statement.Mode != ast.ExplainAnalyze {
		text = must(query.Explain(c.ctx, statement.Mode))
	} else {
		fail(sqlerr.Unsupported, "EXPLAIN ANALYZE of a command is not supported, since EXPLAIN changes nothing.")
	}
	result := stringTable("plan")
	result.Schema[0].Nullable = true
	addRow(result, text)
	return result
}

// queryOf returns the query that a statement would run, with the write if that is to plain files, or nil.
func (c *command) queryOf(statement ast.Statement) *Query {
	switch statement := statement.(type) {
	case *ast.Query:
		return c.analyze(statement.Relation)
	case *ast.CreateTable:
		if statement.Query != nil {
			return c.analyze(statement.Query)
		}
	case *ast.Save:
		return c.analyze(statement.Query)
	case *ast.Insert:
		table := c.insertTarget(statement.Name)
		rows := c.analyze(c.assignment(table, statement))
		if providerOf(table.Format) != nil {
			return rows
		}
		return rows.writing(must(catalog.NewSink(table.Format, c.destination(table, statement.Options))))
	}
	return nil
}

func (c *command) set(statement *ast.Set) ast.Relation {
	s := c.session
	shown := func(key string) string {
		if value, ok := s.Conf.Get(key); ok {
			return conf.Redact(key, value)
		}
		return "<undefined>"
	}
	result := stringTable("key", "value")
	switch {
	case statement.Value != nil:
		if c.variables[c.key(analyzer.VariableName(strings.Split(statement.Key, ".")))] != nil {
			fail(sqlerr.SetVariableAsSetting, "%s is a variable. Change it with SET VARIABLE.", statement.Key)
		}
		check(s.Conf.Set(strings.TrimPrefix(statement.Key, "hivevar:"), *statement.Value))
		addRow(result, statement.Key, *statement.Value)
	case statement.Key == "-v":
		result = stringTable("key", "value", "meaning", "Since version")
		for _, setting := range conf.Declared() {
			addRow(result, setting.Key, shown(setting.Key), setting.Doc, "")
		}
	case statement.Key == "":
		for _, key := range slices.Sorted(maps.Keys(s.Conf.All())) {
			addRow(result, key, shown(key))
		}
	default:
		addRow(result, statement.Key, shown(statement.Key))
	}
	return result
}

func (s *Session) reset(key string) error {
	if key != "" {
		return s.Conf.Unset(key)
	}
	for key := range s.Conf.All() {
		if err := s.Conf.Unset(key); err != nil {
			return err
		}
	}
	return nil
}

func describeFunction(statement *ast.DescribeFunction) (ast.Relation, error) {
	name := strings.Join(statement.Name, ".")
	definition := function.Lookup(name)
	if definition == nil {
		return nil, sqlerr.UnresolvedRoutine.New("No function is named `%s`. SHOW FUNCTIONS lists them.", name)
	}
	result := stringTable("function_desc")
	addRow(result, "Function: "+strings.ToLower(name))
	addRow(result, "Usage: "+definition.Doc)
	if statement.Extended {
		var examples strings.Builder
		for _, example := range definition.Examples {
			examples.WriteString("\n    > SELECT " + example.SQL + ";\n     " + example.Want)
		}
		addRow(result, "Extended Usage:"+examples.String())
	}
	return result, nil
}

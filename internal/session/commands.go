package session

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Execute runs a command and returns its result as an *ast.Local. For a query
// it runs nothing, and returns the relation.
func (s *Session) Execute(ctx context.Context, statement ast.Statement, parameters Parameters) (ast.Relation, error) {
	switch statement := statement.(type) {
	case *ast.Query:
		return statement.Relation, nil
	case *ast.Explain:
		return s.explain(ctx, statement, parameters)
	case *ast.CreateView:
		return &ast.Local{}, s.CreateView(ctx, statement.Name, statement.Query, statement.Replace)
	case *ast.DropView:
		if dropped := len(statement.Name) == 1 && s.DropView(statement.Name[0]); !dropped && !statement.IfExists {
			return nil, sqlerr.TableOrViewNotFound.New("No view is named `%s`.", strings.Join(statement.Name, "`.`"))
		}
		return &ast.Local{}, nil
	case *ast.Set:
		return s.set(statement)
	case *ast.Reset:
		return &ast.Local{}, s.reset(statement.Key)
	case *ast.Show:
		return s.show(statement), nil
	case *ast.Describe:
		return s.describe(ctx, statement.Relation, parameters)
	case *ast.DescribeFunction:
		return describeFunction(statement)
	default:
		return nil, sqlerr.Unsupported.New("The statement %T is not supported.", statement)
	}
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

func (s *Session) explain(ctx context.Context, statement *ast.Explain, parameters Parameters) (ast.Relation, error) {
	subject, ok := statement.Statement.(*ast.Query)
	if !ok {
		return nil, sqlerr.Unsupported.New("EXPLAIN of a command is not supported, only of a query.")
	}
	query, err := s.Analyze(ctx, subject.Relation, parameters)
	if err != nil {
		return nil, err
	}
	text, err := query.Explain(ctx, statement.Mode)
	if err != nil {
		return nil, err
	}
	result := stringTable("plan")
	result.Schema[0].Nullable = true
	addRow(result, text)
	return result, nil
}

func (s *Session) set(statement *ast.Set) (ast.Relation, error) {
	shown := func(key string) string {
		if value, ok := s.Conf.Get(key); ok {
			return value
		}
		return "<undefined>"
	}
	result := stringTable("key", "value")
	switch {
	case statement.Value != nil:
		addRow(result, statement.Key, *statement.Value)
		return result, s.Conf.Set(statement.Key, *statement.Value)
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
	return result, nil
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

func (s *Session) show(statement *ast.Show) ast.Relation {
	if statement.Kind == ast.ShowFunctions {
		result := stringTable("function")
		for _, name := range matching(function.Names(), statement.Pattern) {
			addRow(result, name)
		}
		return result
	}
	result := stringTable("namespace", "tableName")
	if statement.Kind == ast.ShowViews {
		result = stringTable("namespace", "viewName")
	}
	result.Schema = append(result.Schema, types.Field{Name: "isTemporary", Type: types.Boolean})
	for _, name := range matching(s.currentViews().names(), statement.Pattern) {
		addRow(result, "", name, true)
	}
	return result
}

// matching keeps the names that fit a SHOW pattern. As in Spark, each
// alternative is a regular expression once its stars are widened, and an
// invalid one matches nothing.
func matching(names []string, pattern string) []string {
	if pattern == "" {
		return names
	}
	var alternatives []*regexp.Regexp
	for alternative := range strings.SplitSeq(strings.TrimSpace(pattern), "|") {
		if compiled, err := regexp.Compile("(?i)^(?:" + strings.ReplaceAll(alternative, "*", ".*") + ")$"); err == nil {
			alternatives = append(alternatives, compiled)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(alternatives, func(r *regexp.Regexp) bool { return r.MatchString(name) })
	})
}

func (s *Session) describe(ctx context.Context, relation ast.Relation, parameters Parameters) (ast.Relation, error) {
	query, err := s.Analyze(ctx, relation, parameters)
	if err != nil {
		return nil, err
	}
	result := stringTable("col_name", "data_type", "comment")
	result.Schema[2].Nullable = true
	for _, field := range query.Schema() {
		addRow(result, field.Name, field.Type.String(), nil)
	}
	return result, nil
}

func describeFunction(statement *ast.DescribeFunction) (ast.Relation, error) {
	definition := function.Lookup(statement.Name)
	if definition == nil {
		return nil, sqlerr.UnresolvedRoutine.New("No function is named `%s`. SHOW FUNCTIONS lists them.", statement.Name)
	}
	result := stringTable("function_desc")
	addRow(result, "Function: "+strings.ToLower(statement.Name))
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

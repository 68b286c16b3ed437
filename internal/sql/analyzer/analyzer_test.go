package analyzer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var views = map[string]string{
	"sales":  "VALUES ('n', 'tea', 3), ('n', 'jam', 5), ('s', 'tea', 3), ('s', 'tea', 4), (NULL, 'jam', NULL) AS t(shop, item, qty)",
	"shops":  "VALUES ('n', 'Oslo'), ('w', 'Cork') AS t(shop, city)",
	"nested": "SELECT 1 AS id, named_struct('x', 2, 'y', named_struct('z', 3, 'w', 4)) AS s, array(5, 6) AS a, map('k', 7) AS m",
}

func newSession(t *testing.T) *sessiontest.Session {
	s := sessiontest.New(t)
	for name, query := range views {
		s.Rows("CREATE TEMP VIEW " + name + " AS " + query)
	}
	return s
}

func parseQuery(sql string) (ast.Relation, error) {
	statement, err := parser.Parse(sql)
	if query, ok := statement.(*ast.Query); ok {
		return query.Relation, nil
	}
	return nil, errors.Join(err, errors.New("not a query"))
}

func environment() *analyzer.Environment {
	return &analyzer.Environment{Settings: conf.Default(), Table: func(_ context.Context, r *ast.Table) (*analyzer.Entity, error) {
		if view, _ := parseQuery(views[r.Name[0]]); view != nil && len(r.Name) == 1 {
			return &analyzer.Entity{Name: r.Name[0], Query: view}, nil
		}
		return nil, nil
	}}
}

func analyze(tb testing.TB, sql string, env *analyzer.Environment) (logical.Plan, error) {
	tb.Helper()
	query, err := parseQuery(sql)
	if err != nil {
		tb.Fatal(err)
	}
	return analyzer.Analyze(tb.Context(), query, env)
}

// TestAnswers compares the schema and rows of queries, or their error class, with Spark's.
func TestAnswers(t *testing.T) {
	datadriven.Walk(t, "testdata/answers", func(t *testing.T, path string) {
		s := newSession(t)
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			rows, err := s.Try(d.Input)
			if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
				return failure.Class.Name
			}
			if !d.HasArg("ordered") {
				slices.Sort(rows)
			}
			var schema []string
			for _, field := range s.Query(d.Input).Schema() {
				schema = append(schema, field.Name+":"+field.Type.String())
			}
			return strings.Join(slices.Insert(rows, 0, strings.Join(schema, "|")), "\n")
		})
	})
}

func TestQualify(t *testing.T) {
	s := newSession(t)
	for sql, want := range map[string][]string{
		"SELECT item, qty FROM sales QUALIFY row_number() OVER (PARTITION BY item ORDER BY qty DESC) = 1 ORDER BY 1": {"jam|5", "tea|4"},
		"SELECT DISTINCT item, rank() OVER (ORDER BY qty) AS r FROM sales QUALIFY r = 2":                             {"tea|2"},
		"SELECT shop FROM sales GROUP BY shop QUALIFY rank() OVER (ORDER BY sum(qty) DESC) = 1":                      {"n"},
	} {
		if got := s.Rows(sql); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestErrorsGivePlaceAndSuggestion(t *testing.T) {
	_, err := analyze(t, "SELECT city,\n  shpo FROM shops", environment())
	failure, _ := errors.AsType[*sqlerr.Error](err)
	if failure == nil || failure.Position != (sqlerr.Position{Line: 2, Column: 2}) || !strings.Contains(failure.Message, "Did you mean `shop`?") {
		t.Errorf("got %v", err)
	}
}

func TestCaseSensitive(t *testing.T) {
	const sql = "SELECT a FROM (SELECT 1 AS a, 'x' AS A)"
	env := environment()
	if _, err := analyze(t, sql, env); !errors.Is(err, sqlerr.AmbiguousReference) {
		t.Errorf("ignoring case: got %v", err)
	}
	env.Settings.CaseSensitive = true
	if plan, err := analyze(t, sql, env); err != nil || !plan.Output()[0].Type().Equal(types.Int) {
		t.Errorf("minding case: got %v, %v", plan, err)
	}
}

func TestParameters(t *testing.T) {
	env := environment()
	env.Named = map[string]ast.Expr{"n": &ast.Literal{Value: int32(2), Type: types.Int}}
	env.Positional = []ast.Expr{&ast.Literal{Value: "x", Type: types.String}}
	plan, err := analyze(t, "SELECT ? FROM shops LIMIT :n", env)
	if limit, ok := plan.(*logical.Limit); !ok || limit.Count != 2 || !plan.Output()[0].Type().Equal(types.String) {
		t.Errorf("got %v, %v", plan, err)
	}
	if _, err := analyze(t, "SELECT ?, ?", env); !errors.Is(err, sqlerr.UnboundParameter) {
		t.Errorf("got %v", err)
	}
}

func repeated(format, separator string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1, i)
	}
	return strings.Join(parts, separator)
}

func TestRefusals(t *testing.T) {
	looping := environment()
	looping.Table = func(_ context.Context, r *ast.Table) (*analyzer.Entity, error) {
		return &analyzer.Entity{Name: "v", Identity: "v", Query: r}, nil
	}
	for _, test := range []struct {
		sql  string
		env  *analyzer.Environment
		want *sqlerr.Class
	}{
		{"TABLE v", looping, sqlerr.RecursiveView},
		{"WITH t0 AS (SELECT 1), " + repeated("t%[1]d AS (TABLE t%[2]d UNION ALL TABLE t%[2]d)", ", ", 60) + " TABLE t60", environment(), sqlerr.TooComplex},
		{"WITH t0 AS (SELECT 1), " + repeated("t%d AS (TABLE t%d)", ", ", analyzer.MaxDepth) + " SELECT 1", environment(), sqlerr.TooComplex},
		{"SELECT 1 FROM range(1) GROUP BY CUBE (" + repeated("id + %[1]d", ", ", 40) + ")", environment(), sqlerr.TooManyGroupingSets},
	} {
		if _, err := analyze(t, test.sql, test.env); !errors.Is(err, test.want) {
			t.Errorf("%.80s: got %v, want %v", test.sql, err, test.want)
		}
	}
}

// FuzzAnalyze checks that any query is either resolved or refused with a class.
func FuzzAnalyze(f *testing.F) {
	paths, _ := filepath.Glob("testdata/answers/*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			if strings.Contains(line, "SELECT") {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		query, err := parseQuery(sql)
		if err != nil {
			return
		}
		plan, err := analyzer.Analyze(t.Context(), query, environment())
		if err == nil {
			plan.Output()
		} else if failure, ok := errors.AsType[*sqlerr.Error](err); !ok || failure.Class == sqlerr.Internal {
			t.Error(err)
		}
	})
}

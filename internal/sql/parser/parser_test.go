package parser

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// unplace clears the positions in a tree, so that two spellings of it compare equal.
func unplace(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			unplace(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			unplace(v.Index(i))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[ast.Node]() {
			v.SetZero()
		}
		if v.Type() == reflect.TypeFor[ast.Subquery]() {
			v.FieldByName("Fingerprint").SetZero()
		}
		for i := range v.NumField() {
			unplace(v.Field(i))
		}
	}
}

func mustParse(t *testing.T, sql string) ast.Statement {
	t.Helper()
	statement, err := Parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	unplace(reflect.ValueOf(statement))
	return statement
}

var equivalents = [][2]string{
	{"SELECT a OR NOT b = 1 AND c", "SELECT a OR ((NOT (b = 1)) AND c)"},
	{"SELECT a | b ^ c & d << e + f * -g", "SELECT a | (b ^ (c & (d << (e + (f * (-g))))))"},
	{"SELECT a - b - c, a >>> 1 > 2", "SELECT (a - b) - c, (a >>> 1) > 2"},
	{"SELECT a NOT BETWEEN 1 AND 2 AND b", "SELECT (NOT between(a, 1, 2)) AND b"},
	{"SELECT a NOT LIKE ALL ('x', 'y')", "SELECT NOT (a LIKE 'x' OR a LIKE 'y')"},
	{"SELECT a IS DISTINCT FROM b", "SELECT NOT a <=> b"},
	{"SELECT a::ARRAY<ARRAY<INT>>[0]", "SELECT CAST(a AS ARRAY<ARRAY<INTEGER>>)[0]"},
	{"SELECT substring(a FROM 1 FOR 2), position(a IN b), trim(LEADING 'x' FROM a)", "SELECT substring(a, 1, 2), locate(a, b), ltrim('x', a)"},
	{"SELECT datediff(DAY, a, b)", "SELECT timestampdiff(DAY, a, b)"},
	{"SELECT date, interval, 1 order, 2 end, left(a, 1), 1a FROM values", "SELECT `date`, `interval`, 1 AS `order`, 2 AS `end`, `left`(a, 1), `1a` FROM `values`"},
	{"SELECT 1 sort FROM a cluster JOIN b window ON x ORDER BY 1", "SELECT 1 AS `sort` FROM a AS `cluster` JOIN b AS `window` ON x ORDER BY 1"},
	{"SELECT /* a /* nested */ comment */ 1 -- and \\\n another", "SELECT 1;;"},
	{"((SELECT 1) UNION (SELECT ((SELECT 2) + 3)))", "SELECT 1 UNION SELECT (SELECT 2) + 3"},
	{"TABLE a UNION TABLE b INTERSECT TABLE c MINUS TABLE d", "(TABLE a UNION (TABLE b INTERSECT TABLE c)) EXCEPT DISTINCT TABLE d"},
	{"SELECT * FROM a, b JOIN c ON x", "SELECT * FROM (a CROSS JOIN b) INNER JOIN c ON x"},
	{"FROM t SELECT a GROUP BY a, b WITH ROLLUP", "SELECT a FROM IDENTIFIER('t') GROUP BY ROLLUP (a, b)"},
	{"SET TIME ZONE INTERVAL '-08:30' HOUR TO MINUTE", "SET spark.sql.session.timeZone = -08:30;"},
}

func TestEquivalentSpellings(t *testing.T) {
	for _, pair := range equivalents {
		if !reflect.DeepEqual(mustParse(t, pair[0]), mustParse(t, pair[1])) {
			t.Errorf("%s\ndiffers from\n%s", pair[0], pair[1])
		}
	}
}

func TestLiterals(t *testing.T) {
	for sql, want := range map[string]ast.Literal{
		"-2147483648":                    {Value: int32(-2147483648), Type: types.Int},
		"2147483648":                     {Value: int64(2147483648), Type: types.Long},
		"9223372036854775808":            {Value: decimal.Int128{Lo: 1 << 63}, Type: types.Decimal(19, 0)},
		"-0.050":                         {Value: decimal.From64(-50), Type: types.Decimal(3, 3)},
		"1.5e2BD":                        {Value: decimal.From64(150), Type: types.Decimal(3, 0)},
		"-128y":                          {Value: int8(-128), Type: types.Byte},
		".5e1":                           {Value: 5.0, Type: types.Double},
		"2f":                             {Value: float32(2), Type: types.Float},
		`'a''b' "\n\%\101\uD83D\uDE00é"`: {Value: "a'b\n\\%A😀é", Type: types.String},
		`r'\n'`:                          {Value: `\n`, Type: types.String},
		"X'a0b'":                         {Value: "\x0a\x0b", Type: types.Binary},
		"INTERVAL 1 YEAR -2 MONTHS":      {Value: int32(10), Type: types.YearMonth},
		"INTERVAL '1 week 1.5 seconds'":  {Value: int64(7*86400e6 + 1.5e6), Type: types.DayTime},
	} {
		got, err := Options{}.ParseExpression(sql)
		unplace(reflect.ValueOf(got))
		if !reflect.DeepEqual(got, &want) {
			t.Errorf("%s: got %v, %v, want %v", sql, got, err, want)
		}
	}
}

func TestCommands(t *testing.T) {
	table := &ast.Table{Name: []string{"t"}}
	for sql, want := range map[string]ast.Statement{
		"EXPLAIN FORMATTED TABLE t":               &ast.Explain{Mode: ast.ExplainFormatted, Statement: &ast.Query{Relation: table}},
		"CREATE OR REPLACE TEMP VIEW v AS FROM t": &ast.CreateView{Name: []string{"v"}, Lifetime: ast.Temporary, Replace: true, Query: table, SQL: "FROM t"},
		"CREATE TEMPORARY VIEW v (a INT) USING CSV OPTIONS (path 'p', Header = true)": &ast.CreateView{Name: []string{"v"}, Lifetime: ast.Temporary, Query: &ast.Read{
			Format: "csv", Paths: []string{"p"}, Options: map[string]string{"Header": "true"},
			Schema: []types.Field{{Name: "a", Type: types.Int, Nullable: true}},
		}},
		"DROP VIEW IF EXISTS v":    &ast.Drop{Kind: ast.ViewObject, Name: []string{"v"}, IfExists: true},
		"SET a.b = it's 1=1":       &ast.Set{Key: "a.b", Value: new("it's 1=1")},
		"SET a.b":                  &ast.Set{Key: "a.b"},
		"RESET":                    &ast.Reset{},
		"SHOW VIEWS LIKE 'a*'":     &ast.Show{Kind: ast.ShowViews, Pattern: new("a*")},
		"DESC t":                   &ast.DescribeTable{Name: []string{"t"}},
		"DESC FUNCTION EXTENDED +": &ast.DescribeFunction{Name: []string{"+"}, Extended: true},
	} {
		if got := mustParse(t, sql); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", sql, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct {
		sql          string
		class        *sqlerr.Class
		line, column int32
	}{
		{"", sqlerr.EmptyStatement, 1, 0},
		{"SELECT 'é',\n  (1 + ) FROM t", sqlerr.Syntax, 2, 7},
		{"SELECT 'é' 'open", sqlerr.Syntax, 1, 11},
		{"SELECT a, FROM t", sqlerr.Syntax, 1, 10},
		{"SELECT /* open", sqlerr.UnclosedComment, 1, 7},
		{"SELECT 128Y", sqlerr.NumericLiteralRange, 1, 7},
		{"SELECT CAST(1 AS NUMBER)", sqlerr.UnknownDataType, 1, 17},
		{"WITH a AS (TABLE t), A AS (TABLE t) TABLE a", sqlerr.DuplicateCommonTable, 1, 21},
		{"GRANT ALL ON t TO u", sqlerr.Unsupported, 1, 0},
	} {
		_, err := Parse(test.sql)
		got, _ := errors.AsType[*sqlerr.Error](err)
		if got == nil || got.Class != test.class || got.Position != (sqlerr.Position{Line: test.line, Column: test.column}) {
			t.Errorf("%q: got %v, want %v at %d:%d", test.sql, err, test.class, test.line, test.column)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	for _, step := range []string{"(", "NOT ", "- ", "1 + ", "a[", "CASE WHEN ", "f(", "(SELECT "} {
		if _, err := Parse("SELECT " + strings.Repeat(step, 10*MaxDepth)); !errors.Is(err, sqlerr.TooComplex) {
			t.Errorf("%q repeated: got %v", step, err)
		}
	}
	for _, step := range []string{" OR a", " || a", ", a", " UNION ALL SELECT a"} {
		mustParse(t, "SELECT a"+strings.Repeat(step, 2*MaxDepth))
	}
}

func TestSplit(t *testing.T) {
	got := Split("SELECT ';' -- ;\n; /* ; */ ;; SELECT `;`, 2 ;SELECT 'open; ")
	if want := []string{"SELECT ';'", "SELECT `;`, 2", "SELECT 'open; "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseSchema(t *testing.T) {
	const want = "struct<a:decimal(10,0),b:map<string,array<struct<d:interval day to hour>>>>"
	for _, schema := range []string{want, "a DEC NOT NULL COMMENT 'x', `b` MAP<VARCHAR(3), ARRAY<STRUCT<d INTERVAL DAY TO HOUR>>>"} {
		if fields, err := ParseSchema(schema); types.Struct(fields...).String() != want {
			t.Errorf("%s: got %v, %v", schema, fields, err)
		}
	}
}

// FuzzParse checks that any text is either parsed or refused with a class and a place.
func FuzzParse(f *testing.F) {
	for _, pair := range equivalents {
		f.Add(pair[0])
		f.Add(pair[1])
	}
	f.Add(`SELECT /*+ BROADCAST(t) */ INTERVAL '1' DAY, '\u0041', sum(x) OVER (ORDER BY y ROWS 1 PRECEDING) FROM t TABLESAMPLE (1 PERCENT)`)
	f.Add("FROM t |> SET a = 1 |> AGGREGATE sum(a) GROUP BY b k |> JOIN u USING (k) |> UNPIVOT (v FOR n IN (a)) |> LIMIT :n")
	f.Add("WITH RECURSIVE r(n) MAX RECURSION LEVEL 3 AS (VALUES ? UNION ALL FROM r) SELECT `a+`, \"b\" FROM IDENTIFIER(:t), LATERAL f(x => 1)")
	options := Options{
		DoubleQuotedNames: true, ReservedKeywords: true, CommaBindsLast: true, RegexColumnNames: true, BangIsNot: true,
		Named: map[string]ast.Expr{"t": stringAt(ast.Node{}, "t")}, Positional: []ast.Expr{&ast.Literal{Value: int32(1), Type: types.Int}},
	}
	f.Fuzz(func(t *testing.T, sql string) {
		Split(sql)
		for _, options := range []Options{{}, options} {
			statement, err := options.Parse(sql)
			if failure, ok := errors.AsType[*sqlerr.Error](err); statement == nil && (!ok || failure.Position.Line == 0) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestMarkersStandForLiterals(t *testing.T) {
	text := func(s string) ast.Expr { return &ast.Literal{Value: s, Type: types.String} }
	options := Options{
		Named:      map[string]ast.Expr{"table": text("a.`b c`"), "sly": text(`' OR '\`), "field": text("x")},
		Positional: []ast.Expr{&ast.Literal{Value: int32(3), Type: types.Int}, text("2024-01-31")},
	}
	got, err := options.Parse("SELECT INTERVAL ? DAY, DATE ?, :sly, CAST(s AS STRUCT<s:field>) FROM IDENTIFIER(:table)")
	if !errors.Is(err, sqlerr.UnknownDataType) {
		t.Errorf("the type after a field's colon was taken for a marker: %v, %v", got, err)
	}
	got, err = options.Parse("SELECT INTERVAL ? DAY, DATE ?, :sly FROM IDENTIFIER(:table)")
	unplace(reflect.ValueOf(got))
	if want := mustParse(t, `SELECT INTERVAL 3 DAY, DATE '2024-01-31', "' OR '\\" FROM a.`+"`b c`"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

package session_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func TestCommands(t *testing.T) {
	s := sessiontest.New(t)
	for _, step := range []struct {
		sql  string
		rows []string
		err  error
	}{
		{sql: "SET a = b c", rows: []string{"a|b c"}},
		{sql: "SELECT '${a}', '${spark:a}', '${absent}'", rows: []string{"b c|b c|"}},
		{sql: "SELECT '${env:HOME}'", err: sqlerr.Unsupported},
		{sql: "RESET a"},
		{sql: "SET a", rows: []string{"a|<undefined>"}},
		{sql: "SET TIME ZONE 'Asia/Tokyo'", rows: []string{"spark.sql.session.timeZone|Asia/Tokyo"}},
		{sql: "SELECT TIMESTAMP '2024-01-01 00:00:00Z'", rows: []string{"2024-01-01 09:00:00"}},
		{sql: "SET spark.sql.ansi.enabled = false", rows: []string{"spark.sql.ansi.enabled|false"}},
		{sql: "SELECT 1 / 0", rows: []string{"NULL"}},
		{sql: "RESET"},
		{sql: "SELECT 1 / 0", err: sqlerr.DivideByZero},

		{sql: "CREATE TEMP VIEW Base AS SELECT 1 AS a, named_struct('x', 1) AS b"},
		{sql: "CREATE TEMP VIEW base AS SELECT 2", err: sqlerr.ViewAlreadyExists},
		{sql: "CREATE TEMP VIEW twice AS SELECT 1 AS a, 2 AS A", err: sqlerr.ColumnAlreadyExists},
		{sql: "CREATE TEMP VIEW above(n) AS SELECT a + 1 FROM base"},
		{sql: "CREATE OR REPLACE TEMP VIEW base AS SELECT n AS a FROM above", err: sqlerr.RecursiveView},
		{sql: "DESCRIBE BASE", rows: []string{"a|int|NULL", "b|struct<x:int>|NULL"}},
		{sql: "CREATE OR REPLACE TEMP VIEW base AS SELECT 5 AS a"},
		{sql: "SELECT n FROM above", rows: []string{"6"}},
		{sql: "SHOW TABLES", rows: []string{"|above|true", "|base|true"}},
		{sql: "SHOW VIEWS LIKE 'x|B*'", rows: []string{"|base|true"}},
		{sql: "DROP VIEW base"},
		{sql: "DROP VIEW IF EXISTS base"},
		{sql: "DROP VIEW base", err: sqlerr.TableOrViewNotFound},
		{sql: "SELECT n FROM above", err: sqlerr.TableOrViewNotFound},

		{sql: "SHOW FUNCTIONS LIKE 'ab*'", rows: []string{"abs"}},
		{sql: "DESCRIBE FUNCTION absent", err: sqlerr.UnresolvedRoutine},
		{sql: "EXPLAIN DROP VIEW above", rows: []string{"== Physical Plan ==\nExecute DropCommand\n"}},
	} {
		if rows, err := s.Try(step.sql); !errors.Is(err, step.err) || !slices.Equal(rows, step.rows) {
			t.Errorf("%s: got %q and %v, want %q and %v", step.sql, rows, err, step.rows, step.err)
		}
	}
}

func TestOnlyExplainAnalyzeRunsTheQuery(t *testing.T) {
	s := sessiontest.New(t)
	for _, mode := range []string{"", "EXTENDED", "FORMATTED"} {
		if text := s.Rows("EXPLAIN " + mode + " SELECT 1 / id FROM range(5)")[0]; !strings.Contains(text, "== Physical Plan ==\n") {
			t.Errorf("EXPLAIN %s gave %s", mode, text)
		}
	}
	if _, err := s.Try("EXPLAIN ANALYZE SELECT 1 / id FROM range(5)"); !errors.Is(err, sqlerr.DivideByZero) {
		t.Errorf("EXPLAIN ANALYZE gave %v", err)
	}
}

func TestCancellingAndPanickingFailOnlyTheQuery(t *testing.T) {
	s := sessiontest.New(t)
	query := s.Query("SELECT * FROM range(100000000000000)")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := query.Run(ctx, func(*vector.Batch) error { cancel(); return nil }); !errors.Is(err, sqlerr.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	if _, err := query.Run(t.Context(), func(*vector.Batch) error { panic("on purpose") }); !errors.Is(err, sqlerr.Internal) {
		t.Errorf("panicking gave %v", err)
	}
}

func BenchmarkSelectOne(b *testing.B) {
	s := sessiontest.New(b)
	for b.Loop() {
		s.Values("SELECT 1")
	}
}

// Package sessiontest runs SQL for the tests of other packages. A package that
// session imports can use it from an external test package (package x_test).
package sessiontest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/render"
)

// Session is a session in UTC whose queries must leave no memory behind.
type Session struct {
	*session.Session
	tb testing.TB
}

// New returns a session on four threads that has run the setup statements.
func New(tb testing.TB, setup ...string) *Session {
	tb.Helper()
	return On(tb, session.NewEngine(memorytest.Arbiter(tb), 4), setup...)
}

// On is New for an engine of the test's own.
func On(tb testing.TB, engine *session.Engine, setup ...string) *Session {
	tb.Helper()
	s := &Session{engine.NewSession(), tb}
	s.check(conf.TimeZoneKey, s.Conf.Configure(conf.TimeZoneKey, "UTC"))
	home := tb.TempDir()
	s.check(conf.CatalogKey, s.Conf.Configure(conf.CatalogKey, filepath.Join(home, "catalog")))
	s.check(conf.WarehouseKey, s.Conf.Configure(conf.WarehouseKey, filepath.Join(home, "warehouse")))
	for _, sql := range setup {
		s.Rows(sql)
	}
	return s
}

// Query returns the query of a statement, and fails the test on an error.
func (s *Session) Query(sql string) *session.Query {
	s.tb.Helper()
	query, err := s.SQL(s.tb.Context(), sql, session.Parameters{})
	s.check(sql, err)
	return query
}

// Values returns a statement's rows, and fails the test on an error.
func (s *Session) Values(sql string) [][]vector.Value {
	s.tb.Helper()
	rows, err := s.Query(sql).Collect(s.tb.Context())
	s.check(sql, err)
	return rows
}

// Rows is Try that fails the test on an error.
func (s *Session) Rows(sql string) []string {
	s.tb.Helper()
	rows, err := s.Try(sql)
	s.check(sql, err)
	return rows
}

// Try returns each row of a statement as its values, spelled as DataFrame.show
// does and joined by "|".
func (s *Session) Try(sql string) ([]string, error) {
	query, err := s.SQL(s.tb.Context(), sql, session.Parameters{})
	if err != nil {
		return nil, err
	}
	var rows []string
	formatter := render.NewFormatter(query.Settings().TimeZone)
	_, err = query.Run(s.tb.Context(), func(batch *vector.Batch) error {
		for row := range batch.Len {
			rows = append(rows, strings.Join(formatter.Row(batch, row), "|"))
		}
		return nil
	})
	return rows, err
}

func (s *Session) check(what string, err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatalf("%s: %v", what, err)
	}
}

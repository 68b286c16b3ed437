package session

import (
	"context"

	"github.com/carbidesql/carbide/internal/sql/ast"
)

// TableNames returns the temporary views, and the tables and views of the current database.
func (s *Session) TableNames() []string { return s.environment(Parameters{}).TableNames() }

// ColumnNames returns those of a table or view, or none if it cannot be opened.
func (s *Session) ColumnNames(ctx context.Context, table string) []string {
	query, err := s.Analyze(ctx, &ast.Table{Name: []string{table}}, Parameters{})
	if err != nil {
		return nil
	}
	return fieldNames(query.Schema())
}

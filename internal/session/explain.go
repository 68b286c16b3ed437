package session

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Explain describes how the query runs.
func (q *Query) Explain(context.Context, ast.ExplainMode) (string, error) {
	return "", sqlerr.Unsupported.New("EXPLAIN is not supported.")
}

func discard(*vector.Batch) error { return nil }

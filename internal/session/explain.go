package session

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Explain describes how the query runs. Only ast.ExplainAnalyze runs it.
func (q *Query) Explain(ctx context.Context, mode ast.ExplainMode) (_ string, err error) {
	defer sqlerr.Recover(&err)
	optimized, plan, err := q.plan(ctx)
	if err != nil {
		return "", err
	}
	printer := explain.Printer{Zone: q.Settings().TimeZone}
	switch mode {
	case ast.ExplainSimple:
		return section("Physical Plan", printer.Simple(plan)), nil
	case ast.ExplainFormatted:
		return section("Physical Plan", printer.Formatted(plan)), nil
	case ast.ExplainExtended:
		var columns []string
		for _, field := range q.Schema() {
			columns = append(columns, field.Name+": "+field.Type.String())
		}
		return strings.Join([]string{
			section("Analyzed Logical Plan", strings.Join(columns, ", ")+"\n"+printer.Logical(q.analyzed)),
			section("Optimized Logical Plan", printer.Logical(optimized)),
			section("Physical Plan", printer.Simple(plan)),
		}, "\n"), nil
	case ast.ExplainAnalyze:
		profile, err := q.run(ctx, plan, discard)
		if err != nil {
			return "", err
		}
		return section("Physical Plan", printer.Analyzed(plan, profile)), nil
	case ast.ExplainCost:
		return "", sqlerr.Unsupported.New("EXPLAIN COST is not supported. EXPLAIN ANALYZE shows measured sizes.")
	default:
		return "", sqlerr.Unsupported.New("EXPLAIN CODEGEN is not supported.")
	}
}

func section(title, body string) string {
	return "== " + title + " ==\n" + strings.TrimRight(body, "\n") + "\n"
}

func discard(*vector.Batch) error { return nil }

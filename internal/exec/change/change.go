// Package change carries out writes, MERGE, UPDATE, DELETE and compaction on
// any table format that has transactions.
//
// One query finds all that changes. Its rows are dealt out to the transaction:
// new rows, the addresses of those that go, and the change feed. The format
// then asks for the copies it needs, such as what is left of files that lost rows.
package change

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Runner runs the queries of transactions.
type Runner struct {
	Settings *conf.Settings
	Threads  int
	// Run optimizes and runs a plan. It is safe for concurrent use.
	Run func(ctx context.Context, plan logical.Plan, emit func(*vector.Batch) error) error
	// AsOne calls a function whose many runs are to count as one.
	AsOne func(ctx context.Context, runs func(context.Context) error) error
}

// Apply gives changes to their transaction, and adds their counts to the summary.
// Together they make one entry of the change feed, which is written only if it cannot be told from the files.
func (r Runner) Apply(ctx context.Context, summary *source.Summary, changes ...*logical.Change) error {
	started := time.Now()
	defer func() { summary.Searching += time.Since(started) }()
	feeds := false
	for _, c := range changes {
		if c.Partitions != nil {
			rows, err := c.Transaction.DeletePartitions(ctx, *c.Partitions)
			if summary.MatchedDeleted += rows; err != nil {
				return err
			}
			continue
		}
		logical.ContainsAnywhere(c.Query, func(node logical.Plan) bool {
			if scan, ok := node.(*logical.Scan); ok {
				c.Transaction.Depend(scan.Table)
			}
			return false
		})
		feeds = feeds || c.Old != nil
		sink := newRouter(c, feeds)
		if err := r.Run(ctx, writing(inOrder(c), sink), nothing); err != nil {
			return err
		}
		sink.report(summary)
	}
	return nil
}

// Plan returns the query of a change as Apply would run it.
func Plan(c *logical.Change) logical.Plan { return writing(inOrder(c), newRouter(c, false)) }

// inOrder returns a change's query with the new rows in the order that the table wants.
func inOrder(c *logical.Change) logical.Plan {
	if ordered, ok := c.Transaction.(source.Ordered); ok && c.Values != nil {
		return sorted(c.Query, c.Values, ordered.SortBy())
	}
	return c.Query
}

func sorted(rows logical.Plan, columns []*expr.Column, by []source.SortColumn) logical.Plan {
	if len(by) == 0 {
		return rows
	}
	sort := &logical.Sort{Input: rows}
	for _, key := range by {
		sort.Keys = append(sort.Keys, expr.SortKey{Expr: columns[key.Field], Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return sort
}

func writing(rows logical.Plan, sink source.Sink) logical.Plan {
	write := &logical.Write{Input: rows, Sink: sink}
	for _, column := range rows.Output() {
		write.Names = append(write.Names, column.Name)
	}
	return write
}

func nothing(*vector.Batch) error { return nil }

// Commit makes the copies that a transaction asks for, and commits it.
func (r Runner) Commit(ctx context.Context, transaction source.Transaction, summary source.Summary) (source.Receipt, error) {
	defer transaction.Abort()
	for {
		rewrites, err := transaction.Rewrites(ctx, summary.Operation)
		if err == nil && len(rewrites) > 1 {
			err = r.AsOne(ctx, func(ctx context.Context) error { return r.rewriteAll(ctx, rewrites) })
		} else if err == nil {
			err = r.rewriteAll(ctx, rewrites)
		}
		if err != nil {
			return source.Receipt{}, err
		}
		if len(rewrites) == 0 {
			break
		}
	}
	receipt, err := transaction.Commit(ctx, summary)
	if receipt.Upkeep != nil {
		// The statement has succeeded, and a later one will find the same small files.
		_, _ = r.Commit(ctx, receipt.Upkeep, source.Summary{
			Operation: source.Optimize, Parameters: map[string]string{"predicate": "[]", "zOrderBy": "[]", "clusterBy": "[]", "auto": "true"},
		})
	}
	return receipt, err
}

// rewriteAll runs plain copies side by side, since each may be a single file. A sort takes all cores and memory itself.
func (r Runner) rewriteAll(ctx context.Context, rewrites []source.Rewrite) error {
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(r.Threads); len(rewrites) > 0 && (rewrites[0].ClusterBy != nil || rewrites[0].SortBy != nil) {
		group.SetLimit(1)
	}
	for _, rewrite := range rewrites {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			var rows logical.Plan = scanOf(rewrite.From)
			if rewrite.ClusterBy != nil {
				if rows, err = r.clustered(ctx, rows, rewrite); err != nil {
					return err
				}
			}
			return r.Run(ctx, writing(sorted(rows, rows.Output(), rewrite.SortBy), rewrite.To), nothing)
		})
	}
	return group.Wait()
}

func scanOf(table source.Table) *logical.Scan {
	scan := &logical.Scan{Table: table}
	for i, field := range table.Schema() {
		scan.Selection.Columns = append(scan.Selection.Columns, expr.NewColumn(field.Name, field.Type, field.Nullable))
		scan.Selection.Fields = append(scan.Selection.Fields, i)
	}
	scan.Selection.Output = scan.Selection.Columns
	return scan
}

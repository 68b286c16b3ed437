package session

import (
	"context"
	"encoding/json/v2"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/change"
	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// query returns that of a plan which is resolved already.
func (c *command) query(plan logical.Plan) *Query { return c.analyze(&ast.OneRow{}).over(plan) }

func (c *command) runner() change.Runner {
	base := c.query(nil)
	return change.Runner{
		Settings: c.settings, Threads: c.session.engine.resources.Threads, AsOne: base.asOne,
		Run: func(ctx context.Context, plan logical.Plan, emit func(*vector.Batch) error) error {
			_, err := base.over(plan).Run(ctx, emit)
			return err
		},
	}
}

// commit applies changes to a transaction, and commits it.
func (c *command) commit(transaction source.Transaction, summary *source.Summary, changes ...*logical.Change) source.Receipt {
	defer transaction.Abort()
	runner := c.runner()
	check(runner.Apply(c.ctx, summary, changes...))
	return must(runner.Commit(c.ctx, transaction, *summary))
}

func (c *command) analyzeChange(statement *ast.ChangeRows) *logical.Change {
	return must(analyzer.Change(c.ctx, statement.Rows, c.environment(c.parameters)))
}

// changeRows runs MERGE, UPDATE or DELETE.
func (c *command) changeRows(statement *ast.ChangeRows) ast.Relation {
	resolved, summary := c.analyzeChange(statement), summaryOf(statement.Rows)
	c.commit(resolved.Transaction, summary, resolved)
	updated, deleted := summary.MatchedUpdated+summary.UnmatchedUpdated, summary.MatchedDeleted+summary.UnmatchedDeleted
	result := &ast.Local{Rows: [][]vector.Value{{updated + deleted + summary.Inserted, updated, deleted, summary.Inserted}}}
	for _, kind := range []string{"affected", "updated", "deleted", "inserted"} {
		result.Schema = append(result.Schema, types.Field{Name: "num_" + kind + "_rows", Type: types.Long, Nullable: true})
	}
	if summary.Operation != source.Merge {
		result.Schema, result.Rows[0] = result.Schema[:1], result.Rows[0][:1]
	}
	return result
}

// explainChange returns the query that finds what a statement changes.
func (c *command) explainChange(statement *ast.ChangeRows, mode ast.ExplainMode) *Query {
	resolved := c.analyzeChange(statement)
	if mode == ast.ExplainAnalyze { // which runs it, and must change nothing
		return c.query(resolved.Query)
	}
	return c.query(change.Plan(resolved))
}

func predicates(condition *ast.Written) string {
	if condition == nil {
		return "[]"
	}
	return delta.JSONList([]string{condition.SQL})
}

// summaryOf describes a statement for its table's history.
func summaryOf(rows ast.Relation) *source.Summary {
	switch r := rows.(type) {
	case *ast.With:
		return summaryOf(r.Body)
	case *ast.DataFrame:
		return summaryOf(r.Input)
	}
	statement := rows.(*ast.RowChange)
	summary := &source.Summary{Operation: source.Merge, Parameters: map[string]string{"predicate": predicates(statement.Condition)}}
	if statement.Source == nil {
		summary.Operation = strings.ToUpper(string(statement.Matched[0].Action))
		return summary
	}
	type described struct {
		Predicate string     `json:"predicate,omitzero"`
		Action    ast.Action `json:"actionType"`
	}
	for name, clauses := range map[string][]ast.Clause{
		"matchedPredicates": statement.Matched, "notMatchedPredicates": statement.NotMatched, "notMatchedBySourcePredicates": statement.NotMatchedBySource,
	} {
		list := make([]described, len(clauses))
		for i, clause := range clauses {
			if list[i].Action = clause.Action; clause.Condition != nil {
				list[i].Predicate = strings.ToValidUTF8(clause.Condition.SQL, "?")
			}
		}
		summary.Parameters[name] = string(must(json.Marshal(list)))
	}
	return summary
}

func (c *command) optimize(statement *ast.Optimize) ast.Relation {
	started, env := time.Now(), c.environment(c.parameters)
	table, _, err := analyzer.Versioned(c.ctx, statement.Table, source.Optimize, env)
	check(err)
	transaction := must(table.Begin(c.ctx, c.settings))
	check(transaction.Compact(c.ctx, must(analyzer.Partitions(c.ctx, statement.Where, transaction, env)), statement.ZOrder))
	var names []string
	for _, name := range statement.ZOrder {
		names = append(names, strings.Join(name, "."))
	}
	receipt := c.commit(transaction, &source.Summary{Operation: source.Optimize, Parameters: map[string]string{
		"predicate": predicates(statement.Where), "zOrderBy": delta.JSONList(names), "clusterBy": "[]", "auto": "false",
	}})
	metrics := &record{}
	metrics.count("numFilesAdded", len(receipt.Added)).count("numFilesRemoved", len(receipt.Removed)).
		nest("filesAdded", describeSizes(receipt.Added)).nest("filesRemoved", describeSizes(receipt.Removed)).
		count("partitionsOptimized", receipt.Partitions).count("numBins", receipt.Batches).count("numBatches", min(receipt.Batches, 1)).
		count("totalConsideredFiles", receipt.Considered).count("totalFilesSkipped", receipt.Considered-len(receipt.Removed)).
		add("startTimeMs", types.Long, started.UnixMilli()).add("endTimeMs", types.Long, time.Now().UnixMilli())
	result := new(record).add("path", types.String, uri(table.Locations()[0])).nest("metrics", metrics)
	return &ast.Local{Schema: result.fields, Rows: [][]vector.Value{result.values}}
}

// record is a row or a struct with its type.
type record struct {
	fields []types.Field
	values []vector.Value
}

func (r *record) add(name string, t types.Type, value vector.Value) *record {
	r.fields, r.values = append(r.fields, types.Field{Name: name, Type: t, Nullable: true}), append(r.values, value)
	return r
}

func (r *record) count(name string, n int) *record { return r.add(name, types.Long, int64(n)) }

func (r *record) nest(name string, inner *record) *record {
	return r.add(name, types.Struct(inner.fields...), inner.values)
}

func describeSizes(sizes []int64) *record {
	var least, greatest vector.Value
	var total int64
	for _, size := range sizes {
		total += size
	}
	if len(sizes) > 0 {
		least, greatest = slices.Min(sizes), slices.Max(sizes)
	}
	return new(record).add("min", types.Long, least).add("max", types.Long, greatest).
		add("avg", types.Double, float64(total)/float64(max(len(sizes), 1))).count("totalFiles", len(sizes)).add("totalSize", types.Long, total)
}

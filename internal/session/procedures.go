package session

import (
	"regexp"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/decorrelate"
	"github.com/carbidesql/carbide/internal/sql/optimizer"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// procedure is one of Iceberg's, whose first parameter is the table.
type procedure struct {
	parameters []types.Field
	run        func(c *command, table *object, given arguments) *record
}

// arguments are those that were given, by their parameters' names.
type arguments map[string]vector.Value

func (a arguments) get[T any](name string) T {
	value, _ := a[name].(T)
	return value
}

func parametersOf(schema string) []types.Field {
	return must(parser.ParseSchema("`table` STRING, " + schema))
}

func procedureNamed(name string) procedure {
	switch strings.ToLower(name) {
	case "rewrite_data_files":
		return procedure{parametersOf("strategy STRING, sort_order STRING, options MAP<STRING, STRING>, `where` STRING"), (*command).rewriteDataFiles}
	case "expire_snapshots":
		return procedure{parametersOf("older_than TIMESTAMP, retain_last INT, max_concurrent_deletes INT, stream_results BOOLEAN"), (*command).expireSnapshots}
	case "rollback_to_snapshot":
		return procedure{parametersOf("snapshot_id BIGINT"), (*command).rollBack}
	}
	fail(sqlerr.Unsupported, "The procedure %#q is not supported. There are rewrite_data_files, expire_snapshots and rollback_to_snapshot.", name)
	return procedure{}
}

func (c *command) call(statement *ast.CallProcedure) ast.Relation {
	name := statement.Name
	if len(name) < 2 || len(name) > 3 || !strings.EqualFold(name[len(name)-2], "system") {
		fail(sqlerr.Unsupported, "There is no procedure %s. Iceberg's have names such as catalog.system.expire_snapshots.", quote(name...))
	}
	called, given := procedureNamed(name[len(name)-1]), arguments{}
	for i, value := range statement.Args {
		if named, ok := value.(*ast.NamedArgument); ok {
			if i, value = c.column(called.parameters, named.Name), named.Value; i < 0 {
				fail(sqlerr.Unsupported, "%s has no parameter %#q that is supported.", quote(name...), named.Name)
			}
		} else if i >= len(called.parameters) {
			fail(sqlerr.Unsupported, "%s takes at most %d arguments.", quote(name...), len(called.parameters))
		}
		literal := must(analyzer.Constant(c.ctx, &ast.Cast{Value: value, Type: called.parameters[i].Type}, c.environment(c.parameters)))
		if literal == nil {
			fail(sqlerr.IcebergValidation, "The argument %#q must be a constant.", called.parameters[i].Name)
		}
		given[called.parameters[i].Name] = literal.Value
	}
	if given["table"] == nil {
		fail(sqlerr.IcebergValidation, "%s needs a table.", quote(name...))
	}
	target := must(parser.ParseName(given.get[string]("table")))
	if len(name) == 3 && target[0] != name[0] && (len(target) != 2 || providerOf(target[0]) == nil) {
		target = append(name[:1:1], target...)
	}
	table := c.resolveTable(target, "CALL")
	if !strings.EqualFold(table.Format, iceberg.Format) {
		fail(sqlerr.IcebergValidation, "%s needs an Iceberg table, and %s is a %s table.", quote(name...), table, table.Format)
	}
	result := called.run(c, table, given)
	return &ast.Local{Schema: result.fields, Rows: [][]vector.Value{result.values}}
}

var zOrder = regexp.MustCompile(`(?i)^\s*zorder\s*\((.*)\)\s*$`)

func (c *command) rewriteDataFiles(table *object, given arguments) *record {
	options := map[string]string{}
	for _, option := range given.get[[]vector.Entry]("options") {
		options[option.Key.(string)], _ = option.Value.(string)
	}
	transaction := c.beginChange(table, options)
	var clusterBy [][]string
	if order := given.get[string]("sort_order"); order != "" {
		match := zOrder.FindStringSubmatch(order)
		if match == nil {
			fail(sqlerr.Unsupported, "The only sort_order supported is zorder(columns). Set any other with ALTER TABLE ... WRITE ORDERED BY.")
		}
		for column := range strings.SplitSeq(match[1], ",") {
			clusterBy = append(clusterBy, must(parser.ParseName(column)))
		}
	}
	var where *ast.Written
	if sql := given.get[string]("where"); sql != "" {
		where = &ast.Written{SQL: sql, Expr: must(c.parser().ParseExpression(sql))}
	}
	all := strings.EqualFold(options["rewrite-all"], "true") || strings.EqualFold(given.get[string]("strategy"), "sort")
	check(transaction.Rearrange(c.ctx, c.scanned(transaction, where), clusterBy, all))
	receipt := c.commit(transaction, &source.Summary{Operation: source.Optimize})
	var bytes int64
	for _, size := range receipt.Removed {
		bytes += size
	}
	return new(record).add("rewritten_data_files_count", types.Int, int32(len(receipt.Removed))).add("added_data_files_count", types.Int, int32(len(receipt.Added))).
		add("rewritten_bytes_count", types.Long, bytes).add("failed_data_files_count", types.Int, int32(0))
}

// scanned returns what a scan of a transaction's target would be given for a condition, which may be nil.
func (c *command) scanned(transaction source.Transaction, condition *ast.Written) source.Selection {
	change := must(analyzer.Deletion(c.ctx, condition, transaction, c.environment(c.parameters)))
	if change.Partitions != nil {
		return *change.Partitions
	}
	selection := source.Selection{PartitionFilters: []expr.Expr{expr.False}}
	logical.Contains(must(optimizer.Optimize(c.ctx, must(decorrelate.Rewrite(change.Query, c.settings)), c.settings)), func(node logical.Plan) bool {
		scan, ok := node.(*logical.Scan)
		if ok = ok && expr.IndexOf(scan.Selection.Output, change.Address.ID) >= 0; ok {
			selection = scan.Selection
		}
		return ok
	})
	return selection
}

func (c *command) expireSnapshots(table *object, given arguments) *record {
	if keep, ok := given["retain_last"].(int32); ok && keep < 1 {
		fail(sqlerr.IcebergValidation, "retain_last must be at least 1.")
	}
	rule := iceberg.Expiry{Keep: int(given.get[int32]("retain_last"))}
	if instant, ok := given["older_than"].(int64); ok {
		rule.Before = max(instant/1000, 1)
	}
	counts := must(c.beginChange(table, nil).Expire(c.ctx, rule))
	return new(record).add("deleted_data_files_count", types.Long, counts.Files[spec.Data]).
		add("deleted_position_delete_files_count", types.Long, counts.Files[spec.PositionDeletes]).
		add("deleted_equality_delete_files_count", types.Long, counts.Files[spec.EqualityDeletes]).
		add("deleted_manifest_files_count", types.Long, counts.Manifests).add("deleted_manifest_lists_count", types.Long, counts.Lists).
		count("deleted_statistics_files_count", 0)
}

func (c *command) rollBack(table *object, given arguments) *record {
	transaction, id := c.beginChange(table, nil), given.get[int64]("snapshot_id")
	if !transaction.IsAncestor(id) {
		fail(sqlerr.IcebergValidation, "The snapshot %d is not one that the current snapshot of %s descends from.", id, table)
	}
	ref, _ := transaction.Ref(spec.MainBranch)
	result := new(record).add("previous_snapshot_id", types.Long, ref.SnapshotID).add("current_snapshot_id", types.Long, id)
	ref.SnapshotID = id
	check(transaction.SetRef(spec.MainBranch, &ref))
	c.commit(transaction, &source.Summary{})
	return result
}

package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

const (
	smallFileBytes       = 1 << 20
	someFiles, manyFiles = 50, 500
)

// Extent returns the files and bytes of a scan's whole table, or zeros.
func Extent(scan *physical.Scan) (files int, bytes int64) {
	if table, ok := scan.Table.(source.Sized); ok {
		return table.Size()
	}
	return 0, 0
}

// PartitionColumns returns the names of those of a scan's table.
func PartitionColumns(scan *physical.Scan) (names []string) {
	for i, field := range scan.Table.Schema() {
		if scan.Table.IsPartition(i) {
			names = append(names, field.Name)
		}
	}
	return names
}

// PrunesPartitions reports whether a filter or a join limits the partitions that a scan reads.
func PrunesPartitions(scan *physical.Scan) bool {
	return len(scan.Selection.PartitionFilters) > 0 || slices.ContainsFunc(scan.RuntimeFilters, func(use physical.RuntimeFilterUse) bool {
		return scan.Table.IsPartition(fieldOf(scan, use.Column))
	})
}

func fieldOf(scan *physical.Scan, column *expr.Column) int {
	return scan.Selection.Fields[expr.IndexOf(scan.Selection.Columns, column.ID)]
}

// bytes returns the size of the files that a scan opens.
func (i *inspector) bytes(scan *physical.Scan) int64 {
	if counted := i.Metrics[scan]; counted != nil {
		return counted.Get(metrics.BytesOnDisk)
	}
	statistics, _ := scan.Table.Statistics(i.ctx, scan.Selection) // a run would report the failure
	return statistics.Bytes
}

func (i *inspector) fullScan(scan *physical.Scan) {
	keys := PartitionColumns(scan)
	if files, _ := Extent(scan); keys == nil || files < 2 || PrunesPartitions(scan) {
		return
	}
	// Statistics may have done what partitions could not.
	counted := i.Metrics[scan]
	if counted.Get(metrics.FilesSkipped)+counted.Get(metrics.RowGroupsSkipped) > counted.Get(metrics.RowGroupsRead) {
		return
	}
	ranged := slices.ContainsFunc(scan.Selection.Filters, func(filter expr.Expr) bool {
		return explain.Pushed(filter) && slices.ContainsFunc(expr.Columns(filter), func(c *expr.Column) bool { return isMoment(c) })
	})
	bytes := i.bytes(scan)
	i.add(bytes >= largeBytes && (counted != nil || !ranged), Finding{
		Kind: "full-scan", Message: "every partition is scanned", Bytes: bytes, Fix: "Filter on " + strings.Join(keys, " or ") + ".",
	})
}

func isMoment(column *expr.Column) bool {
	name := column.Type().SQL()
	return name == "DATE" || strings.HasPrefix(name, "TIMESTAMP")
}

func (i *inspector) computedFilter(scan *physical.Scan) {
	if format := scan.Table.Format(); format == "csv" || format == "json" || format == "text" {
		return // which have no statistics to skip by
	}
	for _, filter := range scan.Selection.Filters {
		columns := expr.Columns(filter)
		if explain.Pushed(filter) || len(columns) == 0 {
			continue
		}
		why, bytes := "it tests something computed from "+columns[0].Name, i.bytes(scan)
		single := !slices.ContainsFunc(columns, func(c *expr.Column) bool { return c.ID != columns[0].ID })
		if !single {
			why = "it relates several columns"
		}
		// No other spelling would help a test of two columns.
		i.add(single && bytes >= largeBytes && !slices.ContainsFunc(scan.Selection.Filters, explain.Pushed), Finding{
			Kind: "unpushed-filter", Message: i.spell(filter) + " cannot skip data by its statistics, since " + why, Bytes: bytes,
			Fix: "Compare the bare column with constants, or store the computed value as a column.",
		})
	}
}

func (i *inspector) filterAboveScan(filter *physical.Filter) {
	below := filter.Input
	why := "spark.sql.parquet.filterPushdown is off, or it follows a term that must run first"
	for {
		if _, calls := below.(*physical.Python); calls {
			why = "it needs the result of a Python function"
		} else if _, projects := below.(*physical.Project); !projects {
			break
		}
		below = below.Inputs()[0]
	}
	scan, ok := below.(*physical.Scan)
	if !ok {
		return
	}
	condition, bytes := expr.AllOf(filter.Terms), i.bytes(scan)
	if !expr.Deterministic(condition) && !logical.CallsPython(condition) {
		why = "it is not deterministic"
	}
	i.add(bytes >= largeBytes, Finding{
		Kind: "unpushed-filter", Message: i.spell(condition) + " runs after " + Name(scan) + ", since " + why, Bytes: bytes,
		Fix: "Add a condition of built-in functions that the scan can apply.",
	})
}

func (i *inspector) smallFiles(scan *physical.Scan) {
	files, all := Extent(scan)
	if files < someFiles || all/int64(files) >= smallFileBytes {
		return
	}
	bytes := i.bytes(scan)
	if read := int64(float64(files) * float64(bytes) / float64(max(all, 1))); read >= someFiles {
		i.add(read >= manyFiles, Finding{
			Kind: "small-files", Message: fmt.Sprintf("it opens about %d files of %s each", read, metrics.Bytes.Format(all/int64(files))), Bytes: bytes,
			Fix: "Compact them with OPTIMIZE or by rewriting, or partition by fewer values.",
		})
	}
}

func (i *inspector) malformedRows(scan *physical.Scan) {
	if rows := i.Metrics[scan].Get(metrics.MalformedRows); rows > 0 {
		i.add(true, Finding{
			Kind: "malformed-rows", Message: "records did not fit the schema, and were dropped or given NULLs", Rows: rows,
			Fix: strings.TrimSpace("Set the option `mode` to FAILFAST to see one. " + source.AdviceOn(i.ctx, scan.Table)),
		})
	}
}

func (i *inspector) unindexedMergeKey(scan *physical.Scan) {
	target, ok := scan.Table.(source.ChangeTarget)
	if !ok {
		return
	}
	for _, use := range scan.RuntimeFilters {
		if target.LacksStatistics(fieldOf(scan, use.Column)) {
			bytes := i.bytes(scan)
			i.add(bytes >= largeBytes, Finding{
				Kind: "merge-key-without-statistics", Message: "the table keeps no statistics of the key " + use.Column.Name + ", so no file is skipped", Bytes: bytes,
				Fix: "Add it to delta.dataSkippingStatsColumns, and run OPTIMIZE with ZORDER BY that key.",
			})
		}
	}
}

// repeatedDistinct finds a write of all the distinct rows of a whole table that grows by partitions or commits.
func (i *inspector) repeatedDistinct(write *physical.Write) {
	distinct := false
	for plan := write.Input; ; plan = plan.Inputs()[0] {
		switch p := plan.(type) {
		case *physical.Aggregate:
			summarises := func(call expr.Aggregate) bool { return call.Function.Name != "first" }
			if distinct = true; len(p.Keys) == 0 || slices.ContainsFunc(p.Calls, summarises) {
				return
			}
		case *physical.GroupLimit:
			distinct = p.Count == 1
		case *physical.Scan:
			files, bytes := Extent(p)
			if distinct && files > 1 && !PrunesPartitions(p) && len(p.Selection.Filters) == 0 {
				_, logged := p.Table.(source.Versioned)
				i.add(bytes >= largeBytes && (logged || PartitionColumns(p) != nil), Finding{
					Kind: "distinct-should-merge", Message: "all of " + Name(p) + " is deduplicated again, which takes longer as it grows", Bytes: bytes,
					Fix: "Keep the result in a Delta table, and MERGE each new batch into it with WHEN NOT MATCHED THEN INSERT *.",
				})
			}
		}
		if len(plan.Inputs()) != 1 {
			return
		}
	}
}

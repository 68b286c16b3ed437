package session

import (
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// columnFigures are what ANALYZE TABLE finds out about a column, by their names in DESCRIBE.
var columnFigures = []string{"min", "max", "num_nulls", "distinct_count", "avg_col_len", "max_col_len"}

// measure returns the size and the digest of the files of a table, or of some of its partitions.
func (c *command) measure(table *object, partitions []catalog.Partition) *catalog.Statistics {
	return catalog.Measure(must(table.List(c.ctx, partitions, c.settings)))
}

// current returns statistics if they were taken of the files that are there now, and otherwise nil.
func (c *command) current(table *object, partitions []catalog.Partition, statistics *catalog.Statistics) *catalog.Statistics {
	if statistics == nil || c.measure(table, partitions).Files != statistics.Files {
		return nil
	}
	return statistics
}

func (c *command) analyzeTables(statement *ast.AnalyzeTable) {
	if statement.Name != nil {
		c.analyzeTable(c.resolve(statement.Name), statement)
		return
	}
	for _, o := range c.objectsIn(statement.Database, nil) {
		if o.View == nil {
			c.analyzeTable(c.resolve([]string{o.Database, o.Name}), statement)
		}
	}
}

func (c *command) analyzeTable(table *object, statement *ast.AnalyzeTable) {
	byColumn := statement.AllColumns || statement.Columns != nil
	switch {
	case table.View != nil:
		c.analyzeView(table, statement.Name, byColumn)
		return
	case providerOf(table.Format) != nil:
		return // its log has the figures
	case statement.Partition != nil && !byColumn:
		c.analyzePartitions(table, statement)
		return
	}
	statistics := c.measure(table, table.Partitions)
	if earlier := table.Statistics; earlier != nil && earlier.Files == statistics.Files {
		statistics = earlier
	}
	if !statement.NoScan {
		c.count(table.Table, c.analyzedColumns(table, statement), statistics)
	}
	c.edit(table, func(t *catalog.Table) bool {
		t.Statistics = statistics
		return true
	})
}

// analyzeView accepts, as Spark does, only a view that is cached.
func (c *command) analyzeView(view *object, name []string, byColumn bool) {
	_, cached, err := c.session.IsCached(c.analyze(&ast.Table{Name: name}))
	switch check(err); {
	case view.lifetime != ast.Permanent && !byColumn:
		fail(sqlerr.ExpectedPermanentView, "%s is a temporary view, which has no statistics.", view)
	case view.lifetime != ast.Permanent && !cached:
		fail(sqlerr.AnalyzeTemporaryView, "The temporary view %s can be analyzed only while it is cached.", view)
	case !cached:
		fail(sqlerr.AnalyzeView, "%s is a view. Analyze the tables that it reads.", view)
	}
}

func (c *command) analyzedColumns(table *object, statement *ast.AnalyzeTable) (columns []types.Field) {
	if statement.AllColumns {
		columns = table.Columns
	}
	for _, name := range statement.Columns {
		i := c.column(table.Columns, name)
		if i < 0 {
			fail(sqlerr.ColumnNotFound, "%s has no column %#q.", table, name)
		}
		columns = append(columns, table.Columns[i])
	}
	for _, column := range columns {
		if kind := column.Type.Kind; kind == types.NullKind || kind > types.TimestampNTZKind {
			fail(sqlerr.AnalyzeColumnType, "The column %#q is %s, for which there are no statistics.", column.Name, column.Type.SQL())
		}
	}
	return columns
}

// count reads a table once, for its rows and the figures of some columns.
func (c *command) count(table *catalog.Table, columns []types.Field, statistics *catalog.Statistics) {
	call := func(name string, args ...ast.Expr) ast.Expr { return &ast.Call{Name: name, Args: args} }
	rows, none := call("count", &ast.Literal{Value: int32(1), Type: types.Int}), &ast.Literal{Type: types.String}
	items := []ast.Expr{rows}
	for _, column := range columns {
		value := &ast.Name{Parts: []string{column.Name}}
		least, most := call("min", value), call("max", value)
		var width ast.Expr = &ast.Literal{Value: int32(column.Type.Layout().Width()), Type: types.Int}
		usual, widest := width, width
		switch column.Type.Kind {
		case types.StringKind, types.BinaryKind:
			width, least, most = &ast.Literal{Value: int32(defaultStringWidth), Type: types.Int}, none, none
			usual, widest = call("coalesce", call("ceil", call("avg", call("length", value))), width), call("coalesce", call("max", call("length", value)), width)
		case types.TimestampKind:
			pattern := &ast.Literal{Value: "yyyy-MM-dd HH:mm:ss.SSSSSS Z", Type: types.String}
			least, most = call("date_format", least, pattern), call("date_format", most, pattern)
		}
		distinct := call("least", call("approx_count_distinct", value), call("count", value))
		for _, figure := range []ast.Expr{least, most, call("-", rows, call("count", value)), distinct, usual, widest} {
			items = append(items, &ast.Cast{Value: figure, Type: types.String})
		}
	}
	row := must(c.analyze(&ast.Aggregate{Input: c.rowsOf(table, must(catalog.OpenTable(c.ctx, table, c.settings))), Items: items}).Collect(c.ctx))[0]
	if statistics.Rows = new(row[0].(int64)); statistics.Columns == nil {
		statistics.Columns = map[string]catalog.ColumnStatistics{}
	}
	for i, column := range columns {
		figures := catalog.ColumnStatistics{}
		for j, name := range columnFigures {
			if text, ok := row[1+i*len(columnFigures)+j].(string); ok {
				figures[name] = text
			}
		}
		statistics.Columns[column.Name] = figures
	}
}

// defaultStringWidth is what Spark says of a column without a string.
const defaultStringWidth = 20

func (c *command) analyzePartitions(table *object, statement *ast.AnalyzeTable) {
	chosen := c.choose(table, statement.Partition)
	if !chosen.isPrefix() {
		fail(sqlerr.PartitionPrefix, "The partition columns with values must come first among (%s).", strings.Join(table.PartitionBy, ", "))
	}
	partitions := chosen.among(table.Partitions)
	if len(partitions) == 0 && len(chosen.leading()) > 0 {
		chosen.failMissing()
	}
	for i := range partitions {
		alone := *table.Table
		alone.Partitions = partitions[i : i+1]
		if partitions[i].Statistics = c.measure(table, alone.Partitions); !statement.NoScan {
			c.count(&alone, nil, partitions[i].Statistics)
		}
	}
	c.edit(table, func(t *catalog.Table) bool {
		for _, partition := range partitions {
			if i, ok := t.FindPartition(partition.Folder); ok {
				t.Partitions[i].Statistics = partition.Statistics
			}
		}
		return true
	})
}

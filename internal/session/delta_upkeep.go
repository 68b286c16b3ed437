package session

import (
	"math"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// executeOnLog runs a statement that only tables with a log have, or returns nil for any other.
func (c *command) executeOnLog(statement ast.Statement) ast.Relation {
	switch statement := statement.(type) {
	case *ast.ChangeRows:
		return c.changeRows(statement)
	case *ast.CallProcedure:
		return c.call(statement)
	case *ast.Optimize:
		return c.optimize(statement)
	case *ast.Vacuum:
		return c.vacuum(statement)
	case *ast.Restore:
		return c.restore(statement.To)
	case *ast.Convert:
		c.convert(statement)
		return &ast.Local{}
	case *ast.DescribeHistory:
		table, _ := c.deltaTable(statement.Table, "DESCRIBE HISTORY")
		limit := math.MaxInt
		if statement.Limit != nil {
			limit = max(*statement.Limit, 0)
		}
		return reported(table.History(c.ctx, limit))
	case *ast.DescribeDetail:
		table, name := c.deltaTable(statement.Table, "DESCRIBE DETAIL")
		return reported(table.Detail(c.ctx, name))
	}
	return nil
}

func reported(report delta.Report, err error) ast.Relation {
	check(err)
	return &ast.Local{Schema: report.Schema, Rows: report.Rows}
}

func (c *command) deltaTable(relation ast.Relation, action string) (*delta.Table, string) {
	table, name, err := analyzer.Versioned(c.ctx, relation, action, c.environment(c.parameters))
	check(err)
	if table.Format() != delta.Format {
		fail(sqlerr.NotChangeable, "%s needs a Delta table. An Iceberg table has the parts history, snapshots and files, and procedures such as expire_snapshots.", action)
	}
	return table.(*delta.Table), name
}

func (c *command) vacuum(statement *ast.Vacuum) ast.Relation {
	table, _ := c.deltaTable(statement.Table, "VACUUM")
	paths := must(table.Vacuum(c.ctx, statement.Hours, statement.DryRun))
	if !statement.DryRun {
		paths = table.Locations()
	}
	result := stringTable("path")
	result.Schema[0].Nullable = true
	for _, path := range paths {
		addRow(result, uri(path))
	}
	return result
}

func (c *command) restore(to *ast.TimeTravel) ast.Relation {
	table, _ := c.deltaTable(to.Table, "RESTORE")
	value := func(e ast.Expr, t types.Type) any {
		literal := must(analyzer.Constant(c.ctx, &ast.Cast{Value: e, Type: t, Try: true}, c.environment(c.parameters)))
		if literal == nil || literal.Value == nil {
			fail(sqlerr.InvalidTimeTravel, "RESTORE takes a version or a timestamp that is a constant.")
		}
		return literal.Value
	}
	if to.Version != nil {
		version := value(to.Version, types.String).(string)
		return reported(table.Restore(c.ctx, must(table.AtVersion(c.ctx, version)).(*delta.Table), map[string]string{"version": version}))
	}
	old := must(table.AtOrBefore(c.ctx, value(to.Timestamp, types.Timestamp).(int64)))
	return reported(table.Restore(c.ctx, old.(*delta.Table), map[string]string{"timestamp": value(to.Timestamp, types.String).(string)}))
}

func (c *command) convert(statement *ast.Convert) {
	name := statement.Name
	if len(name) == 2 && c.find(c.ctx, name) == nil && (strings.EqualFold(name[0], "parquet") || strings.EqualFold(name[0], delta.Format)) {
		check(delta.Convert(c.ctx, name[1], delta.Conversion{Partitions: statement.Partitions, NoStatistics: statement.NoStatistics}, c.settings))
		return
	}
	table := c.resolveTable(name, "CONVERT TO DELTA")
	switch {
	case strings.EqualFold(table.Format, delta.Format):
		return
	case !strings.EqualFold(table.Format, "parquet"):
		fail(sqlerr.Unsupported, "Only Parquet can be converted to Delta, and %s is a %s table.", table, table.Format)
	}
	stored := len(table.Columns) - len(table.PartitionBy)
	conversion := delta.Conversion{
		Files: must(table.List(c.ctx, table.Partitions, c.settings)), Columns: table.Columns[:stored], Partitions: table.Columns[stored:],
		Properties: table.Properties, Comment: table.Comment, NoStatistics: statement.NoStatistics,
	}
	check(delta.Convert(c.ctx, string(table.Location), conversion, c.settings))
	c.edit(table, func(t *catalog.Table) bool {
		*t = catalog.Table{Database: t.Database, Name: t.Name, Kind: t.Kind, Created: t.Created, Format: delta.Format, Location: t.Location}
		return true
	})
}

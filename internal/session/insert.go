package session

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// writing returns the query that stores this one's rows.
func (q *Query) writing(sink source.Sink) *Query {
	return q.over(&logical.Write{Input: q.analyzed, Sink: sink, Names: fieldNames(q.Schema())})
}

func (c *command) write(rows *Query, format string, to files.Destination) {
	must(rows.writing(must(catalog.NewSink(format, to))).Run(c.ctx, discard))
}

// assignment fits the rows of an INSERT to a table's columns.
func (c *command) assignment(table *object, statement *ast.Insert) *ast.Assign {
	assign := &ast.Assign{Input: statement.Query, Table: table.String(), Given: statement.Columns, ByName: statement.ByName}
	for _, column := range table.Columns {
		assigned := ast.AssignedColumn{Field: column}
		if sql, ok := column.Meta(types.DefaultKey); ok {
			assigned.Default = must(parser.Options{}.ParseExpression(sql))
		}
		assign.Columns = append(assign.Columns, assigned)
	}
	for i, value := range c.choose(table, statement.Partition).values {
		if value != nil {
			literal := &ast.Literal{Type: types.String}
			if *value != "" {
				literal.Value = *value
			}
			assign.Columns[c.column(table.Columns, table.PartitionBy[i])].Fixed = literal
		}
	}
	return assign
}

// insertTarget is resolveTable, except that it also takes a temporary view of one path.
func (c *command) insertTarget(name []string) *object {
	if view := c.find(c.ctx, name); view != nil && view.frozen == nil {
		if read, ok := view.query.(*ast.Read); ok && len(read.Paths) == 1 && read.Format != "" {
			table := atPath(read.Format, read.Paths[0])
			table.Options, table.PartitionBy = read.Options, c.inferColumns(table, read)
			return table
		}
	}
	return c.resolveTable(name, "INSERT")
}

func (c *command) insert(statement *ast.Insert) {
	table := c.insertTarget(statement.Name)
	if logged := providerOf(table.Format); logged != nil {
		logged.insert(c, table, statement)
		return
	}
	if statement.Frame || statement.ReplaceWhere != nil {
		fail(sqlerr.NotVersionTwoTable, "writeTo and REPLACE WHERE need a Delta or Iceberg table, and %s is a %s table. Use insertInto or INSERT.", table, table.Format)
	}
	chosen := c.choose(table, statement.Partition)
	if statement.Partition != nil && len(statement.Partition) < len(table.PartitionBy) {
		fail(sqlerr.InsertPartitionArity, "PARTITION must name each of (%s), with or without a value.", strings.Join(table.PartitionBy, ", "))
	}
	if !chosen.isPrefix() {
		fail(sqlerr.StaticAfterDynamic, "The partition columns with values must come first among (%s).", strings.Join(table.PartitionBy, ", "))
	}
	rows := c.analyze(c.assignment(table, statement))
	if statement.IfNotExists && len(chosen.among(table.Partitions)) > 0 {
		return
	}
	to := c.destination(table, statement.Options)
	to.Within = chosen.folder()
	replacesAll := statement.Overwrite && !must(to.Dynamic(c.settings))
	if replacesAll {
		c.rejectOwnInput(table)
	}
	if statement.Overwrite {
		to.Mode = "overwrite"
	}
	c.writeInto(table, rows, to, chosen, replacesAll)
}

func (c *command) rejectOwnInput(table *object) {
	if slices.ContainsFunc(c.used.objects, func(o *object) bool { return o.Location == table.Location }) {
		fail(sqlerr.OverwriteOwnTable, "%s cannot be overwritten by a query that reads it. Write to another table first.", table)
	}
}

// destination returns where to append to a table.
func (c *command) destination(table *object, options map[string]string) files.Destination {
	to := files.Destination{
		Path: string(table.Location), Mode: "append", PartitionBy: table.PartitionBy,
		Options: files.NewOptions(c.settings.FileOptions, table.Options, options), Elsewhere: map[string]string{},
	}
	for _, partition := range table.Partitions {
		if partition.Location != "" {
			to.Elsewhere[partition.Folder] = string(partition.Location)
		}
	}
	return to
}

// writeInto writes to a table that exists. New partitions are entered before their
// files show and old ones removed after theirs are gone, so that an interruption
// leaves at worst an empty partition.
func (c *command) writeInto(table *object, rows *Query, to files.Destination, chosen choice, replacesAll bool) {
	if table.PartitionBy == nil || table.byPath {
		c.write(rows, table.Format, to)
		return
	}
	var written []string
	to.Announce = func(folders []string) (err error) {
		if written = folders; len(written) == 0 && chosen.complete() {
			written = []string{chosen.folder()}
		}
		_, err = caught(func() bool {
			c.edit(table, func(t *catalog.Table) bool { return t.AddPartitions(newPartitions(written...)...) })
			return true
		})
		return err
	}
	if c.write(rows, table.Format, to); !replacesAll {
		return
	}
	if place := to.Elsewhere[to.Within]; place != "" {
		makeFolder(place)
	}
	c.edit(table, func(t *catalog.Table) bool {
		before := len(t.Partitions)
		t.Partitions = slices.DeleteFunc(t.Partitions, func(p catalog.Partition) bool {
			if _, kept := slices.BinarySearch(written, p.Folder); kept || !chosen.matches(p) {
				return false
			}
			return p.Location != "" || !c.folderExists(t.LocationOf(p)) // another writer may have filled it since
		})
		return len(t.Partitions) < before
	})
}

// fill writes the first rows of a table that is not in the catalog yet, or is about to be replaced there.
func (c *command) fill(table *object, query ast.Relation, replace bool) {
	rows := c.analyze(c.assignment(table, &ast.Insert{Query: query, ByName: true}))
	to := c.destination(table, map[string]string{"partitionOverwriteMode": "static"})
	if to.Mode = "overwrite"; !replace {
		// Only one of several writers that race to create the table may succeed.
		to.Mode = "errorifexists"
		_ = os.Remove(to.Path) // it is empty or absent
	}
	to.Announce = func(folders []string) error {
		table.AddPartitions(newPartitions(folders...)...)
		return nil
	}
	c.write(rows, table.Format, to)
}

func (c *command) save(statement *ast.Save) {
	if statement.Table != nil {
		c.saveAsTable(statement)
		return
	}
	format := cmp.Or(statement.Format, c.settings.DefaultFormat)
	switch {
	case strings.EqualFold(format, "noop"):
		must(c.analyze(statement.Query).Run(c.ctx, discard))
	case statement.Path == "":
		fail(sqlerr.InvalidOption, "The write has no path. Give one as an argument or as the option `path`.")
	case statement.Buckets != nil:
		fail(sqlerr.BucketsWithoutTable, "bucketBy needs saveAsTable.")
	case strings.EqualFold(format, iceberg.Format) && !strings.Contains(statement.Path, "/"): // a table's name, as Iceberg takes it
		table := c.resolveTable(must(parser.ParseName(statement.Path)), "Saving")
		if !strings.EqualFold(table.Format, format) {
			fail(sqlerr.SaveFormatMismatch, "%s is a %s table, and the write's format is %s.", table, table.Format, format)
		}
		icebergTables{}.save(c, table, statement)
	case providerOf(format) != nil:
		providerOf(format).save(c, atPath(format, statement.Path), statement)
	default:
		c.write(c.analyze(statement.Query), format, files.Destination{
			Path: statement.Path, Mode: statement.Mode, PartitionBy: statement.PartitionBy, Options: files.NewOptions(c.settings.FileOptions, statement.Options),
		})
	}
}

func (c *command) saveAsTable(statement *ast.Save) {
	table := c.newTable(statement.Table, statement.Format, statement.Path, statement.Options)
	existing := c.stored(table)
	switch {
	case existing == nil:
		c.requireVacant(table)
	case statement.Mode == "ignore":
		return
	case statement.Mode == "errorifexists" || existing.View != nil:
		failExists(existing)
	case providerOf(existing.Format) != nil && (statement.Format == "" || strings.EqualFold(existing.Format, table.Format)):
		providerOf(existing.Format).save(c, &object{Table: existing}, statement)
		return
	case statement.Mode == "append":
		c.appendByName(&object{Table: existing}, table.Format, statement)
		return
	case existing.Location != table.Location:
		c.requireVacant(table)
	}
	if logged := providerOf(table.Format); logged != nil {
		if existing != nil {
			failOperation(&object{Table: existing}, "Overwriting with another format")
		}
		logged.save(c, table, statement)
	} else {
		c.defineTable(table, &ast.CreateTable{Query: statement.Query, PartitionBy: statement.PartitionBy, ClusterBy: statement.ClusterBy, Buckets: statement.Buckets})
		if existing != nil {
			c.rejectOwnInput(&object{Table: existing})
		}
		c.fillSaved(table, statement, existing != nil)
	}
	if c.register(table, existing != nil, statement.Mode == "ignore"); existing != nil && existing.Kind == catalog.Managed && existing.Location != table.Location {
		c.removeFolder(string(existing.Location))
	}
}

// fillSaved is fill for saveAsTable, whose mode says what becomes of files that are at the table's path.
func (c *command) fillSaved(table *object, statement *ast.Save, replace bool) {
	if statement.Mode != "append" || c.isVacant(table.Location) {
		c.fill(table, statement.Query, replace || statement.Mode == "overwrite")
		return
	}
	c.write(c.analyze(c.assignment(table, &ast.Insert{Query: statement.Query, ByName: true})), table.Format, c.destination(table, nil))
	if table.PartitionBy != nil {
		table.AddPartitions(newPartitions(must(files.FindPartitions(c.ctx, c.stores(), string(table.Location), table.PartitionBy))...)...)
	}
}

func (c *command) appendByName(table *object, format string, statement *ast.Save) {
	schema := c.analyze(statement.Query).Schema()
	same := func(a, b []string) bool {
		return slices.EqualFunc(a, b, func(x, y string) bool { return c.key(x) == c.key(y) })
	}
	stated, own := (*catalog.Buckets)(statement.Buckets), table.Buckets
	switch {
	case !strings.EqualFold(format, table.Format):
		fail(sqlerr.SaveFormatMismatch, "%s is a %s table, and the write's format is %s.", table, table.Format, format)
	case len(schema) != len(table.Columns):
		fail(sqlerr.SaveColumnCount, "%s has %d columns, and the DataFrame has %d.", table, len(table.Columns), len(schema))
	case statement.PartitionBy != nil && !same(statement.PartitionBy, table.PartitionBy):
		fail(sqlerr.SavePartitioningMismatch, "%s is partitioned by (%s), and the write by (%s).", table, strings.Join(table.PartitionBy, ", "), strings.Join(statement.PartitionBy, ", "))
	case stated != nil && (own == nil || stated.Count != own.Count || !same(stated.Columns, own.Columns) || !same(stated.SortBy, own.SortBy)):
		fail(sqlerr.SaveBucketingMismatch, "The write's buckets are not those of %s.", table)
	}
	for _, column := range table.Columns {
		if c.column(schema, column.Name) < 0 {
			fail(sqlerr.SaveColumnMissing, "The DataFrame lacks the column %#q of %s.", column.Name, table)
		}
	}
	rows := c.analyze(c.assignment(table, &ast.Insert{Query: statement.Query, ByName: true}))
	c.writeInto(table, rows, c.destination(table, statement.Options), c.choose(table, nil), false)
}

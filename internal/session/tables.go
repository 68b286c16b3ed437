package session

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxBuckets is Spark's limit.
const maxBuckets = 100_000

func failExists(table *catalog.Table) {
	fail(sqlerr.TableAlreadyExists, "The table or view %s exists already. Drop it, add IF NOT EXISTS or choose another name.", &object{Table: table})
}

func failOperation(table *object, operation string) {
	fail(sqlerr.TableOperation, "%s is not supported for %s, which is a %s table. Delta tables support it.", operation, table, strings.ToLower(table.Format))
}

// newTable returns a table that is yet to be created, with its name and location.
func (c *command) newTable(name []string, format, path string, options map[string]string) *object {
	if len(name) == 2 && providerOf(name[0]) != nil && strings.Contains(name[1], "/") {
		return atPath(name[0], name[1])
	}
	if table := c.outsideTable(name); table != nil {
		if format != "" && !strings.EqualFold(format, iceberg.Format) && !strings.EqualFold(format, "parquet") {
			fail(sqlerr.Unsupported, "The catalog of %s holds Iceberg tables of Parquet files, and none of the format %s.", table, format)
		}
		return table
	}
	table := &catalog.Table{Kind: catalog.Managed, Created: time.Now(), Format: cmp.Or(format, c.settings.DefaultFormat), Options: options}
	table.Database, table.Name = c.newName(name)
	if table.Location = locationIn(c.folderOf(table.Database), cmp.Or(path, table.Name)); path != "" {
		table.Kind = catalog.External
	}
	return &object{Table: table}
}

// stored returns what the catalog has under a new table's name, or nil.
func (c *command) stored(table *object) *catalog.Table {
	if table.unregistered() {
		return nil
	}
	return must(c.store().Table(table.Database, table.Name))
}

func (c *command) createTable(statement *ast.CreateTable) {
	if statement.External && statement.Location == "" {
		fail(sqlerr.ExternalWithoutLocation, "An external table needs a LOCATION.")
	}
	if statement.Like != nil {
		statement = c.like(*statement)
	}
	table := c.newTable(statement.Name, statement.Format, statement.Location, statement.Options)
	logged := providerOf(table.Format)
	if statement.Transforms != nil && !strings.EqualFold(table.Format, iceberg.Format) {
		fail(sqlerr.PartitionTransform, "Only an Iceberg table can be partitioned by a function. Partition %s by a column.", table)
	}
	if logged == nil {
		c.defineTable(table, statement)
	}
	existing := c.stored(table)
	switch {
	case existing == nil && statement.MustExist && !table.unregistered():
		fail(sqlerr.TableOrViewNotFound, "No table is named %s. Use CREATE OR REPLACE.", table)
	case existing == nil:
		c.requireVacant(table)
	case statement.IfNotExists:
		return
	case !statement.Replace || existing.View != nil:
		failExists(existing)
	case !strings.EqualFold(existing.Format, table.Format):
		failOperation(&object{Table: existing}, "REPLACE TABLE")
	case statement.Location == "":
		table.Kind, table.Location = existing.Kind, existing.Location
	}
	switch {
	case logged != nil:
		logged.create(c, table, statement)
	case statement.Query != nil:
		if table.Kind == catalog.External && !c.isVacant(table.Location) {
			fail(sqlerr.LocationAlreadyExists, "%s has files in it, which CREATE TABLE ... AS would overwrite.", table.Location)
		}
		c.fill(table, statement.Query, false)
	case table.Kind == catalog.Managed:
		makeFolder(string(table.Location))
	}
	c.register(table, existing != nil, statement.IfNotExists)
}

func (c *command) isVacant(folder catalog.Path) bool {
	occupied, err := files.Occupied(c.ctx, c.stores(), string(folder))
	checkFiles(err)
	return !occupied
}

func (c *command) requireVacant(table *object) {
	if table.Kind == catalog.Managed && !c.isVacant(table.Location) {
		fail(sqlerr.LocationAlreadyExists, "The folder of the new table %s, %s, has files in it. Remove them, or name it as the LOCATION to use them.", table, table.Location)
	}
}

// register enters a table whose files are in place.
func (c *command) register(table *object, replace, ifNotExists bool) {
	if table.unregistered() {
		return
	}
	entry := table.Table
	if providerOf(table.Format) != nil {
		entry = &catalog.Table{
			Database: entry.Database, Name: entry.Name, Kind: entry.Kind, Created: entry.Created, Format: entry.Format, Location: entry.Location,
		}
	}
	defer c.lock()()
	c.requireDatabase(table.Database)
	if existing := c.stored(table); existing == nil || replace {
		check(c.store().PutTable(entry))
	} else if !ifNotExists {
		failExists(existing)
	}
}

// like turns CREATE TABLE ... LIKE into a statement with columns.
func (c *command) like(statement ast.CreateTable) *ast.CreateTable {
	model := c.resolve(statement.Like)
	for _, column := range model.Columns {
		statement.Columns = append(statement.Columns, ast.ColumnDefinition{Field: column})
	}
	statement.Like, statement.Format = nil, cmp.Or(statement.Format, model.Format)
	statement.Options, statement.PartitionBy, statement.Buckets = model.Options, model.PartitionBy, (*ast.Buckets)(model.Buckets)
	return &statement
}

// defineTable checks a statement, and gives a table without a log its columns and layout.
func (c *command) defineTable(table *object, statement *ast.CreateTable) {
	switch {
	case statement.Replace:
		failOperation(table, "REPLACE TABLE")
	case statement.Constraints != nil:
		failOperation(table, "A constraint")
	}
	table.Comment, table.Properties = statement.Comment, statement.Properties
	partitionBy := statement.PartitionBy
	switch {
	case statement.Query != nil:
		table.Columns = c.analyze(statement.Query).Schema()
		for i, column := range table.Columns {
			table.Columns[i] = asDeclared(column).WithoutMeta(types.DefaultKey)
		}
	case statement.Columns == nil:
		partitionBy = c.inferColumns(table, &ast.Read{Format: table.Format, Paths: []string{string(table.Location)}, Options: table.Options})
	}
	for _, column := range statement.Columns {
		table.Columns = append(table.Columns, c.defineColumn(table, column))
	}
	table.Columns = files.AsNullable(table.Columns)
	c.rejectDuplicates(fieldNames(table.Columns), "The table "+table.String())
	table.PartitionBy, table.ClusterBy = c.ownColumns(table, partitionBy), c.ownColumns(table, statement.ClusterBy)
	c.movePartitionsLast(table)
	if buckets := statement.Buckets; buckets != nil {
		table.Buckets = &catalog.Buckets{Count: buckets.Count, Columns: c.ownColumns(table, buckets.Columns), SortBy: c.ownColumns(table, buckets.SortBy)}
		checkBuckets(table)
	}
	check(catalog.CheckFormat(table.Format, table.Options, table.Columns[:len(table.Columns)-len(table.PartitionBy)]))
}

// inferColumns gives a table the columns of some files, and returns those that are from folder names.
func (c *command) inferColumns(table *object, read *ast.Read) (partitionBy []string) {
	if table.Kind == catalog.Managed {
		fail(sqlerr.UnableToInferSchema, "The table %s needs columns, a query, or a LOCATION with files.", table)
	}
	opened := must(c.session.engine.catalog.Open(c.ctx, read.Format, read.Paths, read.Schema, read.Options, c.settings))
	table.Columns = opened.Schema()
	for i, column := range table.Columns {
		if opened.IsPartition(i) {
			partitionBy = append(partitionBy, column.Name)
		}
	}
	return partitionBy
}

// asDeclared gives a column of a query the CHAR or VARCHAR type that it had in its table.
func asDeclared(column types.Field) types.Field {
	if text, ok := column.Meta(types.DeclaredTypeKey); ok {
		if declared, err := parser.ParseDeclaredType(text); err == nil && declared.Equal(column.Type) {
			column.Type = declared
		}
		return column.WithoutMeta(types.DeclaredTypeKey)
	}
	return column
}

func (c *command) defineColumn(table *object, definition ast.ColumnDefinition) types.Field {
	if definition.Generated != nil || definition.Identity != nil {
		failOperation(table, "A generated column")
	}
	column := asDeclared(definition.Field)
	switch {
	case c.settings.CharAsString:
		column.Type = column.Type.WithoutLengths()
	case c.settings.CharAsVarchar:
		column.Type = withoutPadding(column.Type)
	}
	if definition.Default == nil {
		return column
	}
	if strings.EqualFold(table.Format, "text") {
		fail(sqlerr.DefaultUnsupported, "The columns of a text table cannot have defaults.")
	}
	return c.withDefault(column, definition.Default)
}

func withoutPadding(t types.Type) types.Type {
	t.Padded, t.Fields = false, slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = withoutPadding(t.Fields[i].Type)
	}
	return t
}

// withDefault returns a column with a default, which must be a constant that the column can hold.
func (c *command) withDefault(column types.Field, value *ast.Written) types.Field {
	if _, ok := value.Expr.(*ast.Subquery); ok {
		fail(sqlerr.DefaultSubquery, "The default of %#q cannot be a subquery.", column.Name)
	}
	env := c.within(c.context(), ast.Permanent).environment(Parameters{})
	literal, err := analyzer.Constant(c.ctx, must(parser.Options{}.ParseExpression(value.SQL)), env)
	if cause, ok := errors.AsType[*sqlerr.Error](err); ok && cause.Class.Kind == sqlerr.Analysis {
		fail(sqlerr.DefaultUnresolved, "The default of %#q cannot be resolved: %s", column.Name, cause.Message)
	}
	switch check(err); {
	case literal == nil:
		fail(sqlerr.DefaultNotConstant, "The default of %#q, %s, is not a constant.", column.Name, value.SQL)
	case !function.CanAssign(literal.Type, column.Type):
		fail(sqlerr.DefaultType, "The default of %#q is %s, which a column of %s cannot hold.", column.Name, literal.Type.SQL(), column.Type.SQL())
	}
	row := &ast.Project{Input: &ast.OneRow{}, Items: []ast.Expr{literal}}
	if _, err = c.analyze(&ast.Assign{Input: row, Columns: []ast.AssignedColumn{{Field: column}}}).Collect(c.ctx); errors.Is(err, sqlerr.InsertOverflow) {
		fail(sqlerr.DefaultType, "The default of %#q, %s, is too large for %s.", column.Name, value.SQL, column.Type.SQL())
	}
	check(err)
	return column.WithMeta(types.DefaultKey, value.SQL)
}

// ownColumns spells some of a table's columns as the table does.
func (c *command) ownColumns(table *object, names []string) (spelled []string) {
	for _, name := range names {
		i := c.column(table.Columns, name)
		if i < 0 {
			fail(sqlerr.ColumnNotInTable, "The table %s has no column %#q. Its columns are %s.", table, name, strings.Join(fieldNames(table.Columns), ", "))
		}
		spelled = append(spelled, table.Columns[i].Name)
	}
	c.rejectDuplicates(spelled, "The layout of "+table.String())
	return spelled
}

func (c *command) movePartitionsLast(table *object) {
	if len(table.PartitionBy) > 0 && len(table.PartitionBy) == len(table.Columns) {
		fail(sqlerr.AllPartitionColumns, "All columns are partition columns, which leaves none for the files.")
	}
	for _, name := range table.PartitionBy {
		i := c.column(table.Columns, name)
		column := table.Columns[i]
		if column.Type.Nested() || column.Type.Kind == types.CalendarKind {
			fail(sqlerr.InvalidPartitionType, "The column %#q is %s, which cannot name a folder.", name, column.Type.SQL())
		}
		table.Columns = append(slices.Delete(table.Columns, i, i+1), column)
	}
}

func checkBuckets(table *object) {
	if table.Buckets.Count < 1 || table.Buckets.Count > maxBuckets {
		fail(sqlerr.InvalidBucketCount, "A table has from 1 to %d buckets, not %d.", maxBuckets, table.Buckets.Count)
	}
	for _, name := range slices.Concat(table.Buckets.Columns, table.Buckets.SortBy) {
		if slices.Contains(table.PartitionBy, name) {
			fail(sqlerr.BucketIsPartition, "%#q is a partition column, so it cannot also choose or sort buckets.", name)
		}
	}
}

func (c *command) dropTable(statement *ast.Drop) {
	o := c.find(c.ctx, statement.Name)
	if o != nil && o.lifetime == ast.Permanent && o.outside == nil {
		defer c.lock()()
		o = c.find(c.ctx, statement.Name)
	}
	switch {
	case o == nil && !statement.IfExists:
		fail(sqlerr.TableOrViewNotFound, "No table or view is named %s. Add IF EXISTS to allow that.", quote(statement.Name...))
	case o == nil:
	case o.lifetime != ast.Permanent:
		c.removeView(o.Name, o.lifetime)
	case o.View != nil && statement.Kind != ast.ViewObject:
		fail(sqlerr.WrongObjectType, "%s is a view. Use DROP VIEW.", o)
	case o.View == nil && statement.Kind != ast.TableObject:
		fail(sqlerr.WrongObjectType, "%s is a table. Use DROP TABLE.", o)
	case o.part != "":
		fail(sqlerr.WrongObjectType, "%#q is a part of the table %s, and no table to drop.", o.part, o)
	case o.outside != nil:
		checkOutside(c.homeOf(o, files.Options{}).Drop(c.ctx, statement.Purge))
	default:
		c.remove(o.Table)
	}
}

// remove drops a table or view while the catalog is locked. The files go first, so
// that an interruption leaves an empty table to drop again, and no folder in the way of a new one.
func (c *command) remove(table *catalog.Table) {
	if table.Kind == catalog.Managed {
		c.removeFiles(table, table.Partitions)
		c.removeFolder(string(table.Location))
	}
	check(c.store().DropTable(table))
}

func (c *command) removeFiles(table *catalog.Table, partitions []catalog.Partition) {
	for _, partition := range partitions {
		c.removeFolder(table.LocationOf(partition))
	}
}

func (c *command) truncate(statement *ast.Truncate) {
	table := c.resolveTable(statement.Name, "TRUNCATE TABLE")
	switch logged := providerOf(table.Format); {
	case logged != nil && statement.Partition != nil:
		fail(sqlerr.Unsupported, "Truncating a partition of a %s table is not supported. Use DELETE.", table.Format)
	case logged != nil:
		logged.truncate(c, table)
	case table.Kind == catalog.External:
		fail(sqlerr.TruncateExternal, "%s is an external table, whose files TRUNCATE does not remove.", table)
	case statement.Partition == nil:
		c.removeFolder(string(table.Location))
		c.removeFiles(table.Table, table.Partitions)
		makeFolder(string(table.Location))
	case table.PartitionBy == nil:
		fail(sqlerr.TruncateUnpartitioned, "%s has no partitions.", table)
	default:
		chosen := c.choose(table, statement.Partition)
		if partitions := chosen.among(table.Partitions); len(partitions) > 0 || !chosen.complete() {
			c.removeFiles(table.Table, partitions)
		} else {
			chosen.failMissing()
		}
	}
}

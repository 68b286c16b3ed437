package session

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (c *command) alter(statement *ast.AlterTable) {
	o := c.resolve(statement.Name)
	requireKind(o, statement)
	switch change := statement.Change.(type) {
	case *ast.RenameTable:
		c.rename(o, change.To)
		return
	case *ast.SetLocation:
		if o.outside != nil {
			fail(sqlerr.Unsupported, "SET LOCATION is not supported for %s, which is in an Iceberg catalog.", o)
		}
		c.setLocation(o, change)
		return
	case *ast.ReplaceQuery:
		c.replaceQuery(o, change)
		return
	}
	if logged := providerOf(o.Format); logged != nil {
		logged.alter(c, o, statement.Change)
		return
	}
	c.edit(o, func(t *catalog.Table) bool {
		c.apply(&object{Table: t}, statement.Change)
		return true
	})
}

// requireKind fails unless a table or view is the kind of thing that a change is for.
func requireKind(o *object, statement *ast.AlterTable) {
	_, renames := statement.Change.(*ast.RenameTable)
	_, setsProperties := statement.Change.(*ast.ChangeProperties)
	_, setsBinding := statement.Change.(*ast.SetBinding)
	switch temporary := o.lifetime != ast.Permanent; {
	case temporary && renames:
	case temporary && statement.View && setsProperties:
		fail(sqlerr.ExpectedPermanentView, "%s is a temporary view, which has no properties.", o)
	case temporary && setsBinding:
		fail(sqlerr.TemporaryViewBinding, "%s is a temporary view, which cannot have WITH SCHEMA.", o)
	case statement.View == (o.View != nil):
	case statement.View && (renames || setsProperties):
		fail(sqlerr.UseAlterTable, "%s is a table. Use ALTER TABLE.", o)
	case statement.View:
		fail(sqlerr.ExpectedView, "%s is a table, and the change is for views.", o)
	case renames || setsProperties:
		fail(sqlerr.UseAlterView, "%s is a view. Use ALTER VIEW.", o)
	default:
		fail(sqlerr.ExpectedTable, "%s is a view, and the change is for tables.", o)
	}
}

// apply changes the entry of a view, or of a table without a log, while the catalog is locked.
func (c *command) apply(table *object, change ast.TableChange) {
	switch change := change.(type) {
	case *ast.ChangeProperties:
		table.Properties = changed(table.Properties, change.Set, change.Unset)
		if comment, ok := change.Set["comment"]; ok || slices.Contains(change.Unset, "comment") {
			if table.Comment = &comment; !ok {
				table.Comment = nil
			}
			delete(table.Properties, "comment")
		}
	case *ast.SetComment:
		table.Comment = change.Comment
	case *ast.SetOptions:
		table.Options = changed(table.Options, change.Options, nil)
	case *ast.SetClustering:
		table.ClusterBy = c.ownColumns(table, change.Columns)
	case *ast.SetBinding:
		table.View.Binding = string(c.binding(change.Binding))
	case *ast.AddColumns:
		c.addColumns(table, change)
	case *ast.AlterColumns:
		if len(change.Changes) > 1 {
			failOperation(table, "Changing several columns at once")
		}
		c.alterColumn(table, change.Changes[0])
	case *ast.RenameColumn:
		failOperation(table, "RENAME COLUMN")
	case *ast.RemoveColumns:
		failOperation(table, "DROP COLUMN")
	case *ast.AddConstraint, *ast.DropConstraint:
		failOperation(table, "A constraint")
	case *ast.ChangePartitioning, *ast.SetWriteOrder, *ast.ChangeRef:
		fail(sqlerr.TableOperation, "Only an Iceberg table has partition fields, a write order, branches and tags, and %s is a %s table.", table, table.Format)
	case *ast.AddPartitions:
		c.addPartitions(table, change)
	case *ast.DropPartitions:
		c.dropPartitions(table, change)
	case *ast.RenamePartition:
		c.renamePartition(table, change)
	case *ast.RepairPartitions:
		c.repairPartitions(table, change)
	}
}

func (c *command) rename(o *object, to []string) {
	if o.lifetime != ast.Permanent {
		c.renameTemporary(o, to)
		return
	} else if o.outside != nil {
		c.renameOutside(o, to)
		return
	}
	database, name := c.split(to)
	if checkName(name); o.byPath || len(to) > 1 && database != o.Database {
		fail(sqlerr.RenameAcrossDatabases, "%s can be renamed only within its database.", o)
	}
	defer c.lock()()
	if existing := must(c.store().Table(o.Database, name)); existing != nil {
		failExists(existing)
	}
	table := c.reread(o)
	location := table.Location
	// An object store cannot move files, and Iceberg records their whole paths.
	if table.Kind == catalog.Managed && !objstore.IsRemote(string(location)) && !strings.EqualFold(table.Format, iceberg.Format) {
		location = locationIn(c.folderOf(o.Database), name)
		c.requireVacant(&object{Table: &catalog.Table{Database: o.Database, Name: name, Kind: catalog.Managed, Location: location}})
		_ = os.Remove(string(location)) // it is empty or absent
	}
	check(c.store().RenameTable(table, name, location))
}

func (c *command) renameTemporary(view *object, to []string) {
	if len(to) > 1 && (view.lifetime == ast.Temporary || c.key(to[0]) != globalDatabase) {
		fail(sqlerr.RenameTemporaryIntoDatabase, "%s is a temporary view, whose name has no database.", view)
	}
	renamed := *view
	renamed.Table = new(*view.Table)
	renamed.Name = c.key(to[len(to)-1])
	c.viewsOf(view.lifetime).change(func(s *scope) {
		if s.views[renamed.Name] != nil {
			failExists(renamed.Table)
		}
		s.views = with(with(s.views, view.Name, nil), renamed.Name, &renamed)
	})
}

func (c *command) setLocation(table *object, change *ast.SetLocation) {
	c.edit(table, func(t *catalog.Table) bool {
		if change.Partition != nil {
			t.Partitions[c.choosePartitions(table, change.Partition).place(t.Partitions)].Location = locationIn(t.Location, change.Location)
			return true
		}
		for i, partition := range t.Partitions { // as in Spark, they stay where they are
			t.Partitions[i].Location = catalog.Path(t.LocationOf(partition))
		}
		t.Location = locationIn(c.folderOf(t.Database), change.Location)
		return true
	})
}

func (c *command) replaceQuery(view *object, change *ast.ReplaceQuery) {
	replaced := &object{Table: new(*view.Table), lifetime: view.lifetime}
	c.define(replaced, &ast.CreateView{Query: change.Query, SQL: change.SQL})
	if view.lifetime != ast.Permanent {
		c.putTemporary(replaced, true)
		return
	}
	c.edit(view, func(t *catalog.Table) bool {
		replaced.View.Binding = t.View.Binding
		t.View, t.Columns = replaced.View, replaced.Columns
		return true
	})
}

func (c *command) addColumns(table *object, change *ast.AddColumns) {
	if change.Replace {
		failOperation(table, "REPLACE COLUMNS")
	}
	stored := len(table.Columns) - len(table.PartitionBy)
	for _, added := range change.Columns {
		switch {
		case len(added.Parent) > 0:
			failOperation(table, "Adding a field to a struct")
		case !added.Nullable:
			fail(sqlerr.AddNotNullColumn, "The new column %#q cannot be NOT NULL, since the rows there are lack it.", added.Name)
		}
		// Files are read by the places of their columns too, so Spark puts it last whatever FIRST or AFTER say.
		column := files.AsNullable([]types.Field{c.defineColumn(table, added.ColumnDefinition)})[0]
		table.Columns, stored = slices.Insert(table.Columns, stored, column), stored+1
		if added.Default != nil {
			c.backfill(table, column, added.Default.SQL)
		}
	}
	c.rejectDuplicates(fieldNames(table.Columns), "The table "+table.String())
	check(catalog.CheckFormat(table.Format, table.Options, table.Columns[:stored]))
}

// backfill makes a new column's default its value in the files that are there already.
func (c *command) backfill(table *object, column types.Field, value string) {
	filled := catalog.Backfill{Column: column.Name, SQL: value}
	for _, file := range must(table.List(c.ctx, table.Partitions, c.settings)).Files {
		filled.Files = append(filled.Files, filepath.Base(file.Path))
	}
	if kind := column.Type.Kind; kind == types.DateKind || kind == types.TimestampKind || kind == types.TimestampNTZKind {
		// The default may read the clock, and old rows keep the moment of this change.
		typed := &ast.Cast{Value: must(parser.Options{}.ParseExpression(value)), Type: column.Type}
		if moment, ok := c.evaluate(&ast.Cast{Value: typed, Type: types.String}).Value.(string); ok {
			if filled.SQL = types.QuoteString(moment); kind == types.TimestampKind {
				filled.SQL = fmt.Sprintf("timestamp_micros(%d)", c.evaluate(typed).Value)
			}
		}
	}
	if slices.Sort(filled.Files); filled.Files != nil {
		table.Backfills = append(table.Backfills, filled)
	}
}

func (c *command) alterColumn(table *object, change ast.ColumnChange) {
	i := c.column(table.Columns, change.Column[0])
	switch {
	case i < 0:
		fail(sqlerr.UnresolvedColumn, "%s has no column %s. Its columns are %s.", table, quote(change.Column...), strings.Join(fieldNames(table.Columns), ", "))
	case len(change.Column) > 1:
		failOperation(table, "Changing a field of a struct")
	case change.Nullable != nil:
		failOperation(table, "Changing whether a column can be NULL")
	case change.Place != ast.ColumnPlace{}:
		failOperation(table, "Moving a column")
	case slices.Contains(table.PartitionBy, table.Columns[i].Name):
		fail(sqlerr.CannotAlterPartitionColumn, "%#q is a partition column, which cannot be changed.", table.Columns[i].Name)
	}
	column := &table.Columns[i]
	if change.Type != nil && change.Type.String() != column.Type.String() {
		fail(sqlerr.CannotChangeColumn, "The column %#q is %s in the table's files, so it cannot become %s.", column.Name, column.Type.SQL(), change.Type.SQL())
	}
	if change.Comment != nil {
		*column = column.WithMeta(types.CommentKey, *change.Comment)
	}
	if change.Default != nil {
		*column = c.withDefault(*column, change.Default)
	}
	if change.DropDefault {
		*column = column.WithoutMeta(types.DefaultKey)
	}
}

func (c *command) refresh(statement *ast.Refresh) {
	// Nothing is remembered that could be stale, so there is only the name to check.
	if statement.Table != nil {
		c.resolve(statement.Table)
	}
	if statement.Function != nil {
		c.permanentFunction(statement.Function, sqlerr.UnresolvedRoutine)
	}
}

var storageLevel = regexp.MustCompile(`^(NONE|OFF_HEAP|DISK_ONLY(_[23])?|MEMORY_(ONLY|AND_DISK)(_SER)?(_2)?)$`)

func (c *command) cacheTable(statement *ast.CacheTable) {
	level := DefaultStorageLevel
	if name := strings.ToUpper(statement.StorageLevel); name != "" {
		if !storageLevel.MatchString(name) {
			fail(sqlerr.InvalidOption, "There is no storage level '%s'. Use one such as MEMORY_AND_DISK or DISK_ONLY.", statement.StorageLevel)
		}
		has := func(word string) bool { return strings.Contains(name, word) }
		level = StorageLevel{
			Disk: has("DISK") || has("HEAP"), Memory: has("MEMORY") || has("HEAP"), OffHeap: has("HEAP"),
			Deserialized: has("MEMORY") && !has("SER"), Replication: 1 + vector.Bit(has("2")) + 2*vector.Bit(has("3")),
		}
	}
	if statement.Query != nil {
		c.createView(&ast.CreateView{Name: statement.Name, Lifetime: ast.Temporary, Query: statement.Query})
	}
	query := must(c.session.Analyze(c.ctx, &ast.Table{Name: statement.Name}, Parameters{}))
	check(c.session.Cache(c.ctx, query, level, !statement.Lazy))
}

func (c *command) uncacheTable(statement *ast.UncacheTable) {
	switch {
	case statement.Name == nil:
		c.session.ClearCache()
	case !statement.IfExists || c.find(c.ctx, statement.Name) != nil:
		check(c.session.Uncache(c.analyze(&ast.Table{Name: statement.Name})))
	}
}

// forget releases the cached rows of a table or view that is about to go.
func (c *command) forget(name []string) {
	if len(c.session.cached.snapshot()) == 0 {
		return
	}
	if query, err := c.session.Analyze(c.ctx, &ast.Table{Name: name}, Parameters{}); err == nil { // a broken view has none
		check(c.session.Uncache(query))
	}
}

package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// icebergTables is the provider of Iceberg tables, in any catalog.
type icebergTables struct{}

func init() { providers[iceberg.Format] = icebergTables{} }

func (c *command) homeOf(table *object, options files.Options) iceberg.Home {
	if table.outside != nil {
		return must(table.outside.Table(table.outside.name))
	}
	if kind := c.settings.Outside[conf.CatalogPrefix+catalog.Name+".type"]; !table.byPath && kind != "" && kind != "hive" {
		fail(sqlerr.Unsupported, "%s cannot be a catalog of the type %s. Give that catalog another name.", catalog.Name, kind)
	}
	return must(iceberg.At(files.StoresOf(c.settings, options), string(table.Location)))
}

func (c *command) beginIceberg(table *object, given map[string]string) *iceberg.Transaction {
	options := files.NewOptions(given)
	branch, isBranch := strings.CutPrefix(table.part, "branch_")
	if table.part != "" && !isBranch {
		fail(sqlerr.NotChangeable, "%s cannot be changed. Only a table or a branch can.", table)
	}
	chosen, _ := options.Get("branch")
	if _, audited := c.session.Conf.Explicit("spark.wap.branch"); audited {
		fail(sqlerr.Unsupported, "The setting spark.wap.branch is not supported. Name the branch, as in table.branch_audit.")
	}
	return must(iceberg.Begin(c.ctx, c.homeOf(table, options), cmp.Or(branch, chosen, spec.MainBranch), options, c.settings))
}

// beginChange is beginIceberg for a table that was there a moment ago.
func (c *command) beginChange(table *object, options map[string]string) *iceberg.Transaction {
	transaction := c.beginIceberg(table, options)
	if !transaction.Exists() {
		fail(sqlerr.TableOrViewNotFound, "%s is not an Iceberg table.", table)
	}
	return transaction
}

func (icebergTables) describe(c *command, table *object) bool {
	loaded := table.loaded
	if loaded == nil {
		if loaded = must(iceberg.Load(c.ctx, c.homeOf(table, files.Options{}), c.settings)); loaded == nil {
			return false
		}
	}
	definition := loaded.Definition()
	table.Properties, table.PartitionBy, table.transforms = definition.Properties, nil, nil
	table.Columns = must(catalog.ReadIceberg(c.ctx, loaded, table.part, files.Options{})).Schema()
	for _, term := range definition.PartitionBy {
		if table.transforms = append(table.transforms, term.String()); term.Function == "" && len(term.Column) == 1 {
			table.PartitionBy = append(table.PartitionBy, term.Column[0])
		}
	}
	if comment, ok := table.Properties["comment"]; ok {
		table.Comment = &comment
		delete(table.Properties, "comment")
	}
	return true
}

func (c *command) icebergColumn(definition ast.ColumnDefinition) types.Field {
	if definition.Default != nil || definition.Generated != nil || definition.Identity != nil {
		fail(sqlerr.Unsupported, "The column %#q of an Iceberg table cannot be given a default, or be generated.", definition.Name)
	}
	return definition.Field
}

func (c *command) icebergDefinition(table *object, statement *ast.CreateTable) iceberg.Definition {
	if statement.Constraints != nil || statement.ClusterBy != nil {
		fail(sqlerr.Unsupported, "An Iceberg table has no constraints and no CLUSTER BY. Use ALTER TABLE ... WRITE ORDERED BY.")
	}
	definition := iceberg.Definition{Properties: changed(statement.Properties, nil, nil)}
	if table.outside != nil {
		definition.Location = statement.Location
	}
	if statement.Comment != nil {
		definition.Properties["comment"] = *statement.Comment
	}
	for _, column := range statement.Columns {
		definition.Columns = append(definition.Columns, c.icebergColumn(column))
	}
	if statement.Query != nil {
		definition.Columns = files.AsNullable(c.analyze(statement.Query).Schema())
	}
	for _, transform := range statement.Transforms {
		definition.PartitionBy = append(definition.PartitionBy, iceberg.Term(transform))
	}
	for _, column := range dottedNames(statement.PartitionBy) {
		definition.PartitionBy = append(definition.PartitionBy, iceberg.Term{Column: column})
	}
	if buckets := statement.Buckets; buckets != nil && (len(buckets.Columns) > 1 || buckets.SortBy != nil) {
		fail(sqlerr.Unsupported, "An Iceberg table's buckets are by one column, and not sorted.")
	} else if buckets != nil {
		definition.PartitionBy = append(definition.PartitionBy, iceberg.Term{Function: spec.Bucket, Number: buckets.Count, Column: buckets.Columns})
	}
	return definition
}

func (icebergTables) create(c *command, table *object, statement *ast.CreateTable) {
	transaction, ownsName := c.beginIceberg(table, statement.Options), table.unregistered()
	switch exists := transaction.Exists(); {
	case exists && statement.Replace:
	case exists && (ownsName && statement.IfNotExists || !ownsName && statement.Query == nil && statement.Columns == nil):
		return
	case exists:
		fail(sqlerr.TableAlreadyExists, "The table %s exists already. Add IF NOT EXISTS or OR REPLACE.", table)
	case ownsName && statement.MustExist:
		fail(sqlerr.TableOrViewNotFound, "There is no table %s. Use CREATE OR REPLACE.", table)
	case statement.Columns == nil && statement.Query == nil:
		fail(sqlerr.TableOrViewNotFound, "There is no Iceberg table to take the columns of %s from. Give columns or a query.", table)
	}
	check(transaction.Define(c.ctx, c.icebergDefinition(table, statement)))
	if statement.Query == nil {
		c.commit(transaction, &source.Summary{})
		return
	}
	c.commit(transaction, &source.Summary{}, c.insertion(transaction, defined(table, transaction, nil), &ast.Insert{Query: statement.Query}))
}

func (icebergTables) insert(c *command, table *object, statement *ast.Insert) {
	if statement.IfNotExists {
		fail(sqlerr.Unsupported, "INSERT ... IF NOT EXISTS is not supported for an Iceberg table.")
	}
	transaction, options := c.beginChange(table, statement.Options), files.NewOptions(statement.Options)
	if must(options.Bool("mergeSchema", must(options.Bool("merge-schema", false)))) && statement.ByName {
		check(transaction.Evolve(c.analyze(statement.Query).Schema()))
	}
	table = defined(table, transaction, table.PartitionBy)
	mode := must(options.Choice("overwrite-mode", "", "static", "dynamic"))
	chosen := must(options.Choice("partitionOverwriteMode", "", "static", "dynamic"))
	dynamic := cmp.Or(mode, chosen) == "dynamic" || cmp.Or(mode, chosen) == "" && c.settings.DynamicOverwrite
	replaced := statement.ReplaceWhere
	if replaced == nil && !dynamic {
		replaced = c.inPartitions(table, statement.Partition)
	}
	var changes []*logical.Change
	switch {
	case !statement.Overwrite:
	case replaced != nil:
		changes = append(changes, must(analyzer.Deletion(c.ctx, replaced, transaction, c.environment(c.parameters))))
	case dynamic:
		transaction.ReplacePartitions()
	default:
		transaction.DeleteAll()
	}
	c.commit(transaction, &source.Summary{Operation: source.Delete}, append(changes, c.insertion(transaction, table, statement))...)
}

func (p icebergTables) save(c *command, table *object, statement *ast.Save) {
	replaces := statement.Mode == "overwrite" && statement.Table != nil
	switch exists := p.describe(c, table); {
	case !exists || replaces:
		p.create(c, table, &ast.CreateTable{
			Query: statement.Query, Options: statement.Options, PartitionBy: statement.PartitionBy, ClusterBy: statement.ClusterBy, Buckets: statement.Buckets, Replace: replaces,
		})
	case statement.Mode == "errorifexists":
		fail(sqlerr.TableAlreadyExists, "The table %s exists already. Set the mode to \"append\" or \"overwrite\".", table)
	case statement.PartitionBy != nil && !slices.EqualFunc(statement.PartitionBy, table.transforms, strings.EqualFold):
		fail(sqlerr.SavePartitioningMismatch, "%s is partitioned by (%s), and the write by (%s).", table, strings.Join(table.transforms, ", "), strings.Join(statement.PartitionBy, ", "))
	case statement.Mode != "ignore":
		p.insert(c, table, &ast.Insert{Query: statement.Query, Options: statement.Options, ByName: true, Overwrite: statement.Mode == "overwrite"})
	}
}

func (icebergTables) truncate(c *command, table *object) {
	transaction := c.beginChange(table, nil)
	transaction.DeleteAll()
	c.commit(transaction, &source.Summary{})
}

func (icebergTables) alter(c *command, table *object, change ast.TableChange) {
	t := c.beginChange(table, nil)
	switch change := change.(type) {
	case *ast.ChangeProperties:
		check(t.SetProperties(change.Set, change.Unset))
	case *ast.SetComment:
		if check(t.SetProperties(nil, []string{"comment"})); change.Comment != nil {
			check(t.SetProperties(map[string]string{"comment": *change.Comment}, nil))
		}
	case *ast.AddColumns:
		if change.Replace {
			fail(sqlerr.Unsupported, "REPLACE COLUMNS is not supported for an Iceberg table. Add, alter, rename or drop each column.")
		}
		for _, column := range change.Columns {
			check(t.AddColumn(column.Parent, c.icebergColumn(column.ColumnDefinition), iceberg.Place(column.Place)))
		}
	case *ast.RemoveColumns:
		for _, path := range change.Columns {
			if !change.IfExists || t.HasColumn(path) {
				check(t.DropColumn(path))
			}
		}
	case *ast.RenameColumn:
		check(t.RenameColumn(change.Column, change.To))
	case *ast.AlterColumns:
		for _, given := range change.Changes {
			if given.Default != nil || given.DropDefault {
				fail(sqlerr.Unsupported, "Changing a default is not supported for an Iceberg table.")
			}
			check(t.ChangeColumn(given.Column, iceberg.ColumnChange{Type: given.Type, Comment: given.Comment, Nullable: given.Nullable, Place: iceberg.Place(given.Place)}))
		}
	case *ast.ChangePartitioning:
		check(t.ChangePartitioning((*iceberg.Term)(change.Old), (*iceberg.Term)(change.New), change.Name))
	case *ast.SetWriteOrder:
		keys := make([]iceberg.SortTerm, len(change.Keys))
		for i, key := range change.Keys {
			keys[i] = iceberg.SortTerm{Term: iceberg.Term(key.Transform), Descending: key.Descending, NullsFirst: key.NullsFirst}
		}
		check(t.SetOrder(keys))
	case *ast.ChangeRef:
		changeRef(t, change)
	default:
		fail(sqlerr.Unsupported, "%s is an Iceberg table, which has no constraints or clustering, and whose partitions follow from its rows.", table)
	}
	c.commit(t, &source.Summary{})
}

func changeRef(t *iceberg.Transaction, change *ast.ChangeRef) {
	kind := map[bool]string{false: spec.Branch, true: spec.Tag}[change.Tag]
	switch old, exists := t.Ref(change.Name); {
	case exists && old.Type != kind:
		fail(sqlerr.IcebergValidation, "'%s' is a %s.", change.Name, old.Type)
	case change.Lenient && exists == change.Create:
	case exists && change.Create && !change.Replace:
		fail(sqlerr.IcebergValidation, "The %s '%s' exists already.", kind, change.Name)
	case !exists && !change.Create:
		fail(sqlerr.IcebergValidation, "There is no %s '%s'.", kind, change.Name)
	case !change.Create && !change.Replace:
		check(t.SetRef(change.Name, nil))
	default:
		check(t.SetRef(change.Name, &spec.Ref{
			Type: kind, SnapshotID: change.Snapshot, MostAge: cmp.Or(change.MostAge, old.MostAge),
			MostSnapshotAge: cmp.Or(change.MostSnapshotAge, old.MostSnapshotAge), LeastSnapshots: cmp.Or(change.LeastSnapshots, old.LeastSnapshots),
		}))
	}
}

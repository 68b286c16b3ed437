package session

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// deltaTables is the provider of Delta tables.
type deltaTables struct{}

func init() { providers[delta.Format] = deltaTables{} }

func (deltaTables) describe(c *command, table *object) bool {
	loaded, err := delta.Load(c.ctx, string(table.Location), c.settings)
	if errors.Is(err, sqlerr.DeltaMissingTable) {
		return false
	}
	check(err)
	definition := loaded.Definition()
	table.Columns, table.PartitionBy, table.Properties = declaredColumns(definition.Columns), nil, definition.Properties
	table.PartitionBy = append(table.PartitionBy, definition.PartitionBy...)
	if table.ClusterBy = nil; definition.Comment != "" {
		table.Comment = &definition.Comment
	}
	for _, name := range definition.ClusterBy {
		table.ClusterBy = append(table.ClusterBy, strings.Join(name, "."))
	}
	return true
}

func (c *command) beginDelta(table *object, options map[string]string) *delta.Transaction {
	return must(delta.Begin(c.ctx, string(table.Location), files.NewOptions(options), c.settings))
}

// beginExisting is beginDelta for a table that was there a moment ago.
func (c *command) beginExisting(table *object, options map[string]string) *delta.Transaction {
	transaction := c.beginDelta(table, options)
	if !transaction.Exists() {
		fail(sqlerr.DeltaMissingTable, "%s is not a Delta table.", table)
	}
	return transaction
}

func (c *command) deltaColumn(definition ast.ColumnDefinition) source.Column {
	plain := definition
	plain.Generated, plain.Identity = nil, nil
	column := source.Column{Field: c.defineColumn(atPath(delta.Format, "/"), plain)}
	column.Default, _ = column.Meta(types.DefaultKey)
	if definition.Generated != nil {
		column.Generated = definition.Generated.SQL
	}
	if id := definition.Identity; id != nil {
		if id.Step == 0 || column.Type.Kind != types.LongKind {
			fail(sqlerr.DeltaUnsupportedType, "The identity column %#q must be a BIGINT, with a step other than 0.", column.Name)
		}
		column.Identity = delta.NewIdentity(id.Start, id.Step, id.ByDefault)
	}
	return column
}

func deltaCheck(constraint ast.Constraint, taken []source.Check) source.Check {
	if constraint.Check == nil {
		fail(sqlerr.Unsupported, "A Delta table has CHECK constraints only, and no keys or UNIQUE.")
	}
	result := source.Check{Name: constraint.Name, SQL: constraint.Check.SQL}
	for i := 1; constraint.Name == "" && (result.Name == "" || slices.ContainsFunc(taken, func(c source.Check) bool { return c.Name == result.Name })); i++ {
		result.Name = "check_" + strconv.Itoa(i)
	}
	return result
}

func (c *command) deltaDefinition(statement *ast.CreateTable) delta.Definition {
	if statement.Buckets != nil {
		fail(sqlerr.Unsupported, "A Delta table cannot have buckets. Use CLUSTER BY, or OPTIMIZE ... ZORDER BY.")
	}
	definition := delta.Definition{PartitionBy: statement.PartitionBy, ClusterBy: dottedNames(statement.ClusterBy), Properties: map[string]string{}}
	for key, value := range statement.Options {
		if strings.HasPrefix(strings.ToLower(key), "delta.") {
			definition.Properties[key] = value
		}
	}
	if maps.Copy(definition.Properties, statement.Properties); statement.Comment != nil {
		definition.Comment = *statement.Comment
	}
	for _, column := range statement.Columns {
		definition.Columns = append(definition.Columns, c.deltaColumn(column))
	}
	for _, constraint := range statement.Constraints {
		definition.Checks = append(definition.Checks, deltaCheck(constraint, definition.Checks))
	}
	if statement.Query != nil {
		for _, field := range files.AsNullable(c.analyze(statement.Query).Schema()) {
			definition.Columns = append(definition.Columns, source.Column{Field: field})
		}
	}
	return definition
}

func (deltaTables) create(c *command, table *object, statement *ast.CreateTable) {
	transaction := c.beginDelta(table, statement.Options)
	switch exists := transaction.Exists(); {
	case exists && statement.Replace:
	case exists && table.byPath && statement.IfNotExists:
		return
	case exists && table.byPath:
		fail(sqlerr.TableAlreadyExists, "The table %s exists already. Add IF NOT EXISTS or OR REPLACE.", table)
	case exists && statement.Query == nil:
		check(transaction.Agree(c.deltaDefinition(statement)))
		return
	case table.byPath && statement.MustExist:
		fail(sqlerr.TableOrViewNotFound, "There is no table %s. Use CREATE OR REPLACE.", table)
	case statement.Columns == nil && statement.Query == nil:
		fail(sqlerr.DeltaMissingTable, "There is no Delta table at %s to take the columns from. Give columns or a query.", table.Location)
	case exists, statement.Query == nil && must(delta.HasData(c.ctx, c.stores(), string(table.Location))):
		fail(sqlerr.DeltaNonEmptyLocation, "%s has files in it that the new table would not have. Choose another place, or use CONVERT TO DELTA.", table.Location)
	}
	definition := c.deltaDefinition(statement)
	check(transaction.Define(definition))
	summary := creation(table, statement, definition)
	if statement.Query == nil {
		must(analyzer.Breaches(c.ctx, transaction, c.environment(Parameters{})))
		c.commit(transaction, summary)
		return
	}
	c.commit(transaction, summary, c.insertion(transaction, defined(table, transaction, transaction.PartitionBy()), &ast.Insert{Query: statement.Query}))
}

func creation(table *object, statement *ast.CreateTable, definition delta.Definition) *source.Summary {
	summary := &source.Summary{Operation: "CREATE TABLE", Parameters: map[string]string{
		"isManaged": strconv.FormatBool(table.Kind == catalog.Managed), "partitionBy": delta.JSONList(definition.PartitionBy),
		"clusterBy": delta.JSONList(statement.ClusterBy), "properties": delta.JSONObject(definition.Properties),
	}}
	if statement.MustExist {
		summary.Operation = "REPLACE TABLE"
	} else if statement.Replace {
		summary.Operation = "CREATE OR REPLACE TABLE"
	}
	if statement.Query != nil {
		summary.Operation += " AS SELECT"
	}
	if definition.Comment != "" {
		summary.Parameters["description"] = definition.Comment
	}
	return summary
}

func (deltaTables) insert(c *command, table *object, statement *ast.Insert) {
	transaction := c.beginExisting(table, statement.Options)
	if statement.IfNotExists {
		fail(sqlerr.Unsupported, "INSERT ... IF NOT EXISTS is not supported for a Delta table.")
	}
	if must(transaction.Evolves()) && statement.Columns == nil && statement.Partition == nil {
		// A query that cannot stand alone, as with DEFAULT, brings no new column.
		if query, err := c.session.analyze(c.ctx, statement.Query, c.environment(c.parameters)); err == nil {
			schema, own := query.Schema(), transaction.Columns()
			if !statement.ByName {
				schema = schema[min(len(own), len(schema)):]
			}
			check(transaction.Evolve(schema))
		}
	}
	c.writeDelta(transaction, table, *statement, &source.Summary{Operation: "WRITE", Parameters: map[string]string{}})
}

func (deltaTables) save(c *command, table *object, statement *ast.Save) {
	transaction, overwrite := c.beginDelta(table, statement.Options), statement.Mode == "overwrite"
	summary := &source.Summary{Operation: "WRITE", Parameters: map[string]string{}}
	switch exists := transaction.Exists(); {
	case statement.Buckets != nil:
		fail(sqlerr.Unsupported, "A Delta table cannot have buckets. Use clusterBy, or OPTIMIZE ... ZORDER BY.")
	case exists && statement.Mode == "ignore":
		return
	case exists && statement.Mode == "errorifexists":
		fail(sqlerr.DeltaPathExists, "A Delta table already exists at %s. Set the mode to \"append\" or \"overwrite\".", table.Location)
	case !table.byPath && (overwrite || !exists):
		summary = creation(table, &ast.CreateTable{Replace: overwrite, Query: statement.Query}, delta.Definition{PartitionBy: statement.PartitionBy})
	case !overwrite && statement.Mode != "append":
		summary.Parameters["mode"] = map[string]string{"ignore": "Ignore", "errorifexists": "ErrorIfExists"}[statement.Mode]
	}
	check(transaction.Admit(c.analyze(statement.Query).Schema(), statement.PartitionBy, dottedNames(statement.ClusterBy), statement.Mode))
	summary.Parameters["partitionBy"] = delta.JSONList(statement.PartitionBy)
	c.writeDelta(transaction, table, ast.Insert{Query: statement.Query, Options: statement.Options, ByName: true, Overwrite: overwrite}, summary)
}

// writeDelta appends, or overwrites all of a table, the partitions that get rows, or the rows that meet a condition.
func (c *command) writeDelta(transaction *delta.Transaction, table *object, statement ast.Insert, summary *source.Summary) {
	if transaction.Done() {
		return
	}
	table = defined(table, transaction, transaction.PartitionBy())
	options := files.NewOptions(statement.Options)
	if sql, ok := options.Get("replaceWhere"); ok && statement.Overwrite && statement.ReplaceWhere == nil {
		statement.ReplaceWhere = &ast.Written{SQL: sql, Expr: must(parser.OptionsOf(c.settings).ParseExpression(sql))}
	}
	dynamic := must(files.Destination{Options: options, PartitionBy: table.PartitionBy}.Dynamic(c.settings))
	_, dynamicAsked := options.Get("partitionOverwriteMode")
	replaced := statement.ReplaceWhere
	if replaced == nil && !dynamic {
		replaced = c.inPartitions(table, statement.Partition)
	}
	var changes []*logical.Change
	if summary.Operation == "WRITE" && summary.Parameters["mode"] == "" {
		summary.Parameters["mode"] = map[bool]string{false: "Append", true: "Overwrite"}[statement.Overwrite]
	}
	switch {
	case !statement.Overwrite:
	case statement.ReplaceWhere != nil && dynamic && dynamicAsked:
		fail(sqlerr.DeltaIllegalOption, "replaceWhere does not go with a dynamic partition overwrite.")
	case transaction.Emptied() && transaction.Exists() && (replaced != nil || dynamic && dynamicAsked):
		fail(sqlerr.DeltaIllegalOption, "overwriteSchema replaces all rows, so it does not go with replaceWhere or a dynamic partition overwrite.")
	case transaction.Emptied():
	case replaced != nil:
		changes = append(changes, must(analyzer.Deletion(c.ctx, replaced, transaction, c.environment(c.parameters))))
		summary.Parameters["predicate"] = predicates(replaced)
	case dynamic:
		transaction.ReplacePartitions()
	default:
		transaction.DeleteAll()
	}
	if summary.Parameters["partitionBy"] == "" {
		summary.Parameters["partitionBy"] = "[]"
	}
	c.commit(transaction, summary, append(changes, c.insertion(transaction, table, &statement))...)
}

func (deltaTables) truncate(c *command, table *object) {
	transaction := c.beginExisting(table, nil)
	transaction.DeleteAll()
	c.commit(transaction, &source.Summary{Operation: "TRUNCATE"})
}

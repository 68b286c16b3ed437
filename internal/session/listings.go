package session

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/iceberg"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (c *command) show(statement *ast.Show) ast.Relation {
	names := func(column string, all ...string) ast.Relation {
		result := stringTable(column)
		for _, name := range matching(all, statement.Pattern) {
			addRow(result, name)
		}
		return result
	}
	switch statement.Kind {
	case ast.ShowCatalogs:
		return names("catalog", slices.Sorted(slices.Values(append(iceberg.CatalogNames(c.settings), catalog.Name)))...)
	case ast.ShowDatabases:
		if in := c.namespace(statement.In); in != nil {
			if statement.In == nil {
				in.name = nil
			}
			c.requireNamespace(in)
			inside := must(in.Namespaces(c.ctx, in.name))
			for i, name := range inside {
				inside[i] = strings.Join(append(slices.Clip(in.name), name), ".")
			}
			return names("namespace", inside...)
		}
		if len(withoutCatalog(statement.In)) > 0 {
			c.requireDatabase(c.databaseName(statement.In))
			return names("namespace")
		}
		return names("namespace", must(c.store().Databases())...)
	case ast.ShowCurrentDatabase:
		result := stringTable("catalog", "namespace")
		if current := c.currentOutside(); current != nil {
			addRow(result, current[0], strings.Join(current[1:], "."))
		} else {
			addRow(result, catalog.Name, c.database)
		}
		return result
	case ast.ShowFunctions, ast.ShowUserFunctions, ast.ShowSystemFunctions:
		result := stringTable("function")
		for _, name := range c.functionNames(statement) {
			addRow(result, name)
		}
		return result
	default:
		return c.showTables(statement)
	}
}

// matching keeps the names that fit a SHOW pattern. As in Spark, each
// alternative is a regular expression once its stars are widened, and an
// invalid one matches nothing.
func matching(names []string, pattern *string) []string {
	if pattern == nil {
		return names
	}
	var alternatives []*regexp.Regexp
	for alternative := range strings.SplitSeq(strings.TrimSpace(*pattern), "|") {
		if compiled, err := regexp.Compile("(?i)^(?:" + strings.ReplaceAll(alternative, "*", ".*") + ")$"); err == nil {
			alternatives = append(alternatives, compiled)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(alternatives, func(r *regexp.Regexp) bool { return r.MatchString(name) })
	})
}

func (c *command) functionNames(statement *ast.Show) (names []string) {
	database := c.requireDatabase(c.databaseName(statement.In)).Name
	if statement.Kind != ast.ShowUserFunctions {
		names = matching(function.Names(), statement.Pattern)
	}
	if statement.Kind != ast.ShowSystemFunctions {
		names = append(names, matching(slices.Collect(maps.Keys(c.functions)), statement.Pattern)...)
		names = append(names, matching(slices.AppendSeq(slices.Collect(maps.Keys(c.python)), maps.Keys(c.pythonTables)), statement.Pattern)...)
		for _, name := range matching(must(c.store().Functions(database)), statement.Pattern) {
			names = append(names, catalog.Name+"."+database+"."+name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// objectsIn returns a database's tables and views, and then the session's temporary views.
func (c *command) objectsIn(name []string, pattern *string) (objects []*object) {
	addViews := func(views map[string]*object) {
		for _, name := range matching(slices.Sorted(maps.Keys(views)), pattern) {
			objects = append(objects, views[name])
		}
	}
	if in := c.namespace(name); in != nil {
		c.requireNamespace(in)
		for _, table := range matching(must(in.Tables(c.ctx, in.name)), pattern) {
			o := c.outsideTable(slices.Concat([]string{in.catalog}, in.name, []string{table}))
			o.Database, objects = strings.Join(in.name, "."), append(objects, o)
		}
	} else if database := c.databaseName(name); database == globalDatabase {
		addViews(c.session.engine.global.get().views)
	} else {
		for _, name := range matching(must(c.store().Tables(c.requireDatabase(database).Name)), pattern) {
			if table := must(c.store().Table(database, name)); table != nil {
				objects = append(objects, &object{Table: table})
			}
		}
	}
	addViews(c.views)
	return objects
}

func (c *command) showTables(statement *ast.Show) ast.Relation {
	result := stringTable("namespace", "tableName", "isTemporary", "information")
	if result.Schema[2].Type = types.Boolean; statement.Kind == ast.ShowViews {
		result.Schema[1].Name = "viewName"
	}
	if statement.Partition != nil {
		table := c.resolveTable(append(slices.Clip(statement.In), *statement.Pattern), "SHOW TABLE EXTENDED ... PARTITION")
		addRow(result, table.Database, table.Name, false, c.partitionDetails(table, statement.Partition).lines())
		return result
	}
	for _, o := range c.objectsIn(statement.In, statement.Pattern) {
		switch temporary := o.lifetime != ast.Permanent; {
		case statement.Kind == ast.ShowTablesExtended:
			addRow(result, o.Database, o.Name, temporary, c.information(o))
		case statement.Kind == ast.ShowTables || o.View != nil:
			addRow(result, o.Database, o.Name, temporary)
		}
	}
	if statement.Kind != ast.ShowTablesExtended {
		result.Schema = result.Schema[:3]
	}
	return result
}

func (c *command) information(o *object) string {
	if logged := providerOf(o.Format); logged != nil {
		logged.describe(c, o)
	}
	text := c.tableDetails(o).lines()
	if o.PartitionBy != nil {
		text += "Partition Columns: " + spellList(o.PartitionBy) + "\n"
	}
	return text + "Schema: " + render.SchemaTree(o.Schema(), 0) + "\n"
}

func (c *command) showColumns(statement *ast.ShowColumns) ast.Relation {
	name := statement.Name
	if statement.In != nil && len(name) == 1 {
		name = slices.Concat(statement.In, name)
	} else if statement.In != nil && c.databaseName(name[:len(name)-1]) != c.databaseName(statement.In) {
		fail(sqlerr.ConflictingDatabases, "%s is not in the database %s.", quote(name...), quote(statement.In...))
	}
	result := stringTable("col_name")
	for _, column := range c.presentColumns(c.resolve(name)) {
		addRow(result, column.Name)
	}
	return result
}

// secret is Spark's rule for the properties that are not shown.
// spellProperties formats each key and value, in the order of the keys.
func spellProperties(properties map[string]string, format, separator string) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		parts = append(parts, fmt.Sprintf(format, key, conf.Redact(key, properties[key])))
	}
	return strings.Join(parts, separator)
}

func (c *command) showProperties(statement *ast.ShowProperties) ast.Relation {
	o, result := c.resolve(statement.Name), stringTable("key", "value")
	properties := shownProperties(o)
	switch key := statement.Key; {
	case o.lifetime != ast.Permanent:
	case key == nil:
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			addRow(result, key, conf.Redact(key, properties[key]))
		}
	default:
		value, ok := properties[*key]
		if value = conf.Redact(*key, value); !ok {
			value = "Table " + catalog.Name + "." + o.identity() + " does not have property: " + *key
		}
		addRow(result, *key, value)
	}
	return result
}

// shownProperties adds the clustering columns, which Spark keeps as a property.
func shownProperties(o *object) map[string]string {
	if o.ClusterBy == nil {
		return o.Properties
	}
	var paths [][]string
	for _, name := range o.ClusterBy {
		paths = append(paths, []string{name})
	}
	return changed(o.Properties, map[string]string{"clusteringColumns": string(must(json.Marshal(paths)))}, nil)
}

func (c *command) showCreateTable(statement *ast.ShowCreateTable) ast.Relation {
	o, result := c.resolve(statement.Name), stringTable("createtab_stmt")
	var b strings.Builder
	switch {
	case o.lifetime != ast.Permanent:
		fail(sqlerr.ExpectedPermanentView, "SHOW CREATE TABLE needs a table or a permanent view, and %s is temporary.", o)
	case o.View != nil:
		writeCreateView(&b, o, !c.settings.NoViewBinding)
	case statement.AsSerde:
		fail(sqlerr.ShowAsSerde, "%s is not a Hive table. Leave out AS SERDE.", o)
	default:
		writeCreateTable(&b, o)
	}
	addRow(result, b.String())
	return result
}

func writeList(b *strings.Builder, start string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(b, "%s (\n  %s)\n", start, strings.Join(items, ",\n  "))
	}
}

func writeProperties(b *strings.Builder, start string, properties map[string]string) {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		items = append(items, types.QuoteString(key)+" = "+types.QuoteString(conf.Redact(key, properties[key])))
	}
	writeList(b, start, items)
}

func writeComment(b *strings.Builder, comment *string) {
	if comment != nil {
		fmt.Fprintf(b, "COMMENT %s\n", types.QuoteString(*comment))
	}
}

func writeCreateView(b *strings.Builder, view *object, withBinding bool) {
	var columns []string
	for _, column := range view.Columns {
		text := types.QuoteName(column.Name)
		if comment, ok := column.Meta(types.CommentKey); ok {
			text += " COMMENT " + types.QuoteString(comment)
		}
		columns = append(columns, text)
	}
	writeList(b, "CREATE VIEW "+view.identity(), columns)
	writeComment(b, view.Comment)
	writeProperties(b, "TBLPROPERTIES", view.Properties)
	if withBinding {
		fmt.Fprintf(b, "WITH SCHEMA %s\n", view.View.Binding)
	}
	fmt.Fprintf(b, "AS %s\n", view.View.SQL)
}

func writeCreateTable(b *strings.Builder, table *object) {
	var columns []string
	for _, column := range table.Columns {
		columns = append(columns, column.DDL())
	}
	writeNames := func(start string, names []string) {
		if len(names) > 0 {
			var quoted []string
			for _, name := range names {
				quoted = append(quoted, types.QuoteName(name))
			}
			fmt.Fprintf(b, "%s (%s)\n", start, strings.Join(quoted, ", "))
		}
	}
	name := table.identity()
	if table.outside == nil {
		name = catalog.Name + "." + name
	}
	writeList(b, "CREATE TABLE "+name, columns)
	fmt.Fprintf(b, "USING %s\n", table.Format)
	writeProperties(b, "OPTIONS", table.Options)
	if table.transforms != nil {
		fmt.Fprintf(b, "PARTITIONED BY (%s)\n", strings.Join(table.transforms, ", "))
	} else {
		writeNames("PARTITIONED BY", table.PartitionBy)
	}
	writeNames("CLUSTER BY", table.ClusterBy)
	if buckets := table.Buckets; buckets != nil {
		writeNames("CLUSTERED BY", buckets.Columns)
		writeNames("SORTED BY", buckets.SortBy)
		fmt.Fprintf(b, "INTO %d BUCKETS\n", buckets.Count)
	}
	writeComment(b, table.Comment)
	if table.Kind == catalog.External {
		fmt.Fprintf(b, "LOCATION %s\n", types.QuoteString(uri(table.Location)))
	}
	writeProperties(b, "TBLPROPERTIES", table.Properties)
}

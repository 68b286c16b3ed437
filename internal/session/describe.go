package session

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// detail is one line of DESCRIBE EXTENDED, with its value as text and as JSON.
type detail struct {
	name, text string
	value      any
}

type details []detail

func (d *details) add(name, text string) { *d = append(*d, detail{name, text, text}) }

func (d *details) addList(name string, items []string) {
	*d = append(*d, detail{name, spellList(items), items})
}

func (d *details) addProperties(name string, properties map[string]string) {
	if len(properties) > 0 {
		shown := maps.Clone(properties)
		for key, value := range shown {
			shown[key] = conf.Redact(key, value)
		}
		*d = append(*d, detail{name, "[" + spellProperties(properties, "%s=%s", ", ") + "]", shown})
	}
}

func (d *details) addTimes(created time.Time) {
	*d = append(*d, detail{"Created Time", created.Format("Mon Jan 02 15:04:05 MST 2006"), created.UTC().Format(time.RFC3339)})
	d.add("Last Access", "UNKNOWN")
}

func (d *details) addStatistics(name string, statistics *catalog.Statistics) {
	if statistics == nil {
		return
	}
	text, value := fmt.Sprintf("%d bytes", statistics.Bytes), map[string]int64{"size_in_bytes": statistics.Bytes}
	if statistics.Rows != nil {
		text, value["num_rows"] = text+fmt.Sprintf(", %d rows", *statistics.Rows), *statistics.Rows
	}
	*d = append(*d, detail{name, text, value})
}

func (d *details) addBuckets(buckets *catalog.Buckets) {
	if buckets != nil {
		*d = append(*d, detail{"Num Buckets", strconv.Itoa(buckets.Count), buckets.Count})
		d.addList("Bucket Columns", buckets.Columns)
		d.addList("Sort Columns", buckets.SortBy)
	}
}

func (d details) lines() (text string) {
	for _, line := range d {
		text += line.name + ": " + line.text + "\n"
	}
	return text
}

func spellList(names []string) string {
	if len(names) == 0 {
		return "[]"
	}
	return "[`" + strings.Join(names, "`, `") + "`]"
}

func (c *command) tableDetails(o *object) (d details) {
	if o.outside != nil {
		d.add("Catalog", o.outside.catalog)
	} else if o.lifetime == ast.Permanent {
		d.add("Catalog", catalog.Name)
	}
	if o.Database != "" {
		d.add("Database", o.Database)
	}
	d.add("Table", o.Name)
	d.addTimes(o.Created)
	d.add("Created By", "Carbide")
	if d.add("Type", string(o.Kind)); o.View == nil {
		d.add("Provider", o.Format)
	}
	if d.addBuckets(o.Buckets); o.Comment != nil {
		d.add("Comment", *o.Comment)
	}
	if view := o.View; view != nil && view.SQL != "" {
		if d.add("View Text", view.SQL); o.lifetime == ast.Permanent {
			d.add("View Original Text", view.SQL)
		}
		d.add("View Schema Mode", view.Binding)
		d.add("View Catalog and Namespace", catalog.Name+"."+view.Context.Database)
		d.addList("View Query Output Columns", view.Sources)
	}
	if d.addProperties("Table Properties", shownProperties(o)); o.View != nil {
		return d
	}
	d.addStatistics("Statistics", c.current(o, o.Partitions, o.Statistics))
	d.add("Location", uri(o.Location))
	if d.addProperties("Storage Properties", o.Options); o.PartitionBy != nil && providerOf(o.Format) == nil {
		d.add("Partition Provider", "Catalog")
	}
	return d
}

func (c *command) partitionDetails(table *object, spec ast.PartitionSpec) (d details) {
	chosen := c.choosePartitions(table, spec)
	partition := table.Partitions[chosen.place(table.Partitions)]
	values, pairs := map[string]string{}, []string{}
	for i, value := range chosen.leading() {
		values[table.PartitionBy[i]], pairs = value, append(pairs, table.PartitionBy[i]+"="+value)
	}
	d = append(d, detail{"Partition Values", "[" + strings.Join(pairs, ", ") + "]", values})
	d.add("Location", uri(table.LocationOf(partition)))
	d.addProperties("Storage Properties", table.Options)
	d.addTimes(partition.Created)
	d.addStatistics("Partition Statistics", c.current(table, []catalog.Partition{partition}, partition.Statistics))
	return d
}

// choosePartitions is choose for a command that needs the catalog to know the table's partitions.
func (c *command) choosePartitions(table *object, spec ast.PartitionSpec) choice {
	if table.PartitionBy == nil || providerOf(table.Format) != nil {
		fail(sqlerr.NoPartitionMetadata, "The catalog has no partitions for %s.", table)
	}
	return c.choose(table, spec)
}

// presentColumns returns the columns of a table, or those that a view has now if it follows its query.
func (c *command) presentColumns(o *object) []types.Field {
	if o.View == nil || o.View.Binding != string(ast.SchemaEvolution) && o.View.Binding != string(ast.TypeEvolution) {
		return o.Columns
	}
	return c.analyze(&ast.Table{Name: []string{o.Database, o.Name}}).Schema()
}

func addColumns(result *ast.Local, columns []types.Field) {
	for _, column := range columns {
		var comment vector.Value
		if text, ok := column.Meta(types.CommentKey); ok {
			comment = text
		}
		addRow(result, column.Name, asDeclared(column).Type.String(), comment)
	}
}

func describeColumns(columns []types.Field) *ast.Local {
	result := stringTable("col_name", "data_type", "comment")
	result.Schema[2].Nullable = true
	addColumns(result, columns)
	return result
}

func addSection(result *ast.Local, title string, lines details) {
	addRow(result, "", "", "")
	addRow(result, title, "", "")
	for _, line := range lines {
		addRow(result, line.name, line.text, "")
	}
}

func (c *command) describeTable(statement *ast.DescribeTable) ast.Relation {
	if len(statement.Name) == 2 && c.find(c.ctx, statement.Name) == nil && providerOf(statement.Name[0]) == nil && statement.Column == nil {
		return describeColumns(c.analyze(&ast.Table{Name: statement.Name}).Schema()) // files, as in parquet.`path`
	}
	o := c.resolve(statement.Name)
	columns := c.presentColumns(o)
	var partition details
	switch {
	case statement.Column != nil:
		return c.describeColumn(o, columns, statement)
	case statement.Partition != nil && o.View != nil:
		fail(sqlerr.ForbiddenOperation, "%s is a view, which has no partitions.", o)
	case statement.Partition != nil:
		partition = c.partitionDetails(o, statement.Partition)
	}
	if statement.JSON {
		return c.describeAsJSON(o, columns, partition)
	}
	result := describeColumns(columns)
	if o.lifetime != ast.Permanent {
		return result
	}
	if len(o.transforms) > len(o.PartitionBy) {
		var parts details
		for i, transform := range o.transforms {
			parts.add("Part "+strconv.Itoa(i), transform)
		}
		addSection(result, "# Partitioning", parts)
		o.PartitionBy = nil
	}
	for i, names := range [][]string{o.PartitionBy, o.ClusterBy} {
		if len(names) > 0 {
			addRow(result, [...]string{"# Partition Information", "# Clustering Information"}[i], "", "")
			addRow(result, "# col_name", "data_type", "comment")
		}
		for _, name := range names {
			if place := c.column(columns, name); place >= 0 {
				addColumns(result, columns[place:place+1])
			}
		}
	}
	switch {
	case statement.Extended && partition != nil:
		addSection(result, "# Detailed Partition Information", append(details{{name: "Database", text: o.Database}, {name: "Table", text: o.Name}}, partition...))
		var storage details
		storage.addBuckets(o.Buckets)
		storage.add("Location", uri(o.Location))
		storage.addProperties("Storage Properties", o.Options)
		addSection(result, "# Storage Information", storage)
	case statement.Extended:
		addSection(result, "# Detailed Table Information", c.tableDetails(o))
	}
	titled := false
	for _, column := range columns {
		if value, ok := column.Meta(types.DefaultKey); ok {
			if !titled {
				addSection(result, "# Column Default Values", nil)
			}
			addRow(result, column.Name, column.Type.String(), value)
			titled = true
		}
	}
	return result
}

func (c *command) describeColumn(o *object, columns []types.Field, statement *ast.DescribeTable) ast.Relation {
	path := statement.Column
	for _, qualifier := range []string{catalog.Name, o.Database, o.Name} {
		if len(path) > 1 && c.key(path[0]) == qualifier && c.column(columns, path[0]) < 0 {
			path = path[1:]
		}
	}
	i := c.column(columns, path[0])
	switch {
	case i < 0:
		fail(sqlerr.ColumnNotFound, "%s has no column %s.", o, quote(statement.Column...))
	case len(path) > 1:
		fail(sqlerr.DescribeNestedColumn, "Only a whole column can be described, not the field %s.", quote(path...))
	}
	result, column := stringTable("info_name", "info_value"), columns[i]
	comment, commented := column.Meta(types.CommentKey)
	if !commented {
		comment = "NULL"
	}
	addRow(result, "col_name", column.Name)
	addRow(result, "data_type", asDeclared(column).Type.String())
	if addRow(result, "comment", comment); !statement.Extended {
		return result
	}
	var figures catalog.ColumnStatistics
	if statistics := c.current(o, o.Partitions, o.Statistics); statistics != nil {
		figures = statistics.Columns[column.Name]
	}
	for _, name := range slices.Concat(columnFigures, []string{"histogram"}) {
		addRow(result, name, cmp.Or(figures[name], "NULL"))
	}
	if value, ok := column.Meta(types.DefaultKey); ok {
		addRow(result, "default", value)
	}
	return result
}

// jsonObject is written with its members in order.
type jsonObject []detail

func (o *jsonObject) add(name string, value any) { *o = append(*o, detail{name: name, value: value}) }

// MarshalJSONTo implements json.MarshalerTo.
func (o jsonObject) MarshalJSONTo(e *jsontext.Encoder) error {
	err := e.WriteToken(jsontext.BeginObject)
	for _, member := range o {
		err = errors.Join(err, e.WriteToken(jsontext.String(member.name)), json.MarshalEncode(e, member.value))
	}
	return errors.Join(err, e.WriteToken(jsontext.EndObject))
}

func (c *command) describeAsJSON(o *object, columns []types.Field, partition details) ast.Relation {
	var all jsonObject
	home, database := catalog.Name, o.Database
	if o.lifetime != ast.Permanent {
		home, database = "system", cmp.Or(database, "session")
	}
	all.add("table_name", o.Name)
	all.add("catalog_name", home)
	all.add("namespace", []string{database})
	all.add("schema_name", database)
	all.add("columns", fieldsAsJSON(columns))
	for _, line := range append(partition, c.tableDetails(o)...) {
		name := strings.ToLower(strings.ReplaceAll(line.name, " ", "_"))
		if name != "catalog" && name != "database" && name != "table" && !slices.ContainsFunc(all, func(d detail) bool { return d.name == name }) {
			all.add(name, line.value)
		}
	}
	if o.PartitionBy != nil {
		all.add("partition_columns", o.PartitionBy)
	}
	if o.View != nil && o.lifetime == ast.Permanent {
		all.add("view_creation_spark_configuration", o.View.Context.Settings)
	}
	all.add("collation", "UTF8_BINARY")
	result := stringTable("json_metadata")
	addRow(result, string(must(json.Marshal(all, json.Deterministic(true)))))
	return result
}

func fieldsAsJSON(fields []types.Field) []jsonObject {
	objects := make([]jsonObject, len(fields))
	for i, field := range fields {
		objects[i].add("name", field.Name)
		objects[i].add("type", typeAsJSON(field.Type))
		objects[i].add("nullable", field.Nullable)
		if comment, ok := field.Meta(types.CommentKey); ok {
			objects[i].add("comment", comment)
		}
		if value, ok := field.Meta(types.DefaultKey); ok {
			objects[i].add("default", value)
		}
	}
	return objects
}

func typeAsJSON(t types.Type) (o jsonObject) {
	name := t.WithoutLengths().String()
	if end := strings.IndexAny(name, "(< "); end >= 0 {
		name = name[:end]
	}
	if t.Kind == types.TimestampKind {
		name = "timestamp_ltz"
	}
	switch o.add("name", name); t.Kind {
	case types.StringKind:
		o.add("collation", "UTF8_BINARY")
	case types.DecimalKind:
		o.add("precision", t.Precision)
		o.add("scale", t.Scale)
	case types.YearMonthKind, types.DayTimeKind:
		o.add("start_unit", t.From.String())
		o.add("end_unit", t.To.String())
	case types.ArrayKind:
		o.add("element_type", typeAsJSON(t.Element()))
		o.add("element_nullable", t.Fields[0].Nullable)
	case types.MapKind:
		o.add("key_type", typeAsJSON(t.Fields[0].Type))
		o.add("value_type", typeAsJSON(t.Fields[1].Type))
		o.add("value_nullable", t.Fields[1].Nullable)
	case types.StructKind:
		o.add("fields", fieldsAsJSON(t.Fields))
	}
	return o
}

package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// choice is what a PARTITION clause picks of a table.
type choice struct {
	table *object
	// values follow the partition columns, and are nil where any will do. Each
	// is spelled as a write spells it, and so is empty for NULL.
	values []*string
}

func (c *command) choose(table *object, spec ast.PartitionSpec) choice {
	chosen := choice{table, make([]*string, len(table.PartitionBy))}
	for _, item := range spec {
		i := slices.IndexFunc(table.PartitionBy, func(name string) bool { return c.key(name) == c.key(item.Column) })
		if i < 0 {
			fail(sqlerr.PartitionsNotFound, "%#q is not a partition column of %s, which is partitioned by (%s).", item.Column, table, strings.Join(table.PartitionBy, ", "))
		}
		if item.Value == nil {
			continue
		}
		if literal, ok := item.Value.(*ast.Literal); ok && literal.Value == "" {
			fail(sqlerr.BlankPartitionValue, "The value of the partition column %#q is empty.", item.Column)
		}
		column := ast.AssignedColumn{Field: table.Columns[c.column(table.Columns, item.Column)], Fixed: &ast.Cast{Value: item.Value, Type: types.String}}
		typed := &ast.Assign{Input: &ast.OneRow{}, Columns: []ast.AssignedColumn{column}}
		spelled := &ast.Project{Input: typed, Items: []ast.Expr{&ast.Cast{Value: &ast.Name{Parts: []string{column.Name}}, Type: types.String}}}
		value, _ := must(c.analyze(spelled).Collect(c.ctx))[0][0].(string)
		chosen.values[i] = &value
	}
	return chosen
}

func (c choice) complete() bool { return !slices.Contains(c.values, nil) }

// leading returns the values before the first column that has none.
func (c choice) leading() (values []string) {
	for _, value := range c.values {
		if value == nil {
			break
		}
		values = append(values, *value)
	}
	return values
}

// isPrefix reports whether no value comes after a column that has none.
func (c choice) isPrefix() bool {
	return !slices.ContainsFunc(c.values[len(c.leading()):], func(value *string) bool { return value != nil })
}

func (c choice) folder() string { return files.PartitionFolder(c.table.PartitionBy, c.leading()) }

func (c choice) matches(partition catalog.Partition) bool {
	return slices.EqualFunc(c.values, files.PartitionValues(partition.Folder), func(wanted *string, value string) bool { return wanted == nil || *wanted == value })
}

func (c choice) among(partitions []catalog.Partition) []catalog.Partition {
	return slices.DeleteFunc(slices.Clone(partitions), func(p catalog.Partition) bool { return !c.matches(p) })
}

func (c choice) requireComplete() choice {
	if !c.complete() {
		fail(sqlerr.IncompletePartition, "PARTITION needs a value for each of (%s).", strings.Join(c.table.PartitionBy, ", "))
	}
	return c
}

// place returns that of the one partition that is chosen.
func (c choice) place(partitions []catalog.Partition) int {
	i := slices.IndexFunc(partitions, c.requireComplete().matches)
	if i < 0 {
		c.failMissing()
	}
	return i
}

func (c choice) String() string {
	var parts []string
	for i, value := range c.values {
		if value != nil {
			parts = append(parts, c.table.PartitionBy[i]+" = "+*value)
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (c choice) failMissing() { fail(sqlerr.PartitionsNotFound, "%s has no partition %s.", c.table, c) }

func newPartitions(folders ...string) []catalog.Partition {
	partitions := make([]catalog.Partition, len(folders))
	for i, folder := range folders {
		partitions[i] = catalog.Partition{Folder: folder, Created: time.Now()}
	}
	return partitions
}

func (c *command) showPartitions(statement *ast.ShowPartitions) ast.Relation {
	table := c.resolveTable(statement.Name, "SHOW PARTITIONS")
	if providerOf(table.Format) != nil {
		fail(sqlerr.NoPartitionManagement, "The catalog does not list the partitions of a %s table. Use SELECT DISTINCT.", table.Format)
	}
	if table.PartitionBy == nil {
		fail(sqlerr.NoPartitionSchema, "%s is not partitioned.", table)
	}
	result := stringTable("partition")
	for _, partition := range c.choose(table, statement.Partition).among(table.Partitions) {
		addRow(result, partition.Folder)
	}
	return result
}

func (c *command) addPartitions(table *object, change *ast.AddPartitions) {
	var added []catalog.Partition
	for i, spec := range change.Partitions {
		chosen := c.choosePartitions(table, spec).requireComplete()
		if slices.ContainsFunc(table.Partitions, chosen.matches) {
			if !change.IfNotExists {
				fail(sqlerr.PartitionsAlreadyExist, "%s has the partition %s already.", table, chosen)
			}
			continue
		}
		partition := newPartitions(chosen.folder())[0]
		if change.Locations[i] != "" {
			partition.Location = locationIn(table.Location, change.Locations[i])
		}
		added = append(added, partition)
	}
	for _, partition := range added {
		makeFolder(table.LocationOf(partition))
	}
	table.AddPartitions(added...)
}

func (c *command) dropPartitions(table *object, change *ast.DropPartitions) {
	var dropped []catalog.Partition
	for _, spec := range change.Partitions {
		chosen := c.choosePartitions(table, spec)
		found := chosen.among(table.Partitions)
		if len(found) == 0 && !change.IfExists {
			chosen.failMissing()
		}
		dropped, table.Partitions = append(dropped, found...), slices.DeleteFunc(table.Partitions, chosen.matches)
	}
	if table.Kind == catalog.Managed {
		c.removeFiles(table.Table, dropped)
	}
}

func (c *command) renamePartition(table *object, change *ast.RenamePartition) {
	i, to := c.choosePartitions(table, change.From).place(table.Partitions), c.choose(table, change.To).requireComplete()
	if slices.ContainsFunc(table.Partitions, to.matches) {
		fail(sqlerr.PartitionsAlreadyExist, "%s has the partition %s already.", table, to)
	}
	// The files of an external table stay where they are. So do a managed one's, until the catalog has the new name.
	renamed := table.Partitions[i]
	renamed.Folder, renamed.Location = to.folder(), catalog.Path(table.LocationOf(renamed))
	table.Partitions = slices.Delete(table.Partitions, i, i+1)
	if table.AddPartitions(renamed); table.Kind != catalog.Managed || objstore.IsRemote(string(table.Location)) {
		return
	}
	check(c.store().PutTable(table.Table))
	folder := filepath.Join(string(table.Location), renamed.Folder)
	if makeFolder(filepath.Dir(folder)); os.Rename(string(renamed.Location), folder) == nil {
		i, _ = table.FindPartition(renamed.Folder)
		table.Partitions[i].Location = ""
	}
}

func (c *command) repairPartitions(table *object, change *ast.RepairPartitions) {
	if table.PartitionBy == nil {
		fail(sqlerr.NotPartitioned, "%s is not partitioned, so it has no partitions to find.", table)
	}
	if change.Drop {
		table.Partitions = slices.DeleteFunc(table.Partitions, func(p catalog.Partition) bool {
			return !c.folderExists(table.LocationOf(p))
		})
	}
	if change.Add {
		taken := map[string]bool{}
		for _, partition := range table.Partitions {
			taken[table.LocationOf(partition)] = true
		}
		found := newPartitions(must(files.FindPartitions(c.ctx, c.stores(), string(table.Location), table.PartitionBy))...)
		table.AddPartitions(slices.DeleteFunc(found, func(p catalog.Partition) bool { return taken[table.LocationOf(p)] })...)
	}
}

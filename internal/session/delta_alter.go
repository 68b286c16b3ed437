package session

import (
	"errors"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/delta"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (deltaTables) alter(c *command, table *object, change ast.TableChange) {
	transaction := c.beginExisting(table, nil)
	operation, parameters, tightens := c.alterDelta(transaction, table, change)
	breaches, err := analyzer.Breaches(c.ctx, transaction, c.environment(Parameters{}))
	if cause, ok := errors.AsType[*sqlerr.Error](err); ok && !tightens && (strings.HasPrefix(cause.Class.Name, "UNRESOLVED_COLUMN") || cause.Class == sqlerr.UnresolvedField) {
		fail(sqlerr.DeltaDependentColumn, "A constraint or generated column of %s depends on the column: %s", table, cause.Message)
	}
	if check(err); tightens {
		count := &logical.Aggregate{Input: breaches, Calls: []expr.Aggregate{must(expr.NewAggregate(c.settings, "count", expr.True))}}
		if rows := must(c.query(count).Collect(c.ctx))[0][0].(int64); rows > 0 {
			fail(sqlerr.DeltaNewConstraint, "%d rows in %s violate the new constraint.", rows, table)
		}
	}
	c.commit(transaction, &source.Summary{Operation: operation, Parameters: parameters})
}

// alterDelta returns what the history is to say, and whether the rows so far have to be checked.
func (c *command) alterDelta(t *delta.Transaction, table *object, change ast.TableChange) (operation string, parameters map[string]string, tightens bool) {
	var names []string
	switch change := change.(type) {
	case *ast.ChangeProperties:
		if check(t.SetProperties(change.Set, change.Unset)); change.Unset != nil {
			return "UNSET TBLPROPERTIES", map[string]string{"properties": delta.JSONList(change.Unset)}, false
		}
		return "SET TBLPROPERTIES", map[string]string{"properties": delta.JSONObject(change.Set)}, false
	case *ast.SetComment:
		comment := ""
		if change.Comment != nil {
			comment = *change.Comment
		}
		check(t.SetComment(comment))
		return "SET TBLPROPERTIES", map[string]string{"properties": delta.JSONObject(map[string]string{"comment": comment})}, false
	case *ast.SetClustering:
		check(t.SetClustering(dottedNames(change.Columns)))
		return "CLUSTER BY", map[string]string{"newClusteringColumns": strings.Join(change.Columns, ",")}, false
	case *ast.AddColumns:
		if change.Replace {
			fail(sqlerr.Unsupported, "REPLACE COLUMNS is not supported for a Delta table. Add, alter, rename or drop each column.")
		}
		for _, column := range change.Columns {
			check(t.AddColumn(column.Parent, c.deltaColumn(column.ColumnDefinition), delta.Place(column.Place)))
			names = append(names, strings.Join(append(column.Parent[:len(column.Parent):len(column.Parent)], column.Name), "."))
		}
		return "ADD COLUMNS", map[string]string{"columns": delta.JSONList(names)}, false
	case *ast.RemoveColumns:
		for _, path := range change.Columns {
			if names = append(names, strings.Join(path, ".")); !change.IfExists || t.HasColumn(path) {
				check(t.DropColumn(path))
			}
		}
		return "DROP COLUMNS", map[string]string{"columns": delta.JSONList(names)}, false
	case *ast.RenameColumn:
		check(t.RenameColumn(change.Column, change.To))
		parent := change.Column[: len(change.Column)-1 : len(change.Column)-1]
		return "RENAME COLUMN", map[string]string{"oldColumnPath": strings.Join(change.Column, "."), "newColumnPath": strings.Join(append(parent, change.To), ".")}, false
	case *ast.AlterColumns:
		for _, column := range change.Changes {
			check(t.ChangeColumn(column.Column, c.deltaColumnChange(defined(table, t, nil), column)))
			names, tightens = append(names, strings.Join(column.Column, ".")), tightens || column.Nullable != nil && !*column.Nullable
		}
		return "CHANGE COLUMN", map[string]string{"column": strings.Join(names, ",")}, tightens
	case *ast.AddConstraint:
		constraint := deltaCheck(change.Constraint, t.Checks())
		check(t.AddCheck(constraint))
		return "ADD CONSTRAINT", map[string]string{"name": constraint.Name, "expr": constraint.SQL}, true
	case *ast.DropConstraint:
		check(t.DropCheck(change.Name, change.IfExists))
		return "DROP CONSTRAINT", map[string]string{"name": change.Name}, false
	}
	fail(sqlerr.Unsupported, "%s is a Delta table, whose partitions and storage follow from its log and cannot be altered.", table)
	return "", nil, false
}

func (c *command) deltaColumnChange(table *object, given ast.ColumnChange) delta.ColumnChange {
	change := delta.ColumnChange{Type: given.Type, Comment: given.Comment, Nullable: given.Nullable, Place: delta.Place(given.Place)}
	if given.DropDefault {
		change.Default = new("")
	}
	if given.Default != nil {
		at := c.column(table.Columns, given.Column[0])
		if at < 0 || len(given.Column) > 1 {
			fail(sqlerr.DeltaColumnNotFound, "Only a column can have a default, and %s has none named %s.", table, quote(given.Column...))
		}
		c.withDefault(table.Columns[at], given.Default)
		change.Default = &given.Default.SQL
	}
	return change
}

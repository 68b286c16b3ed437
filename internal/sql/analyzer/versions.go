package analyzer

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Versioned returns the table that a relation is all of, and its name if it has one. Action is for the error if that keeps no versions.
func Versioned(ctx context.Context, node ast.Relation, action string, env *Environment) (table source.Versioned, name string, err error) {
	table, err = run(ctx, env, func(a *analyzer) source.Versioned {
		_, scan, table := a.versioned(node, surroundings{}, sqlerr.NotChangeable, action)
		name = scan.Name
		return table
	})
	return table, name, err
}

func (a *analyzer) versioned(node ast.Relation, s surroundings, class *sqlerr.Class, action string) (*relation, *logical.Scan, source.Versioned) {
	named := a.relation(node, s)
	plan := named.plan
	for {
		project, ok := plan.(*logical.Project)
		if !ok || !passesAllOn(project) {
			break
		}
		plan = project.Input
	}
	scan, ok := plan.(*logical.Scan)
	if !ok {
		fail(node, class, "%s needs a Delta or Iceberg table, and this is a view or a query.", action)
	}
	table, ok := scan.Table.(source.Versioned)
	if !ok {
		fail(node, class, "%s needs a Delta or Iceberg table, and %s holds plain %s files. CONVERT TO DELTA makes one of Parquet files.",
			action, strings.Join(scan.Table.Locations(), ", "), scan.Table.Format())
	}
	return named, scan, table
}

func passesAllOn(project *logical.Project) bool {
	columns := project.Input.Output()
	for i, item := range project.Items {
		if passed, ok := item.Expr.(*expr.Column); !ok || len(columns) != len(project.Items) || passed.ID != columns[i].ID || item.Column.ID != passed.ID {
			return false
		}
	}
	return true
}

func (a *analyzer) timeTravel(r *ast.TimeTravel, s surroundings) *relation {
	named, present, table := a.versioned(r.Table, s, sqlerr.UnsupportedTimeTravel, "Time travel")
	var then source.Table
	var err error
	if r.Version != nil {
		version, _ := a.constantAs(r.Version, types.String).(string)
		then, err = table.AtVersion(a.ctx, version)
	} else {
		instant, ok := a.constantAs(r.Timestamp, types.Timestamp).(int64)
		if !ok {
			fail(r.Timestamp, sqlerr.InvalidTimeTravel, "%s is not a timestamp.", a.spell(r.Timestamp))
		}
		then, err = table.AtTime(a.ctx, instant)
	}
	check(r, err)
	result := scan(then)
	result.plan.(*logical.Scan).Name = present.Name
	for i := range result.fields {
		result.fields[i].qualifier, result.fields[i].database = named.fields[0].qualifier, named.fields[0].database
	}
	return result
}

// constantAs is nil for a constant that is no value of the type.
func (a *analyzer) constantAs(node ast.Expr, t types.Type) any {
	e := a.binder(oneRow(), surroundings{}, "a table's version").bind(&ast.Cast{Node: ast.Node{Position: node.Pos()}, Value: node, Type: t, Try: true})
	if !foldable(e) {
		fail(node, sqlerr.InvalidTimeTravel, "A table's version or time must be a constant, unlike %s.", a.spell(node))
	}
	return evaluate(node, e)
}

// tableChanges resolves table_changes(name, start[, end]) and table_changes_by_path, whose ends are versions or timestamps.
func (b *binder) tableChanges(call *ast.Call) *relation {
	args := b.arguments(call, 2, 3)
	name, ok := b.constantAs(call.Args[0], types.String).(string)
	if !ok {
		fail(call, sqlerr.TableFunctionInputType, "%s takes a table as a string.", call.Name)
	}
	read := &ast.Read{Node: call.Node, Format: "delta", Paths: []string{name}, Options: map[string]string{"readChangeFeed": "true"}}
	if functionName(call) == "table_changes" {
		parts, err := parser.ParseName(name)
		check(call, err)
		_, _, table := b.versioned(&ast.Table{Node: call.Node, Name: parts}, b.surroundings, sqlerr.NotChangeable, call.Name)
		read.Format, read.Paths = table.Format(), table.Locations()
	}
	for i, end := range []string{"starting", "ending"}[:len(args)-1] {
		value, ok := b.constantAs(call.Args[i+1], types.String).(string)
		if !ok {
			fail(call, sqlerr.TableFunctionInputType, "%s takes versions or timestamps that are not NULL.", call.Name)
		}
		read.Options[end+pick(args[i+1].Type().Integral(), "Version", "Timestamp")] = value
	}
	return scan(b.open(read))
}

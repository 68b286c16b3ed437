package session

import (
	"path/filepath"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/analyzer"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// provider keeps the tables of a format that has a log of its own, such as Delta.
// For those the catalog holds only a name, a format, a location and options.
// Queries read them through source.Catalog. Like a command's, the methods fail by unwinding.
type provider interface {
	// describe fills in the columns, partitioning, clustering, comment and
	// properties from the table's location, and reports whether a table is there.
	describe(*command, *object) bool
	// create makes or replaces the table, with the rows of the statement's query
	// if it has one, or adopts the table that is at the location already. A LIKE
	// has been turned into columns. The catalog's entry is written afterwards.
	create(*command, *object, *ast.CreateTable)
	// insert appends or overwrites; command.assignment fits the rows to the table.
	insert(*command, *object, *ast.Insert)
	// save writes a DataFrame. The table may not exist yet, whatever the mode.
	save(*command, *object, *ast.Save)
	// alter makes any change but RenameTable and SetLocation, which are the catalog's.
	alter(*command, *object, ast.TableChange)
	truncate(*command, *object)
}

// providers are keyed by format, in lower case.
var providers = map[string]provider{}

// providerOf returns nil for a format whose tables are plain folders of files.
func providerOf(format string) provider { return providers[strings.ToLower(format)] }

// atPath returns the files at a path as a table that is not in the catalog.
func atPath(format, path string) *object {
	return &object{byPath: true, Table: &catalog.Table{Name: path, Kind: catalog.External, Format: format, Location: location(path)}}
}

func location(path string) catalog.Path { return catalog.Path(must(objstore.Resolve(path))) }

// locationIn is location for a path that, if it is relative, is below a folder.
func locationIn(folder catalog.Path, path string) catalog.Path {
	if !filepath.IsAbs(path) && !strings.Contains(path, ":/") {
		path = objstore.Join(string(folder), path)
	}
	return location(path)
}

func (r *resolver) stores() objstore.Stores { return files.StoresOf(r.settings, files.Options{}) }

// defined returns the table with the columns that a transaction has for it.
func defined(table *object, transaction source.Transaction, partitionBy []string) *object {
	entry, result := *table.Table, *table
	entry.Columns, entry.PartitionBy, result.Table = declaredColumns(transaction.Columns()), partitionBy, &entry
	return &result
}

func (c *command) insertion(transaction source.Transaction, table *object, statement *ast.Insert) *logical.Change {
	return must(analyzer.Insertion(c.ctx, c.assignment(table, statement), statement.ReplaceWhere, transaction, c.environment(c.parameters)))
}

// inPartitions returns the condition that the values in PARTITION (...) stand for, or nil.
func (c *command) inPartitions(table *object, spec ast.PartitionSpec) *ast.Written {
	all := &ast.Call{Name: "and", Args: []ast.Expr{&ast.Literal{Value: true, Type: types.Boolean}}}
	var texts []string
	for i, value := range c.choose(table, spec).values {
		if value == nil {
			continue
		}
		column, literal := table.Columns[c.column(table.Columns, table.PartitionBy[i])], &ast.Literal{Type: types.String}
		if *value != "" {
			literal.Value = *value
		}
		all.Args = append(all.Args, &ast.Call{Name: "<=>", Args: []ast.Expr{&ast.Name{Parts: []string{column.Name}}, &ast.Cast{Value: literal, Type: column.Type.WithoutLengths()}}})
		texts = append(texts, column.Name+" <=> "+types.QuoteString(*value))
	}
	if texts == nil {
		return nil
	}
	return &ast.Written{SQL: strings.Join(texts, " AND "), Expr: all}
}

func declaredColumns(columns []source.Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = asDeclared(column.Field)
	}
	return fields
}

func dottedNames(names []string) (parts [][]string) {
	for _, name := range names {
		parts = append(parts, strings.Split(name, "."))
	}
	return parts
}

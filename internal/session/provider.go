package session

import (
	"path/filepath"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// provider keeps the tables of a format that has a log of its own, such as Delta.
// For those the catalog holds only a name, a format, a location and options.
// Queries read them through source.Catalog. Like a command's, the methods fail by unwinding.
type provider interface {
	// describe fills in the columns, partitioning, clustering, comment and
	// properties from the table's location, and reports whether a table is there.
	describe(*command, *catalog.Table) bool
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

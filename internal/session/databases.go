package session

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/user"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (c *command) warehouse() catalog.Path {
	folder, _ := c.session.Conf.Get(conf.WarehouseKey)
	return location(folder)
}

func (c *command) requireDatabase(name string) *catalog.Database {
	database := must(c.store().Database(name))
	if _, rehearsed := c.session.engine.rehearsal.madeAs(name); database == nil && rehearsed {
		return &catalog.Database{Name: name}
	} else if database == nil {
		fail(sqlerr.DatabaseNotFound, "No database is named %#q. SHOW DATABASES lists them.", name)
	}
	return database
}

// folderOf returns where a database keeps its managed tables.
func (c *command) folderOf(database string) catalog.Path {
	return cmp.Or(c.requireDatabase(database).Location, c.warehouse())
}

func (c *command) use(statement *ast.Use) {
	if c.useOutside(statement) {
		return
	}
	name := withoutCatalog(statement.Name)
	switch {
	case statement.Catalog && len(name) > 0:
		fail(sqlerr.CatalogNotFound, "No catalog is named %s. SHOW CATALOGS lists them.", quote(statement.Name...))
	case len(name) == 0 && !statement.Database:
		return
	}
	database := c.databaseName(statement.Name)
	if database == globalDatabase {
		fail(sqlerr.UseReservedDatabase, "%s cannot be the current database. Name its views as %[1]s.name.", globalDatabase)
	}
	c.requireDatabase(database)
	c.session.own.change(func(s *scope) { s.database = database })
}

func (c *command) createDatabase(statement *ast.CreateDatabase) {
	if in := c.namespace(statement.Name); in != nil {
		c.createNamespace(in, statement)
		return
	}
	name := c.databaseName(statement.Name)
	if checkName(name); name == globalDatabase {
		fail(sqlerr.CreateReservedDatabase, "The name %s is reserved for global temporary views.", name)
	}
	defer c.lock()()
	if must(c.store().Database(name)) != nil {
		if !statement.IfNotExists {
			fail(sqlerr.DatabaseAlreadyExists, "The database %#q exists already. Add IF NOT EXISTS, or choose another name.", name)
		}
		return
	}
	folder := locationIn(c.warehouse(), cmp.Or(statement.Location, name+".db"))
	makeFolder(string(folder))
	check(c.store().PutDatabase(&catalog.Database{Name: name, Location: folder, Comment: statement.Comment, Properties: statement.Properties}))
}

func makeFolder(path string) {
	if !objstore.IsRemote(path) {
		checkFiles(os.MkdirAll(path, 0o777))
	}
}

func (c *command) removeFolder(path string) { checkFiles(files.RemoveAll(c.ctx, c.stores(), path)) }

// folderExists takes a folder of an object store to exist while it has files.
func (c *command) folderExists(path string) bool {
	if objstore.IsRemote(path) {
		return !c.isVacant(catalog.Path(path))
	}
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func checkFiles(err error) {
	if err != nil {
		fail(sqlerr.TaskWriteFailed, "The files cannot be changed: %w.", err)
	}
}

func (c *command) alterDatabase(statement *ast.AlterDatabase) {
	defer c.lock()()
	database := c.requireDatabase(c.databaseName(statement.Name))
	if statement.Comment != nil {
		database.Comment = *statement.Comment
	}
	if statement.Location != "" {
		database.Location = locationIn(c.warehouse(), statement.Location)
	}
	database.Properties = changed(database.Properties, statement.Set, statement.Unset)
	check(c.store().PutDatabase(database))
}

// changed returns a copy of some properties with others set or removed.
func changed(properties, set map[string]string, unset []string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, properties)
	maps.Copy(result, set)
	for _, key := range unset {
		delete(result, key)
	}
	return result
}

func (c *command) dropDatabase(statement *ast.Drop) {
	if in := c.namespace(statement.Name); in != nil {
		c.dropNamespace(in, statement)
		return
	}
	name := c.databaseName(statement.Name)
	if name == catalog.DefaultDatabase {
		fail(sqlerr.DropDefaultDatabase, "The default database cannot be dropped.")
	}
	defer c.lock()()
	if statement.IfExists && must(c.store().Database(name)) == nil {
		return
	}
	database, tables := c.requireDatabase(name), must(c.store().Tables(name))
	if !statement.Cascade && len(tables)+len(must(c.store().Functions(name))) > 0 {
		fail(sqlerr.DatabaseNotEmpty, "The database %#q is not empty. Add CASCADE to drop all that is in it.", name)
	}
	for _, table := range tables {
		c.remove(must(c.store().Table(name, table)))
	}
	check(c.store().DropDatabase(name))
	_ = os.Remove(string(database.Location)) // it stays if it holds files that are no managed table's
}

func (c *command) describeDatabase(statement *ast.DescribeDatabase) ast.Relation {
	database := c.requireDatabase(c.databaseName(statement.Name))
	result := stringTable("info_name", "info_value")
	addRow(result, "Catalog Name", catalog.Name)
	addRow(result, "Namespace Name", database.Name)
	addRow(result, "Comment", database.Comment)
	addRow(result, "Location", uri(c.folderOf(database.Name)))
	addRow(result, "Owner", owner())
	if statement.Extended {
		properties := spellProperties(database.Properties, "(%s,%s)", ", ")
		if properties != "" {
			properties = "(" + properties + ")"
		}
		addRow(result, "Properties", properties)
	}
	return result
}

func uri[P ~string](path P) string { return objstore.URI(string(path)) }

func owner() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}

package session

import (
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// lock holds the catalog for a change, which should read again whatever it relies on.
func (c *command) lock() (unlock func()) { return must(c.store().Lock()) }

// resolve returns a table or view with its present columns. Besides those of
// the catalog it takes a table with a log by its path, as in delta.`/path`.
func (c *command) resolve(name []string) *object {
	o := c.find(c.ctx, name)
	if o == nil && len(name) == 2 && providerOf(name[0]) != nil {
		o = atPath(name[0], name[1])
	}
	if o == nil || o.View == nil && providerOf(o.Format) != nil && !providerOf(o.Format).describe(c, o) {
		fail(sqlerr.TableOrViewNotFound, "No table or view is named %s.", quote(name...))
	}
	return o
}

// resolveTable is resolve for a command that makes no sense for a view.
func (c *command) resolveTable(name []string, action string) *object {
	o := c.resolve(name)
	if o.View != nil {
		fail(sqlerr.ExpectedTable, "%s needs a table, and %s is a view.", action, o)
	}
	return o
}

func checkName(name string) {
	if !validName.MatchString(name) || len(name) > maxNameLength {
		fail(sqlerr.InvalidObjectName, "%#q cannot name a table or database. Use at most %d letters, digits and underscores.", name, maxNameLength)
	}
}

// newName is split for a table or view that is about to be created.
func (c *command) newName(name []string) (database, own string) {
	if table := c.outsideTable(name); table != nil {
		fail(sqlerr.Unsupported, "%s would be in an Iceberg catalog, where only tables can be made.", table)
	}
	database, own = c.split(name)
	checkName(own)
	c.requireDatabase(database)
	return database, own
}

// edit changes a table's entry as it is now, and saves it if the change says so.
func (c *command) edit(o *object, change func(*catalog.Table) (changed bool)) {
	defer c.lock()()
	current := c.reread(o)
	if change(current) {
		check(c.store().PutTable(current))
	}
	o.Table = current
}

// reread returns the entry that a table has now.
func (c *command) reread(o *object) *catalog.Table {
	current := must(c.store().Table(o.Database, o.Name))
	if current == nil || !current.Created.Equal(o.Created) {
		fail(sqlerr.TableOrViewNotFound, "%s is not in the catalog, or was replaced while the statement ran.", o)
	}
	return current
}

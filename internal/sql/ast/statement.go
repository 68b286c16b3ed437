package ast

import "github.com/carbidesql/carbide/internal/column/types"

// Statement is a query or a command. The parser refuses, by name, the
// statements of Spark SQL that have no type here.
type Statement interface{ isStatement() }

// Query is a statement that returns a relation's rows.
type Query struct{ Relation Relation }

// ExplainMode is the word after EXPLAIN.
type ExplainMode uint8

// The modes of EXPLAIN.
const (
	ExplainSimple ExplainMode = iota
	ExplainFormatted
	ExplainExtended
	ExplainAnalyze
	ExplainCost
	ExplainCodegen
)

// Explain shows how a statement would run.
type Explain struct {
	Mode      ExplainMode
	Statement Statement
}

// Set changes a setting. Without a Value it shows one, and without a Key all.
// SET TIME ZONE arrives as a Set of spark.sql.session.timeZone.
type Set struct {
	Key   string
	Value *string
}

// Reset gives a setting its default again, or without a Key all of them.
type Reset struct{ Key string }

// ShowKind is what a SHOW statement lists.
type ShowKind uint8

// The things to list.
const (
	ShowTables ShowKind = iota
	ShowTablesExtended
	ShowViews
	ShowFunctions
	ShowUserFunctions
	ShowSystemFunctions
	ShowDatabases
	ShowCatalogs
	ShowCurrentDatabase
)

// Show lists the names in a database, or those of databases or catalogs.
type Show struct {
	command
	Kind ShowKind
	In   []string
	// Pattern is alternatives separated by |, in which * matches anything. Nil matches all.
	Pattern   *string
	Partition PartitionSpec
}

// ShowColumns lists a table's columns.
type ShowColumns struct {
	command
	Name, In []string
}

// ShowPartitions lists a table's partitions.
type ShowPartitions struct {
	command
	Name      []string
	Partition PartitionSpec
}

// ShowProperties shows a table's properties, or one of them.
type ShowProperties struct {
	command
	Name []string
	Key  *string
}

// ShowCreateTable shows the statement that makes a table or view.
type ShowCreateTable struct {
	command
	Name    []string
	AsSerde bool
}

// DescribeQuery lists the columns of a query.
type DescribeQuery struct {
	command
	Query Relation
}

// DescribeTable describes a table or view, or one of its partitions or columns.
type DescribeTable struct {
	command
	Name, Column   []string
	Partition      PartitionSpec
	Extended, JSON bool
}

// DescribeDatabase describes a database.
type DescribeDatabase struct {
	command
	Name     []string
	Extended bool
}

// DescribeFunction shows a function's documentation.
type DescribeFunction struct {
	command
	Name     []string
	Extended bool
}

// Use chooses the session's database. A name may be the catalog's alone.
type Use struct {
	command
	Name []string
	// Catalog says that the name must be a catalog's, and Database that it must not.
	Catalog, Database bool
}

// DeclareVariables defines session variables.
type DeclareVariables struct {
	command
	Names   [][]string
	Replace bool
	Type    *types.Type // nil for the default's
	Default *Written
}

// SetVariables assigns the one row of a query.
type SetVariables struct {
	command
	Names [][]string
	Query Relation
}

// ExecuteImmediate runs the statement in a string.
type ExecuteImmediate struct {
	command
	SQL   Expr
	Into  [][]string
	Using []Expr // each may be an Alias
}

// CacheTable keeps a table's rows in memory. With a Query, it first defines a temporary view.
type CacheTable struct {
	command
	Name         []string
	Lazy         bool
	StorageLevel string
	Query        Relation
}

// UncacheTable releases a cached table, or without a Name all of them.
type UncacheTable struct {
	command
	Name     []string
	IfExists bool
}

// Refresh drops what is remembered of a table, a function or a path.
type Refresh struct {
	command
	Table, Function []string
	Path            string
}

// command makes a Statement of whatever embeds it.
type command struct{}

func (command) isStatement()  {}
func (*Query) isStatement()   {}
func (*Explain) isStatement() {}
func (*Set) isStatement()     {}
func (*Reset) isStatement()   {}

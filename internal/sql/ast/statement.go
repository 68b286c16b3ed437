package ast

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

// CreateView defines a temporary view.
type CreateView struct {
	Name    string
	Replace bool
	// Query is an Aliased if the statement lists column names, and a Read if it
	// has USING, with the option "path" moved to Paths and the other keys in lower case.
	Query Relation
}

// DropView removes a view.
type DropView struct {
	Name     []string
	IfExists bool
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
	ShowViews
	ShowFunctions
)

// Show lists names.
type Show struct {
	Kind ShowKind
	// Pattern is alternatives separated by |, in which * matches anything. Empty matches all.
	Pattern string
}

// Describe lists the columns of a query, or of a view if Relation is a Table.
type Describe struct{ Relation Relation }

// DescribeFunction shows a function's documentation.
type DescribeFunction struct {
	Name     string
	Extended bool
}

func (*Query) isStatement()            {}
func (*Explain) isStatement()          {}
func (*CreateView) isStatement()       {}
func (*DropView) isStatement()         {}
func (*Set) isStatement()              {}
func (*Reset) isStatement()            {}
func (*Show) isStatement()             {}
func (*Describe) isStatement()         {}
func (*DescribeFunction) isStatement() {}

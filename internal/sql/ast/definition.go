package ast

import "github.com/carbidesql/carbide/internal/column/types"

// Written is an expression with its text, for whatever is stored as SQL.
type Written struct {
	SQL  string
	Expr Expr
}

// ColumnDefinition declares a column, or a function's parameter. Its type keeps
// the lengths of CHAR and VARCHAR, and its metadata has its comment.
type ColumnDefinition struct {
	types.Field
	Default, Generated *Written
	Identity           *Identity
}

// Identity is GENERATED ... AS IDENTITY.
type Identity struct {
	Start, Step int64
	ByDefault   bool // rows may bring their own values
}

// Constraint is a CHECK, or if Check is nil a key or UNIQUE, which only informs.
type Constraint struct {
	Name  string
	Check *Written
}

// Buckets is CLUSTERED BY ... INTO n BUCKETS.
type Buckets struct {
	Count           int
	Columns, SortBy []string
}

// PartitionValue is one item of PARTITION (...). Without a Value it is dynamic.
type PartitionValue struct {
	Column string
	Value  Expr
}

// PartitionSpec chooses partitions. It is nil if the statement has none.
type PartitionSpec []PartitionValue

// CreateDatabase defines a database.
type CreateDatabase struct {
	command
	Name              []string
	IfNotExists       bool
	Comment, Location string
	Properties        map[string]string
}

// AlterDatabase changes what it has a value for.
type AlterDatabase struct {
	command
	Name     []string
	Comment  *string
	Location string
	Set      map[string]string
	Unset    []string
}

// CreateTable defines a table, by at most one of Columns, Query and Like.
type CreateTable struct {
	command
	Name []string
	// Replace is OR REPLACE, and with MustExist REPLACE TABLE.
	IfNotExists, Replace, MustExist, External bool

	Columns     []ColumnDefinition
	Constraints []Constraint
	Query       Relation
	Like        []string

	Format, Location       string
	Options, Properties    map[string]string
	Comment                *string
	PartitionBy, ClusterBy []string
	Transforms             []Transform
	Buckets                *Buckets
}

// SchemaBinding is how a view meets a change in the columns that it reads.
type SchemaBinding string

// The modes of WITH SCHEMA.
const (
	StrictBinding   SchemaBinding = "BINDING"
	Compensation    SchemaBinding = "COMPENSATION"
	TypeEvolution   SchemaBinding = "TYPE EVOLUTION"
	SchemaEvolution SchemaBinding = "EVOLUTION"
)

// Lifetime is how long a view or a function lasts.
type Lifetime uint8

// The lifetimes: until it is dropped, as long as the session, or as long as the server.
const (
	Permanent Lifetime = iota
	Temporary
	GlobalTemporary
)

// CreateView defines a view.
type CreateView struct {
	command
	Name                 []string
	Lifetime             Lifetime
	Replace, IfNotExists bool
	// Columns have names and comments only.
	Columns    []types.Field
	Comment    *string
	Properties map[string]string
	Binding    SchemaBinding // empty for the default
	// Query is a Read if the statement has USING, with the option "path" moved to Paths.
	Query Relation
	// SQL is the text of the query. It is empty for USING and for a DataFrame.
	SQL string
	// Frame says that the query is a DataFrame, in which other views keep the meaning they have now.
	Frame bool
}

// CreateFunction defines a function whose body is SQL.
type CreateFunction struct {
	command
	Name                            []string
	Temporary, Replace, IfNotExists bool
	Parameters                      []ColumnDefinition
	// Returns is nil to infer it. For a Table function it is a struct of the columns.
	Returns *types.Type
	Table   bool
	Comment *string
	// Deterministic and ContainsSQL are nil unless they are declared.
	Deterministic, ContainsSQL *bool
	// Body is the text after RETURN.
	Body string
}

// ObjectKind is the word after DROP.
type ObjectKind string

// The things that can be dropped.
const (
	DatabaseObject          ObjectKind = "DATABASE"
	TableObject             ObjectKind = "TABLE"
	ViewObject              ObjectKind = "VIEW"
	FunctionObject          ObjectKind = "FUNCTION"
	TemporaryFunctionObject ObjectKind = "TEMPORARY FUNCTION"
	VariableObject          ObjectKind = "TEMPORARY VARIABLE"
)

// Drop removes something by name.
type Drop struct {
	command
	Purge             bool
	Kind              ObjectKind
	Name              []string
	IfExists, Cascade bool
}

// Truncate removes the rows of a table or of some of its partitions.
type Truncate struct {
	command
	Name      []string
	Partition PartitionSpec
}

// AnalyzeTable collects statistics, of every table in Database if it has no Name.
type AnalyzeTable struct {
	command
	Name, Database     []string
	Partition          PartitionSpec
	NoScan, AllColumns bool
	Columns            []string
}

// Insert writes a query's rows into a table that exists.
type Insert struct {
	command
	Name      []string
	Query     Relation
	Options   map[string]string
	Partition PartitionSpec
	// Columns are those that the query fills; nil for all. ByName takes them from the query.
	Columns                        []string
	ByName, Overwrite, IfNotExists bool
	// ReplaceWhere chooses the rows that the new ones replace.
	ReplaceWhere *Written
	// Frame says that this is DataFrame.writeTo, which needs a table with a log.
	Frame bool
}

// Save writes a query's rows as a DataFrame does, to a Table or else to a Path.
type Save struct {
	command
	Query        Relation
	Table        []string
	Format, Path string
	// Mode is "errorifexists", "append", "overwrite" or "ignore".
	Mode                   string
	Options                map[string]string
	PartitionBy, ClusterBy []string
	Buckets                *Buckets
}

// MultiInsert is several inserts, each an Insert or a Save, that share a FROM clause.
type MultiInsert struct {
	command
	Inserts []Statement
}

// Assign fits a query to the columns of a table, with the casts and checks that storing implies.
type Assign struct {
	Node
	Input Relation
	// Table is its name, for errors.
	Table string
	// Columns are the result's. Their types may have lengths.
	Columns []AssignedColumn
	// Given names the columns that Input fills, in its order. If it is nil they are all
	// that are not Fixed, or with ByName those that Input has the names of.
	Given  []string
	ByName bool
	// DefaultsOnly leaves Input as it is, apart from giving DEFAULT its values.
	DefaultsOnly bool
}

// AssignedColumn is a column of an Assign.
type AssignedColumn struct {
	types.Field
	// Default stands for DEFAULT and fills the column when Input does not. Nil is NULL.
	Default Expr
	// Fixed, if set, is the value in every row, and is cast whatever its type.
	Fixed Expr
}

func (*Assign) isRelation() {}

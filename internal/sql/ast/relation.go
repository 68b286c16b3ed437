package ast

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Relation is an unresolved query. Relations compose freely; a SELECT with all
// its clauses is, from the inside out, its FROM, Filter, Project or Aggregate,
// Having, Qualify, Distinct, Sort, Offset and Limit.
type Relation interface {
	Pos() sqlerr.Position
	isRelation()
}

// Table names a CTE, a view, a table, or files as in parquet.`/path`.
type Table struct {
	Node
	Name []string
	// Options are a reader's, for a table that has versions.
	Options map[string]string
}

// Read is files, to be opened through the source.Catalog.
type Read struct {
	Node
	Format  string // empty to go by the files' names
	Paths   []string
	Schema  []types.Field // nil to infer it
	Options map[string]string
}

// Source is a table that is open already.
type Source struct {
	Node
	Table source.Table
}

// Local is rows that have their types already, such as the result of a command.
type Local struct {
	Node
	Schema []types.Field
	Rows   [][]vector.Value
}

// OneRow is the input of a SELECT without FROM.
type OneRow struct{ Node }

// Values is an inline table. Its columns are col1, col2 and so on.
type Values struct {
	Node
	Rows [][]Expr
}

// TableFunction is a call in FROM, such as range(10) or explode(...).
type TableFunction struct {
	Node
	Name string
	Args []Expr
	// Python is the function, if it comes with the call.
	Python *function.Python
}

// Aliased gives a relation a name, new column names, or both.
type Aliased struct {
	Node
	Input   Relation
	Name    string   // empty leaves the columns without a qualifier
	Columns []string // nil keeps the names
}

// Filter keeps the rows for which a condition is true.
type Filter struct {
	Node
	Input     Relation
	Condition Expr
}

// Project is a select list. One with aggregate functions makes a single group.
type Project struct {
	Node
	Input Relation
	Items []Expr
	// Operator is the word after |>, if the list is a pipe operator's. It then takes no aggregates.
	Operator string
}

// Pipe is the query before a |>. It has its input's columns and qualifiers, and
// hides all else in it from the clauses above.
type Pipe struct {
	Node
	Input Relation
}

// Aggregate is a select list over groups. Items are the whole output, so they
// repeat the keys that are to be in it.
type Aggregate struct {
	Node
	Input Relation
	Items []Expr
	// Groups are the items of GROUP BY. A key may be an Alias, whose name is ignored.
	Groups []Group
	// All is GROUP BY ALL, unless the input has a column of that name, which Groups then holds.
	All bool
	// Ordinals means that an integer literal as a key stands for that item.
	Ordinals bool
	// Piped is |> AGGREGATE: the keys come out before the items, and ordinals count the input's columns.
	Piped bool
}

// GroupKind is the form of an item of GROUP BY.
type GroupKind uint8

// The forms of a Group.
const (
	GroupKeys GroupKind = iota // one set of keys
	Rollup
	Cube
	GroupingSets
)

// Group is an item of GROUP BY: Keys, or else a way to combine Parts. Keys
// beside Parts are those that GROUP BY a, b GROUPING SETS (...) lists first.
type Group struct {
	Kind  GroupKind
	Keys  []Expr
	Parts []Group
}

// Having filters groups. Its condition may use the keys and aggregate functions
// of the Aggregate that is its input.
type Having struct {
	Node
	Input     Relation
	Condition Expr
}

// Qualify filters on window functions, over the input of the select list under it.
type Qualify struct {
	Node
	Input     Relation
	Condition Expr
}

// Distinct removes duplicate rows.
type Distinct struct {
	Node
	Input Relation
}

// Sort orders rows. The keys may use the input of a select list under it.
type Sort struct {
	Node
	Input Relation
	Keys  []SortKey
	// Ordinals means that an integer literal as a key stands for that column,
	// and the lone name ALL for every column.
	Ordinals bool
	// WithinPartitions is SORT BY, which promises no total order.
	WithinPartitions bool
}

// Limit keeps the first rows. LIMIT ALL has no Count.
type Limit struct {
	Node
	Input Relation
	Count Expr
}

// Offset skips the first rows.
type Offset struct {
	Node
	Input Relation
	Count Expr
}

// JoinType says which rows a join returns.
type JoinType uint8

// The join types. A cross join is Inner without a condition.
const (
	Inner JoinType = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
)

// Join pairs rows by at most one of Condition, Using and Natural.
type Join struct {
	Node
	Left, Right Relation
	Type        JoinType
	Condition   Expr
	Using       []string
	Natural     bool
	Lateral     bool // Right may use the columns of Left
}

// SetOperator is UNION, INTERSECT or EXCEPT.
type SetOperator uint8

// The set operators.
const (
	Union SetOperator = iota
	Intersect
	Except
)

func (o SetOperator) String() string { return [...]string{"UNION", "INTERSECT", "EXCEPT"}[o] }

// SetOperation combines two or more inputs from left to right, matching their columns by place.
type SetOperation struct {
	Node
	Operator SetOperator
	All      bool
	Inputs   []Relation
}

// With names queries for use in Body, and each for use in those after it.
type With struct {
	Node
	Recursive bool
	Tables    []CommonTable
	Body      Relation
}

// CommonTable is one query of a WITH clause.
type CommonTable struct {
	Node
	Name    string
	Columns []string // nil keeps the query's names
	Query   Relation
	// MaxLevels, if set, takes the place of the setting that limits recursion.
	MaxLevels *int64
}

// WithWindows names windows for use in Body.
type WithWindows struct {
	Node
	Windows []NamedWindow
	Body    Relation
}

// NamedWindow is one item of a WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// LateralView joins each row with those that a generator makes of it.
type LateralView struct {
	Node
	Input     Relation
	Generator *Call
	Outer     bool
	Name      string
	Columns   []string // nil for the generator's own names
}

// Pivot turns values of the For columns into columns of aggregates.
type Pivot struct {
	Node
	Input      Relation
	Aggregates []Expr
	For        []Expr
	Values     []Expr // each may be an Alias, and is a Row if For has several columns
}

// Unpivot turns sets of columns into rows.
type Unpivot struct {
	Node
	Input        Relation
	ValueNames   []string
	LabelName    string
	Sets         []UnpivotSet
	IncludeNulls bool
}

// UnpivotSet is the columns that make one row of an Unpivot.
type UnpivotSet struct {
	Columns []Expr
	Label   string // empty for the columns' names
}

// Sample keeps each row with a probability.
type Sample struct {
	Node
	Input    Relation
	Fraction float64
	Seed     *int64
}

// Repartition changes where rows are and not which there are. It deals them out
// by the hash of Keys, by ranges of Order, or else evenly.
type Repartition struct {
	Node
	Input Relation
	Keys  []Expr
	Order []SortKey
	Count *int // nil leaves the number of partitions to the planner
	// Coalesce only joins neighbouring partitions.
	Coalesce bool
}

// Hint advises the planner, and never changes a result.
type Hint struct {
	Node
	Input Relation
	Name  string
	Args  []Expr
}

func (*Table) isRelation()         {}
func (*Read) isRelation()          {}
func (*Source) isRelation()        {}
func (*Local) isRelation()         {}
func (*OneRow) isRelation()        {}
func (*Values) isRelation()        {}
func (*TableFunction) isRelation() {}
func (*Aliased) isRelation()       {}
func (*Filter) isRelation()        {}
func (*Project) isRelation()       {}
func (*Pipe) isRelation()          {}
func (*Aggregate) isRelation()     {}
func (*Having) isRelation()        {}
func (*Qualify) isRelation()       {}
func (*Distinct) isRelation()      {}
func (*Sort) isRelation()          {}
func (*Limit) isRelation()         {}
func (*Offset) isRelation()        {}
func (*Join) isRelation()          {}
func (*SetOperation) isRelation()  {}
func (*With) isRelation()          {}
func (*WithWindows) isRelation()   {}
func (*LateralView) isRelation()   {}
func (*Pivot) isRelation()         {}
func (*Unpivot) isRelation()       {}
func (*Sample) isRelation()        {}
func (*Repartition) isRelation()   {}
func (*Hint) isRelation()          {}

package ast

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// The nodes in this file have no spelling in SQL.

// DataFrame marks one step of a DataFrame program, so that df.column can name it.
// A Filter or Sort that is such a step may also read the columns that the
// steps before it dropped.
type DataFrame struct {
	Node
	ID    int64
	Input Relation
	// Detached means that it is a subquery or a view, and no input of the step around it.
	Detached bool
}

// Origin ties a Name or a Star to the columns of one DataFrame.
type Origin struct{ ID int64 }

// WithColumns replaces the columns of each alias's name, and appends the other aliases.
type WithColumns struct {
	Node
	Input   Relation
	Columns []*Alias
}

// RenameColumns applies each pair of an old and a new name in turn.
type RenameColumns struct {
	Node
	Input Relation
	Pairs [][2]string
}

// DropColumns removes the columns that it finds.
type DropColumns struct {
	Node
	Input Relation
	// Names are taken as they are, and match every column of that name.
	Names   []string
	Columns []*Name
}

// Deduplicate keeps one row for each value of the named columns.
type Deduplicate struct {
	Node
	Input Relation
	Names []string
}

// UnionByName is UNION ALL with columns and fields matched by name.
type UnionByName struct {
	Node
	Left, Right Relation
	// AllowMissing fills what one side lacks with NULL.
	AllowMissing bool
}

// ToSchema picks, orders and casts columns and fields by name.
type ToSchema struct {
	Node
	Input  Relation
	Schema []types.Field
}

// FillMissing replaces NULL and NaN. One value goes into those of the columns
// that suit its type, and several each into its own column.
type FillMissing struct {
	Node
	Input   Relation
	Columns []*Name // nil for all
	Values  []*Literal
}

// DropMissing keeps the rows in which enough of the columns are neither NULL nor NaN.
type DropMissing struct {
	Node
	Input   Relation
	Columns []*Name // nil for all
	AtLeast *int32  // nil for every one
}

// ReplaceValues puts New[i] in place of Old[i], in the columns that suit their type.
type ReplaceValues struct {
	Node
	Input    Relation
	Columns  []*Name // nil for all
	Old, New []*Literal
}

// GroupedPivot is a Pivot that states its keys.
type GroupedPivot struct {
	Pivot
	Keys []Expr
}

// Melt is an Unpivot that states the columns to keep.
type Melt struct {
	Node
	Input                Relation
	Kept                 []Expr
	Values               []Expr // nil for all that are not kept
	LabelName, ValueName string
}

// Observe computes aggregates of the rows that pass, for whoever runs the query.
type Observe struct {
	Node
	Input    Relation
	Metrics  []Expr
	Observer source.Observer
}

// Parameterized is SQL with the values of its own :name and ? markers.
type Parameterized struct {
	Node
	Query      Relation
	Named      map[string]Expr
	Positional []Expr
}

func (*DataFrame) isRelation()     {}
func (*WithColumns) isRelation()   {}
func (*RenameColumns) isRelation() {}
func (*DropColumns) isRelation()   {}
func (*Deduplicate) isRelation()   {}
func (*UnionByName) isRelation()   {}
func (*ToSchema) isRelation()      {}
func (*FillMissing) isRelation()   {}
func (*DropMissing) isRelation()   {}
func (*ReplaceValues) isRelation() {}
func (*Melt) isRelation()          {}
func (*Parameterized) isRelation() {}
func (*Observe) isRelation()       {}

// Package ast holds unresolved plans: queries as the user stated them, with
// names that have not been looked up and expressions that have no types yet.
//
// The SQL parser and the DataFrame interfaces all build these trees. They are
// immutable, so a view or a DataFrame may appear in many queries.
package ast

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Node is the place of a piece of a query in its text. Trees that were not
// parsed leave it zero.
type Node struct{ Position sqlerr.Position }

// Pos returns the place.
func (n Node) Pos() sqlerr.Position { return n.Position }

// Expr is an unresolved expression.
type Expr interface {
	Pos() sqlerr.Position
	isExpr()
}

// Literal is a constant.
type Literal struct {
	Node
	Value vector.Value
	Type  types.Type
}

// TypedLiteral is a constant such as DATE '2024-01-31', whose value can depend
// on the session's time zone and clock.
type TypedLiteral struct {
	Node
	Type types.Type
	Text string
}

// Name is a column, with any qualifier before it and any fields after it.
type Name struct {
	Node
	Parts []string
	// Origin is set for df.column.
	Origin *Origin
}

// Star is all columns of the input, or of a table or struct.
type Star struct {
	Node
	Qualifier []string
	Except    []*Name
	// Replacement, if set, takes the place and the name of the one column in Except.
	Replacement Expr
	// Pattern, if set, is a regular expression that the columns' whole names must match.
	Pattern string
	// Origin is set for df["*"].
	Origin *Origin
}

// Call applies a function or an operator. Operators go by the names that Spark
// Connect gives them: "+", "==" or "=", "!=", "and", "or", "not", "negative",
// "isnull", "in", "like", "between" and so on. "and" and "or" take any number of terms.
type Call struct {
	Node
	Name     string // in any case
	Args     []Expr
	Distinct bool
	Filter   Expr
	Nulls    NullTreatment
	// WithinGroup is the ordering of WITHIN GROUP (ORDER BY ...).
	WithinGroup []SortKey
	Over        *Window
	// Python is the function, if it comes with the call.
	Python *function.Python
}

// VariantPath is the name of the call that value:path makes, of the value, the path and its last field.
const VariantPath = ":"

// NullTreatment is a call's IGNORE NULLS or RESPECT NULLS.
type NullTreatment uint8

// The treatments of NULL.
const (
	DefaultNulls NullTreatment = iota
	IgnoreNulls
	RespectNulls
)

// Cast is CAST, TRY_CAST or the :: operator.
type Cast struct {
	Node
	Value Expr
	Type  types.Type
	Try   bool
}

// Case is CASE WHEN. With an Operand, each When is a value to compare it to.
type Case struct {
	Node
	Operand    Expr
	When, Then []Expr
	Else       Expr // may be nil
}

// Alias names an item of a select list. Only a generator takes several names.
type Alias struct {
	Node
	Value Expr
	Names []string
	// Metadata, if set, takes the place of what a column that is only renamed would keep.
	Metadata *string
}

// Extract is value[key] or value.field: an element, a map's value or a field.
type Extract struct {
	Node
	Value, Key Expr
	Dotted     bool
}

// Row is a list in parentheses, (a, b), which makes a struct.
type Row struct {
	Node
	Fields []Expr
}

// SubqueryKind is the way an expression uses a query.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// Subquery is a query inside an expression.
type Subquery struct {
	Node
	Kind   SubqueryKind
	Query  Relation
	Values []Expr // the left side of IN
	// Fingerprint is the same for queries that were written alike. It may be empty.
	Fingerprint string
}

// Lambda is a function argument such as (x, i) -> x + i.
type Lambda struct {
	Node
	Parameters []string
	Body       Expr
}

// NamedArgument is a function argument of the form name => value.
type NamedArgument struct {
	Node
	Name  string
	Value Expr
}

// Parameter is :name, or else the Index-th ? of a statement, counted from 0.
type Parameter struct {
	Node
	Name  string
	Index int
}

// SortKey is one item of an ORDER BY.
type SortKey struct {
	Value      Expr
	Descending bool
	NullsFirst bool // without a NULLS clause, the opposite of Descending
}

// Window is an OVER clause. One that has a Name stands for that named window.
type Window struct {
	Node
	Name        string
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame // nil for the default
}

// Frame is a ROWS or RANGE clause.
type Frame struct {
	Range      bool
	Start, End Bound
}

// BoundKind is the form of one end of a frame.
type BoundKind uint8

// The forms of a frame's end, in the order of the rows they mean.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one end of a frame.
type Bound struct {
	Kind   BoundKind
	Offset Expr // for Preceding and Following; a negative one reverses the direction
}

func (*Literal) isExpr()       {}
func (*TypedLiteral) isExpr()  {}
func (*Name) isExpr()          {}
func (*Star) isExpr()          {}
func (*Call) isExpr()          {}
func (*Cast) isExpr()          {}
func (*Case) isExpr()          {}
func (*Alias) isExpr()         {}
func (*Extract) isExpr()       {}
func (*Row) isExpr()           {}
func (*Subquery) isExpr()      {}
func (*Lambda) isExpr()        {}
func (*NamedArgument) isExpr() {}
func (*Parameter) isExpr()     {}

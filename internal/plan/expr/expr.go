// Package expr holds resolved expressions: immutable, typed trees whose casts
// are all explicit and whose columns are ids.
package expr

import (
	"slices"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Expr is a scalar expression. Aggregate and window calls are not: they belong
// to their plan nodes, and expressions above refer to their output columns.
type Expr interface {
	Type() types.Type
	Nullable() bool
	Children() []Expr
	// WithChildren returns a copy with other children of the same types.
	WithChildren([]Expr) Expr
}

// ColumnID identifies a column. Exactly one node of a plan defines each.
type ColumnID int64

var lastColumnID atomic.Int64

// LeaveIDs keeps a worker from making columns with the ids that its coordinator gives out.
func LeaveIDs() { lastColumnID.Store(1 << 62) }

// Column is a column of a plan's output, and an expression that reads it.
// Compare columns by ID: copies can differ in name and in being nullable.
type Column struct {
	ID ColumnID
	types.Field
}

// NewColumn returns a column with a new id.
func NewColumn(name string, t types.Type, nullable bool) *Column {
	return &Column{ColumnID(lastColumnID.Add(1)), types.Field{Name: name, Type: t, Nullable: nullable}}
}

// Literal is a constant.
type Literal struct {
	Value    vector.Value
	DataType types.Type
}

// The Boolean literals.
var (
	True  = &Literal{true, types.Boolean}
	False = &Literal{false, types.Boolean}
)

// Call applies a function, operator or cast to arguments that are all evaluated.
type Call struct {
	Function *function.Scalar
	Args     []Expr
	Position sqlerr.Position
}

// And is true if all terms are. A term runs only on rows that no earlier term made false.
type And struct{ Terms []Expr }

// Or is true if any term is. A term runs only on rows that no earlier term made true.
type Or struct{ Terms []Expr }

// Case is CASE WHEN and IF. Each part runs only on the rows that reach it.
type Case struct {
	When, Then []Expr
	Else       Expr // a NULL literal if the query has none
}

// Coalesce is its first argument that is not NULL. Later ones do not run on that row.
type Coalesce struct{ Args []Expr }

// Named defines a column as an expression. One that only passes a column on
// has that column as both.
type Named struct {
	Column *Column
	Expr   Expr
}

// SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Type implements Expr.
func (e *Column) Type() types.Type { return e.Field.Type }

// Nullable implements Expr.
func (e *Column) Nullable() bool { return e.Field.Nullable }

// Children implements Expr.
func (e *Column) Children() []Expr { return nil }

// WithChildren implements Expr.
func (e *Column) WithChildren([]Expr) Expr { return e }

// Type implements Expr.
func (e *Literal) Type() types.Type { return e.DataType }

// Nullable implements Expr.
func (e *Literal) Nullable() bool { return e.Value == nil }

// Children implements Expr.
func (e *Literal) Children() []Expr { return nil }

// WithChildren implements Expr.
func (e *Literal) WithChildren([]Expr) Expr { return e }

// Type implements Expr.
func (e *Call) Type() types.Type { return e.Function.Result }

// Nullable implements Expr.
func (e *Call) Nullable() bool {
	return e.Function.Nullable || e.Function.Strict && slices.ContainsFunc(e.Args, Expr.Nullable)
}

// Children implements Expr.
func (e *Call) Children() []Expr { return e.Args }

// WithChildren implements Expr.
func (e *Call) WithChildren(args []Expr) Expr { return &Call{e.Function, args, e.Position} }

// Type implements Expr.
func (e *And) Type() types.Type { return types.Boolean }

// Nullable implements Expr.
func (e *And) Nullable() bool { return slices.ContainsFunc(e.Terms, Expr.Nullable) }

// Children implements Expr.
func (e *And) Children() []Expr { return e.Terms }

// WithChildren implements Expr.
func (e *And) WithChildren(terms []Expr) Expr { return &And{terms} }

// Type implements Expr.
func (e *Or) Type() types.Type { return types.Boolean }

// Nullable implements Expr.
func (e *Or) Nullable() bool { return slices.ContainsFunc(e.Terms, Expr.Nullable) }

// Children implements Expr.
func (e *Or) Children() []Expr { return e.Terms }

// WithChildren implements Expr.
func (e *Or) WithChildren(terms []Expr) Expr { return &Or{terms} }

// Type implements Expr.
func (e *Case) Type() types.Type { return e.Else.Type() }

// Nullable implements Expr.
func (e *Case) Nullable() bool {
	return e.Else.Nullable() || slices.ContainsFunc(e.Then, Expr.Nullable)
}

// Children implements Expr.
func (e *Case) Children() []Expr { return slices.Concat(e.When, e.Then, []Expr{e.Else}) }

// WithChildren implements Expr.
func (e *Case) WithChildren(parts []Expr) Expr {
	n := len(e.When)
	return &Case{parts[:n], parts[n : 2*n], parts[2*n]}
}

// Type implements Expr.
func (e *Coalesce) Type() types.Type { return e.Args[0].Type() }

// Nullable implements Expr.
func (e *Coalesce) Nullable() bool {
	return !slices.ContainsFunc(e.Args, func(arg Expr) bool { return !arg.Nullable() })
}

// Children implements Expr.
func (e *Coalesce) Children() []Expr { return e.Args }

// WithChildren implements Expr.
func (e *Coalesce) WithChildren(args []Expr) Expr { return &Coalesce{args} }

package expr

import "github.com/carbidesql/carbide/internal/function"

// Aggregate defines a column as an aggregate function of a group's rows.
type Aggregate struct {
	Column   *Column
	Function *function.Aggregate
	Args     []Expr
	Distinct bool
	Filter   Expr // nil for all rows
}

// WindowKind says what a window call computes.
type WindowKind uint8

// The kinds of window call, with their arguments.
const (
	AggregateOverFrame WindowKind = iota // those of the aggregate function
	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile    // the number of buckets, an INT literal
	Lag      // the value, the offset as an INT literal, the default
	Lead     // as Lag
	NthValue // the value, n as an INT literal
)

// Window defines a column as a function of the rows around each row.
type Window struct {
	Column      *Column
	Kind        WindowKind
	Function    *function.Aggregate // for AggregateOverFrame
	Args        []Expr
	IgnoreNulls bool // for Lag, Lead and NthValue
	Frame       Frame
}

// Frame is the rows of its partition that a window call sees.
type Frame struct {
	Range      bool // RANGE, not ROWS
	Start, End Bound
}

// BoundKind is the form of one end of a frame.
type BoundKind uint8

// The forms of a frame's end.
const (
	Unbounded BoundKind = iota
	CurrentRow
	Offset
)

// Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Rows is the Offset of a ROWS frame, negative for PRECEDING.
	Rows int64
	// Value is the Offset of a RANGE frame: the value of the only sort key at
	// which the frame ends, such as key - 5, in the key's type.
	Value Expr
}

// Package logical holds resolved query plans: immutable trees that say what a
// query computes, not how.
package logical

import (
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Plan is a relation.
type Plan interface {
	Output() []*expr.Column
	Inputs() []Plan
	// WithInputs returns a copy with other inputs.
	WithInputs([]Plan) Plan
}

// Scan reads a table. The analyzer selects all of it, and the optimizer narrows that.
type Scan struct {
	Name      string // the table's, if it has one
	Table     source.Table
	Selection source.Selection
}

// Values is rows of expressions that read no column. A query without FROM
// reads one row of no columns.
type Values struct {
	Columns []*expr.Column
	Rows    [][]expr.Expr
	// Source, if set, is the table whose metadata gave the row, which holds the Pushed aggregates.
	Source source.Table
	Pushed []string
}

// Range is the BIGINT values from Start up to End.
type Range struct {
	Column           *expr.Column
	Start, End, Step int64
}

// Filter keeps the rows for which all terms are true. A term runs only on rows
// that passed those before it.
type Filter struct {
	Input Plan
	Terms []expr.Expr
}

// Project computes columns. The same column may be passed on more than once.
type Project struct {
	Input Plan
	Items []expr.Named
}

// Aggregate returns the keys and then the calls of each group. Without keys it
// returns one row even for no input, and without calls it is DISTINCT.
type Aggregate struct {
	Input Plan
	Keys  []expr.Named
	Calls []expr.Aggregate
}

// Expand returns every row once for each list of expressions, as grouping sets need.
type Expand struct {
	Input   Plan
	Columns []*expr.Column
	Lists   [][]expr.Expr
}

// JoinType says which rows a join returns.
type JoinType uint8

// The join types. Those from LeftSemi on return each left row at most once.
const (
	Inner JoinType = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
	// Existence adds to each left row a Boolean that says whether it has a match.
	Existence
	// LeftSingle is LeftOuter where a second match is an error, for scalar subqueries.
	LeftSingle
)

func (t JoinType) String() string {
	return [...]string{"Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", "ExistenceJoin", "LeftSingle"}[t]
}

// Join pairs the rows for which all terms are true.
type Join struct {
	Left, Right Plan
	Type        JoinType
	Terms       []expr.Expr
	Exists      *expr.Column // of an Existence join
	// Lateral means that Right reads columns of Left. Decorrelation removes that.
	Lateral bool
}

// Sort orders all rows.
type Sort struct {
	Input Plan
	Keys  []expr.SortKey
	// Local orders only each partition of a Repartition below.
	Local bool
}

// NoLimit is the Count of a Limit that only has an offset.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Plan
	Offset, Count int64
}

// Union returns all rows of each branch. Their columns match Columns by place and type.
type Union struct {
	Branches []Plan
	Columns  []*expr.Column
}

// Window adds a column per call to the input's.
type Window struct {
	Input       Plan
	PartitionBy []expr.Expr
	OrderBy     []expr.SortKey
	Calls       []expr.Window
}

// Generate repeats each row for every element of an array or entry of a map,
// and adds the position if asked, then the element or the key and value.
type Generate struct {
	Input        Plan
	Collection   expr.Expr
	Columns      []*expr.Column
	WithPosition bool
	Outer        bool // keep, with NULLs, a row whose collection is NULL or empty
}

// Write stores the rows and returns none. Names are those of the stored columns.
type Write struct {
	Input Plan
	Names []string
	Sink  source.Sink
}

// Output implements Plan.
func (p *Scan) Output() []*expr.Column { return p.Selection.Output }

// Output implements Plan.
func (p *Values) Output() []*expr.Column { return p.Columns }

// Output implements Plan.
func (p *Range) Output() []*expr.Column { return []*expr.Column{p.Column} }

// Output implements Plan.
func (p *Filter) Output() []*expr.Column { return p.Input.Output() }

// Output implements Plan.
func (p *Project) Output() []*expr.Column { return expr.Defined(p.Items) }

// Output implements Plan.
func (p *Aggregate) Output() []*expr.Column {
	columns := expr.Defined(p.Keys)
	for _, call := range p.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Output implements Plan.
func (p *Expand) Output() []*expr.Column { return p.Columns }

// Output implements Plan.
func (p *Join) Output() []*expr.Column {
	left := p.Left.Output()
	switch p.Type {
	case LeftSemi, LeftAnti:
		return left
	case Existence:
		return append(slices.Clip(left), p.Exists)
	case LeftOuter, LeftSingle:
		return slices.Concat(left, expr.OrNull(p.Right.Output()))
	case RightOuter:
		return slices.Concat(expr.OrNull(left), p.Right.Output())
	case FullOuter:
		return expr.OrNull(slices.Concat(left, p.Right.Output()))
	default:
		return slices.Concat(left, p.Right.Output())
	}
}

// Output implements Plan.
func (p *Sort) Output() []*expr.Column { return p.Input.Output() }

// Output implements Plan.
func (p *Limit) Output() []*expr.Column { return p.Input.Output() }

// Output implements Plan.
func (p *Union) Output() []*expr.Column { return p.Columns }

// Output implements Plan.
func (p *Window) Output() []*expr.Column {
	columns := slices.Clip(p.Input.Output())
	for _, call := range p.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Output implements Plan.
func (p *Generate) Output() []*expr.Column { return slices.Concat(p.Input.Output(), p.Columns) }

// Output implements Plan.
func (p *Write) Output() []*expr.Column { return nil }

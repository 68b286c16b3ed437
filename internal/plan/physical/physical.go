// Package physical holds plans that say how a query runs. They are plain data:
// each worker's state lives in the exec packages.
package physical

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Plan is an operator with its inputs.
type Plan interface {
	Output() []*expr.Column
	Inputs() []Plan
	EstimatedRows() float64
	Base() *Node
}

// Node is what every operator has.
type Node struct {
	// Columns are those of the operator's batches, in order.
	Columns []*expr.Column
	// Rows is the optimizer's estimate, which only ever guides speed.
	Rows float64
	// IgnoredHints, at the root, says which of the query's hints were not followed, and why.
	IgnoredHints []string
}

// Base implements Plan.
func (n *Node) Base() *Node { return n }

// Output implements Plan.
func (n *Node) Output() []*expr.Column { return n.Columns }

// EstimatedRows implements Plan.
func (n *Node) EstimatedRows() float64 { return n.Rows }

// RuntimeFilterID ties an operator that learns a filter to the scans that use it.
// The zero value stands for no filter.
type RuntimeFilterID int

// RuntimeFilterUse applies a filter to one of a scan's Selection.Columns. A
// join's filter exists once its build side has run, which is before anything
// on its probe side starts; a scan ignores a filter that does not exist.
type RuntimeFilterUse struct {
	ID     RuntimeFilterID
	Column *expr.Column
	// Key is what the filter tests: the column, or a conversion of it.
	Key expr.Expr
}

// Scan reads a table.
type Scan struct {
	Node
	Name           string
	Table          source.Table
	Selection      source.Selection
	RuntimeFilters []RuntimeFilterUse
}

// Values is rows of expressions that read no column.
type Values struct {
	Node
	Lists [][]expr.Expr
	// Source and Pushed are as in logical.Values.
	Source source.Table
	Pushed []string
}

// Range is the BIGINT values from Start up to End.
type Range struct {
	Node
	Start, End, Step int64
}

// Filter keeps the rows that pass all terms. Its columns are a subset of its input's.
type Filter struct {
	Node
	Input Plan
	Terms []expr.Expr
}

// Project computes each of its columns.
type Project struct {
	Node
	Input Plan
	Exprs []expr.Expr
}

// Expand returns every row once for each list of expressions.
type Expand struct {
	Node
	Input Plan
	Lists [][]expr.Expr
}

// Generate is logical.Generate. Its columns are a subset of its input's, then Generated.
type Generate struct {
	Node
	Input        Plan
	Collection   expr.Expr
	Generated    []*expr.Column
	WithPosition bool
	Outer        bool
}

// Phase is one half of an aggregation.
type Phase uint8

// The phases.
const (
	Partial Phase = iota // each worker combines the rows that it sees
	Final                // the workers' groups are merged
)

// Half says which part of an aggregation runs here, if it is divided among processes.
type Half uint8

// The halves.
const (
	Whole   Half = iota
	Saving       // gives the keys, and then the columns in which the calls save their states
	Merging      // takes those
)

// Aggregate is one phase of an aggregation. The planner always builds
// Final over Exchange over Partial, with the same keys and calls in both.
// The columns are the keys, then the calls; below Final the calls are states.
type Aggregate struct {
	Node
	Input Plan
	Phase Phase
	// Sorted means that rows with equal keys arrive together, so no hash table
	// is needed. No call is then Distinct.
	Sorted bool
	Half   Half
	Keys   []expr.Named
	Calls  []expr.Aggregate
}

// Distribution is how an Exchange deals out rows.
type Distribution uint8

// The distributions.
const (
	SinglePartition Distribution = iota
	HashPartitioning
	RangePartitioning
	Broadcast
)

// Exchange brings together the rows that the operator above must see together.
// On one machine that operator does it in memory, as part of its own work.
type Exchange struct {
	Node
	Input        Plan
	Distribution Distribution
	Keys         []expr.Expr    // of HashPartitioning
	Order        []expr.SortKey // of RangePartitioning
	Partitions   int            // where the rows are really dealt out, and otherwise 0
}

// Repartition deals rows into Count partitions, as the user asked. Its columns
// are a subset of its input's.
type Repartition struct {
	Node
	Input  Plan
	Method logical.Method
	Keys   []expr.SortKey
	Count  int
	// Partition is the INT that says where a row goes, for the methods with keys.
	Partition expr.Expr
}

// Sort orders all rows, over a RangePartitioning Exchange, or if Local each
// partition of its input. Its columns are a subset of its input's.
type Sort struct {
	Node
	Input Plan
	Keys  []expr.SortKey
	Local bool
}

// TopN is a Sort that skips Offset rows and keeps the next Count.
type TopN struct {
	Node
	Input         Plan
	Keys          []expr.SortKey
	Offset, Count int64
	// Filter is learnt from the worst value of the first key that is still kept.
	Filter RuntimeFilterID
}

// Limit skips Offset rows and keeps the next Count, which may be logical.NoLimit.
type Limit struct {
	Node
	Input         Plan
	Offset, Count int64
}

// Union returns the rows of each branch in turn.
type Union struct {
	Node
	Branches []Plan
}

// Window sorts each partition and computes the calls, over a HashPartitioning
// or SinglePartition Exchange. Its columns are a subset of its input's and the calls'.
type Window struct {
	Node
	Input       Plan
	PartitionBy []expr.Expr
	OrderBy     []expr.SortKey
	Calls       []expr.Window
}

// GroupLimit drops rows that cannot rank among the first Count of their
// partition. The planner builds Window over Final over Exchange over Partial.
type GroupLimit struct {
	Node
	Input       Plan
	Phase       Phase
	PartitionBy []expr.Expr
	OrderBy     []expr.SortKey
	Ranking     expr.WindowKind // RowNumber, Rank or DenseRank
	Count       int
}

// Write stores the rows and returns none.
type Write struct {
	Node
	Input Plan
	Names []string
	Sink  source.Sink
}

// Schema returns the columns under the names that they are written with.
func (p *Write) Schema() []types.Field {
	schema := make([]types.Field, len(p.Names))
	for i, column := range p.Input.Output() {
		schema[i] = types.Field{Name: p.Names[i], Type: column.Type(), Nullable: column.Nullable()}
	}
	return schema
}

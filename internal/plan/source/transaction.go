package source

import (
	"context"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
)

// Versioned is one version of a table that keeps its history.
type Versioned interface {
	Table
	// AtVersion and AtTime return another version. The instant is in microseconds.
	AtVersion(ctx context.Context, version string) (Table, error)
	AtTime(ctx context.Context, instant int64) (Table, error)
	// Begin starts a transaction on this version. Nothing is touched before a sink is used.
	Begin(context.Context, *conf.Settings) (Transaction, error)
}

// Transaction is what MERGE, UPDATE, DELETE and compaction ask of a table
// format. Rows change by being deleted at their addresses and inserted anew;
// whether a deletion rewrites its file is the format's choice. Nothing shows
// before Commit, and a transaction ends with Commit or Abort. Queries may
// scan, write and Delete concurrently.
type Transaction interface {
	// Columns and Checks are what each new row must conform to.
	Columns() []Column
	Checks() []Check
	// Evolve adds the columns and fields that only the schema has, and widens types where the table allows that.
	Evolve(schema []types.Field) error

	// Target is the table with a last column that has each row's address, a
	// BIGINT. A commit fails if another has changed what its scans could have read.
	Target() (Table, error)
	// Depend makes the commit depend on all of a table, if that is this one.
	Depend(Table)

	Delete(addresses []int64)
	// DeletePartitions deletes what passes the selection's partition filters without reading it, and counts the rows.
	DeletePartitions(context.Context, Selection) (rows int64, err error)
	// Rows takes new rows of the table's columns. Unless ordered, it makes fewer files.
	Rows(ordered bool) Sink
	// Feed, which is nil if the table records no changes, takes rows of the table's
	// columns and then a ChangeType. If it gets any, it must get all of the transaction's.
	Feed() Sink
	// Compact asks for the partitions that pass the selection's filters to be put into
	// files of a good size, with rows that are near in the named columns together.
	Compact(ctx context.Context, selection Selection, clusterBy [][]string) error

	// Rewrites returns copies that have to be made, and must be called until it returns none.
	Rewrites(ctx context.Context, operation string) ([]Rewrite, error)
	Commit(context.Context, Summary) (Receipt, error)
	// Abort removes what was written. After Commit it does nothing.
	Abort()
}

// Ordered is a Transaction whose table may want its new rows in an order.
type Ordered interface{ SortBy() []SortColumn }

// SortColumn is a column to sort by, by its place in the table.
type SortColumn struct {
	Field                  int
	Descending, NullsFirst bool
}

// ChangeTarget is what Transaction.Target returns.
type ChangeTarget interface {
	// LacksStatistics reports whether no file can be skipped by a field of the schema.
	LacksStatistics(field int) bool
}

// The kinds of row in a change feed.
const (
	ChangeInsert = "insert"
	ChangeDelete = "delete"
	ChangeBefore = "update_preimage"
	ChangeAfter  = "update_postimage"
)

// Column is a column as it was declared, with NOT NULL at any depth.
type Column struct {
	types.Field
	// Default and Generated are SQL, or empty.
	Default, Generated string
	Identity           Identity // nil for most
}

// Identity hands out a column's values. It is safe for concurrent use.
type Identity interface {
	// Fill sets values that no row has had.
	Fill(values []int64) error
	// AllowsOwn reports whether a row may bring a value instead.
	AllowsOwn() bool
}

// Check is a condition in SQL that must be true of every row.
type Check struct{ Name, SQL string }

// Rewrite is a copy of all rows of From to To.
type Rewrite struct {
	From Table
	To   Sink
	// ClusterBy names columns, or fields inside them, by which the rows are to be Z-ordered.
	ClusterBy [][]string
	// SortBy is the order that they are to have otherwise, if any.
	SortBy []SortColumn
	// Rows is about how many there are.
	Rows int64
}

// Summary is what a table's history is told about a statement.
type Summary struct {
	// Operation is one of the constants below, or a format's own.
	Operation  string
	Parameters map[string]string
	// The counts of rows. UPDATE and DELETE count theirs as matched.
	Source, Inserted                   int64
	MatchedUpdated, MatchedDeleted     int64
	UnmatchedUpdated, UnmatchedDeleted int64
	// Searching is the time before the rewrites.
	Searching time.Duration
}

// The operations that are planned for every format.
const (
	Merge    = "MERGE"
	Update   = "UPDATE"
	Delete   = "DELETE"
	Optimize = "OPTIMIZE"
)

// Receipt describes a commit.
type Receipt struct {
	// Added and Removed are the sizes of data files.
	Added, Removed []int64
	// Compaction looked at Considered files, and rewrote some of Partitions partitions in Batches batches.
	Considered, Partitions, Batches int
	// Upkeep, if set, is a compaction that the table asks for after this commit. Its failure does no harm.
	Upkeep Transaction
}

// Derived is a table whose partition columns may be functions of its other columns.
type Derived interface {
	// Derivations returns the SQL of such columns by their places in the schema.
	Derivations() map[int]string
}

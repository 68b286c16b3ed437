// Package source is what the engine asks of anything it reads or writes.
package source

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// Table is a relation that can be scanned. It is safe for concurrent use.
type Table interface {
	// Format is the name that explain shows, such as "parquet".
	Format() string
	// Locations are the files or folders that the user named.
	Locations() []string
	Schema() []types.Field
	// IsPartition reports whether a field of the schema comes from folder names.
	IsPartition(field int) bool
	// Statistics estimates what is left of the table after the selection's
	// partition filters, from metadata alone. Its other filters are ignored.
	Statistics(context.Context, Selection) (Statistics, error)
	// Scan prunes the table and cuts what is left into splits.
	Scan(context.Context, Request) (Scan, error)
}

// MemoryFormat is the Format of a table that the user has cached.
const MemoryFormat = "memory"

// Identified is a Table that can be recognised when it is opened again.
type Identified interface {
	// Identity is equal for tables that read the same place in the same way, or else empty.
	Identity() string
	// Version changes whenever the rows may have.
	Version() string
}

// Listed is a Table that knows its files.
type Listed interface {
	// InputFiles returns their URIs.
	InputFiles() ([]string, error)
}

// Sized is a Table that knows how much it has stored.
type Sized interface {
	Size() (files int, bytes int64)
}

// Described is a Table that can tell which file each row is from.
type Described interface {
	// WithMetadata returns the table with the fields of Spark's _metadata after its own columns.
	WithMetadata() Table
}

// Adviser is a Table that can tell when its files were saved in another way than its options say.
type Adviser interface {
	// Advice returns sentences that name the options to change, or "".
	Advice(context.Context) string
}

// AdviceOn returns the first advice that one of the tables has, or "".
func AdviceOn(ctx context.Context, tables ...Table) string {
	for _, table := range tables {
		if adviser, ok := table.(Adviser); ok {
			if advice := adviser.Advice(ctx); advice != "" {
				return advice
			}
		}
	}
	return ""
}

// Selection is the part of a table that a query wants.
type Selection struct {
	// Columns are all that the output and the filters use, and Fields the
	// place of each in the table's schema.
	Columns []*expr.Column
	Fields  []int
	// PartitionFilters use partition columns only; Filters are the rest. All
	// are deterministic, and a scan returns exactly the rows that pass them.
	// One that may fail must run after those before it, and after those that cannot.
	PartitionFilters, Filters []expr.Expr
	// Output is the columns of the batches, a subset of Columns in any order.
	Output []*expr.Column
}

// Request is a Selection about to run.
type Request struct {
	Selection
	RuntimeFilters []RuntimeFilter
	Settings       *conf.Settings
	Threads        int
	// Memory lasts until the scan's last batch has been consumed.
	Memory  *memory.Account
	Metrics *metrics.Set
	// Elsewhere asks for a description of the scan that other processes can share out, if the table has one.
	Elsewhere bool
}

// Partitioned is a Table whose splits may be partitions that the user asked for.
type Partitioned interface {
	// Partitions returns their number, or 0.
	Partitions() int
}

// RuntimeFilter is knowledge, gained while the query runs, that some values of
// a column cannot reach the result: the keys of a join's build side, or a
// top-N's threshold. A scan uses it only as far as that pays. It never passes
// NULL unless PassesNull, and is safe for concurrent use.
type RuntimeFilter interface {
	Column() *expr.Column
	PassesNull() bool
	// Bounds returns inclusive limits on the values that pass, nil where there
	// is none. They may tighten from one call to the next.
	Bounds() (low, high vector.Value)
	// Select writes the rows of a flat vector that may pass to selected, which
	// has room for all and memory.Padding more, and returns their number. A
	// value that it has dropped once would be dropped ever after.
	Select(values *vector.Vector, selected []uint32) int
}

// Threshold is the RuntimeFilter of a top-N. It tightens with the best rows seen,
// so a scan does well to begin with the splits that promise those.
type Threshold interface {
	RuntimeFilter
	Descending() bool
}

// Scan is a table cut into splits. In order, they give the table's rows in
// order, unless the request has a Threshold.
type Scan interface {
	Splits() int
	// NewReader returns one worker's reader.
	NewReader() (Reader, error)
}

// FileScan is a Scan of files.
type FileScan interface {
	Scan
	// Origin returns the path of a split's file, and a range of its bytes that holds the split.
	Origin(split int) (path string, start, length int64)
}

// Reader reads splits, one after another.
type Reader interface {
	// Read lends each batch of a split to emit, and stops at its first error,
	// which it returns unchanged. No batch is empty or over Settings.BatchRows.
	Read(ctx context.Context, split int, emit func(*vector.Batch) error) error
}

// Statistics are estimates for the optimizer. No answer may depend on them.
type Statistics struct {
	Rows  float64
	Bytes int64 // on disk
	// Columns follow Selection.Columns.
	Columns []ColumnStatistics
}

// ColumnStatistics describe one column. The zero value means nothing is known.
type ColumnStatistics struct {
	Min, Max     vector.Value
	NullFraction float64
	Distinct     float64
	// Width is the average bytes of a string's value.
	Width float64
}

// Catalog finds tables in files for the analyzer.
type Catalog interface {
	// Open returns the table at the paths. An empty format is worked out from
	// the files' names, and a nil schema from their contents.
	Open(ctx context.Context, format string, paths []string, schema []types.Field,
		options map[string]string, settings *conf.Settings) (Table, error)
	// Knows says whether a name is that of a format, if only of one that Open refuses.
	Knows(format string) bool
}

// Sink is a place that a query's rows are written to.
type Sink interface {
	Format() string
	Location() string
	// Begin starts a write of which nothing shows before Commit. It returns
	// nil when the save mode says that there is nothing to do.
	Begin(context.Context, WriteRequest) (Write, error)
}

// WriteRequest describes the rows to be written.
type WriteRequest struct {
	Schema   []types.Field
	Settings *conf.Settings
	Memory   *memory.Account
	Metrics  *metrics.Set
	// FirstPart is added to the parts' numbers in names that must sort after those of other processes.
	FirstPart int
}

// Write is a write in progress. It ends with Commit or Abort, after its writers.
type Write interface {
	// NewWriter starts a part. Read in the order of their numbers, the parts
	// give the rows in order. Workers call it concurrently.
	NewWriter(part int) (Writer, error)
	Commit() error
	// Abort also releases the writers that were never closed.
	Abort()
}

// LimitedWrite is a Write that wants few parts, since each makes files of its own.
type LimitedWrite interface {
	Write
	MostParts(threads int) int
}

// PartitionedWrite is a Write that may deal the rows of each part out to many files.
type PartitionedWrite interface {
	Partitioned() bool
}

// IsPartitioned reports whether a write does so.
func IsPartitioned(w Write) bool {
	dealt, ok := w.(PartitionedWrite)
	return ok && dealt.Partitioned()
}

// Delegator is a Write whose parts other processes can write.
type Delegator interface {
	// Delegate returns a sink that is plain data, and whose writes are Receipted, or else nil.
	Delegate() Sink
	// Adopt makes the files of some of those writes its own, in their order. Any others never show.
	Adopt(receipts []any) error
}

// Receipted is a Write that, once committed, can tell another process what it has made.
type Receipted interface{ Receipt() any }

// Writer writes one part, for one worker.
type Writer interface {
	Write(*vector.Batch) error
	Close() error
}

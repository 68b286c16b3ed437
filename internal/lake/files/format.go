// Package files turns folders of files into tables, and rows into folders of
// files. It lists, discovers and prunes partitions, and publishes writes; what
// is inside a file is left to a Format.
package files

import (
	"context"
	"io"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Format reads one kind of file. Each table has its own, made from the user's
// options, so it may remember metadata per *File. It is safe for concurrent use.
type Format interface {
	// Infer works out the schema of at least one file.
	Infer(context.Context, []*File, *conf.Settings) ([]types.Field, error)
	// Statistics estimates the subset's rows and its stored columns. The table
	// fills in Bytes and the entries of partition columns.
	Statistics(context.Context, *Subset, source.Selection) (source.Statistics, error)
	// Scan cuts the subset into splits. It applies the request's Filters, which
	// may read partition columns too, and as many of its RuntimeFilters as pay.
	// Those on partition columns are gone, and so are the PartitionFilters. The
	// table counts FilesRead and BytesOnDisk, and the format all else.
	Scan(context.Context, *Subset, source.Request) (source.Scan, error)
}

// Prober is a Format that reads something of every file before any rows.
type Prober interface {
	// Probe returns the error that doing so would meet in one file.
	Probe(context.Context, *File) error
}

// Adviser is a Format that can tell when a file was saved in another way than the options say.
type Adviser interface {
	// Advice returns sentences that name the options to change, or "".
	Advice(context.Context, *File) string
}

// Settler is a Format that learns how to read its files while it infers their schema.
type Settler interface {
	// Settled returns that as options, for whoever opens them again with that schema.
	Settled() map[string]string
}

// Subset is the files of a table that partition pruning left.
type Subset struct {
	// Files are in the table's order. There is at least one, and none is empty.
	Files []*File
	// Stored is the schema of the files' contents. It begins the table's schema,
	// so Selection.Fields index it, unless they are partition columns.
	Stored []types.Field
	// Partitions are the places in the table's schema of each File's Partition
	// values. A folder name wins over a stored column of the same name.
	Partitions []int
	// AddressField, unless 0, is the place in the table's schema of a BIGINT that
	// counts each file's rows up from its FirstAddress, those masked included.
	AddressField int
	// ByFieldID finds stored fields by their types.FieldIDKey instead of their names, if they have metadata.
	ByFieldID bool
	// Mapping, if set, gives ids to the fields of files that have none.
	Mapping NameMapping
	// Absent, if set, returns the value of a stored field in a file that lacks it.
	Absent func(file *File, field int) vector.Value
}

// NameMapping gives ids to fields by their names.
type NameMapping []MappedField

// MappedField is an id, the names that it has had, and the mapping of the fields inside it.
type MappedField struct {
	ID     int32       `json:"field-id"`
	Names  []string    `json:"names"`
	Fields NameMapping `json:"fields,omitempty"`
}

// PartitionValue returns the value that a field of the table has throughout a
// file, and false if the field is not a partition column.
func (s *Subset) PartitionValue(file *File, field int) (vector.Value, bool) {
	for i, partition := range s.Partitions {
		if partition == field {
			return file.Partition[i], true
		}
	}
	return nil, false
}

// Encoder writes one kind of file. Each sink has its own, made from the user's
// options. It is safe for concurrent use.
type Encoder interface {
	// Extension ends the files' names, such as ".snappy.parquet".
	Extension() string
	// Check refuses a schema that the format cannot hold.
	Check([]types.Field) error
	// NewWriter starts a file on out, which is not buffered. Close completes the
	// file, a valid one even without rows, and leaves out open. The request's
	// Memory is the writer's own and is closed after it; the sink counts
	// FilesWritten and BytesWritten.
	NewWriter(out io.Writer, request source.WriteRequest) (source.Writer, error)
}

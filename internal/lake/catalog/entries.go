package catalog

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// The names that always exist.
const (
	Name            = "spark_catalog"
	DefaultDatabase = "default"
)

// Path is an absolute path. One below Carbide's home is stored relative to it, so that the home can be moved.
type Path string

// Database is a folder of definitions.
type Database struct {
	Name string `json:"-"`
	// Location holds its managed tables. It is empty for the default database, until that is given one.
	Location   Path              `json:"location,omitzero"`
	Comment    string            `json:"comment,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`
}

// Kind says who owns a table's files.
type Kind string

// The kinds, as Spark spells them.
const (
	Managed  Kind = "MANAGED"
	External Kind = "EXTERNAL"
	ViewKind Kind = "VIEW"
)

// Table is the definition of a table or a view.
type Table struct {
	Database string    `json:"-"`
	Name     string    `json:"-"`
	Kind     Kind      `json:"kind"`
	Created  time.Time `json:"created"`
	// Columns have their declared types. In a table without a log, the partition columns are last.
	Columns    []types.Field     `json:"columns"`
	Comment    *string           `json:"comment,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`

	Format      string            `json:"format,omitzero"` // as the user spelled it
	Location    Path              `json:"location,omitzero"`
	Options     map[string]string `json:"options,omitempty"`
	PartitionBy []string          `json:"partitionBy,omitempty"`
	ClusterBy   []string          `json:"clusterBy,omitempty"`
	Buckets     *Buckets          `json:"buckets,omitzero"`
	// Partitions are in the order of their folders.
	Partitions []Partition `json:"partitions,omitempty"`
	Statistics *Statistics `json:"statistics,omitzero"`
	Backfills  []Backfill  `json:"backfills,omitempty"`
	// MovingFrom is where the files are if a rename stopped before it moved them.
	MovingFrom Path `json:"movingFrom,omitzero"`

	View *View `json:"view,omitzero"`
}

// Backfill is the default that a column was added with, and the files that had been written by then.
type Backfill struct {
	Column string   `json:"column"`
	SQL    string   `json:"sql"`
	Files  []string `json:"files"` // their names, in order
}

// Buckets is a table's CLUSTERED BY.
type Buckets struct {
	Count   int      `json:"count"`
	Columns []string `json:"columns"`
	SortBy  []string `json:"sortBy,omitempty"`
}

// Partition is one partition of a table.
type Partition struct {
	// Folder is name=value/name=value, escaped as on disk.
	Folder string `json:"folder"`
	// Location is set if the files are not in that folder.
	Location   Path        `json:"location,omitzero"`
	Created    time.Time   `json:"created"`
	Statistics *Statistics `json:"statistics,omitzero"`
}

// Statistics are what ANALYZE TABLE found.
type Statistics struct {
	// Files is a digest of the files' names, sizes and times. The figures hold as long as it does.
	Files   string                      `json:"files"`
	Bytes   int64                       `json:"bytes"`
	Rows    *int64                      `json:"rows,omitzero"`
	Columns map[string]ColumnStatistics `json:"columns,omitempty"`
}

// ColumnStatistics are one column's figures, as text, by their names in DESCRIBE.
type ColumnStatistics map[string]string

// Measure returns the statistics that need no file to be opened.
func Measure(listing *files.Listing) *Statistics {
	statistics, digest := &Statistics{}, xxh3.New()
	for _, file := range listing.Files {
		_, _ = fmt.Fprintln(digest, filepath.Base(file.Path), file.Size, file.Modified.UnixNano()) // a hash takes anything
		statistics.Bytes += file.Size
	}
	statistics.Files = strconv.FormatUint(digest.Sum64(), 16)
	return statistics
}

func (s *Statistics) analyzed() *files.Analyzed {
	analyzed := &files.Analyzed{Rows: *s.Rows, Bytes: s.Bytes, Columns: map[string]source.ColumnStatistics{}}
	for name, figures := range s.Columns {
		number := func(figure string) float64 {
			n, _ := strconv.ParseFloat(figures[figure], 64) // 0 means that it is not known
			return n
		}
		analyzed.Columns[name] = source.ColumnStatistics{
			Distinct: number("distinct_count"), NullFraction: number("num_nulls") / float64(max(*s.Rows, 1)), Width: number("avg_col_len"),
		}
	}
	return analyzed
}

// Context is what the SQL of a view or function keeps from the session that defined it.
type Context struct {
	Database string            `json:"database"`
	Settings map[string]string `json:"settings"`
	// Outside is the current catalog and namespace, if that is not Carbide's own.
	Outside []string `json:"outside,omitempty"`
}

// View is a view's query.
type View struct {
	SQL     string  `json:"sql"`
	Context Context `json:"context"`
	// Sources name the query's column for each of the view's.
	Sources []string `json:"sources"`
	Binding string   `json:"binding"`
}

// Function is a function whose body is SQL.
type Function struct {
	Database   string        `json:"-"`
	Name       string        `json:"-"`
	Parameters []types.Field `json:"parameters"`
	// Returns is a struct of the columns if the function returns a Table.
	Returns types.Type `json:"returns"`
	Table   bool       `json:"table,omitzero"`
	Body    string     `json:"body"`
	Context Context    `json:"context"`
	Comment *string    `json:"comment,omitzero"`
}

// Schema returns the columns as queries see them.
func (t *Table) Schema() []types.Field {
	schema := slices.Clone(t.Columns)
	for i, column := range schema {
		if column.Type.HasLengths() {
			schema[i] = column.WithMeta(types.DeclaredTypeKey, column.Type.String())
			schema[i].Type = column.Type.WithoutLengths()
		}
	}
	return schema
}

// FindPartition returns the place that the partition with a folder has, or would have.
func (t *Table) FindPartition(folder string) (int, bool) {
	return slices.BinarySearchFunc(t.Partitions, folder, func(p Partition, folder string) int { return cmp.Compare(p.Folder, folder) })
}

// AddPartitions adds those that the table lacks, and reports whether there were any.
func (t *Table) AddPartitions(partitions ...Partition) bool {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool {
		_, known := t.FindPartition(p.Folder)
		return known
	})
	t.Partitions = append(t.Partitions, partitions...)
	slices.SortStableFunc(t.Partitions, func(a, b Partition) int { return cmp.Compare(a.Folder, b.Folder) })
	t.Partitions = slices.CompactFunc(t.Partitions, func(a, b Partition) bool { return a.Folder == b.Folder })
	return len(partitions) > 0
}

// LocationOf returns the folder of a partition's files.
func (t *Table) LocationOf(p Partition) string {
	return cmp.Or(string(p.Location), objstore.Join(string(t.Location), p.Folder))
}

// List lists the files of some partitions, or of the table if it is not partitioned.
func (t *Table) List(ctx context.Context, partitions []Partition, settings *conf.Settings) (*files.Listing, error) {
	listing, err := t.list(ctx, partitions, settings)
	if err != nil {
		return nil, err
	}
	return listing, listing.Complete(ctx)
}

func (t *Table) list(ctx context.Context, partitions []Partition, settings *conf.Settings) (*files.Listing, error) {
	listed := make([]files.Partition, len(partitions))
	for i, p := range partitions {
		listed[i] = files.Partition{Folder: p.Folder, Location: t.LocationOf(p)}
	}
	return files.ListTable(ctx, string(t.Location), t.PartitionBy, listed, fileOptions(t.Options, settings), settings)
}

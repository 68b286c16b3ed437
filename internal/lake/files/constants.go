package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// WithConstants returns a table of files with more columns, each the same throughout a file.
// It returns nil for any other table.
func WithConstants(of source.Table, columns []types.Field, values func(*File) []vector.Value) source.Table {
	original, ok := of.(*table)
	if !ok {
		return nil
	}
	t := *original
	t.partitioning, t.schema, t.partitions = &partitioning{}, slices.Concat(t.schema, columns), slices.Clone(t.partitions)
	for i := range columns {
		t.partitions = append(t.partitions, len(original.schema)+i)
	}
	for _, file := range original.whole().files {
		t.add(&folder{values: slices.Concat(file.Partition, values(file))}, []*File{new(*file)})
	}
	return &t
}

// WithMetadata implements source.Described.
func (t *table) WithMetadata() source.Table {
	columns := []types.Field{
		{Name: "file_path", Type: types.String}, {Name: "file_name", Type: types.String}, {Name: "file_size", Type: types.Long},
		{Name: "file_block_start", Type: types.Long}, {Name: "file_block_length", Type: types.Long},
		{Name: "file_modification_time", Type: types.Timestamp},
	}
	described := WithConstants(t, columns, func(file *File) []vector.Value {
		path := strings.Replace(objstore.Escaped(file.Path), "file://", "file:", 1)
		return []vector.Value{path, filepath.Base(path), file.Size, int64(0), file.Size, file.Modified.UnixMilli() * 1000}
	}).(*table)
	if t.name == "parquet" {
		described.rowIndex = len(described.schema)
		described.schema = append(described.schema, types.Field{Name: "row_index", Type: types.Long})
	}
	return described
}

package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/computed"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Part returns what a name after the table's stands for: a metadata table, a branch or a tag. It returns nil for any other name.
func (t *Table) Part(ctx context.Context, name string) (source.Table, error) {
	for _, prefix := range versionPrefixes {
		if version, ok := strings.CutPrefix(name, prefix); ok {
			return t.AtVersion(ctx, version)
		}
	}
	switch name = strings.ToLower(name); name {
	case "snapshots":
		return tableOf(t.version.Snapshots,
			column("committed_at", types.Timestamp, func(s *spec.Snapshot) any { return s.Time * 1000 }),
			column("snapshot_id", types.Long, func(s *spec.Snapshot) any { return s.ID }),
			column("parent_id", types.Long, func(s *spec.Snapshot) any { return orNull(s.Parent) }),
			column("operation", types.String, func(s *spec.Snapshot) any { return unlessZero(s.Summary["operation"]) }),
			column("manifest_list", types.String, func(s *spec.Snapshot) any { return unlessZero(s.ManifestList) }),
			column("summary", types.Map(types.String, types.String, true), summaryOf)), nil
	case "history":
		return t.history(), nil
	case "refs":
		refs := t.version.Refs
		return tableOf(slices.Sorted(maps.Keys(refs)),
			column("name", types.String, func(name string) any { return name }),
			column("type", types.String, func(name string) any { return strings.ToUpper(refs[name].Type) }),
			column("snapshot_id", types.Long, func(name string) any { return refs[name].SnapshotID }),
			column("max_reference_age_in_ms", types.Long, func(name string) any { return unlessZero(refs[name].MostAge) }),
			column("min_snapshots_to_keep", types.Int, func(name string) any { return unlessZero(int32(refs[name].LeastSnapshots)) }),
			column("max_snapshot_age_in_ms", types.Long, func(name string) any { return unlessZero(refs[name].MostSnapshotAge) })), nil
	case "files", "data_files", "delete_files":
		return t.files(ctx, name)
	}
	if IsPart(name) {
		return nil, sqlerr.Unsupported.New("The metadata table `%s` is not supported. There are snapshots, history, refs, files, data_files and delete_files.", name)
	}
	return nil, nil
}

var (
	versionPrefixes = []string{"branch_", "tag_", "snapshot_id_"}
	metadataTables  = strings.Fields(`snapshots history refs files data_files delete_files entries manifests partitions metadata_log_entries
		position_deletes changes all_files all_data_files all_delete_files all_entries all_manifests`)
)

// IsPart reports whether a name could follow a table's.
func IsPart(name string) bool {
	return slices.Contains(metadataTables, strings.ToLower(name)) || slices.ContainsFunc(versionPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func column[Row any](name string, t types.Type, value func(Row) any) computed.Column[Row] {
	return computed.Column[Row]{Field: types.Field{Name: name, Type: t, Nullable: true}, Value: value}
}

func tableOf[Row any](rows []Row, columns ...computed.Column[Row]) source.Table {
	return computed.NewTable(columns, len(rows), func(i int) []Row { return rows[i : i+1] })
}

func orNull[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func unlessZero[T comparable](value T) any { return logged.IfValid(value, value != *new(T)) }

func summaryOf(s *spec.Snapshot) any {
	entries := []vector.Entry{}
	for _, key := range slices.Sorted(maps.Keys(s.Summary)) {
		if key != "operation" {
			entries = append(entries, vector.Entry{Key: key, Value: s.Summary[key]})
		}
	}
	return entries
}

func (t *Table) history() source.Table {
	current := map[int64]bool{}
	for _, snapshot := range t.version.Ancestors(t.version.Head(spec.MainBranch)) {
		current[snapshot.ID] = true
	}
	return tableOf(t.version.History,
		column("made_current_at", types.Timestamp, func(h spec.HistoryEntry) any { return h.Time * 1000 }),
		column("snapshot_id", types.Long, func(h spec.HistoryEntry) any { return h.SnapshotID }),
		column("parent_id", types.Long, func(h spec.HistoryEntry) any {
			return orNull(cmp.Or(t.version.Snapshot(h.SnapshotID), &spec.Snapshot{}).Parent)
		}),
		column("is_current_ancestor", types.Boolean, func(h spec.HistoryEntry) any { return current[h.SnapshotID] }))
}

func (t *Table) files(ctx context.Context, name string) (source.Table, error) {
	manifests, err := t.version.manifests(ctx, t.snapshot)
	if err != nil {
		return nil, err
	}
	lists, err := t.version.entries(ctx, manifests)
	rows := slices.DeleteFunc(slices.Concat(lists...), func(e *entry) bool { return name != "files" && (name == "data_files") != (e.File.Content == spec.Data) })
	columns := []computed.Column[*entry]{
		column("content", types.Int, func(e *entry) any { return e.File.Content }),
		column("file_path", types.String, func(e *entry) any { return e.File.Path }),
		column("file_format", types.String, func(e *entry) any { return e.File.Format }),
		column("spec_id", types.Int, func(e *entry) any { return e.specID }),
	}
	if partition := t.partitionColumn(); partition.Type.Fields != nil {
		columns = append(columns, partition)
	}
	counts, bounds := types.Map(types.Int, types.Long, true), types.Map(types.Int, types.Binary, true)
	return tableOf(rows, append(columns,
		column("record_count", types.Long, func(e *entry) any { return e.File.Rows }),
		column("file_size_in_bytes", types.Long, func(e *entry) any { return e.File.Size }),
		column("column_sizes", counts, func(e *entry) any { return mapOf(e.File.ColumnSizes) }),
		column("value_counts", counts, func(e *entry) any { return mapOf(e.File.Values) }),
		column("null_value_counts", counts, func(e *entry) any { return mapOf(e.File.Nulls) }),
		column("nan_value_counts", counts, func(e *entry) any { return mapOf(e.File.NaNs) }),
		column("lower_bounds", bounds, func(e *entry) any { return mapOf(e.File.Lower) }),
		column("upper_bounds", bounds, func(e *entry) any { return mapOf(e.File.Upper) }),
		column("key_metadata", types.Binary, func(e *entry) any { return asValue(orNull(e.File.Key)) }),
		column("split_offsets", types.Array(types.Long, true), func(e *entry) any { return arrayOf(e.File.Splits) }),
		column("equality_ids", types.Array(types.Int, true), func(e *entry) any { return arrayOf(e.File.EqualityIDs) }),
		column("sort_order_id", types.Int, func(e *entry) any { return orNull(e.File.OrderID) }),
		column("first_row_id", types.Long, func(e *entry) any { return orNull(e.File.FirstRowID) }),
		column("referenced_data_file", types.String, func(e *entry) any { return orNull(e.File.Referenced) }),
		column("content_offset", types.Long, func(e *entry) any { return orNull(e.File.Offset) }),
		column("content_size_in_bytes", types.Long, func(e *entry) any { return orNull(e.File.Length) }))...), err
}

// partitionColumn is a struct of the fields of all the table's specs.
func (t *Table) partitionColumn() computed.Column[*entry] {
	byID := map[int32]types.Field{}
	for _, partitioning := range t.version.Specs {
		for _, c := range t.version.Columns(partitioning) {
			if c.Transform != spec.Void {
				byID[c.ID] = types.Field{Name: c.Name, Type: c.To, Nullable: true}
			} else if dropped, ok := byID[c.ID]; ok {
				dropped.Name = c.Name
				byID[c.ID] = dropped
			}
		}
	}
	ids := slices.Sorted(maps.Keys(byID))
	var fields []types.Field
	for _, id := range ids {
		fields = append(fields, byID[id])
	}
	return column("partition", types.Struct(fields...), func(e *entry) any {
		values := make([]vector.Value, len(ids))
		for i, c := range e.columns {
			if at, found := slices.BinarySearch(ids, c.ID); found {
				values[at] = e.values[i]
			}
		}
		return values
	})
}

func asValue(value any) vector.Value {
	if encoded, ok := value.([]byte); ok {
		return string(encoded)
	}
	return value
}

func mapOf[T any](pairs spec.ByID[T]) any {
	entries := make([]vector.Entry, len(pairs))
	for i, pair := range pairs {
		entries[i] = vector.Entry{Key: pair.ID, Value: asValue(pair.Value)}
	}
	return logged.IfValid(entries, pairs != nil)
}

func arrayOf[T any](items []T) any {
	values := make([]vector.Value, len(items))
	for i, item := range items {
		values[i] = item
	}
	return logged.IfValid(values, items != nil)
}

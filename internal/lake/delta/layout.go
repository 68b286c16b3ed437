package delta

import (
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// layout is a table's metadata, with what follows from it for its files. It never changes.
type layout struct {
	*deltalog.Metadata
	// The same columns as the log declares them, as queries see them, and as files name them.
	declared, visible, stored []types.Field
	// partitions are places among the columns.
	partitions []int
	// mapping is the column mapping mode, or empty.
	mapping string
}

func newLayout(root string, metadata *deltalog.Metadata, protocol *deltalog.Protocol) (*layout, error) {
	l := &layout{Metadata: metadata}
	var err error
	if l.declared, err = parseSchema(metadata.SchemaString); err == nil {
		err = checkTypeChanges(l.declared)
	}
	if err != nil {
		return nil, sqlerr.DeltaFeaturesForRead.New("Cannot read the schema of %s: %w.", root, err)
	}
	switch mode := strings.ToLower(metadata.Text(deltalog.MappingMode)); {
	case mode == "none" || protocol.Reader < 2:
	case mode == "name" || mode == "id":
		l.mapping = mode
	default:
		return nil, sqlerr.DeltaFeaturesForRead.New("%s has the column mapping mode '%s', which is not supported.", root, mode)
	}
	// No file is trusted to keep a promise about what is inside a column.
	l.visible = files.AsNullable(mapFields(l.declared, withoutOwnMeta))
	for i, field := range l.declared {
		l.visible[i].Nullable = field.Nullable
	}
	l.stored = files.AsNullable(mapFields(l.declared, func(f types.Field) types.Field {
		stored := types.Field{Name: f.Name, Type: f.Type}
		if l.mapping == "" {
			return stored
		}
		name, named := f.Meta(physicalNameKey)
		id, numbered := f.MetaAs[int32](columnIDKey)
		if stored.Name = name; !named || !numbered {
			err = sqlerr.DeltaCorruptLog.New("%s maps its columns, but `%s` has no physical name or id.", root, f.Name)
		}
		return stored.WithMeta(types.FieldIDKey, id)
	}))
	for _, name := range metadata.PartitionColumns {
		place := fieldNamed(l.declared, name)
		if place < 0 || l.declared[place].Type.Nested() {
			return nil, sqlerr.DeltaCorruptLog.New("%s is partitioned by `%s`, which is not a primitive column of it.", root, name)
		}
		l.partitions = append(l.partitions, place)
	}
	return l, err
}

// leaf is a column or a field inside structs that is not a struct itself.
type leaf struct {
	// name is what queries call it, and path what files and statistics do.
	name, path []string
	declared   types.Field
}

// leaves returns those of the columns that files hold, in order.
func (l *layout) leaves() (all []leaf) {
	var visit func(outer leaf, declared, stored types.Field)
	visit = func(outer leaf, declared, stored types.Field) {
		inner := leaf{append(slices.Clip(outer.name), declared.Name), append(slices.Clip(outer.path), stored.Name), declared}
		if declared.Type.Kind != types.StructKind {
			all = append(all, inner)
			return
		}
		for i, field := range declared.Type.Fields {
			visit(inner, field, stored.Type.Fields[i])
		}
	}
	for i, field := range l.declared {
		if !slices.Contains(l.partitions, i) {
			visit(leaf{}, field, l.stored[i])
		}
	}
	return all
}

func startsWith(name, prefix []string) bool {
	return len(name) >= len(prefix) && slices.EqualFunc(name[:len(prefix)], prefix, strings.EqualFold)
}

// indexed returns the leaves that new files have statistics for. Those that the table is clustered by always do.
func (l *layout) indexed(clustering [][]string) (chosen []leaf) {
	named, limit := splitNames(l.Text(deltalog.StatsColumns)), l.Number(deltalog.IndexedColumns)
	for i, leaf := range l.leaves() {
		if named == nil && (limit < 0 || int64(i) < limit) ||
			slices.ContainsFunc(named, func(name []string) bool { return startsWith(leaf.name, name) }) ||
			slices.ContainsFunc(clustering, func(path []string) bool { return slices.Equal(leaf.path, path) }) {
			chosen = append(chosen, leaf)
		}
	}
	return chosen
}

const clusteringDomain = "delta.clustering"

type clusteringConfiguration struct {
	Columns [][]string `json:"clusteringColumns"`
}

// clusteringOf returns the paths in files of the columns that a table is clustered by.
func clusteringOf(domain *deltalog.Domain) [][]string {
	var configuration clusteringConfiguration
	if domain == nil || json.Unmarshal([]byte(domain.Configuration), &configuration) != nil {
		return nil
	}
	return configuration.Columns
}

// namesOf returns what queries call the leaves at some paths.
func (l *layout) namesOf(paths [][]string) (names [][]string) {
	leaves := l.leaves()
	for _, path := range paths {
		if at := slices.IndexFunc(leaves, func(leaf leaf) bool { return slices.Equal(leaf.path, path) }); at >= 0 {
			names = append(names, leaves[at].name)
		}
	}
	return names
}

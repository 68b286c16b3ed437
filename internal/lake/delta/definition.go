package delta

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Definition is what CREATE TABLE says.
type Definition struct {
	Columns     []source.Column
	Checks      []source.Check
	PartitionBy []string
	ClusterBy   [][]string
	Properties  map[string]string
	Comment     string
}

// draft is a table's definition while it is being changed.
type draft struct {
	schema      []types.Field
	partitionBy []string
	properties  map[string]string
	comment     string
	// fresh means that no old file stays in the table.
	fresh bool
	// reader, writer and features are asked of the protocol beyond what the rest needs.
	reader, writer int32
	features       []string
}

// set takes properties as a user gives them.
func (d *draft) set(properties map[string]string) error {
	for _, given := range slices.Sorted(maps.Keys(properties)) {
		value := properties[given]
		key, err := deltalog.CheckProperty(given, value)
		if err != nil {
			return err
		}
		version, _ := strconv.ParseInt(value, 10, 32)
		switch name, isFeature := strings.CutPrefix(key, deltalog.FeaturePrefix); {
		case isFeature:
			d.features = append(d.features, name)
		case key == deltalog.MinReaderVersion.Key:
			d.reader = int32(version)
		case key == deltalog.MinWriterVersion.Key:
			d.writer = int32(version)
		case key != deltalog.MaxColumnID.Key: // which only the table may move
			d.properties[key] = value
		}
	}
	return nil
}

// redefine changes a copy of the definition, and adopts it if it is sound.
func (t *Transaction) redefine(change func(*draft) error) error {
	d := &draft{properties: map[string]string{}, fresh: true}
	if l := t.layout; l != nil {
		d.schema, d.partitionBy, d.comment, d.fresh = slices.Clone(l.declared), slices.Clone(l.PartitionColumns), l.Description, false
		maps.Copy(d.properties, l.Configuration)
	}
	if err := change(d); err != nil {
		return err
	}
	metadata := &deltalog.Metadata{ID: uuid.New().String(), Format: deltalog.Format{Provider: "parquet"}, CreatedTime: new(t.started.UnixMilli())}
	if t.layout != nil {
		*metadata = *t.layout.Metadata
	}
	metadata.Description, metadata.Configuration = d.comment, d.properties
	if err := t.mapColumns(d, metadata); err != nil {
		return err
	}
	if err := d.check(metadata); err != nil {
		return err
	}
	if metadata.Flag(deltalog.TrackRows) && metadata.Text(deltalog.RowIDColumn) == "" {
		d.properties[deltalog.RowIDColumn.Key] = "_row-id-col-" + uuid.New().String()
		d.properties[deltalog.RowVersionColumn.Key] = "_row-commit-version-col-" + uuid.New().String()
	}
	protocol, err := t.protocol.Raised(d.reader, d.writer, d.needs(metadata)...)
	if err != nil {
		return err
	}
	metadata.PartitionColumns = d.partitionBy
	if metadata.SchemaString, err = formatSchema(d.schema); err != nil {
		return err
	}
	l, err := newLayout(t.base.Root, metadata, protocol)
	if err != nil {
		return err
	}
	t.layout, t.protocol, t.columns, t.target = l, protocol, l.columns(), nil
	return nil
}

// mapColumns gives each new field a name and an id in files that no field has had.
func (t *Transaction) mapColumns(d *draft, metadata *deltalog.Metadata) error {
	mode, before, last := strings.ToLower(metadata.Text(deltalog.MappingMode)), "none", int64(0)
	if t.layout != nil {
		if last = t.layout.Number(deltalog.MaxColumnID); t.layout.mapping != "" {
			before = t.layout.mapping
		}
	}
	if mode != before && !d.fresh && (before != "none" || mode != "name") {
		return sqlerr.DeltaMappingChange.New("The column mapping of %s cannot go from '%s' to '%s'; only from 'none' to 'name'.", t.base.Root, before, mode)
	}
	if mode == "none" {
		return nil
	}
	anyField(d.schema, func(f types.Field) bool {
		id, _ := f.MetaAs[int64](columnIDKey)
		last = max(last, id)
		return false
	})
	d.schema = mapFields(d.schema, func(f types.Field) types.Field {
		if hasMeta(columnIDKey)(f) {
			return f
		}
		name := "col-" + uuid.New().String()
		if before == "none" && !d.fresh {
			name = f.Name // as the old files have it
		}
		last++
		return f.WithMeta(columnIDKey, last).WithMeta(physicalNameKey, name)
	})
	if last > math.MaxInt32 {
		return sqlerr.Unsupported.New("%s has run out of column ids.", t.base.Root)
	}
	d.properties[deltalog.MaxColumnID.Key] = strconv.FormatInt(last, 10)
	return nil
}

func (d *draft) check(metadata *deltalog.Metadata) error {
	if len(d.schema) == 0 {
		return sqlerr.EmptySchema.New("A Delta table needs at least one column.")
	}
	if err := checkFields(d.schema, true, !strings.EqualFold(metadata.Text(deltalog.MappingMode), "none")); err != nil {
		return err
	}
	for _, reserved := range feedColumns {
		if metadata.Flag(deltalog.ChangeFeed) && fieldNamed(d.schema, reserved.Name) >= 0 {
			return sqlerr.DeltaReservedColumn.New("A table with a change feed cannot have a column `%s`.", reserved.Name)
		}
	}
	for i, name := range d.partitionBy {
		at := fieldNamed(d.schema, name)
		switch {
		case at < 0:
			return sqlerr.PartitionColumnNotFound.New("The partition column `%s` is not in %s.", name, types.Struct(d.schema...))
		case d.schema[at].Type.Nested() || d.schema[at].Type.Kind == types.NullKind || hasMeta(identityStepKey)(d.schema[at]):
			return sqlerr.InvalidPartitionType.New("The column `%s` of type %s cannot be a partition column.", name, d.schema[at].Type.SQL())
		case slices.Contains(d.partitionBy[:i], d.schema[at].Name):
			return sqlerr.DeltaDuplicateColumns.New("The partition column `%s` is named twice.", name)
		}
		d.partitionBy[i] = d.schema[at].Name
	}
	if !slices.ContainsFunc(d.schema, func(f types.Field) bool {
		return f.Type.Kind != types.NullKind && !slices.Contains(d.partitionBy, f.Name)
	}) {
		return sqlerr.AllPartitionColumns.New("All columns are partition columns or VOID, which leaves none for the files.")
	}
	for _, name := range splitNames(metadata.Text(deltalog.StatsColumns)) {
		if _, err := fieldAt(d.schema, name); err != nil {
			return sqlerr.DeltaInvalidProperty.New("%s names `%s`, which the table does not have.", deltalog.StatsColumns.Key, strings.Join(name, "."))
		}
	}
	return nil
}

func checkFields(fields []types.Field, top, mapped bool) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		lower := strings.ToLower(f.Name)
		switch {
		case seen[lower]:
			return sqlerr.DeltaDuplicateColumns.New("There are two columns named `%s`. Rename one of them.", f.Name)
		case f.Name == "" || !mapped && strings.ContainsAny(f.Name, " ,;{}()\n\t="):
			return sqlerr.DeltaInvalidColumnName.New("The name `%s` is empty or has one of the characters ' ,;{}()\\n\\t='. Rename the column, or set the table property %s to 'name'.",
				f.Name, deltalog.MappingMode.Key)
		case f.Type.Kind == types.VariantKind:
		case f.Type.Nested() && len(f.Type.Fields) > 0:
			if err := checkFields(f.Type.Fields, false, mapped); err != nil {
				return err
			}
		case nameOf(f.Type) == "" || f.Type.Kind == types.NullKind && !top:
			return sqlerr.DeltaUnsupportedType.New("A Delta table cannot hold `%s`, which is of type %s.", f.Name, f.Type.SQL())
		}
		seen[lower] = true
	}
	return nil
}

// needs returns the features that the definition uses.
func (d *draft) needs(metadata *deltalog.Metadata) []string {
	hasKind := func(kind types.Kind) bool {
		return anyField(d.schema, func(f types.Field) bool { return f.Type.Kind == kind })
	}
	needed := slices.Clone(d.features)
	for name, used := range map[string]bool{
		deltalog.AppendOnlyFeature: metadata.Flag(deltalog.AppendOnly),
		deltalog.CheckConstraints:  slices.ContainsFunc(slices.Collect(maps.Keys(d.properties)), func(key string) bool { return strings.HasPrefix(key, deltalog.ConstraintPrefix) }),
		deltalog.Invariants:        slices.ContainsFunc(d.schema, func(f types.Field) bool { return !f.Nullable }),
		deltalog.ChangeDataFeed:    metadata.Flag(deltalog.ChangeFeed),
		deltalog.GeneratedColumns:  anyField(d.schema, hasMeta(generatedKey)),
		deltalog.ColumnMapping:     !strings.EqualFold(metadata.Text(deltalog.MappingMode), "none"),
		deltalog.IdentityColumns:   anyField(d.schema, hasMeta(identityStepKey)),
		deltalog.ColumnDefaults:    anyField(d.schema, hasMeta(types.DefaultKey)),
		deltalog.DeletionVectors:   metadata.Flag(deltalog.WriteDeletionVectors),
		deltalog.TimestampNTZ:      hasKind(types.TimestampNTZKind),
		deltalog.VariantType:       hasKind(types.VariantKind),
		deltalog.TypeWidening:      metadata.Flag(deltalog.WidenTypes),
		deltalog.V2Checkpoint:      strings.EqualFold(metadata.Text(deltalog.CheckpointPolicy), "v2"),
		deltalog.RowTracking:       metadata.Flag(deltalog.TrackRows),
		deltalog.InCommitTimestamp: metadata.Flag(deltalog.InCommitTimestamps),
	} {
		if used {
			needed = append(needed, name)
		}
	}
	return needed
}

// Define creates the table, or replaces its definition and all its rows.
func (t *Transaction) Define(definition Definition) error {
	t.DeleteAll()
	err := t.redefine(func(d *draft) error {
		kept := d.properties
		*d = draft{properties: map[string]string{}, partitionBy: slices.Clone(definition.PartitionBy), comment: definition.Comment, fresh: true}
		// Times in the log have to go on ascending, and row ids to stay unique.
		for _, p := range []*deltalog.Property{deltalog.InCommitTimestamps, deltalog.TimestampsSince, deltalog.TimestampsSinceVersion} {
			if value, ok := kept[p.Key]; ok {
				d.properties[p.Key] = value
			}
		}
		for _, column := range definition.Columns {
			d.schema = append(d.schema, declare(column))
		}
		defaults := map[string]string{}
		for key, value := range t.settings.Delta {
			if name, ok := strings.CutPrefix(key, conf.DeltaDefaults); ok {
				defaults["delta."+name] = value
			}
		}
		if err := d.set(defaults); err != nil {
			return err
		}
		for _, check := range definition.Checks {
			if err := d.addCheck(check); err != nil {
				return err
			}
		}
		return d.set(definition.Properties)
	})
	if err == nil && (definition.ClusterBy != nil || t.protocol.Supports(deltalog.Clustering)) {
		err = t.SetClustering(definition.ClusterBy)
	}
	return err
}

// Agree refuses a definition that says other things than the table does. What it leaves out, it takes from the table.
func (t *Transaction) Agree(definition Definition) error {
	given := make([]types.Field, len(definition.Columns))
	for i, column := range definition.Columns {
		given[i] = declare(column)
	}
	if has := types.Struct(t.layout.visible...); len(given) > 0 && (!readableAs(has, types.Struct(given...)) || !readableAs(types.Struct(given...), has)) {
		return sqlerr.DeltaDifferentSchema.New("The table at %s has the columns %s, not %s.", t.base.Root, has.SQL(), types.Struct(given...).SQL())
	}
	if err := t.agreeOnPartitions(definition.PartitionBy, sqlerr.DeltaDifferentPartitions); err != nil {
		return err
	}
	d := &draft{properties: map[string]string{}}
	if err := d.set(definition.Properties); err != nil {
		return err
	}
	for _, check := range definition.Checks {
		if err := d.addCheck(check); err != nil {
			return err
		}
	}
	for key, value := range d.properties {
		if has, ok := t.layout.Configuration[key]; !ok || has != value {
			return sqlerr.DeltaDifferentProperties.New("The table at %s does not have the property %s = '%s'. Leave it out, and set it with ALTER TABLE.", t.base.Root, key, value)
		}
	}
	return nil
}

func (t *Transaction) agreeOnPartitions(given []string, class *sqlerr.Class) error {
	if has := t.layout.PartitionColumns; len(given) > 0 && !slices.EqualFunc(given, has, strings.EqualFold) {
		return class.New("The table at %s is partitioned by (%s), not by (%s).", t.base.Root, strings.Join(has, ", "), strings.Join(given, ", "))
	}
	return nil
}

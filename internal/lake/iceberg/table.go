// Package iceberg reads and changes Apache Iceberg tables.
//
// A Table is one snapshot, whose manifests and files are skipped by their partitions and
// bounds. A Transaction gathers new files and deleted rows, and commits them to the
// table's Home unless what it has read has changed. The files' formats are left to
// package spec, and SQL to the callers.
package iceberg

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Format is the name of the format.
const Format = "iceberg"

// Table is one snapshot of an Iceberg table, under one of its schemas.
type Table struct {
	home     Home
	version  *Version
	settings *conf.Settings
	snapshot *spec.Snapshot // nil before the first
	schema   *spec.Schema
	// branch is the one that changes go to. It is empty if the user chose a snapshot.
	branch string

	// visible are the columns as queries see them, and all says how files hold them.
	visible []types.Field
	all     files.Subset
	*inventory
	// only, if set, are the files to read instead of the snapshot's.
	only []*task
	// observe, if set, is told of each scan.
	observe func(source.Selection, []source.RuntimeFilter, []*task)
}

// Load returns the current snapshot of a table, or nil if there is no table.
func Load(ctx context.Context, home Home, settings *conf.Settings) (*Table, error) {
	version, err := home.Load(ctx)
	if version == nil {
		return nil, err
	}
	return newTable(home, version, spec.MainBranch, settings)
}

// newTable returns the head of a branch.
func newTable(home Home, version *Version, branch string, settings *conf.Settings) (*Table, error) {
	t := &Table{home: home, version: version, settings: settings, branch: branch}
	return t, t.show(version.Head(branch), version.Schema(version.SchemaID))
}

func (t *Table) show(snapshot *spec.Snapshot, schema *spec.Schema) error {
	t.snapshot, t.schema, t.inventory = snapshot, schema, newInventory(t.version, snapshot)
	whole := spec.Type{Name: spec.Struct, Fields: schema.Fields}
	declared, err := whole.Engine(false)
	if err != nil {
		return sqlerr.Unsupported.New("Cannot read %s: the column %w.", t.version.Location, err)
	}
	stored, _ := whole.Engine(true) // it has the same types
	// No file is trusted to keep a promise about what is inside a column.
	t.visible, t.all = files.AsNullable(declared.Fields), files.Subset{Stored: files.AsNullable(stored.Fields), ByFieldID: true}
	defaults := make([]vector.Value, len(schema.Fields))
	for i, field := range schema.Fields {
		if t.visible[i].Nullable = !field.Required; t.isAlwaysPartition(field.ID) {
			t.all.Partitions = append(t.all.Partitions, i)
		}
		if defaults[i], err = spec.Default(field.InitialDefault, t.visible[i].Type); err != nil {
			return sqlerr.Unsupported.New("Cannot read the column `%s` of %s: %w.", field.Name, t.version.Location, err)
		}
	}
	spec.Walk(schema.Fields, func(path []*spec.Field) {
		inner := path[len(path)-1]
		if _, has := spec.DefaultText(inner.InitialDefault); has && len(path) > 1 {
			err = sqlerr.Unsupported.New("The field `%s` inside `%s` of %s has an initial default, which is not supported.", inner.Name, path[0].Name, t.version.Location)
		}
	})
	t.all.Absent = func(file *files.File, field int) vector.Value {
		if value, ok := t.numbered(file.FirstAddress).identity(schema.Fields[field].ID); ok {
			return spec.Narrowed(value, t.visible[field].Type)
		}
		return defaults[field]
	}
	if mapping := t.version.Properties["schema.name-mapping.default"]; mapping != "" && err == nil {
		if err := json.Unmarshal([]byte(mapping), &t.all.Mapping); err != nil {
			return invalid("the name mapping of "+t.version.Location, err)
		}
	}
	return err
}

func invalid(what string, cause error) error {
	if _, classified := errors.AsType[*sqlerr.Error](cause); classified || errors.Is(cause, context.Canceled) {
		return cause
	}
	return sqlerr.IcebergMetadata.New("Cannot read %s of an Iceberg table: %w.", what, cause)
}

// isAlwaysPartition reports whether a column has one value throughout each file that the table has ever had.
func (t *Table) isAlwaysPartition(id int32) bool {
	return !slices.ContainsFunc(t.version.Specs, func(partitioning *spec.Partitioning) bool {
		return !slices.ContainsFunc(partitioning.Fields, func(f spec.PartitionField) bool { return f.Source == id && f.Transform == spec.Identity })
	})
}

// at returns a snapshot under the schema that it was written with.
func (t Table) at(snapshot *spec.Snapshot) (source.Table, error) {
	schema := t.schema
	if snapshot.SchemaID != nil {
		schema = cmp.Or(t.version.Schema(*snapshot.SchemaID), schema)
	}
	t.branch = ""
	return &t, t.show(snapshot, schema)
}

// AtVersion implements source.Versioned. A version is a snapshot's id, a branch or a tag.
func (t *Table) AtVersion(_ context.Context, version string) (source.Table, error) {
	if ref, named := t.version.Refs[version]; named && ref.Type == spec.Branch {
		return newTable(t.home, t.version, version, t.settings)
	}
	snapshot := t.version.Head(version)
	if id, err := strconv.ParseInt(version, 10, 64); err == nil && snapshot == nil {
		snapshot = t.version.Snapshot(id)
	}
	if snapshot == nil {
		return nil, sqlerr.IcebergValidation.New("%s has no snapshot, branch or tag '%s'. Its tables `snapshots` and `refs` list them.", t.version.Location, version)
	}
	return t.at(snapshot)
}

// AtTime implements source.Versioned.
func (t *Table) AtTime(_ context.Context, instant int64) (source.Table, error) {
	for _, entry := range slices.Backward(t.version.History) {
		if entry.Time > civil.FloorDiv(instant, 1000) {
			continue
		} else if snapshot := t.version.Snapshot(entry.SnapshotID); snapshot != nil {
			return t.at(snapshot)
		}
		break
	}
	return nil, sqlerr.IcebergValidation.New("%s has no snapshot as old as %s.", t.version.Location, time.UnixMicro(instant).In(t.settings.TimeZone).Format(time.DateTime))
}

// With returns what a reader's options ask for.
func (t *Table) With(ctx context.Context, options files.Options) (source.Table, error) {
	var chosen []string
	for _, name := range []string{"snapshot-id", "branch", "tag", "versionAsOf", "as-of-timestamp", "timestampAsOf", "start-snapshot-id", "end-snapshot-id", "start-timestamp", "end-timestamp"} {
		if _, ok := options.Get(name); ok {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) == 0 {
		return t, nil
	}
	switch value, _ := options.Get(chosen[0]); {
	case strings.HasPrefix(chosen[0], "start-") || strings.HasPrefix(chosen[0], "end-"):
		return nil, sqlerr.Unsupported.New("Incremental reads of an Iceberg table, by the option `%s`, are not supported.", chosen[0])
	case len(chosen) > 1:
		return nil, sqlerr.InvalidOption.New("Give only one of the options %s.", strings.Join(chosen, ", "))
	case chosen[0] == "as-of-timestamp":
		milliseconds, err := strconv.ParseInt(value, 10, 54)
		if err != nil {
			return nil, sqlerr.InvalidTimeTravel.New("The option `as-of-timestamp` takes milliseconds since 1970, not '%s'.", value)
		}
		return t.AtTime(ctx, milliseconds*1000)
	case chosen[0] == "timestampAsOf":
		instant, ok := text.ParseTimestamp([]byte(value), civil.NewZone(t.settings.TimeZone))
		if !ok {
			return nil, sqlerr.InvalidTimeTravel.New("'%s' is not a timestamp.", value)
		}
		return t.AtTime(ctx, instant)
	default:
		return t.AtVersion(ctx, value)
	}
}

// Format implements source.Table.
func (t *Table) Format() string { return Format }

// Locations implements source.Table.
func (t *Table) Locations() []string {
	location, _ := objstore.Resolve(t.version.Location) // reading its files says what is wrong
	return []string{cmp.Or(location, t.version.Location)}
}

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.visible }

// IsPartition implements source.Table. Other columns prune files too, but their filters must also see the rows.
func (t *Table) IsPartition(field int) bool { return slices.Contains(t.all.Partitions, field) }

// Statistics implements source.Table. It heeds all filters, so that it opens no more manifests than the scan will.
func (t *Table) Statistics(ctx context.Context, selection source.Selection) (source.Statistics, error) {
	tasks, err := t.plan(ctx, selection, nil)
	if err != nil {
		return source.Statistics{}, err
	}
	return t.listed(tasks).Statistics(ctx, selection)
}

// Scan implements source.Table.
func (t *Table) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	tasks, err := t.plan(ctx, request.Selection, request.RuntimeFilters)
	if err != nil {
		return nil, err
	}
	if t.observe != nil {
		t.observe(request.Selection, request.RuntimeFilters, tasks)
	}
	all, _ := t.Size()
	request.Metrics.Add(metrics.FilesSkipped, int64(max(all-len(tasks), 0)))
	return t.listed(tasks).Scan(ctx, request)
}

func (t *Table) listed(tasks []*task) files.Listed {
	subset := t.all
	subset.Files = make([]*files.File, len(tasks))
	for i, task := range tasks {
		file := t.file(task.entry)
		for _, field := range subset.Partitions {
			value, _ := task.identity(t.schema.Fields[field].ID)
			file.Partition = append(file.Partition, spec.Narrowed(value, t.visible[field].Type))
		}
		if file.FirstAddress = int64(t.number(task)) << logged.RowBits; len(task.deletes) > 0 || task.gone != nil {
			file.Mask = func(ctx context.Context) (files.Mask, error) {
				rows, err := t.deletedRows(ctx, task)
				return logged.Mask{Rows: rows}, err
			}
		}
		subset.Files[i] = file
	}
	return files.NewListed(Format, parquetFormat(), t.version.Location, t.visible, &subset)
}

func parquetFormat() files.Format {
	format, _ := parquet.New(files.Options{}) // only options can be wrong
	return format
}

// Size implements source.Sized.
func (t *Table) Size() (files int, bytes int64) {
	if t.only != nil {
		return len(t.only), sizeOf(t.only)
	} else if t.snapshot != nil {
		files, _ = strconv.Atoi(t.snapshot.Summary["total-data-files"]) // a writer need not say
		bytes, _ = strconv.ParseInt(t.snapshot.Summary["total-files-size"], 10, 64)
	}
	return files, bytes
}

// Identity implements source.Identified.
func (t *Table) Identity() string {
	if t.only != nil || t.observe != nil {
		return ""
	}
	return fmt.Sprint(Format, " ", t.version.Location, " ", cmp.Or(t.branch, t.Version()))
}

// Version implements source.Identified.
func (t *Table) Version() string {
	return fmt.Sprint(t.version.UUID, "@", t.snapshotID(), " ", t.schema.ID)
}

func (t *Table) snapshotID() int64 { return cmp.Or(t.snapshot, &spec.Snapshot{}).ID }

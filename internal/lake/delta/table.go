// Package delta reads and changes Delta Lake tables.
//
// A Table is one version, whose Parquet files are skipped by their partition
// values and statistics. A Transaction gathers new files and deleted rows, and
// commits them unless a later version conflicts with what it has read. The log
// itself is left to package deltalog, and SQL to the callers.
package delta

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Format is the name of the format.
const Format = "delta"

// Table is one version of a Delta table.
type Table struct {
	snapshot *deltalog.Snapshot
	layout   *layout
	settings *conf.Settings
	// pinned means that the user chose the version.
	pinned bool
	files  func() (*fileSet, error)
}

func newTable(snapshot *deltalog.Snapshot, settings *conf.Settings, pinned bool) (*Table, error) {
	if snapshot.Version < 0 {
		return nil, snapshot.NotFound()
	}
	if err := snapshot.CheckRead(); err != nil {
		return nil, err
	}
	l, err := newLayout(snapshot.Root, snapshot.Metadata, snapshot.Protocol)
	if err != nil {
		return nil, err
	}
	return &Table{snapshot, l, settings, pinned, sync.OnceValues(func() (*fileSet, error) {
		set, err := newFileSet(snapshot.Log, l, snapshot.Files, settings)
		if err != nil {
			return nil, err
		}
		return set.seal(), nil
	})}, nil
}

// InputFiles implements source.Listed.
func (t *Table) InputFiles() ([]string, error) {
	set, err := t.files()
	if err != nil {
		return nil, err
	}
	return files.URIs(set.all.Files), nil
}

// Exists reports whether there is a Delta table at a location.
func Exists(ctx context.Context, stores objstore.Stores, location string) (bool, error) {
	log, err := deltalog.Open(stores, location)
	if err != nil {
		return false, err
	}
	return log.Exists(ctx)
}

// Load returns the newest version of the table at a location.
func Load(ctx context.Context, location string, settings *conf.Settings) (*Table, error) {
	return load(ctx, files.StoresOf(settings, files.Options{}), location, settings)
}

func load(ctx context.Context, stores objstore.Stores, location string, settings *conf.Settings) (*Table, error) {
	log, err := deltalog.Open(stores, location)
	if err != nil {
		return nil, err
	}
	snapshot, err := log.Latest(ctx)
	if err != nil {
		return nil, err
	}
	return newTable(snapshot, settings, false)
}

// Open returns what a reader's options ask for: a version of the table, or its changes.
func Open(ctx context.Context, location string, options files.Options, settings *conf.Settings) (source.Table, error) {
	stores := files.StoresOf(settings, options)
	version, byVersion := options.Get("versionAsOf")
	timestamp, byTime := options.Get("timestampAsOf")
	if at := strings.LastIndex(location, "@v"); at > 0 && !byVersion && !byTime {
		if _, err := strconv.ParseUint(location[at+2:], 10, 63); err == nil {
			if exists, _ := Exists(ctx, stores, location); !exists { // Load reports what is wrong with it
				location, version, byVersion = location[:at], location[at+2:], true
			}
		}
	}
	changes, err := options.Bool("readChangeFeed", false)
	if err == nil && !changes {
		changes, err = options.Bool("readChangeData", false)
	}
	if err != nil {
		return nil, err
	}
	if byVersion && byTime || changes && (byVersion || byTime) {
		return nil, sqlerr.DeltaInvalidTimeTravel.New("Give only one of the options versionAsOf, timestampAsOf and readChangeFeed.")
	}
	if byVersion {
		log, err := deltalog.Open(stores, location)
		if err != nil {
			return nil, err
		}
		return atVersion(ctx, log, version, settings)
	}
	table, err := load(ctx, stores, location, settings)
	switch {
	case err != nil:
		return nil, err
	case changes:
		return table.changes(ctx, options)
	case byTime:
		instant, err := parseInstant(timestamp, settings)
		if err != nil {
			return nil, err
		}
		return table.AtTime(ctx, instant)
	}
	return table, nil
}

func parseInstant(timestamp string, settings *conf.Settings) (int64, error) {
	instant, ok := text.ParseTimestamp([]byte(timestamp), civil.NewZone(settings.TimeZone))
	if !ok {
		return 0, sqlerr.InvalidTimeTravel.New("'%s' is not a timestamp.", timestamp)
	}
	return instant, nil
}

func parseVersion(version string) (int64, error) {
	number, err := strconv.ParseInt(strings.TrimSpace(version), 10, 64)
	if err != nil {
		return 0, sqlerr.DeltaInvalidTimeTravel.New("A Delta table's version is a whole number, unlike '%s'.", version)
	}
	return number, nil
}

func atVersion(ctx context.Context, log *deltalog.Log, version string, settings *conf.Settings) (source.Table, error) {
	number, err := parseVersion(version)
	if err != nil {
		return nil, err
	}
	snapshot, err := log.At(ctx, number)
	if err != nil {
		return nil, err
	}
	table, err := newTable(snapshot, settings, true)
	if err != nil {
		return nil, err
	}
	return table, nil
}

// AtVersion implements source.Versioned. The result is a *Table.
func (t *Table) AtVersion(ctx context.Context, version string) (source.Table, error) {
	return atVersion(ctx, t.snapshot.Log, version, t.settings)
}

// AtTime implements source.Versioned. The result is a *Table.
func (t *Table) AtTime(ctx context.Context, instant int64) (source.Table, error) {
	return t.atTime(ctx, instant, false)
}

// AtOrBefore is AtTime that also takes an instant after the last commit.
func (t *Table) AtOrBefore(ctx context.Context, instant int64) (source.Table, error) {
	return t.atTime(ctx, instant, true)
}

func (t *Table) atTime(ctx context.Context, instant int64, orLatest bool) (source.Table, error) {
	timeline, err := t.snapshot.Timeline(ctx)
	if err != nil {
		return nil, err
	}
	version, err := timeline.VersionAt(ctx, instant, orLatest, t.settings.TimeZone)
	if err != nil {
		return nil, err
	}
	return t.AtVersion(ctx, strconv.FormatInt(version, 10))
}

// Format implements source.Table.
func (t *Table) Format() string { return Format }

// Locations implements source.Table.
func (t *Table) Locations() []string { return []string{t.snapshot.Root} }

// Schema implements source.Table.
func (t *Table) Schema() []types.Field { return t.layout.visible }

// IsPartition implements source.Table.
func (t *Table) IsPartition(field int) bool { return slices.Contains(t.layout.partitions, field) }

// Statistics implements source.Table.
func (t *Table) Statistics(ctx context.Context, selection source.Selection) (source.Statistics, error) {
	set, err := t.files()
	if err != nil {
		return source.Statistics{}, err
	}
	return set.Statistics(ctx, selection)
}

// Scan implements source.Table.
func (t *Table) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	set, err := t.files()
	if err != nil {
		return nil, err
	}
	return set.Scan(ctx, request)
}

// Size implements source.Sized.
func (t *Table) Size() (files int, bytes int64) {
	return len(t.snapshot.Files), sizeOf(t.snapshot.Files)
}

// Identity implements source.Identified.
func (t *Table) Identity() string {
	if t.pinned {
		return Format + " " + t.Version() + " " + t.snapshot.Root
	}
	return Format + " " + t.snapshot.Root
}

// Version implements source.Identified.
func (t *Table) Version() string {
	return t.layout.ID + "@" + strconv.FormatInt(t.snapshot.Version, 10)
}

// Derivations implements source.Derived.
func (t *Table) Derivations() map[int]string { return t.layout.Derivations() }

func (l *layout) Derivations() map[int]string {
	found := map[int]string{}
	for _, place := range l.partitions {
		if sql, ok := l.declared[place].Meta(generatedKey); ok {
			found[place] = sql
		}
	}
	return found
}

// Definition returns what CREATE TABLE would say of this version.
func (t *Table) Definition() Definition {
	d := Definition{
		Columns: t.layout.columns(), PartitionBy: t.layout.PartitionColumns, Comment: t.layout.Description,
		ClusterBy:  t.layout.namesOf(clusteringOf(t.snapshot.Domains[clusteringDomain])),
		Properties: map[string]string{},
	}
	maps.Copy(d.Properties, t.layout.Configuration)
	p := t.snapshot.Protocol
	d.Properties[deltalog.MinReaderVersion.Key], d.Properties[deltalog.MinWriterVersion.Key] = strconv.Itoa(int(p.Reader)), strconv.Itoa(int(p.Writer))
	for _, name := range p.WriterFeatures {
		d.Properties[deltalog.FeaturePrefix+name] = "supported"
	}
	return d
}

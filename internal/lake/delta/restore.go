package delta

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Restore adds a version that has the rows and the definition of an older one.
func (t *Table) Restore(ctx context.Context, old *Table, parameters map[string]string) (Report, error) {
	tx, err := begin(t.snapshot, files.Options{}, t.settings)
	if err != nil {
		return Report{}, err
	}
	tx.reads.all, tx.progress = true, nil
	tx.readded, tx.removed = t.onlyIn(old.snapshot.Files, t.snapshot.Files), t.onlyIn(t.snapshot.Files, old.snapshot.Files)
	if len(tx.removed) > 0 {
		if err := tx.checkAppendOnly(); err != nil {
			return Report{}, err
		}
	}
	if err := t.requireFiles(ctx, tx.readded, old.snapshot.Version); err != nil {
		return Report{}, err
	}
	if err := tx.restoreDefinition(old); err != nil {
		return Report{}, err
	}
	report := Report{Rows: [][]vector.Value{nil}}
	metrics := map[string]int64{}
	for _, m := range []struct {
		column, metric string
		value          int64
	}{
		{"table_size_after_restore", "tableSizeAfterRestore", sizeOf(old.snapshot.Files)},
		{"num_of_files_after_restore", "numOfFilesAfterRestore", int64(len(old.snapshot.Files))},
		{"num_removed_files", "numRemovedFiles", int64(len(tx.removed))},
		{"num_restored_files", "numRestoredFiles", int64(len(tx.readded))},
		{"removed_files_size", "removedFilesSize", sizeOf(tx.removed)},
		{"restored_files_size", "restoredFilesSize", sizeOf(tx.readded)},
	} {
		report.Schema = append(report.Schema, types.Field{Name: m.column, Type: types.Long, Nullable: true})
		report.Rows[0], metrics[m.metric] = append(report.Rows[0], m.value), m.value
	}
	_, err = tx.publish(ctx, source.Summary{Operation: "RESTORE", Parameters: parameters}, metricPairs(metrics))
	return report, err
}

func (t *Table) onlyIn(adds, others []*deltalog.Add) []*deltalog.Add {
	shared := make(map[deltalog.Key]bool, len(others))
	for _, add := range others {
		shared[t.snapshot.KeyOf(add.Path, add.DeletionVector)] = true
	}
	return slices.DeleteFunc(slices.Clone(adds), func(add *deltalog.Add) bool { return shared[t.snapshot.KeyOf(add.Path, add.DeletionVector)] })
}

func (t *Table) requireFiles(ctx context.Context, adds []*deltalog.Add, version int64) error {
	log := t.snapshot.Log
	return files.Parallel(ctx, len(adds), func(_, i int) error {
		path, err := log.Locate(adds[i].Path)
		if err == nil {
			_, err = log.Store.Stat(ctx, path)
		}
		if err == nil {
			_, err = readVector(ctx, log, adds[i].DeletionVector)
		}
		if err != nil {
			return sqlerr.DeltaRestoreMissingFiles.New("Version %d of %s cannot be restored, perhaps because of a VACUUM: %w.", version, log.Root, err)
		}
		return nil
	})
}

// restoreDefinition goes back in everything but what must never repeat: column ids, identity values and commit times.
func (t *Transaction) restoreDefinition(old *Table) (err error) {
	now, metadata := t.layout, *old.layout.Metadata
	metadata.ID, metadata.Configuration = now.ID, map[string]string{}
	maps.Copy(metadata.Configuration, old.layout.Configuration)
	for _, p := range []*deltalog.Property{deltalog.InCommitTimestamps, deltalog.TimestampsSince, deltalog.TimestampsSinceVersion} {
		if delete(metadata.Configuration, p.Key); now.Configuration[p.Key] != "" {
			metadata.Configuration[p.Key] = now.Configuration[p.Key]
		}
	}
	if last := now.Number(deltalog.MaxColumnID); last > metadata.Number(deltalog.MaxColumnID) {
		metadata.Configuration[deltalog.MaxColumnID.Key] = strconv.FormatInt(last, 10)
	}
	schema := slices.Clone(old.layout.declared)
	for i, field := range old.layout.stored {
		if at := fieldNamed(now.stored, field.Name); at >= 0 && hasMeta(identityStepKey)(schema[i]) {
			if mark, ok := now.declared[at].MetaAs[int64](identityMarkKey); ok {
				schema[i] = schema[i].WithMeta(identityMarkKey, mark)
				if metadata.SchemaString, err = formatSchema(schema); err != nil {
					return err
				}
			}
		}
	}
	if t.protocol.Supports(deltalog.Clustering) {
		if t.domains[clusteringDomain] = old.snapshot.Domains[clusteringDomain]; t.domains[clusteringDomain] == nil {
			t.domains[clusteringDomain] = &deltalog.Domain{Name: clusteringDomain, Configuration: `{"clusteringColumns":[]}`}
		}
	}
	if err := old.snapshot.CheckWrite(); err != nil {
		return err
	}
	if t.protocol, err = t.protocol.Raised(0, 0, old.snapshot.Protocol.Features()...); err != nil {
		return err
	}
	if !sameDefinition(&metadata, now.Metadata) || metadata.Description != now.Description {
		t.layout, err = newLayout(t.base.Root, &metadata, t.protocol)
	}
	return err
}

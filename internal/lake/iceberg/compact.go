package iceberg

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// byPartition groups files, in the order in which their partitions first appear.
func byPartition(tasks []*task) (groups [][]*task) {
	places := map[string]int{}
	for _, task := range tasks {
		if _, known := places[task.partition]; !known {
			places[task.partition], groups = len(groups), append(groups, nil)
		}
		groups[places[task.partition]] = append(groups[places[task.partition]], task)
	}
	return groups
}

// Compact implements source.Transaction. It takes every file in which a row may pass the selection's filters.
func (t *Transaction) Compact(ctx context.Context, selection source.Selection, clusterBy [][]string) error {
	return t.Rearrange(ctx, selection, clusterBy, false)
}

// Rearrange is Compact, but if all is set also rewrites the files that have a good size.
func (t *Transaction) Rearrange(ctx context.Context, selection source.Selection, clusterBy [][]string, all bool) error {
	for _, name := range clusterBy {
		if field := t.target.schema.Find(name); field == nil || field.Type.Fields != nil {
			return sqlerr.IcebergValidation.New("%s has no primitive column `%s` to order by.", t.draft.Location, strings.Join(name, "."))
		}
	}
	tasks, err := t.target.plan(ctx, selection, nil)
	t.rearranges, t.repacked = true, true
	sortBy, full := t.SortBy(), t.fileBytes()
	if clusterBy != nil {
		sortBy = nil
	}
	for _, partition := range byPartition(tasks) {
		bins := [][]*task{partition}
		if clusterBy == nil && (!all || sortBy == nil) {
			bins = logged.Pack(partition, func(file *task) (int64, bool) { return file.File.Size, all || len(file.deletes) > 0 }, full/4*3, full)
		}
		t.receipt.Considered, t.receipt.Batches = t.receipt.Considered+len(partition), t.receipt.Batches+len(bins)
		t.receipt.Partitions += min(len(bins), 1)
		for _, bin := range bins {
			rewrite := t.rewrite(bin, logged.CompactParts(sizeOf(bin), full, clusterBy != nil || sortBy != nil), math.MaxInt64)
			rewrite.ClusterBy, rewrite.SortBy = clusterBy, sortBy
			for _, file := range bin {
				t.remove(file)
			}
		}
	}
	return err
}

// repack joins the small files that each worker has written to each partition, before anyone sees them.
func (t *Transaction) repack() {
	if t.draft == nil || len(t.draft.Spec(t.draft.SpecID).Fields) == 0 && t.scans == nil {
		return
	}
	var made []*task
	for _, e := range t.added {
		if e.File.Content == spec.Data {
			made = append(made, &task{entry: e})
		}
	}
	replaced := map[*entry]bool{}
	for _, partition := range byPartition(made) {
		for _, bin := range logged.Pack(partition, func(file *task) (int64, bool) { return file.File.Size, false }, min(logged.CrumbBytes, t.fileBytes()/2), t.fileBytes()) {
			t.rewrite(bin, func(int) int { return 1 }, math.MaxInt64)
			for _, file := range bin {
				replaced[file.entry], t.obsolete = true, append(t.obsolete, file.path)
			}
		}
	}
	t.added = slices.DeleteFunc(t.added, func(e *entry) bool { return replaced[e] })
}

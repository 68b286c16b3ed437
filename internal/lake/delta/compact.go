package delta

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// A file is rewritten once more than one row in so many is deleted.
	deletedShare        = 20
	defaultCompactFiles = 50
)

// byPartition groups files, in the order in which their partitions first appear.
func (s *fileSet) byPartition(chosen []*files.File) (groups [][]*deltalog.Add, keys []string) {
	places := map[string]int{}
	for _, file := range chosen {
		key := partitionKey(file)
		place, known := places[key]
		if !known {
			place, places[key], groups, keys = len(groups), len(groups), append(groups, nil), append(keys, key)
		}
		groups[place] = append(groups[place], s.addOf(file))
	}
	return groups, keys
}

func mostlyLive(add *deltalog.Add) bool {
	return add.DeletionVector == nil || add.DeletionVector.Rows()*deletedShare <= rowsIn(add.Stats)
}

func pack(partition []*deltalog.Add, small, full int64) [][]*deltalog.Add {
	return logged.Pack(partition, func(add *deltalog.Add) (int64, bool) { return add.Size, !mostlyLive(add) }, small, full)
}

// rewrite asks for some files' rows to be copied: into one file, or if they are to be clustered into as many as suit.
func (t *Transaction) rewrite(adds []*deltalog.Add, clusterBy [][]string) error {
	set, err := t.setOf(adds)
	if err != nil {
		return err
	}
	sink := t.newSink(t.layout.stored)
	sink.mostBytes, sink.parts = math.MaxInt64, logged.CompactParts(sizeOf(adds), t.fileBytes(), clusterBy != nil)
	rewrite := source.Rewrite{From: set.seal(), To: sink, ClusterBy: clusterBy}
	for _, add := range adds {
		if rows := rowsIn(add.Stats); rows >= 0 {
			rewrite.Rows += rows
		} else {
			rewrite.Rows += add.Size / 100
		}
	}
	t.rewrites = append(t.rewrites, rewrite)
	return nil
}

// Compact implements source.Transaction. A clustered table supplies its own columns.
func (t *Transaction) Compact(ctx context.Context, selection source.Selection, clusterBy [][]string) error {
	if err := t.checkClusterBy(clusterBy); err != nil {
		return err
	}
	if clusterBy == nil {
		clusterBy = t.layout.namesOf(t.clustering())
	}
	set, err := t.files()
	if err != nil {
		return err
	}
	chosen, err := set.choose(ctx, selection, nil)
	if err != nil {
		return err
	}
	partitions, _ := set.byPartition(chosen)
	return t.compact(partitions, clusterBy, t.fileBytes()/4*3)
}

func (t *Transaction) checkClusterBy(names [][]string) error {
	if names != nil && t.clustering() != nil {
		return sqlerr.Unsupported.New("%s is clustered, so OPTIMIZE takes no ZORDER BY.", t.base.Root)
	}
	indexed := t.layout.indexed(nil)
	for _, name := range names {
		field, err := fieldAt(t.layout.declared, name)
		switch {
		case err != nil:
			return err
		case slices.Contains(t.layout.partitions, fieldNamed(t.layout.declared, name[0])):
			return sqlerr.DeltaZOrderOnPartition.New("`%s` is a partition column, so there is no need to Z-order by it.", name[0])
		case field.Type.Nested() || !slices.ContainsFunc(indexed, func(l leaf) bool { return startsWith(l.name, name) }):
			return sqlerr.DeltaZOrderWithoutStats.New("The table keeps no statistics for `%s`, so Z-ordering by it would skip no file. See the properties %s and %s.",
				strings.Join(name, "."), deltalog.IndexedColumns.Key, deltalog.StatsColumns.Key)
		}
	}
	return nil
}

func (t *Transaction) compact(partitions [][]*deltalog.Add, clusterBy [][]string, small int64) error {
	t.rearranges, t.repacked, t.progress = true, true, nil
	for _, partition := range partitions {
		bins := [][]*deltalog.Add{partition}
		if clusterBy == nil {
			bins = pack(partition, small, t.fileBytes())
		}
		t.receipt.Considered, t.receipt.Batches = t.receipt.Considered+len(partition), t.receipt.Batches+len(bins)
		t.receipt.Partitions += min(len(bins), 1)
		for _, bin := range bins {
			if err := t.rewrite(bin, clusterBy); err != nil {
				return err
			}
			t.removed = append(t.removed, bin...)
		}
	}
	return nil
}

// repack joins the small files that the transaction has written, before anyone sees them.
func (t *Transaction) repack() error {
	optimized, err := t.options.Bool("optimizeWrite", t.settings.DeltaFlag(conf.DeltaOptimizeWrite, t.layout.Flag(deltalog.OptimizeWrite)))
	small := min(logged.CrumbBytes, t.fileBytes()/2)
	if optimized {
		small = t.fileBytes() / 2
	}
	if _, limited := t.options.Get("maxRecordsPerFile"); err != nil || limited || len(t.added) < 2 || !optimized && t.reads.scans == nil {
		return err
	}
	set, err := t.setOf(t.added)
	if err != nil {
		return err
	}
	replaced := map[*deltalog.Add]bool{}
	partitions, _ := set.byPartition(set.all.Files)
	for _, partition := range partitions {
		for _, bin := range pack(partition, small, t.fileBytes()) {
			if err := t.rewrite(bin, nil); err != nil {
				return err
			}
			for _, add := range bin {
				replaced[add] = true
			}
		}
	}
	for i, add := range t.added {
		if replaced[add] {
			t.obsolete = append(t.obsolete, set.all.Files[i].Path)
		}
	}
	t.added = slices.DeleteFunc(slices.Clone(t.added), func(add *deltalog.Add) bool { return replaced[add] })
	return nil
}

// autoCompaction returns a compaction of the partitions just written that have too many small files, or nil.
func (t *Transaction) autoCompaction(committed *deltalog.Snapshot) source.Transaction {
	if !t.settings.DeltaFlag(conf.DeltaAutoCompact, !strings.EqualFold(t.layout.Text(deltalog.AutoCompact), "false")) {
		return nil
	}
	least, err := strconv.Atoi(strings.TrimSpace(t.settings.Delta[conf.DeltaCompactFiles]))
	if err != nil {
		least = defaultCompactFiles
	}
	upkeep, err := begin(committed, files.Options{}, t.settings)
	if err != nil {
		return nil
	}
	small := upkeep.fileBytes() / 2
	set, err := upkeep.setOf(slices.Concat(t.added, slices.DeleteFunc(slices.Clone(committed.Files), func(add *deltalog.Add) bool { return add.Size >= small })))
	if err != nil {
		return nil
	}
	_, written := set.byPartition(set.all.Files[:len(t.added)])
	slices.Sort(written)
	partitions, keys := set.byPartition(set.all.Files[len(t.added):])
	var crowded [][]*deltalog.Add
	for i, partition := range partitions {
		if _, touched := slices.BinarySearch(written, keys[i]); touched && len(partition) >= least {
			crowded = append(crowded, partition)
		}
	}
	if crowded == nil || upkeep.compact(crowded, nil, small) != nil {
		return nil
	}
	return upkeep
}

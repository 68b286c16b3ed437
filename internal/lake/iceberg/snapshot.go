package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// manifestEntries is the most in one manifest. They are sorted by partition, so that a filter opens few manifests.
	manifestEntries = 1000
	// defaultMergeCount is how many small manifests there may be before they are joined.
	defaultMergeCount = 100
)

// snapshotter writes the snapshot of a transaction's changes, on top of whichever is the latest.
type snapshotter struct {
	*Transaction
	id int64
	// attempted are the paths of the last attempt's own files.
	attempted []string
	counts    map[string]int64
}

// goes returns the test of whether an existing file is removed.
func (s *snapshotter) goes() func(*entry) bool {
	replaced := map[string]bool{}
	for _, e := range s.added {
		replaced[e.partition] = s.replacesPartitions
	}
	return func(e *entry) bool { return s.emptied || replaced[e.partition] || s.dropped[e.key()] }
}

func (s *snapshotter) addTo(ctx context.Context, next *Version) error {
	s.attempted, s.counts = nil, map[string]int64{}
	parent := next.Head(s.branch)
	snapshot := &spec.Snapshot{ID: s.id, Time: next.Updated, SchemaID: new(next.SchemaID)}
	if next.FormatVersion > 1 {
		next.LastSequence++
		snapshot.Sequence = next.LastSequence
	}
	if parent != nil {
		snapshot.Parent = &parent.ID
	}
	kept, written, err := s.divide(ctx, next, parent)
	if err != nil {
		return err
	}
	list, err := s.writeManifests(ctx, next, snapshot.Sequence, written)
	if err != nil {
		return err
	}
	if list = append(list, kept...); next.FormatVersion > 2 {
		numberRows(next.Metadata, snapshot, list)
	}
	contents, err := next.FormatList(snapshot, list)
	if err == nil {
		snapshot.ManifestList, err = s.put(ctx, fmt.Sprintf("snap-%d-%s.avro", s.id, uuid.New()), contents)
	}
	snapshot.Summary, next.Snapshots = s.summary(parent), append(next.Snapshots, snapshot)
	ref := next.Refs[s.branch]
	ref.SnapshotID, ref.Type = s.id, spec.Branch
	next.Point(s.branch, ref, snapshot.Time)
	return err
}

func (s *snapshotter) put(ctx context.Context, name string, contents []byte) (uri string, _ error) {
	uri, path := s.newFile("metadata", name)
	s.mutex.Lock()
	s.attempted = append(s.attempted, path)
	s.mutex.Unlock()
	return uri, s.draft.Stores.Put(ctx, path, contents)
}

// divide returns the parent's manifests that stay as they are, and the entries to be written to new ones.
func (s *snapshotter) divide(ctx context.Context, next *Version, parent *spec.Snapshot) (kept []*spec.Manifest, written []*entry, _ error) {
	manifests, err := next.manifests(ctx, parent)
	if err != nil {
		return nil, nil, err
	}
	isSmall := func(m *spec.Manifest) bool { return !m.Counted() || *m.AddedFiles+*m.ExistingFiles < manifestEntries/2 }
	small := slices.DeleteFunc(slices.Clone(manifests), func(m *spec.Manifest) bool { return !isSmall(m) })
	merges := int64(len(small)) >= next.Number("commit.manifest.min-count-to-merge", defaultMergeCount) && !strings.EqualFold(next.Properties["commit.manifest-merge.enabled"], "false")
	removes := s.emptied || s.replacesPartitions || len(s.dropped) > 0
	var opened []*spec.Manifest
	for _, m := range manifests {
		if removes || !m.Counted() || merges && isSmall(m) {
			opened = append(opened, m)
		} else if *m.AddedFiles+*m.ExistingFiles > 0 {
			kept = append(kept, new(*m))
		}
	}
	lists, err := next.entries(ctx, opened)
	if err != nil {
		return nil, nil, err
	}
	goes := s.goes()
	for i, m := range opened {
		if s.replacesPartitions && m.SpecID != next.SpecID && m.Content == spec.Data && len(lists[i]) > 0 {
			return nil, nil, sqlerr.IcebergValidation.New("%s has files of an earlier partitioning, whose rows a dynamic overwrite would miss. Rewrite them first, or overwrite by a condition.", next.Location)
		}
		if m.Counted() && len(lists[i]) > 0 && !(merges && isSmall(m)) && !slices.ContainsFunc(lists[i], goes) {
			kept = append(kept, new(*m))
			continue
		}
		for _, e := range lists[i] {
			if goes(e) {
				written = append(written, s.restated(e, spec.Deleted))
			} else {
				written = append(written, s.restated(e, spec.Existing))
			}
		}
	}
	for _, e := range s.added {
		written = append(written, s.restated(e, spec.Added))
	}
	return kept, written, nil
}

// restated returns an entry as this snapshot has it, and counts it for the summary.
func (s *snapshotter) restated(e *entry, status int32) *entry {
	restated := *e
	restated.Entry = new(*e.Entry)
	if restated.Status = status; status == spec.Existing {
		return &restated
	}
	restated.SnapshotID = &s.id
	verb, dataVerb := "added", "added"
	if status == spec.Deleted {
		verb, dataVerb = "removed", "deleted"
	}
	if s.counts[verb+"-files-size"] += *cmp.Or(e.File.Length, &e.File.Size); e.File.Content == spec.Data {
		s.counts[dataVerb+"-data-files"]++
		s.counts[dataVerb+"-records"] += e.File.Rows
	} else {
		s.counts[verb+"-delete-files"]++
		s.counts[verb+map[bool]string{true: "-position-deletes", false: "-equality-deletes"}[e.File.Content == spec.PositionDeletes]] += e.File.Rows
	}
	return &restated
}

func (s *snapshotter) writeManifests(ctx context.Context, next *Version, sequence int64, entries []*entry) ([]*spec.Manifest, error) {
	kind := func(e *entry) int64 { return int64(min(e.File.Content, 1))<<32 | int64(e.specID) }
	slices.SortStableFunc(entries, func(a, b *entry) int {
		if kind(a) != kind(b) {
			return cmp.Compare(kind(a), kind(b))
		}
		return slices.CompareFunc(a.values, b.values, vector.CompareValues)
	})
	var list []*spec.Manifest
	var groups [][]*spec.Entry
	for i, e := range entries {
		if i == 0 || kind(e) != kind(entries[i-1]) || len(groups[len(groups)-1]) == manifestEntries {
			list, groups = append(list, &spec.Manifest{SpecID: e.specID, Content: min(e.File.Content, 1), SnapshotID: s.id, Sequence: sequence}), append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], e.Entry)
	}
	return list, files.EachAt(ctx, next.Location, len(list), func(i int) error {
		contents, err := next.FormatManifest(list[i], groups[i])
		if list[i].LeastSequence = min(list[i].LeastSequence, sequence); err == nil {
			list[i].Path, err = s.put(ctx, fmt.Sprintf("%s-m%d.avro", uuid.New(), i), contents)
		}
		return err
	})
}

// numberRows gives ids to the rows that have none, as format version 3 asks.
func numberRows(next *spec.Metadata, snapshot *spec.Snapshot, list []*spec.Manifest) {
	first := *cmp.Or(next.NextRowID, new(int64))
	id := first
	for _, m := range list {
		if m.Content == spec.Data && m.FirstRowID == nil {
			m.FirstRowID = new(id)
			id += *m.AddedRows + *m.ExistingRows
		}
	}
	snapshot.FirstRowID, snapshot.AddedRows, next.NextRowID = &first, new(id-first), &id
}

func (s *snapshotter) summary(parent *spec.Snapshot) map[string]string {
	summary := map[string]string{"operation": "overwrite", "engine-name": engineName}
	switch removes := s.counts["deleted-data-files"]+s.counts["added-delete-files"] > 0; {
	case s.rearranges:
		summary["operation"] = "replace"
	case !removes && !s.emptied && !s.replacesPartitions:
		summary["operation"] = "append"
	case s.counts["added-data-files"] == 0:
		summary["operation"] = "delete"
	}
	for name, count := range s.counts {
		summary[name] = strconv.FormatInt(count, 10)
	}
	for _, name := range []string{"records", "data-files", "files-size", "delete-files", "position-deletes", "equality-deletes"} {
		var before int64
		var err error
		if parent != nil {
			before, err = strconv.ParseInt(parent.Summary["total-"+name], 10, 64)
		}
		if err == nil {
			summary["total-"+name] = strconv.FormatInt(before+s.counts["added-"+name]-s.counts["deleted-"+name]-s.counts["removed-"+name], 10)
		}
	}
	for option, value := range s.options.All() {
		if name, ok := strings.CutPrefix(option, "snapshot-property."); ok && summary[name] == "" {
			summary[name] = value
		}
	}
	return summary
}

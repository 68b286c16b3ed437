package iceberg

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const defaultSnapshotAge = 5 * 24 * time.Hour

// Expiry says which snapshots to give up. What is 0 is left to the table's properties.
type Expiry struct {
	// Before is in milliseconds.
	Before int64
	// Keep is how many of each branch's last snapshots stay anyway.
	Keep int
}

// Expired counts the files that were deleted.
type Expired struct {
	// Files is indexed by what they held.
	Files            [3]int64
	Manifests, Lists int64
}

// Expire removes old snapshots, commits that, and then deletes the files that only they reached.
func (t *Transaction) Expire(ctx context.Context, rule Expiry) (counts Expired, _ error) {
	if strings.EqualFold(t.draft.Properties["gc.enabled"], "false") {
		return counts, sqlerr.IcebergValidation.New("%s has the property gc.enabled set to false, since other tables may use its files.", t.draft.Location)
	}
	var expired []*spec.Snapshot
	now := time.Now().UnixMilli()
	err := t.edit(func(m *spec.Metadata) error {
		expired = expire(m, rule, now)
		return nil
	})
	if err != nil || len(expired) == 0 && len(t.draft.Refs) == len(t.base.Refs) {
		return counts, err
	}
	if _, err := t.Commit(ctx, source.Summary{}); err != nil {
		return counts, err
	}
	// A catalog merges this commit with others, so only it knows all that is kept.
	latest, err := t.home.Load(ctx)
	if err != nil || latest == nil {
		return counts, err
	}
	kept, err := latest.reach(ctx, latest.Snapshots, nil)
	if err != nil {
		return counts, err
	}
	unneeded, err := latest.reach(ctx, expired, kept)
	if err != nil {
		return counts, err
	}
	var paths []string
	for path, kind := range unneeded {
		paths = append(paths, path)
		*[...]*int64{&counts.Files[0], &counts.Files[1], &counts.Files[2], &counts.Manifests, &counts.Lists}[kind]++
	}
	if err := objstore.DeleteAll(ctx, latest.Stores, paths); err != nil {
		return counts, logged.Failed(latest.Location, err)
	}
	return counts, nil
}

// expire removes from a table the branches, tags and snapshots that are too old, and returns the snapshots.
func expire(m *spec.Metadata, rule Expiry, now int64) (expired []*spec.Snapshot) {
	before := cmp.Or(rule.Before, now-m.Number("history.expire.max-snapshot-age-ms", defaultSnapshotAge.Milliseconds()))
	stays, onBranch := map[int64]bool{}, map[int64]bool{}
	for name, ref := range m.Refs {
		head := m.Snapshot(ref.SnapshotID)
		if age := cmp.Or(ref.MostAge, m.Number("history.expire.max-ref-age-ms", math.MaxInt64)); head == nil || name != spec.MainBranch && now-head.Time > age {
			delete(m.Refs, name)
			continue
		}
		if stays[head.ID] = true; ref.Type != spec.Branch {
			continue
		}
		least, limit := cmp.Or(ref.LeastSnapshots, rule.Keep, int(m.Number("history.expire.min-snapshots-to-keep", 1))), before
		if ref.MostSnapshotAge > 0 {
			limit = now - ref.MostSnapshotAge
		}
		for i, snapshot := range m.Ancestors(head) {
			onBranch[snapshot.ID], stays[snapshot.ID] = true, stays[snapshot.ID] || i < least || snapshot.Time >= limit
		}
	}
	m.Snapshots = slices.DeleteFunc(m.Snapshots, func(s *spec.Snapshot) bool {
		if stays[s.ID] = stays[s.ID] || !onBranch[s.ID] && s.Time >= before; !stays[s.ID] {
			expired = append(expired, s)
		}
		return !stays[s.ID]
	})
	// A history with gaps would answer for a time with the wrong snapshot.
	for i, entry := range slices.Backward(m.History) {
		if !stays[entry.SnapshotID] {
			m.History = m.History[i+1:]
			break
		}
	}
	return expired
}

// The kinds of file besides those that an entry's content tells.
const (
	manifestFile = spec.EqualityDeletes + 1 + iota
	listFile
)

// reach returns the kinds of the files that some snapshots use, by their paths, but for those that are known.
func (v *Version) reach(ctx context.Context, snapshots []*spec.Snapshot, known map[string]int32) (map[string]int32, error) {
	reached := map[string]int32{}
	isNew := func(uri string, kind int32) bool {
		path, err := objstore.Resolve(uri)
		_, seen := reached[path]
		if _, kept := known[path]; err != nil || seen || kept {
			return err != nil && uri != "" // reading it says what is wrong
		}
		reached[path] = kind
		return true
	}
	for _, snapshot := range snapshots {
		isNew(snapshot.ManifestList, listFile)
		manifests, err := v.manifests(ctx, snapshot)
		if err != nil {
			return nil, err
		}
		lists, err := v.entries(ctx, slices.DeleteFunc(slices.Clone(manifests), func(m *spec.Manifest) bool { return !isNew(m.Path, manifestFile) }))
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Concat(lists...) {
			isNew(e.path, min(max(e.File.Content, 0), spec.EqualityDeletes))
		}
	}
	return reached, nil
}

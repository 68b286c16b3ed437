package deltalog

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Snapshot is a table at one version. It never changes.
type Snapshot struct {
	*Log
	// Version is -1 where there is no table, and all else is then empty.
	Version  int64
	Protocol *Protocol
	Metadata *Metadata
	// Files are in the order in which they were added.
	Files []*Add
	// Tombstones are the removed files that the log still remembers.
	Tombstones []*Remove
	Txns       map[string]*Txn
	Domains    map[string]*Domain

	// witness is the version's own file. While that is unchanged, the table has not been replaced.
	witness objstore.Object
}

// Latest returns the newest version.
func (l *Log) Latest(ctx context.Context) (*Snapshot, error) {
	known := recent.get(ctx, l)
	from := known.Version
	if from < 0 {
		from = l.hinted(ctx)
	}
	found, err := l.list(ctx, from)
	if err == nil && from > 0 && len(found.checkpoints) == 0 && (known.Version < 0 || found.latest() < from) {
		known = l.empty()
		found, err = l.list(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	snapshot, err := known.advance(ctx, found, found.latest())
	if err != nil && ctx.Err() == nil {
		// The hint may have led to a damaged checkpoint, or a listing have missed a commit that was being made.
		if found, err = l.list(ctx, 0); err == nil {
			snapshot, err = l.empty().advance(ctx, found, found.latest())
		}
	}
	if err != nil {
		return nil, err
	}
	recent.put(snapshot)
	return snapshot, nil
}

// At returns a version of a table that exists.
func (l *Log) At(ctx context.Context, version int64) (*Snapshot, error) {
	found, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	if found.latest() < 0 {
		return nil, l.NotFound()
	}
	known := recent.get(ctx, l)
	if known.Version > version {
		known = l.empty()
	}
	inReach := found.missing(0, min(version, found.latest())) < 0 ||
		slices.ContainsFunc(found.checkpoints, func(c checkpoint) bool { return c.version <= version })
	if version < 0 || version > found.latest() || !inReach {
		return nil, sqlerr.DeltaVersionNotFound.New("%s has no version %d. Its versions are %d to %d.", l.Root, version, found.earliest(), found.latest())
	}
	return known.advance(ctx, found, version)
}

// NotFound returns the error for a place that has no table.
func (l *Log) NotFound() error {
	return sqlerr.DeltaMissingTable.New("%s is not a Delta table: there are no commits in its folder %s.", l.Root, Folder)
}

func (l *Log) empty() *Snapshot { return &Snapshot{Log: l, Version: -1} }

// catchUp is how many commits are replayed on a snapshot at hand before a newer checkpoint is preferred.
const catchUp = 200

// advance returns a later version, from s or from a checkpoint.
func (s *Snapshot) advance(ctx context.Context, found *listing, version int64) (*Snapshot, error) {
	if version == s.Version {
		return s, nil
	}
	start := s
	var damage error
	if s.Version < 0 || version-s.Version > catchUp || found.missing(s.Version+1, version) >= 0 {
		for _, c := range slices.Backward(found.checkpoints) {
			if c.version > version || c.version <= s.Version {
				continue
			}
			loaded, err := s.loadCheckpoint(ctx, c)
			if err == nil {
				start = loaded
				break
			}
			if damage == nil {
				damage = err // an older checkpoint and the commits since may still do
			}
		}
	}
	switch gap := found.missing(start.Version+1, version); {
	case gap >= 0 && damage != nil:
		return nil, damage
	case gap == 0:
		return nil, sqlerr.DeltaTruncatedLog.New("The log of %s has neither its first commit nor a checkpoint that replaces it.", s.Root)
	case gap > 0:
		return nil, sqlerr.DeltaVersionsNotContiguous.New("The log of %s lacks version %d, so version %d cannot be rebuilt.", s.Root, gap, version)
	}
	commits, err := s.ReadAll(ctx, start.Version+1, version)
	if err != nil {
		return nil, err
	}
	result := start.apply(commits)
	if result.Protocol == nil || result.Metadata == nil {
		return nil, sqlerr.DeltaCorruptLog.New("Version %d of %s has no protocol or no metadata.", version, s.Root)
	}
	result.witness, _ = s.Store.Stat(ctx, s.path(commitName(version))) // without one it is not remembered
	return result, nil
}

// ReadAll returns the commits from first to last.
func (l *Log) ReadAll(ctx context.Context, first, last int64) ([][]Action, error) {
	commits := make([][]Action, last-first+1)
	return commits, files.EachAt(ctx, l.Root, len(commits), func(i int) (err error) {
		commits[i], err = l.Read(ctx, first+int64(i))
		return err
	})
}

// After returns the version that a commit just written has made of s.
func (s *Snapshot) After(ctx context.Context, commit []Action) *Snapshot {
	next := s.apply([][]Action{commit})
	next.witness, _ = s.Store.Stat(ctx, s.path(commitName(next.Version))) // without one it is not remembered
	recent.put(next)
	return next
}

// apply replays the commits that follow s. Of all actions on a logical file the last counts.
func (s *Snapshot) apply(commits [][]Action) *Snapshot {
	next := &Snapshot{
		Log: s.Log, Version: s.Version + int64(len(commits)), Protocol: s.Protocol, Metadata: s.Metadata,
		Files: s.Files, Tombstones: s.Tombstones, Txns: maps.Clone(s.Txns), Domains: maps.Clone(s.Domains),
	}
	count := 0
	for _, commit := range commits {
		for i := range commit {
			next.note(&commit[i])
		}
		count += len(commit)
	}
	var added []*Add
	var removed []*Remove
	decided := make(map[Key]struct{}, count)
	isLast := func(uri string, vector *DeletionVector) bool {
		before := len(decided)
		decided[s.KeyOf(uri, vector)] = struct{}{}
		return len(decided) > before
	}
	for _, commit := range slices.Backward(commits) {
		for _, action := range slices.Backward(commit) {
			if add := action.Add; add != nil && isLast(add.Path, add.DeletionVector) {
				added = append(added, add)
			} else if remove := action.Remove; remove != nil && isLast(remove.Path, remove.DeletionVector) {
				removed = append(removed, remove)
			}
		}
	}
	if len(decided) == 0 {
		return next
	}
	superseded := func(uri string, vector *DeletionVector) bool {
		_, found := decided[s.KeyOf(uri, vector)]
		return found
	}
	slices.Reverse(added)
	next.Files = append(slices.DeleteFunc(slices.Clone(s.Files), func(a *Add) bool { return superseded(a.Path, a.DeletionVector) }), added...)
	next.Tombstones = append(slices.DeleteFunc(slices.Clone(s.Tombstones), func(r *Remove) bool { return superseded(r.Path, r.DeletionVector) }), removed...)
	return next
}

// note applies an action that is not about a file.
func (s *Snapshot) note(action *Action) {
	switch {
	case action.Protocol != nil:
		s.Protocol = action.Protocol
	case action.Metadata != nil:
		s.Metadata = action.Metadata
	case action.Txn != nil:
		if s.Txns == nil {
			s.Txns = map[string]*Txn{}
		}
		s.Txns[action.Txn.AppID] = action.Txn
	case action.Domain != nil && action.Domain.Removed:
		delete(s.Domains, action.Domain.Name)
	case action.Domain != nil:
		if s.Domains == nil {
			s.Domains = map[string]*Domain{}
		}
		s.Domains[action.Domain.Name] = action.Domain
	}
}

// The limits on the snapshots that are remembered, which are on the Go heap.
const (
	recentTables = 64
	recentFiles  = 250_000
)

// recentSnapshots holds the newest version seen of the tables used last, so
// that the next query replays only the commits since. It lists the log all the same.
type recentSnapshots struct {
	mutex sync.Mutex
	byAge []*Snapshot
}

var recent recentSnapshots

// get returns an empty snapshot unless it has one of the table that is there now.
func (r *recentSnapshots) get(ctx context.Context, l *Log) *Snapshot {
	r.mutex.Lock()
	known := l.empty()
	if at := slices.IndexFunc(r.byAge, func(s *Snapshot) bool { return *s.Log == *l }); at >= 0 {
		known = r.byAge[at]
	}
	r.mutex.Unlock()
	if known.Version < 0 {
		return known
	}
	if now, err := l.Store.Stat(ctx, known.witness.Path); err != nil || now.Size != known.witness.Size || !now.Modified.Equal(known.witness.Modified) {
		return l.empty()
	}
	return known
}

func (r *recentSnapshots) put(snapshot *Snapshot) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byAge = slices.DeleteFunc(r.byAge, func(s *Snapshot) bool { return *s.Log == *snapshot.Log })
	if snapshot.witness.Path == "" {
		return
	}
	r.byAge = slices.Insert(r.byAge, 0, snapshot)
	held := 0
	for i, s := range r.byAge {
		if held += len(s.Files) + len(s.Tombstones); i > 0 && (i == recentTables || held > recentFiles) {
			r.byAge = slices.Delete(r.byAge, i, len(r.byAge))
			break
		}
	}
}

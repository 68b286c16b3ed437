package delta

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// feedColumns follow the table's own in its change feed.
var feedColumns = []types.Field{
	{Name: "_change_type", Type: types.String, Nullable: true},
	{Name: "_commit_version", Type: types.Long, Nullable: true},
	{Name: "_commit_timestamp", Type: types.Timestamp, Nullable: true},
}

// changedFile is rows that one commit changed.
type changedFile struct {
	*deltalog.Add
	// constants are the values of feedColumns, from the second on if the file has the first.
	constants []vector.Value
	mask      *logged.Mask
}

// changes returns the rows that a range of versions inserted, updated and deleted.
func (t *Table) changes(ctx context.Context, options files.Options) (source.Table, error) {
	timeline, err := t.snapshot.Timeline(ctx)
	if err != nil {
		return nil, err
	}
	first, last, err := t.changeRange(ctx, timeline, options)
	if err != nil {
		return nil, err
	}
	start, err := t.snapshot.At(ctx, first)
	if err != nil {
		return nil, err
	}
	commits, err := t.snapshot.ReadAll(ctx, first, last)
	if err != nil {
		return nil, err
	}
	l := t.layout
	if l.mapping != "" && last < t.snapshot.Version { // columns may have been renamed or dropped since
		end, err := t.snapshot.At(ctx, last)
		if err == nil {
			l, err = newLayout(end.Root, end.Metadata, end.Protocol)
		}
		if err != nil {
			return nil, err
		}
	}
	var recorded, derived []changedFile
	for i, commit := range commits {
		version, metadata := first+int64(i), start.Metadata
		if at := slices.IndexFunc(commit, func(a deltalog.Action) bool { return a.Metadata != nil }); at >= 0 || i == 0 {
			if at >= 0 {
				metadata = commit[at].Metadata
			}
			if err := t.checkFeed(l, metadata, version); err != nil {
				return nil, err
			}
		}
		place, _ := slices.BinarySearch(timeline.Versions, version)
		millis, err := timeline.Time(ctx, place)
		if err != nil {
			return nil, err
		}
		before := len(recorded)
		for _, action := range commit {
			if action.Change != nil {
				recorded = append(recorded, changedFile{Add: action.Change, constants: []vector.Value{version, millis * 1000}})
			}
		}
		if len(recorded) == before && !onlyCopies(commit) {
			more, err := t.deriveChanges(ctx, commit, version, millis*1000)
			if err != nil {
				return nil, err
			}
			derived = append(derived, more...)
		}
	}
	feed := &feedTable{}
	if feed.fileSet, err = t.changeSet(l, recorded, true); err == nil {
		feed.derived, err = t.changeSet(l, derived, false)
	}
	return feed, err
}

func (t *Table) changeRange(ctx context.Context, timeline *deltalog.Timeline, options files.Options) (first, last int64, err error) {
	// end reads one end. By time, it is the first commit after the instant less a microsecond, or the last before it plus one.
	end := func(name string, shift int64, back int) (version int64, given bool, err error) {
		number, byVersion := options.Get(name + "Version")
		timestamp, byTime := options.Get(name + "Timestamp")
		switch {
		case byVersion && byTime:
			return 0, true, sqlerr.DeltaInvalidChangeRange.New("Give only one of %[1]sVersion and %[1]sTimestamp.", name)
		case byVersion:
			version, err = parseVersion(number)
			return version, true, err
		case !byTime:
			return t.snapshot.Version, false, nil
		}
		instant, err := parseInstant(timestamp, t.settings)
		if err != nil {
			return 0, true, err
		}
		switch at, err := timeline.After(ctx, instant+shift); {
		case err != nil:
			return 0, true, err
		case at-back < 0:
			return 0, true, sqlerr.DeltaTimestampTooEarly.New("%s is before the first commit of %s.", timestamp, t.snapshot.Root)
		case at-back == len(timeline.Versions):
			return 0, true, sqlerr.DeltaTimestampTooLate.New("%s is after the last commit of %s.", timestamp, t.snapshot.Root)
		default:
			return timeline.Versions[at-back], true, nil
		}
	}
	first, given, err := end("starting", -1, 0)
	if err != nil {
		return 0, 0, err
	} else if !given {
		return 0, 0, sqlerr.DeltaNoChangeStart.New("Reading changes needs a startingVersion or a startingTimestamp.")
	}
	if last, _, err = end("ending", 0, 1); err != nil {
		return 0, 0, err
	}
	if last = min(last, t.snapshot.Version); first > last {
		return 0, 0, sqlerr.DeltaInvalidChangeRange.New("The changes of %s cannot begin at version %d and end at %d.", t.snapshot.Root, first, last)
	}
	return first, last, nil
}

// checkFeed refuses a version whose changes were not recorded, or cannot be read with the layout.
func (t *Table) checkFeed(l *layout, then *deltalog.Metadata, version int64) error {
	if !then.Flag(deltalog.ChangeFeed) {
		return sqlerr.DeltaMissingChangeData.New("%s did not record its changes in version %d. Set its property %s, and read from that version on.",
			t.snapshot.Root, version, deltalog.ChangeFeed.Key)
	}
	old, err := newLayout(t.snapshot.Root, then, t.snapshot.Protocol)
	if err != nil {
		return err
	}
	partitioning := func(l *layout) (names []string) {
		for _, place := range l.partitions {
			names = append(names, l.stored[place].Name)
		}
		return names
	}
	if !readableAs(types.Struct(old.stored...), types.Struct(l.stored...)) || !slices.Equal(partitioning(old), partitioning(l)) {
		return sqlerr.DeltaChangeFeedSchema.New("The columns of %s were dropped or replaced after version %d. Read the changes before and after that apart.",
			t.snapshot.Root, version)
	}
	return nil
}

// readableAs reports whether all of one type is in another.
func readableAs(from, to types.Type) bool {
	if !from.Nested() || from.Kind != to.Kind {
		return from.Equal(to) || widens(from, to) || from.Kind == types.NullKind
	}
	return !slices.ContainsFunc(from.Fields, func(f types.Field) bool {
		at := fieldNamed(to.Fields, f.Name)
		return at < 0 || !readableAs(f.Type, to.Fields[at].Type)
	})
}

// onlyCopies recognises a MERGE that rewrote files without changing a row, and so recorded nothing.
func onlyCopies(commit []deltalog.Action) bool {
	info := deltalog.InfoOf(commit)
	changed := func(metric string) bool { return info.Metrics.Get("numTargetRows"+metric) != "0" }
	return info.Operation == source.Merge && !slices.ContainsFunc([]string{"Inserted", "Updated", "Deleted"}, changed)
}

// deriveChanges takes added files as inserted and removed ones as deleted. Of
// a file that is both, the difference between its deletion vectors has changed.
func (t *Table) deriveChanges(ctx context.Context, commit []deltalog.Action, version, timestamp int64) (changed []changedFile, err error) {
	log := t.snapshot.Log
	note := func(add *deltalog.Add, kind string, mask *logged.Mask) {
		if mask == nil || !mask.Rows.IsEmpty() {
			changed = append(changed, changedFile{add, []vector.Value{kind, version, timestamp}, mask})
		}
	}
	added := map[string]*deltalog.Add{}
	for _, action := range commit {
		if add := action.Add; add != nil && add.DataChange {
			added[log.KeyOf(add.Path, nil).Path] = add
		}
	}
	var previous map[string]*deltalog.Add
	for _, action := range commit {
		remove := action.Remove
		if remove == nil || !remove.DataChange {
			continue
		}
		path := log.KeyOf(remove.Path, nil).Path
		if add := added[path]; add != nil {
			delete(added, path)
			before, err := readVector(ctx, log, remove.DeletionVector)
			if err != nil {
				return nil, err
			}
			after, err := readVector(ctx, log, add.DeletionVector)
			if err != nil {
				return nil, err
			}
			note(add, source.ChangeDelete, &logged.Mask{Rows: roaring.AndNot(after, before), Only: true})
			note(add, source.ChangeInsert, &logged.Mask{Rows: roaring.AndNot(before, after), Only: true})
			continue
		}
		gone := &deltalog.Add{Path: remove.Path, PartitionValues: remove.PartitionValues, Size: remove.Size, DeletionVector: remove.DeletionVector}
		if remove.Size == 0 || remove.PartitionValues == nil && len(t.layout.partitions) > 0 {
			if previous == nil {
				if previous, err = filesByPath(ctx, log, version-1); err != nil {
					return nil, err
				}
			}
			if gone = previous[path]; gone == nil {
				continue
			}
		}
		note(gone, source.ChangeDelete, nil)
	}
	for _, action := range commit {
		if add := action.Add; add != nil && added[log.KeyOf(add.Path, nil).Path] == add {
			note(add, source.ChangeInsert, nil)
		}
	}
	return changed, nil
}

func filesByPath(ctx context.Context, log *deltalog.Log, version int64) (map[string]*deltalog.Add, error) {
	snapshot, err := log.At(ctx, version)
	if err != nil {
		return nil, err
	}
	byPath := make(map[string]*deltalog.Add, len(snapshot.Files))
	for _, add := range snapshot.Files {
		byPath[log.KeyOf(add.Path, nil).Path] = add
	}
	return byPath, nil
}

// changeSet returns files that all hold their rows' kind of change, or all lack it.
func (t *Table) changeSet(l *layout, changed []changedFile, holdKind bool) (*fileSet, error) {
	adds := make([]*deltalog.Add, len(changed))
	for i, file := range changed {
		adds[i] = file.Add
	}
	set, err := newFileSet(t.snapshot.Log, l, adds, t.settings)
	if err != nil {
		return nil, err
	}
	for i, column := range feedColumns {
		if i == 0 && holdKind {
			set.all.Stored = append(set.all.Stored, column)
		} else {
			set.all.Partitions = append(set.all.Partitions, len(set.schema))
		}
		set.schema = append(set.schema, column)
	}
	for i, file := range set.all.Files {
		if file.Partition = slices.Concat(file.Partition, changed[i].constants); changed[i].mask != nil {
			set.remask(i, *changed[i].mask)
		}
	}
	return set.seal(), nil
}

// feedTable is the files of the change feed, and the data files that stand in where a commit has none.
type feedTable struct {
	*fileSet
	derived *fileSet
}

func (f *feedTable) Statistics(ctx context.Context, selection source.Selection) (source.Statistics, error) {
	total := source.Statistics{Columns: make([]source.ColumnStatistics, len(selection.Columns))}
	for _, set := range []*fileSet{f.fileSet, f.derived} {
		part, err := set.Statistics(ctx, selection)
		if err != nil {
			return total, err
		}
		total.Rows, total.Bytes = total.Rows+part.Rows, total.Bytes+part.Bytes
	}
	return total, nil
}

func (f *feedTable) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	first, err := f.derived.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	second, err := f.fileSet.Scan(ctx, request)
	return scanPair{first, second}, err
}

type scanPair struct{ first, second source.Scan }

func (p scanPair) Splits() int { return p.first.Splits() + p.second.Splits() }

// Origin implements source.FileScan.
func (p scanPair) Origin(split int) (path string, start, length int64) {
	scan := p.first
	if split >= p.first.Splits() {
		scan, split = p.second, split-p.first.Splits()
	}
	return scan.(source.FileScan).Origin(split)
}

func (p scanPair) NewReader() (_ source.Reader, err error) {
	r := readerPair{border: p.first.Splits()}
	if r.first, err = p.first.NewReader(); err == nil {
		r.second, err = p.second.NewReader()
	}
	return r, err
}

type readerPair struct {
	first, second source.Reader
	border        int
}

func (r readerPair) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	if split < r.border {
		return r.first.Read(ctx, split, emit)
	}
	return r.second.Read(ctx, split-r.border, emit)
}

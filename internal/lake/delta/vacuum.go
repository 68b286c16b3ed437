package delta

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Vacuum deletes the files that no version has needed for some hours, or for as
// long as the table says if that is nil. It returns their paths.
func (t *Table) Vacuum(ctx context.Context, hours *float64, dryRun bool) ([]string, error) {
	if err := t.snapshot.CheckWrite(); err != nil {
		return nil, err
	}
	checked := t.settings.DeltaFlag(conf.DeltaRetentionCheck, true)
	promised := t.layout.Duration(deltalog.DeletedFileRetention)
	retention := promised
	parameters := map[string]string{"retentionCheckEnabled": strconv.FormatBool(checked), "defaultRetentionMillis": strconv.FormatInt(promised.Milliseconds(), 10)}
	if hours != nil {
		if !(*hours >= 0) {
			return nil, sqlerr.DeltaRetentionTooShort.New("VACUUM cannot retain files for %v hours.", *hours)
		}
		retention = deltalog.Hours(*hours)
		parameters["specifiedRetentionMillis"] = strconv.FormatInt(retention.Milliseconds(), 10)
	}
	if checked && retention < promised {
		return nil, sqlerr.DeltaRetentionTooShort.New("A retention of %v hours is less than the table's %v, and could delete files that a reader or writer still uses. "+
			"If none is running, set %s%s to false.", *hours, promised.Hours(), conf.DeltaPrefix, conf.DeltaRetentionCheck)
	}
	unused, err := t.unused(ctx, time.Now().Add(-retention))
	if err != nil {
		return nil, err
	}
	paths, bytes := make([]string, len(unused)), int64(0)
	for i, object := range unused {
		paths[i], bytes = object.Path, bytes+object.Size
	}
	if dryRun {
		return paths, nil
	}
	if err := t.record(ctx, "VACUUM START", parameters, map[string]int64{"numFilesToDelete": int64(len(paths)), "sizeOfDataToDelete": bytes}); err != nil {
		return nil, err
	}
	store := t.snapshot.Store
	if err := objstore.DeleteAll(ctx, store, paths); err != nil {
		return nil, sqlerr.TaskWriteFailed.New("Cannot vacuum %s: %w.", t.snapshot.Root, err)
	}
	folders := t.foldersOf(paths)
	for _, folder := range slices.Backward(folders) {
		_ = store.Delete(ctx, folder) // only an empty one goes
	}
	return paths, t.record(ctx, "VACUUM END", map[string]string{"status": "COMPLETED"},
		map[string]int64{"numDeletedFiles": int64(len(paths)), "numVacuumedDirectories": int64(len(folders) + 1)})
}

// record adds a version that only its history shows.
func (t *Table) record(ctx context.Context, operation string, parameters map[string]string, metrics map[string]int64) error {
	transaction, err := Begin(ctx, t.snapshot.Root, files.Options{}, t.settings)
	if err != nil {
		return err
	}
	if !transaction.Exists() {
		return t.snapshot.NotFound()
	}
	transaction.rearranges, transaction.progress = true, nil
	_, err = transaction.publish(ctx, source.Summary{Operation: operation, Parameters: parameters}, metricPairs(metrics))
	return err
}

// foldersOf returns those between the table's and the files, each after those above it.
func (t *Table) foldersOf(paths []string) (folders []string) {
	seen := map[string]bool{}
	for _, file := range paths {
		for folder := path.Dir(file); len(folder) > len(t.snapshot.Root) && !seen[folder]; folder = path.Dir(folder) {
			seen[folder], folders = true, append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}

// unused returns the files from before a time that no version has needed since.
func (t *Table) unused(ctx context.Context, cutoff time.Time) ([]objstore.Object, error) {
	hidden := func(name string) bool {
		isPartition := slices.ContainsFunc(t.layout.partitions, func(place int) bool { return strings.HasPrefix(name, t.layout.stored[place].Name+"=") })
		return (name[0] == '.' || name[0] == '_' || name == "metadata") && name != feedFolder && !isPartition
	}
	objects, err := t.snapshot.Store.Walk(ctx, t.snapshot.Root, hidden)
	if err != nil {
		return nil, sqlerr.FailedReadFile.New("Cannot list %s: %w.", t.snapshot.Root, err)
	}
	// The log is read after the listing, which may have taken long.
	snapshot, err := t.snapshot.Latest(ctx)
	if err != nil {
		return nil, err
	}
	if snapshot.Version < 0 {
		return nil, snapshot.NotFound()
	}
	if err := snapshot.CheckWrite(); err != nil {
		return nil, err
	}
	needed, err := neededSince(ctx, snapshot, cutoff.UnixMilli())
	if err != nil {
		return nil, err
	}
	var paths []string
	objects = slices.DeleteFunc(objects, func(o objstore.Object) bool {
		stays := !o.Modified.Before(cutoff) || needed[o.Path] || needed[path.Base(o.Path)]
		if !stays {
			paths = append(paths, o.Path)
		}
		return stays
	})
	for _, folder := range t.foldersOf(paths) {
		if nested, err := Exists(ctx, t.snapshot.Store, folder); err != nil {
			return nil, err
		} else if nested { // its files are its own business
			objects = slices.DeleteFunc(objects, func(o objstore.Object) bool { return strings.HasPrefix(o.Path, folder+"/") })
		}
	}
	return objects, nil
}

// neededSince returns the paths of the files in use at any time since a cutoff in milliseconds.
// Of one that the log names by an absolute path, which may lead through links, it has the last part.
func neededSince(ctx context.Context, snapshot *deltalog.Snapshot, cutoff int64) (_ map[string]bool, err error) {
	needed := map[string]bool{}
	keep := func(uri string, vector *deltalog.DeletionVector) {
		data, dataErr := snapshot.Locate(uri)
		marks, marksErr := vectorPath(snapshot.Log, vector)
		if dataErr != nil || marksErr != nil {
			err = cmp.Or(dataErr, marksErr)
		}
		needed[snapshot.Root+"/"+uri] = true
		for _, file := range []string{data, marks} {
			if needed[path.Clean(file)] = true; !strings.HasPrefix(file, snapshot.Root+"/") {
				needed[path.Base(file)] = true
			}
		}
	}
	for _, add := range snapshot.Files {
		keep(add.Path, add.DeletionVector)
	}
	for _, remove := range snapshot.Tombstones {
		if remove.DeletionTimestamp > cutoff {
			keep(remove.Path, remove.DeletionVector)
		}
	}
	// Checkpoints forget tombstones after the table's own retention, which may be the shorter.
	timeline, failure := snapshot.Timeline(ctx)
	if failure != nil {
		return nil, failure
	}
	first, failure := timeline.After(ctx, cutoff*1000)
	for i := first; i < len(timeline.Versions) && failure == nil; i++ {
		var commit []deltalog.Action
		commit, failure = snapshot.Read(ctx, timeline.Versions[i])
		for _, action := range commit {
			if remove := action.Remove; remove != nil && (remove.DeletionTimestamp == 0 || remove.DeletionTimestamp > cutoff) {
				keep(remove.Path, remove.DeletionVector)
			} else if action.Change != nil {
				keep(action.Change.Path, nil)
			}
		}
	}
	return needed, cmp.Or(failure, err)
}

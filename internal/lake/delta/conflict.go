package delta

import (
	"context"
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// readSet is what a transaction's result depends on.
type readSet struct {
	// since is the oldest version read.
	since int64
	all   bool
	// scans say which new rows would have been read, and files which old ones were.
	scans []pastScan
	files map[deltalog.Key]bool
	// partitions are those that are replaced whole.
	partitions map[string]bool
}

type pastScan struct {
	selection source.Selection
	runtime   []source.RuntimeFilter
}

func (r *readSet) any() bool { return r.all || r.scans != nil || r.partitions != nil }

func (t *Transaction) noteScan(set *fileSet, selection source.Selection, runtime []source.RuntimeFilter, chosen []*files.File) {
	scan := pastScan{selection, logged.Kept(runtime)}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.reads.scans = append(t.reads.scans, scan)
	for _, file := range chosen {
		t.reads.files[t.keyOf(set.addOf(file).Path)] = true
	}
}

// keyOf stands for a file with any deletion vector.
func (t *Transaction) keyOf(uri string) deltalog.Key { return t.base.KeyOf(uri, nil) }

// Depend implements source.Transaction.
func (t *Transaction) Depend(read source.Table) {
	if table, ok := read.(*Table); ok && !table.pinned && t.Exists() && table.layout.ID == t.base.Metadata.ID {
		t.reads.all, t.reads.since = true, min(t.reads.since, table.snapshot.Version)
	}
}

// sameDefinition reports whether rows written for one table suit another that was created at the same time.
func sameDefinition(a, b *deltalog.Metadata) bool {
	return a.SchemaString == b.SchemaString && slices.Equal(a.PartitionColumns, b.PartitionColumns) && maps.Equal(a.Configuration, b.Configuration)
}

// joinCreation turns a creation that has lost its race into an append to the winner's table, if that is the same.
func (t *Transaction) joinCreation(latest *deltalog.Snapshot) error {
	if !t.joinsCreation || len(t.domains) > 0 || !sameDefinition(latest.Metadata, t.layout.Metadata) || latest.CheckWrite() != nil ||
		t.progress != nil && latest.Txns[t.progress.AppID] != nil {
		return sqlerr.ProtocolChanged.New("A concurrent write has created the table at %s. Try again.", t.base.Root)
	}
	joined := *t.layout
	joined.Metadata = latest.Metadata
	t.base, t.layout, t.protocol, t.reads = latest, &joined, latest.Protocol, readSet{since: latest.Version}
	return nil
}

// catchUp checks every commit up to the latest that it has not seen. The
// transaction may follow them if that is the same as having begun after them.
func (t *Transaction) catchUp(ctx context.Context, latest *deltalog.Snapshot) error {
	switch {
	case !t.Exists() && latest.Version >= 0:
		return t.joinCreation(latest)
	case t.Exists() && (latest.Version < t.base.Version || latest.Metadata.ID != t.base.Metadata.ID):
		return sqlerr.MetadataChanged.New("A concurrent change has dropped or replaced the table at %s.", t.base.Root)
	}
	commits, err := latest.ReadAll(ctx, t.reads.since+1, latest.Version)
	if err != nil || len(commits) == 0 {
		return err
	}
	removes := map[deltalog.Key]bool{}
	for _, add := range t.removed {
		removes[t.keyOf(add.Path)] = true
	}
	for _, commit := range commits {
		t.reads.since++
		if class, what, err := t.conflict(ctx, commit, removes); err != nil {
			return err
		} else if class != nil {
			return class.New("A concurrent %s, version %d of %s, has %s. Nothing was changed; try again.",
				operationOf(commit), t.reads.since, t.base.Root, what)
		}
	}
	return nil
}

func operationOf(commit []deltalog.Action) string {
	if operation := deltalog.InfoOf(commit).Operation; operation != "" {
		return operation
	}
	return "update"
}

// conflict returns a class and what another's commit has done, if the transaction cannot follow it.
func (t *Transaction) conflict(ctx context.Context, commit []deltalog.Action, removes map[deltalog.Key]bool) (*sqlerr.Class, string, error) {
	var appended, rearranged []*deltalog.Add
	movedRead := false
	for _, action := range commit {
		switch {
		case action.Protocol != nil:
			return sqlerr.ProtocolChanged, "changed the table's protocol", nil
		case action.Metadata != nil:
			return sqlerr.MetadataChanged, "changed the table's definition", nil
		case action.Txn != nil && t.progress != nil && action.Txn.AppID == t.progress.AppID:
			return sqlerr.ConcurrentTransaction, "the same txnAppId", nil
		case action.Domain != nil && t.domains[action.Domain.Name] != nil:
			return sqlerr.MetadataChanged, "changed " + action.Domain.Name, nil
		case action.Add != nil && action.Add.DataChange:
			appended = append(appended, action.Add)
		case action.Add != nil:
			rearranged = append(rearranged, action.Add)
		}
	}
	if wouldRead, err := t.wouldRead(ctx, appended); wouldRead || err != nil {
		return sqlerr.ConcurrentAppend, "added rows that this statement would have read", err
	}
	for _, action := range commit {
		if action.Remove == nil {
			continue
		}
		key := t.keyOf(action.Remove.Path)
		read := t.reads.all || t.reads.files[key]
		switch {
		case read && action.Remove.DataChange, read && removes[key]:
			return sqlerr.ConcurrentDeleteRead, "removed or changed " + action.Remove.Path + ", which this statement has read", nil
		case removes[key]:
			return sqlerr.ConcurrentDeleteDelete, "removed or changed " + action.Remove.Path + ", which this statement replaces", nil
		}
		movedRead = movedRead || read
	}
	// Rows that were only read may move, but then their new files must not change either.
	for i := 0; movedRead && i < len(rearranged); i++ {
		t.reads.files[t.keyOf(rearranged[i].Path)] = true
	}
	return nil, "", nil
}

// wouldRead reports whether any of the transaction's scans could have found a row in some new files.
func (t *Transaction) wouldRead(ctx context.Context, adds []*deltalog.Add) (bool, error) {
	if len(adds) == 0 || !t.reads.any() || t.reads.all {
		return len(adds) > 0 && t.reads.all, nil
	}
	set, err := t.setOf(adds)
	if err != nil {
		return false, err
	}
	set.addressed().seal()
	if slices.ContainsFunc(set.all.Files, func(file *files.File) bool { return t.reads.partitions[partitionKey(file)] }) {
		return true, nil
	}
	for _, scan := range t.reads.scans {
		if chosen, err := set.choose(ctx, scan.selection, scan.runtime); err != nil || len(chosen) > 0 {
			return true, nil // a filter that fails on the new files has read them too
		}
	}
	return false, nil
}

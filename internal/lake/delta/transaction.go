package delta

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Transaction changes a table, or creates it. Its definition must be final before it is scanned or written.
type Transaction struct {
	base     *deltalog.Snapshot
	settings *conf.Settings
	options  files.Options
	started  time.Time

	// layout, which is nil until a missing table has been defined, and protocol are those that will be committed.
	layout   *layout
	protocol *deltalog.Protocol
	domains  map[string]*deltalog.Domain
	columns  []source.Column
	target   *fileSet
	progress *deltalog.Txn
	// rearranges means that no row changes.
	rearranges bool
	// joinsCreation lets an append go on if another has just created the same table.
	joinsCreation      bool
	emptied            bool
	replacesPartitions bool

	mutex sync.Mutex
	reads readSet
	// deleted holds rows by the place of their file in base.
	deleted logged.Deletions
	removed []*deltalog.Add
	// added are new files, and readded old ones with another deletion vector or from another version.
	added, readded, feed []*deltalog.Add
	// created are the paths of all files made, and obsolete those of them that later ones have replaced.
	created, obsolete []string
	rewrites          []source.Rewrite
	repacked, ended   bool
	counts            struct{ copied, vectorsAdded, vectorsUpdated int64 }
	receipt           source.Receipt
}

// Begin starts a transaction on the newest version at a location, where there
// may be no table yet. The options are a writer's.
func Begin(ctx context.Context, location string, options files.Options, settings *conf.Settings) (*Transaction, error) {
	log, err := deltalog.Open(files.StoresOf(settings, options), location)
	if err != nil {
		return nil, err
	}
	snapshot, err := log.Latest(ctx)
	if err != nil {
		return nil, err
	}
	return begin(snapshot, options, settings)
}

// Begin implements source.Versioned.
func (t *Table) Begin(_ context.Context, settings *conf.Settings) (source.Transaction, error) {
	if t.pinned {
		return nil, sqlerr.NotChangeable.New("A chosen version of %s cannot be changed. Leave out the version, or RESTORE it.", t.snapshot.Root)
	}
	transaction, err := begin(t.snapshot, files.Options{}, settings)
	if err != nil {
		return nil, err
	}
	return transaction, nil
}

func begin(snapshot *deltalog.Snapshot, options files.Options, settings *conf.Settings) (_ *Transaction, err error) {
	t := &Transaction{
		base: snapshot, settings: settings, options: options, started: time.Now(),
		protocol: &deltalog.Protocol{Reader: 1, Writer: 2}, domains: map[string]*deltalog.Domain{},
		reads: readSet{since: snapshot.Version, files: map[deltalog.Key]bool{}}, deleted: logged.Deletions{},
	}
	if snapshot.Version >= 0 {
		if err := snapshot.CheckWrite(); err != nil {
			return nil, err
		}
		if t.layout, err = newLayout(snapshot.Root, snapshot.Metadata, snapshot.Protocol); err != nil {
			return nil, err
		}
		t.protocol, t.columns = snapshot.Protocol, t.layout.columns()
	}
	changes, err := options.Bool("dataChange", true)
	if t.rearranges = !changes; err != nil {
		return nil, err
	}
	application, version := t.setting("txnAppId", conf.DeltaTxnAppID), t.setting("txnVersion", conf.DeltaTxnVersion)
	if application == "" && version == "" {
		return t, nil
	}
	number, err := strconv.ParseInt(strings.TrimSpace(version), 10, 64)
	if err != nil || number < 0 || application == "" {
		return nil, sqlerr.DeltaIllegalOption.New("txnAppId and txnVersion go together, and the version is a whole number from 0 up, unlike '%s'.", version)
	}
	t.progress = &deltalog.Txn{AppID: application, Version: number, LastUpdated: new(t.started.UnixMilli())}
	return t, nil
}

// setting returns an option, or else the session's setting.
func (t *Transaction) setting(option, key string) string {
	value, _ := t.options.Get(option)
	return cmp.Or(value, t.settings.Delta[key])
}

// Exists reports whether there was a table when the transaction began.
func (t *Transaction) Exists() bool { return t.base.Version >= 0 }

// Location returns the table's folder.
func (t *Transaction) Location() string { return t.base.Root }

// PartitionBy returns the names of the partition columns.
func (t *Transaction) PartitionBy() []string { return t.layout.PartitionColumns }

// Done reports whether the table has had this txnVersion of the application, so that Commit will do nothing.
func (t *Transaction) Done() bool {
	if t.progress == nil {
		return false
	}
	last := t.base.Txns[t.progress.AppID]
	return last != nil && last.Version >= t.progress.Version
}

// Columns implements source.Transaction.
func (t *Transaction) Columns() []source.Column { return t.columns }

// Checks implements source.Transaction.
func (t *Transaction) Checks() []source.Check { return t.layout.checks() }

// uses reports whether a feature is switched on.
func (t *Transaction) uses(property *deltalog.Property, feature string) bool {
	return t.layout.Flag(property) && t.protocol.Supports(feature)
}

// Target implements source.Transaction.
func (t *Transaction) Target() (source.Table, error) { return t.files() }

func (t *Transaction) files() (*fileSet, error) {
	if t.target == nil {
		adds := t.base.Files
		if t.emptied {
			adds = nil
		}
		set, err := t.setOf(adds)
		if err != nil {
			return nil, err
		}
		set.observe = func(selection source.Selection, runtime []source.RuntimeFilter, chosen []*files.File) {
			t.noteScan(set, selection, runtime, chosen)
		}
		t.target = set.addressed().seal()
	}
	return t.target, nil
}

func (t *Transaction) setOf(adds []*deltalog.Add) (*fileSet, error) {
	return newFileSet(t.base.Log, t.layout, adds, t.settings)
}

// Delete implements source.Transaction.
func (t *Transaction) Delete(addresses []int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.deleted.Add(addresses)
}

// DeleteAll empties the table.
func (t *Transaction) DeleteAll() {
	t.emptied, t.reads.all, t.removed, t.target = true, true, slices.Clip(t.base.Files), nil
}

// Emptied reports whether no old row stays.
func (t *Transaction) Emptied() bool { return t.emptied }

// ReplacePartitions empties, as it commits, each partition that gets a new row.
func (t *Transaction) ReplacePartitions() {
	if t.replacesPartitions = len(t.layout.partitions) > 0; !t.replacesPartitions {
		t.DeleteAll()
	}
}

// DeletePartitions implements source.Transaction.
func (t *Transaction) DeletePartitions(ctx context.Context, selection source.Selection) (rows int64, _ error) {
	set, err := t.files()
	if err != nil {
		return 0, err
	}
	chosen, err := set.choose(ctx, selection, nil)
	if err != nil {
		return 0, err
	}
	t.noteScan(set, selection, nil, chosen)
	for _, file := range chosen {
		add := set.addOf(file)
		held, err := physicalRows(ctx, file, add)
		if err != nil {
			return 0, err
		}
		t.removed, rows = append(t.removed, add), rows+held-add.DeletionVector.Rows()
	}
	return rows, nil
}

// Rewrites implements source.Transaction.
func (t *Transaction) Rewrites(ctx context.Context, _ string) (next []source.Rewrite, err error) {
	if len(t.deleted) > 0 {
		err = t.settleDeletions(ctx)
	}
	if err == nil && len(t.rewrites) == 0 && !t.repacked {
		t.repacked = true
		err = t.repack()
	}
	next, t.rewrites = t.rewrites, nil
	return next, err
}

// settleDeletions gives the files that have lost rows new deletion vectors, or has their other rows copied.
func (t *Transaction) settleDeletions(ctx context.Context) error {
	if err := t.checkAppendOnly(); err != nil {
		return err
	}
	id, marks := uuid.New(), t.uses(deltalog.WriteDeletionVectors, deltalog.DeletionVectors)
	var vectors []byte
	var copied []*deltalog.Add
	var masks []logged.Mask
	for _, place := range slices.Sorted(maps.Keys(t.deleted)) {
		add := t.base.Files[place]
		gone, err := readVector(ctx, t.base.Log, add.DeletionVector)
		if err != nil {
			return err
		}
		held, err := physicalRows(ctx, t.target.all.Files[place], add)
		if err != nil {
			return err
		}
		gone.Or(t.deleted[place])
		t.removed = append(t.removed, add)
		// Statistics are not trusted to say that no row is left.
		if int64(gone.GetCardinality()) >= held {
			if held, err = physicalRows(ctx, t.target.all.Files[place], &deltalog.Add{}); err != nil {
				return err
			}
		}
		switch left := held - int64(gone.GetCardinality()); {
		case left == 0:
		case marks:
			marked := *add
			if marked.Stats, err = loosened(add.Stats, held); err == nil {
				vectors, marked.DeletionVector, err = appendVector(vectors, id, gone)
			}
			if err != nil {
				return err
			}
			t.readded = append(t.readded, &marked)
			if t.counts.vectorsAdded++; add.DeletionVector != nil {
				t.counts.vectorsUpdated++
			}
		default:
			copied, masks, t.counts.copied = append(copied, add), append(masks, logged.Mask{Rows: gone}), t.counts.copied+left
		}
	}
	clear(t.deleted)
	if vectors != nil {
		path := t.base.Root + "/" + vectorFileName(id)
		t.created = append(t.created, path)
		if err := t.base.Store.Put(ctx, path, vectors); err != nil {
			return t.failed(err)
		}
	}
	if copied == nil {
		return nil
	}
	set, err := t.setOf(copied)
	if err != nil {
		return err
	}
	for i, mask := range masks {
		set.remask(i, mask)
	}
	sink := t.newSink(t.layout.stored)
	sink.parts = logged.CopyParts(sizeOf(copied))
	t.rewrites = append(t.rewrites, source.Rewrite{From: set.seal(), To: sink, Rows: t.counts.copied})
	return nil
}

func sizeOf(adds []*deltalog.Add) (bytes int64) {
	for _, add := range adds {
		bytes += add.Size
	}
	return bytes
}

func (t *Transaction) checkAppendOnly() error {
	if t.Exists() && !t.rearranges && t.base.Metadata.Flag(deltalog.AppendOnly) {
		return sqlerr.DeltaAppendOnly.New("%s only takes appends. To change or delete its rows, unset its property %s.", t.base.Root, deltalog.AppendOnly.Key)
	}
	return nil
}

// Rows implements source.Transaction.
func (t *Transaction) Rows(ordered bool) source.Sink {
	sink := t.newSink(t.layout.stored)
	if !ordered {
		sink.parts = func(threads int) int { return 2 * threads }
	}
	return sink
}

// Feed implements source.Transaction.
func (t *Transaction) Feed() source.Sink {
	if !t.uses(deltalog.ChangeFeed, deltalog.ChangeDataFeed) || t.rearranges {
		return nil
	}
	sink := t.newSink(slices.Concat(t.layout.stored, []types.Field{feedColumns[0]}))
	sink.isFeed = true
	return sink
}

// Abort implements source.Transaction.
func (t *Transaction) Abort() {
	if !t.ended {
		t.ended = true
		t.discard(t.created)
	}
}

func (t *Transaction) discard(paths []string) {
	_ = objstore.DeleteAll(context.Background(), t.base.Store, paths) // VACUUM takes what stays behind
}

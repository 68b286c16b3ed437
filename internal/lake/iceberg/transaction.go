package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Transaction changes a table, or creates it. Its definition must be final before it is scanned or written.
type Transaction struct {
	home     Home
	settings *conf.Settings
	options  files.Options
	branch   string
	// base is nil for a new table. Draft is base after the edits, which a later version can take too.
	base, draft *Version
	edits       []func(*spec.Metadata) error
	target      *Table

	emptied, replacesPartitions bool
	// rearranges means that no row changes.
	rearranges bool

	mutex sync.Mutex
	scans []pastScan
	// readWhole are the snapshots that queries have read without telling what of them.
	readWhole []int64
	deleted   logged.Deletions
	// touched are the data files that go or lose rows, and dropped the keys of all files that go.
	touched []*task
	dropped map[string]bool
	added   []*entry
	// created are the paths of all files made, and obsolete those of them that later ones have replaced.
	created, obsolete []string
	rewrites          []source.Rewrite
	repacked, ended   bool
	receipt           source.Receipt
}

type pastScan struct {
	selection source.Selection
	runtime   []source.RuntimeFilter
	found     []*task
}

// Begin starts a transaction on the current version, where there may be no table yet. The options are a writer's.
func Begin(ctx context.Context, home Home, branch string, options files.Options, settings *conf.Settings) (*Transaction, error) {
	version, err := home.Load(ctx)
	if err != nil {
		return nil, err
	}
	return begin(home, version, branch, options, settings)
}

// Begin implements source.Versioned.
func (t *Table) Begin(_ context.Context, settings *conf.Settings) (source.Transaction, error) {
	if t.branch == "" {
		return nil, sqlerr.NotChangeable.New("A chosen snapshot or tag of %s cannot be changed.", t.version.Location)
	}
	transaction, err := begin(t.home, t.version, t.branch, files.Options{}, settings)
	if err != nil {
		return nil, err
	}
	return transaction, nil
}

func begin(home Home, version *Version, branch string, options files.Options, settings *conf.Settings) (*Transaction, error) {
	t := &Transaction{home: home, settings: settings, options: options, branch: branch, base: version, deleted: logged.Deletions{}, dropped: map[string]bool{}}
	if version == nil {
		return t, nil
	}
	if ref, ok := version.Refs[branch]; branch != spec.MainBranch && (!ok || ref.Type != spec.Branch) {
		return nil, sqlerr.IcebergValidation.New("%s has no branch '%s'. ALTER TABLE ... CREATE BRANCH makes one.", version.Location, branch)
	}
	if err := version.checkChangeable(); err != nil {
		return nil, err
	}
	if version.Properties["encryption.key-id"] != "" || strings.EqualFold(version.Properties["write.wap.enabled"], "true") {
		return nil, sqlerr.Unsupported.New("%s is encrypted or has write.wap.enabled, and writing to such a table is not supported.", version.Location)
	}
	return t, t.setDraft(version)
}

func (t *Transaction) setDraft(draft *Version) (err error) {
	if t.target, err = newTable(t.home, draft, t.branch, t.settings); err != nil {
		return err
	}
	t.draft, t.target.all.AddressField = draft, len(t.target.visible)
	t.target.visible = append(t.target.visible, logged.AddressField(t.target.visible))
	t.target.observe = func(selection source.Selection, runtime []source.RuntimeFilter, found []*task) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.scans = append(t.scans, pastScan{selection, logged.Kept(runtime), found})
	}
	return nil
}

// Exists reports whether there was a table when the transaction began.
func (t *Transaction) Exists() bool { return t.base != nil }

// Columns implements source.Transaction.
func (t *Transaction) Columns() []source.Column {
	declared, _ := spec.Type{Name: spec.Struct, Fields: t.target.schema.Fields}.Engine(false) // setDraft has checked
	columns := make([]source.Column, len(declared.Fields))
	for i, field := range declared.Fields {
		if spelled, ok := spec.DefaultText(t.target.schema.Fields[i].WriteDefault); ok {
			if columns[i].Default = "CAST(" + types.QuoteString(spelled) + " AS " + field.Type.DDL() + ")"; field.Type.Kind == types.BinaryKind {
				columns[i].Default = "unhex(" + types.QuoteString(spelled) + ")"
			}
			field = field.WithMeta(types.DefaultKey, columns[i].Default)
		}
		columns[i].Field = field
	}
	return columns
}

// Checks implements source.Transaction. Iceberg has none.
func (t *Transaction) Checks() []source.Check { return nil }

// Feed implements source.Transaction. Iceberg records no changes.
func (t *Transaction) Feed() source.Sink { return nil }

// Target implements source.Transaction.
func (t *Transaction) Target() (source.Table, error) { return t.target, nil }

// Depend implements source.Transaction.
func (t *Transaction) Depend(read source.Table) {
	if table, ok := read.(*Table); ok && table != t.target && t.Exists() && table.branch == t.branch && table.version.UUID == t.base.UUID {
		t.readWhole = append(t.readWhole, table.snapshotID())
	}
}

// Delete implements source.Transaction.
func (t *Transaction) Delete(addresses []int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.deleted.Add(addresses)
}

// DeleteAll empties the table.
func (t *Transaction) DeleteAll() { t.emptied = true }

// ReplacePartitions empties, as it commits, each partition that gets a new row.
func (t *Transaction) ReplacePartitions() {
	divides := func(f spec.PartitionField) bool { return f.Transform != spec.Void }
	t.replacesPartitions = slices.ContainsFunc(t.draft.Spec(t.draft.SpecID).Fields, divides)
	t.emptied = !t.replacesPartitions
}

// DeletePartitions implements source.Transaction.
func (t *Transaction) DeletePartitions(ctx context.Context, selection source.Selection) (rows int64, _ error) {
	tasks, err := t.target.plan(ctx, selection, nil)
	if err != nil {
		return 0, err
	}
	t.target.observe(selection, nil, tasks)
	chosen, err := t.target.listed(tasks).Prune(selection, nil)
	for i := 0; err == nil && i < len(chosen); i++ {
		task := t.target.numbered(chosen[i].FirstAddress)
		var gone *roaring.Bitmap
		if gone, err = t.target.deletedRows(ctx, task); err == nil {
			rows += task.File.Rows - int64(gone.GetCardinality())
			t.remove(task)
		}
	}
	return rows, err
}

func (t *Transaction) remove(file *task) {
	t.dropped[file.key()] = true
	t.touch(file)
}

// touch drops the deletes that are for one file alone.
func (t *Transaction) touch(file *task) {
	t.touched = append(t.touched, file)
	for _, e := range file.deletes {
		if _, own := e.target(); own {
			t.dropped[e.key()] = true
		}
	}
}

// Rewrites implements source.Transaction.
func (t *Transaction) Rewrites(ctx context.Context, operation string) (next []source.Rewrite, err error) {
	if len(t.deleted) > 0 {
		err = t.settleDeletions(ctx, operation)
	}
	if err == nil && len(t.rewrites) == 0 && !t.repacked {
		t.repacked = true
		t.repack()
	}
	next, t.rewrites = t.rewrites, nil
	return next, err
}

// settleDeletions records the deleted rows in delete files, or has the other rows of their files copied.
func (t *Transaction) settleDeletions(ctx context.Context, operation string) error {
	mode := t.draft.Properties["write."+strings.ToLower(operation)+".mode"]
	marks := t.draft.FormatVersion > 1 && strings.EqualFold(mode, "merge-on-read")
	var worn []*task
	for _, number := range slices.Sorted(maps.Keys(t.deleted)) {
		file := t.target.numbered(int64(number) << logged.RowBits)
		gone, err := t.target.deletedRows(ctx, file)
		if err != nil {
			return err
		}
		// A manifest is not trusted to say that no row is left.
		contents, err := parquet.Inspect(ctx, t.target.file(file.entry))
		if err != nil {
			return err
		}
		gone.Or(t.deleted[number])
		left := contents.Rows() > int64(gone.GetCardinality())
		if left {
			worn = append(worn, &task{entry: file.entry, gone: gone})
		}
		if left && marks {
			t.touch(file)
		} else {
			t.remove(file)
		}
	}
	switch clear(t.deleted); {
	case worn == nil:
	case !marks:
		t.rewrite(worn, logged.CopyParts(sizeOf(worn)), t.fileBytes())
	case t.draft.FormatVersion == 2:
		return t.writePositions(ctx, worn)
	default:
		return t.writeVectors(ctx, worn)
	}
	return nil
}

// rewrite asks for what is left of some files to be copied.
func (t *Transaction) rewrite(tasks []*task, parts func(int) int, mostBytes int64) *source.Rewrite {
	from := *t.target
	from.only, from.observe, from.all.AddressField, from.visible = tasks, nil, 0, from.visible[:len(from.visible)-1]
	rewrite := source.Rewrite{From: &from, To: &sink{t, parts, mostBytes}}
	for _, task := range tasks {
		rewrite.Rows += task.File.Rows
	}
	t.rewrites = append(t.rewrites, rewrite)
	return &t.rewrites[len(t.rewrites)-1]
}

// Abort implements source.Transaction.
func (t *Transaction) Abort() {
	if !t.ended {
		t.ended = true
		t.discard(t.created)
	}
}

func (t *Transaction) discard(paths []string) {
	if len(paths) > 0 {
		_ = objstore.DeleteAll(context.Background(), t.draft.Stores, paths) // nothing refers to what stays behind
	}
}

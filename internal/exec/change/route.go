package change

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

const effects = logical.Kept + 1

// router is the sink of a change's query.
type router struct {
	*logical.Change
	source.Sink // of the new rows
	feed        source.Sink
	// columns are the query's, and delete takes the addresses of the rows that go.
	columns []*expr.Column
	delete  func([]int64)

	counts [effects]atomic.Int64
	mutex  sync.Mutex
	// matched are the addresses met so far.
	matched roaring64.Bitmap
}

func newRouter(c *logical.Change, feeds bool) *router {
	r := &router{Change: c, Sink: c.Transaction.Rows(c.SourceRows == nil && c.Address == nil), columns: c.Query.Output(), delete: c.Transaction.Delete}
	if feeds {
		r.feed = c.Transaction.Feed()
	}
	return r
}

func (r *router) report(summary *source.Summary) {
	for effect, count := range []*int64{
		logical.Inserted: &summary.Inserted, logical.MatchedUpdated: &summary.MatchedUpdated, logical.MatchedDeleted: &summary.MatchedDeleted,
		logical.UnmatchedUpdated: &summary.UnmatchedUpdated, logical.UnmatchedDeleted: &summary.UnmatchedDeleted,
	} {
		*count += r.counts[effect].Load()
	}
	if r.SourceRows != nil {
		summary.Source += r.SourceRows.Load()
	}
}

func (r *router) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	w, err := r.begin(ctx, request)
	if _, limited := w.rows.(source.LimitedWrite); limited {
		return limitedRouting{w}, err
	}
	return w, err
}

func (r *router) begin(ctx context.Context, request source.WriteRequest) (_ *routing, err error) {
	w := &routing{router: r, request: request}
	if w.rows, err = r.Sink.Begin(ctx, request); err == nil && r.feed != nil {
		w.changes, err = r.feed.Begin(ctx, request)
	}
	return w, err
}

func (r *router) ambiguous() error {
	return sqlerr.MergeMultipleMatches.New("Multiple source rows matched the same row of %s, so it is unclear which should change it. "+
		"Keep one row for each key in the source, for instance with QUALIFY row_number() OVER (...) = 1.", r.Location())
}

type routing struct {
	*router
	request       source.WriteRequest
	rows, changes source.Write
}

// Partitioned implements source.PartitionedWrite.
func (w *routing) Partitioned() bool { return source.IsPartitioned(w.rows) }

type limitedRouting struct{ *routing }

func (w limitedRouting) MostParts(threads int) int {
	return w.rows.(source.LimitedWrite).MostParts(threads)
}

func (w *routing) Commit() error {
	if err := w.rows.Commit(); err != nil || w.changes == nil {
		return err
	}
	return w.changes.Commit()
}

func (w *routing) Abort() {
	if w.rows.Abort(); w.changes != nil {
		w.changes.Abort()
	}
}

// dealer deals out the rows of one part.
type dealer struct {
	*routing
	account       *memory.Account
	rows, changes source.Writer
	// places are those of the query's columns in its batches.
	places map[expr.ColumnID]int
	batch  *vector.Batch

	// byEffect and stored list rows of the batch.
	byEffect  [effects][]uint32
	stored    []uint32
	addresses []int64

	clauses, flags, numbers, kind *vector.Vector
	picked                        vector.Batch
	gathered                      *vector.Batch
}

func (w *routing) NewWriter(part int) (_ source.Writer, err error) {
	account := w.request.Memory.Open("Changing " + w.Location())
	d := &dealer{
		routing: w, account: account, places: map[expr.ColumnID]int{}, gathered: vector.NewBatch(account, expr.Types(w.Values)),
		clauses: vector.New(account, types.Int), flags: vector.New(account, types.Boolean),
		numbers: vector.New(account, types.Long), kind: vector.New(account, types.String),
	}
	if w.Values == nil {
		d.gathered = vector.NewBatch(account, expr.Types(w.Old))
	}
	for i, column := range w.columns {
		d.places[column.ID] = i
	}
	if d.rows, err = w.rows.NewWriter(part); err == nil && w.changes != nil {
		d.changes, err = w.changes.NewWriter(part)
	}
	return d, err
}

func (d *dealer) column(c *expr.Column) *vector.Vector { return d.batch.Columns[d.places[c.ID]] }

func (d *dealer) Write(b *vector.Batch) error {
	d.batch = b
	if err := d.classify(); err != nil {
		return err
	}
	for _, rule := range d.Rules {
		if err := d.enforce(rule); err != nil {
			return err
		}
	}
	if err := d.send(d.rows, d.Values, d.stored, ""); err != nil {
		return err
	}
	for effect, rows := range d.byEffect {
		d.counts[effect].Add(int64(len(rows)))
		if err := d.record(logical.Effect(effect), rows); err != nil {
			return err
		}
	}
	return nil
}

// classify sorts the batch's rows by their effects, and deletes those of the target that go.
func (d *dealer) classify() error {
	for effect := range d.byEffect {
		d.byEffect[effect] = d.byEffect[effect][:0]
	}
	d.stored, d.addresses = d.stored[:0], d.addresses[:0]
	var clauses []int32
	var addresses []int64
	if d.Clause != nil {
		clauses = d.column(d.Clause).Flatten(d.clauses).Values[int32]()
	}
	if d.Address != nil {
		addresses = d.column(d.Address).Flatten(d.numbers).Values[int64]()
	}
	if d.Repeats != logical.RepeatsImpossible {
		d.mutex.Lock()
		defer d.mutex.Unlock()
	}
	effect := d.Effects[0]
	for row := range uint32(d.batch.Len) {
		if clauses != nil {
			effect = d.Effects[clauses[row]]
		}
		if effect != logical.Inserted && d.Repeats != logical.RepeatsImpossible && !d.matched.CheckedAdd(uint64(addresses[row])) {
			if d.Repeats == logical.RepeatsIgnored {
				continue
			}
			return d.ambiguous()
		}
		if d.byEffect[effect] = append(d.byEffect[effect], row); effect.Stores() {
			d.stored = append(d.stored, row)
		}
		if effect.Removes() {
			d.addresses = append(d.addresses, addresses[row])
		}
	}
	d.delete(d.addresses)
	return nil
}

func (d *dealer) enforce(rule logical.Rule) error {
	flags := d.column(rule.Holds).Flatten(d.flags)
	holds, unknown := flags.Values[bool](), flags.Nulls()
	at := slices.IndexFunc(d.stored, func(row uint32) bool { return !holds[row] || unknown != nil && unknown[row] })
	if at < 0 {
		return nil
	}
	var shown []string
	printer := text.Printer{Zone: civil.NewZone(d.request.Settings.TimeZone)}
	for _, column := range rule.Shown {
		value := "NULL"
		if values, i := d.column(column).Locate(int(d.stored[at])); !values.IsNull(i) {
			value = string(printer.Append(nil, values, i))
		}
		shown = append(shown, fmt.Sprintf("%s = %.200s", column.Name, value))
	}
	if shown == nil {
		return rule.Class.New("%s.", rule.Breach)
	}
	return rule.Class.New("%s by a row with %s.", rule.Breach, strings.Join(shown, ", "))
}

// record adds the rows of one effect to the change feed.
func (d *dealer) record(effect logical.Effect, rows []uint32) error {
	switch {
	case d.changes == nil || effect == logical.Kept:
		return nil
	case effect == logical.Inserted:
		return d.send(d.changes, d.Values, rows, source.ChangeInsert)
	case !effect.Stores():
		return d.send(d.changes, d.Old, rows, source.ChangeDelete)
	}
	if err := d.send(d.changes, d.Old, rows, source.ChangeBefore); err != nil {
		return err
	}
	return d.send(d.changes, d.Values, rows, source.ChangeAfter)
}

// send writes some rows of some columns, followed by a kind of change unless that is empty.
func (d *dealer) send(to source.Writer, columns []*expr.Column, rows []uint32, kind string) error {
	if len(rows) == 0 {
		return nil
	}
	d.picked.Columns, d.picked.Len = d.picked.Columns[:0], d.batch.Len
	for _, column := range columns {
		d.picked.Columns = append(d.picked.Columns, d.column(column))
	}
	if len(rows) < d.batch.Len {
		d.gathered.Gather(&d.picked, rows)
		d.picked.Columns, d.picked.Len = append(d.picked.Columns[:0], d.gathered.Columns...), len(rows)
	}
	if kind != "" {
		d.kind.SetConstant(kind, len(rows))
		d.picked.Columns = append(d.picked.Columns, d.kind)
	}
	return to.Write(&d.picked)
}

func (d *dealer) Close() error {
	defer d.account.Close()
	if err := d.rows.Close(); err != nil || d.changes == nil {
		return err
	}
	return d.changes.Close()
}

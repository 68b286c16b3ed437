package change

import (
	"context"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Assignment is a change's share for a task, which writes new rows and reports which old ones go.
type Assignment struct {
	// Change has only the columns of its query, and no transaction.
	Change        logical.Change
	Columns       []*expr.Column
	Rows, Changes source.Sink
}

// Routed is the receipt of an Assignment.
type Routed struct {
	Rows, Changes    any
	Counts           []int64
	Deleted, Matched *roaring64.Bitmap
}

// Delegate implements source.Delegator.
func (w *routing) Delegate() source.Sink {
	a := &Assignment{Change: *w.Change, Columns: w.columns}
	a.Change.Transaction, a.Change.Query, a.Change.SourceRows = nil, nil, nil
	delegate := func(write source.Write) source.Sink {
		if delegator, ok := write.(source.Delegator); ok {
			return delegator.Delegate()
		}
		return nil
	}
	// Tasks cannot tell that another has met a row, which a feed must have only once.
	if a.Rows, a.Changes = delegate(w.rows), delegate(w.changes); a.Rows == nil || w.changes != nil && (a.Changes == nil || w.Repeats == logical.RepeatsIgnored) {
		return nil
	}
	return a
}

// Adopt implements source.Delegator.
func (w *routing) Adopt(receipts []any) error {
	var rows, changes []any
	var repeated int64
	for _, receipt := range receipts {
		routed := receipt.(*Routed)
		rows, changes = append(rows, routed.Rows), append(changes, routed.Changes)
		for effect, count := range routed.Counts {
			w.counts[effect].Add(count)
		}
		repeated += int64(w.matched.AndCardinality(routed.Matched))
		w.matched.Or(routed.Matched)
		buffer := make([]uint64, w.request.Settings.BatchRows)
		for addresses := routed.Deleted.ManyIterator(); ; {
			n := addresses.NextMany(buffer)
			if n == 0 {
				break
			}
			w.delete(memory.Reinterpret[int64](buffer[:n]))
		}
	}
	if err := w.rows.(source.Delegator).Adopt(rows); err != nil {
		return err
	}
	if w.changes != nil {
		if err := w.changes.(source.Delegator).Adopt(changes); err != nil {
			return err
		}
	}
	if w.counts[logical.MatchedDeleted].Add(-repeated); repeated > 0 && w.Repeats == logical.RepeatsRefused {
		return w.ambiguous()
	}
	return nil
}

// Format implements source.Sink.
func (a *Assignment) Format() string { return a.Rows.Format() }

// Location implements source.Sink.
func (a *Assignment) Location() string { return a.Rows.Location() }

// Begin implements source.Sink.
func (a *Assignment) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	w := &attempt{deleted: roaring64.New()}
	r := &router{Change: &a.Change, Sink: a.Rows, feed: a.Changes, columns: a.Columns, delete: w.add}
	var err error
	w.routing, err = r.begin(ctx, request)
	return w, err
}

type attempt struct {
	*routing
	adding  sync.Mutex
	deleted *roaring64.Bitmap
}

func (a *attempt) add(addresses []int64) {
	a.adding.Lock()
	defer a.adding.Unlock()
	a.deleted.AddMany(memory.Reinterpret[uint64](addresses))
}

// Receipt implements source.Receipted.
func (a *attempt) Receipt() any {
	routed := &Routed{Rows: a.rows.(source.Receipted).Receipt(), Deleted: a.deleted, Matched: &a.matched}
	if a.changes != nil {
		routed.Changes = a.changes.(source.Receipted).Receipt()
	}
	for effect := range a.counts {
		routed.Counts = append(routed.Counts, a.counts[effect].Load())
	}
	return routed
}

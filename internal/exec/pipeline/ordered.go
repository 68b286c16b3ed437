package pipeline

import (
	"cmp"
	"context"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// aheadBytes is about how much each worker may compute before its turn.
const aheadBytes = 16 << 20

// InOrder drains the input on every core, but lends its batches to emit in the
// stream's order and one at a time. Emit may return ErrEnough.
func (o *Operator) InOrder(input Stream, columns []types.Type, emit Push) error {
	q := &queue{
		account: o.Memory.Open("the ordered result"), columns: columns, emit: emit, ended: map[int][]*vector.Batch{},
		allowance: min(int64(o.Threads)*aheadBytes, o.Memory.Arbiter().Limit()/8), advanced: make(chan struct{}),
	}
	defer q.account.Close()
	_, err := o.Drain(input, func(w *Worker) (*queuer, error) { return &queuer{queue: q, worker: w}, nil })
	return err
}

// Forward is InOrder for an emit that is itself the next step of a pipeline, so
// that its ErrEnough ends that pipeline too.
func (o *Operator) Forward(input Stream, columns []types.Type, next Push) error {
	var stopped error
	err := o.InOrder(input, columns, func(b *vector.Batch) error {
		stopped = next(b)
		return stopped
	})
	return cmp.Or(err, stopped)
}

// queue gives the turn to one morsel after another. Only the worker that has
// the turn emits; the others keep copies, and wait once those are too many.
type queue struct {
	account   *memory.Account
	columns   []types.Type
	emit      Push
	allowance int64

	mutex    sync.Mutex
	turn     int
	ended    map[int][]*vector.Batch // morsels that were complete before their turn
	advanced chan struct{}           // closed and replaced when the turn moves
}

type queuer struct {
	*queue
	worker *Worker
	kept   []*vector.Batch
}

func (q *queuer) Push(b *vector.Batch) error {
	for {
		q.mutex.Lock()
		mine, advanced := q.turn == q.worker.Morsel, q.advanced
		q.mutex.Unlock()
		if mine {
			if err := q.flush(); err != nil {
				return err
			}
			return q.emit(b)
		}
		if q.account.Used() <= q.allowance {
			copied := vector.NewBatch(q.account, q.columns)
			copied.Append(b, nil)
			q.kept = append(q.kept, copied)
			return nil
		}
		select {
		case <-advanced:
		case <-q.worker.Context.Done():
			return context.Cause(q.worker.Context)
		}
	}
}

func (q *queuer) flush() error {
	for _, b := range q.kept {
		if err := q.emit(b); err != nil {
			return err
		}
		b.Free()
	}
	q.kept = nil
	return nil
}

// EndMorsel passes the turn on, first emitting for the morsels whose workers have moved on.
func (q *queuer) EndMorsel() error {
	q.mutex.Lock()
	if q.turn != q.worker.Morsel {
		q.ended[q.worker.Morsel], q.kept = q.kept, nil
		q.mutex.Unlock()
		return nil
	}
	q.mutex.Unlock()
	for more := true; more; more = q.advance() {
		if err := q.flush(); err != nil {
			return err
		}
	}
	return nil
}

// advance reports whether the next morsel has ended already, and takes its batches.
func (q *queuer) advance() (ended bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.turn++
	close(q.advanced)
	q.advanced = make(chan struct{})
	q.kept, ended = q.ended[q.turn]
	delete(q.ended, q.turn)
	return ended
}

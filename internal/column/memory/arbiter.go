// Package memory hands out buffers outside the Go heap, within one budget.
//
// Every buffer is charged to an Account before it exists, and closing the
// account frees whatever is left, so a failed query leaks nothing. Buffers
// never hold Go pointers, are not zeroed unless asked, start on a 64-byte
// boundary, and may be read and written for Padding bytes past their capacity.
//
// Three rules keep queries inside the budget:
//
//   - A query is admitted only when there is a share for it; the others queue.
//     One that waits for its client gives up its turn meanwhile: see Deliver.
//   - An operator that can spill holds no more than it leaves free: see Allowance.
//   - A query that still finds the budget spent waits for another to free some,
//     and fails only if all are waiting.
package memory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Padding is the slack after every buffer, which lets kernels move whole words.
const Padding = 64

// leastShare is the part of the budget that a query needs to run well.
const leastShare = 256 << 20

// Arbiter holds the budget that all queries of a process share.
type Arbiter struct {
	// Refuses, which only tests set, is asked before each reservation.
	Refuses func() bool

	limit int64
	used  atomic.Int64
	// running counts the admitted queries, and waiting the queries and allocations held up.
	running, waiting atomic.Int64
	storage          atomic.Pointer[Storage]

	mutex   sync.Mutex
	queue   []*Account // of queries, in order of arrival
	starved int64      // running queries with an allocation held up
	paused  int64      // admitted queries that are not counted as running
	changed chan struct{}
}

// NewArbiter returns an arbiter that grants at most limit bytes at a time.
func NewArbiter(limit int64) *Arbiter { return &Arbiter{limit: limit, changed: make(chan struct{})} }

// Limit returns the budget in bytes.
func (a *Arbiter) Limit() int64 { return a.limit }

// Used returns the bytes that are reserved now.
func (a *Arbiter) Used() int64 { return a.used.Load() }

// Storage is cached data, which gives way to queries.
type Storage struct {
	Account *Account
	// Protected is how much of it stays while queries spill. It goes too before one fails.
	Protected int64
	// Evict frees some of it, and reports whether there was any. It must not allocate.
	Evict func() bool
}

// SetStorage names the process's cached data.
func (a *Arbiter) SetStorage(storage *Storage) { a.storage.Store(storage) }

// free returns the bytes that queries may yet plan on.
func (a *Arbiter) free() int64 {
	free := a.limit - a.Used()
	if storage := a.storage.Load(); storage != nil {
		free += max(storage.Account.Used()-storage.Protected, 0)
	}
	return free
}

// admission is what the root account of a query has.
type admission struct {
	ctx     context.Context
	starved int // its allocations that are held up
}

// Admit waits for a query's turn, and returns its account. Closing that ends its turn.
func (a *Arbiter) Admit(ctx context.Context, name string) (*Account, error) {
	account := a.Open(name)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.queue = append(a.queue, account)
	defer a.announce()
	err := a.await(ctx, func() bool {
		running := a.running.Load()
		alone := running == 0 && (a.paused == 0 || a.free() >= min(leastShare, a.limit)/4)
		return a.queue[0] == account && (alone || a.starved == 0 &&
			running < a.limit/leastShare && a.free() >= leastShare/2*(running+1))
	})
	a.queue = slices.DeleteFunc(a.queue, func(queued *Account) bool { return queued == account })
	if err != nil {
		return nil, err
	}
	a.running.Add(1)
	account.admission = &admission{ctx: ctx}
	return account, nil
}

func (a *Arbiter) dismiss() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.running.Add(-1)
	a.announce()
}

// patience is how long a query waits for its client before it lets another run.
const patience = 100 * time.Millisecond

// Deliver calls send, which hands over some result of the account's query, one
// call at a time. If the client is slow to take it, the query keeps its memory
// but not its turn: that client may be gone, or waiting for a query in the queue.
func (a *Account) Deliver(send func() error) error {
	paused := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		a.arbiter.pause(1)
		close(paused)
	})
	defer func() {
		if !timer.Stop() {
			<-paused
			a.arbiter.pause(-1)
		}
	}()
	return send()
}

func (a *Arbiter) pause(queries int64) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.paused += queries
	a.running.Add(-queries)
	a.announce()
}

// await lets go of the mutex until ready holds.
func (a *Arbiter) await(ctx context.Context, ready func() bool) error {
	a.waiting.Add(1)
	defer a.waiting.Add(-1)
	for !ready() {
		changed := a.changed
		a.mutex.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		a.mutex.Lock()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (a *Arbiter) announce() {
	close(a.changed)
	a.changed = make(chan struct{})
}

// reserve waits for the bytes as long as some other query may yet free them.
func (a *Arbiter) reserve(size int64, root *Account) (granted bool, err error) {
	if a.Refuses != nil && a.Refuses() {
		return false, nil
	}
	storage, query := a.storage.Load(), root.admission
	for granted = a.tryReserve(size); !granted && storage != nil && storage.Account != root && storage.Evict(); {
		granted = a.tryReserve(size)
	}
	if granted || query == nil {
		return granted, nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if query.starved++; query.starved == 1 {
		a.starved++
	}
	err = a.await(query.ctx, func() bool {
		granted = a.tryReserve(size)
		return granted || a.starved >= a.running.Load()
	})
	if query.starved--; query.starved == 0 {
		a.starved--
	}
	return granted, err
}

func (a *Arbiter) tryReserve(size int64) bool {
	for {
		used := a.used.Load()
		if size > a.limit-used {
			return false
		}
		if a.used.CompareAndSwap(used, used+size) {
			return true
		}
	}
}

func (a *Arbiter) release(size int64) {
	if a.used.Add(-size); a.waiting.Load() > 0 {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.announce()
	}
}

// Share returns the part of the budget that each running query may count on.
func (a *Arbiter) Share() int64 { return a.limit / max(a.running.Load(), 1) }

// Allowance returns how much the account may hold, with what it has, before it
// should spill: half of what is open to it. The other half is for the operators
// after it and for whatever cannot spill. It changes as others take and free.
func (a *Account) Allowance() int64 {
	free := min(a.arbiter.free(), a.arbiter.Share()-a.root.Used())
	return max(free+a.Used(), 0) / 2
}

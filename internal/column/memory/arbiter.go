// Package memory hands out buffers outside the Go heap, within one budget.
//
// Every buffer is charged to an Account before it exists, and closing the
// account frees whatever is left, so a failed query leaks nothing. Buffers
// never hold Go pointers, are not zeroed unless asked, start on a 64-byte
// boundary, and may be read and written for Padding bytes past their capacity.
package memory

import "sync/atomic"

// Padding is the slack after every buffer, which lets kernels move whole words.
const Padding = 64

// Arbiter holds the budget that all queries of a process share.
type Arbiter struct {
	limit int64
	used  atomic.Int64
}

// NewArbiter returns an arbiter that grants at most limit bytes at a time.
func NewArbiter(limit int64) *Arbiter { return &Arbiter{limit: limit} }

// Limit returns the budget in bytes.
func (a *Arbiter) Limit() int64 { return a.limit }

// Used returns the bytes that are reserved now.
func (a *Arbiter) Used() int64 { return a.used.Load() }

func (a *Arbiter) reserve(size int64) bool {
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

func (a *Arbiter) release(size int64) { a.used.Add(-size) }

package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	idleCheckInterval = 10 * time.Second
	// idleAllocation is the most that an idle server allocates between two checks.
	idleAllocation = 2 << 20
	// worthReleasing is how much it must have allocated since it last gave memory back.
	worthReleasing = 16 << 20
)

// releaseHeapWhenIdle gives the Go heap's free pages back to the system after
// each spell of work. Left alone, the runtime keeps them up to its next goal.
func releaseHeapWhenIdle(ctx context.Context) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atCheck, atRelease uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleCheckInterval):
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atCheck < idleAllocation && now-atRelease > worthReleasing {
			runtime.GC() // a sync.Pool empties only at the second collection
			debug.FreeOSMemory()
			atRelease = now
		}
		atCheck = now
	}
}

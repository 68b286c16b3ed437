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
	// worthReleasing is how much it must have allocated since it last gave memory back, or still hold.
	worthReleasing = 16 << 20
	// recheckInterval is for what it lets go of without any work, such as the results of a client that vanished.
	recheckInterval = 30 * time.Second
)

// releaseHeapWhenIdle gives the Go heap's free pages back to the system after
// each spell of work. Left alone, the runtime keeps them up to its next goal.
func releaseHeapWhenIdle(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	var atCheck, atRelease, kept uint64
	var released time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleCheckInterval):
		}
		metrics.Read(samples)
		now := samples[0].Value.Uint64()
		due := now-atRelease > worthReleasing || kept > worthReleasing && time.Since(released) >= recheckInterval
		if due && now-atCheck < idleAllocation {
			runtime.GC() // a sync.Pool empties only at the second collection
			debug.FreeOSMemory()
			metrics.Read(samples)
			atRelease, kept, released = now, samples[1].Value.Uint64(), time.Now()
		}
		atCheck = now
	}
}

package main

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheHeapIsReleasedOnceAfterWorkEnds(t *testing.T) {
	forced := func() uint32 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.NumForcedGC
	}
	synctest.Test(t, func(t *testing.T) {
		go releaseHeapWhenIdle(t.Context())
		before := forced()
		time.Sleep(idleCheckInterval / 2)
		for range 3 {
			runtime.KeepAlive(make([]byte, worthReleasing))
			time.Sleep(idleCheckInterval)
		}
		if got := forced() - before; got != 0 {
			t.Errorf("%d collections while it was busy", got)
		}
		time.Sleep(5 * idleCheckInterval)
		if got := forced() - before; got != 2 {
			t.Errorf("%d collections while it was idle; want the 2 of one release", got)
		}
	})
}

func TestWhatIsDroppedWhileIdleIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		go releaseHeapWhenIdle(t.Context())
		results := make([]byte, 4*worthReleasing)
		time.Sleep(10 * idleCheckInterval)
		runtime.KeepAlive(results)
		time.Sleep(recheckInterval + idleCheckInterval)
		var stats runtime.MemStats
		if runtime.ReadMemStats(&stats); stats.HeapSys-stats.HeapReleased > 2*worthReleasing {
			t.Errorf("the heap still takes %d bytes", stats.HeapSys-stats.HeapReleased)
		}
	})
}

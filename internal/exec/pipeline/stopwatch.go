package pipeline

import (
	"time"

	"github.com/carbidesql/carbide/internal/metrics"
)

// Reading the monotonic clock alone is twice as fast as time.Now.
var epoch = time.Now()

// stopwatch charges one goroutine's time to whichever operator is running.
type stopwatch struct {
	running *metrics.Set
	since   time.Duration
}

func (s *stopwatch) switchTo(next *metrics.Set) {
	now := time.Since(epoch)
	s.running.Add(metrics.Time, int64(now-s.since))
	s.running, s.since = next, now
}

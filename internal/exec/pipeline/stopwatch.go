package pipeline

import (
	"time"

	"github.com/carbidesql/carbide/internal/metrics"
)

// stopwatch charges one goroutine's time to whichever operator is running.
type stopwatch struct {
	running *metrics.Set
	since   time.Duration
}

func (s *stopwatch) switchTo(next *metrics.Set) {
	now := time.Since(metrics.Epoch)
	s.running.Worked(s.since, now)
	s.running, s.since = next, now
}

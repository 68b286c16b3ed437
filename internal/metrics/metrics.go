// Package metrics declares what operators count while a query runs.
package metrics

import (
	"fmt"
	"sync/atomic"
	"time"
)

// Counter names one measurement of an operator.
type Counter uint8

// The counters.
const (
	OutputRows Counter = iota
	Time               // nanoseconds in the operator itself, summed over workers
	PeakMemory
	FilesRead
	FilesSkipped // by a table format's log
	BytesOnDisk  // the size of the files that partition pruning left
	BytesRead
	RowsRead // before the scan's filters
	RowGroupsRead
	RowGroupsSkipped
	PagesSkipped
	MalformedRows
	BuildRows
	BypassedRows // rows that a partial aggregate passed on without combining
	SpilledBytes // as they were in memory
	SpilledBytesOnDisk
	Spills
	MovedBytes // the size of the rows that an exchange partitioned
	Partitions
	LargestPartition
	FilesWritten
	BytesWritten
	PythonRows // the rows, or groups, that a Python function was given
	Tasks
	RepeatedTasks // attempts after a loss, or beside a straggler
	ShuffleBytes  // as they are in shared storage
	counters
)

// Unit says how a counter's value reads.
type Unit uint8

// The units.
const (
	Count Unit = iota
	Bytes
	Nanoseconds
)

// Format spells a value for people.
func (u Unit) Format(n int64) string {
	switch u {
	case Bytes:
		size, prefixes := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
		for ; size >= 1024 && len(prefixes) > 1; prefixes = prefixes[1:] {
			size /= 1024
		}
		return fmt.Sprintf("%.1f %s", size, prefixes[0])
	case Nanoseconds:
		if elapsed := time.Duration(n); elapsed >= time.Second {
			return fmt.Sprintf("%.2f s", elapsed.Seconds())
		}
		return fmt.Sprintf("%.1f ms", float64(n)/1e6)
	default:
		digits := fmt.Sprint(n)
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		return digits
	}
}

var declared = [counters]struct {
	name string
	unit Unit
}{
	OutputRows:         {"numOutputRows", Count},
	Time:               {"time", Nanoseconds},
	PeakMemory:         {"peakMemory", Bytes},
	FilesRead:          {"numFiles", Count},
	FilesSkipped:       {"numFilesSkipped", Count},
	BytesOnDisk:        {"filesSize", Bytes},
	BytesRead:          {"bytesRead", Bytes},
	RowsRead:           {"numRowsRead", Count},
	RowGroupsRead:      {"numRowGroupsRead", Count},
	RowGroupsSkipped:   {"numRowGroupsSkipped", Count},
	PagesSkipped:       {"numPagesSkipped", Count},
	MalformedRows:      {"numMalformedRows", Count},
	BuildRows:          {"numBuildRows", Count},
	BypassedRows:       {"numBypassedRows", Count},
	SpilledBytes:       {"spillSize", Bytes},
	SpilledBytesOnDisk: {"spillSizeOnDisk", Bytes},
	Spills:             {"numSpills", Count},
	MovedBytes:         {"dataSize", Bytes},
	Partitions:         {"numPartitions", Count},
	LargestPartition:   {"largestPartitionSize", Bytes},
	FilesWritten:       {"numFilesWritten", Count},
	PythonRows:         {"pythonNumRowsSent", Count},
	BytesWritten:       {"numOutputBytes", Bytes},
	Tasks:              {"numTasks", Count},
	RepeatedTasks:      {"numRepeatedTasks", Count},
	ShuffleBytes:       {"shuffleBytesWritten", Bytes},
}

func (c Counter) String() string { return declared[c].name }

// Unit returns the counter's unit.
func (c Counter) Unit() Unit { return declared[c].unit }

// Set holds one operator's counters. Workers share it, adding once per batch
// at most. A nil Set counts nothing.
type Set struct {
	values [counters]atomic.Int64
	// first and last are when the operator worked, since Epoch.
	first, last atomic.Int64
}

// Epoch makes each reading of the clock a single call.
var Epoch = time.Now()

// Worked counts the time between two readings of the clock.
func (s *Set) Worked(from, to time.Duration) {
	if s == nil {
		return
	}
	s.values[Time].Add(int64(to - from))
	if last := s.last.Load(); last == 0 {
		s.first.CompareAndSwap(0, int64(from))
		s.last.Store(int64(to))
	} else if int64(to)-last > int64(100*time.Microsecond) { // workers share the line that this is in
		s.last.Store(int64(to))
	}
}

// Spanned says that another process worked for the operator between two times. One goroutine may call it.
func (s *Set) Spanned(from, to time.Time) {
	if first := int64(from.Sub(Epoch)); s.last.Load() == 0 || first < s.first.Load() {
		s.first.Store(first)
	}
	s.last.Store(int64(to.Sub(Epoch)))
}

// Span returns when the operator first and last worked, if it did.
func (s *Set) Span() (first, last time.Time, worked bool) {
	if s == nil || s.last.Load() == 0 {
		return first, last, false
	}
	return Epoch.Add(time.Duration(s.first.Load())), Epoch.Add(time.Duration(s.last.Load())), true
}

// Add increases a counter.
func (s *Set) Add(c Counter, n int64) {
	if s != nil {
		s.values[c].Add(n)
	}
}

// Get returns a counter's value.
func (s *Set) Get(c Counter) int64 {
	if s == nil {
		return 0
	}
	return s.values[c].Load()
}

// All yields the output rows and every other counter that is not zero.
func (s *Set) All(yield func(Counter, int64) bool) {
	for c := range counters {
		if n := s.Get(c); (n != 0 || c == OutputRows) && !yield(c, n) {
			return
		}
	}
}

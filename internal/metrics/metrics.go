// Package metrics declares what operators count while a query runs.
package metrics

import "sync/atomic"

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
}

func (c Counter) String() string { return declared[c].name }

// Unit returns the counter's unit.
func (c Counter) Unit() Unit { return declared[c].unit }

// Set holds one operator's counters. Workers share it, adding once per batch
// at most. A nil Set counts nothing.
type Set struct{ values [counters]atomic.Int64 }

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

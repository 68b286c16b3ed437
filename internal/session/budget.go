package session

import (
	"os"
	"runtime/debug"

	"github.com/carbidesql/carbide/internal/column/memory"
)

const (
	// The Go heap holds plans, footers and messages in flight, but no column data.
	heapShare        = 8 // an eighth of the budget
	largestHeap      = 4 << 30
	smallestHeapGoal = 256 << 20 // under this, a soft limit would only keep the collector busy
	// heapGrowth lets short queries finish without a collection. The soft limit bounds its cost.
	heapGrowth = 800
)

// BudgetProcess divides a number of bytes between the Go heap, whose collector
// it configures unless the environment has, and the arbiter that it returns.
// Zero stands for DefaultBudget.
func BudgetProcess(total int64) *memory.Arbiter {
	if total == 0 {
		total = DefaultBudget()
	}
	heap := min(total/heapShare, largestHeap)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(heap, smallestHeapGoal))
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowth)
	}
	return memory.NewArbiter(total - heap)
}

// DefaultBudget is four fifths of the machine's or container's memory.
func DefaultBudget() int64 { return machineMemory() / 5 * 4 }

// assumedMemory is for a system that does not say how much it has.
const assumedMemory = 4 << 30

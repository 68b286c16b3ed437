// Package exec runs physical plans.
package exec

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Resources are what a query may use.
type Resources struct {
	Memory  *memory.Arbiter
	Threads int
}

// Profile holds the counters of each operator that ran.
type Profile = map[physical.Plan]*metrics.Set

// Run runs a plan and lends its batches to emit, in order and one at a time.
// When it returns, with or without an error, all its memory has been freed.
func Run(ctx context.Context, plan physical.Plan, settings *conf.Settings, resources Resources, emit func(*vector.Batch) error) (Profile, error) {
	panic("unwritten")
}

package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/cluster/shuffle"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/exec/join"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// spec is what the tasks of one fragment have in common. It holds the credentials that they need, and so is never stored.
type spec struct {
	Plan     physical.Plan
	Slots    []any
	Settings *conf.Settings
	Filters  map[physical.RuntimeFilterID]*join.Summary
	// Environment is for the workers of Python functions.
	Environment []string
}

// task is one share of each slot. Running it again gives the same rows.
type task struct {
	Shares []any
	// FirstPartition is where its partitions' numbers begin, which seed its random values.
	FirstPartition int
}

// result is what a task reports.
type result struct {
	Receipt any
	// Counters has those of each operator, in the order of walk.
	Counters   []map[metrics.Counter]int64
	PeakMemory int64
	Failure    *sqlerr.Error
}

// Worker runs tasks.
type Worker struct{ exec.Resources }

// Run returns the encoded result of a task, whether or not that succeeds.
func (w Worker) Run(ctx context.Context, stage, share []byte) ([]byte, error) {
	s, err := codec().Decode[spec](stage)
	if err != nil {
		return nil, err
	}
	t, err := codec().Decode[task](share)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(w.Python.Environment, s.Environment) {
		w.Python.Environment = s.Environment
	}
	outcome, _, err := s.run(ctx, t, w.Resources, nil)
	if err != nil {
		failed, classified := errors.AsType[*sqlerr.Error](err)
		if !classified {
			failed = sqlerr.Internal.New("A task failed: %v", err)
		}
		outcome.Failure = &sqlerr.Error{Class: failed.Class, Message: failed.Message, Position: failed.Position}
	}
	return codec().Encode(outcome)
}

func bind(slots, shares []any) {
	for i, share := range shares {
		switch slot := slots[i].(type) {
		case *files.Portion:
			slot.Pieces = share.([]files.Piece)
		case *shuffle.Table:
			slot.Part = share.(shuffle.Part)
		case *physical.Range:
			slot.Start, slot.End = share.(span).Start, share.(span).End
		}
	}
}

func learnt(summaries map[physical.RuntimeFilterID]*join.Summary) exec.Filters {
	filters := exec.Filters{}
	for id, summary := range summaries {
		filters[id] = summary.For
	}
	return filters
}

func (s spec) run(ctx context.Context, t task, resources exec.Resources, emit func(*vector.Batch) error) (outcome result, _ exec.Profile, _ error) {
	bind(s.Slots, t.Shares)
	resources.Filters, resources.FirstPartition = learnt(s.Filters), t.FirstPartition
	profile, err := exec.Run(ctx, s.Plan, s.Settings, resources, emit)
	walk(s.Plan, func(node physical.Plan) {
		outcome.Counters = append(outcome.Counters, maps.Collect(profile.Metrics[node].All))
	})
	outcome.Receipt, outcome.PeakMemory = profile.Receipt, profile.PeakMemory
	return outcome, profile, err
}

package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Hashed drains the input in the partial phase, and returns the stream of the final one.
func Hashed(phases Phases, node *physical.Aggregate, input pipeline.Stream) (pipeline.Stream, error) {
	op := phases.Partial
	if node.Half == physical.Merging {
		return merged(phases, node, input)
	}
	groupings, feeds := arrange(op, node)
	groups := groupings[0]
	// When all feeds are DISTINCT, they bring every key themselves.
	grouped := len(feeds) == 0 || slices.ContainsFunc(feeds, func(f *feed) bool { return f.distinct == nil || f.filter != nil })
	sinks, err := op.Drain(input, func(w *pipeline.Worker) (s *hashSink, err error) {
		s = &hashSink{op: op, worker: w.Index, groupings: groupings, grouped: grouped}
		s.feeder, err = newFeeder(op.Memory, node, feeds, s)
		return s, err
	})
	for _, f := range feeds {
		if f.distinct != nil && err == nil {
			err = feedDistinct(phases, f, groups)
		}
	}
	if err == nil {
		groups, err = groups.complete(phases)
	}
	if err != nil {
		return pipeline.Stream{}, err
	}
	weight := 1
	if groups.growing() {
		// Finishing such a state visits all of its input.
		for _, s := range sinks {
			weight += s.rows / int(op.Metrics.Get(metrics.OutputRows)+1)
		}
	}
	return groups.finish(phases.Final, weight, node.Half == physical.Saving), nil
}

// merged is Hashed for an input of keys and saved states.
func merged(phases Phases, node *physical.Aggregate, input pipeline.Stream) (pipeline.Stream, error) {
	op, functions := phases.Partial, make([]*function.Aggregate, len(node.Calls))
	for i, call := range node.Calls {
		functions[i] = call.Function
	}
	groups := newGrouping(op, newShape(keyTypes(node), functions))
	_, err := op.Drain(input, func(w *pipeline.Worker) (pipeline.Push, error) {
		flat, saved := vector.NewBatch(op.Memory, groups.saved), make([]*vector.Vector, len(groups.saved))
		return func(in *vector.Batch) error {
			for i, column := range in.Columns[len(node.Keys):] {
				saved[i] = column.Flatten(flat.Columns[i])
			}
			p := groups.part(w.Index)
			rows := p.groupsOf(&vector.Batch{Columns: in.Columns[:len(node.Keys)], Len: in.Len})
			if len(node.Keys) == 0 {
				rows = slices.Repeat(rows, in.Len)
			}
			if err := p.states.absorb(rows, saved); err != nil {
				return err
			}
			return relieve(op, w.Index, groups)
		}, nil
	})
	complete := groups
	if err == nil {
		complete, err = groups.complete(phases)
	}
	if err != nil {
		return pipeline.Stream{}, err
	}
	return complete.finish(phases.Final, 1, false), nil
}

// arrange sorts the calls into feeds. It returns the grouping of the results
// and then those of the DISTINCT feeds, which calls with the same input share.
func arrange(op *pipeline.Operator, node *physical.Aggregate) ([]*grouping, []*feed) {
	functions, groupings := make([]*function.Aggregate, len(node.Calls)), []*grouping{nil}
	var feeds []*feed
	for i, call := range node.Calls {
		functions[i] = call.Function
		distinct := call.Distinct && !call.Function.IgnoresDuplicates
		if call.Function.OverDistinct != nil && node.Half == physical.Whole {
			functions[i], distinct = call.Function.OverDistinct, true
		}
		shared := slices.IndexFunc(feeds, func(f *feed) bool {
			return distinct && f.distinct != nil && f.filter == nil && call.Filter == nil && slices.EqualFunc(f.args, call.Args, expr.Equal)
		})
		if shared >= 0 {
			feeds[shared].calls = append(feeds[shared].calls, i)
			continue
		}
		f := &feed{filter: call.Filter, args: call.Args, calls: []int{i}}
		if distinct {
			f.distinct = newGrouping(op, newShape(slices.Concat(keyTypes(node), expr.Types(call.Args)), nil))
			groupings = append(groupings, f.distinct)
		}
		feeds = append(feeds, f)
	}
	groupings[0] = newGrouping(op, newShape(keyTypes(node), functions))
	return groupings, feeds
}

// hashSink is one worker's end of the input.
type hashSink struct {
	op        *pipeline.Operator
	worker    int
	groupings []*grouping
	grouped   bool
	feeder    *feeder
	part      *part // of the batch in hand
	combined  vector.Batch
	rows      int
}

func (s *hashSink) Push(in *vector.Batch) error {
	if err := s.feeder.compute(in); err != nil {
		return err
	}
	s.rows += in.Len
	var groups []memory.Address
	if s.grouped {
		s.part = s.groupings[0].part(s.worker)
		groups = s.part.groupsOf(&s.feeder.keys)
	}
	if err := s.feeder.feed(in, groups); err != nil {
		return err
	}
	return relieve(s.op, s.worker, s.groupings...)
}

func (s *hashSink) take(f *feed, keys *vector.Batch, groups []memory.Address, args []*vector.Vector) error {
	if f.distinct == nil {
		return s.part.states.update(f.calls[0], groups, keys.Len, args)
	}
	s.combined = vector.Batch{Columns: append(append(s.combined.Columns[:0], keys.Columns...), args...), Len: keys.Len}
	f.distinct.part(s.worker).groupsOf(&s.combined)
	return nil
}

// feedDistinct takes a feed's distinct keys and arguments to the calls that wanted them.
func feedDistinct(phases Phases, f *feed, to *grouping) error {
	distinct, err := f.distinct.complete(Phases{Partial: &pipeline.Operator{}, Exchange: phases.Exchange})
	if err != nil {
		return err
	}
	defer distinct.account.Close()
	keyCount := len(to.keyTypes)
	return distinct.drain(false, func(worker int, in *vector.Batch) error {
		p := to.part(worker)
		groups := p.groupsOf(&vector.Batch{Columns: in.Columns[:keyCount], Len: in.Len})
		for _, call := range f.calls {
			if err := p.states.update(call, groups, in.Len, in.Columns[keyCount:]); err != nil {
				return err
			}
		}
		return relieve(to.op, worker, to)
	})
}

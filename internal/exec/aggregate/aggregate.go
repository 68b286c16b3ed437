// Package aggregate runs hash aggregation in two phases. In the partial phase
// each worker combines the rows it sees into groups that are partitioned by
// hash; in the final phase each partition's groups are merged and finished.
//
// DISTINCT calls first go through a grouping of their own, keyed by the keys
// and the arguments together, so one hot key still spreads over every core.
package aggregate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// feed is the arguments of some calls, under one FILTER.
type feed struct {
	filter expr.Expr
	args   []expr.Expr
	calls  []int
	// distinct removes repeats before the calls see them.
	distinct *grouping
}

// Partial is the outcome of the partial phase.
type Partial struct {
	groups *grouping
	// weight is the input rows per group, where finishing has to visit them all.
	weight int
}

// Combine runs the partial phase over the input.
func Combine(op *pipeline.Operator, node *physical.Aggregate, input pipeline.Stream) (*Partial, error) {
	groups, feeds := arrange(op, node)
	sinks, err := op.Drain(input, func(w *pipeline.Worker) (*sink, error) { return newSink(op.Memory, w, node, groups, feeds) })
	if err != nil {
		return nil, err
	}
	for _, f := range feeds {
		if f.distinct == nil {
			continue
		}
		unseen := &pipeline.Operator{Query: op.Query, Memory: f.distinct.account, Metrics: &metrics.Set{}}
		_, err := op.Drain(f.distinct.finish(unseen, 1), func(w *pipeline.Worker) (distinctSink, error) {
			return distinctSink{groups.part(w.Index), f.calls, &vector.Batch{}}, nil
		})
		if err != nil {
			return nil, err
		}
		op.Metrics.Add(metrics.Time, unseen.Metrics.Get(metrics.Time))
		f.distinct.account.Close()
	}
	read, made := 0, 0
	for _, s := range sinks {
		read += s.rows
	}
	for _, p := range groups.parts {
		if p != nil && p.table != nil {
			made += p.table.store.rows
			op.Metrics.Add(metrics.BypassedRows, int64(p.table.appended))
		} else if p != nil && p.only != 0 {
			made++
		}
	}
	op.Metrics.Add(metrics.OutputRows, int64(made))
	if slices.ContainsFunc(groups.functions, func(f *function.Aggregate) bool { return f.Growing }) {
		return &Partial{groups, 1 + read/(made+1)}, nil
	}
	return &Partial{groups, 1}, nil
}

// Finish returns the stream of the final phase.
func (p *Partial) Finish(op *pipeline.Operator) pipeline.Stream { return p.groups.finish(op, p.weight) }

// arrange sorts the calls into feeds. DISTINCT calls with the same input share one.
func arrange(op *pipeline.Operator, node *physical.Aggregate) (*grouping, []*feed) {
	keyTypes := expr.Types(expr.Definitions(node.Keys))
	functions := make([]*function.Aggregate, len(node.Calls))
	var feeds []*feed
	for i, call := range node.Calls {
		functions[i] = call.Function
		distinct := call.Distinct && !call.Function.IgnoresDuplicates
		if call.Function.OverDistinct != nil {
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
			f.distinct = newGrouping(op, slices.Concat(keyTypes, expr.Types(call.Args)), nil)
		}
		feeds = append(feeds, f)
	}
	return newGrouping(op, keyTypes, functions), feeds
}

// sink is one worker's end of the input.
type sink struct {
	account *memory.Account
	worker  int
	part    *part
	// projection computes the keys, then the arguments of the feeds without a filter.
	projection *eval.Projection
	feeds      []*feed
	filters    []*filtered // by feed, nil where it has none
	// grouped is false when the DISTINCT feeds will bring every key anyway.
	grouped        bool
	keys, combined vector.Batch
	rows           int
}

func newSink(account *memory.Account, w *pipeline.Worker, node *physical.Aggregate, groups *grouping, feeds []*feed) (*sink, error) {
	s := &sink{account: account, worker: w.Index, part: groups.part(w.Index), feeds: feeds, filters: make([]*filtered, len(feeds))}
	s.grouped = len(feeds) == 0
	exprs := expr.Definitions(node.Keys)
	var err error
	for i, f := range feeds {
		s.grouped = s.grouped || f.distinct == nil || f.filter != nil
		if f.filter == nil {
			exprs = append(exprs, f.args...)
		} else if s.filters[i], err = newFiltered(account, node.Input.Output(), groups.keyTypes, f); err != nil {
			return nil, err
		}
	}
	s.projection, err = eval.NewProjection(account, node.Input.Output(), exprs)
	return s, err
}

func (s *sink) Push(in *vector.Batch) error {
	computed, err := s.projection.Eval(in)
	if err != nil {
		return err
	}
	s.rows += in.Len
	keyCount := len(s.part.keyTypes)
	s.keys = vector.Batch{Columns: computed.Columns[:keyCount], Len: in.Len}
	var groups []memory.Address
	if s.grouped {
		groups = s.part.groupsOf(&s.keys)
	}
	args := computed.Columns[keyCount:]
	for i, f := range s.feeds {
		if s.filters[i] != nil {
			err = s.filters[i].push(s, f, in, groups)
		} else {
			err = s.deliver(f, &s.keys, groups, args[:len(f.args)])
			args = args[len(f.args):]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) deliver(f *feed, keys *vector.Batch, groups []memory.Address, args []*vector.Vector) error {
	if f.distinct == nil {
		return s.part.update(f.calls[0], groups, keys.Len, args)
	}
	s.combined = vector.Batch{Columns: append(append(s.combined.Columns[:0], keys.Columns...), args...), Len: keys.Len}
	f.distinct.part(s.worker).groupsOf(&s.combined)
	return nil
}

// distinctSink takes the distinct keys and arguments to the calls that wanted them.
type distinctSink struct {
	part  *part
	calls []int
	keys  *vector.Batch
}

func (s distinctSink) Push(in *vector.Batch) error {
	keyCount := len(s.part.keyTypes)
	*s.keys = vector.Batch{Columns: in.Columns[:keyCount], Len: in.Len}
	groups := s.part.groupsOf(s.keys)
	for _, call := range s.calls {
		if err := s.part.update(call, groups, in.Len, in.Columns[keyCount:]); err != nil {
			return err
		}
	}
	return nil
}

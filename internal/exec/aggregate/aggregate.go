// Package aggregate groups rows and computes aggregate functions, in two phases.
//
// Hashed serves HashAggregate and ObjectHashAggregate, which differ in their
// states. In the partial phase each worker combines the rows it sees into groups
// that are partitioned by hash, and writes them out as a run whenever memory is
// short; the final phase merges and finishes one partition at a time. DISTINCT
// calls first go through a grouping of their own, keyed by the keys and the
// arguments together, so one hot key still spreads over every core.
//
// Sorted serves SortAggregate, and holds one group at a time.
package aggregate

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// Phases are the three operators of an aggregation.
type Phases struct{ Partial, Exchange, Final *pipeline.Operator }

// moved counts what the partial phase handed to the final one.
func (p Phases) moved(rows, bytes int) {
	p.Partial.Metrics.Add(metrics.OutputRows, int64(rows))
	p.Exchange.Metrics.Add(metrics.OutputRows, int64(rows))
	p.Exchange.Metrics.Add(metrics.MovedBytes, int64(bytes))
}

// feed is the arguments of some calls, under one FILTER.
type feed struct {
	filter expr.Expr
	args   []expr.Expr
	calls  []int
	// distinct removes repeats before the calls see them.
	distinct *grouping
}

// target is where one worker's arguments go.
type target interface {
	// take gets the keys of the rows, and either one group for all or one for each.
	take(f *feed, keys *vector.Batch, groups []memory.Address, args []*vector.Vector) error
}

// feeder computes the keys and arguments for one worker.
type feeder struct {
	account *memory.Account
	target  target
	// projection computes the keys, then the arguments of the feeds without a filter.
	projection *eval.Projection
	feeds      []*feed
	filters    []*filtered // by feed, nil where it has none
	keys       vector.Batch
	args       []*vector.Vector
}

func keyTypes(node *physical.Aggregate) []types.Type { return expr.Types(expr.Definitions(node.Keys)) }

func newFeeder(account *memory.Account, node *physical.Aggregate, feeds []*feed, to target) (_ *feeder, err error) {
	s := &feeder{account: account, target: to, feeds: feeds, filters: make([]*filtered, len(feeds))}
	exprs := expr.Definitions(node.Keys)
	s.keys.Columns = make([]*vector.Vector, len(exprs))
	for i, f := range feeds {
		if f.filter == nil {
			exprs = append(exprs, f.args...)
		} else if s.filters[i], err = newFiltered(account, node.Input.Output(), keyTypes(node), f); err != nil {
			return nil, err
		}
	}
	s.projection, err = eval.NewProjection(account, node.Input.Output(), exprs)
	return s, err
}

// compute sets the keys of a batch.
func (s *feeder) compute(in *vector.Batch) error {
	computed, err := s.projection.Eval(in)
	if err == nil {
		s.args, s.keys.Len = computed.Columns[copy(s.keys.Columns, computed.Columns):], in.Len
	}
	return err
}

// feed takes the batch that was last computed to its groups.
func (s *feeder) feed(in *vector.Batch, groups []memory.Address) (err error) {
	args := s.args
	for i, f := range s.feeds {
		if s.filters[i] != nil {
			err = s.filters[i].push(s, f, in, groups)
		} else {
			err = s.target.take(f, &s.keys, groups, args[:len(f.args)])
			args = args[len(f.args):]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package aggregate

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// filtered is one worker's state of a feed with a FILTER. The arguments are
// computed after it, since they may fail on the rows that it excludes.
type filtered struct {
	predicate *eval.Predicate
	passed    *pipeline.Picker
	args      *eval.Projection
	keys      *vector.Batch
	groups    []memory.Address
}

func newFiltered(account *memory.Account, input []*expr.Column, keyTypes []types.Type, f *feed) (*filtered, error) {
	predicate, err := eval.NewPredicate(account, input, expr.Conjuncts(f.filter))
	if err != nil {
		return nil, err
	}
	read := expr.Columns(f.args...)
	args, err := eval.NewProjection(account, read, f.args)
	return &filtered{
		predicate: predicate, passed: pipeline.NewPicker(account, input, read), args: args, keys: vector.NewBatch(account, keyTypes),
	}, err
}

func (f *filtered) push(s *feeder, to *feed, in *vector.Batch, groups []memory.Address) error {
	rows, err := f.predicate.Select(in)
	if err != nil || len(rows) == 0 {
		return err
	}
	args, err := f.args.Eval(f.passed.Rows(in, rows))
	if err != nil {
		return err
	}
	if f.keys.Len = len(rows); to.distinct != nil {
		f.keys.Gather(&s.keys, rows)
	} else if len(groups) > 1 {
		f.groups = s.account.Reuse(f.groups, len(rows))
		vector.Take(f.groups, groups, rows)
		groups = f.groups
	}
	return s.target.take(to, f.keys, groups, args.Columns)
}

package function

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func init() {
	Register(&Definition{
		Name: "count", Doc: "Returns the number of rows in which no argument is NULL.",
		Examples:      []Example{{"count(1)", "1"}, {"count(NULL)", "0"}},
		BindAggregate: bindCount,
	}, &Definition{
		Name: "count_if", Doc: "Returns the number of rows for which the condition is true.",
		Examples:      []Example{{"count_if(1 > 2)", "0"}},
		BindAggregate: bindCountIf,
	})
}

func bindCount(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, max(len(r.Args), 1)); err != nil {
		return nil, err
	}
	args := make([]types.Type, len(r.Args))
	for i, arg := range r.Args {
		args[i] = arg.Type
	}
	return &Aggregate{
		Bound: Bound{Name: "count", Args: args, Result: types.Long}, StateSize: 8, Saved: savedWords(8), Commutative: true,
		NewAccumulator: func(account *memory.Account) Accumulator { return &rowCounter{account: account} },
	}, nil
}

func bindCountIf(r *Request) (*Aggregate, error) {
	if err := r.wantCondition(); err != nil {
		return nil, err
	}
	return &Aggregate{
		Bound: Bound{Name: "count_if", Args: []types.Type{types.Boolean}, Result: types.Long}, StateSize: 8, Saved: savedWords(8), Commutative: true,
		NewAccumulator: func(account *memory.Account) Accumulator {
			return &rowCounter{account: account, condition: vector.New(account, types.Boolean)}
		},
	}, nil
}

func (r *Request) wantCondition() error {
	if err := r.CheckCount(1, 1); err != nil {
		return err
	}
	if kind := r.Args[0].Type.Kind; kind != types.BooleanKind && kind != types.NullKind && kind != types.StringKind {
		return r.WrongType(0, "a Boolean")
	}
	return nil
}

// rowCounter looks only at NULL flags, so that counting never flattens values.
type rowCounter struct {
	account   *memory.Account
	condition *vector.Vector // scratch for count_if
	skipped   []bool
}

// skip returns the rows that do not count, or nil if all do.
func (c *rowCounter) skip(count int, args []*vector.Vector) []bool {
	var skipped []bool
	for _, arg := range args {
		if !arg.MayHaveNulls() && c.condition == nil {
			continue
		}
		if arg.Form() == vector.Flat && len(args) == 1 && c.condition == nil {
			return arg.Nulls()
		}
		if skipped == nil {
			c.skipped = c.account.Reuse(c.skipped, count)
			skipped = c.skipped
			clear(skipped)
		}
		if arg.MayHaveNulls() {
			for i := range skipped {
				skipped[i] = skipped[i] || arg.IsNull(i)
			}
		}
	}
	if c.condition != nil {
		for i, holds := range args[0].Flatten(c.condition).Bytes() {
			skipped[i] = vector.Bit(skipped[i])|vector.Bit(holds == 0) != 0
		}
	}
	return skipped
}

func (c *rowCounter) Update(rows []memory.Address, offset int, args []*vector.Vector) error {
	skipped := c.skip(len(rows), args)
	if skipped == nil {
		for _, row := range rows {
			*(row + memory.Address(offset)).As[int64]()++
		}
		return nil
	}
	skipped = skipped[:len(rows)]
	for i, row := range rows {
		*(row + memory.Address(offset)).As[int64]() += int64(1 - vector.Bit(skipped[i]))
	}
	return nil
}

func (c *rowCounter) UpdateOne(state memory.Address, count int, args []*vector.Vector) error {
	for _, skipped := range c.skip(count, args) {
		count -= vector.Bit(skipped)
	}
	*state.As[int64]() += int64(count)
	return nil
}

func (c *rowCounter) Merge(rows, from []memory.Address, offset int) error {
	for i, row := range rows {
		*(row + memory.Address(offset)).As[int64]() += *(from[i] + memory.Address(offset)).As[int64]()
	}
	return nil
}

func (c *rowCounter) Finish(rows []memory.Address, offset int, out *vector.Vector) error {
	out.Reset(len(rows))
	counts := out.Values[int64]()
	for i, row := range rows {
		counts[i] = *(row + memory.Address(offset)).As[int64]()
	}
	return nil
}

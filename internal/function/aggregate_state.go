package function

import (
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// fold is an aggregate function in steps over a state S. The first two are
// whole-batch loops; the others run once per group.
type fold[S any] struct {
	// update takes flat arguments.
	update func(states states[S], args []*vector.Vector)
	// updateOne may be left out, at the cost of going through memory per row.
	updateOne func(state *S, args []*vector.Vector)
	merge     func(into, from *S)
	finish    func(states states[S], out *vector.Vector) error
	// save and load are needed only if the state refers to other memory.
	save func(states states[S], saved []*vector.Vector) error
	load func(states states[S], saved []*vector.Vector)
}

// states is the state of each row of a batch.
type states[S any] struct {
	rows   []memory.Address
	offset memory.Address
}

func (s states[S]) at(i int) *S { return (s.rows[i] + s.offset).As[S]() }

// newAggregate completes an aggregate from the fold that each worker makes.
func newAggregate[S any](aggregate Aggregate, newFold func(*memory.Account) fold[S]) *Aggregate {
	aggregate.StateSize = (int(unsafe.Sizeof(*new(S))) + 7) &^ 7
	if aggregate.Saved == nil {
		aggregate.Saved = savedWords(aggregate.StateSize)
	}
	aggregate.NewAccumulator = func(account *memory.Account) Accumulator {
		return &folder[S]{
			fold: newFold(account), account: account, skipsNulls: !aggregate.seesNulls,
			scratch: vector.NewBatch(account, aggregate.Args), present: vector.NewBatch(account, aggregate.Args),
			flat: make([]*vector.Vector, len(aggregate.Args)),
		}
	}
	return &aggregate
}

// stateless is for a fold that needs no memory of its own.
func stateless[S any](f fold[S]) func(*memory.Account) fold[S] {
	return func(*memory.Account) fold[S] { return f }
}

// folder is the Accumulator of a fold. It flattens the arguments and, for most
// functions, keeps rows with a NULL argument from it.
type folder[S any] struct {
	fold[S]
	account          *memory.Account
	skipsNulls       bool
	scratch, present *vector.Batch
	flat             []*vector.Vector
	rows             []memory.Address
	selected         []uint32
	discard          *S
}

func (f *folder[S]) flatten(args []*vector.Vector) (nulls bool) {
	for i, arg := range args {
		f.flat[i] = arg.Flatten(f.scratch.Columns[i])
		nulls = nulls || f.flat[i].Nulls() != nil
	}
	return nulls && f.skipsNulls
}

// dropNulls narrows the flat arguments to the rows without a NULL, and returns those.
func (f *folder[S]) dropNulls(count int) []uint32 {
	f.selected = f.account.Reuse(f.selected, count)
	selected := f.selected
	for i := range selected {
		selected[i] = uint32(i)
	}
	for _, arg := range f.flat {
		if nulls := arg.Nulls(); nulls != nil {
			kept := 0
			for _, row := range selected {
				selected[kept] = row
				kept += vector.Bit(!nulls[row])
			}
			selected = selected[:kept]
		}
	}
	for i, arg := range f.flat {
		f.flat[i] = f.present.Columns[i]
		f.flat[i].Refer(arg)
		f.flat[i].ShowNulls(nil)
		if len(selected) < count {
			without := *f.flat[i]
			f.flat[i].Gather(&without, selected)
		}
	}
	return selected
}

func (f *folder[S]) Update(rows []memory.Address, offset int, args []*vector.Vector) error {
	if f.flatten(args) {
		if f.plainNumber() {
			rows = f.divertNulls(rows, offset)
		} else {
			selected := f.dropNulls(len(rows))
			f.rows = f.account.Reuse(f.rows, len(selected))
			vector.Take(f.rows, rows, selected)
			rows = f.rows
		}
	}
	f.update(states[S]{rows, memory.Address(offset)}, f.flat)
	return nil
}

func (f *folder[S]) plainNumber() bool {
	return len(f.flat) == 1 && f.flat[0].Layout < types.ViewLayout && f.updateOne != nil
}

// divertNulls sends the rows with a NULL to a state that nobody reads, which
// is cheaper than compacting the values.
func (f *folder[S]) divertNulls(rows []memory.Address, offset int) []memory.Address {
	if f.discard == nil {
		f.discard = &f.account.Zeroed[S](1)[0]
	}
	discard := memory.AddressOf(f.discard) - memory.Address(offset)
	f.rows = f.account.Reuse(f.rows, len(rows))
	diverted, nulls := f.rows[:len(rows)], f.flat[0].Nulls()[:len(rows)]
	for i, row := range rows {
		diverted[i] = row ^ (row^discard)&-memory.Address(vector.Bit(nulls[i]))
	}
	return diverted
}

func (f *folder[S]) UpdateOne(state memory.Address, count int, args []*vector.Vector) error {
	if f.flatten(args) {
		count = len(f.dropNulls(count))
	}
	if count == 0 {
		return nil
	}
	if f.updateOne != nil {
		f.updateOne(state.As[S](), f.flat)
		return nil
	}
	f.rows = f.account.Reuse(f.rows, count)
	vector.Fill(f.rows, state)
	f.update(states[S]{f.rows, 0}, f.flat)
	return nil
}

func (f *folder[S]) Merge(rows, from []memory.Address, offset int) error {
	for i, row := range rows {
		f.merge((row + memory.Address(offset)).As[S](), (from[i] + memory.Address(offset)).As[S]())
	}
	return nil
}

func (f *folder[S]) Finish(rows []memory.Address, offset int, out *vector.Vector) error {
	out.Reset(len(rows))
	return f.finish(states[S]{rows, memory.Address(offset)}, out)
}

// finishEach makes a finish step from the result of one state, if it has one.
func finishEach[S, R any](result func(*S) (value R, present bool, err error)) func(states[S], *vector.Vector) error {
	return func(states states[S], out *vector.Vector) error {
		values := out.Values[R]()
		for i := range values {
			value, present, err := result(states.at(i))
			if err != nil {
				return err
			}
			if values[i] = value; !present {
				out.SetNull(i)
			}
		}
		return nil
	}
}

// wantDoubles checks that the first n arguments are numbers or may be read as numbers.
func (r *Request) wantDoubles(n int) ([]types.Type, error) {
	doubles := make([]types.Type, n)
	for i := range doubles {
		if t := r.Args[i].Type; !t.Numeric() && t.Kind != types.StringKind && t.Kind != types.NullKind {
			return nil, r.WrongType(i, "a number")
		}
		doubles[i] = types.Double
	}
	return doubles, nil
}

func (r *Request) wantOrderable(arg int) error {
	if t := r.Args[arg].Type; !t.Orderable() {
		return sqlerr.InvalidOrderingType.New("`%s` cannot order values of type %q.", r.Name, t.SQL())
	}
	return nil
}

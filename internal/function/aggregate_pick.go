package function

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	Register(&Definition{
		Name: "first", Aliases: []string{"first_value"},
		Doc:      "Returns the first value or, if the second argument is true, the first that is not NULL.",
		Examples: []Example{{"first(array(1, 2))", "[1, 2]"}}, BindAggregate: bindPick("first"),
	}, &Definition{
		Name: "last", Aliases: []string{"last_value"},
		Doc:      "Returns the last value or, if the second argument is true, the last that is not NULL.",
		Examples: []Example{{"last('a', true)", "a"}}, BindAggregate: bindPick("last"),
	}, &Definition{
		Name: "any_value", Doc: "Returns one of the values or, if the second argument is true, one that is not NULL.",
		Examples: []Example{{"any_value(4)", "4"}}, BindAggregate: bindPick("any_value"),
	}, &Definition{
		Name: "max_by", Doc: "Returns the first argument of the row in which the second is greatest.",
		Examples: []Example{{"max_by('a', 2)", "a"}}, BindAggregate: bindPickBy(greatestWins),
	}, &Definition{
		Name: "min_by", Doc: "Returns the first argument of the row in which the second is least.",
		Examples: []Example{{"min_by('a', 2)", "a"}}, BindAggregate: bindPickBy(leastWins),
	})
}

func bindPick(name string) func(*Request) (*Aggregate, error) {
	return func(r *Request) (*Aggregate, error) {
		if err := r.CheckCount(1, 2); err != nil {
			return nil, err
		}
		t := r.Args[0].Type
		bound := Aggregate{Bound: Bound{Name: name, Args: []types.Type{t}, Result: t, Nullable: true}, Saved: savedSlots(t), seesNulls: true}
		if len(r.Args) == 2 {
			if r.Args[1].Type.Kind != types.BooleanKind {
				return nil, r.WrongType(1, "a Boolean")
			}
			if !r.Args[1].Constant {
				return nil, sqlerr.NonFoldableInput.New("The second argument of `%s` must be a constant.", r.Name)
			}
			bound.Args, bound.seesNulls = append(bound.Args, types.Boolean), r.Args[1].Value != true
		}
		return newAggregate(bound, func(account *memory.Account) fold[slot] { return pick(newHolder(account, t), name == "last") }), nil
	}
}

func pick(h *holder, last bool) fold[slot] {
	return fold[slot]{
		update: func(states states[slot], args []*vector.Vector) {
			wanted := last
			for i := 0; !wanted && i < len(states.rows); i++ {
				wanted = states.at(i).status == unset
			}
			if !wanted {
				return
			}
			cells, nulls := h.cells(args[0])
			for i := range cells {
				if state := states.at(i); last || state.status == unset {
					h.put(state, cells, nulls, i)
				}
			}
		},
		merge: func(into, from *slot) {
			if from.status != unset && (last || into.status == unset) {
				h.assign(into, from)
			}
		},
	}.withSlots(wholeSlot(h))
}

type rankedSlot struct{ value, rank slot }

func bindPickBy(wins direction) func(*Request) (*Aggregate, error) {
	return func(r *Request) (*Aggregate, error) {
		if err := r.CheckCount(2, 2); err != nil {
			return nil, err
		}
		value, rank := r.Args[0].Type, r.Args[1].Type
		bound := Aggregate{Bound: Bound{Name: r.Name, Args: []types.Type{value, rank}, Result: value, Nullable: true}, seesNulls: true}
		bound.Saved = savedSlots(value, rank)
		return newAggregate(bound, func(account *memory.Account) fold[rankedSlot] {
			return pickBy(newHolder(account, value), newHolder(account, rank).ordering(), wins)
		}), r.wantOrderable(1)
	}
}

// pickBy lets the later row win a tie, as Spark does.
func pickBy(values, ranks *holder, wins direction) fold[rankedSlot] {
	beats := func(rank cell, state *rankedSlot) bool {
		return state.rank.status == unset || direction(ranks.compare(rank, state.rank.value)) != -wins
	}
	return fold[rankedSlot]{
		update: func(states states[rankedSlot], args []*vector.Vector) {
			valueCells, valueNulls := values.cells(args[0])
			rankCells, rankNulls := ranks.cells(args[1])
			for i, rank := range rankCells {
				if state := states.at(i); (rankNulls == nil || !rankNulls[i]) && beats(rank, state) {
					ranks.store(&state.rank, rank)
					values.put(&state.value, valueCells, valueNulls, i)
				}
			}
		},
		merge: func(into, from *rankedSlot) {
			if from.rank.status != unset && beats(from.rank.value, into) {
				ranks.assign(&into.rank, &from.rank)
				values.assign(&into.value, &from.value)
			}
		},
	}.withSlots(
		slotIn[rankedSlot]{values, func(state *rankedSlot) *slot { return &state.value }},
		slotIn[rankedSlot]{ranks, func(state *rankedSlot) *slot { return &state.rank }},
	)
}

package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func init() {
	Register(&Definition{
		Name: "max", Doc: "Returns the greatest value that is not NULL.",
		Examples: []Example{{"max('b')", "b"}}, BindAggregate: bindExtreme("max", greatestWins),
	}, &Definition{
		Name: "min", Doc: "Returns the least value that is not NULL.",
		Examples: []Example{{"min(-3)", "-3"}}, BindAggregate: bindExtreme("min", leastWins),
	}, &Definition{
		Name: "bool_or", Aliases: []string{"any", "some"}, Doc: "Returns whether any value is true.",
		Examples: []Example{{"bool_or(1 < 2)", "true"}}, BindAggregate: bindBooleanExtreme("bool_or", greatestWins),
	}, &Definition{
		Name: "bool_and", Aliases: []string{"every"}, Doc: "Returns whether all values that are not NULL are true.",
		Examples: []Example{{"bool_and(1 > 2)", "false"}}, BindAggregate: bindBooleanExtreme("bool_and", leastWins),
	})
}

// direction is the sign that comparing a better value with a worse one has.
type direction int

const (
	leastWins    direction = -1
	greatestWins direction = 1
)

func bindExtreme(name string, wins direction) func(*Request) (*Aggregate, error) {
	return func(r *Request) (*Aggregate, error) {
		if err := r.CheckCount(1, 1); err != nil {
			return nil, err
		}
		return newExtreme(name, r.Args[0].Type, wins), r.wantOrderable(0)
	}
}

func bindBooleanExtreme(name string, wins direction) func(*Request) (*Aggregate, error) {
	return func(r *Request) (*Aggregate, error) { return newExtreme(name, types.Boolean, wins), r.wantCondition() }
}

func newExtreme(name string, t types.Type, wins direction) *Aggregate {
	bound := Aggregate{
		Bound:       Bound{Name: name, Args: []types.Type{t}, Result: t, Nullable: true},
		Commutative: true, IgnoresDuplicates: true,
	}
	// Flipping the sign bit orders integers as unsigned; flipping the others reverses that.
	flip := uint64(1 << 63)
	if wins == leastWins {
		flip = ^flip
	}
	switch layout := t.Layout(); {
	case layout == types.BoolLayout || layout == types.Int8Layout:
		return newAggregate(bound, stateless(narrowExtreme[int8](flip)))
	case layout == types.Int16Layout:
		return newAggregate(bound, stateless(narrowExtreme[int16](flip)))
	case layout == types.Int32Layout:
		return newAggregate(bound, stateless(narrowExtreme[int32](flip)))
	case layout == types.Int64Layout && t.Kind == types.DecimalKind:
		return newAggregate(bound, stateless(narrowExtreme[int64](flip)))
	case layout == types.Int64Layout:
		return newAggregate(bound, stateless(longExtreme(flip)))
	case layout == types.Float32Layout:
		return newAggregate(bound, stateless(floatExtreme[float32](flip)))
	case layout == types.Float64Layout:
		return newAggregate(bound, stateless(floatExtreme[float64](flip)))
	default:
		bound.Saved = savedSlots(t)
		return newAggregate(bound, func(account *memory.Account) fold[slot] { return heldExtreme(newHolder(account, t).ordering(), wins) })
	}
}

func keepGreater(into, from *uint64) { *into = max(*into, *from) }

// narrowExtreme is for types that do not fill 64 bits, so no value ranks zero,
// which is left to mean that there was none.
func narrowExtreme[T int8 | int16 | int32 | int64](flip uint64) fold[uint64] {
	return fold[uint64]{
		update: func(states states[uint64], args []*vector.Vector) {
			for i, x := range args[0].Values[T]()[:len(states.rows)] {
				state := states.at(i)
				*state = max(*state, uint64(x)^flip)
			}
		},
		updateOne: func(state *uint64, args []*vector.Vector) { *state = max(*state, bestRank(args[0].Values[T](), flip)) },
		merge:     keepGreater,
		finish:    finishEach(func(state *uint64) (T, bool, error) { return T(*state ^ flip), *state != 0, nil }),
	}
}

func bestRank[T int8 | int16 | int32 | int64](values []T, flip uint64) (best uint64) {
	for _, x := range values {
		best = max(best, uint64(x)^flip)
	}
	return best
}

type longRank struct {
	rank uint64
	seen bool
}

func longExtreme(flip uint64) fold[longRank] {
	return fold[longRank]{
		update: func(states states[longRank], args []*vector.Vector) {
			for i, x := range args[0].Values[uint64]()[:len(states.rows)] {
				state := states.at(i)
				state.rank, state.seen = max(state.rank, x^flip), true
			}
		},
		updateOne: func(state *longRank, args []*vector.Vector) {
			*state = longRank{max(state.rank, bestRank(args[0].Values[int64](), flip)), true}
		},
		merge:  func(into, from *longRank) { *into = longRank{max(into.rank, from.rank), into.seen || from.seen} },
		finish: finishEach(func(state *longRank) (uint64, bool, error) { return state.rank ^ flip, state.seen, nil }),
	}
}

// signedRank maps floats to integers in Spark's order. It is its own inverse on their bits.
func signedRank(bits uint64) uint64 { return bits ^ uint64(int64(bits)>>63)>>1 }

func floatExtreme[T float32 | float64](flip uint64) fold[uint64] {
	rank := func(x T) uint64 {
		bits := math.Float64bits(float64(x))
		if math.IsNaN(float64(x)) {
			bits = 0x7FF8 << 48
		}
		return signedRank(bits) ^ flip
	}
	return fold[uint64]{
		update: func(states states[uint64], args []*vector.Vector) {
			for i, x := range args[0].Values[T]()[:len(states.rows)] {
				state := states.at(i)
				*state = max(*state, rank(x))
			}
		},
		updateOne: func(state *uint64, args []*vector.Vector) {
			best := *state
			for _, x := range args[0].Values[T]() {
				best = max(best, rank(x))
			}
			*state = best
		},
		merge: keepGreater,
		finish: finishEach(func(state *uint64) (T, bool, error) {
			return T(math.Float64frombits(signedRank(*state ^ flip))), *state != 0, nil
		}),
	}
}

func heldExtreme(h *holder, wins direction) fold[slot] {
	offer := func(state *slot, value cell) {
		if state.status == unset || direction(h.compare(value, state.value)) == wins {
			h.store(state, value)
		}
	}
	return fold[slot]{
		update: func(states states[slot], args []*vector.Vector) {
			cells, _ := h.cells(args[0])
			for i, value := range cells {
				offer(states.at(i), value)
			}
		},
		merge: func(into, from *slot) {
			if from.status != unset {
				offer(into, from.value)
			}
		},
	}.withSlots(wholeSlot(h))
}

package function

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	const values = " FROM VALUES ('b'), ('a'), ('b'), ('a'), ('c') AS t(x)"
	defineAggregate("mode", "Returns the most frequent value. Of several, it returns the least if the second argument is true, "+
		"and the first in order as mode() WITHIN GROUP (ORDER BY x).", bindMode,
		Example{"mode(x, true)" + values, "a"}, Example{"mode() WITHIN GROUP (ORDER BY x DESC)" + values, "b"})
	Lookup("mode").TakesOrder = true
	defineAggregate("approx_top_k", "Returns the k most frequent values, by default 5, each with its count. The counts are exact.", bindTopK,
		Example{"approx_top_k(x, 2)" + values, "[{a, 2}, {b, 2}]"})
}

// tally is a state that counts distinct values, in a hash table of counted.
type tally struct {
	table           blob
	distinct, nulls int64
}

// counted is an entry of a tally. One whose count is zero is free.
type counted struct {
	value cell
	count int64
}

// tallier works on tallies of one type.
type tallier struct {
	*holder
	listed []counted
}

func (t *tallier) find(table []counted, value *cell) *counted {
	long := t.holdsViews() && !value.Inline()
	hash := value.Head ^ bits.RotateLeft64(value.Tail*0x9e3779b97f4a7c15, 32)
	if long {
		hash = xxh3.Hash(value.Bytes())
	}
	for at := mix(hash) >> 32; ; at++ {
		if entry := &table[at&uint64(len(table)-1)]; entry.count == 0 || entry.value == *value || long && entry.value.Equal(*value) {
			return entry
		}
	}
}

func (t *tallier) add(state *tally, value *cell, count int64) {
	table := state.table.items[counted]()
	if int(state.distinct) >= len(table)*3/4 {
		state.table = blob{}
		larger := state.table.zeroed[counted](&t.arena, max(2*len(table), 4))
		for i := range table {
			if table[i].count > 0 {
				*t.find(larger, &table[i].value) = table[i]
			}
		}
		table = larger
	}
	entry := t.find(table, value)
	if entry.count == 0 {
		if entry.value, state.distinct = *value, state.distinct+1; t.holdsViews() {
			entry.value = value.Keep(&t.arena)
		}
	}
	entry.count += count
}

// list returns the entries of a tally, in no order. They last until the next call.
func (t *tallier) list(state *tally) []counted {
	t.listed = t.account.Reuse(t.listed, int(state.distinct))[:0]
	for _, entry := range state.table.items[counted]() {
		if entry.count > 0 {
			t.listed = append(t.listed, entry)
		}
	}
	return t.listed
}

// newTallyAggregate completes an aggregate that counts its first argument. The
// fold that newFold returns needs only a finish step, and may replace the update.
func newTallyAggregate(aggregate Aggregate, of types.Type, newFold func(*tallier) fold[tally]) *Aggregate {
	aggregate.Growing, aggregate.Commutative = true, true
	aggregate.Saved = []types.Type{types.Array(countedType(of), false), types.Long}
	return newAggregate(aggregate, func(account *memory.Account) fold[tally] {
		t := &tallier{holder: newHolder(account, of).ordering()}
		f := newFold(t)
		if f.update == nil {
			f.update = t.update
		}
		f.merge, f.save, f.load = t.merge, t.save, t.load
		return f
	})
}

func countedType(of types.Type) types.Type {
	return types.Struct(types.Field{Name: "item", Type: of, Nullable: true}, types.Field{Name: "count", Type: types.Long})
}

func (t *tallier) update(states states[tally], args []*vector.Vector) {
	cells, nulls := t.cells(args[0])
	negativeZero, floating := cell{Head: 1<<63 - 1}, args[0].Type.Floating()
	for i := range cells {
		switch {
		case nulls != nil && nulls[i]:
			states.at(i).nulls++
		case floating && cells[i] == negativeZero:
			t.add(states.at(i), &cell{Head: 1 << 63}, 1)
		default:
			t.add(states.at(i), &cells[i], 1)
		}
	}
}

func (t *tallier) merge(into, from *tally) {
	if into.distinct < from.distinct {
		*into, *from = *from, *into
	}
	into.nulls += from.nulls
	for i, entries := 0, t.list(from); i < len(entries); i++ {
		t.add(into, &entries[i].value, entries[i].count)
	}
}

func (t *tallier) save(states states[tally], saved []*vector.Vector) error {
	for i := range states.rows {
		saved[1].Values[int64]()[i] = states.at(i).nulls
	}
	t.writeLists(states, saved[0], t.list)
	return nil
}

// nullItem stands for NULL in the lists of writeLists, by a count that is negative.
func nullItem(count int64) counted { return counted{count: -count} }

// writeLists fills an array of countedType with the entries that choose returns for each state.
func (t *tallier) writeLists(states states[tally], out *vector.Vector, choose func(*tally) []counted) {
	var all []counted
	defer func() { t.account.Free(all) }()
	for i := range states.rows {
		start, chosen := len(all), choose(states.at(i))
		all = t.account.Resize(all, start+len(chosen))
		out.Values[vector.Span]()[i] = vector.Span{Offset: uint32(start), Len: uint32(copy(all[start:], chosen))}
	}
	out.Children()[0].Reset(len(all))
	parts := out.Children()[0].Children()
	t.fillCells(parts[0], len(all), func(i int) (cell, bool) { return all[i].value, all[i].count > 0 })
	for i, entry := range all {
		parts[1].Values[int64]()[i] = max(entry.count, -entry.count)
	}
}

func (t *tallier) load(states states[tally], saved []*vector.Vector) {
	parts := saved[0].Children()[0].Children()
	cells, _ := t.cells(parts[0])
	for i, span := range saved[0].Values[vector.Span]() {
		states.at(i).nulls = saved[1].Values[int64]()[i]
		for e := span.Offset; e < span.Offset+span.Len; e++ {
			t.add(states.at(i), &cells[e], parts[1].Values[int64]()[e])
		}
	}
}

// modeOrder returns which of several most frequent values wins, or 0 for any.
func (r *Request) modeOrder() (direction, error) {
	given := len(r.Args) - len(r.Order)
	switch {
	case r.Distinct:
		return 0, r.withoutDistinct()
	case given > 2:
		return 0, r.CheckCount(0, 2)
	case given == 0:
		if err := r.oneSortKey(); err != nil || !r.Order[0].Descending {
			return leastWins, err
		}
		return greatestWins, nil
	case len(r.Order) > 0:
		return 0, sqlerr.WithinGroupKeyCount.New("`mode` takes either an argument or WITHIN GROUP.")
	case given == 1:
		return 0, nil
	case !r.Args[1].Constant:
		return 0, sqlerr.ArgumentNotConstant.New("The second argument of `mode` must be a constant.")
	}
	deterministic, err := r.constant(1)
	if err == nil && r.kindOf(1) != types.BooleanKind {
		err = sqlerr.TableFunctionInputType.New("The second argument of `mode` must be a BOOLEAN, not %s.", r.Args[1].Type.SQL())
	}
	return leastWins * direction(vector.Bit(deterministic == true)), err
}

func bindMode(r *Request) (*Aggregate, error) {
	wins, err := r.modeOrder()
	if err == nil && wins != 0 {
		err = r.wantOrderable(0)
	}
	if err != nil {
		return nil, err
	}
	of := r.Args[0].Type
	bound := Bound{Name: r.orderedName(), Args: r.givenTypes(of), Result: of, Nullable: true}
	return newTallyAggregate(Aggregate{Bound: bound}, of, func(t *tallier) fold[tally] {
		return fold[tally]{finish: func(states states[tally], out *vector.Vector) error {
			t.fillCells(out, len(states.rows), func(i int) (cell, bool) {
				entries := t.list(states.at(i))
				if len(entries) == 0 {
					return cell{}, false
				}
				return slices.MaxFunc(entries, func(a, b counted) int {
					switch {
					case a.count != b.count:
						return cmp.Compare(a.count, b.count)
					case wins != 0:
						return int(wins) * t.compare(a.value, b.value)
					}
					return cmp.Or(cmp.Compare(mapPlace(b.value, of, len(entries)), mapPlace(a.value, of, len(entries))), t.compare(b.value, a.value))
				}).value, true
			})
			return nil
		}}
	}), nil
}

func bindTopK(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 3); err != nil {
		return nil, err
	}
	of := r.Args[0].Type
	if of.Kind < types.BooleanKind || of.Kind > types.TimestampNTZKind || of.Kind == types.BinaryKind {
		return nil, sqlerr.TypeCheckFailed.New("`approx_top_k` cannot count values of type %s.", of.SQL())
	}
	k, err := r.constantCount(1, math.MinInt32, 5)
	tracked, trackedErr := r.constantCount(2, math.MinInt32, 10000)
	switch err = cmp.Or(err, trackedErr); {
	case err != nil:
		return nil, err
	case k < 1 || tracked < 1:
		return nil, sqlerr.TopKNotPositive.New("The numbers that `approx_top_k` takes must be positive.")
	case tracked < k:
		return nil, sqlerr.TopKTracksTooFew.New("`approx_top_k` must track at least the %d values that it returns, not %d.", k, tracked)
	}
	bound := Bound{Name: r.Name, Args: r.givenTypes(of), Result: types.Array(countedType(of), false)}
	return newTallyAggregate(Aggregate{Bound: bound, seesNulls: true}, of, func(t *tallier) fold[tally] {
		return fold[tally]{finish: func(states states[tally], out *vector.Vector) error {
			t.writeLists(states, out, func(state *tally) []counted {
				slices.SortFunc(t.list(state), func(a, b counted) int { return cmp.Or(cmp.Compare(b.count, a.count), t.compare(a.value, b.value)) })
				if state.nulls > 0 {
					at := sort.Search(len(t.listed), func(i int) bool { return t.listed[i].count < state.nulls })
					t.listed = slices.Insert(push(t.account, t.listed, counted{})[:len(t.listed)], at, nullItem(state.nulls))
				}
				return t.listed[:min(k, len(t.listed))]
			})
			return nil
		}}
	}), nil
}

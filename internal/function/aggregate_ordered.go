package function

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/packed"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Ordering is the direction of one key of WITHIN GROUP.
type Ordering struct{ Descending, NullsFirst bool }

// orderedName tells calls apart that differ only in their orderings.
func (r *Request) orderedName() string {
	name := Lookup(r.Name).Name
	for _, order := range r.Order {
		name += [...]string{"_asc", "_desc"}[vector.Bit(order.Descending)]
		if order.NullsFirst == order.Descending {
			name += [...]string{"_nulls_last", "_nulls_first"}[vector.Bit(order.NullsFirst)]
		}
	}
	return name
}

func (r *Request) withoutDistinct() error {
	if r.Distinct {
		return sqlerr.WithinGroupDistinct.New("`%s` does not take DISTINCT.", r.Name)
	}
	return nil
}

func (r *Request) oneSortKey() error {
	switch {
	case len(r.Order) == 0:
		return sqlerr.MissingWithinGroup.New("`%s` needs WITHIN GROUP (ORDER BY ...).", r.Name)
	case len(r.Order) > 1:
		return sqlerr.WithinGroupKeyCount.New("`%s` takes one key in WITHIN GROUP, not %d.", r.Name, len(r.Order))
	}
	return nil
}

func init() {
	const values = " FROM VALUES ('b'), (NULL), ('a'), ('b') AS t(x)"
	defineAggregate("listagg string_agg", "Joins the strings or binaries that are not NULL, with a constant delimiter if one is given, in the order of any WITHIN GROUP.",
		bindListAggregate, Example{"listagg(x)" + values, "bab"}, Example{"listagg(DISTINCT x, ', ') WITHIN GROUP (ORDER BY x)" + values, "a, b"})
	Lookup("listagg").TakesOrder = true
}

func bindListAggregate(r *Request) (*Aggregate, error) {
	given := *r
	if given.Args = r.Args[:len(r.Args)-len(r.Order)]; len(given.Args) < 1 || len(given.Args) > 2 {
		return nil, given.CheckCount(1, 2)
	}
	t, err := r.Coerce(0, BytesParam)
	if err != nil {
		return nil, err
	}
	bound := Aggregate{Bound: Bound{Name: r.orderedName(), Args: r.givenTypes(t), Result: t, Nullable: true}, Growing: true, seesNulls: true}
	bound.Saved = []types.Type{types.Array(types.Binary, false)}
	var delimiter string
	if len(given.Args) == 2 {
		if err := r.CheckConstant(1); err != nil {
			return nil, err
		}
		if kind := r.kindOf(1); kind != types.NullKind && kind != t.Kind {
			if r.Args[1].Type.Layout() != types.ViewLayout {
				return nil, r.WrongType(1, "a string or a binary")
			}
			return nil, sqlerr.ArgumentTypesDiffer.New("`%s` cannot join values of type %s with one of type %s.", r.Name, t.SQL(), r.Args[1].Type.SQL())
		}
		delimiter, _ = r.Args[1].Value.(string)
	}
	for key := len(given.Args); key < len(r.Args); key++ {
		if err := r.wantOrderable(key); err != nil {
			return nil, err
		}
	}
	return newAggregate(bound, func(account *memory.Account) fold[chain] {
		j := &joiner{holder: newHolder(account, types.Binary), order: r.Order, delimiter: delimiter, entries: vector.New(account, types.Binary)}
		for range r.Order {
			j.keys = append(j.keys, vector.New(account, types.Binary))
		}
		f := collectList(j.holder)
		f.update, f.finish = j.update, j.finish
		return f
	}), nil
}

// joiner collects strings. Where they are to be sorted, an entry is bytes that
// sort as the keys do, the string, and the length of those keys.
type joiner struct {
	*holder
	order     []Ordering
	delimiter string
	keys      []*vector.Vector
	entries   *vector.Vector
	rows      []memory.Address
	views     []vector.View
	entry     []byte
}

func (j *joiner) update(all states[chain], args []*vector.Vector) {
	encoder := packed.Encoder{OneZero: true}
	for i, key := range j.keys {
		encoder.Encode(key, args[len(args)-len(j.keys)+i])
	}
	j.entries.Reset(len(all.rows))
	j.rows = j.account.Reuse(j.rows, len(all.rows))[:0]
	values, entries, nulls := args[0].Values[vector.View](), j.entries.Values[vector.View](), args[0].Nulls()
	for row, address := range all.rows {
		if nulls != nil && nulls[row] {
			continue
		}
		if entries[len(j.rows)] = values[row]; j.keys != nil {
			j.entries.SetBytes(len(j.rows), j.sortable(row, values[row].Bytes()))
		}
		j.rows = append(j.rows, address)
	}
	j.entries.Resize(len(j.rows))
	j.extend(states[chain]{j.rows, all.offset}, j.entries)
}

func (j *joiner) sortable(row int, value []byte) []byte {
	entry := j.entry[:0]
	for i, key := range j.keys {
		if key.IsNull(row) {
			entry = append(entry, 0xff*byte(vector.Bit(!j.order[i].NullsFirst)))
			continue
		}
		flip := -byte(vector.Bit(j.order[i].Descending))
		for _, b := range key.Values[vector.View]()[row].Bytes() {
			entry = append(entry, b^flip)
		}
	}
	j.entry = binary.LittleEndian.AppendUint32(append(entry, value...), uint32(len(entry)))
	return j.entry
}

func (j *joiner) split(entry *vector.View) (key, value []byte) {
	b := entry.Bytes()
	if j.keys == nil {
		return nil, b
	}
	keyLength := binary.LittleEndian.Uint32(b[len(b)-4:])
	return b[:keyLength], b[keyLength : len(b)-4]
}

func (j *joiner) finish(states states[chain], out *vector.Vector) error {
	var order []uint32
	defer func() { j.account.Free(order) }()
	for i := range states.rows {
		if j.views = j.account.Reuse(j.views, states.at(i).len()); len(j.views) == 0 {
			out.SetNull(i)
			continue
		}
		states.at(i).copyTo(asBytes(j.views), types.ViewLayout.Width())
		order = appendSpan(j.account, order[:0], vector.Span{Len: uint32(len(j.views))})
		if j.keys != nil {
			slices.SortFunc(order, func(a, b uint32) int {
				x, _ := j.split(&j.views[a])
				y, _ := j.split(&j.views[b])
				return cmp.Or(bytes.Compare(x, y), int(a)-int(b))
			})
		}
		size := len(j.delimiter) * (len(order) - 1)
		for e := range j.views {
			_, value := j.split(&j.views[e])
			size += len(value)
		}
		if size > maxElements {
			return sqlerr.CollectionTooLarge.New("`listagg` would make %d bytes, but the limit is %d.", size, maxElements)
		}
		joined, delimiter := out.Arena().Bytes(size)[:0], ""
		for _, e := range order {
			_, value := j.split(&j.views[e])
			joined, delimiter = append(append(joined, delimiter...), value...), j.delimiter
		}
		out.Values[vector.View]()[i] = vector.ViewOf(joined)
	}
	return nil
}

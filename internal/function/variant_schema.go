package function

import (
	"bytes"
	"encoding/gob"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text/record"
)

func init() {
	define("schema_of_variant", "Returns the type of a variant's contents.", ofVariant(types.String).batch(func(r *runner) {
		r.produce(func(row int) string { return record.Spell(typeOfVariant(variant.At(r.Args[0], row)), "OBJECT") })
	}), Example{`schema_of_variant(parse_json('{"a": [1, 2.5]}'))`, "OBJECT<a: ARRAY<DECIMAL(21,1)>>"})
	Register(&Definition{
		Name: "schema_of_variant_agg", Doc: "Returns the type that holds the contents of all the variants.",
		Examples: []Example{{`schema_of_variant_agg(v) FROM VALUES (parse_json('{"a": 1}')), (parse_json('{"b": "x"}')) AS t(v)`, "OBJECT<a: BIGINT, b: STRING>"}},
		BindAggregate: func(r *Request) (*Aggregate, error) {
			if err := r.CheckCount(1, 1); err != nil {
				return nil, err
			}
			bound := Bound{Name: r.Name, Args: []types.Type{types.Variant}, Result: types.String}
			return newAggregate(Aggregate{Bound: bound, Saved: savedSlots(types.Binary), IgnoresDuplicates: true}, mergeSchemas), takesVariant(r, nil)
		},
	})
}

// typeOfVariant gives an object the type of a struct whose fields are in order of name.
func typeOfVariant(v variant.Value) types.Type {
	switch kind := v.Kind(); kind {
	case types.DecimalKind:
		unscaled, scale := v.Decimal()
		precision := max(scale, 1)
		for !unscaled.Fits(precision) {
			precision++
		}
		return types.Decimal(precision, scale)
	case types.ArrayKind:
		members, element := v.Members(), types.Null
		for i := range members.Len {
			element = mergeVariantTypes(element, typeOfVariant(members.Value(i)))
		}
		return types.Array(element, true)
	case types.StructKind:
		members := v.Members()
		fields := make([]types.Field, members.Len)
		for i := range fields {
			fields[i] = types.Field{Name: string(members.Key(i)), Type: typeOfVariant(members.Value(i))}
		}
		slices.SortFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
		return types.Struct(fields...)
	default:
		return types.Type{Kind: kind}
	}
}

func mergeVariantTypes(a, b types.Type) types.Type {
	switch {
	case a.Kind == types.ArrayKind && b.Kind == a.Kind:
		return types.Array(mergeVariantTypes(a.Element(), b.Element()), true)
	case a.Kind != types.StructKind || b.Kind != a.Kind:
		return record.Widen(a, b, types.Variant)
	}
	x, y, merged := a.Fields, b.Fields, make([]types.Field, 0, len(a.Fields))
	for len(x) > 0 && len(y) > 0 {
		switch strings.Compare(x[0].Name, y[0].Name) {
		case -1:
			merged, x = append(merged, x[0]), x[1:]
		case 1:
			merged, y = append(merged, y[0]), y[1:]
		default:
			merged, x, y = append(merged, types.Field{Name: x[0].Name, Type: mergeVariantTypes(x[0].Type, y[0].Type)}), x[1:], y[1:]
		}
	}
	return types.Struct(append(append(merged, x...), y...)...)
}

// mergeSchemas keeps each group's type encoded, and decodes it once for a batch.
func mergeSchemas(account *memory.Account) fold[slot] {
	h, encoded := newHolder(account, types.Binary), vector.New(account, types.Binary)
	load := func(s *slot) (t types.Type) {
		if s.status == holdsValue {
			_ = gob.NewDecoder(bytes.NewReader(s.value.Bytes())).Decode(&t) // store wrote it
		}
		return t
	}
	store := func(s *slot, t types.Type) {
		var buffer bytes.Buffer
		_ = gob.NewEncoder(&buffer).Encode(t) // plain data, to memory
		encoded.Reset(1)
		encoded.SetBytes(0, buffer.Bytes())
		h.store(s, encoded.Values[cell]()[0])
	}
	f := fold[slot]{
		update: func(states states[slot], args []*vector.Vector) {
			seen := map[*slot]types.Type{}
			for row := range states.rows {
				seen[states.at(row)] = mergeVariantTypes(seen[states.at(row)], typeOfVariant(variant.At(args[0], row)))
			}
			for s, t := range seen {
				store(s, mergeVariantTypes(load(s), t))
			}
		},
		merge: func(into, from *slot) { store(into, mergeVariantTypes(load(into), load(from))) },
	}.withSlots(wholeSlot(h))
	f.finish = func(states states[slot], out *vector.Vector) error {
		for row := range states.rows {
			out.SetBytes(row, bytesOf(record.Spell(load(states.at(row)), "OBJECT")))
		}
		return nil
	}
	return f
}

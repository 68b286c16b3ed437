package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("map", "Makes a map of alternating keys and values.",
		checkedMap(signature{params: []Parameter{AnyParam}}.variadic().onNulls().resolving(resolveMap).batch(func(r *runner) {
			r.interleave(r.Out.Children()[0], 0, 2)
			r.interleave(r.Out.Children()[1], 1, 2)
		})), Example{"map(1.0, '2', 3, '4')", "{1.0 -> 2, 3.0 -> 4}"})
	define("map_keys", "Returns the keys of a map.", mapPart(0), Example{"map_keys(map(1, 'a', 2, 'b'))", "[1, 2]"})
	define("map_values", "Returns the values of a map.", mapPart(1), Example{"map_values(map(1, 'a', 2, 'b'))", "[a, b]"})
	define("map_entries", "Returns the entries of a map as structs of key and value.",
		returnsOf(func(args []types.Type) types.Type { return types.Array(types.Struct(args[0].Fields...), false) }, MapParam).batch(mapEntries),
		Example{"map_entries(map(1, 'a', 2, 'b'))", "[{1, a}, {2, b}]"})
	define("map_contains_key", "Returns whether a map has a key.",
		returns(types.Boolean, MapParam, AnyParam).resolving(typedArguments).resolving(sameAsElements(1)).batch(func(r *runner) {
			results := r.Out.Values[bool]()
			r.searchEach(func(row int, entry uint32) { results[row] = entry != absent })
		}), Example{"map_contains_key(map(1, 'a'), 1)", "true"})
	define("map_from_arrays", "Makes a map of an array of keys and one of values.",
		checkedMap(returnsOf(func(args []types.Type) types.Type {
			return types.Map(args[0].Element(), args[1].Element(), args[1].Fields[0].Nullable)
		}, ArrayParam, ArrayParam).appending(mapFromArrays)), Example{"map_from_arrays(array(1, 3), array('2', '4'))", "{1 -> 2, 3 -> 4}"})
	define("map_from_entries", "Makes a map of an array of structs of key and value.",
		checkedMap(signature{params: []Parameter{ArrayParam}}.orNull().resolving(resolveEntries).appending(mapFromEntries)),
		Example{"map_from_entries(array(struct(1, 'a'), struct(2, 'b')))", "{1 -> a, 2 -> b}"})
	define("map_concat", "Returns the entries of all the maps.",
		checkedMap(returns(types.Map(types.String, types.String, false), AnyParam).variadic().resolving(allMaps).resolving(resolveConcatenation).appending(concatenateElements)),
		Example{"map_concat(map(1, 'a'), map(2, 'b'))", "{1 -> a, 2 -> b}"})
}

func allMaps(r *Request, _ *Scalar) error {
	for i, arg := range r.Args {
		if arg.Type.Kind != types.MapKind {
			return sqlerr.ConcatenatedMapsTypes.New("Argument %d of `map_concat` must be a map, but it is %s.", i+1, arg.Type.SQL())
		}
	}
	return nil
}

func resolveMap(r *Request, bound *Scalar) error {
	if len(r.Args)%2 != 0 {
		return sqlerr.WrongNumberOfArguments.New("`map` takes keys and values in pairs, but was given %d arguments.", len(r.Args))
	}
	key, err := r.unify(bound, 0, 2, sqlerr.MapKeysDiffer)
	if err != nil {
		return err
	}
	value, err := r.unify(bound, 1, 2, sqlerr.MapValuesDiffer)
	bound.Result = types.Map(key.Type, value.Type, value.Nullable)
	return err
}

func mapPart(part int) binder {
	return returnsOf(func(args []types.Type) types.Type { return types.Array(args[0].Fields[part].Type, true) }, MapParam).
		batch(func(r *runner) {
			copy(r.Out.Bytes(), r.Args[0].Bytes())
			r.Out.Children()[0].Refer(r.Args[0].Children()[part])
		})
}

func mapEntries(r *runner) {
	r.listRows(func(row int) { r.takeSpan(r.span(0, row)) })
	entries := r.Out.Children()[0]
	entries.Reset(len(r.rowList))
	for i, part := range entries.Children() {
		part.Gather(r.Args[0].Children()[i], r.rowList)
	}
}

func mapFromArrays(r *runner, row int, _ *vector.Vector) {
	if keys, values := r.span(0, row).Len, r.span(1, row).Len; keys != values {
		r.fail[bool](sqlerr.MapSidesDiffer, "`map_from_arrays` was given %d keys but %d values.", keys, values)
		return
	}
	for i, part := range r.Out.Children() {
		appendElements(part, r.elementsOf(i), r.span(i, row))
	}
}

func resolveEntries(r *Request, bound *Scalar) error {
	entry := bound.Args[0].Element()
	if entry.Kind != types.StructKind || len(entry.Fields) != 2 {
		return r.WrongType(0, "an array of structs with two fields")
	}
	bound.Result = types.Map(entry.Fields[0].Type, entry.Fields[1].Type, entry.Fields[1].Nullable)
	return nil
}

func hasNullIn(elements *vector.Vector, span vector.Span) bool {
	return elements.Nulls() != nil && slices.Contains(elements.Nulls()[span.Offset:][:span.Len], true)
}

func mapFromEntries(r *runner, row int, _ *vector.Vector) {
	entries, span := r.elementsOf(0), r.span(0, row)
	if hasNullIn(entries, span) {
		r.null[bool]()
		return
	}
	for i, part := range r.Out.Children() {
		appendElements(part, entries.Children()[i], span)
	}
}

package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Lambdas describes the arguments of a higher-order function that are functions
// themselves. In a Request, each has the type of its body.
type Lambdas struct {
	// After is the number of arguments before them, and Fewest and Most their own.
	After, Fewest, Most int
	// Parameters returns what the n-th is given, for a request of the arguments
	// before them. It need not name the last Optional ones.
	Parameters func(r *Request, n int) ([]types.Field, error)
	Optional   int
}

// Lambda computes a function for many values at once. Value i of each argument
// belongs to row rows[i] of the call. The result is flat and lasts until the next call.
type Lambda func(rows []uint32, args ...*vector.Vector) (*vector.Vector, error)

func defineHigherOrder(names, doc string, lambdas Lambdas, bind binder, examples ...Example) {
	define(names, doc, bind, examples...)
	Lookup(strings.Fields(names)[0]).Lambdas = &lambdas
}

// partsOf returns the element of an array argument, or the key and value of a map. Unlike
// other functions, higher-order ones do not take a NULL without a type.
func (r *Request) partsOf(arg int, kind types.Kind) ([]types.Field, error) {
	if r.kindOf(arg) != kind {
		return nil, r.WrongType(arg, map[types.Kind]string{types.ArrayKind: "ARRAY", types.MapKind: "MAP"}[kind])
	}
	return slices.Clone(r.Args[arg].Type.Fields), nil
}

var (
	overElements = Lambdas{After: 1, Fewest: 1, Most: 1, Parameters: func(r *Request, _ int) ([]types.Field, error) {
		return r.partsOf(0, types.ArrayKind)
	}}
	overIndexedElements = Lambdas{After: 1, Fewest: 1, Most: 1, Optional: 1, Parameters: func(r *Request, _ int) ([]types.Field, error) {
		element, err := r.partsOf(0, types.ArrayKind)
		return append(element, types.Field{Type: types.Int}), err
	}}
	overEntries = Lambdas{After: 1, Fewest: 1, Most: 1, Parameters: func(r *Request, _ int) ([]types.Field, error) {
		return r.partsOf(0, types.MapKind)
	}}
)

func init() {
	transforming := signature{params: []Parameter{AnyParam, AnyParam}}.resolving(resultOfLambda)
	filtering := returnsFirst(AnyParam, AnyParam).resolving(lambdaIsCondition).batch(filterElements)
	defineHigherOrder("transform", "Applies a function of the element, and perhaps its index from 0, to each element.",
		overIndexedElements, transforming.batch(func(r *runner) { r.transformPart(0) }),
		Example{"transform(array(1, 2), (x, i) -> x * 10 + i)", "[10, 21]"})
	defineHigherOrder("transform_values", "Replaces each value of a map with a function of its key and value.",
		overEntries, transforming.batch(func(r *runner) { r.transformPart(1) }),
		Example{"transform_values(map(1, 2), (k, v) -> k + v)", "{1 -> 3}"})
	defineHigherOrder("transform_keys", "Replaces each key of a map with a function of it and its value.", overEntries,
		checkedMap(returnsOf(func(args []types.Type) types.Type {
			return types.Map(args[1], args[0].Fields[1].Type, args[0].Fields[1].Nullable)
		}, AnyParam, AnyParam).batch(func(r *runner) { r.transformPart(0) })),
		Example{"transform_keys(map(1, 2), (k, v) -> k + v)", "{3 -> 2}"})
	defineHigherOrder("filter", "Keeps the elements for which a function of the element, and perhaps its index from 0, is true.",
		overIndexedElements, filtering, Example{"filter(array(1, 2, 3), x -> x % 2 = 1)", "[1, 3]"})
	defineHigherOrder("map_filter", "Keeps the entries for which a function of key and value is true.",
		overEntries, filtering, Example{"map_filter(map(1, 0, 2, 2), (k, v) -> k > v)", "{1 -> 0}"})
	defineHigherOrder("exists", "Returns whether a function is true for some element, or NULL if it is not but is NULL for one.",
		overElements, quantifier(true), Example{"exists(array(1, 2), x -> x > 1)", "true"}, Example{"exists(array(1, NULL), x -> x > 1)", "NULL"})
	defineHigherOrder("forall", "Returns whether a function is true for every element, or NULL if it is false for none but NULL for one.",
		overElements, quantifier(false), Example{"forall(array(1, 2), x -> x > 1)", "false"})
	defineHigherOrder("zip_with", "Applies a function to the elements at each position of two arrays, padding the shorter with NULL.",
		Lambdas{After: 2, Fewest: 1, Most: 1, Parameters: zippedElements},
		signature{params: []Parameter{AnyParam, AnyParam, AnyParam}}.resolving(resultOfLambda).batch(zipElements),
		Example{"zip_with(array(1, 2), array(10), (a, b) -> a + b)", "[11, null]"})
	defineHigherOrder("map_zip_with", "Applies a function to each key of two maps and its values in both, NULL where it has none.",
		Lambdas{After: 2, Fewest: 1, Most: 1, Parameters: zippedEntries},
		signature{params: []Parameter{AnyParam, AnyParam, AnyParam}}.resolving(commonKeys).resolving(resultOfLambda).batch(zipEntries),
		Example{"map_zip_with(map(1, 'a'), map(1, 'b', 2, 'c'), (k, x, y) -> concat(x, y))", "{1 -> ab, 2 -> null}"})
}

// resultOfLambda gives the first argument's type the last one's as its elements or values.
func resultOfLambda(r *Request, bound *Scalar) error {
	body := r.Args[len(r.Args)-1]
	if bound.Result = types.Array(body.Type, body.Nullable); bound.Args[0].Kind == types.MapKind {
		bound.Result = types.Map(bound.Args[0].Element(), body.Type, body.Nullable)
	}
	return nil
}

func lambdaIsCondition(r *Request, bound *Scalar) error {
	bound.Args[1] = types.Boolean
	return exactly(1, "a function that returns BOOLEAN", func(t types.Type) bool { return t.Kind == types.BooleanKind })(r, bound)
}

// unnested is the elements of some rows laid end to end, as a lambda takes them.
type unnested struct {
	rows, indexes []uint32 // the row of each element, and its index there
	taken         [2][]uint32
	parts         [4]*vector.Vector
}

// part returns one of the vectors that are kept from call to call.
func (u *unnested) part(r *runner, n int, t types.Type) *vector.Vector {
	if u.parts[n] == nil {
		u.parts[n] = vector.New(r.account, t)
	}
	return u.parts[n]
}

// unnest lays out the first argument, and returns its elements and their
// indexes, or its keys and values. Spans, if not nil, receives each row's share.
func (r *runner) unnest(spans []vector.Span) (*unnested, [2]*vector.Vector) {
	u, source, total := r.state[unnested](), r.Args[0], 0
	given, nulls := source.Values[vector.Span](), source.Nulls()
	for row, span := range given {
		if nulls == nil || !nulls[row] {
			total += int(span.Len)
		}
	}
	if r.tooMany(int64(total)) {
		panic(r.err)
	}
	u.rows, u.indexes, r.rowList = r.account.Reuse(u.rows, total), r.account.Reuse(u.indexes, total), r.account.Reuse(r.rowList, total)
	rows, indexes, taken, next := u.rows, u.indexes, r.rowList, uint32(0)
	for row, span := range given {
		if nulls != nil && nulls[row] {
			span.Len = 0
		}
		if spans != nil {
			spans[row] = vector.Span{Offset: next, Len: span.Len}
		}
		for i := range span.Len {
			rows[next], indexes[next], taken[next] = uint32(row), i, span.Offset+i
			next++
		}
	}
	var parts [2]*vector.Vector
	for i, child := range source.Children() {
		parts[i] = u.part(r, i, child.Type)
		parts[i].Gather(child, taken)
	}
	if parts[1] == nil {
		parts[1] = u.part(r, 1, types.Int)
		parts[1].Borrow(asBytes(indexes))
	}
	return u, parts
}

// apply calls the n-th lambda, and returns nil if that fails.
func (r *runner) apply(n int, rows []uint32, args ...*vector.Vector) (result *vector.Vector) {
	if result, r.err = r.Lambdas[n](rows, args...); r.err != nil {
		return nil
	}
	return result
}

// transformPart replaces the elements, keys or values with the lambda's results.
func (r *runner) transformPart(replaced int) {
	u, parts := r.unnest(r.Out.Values[vector.Span]())
	if parts[replaced] = r.apply(0, u.rows, parts[0], parts[1]); r.err == nil {
		for i, child := range r.Out.Children() {
			child.Refer(parts[i])
		}
	}
}

func filterElements(r *runner) {
	spans := r.Out.Values[vector.Span]()
	u, parts := r.unnest(spans)
	verdicts := r.apply(0, u.rows, parts[0], parts[1])
	if verdicts == nil {
		return
	}
	holds, unknown, kept, count := verdicts.Values[bool](), verdicts.Nulls(), r.rowList, uint32(0)
	for row, span := range spans {
		first := count
		for e := span.Offset; e < span.Offset+span.Len; e++ {
			kept[count] = e
			count += uint32(vector.Bit(holds[e] && (unknown == nil || !unknown[e])))
		}
		spans[row] = vector.Span{Offset: first, Len: count - first}
	}
	for i, child := range r.Out.Children() {
		child.Gather(parts[i], kept[:count])
	}
}

// quantifier makes exists, which one true decides, or forall, which one false does.
func quantifier(decisive bool) binder {
	return returns(types.Boolean, AnyParam, AnyParam).resolving(lambdaIsCondition).resolving(func(r *Request, bound *Scalar) error {
		bound.Nullable = r.Args[1].Nullable
		return nil
	}).batch(func(r *runner) {
		results, unknown := r.Out.Values[bool](), r.flags()
		vector.Fill(results, !decisive)
		clear(unknown)
		note := func(rows []uint32, verdicts *vector.Vector) {
			holds, nulls := verdicts.Values[bool](), verdicts.Nulls()
			for e, row := range rows {
				if nulls != nil && nulls[e] {
					unknown[row] = true
				} else if holds[e] == decisive {
					results[row] = decisive
				}
			}
		}
		u, parts := r.unnest(nil)
		if verdicts := r.apply(0, u.rows, parts[0]); verdicts != nil {
			note(u.rows, verdicts)
		} else {
			// The element that failed may come after the one that decides its row.
			r.err = nil
			r.byPosition(func(row uint32) bool { return results[row] != decisive }, func(rows []uint32, elements *vector.Vector) {
				if verdicts := r.apply(0, rows, elements); verdicts != nil {
					note(rows, verdicts)
				}
			})
		}
		for row, result := range results {
			if unknown[row] && result != decisive && !(decisive && r.settings.ExistsIsNeverUnknown) {
				r.Out.SetNull(row)
			}
		}
	})
}

// byPosition visits the first elements of all rows, then the second ones, and so
// on, until a step fails. A row drops out at its end, or once it is not open.
func (r *runner) byPosition(open func(row uint32) bool, step func(rows []uint32, elements *vector.Vector)) {
	u, spans := r.state[unnested](), r.Args[0].Values[vector.Span]()
	elements, rows := u.part(r, 0, r.elementsOf(0).Type), r.presentRows(&u.rows)
	r.rowList = r.account.Reuse(r.rowList, len(rows))
	for position := uint32(0); r.err == nil; position++ {
		left := 0
		for _, row := range rows {
			rows[left], r.rowList[left] = row, spans[row].Offset+position
			left += vector.Bit(position < spans[row].Len && open(row))
		}
		if rows = rows[:left]; left == 0 {
			return
		}
		elements.Gather(r.elementsOf(0), r.rowList[:left])
		step(rows, elements)
	}
}

// presentRows lists in buffer the rows whose first argument is not NULL.
func (r *runner) presentRows(buffer *[]uint32) []uint32 {
	*buffer = r.account.Reuse(*buffer, r.Rows)
	rows, nulls, count := *buffer, r.Args[0].Nulls(), 0
	for row := range r.Rows {
		rows[count] = uint32(row)
		count += vector.Bit(nulls == nil || !nulls[row])
	}
	return rows[:count]
}

func zippedElements(r *Request, _ int) ([]types.Field, error) {
	var parameters []types.Field
	for arg := range 2 {
		element, err := r.partsOf(arg, types.ArrayKind)
		if err != nil {
			return nil, err
		}
		parameters = append(parameters, types.Field{Type: element[0].Type, Nullable: true})
	}
	return parameters, nil
}

// pairUp sets the result's spans to the pairs that body adds for each row, and
// returns the two sides of them: elements of the two arguments, or their values.
func (r *runner) pairUp(body func(row int, add func(first, second uint32))) (u *unnested, sides [2]*vector.Vector) {
	u = r.state[unnested]()
	u.rows, u.taken[0], u.taken[1] = u.rows[:0], u.taken[0][:0], u.taken[1][:0]
	add := func(first, second uint32) {
		u.rows = push(r.account, u.rows, uint32(r.row))
		u.taken[0], u.taken[1] = push(r.account, u.taken[0], first), push(r.account, u.taken[1], second)
	}
	r.produce(func(row int) vector.Span {
		start := len(u.rows)
		body(row, add)
		return vector.Span{Offset: uint32(start), Len: uint32(len(u.rows) - start)}
	})
	for i := range sides {
		children := r.Args[i].Children()
		sides[i] = u.part(r, i, children[len(children)-1].Type)
		r.gatherOrNull(sides[i], children[len(children)-1], u.taken[i])
	}
	return u, sides
}

func zipElements(r *runner) {
	u, sides := r.pairUp(func(row int, add func(first, second uint32)) {
		at := func(span vector.Span, i uint32) uint32 { return (span.Offset + i) | -uint32(vector.Bit(i >= span.Len)) }
		first, second := r.span(0, row), r.span(1, row)
		for i := range max(first.Len, second.Len) {
			add(at(first, i), at(second, i))
		}
	})
	if results := r.apply(0, u.rows, sides[0], sides[1]); results != nil {
		r.Out.Children()[0].Refer(results)
	}
}

func zippedEntries(r *Request, _ int) ([]types.Field, error) {
	first, err := r.partsOf(0, types.MapKind)
	if err != nil {
		return nil, err
	}
	second, err := r.partsOf(1, types.MapKind)
	if err != nil {
		return nil, err
	}
	key, ok := CommonType(r.Settings, first[0].Type, second[0].Type)
	parsed := func(t types.Type) bool { return t.Kind == types.StringKind && key.Kind != types.StringKind }
	switch {
	case !ok || parsed(first[0].Type) || parsed(second[0].Type):
		return nil, sqlerr.ZippedKeysDiffer.New("`map_zip_with` cannot match keys of types %s and %s.", first[0].Type.SQL(), second[0].Type.SQL())
	case !key.Orderable():
		return nil, sqlerr.InvalidOrderingType.New("`map_zip_with` cannot compare keys of type %s.", key.SQL())
	}
	return []types.Field{{Type: key}, {Type: first[1].Type, Nullable: true}, {Type: second[1].Type, Nullable: true}}, nil
}

func commonKeys(r *Request, bound *Scalar) error {
	parameters, err := zippedEntries(r, 0)
	for arg := 0; arg < 2 && err == nil; arg++ {
		value := bound.Args[arg].Fields[1]
		bound.Args[arg] = types.Map(parameters[0].Type, value.Type, value.Nullable)
	}
	return err
}

func zipEntries(r *runner) {
	keys := r.Out.Children()[0]
	both := r.state[unnested]().part(r, 2, keys.Type)
	r.concatenateSides(both)
	r.rowList = r.rowList[:0]
	next := uint32(0)
	u, sides := r.pairUp(func(row int, add func(first, second uint32)) {
		first, second := r.span(0, row), r.span(1, row)
		firsts := r.firstEquals(both, vector.Span{Offset: next, Len: first.Len + second.Len}, false)
		partners := r.spare[uint32](2, len(firsts))
		vector.Fill(partners, absent)
		for i, earliest := range slices.Backward(firsts[first.Len:]) {
			partners[earliest] = second.Offset + uint32(i)
		}
		for i, earliest := range firsts {
			if int(earliest) == i {
				add((first.Offset+earliest)|-uint32(vector.Bit(earliest >= first.Len)), partners[i])
				r.take(next + earliest)
			}
		}
		next += first.Len + second.Len
	})
	keys.Gather(both, r.rowList)
	if values := r.apply(0, u.rows, keys, sides[0], sides[1]); values != nil {
		r.Out.Children()[1].Refer(values)
	}
}

package function

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("array", "Makes an array of the arguments.",
		signature{params: []Parameter{AnyParam}}.variadic().onNulls().resolving(func(r *Request, bound *Scalar) error {
			element, err := r.unify(bound, 0, 1, sqlerr.ArgumentTypesDiffer)
			bound.Result = types.Array(element.Type, element.Nullable)
			return err
		}).batch(func(r *runner) { r.interleave(r.Out.Children()[0], 0, 1) }), Example{"array(1, NULL, 2.5)", "[1.0, null, 2.5]"})
	defineElementAccess()
	defineArraySearches()
	defineArrayEdits()
}

func defineElementAccess() {
	atIndex := returnsOf(elementType, ArrayParam, IntegralParam).orRejects().resolving(uncast(0, "ARRAY", isArray))
	define(GetItem, "Returns the element at an index that counts from 0, or the value of a key: the [] operator.",
		byKind(0, atIndex.resolving(exactly(1, "an integer", types.Type.Integral)).picking(elementFromZero), map[types.Kind]binder{
			types.MapKind: returnsOf(elementType, MapParam, AnyParam).resolving(func(r *Request, bound *Scalar) (err error) {
				if bound.Args[1] = bound.Args[0].Element(); !r.Args[1].Type.Equal(bound.Args[1]) {
					_, err = r.Coerce(1, Parameter{bound.Args[1]})
				}
				return err
			}).lookingUp()}),
		Example{"array(1, 2, 3)[1]", "2"}, Example{"map('a', 1)['b']", "NULL"})
	define("get", "Returns the element at an index that counts from 0, or NULL if there is none.",
		atIndex.trying(true).picking(elementFromZero), Example{"get(array(1, 2, 3), 3)", "NULL"})
	elementAt := func(try bool) binder {
		return byKind(0, returnsOf(elementType, ArrayParam, IntParam).resolving(uncast(0, "ARRAY or MAP", isArray)).
			resolving(uncast(1, "INT", fitsInt)).orError().trying(try).picking(elementFromOne), map[types.Kind]binder{
			types.MapKind: returnsOf(elementType, MapParam, AnyParam).resolving(sameAsElements(1)).lookingUp()})
	}
	define("element_at", "Returns the element at an index that counts from 1, or back from -1, or the value of a key.",
		elementAt(false), Example{"element_at(array(1, 2, 3), -1)", "3"}, Example{"element_at(map(1, 'a'), 1)", "a"})
	define("try_element_at", "Is element_at, with NULL for an index past the end.", elementAt(true), Example{"try_element_at(array(1), 2)", "NULL"})

	size := func(_ *runner, span vector.Span) int32 { return int32(span.Len) }
	define("array_size", "Returns the number of elements.", returns(types.Int, ArrayParam).unary(size), Example{"array_size(array(1, NULL))", "2"})
	define("size cardinality", "Returns the number of elements or entries. With ANSI off, that of NULL is -1.", func(r *Request) (*Scalar, error) {
		s := returns(types.Int, slices.Concat(ArrayParam, MapParam))
		if r.Settings.ANSI {
			return s.unary(size)(r)
		}
		return s.onNulls().unary(func(r *runner, span vector.Span) int32 {
			if r.Args[0].IsNull(r.row) {
				return -1
			}
			return int32(span.Len)
		})(r)
	}, Example{"size(map('a', 1, 'b', 2))", "2"})
}

func (r *runner) intAt(arg, row int) int64 { return r.Args[arg].Integer(row) }

func (r *runner) stringAt(arg, row int) string { return r.Args[arg].Values[vector.View]()[row].Text() }

func elementFromZero(r *runner, row int, span vector.Span) uint32 {
	index := int32(r.intAt(1, row))
	if uint32(index) >= span.Len {
		return r.reject[uint32](sqlerr.InvalidArrayIndex, "An array of %d elements has no index %d. Use `get` to have NULL instead.", span.Len, index)
	}
	return span.Offset + uint32(index)
}

// fromZero turns an index that counts from 1, or back from -1, into one that counts from 0.
func fromZero(index int64, length uint32) int64 {
	if index < 0 {
		return index + int64(length)
	}
	return index - 1
}

func elementFromOne(r *runner, row int, span vector.Span) uint32 {
	index := r.intAt(1, row)
	switch at := fromZero(index, span.Len); {
	case index == 0:
		return r.fail[uint32](sqlerr.IndexOfZero, "`element_at` counts from 1, or back from -1, but was given 0.")
	case at < 0 || at >= int64(span.Len):
		return r.reject[uint32](sqlerr.InvalidElementIndex,
			"An array of %d elements has no index %d. Use `try_element_at` to have NULL instead.", span.Len, index)
	default:
		return span.Offset + uint32(at)
	}
}

func isString(t types.Type) bool { return t.Kind == types.StringKind }
func isArray(t types.Type) bool  { return t.Kind == types.ArrayKind }
func fitsInt(t types.Type) bool  { return t.Integral() && t.Kind <= types.IntKind }

// uncast is exactly, but refuses a NULL without a type too.
func uncast(arg int, wanted string, accepts func(types.Type) bool) func(*Request, *Scalar) error {
	return func(r *Request, _ *Scalar) error {
		if !accepts(r.Args[arg].Type) {
			return r.WrongType(arg, wanted)
		}
		return nil
	}
}

// closeToElements narrows sameAsElements to where one type holds the other, which for decimals is seldom.
func closeToElements(arg int) func(*Request, *Scalar) error {
	return func(r *Request, bound *Scalar) error {
		if common := bound.Args[arg]; r.kindOf(0) == types.NullKind || !holdsExactly(common, r.Args[0].Type.Element(), r.Args[arg].Type) {
			return sqlerr.ArrayArgumentsDiffer.New("`%s` cannot match %s with the elements of %s.", r.Name, r.Args[arg].Type.SQL(), r.Args[0].Type.SQL())
		}
		return nil
	}
}

// holdsExactly reports whether Spark's tightest common type of a and b exists, given their widest.
func holdsExactly(common, a, b types.Type) bool {
	switch {
	case a.Kind == types.NullKind || b.Kind == types.NullKind:
		return true
	case a.Kind == types.DecimalKind || b.Kind == types.DecimalKind:
		return a.Equal(b) || a.Integral() && b.Equal(common) || b.Integral() && a.Equal(common)
	}
	for i, field := range common.Fields {
		if !holdsExactly(field.Type, a.Fields[i].Type, b.Fields[i].Type) {
			return false
		}
	}
	return true
}

func typedCollection(r *Request, _ *Scalar) error { return r.checkTyped(0) }

func typedArguments(r *Request, _ *Scalar) error { return cmp.Or(r.checkTyped(0), r.checkTyped(1)) }

func (r *Request) checkTyped(arg int) error {
	if r.kindOf(arg) == types.NullKind {
		return sqlerr.UntypedNullArgument.New("`%s` cannot take a NULL without a type.", r.Name)
	}
	return nil
}

func resultLikeFirst(_ *Request, bound *Scalar) error {
	bound.Result = bound.Args[0]
	return nil
}

func defineArraySearches() {
	seeking := func(result types.Type) signature {
		return returns(result, ArrayParam, AnyParam).resolving(sameAsElements(1)).resolving(orderedElements)
	}
	define("array_contains", "Returns whether an array holds a value, or NULL if it does not but holds NULL.",
		seeking(types.Boolean).resolving(typedArguments).orNull().batch(func(r *runner) {
			results, elements := r.Out.Values[bool](), r.elementsOf(0)
			r.searchEach(func(row int, element uint32) {
				if results[row] = element != absent; element == absent && hasNullIn(elements, r.span(0, row)) {
					r.null[bool]()
				}
			})
		}), Example{"array_contains(array(1, 2), 2)", "true"}, Example{"array_contains(array(1, NULL), 2)", "NULL"})
	define("array_position", "Returns where a value first is, counting from 1, or else 0.",
		seeking(types.Long).resolving(typedCollection).resolving(closeToElements(1)).batch(func(r *runner) {
			positions, spans := r.Out.Values[int64](), r.Args[0].Values[vector.Span]()
			r.searchEach(func(row int, element uint32) {
				positions[row] = int64(element-spans[row].Offset+1) * int64(vector.Bit(element != absent))
			})
		}), Example{"array_position(array(3, 2, 1), 1)", "3"})
	define("array_remove", "Returns an array without the elements that equal a value.",
		seeking(types.Null).resolving(closeToElements(1)).resolving(resultLikeFirst).batch(func(r *runner) {
			compare := comparison(r.elementsOf(0), r.Args[1])
			r.selectElements(func(row int, span vector.Span) {
				r.takeIf(span, func(e int) bool { return compare(uint32(e), uint32(row)) != 0 })
			})
		}), Example{"array_remove(array(1, 3, NULL, 3), 3)", "[1, null]"})
	define("array_min", "Returns the least element that is not NULL.", extremeElement(-1), Example{"array_min(array(3, NULL, 1))", "1"})
	define("array_max", "Returns the greatest element that is not NULL.", extremeElement(1), Example{"array_max(array(3, NULL, 1))", "3"})
}

func (r *runner) takeIf(span vector.Span, wanted func(element int) bool) {
	for e := span.Offset; e < span.Offset+span.Len; e++ {
		if wanted(int(e)) {
			r.take(e)
		}
	}
}

func extremeElement(sign int) binder {
	return returnsOf(elementType, ArrayParam).resolving(orderedElements).orNull().batch(func(r *runner) {
		elements := r.elementsOf(0)
		nulls, compare := elements.Nulls(), comparison(elements, elements)
		r.pick(func(_ *runner, _ int, span vector.Span) uint32 {
			best := uint32(absent)
			for e := span.Offset; e < span.Offset+span.Len; e++ {
				if (nulls == nil || !nulls[e]) && (best == absent || sign*compare(e, best) > 0) {
					best = e
				}
			}
			return best
		})
	})
}

func defineArrayEdits() {
	define("slice", "Returns length elements from a position that counts from 1, or back from -1.",
		returnsFirst(ArrayParam, IntParam, IntParam).orError().selecting(sliceArray), Example{"slice(array(1, 2, 3, 4), -3, 2)", "[2, 3]"})
	define("sort_array", "Sorts an array, upwards with NULL first unless the second argument is false.",
		returnsFirst(ArrayParam, BooleanParam).optional(true).resolving(orderedElements).
			resolving(exactly(1, "BOOLEAN", func(t types.Type) bool { return t.Kind == types.BooleanKind })).batch(sortArray),
		Example{"sort_array(array('b', NULL, 'a'))", "[null, a, b]"}, Example{"sort_array(array(1, NULL, 2), false)", "[2, 1, null]"})
	define("array_compact", "Returns an array without its NULLs.",
		returnsFirst(ArrayParam).selecting(func(r *runner, _ int, span vector.Span) {
			r.takeIf(span, func(e int) bool { return !r.elementsOf(0).IsNull(e) })
		}), Example{"array_compact(array(1, NULL, 2))", "[1, 2]"})
	define("array_append", "Adds a value at the end.", inserting(uncast(0, "ARRAY", isArray), ArrayParam, AnyParam).appending(insertAt(func(*runner, int) int64 { return -1 })),
		Example{"array_append(array(1), NULL)", "[1, null]"})
	define("array_prepend", "Adds a value at the start.", inserting(uncast(0, "ARRAY", isArray), ArrayParam, AnyParam).appending(insertAt(func(*runner, int) int64 { return 1 })),
		Example{"array_prepend(array(1), 0)", "[0, 1]"})
	define("array_insert", "Adds a value so that it has a position that counts from 1, or back from -1, padding with NULL.",
		inserting(uncast(1, "INT", fitsInt), ArrayParam, IntParam, AnyParam).orError().appending(insertAt(func(r *runner, row int) int64 {
			index := r.intAt(1, row)
			return index - int64(vector.Bit(index < 0 && r.settings.InsertsBeforeNegativeIndex))
		})),
		Example{"array_insert(array(1, 2), 4, 9)", "[1, 2, null, 9]"}, Example{"array_insert(array(1, 2), -2, 9)", "[1, 9, 2]"})
	define("array_repeat", "Makes an array of a value repeated.",
		returnsOf(func(args []types.Type) types.Type { return types.Array(args[0], true) }, AnyParam, IntParam).
			resolving(exactly(1, "INT", func(t types.Type) bool { return t.Kind == types.IntKind })).
			onNulls().orNull().orError().batch(repeatElement), Example{"array_repeat('a', 2)", "[a, a]"})
	define("flatten", "Joins an array of arrays into one.", signature{params: []Parameter{ArrayParam}}.orNull().
		resolving(func(r *Request, bound *Scalar) error {
			if bound.Result = bound.Args[0].Element(); bound.Result.Kind != types.ArrayKind {
				return r.WrongType(0, "an array of arrays")
			}
			return nil
		}).batch(flattenArrays), Example{"flatten(array(array(1, 2), array(3)))", "[1, 2, 3]"})
	define("arrays_zip", "Returns structs of the elements at each position, padding shorter arrays with NULL.",
		signature{params: []Parameter{ArrayParam}}.variadic().resolving(resolveZip).appending(zipArrays),
		Example{"arrays_zip(array(1, 2), array('a'))", "[{1, a}, {2, null}]"})
	define("array_join", "Joins strings with a delimiter. NULLs are left out, or replaced with the third argument.",
		returns(types.String, Parameter{types.Array(types.String, true)}, StringParam, StringParam).optional(nil).
			resolving(exactly(1, "STRING", isString)).resolving(exactly(2, "STRING", isString)).batch(joinArray),
		Example{"array_join(array('a', NULL, 'b'), '-')", "a-b"}, Example{"array_join(array('a', NULL), '-', '?')", "a-?"})
}

func sliceArray(r *runner, row int, span vector.Span) {
	start, length := r.intAt(1, row), r.intAt(2, row)
	switch at := fromZero(start, span.Len); {
	case start == 0:
		r.fail[bool](sqlerr.InvalidParameterStart, "`slice` counts from 1, or back from -1, but was given 0.")
	case length < 0:
		r.fail[bool](sqlerr.InvalidParameterSize, "`slice` was given the negative length %d.", length)
	case at >= 0 && at < int64(span.Len):
		r.takeSpan(vector.Span{Offset: span.Offset + uint32(at), Len: uint32(min(length, int64(span.Len)-at))})
	}
}

// takeAll takes a whole span, and returns its rows to be reordered.
func (r *runner) takeAll(span vector.Span) []uint32 {
	r.takeSpan(span)
	return r.rowList[len(r.rowList)-int(span.Len):]
}

func sortArray(r *runner) {
	ascending := r.operand[bool](1)
	r.sortElements(func(row int) (descending, nullsFirst bool) { return !ascending.at(row), ascending.at(row) })
}

func inserting(check func(*Request, *Scalar) error, params ...Parameter) signature {
	return signature{params: params}.onNulls().orNull().resolving(check).
		resolving(sameAsElements(len(params) - 1)).resolving(closeToElements(len(params) - 1)).
		resolving(func(_ *Request, bound *Scalar) error {
			bound.Result = types.Array(bound.Args[0].Element(), true)
			return nil
		})
}

func appendNulls(v *vector.Vector, count int) {
	start := v.Len()
	v.Resize(start + max(count, 0))
	for e := start; e < v.Len(); e++ {
		v.SetNull(e)
	}
}

func insertAt(position func(r *runner, row int) int64) func(*runner, int, *vector.Vector) {
	return func(r *runner, row int, out *vector.Vector) {
		last := len(r.Args) - 1
		if r.Args[0].IsNull(row) || r.Args[last-1].IsNull(row) {
			r.null[bool]()
			return
		}
		span, index := r.span(0, row), position(r, row)
		if index == 0 {
			r.fail[bool](sqlerr.IndexOfZero, "`array_insert` counts from 1, or back from -1, but was given 0.")
		}
		if r.stopped || r.tooMany(max(index, -index)) {
			return
		}
		at := int(fromZero(index, span.Len+1))
		before := uint32(min(max(at, 0), int(span.Len)))
		appendElements(out, r.elementsOf(0), vector.Span{Offset: span.Offset, Len: before})
		appendNulls(out, at-int(span.Len))
		out.AppendRange(r.Args[last], row, row+1)
		appendNulls(out, -at)
		appendElements(out, r.elementsOf(0), vector.Span{Offset: span.Offset + before, Len: span.Len - before})
	}
}

func repeatElement(r *runner) {
	addNulls(r.Out, r.Args[1].Nulls())
	r.listRows(func(row int) {
		if start, count := len(r.rowList), max(r.intAt(1, row), 0); count > maxElements {
			r.fail[bool](sqlerr.TooManyRepeats, "`array_repeat` cannot make %d elements; the limit is %d.", count, maxElements)
		} else if !r.tooMany(int64(start) + count) {
			r.rowList = r.account.Resize(r.rowList, start+int(count))
			vector.Fill(r.rowList[start:], uint32(row))
		}
	})
	r.Out.Children()[0].Gather(r.Args[0], r.rowList)
}

func flattenArrays(r *runner) {
	arrays := r.elementsOf(0)
	r.listRows(func(row int) {
		outer := r.span(0, row)
		if hasNullIn(arrays, outer) {
			r.null[bool]()
			return
		}
		for _, inner := range arrays.Values[vector.Span]()[outer.Offset:][:outer.Len] {
			r.takeSpan(inner)
		}
	})
	r.Out.Children()[0].Gather(arrays.Children()[0], r.rowList)
}

func resolveZip(r *Request, bound *Scalar) error {
	fields := make([]types.Field, len(r.Args))
	for i, arg := range r.Args {
		if fields[i] = (types.Field{Name: arg.Name, Type: bound.Args[i].Element(), Nullable: true}); arg.Name == "" {
			fields[i].Name = strconv.Itoa(i)
		}
	}
	bound.Result = types.Array(types.Struct(fields...), false)
	return nil
}

func zipArrays(r *runner, row int, out *vector.Vector) {
	longest := uint32(0)
	for i := range r.Args {
		longest = max(longest, r.span(i, row).Len)
	}
	for i, field := range out.Children() {
		appendElements(field, r.elementsOf(i), r.span(i, row))
		appendNulls(field, int(longest-r.span(i, row).Len))
	}
	out.Resize(out.Len() + int(longest))
}

func joinArray(r *runner) {
	elements := r.elementsOf(0)
	r.produce(func(row int) string {
		b, span, delimiter := r.scratch(), r.span(0, row), ""
		for e := int(span.Offset); e < int(span.Offset+span.Len) && !r.tooMany(int64(len(b))); e++ {
			switch {
			case !elements.IsNull(e):
				b = append(append(b, delimiter...), elements.Values[vector.View]()[e].Bytes()...)
			case len(r.Args) > 2:
				b = append(append(b, delimiter...), r.stringAt(2, row)...)
			default:
				continue
			}
			delimiter = r.stringAt(1, row)
		}
		return r.built(b)
	})
}

func resolveConcatenation(r *Request, bound *Scalar) error {
	if len(r.Args) == 0 {
		return nil
	}
	common, err := r.unify(bound, 0, 1, sqlerr.ArgumentTypesDiffer)
	bound.Result = common.Type
	return err
}

// concatenateElements appends the elements or entries of every argument.
func concatenateElements(r *runner, row int, _ *vector.Vector) {
	for i, arg := range r.Args {
		for c, part := range r.Out.Children() {
			appendElements(part, arg.Children()[c], r.span(i, row))
		}
	}
}

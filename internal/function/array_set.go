package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("array_distinct", "Returns an array without its repeated elements.",
		returnsFirst(ArrayParam).resolving(orderedElements).selecting(func(r *runner, _ int, span vector.Span) {
			for i, first := range r.firstEquals(r.elementsOf(0), span, true) {
				if int(first) == i {
					r.take(span.Offset + first)
				}
			}
		}), Example{"array_distinct(array(1, 2, NULL, 1, NULL))", "[1, 2, null]"})
	define("array_union", "Returns the distinct elements of either array.",
		setOperation(func(_, _ bool) bool { return true }), Example{"array_union(array(1, 2, 1), array(3, 2))", "[1, 2, 3]"})
	define("array_intersect", "Returns the distinct elements of the first array that the second has too.",
		setOperation(func(inFirst, inSecond bool) bool { return inFirst && inSecond }), Example{"array_intersect(array(1, 2, 3), array(3, 1))", "[1, 3]"})
	define("array_except", "Returns the distinct elements of the first array that the second lacks.",
		setOperation(func(_, inSecond bool) bool { return !inSecond }), Example{"array_except(array(1, 2, 2), array(1, 3))", "[2]"})
	define("arrays_overlap", "Returns whether two arrays share an element. If not, but neither is empty and one holds NULL, it is NULL.",
		twoArrays.orNull().resolving(func(_ *Request, bound *Scalar) error {
			bound.Result = types.Boolean
			return nil
		}).rows(arraysOverlap), Example{"arrays_overlap(array(1, 2), array(2))", "true"}, Example{"arrays_overlap(array(1, NULL), array(2))", "NULL"})
}

var twoArrays = signature{params: []Parameter{ArrayParam, ArrayParam}}.resolving(func(r *Request, bound *Scalar) error {
	common, ok := CommonTypeWithoutStrings(r.Settings, bound.Args...)
	if !ok {
		return sqlerr.ArrayElementsDiffer.New("`%s` cannot compare %s with %s.", r.Name, bound.Args[0].SQL(), bound.Args[1].SQL())
	}
	bound.Args, bound.Result = []types.Type{common, common}, common
	return orderedElements(r, bound)
})

// eachDistinct visits the distinct elements of one row of two arrays, in order.
func (r *runner) eachDistinct(row int, signedZeros bool, visit func(elements *vector.Vector, e int, inFirst, inSecond bool)) {
	state := r.state[*vector.Vector]()
	if *state == nil {
		*state = vector.New(r.account, r.elementsOf(0).Type)
	}
	both, split := *state, int(r.span(0, row).Len)
	both.Reset(0)
	appendElements(both, r.elementsOf(0), r.span(0, row))
	appendElements(both, r.elementsOf(1), r.span(1, row))
	firsts, inSecond := r.firstEquals(both, vector.Span{Len: uint32(both.Len())}, signedZeros), r.spare[bool](3, both.Len())
	clear(inSecond)
	for _, first := range firsts[split:] {
		inSecond[first] = true
	}
	for e, first := range firsts {
		if int(first) == e {
			visit(both, e, e < split, inSecond[e])
		}
	}
}

func setOperation(keep func(inFirst, inSecond bool) bool) binder {
	return twoArrays.appending(func(r *runner, row int, out *vector.Vector) {
		r.eachDistinct(row, true, func(elements *vector.Vector, e int, inFirst, inSecond bool) {
			if keep(inFirst, inSecond) {
				out.AppendRange(elements, e, e+1)
			}
		})
	})
}

func arraysOverlap(r *runner, row int) {
	shared, unknown := false, false
	r.eachDistinct(row, false, func(elements *vector.Vector, e int, inFirst, inSecond bool) {
		shared, unknown = shared || inFirst && inSecond && !elements.IsNull(e), unknown || elements.IsNull(e)
	})
	if r.Out.Values[bool]()[row] = shared; !shared && unknown && r.span(0, row).Len > 0 && r.span(1, row).Len > 0 {
		r.null[bool]()
	}
}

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
		}).batch(arraysOverlap), Example{"arrays_overlap(array(1, 2), array(2))", "true"}, Example{"arrays_overlap(array(1, NULL), array(2))", "NULL"})
}

var twoArrays = signature{params: []Parameter{ArrayParam, ArrayParam}}.resolving(func(r *Request, bound *Scalar) error {
	common, ok := CommonTypeWithoutStrings(r.Settings, bound.Args...)
	if !ok || r.kindOf(0) == types.NullKind || r.kindOf(1) == types.NullKind {
		return sqlerr.ArrayElementsDiffer.New("`%s` cannot compare %s with %s.", r.Name, bound.Args[0].SQL(), bound.Args[1].SQL())
	}
	bound.Args, bound.Result = []types.Type{common, common}, common
	return orderedElements(r, bound)
})

// compareSides lays each row's two arrays end to end in one vector. The function
// that it returns is for the next row, and visits its distinct elements in order.
func (r *runner) compareSides(signedZeros bool) (*vector.Vector, func(row int, visit func(e uint32, inFirst, inSecond bool))) {
	both, next := r.state[unnested]().part(r, 0, r.elementsOf(0).Type), uint32(0)
	r.concatenateSides(both)
	return both, func(row int, visit func(e uint32, inFirst, inSecond bool)) {
		split := r.span(0, row).Len
		span := vector.Span{Offset: next, Len: split + r.span(1, row).Len}
		firsts, inSecond := r.firstEquals(both, span, signedZeros), r.spare[bool](2, int(span.Len))
		clear(inSecond)
		for _, first := range firsts[split:] {
			inSecond[first] = true
		}
		for e, first := range firsts {
			if int(first) == e {
				visit(next+first, first < split, inSecond[e])
			}
		}
		next += span.Len
	}
}

func setOperation(keep func(inFirst, inSecond bool) bool) binder {
	return twoArrays.batch(func(r *runner) {
		both, eachDistinct := r.compareSides(true)
		take := func(e uint32, inFirst, inSecond bool) {
			if keep(inFirst, inSecond) {
				r.take(e)
			}
		}
		r.listRows(func(row int) { eachDistinct(row, take) })
		r.Out.Children()[0].Gather(both, r.rowList)
	})
}

func arraysOverlap(r *runner) {
	both, eachDistinct := r.compareSides(false)
	var shared, unknown bool
	nulls := both.Nulls()
	note := func(e uint32, inFirst, inSecond bool) {
		null := nulls != nil && nulls[e]
		shared, unknown = shared || inFirst && inSecond && !null, unknown || null
	}
	r.produce(func(row int) bool {
		shared, unknown = false, false
		if eachDistinct(row, note); !shared && unknown && r.span(0, row).Len > 0 && r.span(1, row).Len > 0 {
			return r.null[bool]()
		}
		return shared
	})
}

package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// These functions feed each result of a lambda into its next call. All rows of
// a batch take such steps together, so the lambda still runs on vectors.

func init() {
	defineHigherOrder("aggregate reduce",
		"Folds an array into a starting value with a function of the value so far and an element. A second function may finish the result.",
		Lambdas{After: 2, Fewest: 1, Most: 2, Parameters: func(r *Request, n int) ([]types.Field, error) {
			element, err := r.partsOf(0, types.ArrayKind)
			soFar := []types.Field{{Type: withAllNullable(r.Args[1].Type), Nullable: true}}
			if n > 0 {
				return soFar, err
			}
			return append(soFar, element...), err
		}},
		signature{params: []Parameter{AnyParam, AnyParam, AnyParam, AnyParam}}.optional(nil).onNulls().resolving(resolveFold).batch(foldElements),
		Example{"aggregate(array(1, 2, 3), 0, (sum, x) -> sum + x)", "6"},
		Example{"aggregate(array('a', 'b'), '', (s, x) -> x || s, s -> upper(s))", "BA"})
	defineHigherOrder("array_sort",
		"Sorts an array upwards with NULL last, or by a function of two elements that returns a negative INT, zero or a positive one.",
		Lambdas{After: 1, Most: 1, Parameters: func(r *Request, _ int) ([]types.Field, error) {
			element, err := r.partsOf(0, types.ArrayKind)
			return append(element, element...), err
		}}, bindArraySort,
		Example{"array_sort(array('b', NULL, 'a'))", "[a, b, null]"}, Example{"array_sort(array(1, 3, 2), (a, b) -> b - a)", "[3, 2, 1]"})
}

func resolveFold(r *Request, bound *Scalar) error {
	soFar := withAllNullable(r.Args[1].Type)
	if !sameShape(soFar, r.Args[2].Type) && r.kindOf(2) != types.NullKind {
		return r.WrongType(2, "a function that returns "+soFar.SQL()+", the type of the starting value")
	}
	bound.Args[2], bound.Result, bound.Nullable = soFar, soFar, true
	if len(r.Args) > 3 {
		bound.Result = r.Args[3].Type
	}
	return nil
}

func foldElements(r *runner) {
	u, t := r.state[unnested](), r.Args[1].Type
	soFar, next, finished := u.part(r, 1, t), u.part(r, 2, t), u.part(r, 3, t)
	spans := r.Args[0].Values[vector.Span]()
	u.indexes, u.taken[0], u.taken[1] = r.account.Reuse(u.indexes, r.Rows), r.account.Reuse(u.taken[0], r.Rows), r.account.Reuse(u.taken[1], r.Rows)
	order := u.indexes[:0] // the row of each finished value
	finished.Reset(0)
	// advance files the values of the rows that end at a position, and keeps the
	// others in a vector that they do not refer to.
	advance := func(rows []uint32, values *vector.Vector, position uint32, valueIsRow bool) {
		ending, going := u.taken[0][:0], u.taken[1][:0]
		for i, row := range rows {
			if valueIsRow {
				i = int(row)
			}
			if spans[row].Len == position {
				ending, order = append(ending, uint32(i)), append(order, row)
			} else {
				going = append(going, uint32(i))
			}
		}
		finished.Append(values, ending)
		next.Reset(0)
		next.Append(values, going)
		soFar, next = next, soFar
	}
	position := uint32(0)
	advance(r.presentRows(&u.rows), r.Args[1], position, true)
	r.byPosition(func(uint32) bool { return true }, func(rows []uint32, elements *vector.Vector) {
		if values := r.apply(0, rows, soFar, elements); values != nil {
			position++
			advance(rows, values, position, false)
		}
	})
	if r.err == nil && len(r.Lambdas) > 1 {
		finished = r.apply(1, order, finished)
	}
	if r.err != nil {
		return
	}
	places := u.taken[0]
	vector.Fill(places, absent)
	for i, row := range order {
		places[row] = uint32(i)
	}
	r.gatherOrNull(r.Out, finished, places)
}

func bindArraySort(r *Request) (*Scalar, error) {
	if _, err := r.partsOf(0, types.ArrayKind); err != nil {
		return nil, err
	}
	if len(r.Args) == 1 {
		return returnsFirst(AnyParam).resolving(orderedElements).batch(func(r *runner) {
			r.sortElements(func(int) (descending, nullsFirst bool) { return false, false })
		})(r)
	}
	if r.kindOf(1) != types.IntKind {
		return nil, sqlerr.LambdaResultType.New("The comparator of `array_sort` must return INT, not %s.", r.Args[1].Type.SQL())
	}
	return returnsFirst(AnyParam, AnyParam).orError().batch(sortByLambda)(r)
}

// mergeStep is a merge of two sorted runs that is under way.
type mergeStep struct{ left, leftEnd, right, rightEnd, out uint32 }

// sortByLambda is a stable bottom-up merge sort. Each call of the comparator
// moves every merge of one width, in every row, on by one element.
func sortByLambda(r *runner) {
	spans := r.Out.Values[vector.Span]()
	u, _ := r.unnest(spans)
	elements, total := r.elementsOf(0), len(r.rowList)
	if elements.Type.Kind == types.NullKind {
		r.Out.Children()[0].Reset(total)
		return
	}
	longest := uint32(0)
	for _, span := range spans {
		longest = max(longest, span.Len)
	}
	order, merged, steps := r.rowList, u.indexes, r.spare[mergeStep](0, total/2)
	for width := uint32(1); width < longest; width *= 2 {
		copy(merged, order)
		steps = steps[:0]
		for _, span := range spans {
			for start, end := span.Offset, span.Offset+span.Len; start+width < end; start += 2 * width {
				steps = append(steps, mergeStep{start, start + width, start + width, min(start+2*width, end), start})
			}
		}
		for len(steps) > 0 {
			if steps = r.advanceMerges(u, steps, order, merged); r.err != nil {
				return
			}
		}
		order, merged = merged, order
	}
	r.Out.Children()[0].Gather(elements, order)
}

// advanceMerges takes one step of each merge, and returns those that are not done.
func (r *runner) advanceMerges(u *unnested, steps []mergeStep, order, merged []uint32) []mergeStep {
	rows, lefts, rights := r.spare[uint32](1, len(steps)), r.spare[uint32](2, len(steps)), r.spare[uint32](3, len(steps))
	for i, step := range steps {
		rows[i], lefts[i], rights[i] = u.rows[step.out], order[step.left], order[step.right]
	}
	elements := r.elementsOf(0)
	earlier, later := u.part(r, 2, elements.Type), u.part(r, 3, elements.Type)
	earlier.Gather(elements, lefts)
	later.Gather(elements, rights)
	// Java asks whether the later element is the lesser, which shows where a comparator is not symmetric.
	signs := r.apply(0, rows, later, earlier)
	if signs == nil {
		return nil
	}
	if slices.Contains(signs.Nulls(), true) {
		r.err = sqlerr.ComparatorGaveNull.New("The comparator of `array_sort` returned NULL. It must return 0 for elements that tie.")
		return nil
	}
	left := steps[:0]
	for i, sign := range signs.Values[int32]() {
		step := steps[i]
		if sign < 0 {
			merged[step.out], step.right = rights[i], step.right+1
		} else {
			merged[step.out], step.left = lefts[i], step.left+1
		}
		if step.out++; step.left < step.leftEnd && step.right < step.rightEnd {
			left = append(left, step)
		} else {
			copy(merged[step.out:], order[step.left:step.leftEnd])
			copy(merged[step.out:], order[step.right:step.rightEnd])
		}
	}
	return left
}

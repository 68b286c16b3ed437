package function

import (
	"cmp"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// This file holds what the functions of arrays and maps share.

// maxElements is Spark's limit on the size of one array, string or binary.
const maxElements = math.MaxInt32 - 15

func (r *runner) span(arg, row int) vector.Span { return r.Args[arg].Values[vector.Span]()[row] }

// elementsOf returns the elements of an array argument, or the keys of a map.
func (r *runner) elementsOf(arg int) *vector.Vector { return r.Args[arg].Children()[0] }

// tooMany fails the row if a result would be larger than Spark allows.
func (r *runner) tooMany(count int64) bool {
	if count > maxElements {
		r.fail[bool](sqlerr.CollectionTooLarge, "A value would have %d elements, but the limit is %d.", count, maxElements)
	}
	return count > maxElements
}

func (r *runner) take(row uint32) { r.takeSpan(vector.Span{Offset: row, Len: 1}) }

func (r *runner) takeSpan(span vector.Span) { r.rowList = appendSpan(r.account, r.rowList, span) }

// listRows sets the result's spans to the parts of rowList that body takes for each row.
func (r *runner) listRows(body func(row int)) {
	r.rowList = r.rowList[:0]
	r.produce(func(row int) vector.Span {
		start := len(r.rowList)
		body(row)
		return vector.Span{Offset: uint32(start), Len: uint32(len(r.rowList) - start)}
	})
}

// selecting finishes a signature whose result is some elements of its first
// argument, which body takes.
func (s signature) selecting(body func(r *runner, row int, span vector.Span)) binder {
	return s.batch(func(r *runner) {
		r.listRows(func(row int) { body(r, row, r.span(0, row)) })
		r.Out.Children()[0].Gather(r.elementsOf(0), r.rowList)
	})
}

// appending finishes a signature whose body appends a row's elements to the result's children.
func (s signature) appending(body func(r *runner, row int, elements *vector.Vector)) binder {
	return s.batch(func(r *runner) {
		elements := r.Out.Children()[0]
		r.produce(func(row int) vector.Span {
			start := elements.Len()
			body(r, row, elements)
			return vector.Span{Offset: uint32(start), Len: uint32(elements.Len() - start)}
		})
	})
}

func appendElements(dst, src *vector.Vector, span vector.Span) {
	dst.AppendRange(src, int(span.Offset), int(span.Offset+span.Len))
}

// appendPiece adds to a vector of strings one that lies in an argument.
func appendPiece(dst *vector.Vector, s string) {
	last := dst.Len()
	dst.Resize(last + 1)
	dst.Values[vector.View]()[last] = piece(s).view()
}

// absent is the element of a row that is to be NULL.
const absent = math.MaxUint32

// picking finishes a signature whose result is the one element of its first
// argument, or value of that map, that choose returns.
func (s signature) picking(choose func(r *runner, row int, span vector.Span) uint32) binder {
	return s.orNull().batch(func(r *runner) {
		children := r.Args[0].Children()
		values, rows := children[len(children)-1], r.spare[uint32](0, r.Rows)
		vector.Fill(rows, absent)
		r.eachRow(func(r *runner, row int) {
			if element := choose(r, row, r.span(0, row)); !r.stopped {
				rows[row] = element
			}
		})
		if values.Len() == 0 {
			r.Out.SetAllNull()
			return
		}
		missing := r.spare[bool](1, r.Rows)
		for row, element := range rows {
			if missing[row] = element == absent; missing[row] {
				rows[row] = 0
			}
		}
		r.Out.Gather(values, rows)
		addNulls(r.Out, missing)
	})
}

// search returns the first element of a span that equals a row of an argument.
func (r *runner) search(span vector.Span, arg, row int) uint32 {
	elements := r.elementsOf(0)
	for e := span.Offset; e < span.Offset+span.Len; e++ {
		if vector.Compare(elements, int(e), r.Args[arg], row) == 0 {
			return e
		}
	}
	return absent
}

// firstEquals returns, for each element of a span, the place in the span of the
// first one that equals it. The result lasts until the next call.
func (r *runner) firstEquals(v *vector.Vector, span vector.Span, signedZeros bool) []uint32 {
	compare := func(a, b uint32) int {
		i, j := int(span.Offset+a), int(span.Offset+b)
		order := vector.Compare(v, i, v, j)
		if order == 0 && signedZeros && v.Type.Floating() {
			return cmp.Compare(vector.Bit(isNegativeZero(v, i)), vector.Bit(isNegativeZero(v, j)))
		}
		return order
	}
	order, firsts := r.spare[uint32](0, int(span.Len)), r.spare[uint32](1, int(span.Len))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	for i, e := range order {
		if firsts[e] = e; i > 0 && compare(order[i-1], e) == 0 {
			firsts[e] = firsts[order[i-1]]
		}
	}
	return firsts
}

func isNegativeZero(v *vector.Vector, row int) bool {
	return !v.IsNull(row) && math.Float64bits(floatAt(v, row)) == 1<<63
}

// checkKeys fails the row unless a span of keys can be a map's. It turns -0.0 into 0.0.
func (r *runner) checkKeys(keys *vector.Vector, span vector.Span) {
	for e := int(span.Offset); keys.Type.Floating() && e < int(span.Offset+span.Len); e++ {
		if isNegativeZero(keys, e) {
			clear(keys.Bytes()[e*keys.Layout.Width():][:keys.Layout.Width()])
		}
	}
	for i, first := range r.firstEquals(keys, span, false) {
		switch e := int(span.Offset) + i; {
		case keys.IsNull(e):
			r.fail[bool](sqlerr.NullMapKey, "A map cannot have NULL as a key.")
			return
		case int(first) != i:
			r.fail[bool](sqlerr.DuplicateMapKey, "A map cannot have the key %s twice.", text.Printer{Zone: r.zone, Pretty: true}.Append(nil, keys, e))
			return
		}
	}
}

// checkedMap adds to a function that makes maps the checks of their keys.
func checkedMap(bind binder) binder {
	return func(request *Request) (*Scalar, error) {
		bound, err := bind(request)
		if err != nil {
			return nil, err
		}
		if key := bound.Result.Element(); holdsKind(key, types.MapKind) {
			return nil, sqlerr.InvalidMapKeyType.New("The key of a map cannot be or hold a map, as %s does.", key.SQL())
		}
		bound.MayFail = true
		bound.NewKernel = followedBy(bound.NewKernel, signature{}.scalar(request.Settings, func(r *runner) {
			r.eachRow(func(r *runner, row int) { r.checkKeys(r.Out.Children()[0], r.Out.Values[vector.Span]()[row]) })
		}).NewKernel)
		return bound, nil
	}
}

func holdsKind(t types.Type, kind types.Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return holdsKind(f.Type, kind) })
}

// unify casts every stride-th argument from first on to their common type, and returns it as a field.
func (r *Request) unify(bound *Scalar, first, stride int, class *sqlerr.Class) (types.Field, error) {
	var field types.Field
	var all []types.Type
	for i := first; i < len(r.Args); i += stride {
		all, field.Nullable = append(all, bound.Args[i]), field.Nullable || r.Args[i].Nullable
	}
	var ok bool
	if field.Type, ok = CommonType(r.Settings, all...); !ok {
		return field, class.New("The arguments of `%s` have no type in common: %v.", r.Name, all)
	}
	for i := first; i < len(r.Args); i += stride {
		field.Nullable = field.Nullable || !r.Settings.ANSI && !bound.Args[i].Equal(field.Type)
		bound.Args[i] = field.Type
	}
	return field, nil
}

// orderedElements refuses an array whose elements cannot be compared.
func orderedElements(r *Request, bound *Scalar) error {
	if element := bound.Args[0].Element(); !element.Orderable() {
		return sqlerr.InvalidOrderingType.New("`%s` cannot compare values of type %s.", r.Name, element.SQL())
	}
	return nil
}

// sameAsElements casts an argument and the first one's elements, or keys, to a common type.
func sameAsElements(arg int) func(*Request, *Scalar) error {
	return func(r *Request, bound *Scalar) error {
		holder, class := &bound.Args[0], sqlerr.ArrayArgumentsDiffer
		if holder.Kind == types.MapKind {
			class = sqlerr.MapArgumentsDiffer
		}
		common, ok := CommonTypeWithoutStrings(r.Settings, holder.Element(), bound.Args[arg])
		if !ok {
			return class.New("`%s` cannot match %s with the elements of %s.", r.Name, bound.Args[arg].SQL(), holder.SQL())
		}
		holder.Fields = slices.Clone(holder.Fields)
		holder.Fields[0].Type, bound.Args[arg] = common, common
		return nil
	}
}

func elementType(args []types.Type) types.Type { return args[0].Fields[len(args[0].Fields)-1].Type }

// interleave fills dst with every stride-th argument from first on, a row at a time.
func (r *runner) interleave(dst *vector.Vector, first, stride int) {
	stacks := r.state[[2]*vector.Vector]()
	if stacks[first] == nil {
		stacks[first] = vector.New(r.account, dst.Type)
	}
	stacked, count := stacks[first], len(r.Args)/stride
	stacked.Reset(0)
	for i := first; i < len(r.Args); i += stride {
		stacked.Append(r.Args[i], nil)
	}
	rows, spans := r.spare[uint32](0, count*r.Rows), r.Out.Values[vector.Span]()
	for row := range r.Rows {
		spans[row] = vector.Span{Offset: uint32(row * count), Len: uint32(count)}
		for i := range count {
			rows[row*count+i] = uint32(i*r.Rows + row)
		}
	}
	dst.Gather(stacked, rows)
}

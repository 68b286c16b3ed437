package function

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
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

func (r *runner) take(row uint32) { r.rowList = push(r.account, r.rowList, row) }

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
	return s.batch(func(r *runner) { r.selectElements(func(row int, span vector.Span) { body(r, row, span) }) })
}

func (r *runner) selectElements(body func(row int, span vector.Span)) {
	spans := r.Args[0].Values[vector.Span]()
	r.listRows(func(row int) { body(row, spans[row]) })
	r.Out.Children()[0].Gather(r.elementsOf(0), r.rowList)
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
// argument that choose returns.
func (s signature) picking(choose func(r *runner, row int, span vector.Span) uint32) binder {
	return s.orNull().batch(func(r *runner) { r.pick(choose) })
}

func (r *runner) pick(choose func(r *runner, row int, span vector.Span) uint32) {
	spans, rows := r.Args[0].Values[vector.Span](), r.spare[uint32](0, r.Rows)
	vector.Fill(rows, absent)
	r.eachRow(func(r *runner, row int) {
		if element := choose(r, row, spans[row]); !r.stopped {
			rows[row] = element
		}
	})
	r.gatherOrNull(r.Out, r.elementsOf(0), rows)
}

// lookingUp finishes a signature whose result is the value of a key in a map.
func (s signature) lookingUp() binder {
	return s.orNull().batch(func(r *runner) {
		rows := r.spare[uint32](0, r.Rows)
		vector.Fill(rows, absent)
		r.searchEach(func(row int, entry uint32) { rows[row] = entry })
		r.gatherOrNull(r.Out, r.Args[0].Children()[1], rows)
	})
}

// gatherOrNull is Gather with NULL for each of rows that is absent. It changes those.
func (r *runner) gatherOrNull(out, values *vector.Vector, rows []uint32) {
	if values.Len() == 0 {
		out.Reset(len(rows))
		out.SetAllNull()
		return
	}
	missing, count := r.spare[bool](missingSlot, len(rows)), 0
	for i, row := range rows {
		missing[i] = row == absent
		rows[i], count = row*uint32(vector.Bit(row != absent)), count+vector.Bit(row == absent)
	}
	if out.Gather(values, rows); count > 0 {
		addNulls(out, missing)
	}
}

// concatenateSides fills both with the elements or keys of the first argument
// and then the second, for one row after another that is not NULL.
func (r *runner) concatenateSides(both *vector.Vector) {
	both.Reset(0)
	r.eachRow(func(r *runner, row int) {
		appendElements(both, r.elementsOf(0), r.span(0, row))
		appendElements(both, r.elementsOf(1), r.span(1, row))
	})
}

// push appends to a buffer from the account.
func push[T any](account *memory.Account, values []T, value T) []T {
	values = account.Resize(values, len(values)+1)
	values[len(values)-1] = value
	return values
}

func asBytes[T any](values []T) []byte { return memory.Reinterpret[byte](values) }

// checkKeys makes the result's entries those of maps: no key is NULL or -0.0,
// and one that repeats is an error or, by a setting, takes its last value.
func checkKeys(r *runner) {
	keys, spans := r.Out.Children()[0], r.Out.Values[vector.Span]()
	repeats := false
	r.eachRow(func(r *runner, row int) {
		span := spans[row]
		if hasNullIn(keys, span) {
			r.fail[bool](sqlerr.NullMapKey, "A map cannot have NULL as a key.")
			return
		}
		for i, first := range r.firstEquals(keys, span, false) {
			if repeats = repeats || int(first) != i; repeats && !r.settings.LastMapKeyWins {
				r.fail[bool](sqlerr.DuplicateMapKey, "A map cannot have the key %s twice. To keep its last value, set spark.sql.mapKeyDedupPolicy to LAST_WIN.",
					text.Printer{Zone: r.zone, Pretty: true}.Append(nil, keys, int(span.Offset)+i))
				return
			}
		}
	})
	if r.err == nil && (repeats || keys.Type.Floating()) {
		r.rebuildEntries()
	}
}

func (r *runner) rebuildEntries() {
	u, parts, spans := r.state[unnested](), r.Out.Children(), r.Out.Values[vector.Span]()
	u.taken[0], u.taken[1] = u.taken[0][:0], u.taken[1][:0]
	r.produce(func(row int) vector.Span {
		span, start := spans[row], len(u.taken[0])
		firsts := r.firstEquals(parts[0], span, false)
		for i, first := range firsts {
			if entry := span.Offset + uint32(i); int(first) == i {
				firsts[i] = uint32(len(u.taken[0]))
				u.taken[0], u.taken[1] = push(r.account, u.taken[0], entry), push(r.account, u.taken[1], entry)
			} else {
				u.taken[1][firsts[first]] = entry
			}
		}
		return vector.Span{Offset: uint32(start), Len: uint32(len(u.taken[0]) - start)}
	})
	for i, part := range parts {
		kept := u.part(r, i, part.Type)
		kept.Gather(part, u.taken[i])
		part.Refer(kept)
	}
	for e, keys := 0, parts[0]; keys.Type.Floating() && e < keys.Len(); e++ {
		if floatAt(keys, e) == 0 {
			clear(keys.Bytes()[e*keys.Layout.Width():][:keys.Layout.Width()])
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
		if key := bound.Result.Element(); key.Holds(types.MapKind) || key.Holds(types.VariantKind) {
			return nil, sqlerr.InvalidMapKeyType.New("The key of a map cannot be or hold a map or a variant, as %s does.", key.SQL())
		}
		bound.MayFail = true
		bound.NewKernel = followedBy(bound.NewKernel, signature{}.scalar(request.Settings, checkKeys).NewKernel)
		return bound, nil
	}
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
	kept := r.state[struct {
		stacks [2]*vector.Vector
		rows   int
		places []uint32
	}]()
	stacks := &kept.stacks
	if stacks[first] == nil {
		stacks[first] = vector.New(r.account, dst.Type)
	}
	stacked, count := stacks[first], len(r.Args)/stride
	for row, spans := 0, r.Out.Values[vector.Span](); row < len(spans); row++ {
		spans[row] = vector.Span{Offset: uint32(row * count), Len: uint32(count)}
	}
	// The places depend only on the number of rows, which seldom changes.
	if kept.rows != r.Rows {
		kept.rows, kept.places = r.Rows, r.account.Reuse(kept.places, count*r.Rows)
		for row := range r.Rows {
			for i := range count {
				kept.places[row*count+i] = uint32(i*r.Rows + row)
			}
		}
	}
	stacked.Reset(0)
	for i := first; i < len(r.Args); i += stride {
		stacked.Append(r.Args[i], nil)
	}
	dst.Gather(stacked, kept.places)
}

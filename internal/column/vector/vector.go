// Package vector holds columns of values outside the Go heap.
//
// A batch is on loan for the length of one call, and is not to be changed.
// Whoever wants a value for longer copies it with Append, strings included.
// The bytes under a NULL mean nothing: a number there may be read, but a View
// or Span there must not be followed.
package vector

import (
	"sync/atomic"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
)

// Form says how a vector's rows map to its stored values.
type Form uint8

// The forms. Only vectors at the top of a batch can be other than Flat: the
// children of a nested vector and the values of a dictionary never are.
const (
	Flat     Form = iota // one value per row
	Constant             // one value, and one NULL flag, for all rows
	Coded                // one code per row, into a Dictionary; NULL is one of its entries
)

// Span is the part of its children that an array or map value takes.
type Span struct{ Offset, Len uint32 }

// Dictionary holds the values of coded vectors. They need not be distinct, and
// some may belong to no row.
type Dictionary struct {
	// ID is never given to other values, so what was worked out per entry
	// holds for every later batch with the same ID.
	ID     uint64
	Values *Vector
}

var lastDictionaryID atomic.Uint64

// NewDictionary names flat values, which must not change while it is in use.
func NewDictionary(values *Vector) *Dictionary {
	return &Dictionary{ID: lastDictionaryID.Add(1), Values: values}
}

// Vector is a column of any length. It shows either its own buffers, which it
// reuses from one Reset to the next, or those of a vector that it refers to.
type Vector struct {
	Type   types.Type
	Layout types.Layout

	form       Form
	rows       int
	stored     int            // the number of values, or of codes
	data       unsafe.Pointer // the values, or the codes
	nulls      []bool
	children   []*Vector
	dictionary *Dictionary

	account     *memory.Account
	ownData     []byte
	ownNulls    []bool
	ownChildren []*Vector
	arena       memory.Arena
}

// New returns an empty flat vector whose buffers will come from the account.
func New(account *memory.Account, t types.Type) *Vector {
	v := &Vector{Type: t, Layout: t.Layout(), account: account, arena: account.NewArena()}
	for _, field := range t.Fields {
		v.ownChildren = append(v.ownChildren, New(account, field.Type))
	}
	v.children = v.ownChildren
	return v
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.rows }

// Form returns how rows map to values.
func (v *Vector) Form() Form { return v.form }

// Values returns the values of a flat vector, or the one of a constant. T is
// the Go type of the vector's layout, or another of the same width.
func (v *Vector) Values[T any]() []T {
	if v.form == Coded || int(unsafe.Sizeof(*new(T))) != v.Layout.Width() {
		panic("vector: values taken in the wrong form or width")
	}
	return unsafe.Slice((*T)(v.data), v.stored)
}

// Bytes returns the memory of Values.
func (v *Vector) Bytes() []byte { return unsafe.Slice((*byte)(v.data), v.stored*v.Layout.Width()) }

// Nulls returns a flag for each of Values, or nil, which means that none is NULL.
func (v *Vector) Nulls() []bool { return v.nulls }

// Codes returns the dictionary entry of each row of a coded vector.
func (v *Vector) Codes() []uint32 { return unsafe.Slice((*uint32)(v.data), v.stored) }

// Dictionary returns the dictionary of a coded vector, and otherwise nil.
func (v *Vector) Dictionary() *Dictionary { return v.dictionary }

// Children returns a struct's fields, an array's elements, or a map's keys and
// values. Under a NULL struct, the fields are well-formed but mean nothing.
func (v *Vector) Children() []*Vector { return v.children }

// Arena returns the place for the bytes of long strings that are written to
// the vector. Reset empties it.
func (v *Vector) Arena() *memory.Arena { return &v.arena }

// Locate returns where a row's value is stored, whatever the form. It is for
// paths that are seldom taken; kernels work on whole slices.
func (v *Vector) Locate(row int) (values *Vector, index int) {
	switch v.form {
	case Constant:
		return v, 0
	case Coded:
		return v.dictionary.Values, int(v.Codes()[row])
	default:
		return v, row
	}
}

// IsNull reports whether a row is NULL, whatever the form.
func (v *Vector) IsNull(row int) bool {
	values, i := v.Locate(row)
	return values.nulls != nil && values.nulls[i]
}

// MayHaveNulls is false when no row can be NULL.
func (v *Vector) MayHaveNulls() bool {
	return v.nulls != nil || v.form == Coded && v.dictionary.Values.nulls != nil
}

// Reset makes the vector flat, with rows arbitrary values of its own and no
// NULL. A struct's children get as many rows, and those of an array or map none.
func (v *Vector) Reset(rows int) {
	v.own(Flat, rows, rows, v.Layout.Width())
	v.children = v.ownChildren
	if v.Layout != types.StructLayout {
		rows = 0
	}
	for _, child := range v.children {
		child.Reset(rows)
	}
	if v.Type.Kind == types.NullKind {
		v.SetAllNull()
	}
}

// ResetCoded makes the vector coded, and returns its codes to be filled.
func (v *Vector) ResetCoded(rows int, dictionary *Dictionary) []uint32 {
	v.own(Coded, rows, rows, 4)
	v.children, v.dictionary = nil, dictionary
	return v.Codes()
}

func (v *Vector) own(form Form, rows, stored, width int) {
	v.ownData = v.account.Reuse(v.ownData, stored*width)
	v.form, v.rows, v.stored = form, rows, stored
	v.data, v.nulls, v.dictionary = unsafe.Pointer(unsafe.SliceData(v.ownData)), nil, nil
	v.arena.Reset()
}

// Resize changes the length of a vector that was Reset, keeping its rows. New
// rows are arbitrary and not NULL. The buffers may move.
func (v *Vector) Resize(rows int) {
	before := v.rows
	v.ownData = v.account.Resize(v.ownData, rows*v.Layout.Width())
	v.rows, v.stored, v.data = rows, rows, unsafe.Pointer(unsafe.SliceData(v.ownData))
	if v.nulls != nil {
		v.ownNulls = v.account.Resize(v.ownNulls, rows)
		v.nulls = v.ownNulls
		clear(v.nulls[min(before, rows):])
	}
	if v.Layout == types.StructLayout {
		for _, child := range v.children {
			child.Resize(rows)
		}
	}
	if v.Type.Kind == types.NullKind {
		Fill(v.MutableNulls()[min(before, rows):], true)
	}
}

// Repeat turns a vector of one flat or constant value into a constant of rows rows.
func (v *Vector) Repeat(rows int) { v.form, v.rows = Constant, rows }

// MutableNulls returns the NULL flags of a vector that was Reset, to be set.
func (v *Vector) MutableNulls() []bool {
	if v.nulls == nil {
		v.ownNulls = v.account.Reuse(v.ownNulls, v.stored)
		v.nulls = v.ownNulls
		clear(v.nulls)
	}
	return v.nulls
}

// SetNull makes one row NULL.
func (v *Vector) SetNull(row int) {
	v.MutableNulls()[row] = true
	if v.Layout == types.StructLayout {
		for _, child := range v.children {
			child.SetNull(row)
		}
	}
}

// SetAllNull makes every row NULL.
func (v *Vector) SetAllNull() {
	Fill(v.MutableNulls(), true)
	if v.Layout == types.StructLayout {
		for _, child := range v.children {
			child.SetAllNull()
		}
	}
}

// ShowNulls makes the vector show flags that someone else owns; nil means no NULL.
func (v *Vector) ShowNulls(nulls []bool) { v.nulls = nulls }

// SetBytes stores a copy of b in one row of a string or binary vector.
func (v *Vector) SetBytes(row int, b []byte) { v.Values[View]()[row] = CopyView(&v.arena, b) }

// Borrow makes a vector without children flat, showing values that lie in a
// memory buffer of someone else's.
func (v *Vector) Borrow(values []byte) {
	v.form, v.rows = Flat, len(values)/v.Layout.Width()
	v.stored, v.data, v.nulls, v.dictionary = v.rows, unsafe.Pointer(unsafe.SliceData(values)), nil, nil
}

// BorrowCodes makes the vector coded, showing codes that someone else owns.
func (v *Vector) BorrowCodes(codes []uint32, dictionary *Dictionary) {
	v.form, v.rows, v.stored = Coded, len(codes), len(codes)
	v.data, v.nulls, v.children, v.dictionary = unsafe.Pointer(unsafe.SliceData(codes)), nil, nil, dictionary
}

// Refer makes the vector show the rows of src, which has the same layout,
// for as long as src does not change. Nothing is copied.
func (v *Vector) Refer(src *Vector) {
	v.form, v.rows, v.stored, v.data = src.form, src.rows, src.stored, src.data
	v.nulls, v.children, v.dictionary = src.nulls, src.children, src.dictionary
}

// Slice is Refer for the rows of src from first up to end.
func (v *Vector) Slice(src *Vector, first, end int) {
	v.Refer(src)
	if v.rows = end - first; v.form == Constant {
		return
	}
	width := v.Layout.Width()
	if v.form == Coded {
		width = 4
	}
	if v.stored = v.rows; v.rows > 0 {
		v.data = unsafe.Add(v.data, first*width)
	}
	if v.nulls != nil {
		v.nulls = v.nulls[first:end]
	}
	if v.form == Flat && v.Layout == types.StructLayout {
		v.children = v.ownChildren
		for i, child := range v.children {
			child.Slice(src.children[i], first, end)
		}
	}
}

// Free gives the buffers back before the account is closed, and leaves the vector empty.
func (v *Vector) Free() {
	v.account.Free(v.ownData)
	v.account.Free(v.ownNulls)
	v.arena.Free()
	v.ownData, v.ownNulls = nil, nil
	for _, child := range v.ownChildren {
		child.Free()
	}
	v.Reset(0)
}

// Fill sets every one of values.
func Fill[T any](values []T, value T) {
	if len(values) == 0 {
		return
	}
	values[0] = value
	for filled := 1; filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
}

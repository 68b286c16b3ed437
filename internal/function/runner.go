package function

import (
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// runner is one worker's state for a function that a signature declares.
type runner struct {
	*Call
	settings *conf.Settings
	account  *memory.Account
	zone     *civil.Zone
	lenient  bool
	defaults []vector.Value

	row     int
	stopped bool // the row has no value: it is NULL, or err is set
	err     error

	buffer    []byte   // where one string result is built
	converted [][]byte // per argument, and last for the result, values in another Go type
	rowList   []uint32 // the rows of a child that the result takes
	kept      any
}

// null, when a body returns it, makes the row NULL.
func (r *runner) null[R any]() (none R) {
	r.stopped = true
	return none
}

// fail, when a body returns it, ends the query.
func (r *runner) fail[R any](class *sqlerr.Class, format string, args ...any) R {
	return r.raise[R](class.New(format, args...))
}

func (r *runner) raise[R any](err error) R {
	if r.err == nil {
		r.err = err
	}
	return r.null[R]()
}

// reject is fail with ANSI on, and null with it off or in a try_ function.
func (r *runner) reject[R any](class *sqlerr.Class, format string, args ...any) R {
	if r.lenient {
		return r.null[R]()
	}
	return r.fail[R](class, format, args...)
}

// state returns what the function keeps from call to call, which starts as zero.
func (r *runner) state[T any]() *T {
	if r.kept == nil {
		r.kept = new(T)
	}
	return r.kept.(*T)
}

// scratch returns an empty buffer in which to build a string for built.
func (r *runner) scratch() []byte { return r.buffer[:0] }

// built returns b as a string that lasts until the next row.
func (r *runner) built(b []byte) string {
	r.buffer = b
	return text.Borrow(b)
}

// bytesOf returns the bytes of s, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// shown returns the current row of an argument, for an error message.
func (r *runner) shown(arg int) string {
	const limit = 200
	b := text.Printer{Zone: r.zone, Pretty: true}.Append(nil, r.Args[arg], r.row)
	if len(b) > limit {
		b = append(b[:limit], "..."...)
	}
	if r.Args[arg].Type.Kind == types.StringKind {
		return "'" + string(b) + "'"
	}
	return string(b)
}

// operand is the values of a flat or constant argument.
type operand[T any] struct {
	values []T
	mask   int // 0 for a constant
}

func (o operand[T]) at(row int) T { return o.values[row&o.mask] }

// operand returns an argument, or its default. T is the Go type of its layout,
// or string for a string or binary, int64 for any integer, float64 for a FLOAT,
// or decimal.Int128 for any decimal or integer. Results may have these types too.
func (r *runner) operand[T any](arg int) operand[T] {
	if arg >= len(r.Args) {
		return operand[T]{[]T{r.defaults[arg].(T)}, 0}
	}
	v, mask, count := r.Args[arg], -1, r.Rows
	if v.Form() == vector.Constant {
		mask, count = 0, 1
	}
	if _, isString := any((*T)(nil)).(*string); !isString && int(unsafe.Sizeof(*new(T))) == v.Layout.Width() {
		return operand[T]{v.Values[T](), mask}
	}
	values := r.spare[T](arg, count)
	switch wide := any(&values[:1][0]).(type) {
	case *string:
		borrowStrings(unsafe.Slice(wide, count), v)
	case *int64:
		convertFrom(unsafe.Slice(wide, count), v)
	case *float64:
		convertFrom(unsafe.Slice(wide, count), v)
	case *decimal.Int128:
		narrow := r.spare[int64](len(r.Args)+len(r.defaults)+1, count)
		convertFrom(narrow, v)
		for i, x := range narrow {
			unsafe.Slice(wide, count)[i] = decimal.From64(x)
		}
	default:
		panic("function: an argument was taken as the wrong type")
	}
	return operand[T]{values, mask}
}

// borrowStrings writes string headers as plain words, since they lie outside the Go heap.
func borrowStrings(dst []string, v *vector.Vector) {
	headers, views, nulls := memory.Reinterpret[[2]uint64](dst), v.Values[vector.View](), v.Nulls()
	for i := range headers {
		view := &views[i]
		headers[i] = [2]uint64{view.Tail, uint64(view.Len())}
		if view.Inline() {
			headers[i][0] = uint64(memory.AddressOf(view)) + 4
		}
		if nulls != nil && nulls[i] {
			headers[i] = [2]uint64{}
		}
	}
}

func (r *runner) spare[T any](slot, count int) []T {
	for len(r.converted) <= slot {
		r.converted = append(r.converted, nil)
	}
	r.converted[slot] = r.account.Reuse(r.converted[slot], max(count, 1)*int(unsafe.Sizeof(*new(T))))
	return memory.Reinterpret[T](r.converted[slot])[:count]
}

// eachRow runs body on the rows that are not NULL already, until one fails.
func (r *runner) eachRow(body func(r *runner, row int)) {
	nulls := r.Out.Nulls()
	if r.Out.Type.Kind == types.NullKind {
		nulls = r.nullArguments()
	}
	for row := range r.Rows {
		if nulls != nil && nulls[row] {
			continue
		}
		r.row = row
		if body(r, row); r.stopped && !r.resume() {
			return
		}
	}
}

// nullArguments flags the rows with a NULL argument, where Out cannot tell.
func (r *runner) nullArguments() []bool {
	nulls := r.spare[bool](len(r.Args)+len(r.defaults), r.Rows)
	clear(nulls)
	for _, arg := range r.Args {
		for row := range nulls {
			nulls[row] = nulls[row] || arg.IsNull(row)
		}
	}
	return nulls
}

func (r *runner) resume() bool {
	r.stopped = false
	r.Out.SetNull(r.row)
	return r.err == nil
}

func (r *runner) unary[A, R any](f func(*runner, A) R) {
	a := r.operand[A](0)
	r.produce(func(i int) R { return f(r, a.at(i)) })
}

// piece is a string result that is part of an argument, and so need not be copied.
type piece string

func (p piece) view() vector.View {
	if p == "" {
		return vector.View{}
	}
	return vector.ViewAt(memory.AddressOf(unsafe.StringData(string(p))), len(p))
}

// produce sets each row that is not NULL already to what value returns for it.
func (r *runner) produce[R any](value func(row int) R) {
	if produceString, ok := any(value).(func(int) string); ok {
		views, arena := r.Out.Values[vector.View](), r.Out.Arena()
		r.fill(views, func(row int) vector.View { return vector.CopyView(arena, bytesOf(produceString(row))) })
		return
	}
	if producePiece, ok := any(value).(func(int) piece); ok {
		r.fill(r.Out.Values[vector.View](), func(row int) vector.View { return producePiece(row).view() })
		return
	}
	if int(unsafe.Sizeof(*new(R))) == r.Out.Layout.Width() {
		r.fill(r.Out.Values[R](), value)
		return
	}
	values := r.spare[R](len(r.Args)+len(r.defaults), r.Rows)
	r.fill(values, value)
	switch wide := any(&values[:1][0]).(type) {
	case *int64:
		convertTo(r.Out, unsafe.Slice(wide, r.Rows))
	case *float64:
		convertTo(r.Out, unsafe.Slice(wide, r.Rows))
	case *decimal.Int128:
		narrow := r.Out.Values[int64]()
		for i, x := range unsafe.Slice(wide, r.Rows) {
			narrow[i] = int64(x.Lo)
		}
	default:
		panic("function: a result was given as the wrong type")
	}
}

func (r *runner) fill[R any](dst []R, value func(row int) R) {
	nulls := r.Out.Nulls()
	for row := range dst {
		if nulls != nil && nulls[row] {
			continue
		}
		r.row = row
		if dst[row] = value(row); r.stopped && !r.resume() {
			return
		}
	}
}

type machineNumber interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func convertSlice[To, From machineNumber](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
}

// convertFrom converts a vector of Booleans or machine numbers as Go does.
func convertFrom[To machineNumber](dst []To, v *vector.Vector) {
	switch v.Layout {
	case types.BoolLayout, types.Int8Layout:
		convertSlice(dst, v.Values[int8]())
	case types.Int16Layout:
		convertSlice(dst, v.Values[int16]())
	case types.Int32Layout:
		convertSlice(dst, v.Values[int32]())
	case types.Int64Layout:
		convertSlice(dst, v.Values[int64]())
	case types.Float32Layout:
		convertSlice(dst, v.Values[float32]())
	default:
		convertSlice(dst, v.Values[float64]())
	}
}

// convertTo is the reverse of convertFrom.
func convertTo[From machineNumber](v *vector.Vector, src []From) {
	switch v.Layout {
	case types.Int8Layout:
		convertSlice(v.Values[int8](), src)
	case types.Int16Layout:
		convertSlice(v.Values[int16](), src)
	case types.Int32Layout:
		convertSlice(v.Values[int32](), src)
	case types.Int64Layout:
		convertSlice(v.Values[int64](), src)
	case types.Float32Layout:
		convertSlice(v.Values[float32](), src)
	default:
		convertSlice(v.Values[float64](), src)
	}
}

package function

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// defineAggregate registers an aggregate function. names holds its name and then its aliases.
func defineAggregate(names, doc string, bind func(*Request) (*Aggregate, error), examples ...Example) {
	all := strings.Fields(names)
	Register(&Definition{Name: all[0], Aliases: all[1:], Doc: doc, Examples: examples, BindAggregate: bind})
}

// blob is a part of a state that lies in an arena, and moves as it grows. What
// it leaves behind is never more than its final size.
type blob struct {
	at         memory.Address
	size, room uint32
}

func (b *blob) items[T any]() []T { return b.at.Slice[T](int(b.size) / int(unsafe.Sizeof(*new(T)))) }

// resize keeps the items that there are. New ones are arbitrary.
func (b *blob) resize[T any](arena *memory.Arena, count int) []T {
	size := count * int(unsafe.Sizeof(*new(T)))
	if size > math.MaxInt32 {
		panic(sqlerr.OutOfMemory.New("The state of an aggregate function cannot take more than 2 GiB for one group."))
	}
	if size > int(b.room) {
		old := b.items[byte]()
		b.room = max(uint32(size), 2*b.room, 32)
		b.at = arena.Words(int(b.room))
		copy(b.at.Slice[byte](size), old)
	}
	b.size = uint32(size)
	return b.at.Slice[T](count)
}

func (b *blob) assign[T any](arena *memory.Arena, items []T) {
	b.size = 0
	copy(b.resize[T](arena, len(items)), items)
}

// zeroed returns the items of a blob of fixed size, which starts as zeros.
func (b *blob) zeroed[T any](arena *memory.Arena, count int) []T {
	if b.size == 0 {
		clear(b.resize[T](arena, count))
	}
	return b.at.Slice[T](count)
}

// newBlobAggregate completes an aggregate whose state is nothing but blobs, each of which is saved as a binary.
func newBlobAggregate[S any](aggregate Aggregate, newFold func(*memory.Account, *memory.Arena) fold[S]) *Aggregate {
	count := int(unsafe.Sizeof(*new(S)) / unsafe.Sizeof(blob{}))
	blobsOf := func(state *S) []blob { return memory.AddressOf(state).Slice[blob](count) }
	aggregate.Growing, aggregate.Saved = true, slices.Repeat([]types.Type{types.Binary}, count)
	return newAggregate(aggregate, func(account *memory.Account) fold[S] {
		arena := new(account.NewArena())
		f := newFold(account, arena)
		f.save = func(states states[S], saved []*vector.Vector) error {
			for row := range states.rows {
				for i, b := range blobsOf(states.at(row)) {
					saved[i].Values[vector.View]()[row] = vector.ViewOf(b.items[byte]())
				}
			}
			return nil
		}
		f.load = func(states states[S], saved []*vector.Vector) {
			for row := range states.rows {
				for i, column := range saved {
					blobsOf(states.at(row))[i].assign(arena, column.Values[vector.View]()[row].Bytes())
				}
			}
		}
		return f
	})
}

// constant returns an argument that must be the same in every row and not NULL.
func (r *Request) constant(arg int) (vector.Value, error) {
	if err := r.CheckConstant(arg); err != nil {
		return nil, err
	}
	if r.Args[arg].Value == nil {
		return nil, sqlerr.NullArgument.New("Argument %d of `%s` cannot be NULL.", arg+1, r.Name)
	}
	return r.Args[arg].Value, nil
}

// constantCount returns an integer argument from least on, or otherwise if the call lacks it.
func (r *Request) constantCount(arg int, least, otherwise int) (int, error) {
	if arg >= len(r.Args) {
		return otherwise, nil
	}
	if t := r.Args[arg].Type; !t.Integral() && t.Kind != types.NullKind {
		return 0, r.WrongType(arg, "an integer")
	}
	value, err := r.constant(arg)
	if err != nil {
		return 0, err
	}
	n := integerOf(value)
	if n < int64(least) || n > math.MaxInt32 {
		return 0, sqlerr.ValueOutOfRange.New("Argument %d of `%s` must be from %d to %d, not %d.", arg+1, r.Name, least, math.MaxInt32, n)
	}
	return int(n), nil
}

// givenTypes returns the types of the arguments, with another for the first.
func (r *Request) givenTypes(first types.Type) []types.Type {
	all := []types.Type{first}
	for _, arg := range r.Args[1:] {
		all = append(all, arg.Type)
	}
	return all
}

// numberOf converts a constant number, or a string that is one.
func numberOf(value vector.Value, t types.Type) (float64, bool) {
	switch x := value.(type) {
	case decimal.Int128:
		return decimal.ToFloat64(x, t.Scale), true
	case float64:
		return x, true
	case float32:
		return float64(x), true
	case string:
		return text.ParseDouble(bytesOf(x))
	default:
		return float64(integerOf(value)), t.Integral()
	}
}

// measure moves between doubles and the values of a type that has a magnitude:
// a number, a date, a timestamp or an interval.
type measure struct {
	account *memory.Account
	doubles []float64
}

// measurable returns the type that a first argument is measured in.
func (r *Request) measurable() (types.Type, error) {
	if t := r.Args[0].Type; isDatetime(t) || isANSIInterval(t) {
		return t, nil
	}
	return r.Coerce(0, NumericParam)
}

// read returns a flat vector as doubles, which last until the next call.
func (m *measure) read(v *vector.Vector) []float64 {
	if v.Layout == types.Float64Layout {
		return v.Values[float64]()
	}
	m.doubles = m.account.Reuse(m.doubles, v.Len())
	switch {
	case v.Layout == types.Int128Layout:
		for i, x := range v.Values[decimal.Int128]() {
			m.doubles[i] = decimal.ToFloat64(x, v.Type.Scale)
		}
	case v.Type.Kind == types.DecimalKind:
		for i, x := range v.Values[int64]() {
			m.doubles[i] = decimal.ToFloat64(decimal.From64(x), v.Type.Scale)
		}
	default:
		convertFrom(m.doubles, v)
	}
	return m.doubles
}

// setMeasured stores a double in one row, dropping what the type cannot hold.
func setMeasured(out *vector.Vector, row int, x float64) {
	whole := int64(x)
	if x >= math.MaxInt64 {
		whole = math.MaxInt64
	}
	switch {
	case out.Type.Kind == types.DecimalKind:
		var buffer [32]byte
		if unscaled, outcome := text.ParseDecimal(text.AppendDouble(buffer[:0], x), out.Type.Precision, out.Type.Scale); outcome == text.Valid {
			out.Set(row, unscaled)
		} else {
			out.SetNull(row)
		}
	case out.Layout == types.Float64Layout:
		out.Values[float64]()[row] = x
	case out.Layout == types.Float32Layout:
		out.Values[float32]()[row] = float32(x)
	default:
		var word [8]byte
		width := out.Layout.Width()
		copy(out.Bytes()[row*width:], binary.LittleEndian.AppendUint64(word[:0], uint64(whole))[:width])
	}
}

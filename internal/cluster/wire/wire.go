// Package wire copies plans to another process of the same build.
//
// Unlike gob it keeps what plans depend on: NULLs inside values, the difference between
// nil and empty, and which pointers are the same. And it refuses a value that holds
// anything of one process, such as a closure, where gob would leave that out.
package wire

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Codec knows the types that interfaces may hold.
type Codec struct {
	types   []reflect.Type
	numbers map[reflect.Type]int
	remade  map[reflect.Type]remaking
}

type remaking struct {
	describe func(any) any
	remake   func(any) (any, error)
}

// New returns a codec for interfaces that hold the types of some values.
func New(examples ...any) *Codec {
	c := &Codec{numbers: map[reflect.Type]int{}, remade: map[reflect.Type]remaking{}}
	for _, example := range examples {
		c.types = append(c.types, reflect.TypeOf(example))
		c.numbers[reflect.TypeOf(example)] = len(c.types)
	}
	return c
}

// Remake has a *T travel as a description, of which the other process makes its own. A nil description means that it cannot.
func (c *Codec) Remake[T any](describe func(*T) any, remake func(any) (*T, error)) {
	c.remade[reflect.TypeFor[*T]()] = remaking{
		func(value any) any { return describe(value.(*T)) },
		func(description any) (any, error) { return remake(description) },
	}
}

// Encode returns the bytes of a value.
func (c *Codec) Encode[T any](value T) (_ []byte, err error) {
	defer sqlerr.Recover(&err)
	e := &encoder{Codec: c, seen: map[any]int{}}
	e.value(reflect.ValueOf(&value).Elem())
	return e.out, nil
}

// Decode undoes Encode.
func (c *Codec) Decode[T any](encoded []byte) (value T, err error) {
	defer sqlerr.Recover(&err)
	(&decoder{Codec: c, in: encoded}).value(reflect.ValueOf(&value).Elem())
	return value, nil
}

func refuse(what any) { panic(sqlerr.Unsupported.New("A %v cannot be sent to another process.", what)) }

func spellsItself(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]())
}

func isBytes(t reflect.Type) bool { return t.Elem().Kind() == reflect.Uint8 }

type encoder struct {
	*Codec
	out  []byte
	seen map[any]int
}

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

func (e *encoder) bytes(b []byte) {
	e.number(uint64(len(b)))
	e.out = append(e.out, b...)
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		e.out = binary.AppendVarint(e.out, v.Int())
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.bytes([]byte(v.String()))
	case kind == reflect.Struct:
		e.fields(v)
	case v.IsZero():
		e.number(0)
	case kind == reflect.Bool:
		e.number(1)
	case kind == reflect.Slice:
		if e.number(uint64(v.Len() + 1)); isBytes(v.Type()) {
			e.out = append(e.out, v.Bytes()...)
			return
		}
		for _, item := range v.Seq2() {
			e.value(item)
		}
	case kind == reflect.Map:
		e.number(uint64(v.Len() + 1))
		for key, item := range v.Seq2() {
			e.value(key)
			e.value(item)
		}
	case kind == reflect.Interface && e.numbers[v.Elem().Type()] > 0:
		e.number(uint64(e.numbers[v.Elem().Type()]))
		e.value(v.Elem())
	case kind == reflect.Interface:
		refuse(v.Elem().Type())
	case kind == reflect.Pointer:
		e.pointer(v)
	default:
		refuse(v.Type())
	}
}

func (e *encoder) fields(v reflect.Value) {
	if spellsItself(v.Type()) {
		addressed := reflect.New(v.Type())
		addressed.Elem().Set(v)
		spelled, err := addressed.Interface().(encoding.BinaryMarshaler).MarshalBinary()
		if e.bytes(spelled); err != nil {
			refuse(fmt.Sprint(v.Type(), " (", err, ")"))
		}
		return
	}
	for i := range v.NumField() {
		if field := v.Field(i); field.CanInterface() {
			e.value(field)
		} else if !field.IsZero() {
			refuse(v.Type())
		}
	}
}

// pointer writes the number of one that has come before, and otherwise the next number and what it points to.
func (e *encoder) pointer(v reflect.Value) {
	if number := e.seen[v.Interface()]; number > 0 {
		e.number(uint64(number))
		return
	}
	e.seen[v.Interface()] = len(e.seen) + 1
	e.number(uint64(len(e.seen)))
	if r, ok := e.remade[v.Type()]; !ok {
		e.value(v.Elem())
	} else if description := r.describe(v.Interface()); description != nil {
		e.value(reflect.ValueOf(&description).Elem())
	} else {
		refuse(v.Type())
	}
}

type decoder struct {
	*Codec
	in   []byte
	seen []reflect.Value
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.in)
	if size <= 0 {
		panic(sqlerr.Internal.New("A message from another process is cut short."))
	}
	d.in = d.in[size:]
	return n
}

func (d *decoder) take(n uint64) (taken []byte) {
	taken, d.in = d.in[:n:len(d.in)], d.in[n:]
	return taken[:n:n]
}

func (d *decoder) value(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		d.fields(v)
		return
	}
	switch n, kind := d.number(), v.Kind(); {
	case v.CanInt():
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		v.SetUint(n)
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(n))
	case kind == reflect.String:
		v.SetString(string(d.take(n)))
	case n == 0:
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.Slice && isBytes(v.Type()):
		v.SetBytes(d.take(n - 1))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), int(n-1), int(min(n-1, uint64(len(d.in)))))) // which panics for more items than bytes
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range n - 1 {
			v.SetMapIndex(d.made(v.Type().Key()), d.made(v.Type().Elem()))
		}
	case kind == reflect.Interface:
		v.Set(d.made(d.types[n-1]))
	case n <= uint64(len(d.seen)):
		v.Set(d.seen[n-1])
	default:
		d.pointer(v)
	}
}

func (d *decoder) made(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

func (d *decoder) fields(v reflect.Value) {
	if spellsItself(v.Type()) {
		check(v.Addr().Interface().(encoding.BinaryUnmarshaler).UnmarshalBinary(d.take(d.number())))
		return
	}
	for i := range v.NumField() {
		if field := v.Field(i); field.CanInterface() {
			d.value(field)
		}
	}
}

func (d *decoder) pointer(v reflect.Value) {
	place := len(d.seen)
	d.seen = append(d.seen, reflect.New(v.Type().Elem()))
	if r, ok := d.remade[v.Type()]; ok {
		remade, err := r.remake(d.made(reflect.TypeFor[any]()).Interface())
		check(err)
		d.seen[place] = reflect.ValueOf(remade)
	} else {
		d.value(d.seen[place].Elem())
	}
	v.Set(d.seen[place])
}

func check(err error) {
	if err != nil {
		panic(sqlerr.Internal.New("A message from another process cannot be used: %w", err))
	}
}

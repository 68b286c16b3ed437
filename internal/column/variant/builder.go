package variant

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Builder writes one value after another, with the bytes that Spark gives them.
// The zero Builder is ready, and allocates only while values grow.
type Builder struct {
	data    []byte
	members []member // of all open objects and arrays
	// The keys of the dictionary lie end to end, and slots is a hash table of their ids plus one.
	keys    []byte
	keyEnds []int
	slots   []uint32
	scratch []byte
	// Repeated says that some object of the value has a key twice.
	Repeated bool
}

type member struct{ id, offset int }

// Reset starts a new value.
func (b *Builder) Reset() {
	b.data, b.members, b.keys, b.keyEnds, b.slots, b.Repeated = b.data[:0], b.members[:0], b.keys[:0], b.keyEnds[:0], b.slots[:0], false
}

// Store copies the value into one row of a vector that was Reset.
func (b *Builder) Store(out *vector.Vector, row int) {
	width := widthOf(max(len(b.keys), len(b.keyEnds)))
	metadata := appendNumber(appendNumber(append(b.scratch[:0], byte(version|(width-1)<<6)), len(b.keyEnds), width), 0, width)
	for _, end := range b.keyEnds {
		metadata = appendNumber(metadata, end, width)
	}
	b.scratch = append(metadata, b.keys...)
	b.checkSize()
	out.Children()[0].SetBytes(row, b.data)
	out.Children()[1].SetBytes(row, b.scratch)
}

func (b *Builder) checkSize() {
	if max(len(b.data), len(b.keys)) > MaxSize {
		panic(sqlerr.VariantTooLarge.New("A variant cannot be larger than %d bytes.", MaxSize))
	}
}

func widthOf(n int) int { return max((bits.Len(uint(n))+7)/8, 1) }

func appendNumber[T int | int64](dst []byte, n T, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(n))[:len(dst)+width]
}

func (b *Builder) fixed(id byte, n int64) {
	b.data = appendNumber(append(b.data, id<<2), n, primitives[id].size-1)
}

// Null adds a variant's null.
func (b *Builder) Null() { b.fixed(nullID, 0) }

// Bool adds a Boolean.
func (b *Builder) Bool(x bool) { b.fixed(byte(falseID-vector.Bit(x)), 0) }

// Int adds an integer in as few bytes as hold it.
func (b *Builder) Int(x int64) {
	b.fixed(byte(int8ID+vector.Bit(x != int64(int8(x)))+vector.Bit(x != int64(int16(x)))+vector.Bit(x != int64(int32(x)))), x)
}

// Double adds a double.
func (b *Builder) Double(x float64) { b.fixed(doubleID, int64(math.Float64bits(x))) }

// Decimal adds a decimal of up to 38 digits.
func (b *Builder) Decimal(unscaled decimal.Int128, scale int) {
	switch {
	case scale <= 9 && unscaled.Fits(9):
		b.data = appendNumber(append(b.data, decimal4ID<<2, byte(scale)), int64(unscaled.Lo), 4)
	case scale <= 18 && unscaled.Fits(18):
		b.data = appendNumber(append(b.data, decimal8ID<<2, byte(scale)), int64(unscaled.Lo), 8)
	default:
		b.data = appendNumber(appendNumber(append(b.data, decimal16ID<<2, byte(scale)), int64(unscaled.Lo), 8), unscaled.Hi, 8)
	}
}

// String adds a string.
func (b *Builder) String(s []byte) {
	if len(s) < 64 {
		b.data = append(b.data, byte(len(s)<<2|shortString))
	} else {
		b.fixed(stringID, int64(len(s)))
	}
	b.data = append(b.data, s...)
}

// Container is an object or array that is being built.
type Container struct{ start, firstMember int }

// Open begins an object or array. Each value in it follows a call of Field or Element.
func (b *Builder) Open() Container { return Container{len(b.data), len(b.members)} }

// Element announces the next element of an array.
func (b *Builder) Element() { b.members = append(b.members, member{offset: len(b.data)}) }

// Field announces the next field of an object.
func (b *Builder) Field(key []byte) {
	b.members = append(b.members, member{b.intern(key), len(b.data)})
}

func (b *Builder) key(id int) []byte {
	if id == 0 {
		return b.keys[:b.keyEnds[0]]
	}
	return b.keys[b.keyEnds[id-1]:b.keyEnds[id]]
}

func (b *Builder) slot(key []byte) *uint32 {
	for at := xxh3.Hash(key); ; at++ {
		if slot := &b.slots[at&uint64(len(b.slots)-1)]; *slot == 0 || bytes.Equal(b.key(int(*slot-1)), key) {
			return slot
		}
	}
}

func (b *Builder) intern(key []byte) int {
	if 2*len(b.keyEnds) >= len(b.slots) {
		b.slots = append(b.slots[:0], make([]uint32, max(2*len(b.slots), 32))...)
		for id := range b.keyEnds {
			*b.slot(b.key(id)) = uint32(id + 1)
		}
	}
	slot := b.slot(key)
	if *slot == 0 {
		b.keys = append(b.keys, key...)
		b.keyEnds = append(b.keyEnds, len(b.keys))
		*slot = uint32(len(b.keyEnds))
	}
	return int(*slot - 1)
}

// Close ends an object or an array, by putting its header before its values.
func (b *Builder) Close(c Container, isObject bool) {
	b.checkSize()
	members, size := b.members[c.firstMember:], len(b.data)-c.start
	large, offsetSize := vector.Bit(len(members) > math.MaxUint8), widthOf(size)
	header := appendNumber(append(b.scratch[:0], byte(large<<4|(offsetSize-1)<<2|array)), len(members), 1+3*large)
	if isObject {
		slices.SortFunc(members, func(x, y member) int { return compareKeys(b.key(x.id), b.key(y.id)) })
		idSize := 1
		for i, m := range members {
			idSize, b.Repeated = max(idSize, widthOf(m.id)), b.Repeated || i > 0 && m.id == members[i-1].id
		}
		header[0] = byte(large<<6 | (idSize-1)<<4 | (offsetSize-1)<<2 | object)
		for _, m := range members {
			header = appendNumber(header, m.id, idSize)
		}
	}
	for _, m := range members {
		header = appendNumber(header, m.offset-c.start, offsetSize)
	}
	b.scratch = appendNumber(header, size, offsetSize)
	b.data, b.members = slices.Insert(b.data, c.start, b.scratch...), b.members[:c.firstMember]
}

// Copy adds another variant.
func (b *Builder) Copy(v Value) {
	if v.basic() < object {
		b.data = append(b.data, v.Data[:v.size()]...)
		return
	}
	members, c := v.Members(), b.Open()
	for i := range members.Len {
		if v.basic() == object {
			b.Field(members.Key(i))
		} else {
			b.Element()
		}
		b.Copy(members.Value(i))
	}
	b.Close(c, v.basic() == object)
}

// Holds reports whether a variant can hold values of a type. Structs and maps become objects.
func Holds(t types.Type, objects bool) bool {
	switch t.Kind {
	case types.StructKind, types.MapKind, types.ArrayKind:
		return (objects || t.Kind == types.ArrayKind) && (t.Kind != types.MapKind || t.Element().Kind == types.StringKind) &&
			!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !Holds(f.Type, objects) })
	default:
		return t.Kind <= types.TimestampNTZKind || t.Kind == types.VariantKind
	}
}

// Row adds one row of a flat vector of a type that a variant Holds.
func (b *Builder) Row(v *vector.Vector, row int) {
	if v.IsNull(row) {
		b.Null()
		return
	}
	switch v.Type.Kind {
	case types.BooleanKind:
		b.Bool(v.Values[bool]()[row])
	case types.FloatKind:
		b.fixed(floatID, int64(v.Values[int32]()[row]))
	case types.DoubleKind:
		b.Double(v.Values[float64]()[row])
	case types.DecimalKind:
		if v.Layout == types.Int128Layout {
			b.Decimal(v.Values[decimal.Int128]()[row], v.Type.Scale)
		} else {
			b.Decimal(decimal.From64(v.Integer(row)), v.Type.Scale)
		}
	case types.StringKind:
		b.String(v.Values[vector.View]()[row].Bytes())
	case types.BinaryKind:
		view := &v.Values[vector.View]()[row]
		b.fixed(binaryID, int64(view.Len()))
		b.data = append(b.data, view.Bytes()...)
	case types.DateKind, types.TimestampKind, types.TimestampNTZKind:
		b.fixed(dateID+byte(v.Type.Kind-types.DateKind), v.Integer(row))
	case types.VariantKind:
		b.Copy(At(v, row))
	case types.StructKind:
		c := b.Open()
		for i, field := range v.Children() {
			b.Field([]byte(v.Type.Fields[i].Name))
			b.Row(field, row)
		}
		b.Close(c, true)
	case types.ArrayKind, types.MapKind:
		b.collection(v.Children(), v.Values[vector.Span]()[row])
	default:
		b.Int(v.Integer(row))
	}
}

func (b *Builder) collection(parts []*vector.Vector, span vector.Span) {
	c, isMap := b.Open(), len(parts) == 2
	for e := int(span.Offset); e < int(span.Offset+span.Len); e++ {
		if isMap {
			b.Field(parts[0].Values[vector.View]()[e].Bytes())
		} else {
			b.Element()
		}
		b.Row(parts[len(parts)-1], e)
	}
	b.Close(c, isMap)
}

// Package variant reads and writes the binary form of VARIANT values, which
// Spark and Parquet share. A value is a tree of bytes, beside a dictionary of
// the keys of its objects. Numbers are little-endian.
//
//	primitive     header (id << 2), then the bytes that the id asks for
//	short string  header (length << 2 | 1), then the bytes
//	object        header (| 2), count, key ids in order of key, count+1 offsets, values
//	array         header (| 3), count, count+1 offsets, values
//	metadata      header (version 1), count, count+1 offsets, keys
//
// The headers of the last three give the widths of their counts, ids and offsets.
package variant

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// MaxSize is Spark's limit on the bytes of a value, and of its metadata.
	MaxSize = 128 << 20
	// MaxDepth is the deepest nesting of objects and arrays.
	MaxDepth = 1000
	version  = 1
)

// The basic types, in a header's low two bits.
const (
	primitive = iota
	shortString
	object
	array
)

// The ids of primitives.
const (
	nullID = iota
	trueID
	falseID
	int8ID
	int16ID
	int32ID
	int64ID
	doubleID
	decimal4ID
	decimal8ID
	decimal16ID
	dateID
	timestampID
	timestampNTZID
	floatID
	binaryID
	stringID
	uuidID = 20
)

// primitives holds the kind of each id, and its bytes before those that a length counts.
var primitives = [64]struct {
	kind types.Kind
	size int
}{
	nullID: {types.NullKind, 1}, trueID: {types.BooleanKind, 1}, falseID: {types.BooleanKind, 1},
	int8ID: {types.LongKind, 2}, int16ID: {types.LongKind, 3}, int32ID: {types.LongKind, 5}, int64ID: {types.LongKind, 9},
	doubleID: {types.DoubleKind, 9}, floatID: {types.FloatKind, 5},
	decimal4ID: {types.DecimalKind, 6}, decimal8ID: {types.DecimalKind, 10}, decimal16ID: {types.DecimalKind, 18},
	dateID: {types.DateKind, 5}, timestampID: {types.TimestampKind, 9}, timestampNTZID: {types.TimestampNTZKind, 9},
	binaryID: {types.BinaryKind, 5}, stringID: {types.StringKind, 5}, uuidID: {types.StringKind, 17},
}

// Value is a variant, or a part of one. Its methods rely on it being Valid. The
// zero Value is a missing one, which is not the same as a variant's null.
type Value struct{ Data, Metadata []byte }

// At returns one row of a flat vector, which is missing if the row is NULL.
func At(v *vector.Vector, row int) Value {
	if nulls := v.Nulls(); nulls != nil && nulls[row] {
		return Value{}
	}
	parts := v.Children()
	return Value{parts[0].Values[vector.View]()[row].Bytes(), parts[1].Values[vector.View]()[row].Bytes()}
}

// Show makes one row of a vector that was Reset refer to a value that lies in another.
func (v Value) Show(out *vector.Vector, row int) {
	if v.Missing() {
		out.SetNull(row)
		return
	}
	parts := out.Children()
	parts[0].Values[vector.View]()[row] = vector.ViewOf(v.Data[:v.size()])
	parts[1].Values[vector.View]()[row] = vector.ViewOf(v.Metadata)
}

// Missing reports whether there is no value.
func (v Value) Missing() bool { return v.Data == nil }

func (v Value) basic() byte { return v.Data[0] & 3 }
func (v Value) id() byte    { return v.Data[0] >> 2 }

// Kind returns LongKind for any integer, StructKind for an object and StringKind for a UUID.
func (v Value) Kind() types.Kind {
	return [...]types.Kind{primitives[v.id()].kind, types.StringKind, types.StructKind, types.ArrayKind}[v.basic()]
}

// Bool returns a Boolean.
func (v Value) Bool() bool { return v.id() == trueID }

// Int returns an integer, a date or a timestamp.
func (v Value) Int() int64 { return signed(v.Data[1:primitives[v.id()].size]) }

// Float returns a double or a float.
func (v Value) Float() float64 {
	if v.id() == floatID {
		return float64(math.Float32frombits(uint32(v.Int())))
	}
	return math.Float64frombits(uint64(v.Int()))
}

// Decimal returns a decimal without the zeros that end its fraction.
func (v Value) Decimal() (unscaled decimal.Int128, scale int) {
	for unscaled, scale = v.storedDecimal(); scale > 0; scale-- {
		shorter, remainder, _ := decimal.DivideWhole(unscaled, 0, decimal.From64(10), 0)
		if remainder != (decimal.Int128{}) {
			break
		}
		unscaled = shorter
	}
	return unscaled, scale
}

func (v Value) storedDecimal() (unscaled decimal.Int128, scale int) {
	digits := v.Data[2:primitives[v.id()].size]
	if len(digits) < 16 {
		return decimal.From64(signed(digits)), int(v.Data[1])
	}
	return decimal.Int128{Lo: binary.LittleEndian.Uint64(digits), Hi: signed(digits[8:])}, int(v.Data[1])
}

// UUID returns the bytes of a UUID, and nil for any other string.
func (v Value) UUID() []byte {
	if v.Data[0] != uuidID<<2 {
		return nil
	}
	return v.Data[1:17]
}

// Bytes returns a binary, or a string that is no UUID.
func (v Value) Bytes() []byte {
	if v.basic() == shortString {
		return v.Data[1:][:v.id()]
	}
	return v.Data[5:v.size()]
}

func unsigned(b []byte) (n int) {
	for i, c := range b {
		n |= int(c) << (8 * i)
	}
	return n
}

func signed(b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(unsigned(b)) << unused >> unused
}

// Members is the layout of an object or an array.
type Members struct {
	of                   Value
	Len                  int
	ids, offsets, values int // where each begins
	idSize, offsetSize   int
}

// Members opens an object or an array.
func (v Value) Members() Members {
	header := int(v.id())
	m, large := Members{of: v, offsetSize: header&3 + 1}, header>>2&1
	if v.basic() == object {
		m.idSize, large = header>>2&3+1, header>>4&1
	}
	m.ids = 2 + 3*large
	m.Len = unsigned(v.Data[1:min(m.ids, len(v.Data))])
	m.offsets = m.ids + m.Len*m.idSize
	m.values = m.offsets + (m.Len+1)*m.offsetSize
	return m
}

func (m *Members) offset(i int) int {
	return unsigned(m.of.Data[m.offsets+i*m.offsetSize:][:m.offsetSize])
}
func (m *Members) keyID(i int) int { return unsigned(m.of.Data[m.ids+i*m.idSize:][:m.idSize]) }

// Value returns an element, or the value of a field.
func (m *Members) Value(i int) Value { return Value{m.of.Data[m.values+m.offset(i):], m.of.Metadata} }

// Key returns the name of a field.
func (m *Members) Key(i int) []byte { return dictionary(m.of.Metadata).key(m.keyID(i)) }

// Find returns the field of a name, which may be missing.
func (m *Members) Find(name string) Value {
	first, end := 0, m.Len
	// Writers differ in how they order characters beyond ASCII.
	if end > 16 && utf8.RuneCountInString(name) == len(name) {
		first = sort.Search(end, func(i int) bool { return string(m.Key(i)) >= name })
		end = min(first+1, end)
	}
	for i := first; i < end; i++ {
		if string(m.Key(i)) == name {
			return m.Value(i)
		}
	}
	return Value{}
}

type dictionary []byte

func (d dictionary) width() int { return int(d[0]>>6) + 1 }

// number returns the count of keys for -1, and otherwise an offset.
func (d dictionary) number(i int) int { return unsigned(d[1+(i+1)*d.width():][:d.width()]) }

func (d dictionary) keys() int { return 1 + (d.number(-1)+2)*d.width() }

func (d dictionary) key(id int) []byte { return d[d.keys():][d.number(id):d.number(id+1)] }

func (d dictionary) valid() bool {
	if len(d) == 0 || d[0]&15 != version || len(d) <= d.width() || d.keys() > len(d) {
		return false
	}
	for id := range d.number(-1) {
		if d.number(id) > d.number(id+1) || d.keys()+d.number(id+1) > len(d) {
			return false
		}
	}
	return true
}

func (v Value) size() int {
	switch id := v.id(); {
	case v.basic() == shortString:
		return 1 + int(id)
	case v.basic() != primitive:
		m := v.Members()
		return m.values + m.offset(m.Len)
	case id == binaryID || id == stringID:
		return 5 + unsigned(v.Data[1:5])
	default:
		return primitives[id].size
	}
}

// Valid checks a value that comes from outside. Its parts may not share bytes,
// so no walk over a valid value takes longer than its size suggests.
func (v Value) Valid() bool { return dictionary(v.Metadata).valid() && v.validSize(0) > 0 }

// validSize returns 0 for a value that is not valid.
func (v Value) validSize(depth int) int {
	if len(v.Data) == 0 || depth > MaxDepth {
		return 0
	}
	if v.basic() < object {
		if fixed := primitives[v.id()].size; v.basic() == primitive && (fixed == 0 || fixed > len(v.Data)) || v.size() > len(v.Data) {
			return 0
		}
		if v.Kind() == types.DecimalKind {
			if unscaled, scale := v.storedDecimal(); scale > decimal.MaxPrecision || !unscaled.Fits(decimal.MaxPrecision) {
				return 0
			}
		}
		return v.size()
	}
	m := v.Members()
	if m.values > len(v.Data) || v.size() > len(v.Data) {
		return 0
	}
	m.of.Data = v.Data[:v.size()]
	for i, room := 0, m.offset(m.Len); i < m.Len; i++ {
		if m.offset(i) > m.offset(m.Len) || m.idSize > 0 && m.keyID(i) >= dictionary(v.Metadata).number(-1) {
			return 0
		}
		size := m.Value(i).validSize(depth + 1)
		if room -= size; size == 0 || room < 0 {
			return 0
		}
	}
	return len(m.of.Data)
}

func compareKeys(a, b []byte) int {
	// Spark orders by UTF-16, in which characters of four bytes come before those from U+E000.
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if i < len(a) && i < len(b) && min(a[i], b[i]) >= 0xee && a[i] >= 0xf0 != (b[i] >= 0xf0) {
		return bytes.Compare(b[i:], a[i:])
	}
	return bytes.Compare(a[i:], b[i:])
}

// Check fails unless every variant in a flat vector, at any depth, is Valid.
func Check(v *vector.Vector) error {
	for row := 0; v.Type.Kind == types.VariantKind && row < v.Len(); row++ {
		if parts := v.Children(); !v.IsNull(row) && (parts[0].IsNull(row) || parts[1].IsNull(row) || !At(v, row).Valid()) {
			return sqlerr.MalformedVariant.New("A variant is damaged, nests more than %d levels, or holds a type that Spark lacks.", MaxDepth)
		}
	}
	for _, child := range v.Children() {
		if err := Check(child); err != nil {
			return err
		}
	}
	return nil
}

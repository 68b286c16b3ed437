package arrowipc

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxOffset keeps a column's strings or elements within Arrow's 32-bit offsets,
// and a message within Protocol Buffers' limit.
const maxOffset = math.MaxInt32 / 2

// column collects values in Arrow's layout, except that flags and Booleans
// take a byte each until the end.
type column struct {
	account  *memory.Account
	flat     *vector.Vector // scratch
	elements []*vector.Vector
	picked   []uint32 // scratch

	arrowType arrow.DataType
	rows      int
	nulls     []bool // empty until one is met
	offsets   []int32
	values    []byte
	children  []*column
}

func newColumn(account *memory.Account, t types.Type, as arrow.DataType) *column {
	c := &column{account: account, flat: vector.New(account, t), arrowType: as}
	for i, field := range t.Fields {
		var childType arrow.DataType
		if mapType, ok := as.(*arrow.MapType); ok {
			childType = [...]arrow.DataType{mapType.KeyType(), mapType.ItemType()}[i]
		} else {
			childType = as.(arrow.NestedType).Fields()[i].Type
		}
		c.children = append(c.children, newColumn(account, field.Type, childType))
		c.elements = append(c.elements, vector.New(account, field.Type))
	}
	c.reset()
	return c
}

func (c *column) reset() {
	c.rows, c.nulls, c.values = 0, c.nulls[:0], c.values[:0]
	if layout := c.flat.Layout; layout == types.ViewLayout || layout == types.SpanLayout {
		c.offsets = c.account.Reuse(c.offsets, 1)
		c.offsets[0] = 0
	}
	for _, child := range c.children {
		child.reset()
	}
}

func (c *column) size() int {
	size := c.rows/8 + 4*len(c.offsets) + len(c.values)
	for _, child := range c.children {
		size += child.size()
	}
	return size
}

// extend lengthens a buffer by n, and returns the new part.
func extend[T any](account *memory.Account, buffer *[]T, n int) []T {
	used := len(*buffer)
	*buffer = account.Resize(*buffer, used+n)
	return (*buffer)[used:]
}

func (c *column) append(v *vector.Vector) error {
	if v.Len() == 0 {
		return nil
	}
	v = v.Flatten(c.flat)
	if v.Nulls() != nil {
		clear(extend(c.account, &c.nulls, c.rows-len(c.nulls)))
		copy(extend(c.account, &c.nulls, v.Len()), v.Nulls())
	}
	c.rows += v.Len()
	switch {
	case v.Layout == types.ViewLayout:
		return c.appendStrings(v.Values[vector.View](), v.Nulls())
	case v.Layout == types.SpanLayout:
		return c.appendCollections(v)
	case v.Layout == types.StructLayout:
		for i, child := range c.children {
			if err := child.append(v.Children()[i]); err != nil {
				return err
			}
		}
	case v.Layout == types.CalendarLayout:
		return c.appendCalendarIntervals(v)
	case v.Layout == types.Int64Layout && v.Type.Kind == types.DecimalKind:
		wide := memory.Reinterpret[decimal.Int128](extend(c.account, &c.values, 16*v.Len()))
		for i, short := range v.Values[int64]() {
			wide[i] = decimal.From64(short)
		}
	default:
		copy(extend(c.account, &c.values, len(v.Bytes())), v.Bytes())
	}
	return nil
}

func (c *column) appendStrings(views []vector.View, nulls []bool) error {
	start := len(c.values)
	ends, end := extend(c.account, &c.offsets, len(views)), start
	for i, view := range views {
		if nulls == nil || !nulls[i] {
			end += view.Len()
		}
		ends[i] = int32(end)
	}
	if end > maxOffset {
		return tooLarge()
	}
	// Short strings move as whole words, which may spill past their end.
	extend(c.account, &c.values, end-start+vector.MaxInline)
	for i := range views {
		if int(ends[i]) == start {
			continue
		}
		if view := &views[i]; view.Inline() {
			*(*[vector.MaxInline]byte)(c.values[start:]) = [vector.MaxInline]byte(memory.Reinterpret[byte](views[i : i+1])[4:])
		} else {
			copy(c.values[start:], view.Bytes())
		}
		start = int(ends[i])
	}
	c.values = c.values[:end]
	return nil
}

func (c *column) appendCollections(v *vector.Vector) error {
	ends, nulls := extend(c.account, &c.offsets, v.Len()), v.Nulls()
	before := c.children[0].rows
	c.picked = c.picked[:0]
	for i, span := range v.Values[vector.Span]() {
		if nulls == nil || !nulls[i] {
			if before+len(c.picked)+int(span.Len) > maxOffset {
				return tooLarge()
			}
			rows := extend(c.account, &c.picked, int(span.Len))
			for n := range rows {
				rows[n] = span.Offset + uint32(n)
			}
		}
		ends[i] = int32(before + len(c.picked))
	}
	for i, child := range c.children {
		c.elements[i].Gather(v.Children()[i], c.picked)
		if err := child.append(c.elements[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) appendCalendarIntervals(v *vector.Vector) error {
	intervals := memory.Reinterpret[arrow.MonthDayNanoInterval](extend(c.account, &c.values, len(v.Bytes())))
	for i, x := range v.Values[types.CalendarInterval]() {
		nanoseconds := x.Microseconds * 1000
		if nanoseconds/1000 != x.Microseconds && !v.IsNull(i) {
			return sqlerr.ArithmeticOverflow.New("An interval of %d microseconds does not fit Arrow's nanoseconds.", x.Microseconds)
		}
		intervals[i] = arrow.MonthDayNanoInterval{Months: x.Months, Days: x.Days, Nanoseconds: nanoseconds}
	}
	return nil
}

func tooLarge() error {
	return sqlerr.Unsupported.New("A few rows of the result hold more than %d bytes or elements in one column, which cannot be sent.", maxOffset)
}

// data returns the column as an Arrow array, which lasts until the next change.
func (c *column) data() arrow.ArrayData {
	if c.arrowType.ID() == arrow.NULL {
		return array.NewData(c.arrowType, c.rows, []*arrowmemory.Buffer{nil}, nil, c.rows, 0)
	}
	buffers, nullCount := []*arrowmemory.Buffer{nil}, 0
	if slices.Contains(c.nulls, true) {
		clear(extend(c.account, &c.nulls, c.rows-len(c.nulls)))
		buffers[0], nullCount = arrowmemory.NewBufferBytes(pack(c.nulls, 0xFF)), array.UnknownNullCount
	}
	if len(c.offsets) > 0 {
		buffers = append(buffers, arrowmemory.NewBufferBytes(memory.Reinterpret[byte](c.offsets)))
	}
	if c.arrowType.ID() == arrow.BOOL {
		buffers = append(buffers, arrowmemory.NewBufferBytes(pack(memory.Reinterpret[bool](c.values), 0)))
	} else if !c.flat.Type.Nested() {
		buffers = append(buffers, arrowmemory.NewBufferBytes(c.values))
	}
	var children []arrow.ArrayData
	for _, child := range c.children {
		children = append(children, child.data())
	}
	if mapType, ok := c.arrowType.(*arrow.MapType); ok {
		children = []arrow.ArrayData{array.NewData(mapType.Elem(), c.children[0].rows, []*arrowmemory.Buffer{nil}, children, 0, 0)}
	}
	return array.NewData(c.arrowType, c.rows, buffers, children, nullCount, 0)
}

// pack turns flags into bits, each byte of which is XORed with invert.
func pack(flags []bool, invert byte) []byte {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	bits, whole := make([]byte, (len(flags)+7)/8), len(flags)&^7
	for i, word := range memory.Reinterpret[uint64](flags[:whole]) {
		bits[i] = byte(word&lowBits*gather>>56) ^ invert
	}
	for i, flag := range flags[whole:] {
		bits[whole/8] |= (byte(vector.Bit(flag)) ^ invert) & 1 << i
	}
	return bits
}

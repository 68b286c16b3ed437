package chunk

import (
	"errors"
	"math"
	"math/bits"
	"unsafe"
	"uuid"

	"github.com/parquet-go/parquet-go/format"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/parquet/decode"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

var errRange = errors.New("a value is too large for its type")

// Conversion turns a leaf's physical values into those of a table's type. It
// runs once on each dictionary and each plain page, and most have no steps.
type Conversion struct {
	leaf  *footer.Leaf
	to    types.Type
	steps []step
}

// step fills dst with values of some width. Both slices are padded.
type step struct {
	width int
	run   func(dst, src []byte) error
}

// Leaf returns the column that is converted.
func (c *Conversion) Leaf() *footer.Leaf { return c.leaf }

// NewConversion returns nil if the leaf cannot be read as the type.
func NewConversion(leaf *footer.Leaf, to types.Type) *Conversion {
	c := &Conversion{leaf: leaf, to: to}
	c.interpret()
	if !c.widen(leaf.Type, to) {
		return nil
	}
	return c
}

func (c *Conversion) add[From, To any](run func(dst []To, src []From) error) {
	c.steps = append(c.steps, step{int(unsafe.Sizeof(*new(To))), func(dst, src []byte) error {
		return run(memory.Reinterpret[To](dst), memory.Reinterpret[From](src))
	}})
}

// addEach adds a step that costs a call per value, for conversions that are rare.
func (c *Conversion) addEach[From, To any](convert func(From) (To, error)) {
	c.add(func(dst []To, src []From) (err error) {
		for i := 0; i < len(src) && err == nil; i++ {
			dst[i], err = convert(src[i])
		}
		return err
	})
}

type number interface {
	int8 | int16 | int32 | uint32 | int64 | float32 | float64
}

func cast[To, From number](dst []To, src []From) error {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
	return nil
}

const uuidLetters = 36

func (c *Conversion) spellsUUID() bool { return c.leaf.UUID && c.to.Kind == types.StringKind }

// interpret adds the steps from physical values to the leaf's own type.
func (c *Conversion) interpret() {
	leaf := c.leaf
	switch layout := leaf.Type.Layout(); {
	case leaf.Physical == format.Int96:
		c.add(fromInt96)
	case c.spellsUUID():
		c.addEach(func(id uuid.UUID) (text [uuidLetters]byte, _ error) {
			return [uuidLetters]byte([]byte(id.String())), nil
		})
		c.add(func(dst []vector.View, src []byte) error {
			decode.FixedStrings(dst, src, uuidLetters)
			return nil
		})
	case leaf.Float16:
		c.addEach(fromFloat16)
	case leaf.Millis:
		c.add(scaleUp(1000))
	case leaf.Physical == format.FixedLenByteArray && layout == types.ViewLayout:
		c.add(func(dst []vector.View, src []byte) error {
			decode.FixedStrings(dst, src, leaf.Width)
			return nil
		})
	case leaf.Physical == format.FixedLenByteArray && layout == types.Int64Layout && leaf.Width <= 8:
		c.add(func(dst []int64, src []byte) error {
			decode.BigEndian(dst, src, leaf.Width)
			return nil
		})
	case leaf.Physical == format.FixedLenByteArray:
		c.add(func(dst []decimal.Int128, src []byte) (err error) {
			for i := 0; i < len(dst) && err == nil; i++ {
				dst[i], err = fromBigEndian(src[i*leaf.Width:][:leaf.Width])
			}
			return err
		})
		c.fromInt128(layout)
	case leaf.Physical == format.ByteArray && leaf.Type.Kind == types.DecimalKind:
		c.addEach(func(v vector.View) (decimal.Int128, error) { return fromBigEndian(v.Bytes()) })
		c.fromInt128(layout)
	case leaf.Unsigned && leaf.Physical == format.Int64:
		c.addEach(func(x uint64) (decimal.Int128, error) { return decimal.Int128{Lo: x}, nil })
	case leaf.Unsigned && layout == types.Int64Layout:
		c.add(cast[int64, uint32])
	case leaf.Physical == format.Int32:
		c.resize(types.Int32Layout, layout)
	case leaf.Physical == format.Int64:
		c.resize(types.Int64Layout, layout)
	}
	switch {
	case leaf.Calendar == footer.Gregorian:
	case leaf.Type.Kind == types.DateKind:
		c.add(rebaseDates)
	default:
		c.add(rebaseTimestamps(leaf.Calendar))
	}
}

func (c *Conversion) fromInt128(to types.Layout) {
	if to == types.Int64Layout {
		c.addEach(func(x decimal.Int128) (int64, error) {
			if !x.Fits64() {
				return 0, errRange
			}
			return int64(x.Lo), nil
		})
	}
}

// resize moves integers between layouts, by way of 32 and 64 bits.
func (c *Conversion) resize(from, to types.Layout) {
	switch {
	case from == to:
	case from == types.Int8Layout:
		c.add(cast[int32, int8])
		c.resize(types.Int32Layout, to)
	case from == types.Int16Layout:
		c.add(cast[int32, int16])
		c.resize(types.Int32Layout, to)
	case to == types.Int8Layout:
		c.add(cast[int8, int32])
	case to == types.Int16Layout:
		c.add(cast[int16, int32])
	case from == types.Int32Layout:
		c.add(cast[int64, int32])
		c.resize(types.Int64Layout, to)
	default:
		c.addEach(func(x int64) (decimal.Int128, error) { return decimal.From64(x), nil })
	}
}

// integerDigits is the most digits of each integral kind.
var integerDigits = map[types.Kind]int{types.ByteKind: 10, types.ShortKind: 10, types.IntKind: 10, types.LongKind: 20}

// widen adds the steps between two types, if Spark reads one as the other.
func (c *Conversion) widen(from, to types.Type) bool {
	either := func(kinds ...types.Kind) bool {
		matches := 0
		for _, kind := range kinds {
			matches += vector.Bit(from.Kind == kind) + vector.Bit(to.Kind == kind)
		}
		return matches == 2
	}
	switch {
	case from.Equal(to), either(types.StringKind, types.BinaryKind), either(types.TimestampKind, types.TimestampNTZKind),
		either(types.IntKind, types.DateKind), either(types.IntKind, types.YearMonthKind), either(types.LongKind, types.DayTimeKind):
	case to.Kind == types.LongKind && (from.Kind == types.TimestampKind || from.Kind == types.TimestampNTZKind):
		c.steps = nil // the stored number, in whatever unit
		return c.leaf.Physical == format.Int64
	case from.Integral() && to.Integral() && from.Kind < to.Kind:
		c.resize(from.Layout(), to.Layout())
	case from.Integral() && from.Kind <= types.IntKind && to.Kind == types.DoubleKind:
		c.resize(from.Layout(), types.Int32Layout)
		c.add(cast[float64, int32])
	case from.Kind == types.FloatKind && to.Kind == types.DoubleKind:
		c.add(cast[float64, float32])
	case from.Kind == types.DateKind && to.Kind == types.TimestampNTZKind:
		c.add(cast[int64, int32])
		c.add(scaleUp(microsPerDay))
	case to.Kind == types.DecimalKind && (from.Kind == types.DecimalKind || from.Integral()):
		if to.Scale < from.Scale || to.Precision-to.Scale < from.Precision-from.Scale+integerDigits[from.Kind] {
			return false
		}
		c.resize(from.Layout(), to.Layout())
		switch factor := decimal.Pow10[to.Scale-from.Scale]; {
		case to.Scale == from.Scale:
		case to.Layout() == types.Int64Layout:
			c.add(scaleUp(int64(factor.Lo)))
		default:
			c.addEach(func(x decimal.Int128) (decimal.Int128, error) { return x.Mul(factor), nil })
		}
	default:
		return false
	}
	return true
}

func scaleUp(factor int64) func(dst, src []int64) error {
	limit := math.MaxInt64 / factor
	return func(dst, src []int64) error {
		for i, x := range src {
			if dst[i] = x * factor; x > limit || x < -limit {
				return errRange
			}
		}
		return nil
	}
}

// fromBigEndian reads a two's complement integer of any length.
func fromBigEndian(b []byte) (decimal.Int128, error) {
	if len(b) == 16 {
		words := (*[2]uint64)(unsafe.Pointer(&b[0]))
		return decimal.Int128{Lo: bits.ReverseBytes64(words[1]), Hi: int64(bits.ReverseBytes64(words[0]))}, nil
	}
	var x decimal.Int128
	if len(b) > 0 {
		x = decimal.From64(int64(int8(b[0])) >> 7)
	}
	for _, next := range b {
		if x.Hi>>55 != x.Hi>>63 {
			return x, errRange
		}
		x = decimal.Int128{Lo: x.Lo<<8 | uint64(next), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, nil
}

func fromFloat16(half uint16) (float32, error) {
	// Moved into a float's fields, the number is too small by the difference of the two biases.
	magnitude := uint32(half&0x7fff) << 13
	if half&0x7c00 == 0x7c00 {
		magnitude |= 0x7f800000
	} else {
		magnitude = math.Float32bits(math.Float32frombits(magnitude) * 0x1p112)
	}
	return math.Float32frombits(uint32(half&0x8000)<<16 | magnitude), nil
}

// Value converts one bound of a chunk's or a page's statistics. It returns nil
// for one that is malformed or cannot be relied on.
func (c *Conversion) Value(plain []byte) vector.Value {
	leaf := c.leaf
	switch {
	case c.spellsUUID():
		return nil
	case c.to.Layout() == types.ViewLayout:
		return string(plain)
	case leaf.Physical == format.ByteArray && len(plain) > 0:
		fixed := *leaf
		fixed.Physical, fixed.Width = format.FixedLenByteArray, len(plain)
		return NewConversion(&fixed, c.to).Value(plain)
	case len(plain) != max(leaf.Width, 1):
		return nil
	case leaf.Calendar != footer.Gregorian && int8(plain[len(plain)-1]) < 0:
		return nil // rebasing does not quite keep the order
	}
	padded := func(n int) []byte { return make([]byte, n+memory.Padding)[:0] }
	value := plain
	if len(c.steps) > 0 {
		value = append(padded(len(plain)), plain...)
	}
	for _, step := range c.steps {
		converted := padded(step.width)[:step.width]
		if step.run(converted, value) != nil {
			return nil
		}
		value = converted
	}
	switch layout := c.to.Layout(); {
	case layout == types.BoolLayout:
		return value[0] != 0
	case layout == types.Int8Layout:
		return first[int8](value)
	case layout == types.Int16Layout:
		return first[int16](value)
	case layout == types.Int32Layout:
		return first[int32](value)
	case layout == types.Int128Layout:
		return first[decimal.Int128](value)
	case layout == types.Float32Layout:
		return first[float32](value)
	case layout == types.Float64Layout:
		return first[float64](value)
	case c.to.Kind == types.DecimalKind:
		return decimal.From64(first[int64](value))
	default:
		return first[int64](value)
	}
}

func first[T any](values []byte) T { return memory.Reinterpret[T](values)[0] }

package types

// Layout is how a type's values lie in a vector.
type Layout uint8

// The layouts, each with the Go type of one value.
const (
	BoolLayout     Layout = iota // bool; also the NULL type, whose rows are all NULL
	Int8Layout                   // int8
	Int16Layout                  // int16
	Int32Layout                  // int32
	Int64Layout                  // int64; also decimals of up to MaxShortPrecision digits
	Int128Layout                 // decimal.Int128
	Float32Layout                // float32
	Float64Layout                // float64
	CalendarLayout               // CalendarInterval
	ViewLayout                   // vector.View
	SpanLayout                   // vector.Span, into one child for an array and two for a map
	StructLayout                 // nothing but a child per field
)

// MaxShortPrecision is the most digits of a decimal that is stored in 64 bits.
const MaxShortPrecision = 18

// CalendarInterval is a value of the Calendar type.
type CalendarInterval struct {
	Months, Days int32
	Microseconds int64
}

var layouts = [...]Layout{
	ByteKind: Int8Layout, ShortKind: Int16Layout, IntKind: Int32Layout, LongKind: Int64Layout,
	DecimalKind: Int64Layout, FloatKind: Float32Layout, DoubleKind: Float64Layout,
	StringKind: ViewLayout, BinaryKind: ViewLayout, TimeKind: Int64Layout,
	DateKind: Int32Layout, TimestampKind: Int64Layout, TimestampNTZKind: Int64Layout,
	YearMonthKind: Int32Layout, DayTimeKind: Int64Layout, CalendarKind: CalendarLayout,
	ArrayKind: SpanLayout, MapKind: SpanLayout, StructKind: StructLayout, VariantKind: StructLayout,
}

// Layout returns how values of t are stored.
func (t Type) Layout() Layout {
	if t.Precision > MaxShortPrecision {
		return Int128Layout
	}
	return layouts[t.Kind]
}

var widths = [...]int{
	BoolLayout: 1, Int8Layout: 1, Int16Layout: 2, Int32Layout: 4, Int64Layout: 8, Int128Layout: 16,
	Float32Layout: 4, Float64Layout: 8, CalendarLayout: 16, ViewLayout: 16, SpanLayout: 8, StructLayout: 0,
}

// Width returns the bytes that one row takes, leaving out what it refers to.
func (l Layout) Width() int { return widths[l] }

// Package types describes Spark's data types and how their values are stored.
package types

import "slices"

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Numeric ones are in Spark's order of widening.
const (
	NullKind Kind = iota
	BooleanKind
	ByteKind
	ShortKind
	IntKind
	LongKind
	DecimalKind
	FloatKind
	DoubleKind
	StringKind
	BinaryKind
	TimeKind         // nanoseconds since midnight
	DateKind         // days since 1970-01-01
	TimestampKind    // microseconds since 1970-01-01 00:00 UTC
	TimestampNTZKind // the same, on a wall clock without a zone
	YearMonthKind    // an interval, in months
	DayTimeKind      // an interval, in microseconds
	CalendarKind     // an interval of months, days and microseconds
	ArrayKind
	MapKind
	StructKind
	VariantKind // stored as a struct of its value and its metadata
)

// IntervalUnit is a bound of an interval type, such as DAY in DAY TO SECOND.
type IntervalUnit uint8

// The units, from coarse to fine.
const (
	Year IntervalUnit = iota
	Month
	Day
	Hour
	Minute
	Second
)

// Type is a data type. It is immutable; compare two with Equal.
type Type struct {
	Kind             Kind
	Precision, Scale int          // of a decimal
	From, To         IntervalUnit // of a year-month or day-time interval
	// Length is the n of a string declared as VARCHAR(n), or if Padded as CHAR(n).
	// Only definitions of columns have one; queries see them WithoutLengths.
	Length int32
	Padded bool
	// Fields are a struct's fields, an array's element, or a map's key and value.
	Fields []Field
}

// Field is a named part of a struct or a table.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	// Metadata is a JSON object of what Spark keeps beside a field, such as its comment, or empty.
	Metadata string
}

// The types that take no parameters, and the two full interval types.
var (
	Null         = Type{Kind: NullKind}
	Boolean      = Type{Kind: BooleanKind}
	Byte         = Type{Kind: ByteKind}
	Short        = Type{Kind: ShortKind}
	Int          = Type{Kind: IntKind}
	Long         = Type{Kind: LongKind}
	Float        = Type{Kind: FloatKind}
	Double       = Type{Kind: DoubleKind}
	String       = Type{Kind: StringKind}
	Binary       = Type{Kind: BinaryKind}
	Time         = Type{Kind: TimeKind}
	Date         = Type{Kind: DateKind}
	Timestamp    = Type{Kind: TimestampKind}
	TimestampNTZ = Type{Kind: TimestampNTZKind}
	YearMonth    = Type{Kind: YearMonthKind, From: Year, To: Month}
	DayTime      = Type{Kind: DayTimeKind, From: Day, To: Second}
	Calendar     = Type{Kind: CalendarKind}
	Variant      = Type{Kind: VariantKind, Fields: []Field{{Name: "value", Type: Binary}, {Name: "metadata", Type: Binary}}}
)

// Decimal returns DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: DecimalKind, Precision: precision, Scale: scale}
}

// Array returns ARRAY<element>.
func Array(element Type, containsNull bool) Type {
	return Type{Kind: ArrayKind, Fields: []Field{{Name: "element", Type: element, Nullable: containsNull}}}
}

// Map returns MAP<key, value>.
func Map(key, value Type, valueContainsNull bool) Type {
	return Type{Kind: MapKind, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value, Nullable: valueContainsNull}}}
}

// Struct returns STRUCT<fields>.
func Struct(fields ...Field) Type { return Type{Kind: StructKind, Fields: fields} }

// TimestampOf returns TIMESTAMP_NTZ if wallClock, and else TIMESTAMP.
func TimestampOf(wallClock bool) Type {
	if wallClock {
		return TimestampNTZ
	}
	return Timestamp
}

// Element returns the type of an array's elements.
func (t Type) Element() Type { return t.Fields[0].Type }

// Equal reports whether the types are the same, apart from where they allow NULL.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		t.From == other.From && t.To == other.To &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// Integral reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) Integral() bool { return t.Kind >= ByteKind && t.Kind <= LongKind }

// Floating reports whether t is FLOAT or DOUBLE.
func (t Type) Floating() bool { return t.Kind == FloatKind || t.Kind == DoubleKind }

// Numeric reports whether t is integral, decimal or floating.
func (t Type) Numeric() bool { return t.Kind >= ByteKind && t.Kind <= DoubleKind }

// Nested reports whether t has parts: it is an array, a map, a struct or a variant.
func (t Type) Nested() bool { return t.Kind >= ArrayKind }

// Holds reports whether t, or any part of it, is of a kind.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(kind) })
}

// Orderable reports whether values of t can be sorted.
func (t Type) Orderable() bool {
	return t.Kind != MapKind && t.Kind != CalendarKind && t.Kind != VariantKind &&
		!slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.Type.Orderable() })
}

// HasMap reports whether the type is a map or holds one at any depth.
func (t Type) HasMap() bool {
	return t.Holds(MapKind)
}

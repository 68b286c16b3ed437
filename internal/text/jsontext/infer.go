package jsontext

import (
	"bytes"
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
	"github.com/carbidesql/carbide/internal/text/record"
)

// shape is the type that holds the values seen in one position so far.
type shape struct {
	of      types.Type // without its fields
	element *shape
	fields  map[string]*shape

	// name is a field's. It expects first and next to be the same as last time.
	name        string
	first, next *shape
}

func (s *shape) field(name string) *shape {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	if s.fields[name] == nil {
		s.fields[name] = &shape{name: name}
	}
	return s.fields[name]
}

func (s *shape) merge(other *shape) {
	s.of = record.Widen(s.of, other.of, types.String)
	if s.element == nil {
		s.element = other.element
	} else if other.element != nil {
		s.element.merge(other.element)
	}
	for name, field := range other.fields {
		s.field(name).merge(field)
	}
}

// resolve returns the type, and false for one that Spark drops because it has
// nothing but empty objects. Fields are in the order of their names.
func (s *shape) resolve(dropNulls bool) (t types.Type, kept bool) {
	switch s.of.Kind {
	case types.NullKind:
		return types.String, !dropNulls
	case types.ArrayKind:
		element, kept := s.element.resolve(dropNulls)
		return types.Array(element, true), kept
	case types.StructKind:
		fields := []types.Field{}
		for _, name := range slices.Sorted(maps.Keys(s.fields)) {
			if t, kept := s.fields[name].resolve(dropNulls); kept {
				fields = append(fields, types.Field{Name: name, Type: t, Nullable: true})
			}
		}
		return types.Struct(fields...), len(fields) > 0
	default:
		return s.of, true
	}
}

// MaxFields limits the distinct keys, at all depths, that one Learner takes in.
const MaxFields = 100_000

// Learner infers the type that holds all the values it is shown. It belongs to one goroutine.
type Learner struct {
	options *Options
	zone    *civil.Zone
	root    shape
	// Fields counts the keys met so far.
	Fields int
	// learning lets shapes change. A malformed value must teach nothing, so each
	// is first only checked against them, and few need more.
	learning bool
}

// NewLearner returns a learner that has seen nothing.
func (o *Options) NewLearner(zone *civil.Zone) *Learner { return &Learner{options: o, zone: zone} }

// Learn takes in the value at p, or else each element of that array, and returns its end.
func (s *Learner) Learn(p Place, eachElement bool) Place {
	into := &s.root
	if eachElement {
		into = &shape{of: types.Type{Kind: types.ArrayKind}, element: into}
	}
	s.learning = false
	if end := s.value(into, p, 0); end != Invalid {
		return end
	}
	if end, _ := ValueEnd(p, 0); end == Invalid {
		return Invalid
	}
	s.learning = true
	return s.value(into, p, 0)
}

// Merge takes in what another has learned.
func (s *Learner) Merge(other *Learner) { s.root.merge(&other.root) }

// AddString makes the type a struct, if it is none yet, with a string field.
func (s *Learner) AddString(name string) {
	s.root.of = types.Struct()
	s.root.field(name).of = types.String
}

// Type returns what has been learned. A struct, or an array of them, is kept even if no field is.
func (s *Learner) Type() types.Type {
	t, kept := s.root.resolve(s.options.dropNullFields)
	switch {
	case kept || t.Kind == types.StructKind:
		return t
	case t.Kind == types.ArrayKind && t.Element().Kind == types.StructKind:
		return t
	default:
		return types.String
	}
}

// value returns the end of the value at p. Unless learning, one that the shape
// does not hold yet is invalid.
func (s *Learner) value(into *shape, p Place, depth int) Place {
	c := ByteAt(p)
	switch {
	case into.of.Kind == types.StringKind:
		end, _ := ValueEnd(p, depth)
		return end
	case c != '{' && c != '[':
		end, kind := scalarAt(p)
		if end == Invalid || kind == types.NullKind || kind == into.of.Kind && kind != types.DecimalKind && !s.options.prefersDecimal {
			return end
		}
		if !s.widen(into, s.scalarType(kind, Between(p, end, c == '"' || c == '\''))) {
			return Invalid
		}
		return end
	case depth >= maxDepth:
		return Invalid
	case c == '{' && into.of.Kind == types.StructKind:
		return s.object(into, p, depth+1)
	case c == '[' && into.of.Kind == types.ArrayKind:
		return s.array(into, p, depth+1)
	case c == '{' && s.widen(into, types.Struct()), c == '[' && s.widen(into, types.Type{Kind: types.ArrayKind}):
		into.element = &shape{}
		return s.value(into, p, depth)
	default:
		return Invalid
	}
}

// widen reports whether the shape now holds the type.
func (s *Learner) widen(into *shape, t types.Type) bool {
	wider := record.Widen(into.of, t, types.String)
	if s.learning {
		into.of = wider
	}
	return wider.Kind == into.of.Kind && wider.Precision == into.of.Precision && wider.Scale == into.of.Scale
}

func (s *Learner) object(into *shape, p Place, depth int) Place {
	expected := &into.first
	for key, p := NextMember(p, true); ; key, p = NextMember(p, false) {
		if key.Size == 0 {
			return p
		}
		field, name := *expected, key.Name()
		if field == nil || field.name != string(name) {
			if field = into.fields[string(name)]; field == nil {
				if !s.learning || s.Fields > MaxFields {
					return Invalid
				}
				field = into.field(string(name))
				s.Fields++
			}
			*expected = field
		}
		if p, expected = s.value(field, p, depth), &field.next; p == Invalid {
			return Invalid
		}
	}
}

func (s *Learner) array(into *shape, p Place, depth int) Place {
	for p, more := NextElement(p, true); ; p, more = NextElement(p, false) {
		if !more {
			return p
		}
		if p = s.value(into.element, p, depth); p == Invalid {
			return Invalid
		}
	}
}

// scalarAt returns the end and kind of a value. As in Spark, "" says as little as null.
func scalarAt(p Place) (Place, types.Kind) {
	c := ByteAt(p)
	if isQuote(c) {
		end, _ := stringEnd(p)
		if end == p+2 {
			return end, types.NullKind
		}
		return end, types.StringKind
	}
	end, whole := numberEnd(p)
	switch {
	case c == 'n':
		return end, types.NullKind
	case c == 't' || c == 'f':
		return end, types.BooleanKind
	case !whole || int(end-p)-vector.Bit(c == '-') > decimal.MaxPrecision:
		return end, types.DoubleKind
	case end-p < 19:
		return end, types.LongKind
	}
	if _, fits := text.ParseInt(Between(p, end, false).Bytes()); fits {
		return end, types.LongKind
	}
	return end, types.DecimalKind
}

// scalarType applies the options to a value that scalarAt has classed.
func (s *Learner) scalarType(kind types.Kind, t Token) types.Type {
	o, value := s.options, t.Bytes()
	if kind == types.StringKind && (o.prefersDecimal || o.inferTimestamp) {
		value = t.Name()
	} else if o.primitivesAsString {
		return types.String
	}
	if kind == types.DecimalKind || o.prefersDecimal && (kind == types.DoubleKind || kind == types.StringKind) {
		if exact, ok := decimalTypeOf(value); ok {
			return exact
		}
	}
	if kind == types.StringKind && o.inferTimestamp {
		if _, ok := o.Times.ParseTimestamp(value, s.zone); ok {
			return types.Timestamp
		}
	}
	return types.Type{Kind: kind}
}

// decimalTypeOf returns the least decimal type that holds a number as it is written.
func decimalTypeOf(number []byte) (types.Type, bool) {
	mantissa, exponent := number, int64(0)
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		mantissa = number[:e]
		exponent, _ = text.ParseInt(number[e+1:])
	}
	_, fraction, _ := bytes.Cut(mantissa, []byte{'.'})
	scale := int(min(max(int64(len(fraction))-exponent, 0), decimal.MaxPrecision+1))
	if scale > decimal.MaxPrecision {
		return types.Null, false
	}
	unscaled, ok := record.ParseDecimal(number, types.Decimal(decimal.MaxPrecision, scale))
	precision := max(scale, 1)
	for ok && !unscaled.Fits(precision) {
		precision++
	}
	return types.Decimal(precision, scale), ok
}

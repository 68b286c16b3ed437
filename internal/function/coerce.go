package function

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
)

// CommonType returns the type that all the given ones widen to, as the branches
// of a CASE or a UNION do, and whether there is one.
func CommonType(settings *conf.Settings, of ...types.Type) (types.Type, bool) {
	if !settings.ANSI {
		// Widening is not associative: INT and DATE have nothing in common unless a STRING comes first.
		of = slices.Clone(of)
		slices.SortStableFunc(of, func(a, b types.Type) int { return stringsFirst(a) - stringsFirst(b) })
	}
	return widening{settings, true}.all(of)
}

// CommonTypeWithoutStrings is CommonType where a string mixes with no other
// type, as in greatest and array_contains.
func CommonTypeWithoutStrings(settings *conf.Settings, of ...types.Type) (types.Type, bool) {
	return widening{settings, false}.all(of)
}

func stringsFirst(t types.Type) int {
	for t.Kind == types.ArrayKind {
		t = t.Element()
	}
	if t.Kind == types.StringKind {
		return 0
	}
	return 1
}

type widening struct {
	*conf.Settings
	promoteStrings bool
}

func (w widening) all(of []types.Type) (types.Type, bool) {
	common := types.Null
	for _, t := range of {
		var ok bool
		if common, ok = w.pair(common, t); !ok {
			return types.Null, false
		}
	}
	return common, true
}

func (w widening) pair(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.NullKind:
		return b, true
	case a.Numeric() && b.Numeric():
		return w.numbers(a, b), true
	case a.Kind == b.Kind && a.Nested():
		return w.nested(a, b)
	case a.Kind == b.Kind:
		a.From, a.To = min(a.From, b.From), max(a.To, b.To)
		return a, true
	case isDatetime(a) && isDatetime(b):
		if a.Kind == types.TimestampKind {
			return a, true
		}
		return b, true
	case a.Kind == types.StringKind:
		return w.withString(b)
	case b.Kind == types.StringKind:
		return w.withString(a)
	}
	return types.Null, false
}

// numbers widens two numeric types, of which a is the earlier kind.
func (w widening) numbers(a, b types.Type) types.Type {
	switch {
	case b.Kind == types.DecimalKind:
		a = DecimalFor(a)
		whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
		scale := min(max(a.Scale, b.Scale), decimal.MaxPrecision-whole)
		return types.Decimal(whole+scale, scale)
	case b.Kind == types.FloatKind && (a.Kind == types.DecimalKind || a.Integral() && w.ANSI):
		return types.Double
	}
	return b
}

func (w widening) withString(other types.Type) (types.Type, bool) {
	switch {
	case !w.promoteStrings || !isAtomic(other):
		return types.Null, false
	case !w.ANSI:
		return types.String, other.Kind != types.BooleanKind && other.Kind != types.BinaryKind
	case other.Integral():
		return types.Long, true
	case other.Numeric():
		return types.Double, true
	}
	return other, !isANSIInterval(other)
}

func (w widening) nested(a, b types.Type) (types.Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return types.Null, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i, x := range a.Fields {
		y := b.Fields[i]
		common, ok := w.pair(x.Type, y.Type)
		if !ok || x.Name != y.Name && (w.CaseSensitive || !strings.EqualFold(x.Name, y.Name)) {
			return types.Null, false
		}
		parsed := common.Kind != types.StringKind && (x.Type.Kind == types.StringKind || y.Type.Kind == types.StringKind)
		if parsed && a.Kind == types.MapKind && i == 0 {
			return types.Null, false
		}
		a.Fields[i] = types.Field{Name: x.Name, Type: common, Nullable: x.Nullable || y.Nullable || parsed}
	}
	return a, true
}

// DecimalFor returns the decimal type that Spark takes for a numeric type.
func DecimalFor(t types.Type) types.Type {
	switch t.Kind {
	case types.ByteKind:
		return types.Decimal(3, 0)
	case types.ShortKind:
		return types.Decimal(5, 0)
	case types.IntKind:
		return types.Decimal(10, 0)
	case types.LongKind:
		return types.Decimal(20, 0)
	case types.FloatKind:
		return types.Decimal(14, 7)
	case types.DoubleKind:
		return types.Decimal(30, 15)
	case types.DecimalKind:
		return t
	default:
		return types.Decimal(38, 18)
	}
}

func isDatetime(t types.Type) bool {
	return t.Kind >= types.DateKind && t.Kind <= types.TimestampNTZKind
}

func isANSIInterval(t types.Type) bool {
	return t.Kind == types.YearMonthKind || t.Kind == types.DayTimeKind
}

func isAtomic(t types.Type) bool {
	return t.Kind > types.NullKind && t.Kind < types.CalendarKind || t.Kind == types.VariantKind
}

// Parameter lists the types that a function takes in one position, the
// preferred one first. A decimal or nested type without its details stands for
// all of its kind, as does an interval type. An empty list takes anything.
type Parameter []types.Type

// The usual parameters.
var (
	AnyParam          = Parameter{}
	BooleanParam      = Parameter{types.Boolean}
	IntParam          = Parameter{types.Int}
	LongParam         = Parameter{types.Long}
	DoubleParam       = Parameter{types.Double}
	IntegralParam     = Parameter{types.Int, types.Long, types.Short, types.Byte}
	NumericParam      = Parameter{types.Double, types.Float, {Kind: types.DecimalKind}, types.Long, types.Int, types.Short, types.Byte}
	StringParam       = Parameter{types.String}
	BinaryParam       = Parameter{types.Binary}
	BytesParam        = Parameter{types.String, types.Binary}
	DateParam         = Parameter{types.Date}
	TimestampParam    = Parameter{types.Timestamp}
	AnyTimestampParam = Parameter{types.Timestamp, types.TimestampNTZ}
	ArrayParam        = Parameter{{Kind: types.ArrayKind}}
	MapParam          = Parameter{{Kind: types.MapKind}}
	StructParam       = Parameter{{Kind: types.StructKind}}
)

// ImplicitCast returns the type that an argument is cast to in order to suit a
// parameter, and whether Spark does so unasked.
func ImplicitCast(settings *conf.Settings, from types.Type, accepted Parameter) (types.Type, bool) {
	if len(accepted) == 0 || slices.ContainsFunc(accepted, func(t types.Type) bool {
		return t.Kind == from.Kind && t.Precision == 0 && t.Fields == nil
	}) {
		return from, true
	}
	for _, to := range accepted {
		if to, ok := implicitCastTo(settings, from, to); ok {
			return to, true
		}
	}
	return types.Null, false
}

func implicitCastTo(settings *conf.Settings, from, to types.Type) (types.Type, bool) {
	switch {
	case to.Kind == types.DecimalKind && to.Precision == 0:
		to = DecimalFor(from)
	case to.Kind == types.ArrayKind && to.Fields == nil:
		to = types.Array(types.Null, true)
	case to.Kind == types.MapKind && to.Fields == nil:
		to = types.Map(types.Null, types.Null, true)
	}
	switch {
	case from.Kind == types.NullKind, from.Numeric() && to.Numeric(), isDatetime(from) && isDatetime(to):
		return to, true
	case to.Kind == types.StringKind:
		return to, isAtomic(from) || from.Kind == types.CalendarKind && settings.ANSI
	case from.Kind == types.StringKind:
		return to, to.Numeric() || isDatetime(to) || to.Kind == types.BinaryKind || settings.ANSI && isAtomic(to)
	case from.Kind == types.ArrayKind && to.Kind == types.ArrayKind:
		element, ok := ImplicitCast(settings, from.Element(), Parameter{to.Element()})
		return types.Array(element, true), ok
	}
	return to, from.Equal(to)
}

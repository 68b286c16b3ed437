// Package record holds what JSON and CSV have in common, whether their records
// come from files or from the arguments of functions: options, the reading of
// values from text, and the widening of inferred types.
package record

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/text"
)

// Mode says what becomes of a malformed record.
type Mode uint8

// Spark's modes.
const (
	Permissive Mode = iota // kept, with NULL for what could not be read
	DropMalformed
	FailFast
)

// Policy is the options on malformed records.
type Policy struct {
	Mode Mode
	// CorruptColumn names the column, if the schema has it, for the text of malformed records.
	CorruptColumn string
}

// NewPolicy reads the options. It reports whether the mode is one that exists; Spark takes any other for PERMISSIVE.
func NewPolicy(options text.Options, corruptColumn string) (p Policy, known bool) {
	p.CorruptColumn = corruptColumn
	if name, ok := options.Get("columnNameOfCorruptRecord"); ok {
		p.CorruptColumn = name
	}
	name, given := options.Get("mode")
	mode := slices.Index([]string{"PERMISSIVE", "DROPMALFORMED", "FAILFAST"}, strings.ToUpper(name))
	p.Mode = Mode(max(mode, 0))
	return p, mode >= 0 || !given
}

// CorruptField returns the place of the corrupt column in a schema, or -1.
func (p Policy) CorruptField(schema []types.Field) int {
	return slices.IndexFunc(schema, func(f types.Field) bool { return f.Name == p.CorruptColumn })
}

// Excerpt returns as much of a record as a message should quote.
func Excerpt(record []byte) string {
	const most = 120
	if len(record) > most {
		return strings.ToValidUTF8(string(record[:most]), "\uFFFD") + "…"
	}
	return strings.ToValidUTF8(string(record), "\uFFFD")
}

// Widen returns the type that inference settles on for values of two types,
// leaving their fields aside, or otherwise if they have nothing in common.
func Widen(a, b, otherwise types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.NullKind:
		return b
	case a.Numeric() && b.Kind == types.DecimalKind:
		whole := [...]int{types.IntKind: 10, types.LongKind: 20, types.DecimalKind: a.Precision - a.Scale}[a.Kind]
		scale := max(a.Scale, b.Scale)
		if digits := max(whole, b.Precision-b.Scale) + scale; digits <= decimal.MaxPrecision {
			return types.Decimal(digits, scale)
		}
		return types.Double
	case a.Kind == types.DecimalKind && b.Floating():
		return types.Double
	case a.Kind == types.TimestampKind && b.Kind == types.TimestampNTZKind:
		return a
	case a.Kind == b.Kind, a.Numeric() && b.Numeric(), a.Kind == types.DateKind && b.Kind <= types.TimestampNTZKind:
		return b
	default:
		return otherwise
	}
}

// Spell writes a type as the schema_of functions do, with another word for STRUCT if need be.
func Spell(t types.Type, structWord string) string {
	switch t.Kind {
	case types.ArrayKind:
		return "ARRAY<" + Spell(t.Element(), structWord) + ">"
	case types.StructKind:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = quoteIfNeeded(field.Name) + ": " + Spell(field.Type, structWord)
		}
		return structWord + "<" + strings.Join(fields, ", ") + ">"
	default:
		return t.SQL()
	}
}

func quoteIfNeeded(name string) string {
	unusual := func(c rune) bool { return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') }
	if name == "" || name[0] <= '9' || strings.ContainsFunc(name, unusual) {
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return name
}

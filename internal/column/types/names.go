package types

import (
	"fmt"
	"strings"
)

var kindNames = [...]string{
	NullKind: "void", BooleanKind: "boolean", ByteKind: "tinyint", ShortKind: "smallint", IntKind: "int",
	LongKind: "bigint", DecimalKind: "decimal", FloatKind: "float", DoubleKind: "double",
	StringKind: "string", BinaryKind: "binary", TimeKind: "time(6)", DateKind: "date", TimestampKind: "timestamp",
	TimestampNTZKind: "timestamp_ntz", YearMonthKind: "interval", DayTimeKind: "interval", CalendarKind: "interval",
	ArrayKind: "array", MapKind: "map", StructKind: "struct", VariantKind: "variant",
}

func (u IntervalUnit) String() string {
	return [...]string{"year", "month", "day", "hour", "minute", "second"}[u]
}

// String spells the type as schemas and plans do: struct<a:int,b:array<string>>.
func (t Type) String() string { return t.spell(strings.ToLower, ":", ",") }

// SQL spells the type as SQL and error messages do: STRUCT<a: INT, b: ARRAY<STRING>>.
func (t Type) SQL() string { return t.spell(strings.ToUpper, ": ", ", ") }

func (t Type) spell(keyword func(string) string, colon, comma string) string {
	name := kindNames[t.Kind]
	switch {
	case t.Kind == DecimalKind:
		name = fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Padded:
		name = fmt.Sprintf("char(%d)", t.Length)
	case t.Length > 0:
		name = fmt.Sprintf("varchar(%d)", t.Length)
	case t.Kind == YearMonthKind || t.Kind == DayTimeKind:
		name += " " + t.From.String()
		if t.To != t.From {
			name += " to " + t.To.String()
		}
	case t.Nested() && t.Kind != VariantKind:
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = field.Type.spell(keyword, colon, comma)
			if t.Kind == StructKind {
				parts[i] = field.Name + colon + parts[i]
			}
		}
		return keyword(name) + "<" + strings.Join(parts, comma) + ">"
	}
	return keyword(name)
}

package parser

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var plainTypes = map[string]types.Type{
	"VOID": types.Null, "BOOLEAN": types.Boolean, "TINYINT": types.Byte, "BYTE": types.Byte,
	"SMALLINT": types.Short, "SHORT": types.Short, "INT": types.Int, "INTEGER": types.Int,
	"BIGINT": types.Long, "LONG": types.Long, "FLOAT": types.Float, "REAL": types.Float, "DOUBLE": types.Double,
	"STRING": types.String, "BINARY": types.Binary, "DATE": types.Date,
	"TIMESTAMP": types.Timestamp, "TIMESTAMP_LTZ": types.Timestamp, "TIMESTAMP_NTZ": types.TimestampNTZ,
}

func (p *parser) dataType() types.Type {
	defer p.restore(p.descend())
	if !p.peek().isIdentifier() {
		p.expected("a type")
	}
	t := p.advance()
	switch t.key {
	case "ARRAY":
		p.openType(sqlerr.IncompleteArrayType, "ARRAY<INT>")
		element := p.dataType()
		p.expect(">")
		return types.Array(element, true)
	case "MAP":
		p.openType(sqlerr.IncompleteMapType, "MAP<STRING, INT>")
		key := p.dataType()
		p.expect(",")
		value := p.dataType()
		p.expect(">")
		return types.Map(key, value, true)
	case "STRUCT":
		if p.accept("<>") || p.accept("<", ">") {
			return types.Struct()
		}
		p.openType(sqlerr.IncompleteStructType, "STRUCT<a: INT>")
		fields := list(p, p.field)
		p.expect(">")
		return types.Struct(fields...)
	case "INTERVAL":
		if _, ok := unitOf(p.peek()); ok {
			return p.intervalType()
		}
		return types.Calendar
	case "DECIMAL", "DEC", "NUMERIC":
		return p.decimalType()
	case "CHAR", "CHARACTER", "VARCHAR":
		if !p.accept("(") {
			p.fail(sqlerr.MissingTypeSize, "%s needs a length, as in %[1]s(10).", t.key)
		}
		length := p.integer()
		p.expect(")")
		if p.declaring {
			return types.Type{Kind: types.StringKind, Length: int32(min(length, math.MaxInt32)), Padded: t.key != "VARCHAR"}
		}
		return types.String
	case "TIMESTAMP":
		if p.accept("WITHOUT", "TIME", "ZONE") {
			return types.TimestampNTZ
		}
		if !p.at("(") {
			return types.TimestampOf(p.options.WallClockTimestamps)
		}
	case "TIME":
		failAt(t.position, sqlerr.UnsupportedTimeType, "As in Spark 4.1, the type TIME is for literals only.")
	case "VARIANT":
		return types.Variant
	case "GEOMETRY", "GEOGRAPHY":
		failAt(t.position, sqlerr.Unsupported, "The type %s is not supported.", t.key)
	}
	plain, ok := plainTypes[t.key]
	if !ok || p.at("(") {
		failAt(t.position, sqlerr.UnknownDataType, "There is no type %s of this form.", p.source(t))
	}
	if plain.Kind == types.StringKind {
		p.collation()
	}
	return plain
}

// collation accepts a COLLATE clause if it names the collation that all strings have.
func (p *parser) collation() {
	if p.at("COLLATE") && !p.accept("COLLATE", "UTF8_BINARY") {
		p.refuse("A collation other than UTF8_BINARY")
	}
}

func (p *parser) openType(class *sqlerr.Class, example string) {
	if !p.accept("<") {
		p.fail(class, "The type needs the types of its parts, as in %s.", example)
	}
}

func (p *parser) decimalType() types.Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.integer()
		if p.accept(",") {
			scale = p.integer()
		}
		p.expect(")")
	}
	if precision > decimal.MaxPrecision {
		p.fail(sqlerr.DecimalLiteralTooLong, "A decimal has at most %d digits, not %d.", decimal.MaxPrecision, precision)
	}
	if scale > precision {
		p.fail(sqlerr.ScaleAbovePrecision, "The scale of DECIMAL(%d,%d) is above its precision.", precision, scale)
	}
	return types.Decimal(precision, scale)
}

func (p *parser) integer() int {
	n, err := strconv.Atoi(p.source(p.peek()))
	if err != nil {
		p.expected("a whole number")
	}
	p.advance()
	return n
}

func (p *parser) field() types.Field {
	name := p.identifier()
	p.accept(":")
	field := types.Field{Name: name, Type: p.dataType(), Nullable: !p.accept("NOT", "NULL")}
	if p.accept("COMMENT") {
		field = field.WithMeta(types.CommentKey, p.stringLiteral())
	}
	return field
}

var unitNames = []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}

func unitOf(t *token) (types.IntervalUnit, bool) {
	i := slices.Index(unitNames, strings.TrimSuffix(t.key, "S"))
	return types.IntervalUnit(i), i >= 0
}

// intervalType parses DAY or DAY TO SECOND, whose first unit the caller has seen.
func (p *parser) intervalType() types.Type {
	from, _ := unitOf(p.advance())
	if !p.accept("TO") {
		return intervalOf(from, from)
	}
	to, ok := unitOf(p.peek())
	if !ok || to <= from || from <= types.Month && to > types.Month {
		p.fail(sqlerr.IntervalUnitsUnordered, "There is no interval from %s to %s.", from, p.source(p.peek()))
	}
	p.advance()
	return intervalOf(from, to)
}

func intervalOf(from, to types.IntervalUnit) types.Type {
	if from <= types.Month {
		return types.Type{Kind: types.YearMonthKind, From: from, To: to}
	}
	return types.Type{Kind: types.DayTimeKind, From: from, To: to}
}

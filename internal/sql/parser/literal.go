package parser

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func stringAt(node ast.Node, value string) *ast.Literal {
	return &ast.Literal{Node: node, Value: value, Type: types.String}
}

// number parses a numeric literal, with the minus sign that belongs to it.
func (p *parser) number() *ast.Literal {
	literal := &ast.Literal{Node: p.node()}
	written := p.acceptAny("-") + strings.ToUpper(p.source(p.advance()))
	digits := strings.TrimRight(written, "BDFLSY")
	suffix := written[len(digits):]
	if suffix == "" && strings.Contains(digits, "E") {
		suffix = "D"
	}
	var err error
	var whole int64
	var fraction float64
	switch suffix {
	case "Y":
		whole, err = strconv.ParseInt(digits, 10, 8)
		literal.Value, literal.Type = int8(whole), types.Byte
	case "S":
		whole, err = strconv.ParseInt(digits, 10, 16)
		literal.Value, literal.Type = int16(whole), types.Short
	case "L":
		whole, err = strconv.ParseInt(digits, 10, 64)
		literal.Value, literal.Type = whole, types.Long
	case "F":
		fraction, err = strconv.ParseFloat(digits, 32)
		literal.Value, literal.Type = float32(fraction), types.Float
	case "D":
		fraction, err = strconv.ParseFloat(digits, 64)
		literal.Value, literal.Type = fraction, types.Double
	default:
		whole, tooLong := strconv.ParseInt(digits, 10, 64)
		switch {
		case tooLong != nil || suffix == "BD":
			literal.Value, literal.Type = decimalLiteral(literal.Position, digits)
		case whole == int64(int32(whole)):
			literal.Value, literal.Type = int32(whole), types.Int
		default:
			literal.Value, literal.Type = whole, types.Long
		}
	}
	if err != nil {
		failAt(literal.Position, sqlerr.NumericLiteralRange, "%.60s is outside the range of %s.", digits, literal.Type.SQL())
	}
	return literal
}

func decimalLiteral(position sqlerr.Position, written string) (decimal.Int128, types.Type) {
	mantissa, power, _ := strings.Cut(written, "E")
	exponent, _ := strconv.ParseInt(power, 10, 16) // it saturates, and is 0 if absent
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	scale := len(fraction) - int(exponent)
	if scale < 0 {
		if digits != "" {
			digits += strings.Repeat("0", -scale)
		}
		scale = 0
	}
	precision := max(len(digits), scale, 1)
	if precision > decimal.MaxPrecision {
		failAt(position, sqlerr.DecimalLiteralTooLong, "The number has %d digits, and a decimal has at most %d.", precision, decimal.MaxPrecision)
	}
	var value decimal.Int128
	for _, digit := range digits {
		value = value.Mul(decimal.From64(10)).Add(decimal.From64(int64(digit - '0')))
	}
	if negative {
		value = value.Neg()
	}
	return value, types.Decimal(precision, scale)
}

// typedLiteral parses a word and a string, such as DATE '2024-01-31'.
func (p *parser) typedLiteral() ast.Expr {
	node := p.node()
	name := p.advance().key
	written := p.stringLiteral()
	switch name {
	case "TIME":
		clock, ok := text.ParseTime([]byte(written))
		if !ok {
			failAt(node.Position, sqlerr.InvalidTypedLiteral, "'%s' is not a time of day.", written)
		}
		return &ast.Literal{Node: node, Value: clock * 1000, Type: types.Time}
	case "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ":
		if moment, _ := text.ParseMoment([]byte(written)); name == "TIMESTAMP" && moment.Zone == nil && !moment.TimeOnly {
			return &ast.TypedLiteral{Node: node, Type: types.TimestampOf(p.options.WallClockTimestamps), Text: written}
		}
		return &ast.TypedLiteral{Node: node, Type: plainTypes[name], Text: written}
	case "X":
		value, err := hex.DecodeString(strings.Repeat("0", len(written)%2) + written)
		if err != nil {
			failAt(node.Position, sqlerr.InvalidTypedLiteral, "'%s' is not hexadecimal.", written)
		}
		return &ast.Literal{Node: node, Value: string(value), Type: types.Binary}
	default:
		failAt(node.Position, sqlerr.UnsupportedTypedLiteral, "There are no %s literals; use DATE, TIME, TIMESTAMP, TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL or X.", name)
		return nil
	}
}

// quantityUnits maps the units of INTERVAL 2 WEEKS 3 HOURS to the fields that they fill.
var quantityUnits = map[string]types.IntervalUnit{
	"YEAR": types.Year, "MONTH": types.Month, "WEEK": types.Day, "DAY": types.Day, "HOUR": types.Hour,
	"MINUTE": types.Minute, "SECOND": types.Second, "MILLISECOND": types.Second, "MICROSECOND": types.Second,
}

func quantityUnitOf(word string) (types.IntervalUnit, bool) {
	unit, ok := quantityUnits[strings.TrimSuffix(word, "S")]
	return unit, ok
}

// atQuantity reports whether a signed number or string and a unit start at the nth token ahead.
func (p *parser) atQuantity(n int) bool {
	if key := p.ahead(n).key; key == "-" || key == "+" {
		n++
	}
	_, isUnit := quantityUnitOf(p.ahead(n + 1).key)
	isUnit = isUnit || strings.TrimSuffix(p.ahead(n+1).key, "S") == "NANOSECOND"
	return isUnit && (p.ahead(n).kind == numberToken || p.ahead(n).kind == stringToken)
}

// interval parses the three forms INTERVAL '1-2' YEAR TO MONTH,
// INTERVAL 1 YEAR 2 MONTHS and INTERVAL '1 year 2 months'.
func (p *parser) interval() ast.Expr {
	node := p.node()
	p.expect("INTERVAL")
	if !p.atQuantity(0) {
		return sumQuantities(node, sqlerr.InvalidTypedLiteral, p.stringLiteral())
	}
	var words []string
	for p.atQuantity(0) {
		negative := p.acceptAny("-", "+") == "-"
		value := p.advance()
		written := p.source(value)
		if value.kind == stringToken {
			written = strings.TrimSpace(unquote(written))
		}
		if negative {
			written = negate(written)
		}
		if p.ahead(1).key == "TO" {
			return p.rangeOfUnits(node, written, value.kind == stringToken, words == nil)
		}
		if _, ok := quantityUnitOf(p.peek().key); !ok {
			p.fail(sqlerr.IntervalUnitUnknown, "An interval has no unit finer than MICROSECOND.")
		}
		if strings.ContainsFunc(written, unicode.IsLetter) {
			failAt(value.position, sqlerr.IntervalValueNotANumber, "'%.60s' is not a number.", written)
		}
		words = append(words, written, p.advance().key)
	}
	return sumQuantities(node, sqlerr.InvalidIntervalLiteral, strings.Join(words, " "))
}

// rangeOfUnits parses the likes of YEAR TO MONTH, after the value.
func (p *parser) rangeOfUnits(node ast.Node, written string, quoted, first bool) ast.Expr {
	const form = "An interval with TO takes one string, as in INTERVAL '1-2' YEAR TO MONTH."
	_, isUnit := unitOf(p.peek())
	switch {
	case !first || p.atQuantity(3):
		p.fail(sqlerr.IntervalWithSeveralTos, form)
	case !quoted || !isUnit:
		p.fail(sqlerr.IntervalValueNotAString, form)
	}
	t := p.intervalType()
	value, outcome := text.ParseInterval([]byte(written), t)
	switch {
	case outcome == text.Valid && t.Kind == types.YearMonthKind:
		return &ast.Literal{Node: node, Value: int32(value), Type: t}
	case outcome == text.Valid:
		return &ast.Literal{Node: node, Value: value, Type: t}
	case outcome == text.TooLarge && t.Kind == types.DayTimeKind:
		failAt(node.Position, sqlerr.IntervalLiteralRange, "'%.60s' is out of range for %s.", written, t.SQL())
	}
	return &ast.TypedLiteral{Node: node, Type: t, Text: written} // which fails as its cast does
}

func negate(number string) string {
	if positive, ok := strings.CutPrefix(number, "-"); ok {
		return positive
	}
	return "-" + strings.TrimPrefix(number, "+")
}

// sumQuantities adds up numbers with their units. The units decide the type.
func sumQuantities(node ast.Node, class *sqlerr.Class, quantities string) ast.Expr {
	sum, outcome := text.ParseCalendarInterval([]byte(quantities))
	if outcome != text.Valid {
		failAt(node.Position, class, "'%.100s' is not a length of time that an interval can hold.", quantities)
	}
	from, to := types.Second, types.Year
	for word := range strings.FieldsSeq(strings.ToUpper(quantities)) {
		if unit, ok := quantityUnitOf(word); ok {
			from, to = min(from, unit), max(to, unit)
		}
	}
	if to <= types.Month {
		return &ast.Literal{Node: node, Value: sum.Months, Type: intervalOf(from, to)}
	}
	if from <= types.Month {
		failAt(node.Position, sqlerr.MixedIntervalUnits, "An interval cannot mix years and months with shorter units.")
	}
	total := decimal.From64(int64(sum.Days)).Mul(decimal.From64(text.UnitSize(types.Day))).Add(decimal.From64(sum.Microseconds))
	if !total.Fits64() {
		failAt(node.Position, sqlerr.IntervalOutOfRange, "'%.100s' is too long for an interval.", quantities)
	}
	return &ast.Literal{Node: node, Value: int64(total.Lo), Type: intervalOf(from, to)}
}

// stringValue returns the text that a string token stands for.
func (p *parser) stringValue(t *token) string {
	written := p.source(t)
	switch quote := written[:1]; {
	case t.bound != "" || !isQuote(written[0]):
	case p.options.RawStrings && !p.options.NoDoubledQuotes:
		return strings.ReplaceAll(written[1:len(written)-1], quote+quote, quote)
	case p.options.RawStrings:
		return strings.ReplaceAll(written[1:len(written)-1], quote+quote, "")
	case p.options.NoDoubledQuotes:
		return unquoteWith(written, false)
	}
	return unquote(written)
}

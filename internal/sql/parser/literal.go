package parser

import (
	"encoding/hex"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func stringAt(node ast.Node, value string) *ast.Literal {
	return &ast.Literal{Node: node, Value: value, Type: types.String}
}

// number parses a numeric literal, with the minus sign that belongs to it.
func (p *parser) number() *ast.Literal {
	literal := &ast.Literal{Node: p.node()}
	text := p.acceptAny("-") + strings.ToUpper(p.source(p.advance()))
	digits := strings.TrimRight(text, "BDFLSY")
	suffix := text[len(digits):]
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

func decimalLiteral(position sqlerr.Position, text string) (decimal.Int128, types.Type) {
	mantissa, power, _ := strings.Cut(text, "E")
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
	text := p.stringLiteral()
	switch name {
	case "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ":
		return &ast.TypedLiteral{Node: node, Type: plainTypes[name], Text: text}
	case "X":
		value, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
		if err != nil {
			failAt(node.Position, sqlerr.InvalidTypedLiteral, "'%s' is not hexadecimal.", text)
		}
		return &ast.Literal{Node: node, Value: string(value), Type: types.Binary}
	default:
		failAt(node.Position, sqlerr.UnsupportedTypedLiteral, "There are no %s literals; use DATE, TIMESTAMP, TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL or X.", name)
		return nil
	}
}

// quantityUnit is a unit in INTERVAL 2 WEEKS 3 HOURS, in months or microseconds.
type quantityUnit struct {
	field types.IntervalUnit
	size  int64
}

var quantityUnits = map[string]quantityUnit{
	"YEAR": {types.Year, 12}, "MONTH": {types.Month, 1},
	"WEEK": {types.Day, 7 * 86400e6}, "DAY": {types.Day, 86400e6}, "HOUR": {types.Hour, 3600e6},
	"MINUTE": {types.Minute, 60e6}, "SECOND": {types.Second, 1e6},
	"MILLISECOND": {types.Second, 1e3}, "MICROSECOND": {types.Second, 1},
}

func quantityUnitOf(word string) (quantityUnit, bool) {
	unit, ok := quantityUnits[strings.TrimSuffix(word, "S")]
	return unit, ok
}

// atQuantity reports whether a signed number or string and a unit start at the nth token ahead.
func (p *parser) atQuantity(n int) bool {
	if key := p.ahead(n).key; key == "-" || key == "+" {
		n++
	}
	_, isUnit := quantityUnitOf(p.ahead(n + 1).key)
	return isUnit && (p.ahead(n).kind == numberToken || p.ahead(n).kind == stringToken)
}

// interval parses the three forms INTERVAL '1-2' YEAR TO MONTH,
// INTERVAL 1 YEAR 2 MONTHS and INTERVAL '1 year 2 months'.
func (p *parser) interval() ast.Expr {
	node := p.node()
	p.expect("INTERVAL")
	if !p.atQuantity(0) {
		text := p.stringLiteral()
		words := strings.Fields(quantitySign.ReplaceAllString(strings.ToUpper(text), "$1"))
		if len(words) > 0 && words[0] == "INTERVAL" {
			words = words[1:]
		}
		return sumQuantities(node, sqlerr.InvalidTypedLiteral, words)
	}
	var words []string
	for p.atQuantity(0) {
		negative := p.acceptAny("-", "+") == "-"
		value := p.advance()
		text := p.source(value)
		if value.kind == stringToken {
			text = strings.TrimSpace(unquote(text))
		}
		if negative {
			text = negate(text)
		}
		if p.ahead(1).key == "TO" {
			if _, ok := unitOf(p.peek()); !ok || words != nil || value.kind != stringToken {
				p.fail(sqlerr.InvalidIntervalLiteral, "An interval with TO takes one string, as in INTERVAL '1-2' YEAR TO MONTH.")
			}
			return &ast.TypedLiteral{Node: node, Type: p.intervalType(), Text: text}
		}
		words = append(words, quantitySign.ReplaceAllString(text, "$1"), p.advance().key)
	}
	return sumQuantities(node, sqlerr.InvalidIntervalLiteral, words)
}

func negate(number string) string {
	if positive, ok := strings.CutPrefix(number, "-"); ok {
		return positive
	}
	return "-" + strings.TrimPrefix(number, "+")
}

var (
	quantitySign    = regexp.MustCompile(`([-+])\s+`)
	wholeQuantity   = regexp.MustCompile(`^[-+]?\d{1,40}$`)
	secondsQuantity = regexp.MustCompile(`^[-+]?(\d{1,40}\.\d{0,9}|\.\d{1,9})$`)
)

// sumQuantities adds up words that alternate between a number and its unit.
func sumQuantities(node ast.Node, class *sqlerr.Class, words []string) ast.Expr {
	if len(words) == 0 || len(words)%2 != 0 {
		failAt(node.Position, class, "An interval needs pairs of a number and a unit, as in INTERVAL 2 DAYS.")
	}
	from, to := types.Second, types.Year
	total := new(big.Int)
	for i := 0; i < len(words); i += 2 {
		unit, ok := quantityUnitOf(words[i+1])
		if !ok || !wholeQuantity.MatchString(words[i]) && (unit.size != 1e6 || !secondsQuantity.MatchString(words[i])) {
			failAt(node.Position, class, "'%.60s %.60s' is not a length of time.", words[i], strings.ToLower(words[i+1]))
		}
		amount, _ := new(big.Rat).SetString(words[i])
		amount.Mul(amount, big.NewRat(unit.size, 1))
		total.Add(total, new(big.Int).Quo(amount.Num(), amount.Denom()))
		from, to = min(from, unit.field), max(to, unit.field)
	}
	literal := &ast.Literal{Node: node, Value: total.Int64(), Type: intervalOf(from, to)}
	switch months := from <= types.Month; {
	case months && to > types.Month:
		failAt(node.Position, sqlerr.InvalidIntervalLiteral, "An interval cannot mix years and months with shorter units.")
	case !total.IsInt64() || months && (total.Int64() > math.MaxInt32 || total.Int64() < math.MinInt32):
		failAt(node.Position, class, "The interval is too long for %s.", literal.Type.SQL())
	case months:
		literal.Value = int32(total.Int64())
	}
	return literal
}

package optimizer

import (
	"regexp"
	"sort"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

const (
	// mostRanges is the longest IN list that is turned into ranges.
	mostRanges    = 16
	secondsPerDay = 24 * 60 * 60
	// The years 1 to 9999, a few days apart from their ends, in seconds since 1970.
	firstSecond, lastSecond = -62135596800 + 3*secondsPerDay, 253402300800 - 3*secondsPerDay
)

// unwrapMonotone turns a test of an order-preserving function into a range of
// its argument, which a scan can skip by: year(d) = 2024, or a timestamp's
// date, truncation or leading digits. The range's ends are found by bisection
// with the function itself, so they follow the session's time zone.
func (o *optimizer) unwrapMonotone(e expr.Expr) expr.Expr {
	operand, name, literals := asTest(e)
	if subject, prefix := asPrefixTest(e); subject != nil {
		if m := o.asMonotone(subject); m != nil {
			return m.between(e, prefix, prefix+string(utf8.MaxRune))
		}
	}
	if operand == nil || len(literals) > mostRanges || name == function.EqualNullSafe || !all(literals, func(l expr.Expr) bool { return !isNull(l) }) {
		return e
	}
	value := literals[0].(*expr.Literal).Value
	if text, length := asLeadingPart(operand); text != nil && len(literals) == 1 {
		return o.unwrapPrefix(e, text, length, name, literals[0])
	}
	m := o.asMonotone(operand)
	switch {
	case m == nil:
		return e
	case name == function.Equal || name == function.In:
		var ranges []expr.Expr
		for _, literal := range literals {
			one := m.between(e, literal.(*expr.Literal).Value, literal.(*expr.Literal).Value)
			if ranges = append(ranges, one); one == e {
				return e
			}
		}
		return anyOf(ranges)
	}
	start, ok := m.start(value, name == function.Greater || name == function.LessOrEqual)
	if !ok {
		return e
	}
	above := name == function.Greater || name == function.GreaterOrEqual
	terms := []expr.Expr{m.compare(above, start)}
	if m.call.Type().Kind == types.StringKind {
		// A year of five digits is written with a sign, which sorts before all others.
		terms = append(terms, m.compare(!above, m.endOfYear9999()))
	}
	if above {
		return allOf(terms)
	}
	return anyOf(terms)
}

// asPrefixTest takes apart startswith, or a LIKE that amounts to it.
func asPrefixTest(e expr.Expr) (subject expr.Expr, prefix string) {
	for _, name := range []string{function.StartsWith, function.Like} {
		if args := logical.ArgumentsOf(e, name); len(args) == 2 && isLiteral(args[1]) {
			text, ok := args[1].(*expr.Literal).Value.(string)
			if name == function.Like && ok {
				text, ok = strings.CutSuffix(text, "%")
				ok = ok && !strings.ContainsAny(text, `%_\`)
			}
			if ok {
				return args[0], text
			}
		}
	}
	return nil, ""
}

// asLeadingPart takes apart left(text, length) and substring(text, 1, length).
func asLeadingPart(e expr.Expr) (text expr.Expr, length int) {
	args := logical.ArgumentsOf(e, "left")
	if whole := logical.ArgumentsOf(e, "substring"); len(whole) == 3 && expr.Equal(whole[1], &expr.Literal{Value: int32(1), DataType: types.Int}) {
		args = []expr.Expr{whole[0], whole[2]}
	}
	if args == nil || !isLiteral(args[1]) || args[0].Type().Kind != types.StringKind {
		return nil, 0
	}
	count, _ := args[1].(*expr.Literal).Value.(int32)
	return args[0], int(count)
}

func (o *optimizer) unwrapPrefix(test, text expr.Expr, length int, name string, literal expr.Expr) expr.Expr {
	value := literal.(*expr.Literal).Value.(string)
	switch given := utf8.RuneCountInString(value); {
	case given > length || !utf8.ValidString(value):
		return test
	case given < length || name == function.Less || name == function.GreaterOrEqual:
		return o.unwrapMonotone(o.call(name, text, literal))
	case name == function.Equal || name == function.In:
		return o.unwrapMonotone(o.call(function.StartsWith, text, literal))
	case name == function.LessOrEqual:
		return anyOf([]expr.Expr{o.unwrapMonotone(o.call(function.Less, text, literal)), o.unwrapMonotone(o.call(function.StartsWith, text, literal))})
	default:
		return test
	}
}

// monotone is a call that never descends as one argument ascends, except where the clocks go back.
type monotone struct {
	*optimizer
	call *expr.Call
	arg  int
	// perSecond is the argument's units in a second, or 0 for days.
	perSecond int64
}

// sortableFormat matches the patterns whose text sorts as the time does.
var sortableFormat = regexp.MustCompile(`^yyyy([-/.]?MM([-/.]?dd(([- ]|'T')?HH(:?mm(:?ss)?)?)?)?)?$`)

func (o *optimizer) asMonotone(e expr.Expr) *monotone {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) == 0 || !expr.Deterministic(call) {
		return nil
	}
	m := &monotone{optimizer: o, call: call, arg: vector.Bit(isLiteral(call.Args[0])) * (len(call.Args) - 1), perSecond: 1e6}
	if !all(call.Args[:m.arg], isLiteral) || !all(call.Args[m.arg+1:], isLiteral) {
		return nil
	}
	from, to := call.Args[m.arg].Type().Kind, call.Type().Kind
	timely := from == types.DateKind || from == types.TimestampKind || from == types.TimestampNTZKind
	if from == types.DateKind {
		m.perSecond = 0
	}
	formatted := func() bool {
		pattern, _ := call.Args[len(call.Args)-1].(*expr.Literal)
		text, _ := pattern.Value.(string)
		return sortableFormat.MatchString(text)
	}
	switch call.Function.Name {
	case function.Cast:
		// A local time in a gap lies after the times that follow it.
		ok = timely && (to == types.DateKind || to == types.StringKind || to == types.LongKind || to == types.TimestampNTZKind ||
			to == types.TimestampKind && from == types.DateKind)
	case "to_date", "year", "trunc", "date_trunc", "last_day", "unix_date", "unix_seconds", "unix_millis", "unix_micros":
		ok = timely
	case "unix_timestamp", "to_unix_timestamp":
		ok = timely && from != types.TimestampNTZKind
	case "extract", "date_part":
		unit, _ := call.Args[0].(*expr.Literal)
		ok = timely && m.arg == 1 && unit.Value != nil && strings.EqualFold(unit.Value.(string), "year")
	case "date_format":
		ok = timely && m.arg == 0 && formatted()
	case "from_unixtime":
		m.perSecond, ok = 1, from == types.LongKind && m.arg == 0 && (len(call.Args) == 1 || formatted())
	case "timestamp_seconds":
		m.perSecond, ok = 1, from == types.LongKind
	case "timestamp_millis":
		m.perSecond, ok = 1e3, from == types.LongKind
	default:
		ok = false
	}
	if !ok {
		return nil
	}
	return m
}

func (m *monotone) fromSeconds(seconds int64) int64 {
	if m.perSecond == 0 {
		return seconds / secondsPerDay
	}
	return seconds * m.perSecond
}

func (m *monotone) literal(x int64) expr.Expr {
	literal := &expr.Literal{Value: x, DataType: m.call.Args[m.arg].Type()}
	if m.perSecond == 0 {
		literal.Value = int32(x)
	}
	return literal
}

// compare returns the test that the argument is at least x, or else below it.
func (m *monotone) compare(atLeast bool, x int64) expr.Expr {
	name := function.Less
	if atLeast {
		name = function.GreaterOrEqual
	}
	return m.unwrapMonotone(m.optimizer.call(name, m.call.Args[m.arg], m.literal(x)))
}

// between returns the test that the call gives from low to high, or else the original.
func (m *monotone) between(original expr.Expr, low, high vector.Value) expr.Expr {
	start, hasStart := m.start(low, false)
	end, hasEnd := m.start(high, true)
	if !hasStart || !hasEnd {
		return original
	}
	return allOf([]expr.Expr{m.compare(true, start), m.compare(false, end)})
}

// start returns the argument from which on the call reaches a value, or exceeds it.
func (m *monotone) start(value vector.Value, exceeds bool) (start int64, ok bool) {
	ok = true
	reaches := func(x int64) bool {
		args := m.call.Children()
		result, err := eval.Constant(m.call.WithChildren(append(append(args[:m.arg:m.arg], m.literal(x)), args[m.arg+1:]...)))
		ok = ok && err == nil && result != nil
		return !ok || vector.CompareValues(result, value) >= vector.Bit(exceeds)
	}
	first, last := m.fromSeconds(firstSecond), m.fromSeconds(lastSecond)
	start = first + int64(sort.Search(int(last-first), func(i int) bool { return reaches(first + int64(i)) }))
	if start == first || start == last {
		return 0, false
	}
	if !m.zoned() {
		return start, ok
	}
	// Between changes of the clocks the call ascends, so it is enough to look on both sides of those nearby.
	previous, next := time.Unix(start/m.perSecond, 0).In(m.settings.TimeZone).ZoneBounds()
	for _, change := range []time.Time{previous, next} {
		if at := m.fromSeconds(change.Unix()); !change.IsZero() && max(at-start, start-at) < m.fromSeconds(2*secondsPerDay) {
			ok = reaches(at-1) == (at-1 >= start) && reaches(at) == (at >= start) && ok
		}
	}
	return start, ok
}

func (m *monotone) zoned() bool {
	kind := m.call.Args[m.arg].Type().Kind
	return kind == types.TimestampKind || kind == types.LongKind
}

func (m *monotone) endOfYear9999() int64 {
	zone := time.UTC
	if m.zoned() {
		zone = m.settings.TimeZone
	}
	return m.fromSeconds(time.Date(10000, time.January, 1, 0, 0, 0, 0, zone).Unix())
}

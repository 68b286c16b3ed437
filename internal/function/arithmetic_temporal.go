package function

import (
	"math"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

var wholeDays = types.Type{Kind: types.DayTimeKind, From: types.Day, To: types.Day}

func isDuration(t types.Type) bool { return isANSIInterval(t) || t.Kind == types.CalendarKind }

// bindTemporal binds an operator on dates, timestamps or intervals. It returns
// neither a function nor an error for types that are left to the rules for numbers.
func (a arithmetic) bindTemporal() (*Scalar, error) {
	x, y := a.Args[0].Type, a.Args[1].Type
	switch {
	case x.Kind == types.TimeKind || y.Kind == types.TimeKind:
		return nil, errTimeType
	case (a.operator == Multiply || a.operator == Divide) && isDuration(x):
		return a.bindScaling(0)
	case a.operator == Multiply && isDuration(y):
		return a.bindScaling(1)
	case a.operator != Add && a.operator != Subtract:
		return nil, nil
	}
	x, y = a.besideNull(x, y), a.besideNull(y, x)
	switch {
	case isDuration(x) && x.Kind == y.Kind:
		t, _ := CommonType(a.Settings, x, y)
		return a.bindIntervalSum(t), nil
	case isDuration(y) && (isDatetime(x) || y.Kind != types.YearMonthKind):
		return a.bindMove(0, x, y)
	case isDuration(x) && a.operator == Add && (isDatetime(y) || x.Kind != types.YearMonthKind):
		return a.bindMove(1, y, x)
	case a.operator == Subtract && (isDatetime(y) || isDatetime(x) && (x.Kind != types.DateKind || y.Kind == types.StringKind)):
		return a.bindDifference(x, y)
	case x.Kind == types.DateKind:
		return a.bindDays(0)
	case y.Kind == types.DateKind:
		return a.bindDays(1)
	}
	return nil, nil
}

// besideNull returns the type that an untyped NULL takes from the other side.
func (a arithmetic) besideNull(t, other types.Type) types.Type {
	switch {
	case t.Kind != types.NullKind:
		return t
	case a.operator == Add && isDatetime(other):
		return types.DayTime
	}
	return other
}

// failing binds a body whose errors no mode turns into NULL, though a try_ function does.
func (a arithmetic) failing(result types.Type, body func(*runner), args ...types.Type) *Scalar {
	s := signature{result: result, fails: !a.try, nullable: a.try}
	return s.bindOn(a.Request, func(r *runner) {
		r.lenient = a.try
		body(r)
	}, args...)
}

func (a arithmetic) sign() int64 {
	if a.operator == Subtract {
		return -1
	}
	return 1
}

// inOrder returns the types of two arguments, given that of the one at place first.
func inOrder(place int, t, other types.Type) []types.Type {
	if place == 0 {
		return []types.Type{t, other}
	}
	return []types.Type{other, t}
}

// pairsFrom is pairs with the argument at place first.
func (r *runner) pairsFrom[A, B, R any](place int, f func(A, B) R) {
	a, b := r.operand[A](place), r.operand[B](1-place)
	r.produce(func(i int) R { return f(a.at(i), b.at(i)) })
}

func (a arithmetic) bindDays(date int) (*Scalar, error) {
	if days := a.Args[1-date].Type; !days.Integral() || days.Kind == types.LongKind {
		return nil, a.WrongType(1-date, "INT, SMALLINT, TINYINT or an interval")
	}
	return a.finish(types.Date, false, integerBody[int32](a.operator, false, nil), inOrder(date, types.Date, types.Int)...), nil
}

func (a arithmetic) bindDifference(x, y types.Type) (*Scalar, error) {
	for i, side := range []types.Type{x, y} {
		parsed := side.Kind == types.StringKind && (a.Settings.ANSI || i == 0 && y.Kind == types.DateKind)
		if !isDatetime(side) && !parsed {
			return nil, a.WrongType(i, "a date or timestamp")
		}
	}
	t, _ := CommonType(a.Settings, x, y)
	if t.Kind == types.StringKind {
		t = types.Date
	}
	if t.Kind == types.DateKind {
		return a.failing(wholeDays, func(r *runner) {
			r.pairs(func(end, start int32) int64 {
				return r.fitInterval(decimal.Mul64(int64(end)-int64(start), civil.Day), true, Subtract)
			})
		}, t, t), nil
	}
	return a.failing(types.DayTime, func(r *runner) {
		zoned := t.Kind == types.TimestampKind && !r.zone.Fixed()
		r.pairs(func(end, start int64) int64 {
			elapsed := decimal.From64(end).Sub(decimal.From64(start))
			if zoned { // Spark subtracts the wall clocks
				elapsed = elapsed.Add(decimal.From64(r.zone.Offset(end) - r.zone.Offset(start)))
			}
			return r.fitInterval(elapsed, true, Subtract)
		})
	}, t, t), nil
}

// fitInterval returns x if the result type holds it, and otherwise rejects the row.
func (r *runner) fitInterval(x decimal.Int128, valid bool, operator string) int64 {
	if value, largest := int64(x.Lo), largestOf(r.Out.Type); valid && x.Fits64() && value >= ^largest && value <= largest {
		return value
	}
	return r.overflowed[int64](sqlerr.IntervalResultOverflow, operator)
}

// step is how far a moment moves: along the calendar, and then through time.
type step struct{ months, days, microseconds int64 }

// eachStep is pairsFrom with the interval as a step in the operator's direction.
func (a arithmetic) eachStep[T any](r *runner, moment int, move func(T, step) T) {
	switch sign := a.sign(); r.Args[1-moment].Type.Kind {
	case types.YearMonthKind:
		r.pairsFrom(moment, func(x T, months int32) T { return move(x, step{months: sign * int64(months)}) })
	case types.DayTimeKind:
		r.pairsFrom(moment, func(x T, length int64) T {
			return move(x, step{days: length / civil.Day * sign, microseconds: length % civil.Day * sign})
		})
	default:
		r.pairsFrom(moment, func(x T, by types.CalendarInterval) T {
			return move(x, step{sign * int64(by.Months), sign * int64(by.Days), sign * by.Microseconds})
		})
	}
}

func (a arithmetic) bindMove(moment int, t, interval types.Type) (*Scalar, error) {
	if !isDatetime(t) && t.Kind != types.StringKind {
		return nil, a.WrongType(moment, "a date or timestamp")
	}
	if t.Kind == types.DateKind && (interval.Kind != types.DayTimeKind || interval.Equal(wholeDays)) {
		return a.failing(t, func(r *runner) {
			a.eachStep(r, moment, func(days int32, by step) int32 { return a.moveDate(r, days, by) })
		}, inOrder(moment, t, interval)...), nil
	}
	moved := types.Timestamp
	if t.Kind == types.TimestampNTZKind {
		moved = t
	}
	bound := a.failing(moved, func(r *runner) {
		zoned := moved.Kind == types.TimestampKind
		a.eachStep(r, moment, func(instant int64, by step) int64 { return a.moveTimestamp(r, instant, by, zoned) })
	}, inOrder(moment, moved, interval)...)
	if t.Kind == types.StringKind {
		return a.withCasts(bound, inOrder(moment, t, interval), t, a.try)
	}
	return bound, nil
}

func (s step) from(days int32) (int32, bool) {
	fits := s.months == int64(int32(s.months))
	if s.months != 0 && fits {
		days, fits = civil.AddMonths(days, int32(s.months))
	}
	moved := int64(days) + s.days
	return int32(moved), fits && moved == int64(int32(moved))
}

func (a arithmetic) moveDate(r *runner, days int32, by step) int32 {
	if by.microseconds != 0 && r.settings.ANSI {
		return r.reject[int32](sqlerr.TimeAddedToDate, "An interval with a time of day cannot move a DATE. Cast the date to TIMESTAMP first.")
	}
	days, fits := by.from(days)
	if fits && by.microseconds != 0 {
		var midnight int64
		midnight, fits = r.zone.Join(days, 0)
		days, _ = r.zone.Split(midnight + by.microseconds)
	}
	if !fits {
		return r.overflowed[int32](sqlerr.ArithmeticOverflow, a.operator)
	}
	return days
}

// moveTimestamp moves the wall clock by the months and then by the days, so
// that a day is not always 24 hours.
func (a arithmetic) moveTimestamp(r *runner, instant int64, by step, zoned bool) int64 {
	for _, part := range [2]step{{months: by.months}, {days: by.days}} {
		if part == (step{}) {
			continue
		}
		var offset int64
		if zoned {
			offset = r.zone.Offset(instant)
		}
		days, clock := civil.Split(instant)
		carried, clock := civil.Split(clock + offset)
		days, dateFits := part.from(days + carried)
		local, fits := civil.Join(days, clock)
		if instant = local; !dateFits || !fits {
			return r.overflowed[int64](sqlerr.ArithmeticOverflow, a.operator)
		} else if zoned {
			instant = r.zone.InstantNear(local, offset)
		}
	}
	moved := instant + by.microseconds
	if (moved^instant)&(moved^by.microseconds) < 0 {
		return r.overflowed[int64](sqlerr.ArithmeticOverflow, a.operator)
	}
	return moved
}

func (a arithmetic) bindIntervalSum(t types.Type) *Scalar {
	switch t.Kind {
	case types.YearMonthKind:
		return a.failing(t, integerBody[int32](a.operator, true, sqlerr.IntervalResultOverflow), t, t)
	case types.DayTimeKind:
		return a.failing(t, integerBody[int64](a.operator, true, sqlerr.IntervalResultOverflow), t, t)
	}
	return a.finish(t, a.checked(), func(r *runner) {
		r.pairs(func(x, y types.CalendarInterval) types.CalendarInterval {
			sum, fits := addCalendarIntervals(x, y, a.sign())
			if !fits && a.checked() {
				return r.overflowed[types.CalendarInterval](sqlerr.ArithmeticOverflow, a.operator)
			}
			return sum
		})
	}, t, t)
}

// addCalendarIntervals returns x + sign*y, wrapped, and whether nothing overflowed.
func addCalendarIntervals(x, y types.CalendarInterval, sign int64) (types.CalendarInterval, bool) {
	months, days := int64(x.Months)+sign*int64(y.Months), int64(x.Days)+sign*int64(y.Days)
	microseconds := decimal.From64(x.Microseconds).Add(decimal.Mul64(sign, y.Microseconds))
	sum := types.CalendarInterval{Months: int32(months), Days: int32(days), Microseconds: int64(microseconds.Lo)}
	return sum, int64(sum.Months) == months && int64(sum.Days) == days && microseconds.Fits64()
}

// bindScaling binds an interval times, or divided by, a number.
func (a arithmetic) bindScaling(interval int) (*Scalar, error) {
	t, result, accepted := a.Args[interval].Type, types.DayTime, NumericParam
	switch t.Kind {
	case types.YearMonthKind:
		result = types.YearMonth
	case types.CalendarKind:
		accepted = DoubleParam
	}
	factor, err := a.Coerce(1-interval, accepted)
	if err != nil {
		return nil, err
	}
	args := inOrder(interval, t, factor)
	switch {
	case t.Kind == types.CalendarKind:
		return a.finish(t, a.checked() || a.divides(), func(r *runner) {
			r.pairsFrom(interval, func(x types.CalendarInterval, by float64) types.CalendarInterval {
				return a.scaleCalendarInterval(r, x, by)
			})
		}, args...), nil
	case factor.Floating():
		return a.failing(result, func(r *runner) {
			r.pairsFrom(interval, func(x int64, by float64) int64 {
				if a.divides() && by == 0 {
					return r.dividedByZero[int64](sqlerr.IntervalDividedByZero)
				}
				scaled := math.Round(a.scale(float64(x), by))
				return r.fitInterval(decimal.From64(int64(scaled)), scaled >= -0x1p63 && scaled < 0x1p63, a.operator)
			})
		}, args...), nil
	}
	return a.failing(result, func(r *runner) {
		r.pairsFrom(interval, func(x, by decimal.Int128) int64 {
			scale := decimal.MultiplyRounded
			if a.divides() {
				if scale = decimal.DivideRounded; by == (decimal.Int128{}) {
					return r.dividedByZero[int64](sqlerr.IntervalDividedByZero)
				}
			}
			scaled, fits := scale(x, by, factor.Scale)
			return r.fitInterval(scaled, fits, a.operator)
		})
	}, args...), nil
}

func (a arithmetic) scale(x, by float64) float64 {
	if a.divides() {
		return x / by
	}
	return x * by
}

// scaleCalendarInterval drops a fraction of a month, and turns one of a day into time.
func (a arithmetic) scaleCalendarInterval(r *runner, x types.CalendarInterval, by float64) types.CalendarInterval {
	if a.divides() && by == 0 {
		return r.dividedByZero[types.CalendarInterval](sqlerr.IntervalDividedByZero)
	}
	months, days := a.scale(float64(x.Months), by), a.scale(float64(x.Days), by)
	if a.checked() && (min(months, days) <= math.MinInt32-1 || max(months, days) >= math.MaxInt32+1) {
		return r.overflowed[types.CalendarInterval](sqlerr.ArithmeticOverflow, a.operator)
	}
	whole := saturate(days, math.MaxInt32)
	microseconds := a.scale(float64(x.Microseconds), by) + float64(civil.Day*(days-float64(whole)))
	return types.CalendarInterval{
		Months: int32(saturate(months, math.MaxInt32)), Days: int32(whole),
		Microseconds: saturate(math.Floor(microseconds+0.5), math.MaxInt64),
	}
}

package function

import (
	"cmp"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

func init() {
	define("sequence", "Returns the integers, dates or timestamps from a start to a stop, by default in steps of 1 or a day.",
		signature{params: []Parameter{AnyParam, AnyParam, AnyParam}}.optional(nil).orError().resolving(resolveSequence).batch(makeSequences),
		Example{"sequence(5, 1, -2)", "[5, 3, 1]"},
		Example{"sequence(DATE '2018-01-31', DATE '2018-03-31', INTERVAL 1 MONTH)", "[2018-01-31, 2018-02-28, 2018-03-31]"})
}

func resolveSequence(r *Request, bound *Scalar) error {
	stepped := isANSIInterval(bound.Args[len(r.Args)-1]) || r.kindOf(2) == types.CalendarKind
	values := bound.Args[:len(r.Args)-vector.Bit(stepped)]
	t, ok := CommonType(r.Settings, values...)
	if !ok || len(values) < 2 || !(t.Integral() && !stepped || isDatetime(t) && len(values) == 2) {
		return sqlerr.SequenceInputTypes.New("`sequence` takes integers, or dates or timestamps with an interval as the step.")
	}
	vector.Fill(values, t)
	bound.Result = types.Array(t, false)
	return nil
}

func makeSequences(r *runner) {
	values := r.state[[]int64]()
	*values = (*values)[:0]
	r.produce(func(row int) vector.Span {
		first := len(*values)
		start, stop := r.intAt(0, row), r.intAt(1, row)
		if r.Args[0].Type.Integral() {
			*values = appendIntegers(r, *values, start, stop)
		} else {
			*values = appendMoments(r, *values, start, stop)
		}
		return vector.Span{Offset: uint32(first), Len: uint32(len(*values) - first)}
	})
	r.Out.Children()[0].Reset(len(*values))
	convertTo(r.Out.Children()[0], *values)
}

// countSteps returns the values from start to stop, or 0 if the row has failed.
func countSteps(r *runner, start, stop, step int64) int {
	switch {
	case start == stop:
		return 1
	case cmp.Compare(stop, start) != cmp.Compare(step, 0):
		return r.fail[int](sqlerr.InvalidParameter, "The step of `sequence` does not lead from %s to %s.", r.shown(0), r.shown(1))
	case step < 0:
		start, stop, step = stop, start, -step
	}
	count := int64(min(uint64(stop-start)/uint64(step), 1<<62)) + 1
	return int(count) * vector.Bit(!r.tooMany(count))
}

func appendIntegers(r *runner, values []int64, start, stop int64) []int64 {
	step := int64(cmp.Compare(stop, start))
	if len(r.Args) > 2 {
		step = r.intAt(2, r.row)
	}
	first := len(values)
	values = r.account.Resize(values, first+countSteps(r, start, stop, step))
	for i := range values[first:] {
		values[first+i] = start + int64(i)*step
	}
	return values
}

func sequenceStep(r *runner, direction int) types.CalendarInterval {
	switch {
	case len(r.Args) < 3:
		return types.CalendarInterval{Days: int32(cmp.Or(direction, 1))}
	case r.Args[2].Type.Kind == types.YearMonthKind:
		return types.CalendarInterval{Months: int32(r.intAt(2, r.row))}
	case r.Args[2].Type.Kind == types.DayTimeKind:
		micros := r.intAt(2, r.row)
		return types.CalendarInterval{Days: int32(micros / civil.Day), Microseconds: micros % civil.Day}
	}
	return r.Args[2].Values[types.CalendarInterval]()[r.row]
}

func appendMoments(r *runner, values []int64, start, stop int64) []int64 {
	kind, step, zone := r.Args[0].Type.Kind, sequenceStep(r, cmp.Compare(stop, start)), r.zone
	if kind == types.TimestampNTZKind {
		zone = civil.UTC
	}
	if kind == types.DateKind {
		if step.Months == 0 && step.Days == 0 {
			r.fail[bool](sqlerr.InvalidParameter, "The step of a `sequence` of dates must be at least a day.")
			return values
		}
		start, stop = zone.Instant(start*civil.Day), zone.Instant(stop*civil.Day)
	}
	roughly := (int64(step.Months)*28+int64(step.Days))*civil.Day + step.Microseconds
	most, offset := countSteps(r, start, stop, roughly), zone.Offset(start)
	date, clock := zone.Split(start)
	for i := 0; i < most+vector.Bit(most > 0 && start != stop); i++ { // a change of offset can make room for one more
		moved, _ := civil.AddMonths(date, int32(i)*step.Months)
		local, ok := civil.Join(moved+int32(i)*step.Days, clock)
		next := zone.InstantNear(local, offset) + int64(i)*step.Microseconds
		if !ok || roughly > 0 && next > stop || roughly < 0 && next < stop {
			break
		}
		if kind == types.DateKind {
			next = civil.FloorDiv(zone.Local(next), civil.Day)
		}
		values = r.account.Resize(values, len(values)+1)
		values[len(values)-1] = next
	}
	return values
}

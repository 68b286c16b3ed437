package function

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// The names of the functions from which the analyzer makes keys of GROUP BY.
const (
	// WindowBound takes a timestamp, a step, an offset and a shift, the last three in microseconds.
	WindowBound = "windowbound"
	// SortMaps takes a value of any type.
	SortMaps = "mapsort"
)

func init() {
	define(WindowBound, "Rounds a timestamp down to a multiple of a step after an offset, and adds a shift: one end of a `window`.",
		returnsFirst(AnyTimestampParam, LongParam, LongParam, LongParam).orNull().quaternary(windowBound),
		Example{"windowbound(TIMESTAMP_NTZ '2024-01-01 10:07:00', 300000000, 0, 300000000)", "2024-01-01 10:10:00"})
	define("window_time", "Returns the last microsecond of a `window` or `session_window`.",
		signature{params: []Parameter{StructParam}}.orNull().resolving(resolveWindowTime).batch(windowTime),
		Example{"window_time(named_struct('start', TIMESTAMP_NTZ '2024-01-01 10:00:00', 'end', TIMESTAMP_NTZ '2024-01-01 10:05:00'))", "2024-01-01 10:04:59.999999"})
	define(SortMaps, "Orders the entries of every map in a value by key, so that equal maps group together.",
		returnsFirst(AnyParam).rows(func(r *runner, row int) { r.Out.Set(row, sortMaps(r.Args[0].Get(row))) }),
		Example{"mapsort(array(map(2, 'b', 1, 'a')))", "[{1 -> a, 2 -> b}]"})
}

func windowBound(r *runner, moment, step, offset, shift int64) int64 {
	if step <= 0 {
		return r.null[int64]()
	}
	late := (moment - offset) % step
	if late < 0 {
		late += step
	}
	return moment - late + shift
}

func resolveWindowTime(r *Request, bound *Scalar) error {
	fields := bound.Args[0].Fields
	if len(fields) != 2 || fields[1].Name != "end" || fields[1].Type.Kind != types.TimestampKind && fields[1].Type.Kind != types.TimestampNTZKind {
		return r.WrongType(0, "a window")
	}
	bound.Result = fields[1].Type
	return nil
}

func windowTime(r *runner) {
	ends := r.Args[0].Children()[1]
	values := ends.Values[int64]()
	r.produce(func(row int) int64 {
		if ends.IsNull(row) {
			return r.null[int64]()
		}
		return values[row] - 1
	})
}

func sortMaps(value vector.Value) vector.Value {
	switch parts := value.(type) {
	case []vector.Value:
		for i, part := range parts {
			parts[i] = sortMaps(part)
		}
	case []vector.Entry:
		for i, entry := range parts {
			parts[i].Value = sortMaps(entry.Value)
		}
		slices.SortFunc(parts, func(a, b vector.Entry) int { return vector.CompareValues(a.Key, b.Key) })
	}
	return value
}

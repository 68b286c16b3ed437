package logical

import "math"

// RowBounds returns the least and the most rows that p is certain to return.
// The most is infinite where nothing is certain.
func RowBounds(p Plan) (least, most float64) {
	switch x := p.(type) {
	case *Values:
		return float64(len(x.Rows)), float64(len(x.Rows))
	case *Project, *Sort, *Window, *Repartition, *Hint:
		return RowBounds(x.Inputs()[0])
	case *Filter:
		_, most = RowBounds(x.Input)
		return 0, most
	case *Aggregate:
		if len(x.Keys) == 0 {
			return 1, 1
		}
		least, most = RowBounds(x.Input)
		return min(least, 1), most
	case *Limit:
		count := math.Inf(1)
		if x.Count != NoLimit {
			count = float64(x.Count)
		}
		least, most = RowBounds(x.Input)
		return min(max(least-float64(x.Offset), 0), count), min(max(most-float64(x.Offset), 0), count)
	default:
		return 0, math.Inf(1)
	}
}

// MergeLimits returns one Limit that does what outer does to the rows of inner.
func MergeLimits(outer, inner *Limit) *Limit {
	count := outer.Count
	if left := max(inner.Count-outer.Offset, 0); inner.Count != NoLimit && (count == NoLimit || left < count) {
		count = left
	}
	return &Limit{inner.Input, inner.Offset + min(outer.Offset, math.MaxInt64-inner.Offset), count}
}

package parquet

import (
	"cmp"
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/parquet/chunk"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// bounds returns what is known of one of the request's columns in a row group.
func (f *boundFile) bounds(column int, group *footer.RowGroup) eval.Bounds {
	switch binding, value := f.bindings[column], f.constants[column]; {
	case column == f.address:
		return eval.Bounds{NoNulls: true}
	case binding == nil:
		return eval.Bounds{Min: value, Max: value, NoNulls: value != nil, AllNull: value == nil}
	case binding.Conversion == nil:
		return eval.Bounds{}
	case needsLearning(binding):
		bounds, _ := f.meta.learnt(binding, group)
		return bounds
	default:
		return chunkBounds(binding.Conversion, group)
	}
}

func chunkBounds(conversion *chunk.Conversion, group *footer.RowGroup) eval.Bounds {
	leaf := conversion.Leaf()
	c := &group.Chunks[leaf.Index]
	nulls := c.Meta.Statistics.Nulls
	b := eval.Bounds{NoNulls: leaf.MaxDefinition == 0 || nulls.Valid && nulls.V == 0}
	b.AllNull = !b.NoNulls && nulls.Valid && nulls.V == group.Rows
	if low, high := c.Bounds(leaf); low != nil {
		b.Min, b.Max = convertLimits(conversion, low, high)
	}
	return b
}

func pageBounds(conversion *chunk.Conversion, index *footer.PageIndex, page int) eval.Bounds {
	leaf, counted := conversion.Leaf(), len(index.Nulls) > 0
	b := eval.Bounds{NoNulls: leaf.MaxDefinition == 0 || counted && index.Nulls[page] == 0}
	if index.AllNull[page] {
		// Some writers flag a page that merely has no statistics.
		b.AllNull = !b.NoNulls && counted && index.Nulls[page] == int64(index.Starts[page+1]-index.Starts[page])
	} else if leaf.Ordered {
		b.Min, b.Max = convertLimits(conversion, index.Min[page], index.Max[page])
	}
	return b
}

// convertLimits returns both limits, or neither if one cannot be trusted.
func convertLimits(conversion *chunk.Conversion, plainLow, plainHigh []byte) (low, high vector.Value) {
	low, high = conversion.Value(plainLow), conversion.Value(plainHigh)
	if low == nil || high == nil || vector.CompareValues(low, high) > 0 || math.IsNaN(magnitude(high)) {
		return nil, nil
	}
	return low, high
}

// MayPass reports whether a runtime filter could pass a value within the bounds.
func MayPass(filter source.RuntimeFilter, b eval.Bounds) bool {
	if filter.PassesNull() && !b.NoNulls {
		return true
	}
	low, high := filter.Bounds()
	if t := filter.Column().Type(); b.AllNull || b.Min == nil || !t.Orderable() {
		return !b.AllNull
	} else if t.Floating() && (high == nil || math.IsNaN(magnitude(high))) {
		return true // statistics leave out NaN, the greatest value
	}
	return (low == nil || vector.CompareValues(low, b.Max) <= 0) && (high == nil || vector.CompareValues(high, b.Min) >= 0)
}

// mayMatch reports whether some row within the bounds could meet the condition.
func (c *condition) mayMatch(boundsOf func(*expr.Column) eval.Bounds) bool {
	if c.runtime != nil {
		return MayPass(c.runtime, boundsOf(c.runtime.Column()))
	}
	return eval.MayMatch(c.terms, boundsOf)
}

// mustMatch reports whether every row within the bounds meets the condition:
// each term can be neither false nor NULL.
func (c *condition) mustMatch(boundsOf func(*expr.Column) eval.Bounds) bool {
	mayBeNull := func(e expr.Expr) bool {
		switch x := e.(type) {
		case *expr.Column:
			return !boundsOf(x).NoNulls
		case *expr.Literal:
			return x.Value == nil
		default:
			return false
		}
	}
	return c.negations != nil && !slices.ContainsFunc(c.negations, func(negation expr.Expr) bool {
		return expr.Any(negation, mayBeNull) || eval.MayMatch([]expr.Expr{negation}, boundsOf)
	})
}

// rowRange is the rows from first up to end.
type rowRange struct{ first, end int }

// prunePages returns the parts of the split that the page indexes leave.
func (r *reader) prunePages(s *split) ([]rowRange, error) {
	var dropped []rowRange
	for _, f := range r.active {
		if len(f.columns) != 1 {
			continue
		}
		binding := s.file.bindings[f.columns[0]]
		if binding == nil || binding.Conversion == nil {
			continue
		}
		c := &s.group.Chunks[binding.Conversion.Leaf().Index]
		// In an object store the index costs two requests, and the pages are on their way.
		if !c.HasPageIndex() || s.file.Remote() || s.group.Rows <= int64(r.batchRows) || !f.indexPause.over() {
			continue
		}
		index, err := r.source.Thrift.ReadPageIndex(r.source, c, int(s.group.Rows))
		if err != nil {
			return nil, s.file.Failed(err)
		}
		before := len(dropped)
		for page := range index.AllNull {
			bounds := pageBounds(binding.Conversion, index, page)
			if !f.mayMatch(func(*expr.Column) eval.Bounds { return bounds }) {
				dropped = append(dropped, rowRange{index.Starts[page], index.Starts[page+1]})
			}
		}
		// An index that ruled out nothing suggests a column in no order, unless
		// the row group's own bounds have been of use.
		f.indexPause.note(len(dropped) > before || f.decidedGroups, 32)
	}
	return subtract(rowRange{s.first, s.end}, dropped), nil
}

func subtract(whole rowRange, dropped []rowRange) (left []rowRange) {
	slices.SortFunc(dropped, func(a, b rowRange) int { return cmp.Compare(a.first, b.first) })
	for _, gap := range append(dropped, rowRange{whole.end, whole.end}) {
		if end := min(gap.first, whole.end); whole.first < end {
			left = append(left, rowRange{whole.first, end})
		}
		whole.first = max(whole.first, gap.end)
	}
	return left
}

// pause spaces out attempts at something for as long as it does not pay.
type pause struct{ length, left int }

// over counts one occasion, and reports whether to try on it.
func (p *pause) over() bool {
	if p.left > 0 {
		p.left--
		return false
	}
	return true
}

func (p *pause) note(paid bool, longest int) {
	if p.length = min(2*p.length+1, longest); paid {
		p.length = 0
	}
	p.left = p.length
}

package estimate

import (
	"maps"
	"math"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// leastUnmatched is the fraction of rows that an anti join is taken to keep
// even when all seem to match: nobody writes one to get nothing.
const leastUnmatched = 0.3

// fewValues is the most values that a count may have and still be overruled by a
// guess about a larger table, as when a column refers to a few of its rows.
const fewValues = 2000

// muchWider is the ratio of two key ranges from which a filter on the wider is
// taken to pick values within the narrower.
const muchWider = 4

// Domain describes the values that columns joined to each other draw from.
// Of the counts that are only row counts it believes the least, taking the
// smallest table to hold the key that the others refer to.
func Domain(columns ...Column) Column {
	narrowest := math.Inf(1)
	for _, column := range columns {
		if column.Bounded {
			narrowest = min(narrowest, column.High-column.Low)
		}
	}
	known, guessed, largestCounted := 0.0, math.Inf(1), 0.0
	for _, column := range columns {
		if column.Bounded && column.Origin != nil && column.High-column.Low > muchWider*narrowest {
			// A calendar spans centuries, but is asked for days on which there were sales.
			column.Distinct = min(column.Distinct, column.Origin.Kept)
		}
		if column.Guessed {
			guessed = min(guessed, column.Distinct)
			continue
		}
		known = max(known, column.Distinct)
		if column.Origin != nil {
			largestCounted = max(largestCounted, column.Origin.Rows)
		}
	}
	if math.IsInf(guessed, 1) || known >= guessed || known > fewValues && guessed > largestCounted {
		return Column{Distinct: max(known, 1)}
	}
	return Column{Distinct: max(guessed, 1), Guessed: true}
}

// CompositeDomain returns how many values a key has whose parts have the given
// domains and all come from the same two tables. The parts are seldom
// independent: together they are usually the key of the smaller table.
func CompositeDomain(parts []float64, a, b *Origin) float64 {
	product, largest := 1.0, 1.0
	for _, part := range parts {
		product, largest = min(product*part, MostRows), max(largest, part)
	}
	if a == nil || b == nil {
		return product
	}
	return min(product, max(largest, min(a.Rows, b.Rows)))
}

// BuildCost is the work of putting rows of some width in a join's table, in
// units of one probe.
func BuildCost(rows, width float64) float64 { return rows * (3 + width/16) }

// Beside returns the estimate for all pairs of rows of r and other.
func (r Relation) Beside(other Relation) Relation {
	result := Relation{min(r.Rows*other.Rows, MostRows), r.copyColumns()}
	maps.Copy(result.columns, other.columns)
	return result
}

func (e *Estimator) join(join *logical.Join) Relation {
	left, right := e.Of(join.Left), e.Of(join.Right)
	leftColumns, rightColumns := logical.SetOf(join.Left.Output()), logical.SetOf(join.Right.Output())
	var keys []logical.Equality
	var others, rightKeys []expr.Expr
	for _, term := range join.Terms {
		if equality := logical.EqualityOrUnknown(term); equality != nil {
			term = equality
		}
		if key, ok := logical.AsJoinKey(term, leftColumns, rightColumns); ok {
			keys, rightKeys = append(keys, key), append(rightKeys, key.Right)
		} else {
			others = append(others, term)
		}
	}
	pairs := left.Beside(right)
	domain := pairs.equate(keys, left, right)
	pairs.Rows /= domain
	matches := pairs.Filter(others)
	matched := min(right.Groups(rightKeys)/domain, matches.Rows/left.Rows, 1)
	switch join.Type {
	case logical.Inner:
		return matches
	case logical.LeftOuter:
		return pairs.withRows(max(matches.Rows, left.Rows))
	case logical.RightOuter:
		return pairs.withRows(max(matches.Rows, right.Rows))
	case logical.FullOuter:
		return pairs.withRows(max(matches.Rows, left.Rows, right.Rows))
	case logical.LeftSemi:
		return left.withRows(left.Rows * matched)
	case logical.LeftAnti:
		return left.withRows(left.Rows * max(1-matched, leastUnmatched))
	default:
		return pairs.withRows(left.Rows)
	}
}

// equate returns the number of values that the whole key draws from, and gives
// the key's columns in r, which must be new, the domain that they share.
func (r Relation) equate(keys []logical.Equality, left, right Relation) float64 {
	type source struct{ left, right *Origin }
	var order []source
	parts := map[source][]float64{}
	for _, key := range keys {
		a, b := left.Values(key.Left), right.Values(key.Right)
		domain, from := Domain(a, b), source{a.Origin, b.Origin}
		if parts[from] == nil {
			order = append(order, from)
		}
		parts[from] = append(parts[from], domain.Distinct)
		for _, side := range []expr.Expr{key.Left, key.Right} {
			if column, ok := side.(*expr.Column); ok {
				values := r.columns[column.ID]
				values.Distinct, values.Guessed = domain.Distinct, domain.Guessed
				r.columns[column.ID] = values
			}
		}
	}
	total := 1.0
	for _, from := range order {
		total = min(total*CompositeDomain(parts[from], from.left, from.right), MostRows)
	}
	return total
}

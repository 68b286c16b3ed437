package logical

import (
	"maps"

	"github.com/carbidesql/carbide/internal/plan/expr"
)

// ColumnSet is a set of columns.
type ColumnSet map[expr.ColumnID]bool

// SetOf returns the set of the given columns.
func SetOf(columns []*expr.Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, column := range columns {
		set[column.ID] = true
	}
	return set
}

// With returns a new set that also has the columns that the expressions read.
func (s ColumnSet) With(exprs ...expr.Expr) ColumnSet {
	set := make(ColumnSet, len(s)+len(exprs))
	maps.Copy(set, s)
	for _, e := range exprs {
		readsColumn(e, func(id expr.ColumnID) bool {
			set[id] = true
			return false
		})
	}
	return set
}

// Covers reports whether e reads no column outside the set.
func (s ColumnSet) Covers(e expr.Expr) bool {
	return !readsColumn(e, func(id expr.ColumnID) bool { return !s[id] })
}

// Touches reports whether e reads a column of the set.
func (s ColumnSet) Touches(e expr.Expr) bool {
	return readsColumn(e, func(id expr.ColumnID) bool { return s[id] })
}

// Keep returns those of the columns that are in the set, once each and in order.
func (s ColumnSet) Keep(columns []*expr.Column) []*expr.Column {
	var kept []*expr.Column
	seen := ColumnSet{}
	for _, column := range columns {
		if s[column.ID] && !seen[column.ID] {
			seen[column.ID] = true
			kept = append(kept, column)
		}
	}
	return kept
}

func readsColumn(e expr.Expr, test func(expr.ColumnID) bool) bool {
	return expr.Any(e, func(part expr.Expr) bool {
		column, ok := part.(*expr.Column)
		return ok && test(column.ID)
	})
}

// Substitution says which expression to put in place of each of some columns.
type Substitution map[expr.ColumnID]expr.Expr

// Inlining returns the substitution of each item's definition for its column.
func Inlining(items []expr.Named) Substitution {
	s := make(Substitution, len(items))
	for _, item := range items {
		s[item.Column.ID] = item.Expr
	}
	return s
}

// Pairing returns the substitution of to[i] for from[i].
func Pairing[E expr.Expr](from []*expr.Column, to []E) Substitution {
	s := make(Substitution, len(from))
	for i, column := range from {
		s[column.ID] = to[i]
	}
	return s
}

// Apply returns e with the columns replaced.
func (s Substitution) Apply(e expr.Expr) expr.Expr {
	return expr.Rewrite(e, func(part expr.Expr) expr.Expr {
		if column, ok := part.(*expr.Column); ok && s[column.ID] != nil {
			return s[column.ID]
		}
		return part
	})
}

// ApplyAll is Apply for each expression.
func (s Substitution) ApplyAll(exprs []expr.Expr) []expr.Expr { return mapSlice(exprs, s.Apply) }

package expr

import "github.com/carbidesql/carbide/internal/column/types"

// Types returns the type of each expression.
func Types[E Expr](exprs []E) []types.Type {
	result := make([]types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.Type()
	}
	return result
}

// Defined returns the column that each item defines.
func Defined(items []Named) []*Column {
	columns := make([]*Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// Definitions returns the expression of each item.
func Definitions(items []Named) []Expr {
	exprs := make([]Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}

// PassOn returns items that pass the columns on unchanged.
func PassOn(columns []*Column) []Named {
	items := make([]Named, len(columns))
	for i, column := range columns {
		items[i] = Named{column, column}
	}
	return items
}

// OrNull returns the columns as the far side of an outer join has them.
func OrNull(columns []*Column) []*Column {
	result := make([]*Column, len(columns))
	for i, column := range columns {
		nullable := *column
		nullable.Field.Nullable = true
		result[i] = &nullable
	}
	return result
}

// Places returns where each wanted column is among the input's, or -1.
func Places(input, wanted []*Column) []int {
	byID := make(map[ColumnID]int, len(input))
	for i, column := range input {
		byID[column.ID] = i + 1
	}
	places := make([]int, len(wanted))
	for i, column := range wanted {
		places[i] = byID[column.ID] - 1
	}
	return places
}

// Ascending returns keys that sort by the expressions in Spark's default order.
func Ascending(exprs []Expr) []SortKey {
	keys := make([]SortKey, len(exprs))
	for i, e := range exprs {
		keys[i] = SortKey{Expr: e, NullsFirst: true}
	}
	return keys
}

// Fields returns the name and type of each column.
func Fields(columns []*Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, column := range columns {
		fields[i] = column.Field
	}
	return fields
}

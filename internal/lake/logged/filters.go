package logged

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Leaves returns a selection's filters with a column in the place of each field of a
// struct, and the names that lead from the schema to every column that they may use.
func Leaves(selection source.Selection, schema []types.Field) (terms []expr.Expr, names map[expr.ColumnID][]string) {
	names = map[expr.ColumnID][]string{}
	for i, column := range selection.Columns {
		names[column.ID] = []string{schema[selection.Fields[i]].Name}
	}
	for _, term := range selection.Filters {
		terms = append(terms, expr.Rewrite(term, func(e expr.Expr) expr.Expr {
			call, ok := e.(*expr.Call)
			if !ok || call.Function.Name != function.GetField {
				return e
			}
			outer, isColumn := call.Args[0].(*expr.Column)
			place, isLiteral := call.Args[1].(*expr.Literal)
			if !isColumn || !isLiteral || outer.Type().Kind != types.StructKind {
				return e
			}
			field := outer.Type().Fields[place.Value.(int32)]
			inner := expr.NewColumn(field.Name, field.Type, true)
			names[inner.ID] = append(slices.Clip(names[outer.ID]), field.Name)
			return inner
		}))
	}
	return terms, names
}

// MayPass reports whether a runtime filter could pass a value within bounds, which may be known on one side only.
func MayPass(filter source.RuntimeFilter, b eval.Bounds) bool {
	if b.Max == nil || vector.CompareValues(b.Min, b.Max) > 0 {
		b.Min, b.Max = nil, nil
	}
	return parquet.MayPass(filter, b)
}

// Kept returns what can be kept of runtime filters once their query has ended.
func Kept(runtime []source.RuntimeFilter) (kept []source.RuntimeFilter) {
	for _, filter := range runtime {
		low, high := filter.Bounds()
		kept = append(kept, keyRange{filter.Column(), filter.PassesNull(), low, high})
	}
	return kept
}

// keyRange passes the values between two bounds.
type keyRange struct {
	column    *expr.Column
	null      bool
	low, high vector.Value
}

func (k keyRange) Column() *expr.Column             { return k.column }
func (k keyRange) PassesNull() bool                 { return k.null }
func (k keyRange) Bounds() (low, high vector.Value) { return k.low, k.high }

func (k keyRange) Select(values *vector.Vector, selected []uint32) (count int) {
	for row := range values.Len() {
		value := values.Get(row)
		if value == nil && k.null || value != nil && vector.CompareValues(value, k.low) >= 0 && (k.high == nil || vector.CompareValues(value, k.high) <= 0) {
			selected[count] = uint32(row)
			count++
		}
	}
	return count
}

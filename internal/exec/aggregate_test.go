package exec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
)

// The table of an aggregation has a condition, an INT, a value of any type, and then the keys.
const (
	conditionColumn = iota
	numberColumn
	valueColumn
	firstGroupKey
)

// references compute aggregates from the sorted values that are not NULL.
var references = []struct {
	name   string
	column int
	of     func([]vector.Value) vector.Value
}{
	{"count", valueColumn, func(values []vector.Value) vector.Value { return int64(len(values)) }},
	{"collect_list", valueColumn, func(values []vector.Value) vector.Value { return values }},
	{"collect_set", valueColumn, func(values []vector.Value) vector.Value { return distinct(values) }},
	{"min", valueColumn, orNull(func(values []vector.Value) vector.Value { return values[0] })},
	{"max", valueColumn, orNull(func(values []vector.Value) vector.Value { return values[len(values)-1] })},
	{"sum", numberColumn, orNull(func(values []vector.Value) vector.Value { return sum(values) })},
	{"avg", numberColumn, orNull(func(values []vector.Value) vector.Value { return float64(sum(values)) / float64(len(values)) })},
	{"median", numberColumn, orNull(func(values []vector.Value) vector.Value {
		return float64(values[(len(values)-1)/2].(int32)+values[len(values)/2].(int32)) / 2
	})},
}

func orNull(of func([]vector.Value) vector.Value) func([]vector.Value) vector.Value {
	return func(values []vector.Value) vector.Value {
		if len(values) == 0 {
			return nil
		}
		return of(values)
	}
}

func sum(values []vector.Value) (total int64) {
	for _, x := range values {
		total += int64(x.(int32))
	}
	return total
}

func distinct(values []vector.Value) []vector.Value {
	return slices.CompactFunc(values, func(a, b vector.Value) bool { return vector.CompareValues(a, b) == 0 })
}

func TestAggregatesMatchSortedGroups(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 3))
		of := slices.Concat([]types.Type{types.Boolean, types.Int}, randomTypes(random, 1+[]int{0, 1, 1, 2, 3, 20}[random.IntN(6)]))
		input := randomTable(random, random.IntN(1<<random.IntN(9)), 2<<random.IntN(7), of...)
		partial := &physical.Aggregate{Input: input.scan(), Keys: expr.PassOn(input.columns[firstGroupKey:])}
		partial.Columns = expr.Defined(partial.Keys)
		if partial.Sorted = random.IntN(3) == 0; partial.Sorted {
			slices.SortFunc(input.rows, func(a, b row) int { return vector.CompareValues(a[firstGroupKey:], b[firstGroupKey:]) })
		}
		var picked []int
		for range 1 + random.IntN(3) {
			pick := random.IntN(len(references))
			call, err := expr.NewAggregate(conf.Default(), references[pick].name, input.columns[references[pick].column])
			if err != nil {
				t.Fatal(err)
			}
			if call.Distinct = !partial.Sorted && random.IntN(3) == 0; random.IntN(3) == 0 {
				call.Filter = input.columns[conditionColumn]
			}
			picked, partial.Calls, partial.Columns = append(picked, pick), append(partial.Calls, call), append(partial.Columns, call.Column)
		}
		final := *partial
		final.Phase, final.Input = physical.Final, &physical.Exchange{Node: partial.Node, Input: partial}

		got, err := runPlan(t, random, &final)
		for _, r := range got {
			for c, call := range partial.Calls {
				if list, ok := r[len(partial.Keys)+c].([]vector.Value); ok && call.Function.Growing {
					slices.SortFunc(list, vector.CompareValues)
				}
			}
		}
		if want := referenceGroups(input.rows, partial, picked); err != nil || spell(got) != spell(want) {
			t.Fatalf("seed %d, %v on %v: %v\ngot\n%s\nwant\n%s", seed, picked, of, err, spell(got), spell(want))
		}
	}
}

func referenceGroups(rows []row, node *physical.Aggregate, picked []int) (results []row) {
	groups := map[string][]row{}
	if len(node.Keys) == 0 {
		groups[spell([]row{{}})] = nil
	}
	for _, r := range rows {
		key := spell([]row{r[firstGroupKey:]})
		groups[key] = append(groups[key], r)
	}
	for _, members := range groups {
		var result row
		if len(members) > 0 {
			result = slices.Clone(members[0][firstGroupKey:])
		}
		for c, call := range node.Calls {
			reference, values := references[picked[c]], []vector.Value{}
			for _, r := range members {
				if r[reference.column] != nil && (call.Filter == nil || r[conditionColumn] == true) {
					values = append(values, r[reference.column])
				}
			}
			if slices.SortFunc(values, vector.CompareValues); call.Distinct {
				values = distinct(values)
			}
			result = append(result, reference.of(values))
		}
		results = append(results, result)
	}
	return results
}

package exec_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The tables of a join have an INT for the extra term, a payload, and then the keys.
const firstKey = 2

func TestJoinsMatchNestedLoops(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 2))
		keyTypes, variety := randomTypes(random, []int{0, 1, 1, 1, 2}[random.IntN(5)]), 2<<random.IntN(12)
		side := func() *table {
			of := slices.Concat([]types.Type{types.Int}, randomTypes(random, 1), keyTypes)
			return randomTable(random, random.IntN(1<<random.IntN(7)), variety, of...)
		}
		left, right := side(), side()
		join := randomJoin(t, random, left, right)
		want, wantErr := referenceJoin(join, left, right)
		got, err := runPlan(t, random, join)
		if !errors.Is(err, wantErr) || err == nil && spell(got) != spell(want) {
			t.Fatalf("seed %d, %+v on %v: %v\ngot\n%s\nwant\n%s", seed, join, keyTypes, err, spell(got), spell(want))
		}
	}
}

func randomJoin(t *testing.T, random *rand.Rand, left, right *table) *physical.Join {
	leftScan, rightScan := left.scan(), right.scan()
	join := &physical.Join{Left: leftScan, Right: rightScan, Type: logical.JoinType(random.IntN(8))}
	join.NullAware = join.Type == logical.LeftAnti && len(left.columns) == firstKey+1 && random.IntN(2) == 0
	join.BuildLeft = join.Type != logical.LeftSingle && !join.NullAware && random.IntN(2) == 0
	for k := firstKey; k < len(left.columns); k++ {
		id := physical.RuntimeFilterID(k)
		join.Keys = append(join.Keys, physical.JoinKey{
			Left: left.columns[k], Right: right.columns[k], NullSafe: !join.NullAware && random.IntN(4) == 0, Filter: id,
		})
		if join.Type == logical.Inner && join.BuildLeft {
			rightScan.RuntimeFilters = append(rightScan.RuntimeFilters, physical.RuntimeFilterUse{ID: id, Column: right.columns[k]})
		}
	}
	if !join.NullAware && random.IntN(2) == 0 {
		term, err := expr.NewCall(conf.Default(), function.Less, left.columns[0], right.columns[0])
		if err != nil {
			t.Fatal(err)
		}
		join.Terms = []expr.Expr{term}
	}
	if len(join.Keys) == 0 && join.Terms != nil && random.IntN(3) > 0 {
		if join.BuildLeft {
			join.Upper = &physical.JoinLimit{Built: left.columns[0], Probing: right.columns[0]}
		} else {
			join.Lower = &physical.JoinLimit{Built: right.columns[0], Probing: left.columns[0]}
		}
	} else if !join.NullAware && (len(join.Keys) > 0 || join.Type == logical.Inner) {
		join.Algorithm = physical.Algorithm(random.IntN(2 + min(len(join.Keys), 1)))
	}
	join.Connect(leftScan, rightScan, 0)
	if join.Type == logical.Existence {
		join.Exists = expr.NewColumn("exists", types.Boolean, false)
	}
	join.Columns = (&logical.Join{
		Left: &logical.Values{Columns: left.columns}, Right: &logical.Values{Columns: right.columns}, Type: join.Type, Exists: join.Exists,
	}).Output()
	return join
}

func matches(join *physical.Join, l, r row) bool {
	for k, key := range join.Keys {
		a, b := l[firstKey+k], r[firstKey+k]
		if join.NullAware && (a == nil || b == nil) {
			continue
		}
		if vector.CompareValues(a, b) != 0 || a == nil && !key.NullSafe {
			return false
		}
	}
	return join.Terms == nil || l[0] != nil && r[0] != nil && l[0].(int32) < r[0].(int32)
}

func referenceJoin(join *physical.Join, left, right *table) (rows []row, err error) {
	paired := make([]bool, len(right.rows))
	for _, l := range left.rows {
		var partners []row
		for i, r := range right.rows {
			if matches(join, l, r) {
				partners, paired[i] = append(partners, slices.Concat(l, r)), true
			}
		}
		switch join.Type {
		case logical.LeftSemi, logical.LeftAnti:
			if (partners != nil) == (join.Type == logical.LeftSemi) {
				rows = append(rows, l)
			}
		case logical.Existence:
			rows = append(rows, slices.Concat(l, row{partners != nil}))
		default:
			if join.Type == logical.LeftSingle && len(partners) > 1 {
				return nil, sqlerr.ScalarSubqueryTooMany
			}
			if partners == nil && join.Type != logical.Inner && join.Type != logical.RightOuter {
				partners = []row{slices.Concat(l, make(row, len(right.columns)))}
			}
			rows = append(rows, partners...)
		}
	}
	for i, r := range right.rows {
		if !paired[i] && (join.Type == logical.RightOuter || join.Type == logical.FullOuter) {
			rows = append(rows, slices.Concat(make(row, len(left.columns)), r))
		}
	}
	return rows, nil
}

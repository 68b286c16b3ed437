package plantest

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Shop returns tables that have no rows, and the statistics of a chain of shops:
// ten million sales of items, which shops stock, to buyers who live in towns.
func Shop() Database {
	type column struct {
		name  string
		t     types.Type
		known source.ColumnStatistics
	}
	id := func(name string, count int32) column {
		return column{name, types.Int, source.ColumnStatistics{Min: int32(1), Max: count}}
	}
	text := func(name string, distinct float64) column {
		return column{name, types.String, source.ColumnStatistics{Distinct: distinct}}
	}
	table := func(rows float64, columns ...column) *Table {
		t := &Table{RowCount: rows, Partition: "day", Known: map[string]source.ColumnStatistics{}}
		for _, c := range columns {
			t.Fields, t.Known[c.name] = append(t.Fields, types.Field{Name: c.name, Type: c.t, Nullable: true}), c.known
		}
		return t
	}
	return Database{
		"sales": table(1e7, id("item", 50_000), id("shop", 1000), id("buyer", 500_000), id("units", 20),
			column{name: "price", t: types.Decimal(9, 2)}, column{name: "weight", t: types.Double},
			column{name: "sold", t: types.Timestamp}, column{name: "day", t: types.Date}),
		"stock":  table(400_000, id("item", 50_000), id("shop", 1000), id("shelved", 100)),
		"items":  table(50_000, id("item", 50_000), text("colour", 100), text("code", 0)),
		"shops":  table(1000, id("shop", 1000), id("town", 40)),
		"buyers": table(500_000, id("buyer", 500_000), id("town", 40), text("name", 0)),
		"towns":  table(40, id("town", 40), text("county", 8)),
	}
}

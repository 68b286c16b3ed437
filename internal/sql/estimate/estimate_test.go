package estimate_test

import (
	"testing"

	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sql/estimate"
	"github.com/carbidesql/carbide/internal/sql/plantest"
)

// TestRows holds estimates against the sizes that evenly spread data would give.
func TestRows(t *testing.T) {
	db := plantest.Shop()
	db["catalogue"] = &plantest.Table{Fields: db["items"].Fields, RowCount: 5e6, Known: map[string]source.ColumnStatistics{
		"item": {Min: int32(1), Max: int32(5e6)}, "colour": {Distinct: 500},
	}}
	for sql, want := range map[string]float64{
		"SELECT * FROM sales WHERE units BETWEEN 6 AND 10":                               2.5e6,
		"SELECT * FROM sales WHERE shop IN (1, 2) AND units <> 3":                        19_000,
		"SELECT * FROM sales JOIN items USING (item) WHERE colour = 'red'":               1e5,
		"SELECT * FROM sales JOIN stock USING (item, shop)":                              1e7,
		"SELECT * FROM buyers JOIN shops USING (town)":                                   1.25e7,
		"SELECT * FROM buyers LEFT JOIN (SELECT * FROM towns LIMIT 1) USING (town)":      5e5,
		"SELECT * FROM buyers WHERE town IN (SELECT town FROM towns WHERE county = 'a')": 62_500,
		"SELECT DISTINCT shop, units FROM sales":                                         20_000,
		"SELECT DISTINCT item, shop FROM stock JOIN towns":                               4e5,
		// The 10,000 items asked for are taken to be among the 50,000 that sell.
		"SELECT * FROM sales JOIN catalogue USING (item) WHERE colour = 'red'": 2e6,
	} {
		settings := plantest.Without()
		optimized, _, err := plantest.Plan(t, db.Analyze(t, sql, settings), settings)
		if err != nil {
			t.Fatal(err)
		}
		if got := estimate.New(t.Context()).Of(optimized).Rows; got < 0.9*want || got > 1.1*want {
			t.Errorf("%s: got %.0f rows, want about %.0f", sql, got, want)
		}
	}
}

package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/sql/plantest"
)

func repeated(format, separator string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, separator)
}

// BenchmarkLargeQueries times all that comes before the first row: parsing, analysis, optimizing and planning.
func BenchmarkLargeQueries(b *testing.B) {
	wide := " FROM (SELECT " + repeated("units + %[1]d AS c%[1]d", ", ", 1000) + " FROM sales)"
	for _, query := range [][2]string{
		{"in_10000", "SELECT item FROM sales JOIN items USING (item) WHERE item IN (" + repeated("%d", ", ", 10_000) + ")"},
		{"in_10000_strings", "SELECT item FROM items WHERE code IN (" + repeated("'c%d'", ", ", 10_000) + ")"},
		{"or_10000", "SELECT item FROM sales WHERE " + repeated("buyer = %d", " OR ", 10_000)},
		{"case_5000", "SELECT CASE " + repeated("WHEN buyer = %[1]d THEN %[1]d", " ", 5000) + " END FROM sales"},
		{"values_10000", "VALUES " + repeated("(%[1]d, 'a%[1]d', %[1]d.5)", ", ", 10_000)},
		{"select_1000", "SELECT " + repeated("c%d * 2", ", ", 1000) + wide},
		{"select_1000_sorted", "SELECT DISTINCT " + repeated("c%d * 2", ", ", 1000) + wide + " ORDER BY ALL"},
		{"aggregate_1000", "SELECT " + repeated("sum(units + %d)", ", ", 1000) + " FROM sales GROUP BY shop"},
		{"group_by_1000", "SELECT count(*), " + repeated("units + %d", ", ", 1000) + " FROM sales GROUP BY ALL"},
		{"union_500", repeated("SELECT item, %[1]d FROM sales WHERE shop = %[1]d", " UNION ALL ", 500)},
		{"union_500_distinct", repeated("SELECT item, sum(units) FROM sales WHERE shop = %d GROUP BY item", " UNION ", 500)},
		{"subqueries_100", "SELECT " + repeated("(SELECT max(units) FROM sales WHERE shop = s.shop AND item = %d)", ", ", 100) + " FROM shops s"},
	} {
		b.Run(query[0], func(b *testing.B) {
			settings := plantest.Without()
			for b.Loop() {
				if _, _, err := plantest.Plan(b, plantest.Shop().Analyze(b, query[1], settings), settings); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

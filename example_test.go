package carbide_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"strings"

	"github.com/carbidesql/carbide"
)

func Example() {
	ctx := context.Background()
	s, err := carbide.Open(carbide.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // it is an example

	sales, err := s.SQL(ctx, "SELECT * FROM VALUES ('tea', 2.50), ('tea', 4.00), ('cake', ?) AS t(item, price)", carbide.Decimal("3.25"))
	if err != nil {
		log.Fatal(err)
	}
	totals := sales.Where(carbide.Col("price").Gt(1)).
		GroupBy(carbide.Col("item")).Agg(carbide.Expr("sum(price) AS total")).
		OrderBy(carbide.Col("total").Desc())
	for row, err := range totals.Rows(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row...)
	}
	// Output:
	// tea 6.50
	// cake 3.25
}

func ExampleSession_Register() {
	s, err := carbide.Open(carbide.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // it is an example

	s.Register("stars", func(n int64) (string, error) { return strings.Repeat("*", int(n)), nil })
	fmt.Println(s.Range(3).Select(carbide.Expr("stars(id + 1)")).Collect(context.Background()))
	// Output: [[*] [**] [***]] <nil>
}

func ExampleDataFrame_Records() {
	s, err := carbide.Open(carbide.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // it is an example

	for record, err := range s.Range(4).Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(record.ColumnName(0), record.Column(0))
	}
	// Output: id [0 1 2 3]
}

func Example_databaseSQL() {
	db, err := sql.Open("carbide", "spark.sql.session.timeZone=UTC")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // it is an example

	var count int
	err = db.QueryRow("SELECT count(*) FROM range(100) WHERE id % :step = 0", sql.Named("step", 7)).Scan(&count)
	fmt.Println(count, err)
	// Output: 15 <nil>
}

package decorrelate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/carbidesql/carbide/internal/sql/plantest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const tables = `WITH o(k, v) AS (VALUES (1, 10), (2, 20), (2, 25), (3, NULL), (NULL, 50)),
	i(k, w) AS (VALUES (1, 10), (1, 11), (2, 20), (2, NULL), (4, 0), (NULL, 50)) `

// TestAnswers runs the queries in testdata over the two tables above, with and
// without the optimizer. Their answers are Spark's: do not -rewrite them.
func TestAnswers(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			answer := func(excluded ...string) string {
				rows, err := plantest.Database{}.Run(t, tables+d.Input, plantest.Without(excluded...))
				if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
					return failure.Class.Name
				} else if err != nil {
					t.Fatal(err)
				}
				return "rows: " + strings.Join(rows, " ")
			}
			optimized := answer()
			if plain := answer("*"); plain != optimized {
				t.Errorf("%s: %s without the optimizer", d.Pos, plain)
			}
			return strings.TrimSpace(optimized)
		})
	})
}

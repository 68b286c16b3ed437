package eval_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

// TestDatesByCalendarAgreeWithRows compares a term of one column with the same term of two, which is computed by row.
func TestDatesByCalendarAgreeWithRows(t *testing.T) {
	s := sessiontest.New(t)
	for _, day := range []string{
		"18000 + id * 7 % 900",
		"id div 5 - 3000",
		"if(id > 20000 AND id % 3 = 0, NULL, id % 700)",
		"if(id < 5000, NULL, id % 700)",
		"if(id = 25000, 2900000, id % 700)",
		"2147483647 - id % 600",
		"id % 600 - 2147483648",
	} {
		for _, term := range []string{"string(%s)", "year(%s)", "coalesce(string(%s), 'none')", "dayofweek(%s) = 2", "100 div day(%s)"} {
			sql := fmt.Sprintf(`SELECT count_if((%s) <=> (%s)) FROM (SELECT id, date_from_unix_date(int(%s + floor(rand(1)))) d FROM range(40000))`,
				fmt.Sprintf(term, "d"), fmt.Sprintf(term, "if(id < 0, NULL, d)"), day)
			if got := s.Rows(sql); !slices.Equal(got, []string{"40000"}) {
				t.Errorf("%s = %v", sql, got)
			}
		}
	}
}

func TestADayThatNoRowHasCannotFail(t *testing.T) {
	sql := `SELECT sum(10 div (dayofweek(d) - 1)) FROM (SELECT date_from_unix_date(int(id % 50 * 7 + floor(rand(1)))) d FROM range(40000))`
	if got := sessiontest.New(t).Rows(sql); !slices.Equal(got, []string{"80000"}) {
		t.Errorf("Thursdays gave %v", got)
	}
}

package optimizer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sql/plantest"
)

// TestRangesKeepAnswersWhenClocksChange compares each function of instants
// around a change of the clocks with its own value for one of them.
func TestRangesKeepAnswersWhenClocksChange(t *testing.T) {
	functions := []string{
		"to_date(ts)", "year(ts)", "date_trunc('hour', ts)", "date_trunc('day', ts)", "date_trunc('week', ts)", "trunc(ts, 'MM')",
		"date_format(ts, 'yyyy-MM-dd HH')", "date_format(ts, 'yyyyMMddHHmm')", "string(ts)", "left(string(ts), 13)",
		"CAST(ts AS TIMESTAMP_NTZ)", "unix_timestamp(ts)", "from_unixtime(bigint(ts), 'yyyy-MM-dd')", "timestamp(date(ts))",
	}
	random, rewritten := rand.New(rand.NewPCG(1, 1)), 0
	for zone, change := range map[string]string{
		"America/Denver": "2024-11-03T08:00:00Z", "Europe/Paris": "2024-03-31T01:00:00Z", "America/St_Johns": "2006-10-29T02:31:00Z",
		"America/Sao_Paulo": "2018-11-04T03:00:00Z", "Pacific/Apia": "2011-12-30T10:00:00Z", "Australia/Lord_Howe": "2024-04-06T15:00:00Z",
	} {
		at, _ := time.Parse(time.RFC3339, change)
		instants := []string{"NULL", "400000000000000000", "-70000000000000000"}
		for step := range int64(41) {
			instant := at.UnixMicro() + (step-20)*600e6
			instants = append(instants, fmt.Sprint(instant-1), fmt.Sprint(instant))
		}
		s := sessiontest.New(t, "SET TIME ZONE '"+zone+"'")
		s.Rows("CREATE TEMP VIEW t AS SELECT explode(transform(array(" + strings.Join(instants, ",") + "), n -> timestamp_micros(n))) ts")
		for _, f := range functions {
			literal := strings.ReplaceAll(f, "(ts", "(X")
			literal = strings.ReplaceAll(strings.ReplaceAll(literal, " ts)", " X)"), "X", "timestamp_micros("+instants[3+random.IntN(82)]+")")
			sql := fmt.Sprintf("SELECT %s %s %s FROM t", f, []string{"=", "<", "<=", ">", ">="}[random.IntN(5)], literal)
			s.Rows("SET spark.sql.optimizer.excludedRules=unwrapMonotone")
			want, plain := s.Rows(sql), s.Rows("EXPLAIN "+sql)
			s.Rows("RESET spark.sql.optimizer.excludedRules")
			if got := s.Rows(sql); !slices.Equal(got, want) {
				t.Errorf("in %s, %s\n got %v\nwant %v", zone, sql, got, want)
			}
			rewritten += vector.Bit(plantest.Tidy(plain[0]) != plantest.Tidy(s.Rows("EXPLAIN " + sql)[0]))
		}
	}
	if rewritten < 4*len(functions) {
		t.Errorf("only %d tests were rewritten", rewritten)
	}
}

package exec_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func TestAnswers(t *testing.T) {
	s := sessiontest.New(t)
	for _, c := range []struct{ sql, want string }{
		// Enough groups for each way of the partial phase, with keys that are narrow, scattered and long.
		{"SELECT count(*), min(n), max(n) FROM (SELECT id % 150000, count(*) n FROM range(1500000) GROUP BY 1)", "150000|10|10"},
		{"SELECT count(*), min(n), max(n) FROM (SELECT id % 90000 * 1000003, count(*) n FROM range(1800000) GROUP BY 1)", "90000|20|20"},
		{"SELECT count(*), min(n), max(n) FROM (SELECT id div 4 * 1000003, count(*) n FROM range(1600000) GROUP BY 1)", "400000|4|4"},
		{"SELECT count(DISTINCT CAST(id % 300000 + 1000000000000000 AS STRING)) FROM range(700000)", "300000"},
		{"SELECT count(*), sum(a.id - b.id) FROM range(200000) a JOIN range(0, 400000, 2) b ON a.id * 1000003 = b.id * 1000003", "100000|0"},
		// Equal keys on both sides must not be tried pair by pair.
		{"SELECT count(*) FROM range(400000) a LEFT SEMI JOIN range(500000) b ON CAST(a.id % 3 AS STRING) = CAST(b.id % 2 AS STRING)", "266667"},
		{"SELECT count(*) FROM range(500000) a LEFT ANTI JOIN range(400000) b ON CAST(a.id % 3 AS STRING) = CAST(b.id % 2 AS STRING)", "166666"},
		{"SELECT id FROM range(1000000) WHERE id % 100000 = 7 LIMIT 3 OFFSET 4", "400007 500007 600007"},
		{"SELECT id FROM range(1000000000000) LIMIT 1", "0"},
		{"SELECT id FROM range(5, -5, -4) UNION ALL SELECT 9", "5 1 -3 9"},
		{"SELECT posexplode_outer(a) FROM VALUES (array(7, 8)), (array()), (NULL) t(a)", "0|7 1|8 NULL|NULL NULL|NULL"},
		{"SELECT sum(x) FROM VALUES (9223372036854775807), (1), (-2) t(x)", "9223372036854775806"},
		{"SELECT try_sum(x) FROM VALUES (9223372036854775807), (1) t(x)", "NULL"},
		{"SELECT avg(x), sum(x) FROM VALUES (-1.01), (-2.00), (0.01), (NULL) t(x)", "-1.000000|-3.00"},
		{"SELECT first(x), first(x, true), last(x), last(x, true) FROM VALUES (NULL), ('a'), ('b'), (NULL) t(x)", "NULL|a|NULL|b"},
		{"SELECT max_by(x, y), min_by(x, y), count_if(y > 1) FROM VALUES ('a', 2), (NULL, 1), ('c', NULL) t(x, y)", "a|NULL|1"},
		{"SELECT var_samp(x), stddev_pop(x), covar_pop(x, y), corr(x, y) FROM VALUES (1, 6), (3, 2) t(x, y)", "2.0|1.0|-2.0|-1.0"},
		{"SELECT percentile(id, array(0, 0.25, 1)) FROM range(11)", "[0.0, 2.5, 10.0]"},
	} {
		if got := strings.Join(s.Rows(c.sql), " "); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestSumsThatOverflowFail(t *testing.T) {
	s := sessiontest.New(t)
	for _, value := range []string{"9223372036854775807", strings.Repeat("9", 38)} {
		if _, err := s.Try(fmt.Sprintf("SELECT sum(%s) FROM range(300000) GROUP BY id %% 2", value)); !errors.Is(err, sqlerr.ArithmeticOverflow) {
			t.Errorf("summing %s gave %v", value, err)
		}
	}
}

func TestRowsArriveInOrder(t *testing.T) {
	s, next := sessiontest.New(t), int64(0)
	_, err := s.Query("SELECT id FROM range(3000000)").Run(t.Context(), func(b *vector.Batch) error {
		if b.Columns[0].Get(0) != next {
			return fmt.Errorf("got %v, want %d", b.Columns[0].Get(0), next)
		}
		next += int64(b.Len)
		return nil
	})
	if err != nil || next != 3000000 {
		t.Fatal(next, err)
	}
}

func TestCancellingEndsAQuery(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := sessiontest.New(t).Query("SELECT id FROM range(1000000000000)").Run(ctx, func(*vector.Batch) error {
		cancel()
		return nil
	})
	if !errors.Is(err, sqlerr.Canceled) {
		t.Fatal(err)
	}
}

func TestRunningOutOfMemoryFailsOnlyTheQuery(t *testing.T) {
	arbiter := memory.NewArbiter(8 << 20)
	s := session.NewEngine(arbiter, 4).NewSession()
	for sql, want := range map[string]error{
		"SELECT hash(collect_list(id)) FROM range(10000000)":   sqlerr.OutOfMemory,
		"SELECT sum(id) FROM range(10000000) GROUP BY id % 10": nil,
	} {
		query, err := s.SQL(t.Context(), sql, session.Parameters{})
		if err == nil {
			_, err = query.Collect(t.Context())
		}
		if !errors.Is(err, want) || arbiter.Used() != 0 {
			t.Errorf("%s: %v, leaving %d bytes", sql, err, arbiter.Used())
		}
	}
}

func TestHavingWithoutAggregatesGivesOneRowAndReadsItsInput(t *testing.T) {
	s := newSession(t, memorytest.Arbiter(t))
	for _, rows := range []string{"0", "9000"} {
		if got, err := answer(t.Context(), s, "SELECT 1 FROM range("+rows+") HAVING 1 < 2"); err != nil || got != "[[1]]" {
			t.Errorf("over %s rows got %s, %v", rows, got, err)
		}
	}
	if _, err := answer(t.Context(), s, "SELECT 1 FROM range(5) WHERE 1 / id = 1 HAVING 1 < 2"); !errors.Is(err, sqlerr.DivideByZero) {
		t.Errorf("got %v", err)
	}
}

func TestAggregatesSeeTheOrderOfTheirInput(t *testing.T) {
	for _, limit := range []string{"0", "65536"} {
		s := sessiontest.New(t, "SET spark.carbide.operatorMemory = "+limit)
		got := s.Rows(`SELECT count_if(f = 299000 + k AND l = k AND list = sequence(f, l, -1000)) FROM (
			SELECT id % 1000 k, first(id) f, last(id) l, collect_list(id) list FROM (SELECT * FROM range(300000) ORDER BY id DESC) GROUP BY 1)`)
		if !slices.Equal(got, []string{"1000"}) {
			t.Errorf("with a limit of %s, %s of 1000 groups are in order", limit, got)
		}
	}
}

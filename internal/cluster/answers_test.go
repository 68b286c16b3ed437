package cluster_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sql/plantest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var queryCount = flag.Int("queries", 200, "how many random queries to compare")

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestRandomQueriesAnswerAsOnOneMachine(t *testing.T) {
	alone := sessiontest.New(t)
	spread, workers := distributed(t)
	for seed := range *queryCount {
		g := &plantest.Generator{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
		for _, name := range []string{"r", "s", "t"} {
			if seed%20 > 0 {
				break
			}
			folder, number := t.TempDir(), func() string {
				return fmt.Sprintf("try_element_at(array(0, 1, 1, 2, 3), 1 + pmod(hash(id, %d), 6))", g.IntN(1000))
			}
			alone.Rows(fmt.Sprintf(`INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT /*+ REPARTITION(3) */ %s a, %s b, array(double('NaN'), 0D, 1D, 1.5D)[%s] f FROM range(%d)`,
				folder, number(), number(), number(), g.Pick(1, 5, 8, 12)))
			view := fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW %s AS SELECT * FROM parquet.`%s`", name, folder)
			alone.Rows(view)
			spread.Rows(view)
		}
		for _, setting := range []string{
			"adaptive.enabled = " + g.Pick("true", "true", "false"), "join.preferSortMergeJoin = " + g.Pick("true", "false"),
			"autoBroadcastJoinThreshold = " + g.Pick("-1", "30", "10m"), "shuffle.partitions = " + g.Pick("1", "3", "200"),
			"adaptive.skewJoin.skewedPartitionThresholdInBytes = " + g.Pick("1", "1m"), "adaptive.skewJoin.skewedPartitionFactor = 0",
		} {
			spread.Rows("SET spark.sql." + setting)
		}
		spread.Rows("SET spark.sql.adaptive.coalescePartitions.initialPartitionNum = 5")
		sql := g.Query(2, nil)
		want, err := alone.Try(sql)
		if err != nil {
			continue
		}
		got, err := spread.Try(sql)
		if !errors.Is(err, sqlerr.ScalarSubqueryTooMany) && (err != nil || !slices.Equal(sorted(got), sorted(want))) {
			t.Fatalf("seed %d: %s\n got %v, %v\nwant %v", seed, sql, sorted(got), err, sorted(want))
		}
	}
	if tasks := workers.attempts.Load(); tasks < int64(3**queryCount) {
		t.Errorf("only %d tasks ran", tasks)
	}
}

const events = `CREATE TEMPORARY VIEW e AS SELECT id, int(id % 7) k, concat('name number ', id % 50) s, nullif(id % 11, 3) n, decimal(id / 8) d,
	array(id % 2, id % 3) list, named_struct('x', id % 4, 'y', string(id % 2)) pair, timestamp_seconds(id * 9999) ts FROM range(3000)`

func TestOperatorsAnswerAsOnOneMachine(t *testing.T) {
	alone := sessiontest.New(t, events)
	spread, workers := distributed(t, events)
	for _, sql := range []string{
		"SELECT * FROM e",
		"SELECT * FROM e ORDER BY n DESC, s, id",
		"SELECT * FROM e ORDER BY pair, n NULLS LAST, list DESC, id",
		"SELECT * FROM e ORDER BY k DESC, id",
		"SELECT * FROM e ORDER BY id % 500, id",
		"SELECT * FROM e LIMIT 1500 OFFSET 20",
		"SELECT * FROM e ORDER BY s DESC, id LIMIT 7 OFFSET 3",
		"SELECT id FROM range(9000, -5, -7)",
		"SELECT DISTINCT list, pair, n FROM e ORDER BY ALL",
		"SELECT count(*), sum(d), avg(d), min(s), max(ts), round(stddev(id), 6), percentile(id, 0.3), approx_count_distinct(s) FROM e",
		"SELECT count(*), sum(n) FROM e WHERE id < 0",
		"SELECT count(DISTINCT s), sum(DISTINCT n) FROM e WHERE s = 'none'",
		"SELECT count(DISTINCT s), count(*), sum(id) FROM e",
		"SELECT count(DISTINCT s), count(*), sum(id) FROM e WHERE s = 'none'",
		"SELECT k, count(DISTINCT s), sum(DISTINCT n), count(DISTINCT 6 / n) FILTER (WHERE n > 0) FROM e GROUP BY k ORDER BY k",
		"SELECT k, count(DISTINCT s), max_by(s, id), sort_array(collect_set(n)), median(id), mode(k) FROM e GROUP BY k ORDER BY k",
		"SELECT k, listagg(s, ',') WITHIN GROUP (ORDER BY id DESC), percentile_cont(0.2) WITHIN GROUP (ORDER BY id) FROM e GROUP BY k ORDER BY k",
		"SELECT k, collect_list(id), first(id) FROM (SELECT * FROM e ORDER BY id DESC) GROUP BY k ORDER BY k",
		"SELECT k, n, count(*) FROM e GROUP BY CUBE (k, n) ORDER BY ALL",
		"SELECT id, sum(id) OVER (PARTITION BY k ORDER BY id ROWS 2 PRECEDING), rank() OVER (ORDER BY s) FROM e ORDER BY id",
		"SELECT id FROM e QUALIFY row_number() OVER (PARTITION BY s ORDER BY id DESC) <= 2 ORDER BY id",
		"SELECT id, x FROM e LATERAL VIEW explode(transform(list, v -> v + k)) AS x",
		"SELECT date_format(ts, 'yyyy-MM'), s RLIKE '1$', to_json(pair), k IN (1, 2, 5), from_json(to_json(pair), 'x INT') FROM e",
		"SELECT a.id, b.id FROM e a FULL JOIN e b ON a.id = b.id + 2900 AND a.pair = b.pair ORDER BY ALL",
		"SELECT count(*) FROM e WHERE id > (SELECT avg(id) FROM e) AND k NOT IN (SELECT n FROM e WHERE n < 2)",
		"SELECT s, count(*) FROM (SELECT s FROM e UNION ALL SELECT 'other' UNION ALL SELECT string(k) FROM e) GROUP BY s ORDER BY s",
		"WITH g AS (SELECT s, sum(id) total FROM e GROUP BY s) SELECT count(*) FROM g a JOIN g b ON a.total < b.total",
		"WITH RECURSIVE c(n) AS (SELECT max(k) FROM e UNION ALL SELECT n + 1 FROM c WHERE n < 9) SELECT c.n + count(*) FROM c, e GROUP BY c.n ORDER BY 1",
		"SELECT spark_partition_id() p, count(*) FROM (SELECT /*+ REPARTITION(5, k) */ * FROM e) GROUP BY p ORDER BY p",
		"SELECT count(DISTINCT m), count(DISTINCT u), count(DISTINCT r) FROM (SELECT monotonically_increasing_id() m, uuid() u, rand() r FROM e)",
		"SELECT count_if(n = id + 1) FROM (SELECT id, row_number() OVER (ORDER BY monotonically_increasing_id()) n FROM e)",
		"SELECT count(DISTINCT m), min(m) FROM (SELECT monotonically_increasing_id() m FROM (SELECT id FROM e UNION ALL SELECT 1 UNION ALL SELECT k FROM e))",
		"SELECT id FROM e ORDER BY monotonically_increasing_id() DESC",
		"SELECT count(*), sum(n) FROM (SELECT count(*) n FROM e GROUP BY floor(rand() * 3))",
	} {
		before := workers.attempts.Load()
		got, err := spread.Try(sql)
		if want := alone.Rows(sql); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\n got %.300s, %v\nwant %.300s", sql, fmt.Sprint(got), err, fmt.Sprint(want))
		} else if workers.attempts.Load() == before {
			t.Errorf("%s made no task", sql)
		}
	}
}

func TestJoinsAdaptToMeasuredSizes(t *testing.T) {
	const sql = "SELECT count(*) FROM (SELECT least(id, 999) k FROM range(200000)) a JOIN range(5000) b ON a.k = b.id"
	for shown, settings := range map[string][]string{
		"BroadcastHashJoin": nil,
		"skew=true":         {"SET spark.sql.autoBroadcastJoinThreshold = -1", "SET spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes = 100k"},
	} {
		s, _ := distributed(t, settings...)
		if plan := s.Rows("EXPLAIN ANALYZE " + sql)[0]; !strings.Contains(plan, shown) || !slices.Equal(s.Rows(sql), []string{"200000"}) {
			t.Errorf("got %v, and no %s in\n%s", s.Rows(sql), shown, plan)
		}
	}
}

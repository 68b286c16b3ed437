package exec_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// TestAdaptiveRewrites runs each query with a setting off and on. The rewrite
// must show in the final plan, keep the answer, and cut a counter to under half.
func TestAdaptiveRewrites(t *testing.T) {
	const (
		enabled     = "spark.sql.adaptive.enabled"
		partitioned = "spark.sql.autoBroadcastJoinThreshold=-1"
		// The planner takes this for a good part of the range, and it is ten rows.
		few    = "(SELECT id FROM range(100000) WHERE id % 10000 < 1)"
		none   = "(SELECT id FROM range(100000) WHERE id % 10000 < 0)"
		skewed = "(SELECT if(id % 10 < 8, 7, id) id FROM range(300000))"
		// And this for a few rows, where it is all of them.
		many = "(SELECT id FROM range(200000) WHERE id % 1 = 0 AND id div 999999 = 0 AND sign(id + 1) = 1)"
	)
	for _, c := range []struct {
		name, from, toggled, shows string
		counter                    metrics.Counter
		settings                   []string
	}{
		{"broadcast", "(SELECT id + 0 id FROM range(300000)) JOIN " + few + " USING (id)", enabled, "BroadcastHashJoin",
			metrics.MovedBytes, []string{"spark.sql.autoBroadcastJoinThreshold=1k"}},
		{"local read", "(SELECT id + 0 id FROM range(300000)) JOIN " + few + " USING (id)", "spark.sql.adaptive.localShuffleReader.enabled", "AQEShuffleRead local",
			metrics.MovedBytes, []string{"spark.sql.autoBroadcastJoinThreshold=1k"}},
		{"swap a table", "range(9000) JOIN " + many + " USING (id)", enabled, "BuildLeft", metrics.BuildRows, nil},
		{"swap partitions", "range(9000) JOIN " + many + " USING (id)", enabled, "ShuffledHashJoin",
			metrics.BuildRows, []string{partitioned, "spark.sql.join.preferSortMergeJoin=false"}},
		{"coalesce", "range(9000) JOIN range(8000) USING (id)", "spark.sql.adaptive.coalescePartitions.enabled", "AQEShuffleRead coalesced",
			metrics.Partitions, []string{partitioned}},
		{"skew", skewed + " JOIN range(1000) USING (id)", "spark.sql.adaptive.skewJoin.enabled", "SortMergeJoin(skew=true)",
			metrics.LargestPartition, []string{partitioned, "spark.sql.adaptive.advisoryPartitionSizeInBytes=64k", "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=100k"}},
		{"empty", "range(300000) JOIN " + none + " USING (id)", enabled, "LocalTableScan <empty>", metrics.MovedBytes, []string{partitioned}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var answers, plans []string
			var counts []int64
			for _, value := range []string{"=false", "=true"} {
				s := newSession(t, memorytest.Arbiter(t), append(slices.Clip(c.settings), c.toggled+value)...)
				sql := "SELECT count(*), sum(id) FROM " + c.from
				query, err := s.SQL(t.Context(), sql, session.Parameters{})
				if err != nil {
					t.Fatal(err)
				}
				profile, err := query.Run(t.Context(), func(*vector.Batch) error { return nil })
				plan, explainErr := query.Explain(t.Context(), ast.ExplainSimple)
				rows, answerErr := answer(t.Context(), s, sql)
				if err != nil || explainErr != nil || answerErr != nil {
					t.Fatal(err, explainErr, answerErr)
				}
				total, counted := int64(0), map[*metrics.Set]bool{}
				for _, set := range profile.Metrics {
					if !counted[set] {
						total, counted[set] = total+set.Get(c.counter), true
					}
				}
				final, _, _ := strings.Cut(plan, "== Initial Plan ==")
				answers, plans, counts = append(answers, rows), append(plans, final), append(counts, total)
			}
			if answers[0] != answers[1] || !strings.Contains(plans[1], c.shows) || 2*counts[1] >= counts[0] {
				t.Errorf("answers %v, %s %v, plans\n%s\n%s", answers, c.counter, counts, plans[0], plans[1])
			}
		})
	}
}

func TestPlansNameWhatRuns(t *testing.T) {
	const pair = " * FROM range(100) a JOIN range(10) b ON a.id = b.id"
	for _, c := range []struct{ sql, setting, want string }{
		{"SELECT /*+ BROADCAST(a) */" + pair, "", "BroadcastHashJoin [id], [id], Inner, BuildLeft"},
		{"SELECT /*+ MERGE(a) */" + pair, "", "SortMergeJoin [id], [id], Inner"},
		{"SELECT /*+ SHUFFLE_HASH(b) */" + pair, "", "ShuffledHashJoin [id], [id], Inner, BuildRight"},
		{"SELECT /*+ SHUFFLE_REPLICATE_NL(b) */" + pair, "", "CartesianProduct (id = id)"},
		{"SELECT /*+ BROADCAST(c) */" + pair, "", "broadcast: no relation under it is named `c`."},
		{"SELECT /*+ BROADCAST(a), MERGE(b) */" + pair, "", "merge: the hint broadcast on the other side overrides it."},
		{"SELECT /*+ MERGE(a) */ * FROM range(9) a, range(9) b", "", "merge: the join has no equality to partition by."},
		{"SELECT /*+ QUICKLY */ 1", "", "QUICKLY: there is no such hint."},
		{"SELECT" + pair, "spark.sql.autoBroadcastJoinThreshold=-1", "SortMergeJoin"},
		{"EXPLAIN ANALYZE SELECT /*+ BROADCAST(a) */ * FROM range(9000) a JOIN range(9) b USING (id)", "spark.carbide.operatorMemory=9", "ShuffledHashJoin"},
		{"SELECT /*+ REPARTITION(7, id) */ * FROM range(9)", "", "Exchange hashpartitioning(id, 7), REPARTITION_BY_NUM"},
		{"SELECT id % 3, max(string(id)) FROM range(9) GROUP BY 1", "", "+- HashAggregate(keys="},
		{"SELECT id % 3, collect_set(id) FROM range(9) GROUP BY 1", "", "ObjectHashAggregate(keys="},
		{"SELECT id % 3, collect_set(id) FROM range(9) GROUP BY 1", "spark.sql.execution.useObjectHashAggregateExec=false", "SortAggregate(key="},
		{"SELECT k, first(id) FROM (SELECT id % 3 k, id FROM range(9) ORDER BY 1, 2) GROUP BY k", "", "SortAggregate(key=[k]"},
		{"SELECT * FROM range(9) QUALIFY row_number() OVER (PARTITION BY id % 3 ORDER BY id) <= 2", "", "row_number(), 2, Partial"},
	} {
		s := newSession(t, memorytest.Arbiter(t), strings.Fields(c.setting)...)
		if !strings.HasPrefix(c.sql, "EXPLAIN") {
			c.sql = "EXPLAIN " + c.sql
		}
		if plan, err := answer(t.Context(), s, c.sql); err != nil || !strings.Contains(columnIDs.ReplaceAllString(plan, ""), c.want) {
			t.Errorf("%s does not show %s: %v\n%s", c.sql, c.want, err, plan)
		}
	}
}

var columnIDs = regexp.MustCompile(`#\d+L?`)

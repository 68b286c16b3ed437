package function_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

// TestEveryOperatorKnowsThePartition compares a call inside an operator with the same call in a subquery below it.
func TestEveryOperatorKnowsThePartition(t *testing.T) {
	folder := t.TempDir()
	s := sessiontest.New(t, fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING parquet SELECT /*+ REPARTITION(3) */ id FROM range(600)", folder))
	for place, call := range []string{"spark_partition_id()", "input_file_name()", "monotonically_increasing_id()", "rand(7)"} {
		queries := []string{
			"SELECT %[1]s, count(*) FROM %[2]s GROUP BY 1 ORDER BY 1",
			"SELECT id FROM %[2]s ORDER BY %[1]s DESC, id",
			"SELECT id FROM %[2]s ORDER BY %[1]s DESC, id LIMIT 250",
			"SELECT id, rank() OVER (ORDER BY %[1]s) FROM %[2]s ORDER BY id",
			"SELECT id, count(*) OVER (PARTITION BY %[1]s) FROM %[2]s ORDER BY id",
			"SELECT id, lag(%[1]s) OVER (ORDER BY id) FROM %[2]s ORDER BY id",
			"SELECT id, explode(array(%[1]s)) FROM %[2]s",
		}
		if place < 2 { // a join would compute the others for each pair of rows
			queries = append(queries, "SELECT id FROM %[2]s WHERE hash(%[1]s) %% 3 IN (SELECT int(id) FROM range(2)) ORDER BY id")
		}
		for _, query := range queries {
			sql := fmt.Sprintf(query, call, "parquet.`"+folder+"`")
			want := s.Rows(fmt.Sprintf(query, "x", fmt.Sprintf("(SELECT id, %s x FROM parquet.`%s`)", call, folder)))
			if got := s.Rows(sql); !slices.Equal(got, want) {
				t.Errorf("%s = %.200s; want %.200s", sql, fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	}
}

func TestEveryScanOfFilesNamesThem(t *testing.T) {
	for _, format := range []string{"parquet", "csv", "json", "delta", "iceberg", "parquet OPTIONS (ignoreCorruptFiles true)"} {
		s := sessiontest.New(t, "CREATE TABLE t USING "+format+" PARTITIONED BY (p) AS SELECT id, id % 3 p FROM range(9)")
		for _, columns := range []string{"1", "p", "id"} {
			sql := "SELECT count(*), count(DISTINCT regexp_substr(f, '/p=[0-9]/')), max(c) FROM (SELECT input_file_name() f, " + columns + " c FROM t)"
			if got := s.Values(sql)[0]; got[0] != int64(9) || got[1] != int64(3) {
				t.Errorf("%s, in %s, = %v", sql, format, got)
			}
		}
	}
}

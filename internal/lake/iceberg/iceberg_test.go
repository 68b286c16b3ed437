package iceberg_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

type lake struct {
	*sessiontest.Session
	t      *testing.T
	folder string
}

func newLake(t *testing.T, statements ...string) lake { return open(t, t.TempDir(), statements...) }

func open(t *testing.T, folder string, statements ...string) lake {
	return lake{sessiontest.New(t, append([]string{
		"SET spark.sql.catalog.ice = org.apache.iceberg.spark.SparkCatalog", "SET spark.sql.catalog.ice.type = hadoop",
		"SET spark.sql.catalog.ice.warehouse = " + folder, "SET spark.sql.session.timeZone = UTC",
	}, statements...)...), t, folder}
}

func (l lake) want(sql string, rows ...string) {
	l.t.Helper()
	if got := l.Rows(sql); !slices.Equal(got, rows) {
		l.t.Errorf("%s\n got %q\nwant %q", sql, got, rows)
	}
}

func (l lake) refuses(sql, cause string) {
	l.t.Helper()
	if _, err := l.Try(sql); err == nil || !strings.Contains(err.Error(), cause) {
		l.t.Errorf("%s gave %v, and not %q", sql, err, cause)
	}
}

func (l lake) files(pattern string) (found []string) {
	_ = filepath.WalkDir(l.folder, func(path string, _ fs.DirEntry, _ error) error {
		if matched, _ := filepath.Match(pattern, filepath.Base(path)); matched {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func (l lake) remove(paths []string) {
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			l.t.Fatal(err)
		}
	}
}

func TestChangesAgreeWithDeltaInEveryVersionAndMode(t *testing.T) {
	for _, properties := range []string{"'format-version'='1'", "'format-version'='2'", "'format-version'='2',MOR", "'format-version'='3',MOR"} {
		t.Run(properties, func(t *testing.T) {
			properties = strings.Replace(properties, "MOR", "'write.delete.mode'='merge-on-read','write.update.mode'='merge-on-read','write.merge.mode'='merge-on-read'", 1)
			columns := "(id BIGINT, ts TIMESTAMP, s STRING, d DECIMAL(20, 2), n STRUCT<a: INT, b: ARRAY<STRING>>)"
			l := newLake(t, "CREATE TABLE ice.db.t "+columns+" PARTITIONED BY (days(ts), bucket(2, id)) TBLPROPERTIES ("+properties+")",
				"CREATE TABLE model "+columns+" USING delta")
			random := rand.New(rand.NewPCG(1, 2))
			rows := func() string {
				first := random.IntN(300)
				return fmt.Sprintf(`SELECT id, IF(id %% 17 = 0, NULL, timestamp_seconds(id * 2000 - 200000)) ts, IF(id %% 5 = 0, NULL, repeat('é', id %% 3)) s,
					CAST(id / 4 - 30 AS DECIMAL(20, 2)) d, named_struct('a', INT(id %% 7), 'b', array(STRING(id))) n FROM range(%d, %d)`, first, first+40)
			}
			filter := func() string {
				n := random.IntN(300)
				return []string{
					fmt.Sprintf("id = %d", n), fmt.Sprintf("id IN (%d, %d) OR id = 7", n, n+1), fmt.Sprintf("ts < timestamp_seconds(%d)", n*1000-200000),
					"ts IS NULL", "s = ''", "s IS NULL AND id > 200", fmt.Sprintf("d BETWEEN %d AND %d", n/4-30, n/4-25), fmt.Sprintf("n.a = %d", n%7),
				}[random.IntN(8)]
			}
			evolution := []string{"ADD PARTITION FIELD truncate(1, s)", "DROP PARTITION FIELD days(ts)", "ADD PARTITION FIELD truncate(1000, d)", "ADD PARTITION FIELD s", "WRITE ORDERED BY d DESC"}
			for step := range 25 {
				statement := []string{
					"INSERT INTO @ " + rows(), "INSERT INTO @ " + rows(), "DELETE FROM @ WHERE " + filter(), "UPDATE @ SET d = d + 1 WHERE " + filter(),
					"MERGE INTO @ t USING (" + rows() + ") s ON t.id = s.id WHEN MATCHED AND s.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
				}[step%5]
				l.Rows(strings.Replace(statement, "@", "ice.db.t", 1))
				l.Rows(strings.Replace(statement, "@", "model", 1))
				if step%5 == 4 {
					l.Rows("ALTER TABLE ice.db.t " + evolution[step/5])
				} else if step == 17 {
					l.Rows("OPTIMIZE ice.db.t")
					l.Rows("CALL ice.system.expire_snapshots('db.t', TIMESTAMP '2100-01-01')")
				}
				for _, where := range []string{"true", filter(), filter()} {
					query := "SELECT * FROM @ WHERE " + where + " ORDER BY ALL"
					l.want(strings.Replace(query, "@", "ice.db.t", 1), l.Rows(strings.Replace(query, "@", "model", 1))...)
				}
			}
			l.want("SELECT summary['total-records'] = (SELECT STRING(sum(record_count)) FROM ice.db.t.data_files) FROM ice.db.t.snapshots ORDER BY committed_at DESC LIMIT 1", "true")
			l.want("SELECT count(*) > 0 FROM ice.db.t.delete_files", fmt.Sprint(strings.Contains(properties, "merge-on-read")))
		})
	}
}

func TestAFilterOnTimeOpensOnlyThatDay(t *testing.T) {
	l := newLake(t, "CREATE TABLE ice.db.t (id BIGINT, ts TIMESTAMP) PARTITIONED BY (days(ts))",
		"CREATE TEMP VIEW wanted AS SELECT id, TIMESTAMP '2024-01-15 10:00:00' ts FROM range(10)",
		"INSERT INTO ice.db.t SELECT id, ts - INTERVAL 1 DAY FROM wanted", "INSERT INTO ice.db.t SELECT id, ts + INTERVAL 1 DAY FROM wanted")
	others := slices.Concat(l.files("*-m0.avro"), l.files("*.parquet"))
	l.Rows("INSERT INTO ice.db.t SELECT * FROM wanted")
	l.remove(others)
	l.want("SELECT sum(id) FROM ice.db.t WHERE ts >= '2024-01-15' AND ts < '2024-01-16'", "45")
	l.want("SELECT sum(t.id) FROM ice.db.t t JOIN wanted w ON t.id = w.id JOIN range(5) r ON r.id = t.id WHERE to_date(t.ts) = '2024-01-15'", "10")
	l.refuses("SELECT sum(id) FROM ice.db.t", "-m0.avro")
}

func TestAnEqualityOnASortedTableOpensOneFile(t *testing.T) {
	l := newLake(t, "CREATE TABLE ice.db.t (k BIGINT, v BIGINT)", "ALTER TABLE ice.db.t WRITE ORDERED BY k",
		"INSERT INTO ice.db.t SELECT id * 7919 % 1000003, id FROM range(1000003)")
	others := l.Rows("SELECT file_path FROM ice.db.t.files EXCEPT SELECT input_file_name() FROM ice.db.t WHERE k = 500000")
	holder := strings.TrimPrefix(l.Rows("SELECT input_file_name() FROM ice.db.t WHERE k = 500000")[0], "file://")
	if others = slices.DeleteFunc(others, func(path string) bool { return path == holder }); len(others) == 0 {
		t.Fatal("the table has only one file")
	}
	l.remove(others)
	l.want("SELECT count(v) FROM ice.db.t WHERE k = 500000", "1")
}

func TestColumnsAreKnownByTheirIDs(t *testing.T) {
	l := newLake(t, "CREATE TABLE ice.db.t (a INT, b INT, n STRUCT<x: INT, y: MAP<STRING, ARRAY<STRUCT<z: FLOAT>>>>) PARTITIONED BY (a)",
		"INSERT INTO ice.db.t VALUES (1, 2, named_struct('x', 3, 'y', map('k', array(named_struct('z', 1.5F)))))", "ALTER TABLE ice.db.t CREATE TAG before",
		"ALTER TABLE ice.db.t RENAME COLUMN a TO c", "ALTER TABLE ice.db.t RENAME COLUMN b TO a", "ALTER TABLE ice.db.t RENAME COLUMN c TO b",
		"ALTER TABLE ice.db.t DROP COLUMN n.x", "ALTER TABLE ice.db.t ADD COLUMN n.x INT FIRST", "ALTER TABLE ice.db.t ALTER COLUMN b TYPE BIGINT",
		"ALTER TABLE ice.db.t ALTER COLUMN n.y.value.element.z TYPE DOUBLE", "INSERT INTO ice.db.t (b, a) VALUES (1, 5)")
	for range 2 {
		l.want("SELECT concat_ws(' ', a, b, n.x IS NULL, n.y.k[0].z) FROM ice.db.t WHERE b = 1 ORDER BY a", "2 1 true 1.5", "5 1 true")
		l.Rows("CALL ice.system.rewrite_data_files(table => 'db.t', where => 'a > 0')")
	}
	l.want("SELECT count(*) FROM ice.db.t.files", "1")
	l.want("SELECT concat_ws(' ', a, b, n.x) FROM ice.db.t VERSION AS OF 'before' WHERE a = 1", "1 2 3")
	l.refuses("ALTER TABLE ice.db.t ALTER COLUMN b TYPE INT", "cannot go from BIGINT to INT")
	l.refuses("ALTER TABLE ice.db.t DROP COLUMN b", "partitioned")
}

func TestExpiryKeepsWhatARefReaches(t *testing.T) {
	l := newLake(t, "CREATE TABLE ice.db.t AS SELECT 1 id", "ALTER TABLE ice.db.t CREATE TAG first", "INSERT OVERWRITE ice.db.t VALUES (2)",
		"ALTER TABLE ice.db.t CREATE BRANCH b", "INSERT INTO ice.db.t.branch_b VALUES (3)", "INSERT OVERWRITE ice.db.t VALUES (4)", "INSERT OVERWRITE ice.db.t VALUES (5)")
	l.Rows("CALL ice.system.expire_snapshots(table => 'db.t', older_than => TIMESTAMP '2100-01-01')")
	l.want("SELECT * FROM ice.db.t.tag_first UNION ALL SELECT * FROM ice.db.t.branch_b UNION ALL SELECT * FROM ice.db.t ORDER BY 1", "1", "2", "3", "5")
	l.want("SELECT count(*) FROM ice.db.t.snapshots", "3")
	if left := l.files("*.parquet"); len(left) != 4 {
		t.Errorf("the files left are %q", left)
	}
	l.refuses("DELETE FROM ice.db.t.tag_first", "cannot be changed")
}

func TestOverwrites(t *testing.T) {
	l := newLake(t, "USE ice", "CREATE NAMESPACE db", "USE db", "CREATE TABLE t (id INT NOT NULL, p STRING) PARTITIONED BY (p)", "INSERT INTO t VALUES (1, 'a'), (2, 'b/c'), (3, ''), (4, NULL)")
	l.Rows("INSERT OVERWRITE t PARTITION (p = 'a') VALUES (5)")
	l.Rows("SET spark.sql.sources.partitionOverwriteMode = dynamic")
	l.Rows("INSERT OVERWRITE t VALUES (6, '')")
	l.want("SELECT id FROM t ORDER BY p", "4", "6", "5", "2")
	l.want("SELECT operation FROM db.t.snapshots ORDER BY committed_at", "append", "overwrite", "overwrite")
	l.refuses("INSERT INTO t VALUES (NULL, 'a')", "NOT NULL")
	l.want("SELECT count(*) FROM `"+"iceberg`.`"+l.folder+"/db/t`", "4")
	l.Rows("CREATE OR REPLACE TABLE t PARTITIONED BY (bucket(4, x)) AS SELECT id * 2 x FROM t")
	l.want("SELECT sum(x) FROM t", "34")
	l.refuses("DROP NAMESPACE db", "not empty")
	l.Rows("DROP TABLE t")
	l.want("SHOW TABLES")
	l.refuses("CREATE TABLE ice.`..`.t (id INT)", "cannot name a folder")
}

func TestRacingCommitsAreNeitherLostNorDoubled(t *testing.T) {
	const writers, rounds = 4, 8
	l := newLake(t, "CREATE TABLE ice.db.t TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '5') AS SELECT -1 id, 0 n")
	var group sync.WaitGroup
	for writer := range writers {
		own := open(t, l.folder)
		group.Go(func() {
			for round := range rounds {
				for _, statement := range []string{fmt.Sprintf("INSERT INTO ice.db.t VALUES (%d, 0)", writer*rounds+round), "UPDATE ice.db.t SET n = n + 1 WHERE id = -1", "OPTIMIZE ice.db.t"} {
					_, err := own.Try(statement)
					for errors.Is(err, sqlerr.IcebergConflict) {
						_, err = own.Try(statement)
					}
					if err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	l.want("SELECT concat_ws(' ', count(*), count(DISTINCT id), sum(n)) FROM ice.db.t", fmt.Sprint(writers*rounds+1, writers*rounds+1, writers*rounds))
}

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var errLost = errors.New("the node has gone")

// loseReplies has the first attempt of every task do all its work in vain.
func loseReplies(p *pool) {
	p.around = func(_ context.Context, a attempt) ([]byte, error) {
		if reply, err := a.run(); a.repeated {
			return reply, err
		}
		return nil, errLost
	}
}

func TestRepeatedTasksGiveTheSameRows(t *testing.T) {
	s, workers := distributed(t)
	const rows = "SELECT /*+ REPARTITION(7) */ id, rand(5) r FROM range(20000) WHERE rand(6) < 0.5"
	sql := "SELECT count(*), count(DISTINCT id), sum(hash(id, r)) FROM (" + rows + ")"
	want := s.Rows(sql)
	loseReplies(workers)
	if got := s.Rows(sql); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWritesCommitOneAttemptOfEachTask(t *testing.T) {
	for _, table := range []string{"t USING parquet", "t USING csv", "t USING delta", "t USING delta TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableChangeDataFeed = true)",
		"ice.db.t USING iceberg", "ice.db.t USING iceberg TBLPROPERTIES ('write.merge.mode' = 'merge-on-read', 'write.delete.mode' = 'merge-on-read')",
		"ice.db.t USING iceberg TBLPROPERTIES ('format-version' = 3, 'write.merge.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')",
	} {
		t.Run(table, func(t *testing.T) {
			catalog := func() []string {
				return []string{"SET spark.sql.catalog.ice = org.apache.iceberg.spark.SparkCatalog", "SET spark.sql.catalog.ice.type = hadoop", "SET spark.sql.catalog.ice.warehouse = " + t.TempDir()}
			}
			alone := sessiontest.New(t, catalog()...)
			spread, workers := distributed(t, catalog()...)
			loseReplies(workers)
			name, _, _ := strings.Cut(table, " ")
			statements := []string{
				"CREATE TABLE " + table + " PARTITIONED BY (p) AS SELECT id, string(id) s, int(id % 3) p FROM range(3000)",
				"INSERT INTO $ SELECT id + 5000, s, p FROM $ WHERE id < 500",
				"INSERT OVERWRITE $ PARTITION (p = 1) SELECT id, 'again' FROM range(9000, 9100)",
			}
			if strings.Contains(table, "delta") || strings.Contains(table, "iceberg") {
				statements = append(statements, "DELETE FROM $ WHERE id % 10 = 4", "UPDATE $ SET s = 'seven', p = 7 WHERE id % 70 = 0",
					`MERGE INTO $ t USING range(2500, 5200) r ON t.id = r.id WHEN MATCHED AND r.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET s = 'merged'
					WHEN NOT MATCHED THEN INSERT (id, s, p) VALUES (r.id, 'new', 2) WHEN NOT MATCHED BY SOURCE AND t.id < 9 THEN DELETE`)
			}
			for _, sql := range statements {
				sql, before := strings.ReplaceAll(sql, "$", name), workers.attempts.Load()
				if got, want := spread.Rows(sql), alone.Rows(sql); !slices.Equal(got, want) || workers.attempts.Load() == before {
					t.Fatalf("%s gave %v in %d tasks, want %v", sql, got, workers.attempts.Load()-before, want)
				}
				if got, want := spread.Rows("SELECT * FROM "+name), alone.Rows("SELECT * FROM "+name); !slices.Equal(sorted(got), sorted(want)) {
					t.Fatalf("%s left %d rows that differ from the right %d", sql, len(got), len(want))
				}
			}
		})
	}
}

func TestStragglersGetASecondAttempt(t *testing.T) {
	t.Parallel()
	s, workers := distributed(t)
	workers.around = func(ctx context.Context, a attempt) ([]byte, error) {
		if a.number == 1 {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return a.run()
	}
	if got := s.Rows("SELECT sum(id) FROM range(1000)"); !slices.Equal(got, []string{"499500"}) {
		t.Errorf("got %v", got)
	}
}

func TestFailures(t *testing.T) {
	s, _ := distributed(t)
	folder := filepath.Join(t.TempDir(), "out")
	if _, err := s.Try(fmt.Sprintf("CREATE TABLE t USING parquet LOCATION '%s' AS SELECT 1 DIV (id - 900) x FROM range(1000)", folder)); !errors.Is(err, sqlerr.DivideByZero) {
		t.Errorf("a task's error came as %v", err)
	}
	if left, _ := filepath.Glob(folder + "/*.parquet"); len(left) > 0 {
		t.Errorf("a failed write left %v", left)
	}
}

func TestEndlessLossesAreFailures(t *testing.T) {
	s, workers := distributed(t)
	workers.around = func(context.Context, attempt) ([]byte, error) { return nil, errLost }
	if _, err := s.Try("SELECT sum(id) FROM range(1000)"); !errors.Is(err, sqlerr.TaskLost) || !strings.Contains(err.Error(), errLost.Error()) {
		t.Errorf("endless losses came as %v", err)
	}
}

func TestDamagedShuffleFilesAreRefused(t *testing.T) {
	s, workers := distributed(t)
	workers.around = func(_ context.Context, a attempt) ([]byte, error) {
		reply, err := a.run()
		written, _ := filepath.Glob(workers.folder + "/*/*")
		for _, path := range written {
			if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
				_, _ = file.WriteString("damage")
				_ = file.Close()
			}
		}
		return reply, err
	}
	if _, err := s.Try("SELECT sum(id) FROM range(1000)"); !errors.Is(err, sqlerr.ShuffleFailed) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsTasks(t *testing.T) {
	s, workers := distributed(t)
	ctx, cancel := context.WithCancel(t.Context())
	workers.around = func(_ context.Context, a attempt) ([]byte, error) {
		cancel()
		return a.run()
	}
	// The test's cleanup waits for the tasks, which would otherwise take days.
	if _, err := s.Query("SELECT sum(hash(id)) FROM range(100000000000)").Collect(ctx); !errors.Is(err, sqlerr.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSmallQueriesStayOnTheCoordinator(t *testing.T) {
	s, workers := distributed(t, "RESET carbide.cluster.minInputBytes")
	if s.Rows("SELECT sum(id) FROM range(100000)"); workers.attempts.Load() > 0 {
		t.Errorf("%d tasks ran", workers.attempts.Load())
	}
}

package exec_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/exec/spill"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// holdingQueries has one query for each operator that holds rows, over a table t of so many.
func holdingQueries(rows int) []string {
	queries := []string{
		"SELECT k, s, count(*), max(s), count(DISTINCT id % 7) FROM t GROUP BY k, s ORDER BY 1, 2",
		"SELECT k, sort_array(collect_list(s)) FROM t GROUP BY k ORDER BY 1",
		"SELECT a.id, b.s FROM t a FULL JOIN t b ON a.id = b.id * 2 ORDER BY 1, 2",
		"SELECT /*+ MERGE(b) */ a.id, b.id FROM t a JOIN t b ON a.s = b.s AND a.k = b.k ORDER BY 1, 2",
		"SELECT s, sum(id) OVER (ORDER BY s, id ROWS 9 PRECEDING), lag(s) OVER (PARTITION BY k ORDER BY id) FROM t ORDER BY id",
		"SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY s, id) n FROM t) WHERE n <= 2 ORDER BY id",
		"SELECT * FROM t DISTRIBUTE BY k SORT BY s, id",
		"SELECT * FROM t LIMIT 1000000 OFFSET 3",
	}
	for i, sql := range queries {
		queries[i] = fmt.Sprintf("WITH t AS (SELECT id, id * 31 %% (%d div 5) k, concat('a longer string ', id * 17 %% 101) s FROM range(%[1]d)) %s", rows, sql)
	}
	return queries
}

func answer(ctx context.Context, s *session.Session, sql string) (string, error) {
	query, err := s.SQL(ctx, sql, session.Parameters{})
	if err != nil {
		return "", err
	}
	rows, err := query.Collect(ctx)
	return fmt.Sprint(rows), err
}

func newSession(t *testing.T, arbiter *memory.Arbiter, settings ...string) *session.Session {
	s := session.NewEngine(arbiter, 3).NewSession()
	for _, setting := range append(settings, "spark.local.dir="+spillFolder) {
		key, value, _ := strings.Cut(setting, "=")
		if err := s.Conf.Configure(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// failingFile fails once a countdown that it shares with others ends.
type failingFile struct {
	spill.File
	fails func() bool
	open  *atomic.Int64
}

func (f failingFile) WriteAt(page []byte, offset int64) (int, error) {
	if f.fails() {
		return 0, syscall.ENOSPC
	}
	return f.File.WriteAt(page, offset)
}

func (f failingFile) Close() error {
	f.open.Add(-1)
	return f.File.Close()
}

func TestEachFailedAllocationOrWriteLeavesNothingBehind(t *testing.T) {
	var countdown, open atomic.Int64
	var failsWrites bool
	fails := func(write bool) bool { return write == failsWrites && countdown.Add(-1) == 0 }
	create := spill.Create
	defer func() { spill.Create = create }()
	spill.Create = func(folder string) (spill.File, error) {
		file, err := create(folder)
		open.Add(1)
		return &failingFile{file, func() bool { return fails(true) }, &open}, err
	}
	arbiter := memory.NewArbiter(1 << 30)
	arbiter.Refuses = func() bool { return fails(false) }
	s := newSession(t, arbiter, "spark.carbide.operatorMemory=4000", "spark.carbide.batchRows=8", "spark.sql.shuffle.partitions=2")
	for _, sql := range holdingQueries(15) {
		countdown.Store(-1)
		want, err := answer(t.Context(), s, sql)
		if err != nil {
			t.Fatal(sql, err)
		}
		for _, failsWrites = range []bool{false, true} {
			for n, reached := int64(1), true; reached; n++ {
				countdown.Store(n)
				got, err := answer(t.Context(), s, sql)
				if reached = countdown.Load() <= 0; err == nil && got != want {
					t.Fatalf("%s\nfault %d changed the rows to %s", sql, n, got)
				}
				expected := map[bool]error{false: sqlerr.OutOfMemory, true: sqlerr.SpillFailed}[failsWrites]
				if err != nil && (!reached || !errors.Is(err, expected)) || arbiter.Used() != 0 || open.Load() != 0 {
					t.Fatalf("%s\nfault %d left %d bytes and %d files: %v", sql, n, arbiter.Used(), open.Load(), err)
				}
			}
		}
	}
}

func TestQueriesShareASmallBudget(t *testing.T) {
	small := memory.NewArbiter(40 << 20)
	ample, tight := newSession(t, memory.NewArbiter(1<<32)), newSession(t, small)
	var clients sync.WaitGroup
	for _, sql := range holdingQueries(150_000) {
		sql = "SELECT count(*), sum(hash(*)) FROM (" + strings.Replace(sql, "a.s = b.s AND a.k = b.k", "a.k = b.k", 1) + ")"
		want, err := answer(t.Context(), ample, sql)
		if err != nil {
			t.Fatal(sql, err)
		}
		clients.Go(func() {
			if got, err := answer(t.Context(), tight, sql); err != nil || got != want {
				t.Errorf("%s\ngot %s, %v\nwant %s", sql, got, err, want)
			}
		})
	}
	if clients.Wait(); small.Used() != 0 {
		t.Errorf("%d bytes were left", small.Used())
	}
}

func TestCachedRowsYieldToQueries(t *testing.T) {
	arbiter := memory.NewArbiter(32 << 20)
	s, ctx := newSession(t, arbiter, "spark.memory.storageFraction=0"), t.Context()
	const rows = "SELECT id, rand() r FROM range(2000000)"
	query, err := s.SQL(ctx, rows, session.Parameters{})
	if err == nil {
		err = s.Cache(ctx, query, session.DefaultStorageLevel, true)
	}
	if err != nil || arbiter.Used() < 12<<20 {
		t.Fatalf("%d bytes are cached: %v", arbiter.Used(), err)
	}
	var answers []string
	for _, sql := range []string{"SELECT max(r) FROM (" + rows + ")", "SELECT max(size(l)) FROM (SELECT collect_list(id) l FROM range(1000000))", "SELECT max(r) FROM (" + rows + ")"} {
		got, err := answer(ctx, s, sql)
		if answers = append(answers, got); err != nil {
			t.Fatal(sql, err)
		}
	}
	if !slices.Equal(answers, []string{answers[0], "[[1000000]]", answers[0]}) || arbiter.Used() > 12<<20 {
		t.Errorf("got %v, with %d bytes still cached in memory", answers, arbiter.Used())
	}
	if s.ClearCache(); arbiter.Used() != 0 {
		t.Errorf("%d bytes were left", arbiter.Used())
	}
}

func TestResultsCanBeLimited(t *testing.T) {
	s := newSession(t, memory.NewArbiter(1<<30), "spark.driver.maxResultSize=1m")
	for sql, want := range map[string]error{"SELECT * FROM range(200000)": sqlerr.ResultTooLarge, "SELECT * FROM range(100000)": nil} {
		if _, err := answer(t.Context(), s, sql); !errors.Is(err, want) {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestWindowsOverOnePartitionFarPastTheBudget(t *testing.T) {
	got, err := answer(t.Context(), newSession(t, memory.NewArbiter(90<<20)), `
		SELECT sum(r), max(c), sum(length(s)) FROM (
			SELECT s, row_number() OVER (PARTITION BY id div 1000000 ORDER BY s) r, count(s) OVER (PARTITION BY id div 1000000) c
			FROM (SELECT id, repeat(md5(string(id)), 8) s FROM range(900000)))`)
	if want := "[[405000450000 900000 230400000]]"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

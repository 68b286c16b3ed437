package session_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

func TestAPartitionedWriteMakesAFileForEachThreadAtMost(t *testing.T) {
	const threads = 4 // of a test's session
	for format, below := range map[string]string{"parquet": "", "delta": "", "iceberg": "data"} {
		s, folder := sessiontest.New(t), filepath.Join(t.TempDir(), "t")
		s.Rows(fmt.Sprintf("CREATE TABLE t USING %s PARTITIONED BY (p) LOCATION '%s' AS SELECT id, id %% 20 p FROM range(2000000)", format, folder))
		if got := s.Rows("SELECT count(DISTINCT id), count(DISTINCT p) FROM t"); !slices.Equal(got, []string{"2000000|20"}) {
			t.Errorf("%s has %v", format, got)
		}
		if files, _ := filepath.Glob(filepath.Join(folder, below, "p=*", "*.parquet")); len(files) < 20 || len(files) > 20*threads {
			t.Errorf("%s has %d files", format, len(files))
		}
	}
}

func TestInputFilesOfADeltaTableAreItsLiveOnes(t *testing.T) {
	s := sessiontest.New(t, "CREATE TABLE t USING delta PARTITIONED BY (p) AS SELECT id, id % 3 p FROM range(9)", "DELETE FROM t WHERE p = 0")
	got, err := s.Query("FROM t").InputFiles()
	if want := s.Rows("SELECT DISTINCT input_file_name() FROM t ORDER BY 1"); err != nil || len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

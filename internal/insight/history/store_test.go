package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/carbidesql/carbide/internal/insight/alerts"
	"github.com/carbidesql/carbide/internal/lake/laketest"
)

func addRun(tb testing.TB, s *Store, id string) {
	if err := s.add(&Summary{ID: id, Job: "j"}, &Details{Text: "text of " + id}, func(w *alerts.Watch) { w.Observe(alerts.Run{}, 0) }); err != nil {
		tb.Error(err)
	}
}

// whole returns the number of runs, each of which must have its own details.
func whole(t *testing.T, s *Store) int {
	runs, err := s.Runs()
	laketest.Must(t, err)
	for _, run := range runs {
		if details, err := s.Details(run); err != nil || details.Text != "text of "+run.ID {
			t.Fatalf("%s has %+v, %v", run.ID, details, err)
		}
	}
	return len(runs)
}

func TestWritersShareAHistoryAndOutliveATornRecord(t *testing.T) {
	home := t.TempDir()
	reader := Open(home)
	addRun(t, reader, "first")
	laketest.Must(t, appendTo(reader.path(1, detailsSuffix), []byte("half")))
	laketest.Must(t, appendTo(reader.path(1, summariesSuffix), []byte("\n{\"id\":\"torn")))
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for run, s := 0, Open(home); run < 25; run++ {
				addRun(t, s, fmt.Sprint(writer, "-", run))
			}
		})
	}
	whole(t, reader)
	if writers.Wait(); whole(t, reader) != 101 {
		t.Errorf("there are %d runs", whole(t, reader))
	}
	laketest.Must(t, filepath.Walk(filepath.Join(home, "history"), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others", path)
		}
		return err
	}))
}

func TestTheOldestRunsMakeRoom(t *testing.T) {
	s := Open(t.TempDir())
	s.segmentBytes = 1000
	for run := range 300 {
		if addRun(t, s, fmt.Sprint(run)); run%50 == 0 {
			whole(t, s)
		}
	}
	runs, _ := s.Runs()
	if segments, _ := s.segments(); len(segments) != keptSegments || whole(t, s) > 150 || runs[len(runs)-1].ID != "299" {
		t.Errorf("%d runs in %d segments", len(runs), len(segments))
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	redact, shown := newRedactor(map[string]string{"spark.hadoop.fs.s3a.secret.key": "hunter2", "spark.app.name": "daily"})
	for _, text := range []string{
		fmt.Sprint(shown), "cannot sign with hunter2", "OPTIONS (password 'x hunter3')", `OPTIONS ("fs.s3a.access.key" = "hunter3")`,
		"SET my.token=hunter3", "(api_token#4 = hunter3)", "EqualTo(password,hunter3)", "s3a://me:hunter3@bucket/x", "aes_encrypt(card,\n'hunter3')",
	} {
		if got := redact.text(text); strings.Contains(got, "hunter") {
			t.Error(got)
		}
	}
	if plain := "SELECT tokens, 'a' FROM t WHERE mail = 'a@b.c'"; redact.text(plain) != plain || shown["spark.app.name"] != "daily" {
		t.Error(redact.text(plain), shown)
	}
}

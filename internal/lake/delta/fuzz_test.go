package delta_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/carbidesql/carbide/internal/lake/laketest"
	"github.com/carbidesql/carbide/internal/session/sessiontest"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// elsewhere matches whatever could spell a path outside the table.
var elsewhere = regexp.MustCompile(`/|\\u|%|\.\.`)

// FuzzLog reads a table whose last commit is any text.
func FuzzLog(f *testing.F) {
	sample := f.TempDir()
	sessiontest.New(f,
		"CREATE TABLE delta.`"+sample+"` USING delta TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT id, struct(string(id) s) n, 1.5 d FROM range(99)",
		"DELETE FROM delta.`"+sample+"` WHERE id % 7 = 0")
	const first, last = "_delta_log/00000000000000000000.json", "_delta_log/00000000000000000001.json"
	for _, name := range []string{first, last} {
		commit, err := os.ReadFile(filepath.Join(sample, name))
		laketest.Must(f, err)
		f.Add(elsewhere.ReplaceAll(commit, nil))
	}
	f.Add([]byte(`{"add":{"path":"x","size":9,"deletionVector":{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L","sizeInBytes":40,"cardinality":6}}}`))
	f.Fuzz(func(t *testing.T, commit []byte) {
		if elsewhere.Match(commit) {
			return
		}
		folder := t.TempDir()
		laketest.Must(t, errors.Join(os.CopyFS(folder, os.DirFS(sample)), os.WriteFile(filepath.Join(folder, last), commit, 0o600)))
		s := sessiontest.New(t)
		for _, start := range []string{"SELECT * FROM ", "SELECT count(*), max(id) FROM ", "DESCRIBE HISTORY "} {
			if _, err := s.Try(start + "delta.`" + folder + "`"); errors.Is(err, sqlerr.Internal) {
				t.Error(err)
			}
		}
	})
}

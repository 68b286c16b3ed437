package explain_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/carbidesql/carbide/internal/session/sessiontest"
)

// What differs from run to run: column ids, times and memory, and with the processor, generated code.
var unsteady = regexp.MustCompile(`\*\(\d+\) | \[codegen id : \d+\]|Outside codegen.*\n|(\n== Findings ==\n)?note \[outside-codegen.*\n|#\d+L?|, (time|peakMemory): [\d.]+ \w+`)

// The plans can be written again with -rewrite, and reviewed as a diff.
func TestPlans(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "day=2024-01-15"), 0o755); err != nil {
		t.Fatal(err)
	}
	rows := `{"shop": "north", "amount": 5, "note": "a"}` + "\n" + `{"shop": "south", "amount": 7, "note": "b"}` + "\n"
	if err := os.WriteFile(filepath.Join(dir, "day=2024-01-15", "part.json"), []byte(rows), 0o644); err != nil {
		t.Fatal(err)
	}
	s := sessiontest.New(t, "SET TIME ZONE 'America/Denver'", "CREATE TEMPORARY VIEW sales AS SELECT * FROM json.`"+dir+"`")
	datadriven.RunTest(t, "testdata/plans", func(_ *testing.T, d *datadriven.TestData) string {
		plan := s.Values("EXPLAIN " + strings.TrimPrefix(d.Cmd, "simple") + " " + d.Input)[0][0].(string)
		return unsteady.ReplaceAllString(strings.NewReplacer(dir, "/sales", "- * ", "- ", "\n* ", "\n").Replace(plan), "")
	})
}

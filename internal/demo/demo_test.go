package demo

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/lake/laketest"
)

func TestGenerate(t *testing.T) {
	dir := t.TempDir()
	oneDay := func() []byte {
		laketest.Must(t, Generate(t.Context(), dir))
		paths, err := filepath.Glob(filepath.Join(dir, "events", "date=2024-01-15", "*.parquet"))
		if laketest.Must(t, err); len(paths) != 1 {
			t.Fatalf("the day's files are %q", paths)
		}
		contents, err := os.ReadFile(paths[0])
		laketest.Must(t, err)
		return contents
	}
	if first, second := oneDay(), oneDay(); !bytes.Equal(first, second) {
		t.Error("two runs wrote different files")
	}
	for name, want := range map[string]int{"events": days * eventsPerDay, "customers": customers} {
		table, err := catalog.Files{}.Open(t.Context(), "", []string{filepath.Join(dir, name)}, nil, nil, conf.Default())
		laketest.Must(t, err)
		rows := 0
		laketest.Must(t, laketest.Scan(t.Context(), table, laketest.Request(t, table, "customer_id"), func(b *vector.Batch) error {
			rows += b.Len
			return nil
		}))
		if rows != want {
			t.Errorf("%s has %d rows, want %d", name, rows, want)
		}
	}
}

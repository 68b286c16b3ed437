package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func makeFiles(t *testing.T, folder string, names ...string) {
	for _, name := range names {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q (%v), want %q", folder, got, err, want)
	}
}

func TestReplaceWithoutExchange(t *testing.T) {
	w := &write{sink: &sink{}, target: t.TempDir()}
	w.staging = stagingIn(w.target, "id")
	makeFiles(t, w.target, "old", "p=1/old")
	makeFiles(t, w.staging, "p=1/new")
	if err := w.replaceEntries(nil); err != nil {
		t.Fatal(err)
	}
	w.Abort()
	expectNames(t, w.target, "p=1")
	expectNames(t, filepath.Join(w.target, "p=1"), "new")
}

func TestFailedAppendIsUndone(t *testing.T) {
	w := &write{sink: &sink{mode: appendTo}, target: t.TempDir(), staging: t.TempDir()}
	makeFiles(t, w.target, "blocked")
	makeFiles(t, w.staging, "a", "blocked/b")
	if w.publish([]string{"a", "blocked/b"}) == nil {
		t.Error("a file went into another file")
	}
	expectNames(t, w.target, "blocked")
}

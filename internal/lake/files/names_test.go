package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestRememberedNamesNoticeANewFile(t *testing.T) {
	folder := t.TempDir()
	list := func(added string) []string {
		if err := os.WriteFile(filepath.Join(folder, added), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if added == "b" {
			time.Sleep(settled + 50*time.Millisecond)
		}
		info, _ := os.Stat(folder)
		names, err := namesIn(folder, info)
		if err != nil {
			t.Fatal(err)
		}
		return names
	}
	if list("b"); remembered.folders[folder].names == nil {
		t.Error("a settled folder was not remembered")
	}
	if names := list("a"); !slices.Equal(names, []string{"a", "b"}) {
		t.Error(names)
	}
}

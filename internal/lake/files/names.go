package files

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	mostRememberedNames = 1 << 19
	// settled is how old a folder's time must be to tell it from a later change, on the coarsest file system.
	settled = 3 * time.Second
)

type folderNames struct {
	info  fs.FileInfo
	names []string
}

var remembered struct {
	sync.Mutex
	folders map[string]folderNames
	names   int
}

// namesIn lists a folder in order, or remembers its names if it is as it was.
// A file that is rewritten in place leaves its folder alone, so callers still look at each.
func namesIn(folder string, info fs.FileInfo) ([]string, error) {
	remembered.Lock()
	known := remembered.folders[folder]
	remembered.Unlock()
	if known.info != nil && os.SameFile(known.info, info) && changed(known.info).Equal(changed(info)) {
		return known.names, nil
	}
	opened, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }() // it was only read
	names, err := opened.Readdirnames(-1)
	if slices.Sort(names); err == nil && time.Since(changed(info)) > settled {
		remembered.Lock()
		defer remembered.Unlock()
		if remembered.names += len(names) + 1; remembered.folders == nil || remembered.names > mostRememberedNames {
			remembered.folders, remembered.names = map[string]folderNames{}, len(names)
		}
		remembered.folders[folder] = folderNames{info, names}
	}
	return names, err
}

package files

import (
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// Identity implements source.Identified. A Listed table has none, since its files do not say all.
func (t *table) Identity() string {
	if t.listing == nil {
		return ""
	}
	return fmt.Sprintf("%s %q %t %#v %v", t.name, t.locations, t.listing.Strict, t.listing.options, t.schema)
}

// Version implements source.Identified.
func (t *table) Version() string {
	digest := xxh3.New()
	for _, file := range t.files {
		_, _ = fmt.Fprintf(digest, "%q %d %d", file.Path, file.Size, file.Modified.UnixNano()) // a hash takes all
	}
	return fmt.Sprint(digest.Sum128())
}

// InputFiles implements source.Listed.
func (t *table) InputFiles() []string {
	uris := make([]string, len(t.files))
	for i, file := range t.files {
		path, _ := filepath.Abs(file.Path) // it was listed, so the working folder exists
		uris[i] = (&url.URL{Scheme: "file", Path: path}).String()
	}
	return uris
}

package files

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/lake/objstore"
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
	for _, file := range t.whole().files {
		_, _ = fmt.Fprintf(digest, "%q %d %d %s", file.Path, file.Size, file.Modified.UnixNano(), file.Tag) // a hash takes all
	}
	return fmt.Sprint(digest.Sum128())
}

// InputFiles implements source.Listed.
func (t *table) InputFiles() ([]string, error) { return URIs(t.whole().files), nil }

// URIs returns the addresses of files.
func URIs(list []*File) []string {
	uris := make([]string, len(list))
	for i, file := range list {
		uris[i] = objstore.Escaped(file.Path)
	}
	return uris
}

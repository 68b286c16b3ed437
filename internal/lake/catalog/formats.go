// Package catalog finds tables and sinks by format and path.
package catalog

import "github.com/carbidesql/carbide/internal/lake/files"

// readers make a table's format from the user's options.
var readers = map[string]func(files.Options) (files.Format, error){}

// Package catalog keeps the definitions of databases, tables, views and
// functions, and finds tables and sinks by format and path.
package catalog

import (
	"context"

	"github.com/carbidesql/carbide/internal/lake/csv"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/json"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/lake/plaintext"
)

// readers make a table's format from the user's options.
var readers = map[string]func(files.Options) (files.Format, error){
	"csv":     csv.New,
	"json":    json.New,
	"text":    plaintext.New,
	"parquet": parquet.New,
}

// guessers replace readers when the user names no format, and so expects no
// options to be needed either.
var guessers = map[string]func(context.Context, []*files.File, files.Options) (files.Format, error){"csv": csv.Guess, "json": json.Guess}

func init() {
	files.Formats.Encoder = newEncoder
	files.Formats.Reader = func(ctx context.Context, name string, options files.Options, guessFrom []*files.File) (files.Format, error) {
		if guessers[name] != nil && len(guessFrom) > 0 {
			return guessers[name](ctx, guessFrom, options)
		}
		return readers[name](options)
	}
}

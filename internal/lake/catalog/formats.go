// Package catalog keeps the definitions of databases, tables, views and
// functions, and finds tables and sinks by format and path.
package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/csv"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/json"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/lake/plaintext"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// fileFormat makes readers and encoders from the user's options.
type fileFormat struct {
	// extensions tell the format of files whose user names none.
	extensions []string
	read       func(files.Options) (files.Format, error)
	// guess, if set, replaces read for that user, who expects no options to be needed either.
	guess func(context.Context, []*files.File, files.Options) (files.Format, error)
	write func(files.Options) (files.Encoder, error)
}

// formats are those that Spark or its usual extensions know by name. One without functions is refused.
var formats = map[string]fileFormat{
	"parquet": {extensions: []string{".parquet", ".parq", ".pq"}, read: parquet.New, write: writer.NewEncoder},
	"csv":     {extensions: []string{".csv", ".tsv"}, read: csv.New, guess: csv.Guess, write: csv.NewEncoder},
	"json":    {extensions: []string{".json", ".jsonl", ".ndjson"}, read: json.New, guess: json.Guess, write: json.NewEncoder},
	"text":    {read: plaintext.New, write: plaintext.NewEncoder},

	"avro":       {extensions: []string{".avro"}},
	"orc":        {extensions: []string{".orc"}},
	"xml":        {extensions: []string{".xml"}},
	"binaryfile": {},
	"jdbc":       {},
	"noop":       {},
}

// tableFormats have a log, and so are opened before any folder is listed.
var tableFormats = []string{"delta", "iceberg"}

func init() { files.Formats.Reader, files.Formats.Encoder = newReader, newEncoder }

// Knows implements source.Catalog.
func (Files) Knows(format string) bool { return isKnown(strings.ToLower(format)) }

func isKnown(name string) bool {
	_, known := formats[name]
	return known || slices.Contains(tableFormats, name)
}

func newReader(ctx context.Context, name string, options files.Options, guessFrom []*files.File) (files.Format, error) {
	switch format := formats[name]; {
	case format.read == nil:
		return nil, refuseFormat("Reading", name)
	case format.guess != nil && len(guessFrom) > 0:
		return format.guess(ctx, guessFrom, options)
	default:
		return format.read(options)
	}
}

func newEncoder(name string, options files.Options) (files.Encoder, error) {
	if name = strings.ToLower(name); formats[name].write == nil {
		return nil, refuseFormat("Writing", name)
	}
	return formats[name].write(options)
}

func refuseFormat(action, name string) error {
	usable := slices.DeleteFunc(slices.Collect(maps.Keys(formats)), func(other string) bool { return formats[other].read == nil })
	if !slices.Contains(tableFormats, name) { // else it was asked for where only plain files will do
		usable = append(usable, tableFormats...)
	}
	slices.Sort(usable)
	if isKnown(name) {
		return sqlerr.Unsupported.New("%s the format `%s` is not supported. Use one of: %s.", action, name, strings.Join(usable, ", "))
	}
	return sqlerr.DataSourceNotFound.New("There is no data source `%s`. Use one of: %s.", name, strings.Join(usable, ", "))
}

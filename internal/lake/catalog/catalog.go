package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// sparkFormats are those that Spark or its usual extensions know by name.
var sparkFormats = []string{"avro", "binaryfile", "csv", "delta", "iceberg", "jdbc", "json", "noop", "orc", "parquet", "text", "xml"}

// Files is the catalog of tables that are named by their paths.
type Files struct{}

// Open implements source.Catalog.
func (Files) Open(ctx context.Context, format string, paths []string, schema []types.Field,
	given map[string]string, settings *conf.Settings,
) (source.Table, error) {
	format, options := strings.ToLower(format), files.NewOptions(given)
	if format != "" && readers[format] == nil {
		return nil, unknownFormat("Reading", format, readers)
	}
	listing, err := files.List(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	var reader files.Format
	if listing.Strict = format == ""; listing.Strict {
		format, reader, err = guess(ctx, listing, strings.Join(paths, ", "), options)
	} else {
		reader, err = readers[format](options)
	}
	if err != nil {
		return nil, err
	}
	return listing.Table(ctx, format, reader, schema, settings)
}

func guess(ctx context.Context, listing *files.Listing, location string, options files.Options) (format string, reader files.Format, err error) {
	switch format, err = recognize(ctx, listing, location); {
	case err != nil:
	case guessers[format] != nil:
		reader, err = guessers[format](ctx, listing.Files, options)
	case readers[format] != nil:
		reader, err = readers[format](options)
	default:
		err = unknownFormat("Reading", format, readers)
	}
	return format, reader, err
}

// NewSink returns the folder at path as a place to write to. An empty format
// is Parquet, and an empty mode refuses a path that exists.
func NewSink(format, path, mode string, partitionBy []string, given map[string]string) (source.Sink, error) {
	format, options := strings.ToLower(format), files.NewOptions(given)
	if format == "" {
		format = "parquet"
	}
	if encoders[format] == nil {
		return nil, unknownFormat("Writing", format, encoders)
	}
	encoder, err := encoders[format](options)
	if err != nil {
		return nil, err
	}
	return files.NewSink(format, encoder, path, mode, partitionBy, options)
}

func unknownFormat[F any](action, format string, known map[string]F) error {
	names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	if slices.Contains(sparkFormats, format) {
		return sqlerr.Unsupported.New("%s the format `%s` is not supported. Use one of: %s.", action, format, names)
	}
	return sqlerr.DataSourceNotFound.New("There is no data source `%s`. Use one of: %s.", format, names)
}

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
	format, options := strings.ToLower(format), fileOptions(given, settings)
	if isDelta(ctx, files.StoresOf(settings, options), format, paths) {
		return openDelta(ctx, paths, schema, options, settings)
	}
	if isIceberg(ctx, files.StoresOf(settings, options), format, paths) {
		return openIceberg(ctx, paths, schema, options, settings)
	}
	if format != "" && readers[format] == nil {
		return nil, unknownFormat("Reading", format, readers)
	}
	listing, err := files.List(ctx, paths, options, settings)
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

// fileOptions adds what the settings say to a reader's options.
func fileOptions(given map[string]string, settings *conf.Settings) files.Options {
	return files.NewOptions(settings.FileOptions, map[string]string{"columnNameOfCorruptRecord": settings.CorruptColumn}, given)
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

// OpenTable returns a table of the catalog whose files have no log.
func OpenTable(ctx context.Context, t *Table, settings *conf.Settings) (source.Table, error) {
	format := strings.ToLower(t.Format)
	if readers[format] == nil {
		return nil, unknownFormat("Reading", format, readers)
	}
	reader, err := readers[format](fileOptions(t.Options, settings))
	if err != nil {
		return nil, err
	}
	listing, err := t.list(ctx, t.Partitions, settings)
	if err != nil {
		return nil, err
	}
	if t.Statistics != nil {
		if err := listing.Complete(ctx); err != nil {
			return nil, err
		}
	}
	table, err := listing.Table(ctx, format, reader, t.Schema(), settings)
	if s := t.Statistics; err == nil && s != nil && s.Rows != nil && s.Files == Measure(listing).Files {
		table = files.WithAnalysis(table, s.analyzed())
	}
	return table, err
}

// NewSink returns a folder as a place to write to.
func NewSink(format string, to files.Destination) (source.Sink, error) {
	encoder, err := newEncoder(format, to.Options)
	if err != nil {
		return nil, err
	}
	return files.NewSink(strings.ToLower(format), encoder, to)
}

func newEncoder(format string, options files.Options) (files.Encoder, error) {
	if format = strings.ToLower(format); encoders[format] == nil {
		return nil, unknownFormat("Writing", format, encoders)
	}
	return encoders[format](options)
}

// CheckFormat fails unless the format is known and its files can hold the columns.
func CheckFormat(format string, options map[string]string, columns []types.Field) error {
	encoder, err := newEncoder(format, files.NewOptions(options))
	if err != nil {
		return err
	}
	// As in Spark, a VOID column is refused only when it is written.
	if columns = slices.DeleteFunc(slices.Clone(columns), func(f types.Field) bool { return f.Type.Kind == types.NullKind }); len(columns) == 0 {
		return nil
	}
	return encoder.Check(columns)
}

func unknownFormat[F any](action, format string, known map[string]F) error {
	names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	if slices.Contains(sparkFormats, format) {
		return sqlerr.Unsupported.New("%s the format `%s` is not supported. Use one of: %s.", action, format, names)
	}
	return sqlerr.DataSourceNotFound.New("There is no data source `%s`. Use one of: %s.", format, names)
}

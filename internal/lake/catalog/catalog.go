package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
)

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
	if format != "" && formats[format].read == nil {
		return nil, refuseFormat("Reading", format)
	}
	listing, err := files.List(ctx, paths, options, settings)
	if err != nil {
		return nil, err
	}
	var guessFrom []*files.File
	if listing.Strict = format == ""; listing.Strict {
		if format, err = recognize(ctx, listing, strings.Join(paths, ", ")); err != nil {
			return nil, err
		}
		guessFrom = listing.Files
	}
	reader, err := newReader(ctx, format, options, guessFrom)
	if err != nil {
		return nil, err
	}
	return listing.Table(ctx, format, reader, schema, settings)
}

// fileOptions adds what the settings say to a reader's options.
func fileOptions(given map[string]string, settings *conf.Settings) files.Options {
	return files.NewOptions(settings.FileOptions, map[string]string{"columnNameOfCorruptRecord": settings.CorruptColumn}, given)
}

// OpenTable returns a table of the catalog whose files have no log.
func OpenTable(ctx context.Context, t *Table, settings *conf.Settings) (source.Table, error) {
	format := strings.ToLower(t.Format)
	reader, err := newReader(ctx, format, fileOptions(t.Options, settings), nil)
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

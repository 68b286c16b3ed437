// Package csv reads delimited text as Spark does.
//
// One vectorised pass over a chunk lists its separators and line breaks. A
// field is then two entries of that list, so one that no query asks for costs
// nothing more. Only chunks with quotes are walked field by field.
package csv

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

// unsupportedOptions are Spark's, with the value that needs no support.
var unsupportedOptions = []string{
	"comment=", "enforceSchema=true", "ignoreLeadingWhiteSpace=false", "ignoreTrailingWhiteSpace=false",
	"emptyValue=", "maxColumns=20480", "columnPruning=true",
}

type format struct {
	lines.Policy
	*csvtext.Options
	header, inferTypes bool
	// guess says that the dialect was worked out from the files, which must then keep to it.
	guess bool
}

// New returns the format that spark.read.csv means by the options.
func New(options files.Options) (files.Format, error) { return newFormat(options, false) }

func newFormat(options files.Options, byDefault bool) (f *format, err error) {
	f = &format{}
	if f.Options, err = csvtext.NewOptions(options, true); err != nil {
		return f, err
	}
	if f.header, err = options.Bool("header", byDefault); err != nil {
		return f, err
	}
	if f.inferTypes, err = options.Bool("inferSchema", byDefault); err != nil {
		return f, err
	}
	if f.Policy, err = lines.NewPolicy("CSV", options); err != nil {
		return f, err
	}
	return f, options.Refuse("CSV", unsupportedOptions...)
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	return lines.Statistics(ctx, subset)
}

func (f *format) Scan(_ context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	for _, field := range subset.Stored {
		if !csvtext.Readable(field.Type) {
			return nil, sqlerr.UnsupportedSourceType.New("The column `%s` is %s, which cannot be read from CSV.", field.Name, field.Type.SQL())
		}
	}
	// The corrupt column has no place in the file.
	corrupt, width := f.CorruptField(subset.Stored), len(subset.Stored)
	if corrupt >= 0 {
		width--
	}
	places := make([]int, len(subset.Stored))
	for field := range places {
		if places[field] = field; corrupt >= 0 && field > corrupt {
			places[field]--
		}
	}
	return f.Policy.Scan(subset, request, func(account *memory.Account, fields []int) lines.Decoder {
		d := newDecoder(account, f, width, request.Settings)
		d.places = places
		// Spark counts a record's fields only when it reads them all.
		if d.ragged = lines.Suspect; len(fields) == width {
			d.ragged = lines.Malformed
		}
		return d
	})
}

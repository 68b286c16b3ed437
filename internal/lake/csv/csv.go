// Package csv reads delimited text as Spark does.
//
// One vectorised pass over a chunk lists its separators and line breaks. A
// field is then two entries of that list, so one that no query asks for costs
// nothing more. Only chunks with quotes are walked field by field.
package csv

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// unsupportedOptions are Spark's, with the value that needs no support.
var unsupportedOptions = []string{
	"comment=", "enforceSchema=true", "preferDate=true", "ignoreLeadingWhiteSpace=false", "ignoreTrailingWhiteSpace=false",
	"nanValue=NaN", "positiveInf=Inf", "negativeInf=-Inf", "emptyValue=", "maxCharsPerColumn=-1", "maxColumns=20480",
	"charToEscapeQuoteEscaping", "unescapedQuoteHandling=STOP_AT_DELIMITER", "columnPruning=true",
}

type format struct {
	lines.Policy
	dialect
	header, inferTypes bool
	nullValue          string
	// guess says that the dialect was worked out from the files, which must then keep to it.
	guess bool
}

// New returns the format that spark.read.csv means by the options.
func New(options files.Options) (files.Format, error) { return newFormat(options, false) }

func newFormat(options files.Options, byDefault bool) (f *format, err error) {
	f = &format{dialect: dialect{separator: ","}}
	f.nullValue, _ = options.Get("nullValue")
	if separator, ok := options.Get("sep", "delimiter"); ok {
		f.separator = strings.NewReplacer(`\t`, "\t", `\b`, "\b", `\f`, "\f", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\u0000`, "\x00").Replace(separator)
	}
	if f.separator == "" || strings.ContainsAny(f.separator, "\r\n") {
		return f, sqlerr.InvalidOption.New("The option `sep` cannot be empty or hold a line break.")
	}
	if f.quote, err = character(options, "quote", '"'); err != nil {
		return f, err
	}
	if f.escape, err = character(options, "escape", '\\'); err != nil {
		return f, err
	}
	if f.quote != none && strings.IndexByte(f.separator, f.quote) >= 0 {
		return f, sqlerr.InvalidOption.New("The option `sep` cannot hold the character of the option `quote`.")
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

func character(options files.Options, name string, otherwise byte) (byte, error) {
	switch value, ok := options.Get(name); {
	case !ok:
		return otherwise, nil
	case value == "" || value == "\x00":
		return none, nil
	case len(value) > 1 || value == "\n" || value == "\r":
		return 0, sqlerr.InvalidOption.New("The option `%s` must be one ASCII character and no line break, not '%s'.", name, value)
	default:
		return value[0], nil
	}
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	return lines.Statistics(ctx, subset)
}

func (f *format) Scan(_ context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	for _, field := range subset.Stored {
		if kind := field.Type.Kind; kind >= types.YearMonthKind {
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

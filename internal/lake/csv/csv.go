// Package csv reads delimited text as Spark does.
//
// One vectorised pass over a chunk lists its separators and line breaks. A
// field is then two entries of that list, so one that no query asks for costs
// nothing more. Only chunks with quotes are walked field by field.
package csv

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/csvtext"
	"github.com/carbidesql/carbide/internal/text/record"
)

type format struct {
	lines.Policy
	*csvtext.Options
	header, inferTypes, checksHeader bool
	// maxColumns and maxChars are limits; the second only if it is positive.
	maxColumns, maxChars int
	// strayQuotes is the option unescapedQuoteHandling, if it is not the default.
	strayQuotes string
	// guess says that the dialect was worked out from the files, which must then keep to it.
	guess bool
}

// New returns the format that spark.read.csv means by the options.
func New(options files.Options) (files.Format, error) { return newFormat(options, false) }

func newFormat(options files.Options, byDefault bool) (f *format, err error) {
	f = &format{}
	if f.Options, err = csvtext.NewOptions(options.Without("unescapedQuoteHandling", "maxCharsPerColumn"), true); err != nil {
		return f, err
	}
	if f.Policy, err = lines.NewPolicy("CSV", options); err != nil {
		return f, err
	}
	enforced := true
	f.header, f.inferTypes, f.Indented = byDefault, byDefault, f.TrimLeading
	if err := options.Flags(map[string]*bool{"header": &f.header, "inferSchema": &f.inferTypes, "enforceSchema": &enforced}); err != nil {
		return f, err
	}
	f.checksHeader, f.maxColumns = f.header && !enforced, defaultMaxColumns
	for name, value := range map[string]*int{"maxColumns": &f.maxColumns, "maxCharsPerColumn": &f.maxChars, "skipRows": &f.Skip} {
		if *value, err = options.Integer(name, *value); err != nil {
			return f, err
		}
	}
	const usual = "STOP_AT_DELIMITER"
	if f.strayQuotes, err = options.Choice("unescapedQuoteHandling", usual, usual, "STOP_AT_CLOSING_QUOTE", "BACK_TO_DELIMITER", "SKIP_VALUE", "RAISE_ERROR"); err != nil {
		return f, err
	}
	if f.strayQuotes = strings.TrimPrefix(f.strayQuotes, usual); f.MultiLine {
		f.spanLines()
	}
	return f, options.Refuse("CSV", "columnPruning=true")
}

// Settled implements files.Settler.
func (f *format) Settled() map[string]string {
	return map[string]string{"multiLine": strconv.FormatBool(f.MultiLine)}
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	return f.Estimate(ctx, subset)
}

func (f *format) Scan(ctx context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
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
	if f.checksHeader {
		names := slices.DeleteFunc(slices.Clone(subset.Stored), func(field types.Field) bool { return field.Name == f.CorruptColumn })
		if err := f.checkHeaders(ctx, subset.Files, names, request.Settings); err != nil {
			return nil, err
		}
	}
	return f.Policy.Scan(ctx, subset, request, func(account *memory.Account, fields []int) lines.Decoder {
		d := newDecoder(account, f, width, request.Settings)
		d.places, d.refusesFlaws = places, f.guess || f.strayQuotes != ""
		// Spark counts a record's fields only when it reads them all.
		if d.ragged = lines.Suspect; len(fields) == width {
			d.ragged = lines.Malformed
		}
		return d
	})
}

// checkHeaders fails unless the header of each file names the columns of the schema.
func (f *format) checkHeaders(ctx context.Context, all []*files.File, schema []types.Field, settings *conf.Settings) error {
	return files.Each(ctx, all, func(task int) error {
		_, sample, err := f.firstSample(ctx, all[task:task+1])
		if sample == nil {
			return err
		}
		if !slices.EqualFunc(f.fields(sample[0]), schema, func(name string, field types.Field) bool {
			return name == field.Name || !settings.CaseSensitive && strings.EqualFold(name, field.Name)
		}) {
			return all[task].Failed(fmt.Errorf("its header, `%s`, does not name the columns of the schema, and `enforceSchema` is false", record.Excerpt(sample[0])))
		}
		return nil
	})
}

// fields returns those of a header.
func (f *format) fields(line []byte) []string {
	fields, _ := f.Dialect.Split(text.AppendValidUTF8(nil, line))
	for i := range fields {
		if f.guess {
			fields[i] = strings.TrimSpace(fields[i])
		} else if f.TrimTrailing {
			fields[i] = strings.TrimRight(fields[i], " \t")
		}
	}
	return fields
}

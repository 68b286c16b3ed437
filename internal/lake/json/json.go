// Package json reads files with a JSON object on each line, as Spark does.
//
// Records of one file nearly always have the same keys in the same order. The
// decoder predicts the text between two values from the record before, so a key
// costs one comparison, and hands runs of flat records to a vectorised matcher.
// Every byte is still checked: a record is malformed whichever columns are read.
package json

import (
	"bytes"
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/jsontext"
)

type format struct {
	lines.Policy
	options *jsontext.Options
	// strict makes inference refuse any line that is not read in full.
	strict bool
}

// New returns the format that spark.read.json means by the options.
func New(options files.Options) (files.Format, error) { return newFormat(options) }

// Guess returns the format for files that come without a word on how to read
// them. They hold a record on each line, or else one document each, and nothing malformed.
func Guess(ctx context.Context, all []*files.File, options files.Options) (files.Format, error) {
	f, err := newFormat(options)
	if err != nil {
		return nil, err
	}
	if f.strict = true; f.MultiLine || len(all) == 0 {
		return f, nil
	}
	if err := f.DetectCharset(ctx, all[0]); err != nil {
		return nil, err
	}
	head, err := f.Head(ctx, all[0])
	if head == nil {
		return f, err
	}
	// A first line that only opens a value starts a document that was laid out for reading.
	if first := bytes.TrimSpace(head[:bytes.IndexAny(head, "\r\n")]); strings.IndexByte("[{,", first[len(first)-1]) >= 0 || first[0] == '[' && first[len(first)-1] != ']' {
		f.MultiLine, f.Records = true, lines.WholeFile
	}
	return f, nil
}

func newFormat(options files.Options) (f *format, err error) {
	f = &format{}
	if f.Policy, err = lines.NewPolicy("JSON", options); err != nil {
		return nil, err
	}
	if f.Blanked = true; f.MultiLine {
		f.Records, f.RecordEnd = lines.WholeFile, nil
	}
	f.options, err = jsontext.NewOptions(options)
	return f, err
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	return f.Estimate(ctx, subset)
}

func (f *format) Scan(ctx context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	for _, field := range subset.Stored {
		if !jsontext.Readable(field.Type) {
			return nil, sqlerr.UnsupportedSourceType.New("The column `%s` is %s, which cannot be read from JSON.", field.Name, field.Type.SQL())
		}
	}
	return f.Policy.Scan(ctx, subset, request, func(account *memory.Account, fields []int) lines.Decoder {
		d := newDecoder(account, f.options, subset.Stored, fields, request.Settings)
		d.plain = f.newNormalizer(account)
		return d
	})
}

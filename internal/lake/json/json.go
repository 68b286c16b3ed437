// Package json reads files with a JSON object on each line, as Spark does.
//
// Records of one file nearly always have the same keys in the same order. The
// decoder predicts the text between two values from the record before, so a key
// costs one comparison, and hands runs of flat records to a vectorised matcher.
// Every byte is still checked: a record is malformed whichever columns are read.
package json

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/jsontext"
)

// unsupportedOptions are Spark's, with the value that needs no support.
var unsupportedOptions = []string{
	"allowComments=false", "allowUnquotedFieldNames=false", "allowSingleQuotes=true", "allowNumericLeadingZeros=false",
	"allowBackslashEscapingAnyCharacter=false", "allowUnquotedControlChars=false", "allowNonNumericNumbers=true",
}

type format struct {
	lines.Policy
	options *jsontext.Options
	// strict makes inference refuse any line that is not read in full.
	strict bool
}

// New returns the format that spark.read.json means by the options.
func New(options files.Options) (files.Format, error) { return newFormat(options) }

// Guess returns the format for files that come without a word on how to read
// them. It refuses those that are not JSON lines throughout.
func Guess(_ context.Context, _ []*files.File, options files.Options) (files.Format, error) {
	f, err := newFormat(options)
	f.strict = true
	return f, err
}

func newFormat(options files.Options) (*format, error) {
	policy, err := lines.NewPolicy("JSON", options)
	if err == nil {
		err = options.Refuse("JSON", unsupportedOptions...)
	}
	f := &format{Policy: policy}
	if err == nil {
		f.options, err = jsontext.NewOptions(options)
	}
	return f, err
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	return lines.Statistics(ctx, subset)
}

func (f *format) Scan(_ context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	for _, field := range subset.Stored {
		if !jsontext.Readable(field.Type) {
			return nil, sqlerr.UnsupportedSourceType.New("The column `%s` is %s, which cannot be read from JSON.", field.Name, field.Type.SQL())
		}
	}
	return f.Policy.Scan(subset, request, func(account *memory.Account, fields []int) lines.Decoder {
		return newDecoder(account, f.options, subset.Stored, fields, request.Settings)
	})
}

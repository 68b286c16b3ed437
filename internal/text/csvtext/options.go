// Package csvtext reads and writes the fields of CSV records as Spark does, for
// files and functions alike.
package csvtext

import (
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// Options are Spark's options for CSV, apart from those on files and on malformed records.
type Options struct {
	Dialect
	Times text.TimeFormats
	// Comment starts a line that is no record, or is None.
	Comment byte
	// NullValue stands for NULL. EmptyValue is what a field of two quotes is read as, or an empty string is written as.
	NullValue, EmptyValue string
	// TrimLeading and TrimTrailing drop the white space around values.
	TrimLeading, TrimTrailing bool

	// nonFinite holds the spellings of NaN and of the infinities.
	nonFinite                          [3]string
	preferDate, quoteAll, escapeQuotes bool
}

// NewOptions reads the options that the user gave, whose defaults differ between reading and writing.
func NewOptions(given text.Options, reading bool) (o *Options, err error) {
	o = &Options{
		Dialect: Dialect{Separator: ","}, TrimLeading: !reading, TrimTrailing: !reading,
		nonFinite: [...]string{"NaN", "Inf", "-Inf"}, preferDate: true, escapeQuotes: true,
	}
	if !reading {
		o.EmptyValue = `""`
	}
	for name, target := range map[string]*string{
		"nullValue": &o.NullValue, "emptyValue": &o.EmptyValue,
		"nanValue": &o.nonFinite[0], "positiveInf": &o.nonFinite[1], "negativeInf": &o.nonFinite[2],
	} {
		if value, ok := given.Get(name); ok {
			*target = value
		}
	}
	if err := o.readDialect(given); err != nil {
		return o, err
	}
	if o.Times, err = text.NewTimeFormats(given, reading); err != nil {
		return o, err
	}
	if err := given.Refuse("CSV", "unescapedQuoteHandling=STOP_AT_DELIMITER", "maxCharsPerColumn=-1"); err != nil && reading {
		return o, err
	}
	return o, given.Flags(map[string]*bool{
		"ignoreLeadingWhiteSpace": &o.TrimLeading, "ignoreTrailingWhiteSpace": &o.TrimTrailing,
		"preferDate": &o.preferDate, "quoteAll": &o.quoteAll, "escapeQuotes": &o.escapeQuotes,
	})
}

var separatorEscapes = strings.NewReplacer(`\t`, "\t", `\b`, "\b", `\f`, "\f", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\u0000`, "\x00")

func (o *Options) readDialect(given text.Options) (err error) {
	if separator, ok := given.Get("sep", "delimiter"); ok {
		o.Separator = separatorEscapes.Replace(separator)
	}
	if o.Separator == "" || strings.ContainsAny(o.Separator, "\r\n") {
		return sqlerr.InvalidOption.New("The option `sep` cannot be empty or hold a line break.")
	}
	if o.Quote, err = character(given, "quote", '"'); err != nil {
		return err
	}
	if o.Escape, err = character(given, "escape", '\\'); err != nil {
		return err
	}
	if o.Comment, err = character(given, "comment", None); err != nil {
		return err
	}
	if o.Quote != None && strings.IndexByte(o.Separator, o.Quote) >= 0 {
		return sqlerr.InvalidOption.New("The option `sep` cannot hold the character of the option `quote`.")
	}
	return given.Refuse("CSV", "charToEscapeQuoteEscaping="+string(o.Escape))
}

func character(options text.Options, name string, otherwise byte) (byte, error) {
	switch value, ok := options.Get(name); {
	case !ok:
		return otherwise, nil
	case value == "" || value == "\x00":
		return None, nil
	case len(value) > 1 || value == "\n" || value == "\r":
		return 0, sqlerr.InvalidOption.New("The option `%s` must be one ASCII character and no line break, not '%s'.", name, value)
	default:
		return value[0], nil
	}
}

package lines

import (
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Mode says what becomes of a malformed record.
type Mode uint8

// Spark's modes.
const (
	Permissive Mode = iota // kept, with NULL for what could not be read
	DropMalformed
	FailFast
)

// Policy is the options that all formats of lines share.
type Policy struct {
	Mode Mode
	// CorruptColumn names the column, if the schema has it, for the text of malformed records.
	CorruptColumn string
	Sizes
}

// NewPolicy reads the shared options, and refuses those that are not implemented.
func NewPolicy(format string, options files.Options) (Policy, error) {
	p := Policy{CorruptColumn: "_corrupt_record"}
	if name, ok := options.Get("columnNameOfCorruptRecord"); ok {
		p.CorruptColumn = name
	}
	if name, ok := options.Get("mode"); ok {
		mode := slices.Index([]string{"PERMISSIVE", "DROPMALFORMED", "FAILFAST"}, strings.ToUpper(name))
		if mode < 0 {
			return p, sqlerr.InvalidOption.New("The option `mode` must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '%s'.", name)
		}
		p.Mode = Mode(mode)
	}
	if name, ok := options.Get("encoding", "charset"); ok && !strings.EqualFold(strings.ReplaceAll(name, "-", ""), "utf8") {
		return p, sqlerr.Unsupported.New("The %s option `encoding` = '%s' is not supported: only UTF-8 is.", format, name)
	}
	return p, options.Refuse(format, "multiLine=false", "lineSep", "samplingRatio=1.0", "locale=en-US", "dateFormat",
		"timestampFormat", "timestampNTZFormat", "timeFormat", "enableDateTimeParsingFallback=true", "singleVariantColumn")
}

// CorruptField returns the place of the corrupt column in a schema, or -1.
func (p Policy) CorruptField(schema []types.Field) int {
	return slices.IndexFunc(schema, func(f types.Field) bool { return f.Name == p.CorruptColumn })
}

// Excerpt returns as much of a record as a message should quote.
func Excerpt(record []byte) string {
	const most = 120
	if len(record) > most {
		return strings.ToValidUTF8(string(record[:most]), "\uFFFD") + "…"
	}
	return strings.ToValidUTF8(string(record), "\uFFFD")
}

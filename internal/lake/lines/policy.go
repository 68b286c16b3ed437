package lines

import (
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/record"
)

// Policy is the options that all formats of lines share.
type Policy struct {
	record.Policy
	Sizes
}

// NewPolicy reads the shared options, and refuses those that are not implemented.
func NewPolicy(format string, options files.Options) (p Policy, _ error) {
	var known bool
	if p.Policy, known = record.NewPolicy(options, conf.Default().CorruptColumn); !known {
		name, _ := options.Get("mode")
		return p, sqlerr.InvalidOption.New("The option `mode` must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '%s'.", name)
	}
	if name, ok := options.Get("encoding", "charset"); ok && !strings.EqualFold(strings.ReplaceAll(name, "-", ""), "utf8") {
		return p, sqlerr.Unsupported.New("The %s option `encoding` = '%s' is not supported: only UTF-8 is.", format, name)
	}
	return p, options.Refuse(format, "multiLine=false", "lineSep", "samplingRatio=1.0", "singleVariantColumn")
}

package lines

import (
	"context"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/record"
)

// Policy is the options that all formats of lines share.
type Policy struct {
	record.Policy
	Framing
	MultiLine bool
}

// NewPolicy reads the shared options, and refuses those that are not implemented.
func NewPolicy(format string, options files.Options) (p Policy, err error) {
	var known bool
	if p.Policy, known = record.NewPolicy(options, conf.Default().CorruptColumn); !known {
		name, _ := options.Get("mode")
		return p, sqlerr.InvalidOption.New("The option `mode` must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '%s'.", name)
	}
	if p.Charset, err = charsetOf(options); err != nil {
		return p, err
	}
	if p.MultiLine, err = options.Bool("multiLine", false); err != nil {
		return p, err
	}
	switch separator, ok := options.Get("lineSep"); {
	case ok && separator == "":
		return p, sqlerr.InvalidOption.New("The option `lineSep` cannot be empty.")
	case ok && separator != "\n" && separator != "\r" && separator != "\r\n":
		p.RecordEnd = []byte(separator)
	}
	return p, options.Refuse(format, "singleVariantColumn")
}

// DetectCharset takes the charset from a file's byte order mark, if it has one and no option has named it.
func (f *Framing) DetectCharset(ctx context.Context, file *files.File) error {
	if f.Charset != nil {
		return nil
	}
	raw := Framing{Charset: charmap.ISO8859_1, KeepsMark: true}
	return raw.peek(ctx, Whole(file), func(chunk []byte) error {
		switch start := string(chunk[:min(len(chunk), 8)]); {
		case strings.HasPrefix(start, "\u00ff\u00fe\x00\x00"), strings.HasPrefix(start, "\x00\x00\u00fe\u00ff"):
			f.Charset = text.Charset("UTF-32")
		case strings.HasPrefix(start, "\u00ff\u00fe"), strings.HasPrefix(start, "\u00fe\u00ff"):
			f.Charset = text.Charset("UTF-16")
		}
		return ErrEnough
	})
}

package csv

import (
	"io"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

type encoder struct {
	lines.Output
	options *csvtext.Options
	header  bool
}

// NewEncoder returns the encoder that DataFrameWriter.csv means by the options.
func NewEncoder(options files.Options) (_ files.Encoder, err error) {
	e := &encoder{}
	if e.options, err = csvtext.NewOptions(options, false); err != nil {
		return nil, err
	}
	if e.header, err = options.Bool("header", false); err != nil {
		return nil, err
	}
	e.Output, err = lines.NewOutput(".csv", options)
	return e, err
}

func (e *encoder) Check(fields []types.Field) error {
	for _, field := range fields {
		if !csvtext.Readable(field.Type) || field.Type.Kind == types.NullKind {
			return sqlerr.UnsupportedSourceType.New("The column `%s` is %s, which CSV cannot hold. Cast it, or turn it into text with to_json.", field.Name, field.Type.SQL())
		}
	}
	return nil
}

func (e *encoder) NewWriter(out io.Writer, request source.WriteRequest) (source.Writer, error) {
	p := &printer{Writer: e.options.NewWriter(request.Settings.TimeZone), lineEnd: e.LineEnd}
	var header []byte
	if e.header {
		for i, field := range request.Schema {
			if i > 0 {
				header = append(header, p.Separator...)
			}
			header = p.AppendField(header, []byte(field.Name), i == 0)
		}
		header = append(header, e.LineEnd...)
	}
	return e.Start(out, request, header, p)
}

type printer struct {
	*csvtext.Writer
	lineEnd string
}

func (p *printer) Append(dst []byte, row, end, limit int) ([]byte, int) {
	for ; row < end && len(dst) <= limit; row++ {
		dst = append(p.AppendRow(dst, row), p.lineEnd...)
	}
	return dst, row
}

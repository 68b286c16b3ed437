package json

import (
	"io"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/text"
)

type encoder struct {
	lines.Output
	options files.Options
}

// NewEncoder returns the encoder that DataFrameWriter.json means by the options.
func NewEncoder(options files.Options) (files.Encoder, error) {
	output, err := lines.NewOutput(".json", options)
	if err == nil {
		_, err = text.NewJSONFormat(conf.Default(), options)
	}
	return &encoder{output, options}, err
}

func (*encoder) Check([]types.Field) error { return nil }

func (e *encoder) NewWriter(out io.Writer, request source.WriteRequest) (source.Writer, error) {
	format, err := text.NewJSONFormat(request.Settings, e.options)
	if err != nil {
		return nil, err
	}
	return e.Start(out, request, nil, &printer{format.NewWriter(types.Struct(request.Schema...)), e.LineEnd})
}

type printer struct {
	*text.JSONWriter
	lineEnd string
}

func (p *printer) Load(columns []*vector.Vector) { p.LoadFields(columns) }

func (p *printer) Append(dst []byte, row, end, limit int) ([]byte, int) {
	for ; row < end && len(dst) <= limit; row++ {
		dst = append(p.JSONWriter.Append(dst, row), p.lineEnd...)
	}
	return dst, row
}

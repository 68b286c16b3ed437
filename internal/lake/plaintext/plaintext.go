// Package plaintext is Spark's format "text": one STRING column, with a row for each line or file.
package plaintext

import (
	"bytes"
	"context"
	"io"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

type format struct {
	lines.Policy
	// separator ends a row. If it is nil, \n, \r and \r\n do, unless the row is the whole file.
	separator []byte
	whole     bool
}

// New returns the format that spark.read.text means by the options.
func New(options files.Options) (_ files.Format, err error) {
	f := &format{}
	if f.whole, err = options.Bool("wholetext", false); err != nil {
		return nil, err
	}
	if separator, ok := options.Get("lineSep"); ok {
		if f.separator = []byte(separator); separator == "" {
			return nil, sqlerr.InvalidOption.New("The option `lineSep` cannot be empty.")
		}
	}
	switch f.Exact = true; {
	case f.whole:
		f.Records, f.KeepsMark = lines.WholeFile, true
	case f.separator != nil:
		f.Records = f.wholeRows
	}
	return f, nil
}

// wholeRows searches from the start, since a separator such as || can overlap itself.
func (f *format) wholeRows(data []byte) (length int) {
	for {
		i := bytes.Index(data[length:], f.separator)
		if i < 0 {
			return length
		}
		length += i + len(f.separator)
	}
}

func (*format) Infer(context.Context, []*files.File, *conf.Settings) ([]types.Field, error) {
	return []types.Field{{Name: "value", Type: types.String, Nullable: true}}, nil
}

func (f *format) Statistics(ctx context.Context, subset *files.Subset, _ source.Selection) (source.Statistics, error) {
	if f.whole {
		return source.Statistics{Rows: float64(len(subset.Files))}, nil
	}
	return f.Estimate(ctx, subset)
}

func check(fields []types.Field) error {
	switch {
	case len(fields) > 1:
		return sqlerr.TextColumnCount.New("Text files have one column, not %d.", len(fields))
	case len(fields) == 1 && fields[0].Type.Kind != types.StringKind:
		return sqlerr.UnsupportedSourceType.New("The column `%s` is %s, and text files hold only STRING.", fields[0].Name, fields[0].Type.SQL())
	}
	return nil
}

func (f *format) Scan(ctx context.Context, subset *files.Subset, request source.Request) (source.Scan, error) {
	if err := check(subset.Stored); err != nil {
		return nil, err
	}
	return f.Policy.Scan(ctx, subset, request, func(*memory.Account, []int) lines.Decoder { return &decoder{format: f} })
}

// decoder implements lines.Decoder.
type decoder struct {
	*format
	rest    []byte
	returns bool // the chunk has a \r
	rows    [][]byte
}

func (*decoder) Begin(lines.Split) {}

func (d *decoder) Load(chunk []byte) error {
	d.rest, d.returns = chunk, bytes.IndexByte(chunk, '\r') >= 0
	return nil
}

func (d *decoder) Next(faults []lines.Fault) int {
	clear(faults)
	for d.rows = d.rows[:0]; len(d.rest) > 0 && len(d.rows) < len(faults); {
		end, gap := d.nextEnd()
		if end < 0 {
			end, gap = len(d.rest), 0
		}
		d.rows, d.rest = append(d.rows, d.rest[:end]), d.rest[end+gap:]
	}
	return len(d.rows)
}

// nextEnd returns the place and the length of the next separator, or -1.
func (d *decoder) nextEnd() (end, length int) {
	switch {
	case d.whole:
		return -1, 0
	case d.separator != nil:
		return bytes.Index(d.rest, d.separator), len(d.separator)
	case !d.returns:
		return bytes.IndexByte(d.rest, '\n'), 1
	}
	end = bytes.IndexAny(d.rest, "\r\n")
	return end, 1 + vector.Bit(end >= 0 && bytes.HasPrefix(d.rest[end:], []byte("\r\n")))
}

func (d *decoder) Column(_ int, rows []uint32, out *vector.Vector, _ []lines.Fault) {
	views := out.Values[vector.View]()
	for i, row := range rows {
		views[i] = vector.ViewOf(d.rows[row])
	}
}

func (d *decoder) Record(row int) []byte { return d.rows[row] }

type encoder struct{ lines.Output }

// NewEncoder returns the encoder that DataFrameWriter.text means by the options.
func NewEncoder(options files.Options) (files.Encoder, error) {
	output, err := lines.NewOutput(".txt", options)
	return encoder{output}, err
}

func (encoder) Check(fields []types.Field) error { return check(fields) }

func (e encoder) NewWriter(out io.Writer, request source.WriteRequest) (source.Writer, error) {
	return e.Start(out, request, nil, &printer{lineEnd: e.LineEnd})
}

type printer struct {
	lineEnd string
	column  *vector.Vector
}

func (p *printer) Load(columns []*vector.Vector) { p.column = columns[0] }

func (p *printer) Append(dst []byte, row, end, limit int) ([]byte, int) {
	for views := p.column.Values[vector.View](); row < end && len(dst) <= limit; row++ {
		if !p.column.IsNull(row) {
			dst = append(dst, views[row].Bytes()...)
		}
		dst = append(dst, p.lineEnd...)
	}
	return dst, row
}

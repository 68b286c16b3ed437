package lines

import (
	"cmp"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// flushBytes of text are gathered for each write, and stay in a core's cache meanwhile.
const flushBytes = 256 << 10

// Printer turns rows into lines. It belongs to one worker.
type Printer interface {
	// Load names the flat columns whose rows Append prints.
	Load(columns []*vector.Vector)
	// Append appends lines from a row on, until the end or until dst has more than limit bytes, and returns the next row.
	Append(dst []byte, row, end, limit int) ([]byte, int)
}

// Output is the options that all writers of lines share.
type Output struct {
	// LineEnd follows each record.
	LineEnd   string
	extension string
	codec     *codec
	charset   encoding.Encoding // nil for UTF-8
}

// NewOutput reads the options of files with an extension such as ".csv".
func NewOutput(extension string, options files.Options) (o Output, err error) {
	o = Output{LineEnd: "\n", extension: extension}
	if separator, ok := options.Get("lineSep"); ok {
		if o.LineEnd = separator; separator == "" {
			return o, sqlerr.InvalidOption.New("The option `lineSep` cannot be empty.")
		}
	}
	if name, ok := options.Get("compression", "codec"); ok {
		if o.codec, err = codecNamed(name); err != nil {
			return o, err
		}
	}
	o.charset, err = charsetOf(options)
	return o, err
}

// charsetOf returns nil for UTF-8.
func charsetOf(options files.Options) (encoding.Encoding, error) {
	name, ok := options.Get("encoding", "charset")
	if !ok || text.CharsetName(name) == "utf-8" {
		return nil, nil
	}
	if charset := text.Charset(name); charset != nil {
		return charset, nil
	}
	return nil, sqlerr.InvalidCharset.New("The option `encoding` is '%s', which names no character set that is supported.", name)
}

// Extension implements part of files.Encoder.
func (o Output) Extension() string {
	if o.codec != nil {
		return o.extension + o.codec.extension
	}
	return o.extension
}

// Start returns the writer of a file that begins with a header, which may be empty.
func (o Output) Start(out io.Writer, request source.WriteRequest, header []byte, printer Printer) (source.Writer, error) {
	w := &writer{out: out, printer: printer, flat: make([]*vector.Vector, len(request.Schema))}
	// A line that does not fit makes the text move to the Go heap until it is written.
	w.buffer = request.Memory.Make[byte](flushBytes + flushBytes/8)
	w.text = append(w.buffer[:0], header...)
	for _, field := range request.Schema {
		w.scratch = append(w.scratch, vector.New(request.Memory, field.Type))
	}
	if o.codec != nil {
		compressor, err := o.codec.create(out)
		if err != nil {
			return nil, err
		}
		w.out, w.layers = compressor, []io.Closer{compressor}
	}
	if o.charset != nil {
		encoder := transform.NewWriter(w.out, o.charset.NewEncoder())
		w.out, w.layers = encoder, append(w.layers, encoder)
	}
	return w, nil
}

type writer struct {
	out           io.Writer
	layers        []io.Closer // from the file up
	printer       Printer
	flat, scratch []*vector.Vector
	buffer, text  []byte
}

func (w *writer) Write(b *vector.Batch) error {
	for i, column := range b.Columns {
		w.flat[i] = column.Flatten(w.scratch[i])
	}
	w.printer.Load(w.flat)
	for row := 0; row < b.Len; {
		if w.text, row = w.printer.Append(w.text, row, b.Len, flushBytes); len(w.text) > flushBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.buffer[:0]
	return err
}

func (w *writer) Close() error {
	err := w.flush()
	for _, layer := range slices.Backward(w.layers) {
		err = cmp.Or(err, layer.Close())
	}
	return err
}

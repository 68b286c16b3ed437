// Package lines reads files that hold one record per line, on every core. It
// cuts them into splits and chunks, applies filters and deals with malformed
// records; a format's Decoder finds the fields and converts them.
package lines

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	// A chunk, and what is worked out from it, stay in a core's own cache.
	defaultChunk    = 256 << 10
	smallestSplit   = 4 << 20
	largestSplit    = 128 << 20
	largestFetched  = 16 << 20
	splitsPerThread = 16
	// overrun is read past a split's end in the hope of finishing its last line.
	overrun   = 4 << 10
	maxRecord = 1 << 30
)

// ErrEnough ends the reading of a split without error when it is returned for a chunk.
var ErrEnough = errors.New("lines: no more are wanted")

// Sizes are the bytes of a split and of a chunk. Zero leaves the choice to this package.
type Sizes struct{ Split, Chunk int }

// Framing is how the bytes of files become chunks of whole records.
type Framing struct {
	Sizes
	// Charset is nil for UTF-8.
	Charset encoding.Encoding
	// Records, if set, returns the length of the whole records that some data
	// starts with. A line break may then be part of one, so files are not split.
	Records func(data []byte) int
	// RecordEnd, if set, stands in the files for a line break. Real ones are then an error, unless they can be Blanked.
	RecordEnd []byte
	Blanked   bool
	// Skip is how many lines at the start of each file are left out.
	Skip int
	// Exact adds no line break to the end of a file, and starts no chunk with the \n of a \r\n.
	Exact bool
	// KeepsMark leaves a byte order mark in.
	KeepsMark bool
}

// WholeFile is the Records of files that are one record each.
func WholeFile([]byte) int { return 0 }

// bytewise reports whether the charset has one byte for each character, and ASCII's for ASCII.
func (f *Framing) bytewise() bool {
	table, ok := f.Charset.(*charmap.Charmap)
	return ok && table.DecodeByte('\n') == '\n' && table.DecodeByte('a') == 'a'
}

func (f *Framing) splits(file *files.File) bool {
	return decompressorOf(file) == nil && f.Records == nil && f.RecordEnd == nil && f.Skip == 0 && (f.Charset == nil || f.bytewise())
}

// Split is the lines of a file whose first bytes lie from Start up to End.
type Split struct {
	File       *files.File
	Start, End int64
}

// Whole returns the split that is all of a file.
func Whole(file *files.File) Split { return Split{file, 0, math.MaxInt64} }

// Cut divides files among threads. One that can only be read from its start is one split.
func (f *Framing) Cut(all []*files.File, threads int) []Split {
	total := (&files.Subset{Files: all}).Size()
	size := cmp.Or(int64(f.Split), min(max(total/int64(splitsPerThread*max(threads, 1)), smallestSplit), largestSplit))
	if len(all) > 0 && all[0].Remote() {
		size = min(size, largestFetched)
	}
	var splits []Split
	for _, file := range all {
		if !f.splits(file) {
			if file.From == 0 {
				splits = append(splits, Whole(file))
			}
			continue
		}
		length := file.End() - file.From
		pieces := (length + size - 1) / size
		for i := range pieces {
			even := (length + pieces - 1) / pieces
			splits = append(splits, Split{file, file.From + i*even, min(file.From+(i+1)*even, file.End())})
		}
	}
	return splits
}

// Chunker reads splits into one buffer. It belongs to one worker.
type Chunker struct {
	*Framing
	account         *memory.Account
	metrics         *metrics.Set
	size            int
	buffer, recoded []byte
}

// NewChunker returns a chunker that counts the bytes it reads in counters, which may be nil.
func (f *Framing) NewChunker(account *memory.Account, counters *metrics.Set) *Chunker {
	return &Chunker{Framing: f, account: account, metrics: counters, size: max(cmp.Or(f.Chunk, defaultChunk), len(byteOrderMark))}
}

// Read lends the split to use in chunks of whole lines, and returns use's first
// error unchanged. Every line ends with \n or \r, so a CRLF leaves an empty
// line. A chunk lies in a memory buffer: its padding may be read.
func (c *Chunker) Read(ctx context.Context, split Split, use func(chunk []byte) error) error {
	if split.File.Size == 0 {
		return nil
	}
	handle, err := split.File.Open(ctx)
	if err != nil {
		return err
	}
	return c.readOpen(ctx, split, handle, use)
}

// readOpen is Read for a file that is open, which it closes.
func (c *Chunker) readOpen(ctx context.Context, split Split, handle files.Handle, use func(chunk []byte) error) error {
	defer func() { _ = handle.Close() }() // it was only read
	// The byte before a split tells whether a line starts with the split.
	raw := &fileReader{handle, max(split.Start-1, 0), split.File.Size, c.metrics}
	var in io.Reader = raw
	if decompress := decompressorOf(split.File); decompress != nil {
		stream, err := decompress(raw)
		if err != nil {
			return split.File.Failed(err)
		}
		defer func() { _ = stream.Close() }() // its errors came with Read
		in = stream
	}
	if in, use = c.decoded(in, use); c.Skip > 0 {
		use = skipping(c.Skip, use)
	}
	if err := c.read(ctx, split, in, use); !errors.Is(err, ErrEnough) {
		return err
	}
	return nil
}

// decoded puts what turns a file's text into lines of UTF-8 between its reader and its user.
func (c *Chunker) decoded(in io.Reader, use func([]byte) error) (io.Reader, func([]byte) error) {
	switch {
	case c.bytewise() && c.RecordEnd == nil:
		decoder := c.Charset.NewDecoder()
		return in, func(chunk []byte) error {
			c.recoded = c.account.Reuse(c.recoded, len(chunk)*utf8.RuneLen(utf8.RuneError))
			n, _, err := decoder.Transform(c.recoded, chunk, true)
			if err != nil {
				return err
			}
			return use(c.recoded[:n])
		}
	case c.Charset != nil:
		in = c.Charset.NewDecoder().Reader(in)
	}
	if c.RecordEnd != nil {
		in = transform.NewReader(in, separated{Framing: c.Framing})
	}
	return in, use
}

// separated is the transform.Transformer that puts line breaks for a RecordEnd.
type separated struct {
	transform.NopResetter
	*Framing
}

func (s separated) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for ; read < len(src); written++ {
		rest := src[read:]
		switch {
		case written == len(dst):
			return written, read, transform.ErrShortDst
		case !atEOF && len(rest) <= len(s.RecordEnd)+len("\r\n"):
			return written, read, transform.ErrShortSrc
		case bytes.HasPrefix(rest, s.RecordEnd):
			dst[written], read = '\n', read+len(s.RecordEnd)
		case rest[0] != '\n' && rest[0] != '\r':
			dst[written], read = rest[0], read+1
		case s.Blanked:
			dst[written], read = ' ', read+1
		case len(rest) <= len("\r\n") && Blank(rest):
			return written, len(src), nil
		default:
			return written, read, errors.New("it has a line break, which is not supported together with another `lineSep`")
		}
	}
	return written, read, nil
}

// skipping leaves out the first lines of what is given to use.
func skipping(count int, use func([]byte) error) func([]byte) error {
	var last byte
	return func(chunk []byte) error {
		for count > 0 && len(chunk) > 0 {
			end := lineEnd(chunk, 0)
			if end > 1 || last != '\r' || chunk[0] != '\n' {
				count--
			}
			last, chunk = chunk[end-1], chunk[end:]
		}
		if len(chunk) == 0 {
			return nil
		}
		return use(chunk)
	}
}

func (c *Chunker) read(ctx context.Context, split Split, in io.Reader, use func([]byte) error) error {
	base, held := max(split.Start-1, 0), 0 // the buffer holds held bytes, from base in the file
	var before byte                        // the last byte of the line before
	for atStart, skipping := split.Start == 0, split.Start > 0; ctx.Err() == nil; atStart = false {
		if held > maxRecord {
			return split.File.Failed(fmt.Errorf("the record at byte %d is longer than %d MiB", base, maxRecord>>20))
		}
		more := max(int(min(int64(c.size-overrun), split.End-base))+overrun, held, len(byteOrderMark))
		data, ended, err := c.fill(in, held, more)
		begin := 0
		if err == nil && atStart && !c.KeepsMark {
			begin, err = markLength(data)
		}
		if err != nil {
			return split.File.Failed(err)
		}
		if skipping {
			begin = lineEnd(data, 0)
			if skipping = begin < 0; skipping {
				begin = len(data)
			}
			if base+int64(begin) >= split.End {
				return nil
			}
		}
		end := -1
		if last := split.End - 1 - base; last < int64(len(data)) {
			end = lineEnd(data, max(int(last), begin))
		}
		switch {
		case end >= 0:
			ended = true
		case ended:
			end = len(data)
		case c.Records != nil:
			end = begin + c.Records(data[begin:])
		default:
			end = begin + bytes.LastIndexAny(data[begin:], "\r\n") + 1
		}
		if begin > 0 {
			before = data[begin-1]
		}
		if chunk := data[begin:end]; len(chunk) > 0 {
			if c.Exact && c.Records == nil && before == '\r' && chunk[0] == '\n' {
				chunk = chunk[1:]
			}
			if before = data[end-1]; len(chunk) > 0 {
				err = use(chunk)
			}
		}
		if err != nil {
			return err
		}
		if ended {
			return nil
		}
		if held = copy(data, data[end:]); end > begin || !atStart {
			base += int64(end)
		} else {
			// The first line is the first split's even if its mark is longer than that.
			base, split.End = base+int64(end), max(split.End, int64(end)+1)
		}
	}
	return ctx.Err()
}

// fill reads more bytes after those held. At the input's end it adds a line break.
func (c *Chunker) fill(in io.Reader, held, more int) (data []byte, ended bool, err error) {
	c.buffer = c.account.Resize(c.buffer[:held], held+more+1)
	for full := held + more; held < full && err == nil; {
		var n int
		n, err = in.Read(c.buffer[held:full])
		held += n
	}
	if !errors.Is(err, io.EOF) {
		return c.buffer[:held], false, err
	}
	if c.Exact {
		return c.buffer[:held], true, nil
	}
	c.buffer[held] = '\n'
	return c.buffer[:held+1], true, nil
}

// lineEnd returns the place after the first line break at or after from, or -1.
func lineEnd(data []byte, from int) int {
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		return from + i + 1
	}
	return -1
}

const byteOrderMark = "\xef\xbb\xbf"

// markLength returns the length of the byte order mark that a file starts with.
func markLength(start []byte) (int, error) {
	switch {
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return len(byteOrderMark), nil
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return 0, errors.New("it is encoded as UTF-16 or UTF-32. Say which with the option `encoding`")
	default:
		return 0, nil
	}
}

// fileReader reads up to the size that the file was listed with.
type fileReader struct {
	handle       files.Handle
	offset, size int64
	metrics      *metrics.Set
}

func (r *fileReader) Read(into []byte) (int, error) {
	into = into[:min(int64(len(into)), r.size-r.offset)]
	n, err := r.handle.ReadAt(into, r.offset)
	r.offset += int64(n)
	r.metrics.Add(metrics.BytesRead, int64(n))
	switch {
	case r.offset == r.size:
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, errors.New("it has shrunk since its table was listed")
	default:
		return n, err
	}
}

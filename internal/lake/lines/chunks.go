// Package lines reads files that hold one record per line, on every core. It
// cuts them into splits and chunks, applies filters and deals with malformed
// records; a format's Decoder finds the fields and converts them.
package lines

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	// A chunk, and what is worked out from it, stay in a core's own cache.
	defaultChunk    = 256 << 10
	smallestSplit   = 4 << 20
	largestSplit    = 128 << 20
	splitsPerThread = 16
	// overrun is read past a split's end in the hope of finishing its last line.
	overrun = 4 << 10
	maxLine = 256 << 20
)

// ErrEnough ends the reading of a split without error when it is returned for a chunk.
var ErrEnough = errors.New("lines: no more are wanted")

// Sizes are the bytes of a split and of a chunk. Zero leaves the choice to this package.
type Sizes struct{ Split, Chunk int }

// Split is the lines of a file whose first bytes lie from Start up to End.
type Split struct {
	File       *files.File
	Start, End int64
}

// Whole returns the split that is all of a file.
func Whole(file *files.File) Split { return Split{file, 0, math.MaxInt64} }

// Cut divides files among threads. A compressed file is one split.
func (s Sizes) Cut(all []*files.File, threads int) []Split {
	total := (&files.Subset{Files: all}).Size()
	size := cmp.Or(int64(s.Split), min(max(total/int64(splitsPerThread*max(threads, 1)), smallestSplit), largestSplit))
	var splits []Split
	for _, file := range all {
		if decompressorOf(file) != nil {
			splits = append(splits, Whole(file))
			continue
		}
		pieces := (file.Size + size - 1) / size
		for i := range pieces {
			even := (file.Size + pieces - 1) / pieces
			splits = append(splits, Split{file, i * even, min((i+1)*even, file.Size)})
		}
	}
	return splits
}

type decompressor func(io.Reader) (io.ReadCloser, error)

func decompressorOf(file *files.File) decompressor {
	switch extension := strings.ToLower(filepath.Ext(file.Path)); extension {
	case ".gz":
		return func(in io.Reader) (io.ReadCloser, error) { return gzip.NewReader(in) }
	case ".deflate":
		return zlib.NewReader
	case ".bz2":
		return func(in io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(in)), nil }
	case ".zst", ".zstd":
		return func(in io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	case ".snappy", ".lz4", ".lzo", ".br", ".xz", ".zip":
		return func(io.Reader) (io.ReadCloser, error) {
			return nil, fmt.Errorf("%s compression is not supported, only .gz, .zst, .bz2 and .deflate", extension)
		}
	default:
		return nil
	}
}

// Chunker reads splits into one buffer. It belongs to one worker.
type Chunker struct {
	account *memory.Account
	metrics *metrics.Set
	size    int
	buffer  []byte
}

// NewChunker returns a chunker that counts the bytes it reads in counters, which may be nil.
func (s Sizes) NewChunker(account *memory.Account, counters *metrics.Set) *Chunker {
	return &Chunker{account: account, metrics: counters, size: max(cmp.Or(s.Chunk, defaultChunk), len(byteOrderMark))}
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
	if err := c.read(ctx, split, in, use); !errors.Is(err, ErrEnough) {
		return err
	}
	return nil
}

func (c *Chunker) read(ctx context.Context, split Split, in io.Reader, use func([]byte) error) error {
	base, held := max(split.Start-1, 0), 0 // the buffer holds held bytes, from base in the file
	for atStart, skipping := split.Start == 0, split.Start > 0; ctx.Err() == nil; atStart = false {
		if held > maxLine {
			return split.File.Failed(fmt.Errorf("the line at byte %d is longer than %d MiB", base, maxLine>>20))
		}
		more := max(int(min(int64(c.size-overrun), split.End-base))+overrun, held, len(byteOrderMark))
		data, ended, err := c.fill(in, held, more)
		begin := 0
		if err == nil && atStart {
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
		if ended = ended || end >= 0; end < 0 {
			end = begin + bytes.LastIndexAny(data[begin:], "\r\n") + 1
		}
		if end > begin {
			if err := use(data[begin:end]); err != nil {
				return err
			}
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
		return 0, errors.New("it is encoded as UTF-16 or UTF-32. Save it as UTF-8")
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

package lines

import (
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// codec compresses whole files. Each has the name and the extension that Hadoop gives it.
type codec struct {
	name, extension string
	open            func(io.Reader) (io.ReadCloser, error)
	create          func(io.Writer) (io.WriteCloser, error)
}

var codecs = []codec{
	{"gzip", ".gz",
		func(in io.Reader) (io.ReadCloser, error) { return gzip.NewReader(in) },
		func(out io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(out), nil }},
	{"deflate", ".deflate", zlib.NewReader, func(out io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(out), nil }},
	{"bzip2", ".bz2",
		func(in io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(in)), nil },
		func(out io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(out, nil) }},
	{"zstd", ".zst", openZstd,
		func(out io.Writer) (io.WriteCloser, error) {
			return zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
		}},
	inBlocks("snappy", s2.Decode, func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }),
	inBlocks("lz4", func(dst, src []byte) ([]byte, error) {
		n, err := lz4.UncompressBlock(src, dst)
		return dst[:max(n, 0)], err
	}, func(dst, src []byte) ([]byte, error) {
		n, err := lz4.CompressBlock(src, dst, nil)
		return dst[:n], err
	}),
}

func openZstd(in io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// decompressorOf returns nil for a file whose name does not say that it is compressed.
func decompressorOf(file *files.File) func(io.Reader) (io.ReadCloser, error) {
	extension := strings.ToLower(filepath.Ext(file.Path))
	for _, c := range codecs {
		if extension == c.extension || extension == "."+c.name {
			return c.open
		}
	}
	if !slices.Contains([]string{".lzo", ".br", ".xz", ".zip"}, extension) {
		return nil
	}
	return func(io.Reader) (io.ReadCloser, error) {
		return nil, fmt.Errorf("%s compression is not supported, only .gz, .zst, .bz2, .deflate, .snappy and .lz4", extension)
	}
}

// codecNamed returns nil for no compression.
func codecNamed(name string) (*codec, error) {
	name = strings.TrimSuffix(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]), "codec") // it may be Hadoop's class
	names := []string{"none", "uncompressed"}
	for i, c := range codecs {
		if names = append(names, c.name); c.name == name {
			return &codecs[i], nil
		}
	}
	if slices.Contains(names, name) {
		return nil, nil
	}
	return nil, sqlerr.CodecNotAvailable.New("There is no codec `%s`. Choose from %s.", name, strings.Join(names, ", "))
}

// Hadoop frames Snappy and LZ4 in blocks, with lengths in four big-endian bytes:
//
//	| length of the block's text | length of a piece | the piece, compressed | ... more pieces | next block ...
const (
	writtenBlock = 128 << 10
	largestBlock = 64 << 20
)

type blockCoder func(dst, src []byte) ([]byte, error)

func inBlocks(name string, decode, encode blockCoder) codec {
	return codec{name, "." + name,
		func(in io.Reader) (io.ReadCloser, error) {
			return io.NopCloser(&blockReader{in: in, decode: decode}), nil
		},
		func(out io.Writer) (io.WriteCloser, error) { return &blockWriter{out: out, encode: encode}, nil }}
}

type blockReader struct {
	in                  io.Reader
	decode              blockCoder
	piece, text, unread []byte
	left                int // of the block's text
}

func (r *blockReader) length() (int, error) {
	var word [4]byte
	if _, err := io.ReadFull(r.in, word[:]); err != nil {
		return 0, err
	}
	if n := binary.BigEndian.Uint32(word[:]); n <= largestBlock {
		return int(n), nil
	}
	return 0, errors.New("it is not compressed in Hadoop's blocks")
}

func (r *blockReader) Read(into []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if r.left == 0 {
			if r.left, err = r.length(); err != nil {
				return 0, err
			}
		} else if err = r.nextPiece(); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	n = copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) nextPiece() error {
	size, err := r.length()
	if err != nil {
		return err
	}
	r.piece, r.text = slices.Grow(r.piece[:0], size)[:size], slices.Grow(r.text[:0], r.left)[:r.left]
	if _, err := io.ReadFull(r.in, r.piece); err != nil {
		return err
	}
	if r.unread, err = r.decode(r.text, r.piece); err == nil && len(r.unread) > r.left {
		return errors.New("a block is longer than it says")
	}
	r.left -= len(r.unread)
	return err
}

type blockWriter struct {
	out    io.Writer
	encode blockCoder
	buffer []byte
}

func (w *blockWriter) Write(text []byte) (int, error) {
	if w.buffer == nil {
		w.buffer = make([]byte, 2*writtenBlock)
	}
	for block := range slices.Chunk(text, writtenBlock) {
		piece, err := w.encode(w.buffer[8:], block)
		if err != nil {
			return 0, err
		}
		binary.BigEndian.PutUint32(w.buffer, uint32(len(block)))
		binary.BigEndian.PutUint32(w.buffer[4:], uint32(len(piece)))
		if _, err := w.out.Write(w.buffer[:8+len(piece)]); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

func (*blockWriter) Close() error { return nil }

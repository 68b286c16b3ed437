// Package codec decompresses Parquet pages.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/parquet/snappy"
)

var errLength = errors.New("it does not have the length that its header states")

// Decompressor holds one goroutine's working memory.
type Decompressor struct{ snappy *snappy.Decoder }

// NewDecompressor returns a decompressor whose working memory comes from the account.
func NewDecompressor(account *memory.Account) Decompressor {
	return Decompressor{snappy.NewDecoder(account)}
}

// Decompress returns the size bytes that src holds. They lie in src if it holds
// them as they are, and otherwise in *buffer, which grows from the account. Src
// lies in a memory buffer.
func (d Decompressor) Decompress(codec format.CompressionCodec, src []byte, size int, account *memory.Account, buffer *[]byte) ([]byte, error) {
	if codec == format.Uncompressed {
		return src, nil
	}
	if size == 0 {
		return nil, nil
	}
	if codec == format.Snappy {
		if literal := snappy.Literal(src, size); literal != nil {
			return literal, nil
		}
	}
	if codec < 0 || int(codec) >= len(codecs) || codecs[codec].decode == nil {
		return nil, fmt.Errorf("the codec %s is not supported", codec)
	}
	if size/codecs[codec].bestRatio > len(src) {
		return nil, fmt.Errorf("a %s page of %d bytes cannot hold the %d that it claims", codec, len(src), size)
	}
	*buffer = account.Reuse(*buffer, size)
	if err := codecs[codec].decode(d, *buffer, src); err != nil {
		return nil, fmt.Errorf("a %s page is corrupt: %w", codec, err)
	}
	return *buffer, nil
}

var codecs = [...]struct {
	decode func(d Decompressor, dst, src []byte) error
	// bestRatio is more than the codec can compress by, so a page that claims
	// more is refused before memory is spent on it.
	bestRatio int
}{
	format.Snappy: {decodeSnappy, 22},
	format.Gzip:   {decodeGzip, 1040},
	format.Brotli: {decodeBrotli, math.MaxInt32},
	format.Lz4:    {decodeLZ4, 256},
	format.Zstd:   {decodeZstd, 1 << 16},
	format.Lz4Raw: {decodeLZ4Block, 256},
}

func decodeSnappy(d Decompressor, dst, src []byte) error { return d.snappy.Decode(dst, src) }

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false))
})

func decodeZstd(_ Decompressor, dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	// With room to spare at the end, the library copies in whole words.
	padded := memory.AddressOf(&dst[0]).Slice[byte](len(dst) + memory.Padding)
	decoded, err := decoder.DecodeAll(src, padded[:0])
	if err != nil {
		return err
	}
	if len(decoded) != len(dst) {
		return errLength
	}
	if &decoded[0] != &dst[0] {
		copy(dst, decoded)
	}
	return nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func decodeGzip(_ Decompressor, dst, src []byte) error {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return readExactly(dst, reader)
}

func decodeBrotli(_ Decompressor, dst, src []byte) error {
	return readExactly(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readExactly reads on to the stream's end, where its checksum is verified.
func readExactly(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	switch _, err := io.ReadFull(stream, make([]byte, 1)); {
	case err == nil:
		return errLength
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func decodeLZ4Block(_ Decompressor, dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return errLength
	}
	return err
}

// decodeLZ4 tries each thing that writers have meant by the codec LZ4: blocks
// in Hadoop's framing, one bare block, and LZ4's own frames.
func decodeLZ4(d Decompressor, dst, src []byte) error {
	if decodeHadoopLZ4(dst, src) || decodeLZ4Block(d, dst, src) == nil {
		return nil
	}
	return readExactly(dst, lz4.NewReader(bytes.NewReader(src)))
}

// decodeHadoopLZ4 reads frames of a decoded length and then blocks, each after
// its own length, until they have given that much.
func decodeHadoopLZ4(dst, src []byte) bool {
	takeLength := func() int {
		if len(src) < 4 {
			return math.MaxInt
		}
		length := binary.BigEndian.Uint32(src)
		src = src[4:]
		return int(length)
	}
	for len(src) > 0 {
		size := takeLength()
		if size > len(dst) {
			return false
		}
		for size > 0 {
			length := takeLength()
			if length > len(src) {
				return false
			}
			n, err := lz4.UncompressBlock(src[:length], dst[:size])
			if err != nil {
				return false
			}
			dst, src, size = dst[n:], src[length:], size-n
		}
	}
	return len(dst) == 0
}
